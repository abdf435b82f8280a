"""From geometry to matplotlib artists, whose lettering and lines keep in proportion at any size."""

import cmath
import math
from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.text import Text

from nnbox.diagram.labels import FONTS
from nnbox.diagram.shapes import Box, Drawing, Line, Point, Rect
from nnbox.plots.lettering import QuickText
from nnbox.plots.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    NEGATIVE,
    ORANGE,
    PAPER,
    POSITIVE,
    RED,
    RULE,
    text_colour,
    tint,
)

MARGIN = 4.0
_HANDLE = 0.448  # with which a cubic curve is all but a quarter circle
_ARROW_LENGTH, _ARROW_WIDTH = 5.0, 4.2
_ROUND = math.inf
_WIRE, _GREYED_TEXT = "#444c56", "#8a8a8a"


class Look(NamedTuple):
    edge: str
    fill: str = "none"
    width: float = 0.9
    radius: float = 0  # of its corners
    dashes: Any = "solid"

    def monochrome(self) -> "Look":
        return self._replace(edge=_grey(self.edge) if self.edge in ("none", RULE) else "black", fill=_grey(self.fill))

    def greyed(self) -> "Look":
        return self._replace(edge=_greyed(self.edge), fill=_greyed(self.fill))


Style = tuple[str, bool]  # a role, and whether it is greyed


# From the back to the front.
LOOKS = {
    "paper": Look("none", PAPER),
    "part": Look(GREY, width=0.7, radius=6, dashes=(0, (5, 3))),
    "bare": Look("none"),
    "layer": Look(tint(BLUE, 0.4), tint(BLUE, 0.06), radius=8),
    "neurons": Look(tint(BLUE, 0.25), tint(BLUE, 0.07), 0.6, _ROUND),
    "elements": Look(tint(GREEN, 0.3), tint(GREEN, 0.06), 0.6, _ROUND),
    "copy": Look(RULE, tint(GREY, 0.04), 0.7, 7),
    "small layer": Look(BLUE, tint(BLUE, 0.1), radius=3),
    "named elements": Look(tint(GREEN, 0.3), tint(GREEN, 0.06), 0.6, 8),
    "unset": Look(RULE, width=0.6),
    "link": Look(GREY, width=0.45),
    "frozen link": Look(GREY, width=0.45, dashes=(0, (4, 3))),
    "synapse": Look(INK),
    "frozen synapse": Look(INK, dashes=(0, (2.5, 2))),
    "open": Look(GREY, width=1, radius=7, dashes=(0, (3.5, 2.5))),
    "feedback": Look("#a8508a", width=1.1, radius=7),
    "fault": Look(RED, width=1.3, radius=7),
    "delayed wire": Look("#c77c00", width=1.1, radius=7),
    "wire": Look(_WIRE, width=1, radius=7),
    "result": Look(GREY, width=0.8),
    "backing": Look("none", PAPER, radius=2),
    "input": Look(GREEN, tint(GREEN, 0.13), radius=5),
    "output": Look(GREEN, tint(GREEN, 0.13), radius=5),
    "input scaling": Look(GREEN, PAPER, radius=1.5),
    "output scaling": Look(GREEN, PAPER, radius=1.5),
    "weight": Look(BLUE, tint(BLUE, 0.17), radius=3),
    "tied": Look(INK, FAINT, 1.5, radius=3),
    "frozen": Look(GREY, FAINT, radius=3),
    "partly frozen": Look(BLUE, FAINT, radius=3, dashes=(0, (3, 1.5))),
    "outgoing": Look(GREY, GREY, 0.7, 5.5),
    "incoming": Look(GREY, PAPER, 0.7, 5.5),
    "padlock": Look("none", _WIRE),
    "delay": Look(ORANGE, tint(ORANGE, 0.2), radius=_ROUND),
    "join": Look(_WIRE, PAPER, radius=_ROUND),
    "plot": Look(_WIRE, PAPER, radius=3),
    "neuron": Look(_WIRE, PAPER, radius=_ROUND),
    "element": Look(GREEN, tint(GREEN, 0.2), radius=_ROUND),
    "bias": Look(_WIRE, PAPER, 0.8, radius=1.5),
    "copied": Look(GREY, PAPER, radius=_ROUND),
    "delayed": Look(ORANGE, tint(ORANGE, 0.25), radius=_ROUND),
    "absent": Look(GREY, PAPER, 0.8, _ROUND, (0, (2, 1.6))),
    "cell": Look(RULE, PAPER, 0.5),
    "pill": Look(_WIRE, PAPER, 0.7, _ROUND),
    "shades": Look(RULE, width=1.2),
    "dot": Look("none", GREY, radius=_ROUND),
    "axis": Look(RULE, width=0.6),
    "sign": Look(INK, width=1.1),
    "curve": Look(BLUE, width=1.4),
    "bar": Look(BLUE, width=3.4),
    "fine curve": Look(_WIRE, width=0.8),
    "fine bar": Look(_WIRE, width=1.3),
}


