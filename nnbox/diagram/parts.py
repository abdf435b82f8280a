"""Finishing a card, and the parts of a joined network: a frame around each, and only a few of many parallel ones."""

from collections import defaultdict
from typing import Any

import networkx as nx

from nnbox.diagram.labels import stacked, widest, wrapped
from nnbox.diagram.shapes import Box, Card, Drawing, Rect

_MOST_PARALLEL = 5
_PADDING, _NAME_WIDTH = 4.0, 100.0


def fold_parallel(graph: nx.MultiDiGraph) -> None:
    """Of many parts with the same sources and readers, keep the first two and the last, which counts the rest."""
    members, parallel = defaultdict(set), defaultdict(list)
    for node, name in graph.nodes(data="partName"):
        if name:
            members[name].add(node)
    for nodes in members.values():
        sources = frozenset(source for node in nodes for source in graph.pred[node]) - nodes
        parallel[sources, frozenset(nx.node_boundary(graph, nodes))].append(nodes)
    for parts in parallel.values():
        if len(parts) > _MOST_PARALLEL:
            graph.remove_nodes_from(set().union(*parts[2:-1]))
            nx.set_node_attributes(graph, dict.fromkeys(parts[-1], len(parts) - 3), "partsLeftOut")


def finished(card: Card, node: dict[str, Any], column: int) -> Card:
    """A node's card in its column, with the name of its part, and greyed if it reaches no output."""
    card.column = column
    if node.get("partName"):
        _add_name(card, node)
    if node.get("isUnused"):
        card.grey_out()
    return card


def _add_name(card: Card, layer: dict[str, Any]) -> None:
    """Write the name of its part over a card, and keep room around it for the frame."""
    bounds = card.bounds()
    name = layer["partName"].replace(" Neural Network", "")  # which every preset's name has
    captions = wrapped("part name", name, max(bounds.width, _NAME_WIDTH))
    card.labels += stacked(captions, min(bounds.x, bounds.left + widest(captions) / 2), bounds.top - 2, share_above=1)
    card.part, card.part_area = layer["partName"], card.bounds().grown(_PADDING, _PADDING)
    if count := layer.get("partsLeftOut"):
        note = [("part note", f"\N{VERTICAL ELLIPSIS} {count} more parts")]
        card.labels += stacked(note, bounds.x, card.part_area.top - 7, share_above=1)
    card.extent = Rect.union([card.bounds(), card.part_area.grown(0, 4), card.extent])


def add_frames(drawing: Drawing, cards: list[Card]) -> None:
    """Frame the placed cards of each part together, or in several frames where others stand between them."""
    rooms = [(card.part_area or card.bounds()).moved(card.x, card.y) for card in cards]
    frames = {k: [k] for k in sorted(range(len(cards)), key=lambda k: rooms[k]) if cards[k].part}
    for k in list(frames):
        for first in (first for first in frames if first != k and cards[first].part == cards[k].part):
            both = frames[first] + frames[k]
            joint = Rect.union([rooms[first], rooms[k]])
            if not any(joint.overlaps(room) for j, room in enumerate(rooms) if j not in both):
                frames[first], rooms[first] = both, joint
                del frames[k]
                break
    for first, own in frames.items():
        drawing.boxes.append(Box(rooms[first], "part"))
        # Only the highest card keeps the name.
        for card in sorted((cards[k] for k in own), key=lambda card: (round(card.span[0]), card.x))[1:]:
            names = [label for label in card.labels if label.role.startswith("part ")]
            for label in names:
                drawing.labels.remove(label._replace(rect=label.rect.moved(card.x, card.y)))
