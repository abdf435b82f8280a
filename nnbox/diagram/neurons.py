"""The textbook picture: a circle for each neuron and a line for each weight.

Lines only ever join neighbours. Values from further away or from earlier time steps come along one wire to a copy
of their neurons, which stands just before the layer that reads them, like Elman's context units. So the nodes take
the even columns here, and the copies the odd ones.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from nnbox.base.errors import NNBoxError
from nnbox.diagram import connectors, parts, symbols, values
from nnbox.diagram.channels import PITCH as WIRE_PITCH
from nnbox.diagram.groups import PITCH, Form, Group, copy_group, heading_of, node_group, slots, value_count
from nnbox.diagram.labels import height_of, stacked, width_of
from nnbox.diagram.placing import Tie, first_free, is_free, place
from nnbox.diagram.ranking import columns_of
from nnbox.diagram.routing import Gaps, Lanes, find_lanes, route
from nnbox.diagram.rows import LONGEST_WIRE, Page, Row, arrange, layer_columns, open_loops
from nnbox.diagram.shapes import Card, Drawing, Line, Link, Node, Point, Rect
from nnbox.diagram.weight_values import write_values
from nnbox.plots.naming import factor_of

_MOST_SHOWN, _MOST_SHOWN_IN_A_CROWD, _MOST_ON_PAPER = 11, 7, 21  # circles in a group, counting an ellipsis as one
_LAYER_GAP, _COPY_GAP, _OUTPUT_GAP = 104.0, 80.0, 20.0
_NARROW_GAP = 38.0
_FOOT = 9.0  # how far a wire drops under a group before it turns
_MOST_VALUES = 64  # that are written on their lines

Starts = dict[Link, Node]  # the group at which the lines of each connection start: its source, or a copy of that


def neuron_diagram(graph: nx.MultiDiGraph, page: Page, is_paper: bool = False, has_values: bool = False) -> Drawing:
    columns = columns_of(graph)
    heights: Counter[int] = Counter()
    for node, part in graph.nodes(data=True):
        heights[columns[node]] += len(slots(value_count(part), _MOST_SHOWN))
    is_long = len(layer_columns(columns)) > LONGEST_WIRE
    most = _MOST_SHOWN_IN_A_CROWD if is_long or max(heights.values()) > 1.5 * _MOST_SHOWN else _MOST_SHOWN
    if is_paper and not is_long:
        most = _MOST_ON_PAPER
    if has_values:
        sizes = [np.size(values) for *_, values in graph.edges(data="values", default=[])]
        count = sum(sizes) + sum(part["size"] for part in graph.nodes.values() if part.get("bias"))
        if count > _MOST_VALUES:
            raise NNBoxError(
                f"weightValues writes up to {_MOST_VALUES} weights and biases, and this network has {count:,}.",
                "nn.plotwb(net) shows them all, and nn.equations(net) prints them.",
            )
        most = _MOST_VALUES + 1

    def draw_row(row: Row) -> Drawing:
        form = Form(is_paper, has_values, most)
        drawing = _draw_row(graph, form, row)
        if has_values or is_long or drawing.bounds().width <= page.width:
            return drawing
        # Narrow it as far as it goes, and share out what that leaves of the page.
        narrow = _draw_row(graph, form._replace(gap=_NARROW_GAP), row)
        spare = (page.width - narrow.bounds().width) / max(len(set(row.columns.values())) - 2, 1)
        wider = _draw_row(graph, form._replace(gap=min(_NARROW_GAP + spare, _COPY_GAP)), row) if spare > 0 else narrow
        return wider if wider.bounds().width <= page.width else narrow

    def wires_beside_connectors(columns: dict[Node, int], wires: set[Link], cut: set[Link]) -> set[Link]:
        """A group has one foot, so where that holds a connector, all its copies are reached through it."""
        sources = {source for source, _ in cut}
        return {link for link in wires if link[0] in sources and not _is_direct(graph, columns, link)}

    drawing = arrange(graph, columns, page, draw_row, wires_beside_connectors)
    if is_paper:
        plain = {"synapse": "link", "unset": "link", "frozen synapse": "frozen link"}
        drawing.lines = [line._replace(role=plain.get(line.role, line.role), strength=0) for line in drawing.lines]
    if largest := max((abs(line.strength) for line in drawing.lines), default=0):
        drawing.lines = [line._replace(strength=line.strength / largest) for line in drawing.lines]
    symbols.add_key(drawing, [*values.key_entries(graph), *connectors.key_entries(drawing), *_scale_entry(largest)])
    return drawing


def _is_direct(graph: nx.MultiDiGraph, columns: dict[Node, int], link: Link) -> bool:
    """Whether a connection's lines can start at the source itself, and need no copy of it."""
    is_adjacent = columns[link[0]] == columns[link[1]] - 1
    return is_adjacent and graph.has_edge(*link) and graph.edges[*link, 0]["delays"] == [0]


