"""One-layer networks: the perceptron and the linear layer."""

from collections import defaultdict
from typing import Any

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array, choice, given, omitted
from nnbox.base.errors import NNBoxError
from nnbox.data.cells import Cell
from nnbox.data.columns import flat, varying_ranges
from nnbox.data.signals import check_paired, read
from nnbox.data.tables import matrix_of
from nnbox.engine.forward import delayed
from nnbox.model.tables import arrays_for
from nnbox.presets.static import set_rule


def _one_layer(name: str, transferFcn: Any, learnFcn: Any, trainFcn: str) -> Network:
    net = Network(1, 1, [1], [1], [0], [1])
    net.name, net.trainFcn, net.adaptFcn = name, trainFcn, "adaptwb"
    net.layers[0].transferFcn, net.plotFcns = transferFcn, ["plotperform"]
    net.inputWeights[0, 0].initFcn = net.biases[0].initFcn = "initzero"
    set_rule(net, learnFcn)
    return net


def perceptron(hardlimitTF: Any = "hardlim", perceptronLF: Any = "learnp") -> Network:
    """Rosenblatt's perceptron: one layer of threshold neurons, which learns after every sample.

    >>> net = nn.perceptron()
    >>> net.trainParam.showWindow = False
    >>> net, tr = nn.train(net, [[0, 0, 1, 1], [0, 1, 0, 1]], [0, 0, 0, 1])
    >>> net([[1, 0], [1, 1]])
    array([[1., 0.]])
    """
    net = _one_layer("Perceptron", given(hardlimitTF, "hardlim"), given(perceptronLF, "learnp"), "trainc")
    net.performFcn = "mae"
    return net


def linearlayer(inputDelays: Any = 0, widrowHoffLR: float | None = None) -> Network:
    """One linear layer that learns by the Widrow-Hoff rule. With delays, it is an adaptive filter.

    The default rate is 0.01, or less where that would diverge on the data.

    >>> nn.linearlayer([0, 1], 0.1).inputWeights[0, 0].learnParam.lr
    0.1
    """
    net = _one_layer("Linear Neural Network", "purelin", "learnwh", "trainb")
    net.inputWeights[0, 0].delays = given(inputDelays, 0)
    if not omitted(widrowHoffLR):
        net.inputWeights[0, 0].learnParam["lr"] = net.biases[0].learnParam["lr"] = widrowHoffLR
    return net


def newlind(P: Any, T: Any = None, Pi: Any = None) -> Network:
    """The linear layer that fits the targets best, found at once by least squares.

    k steps of initial inputs Pi give the layer the delays 0 to k. Samples with NaN are left out.

    >>> net = nn.newlind([1, 2, 3], [2, 4.1, 5.9])
    >>> net.IW[0, 0], net.b[0]
    (array([[1.95]]), array([[0.1]]))
    """
    x, y = arrays_for(linearlayer(), P, T)
    p, t = read(x, "P", [0]), read(y, "T", [0])
    check_paired(p, t, ("P", "T"))
    history = p.arrays[0]
    if not omitted(Pi):
        if not isinstance(Pi, Cell) or p.form != "cell":
            raise NNBoxError("With initial inputs, P, T and Pi are sequences: make each with nn.con2seq.")
        (before,) = read(Pi, "Pi", [len(history)]).arrays
        if before.shape[2] != p.samples:
            raise NNBoxError(f"Pi is for {before.shape[2]} series, but P has {p.samples}.")
        history = np.concatenate([before, history], axis=1)
    delays = range(history.shape[1] - p.steps + 1)
    net = linearlayer(delays).configure(P, T)
    columns = delayed(flat(history), delays, p.steps, p.samples).astype(float)
    targets, by_gaps = t.stacked(), defaultdict(list)
    for row, known in enumerate(np.isfinite(columns).all(axis=0) & np.isfinite(targets)):
        if not known.any():
            raise NNBoxError(f"Row {row} of T has no sample without NaN, so there is nothing to fit.")
        by_gaps[known.tobytes()].append(row)
    for mask, rows in by_gaps.items():  # rows with the same gaps share one factorisation
        known = np.frombuffer(mask, bool)
        net.IW[0, 0][rows], net.b[0][rows] = _best_lines(columns.compress(known, 1), targets[rows].compress(known, 1))
    return net


def _best_lines(p: Array, t: Array) -> tuple[Array, Array]:
    """Least squares on centred and scaled inputs, so that no offset or unit hides a row behind rounding."""
    low, high = varying_ranges(p).T
    centre, mean = p.mean(axis=1, keepdims=True), t.mean(axis=1, keepdims=True)
    spread = np.where(high > low, high - low, np.inf)
    W = np.linalg.lstsq((p - centre).T / spread, (t - mean).T)[0].T / spread
    return W, mean - W @ centre


def maxlinlr(P: Any, bias: Any = None) -> float:
    """The largest rate at which `trainb` with `learnwh` is stable on inputs P. Add "bias" where the layer has one.

    >>> round(nn.maxlinlr([[1, 2, -4, 7], [0.1, 3, 10, 6]], "bias"), 4)
    0.0067
    """
    p = read(matrix_of(P)[0], "P").stacked()
    if not isinstance(bias := given(bias, False), bool):
        choice(bias, "The second argument", ("bias",))
    if bias:
        p = np.vstack([p, np.ones(p.shape[1])])
    p = p.compress(np.isfinite(p).all(axis=0), axis=1)
    if not p.any():
        raise NNBoxError("maxlinlr needs inputs that are not all 0 or NaN.")
    smaller = p @ p.T if len(p) < p.shape[1] else p.T @ p  # both have the same largest eigenvalue
    return 0.9999 / float(np.linalg.eigvalsh(smaller)[-1])
