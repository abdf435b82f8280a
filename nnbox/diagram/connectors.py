"""Labelled connectors, which stand for a wire that is not drawn.

The source feeds one dark connector, labelled with its name, or else its number: L7 for layer 7, In0 for input 0.
Each node that reads it has a light connector with that label. A light one may list several sources: L0-3, 7.
"""

import re
from collections.abc import Iterable
from itertools import groupby

import networkx as nx

from nnbox.diagram.labels import Caption, height_of, stacked, widest, width_of
from nnbox.diagram.rows import Row
from nnbox.diagram.shapes import Box, Card, Drawing, Line, Node, Point, Rect

STUB = 8.0  # the length of the wire between a connector and its node
PADDING = 3.0


def label_of(graph: nx.MultiDiGraph, node: Node) -> str:
    return graph.nodes[node]["label"]


def listed(graph: nx.MultiDiGraph, sources: Iterable[Node], role: str, width: float) -> list[Caption]:
    """The labels of many sources, with runs shortened, in lines that each begin with a prefix."""
    lines: list[str] = []
    numbered = []
    for label in (label_of(graph, source) for source in sorted(sources)):
        if match := re.fullmatch(r"(\D+)(0|[1-9][0-9]*)", label):
            numbered.append((match[1], int(match[2])))
        else:
            lines.append(label)
    for prefix, own in groupby(sorted(numbered), lambda pair: pair[0]):
        for k, run in enumerate(_runs([number for _, number in own])):
            item = run if k else prefix + run
            if lines and width_of(role, longer := f"{lines[-1]}, {item}") <= width:
                lines[-1] = longer
            else:
                lines.append(prefix + run)
    return [(role, line) for line in lines]


def _runs(numbers: list[int]) -> list[str]:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return [f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def add_beside(graph: nx.MultiDiGraph, row: Row, node: Node, card: Card) -> None:
    """Add all of a node's connectors: one before each inlet that has no wire, and one after its outlet."""
    edges = Rect.union(box.rect for box in card.boxes)
    for source, role in row.incoming[node].items():
        add_incoming(card, node, [("incoming", label_of(graph, source))], card.inlets[source], edges.left, role)
    if node in row.outgoing:
        has_wires = any(source == node for source, _ in row.wires)
        right = card.bounds().right if has_wires else edges.right
        add_outgoing(card, node, label_of(graph, node), card.outlet, right, is_branch=has_wires)


def add_incoming(card: Drawing, node: Node, captions: list[Caption], inlet: Point, left: float, role: str) -> None:
    """Add a connector that feeds the inlet from the left. It stays clear of `left`, the edge of the node's picture."""
    width, height = _size(captions)
    rect = Rect.at(left - STUB - width / 2, inlet[1], width, height)
    connector = "incoming", node, inlet
    _add_box(card, connector, rect, captions)
    card.lines.append(Line([(rect.right, rect.y), inlet], role, arrow=True, link=(connector, node)))


def add_incoming_above(card: Drawing, node: Node, captions: list[Caption], frame: Rect, role: str) -> None:
    """Add a connector that feeds a frame from above."""
    width, height = _size(captions)
    rect = Rect.at(frame.x, frame.top - STUB - height / 2, width, height)
    connector = "incoming", node
    _add_box(card, connector, rect, captions)
    card.lines.append(Line([(rect.x, rect.bottom), (rect.x, frame.top)], role, arrow=True, link=(connector, node)))


def add_outgoing(card: Drawing, node: Node, label: str, outlet: Point, right: float, is_branch: bool = False) -> None:
    """Add a node's connector beyond `right`, the edge of its picture: in line, or as a branch under its wires."""
    captions = [("outgoing", label)]
    (width, height), y = _size(captions), outlet[1]
    if is_branch:
        rect = Rect.at(right + PADDING + width / 2, y + 14 + height / 2, width, height)
        points = [outlet, (rect.x, y), (rect.x, rect.top)]
    else:
        rect = Rect.at(right + STUB + width / 2, y, width, height)
        points = [outlet, (rect.left, y)]
    _add_box(card, ("outgoing", node), rect, captions)
    card.lines.append(Line(points, "wire", arrow=True, link=(node, ("outgoing", node))))


def add_outgoing_below(card: Drawing, node: Node, label: str, foot: Point) -> None:
    """Add a node's connector under the point `foot`."""
    captions = [("outgoing", label)]
    width, height = _size(captions)
    rect = Rect.at(foot[0], foot[1] + STUB + height / 2, width, height)
    _add_box(card, ("outgoing", node), rect, captions)
    card.lines.append(Line([foot, (rect.x, rect.top)], "wire", arrow=True, link=(node, ("outgoing", node))))


def key_entries(drawing: Drawing) -> list[tuple[Drawing, str]]:
    """An entry for the key that explains connectors by one of the drawing's own, if it has any."""
    labels = [label.text for label in drawing.labels if label.role == "outgoing"]
    if not labels:
        return []
    label, sample = min(labels, key=len), Drawing()
    width, height = _size([("outgoing", label)])
    for k, role in enumerate(("outgoing", "incoming")):
        sample.boxes.append(Box(Rect.at(k * (width + 14), 0, width, height), role))
        sample.labels += stacked([(role, label)], k * (width + 14), 0)
    sample.boxes += [Box(Rect.at(width / 2 + x, 0, 1.3, 1.3), "dot") for x in (3.5, 7, 10.5)]
    return [(sample, "one wire, dark to light")]


def _size(captions: list[Caption]) -> tuple[float, float]:
    return widest(captions) + 2 * PADDING, height_of(captions) + 2


def _add_box(card: Drawing, connector: Node, rect: Rect, captions: list[Caption]) -> None:
    card.boxes.append(Box(rect, connector[0], connector))
    card.labels += stacked(captions, rect.x, rect.y)
