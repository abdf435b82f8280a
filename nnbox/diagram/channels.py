"""The gap between two columns, where each signal that changes height gets an upright track of its own."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

import networkx as nx

from nnbox.diagram.placing import first_free
from nnbox.diagram.shapes import Node, Point

LEFT, RIGHT = 0, 1
PITCH = 8.0  # between wires that run side by side
_LEAD = 11.0  # between a column and the nearest track
_TOO_CLOSE = 4.0  # level wires nearer than this would be taken for one


class End(NamedTuple):
    """Where a wire enters or leaves the channel."""

    side: int
    y: float


@dataclass(eq=False)
class _Track:
    """An upright stretch, with the heights at which wires join it from the left and from the right."""

    joins: tuple[list[float], list[float]]
    number: int = 0

    def __post_init__(self) -> None:
        self.top, self.bottom = min(self.joins[LEFT] + self.joins[RIGHT]), max(self.joins[LEFT] + self.joins[RIGHT])

    def meets(self, other: "_Track") -> bool:
        return self.top < other.bottom + PITCH and other.top < self.bottom + PITCH

    def must_precede(self, other: "_Track") -> bool:
        """Whether two wires would run along each other, were this track to the right of the other."""
        return any(abs(mine - theirs) < _TOO_CLOSE for mine in self.joins[LEFT] for theirs in other.joins[RIGHT])

    def crossings_before(self, other: "_Track") -> int:
        mine = sum(other.top < y < other.bottom for y in self.joins[RIGHT])
        return mine + sum(self.top < y < self.bottom for y in other.joins[LEFT])


@dataclass
class Channel:
    """Collect the `ends` of each signal, call `assign_tracks`, set `left`, and then ask for the `bends`."""

    ends: dict[Node, set[End]] = field(default_factory=lambda: defaultdict(set))
    left: float = 0
    # The track that a signal uses on each side. It is nearly always the same one.
    _tracks: dict[Node, tuple[_Track, _Track]] = field(default_factory=dict)

    @property
    def width(self) -> float:
        numbers = [track.number for pair in self._tracks.values() for track in pair]
        return max(numbers) * PITCH + 2 * _LEAD if numbers else 0

    def assign_tracks(self) -> None:
        for signal, ends in self.ends.items():
            track = _Track(([y for side, y in ends if side == LEFT], [y for side, y in ends if side == RIGHT]))
            if track.bottom - track.top > 1e-6:
                self._tracks[signal] = track, track
        rules = self._untangled()
        # The crossings that it costs to put one track before another, and not after it.
        costs = {
            (one, other): max(one.crossings_before(other) - other.crossings_before(one), 0)
            for one, other in permutations(rules, 2)
            if one.meets(other)
        }
        done: list[_Track] = []
        while rules:
            free = [track for track, earlier in rules.in_degree if not earlier]
            track = min(free, key=lambda one: sum(costs.get((one, other), 0) for other in rules))
            track.number = max((other.number + 1 for other in done if other.meets(track)), default=0)
            done.append(track)
            rules.remove_node(track)

    def _untangled(self) -> nx.DiGraph:
        """Which tracks must lie left of which. Of signals that swap heights, one takes a detour over two tracks."""
        owners = {track: signal for signal, (track, _) in self._tracks.items()}
        rules = nx.DiGraph()
        rules.add_nodes_from(owners)
        rules.add_edges_from(pair for pair in permutations(owners, 2) if pair[0].must_precede(pair[1]))
        heights = [y for ends in self.ends.values() for _, y in ends]
        while not nx.is_directed_acyclic_graph(rules):
            track = nx.find_cycle(rules)[0][0]
            taken = [(y - _TOO_CLOSE, y + _TOO_CLOSE) for y in heights]
            heights.append(bridge := first_free(taken, (track.top + track.bottom) / 2, 1))
            first, second = _Track((track.joins[LEFT], [bridge])), _Track(([bridge], track.joins[RIGHT]))
            rules.add_edges_from([(first, second), *((first, later) for later in rules.succ[track])])
            rules.add_edges_from([(earlier, second) for earlier in rules.pred[track]])
            rules.remove_node(track)
            self._tracks[owners[track]] = first, second
        return rules

    def bends(self, signal: Node, start: End, stop: End) -> list[Point]:
        if signal not in self._tracks:
            return []
        tracks = self._tracks[signal]
        x0, x1 = (self.left + _LEAD + tracks[end.side].number * PITCH for end in (start, stop))
        if x0 == x1:
            return [(x0, start.y), (x1, stop.y)] if abs(start.y - stop.y) > 1e-6 else []
        (bridge,) = tracks[LEFT].joins[RIGHT]
        return [(x0, start.y), (x0, bridge), (x1, bridge), (x1, stop.y)]
