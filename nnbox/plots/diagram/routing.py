"""Wires between placed cards. They run level along free lanes, and change height only between the columns.

All the wires from one card carry the same signal, so they share their way until they branch.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from nnbox.plots.diagram.channels import LEFT, PITCH, RIGHT, Channel, End
from nnbox.plots.diagram.placing import Span, first_free
from nnbox.plots.diagram.shapes import Card, Drawing, Line, Link, Node, Rect

Lanes = dict[Node, dict[int, float]]  # the height of each signal in each column that it passes
_OFF_CENTRE = 40.0


class Strip(NamedTuple):
    """A whole diagram in one row."""

    drawing: Drawing
    lefts: list[float]  # of each column


def find_lanes(cards: dict[Node, Card], links: list[Link], skips_above: bool = True) -> Lanes:
    """Feedback passes under the cards, and skips over them. Shorter lanes lie nearer, so that they nest."""
    taken: dict[int, list[Span]] = defaultdict(list)
    for card in cards.values():
        taken[card.column].append(card.span)
    filled = set(taken)
    lanes: Lanes = defaultdict(dict)
    bundles: dict[tuple[Node, bool], list[Node]] = defaultdict(list)

    def claim(source: Node, columns: list[int], y: float) -> None:
        for column in columns:
            lanes[source][column] = y
            taken[column].append((y - PITCH, y + PITCH))

    def is_free(columns: list[int], y: float) -> bool:
        return first_free((span for column in columns for span in taken[column]), y, 1) == y

    for source, target in sorted(links, key=lambda link: len(_passed(cards, *link))):
        card = cards[source]
        is_forward = card.column < cards[target].column
        passed = [column for column in _passed(cards, source, target) if column not in lanes[source]]
        level = card.y + card.outlet[1]
        if is_forward and (target[0] == "output" or filled.isdisjoint(passed)) and is_free(passed, level):
            claim(source, passed, level)
        else:
            bundles[source, is_forward].append(target)

    for (source, is_forward), targets in sorted(bundles.items(), key=lambda bundle: _length(cards, *bundle)):
        card, last = cards[source], cards[targets[-1]]
        passed = [column for column in _passed(cards, source, targets[-1]) if column not in lanes[source]]
        start, stop = card.y + card.outlet[1], last.y + last.inlets[source][1]
        y = next((y for y in (start, stop) if is_free(passed, y)), None)
        if y is None:
            # On a branch, the way round the outside crosses less.
            middle = fmean([card.y, last.y])
            is_above = skips_above and middle < (_OFF_CENTRE if is_forward else -_OFF_CENTRE)
            y = first_free((span for column in passed for span in taken[column]), stop, -1 if is_above else 1)
        claim(source, passed, y)
    return lanes


def _passed(cards: dict[Node, Card], source: Node, target: Node) -> range:
    start, stop = cards[source].column, cards[target].column
    return range(start + 1, stop) if start < stop else range(start, stop - 1, -1)


def _length(cards: dict[Node, Card], bundle: tuple[Node, bool], targets: list[Node]) -> int:
    return len(_passed(cards, bundle[0], targets[-1]))


def _steps(cards: dict[Node, Card], lanes: Lanes, source: Node, target: Node) -> Iterator[tuple[int, End, End]]:
    """A wire's way through each channel. Channel k lies to the left of column k."""
    start, stop = cards[source], cards[target]
    is_forward = start.column < stop.column
    channel, entry = start.column + 1, End(LEFT, start.y + start.outlet[1])
    for column in _passed(cards, source, target):
        y = lanes[source][column]
        yield channel, entry, End(RIGHT if is_forward else LEFT, y)
        channel, entry = (column + 1, End(LEFT, y)) if is_forward else (column, End(RIGHT, y))
    yield channel, entry, End(RIGHT, stop.y + stop.inlets[source][1])


def route(cards: dict[Node, Card], roles: dict[Link, str], lanes: Lanes, gaps: Mapping[int, float]) -> Strip:
    """Give the cards their x, and draw them with their wires. `gaps` are least distances between column centres."""
    count = max((card.column for card in cards.values()), default=0) + 1
    channels = [Channel() for _ in range(count + 1)]
    steps = {link: list(_steps(cards, lanes, *link)) for link in roles}
    for (source, _), way in steps.items():
        for k, start, stop in way:
            channels[k].ends[source] |= {start, stop}
    for channel in channels:
        channel.assign_tracks()

    drawing, lefts, centre = Drawing(), [], 0.0
    for column, (before, after) in enumerate(pairwise(channels)):
        members = [card for card in cards.values() if card.column == column]
        extent = Rect.around([(0, 0), *(corner for card in members for corner in card.extent.corners)])
        centre = max(before.left + max(before.width, PITCH) - extent.left, centre + gaps.get(column, 0))
        lefts.append(centre + extent.left)
        after.left = centre + extent.right
        for card in members:
            card.x = centre
            drawing.add(card, card.x, card.y)

    for (source, target), role in roles.items():
        bends = [bend for k, start, stop in steps[source, target] for bend in channels[k].bends(source, start, stop)]
        start, stop = cards[source].locate(cards[source].outlet), cards[target].locate(cards[target].inlets[source])
        drawing.lines.append(Line([start, *bends, stop], role, arrow=True, link=(source, target)))
    return Strip(drawing, lefts)
