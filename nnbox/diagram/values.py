"""A sample's values on a diagram: numbers where they are few, shades where they are many, and images."""

import math
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgba

from nnbox.analysis.sample import Sample
from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError
from nnbox.data.pixels import columns2images, image_size, pixel_order
from nnbox.diagram.labels import number_text, stacked, widest, width_of
from nnbox.diagram.shapes import Box, Drawing, Rect
from nnbox.plots.naming import parts_of
from nnbox.plots.style import GREEN, PAPER, SIGNED, YELLOW

MOST_NUMBERS = 12  # in one column
_BACKWARD = LinearSegmentedColormap.from_list("backward", ["#3d1f73", "#8a5fc7", PAPER, GREEN, "#004d38"])
_GREYS = LinearSegmentedColormap.from_list("greys", ["black", PAPER])
_SMALLEST_IMAGE = 64  # pixels; a smaller input with a square size is seldom one
_CELL_WIDTH, _CELL_HEIGHT, _IMAGE_SIDE, _GAP = 28.0, 11.0, 62.0, 3.0
_PAST_DARKEST = 1.5  # the ends of the colour maps are too dark to tell apart
_MEANINGS = {
    "x": "input",
    "p": "scaled input",
    "n": "net input",
    "a": "activation",
    "y": "output",
    "t": "target",
    "e": "error, t \N{MINUS SIGN} y",
    "s": "sensitivity",
}


class Signal(NamedTuple):
    """One vector of a node, such as its net input."""

    symbol: str
    values: Array
    image: Array | None = None

    @property
    def runs_back(self) -> bool:
        return self.symbol in ("e", "s")

    @property
    def heading(self) -> str:
        return f"\N{LEFTWARDS ARROW}{self.symbol}" if self.runs_back else self.symbol

    @property
    def largest(self) -> float:
        return float(abs(self.values[np.isfinite(self.values)]).max(initial=0))

    def colours(self, values: Array, full: float) -> Array:
        """White for 0, and darkest for a size of `full`."""
        shares = values / (full or 1) / 2 + 0.5
        return _marking_nan(values, (_BACKWARD if self.runs_back else SIGNED)(shares))


def _marking_nan(values: Array, colours: Any) -> Array:
    return np.where(np.isnan(values)[..., None], to_rgba(YELLOW), colours)


def attach(graph: nx.MultiDiGraph, sample: Sample, performFcn: str, shape: Any, order: str) -> None:
    """Give each node its `signals`."""
    folds, order = _image_shapes(sample, shape), pixel_order(order)
    back = sample.derivatives
    vectors = {
        "input": {"x": sample.x, "p": sample.p},
        "layer": {"n": sample.n, "a": sample.a, "s": back.dn if back else []},
        "output": {"y": sample.y, "t": sample.t, "e": sample.e},
    }
    for kind, by_symbol in vectors.items():
        for k, part in enumerate(parts_of(graph, kind)):
            own = {symbol: columns[k][:, 0] for symbol, columns in by_symbol.items() if columns}
            if kind == "input" and np.array_equal(own["x"], own["p"], equal_nan=True):
                del own["p"]
            part["signals"] = []
            for symbol, values in own.items():
                is_image = kind != "layer" and len(values) == part["size"] and len(values) in folds
                image = columns2images(values, folds[len(values)], order) if is_image else None
                part["signals"].append(Signal(symbol, values, image))
    if back:
        graph.graph["performance"] = performFcn, back.perf


def _image_shapes(sample: Sample, shape: Any) -> dict[int, tuple[int, int]]:
    """The rows and columns of an image, by its number of pixels."""
    if omitted(shape):
        sides = {len(x): math.isqrt(len(x)) for x in sample.x}
        return {size: (side, side) for size, side in sides.items() if side**2 == size >= _SMALLEST_IMAGE}
    rows, columns = image_size(shape, "shape")
    if rows * columns not in (sizes := [len(values) for values in sample.x + sample.y]):
        raise NNBoxError(f"shape makes {rows * columns} pixels, but the inputs and outputs have the sizes {sizes}.")
    return {rows * columns: (rows, columns)}


def cells(signal: Signal, heights: dict[int, float], height: float = _CELL_HEIGHT, role: str = "cell") -> Drawing:
    """A tinted cell with a number for each of some elements, at its height, under the signal's heading."""
    captions = {index: ("small", number_text(signal.values[index])) for index in heights}
    width, column = max(_CELL_WIDTH, widest(captions.values()) + height / 2), Drawing()
    # Tints stay light enough for their numbers. Forward values are seldom much above 1, so small ones look small.
    full = 3.5 * (signal.largest if signal.runs_back else max(signal.largest, 1))
    fills = signal.colours(np.clip(signal.values[list(heights)], -full / 3.5, full / 3.5), full)
    for (index, y), fill in zip(heights.items(), fills.tolist(), strict=True):
        column.boxes.append(Box(Rect.at(0, y, width, height), role, fill=to_hex(fill)))
        column.labels += stacked([captions[index]], 0, y)
    column.labels += stacked([("small name", signal.heading)], 0, min(heights.values()) - height / 2 - 1, 1)
    return column


