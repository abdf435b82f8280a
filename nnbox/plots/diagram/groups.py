"""The cards of the neuron style: an upright row of circles under a heading."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from nnbox.plots.diagram.labels import Caption, processing_notes, stacked, widest, wrapped
from nnbox.plots.diagram.shapes import Box, Card, Line, Node, Point, Rect
from nnbox.plots.diagram.symbols import transfer_plot

PITCH = 21.0
_COPY_PITCH = 14.0
_RADII = {"layer": 8.0, "input": 5.5, "output": 5.5, "copy": 4.5}
_PADDING = 4.5
_NAME_WIDTH = 84.0


@dataclass
class Group(Card):
    radius: float = 0
    # The height of each circle, by the row or column of a weight matrix that it is. None stands in for a size of 0.
    circles: dict[int | None, float] = field(default_factory=dict)
    frame: Rect = Rect(0, 0, 0, 0)
    heading: Rect = Rect(0, 0, 0, 0)

    @property
    def ends(self) -> tuple[float, float]:
        """Where the first and the last circle were placed."""
        return self.y + min(self.circles.values()), self.y + max(self.circles.values())

    def rim(self, y: float, towards: Point) -> Point:
        """Where a line leaves the circle at this height."""
        x, y = self.locate((0, y))
        share = self.radius / math.dist((x, y), towards)
        return x + share * (towards[0] - x), y + share * (towards[1] - y)

    def add_outlet(self, is_level: bool) -> None:
        """A wire for all the values leaves sideways, or from the foot where lines leave sideways."""
        if self.outlet != (0, 0):
            return
        if is_level:
            self.outlet = self.frame.right, 0
        else:
            self.outlet = 7, self.frame.bottom + 9
            self.lines.append(Line([(0, self.frame.bottom), (0, self.outlet[1]), self.outlet], "wire"))

    def _add_frame(self, frame: Rect, role: str, node: Node, heading: list[Caption], foot: float) -> None:
        self.boxes.append(Box(frame, role, node))
        self.frame, self.inlets = frame, defaultdict(lambda: (frame.left, 0))
        labels = stacked(heading, frame.x, foot - 4, share_above=1)
        self.heading = Rect.around(corner for label in labels for corner in label.rect.corners)
        self.labels += labels

    def _add_circle(self, index: int | None, y: float, role: str) -> Rect:
        circle = Rect.at(0, y, 2 * self.radius, 2 * self.radius)
        self.circles[index] = y
        self.boxes.append(Box(circle, "absent" if index is None else role))
        return circle

    def _add_ellipsis(self, y: float) -> None:
        self.boxes += [Box(Rect.at(0, y + dy, 1.7, 1.7), "dot") for dy in (-3.8, 0, 3.8)]


def slots(count: int, most: int) -> list[Any]:
    """The indices to show: all of them, or the first and the last few around an Ellipsis, or [None] of none."""
    if count <= most:
        return list(range(count)) or [None]
    return [*range(most // 2), ..., *range(count - most // 2, count)]


def _spread(count: int, pitch: float) -> list[float]:
    return [(k - (count - 1) / 2) * pitch for k in range(count)]


def node_group(node: Node, title: str, part: dict[str, Any], most: int, rows_under_heading: int) -> Group:
    """An input, a layer or an output. An input or output has a circle for each value on the network's side."""
    group, is_layer = Group(radius=_RADII[node[0]]), node[0] == "layer"
    shown = slots(part.get("processedSize", part["size"]), most)
    heights = _spread(len(shown), PITCH)
    plot = transfer_plot(part, Rect.at(0, 0, 10, 7)) if is_layer else None
    if plot:
        plot.lines = [line._replace(role=f"fine {line.role}") for line in plot.lines if line.role != "axis"]
    for index, y in zip(shown, heights, strict=True):
        if index is ...:
            group._add_ellipsis(y)
            continue
        group._add_circle(index, y, "neuron" if is_layer else "element")
        if plot and index is not None:
            group.add(plot, 0, y)

    reach = group.radius + _PADDING
    frame = Rect(-reach, heights[0] - reach, reach, heights[-1] + reach)
    if is_layer:
        functions = [part["transferFcn"], *[part["netInputFcn"]] * (part["netInputFcn"] != "netsum")]
        notes = wrapped("note", ", ".join(functions), _NAME_WIDTH)
    else:
        notes = processing_notes(part)
    heading = [*wrapped("name", title, _NAME_WIDTH), ("size", str(part["size"])), *notes]
    group._add_frame(frame, "group", node, heading, min(frame.top, -(rows_under_heading - 1) / 2 * PITCH - 12.5))
    return group


def copy_group(node: Node, title: str, source: dict[str, Any], most: int) -> Group:
    """The values of an input or layer where another layer reads them, once for each delay."""
    *_, delays, column = node
    group, size = Group(radius=_RADII["copy"], column=column, margin=8), source.get("processedSize", source["size"])
    shown = slots(size, most if len(delays) == 1 else 5)
    taps = slots(len(delays), 7 if len(shown) == 1 else 3)
    times = {tap: ("delay", f"t\N{MINUS SIGN}{delays[tap]}" if delays[tap] else "t") for tap in taps if tap is not ...}
    times = {} if delays == (0,) else times
    # Each row is a tap and an element, or the gap that sets two taps apart.
    gap = 0.5 * _COPY_PITCH if len(shown) > 1 else 0.25 * _COPY_PITCH
    lengths = [_COPY_PITCH * (1 if tap is ... else len(shown)) + gap for tap in taps]
    top = -sum(lengths) / 2
    for tap, length in zip(taps, lengths, strict=True):
        middle, top = top + length / 2, top + length
        if tap is ...:
            group._add_ellipsis(middle)
            continue
        heights = [middle + y for y in _spread(len(shown), _COPY_PITCH)]
        for index, y in zip(shown, heights, strict=True):
            if index is ...:
                group._add_ellipsis(y)
            else:
                group._add_circle(
                    None if index is None else tap * size + index, y, "delayed" if delays[tap] else "copied"
                )
        if times:
            group.labels += stacked([times[tap]], -11 - widest(times.values()) / 2, middle)
            if len(shown) > 1:
                group.lines.append(Line([(-8.5, heights[0] - 3), (-8.5, heights[-1] + 3)], "axis"))
    group._add_frame(
        frame := group.bounds().grown(_PADDING, _PADDING),
        "copy",
        node,
        wrapped("note", title, _NAME_WIDTH),
        frame.top + 2,
    )
    return group
