"""Feed-forward networks for fitting and classifying."""

from typing import Any

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import given, wholes
from nnbox.model.properties import MOST_LAYERS
from nnbox.model.structure import weights_and_biases

DEFAULT_PROCESSING = ("removeconstantrows", "mapminmax")
BASIC_PLOTS = ("plotperform", "plottrainstate", "ploterrhist")


def chain(sizes: tuple[int, ...], cascade: bool = False) -> Network:
    """Layers in a row with a bias each, started by Nguyen-Widrow. A cascade also has every skip connection."""
    count = len(sizes)
    net = Network(1, count)  # it refuses too many layers before their matrix is made
    net.biasConnect = np.ones(count)
    net.inputConnect = np.ones((count, 1)) if cascade else np.eye(count, 1)
    if cascade:
        net.layerConnect = np.tri(count, k=-1)
    else:  # one by one, as the whole matrix is nearly all zeros
        for i in range(1, count):
            net.layerConnect[i, i - 1] = 1
    net.outputConnect[count - 1] = 1
    for number, (layer, size) in enumerate(zip(net.layers, sizes, strict=True), start=1):
        layer.name = "Output" if number == count else "Hidden" if count == 2 else f"Hidden {number}"
        layer.size, layer.initFcn = size, "initnw"
        layer.transferFcn = "purelin" if number == count else "tansig"
    net.adaptFcn = "adaptwb"
    set_rule(net, "learngdm")
    return net


def set_rule(net: Network, learnFcn: Any) -> None:
    for part in weights_and_biases(net):
        part.learnFcn = learnFcn


def standard(name: str, hiddenSizes: Any, trainFcn: Any, plots: tuple[str, ...], cascade: bool = False) -> Network:
    # An empty list is not "omitted" here: as in MATLAB, it means no hidden layer.
    sizes = 10 if isinstance(hiddenSizes, dict | None) else hiddenSizes
    net = chain((*wholes(sizes, "hiddenSizes", low=1, most=MOST_LAYERS - 1), 0), cascade)
    net.name, net.trainFcn, net.divideFcn = name, given(trainFcn, "trainlm"), "dividerand"
    net.input.processFcns = net.output.processFcns = DEFAULT_PROCESSING
    net.plotFcns = BASIC_PLOTS + plots
    return net


def feedforwardnet(hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A chain of tansig hidden layers and a linear output, with scaling to [-1, 1] and a 70/15/15 division.

    `hiddenSizes` is one size or a list; `[]` leaves out the hidden layer.

    >>> [layer.size for layer in nn.feedforwardnet([8, 4]).layers]
    [8, 4, 0]
    """
    return standard("Feed-Forward Neural Network", hiddenSizes, trainFcn, ("plotregression",))


def fitnet(hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A `feedforwardnet` for fitting a function, which also offers `plotfit`.

    >>> nn.fitnet(5, "trainbr").trainParam.mu
    0.005
    """
    return standard("Function Fitting Neural Network", hiddenSizes, trainFcn, ("plotregression", "plotfit"))


def patternnet(hiddenSizes: Any = 10, trainFcn: Any = "trainscg", performFcn: Any = "crossentropy") -> Network:
    """A classifier: one-hot targets and a softmax output, or one row of 0 and 1 and a logsig output.

    >>> net = nn.configure(nn.patternnet(10), *nn.iris_dataset())
    >>> net.layers[1].transferFcn, net.layers[1].size
    ('softmax', 3)
    """
    plots = "plotconfusion", "plotroc"
    net = standard("Pattern Recognition Neural Network", hiddenSizes, given(trainFcn, "trainscg"), plots)
    net.performFcn, net.layers[-1].transferFcn = given(performFcn, "crossentropy"), "softmax"
    net.layers[-1].follows_classes = True
    return net


def cascadeforwardnet(hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A `feedforwardnet` in which the input and every layer feed all later layers.

    >>> nn.cascadeforwardnet([5, 5]).layerConnect
    [0 0 0; 1 0 0; 1 1 0]
    """
    return standard("Cascade-Forward Neural Network", hiddenSizes, trainFcn, ("plotregression",), cascade=True)
