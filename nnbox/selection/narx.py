"""The networks that `fitSeries` tries: a NARX with a linear path, trained open and then closed, on scaled data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnbox.api.loops import closeloop, openloop
from nnbox.api.network import Network
from nnbox.model.subobjects.weights import Weight
from nnbox.selection.records import Records
from nnbox.selection.search import Deadline

_LONGEST_WINDOW = 150  # steps of a closed loop in training
_FEWEST_CLOSED_STEPS = 3000  # a short series gives overlapping windows, up to this many steps


class Design(NamedTuple):
    name: str
    delays: tuple[int, ...]  # of the series
    input_delays: tuple[int, ...]
    neurons: int = 0
    is_guess: bool = False  # whether it only repeats the value at its one delay


def open_network(design: Design, inputs: int, outputs: int) -> Network:
    """The inputs and the past targets feed the hidden layer, and also the output layer directly."""
    count = 2 if design.neurons else 1
    net = Network(1 + bool(inputs), count, np.ones(count), None, np.eye(count, k=-1), np.eye(count)[-1])
    net.inputConnect = np.ones(net.inputConnect.shape)
    for port, name, size, delays in zip(
        net.inputs[::-1], "yx", (outputs, inputs), (design.delays, design.input_delays), strict=False
    ):
        port.name, port.size = name, size
        net.inputWeights[:, port.index].delays = delays
    net.layers[0].name, net.layers[0].transferFcn, net.layers[0].size = "Hidden", "tansig", design.neurons
    net.layers[-1].name, net.layers[-1].transferFcn, net.layers[-1].size = "Output", "purelin", outputs
    net.layers[:].initFcn, net.output.name, net.output.feedbackInput = "initglorot", "y", net.numInputs - 1
    net.trainFcn = "trainbr"
    return net


def train_design(
    design: Design, start: int, stop: int, horizon: int, epochs: int, seed: int, shared: tuple[Records, Deadline]
) -> Network:
    """A closed loop that has been trained on the steps from `start` to `stop`."""
    records, deadline = shared
    net = open_network(design, len(records.x), len(records.t))
    if design.is_guess:
        net.IW[0, -1] = np.eye(len(records.t))
        return closeloop(net)
    origins = records.origins(design.delays[-1], start, stop)
    net = deadline.warmed_up(net.init(seed=seed), *records.windows(net, origins, 1, stop), adjust=False)
    _train_stably(net, start, stop, 1, epochs if design.neurons else 15, shared)
    if design.neurons or len(records.x):
        return train_further(closeloop(net), start, stop, horizon, epochs // 2, shared)
    return closeloop(net)


def train_further(
    net: Network, start: int, stop: int, horizon: int, epochs: int, shared: tuple[Records, Deadline]
) -> Network:
    """A copy of a closed loop that has been trained on its own forecasts, or an autoregression on single steps."""
    net, is_linear = net.copy(), net.numLayers == 1
    length = 1 if is_linear and not net.numInputs else min(horizon, _LONGEST_WINDOW)
    _train_stably(net, start, stop, length, 8 if is_linear else epochs, shared)
    return net


def _train_stably(
    net: Network, start: int, stop: int, length: int, epochs: int, shared: tuple[Records, Deadline]
) -> None:
    records, deadline = shared
    origins = records.origins(max(net.numInputDelays, net.numLayerDelays), start, stop)
    stride = max(len(origins) * length // max(len(origins), _FEWEST_CLOSED_STEPS), 1)
    origins = origins[::-stride]  # counted from the newest, which is never left out
    data, path = records.windows(net, origins, length, stop), _linear_path(net)
    net.trainParam.epochs, path.learn = epochs, True
    deadline.train(net, *data, adjust=False)
    if stabilise(net):  # the other weights then make up for the change
        path.learn = False
        deadline.train(net, *data, adjust=False)


def _linear_path(net: Network) -> Weight:
    is_closed = net.output.feedbackMode == "closed"
    return net.layerWeights[-1, -1] if is_closed else net.inputWeights[-1, -1]


def stabilise(net: Network) -> bool:
    """Damp a linear path that would grow without end, and say whether it did. The hidden layer's part is bounded."""
    path, size = _linear_path(net), net.output.size
    delays = np.repeat(path.delays, size)
    companion = np.eye(size * max(path.delays), k=-size)
    companion[:size, (delays - 1) * size + np.arange(len(delays)) % size] = path.values
    if (radius := abs(np.linalg.eigvals(companion)).max()) <= 1 + 1e-9:
        return False
    path.assign(path.values / radius**delays)
    return True


def merged(nets: Sequence[Network]) -> Network:
    """One closed loop whose next step is the mean of theirs. It has all their neurons and all their delays."""
    members = [openloop(net) for net in nets]
    first, sizes = members[0], [net.layers[0].size if net.numLayers > 1 else 0 for net in members]
    taps = [sorted({d for net in members for d in net.inputWeights[0, k].delays}) for k in range(first.numInputs)]
    design = Design("", tuple(taps[-1]), tuple(taps[0]), sum(sizes))
    net = open_network(design, first.inputs[0].size if first.numInputs > 1 else 0, first.output.size)
    for member, size, end in zip(members, sizes, np.cumsum(sizes), strict=True):
        neurons = slice(end - size, end)
        for k, port in enumerate(net.inputs):
            places = np.searchsorted(taps[k], member.inputWeights[0, k].delays)
            columns = (places[:, None] * port.size + np.arange(port.size)).ravel()
            net.IW[-1, k][:, columns] += member.IW[-1, k] / len(members)
            if size:
                net.IW[0, k][neurons, columns] = member.IW[0, k]
        net.b[-1] += member.b[-1] / len(members)
        if size:
            net.b[0][neurons], net.LW[1, 0][:, neurons] = member.b[0], member.LW[1, 0] / len(members)
    stabilise(net)
    return closeloop(net)
