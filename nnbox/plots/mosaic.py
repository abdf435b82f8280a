"""Reading a user's images, and setting them out in a grid."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.base.arguments import Array, given, numeric, omitted, whole
from nnbox.base.errors import NNBoxError
from nnbox.base.files import PathLike
from nnbox.data.cells import Cell
from nnbox.data.pixels import columns2images, image_size, image_stack, pixel_order
from nnbox.data.signals import read
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import LETTER_WIDTH, note, width_in_letters
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import bare_axes, text_colour

MOST_IMAGES = 1000
_LONGEST_SHAPE = 4  # the ratio of sides past which an "image" is more likely a matrix the wrong way round


class Images:
    """A stack of images or a matrix of pixel columns, of which only those that are shown get folded."""

    def __init__(self, images: Any, name: str, shape: Any, order: str) -> None:
        self.shape, self._order = shape, pixel_order(order)
        is_list = isinstance(images, list | tuple)
        if is_list and images and getattr(images[0], "ndim", 0) == 2:
            images = image_stack(images, name)
        array = read(images, name).stacked() if isinstance(images, Cell) else numeric(images, name)
        size = None if omitted(shape) else image_size(shape, "shape")
        if array.ndim == 1 or (array.ndim == 2 and len(array) == 1):
            array = array.reshape(-1, 1)
        elif array.ndim != 2 or array.shape == size or (size is None and _is_one_image(array)):
            array = image_stack(array, name)
            rows, columns = array.shape[:2]
            if (rows, columns) != size and (size or max(rows / columns, columns / rows) > _LONGEST_SHAPE):
                raise NNBoxError(
                    f"{name} would be images of {rows}x{columns} pixels. Give rows x columns x N images, or pixels x N "
                    "columns, and shape=(rows, columns) unless they are square. For N images in rows, pass "
                    f"np.moveaxis({name}, 0, -1)."
                )
        self._array, self.count = array, array.shape[-1]

    def __getitem__(self, chosen: Any) -> Array:
        part = self._array[..., chosen]
        return part.astype(float) if part.ndim == 3 else columns2images(part, self.shape, self._order)


def _is_one_image(matrix: Array) -> bool:
    rows, columns = matrix.shape
    return columns > 1 and (rows == columns or math.isqrt(rows) ** 2 != rows)


def grey_scale(stack: Array) -> dict[str, Any]:
    """One scale for all the images, from black at 0 to white at 1, or wider where the pixels need it."""
    known = stack[np.isfinite(stack)]
    return {"cmap": colormaps["gray"], "vmin": known.min(initial=0), "vmax": known.max(initial=1)}


def draw_grid(
    place: tuple[Axes | None, PathLike | None, str],  # the first arguments of a Canvas
    stack: Array,
    captions: Sequence[str],
    title: str,
    columns: Any,
    look: dict[str, Any],
) -> Figure:
    """Draw all the images in one axes, which is much quicker than an axes for each. An image is 1 unit wide."""
    height, count = stack.shape[0] / stack.shape[1], stack.shape[2]
    usual = 6 if count <= 6 else 5 if count <= 25 else max(10, math.ceil(math.sqrt(count)))
    columns = max(min(whole(given(columns, usual), "columns", low=1), count), 1)
    rows, inches = max(math.ceil(count / columns), 1), np.clip(7.5 / columns, 0.45, 1.25 if count > 1 else 2.6)
    widest = max(map(width_in_letters, captions), default=0)
    letters = min(0.135 / inches, 0.22, 1.08 / (LETTER_WIDTH * max(widest, 1)))
    above = 1.3 * letters * max(caption.count("\n") + 1 for caption in captions) + 0.03 if widest else 0
    across, down = 1.1, height + above + 0.1
    size = max(columns * across * inches + 0.1, 0.1 * len(title), 2), rows * down * inches + (0.45 if title else 0.1)

    with Canvas(*place, size) as canvas:
        ax = canvas.ax
        bare_axes(ax, title, (-0.05, columns * across - 0.05), (rows * down - above - 0.05, -above - 0.05))
        for k in range(count):
            left, top = k % columns * across, k // columns * down
            ax.imshow(stack[..., k], extent=(left, left + 1, top + height, top), interpolation="nearest", **look)
            if captions:
                ScaledText(ax, left + 0.5, top - 0.03, captions[k], letters, 12, va="bottom", colour=text_colour(ax))
        if not count:
            note(ax, "No images to show")
    return canvas.figure


def shown_count(count: Any, total: int) -> int:
    return min(whole(count, "count", 1, MOST_IMAGES), total)
