"""The layout of a network with plain wires, such as an LSTM: few crossings first, and then straight wires.

An item is a card or a lane, which is where a signal passes columns forwards or backwards. One order of all the items,
from the top down, says which is higher wherever two share a column.
"""

from collections import defaultdict
from functools import partial
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from scipy.optimize import linprog

from nnbox.diagram.channels import LEFT, PITCH, RIGHT
from nnbox.diagram.routing import CardMaker, Lanes, arrival
from nnbox.diagram.rows import Row
from nnbox.diagram.shapes import Card, Link, Node, Rect, Span

MOST_NODES = 48
_LANE = Rect(0, -6, 0, 6)

Columns = dict[Node, set[int]]  # that each item spans
Feeders = dict[Link, Node]  # the item from which each wire reaches its target


def untangled(row: Row, card_of: CardMaker, tags: dict[Node, Card]) -> tuple[dict[Node, Card], Lanes]:
    """The cards at their heights, and the lanes. `tags` holds a label for the feedback lanes of some sources."""
    spans = {node: {column} for node, column in row.columns.items()}
    feeders: Feeders = {}
    for source, target in row.wires:
        start, stop = row.columns[source], row.columns[target]
        feeders[source, target] = item = source if stop == start + 1 else ("skip" if start < stop else "back", source)
        if item != source:
            spans.setdefault(item, set()).update(range(start + 1, stop) if start < stop else range(stop, start + 1))
    order = _fewest_crossings(row, spans, feeders)

    cards: dict[Node, Card] = {item: Card() for item in spans if item not in row.columns}
    for (way, source), card in cards.items():
        if way == "back" and source in tags:
            card = cards[way, source] = tags[source]
            # Where it can, it keeps out of the columns in which its wires may drop into a sign.
            read = {row.columns[target] for (_, target), feeder in feeders.items() if feeder == (way, source)}
            card.column = min(spans[way, source], key=lambda column: (column in read, column))
        card.extent = Rect.union([card.bounds(), _LANE])
    offsets: dict[Node, dict[Node, float]] = {node: {} for node in row.columns}
    for source, target in sorted(feeders, key=lambda link: order.index(feeders[link])):
        offsets[target][source] = 0

    lanes: Lanes = defaultdict(dict)
    for _ in range(2):  # only a first draft shows from which side each wire arrives
        cards |= {node: card_of(row, node, offsets[node]) for node in row.columns}
        _straighten(cards, order, spans, feeders)
        for item in spans.keys() - row.columns.keys():
            lanes[item[1]] |= dict.fromkeys(spans[item], cards[item].y)
        for node, own in offsets.items():
            sources = sorted(own, key=partial(arrival, cards, lanes, node))
            offsets[node] = {source: cards[feeders[source, node]].y - cards[node].y for source in sources}
    for (source, target), feeder in feeders.items():
        card = cards[target]
        others = [item for item in order if card.column in spans[item] and item != target]
        is_tag_here = feeder[0] == "back" and cards[feeder].labels and cards[feeder].column == card.column
        taken = [cards[item].span for item in others if item != feeder or is_tag_here]
        drops = [y for item in others if cards[item].column == card.column for y in cards[item].drops.values()]
        taken += [(y - PITCH, y + PITCH) for y in drops]
        _drop_into_sign(card, source, cards[feeder].y, taken)
    return {item: card for item, card in cards.items() if item in row.columns or card.labels}, lanes


def _drop_into_sign(card: Card, source: Node, y: float, taken: list[Span]) -> None:
    """Let a plain wire turn straight from its height `y` into the top or bottom of its sign, if the way is free."""
    inlet, offset, bounds = card.inlets[source], y - card.y, card.bounds().grown(0, 3)
    if source not in card.open_inlets or inlet[1] * offset <= 0 or bounds.top < offset < bounds.bottom:
        return
    (term,) = [line for line in card.lines if line.points[0] == inlet]
    way = Rect.around([term.points[-1], (0, offset)]).grown(2, 0)
    shapes = [label.rect for label in card.labels] + [box.rect for box in card.boxes if not box.node]
    is_outermost = all(abs(other) <= abs(inlet[1]) for _, other in card.inlets.values() if other * offset > 0)
    is_free = not any(top < card.y + way.bottom + 4 and card.y + way.top - 4 < bottom for top, bottom in taken)
    is_first = all((other - card.y) * offset < 0 for other in card.drops.values())
    if is_outermost and is_first and is_free and not any(way.grown(0, -1).overlaps(shape) for shape in shapes):
        card.lines.remove(term)
        card.open_inlets.remove(source)
        card.inlets[source], card.drops[source] = term.points[-1], y


