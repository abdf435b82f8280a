"""What a diagram calls each node, weight and element."""

import re
from collections import Counter
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np

from nnbox.base.arguments import omitted, refuse_set
from nnbox.base.errors import NNBoxError, counted
from nnbox.functions.processing import PROCESSING
from nnbox.plots.common import shortened

_PREFIXES = {"input": "In", "layer": "L", "output": "Out"}
_LONGEST_ELEMENT_NAME, _LONGEST_CONNECTOR = 32, 16
_VARIABLE = re.compile(r"\b[^\W\d]\w*\b(?!\()")


def name_nodes(graph: nx.MultiDiGraph, origin: int) -> None:
    """Give each node its `number`, its `title`, and the `label` that its connectors show. Outputs count in order."""
    uses = Counter((part["kind"], part.get("partName"), part["name"]) for part in graph.nodes.values())
    for kind, prefix in _PREFIXES.items():
        for number, part in enumerate(parts_of(graph, kind), start=origin):
            name, code = part["name"].strip(), f"{prefix}{number}"
            is_shared = uses[kind, part.get("partName"), part["name"]] > 1
            label = code if is_shared or not name else " ".join(name.split())
            if not name or (name == kind.title() and is_shared):
                name = f"{kind.title()} {number}"
            elif is_shared:
                name = f"{name} ({code})"
            part.update(title=name, code=code, number=number, origin=origin, label=shortened(label, _LONGEST_CONNECTOR))
    _tell_labels_apart(graph)

    # nn.wire names the layers that it adds by their text, such as "f * c(t-1)", which the picture shows anyway.
    known = {"t", "T", *(name for *_, name in graph.edges(data="name"))}
    known |= {part.get(key) for part in graph.nodes.values() for key in ("name", "biasName")}
    for layer in parts_of(graph, "layer"):
        has_operator = re.search(r"[-+*/@(]", layer["name"]) is not None
        layer["isExpression"] = has_operator and known.issuperset(_VARIABLE.findall(layer["name"]))
    for output in parts_of(graph, "output"):
        layer = graph.nodes["layer", output["index"]]
        output["repeatsLayer"] = output["title"] == layer["title"]


def _tell_labels_apart(graph: nx.MultiDiGraph) -> None:
    """To a label that several nodes have, add the part's name if it is short, and then if need be the number."""
    for node in _with_shared_labels(graph):
        if 0 < len(part := " ".join(node.get("partName", "").split())) <= _LONGEST_CONNECTOR:
            node["label"] = f"{part}: {node['label']}"
    for node in _with_shared_labels(graph):
        node["label"] += f" ({node['code']})"


def _with_shared_labels(graph: nx.MultiDiGraph) -> list[dict[str, Any]]:
    uses = Counter(node["label"] for node in graph.nodes.values())
    return [node for node in graph.nodes.values() if uses[node["label"]] > 1]


def name_weights(graph: nx.MultiDiGraph, shows_code: bool) -> None:
    """Give each weight its `label`, which may be empty, its `limits` as text, and the number of its `tie` or None.

    Each layer's `bias` becomes None, or a dict with the same keys as a weight's. With `shows_code`, a weight with no
    name of its own is called as code writes it.
    """
    parts = {}  # by their names in code, counted from 0
    for source, target, edge in graph.edges(data=True):
        if edge["kind"] != "output":
            cell = "IW" if source[0] == "input" else "LW"
            edge["code"] = f"{cell}[{graph.nodes[target]['number']}, {graph.nodes[source]['number']}]"
            parts[f"{cell}[{target[1]}, {source[1]}]"] = edge
    for layer in parts_of(graph, "layer"):
        keys = "name", "values", "learn", "tiedTo", "bounds", "fixedValue"
        bias = {key: layer[f"bias{key[0].upper()}{key[1:]}"] for key in keys}
        layer["bias"] = bias | {"code": f"b[{layer['number']}]"} if layer["bias"] else None
        if layer["bias"]:
            parts[f"b[{layer['index']}]"] = layer["bias"]

    ties = list(dict.fromkeys(part["tiedTo"][0] for part in parts.values() if part["tiedTo"]))
    for key, part in parts.items():
        source_key, is_transposed = part["tiedTo"] or (key, False)
        source = parts[source_key]
        part["tie"] = ties.index(source_key) if source_key in ties else None
        name = source["name"] or part["name"] or (source["code"] if shows_code or source_key in ties else "")
        part["label"] = shortened(" ".join(name.split()), _LONGEST_CONNECTOR) + "ᵀ" * is_transposed
        part["limits"] = _limits_text(*source["bounds"])


def _limits_text(low: Any, high: Any) -> str:
    limits = [np.unique(default if limit is None else limit) for limit, default in ((low, -np.inf), (high, np.inf))]
    if any(len(limit) != 1 for limit in limits):
        return "bounded"
    least, most = (_number(limit[0]) if np.isfinite(limit[0]) else "" for limit in limits)
    return f"{least} to {most}" if least and most else f"≥ {least}" if least else f"≤ {most}" if most else ""


def _number(value: float) -> str:
    return f"{value:.3g}".replace("-", "\N{MINUS SIGN}")


