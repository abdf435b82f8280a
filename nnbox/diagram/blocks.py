"""The block diagram: each layer is a box of weights, a bias, a sum or product, and a transfer function."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import networkx as nx

from nnbox.diagram import connectors, nodes, parts, symbols, values
from nnbox.diagram.labels import (
    Caption,
    delay_text,
    element_names,
    height_of,
    processing_notes,
    stacked,
    time_text,
    widest,
    wrapped,
)
from nnbox.diagram.ranking import columns_of
from nnbox.diagram.routing import find_lanes, levels, ordered_cards, route
from nnbox.diagram.rows import LONGEST_WIRE, Page, Row, arrange
from nnbox.diagram.shapes import Box, Card, Drawing, Line, Node, Point, Rect
from nnbox.diagram.untangling import MOST_NODES, untangled
from nnbox.plots.naming import factor_of, has_plain_wires, is_weightless, parts_of, weights_and_bias
from nnbox.plots.style import GREEN, ORANGE, PURPLE, SKY, YELLOW, tint

_PLOT, _DELAY, _PADLOCK = 34.0, 22.0, 14.0
_TIE_COLOURS = [tint(colour, 0.4) for colour in (PURPLE, YELLOW, GREEN, ORANGE, SKY)]
_MOST_IN_ONE_PIECE = 20  # layers of a network with plain wires and feedback


class _Sizes(NamedTuple):
    """The measures of a layer's card. Slim ones keep a cell such as an LSTM's in one view."""

    is_slim: bool
    block: float  # the least height of a weight
    join: float
    step: float  # from one block to the next
    padding: float


_ROOMY, _SLIM = _Sizes(False, 28, 16, 11, 9), _Sizes(True, 15, nodes.JOIN, nodes.STEP, 5)


def block_diagram(graph: nx.MultiDiGraph, page: Page) -> Drawing:
    layers = parts_of(graph, "layer")
    is_large_model = len(layers) > LONGEST_WIRE and any(layer["partName"] for layer in layers)
    sizes = _SLIM if has_plain_wires(graph) or is_large_model else _ROOMY
    is_untangled = sizes.is_slim and len(graph) <= MOST_NODES
    widths = _block_widths(graph, sizes)
    tables = {node: values.table(part) for node, part in graph.nodes.items()}

    def card_of(row: Row, node: Node, offsets: dict[Node, float]) -> Card:
        roles = {source: row.wires[source, node] for source in offsets} | row.incoming[node]
        if node[0] != "layer":
            card = _port_card(node, graph.nodes[node], widths[node[0]])
        elif is_weightless(graph, node):
            card = nodes.node_card(graph, node, nodes.inlet_heights(row, node, offsets), roles)
        else:
            heights = _row_heights(graph, row, node, list(roles), sizes)
            card = _layer_card(graph, node, heights, roles, widths["layer"], sizes)
        connectors.add_beside(graph, row, node, card)
        if tables[node].boxes:
            frame = next(box.rect for box in card.boxes if box.node == node)
            card.add(tables[node], frame.x, card.bounds().bottom + 4)
        if node[0] == "layer" and not sizes.is_slim:
            # A skip connection just clears the name, level with the upper weight of the next layer.
            card.extent = card.bounds().grown(0, 9).moved(0, 5)
        return parts.finished(card, graph.nodes[node], row.columns[node])

    def draw_row(row: Row) -> Drawing:
        if is_untangled:
            return route(*untangled(row, card_of, _feedback_tags(graph, row)), row.wires, shortest=10)
        cards = ordered_cards(row, card_of)
        return route(cards, find_lanes(cards, list(row.wires)), row.wires)

    if has_plain_wires(graph) and len(layers) <= _MOST_IN_ONE_PIECE and not nx.is_directed_acyclic_graph(graph):
        page = page.unwrapped
    drawing = arrange(graph, columns_of(graph), page, draw_row, longest_wire=math.inf if is_untangled else LONGEST_WIRE)
    key = [*values.key_entries(graph), *connectors.key_entries(drawing), *symbols.frozen_entries(drawing)]
    if any(box.role == "tied" for box in drawing.boxes):
        key.append((Drawing([Box(Rect.at(0, 0, 13, 11), "tied", fill=_TIE_COLOURS[0])]), "tied: one name, one matrix"))
    symbols.add_key(drawing, key)
    return drawing


def _feedback_tags(graph: nx.MultiDiGraph, row: Row) -> dict[Node, Card]:
    """A label such as h(t-1) for each feedback lane whose readers all have the same delays, which then omit them."""
    readers, tags = defaultdict(list), {}
    for (source, target), role in row.wires.items():
        if role in ("feedback", "fault"):
            readers[source].append(graph.edges[source, target, 0])
    for *_, edge in graph.in_edges(row.columns, data=True):
        edge["isTagged"] = False
    for source, edges in readers.items():
        if all(edge["delays"] == edges[0]["delays"] != [0] for edge in edges):
            name, time = graph.nodes[source]["title"], time_text(edges[0]["delays"])
            text = f"{name}({time})" if name.isidentifier() and len(name) <= 8 else time
            tags[source] = Card(labels=stacked([("tag", text)], 0, -1.5, share_above=1))
            for edge in edges:
                edge["isTagged"] = True
    return tags


def _block_widths(graph: nx.MultiDiGraph, sizes: _Sizes) -> dict[str, float]:
    """One width for all the inputs, one for the outputs, and one for the weights and biases of every layer."""
    blocks = [part for node in graph if node[0] == "layer" for part in weights_and_bias(graph, node)]
    needs = [widest(_captions(part, sizes)) + 8 for part in blocks]
    # A padlock stands beside the first line.
    needs += [widest(_captions(part, sizes)[:1]) + 8 + _PADLOCK for part in blocks if symbols.frozen_role([part])]
    widths = {"layer": max([sizes.block, *needs])}
    for kind in "input", "output":
        ports = [port for port in parts_of(graph, kind) if not nodes.is_end_point(port)]
        widths[kind] = max([sizes.block - 2, *(widest(_port_captions(port)) for port in ports)]) + sizes.padding + 5
    return widths


def _port_captions(port: dict[str, Any]) -> list[Caption]:
    names = [] if values.names_elements(port) else element_names(port, "delay")
    return [*wrapped("name", port["title"], 96), ("size", str(port["size"])), *names]


def _port_card(node: Node, port: dict[str, Any], width: float) -> Card:
    """An input or an output. Processing is a funnel on the network's side of it, with its steps written beneath."""
    if nodes.is_end_point(port):
        card = nodes.end_point(node, margin=3)
    else:
        captions = _port_captions(port)
        card = Card(
            [Box(Rect.at(0, 0, width, height_of(captions) + 6), node[0], node)], stacked(captions, 0, 0), margin=3
        )
    if notes := processing_notes(port):
        block, side = card.boxes[0].rect, 1 if node[0] == "input" else -1
        funnel = Rect.at(side * (block.right + 13), 0, 12, 22)
        card.boxes.append(Box(funnel, f"{node[0]} scaling"))
        card.lines.append(Line([(side * block.right, 0), (side * (block.right + 7), 0)], "wire"))
    shapes = card.bounds()
    if notes:
        card.labels += stacked(notes, shapes.x, shapes.bottom + 3, share_above=0)
        card.margin = 6
    card.outlet, card.inlets = (shapes.right, 0), defaultdict(lambda: (shapes.left, 0))
    return card


