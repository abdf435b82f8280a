"""The cards of the neuron style: an upright row of circles, with its name."""

import math
import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx

from nnbox.diagram import values
from nnbox.diagram.labels import (
    MOST_NAMES,
    Caption,
    element_names,
    height_of,
    processing_notes,
    stacked,
    widest,
    wrapped,
)
from nnbox.diagram.shapes import Box, Card, Drawing, Node, Point, Rect
from nnbox.diagram.symbols import term_count, transfer_plot
from nnbox.plots.naming import weight_notes

PITCH, _COPY_PITCH = 21.0, 13.0
_ELEMENT, _COPIED, _BIAS = 5.5, 4.5, 6.0  # radii
_PADDING, _PILL_HEIGHT = 4.5, 15.0
_NAME_WIDTH, _COPY_NAME_WIDTH = 84.0, 60.0
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DEFAULT_NAME = re.compile(r"Input|Hidden( \d+)?|Output")


class Form(NamedTuple):
    """How the circles of one diagram are drawn."""

    is_paper: bool
    has_values: bool  # whether each weight is written on its line
    most: int  # circles in a group, counting an ellipsis as one
    gap: float | None = None  # the least distance between groups, where width must be saved

    @property
    def is_narrow(self) -> bool:
        return self.gap is not None

    @property
    def pitch(self) -> float:
        return 44 if self.has_values else 16 if self.is_paper else PITCH

    @property
    def has_bias_nodes(self) -> bool:
        return self.is_paper or self.has_values


class Heading(NamedTuple):
    name: list[Caption]
    details: list[Caption]


@dataclass
class Group(Card):
    radius: float = 0
    size: int = 0  # the number of values, shown or not
    # Each circle's row or column in a weight matrix, and its height. None stands in for a size of 0.
    circles: list[tuple[int | None, float]] = field(default_factory=list)
    bias_y: float | None = None  # the height of the bias node under the circles
    frame: Rect = field(init=False)
    half_width: float = 0  # of the rows of a sample's values, where they stand in for the circles
    overview: Drawing = field(default_factory=Drawing)  # all those values, where the rows leave some out

    @property
    def ends(self) -> tuple[float, float]:
        """The heights at which the first and the last circle were placed."""
        return self.y + self.circles[0][1], self.y + (self.bias_y or self.circles[-1][1])

    @property
    def steepest(self) -> float:
        """The slope beyond which a line from one circle would graze the next."""
        pitch = min((below - above for (_, above), (_, below) in pairwise(self.circles)), default=math.inf)
        return min(0.9 * math.sqrt((pitch / max(self.radius, _BIAS)) ** 2 - 1), 3)

    def rim(self, y: float, towards: Point) -> Point:
        """Where a line leaves the circle at this height."""
        x, y = self.locate((0, y))
        if self.half_width:
            return x + math.copysign(self.half_width, towards[0] - x), y
        share = self.radius / math.dist((x, y), towards)
        return x + share * (towards[0] - x), y + share * (towards[1] - y)

    def add_circles(self, shown: list[Any], middle: float, pitch: float, role: str, first: int = 0) -> list[float]:
        """Add a circle for each shown index, and return the heights of those that stand for a value."""
        heights = []
        for k, index in enumerate(shown):
            y = middle + (k - (len(shown) - 1) / 2) * pitch
            if index is ...:
                self.boxes += [Box(Rect.at(0, y + dy, 1.6, 1.6), "dot") for dy in (-3.4, 0, 3.4)]
                continue
            self.circles.append((None if index is None else first + index, y))
            self.boxes.append(Box(Rect.at(0, y, 2 * self.radius, 2 * self.radius), "absent" if index is None else role))
            if index is not None:
                heights.append(y)
        return heights

    def replace_circles(self, signals: list[values.Signal]) -> None:
        """Put a row of numbers in the place of each circle."""
        heights = {index or 0: y for index, y in self.circles}
        rows = values.hstack([values.cells(signal, heights, _PILL_HEIGHT, "pill") for signal in signals])
        self.boxes = [box for box in self.boxes if box.role == "dot"]
        self.add(rows)
        self.half_width = rows.bounds().right

    @property
    def heading_x(self) -> float:
        """Over the circles, or over the middle of a frame that is drawn."""
        return 0 if any(box.role == "bare" for box in self.boxes) and self.radius else self.frame.x

    def add_frame(self, role: str, node: Node) -> None:
        held = Rect.around([*self.bounds().corners, *((0, y) for _, y in self.circles)])
        frame = self.frame = held.grown(_PADDING if role != "bare" else 1, _PADDING)
        self.boxes.append(Box(frame, role, node))
        self.outlet, self.inlets = (frame.right, 0), defaultdict(lambda: (frame.left, 0))

    def add_bias(self, pitch: float) -> None:
        """Add the node that holds the 1 which the next layer's biases multiply."""
        self.bias_y = max(self.circles[-1][1] + pitch + 2, self.frame.bottom + _BIAS + 3)
        square = Rect.at(max(self.half_width - _BIAS, 0), self.bias_y, 2 * _BIAS, 2 * _BIAS)
        self.boxes.append(Box(square, "bias"))
        self.labels += stacked([("small", "1")], square.x, square.y)
        self.labels += stacked([("small", "bias")], square.x, square.bottom + 1, share_above=0)
        if any(box.role == "bare" for box in self.boxes):  # a wire may leave from the foot of the frame
            self.frame = Rect.union([self.frame, self.labels[-1].rect])
            self.boxes = [box._replace(rect=self.frame) if box.role == "bare" else box for box in self.boxes]

    @property
    def bias_outlet(self) -> Point:
        return self.locate((max(self.half_width, _BIAS), self.bias_y or 0))

    def add_heading(self, heading: Heading, side: int = 0, level: float | None = None) -> None:
        """Write the heading on the left (side -1), on the right (1) or on top (0), with the name ending at `level`."""
        captions, frame = heading.name + heading.details, self.frame
        if side:
            self.labels += stacked(captions, frame.x + side * (frame.width / 2 + 5 + widest(captions) / 2), 0)
            self.margin = 4
        else:
            level = frame.top - 4 - height_of(heading.details) if level is None else level
            self.labels += stacked(captions, self.heading_x, level - height_of(heading.name), share_above=0)
        self.add(self.overview, frame.x, self.bounds().top - 5 - self.overview.bounds().height)