class _Proportions(Artist):
    """Drawn before the rest, it sizes lettering and lines for the room that the axes then has."""

    zorder = -1

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[tuple[Text, float]] = []
        self.strokes: list[tuple[Collection, Any]] = []
        self._scale = math.nan

    def draw(self, renderer: Any) -> None:
        self.fit()

    def fit(self) -> None:
        ax: Any = self.axes
        scale = ax.bbox.width * 72 / ax.figure.dpi / abs(np.diff(ax.get_xlim())[0])
        if math.isclose(scale, self._scale):
            return
        self._scale = scale
        for text, size in self.texts:
            text.set_fontsize(size * scale)
            text.set_visible(size * scale >= 1)  # matplotlib has no smaller lettering
        for collection, widths in self.strokes:
            collection.set_linewidth(widths * scale)


def paint(drawing: Drawing, ax: Axes, least: tuple[float, float] = (0, 0), is_monochrome: bool = False) -> None:
    """Fill the axes with the drawing, centred in an area of at least the width and height `least`."""
    looks = {role: look.monochrome() for role, look in LOOKS.items()} if is_monochrome else LOOKS
    bounds = drawing.bounds().grown(MARGIN, MARGIN)
    paths: dict[Style, list[Path]] = defaultdict(list)
    heads: dict[Style, list[Path]] = defaultdict(list)
    weights: dict[Style, list[Line]] = defaultdict(list)
    fills: dict[Style, list[str | None]] = defaultdict(list)
    paper = [Box(bounds, "paper")] if text_colour(ax) != INK else []
    for box in paper + drawing.boxes:
        paths[box.role, box.is_greyed].append(_outline(box))
        fills[box.role, box.is_greyed].append(_grey(box.fill) if box.fill and is_monochrome else box.fill)
        if box.pixels is not None:
            left, top, right, bottom = box.rect
            ax.imshow(box.pixels, extent=(left, right, bottom, top), origin="upper", interpolation="none", zorder=2)
    for line in drawing.lines:
        style = line.role, line.is_greyed
        if line.role.endswith("synapse"):
            weights[style].append(line)
            continue
        points = line.points
        if line.arrow:
            points, head = _arrow(points)
            heads[style].append(head)
        paths[style].append(_rounded(points, LOOKS[line.role].radius))

    proportions = _Proportions()

    def add(collection: Collection, name: str) -> None:
        collection.set(gid=name.replace(" ", "-"), zorder=1, snap=False, in_layout=False, joinstyle="round")
        ax.add_collection(collection, autolim=False)
        proportions.strokes.append((collection, np.array(collection.get_linewidth())))

    # Greyed wires go under the others, with which they may share a stretch.
    for role, is_greyed in product(LOOKS, (True, False)):
        look, name = (looks[role].greyed(), f"greyed {role}") if is_greyed else (looks[role], role)
        if (style := (role, is_greyed)) in paths:
            colours = {"facecolors": [fill or look.fill for fill in fills[style]] or look.fill, "edgecolors": look.edge}
            add(PathCollection(paths[style], linewidths=look.width, linestyles=[look.dashes], **colours), name)
        if style in heads:
            add(PathCollection(heads[style], facecolors=look.edge, edgecolors="none"), f"{name} arrows")
        if style in weights:
            add(_weight_lines(weights[style], look), name)
    for rect, role, words, is_greyed in drawing.labels:
        size, colour, weight = FONTS[role]
        if role != "outgoing":  # which is white on grey in any case
            colour = _GREYED_TEXT if is_greyed else "black" if is_monochrome else colour
        text = QuickText(ax, rect.x, rect.y + 0.33 * size, words, size, colour, weight, "center", "baseline")
        proportions.texts.append((text, size))

    shown = Rect.at(bounds.x, bounds.y, max(bounds.width, least[0]), max(bounds.height, least[1]))
    ax.set(xlim=(shown.left, shown.right), ylim=(shown.bottom, shown.top))
    ax.set_aspect("equal", adjustable="box")
    ax.set_axis_off()
    ax.add_artist(proportions).set_in_layout(False)
    ax.apply_aspect()
    proportions.fit()