def _draw_row(graph: nx.MultiDiGraph, form: Form, row: Row) -> Drawing:
    """One row of the diagram. The strength of each line is still the weight itself."""
    # Names on two lines need more room, and all the groups have one pitch so that an output is level with its layer.
    names = [name for _, own in graph.nodes(data="elementNames", default=[]) for name in own]
    pitch = max(form.pitch, 19.5) if form.is_narrow and any(" " in name for name in names) else form.pitch
    groups = {node: node_group(node, graph.nodes[node], form, pitch) for node in row.columns}
    for node, group in groups.items():
        group.column = 2 * row.columns[node]
    starts: Starts = {}
    wires = {link: role for link, role in row.wires.items() if role == "open"}
    arriving = {(source, node): role for node, sources in row.incoming.items() for source, role in sources.items()}
    for (source, target), role in (row.wires | arriving).items():
        is_wired, end = (source, target) in row.wires, target
        if is_wired and _is_direct(graph, row.columns, (source, target)):
            starts[source, target] = source
            continue
        if role != "open":
            delays = graph.edges[source, target, 0]["delays"]
            column_head = min(node for node, column in row.columns.items() if column == row.columns[target])
            end = starts[source, target] = "copy", source, tuple(delays), column_head, is_wired
            if end in groups:
                continue
            groups[end] = copy_group(end, _copy_title(graph, source), value_count(graph.nodes[source]), delays, form)
            groups[end].column = 2 * row.columns[target] - 1
        if is_wired:
            wires[source, end] = role
        else:
            captions = connectors.caption_of(graph, source, "incoming")
            connectors.attach(groups[end], end, captions, connectors.LEFT, [(groups[end].frame.left, 0)], role)
    # A layer's bias node stands under the last group that it reads.
    biased = {node for node, bias in graph.nodes(data="bias") if bias and form.has_bias_nodes}
    hosts = {target: start for (_, target), start in starts.items() if target in biased}
    for start in set(hosts.values()):
        groups[start].add_bias(pitch)
    _add_headings(graph, groups, form)
    for node in row.outgoing:
        group, captions = groups[node], connectors.caption_of(graph, node, "outgoing")
        if node in starts.values():
            connectors.attach(group, node, captions, connectors.BELOW, [(0, group.frame.bottom)])
        else:
            connectors.attach(group, node, captions, connectors.RIGHT, [group.outlet, (group.frame.right, 0)])
    # A wire leaves sideways, or from the foot where lines leave sideways.
    for source in {source for source, _ in wires} & set(starts.values()):
        foot = groups[source].frame.bottom
        groups[source].lead, groups[source].outlet = [(0, foot)], (0, foot + _FOOT)
        groups[source].extent = groups[source].extent._replace(bottom=groups[source].extent.bottom + _FOOT)

    for node in row.columns:
        parts.finished(groups[node], graph.nodes[node], groups[node].column)
    read = {start for (_, target), start in starts.items() if not graph.nodes[target].get("isUnused")}
    unused_copies = groups.keys() - graph.nodes - read
    for node in unused_copies:
        groups[node].grey_out()

    cards = _placed(groups, starts)
    lanes = find_lanes(cards, list(wires), skips_above=False)
    _lengthen_feet(cards, wires, lanes)
    drawing = route(cards, lanes, wires, _gaps(groups, starts, form))
    for link, start in starts.items():
        drawing.lines += _lines(groups[start], groups[link[1]], graph.edges[*link, 0], link)
    for target, start in hosts.items():
        outlet, bias = groups[start].bias_outlet, graph.nodes[target]["bias"]
        for neuron, y in groups[target].circles:
            points = [outlet, groups[target].rim(y, outlet)]
            drawing.lines += _weight_line(points, bias, neuron, 0, (("bias", start), target))
    if form.has_values:
        write_values(drawing, [line for line in drawing.lines if line.role.endswith("synapse")])
    drawing.grey_lines_into(unused_copies)
    return drawing


