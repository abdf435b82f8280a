"""The textbook picture: a circle for each neuron and a line for each weight.

Lines only ever join neighbouring columns. Values from further away or from earlier time steps come along one wire
to a copy of their neurons, which stands just before the layer that reads them, like Elman's context units.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from nnbox.plots.diagram import folding, symbols
from nnbox.plots.diagram.groups import PITCH, Group, copy_group, node_group, slots
from nnbox.plots.diagram.labels import titles
from nnbox.plots.diagram.placing import Tie, place
from nnbox.plots.diagram.ranking import columns_of
from nnbox.plots.diagram.routing import Strip, find_lanes, route
from nnbox.plots.diagram.shapes import Card, Drawing, Line, Link, Node

_MOST_SHOWN, _MOST_SHOWN_IN_A_CROWD = 11, 7
_LEAST_GAP, _OUTPUT_GAP, _STEEPEST = 104.0, 56.0, 2.0


class Fan(NamedTuple):
    """The lines of one connection. They start at its source's own group, or at a copy of it."""

    link: Link
    start: Node


def neuron_diagram(graph: nx.MultiDiGraph, room: folding.Size) -> Drawing:
    columns = columns_of(graph, reach=lambda delays: 1 if delays == [0] else 2)
    is_long = len(folding.layer_columns(columns)) > folding.MOST_IN_ONE_ROW
    is_crowded = is_long or max(Counter(columns.values()).values(), default=0) > 2
    most = _MOST_SHOWN_IN_A_CROWD if is_crowded else _MOST_SHOWN
    strip, largest = _strip(graph, columns, most)
    drawing = strip.drawing
    if starts := folding.row_starts(columns, drawing.bounds(), room):
        home = min(folding.layer_columns(columns)) - 1
        columns, starts = folding.with_breaks(columns, starts, spare=3)
        strip, largest = _strip(graph, columns, most)
        drawing = folding.fold(strip, [start - 1 for start in starts], home)
    symbols.add_key(drawing, _key({line.role for line in drawing.lines}, largest))
    return drawing


def _strip(graph: nx.MultiDiGraph, columns: dict[Node, int], most: int) -> tuple[Strip, float]:
    """The diagram in one row, and the size of the largest weight in it."""
    names = titles(graph)
    # Where no node stands above another, the headings share one line.
    is_chain = len(set(columns.values())) == len(columns)
    rows = max((len(slots(node.get("processedSize", node["size"]), most)) for node in graph.nodes.values()), default=0)
    groups = {node: node_group(node, names[node], graph.nodes[node], most, rows * is_chain) for node in graph}
    for node, group in groups.items():
        group.column = columns[node]

    fans, wires = [], {}
    for source, target, delays in graph.edges(data="delays"):
        start = source
        if delays != [0] or columns[source] != columns[target] - 1:
            start = "copy", source, tuple(delays), columns[target] - 1
            groups[start] = copy_group(start, names[source], graph.nodes[source], most)
            wires[source, start] = symbols.wire_role(delays, columns[source] >= columns[target])
        fans.append(Fan((source, target), start))
    wires |= symbols.open_loops(graph)
    for source, target in wires:
        groups[source].add_outlet(is_level=not any(fan.start == source for fan in fans))

    cards: dict[Node, Card] = dict(groups)
    place(cards, list(_ties(groups, fans)))
    lanes = find_lanes(cards, list(wires), skips_above=False)
    gaps: dict[int, float] = defaultdict(float)
    for (_, target), start in fans:
        column = groups[target].column
        gaps[column] = max(gaps[column], _gap(groups, start, target))
    strip = route(cards, wires, lanes, gaps)

    lines = [line for fan in fans for line in _lines(groups, fan, graph.edges[*fan.link, 0])]
    largest = max((abs(line.strength) for line in lines), default=0)
    strip.drawing.lines += [line._replace(strength=line.strength / (largest or 1)) for line in lines]
    return strip, largest


def _ties(groups: dict[Node, Group], fans: list[Fan]) -> Iterator[Tie]:
    """The main path stays level. Copies hang under it, and outputs that branch off it stand over it."""
    fed_directly = {target for (source, target), start in fans if start == source}
    feeding = {start for (_, target), start in fans if target[0] == "layer"}
    for (source, target), start in fans:
        if start == source:
            is_branch = target[0] == "output" and source in feeding
            yield Tie(source, target, -4 * PITCH * is_branch, is_branch)
            continue
        is_on_the_path = target not in fed_directly and groups[source].column < groups[start].column
        yield Tie(start, target, 0 if is_on_the_path else -4 * PITCH, not is_on_the_path)
        if is_on_the_path:
            yield Tie(source, start, is_loose=groups[source].column + 1 < groups[start].column)


def _gap(groups: dict[Node, Group], start: Node, target: Node) -> float:
    """How far apart two columns must be, for no line to be so steep that it runs into a heading or a neighbour."""
    gap = _OUTPUT_GAP if target[0] == "output" else _LEAST_GAP
    for near, far in (groups[start], groups[target]), (groups[target], groups[start]):
        obstacles = [
            rect.moved(0, group.y).grown(2, 1)
            for group in groups.values()
            if group.column == near.column
            for rect in (group.heading, *([group.extent] if group is not near else []))
        ]
        for y in near.ends:
            for rise in (end - y for end in far.ends):
                gap = max(gap, abs(rise) / _STEEPEST)
                for rect in obstacles:
                    clearance = y - rect.bottom if rise < 0 else rect.top - y
                    if clearance > 0:
                        gap = max(gap, abs(rise) * (rect.right if near is groups[start] else -rect.left) / clearance)
    return gap


def _lines(groups: dict[Node, Group], fan: Fan, edge: dict[str, Any]) -> Iterator[Line]:
    """A line for each weight between two circles. Its strength is still the weight itself."""
    start, stop = groups[fan.start], groups[fan.link[1]]
    is_one_to_one = edge["kind"] == "output" or edge["weightFcn"] == "scalprod"
    for column, y0 in start.circles.items():
        for row, y1 in stop.circles.items():
            if is_one_to_one and row != column and None not in (row, column):
                continue
            points = start.rim(y0, stop.locate((0, y1))), stop.rim(y1, start.locate((0, y0)))
            if edge["kind"] == "output":
                yield Line(list(points), "wire", arrow=True, link=fan.link)
                continue
            place_of = (0, 0) if is_one_to_one else (row, column)
            weight = 0.0 if None in (row, column) else float(edge["values"][place_of])
            if not weight or not math.isfinite(weight):
                yield Line(list(points), "unset", link=fan.link)
                continue
            learns = np.broadcast_to(edge["learn"], edge["values"].shape)[place_of]
            yield Line(list(points), "synapse" if learns else "frozen synapse", link=fan.link, strength=weight)


def _key(roles: set[str], largest: float) -> list[tuple[Drawing, str]]:
    def sample(role: str, strength: float) -> Drawing:
        return Drawing(lines=[Line([(0, 0), (20, 0)], role, strength=strength)])

    entries = []
    if largest:
        entries += [
            (sample("synapse", 1), f"weight +{largest:.3g}"),
            (sample("synapse", -1), f"weight \N{MINUS SIGN}{largest:.3g}"),
        ]
    if "frozen synapse" in roles:
        entries.append((sample("frozen synapse", 0.6), "frozen"))
    if "unset" in roles:
        entries.append((sample("unset", 0), "zero or no value"))
    return entries
