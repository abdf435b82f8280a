"""Preparing images for a network: thresholds, resizing, grid features, and one's own handwriting."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from nnbox.base.arguments import Array, choice, number, numeric, omitted, positive, whole
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike, user_path
from nnbox.data.pixels import grey_levels, image_size, image_stack, images2columns
from nnbox.datasets.handwriting import mnist_style
from nnbox.datasets.imagefiles import read_grey, to_grey

MAX_PIXELS = 10**9  # the limit for one stack of images, which then takes 8 GB
_BATCH_VALUES = 2**16  # so that the work stays in the cache
METHODS = {
    "bicubic": Image.Resampling.BICUBIC,
    "bilinear": Image.Resampling.BILINEAR,
    "nearest": Image.Resampling.NEAREST,
    "box": Image.Resampling.BOX,
}


def graythresh(images: ArrayLike) -> Any:
    """Otsu's threshold in [0, 1]: the one of 256 grey levels that best parts dark pixels from light ones.

    One image gives a number, and a rows x columns x N stack gives one for each image. Where several levels
    do equally well, the result is their mean; an image of a single grey gives 0.

    >>> nn.graythresh([[0.0, 0.2], [0.8, 1.0]]).round(3)
    np.float64(0.498)
    """
    stack = image_stack(images, "images")
    batch = max(1, _BATCH_VALUES // max(stack.shape[0] * stack.shape[1], 256))
    levels = np.empty(stack.shape[2])
    for start in range(0, len(levels), batch):
        levels[start : start + batch] = _otsu(stack[:, :, start : start + batch])
    return levels[0] if np.ndim(images) == 2 else levels


def imbinarize(images: ArrayLike, threshold: ArrayLike | None = None) -> Array:
    """True where a pixel is lighter than the threshold, by default each image's own `graythresh`.

    >>> nn.imbinarize([[0.0, 0.2], [0.8, 1.0]])
    array([[False, False],
           [ True,  True]])
    """
    stack = grey_levels(image_stack(images, "images"), "images")
    if omitted(threshold):
        threshold = graythresh(stack)
    levels = [number(level, "threshold", 0, 1) for level in numeric(threshold, "threshold").flat]
    if len(levels) not in (1, stack.shape[2]):
        raise NNBoxError(f"threshold must be one number, or one for each image, not {len(levels)} numbers.")
    return _shaped_like(images, stack > np.array(levels))


def imresize(images: ArrayLike, size: ArrayLike, method: str = "bicubic") -> Array:
    """Resize one image, or each of a rows x columns x N stack, to (rows, columns) or by a factor.

    `method` is "bicubic", "bilinear", "nearest" or "box". The result keeps the type of a bool, uint8 or
    uint16 image, and never leaves the range of the image's own values.

    >>> nn.imresize(np.ones((28, 28, 3)), (70, 50)).shape
    (70, 50, 3)
    >>> nn.imresize([[0, 1]], 2, "nearest")
    array([[0., 0., 1., 1.],
           [0., 0., 1., 1.]])
    """
    stack = image_stack(images, "images")
    resampling = METHODS[choice(method, "method", tuple(METHODS))]
    if np.size(size) == 1:
        scale = positive(size, "size")
        size = np.ceil(np.round(scale * np.array(stack.shape[:2]), 9))  # as 1.1 * 50 is a little above 55
    rows, columns = image_size(size, "size")
    if math.prod(shape := (rows, columns, stack.shape[2])) > MAX_PIXELS:
        raise NNBoxError(f"Images of {dims(shape)} would pass the limit of {MAX_PIXELS:,} pixels.")
    stepped = stack.dtype in (bool, np.uint8, np.uint16)
    resized = np.empty((stack.shape[2], rows, columns), stack.dtype if stepped else float)
    lowest, highest = stack.min(axis=(0, 1)), stack.max(axis=(0, 1))
    for index in range(len(resized)):
        pixels = Image.fromarray(stack[:, :, index].astype(np.float32)).resize((columns, rows), resampling)
        values = np.asarray(pixels, float).clip(lowest[index], highest[index])
        resized[index] = values.round() if stepped else values
    return _shaped_like(images, np.moveaxis(resized, 0, -1))


def gridFeatures(images: ArrayLike, size: ArrayLike = (70, 50), box: int = 10) -> Array:
    """Describe each image by how dark it is in each box of a grid: 35 x N features by default.

    An image is binarised at Otsu's threshold, resized to `size` and cut into squares of `box` pixels a side.
    A feature is 1 minus the share of white pixels in its square. The squares are listed row by row.

    >>> top_half_white = np.repeat([[1], [0]], 14, axis=0) * np.ones((28, 28))
    >>> nn.gridFeatures(top_half_white)[::5, 0]
    array([0. , 0. , 0. , 0.5, 1. , 1. , 1. ])
    """
    rows, columns = image_size(size, "size")
    box = whole(box, "box", low=1)
    if rows % box or columns % box:
        raise NNBoxError(f"Boxes of {box}x{box} pixels do not fill {rows}x{columns}. Change size or box.")
    white = imresize(imbinarize(image_stack(images, "images")), (rows, columns))
    boxes = white.reshape(rows // box, box, columns // box, box, white.shape[2])
    return images2columns(1 - boxes.mean(axis=(1, 3)))


def digitFromPicture(picture: PathLike | Image.Image | ArrayLike, order: str = "C") -> Array:
    """Turn a photo, scan or drawing of one digit into a 784 x 1 column like MNIST's.

    The digit may be dark on light or light on dark, of any size and anywhere on unevenly lit, unruled paper.
    It comes out white on black, as bold as MNIST's, 20 pixels long and centred by its mass in 28 x 28.

    Args:
        picture: The path of an image file, a Pillow image, or an array: rows x columns, or with a third axis
            of RGB or RGBA.
        order: "C" runs through the image row by row; "F" stacks its columns. Use that of the training data.

    Examples:
        >>> paper = np.ones((300, 400))
        >>> paper[50:150, 300:304] = 0.2
        >>> x = nn.digitFromPicture(paper)
        >>> x.shape, int(nn.columns2images(x[:, 0]).any(axis=1).sum())
        ((784, 1), 20)
    """
    if isinstance(picture, str | os.PathLike):
        grey = read_grey(user_path(picture))
    else:
        grey = to_grey(picture if isinstance(picture, Image.Image) else _pillow_image(picture))
    return images2columns(mnist_style(grey), order)


def _pillow_image(picture: Any) -> Image.Image:
    pixels = numeric(picture, "picture")
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or min(pixels.shape[:2]) < 2:
        raise NNBoxError(
            f"picture must be one image, as rows x columns or with 3 or 4 colour values for each pixel, "
            f"but its shape is ({dims(pixels.shape)})."
        )
    if pixels.dtype != np.uint8:
        pixels = np.rint(255 * grey_levels(pixels, "picture")).astype(np.uint8)
    return Image.fromarray(pixels.squeeze())


def _shaped_like(images: Any, stack: Array) -> Array:
    return stack[:, :, 0] if np.ndim(images) == 2 else stack


def _otsu(stack: Array) -> Array:
    """N. Otsu, "A threshold selection method from gray-level histograms", 1979."""
    count, levels = stack.shape[2], np.arange(256.0)
    bins = np.rint(255 * grey_levels(stack, "images")).astype(int) + 256 * np.arange(count)
    counts = np.bincount(bins.ravel("K"), minlength=256 * count).reshape(count, 256)  # a histogram in each row
    dark, dark_sum = counts.cumsum(axis=1, dtype=float), (counts * levels).cumsum(axis=1)
    total, total_sum = dark[:, -1:], dark_sum[:, -1:]
    between = (total_sum * dark - dark_sum * total) ** 2 / np.maximum(dark * (total - dark), 1)
    is_best = between == between.max(axis=1, keepdims=True)
    return np.where(between.any(axis=1), is_best @ levels / is_best.sum(axis=1) / 255, 0)