def slots(count: int, most: int) -> list[Any]:
    """The indices to show: all of them, or the first and the last few around an Ellipsis, or [None] of none."""
    if count <= most:
        return list(range(count)) or [None]
    return [*range(most // 2), ..., *range(count - most // 2, count)]


def value_count(part: dict[str, Any]) -> int:
    """The number of values that have weights: a layer's size, or an input's or output's size after processing."""
    return part.get("processedSize", part["size"])


def heading_of(graph: nx.MultiDiGraph, node: Node, form: Form) -> Heading:
    """What is written over a group."""
    part = graph.nodes[node]
    if node[0] == "layer":
        functions = [part["transferFcn"]]
        if part["netInputFcn"] != "netsum" and term_count(graph, node) > 1:
            functions.append(part["netInputFcn"])
        notes = wrapped("note", " of ".join(functions), _NAME_WIDTH)
        notes += [("detail", note) for note in weight_notes(graph, node)]
        if (output := graph.nodes.get(("output", node[1]))) and _is_arrows(output):
            notes += processing_notes(output)
    else:
        notes = [] if _is_arrows(part) else processing_notes(part)
        if not _circle_names(part):
            notes = element_names(part, "delay") + notes
    title = part["title"]
    if part.get("repeatsLayer"):
        return Heading([], notes)
    if _is_arrows(part):  # one arrow has the name beside it
        is_said = value_count(part) <= 1 or _DEFAULT_NAME.fullmatch(title)
        return Heading([], notes if is_said else wrapped("delay", title, _NAME_WIDTH) + notes)
    if not form.is_paper:
        return Heading(wrapped("name", title, _NAME_WIDTH), [("size", str(part["size"])), *notes])
    if _DEFAULT_NAME.fullmatch(title):
        word, _, number = title.partition(" ")
        title = word + ("\n" if form.is_narrow else " ") + f"layer {number}"
    if value_count(part) > form.most:
        notes.insert(0, ("note", str(value_count(part))))
    return Heading(wrapped("weight name", title, _NAME_WIDTH), notes)


def _is_arrows(part: dict[str, Any]) -> bool:
    """Whether a node is an output with no sample to show. Its layer's circles then just end in arrows."""
    return part["kind"] == "output" and "signals" not in part


def _names_beside(part: dict[str, Any], shown: list[Any], form: Form) -> dict[int, list[Caption]]:
    """What is written beside each circle of an input or output: the user's name, or else a symbol such as x₁."""
    names = dict(enumerate(_circle_names(part)))
    if not names and part["kind"] != "layer" and "elementNames" not in part:
        is_default = part["name"] == part["kind"].title()
        if form.is_paper and is_default:
            letter, count = "x" if part["kind"] == "input" else "y", value_count(part)
            numbers = {k: str(k + part["origin"]) * (count > 1) for k in shown if isinstance(k, int)}
            return {k: [("size", letter + number.translate(_SUBSCRIPTS))] for k, number in numbers.items()}
        if _is_arrows(part) and value_count(part) <= 1 and not part["repeatsLayer"]:
            return {0: wrapped("delay", part["title"], _NAME_WIDTH)[:2]}
    if not form.is_narrow:
        return {k: [("delay", name)] for k, name in names.items()}
    letters = 13 if part["kind"] == "input" else 11
    return {k: [("small", line) for line in _two_lines(name, letters)] for k, name in names.items()}


def _two_lines(name: str, letters: int) -> list[str]:
    """A name in at most two lines, of about this many letters if it allows. Words stay whole."""
    while len(lines := textwrap.wrap(name, letters, break_long_words=False)) > 2:
        letters += 1
    return lines


def _circle_names(part: dict[str, Any]) -> list[str]:
    """The user's name for each processed value. There are none if the processing mixes elements, as processpca does."""
    if "elementNames" not in part:
        return []
    return [part["elementNames"][row] for row in part["keptRows"] or []]


def _signals_by_circle(part: dict[str, Any]) -> list[values.Signal]:
    """The sample's signals that have a value for each circle, with just those values."""
    signals = []
    for signal in part.get("signals", []) if value_count(part) else []:
        if part["kind"] == "layer" or signal.symbol == "p":
            signals.append(signal)
        elif part["keptRows"] is not None:
            signals.append(signal._replace(values=signal.values[part["keptRows"]]))
    return signals


def _has_image(part: dict[str, Any]) -> bool:
    return any(signal.image is not None for signal in part.get("signals", []))


def node_group(node: Node, part: dict[str, Any], form: Form, pitch: float) -> Group:
    """The circles and frame of an input, a layer or an output, without its heading."""
    is_layer = node[0] == "layer"
    shown = slots(value_count(part), MOST_NAMES if _circle_names(part) or part.get("hasNamedOutput") else form.most)
    radius = 0 if _is_arrows(part) else _ELEMENT if not is_layer else 6.5 if form.is_paper else 8
    group = Group(radius=radius, size=value_count(part), margin=5 if form.is_paper else 9)
    heights = group.add_circles(shown, 0, pitch, "neuron" if is_layer else "element")
    group.boxes = group.boxes if radius else []
    if signals := _signals_by_circle(part):
        group.replace_circles(signals)
    if len(signals) < len(part.get("signals", [])) or len(heights) < part["size"] or _has_image(part):
        group.overview = values.table(part)
    names, side = _names_beside(part, shown, form), -1 if node[0] == "input" else 1
    for index, y in group.circles:
        captions = names.get(index or 0, [])
        for label in stacked(captions, 0, y):
            shift = side * ((group.half_width or radius) + 3 + label.rect.width / 2)
            group.labels.append(label._replace(rect=label.rect.moved(shift, 0)))
    if form.is_paper or form.has_values or not radius:
        group.add_frame("bare", node)
    elif is_layer:
        group.add_frame("layer" if signals else "neurons", node)
    else:
        group.add_frame("named elements" if names or signals else "elements", node)
    if is_layer and not signals:
        plot = transfer_plot(part, 1.25 * radius, 0.875 * radius)
        lines = [line._replace(role=f"fine {line.role}") for line in plot.lines if line.role != "axis"]
        for y in heights:
            group.add(Drawing(lines=lines), 0, y)
    return group


def copy_group(node: Node, title: str, size: int, delays: list[int], form: Form) -> Group:
    """The values of an input or layer where another layer reads them, once for each delay."""
    most = form.most if form.has_values else min(form.most, 7 if len(delays) == 1 else 5)
    group, shown = Group(radius=_COPIED, margin=7), slots(size, most)
    pitch = form.pitch if form.has_values else _COPY_PITCH
    name = wrapped("delay", title, _COPY_NAME_WIDTH)
    taps = slots(len(delays), most if form.has_values else 7 if len(shown) == 1 else 3)
    captions = {tap: _timed(name, delays[tap]) if delays != [0] else name for tap in taps if tap is not ...}
    x = -_COPIED - 5 - max(map(widest, captions.values())) / 2
    length = max(len(shown) * pitch, *map(height_of, captions.values())) + (7 if len(shown) > 1 else 3)
    lengths = [_COPY_PITCH if tap is ... else length for tap in taps]
    for k, tap in enumerate(taps):
        middle = sum(lengths[:k]) + (lengths[k] - sum(lengths)) / 2
        if tap is ...:
            group.add_circles([...], middle, 0, "")
        else:
            group.add_circles(shown, middle, pitch, "delayed" if delays[tap] else "copied", first=tap * size)
            group.labels += stacked(captions[tap], x, middle)
    group.add_frame("bare" if form.has_values else "copy", node)
    return group


def _timed(name: list[Caption], delay: int) -> list[Caption]:
    time = f"(t\N{MINUS SIGN}{delay})" if delay else "(t)"
    joined = [("delay", name[0][1] + time)]
    return joined if len(name) == 1 and len(name[0][1]) <= 6 else [*name, ("delay", time)]
