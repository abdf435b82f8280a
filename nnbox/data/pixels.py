"""Images as arrays: their grey levels, and the way between an image and a column of pixels."""

import math
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, choice, numeric, omitted, wholes
from nnbox.base.errors import NNBoxError, counted, dims


def images2columns(images: ArrayLike, order: str = "C") -> Array:
    """Unfold rows x columns x N images into a pixels x N matrix. One image gives one column.

    A column runs through its image row by row; `order="F"` stacks the image's columns, as MATLAB does.

    >>> nn.images2columns([[1, 2], [3, 4]]).T
    array([[1., 2., 3., 4.]])
    >>> nn.images2columns([[1, 2], [3, 4]], order="F").T
    array([[1., 3., 2., 4.]])
    """
    stack = image_stack(images, "images")
    rows, columns, count = stack.shape
    return stack.reshape(rows * columns, count, order=pixel_order(order)).astype(float)


def columns2images(x: ArrayLike, shape: ArrayLike | None = None, order: str = "C") -> Array:
    """Fold a pixels x N matrix into rows x columns x N images. A 1-D array gives one 2-D image.

    The images are square unless `shape=(rows, columns)` says otherwise. `order` is that of `images2columns`.

    >>> nn.columns2images([1, 2, 3, 4, 5, 6], shape=(2, 3))
    array([[1., 2., 3.],
           [4., 5., 6.]])
    >>> nn.columns2images(np.zeros((784, 5))).shape
    (28, 28, 5)
    """
    x = numeric(x, "x")
    if x.ndim not in (1, 2):
        raise NNBoxError(f"x must hold one image per column, as pixels x N, but it has {x.ndim} dimensions.")
    rows, columns = (math.isqrt(len(x)),) * 2 if omitted(shape) else image_size(shape, "shape")
    if rows * columns != len(x):
        wanted = "a square" if omitted(shape) else f"a {rows}x{columns}"
        raise NNBoxError(
            f"A column of x has {counted(len(x), 'pixel')}, which cannot fill {wanted} image. "
            "Give the right shape=(rows, columns), or pass x.T if the images are its rows."
        )
    return x.reshape(rows, columns, *x.shape[1:], order=pixel_order(order)).astype(float)


def pixel_order(order: Any) -> Literal["C", "F"]:
    """The checked `order` argument of a function that folds or unfolds images."""
    return cast(Literal["C", "F"], choice(order, "order", ("C", "F")))


def image_size(value: Any, name: str) -> tuple[int, int]:
    """The rows and columns of an image."""
    size = wholes(value, name, low=1)
    if len(size) != 2:
        raise NNBoxError(f"{name} must be (rows, columns), not {value!r}.")
    return size[0], size[1]


def image_stack(images: Any, name: str) -> Array:
    """One image, a stack, or a list of arrays, as rows x columns x N in the type they came in."""
    if isinstance(images, list | tuple) and images and getattr(images[0], "ndim", 0) == 2:
        return np.moveaxis(numeric(images, name), 0, -1)
    stack = numeric(images, name)
    if stack.ndim not in (2, 3) or 0 in stack.shape[:2]:
        raise NNBoxError(
            f"{name} must be one image or a rows x columns x N stack, not of shape ({dims(stack.shape)}). "
            "nn.columns2images folds columns of pixels into images."
        )
    return np.atleast_3d(stack)


def grey_levels(pixels: Array, name: str) -> Array:
    """Pixels as floats from 0 (black) to 1 (white). 8-bit and 16-bit ones are scaled by their range."""
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return pixels / np.iinfo(pixels.dtype).max
    if pixels.size and not 0 <= pixels.min() <= pixels.max() <= 1:
        raise NNBoxError(
            f"{name} must hold grey levels from 0 to 1, not from {pixels.min():g} to {pixels.max():g}. "
            "Divide values that run from 0 to 255 by 255."
        )
    return pixels.astype(float, copy=False)
