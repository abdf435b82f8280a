"""`wire`, which makes an ordinary network of the layers that its equations need."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.base.arguments import given, number, refuse_set, text, whole
from nnbox.base.errors import NNBoxError, suggest
from nnbox.functions.transfer import TRANSFER
from nnbox.model.links import equal_dimensions
from nnbox.model.structure import ports_of
from nnbox.model.subobjects.weights import WeightOrBias
from nnbox.presets.static import BASIC_PLOTS, set_rule
from nnbox.wiring.terms import LayerSpec, Term, Translator
from nnbox.wiring.text import Equations


def wire(
    equations: str,
    inputs: str | Sequence[str] = "x",
    outputs: str | Sequence[str] = "y",
    *,
    sizes: Mapping[str, int] | None = None,
    parameters: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[ArrayLike | None, ArrayLike | None]] | None = None,
) -> Network:
    """A network from its equations, one to a line and in any order. The text is read, and never run.

    `W @ p` is a weight matrix, and a name that is used twice is one tied matrix. An added name that starts with b is
    a bias. `+`, `-`, `*` and `/` go element by element. `h(t-1)` is a delay, and `x(t, t-1)` a delay line.

    Args:
        equations: Lines such as `h = tansig(W @ x + U @ h(t-1) + b)`, with any transfer function.
        inputs: The name of the input, or a list of names in the order of the data.
        outputs: The same for the lines that are outputs.
        sizes: By name. They spread along plain wires, and the data give those of the inputs and outputs.
        parameters: Scalars that learn, with their starting values.
        bounds: `(low, high)` by the name of a matrix, a bias or a scalar. None is no limit.

    >>> net = nn.wire("h = tansig(W @ x + b); y = x + V @ h", sizes={"x": 2, "h": 5})
    >>> net.layerConnect, net.weights["V"].shape
    ([0 0; 1 0], (2, 5))
    """
    read, inputs, outputs = Equations(equations), _names(inputs, "inputs"), _names(outputs, "outputs")
    starts = {name: number(value, f"The parameter {name}") for name, value in _by_name(parameters, "parameters")}
    _check_names(read, inputs, outputs, starts)
    layers = _in_order(Translator(read, inputs, starts).layers, outputs)
    terms = [term for layer in layers.values() for term in layer.terms]
    _check_listed("inputs", inputs, {term.source for term in terms})
    _check_listed("parameters", starts, {term.name for term in terms})
    _check_loops(read, layers)

    net = Network(len(inputs), len(layers), outputConnect=[name in outputs for name in layers])
    for port, name in zip(ports_of(net), [*inputs, *outputs], strict=True):
        port.name = name
    for layer, (name, spec) in zip(net.layers, layers.items(), strict=True):
        layer.name, layer.transferFcn, layer.netInputFcn = name, spec.transferFcn, spec.netInputFcn
    for name, size in _by_name(sizes, "sizes"):
        _check_listed("sizes", [name], [*inputs, *read.lines])
        (net.inputs if name in inputs else net.layers)[name].size = whole(size, f"The size of {name}", low=1)
    places = sorted(((name, term) for name in layers for term in layers[name].terms), key=lambda at: at[1].transposed)
    parts = {_connect(net, name, term, term.source in inputs): term for name, term in places}
    named = {part.name: part for part in reversed(parts) if part.name}  # the first of each name
    _set_training(net, layers, tied={part.index for part in parts if named.get(part.name, part) is not part})
    # Wires and ties come last, because from then on every edit has to spread sizes through the whole network.
    for part, term in parts.items():
        if term.source and not term.is_matrix:
            _make_wire(read, part, term)
        if term.name:
            _tie(read, part, named[term.name], term)
    _check_sizes_are_known(net, read, layers)
    for name, start in starts.items():
        named[name].initFcn, named[name].initParam = "inituniform", {"low": start, "high": start}
    for name, limits in _by_name(bounds, "bounds"):
        _check_listed("bounds", [name], named)
        named[name].bounds = limits
    for name, start in starts.items():
        net.weights[name] = start
    return net.init() if all(port.size for port in ports_of(net)) else net


def _names(value: str | Sequence[str] | None, argument: str) -> list[str]:
    refuse_set(value, argument)
    listed = [value] if np.isscalar(value) else given(value, ())
    names = [text(name, f"Each of {argument}") for name in listed]
    if len(set(names)) < len(names):
        raise NNBoxError(f"{argument} has a name twice: {names}. List each once.")
    return names


def _by_name(value: Mapping | None, argument: str) -> Iterable[tuple]:
    if not isinstance(value := given(value, {}), Mapping):
        raise NNBoxError(f"{argument} takes a dict by name, not {value!r}.")
    return value.items()


def _check_listed(argument: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            near = suggest(str(name), filter(None, known), likeness=0.6)
            raise NNBoxError(f"{argument} has {name!r}, which the equations do not.{near} Correct it, or leave it out.")


def _check_names(read: Equations, inputs: list[str], outputs: list[str], starts: Mapping[str, float]) -> None:
    for name, place in read.targets.items():
        if name in ("t", *inputs, *starts):
            role = "the time" if name == "t" else "an input" if name in inputs else "a parameter"
            raise read.error(place, f"{name} is {role}, so it cannot have an equation.", "Choose another name.")
    if clashes := {"t", *starts} & {*inputs} | {"t"} & {*starts}:
        raise NNBoxError(f"{min(clashes)} has two meanings, where t is the time. Choose another name.")
    if not outputs:
        raise NNBoxError('outputs is empty. Name the line that gives the result, as in outputs="y".')
    _check_listed("outputs", outputs, read.lines)


def _in_order(layers: dict[str, LayerSpec], outputs: list[str]) -> dict[str, LayerSpec]:
    """A network counts its outputs by their layers, so those take each other's places to match `outputs`."""
    wanted = iter(outputs)
    return {name: layers[name] for name in (next(wanted) if name in outputs else name for name in layers)}