def _copy_title(graph: nx.MultiDiGraph, source: Node) -> str:
    """The name on a copy. In a closed loop it is that of the output which is fed back."""
    output = "output", source[1]
    is_fed_back = source[0] == "layer" and graph.nodes.get(output, {}).get("feedbackMode") == "closed"
    return graph.nodes[output if is_fed_back else source]["title"]


def _add_headings(graph: nx.MultiDiGraph, groups: dict[Node, Group], form: Form) -> None:
    """Name each group: on one line for a plain chain, and beside inputs and outputs that share a column."""
    headings = {node: heading_of(graph, node, form) for node in groups if node in graph}
    crowds = Counter(group.column for group in groups.values())
    level = None
    if len(crowds) == len(groups) and all(group.column == 1 for node, group in groups.items() if node not in graph):
        top = min(groups[node].frame.top for node in headings)
        level = top - 4 - max(height_of(heading.details) for heading in headings.values())
    # The wire of an open loop takes that side.
    looped = {groups[node].column for link in open_loops(graph) for node in link if node in groups}
    for node, heading in headings.items():
        column = groups[node].column
        is_beside = crowds[column] > 1 and column not in looped
        side = {"input": -1, "layer": 0, "output": 1}[node[0]] if is_beside else 0
        groups[node].add_heading(heading, side, level if heading.name else None)


def _placed(groups: dict[Node, Group], starts: Starts) -> dict[Node, Card]:
    """The groups at their heights, and empty cards that keep the way free where lines pass a column of copies."""
    cards: dict[Node, Card] = dict(groups)
    ties = list(_ties(groups, starts))
    place(cards, ties)
    passing = defaultdict(list)
    for (source, target), start in starts.items():
        if start == source:
            ends = (*groups[source].ends, *groups[target].ends)
            way = Card(margin=(max(ends) - min(ends)) / 2 + 8, column=groups[source].column + 1)
            way.y = (min(ends) + max(ends)) / 2
            cards["way", source, target] = way
            passing[way.column].append(way.span)
    # The copies move down out of the way. That of the nearest source stays highest, so that their wires nest.
    copies = {start: link for link, start in starts.items() if start != link[0]}
    on_path = [tie.source for tie in ties if tie.source in copies and not tie.is_loose]
    hanging = sorted(copies, key=lambda node: abs(_distance(groups, node, copies[node][0], node)))
    for node in dict.fromkeys(sorted(on_path, key=lambda node: groups[node].y) + hanging):
        copy, taken = groups[node], passing[groups[node].column]
        copy.y = first_free(copy.kept_from(taken), copy.y if node in on_path else groups[copies[node][1]].y, 1)
        taken.append(copy.span)
    return cards


def _distance(groups: dict[Node, Group], start: Node, source: Node, target: Node) -> float:
    """How many columns the target lies after the source. It is infinite if the copy `start` is fed by a connector."""
    is_wired = start == source or start[-1]  # a copy's key ends with whether a wire feeds it
    return groups[target].column - groups[source].column if is_wired else math.inf


def _ties(groups: dict[Node, Group], starts: Starts) -> Iterator[Tie]:
    """Alignments that keep the main path level, with copies under it and branching outputs over it."""
    fed_directly = {target for (source, target), start in starts.items() if start == source}
    going_on = {s for (s, t), start in starts.items() if t[0] == "layer" and _distance(groups, start, s, t) == 2}
    for (source, target), start in starts.items():
        distance = _distance(groups, start, source, target)
        if start == source:
            is_branch = target[0] == "output" and source in going_on
            yield Tie(source, target, -3 * PITCH if is_branch else 0, is_branch)
        elif target not in fed_directly and distance > 0:
            yield Tie(start, target)
            if distance < math.inf:
                yield Tie(source, start)
        else:
            yield Tie(start, target, -2 * PITCH, is_loose=True)
            if 0 < distance < math.inf:
                yield Tie(source, start, is_loose=True)


