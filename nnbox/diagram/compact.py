"""The compact diagram: one small box for each layer, so that a large network fits a page."""

import math
from collections import Counter, defaultdict
from functools import partial
from itertools import pairwise

import networkx as nx

from nnbox.diagram import connectors, nodes, parts, symbols, values
from nnbox.diagram.labels import Caption, delay_text, element_names, height_of, stacked, widest, wrapped
from nnbox.diagram.ranking import columns_of, single_file
from nnbox.diagram.routing import find_lanes, levels, ordered_cards, route
from nnbox.diagram.rows import LEGIBLE_SCALE, Page, Row, arrange
from nnbox.diagram.shapes import Box, Card, Drawing, Link, Node, Rect
from nnbox.diagram.untangling import MOST_NODES, untangled
from nnbox.plots.naming import has_plain_wires, is_weightless, parts_of, weight_notes, weights_and_bias

_TEXT_WIDTH, _LEAST_WIDTH, _GAP = 60.0, 44.0, 26.0
_INLET_PITCH, _BADGE = 6.5, 10.0
_MOST_NUMBERS = {"input": 4, "layer": 4, "output": values.MOST_NUMBERS}  # in one column of a sample's values
# Beyond these, wires are harder to follow than a list of sources.
_MOST_SKIPS, _MOST_INTO_A_COLUMN = 2, 16


def compact_diagram(graph: nx.MultiDiGraph, page: Page) -> Drawing:
    columns = columns_of(graph)
    captions = {node: _captions(graph, node) for node in graph}
    badges = {node: _badges(graph, node) for node in graph}
    tables = {node: values.table(graph.nodes[node], _MOST_NUMBERS[node[0]]) for node in graph}
    widths = {
        node: max(widest(captions[node]), badges[node].bounds().width, tables[node].bounds().width) + 9
        for node in graph
    }
    weighted = [node for node in graph if node[0] == "layer" and not is_weightless(graph, node)]
    layer_width = max([_LEAST_WIDTH, *(widths[node] for node in weighted)])

    def card_of(row: Row, node: Node, offsets: dict[Node, float]) -> Card:
        sources = list(offsets)
        if nodes.is_end_point(graph.nodes[node]) and not row.incoming[node] and node not in row.outgoing:
            card = nodes.end_point(node, margin=5)
        elif is_weightless(graph, node) and not row.incoming[node] and not tables[node].boxes:
            roles = {source: _wire_role(graph, (source, node), row.wires[source, node]) for source in sources}
            card = nodes.node_card(graph, node, nodes.inlet_heights(row, node, offsets), roles)
            connectors.add_beside(graph, row, node, card)
        else:
            role, width = _box_role(graph, node), max(layer_width, widths[node])
            heights = dict(zip(sources, levels(row, node, sources, _INLET_PITCH), strict=True))
            card = _card(node, role, captions[node], badges[node], tables[node], width, heights)
            _add_connectors(graph, row, node, card)
        return parts.finished(card, graph.nodes[node], row.columns[node])

    def draw_row(row: Row, is_untangled: bool = False) -> Drawing:
        wires = {link: _wire_role(graph, link, role) for link, role in row.wires.items()}
        if is_untangled:
            return route(*untangled(row, card_of, {}), wires, shortest=12)
        cards = ordered_cards(row, card_of)
        # One pitch for all columns lines the rows up as a grid.
        grid = dict.fromkeys(pairwise(sorted(set(row.columns.values()))), layer_width + _GAP)
        return route(cards, find_lanes(cards, list(wires)), wires, grid)

    def laid_out() -> Drawing:
        if has_plain_wires(graph) and len(graph) <= MOST_NODES:
            whole = arrange(graph, columns, page.unwrapped, partial(draw_row, is_untangled=True), longest_wire=math.inf)
            if page.scale_of(whole) >= LEGIBLE_SCALE:
                return whole
        drawing = arrange(graph, columns, page, draw_row, _crowded_links, is_grid=True)
        if page.scale_of(drawing) < LEGIBLE_SCALE and len(parts_of(graph, "layer")) > page.most_unwrapped:
            # Tall columns beside short ones waste the page, which a plain grid of the layers fills.
            grid = arrange(graph, single_file(graph), page, draw_row, _skips, is_grid=True)
            return max(drawing, grid, key=page.scale_of)
        return drawing

    drawing = laid_out()
    if page.scale_of(drawing) < LEGIBLE_SCALE:  # numbers make shorter connectors than names
        nx.set_node_attributes(graph, dict(graph.nodes(data="code")), "label")
        drawing = max(drawing, laid_out(), key=page.scale_of)
    symbols.add_key(drawing, [*values.key_entries(graph), *connectors.key_entries(drawing), *_key_entries(drawing)])
    return drawing


def _skips(columns: dict[Node, int], wires: set[Link], cut: set[Link]) -> set[Link]:
    """The wires that pass other nodes."""
    return {(source, target) for source, target in wires if columns[target] - columns[source] not in (0, 1)}


def _crowded_links(columns: dict[Node, int], wires: set[Link], cut: set[Link]) -> set[Link]:
    """The wires that would make a tangle, and the skips into a layer that lists other sources anyway."""
    wires = {link for link in wires if link[1][0] == "layer"}
    skips = _skips(columns, wires, cut)
    skips_into, wires_into = Counter(target for _, target in skips), Counter(target for _, target in wires)
    listing = {target for _, target in cut}
    if cut:
        listing |= {target for target, count in skips_into.items() if count > _MOST_SKIPS}
    crowded = {link for link in skips if link[1] in listing}
    into_column = Counter(columns[target] for _, target in wires - crowded)
    return crowded | {(s, t) for s, t in wires if into_column[columns[t]] > _MOST_INTO_A_COLUMN and wires_into[t] > 1}


