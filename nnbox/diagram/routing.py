"""Wires between placed cards. They run level along free lanes, and change height only between the columns.

All the wires from one card carry the same signal, so they share their way until they branch.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

from nnbox.diagram import parts
from nnbox.diagram.channels import LEFT, PITCH, RIGHT, Channel, End
from nnbox.diagram.placing import Tie, first_free, is_free, place
from nnbox.diagram.rows import LONGEST_WIRE, Row, layer_columns
from nnbox.diagram.shapes import ORIGIN, Card, Drawing, Line, Link, Node, Rect, Span

Lanes = dict[Node, dict[int, float]]  # the height of each signal in each column that it passes
Gaps = dict[tuple[int, int], float]  # the least distance between the centres of two columns
# Draws a node, given its wires' sources from the top down, and how far below it each arrives where that is known.
CardMaker = Callable[[Row, Node, dict[Node, float]], Card]
_OFF_CENTRE = 40.0  # a card further than this from the main path is on a branch
_LEAST_STEP = 14.0  # a smaller change of height looks like a kink
_LEAST_CHANNEL = 22.0


def ordered_cards(row: Row, card_of: CardMaker) -> dict[Node, Card]:
    """The cards of a row at their heights.

    Some are drawn twice, since only a first draft shows from which side each wire arrives.
    """

    @cache
    def drawn(node: Node, *sources: Node) -> Card:
        return card_of(row, node, dict.fromkeys(sources, 0))

    def draft(order: dict[Node, list[Node]]) -> dict[Node, Card]:
        cards = {node: drawn(node, *order[node]) for node in row.columns}
        for node, card in cards.items():
            card.column = row.columns[node]  # from where the last draft may have moved it
        place(cards, list(_ties(row, cards)))
        if row.is_whole and len(layer_columns(row.columns)) <= LONGEST_WIRE:
            _move_ports_outwards(cards)
        return cards

    order: dict[Node, list[Node]] = {node: [] for node in row.columns}
    for source, target in sorted(row.wires, key=lambda link: row.columns[link[0]]):
        order[target].append(source)
    cards = draft(order)
    lanes = find_lanes(cards, list(row.wires))
    better = {node: sorted(sources, key=partial(arrival, cards, lanes, node)) for node, sources in order.items()}
    return cards if better == order else draft(better)


def levels(row: Row, node: Node, sources: list[Node], pitch: float) -> list[float]:
    """The height of each source's inlet. Those from the column before are centred, so that a chain is straight."""
    centred = [k for k, source in enumerate(sources) if _is_on_main_path(row, source, node)]
    middle = (centred[0] + centred[-1]) / 2 if centred else 0
    return [(k - middle) * pitch for k in range(len(sources))]


def _is_on_main_path(row: Row, source: Node, target: Node) -> bool:
    """Whether a wire joins neighbours, and is not an input or output that branches off a long chain of layers."""
    if (source, target) not in row.wires or row.columns[source] != row.columns[target] - 1:
        return False
    if row.is_whole or source[0] == target[0] == "layer":
        return True
    between_layers = ((s, t) for s, t in row.wires if s[0] == t[0] == "layer" and row.columns[s] == row.columns[t] - 1)
    return not any(s == source or t == target for s, t in between_layers)


def _ties(row: Row, cards: dict[Node, Card]) -> Iterator[Tie]:
    """Alignments that keep the main path level, and other nodes near those that they are joined to."""
    for source, target in row.wires:
        if row.columns[source] == row.columns[target] - 1:
            yield Tie(source, target, -cards[target].inlets[source][1], not _is_on_main_path(row, source, target))
    for target, sources in row.incoming.items():
        yield from (Tie(source, target, is_loose=True) for source in sources if source in cards)


def _move_ports_outwards(cards: dict[Node, Card]) -> None:
    """Line the inputs up on the far left and the outputs on the far right, where nothing is in the way."""
    last = max((card.column for card in cards.values()), default=0)
    for (kind, _), card in cards.items():
        if kind != "layer":
            way = range(card.column) if kind == "input" else range(last, card.column, -1)
            top, bottom = card.span
            if way and not any(o.column in way and o.span[0] < bottom and top < o.span[1] for o in cards.values()):
                card.column = way[0]


def arrival(cards: dict[Node, Card], lanes: Lanes, target: Node, source: Node) -> tuple[int, float]:
    """Sorts the wires into a layer so that they nest: feedback from above, forward wires, feedback from below."""
    start, stop = cards[source], cards[target]
    if start.column < stop.column:
        return 0, lanes[source].get(stop.column - 1, start.y)
    y = lanes[source][stop.column]
    return (-1 if y < stop.y else 1), -y


