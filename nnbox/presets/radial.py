"""Radial basis networks, which are designed from the data in one go and need no training."""

import math
import time
from collections.abc import Iterable
from typing import Any, Literal, overload

import numpy as np
import psutil
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.api.verbs import Trained
from nnbox.base.arguments import Array, FunctionName, given, number, omitted, positive, switch, whole
from nnbox.base.errors import NNBoxError, warn
from nnbox.base.stream import stream_for
from nnbox.data.signals import check_paired, read
from nnbox.data.tables import Table, is_table
from nnbox.functions.weight import dist
from nnbox.model.initialisation import initialise
from nnbox.model.tables import sides_for
from nnbox.presets.least_squares import basic_solution, best_neurons
from nnbox.training.findings import dominant_row
from nnbox.training.record import TrainingRecord

# A neuron whose bias is this over the spread gives 0.5 at that distance from its centre.
_HALF_HEIGHT = math.sqrt(math.log(2))
_OVERLAP = 5  # spreads between neurons, past which they do not overlap
_MOST_PROBES = 100  # samples from which the distances are estimated
_HUGE_WEIGHT = 1e6  # times the largest target

Samples = ArrayLike | Table
ProcessFcns = FunctionName | Iterable[FunctionName]


def _prepare(name: str, P: Samples, T: Any, processFcns: ProcessFcns) -> tuple[Network, Array, Array]:
    """A network with no radial neurons yet, and the complete samples: its processed inputs, and the targets."""
    net = Network(1, 2, [1, 0], [[1], [0]], [[0, 0], [1, 0]], [0, 1])
    x, y = sides_for(net, P, T)
    if omitted(y.data):
        raise NNBoxError("The design needs targets: give P and T, or a table that has its own.")
    inputs, targets = read(x.data, "P", [0]), read(y.data, "T", [0])
    check_paired(inputs, targets, ("P", "T"))
    p, t = inputs.stacked(), targets.stacked()
    known = np.isfinite(p).all(axis=0) & np.isfinite(t).all(axis=0)
    if not (p.size and t.size and known.any()):
        raise NNBoxError("P and T need at least one sample, as a column without NaN or Inf.")
    if known.size == 1 < len(p) == len(t):
        warn(f"P and T are one sample of {len(p)} rows. If the samples are in rows, pass P.T and T.T.")
    if not known.all():
        warn(f"The design leaves out {np.sum(~known):,} of {known.size:,} samples, which hold NaN or Inf.")
    p, t = p.compress(known, axis=1), t.compress(known, axis=1)
    net.name, net.input.processFcns, net.input.size, net.output.exampleOutput = name, processFcns, len(p), t
    if net.input.processFcns:  # otherwise the range stays unbounded, as in MATLAB
        net.input.exampleInput = p
    net.input.columns, net.output.columns = x.columns, y.columns
    net.inputWeights[0, 0].weightFcn, net.layers[0].netInputFcn, net.layers[0].transferFcn = "dist", "netprod", "radbas"
    for finding in dominant_row(net, inputs):
        finding.warn()
    return net, net.input.pipeline.apply(p), t


def _check_memory(name: str, samples: int, values: int) -> None:
    needed, available = 8 * values, psutil.virtual_memory().available
    if needed > available:
        raise NNBoxError(
            f"{name} compares each of {samples:,} samples with every other, which needs {needed / 1e9:,.1f} GB, and "
            f"{available / 1e9:,.1f} GB of memory is free. Design it on fewer samples, or use nn.newgrnn or nn.fitnet."
        )


def _check_spread(p: Array, spread: float, widest_gap: float, most_widths: float) -> None:
    """Warn where samples lie over `widest_gap` spreads apart, or the spread is over `most_widths` times the data's."""
    distances = dist(p.T[:: math.ceil(p.shape[1] / _MOST_PROBES)], p)
    if not (width := distances.max()):
        return
    gap = np.quantile(distances.min(axis=1, where=distances > 0, initial=width), 0.9)
    advice = f'Try a spread near {2 * gap:.2g}, or scale the inputs with processFcns="mapstd".'
    if gap > widest_gap * spread:
        warn(
            f"The spread of {spread:g} is far below the distance between neighbouring samples, which reaches "
            f"{gap:.3g}, so no neuron responds to an input between them. {advice}"
        )
    elif spread > most_widths * width:
        warn(
            f"The spread of {spread:g} is far above the largest distance between samples, about {width:.3g}, "
            f"so all neurons respond alike. {advice}"
        )


