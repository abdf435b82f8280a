"""Plots of images: a titled grid, the misread ones, a layer's weights, and one sample beside its outputs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.analysis.classes import known_classes, winners
from nnbox.base.arguments import Array, omitted, refuse_set, whole
from nnbox.base.errors import NNBoxError, counted, dims
from nnbox.base.files import PathLike
from nnbox.data.pixels import columns2images
from nnbox.data.signals import read
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING, affine_terms
from nnbox.model.properties import network_of
from nnbox.model.structure import subobjects
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import class_names, drawable, first_number, shortened, weight_name, width_in_letters
from nnbox.plots.mosaic import Images, draw_grid, grey_scale, shown_count
from nnbox.plots.style import (
    BLUE,
    GREEN,
    RED,
    RULE,
    SIGNED,
    SMALL,
    name_ticks,
    style_axes,
    text_style,
    tint,
)
from nnbox.plots.subsets import targets_and_outputs

_MOST_BARS, _FEWEST_PIXELS = 12, 25


def plotimages(
    images: Any,
    titles: Any = None,
    *,
    count: int = 100,
    columns: int | None = None,
    shape: Any = None,
    order: str = "C",
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Show the first `count` images in a grid, in grey, each under its title.

    `images` is one image, a rows x columns x N stack, or a pixels x N matrix. Pixel columns are folded as by
    `columns2images`, with `shape` and `order`. A square matrix is taken as one image unless `shape` says otherwise.

    >>> digits = nn.digit_dataset()
    >>> figure = nn.plotimages(digits.x, digits.labels, count=3)
    """
    given = Images(images, "images", shape, order)
    count = shown_count(count, given.count)
    refuse_set(titles, "titles")
    titles = [] if omitted(titles) else titles if isinstance(titles, list | tuple) else np.ravel(titles)
    if len(titles) not in (0, count, given.count):
        raise NNBoxError(
            f"There are {counted(given.count, 'image')} but {counted(len(titles), 'title')}. Give one for each. "
            "nn.vec2ind turns one-hot targets into labels."
        )
    captions = [f"{each:g}" if isinstance(each, float) else shortened(str(each), 24) for each in titles[:count]]
    title = f"The first {count} of {given.count:,} images" if count < given.count else ""
    stack = given[:count]
    return draw_grid((ax, file, "Images (plotimages)"), stack, captions, title, columns, grey_scale(stack))


def _labels(values: Any, name: str, count: int) -> tuple[Array, int]:
    """Each sample's class, or NaN, from class numbers or a row for each class; and how many classes that tells of."""
    matrix = read(values, name).stacked()
    if matrix.shape[1] != count and matrix.shape == (count, 1):
        matrix = matrix.T
    elif count == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.shape[1] != count:
        raise NNBoxError(
            f"{name} is {dims(matrix.shape)}, but it needs a column for each of {counted(count, 'image')}."
        )
    known = ~np.isnan(matrix).any(axis=0)
    numbers = matrix[0, known]
    if len(matrix) == 1 and (np.isfinite(numbers) & (numbers == numbers.round()) & (numbers >= 0)).all():
        return matrix[0], 0
    return np.where(known, winners(matrix), np.nan), max(len(matrix), 2)