def _row_heights(graph: nx.MultiDiGraph, row: Row, node: Node, sources: list[Node], sizes: _Sizes) -> dict[Any, float]:
    """The height of each source's row in a layer's card, and under "bias" that of the bias."""
    has_bias = bool(graph.nodes[node]["bias"])
    tallest = max([sizes.block, *(height_of(_captions(part, sizes)) + 4 for part in weights_and_bias(graph, node))])
    if sizes.is_slim:
        rows = [*sources, *["bias"] * has_bias]
        # The layer just before it is level with the sum, so that a chain is straight.
        before = [s for s in sources if s[0] == "layer" and row.columns.get(s) == row.columns[node] - 1]
        middle = rows.index(before[0]) if len(before) == 1 else (len(rows) - 1) // 2
        return {source: (k - middle) * (tallest + 5) for k, source in enumerate(rows)}
    heights: dict[Any, float] = dict(zip(sources, levels(row, node, sources, tallest + 18), strict=True))
    if has_bias:
        heights["bias"] = max(heights.values()) + tallest + 2 if heights else 0
    return heights


def _layer_card(
    graph: nx.MultiDiGraph, node: Node, heights: dict[Any, float], roles: dict[Node, str], width: float, sizes: _Sizes
) -> Card:
    """The card of a layer, with its sum at the origin and a row for each term at the height that `heights` gives."""
    layer, card = graph.nodes[node], Card(margin=4)
    has_join = len(heights) > 1 or any(heights.values())
    has_plot = layer["transferFcn"] != "purelin" or not sizes.is_slim
    reach = sizes.join / 2 if has_join else 0
    right = -reach - sizes.step
    for source, y in heights.items():
        edge = layer["bias"] if source == "bias" else graph.edges[source, node, 0]
        start, role = right, "wire"
        if source == "bias":
            _add_block(card, edge, right, y, width, sizes)
        elif factor_of(edge) is None:
            card.inlets[source] = _add_weight(card, edge, right, y, width, sizes)
        else:
            nodes.add_wire(card, source, edge, y, reach)
            start, role = card.inlets[source][0], roles[source]
        if has_join:
            nodes.add_term(card, (start, y), reach, role)
        else:
            card.lines.append(Line([(start, 0), (0, 0)], role, arrow=has_plot))
    left = reach + sizes.step * has_plot if has_join else 0
    if has_join:
        card.add(symbols.net_input_sign(layer["netInputFcn"], sizes.join))
    if has_join and has_plot:
        card.lines.append(Line([(reach, 0), (left, 0)], "wire", arrow=True))
    if sizes.is_slim:
        _finish_slim(card, node, layer, left)
        return card

    plot = Rect.at(left + _PLOT / 2, 0, _PLOT, _PLOT)
    card.boxes.append(Box(plot, "plot"))
    card.add(symbols.transfer_plot(layer, _PLOT - 10, _PLOT - 16), plot.x)
    card.labels += stacked(wrapped("note", layer["transferFcn"], 56), plot.x, plot.bottom + 3, share_above=0)
    card.outlet = plot.right, 0

    inside = Rect.around([*card.bounds().corners, (right - width, 0)])
    frame = inside.grown(sizes.padding, sizes.padding - 1)._replace(left=inside.left - sizes.padding - 3)
    card.boxes.append(Box(frame, "layer", node))
    card.labels += stacked(wrapped("name", layer["title"], frame.width + 10), frame.x, frame.top - 3, share_above=1)
    card.labels += stacked([("size", str(layer["size"]))], frame.x, frame.bottom + 3, share_above=0)
    return card