def _captions(graph: nx.MultiDiGraph, node: Node) -> list[Caption]:
    part = graph.nodes[node]
    title = wrapped("small name", part["title"], _TEXT_WIDTH)
    if node[0] != "layer":
        names = [] if values.names_elements(part, _MOST_NUMBERS[node[0]]) else element_names(part, "detail")
        return [*title, ("small", str(part["size"])), *names]
    unusual = sorted({each.get("weightFcn", "dotprod") for each in weights_and_bias(graph, node)} - {"dotprod"})
    if part["netInputFcn"] not in ("netsum", "netprod"):
        unusual.append(part["netInputFcn"])
    notes = wrapped("detail", " ".join(unusual), _TEXT_WIDTH) + [("detail", name) for name in weight_notes(graph, node)]
    return [*title, *wrapped("small", f"{part['size']} {part['transferFcn']}", _TEXT_WIDTH), *notes]


def _box_role(graph: nx.MultiDiGraph, node: Node) -> str:
    return (symbols.frozen_role(weights_and_bias(graph, node)) or "small layer") if node[0] == "layer" else node[0]


def _badges(graph: nx.MultiDiGraph, node: Node) -> Drawing:
    """A centred line of small signs, for a layer's delays, its product and its frozen weights."""
    signs = []
    if node[0] == "layer":
        delays = {delay for *_, own in graph.in_edges(node, data="delays") if own != [0] for delay in own}
        if delays:
            signs.append(_delay_sign(delay_text(sorted(delays))))
        if graph.nodes[node]["netInputFcn"] == "netprod" and symbols.term_count(graph, node) > 1:
            signs.append(symbols.net_input_sign("netprod", _BADGE))
        if _box_role(graph, node) != "small layer":
            signs.append(Drawing([Box(Rect.at(0, 0, 6, 8), "padlock")]))
    return values.hstack(signs)


def _delay_sign(text: str) -> Drawing:
    captions = [("small", text)]
    return Drawing([Box(Rect.at(0, 0, max(widest(captions) + 6, _BADGE), _BADGE), "delay")], stacked(captions, 0, 0))


def _card(
    node: Node,
    role: str,
    captions: list[Caption],
    badges: Drawing,
    table: Drawing,
    width: float,
    heights: dict[Node, float],
) -> Card:
    """A node's card. Its first box is its frame, which is tall enough for an inlet at each of the heights."""
    below = _BADGE + 2 if badges.boxes else 0
    frame = Rect.at(0, 0, width, height_of(captions) + below + 6)
    ys = [y + side for y in heights.values() for side in (-5, 5)]
    frame = Rect.around([*frame.corners, *((0, y) for y in ys)])
    card = Card(labels=stacked(captions, 0, frame.y - below / 2), margin=5)
    card.add(badges, 0, frame.y + height_of(captions) / 2 + 0.5)
    if table.boxes:
        card.add(table, 0, frame.bottom - 1)
        frame = frame._replace(bottom=card.bounds().bottom + 4)
    card.boxes.insert(0, Box(frame, role, node))
    card.outlet = frame.right, 0
    card.inlets = defaultdict(lambda: (frame.left, 0), {source: (frame.left, y) for source, y in heights.items()})
    return card


def _add_connectors(graph: nx.MultiDiGraph, row: Row, node: Node, card: Card) -> None:
    """Add a node's connectors: above and below it, or in line at the ends of the rows of a simple network."""
    frame, is_simple = card.boxes[0].rect, graph.number_of_edges() < 1.25 * len(graph)
    if sources := row.incoming[node]:
        delayed = {source for source in sources if _is_delayed(graph, (source, node))}
        captions = connectors.listed(graph, sources.keys() - delayed, "incoming", frame.width - 2)
        captions += connectors.listed(graph, delayed, "incoming delayed", frame.width - 2)
        role = "fault" if "fault" in sources.values() else "open" if node[0] == "input" else "wire"
        starts_row = row.columns[node] <= 1 and all(target != node for _, target in row.wires)
        if is_simple and starts_row and len(sources) == 1:
            connectors.attach(card, node, captions, connectors.LEFT, [(frame.left, 0)], role)
        else:
            connectors.attach(card, node, captions, connectors.ABOVE, [(frame.x, frame.top)], role)
    if node in row.outgoing:
        captions = connectors.caption_of(graph, node, "outgoing")
        ends_row = row.columns[node] == max(row.columns.values()) and all(source != node for source, _ in row.wires)
        if is_simple and ends_row:
            connectors.attach(card, node, captions, connectors.RIGHT, [card.outlet])
        else:
            connectors.attach(card, node, captions, connectors.BELOW, [(frame.x, frame.bottom)])


def _is_delayed(graph: nx.MultiDiGraph, link: Link) -> bool:
    return graph.has_edge(*link) and graph.edges[*link, 0]["delays"] != [0]


def _wire_role(graph: nx.MultiDiGraph, link: Link, role: str) -> str:
    return "delayed wire" if role == "wire" and _is_delayed(graph, link) else role


def _key_entries(drawing: Drawing) -> list[tuple[Drawing, str]]:
    roles = {box.role for box in drawing.boxes}
    entries = [(_delay_sign("1"), "delays, on coloured wires")] if "delay" in roles else []
    if any(box.role == "join" and round(box.rect.width) == _BADGE for box in drawing.boxes):
        entries.append((symbols.net_input_sign("netprod", _BADGE), "product"))
    return entries + symbols.frozen_entries(drawing)