def _responses(centres: Array, p: Array, spread: float) -> Array:
    """`radbas(dist(centres.T, p) * b)`, with no second matrix of that size."""
    a = dist(centres.T, p)
    a *= _HALF_HEIGHT / spread
    return np.exp(np.negative(np.square(a, out=a), out=a), out=a)


def _set_weights(net: Network, centres: Array, spread: float, LW: Array, b: Array | None = None) -> Network:
    net.layers[0].size = size = centres.shape[1]
    net.IW[0, 0], net.b[0], net.LW[1, 0] = centres.T, np.full((size, 1), _HALF_HEIGHT / spread), LW
    if b is not None:
        net.biasConnect[1], net.b[1] = 1, b
    initialise(net, stream_for(None), only=())  # draws nothing, and makes these the weights that `revert` restores
    return net


def _distinct(p: Array) -> int:
    return len({(column + 0.0).tobytes() for column in p.T})  # the sum turns -0 into 0


def _fit_output_layer(net: Network, centres: Array, spread: float, p: Array, t: Array, wanted: int) -> float:
    """Set the centres and the least-squares output layer, and return the mse. It warns below rank `wanted`."""
    a = _responses(centres, p, spread)
    weights, rank = basic_solution(a, t)
    LW, b = weights[:, :-1], weights[:, -1:]
    mse, largest = float(np.mean(np.square(t - LW @ a - b))), abs(weights).max()
    if rank < wanted or largest > _HUGE_WEIGHT * abs(t).max():
        warn(
            f"The design is ill-conditioned: with a spread of {spread:g} the neurons overlap too much. Of {wanted:,}, "
            f"{min(rank, len(a)):,} differ beyond rounding, the weights reach {largest:.2g}, and the mse is {mse:.2g}. "
            "Outputs away from the samples may be wild.",
            "Lower the spread, or use nn.newrb with a higher goal.",
        )
    _set_weights(net, centres, spread, LW, b)
    return mse


@overload
def newrb(
    P: Samples,
    T: Any = ...,
    goal: float = ...,
    spread: float = ...,
    MN: int | None = ...,
    DF: int = ...,
    *,
    processFcns: ProcessFcns = ...,
    record: Literal[False] = ...,
) -> Network: ...
@overload
def newrb(
    P: Samples,
    T: Any = ...,
    goal: float = ...,
    spread: float = ...,
    MN: int | None = ...,
    DF: int = ...,
    *,
    processFcns: ProcessFcns = ...,
    record: Literal[True],
) -> Trained: ...
def newrb(
    P: Samples,
    T: Any = None,
    goal: float = 0.0,
    spread: float = 1.0,
    MN: int | None = None,
    DF: int = 25,
    *,
    processFcns: ProcessFcns = (),
    record: bool = False,
) -> Network | Trained:
    """A radial basis network, grown one neuron at a time until its mean squared error is below the goal.

    Each new neuron sits on the sample that lowers the error most: orthogonal least squares (Chen, Cowan and
    Grant, 1991). Ctrl-C ends the growth and still returns the network so far.

    Args:
        P: Inputs, one sample per column.
        T: Targets.
        goal: The mean squared error to get below.
        spread: The distance from its centre at which a neuron gives 0.5. A larger one makes a smoother fit.
        MN: The most neurons; by default, one for each sample.
        DF: Print the error after every DF neurons. 0 prints nothing.
        processFcns: Input processing, such as "mapstd" for rows in unlike units. The spread is in processed units.
        record: Return `net, tr`, where `tr.perf[k]` is the error with k neurons.

    >>> net = nn.newrb(*nn.simplefit_dataset(), 0.01, DF=0)
    >>> net, tr = nn.newrb([1, 2, 3], [2, 4.1, 5.9], record=True)
    NEWRB, neurons = 0, MSE = 2.54
    >>> net(1.5).round(4), tr.stop
    (array([[2.6755]]), 'Maximum number of neurons reached.')
    """
    net, p, t = _prepare("Radial Basis Network", P, T, processFcns)
    count = p.shape[1]
    goal, spread = number(given(goal, 0), "goal", low=0), positive(given(spread, 1), "spread")
    most = whole(min(number(given(MN, count), "MN"), count), "MN", low=1)
    every, record = whole(min(number(given(DF, 25), "DF"), count + 1), "DF"), switch(record, "record")
    _check_memory("newrb", count, count * (count + 4 * most))
    _check_spread(p, spread, _OVERLAP, most_widths=10)

    start = time.perf_counter()
    steps = [(-1, float(t.var(axis=1).mean()), 0.0)]  # each centre, with the mse and the time; first, the bias alone

    def show() -> None:
        if every and (len(steps) - 1) % every == 0:
            print(f"NEWRB, neurons = {len(steps) - 1}, MSE = {steps[-1][1]:g}", flush=True)

    show()
    stop, wanted = "Maximum number of neurons reached.", 0
    try:
        for centre, mse in best_neurons(_responses(p, p, spread), t, most):
            steps.append((centre, mse, time.perf_counter() - start))
            show()
            if mse < goal:
                break
        else:
            if len(steps) <= most:
                stop, wanted = "No other neuron lowers the error.", min(most, _distinct(p))
    except KeyboardInterrupt:
        if len(steps) == 1:
            raise
        stop = "User stop."

    centres, perf, times = map(np.array, zip(*steps, strict=True))
    size = len(steps) - 1
    perf[-1] = _fit_output_layer(net, p[:, centres[1:]], spread, p, t, max(wanted, size))
    if perf[-1] < goal:
        stop = "Performance goal met."
    elif steps[-1][1] < goal:
        stop = "Rounding keeps the error above the goal."
    tr = TrainingRecord(
        {"trainFcn": "newrb", "performFcn": "mse", "stop": stop, "goal": goal, "states": ["epoch", "time", "perf"]},
        num_epochs=size,
        best_epoch=size,
        best_perf=float(perf[-1]),
        epoch=np.arange(size + 1),
        time=times,
        perf=perf,
    )
    return Trained(net, tr) if record else net