def _finish_slim(card: Card, node: Node, layer: dict[str, Any], left: float) -> None:
    """Add the function unless it is linear, the name and the size over it, and the frame."""
    name = [] if layer["isExpression"] else wrapped("weight name", layer["title"], 60)
    size = [("note", f"({layer['size']})")]
    before_size = widest(name) + 3 * bool(name)
    width = before_size + widest(size)
    if layer["transferFcn"] == "purelin":
        start, foot, card.outlet = left + 2, -3.0, (left + 2 + width, 0)
        card.lines.append(Line([(left, 0), card.outlet], "wire"))
    else:
        plot = nodes.add_function(card, layer, left)
        start, foot, card.outlet = left + max(plot.width - width, 0) / 2, plot.top - 2, (plot.right, 0)
    card.labels += stacked(name, start + widest(name) / 2, foot, share_above=1)
    card.labels += stacked(size, start + before_size + widest(size) / 2, foot, share_above=1)
    inside = card.bounds()
    card.boxes.append(Box(inside.grown(_SLIM.padding, _SLIM.padding)._replace(left=inside.left - 8), "layer", node))


def _captions(part: dict[str, Any], sizes: _Sizes) -> list[Caption]:
    """What is written on a weight or a bias: its name, its shape where there is room, and its limits."""
    is_weight = "weightFcn" in part
    role = "weight name" if part["label"] or sizes.is_slim else "symbol"
    captions = [(role, part["label"] or ("W" if is_weight else "b"))]
    if is_weight and not sizes.is_slim:
        captions.append(("detail", "{}\N{MULTIPLICATION SIGN}{}".format(*part["values"].shape)))
    return captions + [("delay", part["limits"])] * bool(part["limits"])


def _add_weight(card: Card, edge: dict[str, Any], right: float, y: float, width: float, sizes: _Sizes) -> Point:
    """One row of a layer, from right to left: any unusual weight function, the matrix, any delay. Returns its inlet."""
    if edge["weightFcn"] != "dotprod" and not (edge["weightFcn"] == "scalprod" and edge["name"]):
        captions = wrapped("delay", edge["weightFcn"], 80)[:1]
        chip = Rect(right - widest(captions) - 8, y - 8, right, y + 8)
        card.boxes.append(Box(chip, "plot"))
        card.labels += stacked(captions, chip.x, y)
        card.lines.append(Line([(right := chip.left - sizes.step, y), (chip.left, y)], "wire", arrow=True))
    block = _add_block(card, edge, right, y, width, sizes)
    if edge["delays"] == [0] or edge.get("isTagged"):
        return block.left, y
    captions = [("delay", (time_text if sizes.is_slim else delay_text)(edge["delays"]))]
    across = max(_DELAY, widest(captions) + 8)
    height = sizes.block if sizes.is_slim else across if across <= sizes.block + 2 else _DELAY
    delay = Rect.at(block.left - sizes.step - across / 2, y, across, height)
    card.boxes.append(Box(delay, "delay"))
    card.labels += stacked(captions, delay.x, y)
    card.lines.append(Line([(delay.right, y), (block.left, y)], "wire", arrow=True))
    return delay.left, y


def _add_block(card: Drawing, part: dict[str, Any], right: float, y: float, width: float, sizes: _Sizes) -> Rect:
    captions, frozen = _captions(part, sizes), symbols.frozen_role([part])
    block = Rect.at(right - width / 2, y, width, max(height_of(captions) + 4, _SLIM.block))
    fill = None if part["tie"] is None else _TIE_COLOURS[part["tie"] % len(_TIE_COLOURS)]
    card.boxes.append(Box(block, frozen or ("tied" if fill else "weight"), fill=fill))
    card.labels += stacked(captions, block.x, block.y)
    if frozen:
        card.boxes.append(Box(Rect.at(block.right - 5.5, block.top + 6.5, 6, 8), "padlock"))
    return block
