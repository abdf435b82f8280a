"""The networks that `fit` tries by default. They are listed from the quickest to the slowest."""

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.data.columns import inner_widths, some_columns
from nnbox.presets.static import fitnet, patternnet

_MOST_FOR_TRAINBR = 2e9  # multiply-adds in one epoch: the weights squared, times the target values and the weights
_SCG_BUDGET = 1e10  # weights times samples times epochs
_FEWEST_EPOCHS = 40

# Hidden sizes, their transfer function, and the weight decay where trainbr does not choose it.
_FOR_VALUES = [
    ([], "", 1.0),
    ([4], "tansig", 1.0),
    ([15], "tansig", 0.3),
    ([12, 8], "tansig", 1.0),
    ([12, 8], "elu", 0.05),
    ([32, 32], "poslin", 0.05),
]
_FOR_CLASSES = [([], "", 0.5), ([], "", 0.02), ([8], "tansig", 0.2), ([32, 16], "elu", 0.02), ([64], "poslin", 0.05)]


def default_candidates(x: Array, t: Array, is_classes: bool) -> dict[str, Network]:
    """The first is a linear model. `x` and `t` are as large as the training set of one fold."""
    # Standardising would blow up rows that seldom vary, such as the pixels at an image's margin.
    is_sparse = np.mean(inner_widths(some_columns(x)) == 0) > 0.25
    candidates = {}
    for sizes, transferFcn, decay in _FOR_CLASSES if is_classes else _FOR_VALUES:
        net = patternnet(sizes) if is_classes else fitnet(sizes, "trainscg")
        net.input.processFcns = ["removeconstantrows", "mapminmax" if is_sparse else "mapstd"]
        if is_sparse:
            net.input.processParams[1].ymin = 0
        for layer in net.layers:
            layer.initFcn = "initglorot"
        for layer in net.layers[:-1]:
            layer.transferFcn = transferFcn
        if sizes == [15]:  # Nguyen-Widrow's steep neurons find fine detail that the others smooth over
            net.layers[0].initFcn = "initnw"
        _set_training(net, np.array([len(x), *sizes, len(t)]), t, decay, is_classes)
        name = f"{'-'.join(map(str, sizes))} {transferFcn}" if sizes else "linear"
        candidates[f"{name}, less decay" if name in candidates else name] = net
    return candidates


def _set_training(net: Network, sizes: Array, t: Array, decay: float, is_classes: bool) -> None:
    """A penalty on the weights does the work of a validation set, so all of a fold's samples train."""
    net.divideFcn = "dividetrain"
    weights = int((sizes[:-1] + 1) @ sizes[1:])
    if not is_classes:
        net.output.processFcns, net.performParam.normalization = ["removeconstantrows", "mapstd"], "standard"
        half_ranges = (np.nanmax(t, axis=1) - np.nanmin(t, axis=1)) / 2  # the unit of the normalised errors
        decay *= np.mean(np.square(np.nanstd(t, axis=1) / np.where(half_ranges > 0, half_ranges, 1)))
        if net.layers[0].transferFcn != "poslin" and weights**2 * (t.size + 3 * weights) < _MOST_FOR_TRAINBR:
            net.trainFcn, net.trainParam.epochs = "trainbr", 45
            return
    # The summed loss plus decay times the summed squares of the weights.
    net.performParam.regularization = decay * weights / (t.size + decay * weights)
    affordable = _SCG_BUDGET / (weights * t.shape[1])
    net.trainParam.epochs = int(np.clip(affordable, _FEWEST_EPOCHS, 100 if is_classes else 300))
