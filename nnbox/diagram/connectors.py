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
LEFT, RIGHT, ABOVE, BELOW = (-1, 0), (1, 0), (0, -1), (0, 1)


def listed(graph: nx.MultiDiGraph, sources: Iterable[Node], role: str, width: float) -> list[Caption]:
    """The labels of many sources, such as "L0-3, 7", in lines that are at most `width` wide."""
    lines: list[str] = []
    numbered = []
    for label in (graph.nodes[source]["label"] for source in sorted(sources)):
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


def caption_of(graph: nx.MultiDiGraph, node: Node, role: str) -> list[Caption]:
    return [(role, graph.nodes[node]["label"])]


def attach(
    card: Drawing, node: Node, captions: list[Caption], side: Point, way: list[Point], role: str = "wire"
) -> None:
    """Add a connector on one side of a node. One on the left or above feeds the node, and the others are fed by it.

    `way` leads from the node's inlet or outlet to the edge of its picture, which the connector stays clear of.
    """
    (width, height), (x, y), (dx, dy) = _size(captions), way[-1], side
    rect = Rect.at(x + dx * (STUB + width / 2), y + dy * (STUB + height / 2), width, height)
    points = [*(way[:-1] or way), (x + dx * STUB, y + dy * STUB)]
    if side in (LEFT, ABOVE):
        connector: Node = "incoming", node, way[0]
        card.lines.append(Line(points[::-1], role, arrow=True, link=(connector, node)))
    else:
        connector = "outgoing", node
        card.lines.append(Line(points, role, arrow=True, link=(node, connector)))
    card.boxes.append(Box(rect, connector[0], connector))
    card.labels += stacked(captions, rect.x, rect.y)


def add_beside(graph: nx.MultiDiGraph, row: Row, node: Node, card: Card) -> None:
    """Add all of a node's connectors: one before each inlet that has no wire, and one after its outlet."""
    edges = Rect.union([box.rect for box in card.boxes])
    for source, role in row.incoming[node].items():
        inlet = card.inlets[source]
        attach(card, node, caption_of(graph, source, "incoming"), LEFT, [inlet, (edges.left, inlet[1])], role)
    if node not in row.outgoing:
        return
    captions, y = caption_of(graph, node, "outgoing"), card.outlet[1]
    if any(source == node for source, _ in row.wires):  # it hangs under those wires
        x = card.bounds().right + PADDING + _size(captions)[0] / 2
        attach(card, node, captions, BELOW, [card.outlet, (x, y), (x, y + 6)])
    else:
        attach(card, node, captions, RIGHT, [card.outlet, (edges.right, y)])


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