def newrbe(P: Samples, T: Any = None, spread: float = 1.0, *, processFcns: ProcessFcns = ()) -> Network:
    """A radial basis network with a neuron on every sample, which meets every target exactly.

    A neuron gives 0.5 at the distance `spread` from its centre. `processFcns` is as in `newrb`.

    >>> nn.newrbe([1, 2, 3], [2, 4.1, 5.9])([1, 1.5, 2]).round(4)
    array([[2.    , 2.8054, 4.1   ]])
    """
    net, p, t = _prepare("Radial Basis Network, Exact", P, T, processFcns)
    spread = positive(given(spread, 1), "spread")
    _check_memory("newrbe", p.shape[1], 4 * p.shape[1] ** 2)
    _check_spread(p, spread, _OVERLAP, most_widths=10)
    _fit_output_layer(net, p, spread, p, t, _distinct(p))
    return net


def _kernel_average(name: str, P: Samples, T: Any, spread: float, processFcns: ProcessFcns) -> Network:
    """A network that averages the targets, weighted by nearness to the input."""
    (net, p, t), spread = _prepare(name, P, T, processFcns), positive(spread, "spread")
    _check_spread(p, spread, math.inf, most_widths=2)
    net.layers[0].transferFcn = "radbasn"  # MATLAB's radbas gives the same outputs, until it underflows
    return _set_weights(net, p, spread, t)


def newgrnn(P: Samples, T: Any = None, spread: float = 1.0, *, processFcns: ProcessFcns = ()) -> Network:
    """A generalized regression network (Specht, 1991): the mean of the targets, weighted by nearness to the input.

    A sample at the distance `spread` counts half. A small spread gives the target of the nearest sample.
    `processFcns` is as in `newrb`.

    >>> nn.newgrnn([1, 2, 3], [2, 4.1, 5.9])(1.5).round(4)
    array([[3.3667]])
    """
    net = _kernel_average("Generalized Regression Neural Network", P, T, given(spread, 1), processFcns)
    net.layerWeights[1, 0].weightFcn = "normprod"
    return net


def newpnn(P: Samples, T: Any = None, spread: float = 0.1, *, processFcns: ProcessFcns = ()) -> Network:
    """A probabilistic network (Specht, 1990): each sample votes for its class, by its nearness to the input.

    T is one-hot. A sample at the distance `spread` has half a vote. A small spread gives the nearest sample's class.
    `processFcns` is as in `newrb`.

    >>> net = nn.newpnn([1, 2, 3, 4, 5], nn.ind2vec([0, 1, 2, 1, 1]))
    >>> nn.vec2ind(net([1.2, 2.9, 4.4]))
    array([0, 2, 1])
    """
    if is_table(T) and getattr(T, "ndim", 2) == 1:  # labels, even where they are numbers
        T = T.astype("category")
    net = _kernel_average("Probabilistic Neural Network", P, T, given(spread, 0.1), processFcns)
    if net.output.size == 1:
        warn("T has one row, so the output is always 1. Give a row for each class, with nn.ind2vec(labels).")
    net.layers[1].transferFcn = "compet"
    return net
