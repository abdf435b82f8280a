"""Fitting a network's inputs and outputs to data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnbox.base.arguments import Array, omitted, wholes
from nnbox.base.errors import NNBoxError, NNBoxIndexError, counted
from nnbox.base.stream import Stream
from nnbox.data.columns import flat, is_multilabel
from nnbox.data.signals import Signals, check_paired, read
from nnbox.functions.initial import INIT
from nnbox.functions.pipeline import Pipeline
from nnbox.model.initialisation import has_initialiser, initialise
from nnbox.model.links import inputs_sharing
from nnbox.model.memory import set_memory
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import layers_of, outputs_of, ports_of, subobjects, weights_and_biases, weights_of
from nnbox.model.subobjects.base import Key
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.ports import Input, Port
from nnbox.model.subobjects.weights import Weight
from nnbox.model.tables import name_ports, side_for, sides_for


def chosen_ports(net: NetworkProperties, side: str, indices: Any) -> list[Port]:
    """The inputs or outputs that `configure(net, "inputs", x, i)` means. Outputs are counted in order."""
    if side.lower() not in ("input", "inputs", "output", "outputs"):
        raise NNBoxError(f'Expected data, "inputs" or "outputs", not {side!r}.')
    ports = subobjects(net, cell := side.lower().removesuffix("s") + "s")
    chosen = range(len(ports)) if omitted(indices) else wholes(indices, f"The numbers of the {cell}")
    if chosen and max(chosen) >= len(ports):
        raise NNBoxIndexError(f"The network has {len(ports)} {cell}, so no number {max(chosen)}: nnbox counts from 0.")
    return [ports[index] for index in chosen]


def _read_for(ports: Sequence[Port], data: Any, name: str) -> Signals:
    """Data for ports that may be resized. Their present sizes only help to read it where it fits them."""
    try:
        return read(data, name, [port.size for port in ports])
    except NNBoxError:
        return read(data, name, [0] * len(ports))


def _summarise(net: NetworkProperties, port: Port, signal: Array) -> None:
    """Keep for each weight on an input what its initFcn needs to know of the data."""
    for weight in subobjects(net, "inputWeights"):
        if weight.source is port:
            summarise = INIT[weight.initFcn].summarise if weight.initFcn in INIT else None
            weight._summary = summarise(port.pipeline.apply(np.asarray(flat(signal), float))) if summarise else {}


def fit_ports(net: NetworkProperties, ports: Sequence[Port], signals: Sequence[Array]) -> set[Key]:
    """Fit the ports, and return the weights and biases that this resized."""
    before = {part._key: part.shape for part in weights_and_biases(net)}
    given = dict(zip(ports, signals, strict=True))
    with net._editing():
        for port, signal in given.items():
            if not signal.size:
                raise NNBoxError(f"The data for {port._path} is empty. Give at least one sample, as a column.")
            sharing = inputs_sharing(net, port) if isinstance(port, Input) else []
            pooled = [flat(given[each]) for each in sharing if each in given and len(given[each]) == len(signal)]
            port._configure(np.hstack(pooled)[:, None] if len(pooled) > 1 else signal)
            if isinstance(port, Input):
                port._share_processing()
            _summarise(net, port, signal)
    for port, signal in given.items():
        if port.size != len(signal):
            raise NNBoxError(
                f"The data for {port.path} have {counted(len(signal), 'row')}, but a wire or tie makes it {port.size}.",
                "Check the sizes of the inputs and the targets, or put a weight matrix between them.",
                "sizes differ",
            )
    return {part._key for part in weights_and_biases(net) if part.shape != before[part._key]}


def future_pipeline(net: NetworkProperties, port: Port, signal: Array) -> Pipeline:
    """The processing that `train` will fit to this signal."""
    twin = net.copy()
    fit_ports(twin, [twin._parts[port.key]], [signal])
    return twin._parts[port.key].pipeline


def configure_in_place(net: NetworkProperties, x: Any, t: Any, indices: Any, stream: Stream) -> None:
    if isinstance(x, str):
        ports = chosen_ports(net, x, indices)
        named = [(ports, side := side_for(ports, t, anew=True))]
        arrays = _read_for(ports, side.data, "x" if x.lower().startswith("in") else "t").arrays
    else:
        if not omitted(indices):
            raise NNBoxError('configure takes (net, x, t), or (net, "inputs", x, i) or (net, "outputs", t, i).')
        if omitted(x) and omitted(t):
            raise NNBoxError("configure needs data to take the sizes from: nn.configure(net, x, t).")
        sides = sides_for(net, x, t, anew=True)
        x, t = (side.data for side in sides)
        inputs, outputs = ([] if omitted(data) else subobjects(net, c) for data, c in ((x, "inputs"), (t, "outputs")))
        given = [_read_for(*side) for side in ((inputs, x, "x"), (outputs, t, "t")) if side[0]]
        if not outputs and not omitted(t):
            raise NNBoxError("There are targets, but the network has no output. Put a 1 in net.outputConnect.")
        if len(given) == 2:
            check_paired(given[0], given[1])
        named = [(inputs, sides[0]), (outputs, sides[1])]
        ports, arrays = inputs + outputs, [array for signals in given for array in signals.arrays]
    with net._all_or_nothing():
        pairs = [(port, a) for port, a in zip(ports, arrays, strict=True) if not _has_frozen_scaling(net, port, a)]
        fit_ports(net, [port for port, _ in pairs], [signal for _, signal in pairs])
        for side_ports, side in named:
            name_ports(side_ports, side.columns)
        initialise(net, stream, fallback="")
        _forget_samples_if_untrained(net)


def weights_behind(net: NetworkProperties, port: Port) -> list[Weight]:
    """The weights whose meaning depends on a port's scaling: those that read an input, or feed an output's layer."""
    is_input = port.key.cell == "inputs"
    return [w for w in weights_of(net) if (w.source is port if is_input else w.index == port.index)]


def _has_frozen_scaling(net: NetworkProperties, port: Port, signal: Array) -> bool:
    """Whether fitting the scaling anew would change what frozen weights compute."""
    is_fitted = port.pipeline.scales and port.size == len(signal)
    return is_fitted and any(weight.has_frozen_values for weight in weights_behind(net, port))


def _forget_samples_if_untrained(net: NetworkProperties) -> None:
    if all(part.origin != "given" for part in weights_and_biases(net)):
        set_memory(net, [])


def configure_if_needed(
    net: NetworkProperties, x: Signals, t: Signals, stream: Stream, allows_multilabel: bool
) -> list[Layer]:
    """What `train` and `adapt` do while a size is 0. Values that were set by hand and still fit are kept.

    Returns the layers that it changed from softmax to logsig.
    """
    ports = ports_of(net)
    open_choices = [layer for layer in layers_of(net) if layer.follows_classes and layer.transferFcn == "softmax"]
    for port, signal in zip(outputs_of(net), t.arrays, strict=False):
        if not allows_multilabel and port.layer in open_choices and is_multilabel(flat(signal)) and len(signal) > 1:
            port.layer.follows_classes = False
    unfitted = {port: array for port, array in zip(ports, x.arrays + t.arrays, strict=False) if port._range is None}
    resized = fit_ports(net, list(unfitted), list(unfitted.values()))
    # Zeros between newly drawn weights would leave the middle of the network dead. Only an added bias may stay 0.
    never_drawn = {
        part._key
        for part in weights_and_biases(net)
        if part.origin == "blank"
        and (isinstance(part, Weight) or part.layer.netInputFcn != "netsum" or has_initialiser(net, part))
    }
    initialise(net, stream, only=resized | never_drawn)
    _forget_samples_if_untrained(net)
    return [layer for layer in open_choices if layer.transferFcn == "logsig" and layer.size > 1]


def unconfigure_in_place(net: NetworkProperties, side: Any, indices: Any) -> None:
    ports = ports_of(net) if omitted(side) else chosen_ports(net, side, indices)
    with net._editing():
        for port in ports:
            port._forget()
            port._resize(0)