def find_lanes(cards: dict[Node, Card], links: list[Link], skips_above: bool = True) -> Lanes:
    """Choose the height at which each wire passes each column: feedback under the cards, and skips over them.

    Shorter lanes lie nearer to the cards, so that they nest.
    """
    filled = {card.column for card in cards.values()}
    taken = [(card.column, card.column, card.span) for card in cards.values()]  # a first and a last column, a span
    lanes: Lanes = defaultdict(dict)

    def still_to_pass(link: Link) -> tuple[list[int], list[Span]]:
        """The columns in which the link has no lane yet, and what is in the way there."""
        columns = sorted(set(_passed(cards, *link)) - lanes[link[0]].keys())
        return columns, [span for first, last, span in taken if columns and first <= columns[-1] and columns[0] <= last]

    def claim(source: Node, columns: list[int], y: float) -> None:
        if columns:
            lanes[source].update(dict.fromkeys(columns, y))
            taken.append((columns[0], columns[-1], (y - PITCH, y + PITCH)))

    # Some wires just keep their height. For the others, one lane to the furthest target serves the nearer ones too.
    furthest: dict[tuple[Node, bool], Node] = {}
    for source, target in sorted(links, key=lambda link: len(_passed(cards, *link))):
        card, is_forward = cards[source], cards[source].column < cards[target].column
        is_plain = source[0] == "input" or target[0] == "output" or filled.isdisjoint(_passed(cards, source, target))
        if is_forward and is_plain and not card.lead:
            columns, spans = still_to_pass((source, target))
            if is_free(spans, level := card.y + card.outlet[1]):
                claim(source, columns, level)
                continue
        furthest.pop((source, is_forward), None)  # to keep them in order of length
        furthest[source, is_forward] = target

    for (source, is_forward), target in furthest.items():
        card, (columns, spans) = cards[source], still_to_pass((source, target))
        start, stop = card.y + card.outlet[1], cards[target].y + cards[target].inlets[source][1]
        if straight := [y for y in ((stop,) if card.lead else (start, stop)) if is_free(spans, y)]:
            claim(source, columns, straight[0])
            continue
        # On a branch, the way round the outside crosses less.
        is_above = skips_above and (card.y + cards[target].y) / 2 < (_OFF_CENTRE if is_forward else -_OFF_CENTRE)
        spans.append((stop - _LEAST_STEP, stop + _LEAST_STEP))
        claim(source, columns, first_free(spans, stop, -1 if is_above else 1))
    return lanes


def _passed(cards: dict[Node, Card], source: Node, target: Node) -> range:
    start, stop = cards[source].column, cards[target].column
    return range(start + 1, stop) if start < stop else range(start, stop - 1, -1)


def _steps(cards: dict[Node, Card], lanes: Lanes, source: Node, target: Node) -> Iterator[tuple[int, End, End]]:
    """A wire's way through each channel. Channel k lies to the left of column k."""
    start, stop = cards[source], cards[target]
    is_forward = start.column < stop.column
    channel, entry = start.column + 1, End(LEFT, start.y + start.outlet[1])
    for column in _passed(cards, source, target):
        y = lanes[source][column]
        if is_forward or column != start.column or not math.isclose(y, entry.y):  # else it starts on its lane
            yield channel, entry, End(RIGHT if is_forward else LEFT, y)
        channel, entry = (column + 1, End(LEFT, y)) if is_forward else (column, End(RIGHT, y))
    if source not in stop.drops:
        yield channel, entry, End(RIGHT, stop.y + stop.inlets[source][1])
    elif is_forward:
        yield channel, entry, End(RIGHT, entry.y)


def route(
    cards: dict[Node, Card],
    lanes: Lanes,
    roles: dict[Link, str],
    gaps: Gaps | None = None,
    shortest: float = _LEAST_CHANNEL,
) -> Drawing:
    """Give the cards their x, and draw them with their wires, of which none is under `shortest`."""
    count = max((card.column for card in cards.values()), default=0) + 1
    channels = [Channel() for _ in range(count + 1)]
    steps = {link: list(_steps(cards, lanes, *link)) for link in roles}
    for (source, _), way in steps.items():
        for k, start, stop in way:
            channels[k].ends[source] |= {start, stop}
    for channel in channels:
        channel.assign_tracks()

    drawing = Drawing()
    centres: list[float] = []
    for column, (before, after) in enumerate(pairwise(channels)):
        members = [card for card in cards.values() if card.column == column]
        extent = Rect.union([ORIGIN, *(card.extent for card in members)])
        least = (shortest if members else PITCH) if before.ends else 2
        spaced = [centres[k] + gap for (k, last), gap in (gaps or {}).items() if last == column]
        centre = max([before.left + max(before.width, least) - extent.left, *spaced])
        centres.append(centre)
        after.left = centre + extent.right
        for card in members:
            card.x = centre
            drawing.add(card, card.x, card.y)

    for (source, target), role in roles.items():
        bends = [bend for k, start, stop in steps[source, target] for bend in channels[k].bends(source, start, stop)]
        first, last = cards[source], cards[target]
        if source in last.drops:
            bends.append((last.x, last.drops[source]))
        points = [*map(first.locate, [*first.lead, first.outlet]), *bends, last.locate(last.inlets[source])]
        drawing.lines.append(Line(points, role, arrow=source not in last.open_inlets, link=(source, target)))
    parts.add_frames(drawing, [card for card in cards.values() if card.boxes or card.labels])
    return drawing
