"""What a diagram is made of. Lengths are in points, x runs to the right and y runs down."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

Point = tuple[float, float]
Span = tuple[float, float]  # from a top to a bottom
Node = tuple[Any, ...]  # starts with its kind, as in ("layer", 0)
Link = tuple[Node, Node]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def at(cls, x: float, y: float, width: float, height: float) -> Self:
        """The rectangle with its centre at (x, y)."""
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @classmethod
    def around(cls, points: Sequence[Point]) -> Self:
        xs, ys = [x for x, _ in points], [y for _, y in points]
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def union(cls, rects: Sequence["Rect"]) -> Self:
        left, top = min([rect.left for rect in rects]), min([rect.top for rect in rects])
        return cls(left, top, max([rect.right for rect in rects]), max([rect.bottom for rect in rects]))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def corners(self) -> list[Point]:
        return [(self.left, self.top), (self.right, self.top), (self.right, self.bottom), (self.left, self.bottom)]

    def overlaps(self, other: "Rect") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def grown(self, dx: float, dy: float) -> "Rect":
        return Rect(self.left - dx, self.top - dy, self.right + dx, self.bottom + dy)

    def moved(self, dx: float, dy: float) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)


ORIGIN = Rect(0, 0, 0, 0)


class Box(NamedTuple):
    """A filled shape. Here and below, `painting` gives each role its look."""

    rect: Rect
    role: str
    node: Node | None = None  # which this box stands for
    is_greyed: bool = False
    fill: str | None = None  # in place of its role's
    pixels: Any = None  # rows x columns x RGBA, stretched to fill it


class Label(NamedTuple):
    """One line of text."""

    rect: Rect
    role: str
    text: str
    is_greyed: bool = False


class Line(NamedTuple):
    points: list[Point]
    role: str
    arrow: bool = False
    link: Link | None = None  # which this line stands for
    strength: float = 0  # of a single weight, from -1 to 1
    is_greyed: bool = False


@dataclass
class Drawing:
    boxes: list[Box] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    def add(self, other: "Drawing", dx: float = 0, dy: float = 0) -> None:
        self.boxes += [Box(box.rect.moved(dx, dy), *box[1:]) for box in other.boxes]
        self.labels += [Label(label.rect.moved(dx, dy), *label[1:]) for label in other.labels]
        self.lines += [Line([(x + dx, y + dy) for x, y in line.points], *line[1:]) for line in other.lines]

    def grey_out(self) -> None:
        self.boxes = [box._replace(is_greyed=True) for box in self.boxes]
        self.labels = [label._replace(is_greyed=True) for label in self.labels]
        self.lines = [line._replace(is_greyed=True) for line in self.lines]

    def grey_lines_into(self, nodes: set[Node]) -> None:
        """Grey the lines that end at these nodes, except that a loop which cannot run keeps its warning colour."""
        self.lines = [
            line._replace(is_greyed=True) if line.link and line.link[1] in nodes and line.role != "fault" else line
            for line in self.lines
        ]

    def bounds(self) -> Rect:
        rects = [box.rect for box in self.boxes] + [label.rect for label in self.labels]
        if self.lines:
            rects.append(Rect.around([point for line in self.lines for point in line.points]))
        return Rect.union(rects or [ORIGIN])


@dataclass
class Card(Drawing):
    """The picture of one node, drawn around its own origin, which the layout then puts at (x, y)."""

    outlet: Point = (0, 0)  # where its wires set off to the right
    lead: list[Point] = field(default_factory=list)  # their way to the outlet, if they start elsewhere
    inlets: dict[Node, Point] = field(default_factory=dict)  # by the node that the wire comes from
    open_inlets: set[Node] = field(default_factory=set)  # where the wire goes on inside the card, so has no arrow
    drops: dict[Node, float] = field(default_factory=dict)  # the heights from which wires drop or rise to an inlet
    part: str = ""  # the part of a joined network that it belongs to
    part_area: Rect | None = None  # what that part's frame must hold
    margin: float = 12  # kept free above and below
    column: int = 0
    x: float = 0
    y: float = math.nan

    @cached_property
    def extent(self) -> Rect:
        """The room that the finished card takes, around its origin."""
        return self.bounds().grown(0, self.margin)

    @property
    def span(self) -> Span:
        """The heights that it takes in its column."""
        return self.y + self.extent.top, self.y + self.extent.bottom

    def kept_from(self, taken: Iterable[Span]) -> list[Span]:
        """The heights at which its origin cannot be, because it would then reach into one of these spans."""
        return [(top - self.extent.bottom, bottom - self.extent.top) for top, bottom in taken]

    def locate(self, point: Point) -> Point:
        return self.x + point[0], self.y + point[1]