def _lengthen_feet(cards: dict[Node, Card], wires: dict[Link, str], lanes: Lanes) -> None:
    """Let a wire drop straight from a foot to its lane, where nothing stands in between."""
    for source, target in {source: target for source, target in wires if cards[source].lead}.items():
        card, own = cards[source], lanes[source]
        y = own.get(card.column, own.get(card.column + 1, cards[target].y))
        below = [other for other in cards.values() if other.column == card.column and other.y > card.y]
        taken = [(other.span[0], math.inf) for other in below]
        others = [lane[card.column] for lane in lanes.values() if lane is not own and card.column in lane]
        taken += [(other - WIRE_PITCH, other + WIRE_PITCH) for other in others]
        if y > card.y + card.outlet[1] and is_free(taken, y):
            card.outlet = 0, y - card.y


def _gaps(groups: dict[Node, Group], starts: Starts, form: Form) -> Gaps:
    """How far apart columns must be, for no line to be so steep that it runs into a name or another group."""
    obstacles: dict[int, list[Rect]] = defaultdict(list)
    for group in groups.values():
        boxes = [box for box in group.boxes if box.node or box.role in ("shades", "cell")]
        obstacles[group.column] += [shape.rect.moved(0, group.y).grown(2, 1) for shape in boxes + group.labels]
    gaps: Gaps = defaultdict(float)
    for (source, target), start in starts.items():
        left, right = groups[start], groups[target]
        least = _OUTPUT_GAP if target[0] == "output" else _LAYER_GAP if start == source else _COPY_GAP
        if target[0] != "output":
            room_for_values = min(100 + 5 * len(left.circles) * len(right.circles), 200)
            least = room_for_values if form.has_values else form.gap or least
        rows = left.half_width + right.half_width
        needs = [least, 0.7 * least + rows, rows + 32 * bool(rows)]
        for near, far in (left, right), (right, left):
            for y, rise in ((y, end - y) for y in near.ends for end in far.ends):
                needs.append(abs(rise) / near.steepest + rows)
                for rect in obstacles[near.column]:
                    if (clearance := y - rect.bottom if rise < 0 else rect.top - y) > 0:
                        reach = (rect.right if near is left else -rect.left) - near.half_width
                        needs.append(abs(rise) * reach / clearance + rows)
        gaps[left.column, right.column] = max(gaps[left.column, right.column], *needs)
    return gaps


def _lines(start: Group, stop: Group, edge: dict[str, Any], link: Link) -> Iterator[Line]:
    """The lines of a connection: one for each weight between two circles, or an arrow for each plain value."""
    is_plain = edge["kind"] == "output" or factor_of(edge) is not None
    for column, y0 in start.circles:
        for row, y1 in stop.circles:
            points = [start.rim(y0, stop.locate((0, y1))), stop.rim(y1, start.locate((0, y0)))]
            if not is_plain:
                yield from _weight_line(points, edge, row, column, link)
            elif row is None or column is None or row == column % max(stop.size, 1):
                yield Line(points, "result", arrow=True, link=link)


def _weight_line(
    points: list[Point], part: dict[str, Any], row: int | None, column: int | None, link: Link
) -> list[Line]:
    """The line from a source's element to a neuron, whose strength is the weight.

    There is none where no weight joins them, or where it is cut, which means frozen at 0.
    """
    if row is None or column is None:
        return [Line(points, "unset", link=link)]
    entry = row, column
    if part.get("weightFcn") in ("scalprod", "convwf"):  # a kernel, of one weight or more, slides along the source
        if not 0 <= column - row < len(part["values"]):
            return []
        entry = column - row, 0
    weight = float(part["values"][entry])
    learns = part["learn"][entry] if isinstance(part["learn"], np.ndarray) else part["learn"]
    if weight and math.isfinite(weight):
        return [Line(points, "synapse" if learns else "frozen synapse", link=link, strength=weight)]
    return [Line(points, "unset", link=link)] if learns or weight else []


def _scale_entry(largest: float) -> Iterator[tuple[Drawing, str]]:
    """The key's entry for the colours of the weights, if any has a value."""
    if largest:
        low = f"weights from \N{MINUS SIGN}{largest:.3g}"
        scale = Drawing(labels=stacked([("note", low)], -6 - width_of("note", low) / 2, 0))
        strengths = np.linspace(-1, 1, 10).tolist()
        scale.lines = [Line([(7 * k, 0), (7 * k + 7, 0)], "synapse", strength=each) for k, each in enumerate(strengths)]
        yield scale, f"to +{largest:.3g}"
