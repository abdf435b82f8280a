"""The Hinton diagram of a network's weights and biases."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.model.properties import network_of
from nnbox.model.structure import weights_and_biases
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import LETTER_WIDTH, drawable, weight_name
from nnbox.plots.hinton import draw_squares, sign_legend
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import FAINT, GREY, RULE, SIGNED, bare_axes, text_colour

# Lengths are in inches, in a figure of the diagram's own size.
_LETTERS, _HEADING, _GAP, _WIDTH = 0.12, 0.4, 0.14, 7.5
_MOST_SQUARES = 64  # along one side of a matrix; a larger one is drawn as an image


class _Block(NamedTuple):
    name: str
    values: Array
    width: float
    height: float

    @property
    def is_image(self) -> bool:
        return max(self.values.shape) > _MOST_SQUARES

    @property
    def room(self) -> float:
        """The width that the block takes in a line, with its heading and the gap after it."""
        return max(self.width, max(len(self.name), 14 if self.is_image else 0) * _LETTERS * LETTER_WIDTH * 0.9) + _GAP


def plotwb(net: Any, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot every weight and bias as a square whose area is its size: blue above 0 and red below.

    A matrix has a row for each neuron. One with more than 64 rows or columns is drawn as an image instead, with its
    own colour scale in its heading. A tied matrix is drawn once, and plain wires and constants not at all.
    `origin=1` numbers the names from 1.

    >>> figure = nn.plotwb(nn.configure(nn.fitnet(5), *nn.bodyfat_dataset()))
    """
    parts = [part for part in weights_and_biases(network_of(net)) if part.own_values.size]
    if not parts:
        raise NNBoxError("The network has no weights yet. Train it, or call nn.configure, first.")
    parts.sort(key=lambda part: (part.index, part.key.cell == "biases"))
    longest = min(max(max(part.values.shape) for part in parts), _MOST_SQUARES)
    cell = float(np.clip(3.2 / longest, 0.075, 0.3))
    layers = defaultdict(list)
    for part in parts:
        height, width = cell * np.minimum(part.values.shape, _MOST_SQUARES)
        layers[part.index].append(_Block(weight_name(part, origin), drawable(part.values), width, height))
    placed, (width, height) = _flow(list(layers.values()))
    sizes = [np.nanmax(abs(block.values), initial=0) for block, *_ in placed if not block.is_image]
    largest = max(sizes, default=0)

    with Canvas(ax, file, "Weights and Biases (plotwb)", (max(width + 0.3, 4.6), height + 0.85)) as canvas:
        ax = canvas.ax
        for block, left, top in placed:
            _draw_block(ax, block, left, top, cell, largest or 1)
        bare_axes(ax, "Weights and Biases", (-0.03, width), (height, 0))
        sign_legend(ax, f"Largest square: {largest:.3g}" if sizes else "")
    return canvas.figure


def _flow(layers: list[list[_Block]]) -> tuple[list[tuple[_Block, float, float]], tuple[float, float]]:
    """Set the blocks like words in lines, keeping a layer's together. Returns their corners, and the whole size."""
    area = sum(block.room * (block.height + _HEADING) for blocks in layers for block in blocks)
    line = max(_WIDTH, 1.4 * math.sqrt(area))
    placed, left, top, bottom, width = [], 0.0, 0.0, 0.0, 0.0
    for blocks in layers:
        for block in blocks:
            needed = sum(each.room for each in blocks) if block is blocks[0] else block.room
            if left and left + needed > line:
                left, top = 0.0, bottom
            placed.append((block, left, top + _HEADING))
            left, bottom = left + block.room, max(bottom, top + _HEADING + block.height + _GAP)
            width = max(width, left - _GAP + 0.03)
        left += 2 * _GAP
    return placed, (width, bottom - _GAP / 2)


def _draw_block(ax: Axes, block: _Block, left: float, top: float, cell: float, largest: float) -> None:
    values, detail = np.nan_to_num(block.values), dims(block.values.shape)
    box = Rectangle((left, top), block.width, block.height, facecolor=FAINT, edgecolor=RULE, linewidth=0.5, zorder=-1)
    ax.add_artist(box)  # add_patch would take a millisecond to update the limits
    if block.is_image:
        limit = float(np.quantile(abs(values), 0.995) or abs(values).max() or 1)
        extent = left, left + block.width, top + block.height, top
        ax.imshow(values, cmap=SIGNED, vmin=-limit, vmax=limit, extent=extent, interpolation="nearest")
        detail += f", ±{limit:.2g}"
    else:
        rows, columns = np.indices(values.shape).reshape(2, -1)
        centres = np.column_stack([left + cell * (columns + 0.5), top + cell * (rows + 0.5)])
        sides = 0.9 * cell * np.sqrt(abs(values.ravel()) / largest)
        draw_squares(ax, centres, sides, values.ravel(), block.name)
    ScaledText(ax, left, top - 0.27, block.name, _LETTERS, 14, ha="left", colour=text_colour(ax))
    ScaledText(ax, left, top - 0.11, detail, 0.85 * _LETTERS, 12, ha="left", colour=GREY)