def factor_of(edge: dict[str, Any]) -> float | None:
    """The fixed factor of a plain wire, which is 1 for the identity. It is None for a connection with weights."""
    if edge.get("weightFcn") == "identity":
        return 1.0
    return _fixed_number(edge) if edge.get("weightFcn") == "scalprod" else None


def constant_of(layer: dict[str, Any]) -> float | None:
    """The one number of a bias that is only a constant, such as the 1 of `1 - z`."""
    return _fixed_number(layer["bias"]) if layer["bias"] else None


def _fixed_number(part: dict[str, Any]) -> float | None:
    """The number that fills a weight or bias which is fixed, or is frozen and has no name or tie."""
    if part["fixedValue"] is not None:
        return part["fixedValue"]
    values = np.unique(part["values"])
    is_constant = len(values) == 1 and not part["name"] and part["tie"] is None and not np.any(part["learn"])
    return float(values[0]) if is_constant else None


def is_weightless(graph: nx.MultiDiGraph, node: Any) -> bool:
    """Whether a node is a layer that only plain wires and a constant feed."""
    layer, factors = graph.nodes[node], [factor_of(edge) for *_, edge in graph.in_edges(node, data=True)]
    return bool(factors) and None not in factors and (not layer["bias"] or constant_of(layer) is not None)


def weights_and_bias(graph: nx.MultiDiGraph, node: Any) -> list[dict[str, Any]]:
    """A layer's weights and then its bias, without plain wires and constants."""
    weights = [edge for *_, edge in graph.in_edges(node, data=True) if factor_of(edge) is None]
    bias = graph.nodes[node]["bias"]
    return [*weights, bias] if bias and not is_weightless(graph, node) else weights


def has_plain_wires(graph: nx.MultiDiGraph) -> bool:
    return any(factor_of(edge) is not None for *_, edge in graph.edges(data=True))


def name_elements(graph: nx.MultiDiGraph, kind: str, names: Any) -> None:
    """Give the inputs or the outputs their `elementNames`, from one list for them all or a list for each."""
    argument, ports = f"{kind}Names", parts_of(graph, kind)
    refuse_set(names, argument)
    if omitted(names):
        return
    given = list(names) if _is_list(names) else [names]
    sizes = [port["size"] for port in ports]
    if not sum(sizes):
        raise NNBoxError(f"{argument} names elements, but the {kind} size is 0. Train it, or call nn.configure, first.")
    if any(map(_is_list, given)):
        lists = [list(each) if _is_list(each) else [each] for each in given]
        if (counts := [len(each) for each in lists]) != sizes:
            raise NNBoxError(f"{argument} has lists of {counts} names, but the {kind} sizes are {sizes}.")
        given = [name for each in lists for name in each]
    if len(given) != sum(sizes):
        raise NNBoxError(
            f"{argument} has {counted(len(given), 'name')}, but the network has "
            f"{counted(sum(sizes), f'{kind} element')}. Give one name for each."
        )
    texts = (shortened(" ".join(str(name).split()), _LONGEST_ELEMENT_NAME) for name in given)
    for port in ports:
        port["elementNames"] = list(islice(texts, port["size"]))


def kept_rows(port: Any) -> list[int] | None:
    """Which element of an input or output each processed value is, or None if the processing mixes or adds rows."""
    rows = list(range(port.size))
    for settings in port.pipeline.settings:
        if settings.no_change:
            continue
        if (kept := settings.get("keep", settings.get("keep_ind"))) is not None:
            rows = [rows[k] for k in np.ravel(kept)]
        elif PROCESSING[settings.name].mixes_rows:
            return None
    return rows if len(rows) == port.processedSize else None


def parts_of(graph: nx.MultiDiGraph, kind: str) -> list[dict[str, Any]]:
    """The attributes of the inputs, the layers or the outputs, in order."""
    return [graph.nodes[node] for node in sorted(graph) if node[0] == kind]


def weight_notes(graph: nx.MultiDiGraph, node: Any) -> list[str]:
    """A line for each weight into a layer that has a label, a tie, limits or a fixed factor, and for such a bias."""
    edges = sorted(graph.in_edges(node, data=True), key=lambda edge: edge[0])
    notes = [_note(edge, "W") for *_, edge in edges if factor_of(edge) is None]
    factors = {graph.nodes[source]["label"]: factor_of(edge) for source, _, edge in edges}
    if len(factors) > 2 and len(set(factors.values())) == 1:
        factors = {"each": factors.popitem()[1]}
    for label, factor in factors.items():
        if factor is not None and factor != 1:
            notes.append(f"{_number(factor)} \N{MULTIPLICATION SIGN} {label}")
    if (bias := graph.nodes[node].get("bias")) and (bias["tie"] is not None or bias["limits"]):
        notes.append(_note(bias, "b"))
    return [note for note in notes if note]


def _note(part: dict[str, Any], symbol: str) -> str:
    words = [part["label"] or (part["limits"] and symbol), part["limits"], "" if part["tie"] is None else "(tied)"]
    return " ".join(filter(None, words))


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)
