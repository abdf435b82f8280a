"""Hinton diagrams of one weight matrix, with or without its biases."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from nnbox.base.arguments import Array, matrix, number, omitted, positive
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.model.properties import NetworkProperties
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import drawable, first_number
from nnbox.plots.style import FAINT, GREY, NEGATIVE, PAPER, POSITIVE, add_polygons, legend, round_ticks, style_axes

_MOST_SQUARES = 250_000
_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def hintonw(
    W: Any, maxw: Any = None, minw: Any = None, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot each weight as a square whose area is its size: blue above 0 and red below.

    A size of `maxw` or more fills its cell, and one below `minw` is left out. They default to the largest size and
    a hundredth of `maxw`.

    >>> figure = nn.hintonw(nn.rands(4, 5))
    """
    return _diagram(_weights(W), False, maxw, minw, first_number(origin), ax, file)


def hintonwb(
    W: Any,
    b: Any,
    maxw: Any = None,
    minw: Any = None,
    *,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot weights as `hintonw` does, with each neuron's bias in a column on the left.

    >>> figure = nn.hintonwb(nn.rands(4, 5), nn.rands(4, 1))
    """
    weights, biases = _weights(W), matrix(b, "b")
    if biases.size != len(weights) or min(biases.shape) != 1:
        raise NNBoxError(f"b needs one bias for each of the {len(weights)} rows of W, but it is {dims(biases.shape)}.")
    return _diagram(np.column_stack([biases.ravel(), weights]), True, maxw, minw, first_number(origin), ax, file)


def _weights(W: Any) -> Array:
    if isinstance(W, NetworkProperties):
        raise NNBoxError("W must be one matrix, such as net.IW[0, 0]. For a whole network, call nn.plotwb(net).")
    weights = matrix(W, "W")
    if not weights.size:
        raise NNBoxError("W is empty. Train the network, or call nn.configure, first.")
    if weights.size > _MOST_SQUARES:
        raise NNBoxError(
            f"W is {dims(weights.shape)}, past the limit of {_MOST_SQUARES:,} squares. Try nn.plotwb(net)."
        )
    return weights


def _diagram(
    values: Array, has_bias: bool, maxw: Any, minw: Any, origin: int, ax: Axes | None, file: PathLike | None
) -> Figure:
    sizes = abs(drawable(values))
    largest = np.nanmax(sizes, initial=0) if omitted(maxw) else positive(maxw, "maxw")
    smallest = largest / 100 if omitted(minw) else number(minw, "minw", 0)
    rows, columns = np.nonzero((sizes >= smallest) & (sizes > 0))
    sides = 0.9 * np.sqrt(np.minimum(sizes[rows, columns] / largest, 1))
    first = origin - 1 if has_bias else origin
    centres = np.column_stack([columns + first, rows + origin])
    height, width = values.shape
    cell = min(0.55, 9 / width, 6.5 / height)
    size = max(cell * width + 0.9, 4.8), max(cell * height, 0.8) + 1.4

    with Canvas(ax, file, "Hinton Diagram", size) as canvas:
        ax = canvas.ax
        draw_squares(ax, centres, sides, values[rows, columns], "Weights")
        style_axes(ax, "Weights and Biases" if has_bias else "Weights", "Input", "Neuron", grid="")
        ax.set(xlim=(first - 0.5, first + width - 0.5), ylim=(origin + height - 0.5, origin - 0.5), facecolor=FAINT)
        # Square cells would leave a very long matrix too thin to see.
        ax.set_aspect("equal" if max(values.shape) <= 20 * min(values.shape) else "auto")
        ax.yaxis.set_major_locator(round_ticks(integer=True, min_n_ticks=1))
        numbered = round_ticks(10, integer=True, min_n_ticks=1).tick_values(0, first + width - 0.6)
        ticks = {round(k): f"{k:.0f}" for k in numbered if origin <= k < first + width}
        if has_bias:
            ax.axvline(first + 0.5, color=PAPER, linewidth=min(3, 10 * cell))
            ticks = {k: name for k, name in ticks.items() if k > origin or width < 30} | {first: "b"}
        ax.set_xticks(list(ticks), list(ticks.values()))
        below = ax.transAxes + ScaledTranslation(0, -0.45, canvas.figure.dpi_scale_trans)
        sign_legend(ax, f"Full square: {largest:.3g}", bbox_transform=below)
    return canvas.figure


def draw_squares(ax: Axes, centres: Array, sides: Array, values: Array, label: str) -> None:
    squares = centres[:, None] + sides[:, None, None] * _CORNERS
    colours = np.where(values[:, None] < 0, to_rgba(NEGATIVE), to_rgba(POSITIVE))
    add_polygons(ax, squares, label, facecolors=colours, linewidths=0, snap=False, rasterized=len(values) > 5000)


def sign_legend(ax: Axes, scale: str, **options: Any) -> None:
    keys = (POSITIVE, "Positive"), (NEGATIVE, "Negative"), (GREY, scale)
    entries: list[Any] = [(Patch(color=colour), name) for colour, name in keys if name]
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, handlelength=0.7, **options)
