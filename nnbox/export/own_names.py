"""The user's own names for the symbols of the equations."""

from collections import Counter
from typing import NamedTuple

from nnbox.api.network import Network
from nnbox.export.program import Symbol, symbol_of
from nnbox.model.loops import delayed_layers
from nnbox.model.names import full_name
from nnbox.model.structure import inputs_of, layers_of, outputs_of, ports_of, weights_and_biases, weights_of
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.ports import Port


class OwnNames(NamedTuple):
    names: dict[Symbol, str]
    is_wired: bool = False  # whether the names say everything, as they do in a network from `wire`
    inlined: frozenset[Symbol] = frozenset()  # the layers that only hold a part of a line


def own_names(net: Network) -> OwnNames:
    """Weights go by the names that they have. Signals do only where every weight has one."""
    parts = weights_and_biases(net)
    weights = {symbol_of(part): part.name for part in parts if part.name and not part.tie}
    wires = {weight for weight in weights_of(net) if weight.weightFcn == "identity"}
    is_wired = all(part.owner.name or part.fixedValue is not None or part in wires for part in parts)
    if not is_wired or any(layer.name == "Layer" for layer in layers_of(net)):
        return OwnNames(_unambiguous(weights))
    # wire calls a further layer by the expression that it computes.
    kept = delayed_layers(net) | {output.index for output in outputs_of(net)}
    inner = {layer.index for layer in layers_of(net) if not layer.name.isidentifier()}
    signals: dict[Symbol, Port | Layer] = {Symbol("x", (port.index,)): port for port in inputs_of(net)}
    signals |= {Symbol("a", (layer.index,)): layer for layer in layers_of(net) if layer.index not in inner}
    counts = Counter(each.name for each in signals.values())
    names = {symbol: each.name if counts[each.name] == 1 else full_name(each) for symbol, each in signals.items()}
    names = _unambiguous(weights | names)
    ends = [(Symbol("p", (port.index,)), Symbol("x", (port.index,))) for port in inputs_of(net)]
    ends += [(Symbol("y", (k,)), Symbol("a", (port.index,))) for k, port in enumerate(outputs_of(net))]
    for (symbol, same), port in zip(ends, ports_of(net), strict=True):
        if same in names and all(step.no_change for step in port.pipeline.settings):
            names[symbol] = names[same]
    return OwnNames(names, True, frozenset(Symbol("a", (index,)) for index in inner - kept))


def _unambiguous(names: dict[Symbol, str]) -> dict[Symbol, str]:
    counts = Counter(names.values())
    return {symbol: name for symbol, name in names.items() if counts[name] == 1}
