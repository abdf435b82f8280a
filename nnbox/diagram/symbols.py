"""The small pictures that the styles share: a transfer function's curve, the net input's sign, and the key."""

from contextlib import suppress
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.path import Path

from nnbox.base.arguments import Array
from nnbox.diagram.labels import stacked, width_of
from nnbox.diagram.shapes import Box, Drawing, Line, Node, Point, Rect
from nnbox.functions.transfer import TRANSFER, Transfer

_LINE_MEANINGS = {
    "frozen synapse": "frozen",
    "frozen link": "frozen",
    "unset": "weight is 0 or has no value",
    "open": "open loop: the target is fed back as an input",
    "fault": "a loop with no delay, which cannot run",
}
_SAMPLE_COLUMN = np.array([[0.9], [2.0], [0.2], [1.3]])


def transfer_plot(layer: dict[str, Any], width: float, height: float) -> Drawing:
    """The function's curve over its axis; bars where it mixes the neurons, as softmax does; "?" where it is unknown.

    It is centred on the origin, and kept in `layer`, since a layout draws each layer several times.
    """
    if "plot" not in layer:
        layer["plot"] = Drawing(labels=stacked([("note", "?")], 0, 0))
        if layer["transferFcn"] in TRANSFER:
            transfer, area = TRANSFER[layer["transferFcn"]], Rect.at(0, 0, width, height)
            # A user's function may take only its own layer's size, or have no finite value here.
            with suppress(ArithmeticError, LookupError, ValueError), np.errstate(all="ignore"):
                layer["plot"] = _plot(transfer, transfer.keywords(layer["transferParam"]), area)
    return layer["plot"]


def _plot(transfer: Transfer, parameters: dict[str, Any], area: Rect) -> Drawing:
    def run(n: Array) -> Array:
        return np.asarray(transfer.run(n.copy(), **parameters), dtype=float)

    def heights(a: Array) -> tuple[list[float], Line]:
        low, high = min(0, np.nanmin(a)), max(0, np.nanmax(a))
        zero, *ys = np.interp([0, *a], [low, high], [area.bottom, area.top]).tolist()
        return ys, Line([(area.left, zero), (area.right, zero)], "axis")

    column = run(_SAMPLE_COLUMN)[:, 0]
    if not np.allclose(column[0], run(_SAMPLE_COLUMN[[0, 0, 0, 0]])[0], equal_nan=True):
        ys, axis = heights(column)
        xs = np.linspace(area.left, area.right, 2 * len(ys) + 1)[1::2].tolist()
        bars = [Line([(x, axis.points[0][1]), (x, y)], "bar") for x, y in zip(xs, ys, strict=True)]
        return Drawing(lines=[axis, *bars])

    reach = 1.6 * max((abs(end) for end in transfer.active if np.isfinite(end) and end), default=2)
    a = run(np.linspace(-reach, reach, 65)[None])[0]
    sizes = np.sort(abs(a[np.isfinite(a)]))
    # A pole, as netinv has, would flatten the rest of the curve.
    is_pole = sizes.size < a.size and sizes[-1] > 4 * np.median(sizes)
    shown = abs(a) <= (4 * np.median(sizes) if is_pole else sizes[-1])
    ys, axis = heights(np.where(shown, a, np.nan))
    points = np.column_stack([np.linspace(area.left, area.right, len(a)), ys])
    pieces = np.ma.clump_unmasked(np.ma.masked_array(a, ~shown))
    return Drawing(lines=[axis, *(Line(_thinned(points[piece]), "curve") for piece in pieces)])


def _thinned(points: Array) -> list[Point]:
    """A curve without the points that make no visible difference. A diagram may hold hundreds of copies of it."""
    path = Path(points)
    path.simplify_threshold = 0.02
    return [(float(x), float(y)) for (x, y), _ in path.iter_segments(simplify=True)]


def net_input_sign(function: str, size: float) -> Drawing:
    """A circle with a plus for a sum, a cross for a product, and "?" for any other function."""
    arms = {"netsum": [(0.25, 0), (0, 0.25)], "netprod": [(0.19, 0.19), (0.19, -0.19)]}.get(function, [])
    lines = [Line([(-x * size, -y * size), (x * size, y * size)], "sign") for x, y in arms]
    return Drawing([Box(Rect.at(0, 0, size, size), "join")], [] if arms else stacked([("note", "?")], 0, 0), lines)


def term_count(graph: nx.MultiDiGraph, node: Node) -> int:
    """How many terms a layer's net input has. A sum or a product of one is not worth showing."""
    return graph.in_degree(node) + bool(graph.nodes[node]["bias"])


def frozen_role(parts: list[dict[str, Any]]) -> str | None:
    """The role of a box that stands for these weights and biases, unless all their elements learn."""
    learning = [np.asarray(part["learn"]) for part in parts]
    if all(learn.all() for learn in learning):
        return None
    return "partly frozen" if any(learn.any() for learn in learning) else "frozen"


def frozen_entries(drawing: Drawing) -> list[tuple[Drawing, str]]:
    """The key's entries for the frozen and partly frozen boxes in a drawing."""
    used = {box.role for box in drawing.boxes}
    padlock = Box(Rect.at(0, 0, 6, 8), "padlock")
    roles = [role for role in ("frozen", "partly frozen") if role in used]
    return [(Drawing([Box(Rect.at(0, 0, 13, 13), role), padlock]), role) for role in roles]


def add_key(drawing: Drawing, entries: list[tuple[Drawing, str]]) -> None:
    """Explain samples, and any unusual lines or layers, in centred lines under the drawing."""
    roles = {line.role for line in drawing.lines}
    for role, meaning in _LINE_MEANINGS.items():
        if role in roles:
            entries.append((Drawing(lines=[Line([(0, 0), (20, 0)], role, strength=0.7)]), meaning))
    if any(box.is_greyed for box in drawing.boxes):
        entries.append((Drawing([Box(Rect.at(0, 0, 20, 13), "layer", is_greyed=True)]), "reaches no output"))
    bounds = drawing.bounds()
    rows: list[Drawing] = []
    for sample, meaning in entries:
        entry, width = Drawing(), width_of("note", meaning)
        entry.add(sample, -sample.bounds().left)
        entry.labels += stacked([("note", meaning)], entry.bounds().right + 6 + width / 2, 0)
        if rows and (left := rows[-1].bounds().right + 20) + entry.bounds().width <= bounds.width:
            rows[-1].add(entry, left)
        else:
            rows.append(entry)
    for k, row in enumerate(rows):
        drawing.add(row, bounds.x - row.bounds().x, bounds.bottom + 20 + 16 * k)