def _check_loops(read: Equations, layers: dict[str, LayerSpec]) -> None:
    instant = nx.DiGraph()
    for name, layer in layers.items():
        instant.add_edges_from((t.source, name, {"place": t.place}) for t in layer.terms if t.source and 0 in t.delays)
    if not nx.is_directed_acyclic_graph(instant):
        cycle = [edge for edge in nx.find_cycle(instant) if edge[0] in read.lines]
        source, path = cycle[-1][0], " -> ".join(edge[0] for edge in [*cycle, cycle[0]])
        cause, fix = f"The loop {path} has no delay.", f"Read an earlier step somewhere in it, as in {source}(t-1)."
        raise read.error(instant.edges[cycle[-1]]["place"], cause, fix, "loop without delay")


def _connect(net: Network, name: str, term: Term, is_input: bool) -> WeightOrBias:
    """Make a term's connection or bias. A plain wire is still a matrix here."""
    if term.source:
        (net.inputConnect if is_input else net.layerConnect)[name, term.source] = True
        part: Any = (net.inputWeights if is_input else net.layerWeights)[name, term.source]
        part.delays = term.delays
    else:
        net.biasConnect[name] = True
        part = net.biases[name]
    if term.name:
        part.name = term.name
    elif term.factor != 1 or not term.source:
        part.fixedValue = term.factor
    return part


def _make_wire(read: Equations, weight: Any, term: Term) -> None:
    size, taps, name = weight.layer.size, len(term.delays), weight.layer.name
    if (size and (size % taps or weight.width not in (0, size))) or (weight.source is weight.layer and taps > 1):
        cause = f"This has {weight.width or f'a multiple of {taps}'} values, but {name} has {size or 'fewer'}."
        raise read.error(term.place, cause, "Make the sizes agree, or put a matrix before it.", "sizes differ")
    weight.weightFcn = "scalprod" if term.name or term.factor != 1 else "identity"


def _tie(read: Equations, part: WeightOrBias, first: WeightOrBias, term: Term) -> None:
    """Tie a weight or bias to the first of its name."""
    if first is part:
        if term.transposed:
            raise read.error(term.place, f"{term.name} is used only as its transpose.", "Leave .T out.")
        return
    try:
        part.tiedTo = first.T if term.transposed else first
    except NNBoxError:
        sizes = (" x ".join(str(n or "?") for n in each.shape) for each in (first, part))
        cause = "{} is {} elsewhere, but this place needs {}.".format(term.name, *sizes)
        raise read.error(term.place, cause, "Make the sizes agree, or use two names.", "sizes differ") from None


def _check_sizes_are_known(net: Network, read: Equations, layers: dict[str, LayerSpec]) -> None:
    """Each size must be given, or follow from the data."""
    joined = nx.Graph([(a.owner, b.owner) for _, a, b in equal_dimensions(net)])
    joined.add_edges_from(("data", each) for each in [*net.inputs, *(port.layer for port in net.outputs[:])])
    from_data = nx.node_connected_component(joined, "data")
    for layer, (name, spec) in zip(net.layers, layers.items(), strict=True):
        if not layer.size and layer not in from_data:
            fix = "Give it a line of its own, and its size in sizes."
            if name in read.lines:
                fix = f'Give it, as in sizes={{"{name}": 10}}.'
            raise read.error(spec.place, f"The size of {name} is unknown.", fix, "unknown size")


def _set_training(net: Network, layers: dict[str, LayerSpec], tied: set[int]) -> None:
    ends_in_softmax = all(layers[port.name].transferFcn == "softmax" for port in net.outputs[:])
    has_layer_delays = bool(net.numLayerDelays)
    net.name, net.trainFcn = "Wired Network", "trainscg" if ends_in_softmax else "trainlm"
    net.performFcn, net.adaptFcn = "crossentropy" if ends_in_softmax else "mse", "adaptwb"
    net.divideFcn, net.divideMode = "dividerand", "sampletime" if has_layer_delays or net.numInputDelays else "sample"
    net.plotFcns = [*BASIC_PLOTS, "plotconfusion" if ends_in_softmax else "plotregression"]
    set_rule(net, "learngdm")
    for layer, spec in zip(net.layers, layers.values(), strict=True):
        # Nguyen-Widrow spreads S-curves over the data, but its large weights would make a loop chaotic.
        low, high = TRANSFER[spec.transferFcn].active
        is_affine = spec.netInputFcn == "netsum" and all(
            term.is_matrix or (term.name and not term.source) for term in spec.terms
        )
        has_bias = bool(net.biasConnect[layer.index])
        spreads = is_affine and has_bias and 0 < high - low < 100 and not has_layer_delays and layer.index not in tied
        layer.initFcn = "initnw" if spreads else "initranges"