def _grey(colour: str, darkness: float = 1) -> str:
    """A grey that is as dark as the colour, or that share of it."""
    return colour if colour == "none" else tint("black", darkness * (1 - sum(to_rgb(colour)) / 3))


def _greyed(colour: str) -> str:
    return _grey(colour, 0.5)


def _weight_lines(lines: list[Line], look: Look) -> LineCollection:
    """The stronger a weight, the wider and darker its line, and the nearer to the front."""
    lines = sorted(lines, key=lambda line: abs(line.strength))
    colours = [tint(POSITIVE if line.strength > 0 else NEGATIVE, 0.25 + 0.75 * abs(line.strength)) for line in lines]
    return LineCollection(
        [line.points for line in lines],
        colors=[_greyed(colour) if line.is_greyed else colour for line, colour in zip(lines, colours, strict=True)],
        linewidths=[0.4 + 1.1 * abs(line.strength) ** 1.5 for line in lines],
        linestyles=[look.dashes],
    )


def _arrow(points: list[Point]) -> tuple[list[Point], Path]:
    """A line that stops inside its head, so that the tip is sharp, and that head."""
    before, tip = complex(*points[-2]), complex(*points[-1])
    along = (tip - before) / abs(tip - before)
    base, across = tip - _ARROW_LENGTH * along, 1j * along * _ARROW_WIDTH / 2
    end, *head = _points([base + along, tip, base - across, base + across, tip])
    return [*points[:-1], end], Path(head, closed=True)


def _outline(box: Box) -> Path:
    rect, radius = box.rect, LOOKS[box.role].radius
    if box.role == "padlock":
        return _padlock(rect)
    corners = rect.corners
    if box.role.endswith("scaling"):  # it narrows towards the network
        narrow = rect.right if box.role == "input scaling" else rect.left
        corners = [(x, (y + rect.y) / 2 if x == narrow else y) for x, y in corners]
    start = (rect.x, (corners[0][1] + corners[1][1]) / 2)
    return _rounded([start, *corners[1:], corners[0], start], min(radius, rect.width / 2, rect.height / 2))


def _padlock(rect: Rect) -> Path:
    """A body, and a shackle that is the band between two arches."""
    body = rect._replace(top=rect.top + 0.42 * rect.height)
    outer, inner = (Rect(rect.left, rect.top, rect.right, body.top).grown(-inset, 0.7 - inset) for inset in (0.7, 1.7))
    arches = [[(r.left, body.top), (r.left, r.top), (r.right, r.top), (r.right, body.top)] for r in (outer, inner)]
    shapes = _rounded(arches[0], outer.width / 2), _rounded(arches[1][::-1], inner.width / 2), _rounded(body.corners, 0)
    return Path.make_compound_path(*shapes)


def _rounded(points: list[Point], radius: float) -> Path:
    """A line through the points whose corners are arcs, as wide as their sides leave room for."""
    if not radius:
        return Path(points, closed=points[0] == points[-1])
    spots = [complex(*point) for point in points]
    vertices, codes = spots[:1], [Path.MOVETO]
    for k, corner in enumerate(spots[1:-1], 1):
        back, on = spots[k - 1] - corner, spots[k + 1] - corner
        # Only the first side and the last have no other corner to share their length with.
        reach = min(radius, abs(back) / (1 if k == 1 else 2), abs(on) / (1 if k == len(spots) - 2 else 2))
        back, on = (cmath.rect(reach, cmath.phase(side)) for side in (back, on))
        vertices += [corner + back, corner + _HANDLE * back, corner + _HANDLE * on, corner + on]
        codes += [Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4]
    return Path(_points([*vertices, spots[-1]]), [*codes, Path.CLOSEPOLY if spots[-1] == spots[0] else Path.LINETO])


def _points(spots: list[complex]) -> list[Point]:
    return [(spot.real, spot.imag) for spot in spots]