def _first_order(row: Row, spans: Columns, feeders: Feeders) -> list[Node]:
    """Skips on top and feedback at the bottom. Between them, the cards that feed one card stand together."""
    sources = nx.DiGraph()
    sources.add_nodes_from(sorted(row.columns, key=lambda node: (-row.columns[node], node)))
    forward = [link for link, feeder in feeders.items() if feeder[0] != "back"]
    sources.add_edges_from(link[::-1] for link in sorted(forward, key=lambda link: (-row.columns[link[0]], link)))
    skips, backs = (sorted(item for item in spans if item[0] == way) for way in ("skip", "back"))
    order = list(nx.dfs_preorder_nodes(sources))
    for skip in skips:  # one that is the only way out of its source carries straight on
        order.insert(0 if skip[1] in feeders.values() else order.index(skip[1]), skip)
    return order + backs


def _fewest_crossings(row: Row, spans: Columns, feeders: Feeders) -> list[Node]:
    """Order the items by sifting: each in turn moves to where the fewest wires cross, until none gains."""
    items = _first_order(row, spans, feeders)
    number = {item: k for k, item in enumerate(items)}
    # Each stretch of a wire through a channel joins two ends. An end is an item, and the side that it is on.
    stretches, read = defaultdict(set), defaultdict(set)
    for (source, target), feeder in feeders.items():
        start, stop = row.columns[source], row.columns[target]
        read[stop, source].add(target)
        lane_side = RIGHT if feeder[0] == "back" else LEFT
        stretches[stop].add((source, (number[feeder], lane_side), (number[target], RIGHT)))
        if feeder != source:
            stretches[start + 1].add((source, (number[source], LEFT), (number[feeder], 1 - lane_side)))
        for channel in sorted(spans[feeder])[1:]:
            stretches[channel].add((source, (number[feeder], LEFT), (number[feeder], RIGHT)))
    rivals = [
        (*one[1:], *other[1:])
        for channel, own in stretches.items()
        for one, other in combinations(own, 2)
        # Two signals that both fan out to the same cards cross in any order.
        if one[0] != other[0]
        and not {*one[1:]} & {*other[1:]}
        and len(read[channel, one[0]] & read[channel, other[0]]) < 2
    ]
    ends, sides = np.array(rivals, int).reshape(-1, 4, 2).transpose(2, 1, 0)

    def crossings(ranks: np.ndarray) -> np.ndarray:
        """For each row of ranks. Going down the left side and up the right, the ends of crossing wires alternate."""
        a, b, c, d = np.where(sides == LEFT, ranks[:, ends], 3 * len(items) - ranks[:, ends]).swapaxes(0, 1)
        return (((a < c) == (c < b)) != ((a < d) == (d < b))).sum(axis=1)

    def sifted(ranks: np.ndarray) -> np.ndarray:
        while True:
            before = crossings(ranks[None])
            for k in reversed(range(len(items))):
                trials = np.tile(ranks.astype(float), (len(items) + 1, 1))
                trials[:, k] = np.arange(len(items) + 1) - 0.5
                ranks = trials[np.argmin(crossings(trials) + abs(trials[:, k] - ranks[k]) / 1000)].argsort().argsort()
            if crossings(ranks[None]) == before:
                return ranks

    # Sifting can get stuck, so it also starts from a few shuffled orders. They are the same every time.
    shuffles = np.random.default_rng(0)
    results = np.array([sifted(np.arange(len(items))), *(sifted(shuffles.permutation(len(items))) for _ in range(5))])
    best = results[np.argmin(crossings(results))]
    return [items[k] for k in best.argsort()]


def _straighten(cards: dict[Node, Card], order: list[Node], spans: Columns, feeders: Feeders) -> None:
    """Set the heights that keep this order and make the wires rise and fall least, by linear programming."""
    unit = dict(zip(order, np.eye(len(order)), strict=True))
    pulls = []  # a difference of two heights, its wished value, and how much that matters
    for (source, target), feeder in feeders.items():
        inlet = cards[target].inlets[source][1]
        # A wire that turns into a sign from above or below can do so from any height.
        is_free = feeder[0] == "back" or (inlet and source in cards[target].open_inlets)
        strength = 0.2 if is_free else 0.7 if feeder != source else 1.1 if inlet else 1.5
        pulls.append((unit[feeder] - unit[target], inlet, strength))
        if feeder != source:
            pulls.append((unit[feeder] - unit[source], 0, 0.15 if feeder[0] == "back" else 0.5))
    pulls += [(unit[item], 0, 0.001) for item in order]
    differences, wishes, strengths = map(np.array, zip(*pulls, strict=True))
    stacks = [[item for item in order if column in spans[item]] for column in set().union(*spans.values())]
    neighbours = [pair for stack in stacks for pair in pairwise(stack)]
    apart = np.reshape([unit[above] - unit[below] for above, below in neighbours], (-1, len(order)))
    room = [cards[below].extent.top - cards[above].extent.bottom for above, below in neighbours]
    misses = np.eye(len(pulls))
    heights = linprog(
        np.concatenate([np.zeros(len(order)), strengths]),
        np.block([[differences, -misses], [-differences, -misses], [apart, np.zeros((len(apart), len(pulls)))]]),
        np.concatenate([wishes, -wishes, room]),
        bounds=(None, None),
    ).x
    for item, y in zip(order, heights.tolist(), strict=False):
        cards[item].y = y
