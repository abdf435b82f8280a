"""Plots that judge a fit: the errors, outputs against targets, and the fitted curve."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.analysis.fitting import line_through
from nnbox.analysis.intervals import half_widths
from nnbox.base.arguments import Array, whole
from nnbox.base.errors import NNBoxError, counted
from nnbox.base.files import PathLike
from nnbox.data.columns import varying_ranges
from nnbox.data.signals import check_paired, read
from nnbox.data.tables import is_table, matrix_of
from nnbox.model.simulation import simulate
from nnbox.model.structure import inputs_of, outputs_of
from nnbox.model.tables import arrays_for, names_of
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import (
    MANY_POINTS,
    check_plain_inputs,
    drawable,
    first_number,
    format_number,
    marker_size,
    note,
    row_index,
    shortened,
    span,
    visible_points,
    which,
)
from nnbox.plots.style import BAND_OPACITY, GREY, INK, ORANGE, PAPER, RULE, SMALL, legend, round_ticks, style_axes, tint
from nnbox.plots.subsets import Subset, grid_for, read_subsets, target_names

_MOST_BINS, _CURVE_POINTS, _MOST_STEMS = 1000, 600, 4000
_MOST_SEPARATE_ROWS = 6  # with more, the panels are too small to read


def ploterrhist(
    *data: Any, bins: int = 20, tr: Any = None, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot a histogram of errors: `ploterrhist(t - y)`, or stacked, `ploterrhist(e1, "Train", e2, "Test")`.

    `tr` splits the errors as that training run did. `origin=1` numbers unnamed sets from 1.

    >>> figure = nn.ploterrhist(nn.randn(1, 200), bins=30)
    >>> figure.axes[0].get_title()
    'Error Histogram with 30 Bins'
    """
    if any(isinstance(part, str) and part.lower() == "bins" for part in data[:-1]):
        raise NNBoxError("Name-value pairs are keywords in nnbox: write ploterrhist(e, bins=30).")
    bins, first = whole(bins, "bins", 1, _MOST_BINS), first_number(origin)
    subsets = read_subsets(
        data, "ploterrhist(t - y)", tr, lambda e: [read(matrix_of(e, True)[0], "e").stacked()], width=1, with_all=False
    )
    errors = [e[~np.isnan(e)] for e in (drawable(subset.matrices[0]) for subset in subsets)]
    edges = np.linspace(*span(np.concatenate(errors)), bins + 1)

    with Canvas(ax, file, "Error Histogram (ploterrhist)") as canvas:
        ax, stacked = canvas.ax, np.zeros(bins)
        entries: list[tuple[Any, str]] = []
        for number, (subset, e) in enumerate(zip(subsets, errors, strict=True), first):
            counts = np.histogram(e, edges)[0]
            look: dict[str, Any] = {"color": subset.colour, "edgecolor": PAPER, "linewidth": 0.6 if bins <= 60 else 0}
            bars = ax.bar(edges[:-1], counts, np.diff(edges), stacked, align="edge", label=subset.name, **look)
            stacked = stacked + counts
            if subset.name or len(subsets) > 1:
                entries.append((bars[0], subset.name or f"Set {number}"))
        entries.append((ax.axvline(0, color=ORANGE, linewidth=1.8), "Zero Error"))
        ax.set(xlim=span(np.append(edges, 0), 0.04), ylim=(0, 1.06 * max(stacked.max(), 1)))
        ax.yaxis.set_major_locator(round_ticks(integer=True))
        title = f"Error Histogram with {counted(bins, 'Bin')}"
        style_axes(ax, title, "Errors = Targets - Outputs", "Instances", grid="y")
        legend(ax, entries)
    return canvas.figure


