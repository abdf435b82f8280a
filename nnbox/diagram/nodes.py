"""Plain wires, and the small node of a layer that has no weights: a sum, a product or a function."""

import math
from collections import defaultdict
from typing import Any

import networkx as nx

from nnbox.diagram import symbols
from nnbox.diagram.labels import number_text, stacked, time_text, widest, wrapped
from nnbox.diagram.rows import Row
from nnbox.diagram.shapes import Box, Card, Drawing, Line, Node, Point, Rect
from nnbox.plots.naming import constant_of, factor_of

JOIN, PITCH, STEP = 14.0, 20.0, 9.0  # the size of a sum, from one inlet to the next, and from one sign to the next
_PLOT_WIDTH, _PLOT_HEIGHT, _NAME_WIDTH = 24.0, 20.0, 70.0


def is_end_point(port: dict[str, Any]) -> bool:
    """Whether an output's box would only repeat the name and the size of its layer, so that a dot stands for it."""
    return port.get("repeatsLayer", False) and not {"elementNames", "signals"} & port.keys()


def end_point(node: Node, margin: float) -> Card:
    dot = Rect.at(0, 0, 9, 9)
    inlets: dict[Node, Point] = defaultdict(lambda: (dot.left, 0))
    return Card([Box(dot, "element", node)], margin=margin, outlet=(dot.right, 0), inlets=inlets)


def inlet_heights(row: Row, node: Node, offsets: dict[Node, float]) -> dict[Node, float]:
    """The height at which each source enters a node, given how far below it their wires arrive.

    One source enters from the left. Of three or more it is the middle one, else the nearest from the column before.
    """
    sources = [*offsets, *row.incoming[node]]
    before = [source for source in offsets if row.columns[source] == row.columns[node] - 1]
    middle = (len(sources) - 1) // 2
    if before and len(sources) < 3:
        middle = sources.index(min(before, key=lambda source: round(abs(offsets[source]))))
    return {source: (k - middle) * PITCH for k, source in enumerate(sources)}


def add_wire(card: Card, source: Node, edge: dict[str, Any], y: float, reach: float) -> None:
    """Open an inlet for a plain wire, and write its delays and factor before the sign, whose radius is `reach`."""
    words = [] if edge["delays"] == [0] or edge.get("isTagged") else [time_text(edge["delays"])]
    if (factor := factor_of(edge)) is not None and factor != 1:
        words.append(f"\N{MULTIPLICATION SIGN} {number_text(factor)}")
    captions = [("delay", ", ".join(words))] if words else []
    end = -4 if y else -reach - 5
    card.labels += stacked(captions, end - widest(captions) / 2, y - 1, share_above=1)
    card.inlets[source] = end - widest(captions) - 2, y
    card.open_inlets.add(source)


def add_term(card: Drawing, start: Point, reach: float, role: str = "wire") -> None:
    """A line into the sign at the origin, whose radius is `reach`: from the left, above or below."""
    y = start[1]
    way: list[Point] = [(0, y), (0, math.copysign(reach, y))] if y else [(-reach, 0)]
    card.lines.append(Line([start, *way], role, arrow=bool(reach)))


def add_function(card: Drawing, layer: dict[str, Any], left: float) -> Rect:
    """A small plot of the transfer function, over its name."""
    plot = Rect(left, -_PLOT_HEIGHT / 2, left + _PLOT_WIDTH, _PLOT_HEIGHT / 2)
    card.boxes.append(Box(plot, "plot"))
    card.add(symbols.transfer_plot(layer, _PLOT_WIDTH - 8, _PLOT_HEIGHT - 8), plot.x)
    card.labels += stacked(wrapped("note", layer["transferFcn"], 56), plot.x, plot.bottom + 1, share_above=0)
    return plot


def node_card(graph: nx.MultiDiGraph, node: Node, heights: dict[Node, float], roles: dict[Node, str]) -> Card:
    """The card of a layer with no weights. Its name stands on the wire that leaves it."""
    layer, card = graph.nodes[node], Card(margin=5)
    constant = constant_of(layer)
    has_join, has_function = len(heights) + bool(constant) > 1, layer["transferFcn"] != "purelin"
    reach = right = JOIN / 2 if has_join else _PLOT_WIDTH / 2 if has_function else 3.0
    if has_join:
        card.add(symbols.net_input_sign(layer["netInputFcn"], JOIN))
    elif not has_function:
        card.boxes.append(Box(Rect.at(0, 0, 2 * reach, 2 * reach), "join"))
    if has_function:
        plot = add_function(card, layer, reach + 2 * STEP - 4 if has_join else -reach)
        if has_join:
            card.lines.append(Line([(reach, 0), (plot.left, 0)], "wire", arrow=True))
        right = plot.right

    for source, y in heights.items():
        add_wire(card, source, graph.edges[source, node, 0], y, reach)
        add_term(card, card.inlets[source], reach, roles[source])
    if constant:
        ys = [0, *heights.values()]
        side, y = (1, max(ys) + PITCH) if min(ys) < 0 else (-1, -PITCH)
        card.labels += stacked([("delay", number_text(constant))], 0, y, share_above=side < 0)
        card.lines.append(Line([(0, y), (0, side * reach)], "wire", arrow=True))

    name = [] if layer["isExpression"] else wrapped("weight name", layer["title"], _NAME_WIDTH)
    card.labels += stacked(name, right + 2 + widest(name) / 2, -2, share_above=1)
    card.outlet = max(card.bounds().right, right + 1), 0
    card.lines.append(Line([(right, 0), card.outlet], "wire"))
    card.boxes.append(Box(card.bounds(), "bare", node))
    return card
