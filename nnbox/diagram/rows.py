"""Dividing a diagram into rows that suit a page. A wire between rows, or a long one, is cut into two connectors."""

import math
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import networkx as nx

from nnbox.diagram.labels import SMALLEST
from nnbox.diagram.shapes import Drawing, Link, Node

LONGEST_WIRE = 5  # in columns
LEGIBLE_POINTS = 6.0
LEGIBLE_SCALE = LEGIBLE_POINTS / SMALLEST
_WORTH_WRAPPING = 1.1  # how much larger it must make a diagram that is too small in one row
_GUTTER = 14.0


class Page(NamedTuple):
    """The room for a diagram, in points. A network with no more than `most_unwrapped` columns of layers is one row."""

    width: float
    height: float
    most_unwrapped: float = 5

    @property
    def unwrapped(self) -> "Page":
        return self._replace(most_unwrapped=math.inf)

    def scale_of(self, drawing: Drawing) -> float:
        """The scale at which a drawing fits, up to 1."""
        bounds = drawing.bounds()
        return min(1, self.width / bounds.width, self.height / bounds.height)


class Row(NamedTuple):
    """The nodes of one row, and how they are connected. `wires` and `incoming` give the role of each line."""

    columns: dict[Node, int]
    wires: dict[Link, str]
    incoming: dict[Node, dict[Node, str]]  # for each node, the sources that reach it through connectors
    outgoing: set[Node]  # the nodes that feed a connector
    is_whole: bool  # whether this row is the whole diagram


# Which more links a style cuts, given each node's column, the links that are still wires, and those already cut.
CutRule = Callable[[dict[Node, int], set[Link], set[Link]], set[Link]]


def layer_columns(columns: dict[Node, int]) -> list[int]:
    return sorted({column for node, column in columns.items() if node[0] == "layer"})


def open_loops(graph: Any) -> dict[Link, str]:
    """A wire from each output whose target is also an input, to that input."""
    repeated = graph.nodes(data="feedbackOutput")
    return {(("output", layer), node): "open" for node, layer in repeated if layer is not None}


def arrange(
    graph: nx.MultiDiGraph,
    columns: dict[Node, int],
    page: Page,
    draw: Callable[[Row], Drawing],
    rule: CutRule | None = None,
    is_grid: bool = False,
    longest_wire: float = LONGEST_WIRE,
) -> Drawing:
    """Draw the graph in rows, as many as show it largest on the page.

    Later rows start under the first layer. In a grid, inputs and outputs take a place in a row just as layers do.
    """
    places = sorted(set(columns.values())) if is_grid else layer_columns(columns)
    roles = open_loops(graph)
    for source, target, delays in graph.edges(data="delays"):
        roles[source, target] = "wire" if columns[source] < columns[target] else "fault" if 0 in delays else "feedback"
    parts = [(name, columns[node]) for node, name in graph.nodes(data="partName") if name]
    part_starts = {min(column for own, column in parts if own == name) for name, _ in parts}

    @cache
    def drawn(length: int) -> Drawing:
        """The diagram in rows of this many places."""
        starts = _row_starts(places, length, part_starts)
        if is_grid and length > 2 and starts and starts[-1] == places[-1]:
            starts[-1] = places[-2]  # so that the last output is not alone
        rows = _divide(columns, roles, starts, rule, longest_wire, ports_follow_layers=not is_grid)
        return _stack([draw(row) for row in rows], ("input", "layer", "output") if is_grid else ("layer",))

    def is_too_wide(length: int) -> bool:
        bounds = drawn(length).bounds()
        return page.width / bounds.width < min(1, page.height / bounds.height)

    whole = max(len(places), 1)
    best = one_row = drawn(whole)
    if len(layer_columns(columns)) > page.most_unwrapped and (scale := page.scale_of(one_row)) < LEGIBLE_SCALE:
        # Longer rows make it wider and lower, so the best length is near the first one at which the width is the
        # limit. The search starts where that would be if each row were a piece of the single one.
        bounds = one_row.bounds()
        pages_across = bounds.width / page.width
        row_count = min(pages_across, math.sqrt(pages_across * page.height / bounds.height))
        lengths = sorted({math.ceil(whole / count) for count in range(1, whole + 1)})
        first = bisect_left(lengths, whole / row_count)
        while first > 0 and is_too_wide(lengths[first - 1]):
            first -= 1
        while first < len(lengths) and not is_too_wide(lengths[first]):
            first += 1
        wrapped = max(map(drawn, reversed(lengths[max(first - 1, 0) : first + 1])), key=page.scale_of)
        if page.scale_of(wrapped) > _WORTH_WRAPPING * scale:
            best = wrapped
    best.grey_lines_into({node for node, is_unused in graph.nodes(data="isUnused") if is_unused})
    return best


def _row_starts(places: list[int], length: int, part_starts: set[int]) -> list[int]:
    """The columns at which the later rows begin. A row ends early where that keeps a part whole."""
    if len(places) <= length:
        return []
    count = max((k for k in range(2, length + 1) if places[k] in part_starts), default=length)
    return [places[count], *_row_starts(places[count:], length, part_starts)]


def _divide(
    columns: dict[Node, int],
    roles: dict[Link, str],
    starts: list[int],
    rule: CutRule | None,
    longest_wire: float,
    ports_follow_layers: bool,
) -> list[Row]:
    """The rows, of which all but the first begin at the columns `starts`."""
    to_its_layer = {"input": 1, "output": -1} if ports_follow_layers else {}
    row_of = {node: bisect(starts, column + to_its_layer.get(node[0], 0)) for node, column in columns.items()}
    cut = {(s, t) for s, t in roles if row_of[s] != row_of[t] or abs(columns[s] - columns[t]) > longest_wire}
    if rule:
        cut |= rule(columns, roles.keys() - cut, cut)

    rows = [Row({}, {}, defaultdict(dict), set(), not starts) for _ in range(len(starts) + 1)]
    firsts = [1, *starts]
    for node, number in row_of.items():
        rows[number].columns[node] = columns[node] - firsts[number] + 1
    # The nearest source comes first, so that the main path carries straight on.
    for source, target in sorted(roles, key=lambda link: abs(columns[link[1]] - 1 - columns[link[0]])):
        if (source, target) in cut:
            rows[row_of[target]].incoming[target][source] = roles[source, target]
            rows[row_of[source]].outgoing.add(source)
    for link, role in roles.items():
        if link not in cut:
            rows[row_of[link[0]]].wires[link] = role
    return rows


def _stack(rows: list[Drawing], kinds: tuple[str, ...]) -> Drawing:
    """The rows one under the other, with their first nodes of these kinds in line."""
    page, top = Drawing(), 0.0
    for row in rows:
        bounds = row.bounds()
        left = min((box.rect.left for box in row.boxes if box.node and box.node[0] in kinds), default=0)
        page.add(row, -left, top - bounds.top)
        top += bounds.height + _GUTTER
    return page