def plotregression(
    *data: Any,
    tr: Any = None,
    outputIndex: int | None = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot outputs against targets, with the line of best fit and its R.

    Call `plotregression(t, y)`, or `plotregression(t1, y1, "Train", t2, y2, "Test")`. `tr` splits the data as that
    training run did. Rows of like range are pooled, as in MATLAB, and other rows get an R each. `outputIndex` chooses
    one row, and `origin=1` numbers the rows from 1 in the titles.

    >>> nn.plotregression([1, 2, 3], [2, 4.1, 5.9], "Test").axes[0].get_title()
    'Test: R=0.99902'
    """
    subsets = read_subsets(data, "plotregression(t, y)", tr)
    count, are_unlike = min(len(each.matrices[0]) for each in subsets), _have_unlike_rows(subsets)
    rows = [] if outputIndex is None else [row_index(outputIndex, "outputIndex", count)]
    if are_unlike and not rows and count <= _MOST_SEPARATE_ROWS:
        rows = list(range(count))
    first, side = first_number(origin), 5.0 if len(subsets) == 1 and len(rows) < 2 else 4.0
    names = [shortened(name, 24) for name in target_names(data) or ()]
    if len(names) == 1:
        rows = [0]
    panels = [each.row(row, names[row] if names else f"Output {row + first}") for row in rows for each in subsets]
    panels = panels or subsets
    grid = (len(rows), len(subsets)) if min(len(rows), len(subsets)) > 1 else grid_for(len(panels))
    with Canvas(ax, file, "Regression (plotregression)", (side * grid[1], side * grid[0])) as canvas:
        for panel, subset in zip(canvas.panels(*grid, len(panels)), panels, strict=True):
            _draw_regression(panel, subset, by_row=are_unlike and not rows)
    return canvas.figure


def _have_unlike_rows(subsets: Sequence[Subset]) -> bool:
    """Whether a target row spans under half of the pooled range. A pooled R then mostly tells the rows apart."""
    if len({len(each.matrices[0]) for each in subsets}) > 1:
        return False
    low, high = varying_ranges(np.hstack([drawable(each.matrices[0]) for each in subsets])).T
    varies = high > low
    return bool(varies.any() and 2 * (high - low)[varies].min() < np.nanmax(high) - np.nanmin(low))


def _draw_regression(panel: Axes, subset: Subset, by_row: bool) -> None:
    t, y = (matrix.ravel() for matrix in subset.matrices)
    r, m, b = line_through(t, y)
    score = f"R={format_number(r)}"
    if by_row:
        each_r = [line_through(*pair).r for pair in zip(*subset.matrices, strict=True)]
        score = f"R={np.fmin.reduce(each_r):.3g} to {np.fmax.reduce(each_r):.3g} by output"
    shown = visible_points(t, y)
    t, y = t[shown], y[shown]
    ends, size = np.array(span(np.append(t, y), 0.04)), marker_size(len(t))
    look: dict[str, Any] = {"markersize": size, "markeredgewidth": size / 8, "rasterized": len(t) > MANY_POINTS}
    (dots,) = panel.plot(t, y, "o", mec=tint(subset.colour, 0.8), mfc=(subset.colour, 0.2), label="Data", **look)
    colour = INK if subset.colour == GREY else subset.colour
    (fit,) = panel.plot(ends, drawable(m * ends + b), color=colour, linewidth=1.8, label="Fit")
    (ideal,) = panel.plot(ends, ends, "--", color=GREY, linewidth=1, label="Y = T")
    panel.set(xlim=ends, ylim=ends, aspect="equal")
    output = "Output" if np.isnan(m) else f"Output ~= {m:.2g}*Target {'-' if b < 0 else '+'} {abs(b):.2g}"
    style_axes(panel, subset.title(score, ": "), "Target", output)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(round_ticks(6))
    if len(t):
        place = "best" if len(t) < MANY_POINTS else "upper left"
        legend(panel, [(dots, "Data"), (fit, "Fit"), (ideal, "Y = T")], loc=place)
    else:
        note(panel, "No samples")


def plotfit(
    net: Any,
    *data: Any,
    tr: Any = None,
    outputIndex: int = 0,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot the curve of a network with one input value through the targets, with the errors below.

    Call `plotfit(net, x, t)`, or `plotfit(net, x1, t1, "Train", x2, t2, "Test")`. `outputIndex` chooses a row of the
    outputs, and `tr` splits the data as that training run did. `origin=1` numbers the rows from 1 in the title.
    A network from `fit` gets a band, its 90% interval.

    >>> x, t = nn.simplefit_dataset()
    >>> figure = nn.plotfit(nn.configure(nn.fitnet(5), x, t), x, t)
    """
    check_plain_inputs(net, 1, "plotfit draws a curve", "nn.plotregression(t, net(x))")

    def inputs_and_targets(x: Any, t: Any) -> list[Array]:
        x, t = arrays_for(net, x, t)
        pair = read(x, "x", [1]), read(t, "t", [output.size for output in outputs_of(net)])
        check_paired(*pair)
        return [signals.stacked() for signals in pair]

    def outputs(x: Array) -> Array:
        return simulate(net, x[None], None, None, False)[row]

    data = (*data, None) if len(data) == 1 and is_table(data[0]) else data
    subsets = read_subsets(data, "plotfit(net, x, t)", tr, inputs_and_targets, with_all=False)
    row = row_index(outputIndex, "outputIndex", len(subsets[0].matrices[1]))
    points = []
    for subset in subsets:
        x, t = drawable(subset.matrices[0][0]), subset.matrices[1][row]
        points.append(subset._replace(matrices=(x, t, outputs(x))))
    along = np.linspace(*span(np.concatenate([each.matrices[0] for each in points])), _CURVE_POINTS)
    title = "Function Fit" + which(" for Output", row, len(subsets[0].matrices[1]), origin)
    (across,), names = names_of(inputs_of(net)) or ["Input"], names_of(outputs_of(net))
    title = f"Function Fit for {shortened(names[row], 40)}" if names else title

    with Canvas(ax, file, "Fit (plotfit)", (7.2, 5.6)) as canvas:
        widths = half_widths(net, along[None])
        band = None if widths is None else drawable(widths[row])
        draw_with_errors(canvas, points, (along, outputs(along)), title, shortened(across, 40), "Fit", band)
    return canvas.figure


def draw_with_errors(
    canvas: Canvas,
    points: Sequence[Subset],
    curve: tuple[Array, Array],
    title: str,
    across: str,
    curve_name: str,
    band: Array | None = None,
) -> Axes:
    """Plot each subset's targets and outputs with a curve, over a panel of the errors, which it returns.

    A subset holds (x, t, y). `band` is half the width of the curve's interval.
    """
    above, below = canvas.panels(2, 1, height_ratios=[3, 1])
    below.sharex(above)
    chosen = [visible_points(each.matrices[0], each.matrices[1]) for each in points]
    size = marker_size(count := sum(map(len, chosen)))
    raster: dict[str, Any] = {"rasterized": count > MANY_POINTS}
    entries: list[tuple[Artist, str]] = []
    stems = []
    # The outputs take the colour of their curve, whatever their subset.
    crosses: dict[str, Any] = raster | {"color": INK, "markersize": size, "markeredgewidth": size / 7, "zorder": 3.5}
    for subset, shown in zip(points, chosen, strict=True):
        x, t, y = map(drawable, subset.matrices)
        dots: dict[str, Any] = raster | {"color": subset.colour, "markeredgewidth": 0, "zorder": 3}
        (line,) = above.plot(x[shown], t[shown], "o", markersize=0.75 * size, label=subset.title("Targets"), **dots)
        entries.append((line, subset.title("Targets")))
        (outputs,) = above.plot(x[shown], y[shown], "+", label=subset.title("Outputs"), **crosses)
        wrong = visible_points(x, t - y)
        e = (t - y)[wrong]
        below.plot(x[wrong], e, "o", markersize=0.7 * size, label=subset.title("Errors"), **dots)
        if count <= _MOST_STEMS:
            stems = above.plot(*_stems(x[shown], t[shown], y[shown]), color=ORANGE, linewidth=size / 4, **raster)
            below.plot(*_stems(x[wrong], e, 0 * e), color=ORANGE, linewidth=size / 4, **raster)
    # A smooth curve goes over the points. A long series goes under them, since it would hide them.
    stroke: Any = {"linewidth": 1.2, "zorder": 4} if len(curve[0]) <= _CURVE_POINTS else {"linewidth": 0.4, "zorder": 2}
    (line,) = above.plot(curve[0], drawable(curve[1]), color=INK, label=curve_name, **raster | stroke)
    below.axhline(0, color=RULE, linewidth=0.8, zorder=1.6)
    style_axes(above, title, y="Output and Target")
    style_axes(below, x=across, y="Error")
    above.tick_params(labelbottom=False)
    entries += [(outputs, "Outputs")] + [(stem, "Errors") for stem in stems] + [(line, curve_name)]
    if band is not None:
        x, y = curve[0], drawable(curve[1])
        shade = above.fill_between(x, y - band, y + band, color=GREY, alpha=BAND_OPACITY, linewidth=0)
        entries.append((shade, "90% Interval"))
    # Room is made for the legend above the data, which may fill every corner.
    low, high = above.get_ylim()
    above.set_ylim(low, high + 0.17 * (high - low) * max(math.ceil(len(entries) / 3) / 2, 1))
    spacing = {"columnspacing": 1, "handlelength": 1.2, "handletextpad": 0.5, "markerscale": 5 / size}
    columns = 4 if len(entries) <= 4 else 3
    letters = min(SMALL, above.bbox.width * 72 / canvas.figure.dpi / (30 if len(points) == 1 else 36))
    for handle in legend(above, entries, letters, loc="upper center", ncols=columns, **spacing).get_lines():
        handle.set(linewidth=1.3, markeredgewidth=1 if handle.get_marker() == "+" else 0)
    return below


def _stems(x: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Vertical strokes as one line with gaps, which draws much faster than a line for each."""
    return np.repeat(x, 3), np.column_stack([start, end, np.full(len(x), np.nan)]).ravel()