def plotmisread(
    images: Any,
    t: Any,
    y: Any,
    *,
    classes: Any = None,
    count: int = 20,
    columns: int | None = None,
    shape: Any = None,
    order: str = "C",
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Show the first `count` images that were misread, with the number of each and its true and predicted class.

    `t` and `y` are targets and outputs with a row for each class, or class numbers. `images` is as in `plotimages`.
    `origin=1` numbers the images and unnamed classes from 1.

    >>> x, t = nn.digit_dataset().x[:, :3], [5, 0, 4]
    >>> nn.plotmisread(x, t, [5, 0, 9]).axes[0].get_title()
    '1 of 3 misread'
    """
    given, first = Images(images, "images", shape, order), first_number(origin)
    (true, rows), (predicted, output_rows) = _labels(t, "t", given.count), _labels(y, "y", given.count)
    if rows and output_rows:
        known_classes(*targets_and_outputs(t, y))
    known = ~np.isnan(true + predicted)
    wrong = np.flatnonzero(known & (true != predicted))
    chosen = wrong[: shown_count(count, len(wrong))]
    least = int(max(true[known].max(initial=0), predicted[known].max(initial=0))) + 1
    names = None if omitted(classes) else class_names(classes, max(rows or np.size(classes), output_rows, least))

    def name(label: float) -> str:
        return shortened(names[int(label)], 16) if names else f"{label + first:.0f}"

    joint = "\n" if names and max(map(len, names)) > 2 else " "
    captions = [f"#{k + first}\n{name(true[k])}{joint}read as {name(predicted[k])}" for k in chosen]
    title = f"{len(wrong):,} of {known.sum():,} misread"
    if len(chosen) < len(wrong):
        title += f": the first {len(chosen)}"
    stack = given[chosen]
    return draw_grid((ax, file, "Misread Images (plotmisread)"), stack, captions, title, columns, grey_scale(stack))


def plotweightimages(
    net: Any,
    layer: int | None = None,
    input: int | None = None,
    *,
    count: int = 100,
    columns: int | None = None,
    shape: Any = None,
    order: str = "C",
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Show each neuron's weights from the input as an image: blue above 0 and red below, on one scale.

    It draws the first input weight, or `net.IW[layer, input]`. Pixels that the input's processing drops are grey.
    `shape` and `order` are those of `columns2images`. An input of fewer than 25 values may be a table's columns, so
    it is folded only if `shape` is given. `origin=1` numbers the neurons from 1.

    >>> digits = nn.digit_dataset()
    >>> figure = nn.plotweightimages(nn.configure(nn.patternnet(10), digits.x, digits.t))
    """
    wanted = [None if omitted(index) else whole(index, name) for index, name in ((layer, "layer"), (input, "input"))]
    keys = [weight.key for weight in subobjects(network_of(net), "inputWeights") if weight.rows_lost is None]
    matches = [key for key in keys if wanted[0] in (None, key.row) and wanted[1] in (None, key.column)]
    if not matches:
        listed = ", ".join(f"IW{key.subscript}" for key in keys) or "none"
        raise NNBoxError(
            f"The network has no such input weight with a value for each pixel. It has: {listed}.",
            "nnbox counts from 0.",
        )
    weight = net.inputWeights[matches[0].row, matches[0].column]
    if not weight.values.size or weight.values.shape[1] != weight.width:
        raise NNBoxError(
            f"{weight.values_name} is {dims(weight.size)}, with no weight for each pixel. Call nn.configure."
        )
    if omitted(shape) and (size := weight.source.size) < _FEWEST_PIXELS:
        raise NNBoxError(
            f"The input has only {counted(size, 'value')}, which is probably not an image. nn.plotwb(net) shows the "
            "weights from a table's columns. If it is an image, give shape=(rows, columns)."
        )
    rows = weight.values.reshape(-1, weight.source.processedSize)
    count = shown_count(count, len(rows))
    pixels = drawable(_before_processing(rows[:count].T, weight.source))
    delays = [f", delay {delay}" if weight.delays != [0] else "" for delay in weight.delays]
    captions = [f"{k // len(delays) + first_number(origin)}{delays[k % len(delays)]}" for k in range(count)]
    # A few very large weights would leave all the others pale.
    sizes = abs(pixels[~np.isnan(pixels) & (pixels != 0)])
    limit = np.quantile(sizes, 0.995) if len(sizes) else 1
    title = f"{weight_name(weight, origin)} by neuron: red -{limit:.2g}, blue +{limit:.2g}"
    if count < len(rows):
        title += f" (the first {count} of {len(rows)})"
    look = {"cmap": SIGNED.with_extremes(bad=tint(RULE, 0.6)), "vmin": -limit, "vmax": limit}
    stack = columns2images(pixels, shape, order)
    return draw_grid((ax, file, "Weight Images (plotweightimages)"), stack, captions, title, columns, look)


def _before_processing(weights: Array, port: Any) -> Array:
    """Weights with a row for each processed value, put back where the pixels are. Scaling is left as it is."""
    for settings in reversed(port.pipeline.settings):
        if settings.no_change:
            continue
        if PROCESSING[settings.name].mixes_rows:
            weights = affine_terms(Pipeline([settings]).apply, settings.xrows)[0].T @ np.nan_to_num(weights)
        elif settings.name == "fixunknowns":
            weights = np.delete(weights, settings.unknown + np.arange(1, len(settings.unknown) + 1), axis=0)
        elif (kept := settings.get("keep", settings.get("keep_ind"))) is not None:
            spread = np.full((settings.xrows, weights.shape[1]), np.nan)
            spread[kept] = weights
            weights = spread
    return weights


def plotsample(
    image: Any,
    y: Any,
    t: Any = None,
    *,
    classes: Any = None,
    shape: Any = None,
    order: str = "C",
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Show one image beside a bar for each of its outputs `y`, or for the 12 largest.

    `t` is the true class, as a number or a one-hot column. `image` is a 2-D image or a column of pixels.
    `origin=1` numbers unnamed classes from 1.

    >>> x = nn.digit_dataset().x
    >>> nn.plotsample(x[:, 0], [0.1, 0.7, 0.2], 2).axes[0].get_title()
    'Read as 1, but it is 2'
    """
    given, outputs = Images(image, "image", shape, order), read(y, "y").stacked()
    if given.count != 1 or min(outputs.shape) != 1:
        raise NNBoxError("plotsample shows one image and its outputs, as in plotsample(x[:, 0], net(x[:, 0])).")
    picture, values = given[:1][..., 0], outputs.ravel()
    if not np.isfinite(values).all():
        raise NNBoxError("The outputs y must be finite. Check the image for NaN.")
    values = np.array([1 - values[0], values[0]]) if len(values) == 1 else values
    names, read_as = class_names(classes, len(values), origin), int(winners(outputs.reshape(-1, 1))[0])
    true = read_as if omitted(t) else whole(_labels(t, "t", 1)[0][0], "The true class t", high=len(values) - 1)
    shown = np.arange(len(values))
    if len(values) > _MOST_BARS:
        shown = np.argsort(-np.where(shown == true, np.inf, values), kind="stable")[:_MOST_BARS]
        shown = shown[np.argsort(-values[shown], kind="stable")]
    colours = {read_as: RED, true: BLUE if omitted(t) else GREEN}
    verdict = f"Read as {names[read_as]}"
    if true != read_as:
        verdict += f", but it is {names[true]}"

    with Canvas(ax, file, "Sample (plotsample)", (6.2 + 0.075 * max(map(width_in_letters, names)), 3.2)) as canvas:
        left, right = canvas.panels(1, 2, width_ratios=[1, 1.25])
        left.imshow(picture, interpolation="nearest", **grey_scale(picture))
        style_axes(left, verdict, grid="")
        left.set_axis_off()
        left.set_anchor("N")
        bars = right.barh(range(len(shown)), values[shown], 0.72, color=[colours.get(int(k), RULE) for k in shown])
        right.bar_label(bars, [f"{value:.4f}" for value in values[shown]], padding=3, **text_style(size=SMALL))
        low, high = min(values.min(), 0), max(values.max(), 1)
        start = low - 0.3 * (high - low) if low < 0 else 0
        right.set(xlim=(start, high + 0.24 * (high - low)), ylim=(len(shown) - 0.4, -0.6))
        right.set_xticks([tick for tick in right.get_xticks() if low <= tick <= high + 1e-9])
        title = "Outputs" if len(shown) == len(values) else f"{len(shown)} of {len(values)} outputs"
        style_axes(right, title, grid="x")
        name_ticks(right.yaxis, [names[k] for k in shown])
    return canvas.figure