def _shades(signal: Signal, height: float) -> Drawing:
    """An image, or a strip that runs down and is folded into columns if it is long, over its range."""
    known = signal.values[np.isfinite(signal.values)]
    low, high = (known.min(), known.max()) if len(known) else (math.nan, math.nan)
    if signal.image is None:
        across = math.ceil(math.sqrt(len(signal.values) / 30))
        pixels: Array = np.zeros((across * math.ceil(len(signal.values) / across), 4))
        pixels[: len(signal.values)] = signal.colours(signal.values, _PAST_DARKEST * signal.largest)
        pixels, width = pixels.reshape(across, -1, 4).transpose(1, 0, 2), _CELL_WIDTH
    else:
        height, width = (_IMAGE_SIDE * side / max(signal.image.shape) for side in signal.image.shape)
        if signal.runs_back:
            pixels = signal.colours(signal.image, _PAST_DARKEST * signal.largest)
        else:
            pixels = _marking_nan(signal.image, _GREYS((signal.image - low) / (high - low or 1)))
    strip = Drawing([Box(Rect(-width / 2, 0, width / 2, height), "shades", pixels=pixels)])
    strip.labels += stacked([("small name", signal.heading)], 0, -1, share_above=1)
    ends = stacked([("detail", number_text(low)), ("detail", f"to {number_text(high)}")], 0, height + 1, share_above=0)
    strip.labels += [label._replace(rect=label.rect.grown(1.5, 0)) for label in ends]
    return strip


def hstack(columns: list[Drawing]) -> Drawing:
    """The columns in a row that is centred on x = 0."""
    row, widths = Drawing(), [column.bounds().width + _GAP for column in columns]
    for k, column in enumerate(columns):
        row.add(column, sum(widths[:k]) + (widths[k] - sum(widths)) / 2 - column.bounds().x)
    return row


def _is_numbered(signal: Signal, most: int) -> bool:
    return signal.image is None and len(signal.values) <= most


def names_elements(part: dict[str, Any], most: int = MOST_NUMBERS) -> bool:
    """Whether a node's table has a row for each element, beside which its name can stand."""
    return "signals" in part and _is_numbered(part["signals"][0], most)


def table(part: dict[str, Any], most: int = MOST_NUMBERS) -> Drawing:
    """All the signals of a node, hanging from the origin. It is empty if the diagram has no sample."""
    columns, length = [], 0
    for signal in part.get("signals", []):
        if not _is_numbered(signal, most):
            columns.append(_shades(signal, min(_IMAGE_SIDE, most * _CELL_HEIGHT)))
            continue
        heights = {index: (index + 0.5) * _CELL_HEIGHT for index in range(len(signal.values))}
        # A processed input with other rows gets numbers of its own.
        names = part.get("elementNames") if not columns else None
        if len(heights) != length and (names or len(heights) > 1):
            columns.append(_row_names(names or [str(index + part["origin"]) for index in heights]))
        length = len(heights)
        if heights:
            columns.append(cells(signal, heights))
    row, hung = hstack(columns), Drawing()
    hung.add(row, 0, -row.bounds().top)
    return hung


def _row_names(names: list[str]) -> Drawing:
    column = Drawing()
    for row, name in enumerate(names):
        column.labels += stacked([("detail", name)], -width_of("detail", name) / 2, (row + 0.5) * _CELL_HEIGHT)
    return column


def key_entries(graph: nx.MultiDiGraph) -> list[tuple[Drawing, str]]:
    """What the letters and the colours mean."""
    signals = [signal for _, own in graph.nodes(data="signals", default=[]) for signal in own]
    meanings, entries = dict(_MEANINGS), []
    if "performance" in graph.graph:
        function, perf = graph.graph["performance"]
        meanings["s"] += f", ∂F/∂n, for F = {function} = {number_text(perf)}"
    by_symbol = {signal.symbol: signal for signal in signals}
    for symbol, meaning in meanings.items():
        if symbol in by_symbol:
            entries.append((Drawing(labels=stacked([("small name", by_symbol[symbol].heading)], 0, 0)), meaning))
    for symbol, meaning in ("a", "\N{MINUS SIGN} to +, forward"), ("s", "\N{MINUS SIGN} to +, flowing back"):
        if symbol in by_symbol:
            ramp = by_symbol[symbol].colours(np.linspace(-1, 1, 9)[None], _PAST_DARKEST)
            entries.append((Drawing([Box(Rect.at(0, 0, 36, 7), "shades", pixels=ramp)]), meaning))
    if any(np.isnan(signal.values).any() for signal in signals):
        entries.append((Drawing([Box(Rect.at(0, 0, 11, 11), "cell", fill=YELLOW)]), "NaN"))
    return entries
