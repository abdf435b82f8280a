"""Plots that judge a classifier: the confusion matrix and the ROC curves."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from nnbox.analysis.classes import ROC, class_count, confusion_counts, known_classes, roc_curves
from nnbox.base.arguments import Array, given, omitted
from nnbox.base.files import PathLike
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import LETTER_WIDTH, class_names, note, width_in_letters
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import (
    FAINT,
    GREEN,
    GREY,
    INK,
    LARGE,
    NORMAL,
    PALETTE,
    PAPER,
    RED,
    RULE,
    SMALL,
    legend,
    name_ticks,
    style_axes,
    text_style,
    tint,
)
from nnbox.plots.subsets import Subset, grid_for, read_subsets, target_names

_RIGHT, _WRONG = "#00644a", "#a53f00"  # dark enough for text
# How wide a cell must be, in points, to hold two lines of text and to hold one.
_ROOMY, _LEGIBLE = 26, 8
_MOST_COUNTS, _MOST_CURVES_NAMED, _WEAKEST_NAMED = 500, 10, 5
_DASHES = ("-", (0, (5, 1.2)), (0, (1.5, 1)))


def plotconfusion(
    *data: Any,
    tr: Any = None,
    classes: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot the confusion matrix: `plotconfusion(t, y)`, or `plotconfusion(t1, y1, "Train", t2, y2, "Test")`.

    Rows are the output classes and columns the target classes, as in MATLAB. A cell holds its count and, where there
    is room, its share of all samples. The right column holds each class's precision, the bottom row its recall and
    the corner the accuracy. `classes` names the classes, and `tr` splits the data as that training run did.
    `origin=1` numbers unnamed classes from 1.

    >>> t, y = nn.ind2vec([0, 1, 0, 0, 2, 1]), nn.ind2vec([0, 2, 0, 1, 2, 0])
    >>> nn.plotconfusion(t, y, "Test", classes=["cat", "dog", "fox"]).axes[0].get_title()
    'Test Confusion Matrix'
    """
    subsets = read_subsets(data, "plotconfusion(t, y)", tr)
    classes = given(classes, _named_classes(data))
    tables = [confusion_counts(*known_classes(*s.matrices)[1:], class_count(s.matrices[0])).T for s in subsets]
    names = [class_names(classes, len(table), origin) for table in tables]
    cells, alone = max(map(len, tables)) + 1, len(subsets) == 1
    longest = max(width_in_letters(name) for each in names for name in each)
    side = min(max(cells * 0.46, 3.2), 7.5) if cells < 30 else min(cells * 0.19, 12 if alone else 9.5)
    border = 0.85 + max(longest, 2) * SMALL * LETTER_WIDTH / 72
    rows, columns = grid_for(len(subsets))

    with Canvas(ax, file, "Confusion (plotconfusion)", (columns * (side + border), rows * (side + border))) as canvas:
        panels = canvas.panels(rows, columns, len(subsets))
        for panel, subset, table, labels in zip(panels, subsets, tables, names, strict=True):
            points = 72 * (side if canvas.is_new else min(panel.bbox.size) / canvas.figure.dpi) / (len(table) + 1)
            _draw_matrix(panel, subset, table, labels, points)
    return canvas.figure


def _named_classes(data: tuple[Any, ...]) -> list[str] | None:
    names = target_names(data)
    return names if names and len(names) > 1 else None


def _draw_matrix(ax: Axes, subset: Subset, table: Array, names: list[str], points: float) -> None:
    """Draw one confusion matrix, whose cells are `points` wide."""
    # Thousands of small counts would hide the large ones, and are slow to draw.
    mistakes = np.sort(table[~np.eye(len(table), dtype=bool)])
    least = mistakes[-_MOST_COUNTS] + 1 if len(mistakes) >= _MOST_COUNTS else 1
    remark = f" (mistakes made fewer than {least} times are only shaded)" if least > 1 and points >= _LEGIBLE else ""
    # A small corner cannot be read at a glance.
    accuracy = f": {_percent(table.trace(), table.sum())} right" if points < _ROOMY and table.any() else ""
    style_axes(ax, subset.title(f"Confusion Matrix{accuracy}"), f"Target Class{remark}", "Output Class", grid="")
    ax.spines[:].set_visible(False)
    _paint_cells(ax, table, points)
    _name_classes(ax, names, points)
    if points >= _LEGIBLE:
        _write_counts(ax, table, points, least)
        _write_margins(ax, table, points)


def _paint_cells(ax: Axes, table: Array, points: float) -> None:
    """Colour the cells: the diagonal greener for a higher recall, and a mistake redder the more often it is made."""
    count = len(table)
    right = np.eye(count, dtype=bool)
    share = table / np.maximum(table.sum(axis=0), 1)
    worst = max(share[~right].max(), 0.15)
    strength = np.where(right, 0.12 + 0.38 * share, 0.07 + 0.5 * (share / worst) ** 0.7)
    if points < _LEGIBLE:
        strength *= 1.75
    hues = np.where(right[..., None], to_rgb(GREEN), to_rgb(RED))
    colours = np.full((count + 1, count + 1, 3), to_rgb(FAINT))
    colours[:-1, :-1] = np.where(table[..., None] > 0, 1 - strength[..., None] * (1 - hues), to_rgb(tint(RULE, 0.1)))
    colours[-1, -1] = to_rgb(tint(RULE, 0.6))
    edges = np.arange(count + 2) - 0.5
    lines = {"edgecolors": PAPER, "linewidth": min(points / 25, 1.5)} if points >= _LEGIBLE else {"rasterized": True}
    ax.pcolormesh(edges, edges, colours, **lines)
    ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], aspect="equal")


def _name_classes(ax: Axes, names: list[str], points: float) -> None:
    step = math.ceil(_LEGIBLE / points)
    places, names = list(range(0, len(names), step)), names[::step]
    size = min(SMALL, 0.72 * points * step)
    is_long = max(map(width_in_letters, names)) * size * LETTER_WIDTH > 0.92 * points * step
    slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if points > 18 else {"rotation": 90}
    has_totals = points >= _ROOMY or (step == 1 and len(names) >= 20)  # small panels have no room to name them
    across = down = names
    if has_totals:
        places, across, down = [*places, len(names)], [*names, "Precision"], [*names, "Recall"]
    ax.tick_params(length=0)
    name_ticks(ax.xaxis, across, places, size, **slant if is_long else {})
    name_ticks(ax.yaxis, down, places, size)
    if has_totals:
        for label in ax.get_xticklabels()[-1], ax.get_yticklabels()[-1]:
            label.set(color=GREY, fontsize=min(size, points / 4.4) if points >= _ROOMY else size)
        if points < _ROOMY and not is_long:
            ax.get_xticklabels()[-1].set_rotation(90)


def _percent(part: int, whole: int, decimals: int = 1) -> str:
    """A share that is rounded to 0 or 100 only where it is exactly that."""
    if not whole or part in (0, whole):
        return f"{part // whole:.0%}" if whole else "\N{EN DASH}"
    least = 10.0**-decimals
    shown = f"{np.clip(100 * part / whole, least, 100 - least):.{decimals}f}%"
    return f"<{shown}" if 100 * part / whole < least / 2 else shown


def _write_counts(ax: Axes, table: Array, points: float, least: int) -> None:
    total, is_roomy, apart = table.sum(), points >= _ROOMY, min(0.17, 8.5 / points)
    for (row, column), count in np.ndenumerate(table):
        if 0 < count < least and row != column:
            continue
        height = min(0.3 if is_roomy else 0.56, 1.3 / len(str(count)))
        if count and is_roomy:
            ScaledText(ax, column, row - 0.85 * apart, str(count), height, LARGE + 2, weight="bold")
            ScaledText(ax, column, row + 1.15 * apart, _percent(count, total), 0.22, NORMAL)
        elif count:
            ScaledText(ax, column, row, str(count), height)
        elif is_roomy:
            ScaledText(ax, column, row, "0", 0.26, LARGE, colour=RULE)


def _write_margins(ax: Axes, table: Array, points: float) -> None:
    edge, hits, apart = len(table), table.diagonal(), min(0.17, 8.5 / points)
    margins = [(edge, k, hits[k], whole) for k, whole in enumerate(table.sum(axis=1))]
    margins += [(k, edge, hits[k], whole) for k, whole in enumerate(table.sum(axis=0))]
    for x, y, right, whole in [*margins, (edge, edge, hits.sum(), table.sum())]:
        if points >= _ROOMY and whole:
            look: dict[str, Any] = {"height": 0.245, "most": LARGE, "weight": "bold" if x == y else "normal"}
            ScaledText(ax, x, y - apart, _percent(right, whole), colour=_RIGHT, **look)
            ScaledText(ax, x, y + apart, _percent(whole - right, whole), colour=_WRONG, **look)
        else:
            share = _percent(right, whole, 0)
            share = share if len(table) < 30 else share.rstrip("%")
            ScaledText(ax, x, y, share, min(0.5, 1.25 / len(share)), colour=_RIGHT if whole else GREY)


def plotroc(
    *data: Any,
    tr: Any = None,
    classes: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot each class's ROC curve: `plotroc(t, y)`, or `plotroc(t1, y1, "Train", t2, y2, "Test")`.

    The legend gives the area under each curve, and moves beside the axes where it would hide one. Of more than 10
    classes it names the 5 weakest, and the rest are grey.
    `classes` names the classes, and `tr` splits the data as that training run did.
    `origin=1` numbers unnamed classes from 1.

    >>> figure = nn.plotroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> figure.axes[0].get_legend().get_texts()[0].get_text()
    'Class 1 (0.750)'
    """
    subsets = read_subsets(data, "plotroc(t, y)", tr)
    classes = given(classes, _named_classes(data))
    named_curves = []
    for subset in subsets:
        curves = roc_curves(*subset.matrices)
        names = class_names(classes, class_count(subset.matrices[0]), origin)[-len(curves) :]
        if omitted(classes):
            names = [f"Class {name}" for name in names]
        named_curves.append(list(zip(names, curves, strict=True)))

    side = 5.0 if len(subsets) == 1 else 4.2
    rows, columns = grid_for(len(subsets))
    with Canvas(ax, file, "Receiver Operating Characteristic (plotroc)", (columns * side, rows * side)) as canvas:
        panels = canvas.panels(rows, columns, len(subsets))
        for panel, subset, each in zip(panels, subsets, named_curves, strict=True):
            style_axes(panel, subset.title("ROC"), "False Positive Rate", "True Positive Rate")
            panel.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
            _draw_curves(panel, each)
            panel.plot([0, 1], [0, 1], color=RULE, linewidth=1, zorder=1.6)
        _move_legends_off_curves(canvas, [panel for panel in panels if panel.get_legend()])
    return canvas.figure


def _draw_curves(ax: Axes, curves: list[tuple[str, ROC]]) -> None:
    # A class that has no samples, or all of them, has no curve.
    areas = {k: np.trapezoid(c.tpr, c.fpr) for k, (_, c) in enumerate(curves) if c.tpr[-1] and c.fpr[-1]}
    if not areas:
        note(ax, "A curve needs samples\nof at least two classes.")
        return
    is_crowded = len(curves) > _MOST_CURVES_NAMED
    named = sorted(areas, key=areas.__getitem__)[:_WEAKEST_NAMED] if is_crowded else list(areas)
    lines: dict[int, Artist] = {}
    for k in areas:
        name, curve = curves[k]
        look: dict[str, Any] = {"color": RULE, "linewidth": 0.7}
        if k in named:
            turn = named.index(k) if is_crowded else k
            look = {"color": PALETTE[turn], "linestyle": _DASHES[turn // 4], "linewidth": 1.6, "zorder": 3}
        (lines[k],) = ax.plot(*_corners(curve), label=name, **look)
    entries = [(lines[k], f"{curves[k][0]} ({areas[k]:.3f})") for k in named]
    if others := [k for k in areas if k not in named]:
        entries.append((lines[others[0]], f"{len(others)} more (≥ {min(areas[k] for k in others):.3f})"))
    title = legend(ax, entries, loc="lower right", labelspacing=0.3, title="Area under the curve").get_title()
    title.set(**text_style(size=SMALL, colour=INK))


def _move_legends_off_curves(canvas: Canvas, panels: list[Axes]) -> None:
    """If any legend would hide part of a curve, put each beside its panel, and make room for that."""
    legends: list[Any] = [panel.get_legend() for panel in panels]
    boxes = []
    for panel, box in zip(panels, legends, strict=True):
        panel.apply_aspect()
        # The layout may yet shrink the panel, in which the legend then takes a larger share.
        extent = box.get_window_extent()
        left, top = extent.x1 - 1.15 * extent.width, extent.y0 + 1.15 * extent.height
        boxes.append(Bbox.from_extents(left, panel.bbox.y0, panel.bbox.x1, top))
    if not any(
        line.get_transform().transform_path(line.get_path()).intersects_bbox(box, filled=False)
        for panel, box in zip(panels, boxes, strict=True)
        for line in panel.lines[:-1]  # the last is the diagonal
    ):
        return
    widest = max(box.width for box in boxes)
    if canvas.is_new:
        across = len({round(panel.bbox.x0) for panel in panels})
        canvas.figure.set_figwidth(canvas.figure.get_figwidth() + across * widest / canvas.figure.dpi)
    for panel, box in zip(panels, legends, strict=True):
        box.set_loc("lower left")
        box.set_bbox_to_anchor((1, 0))
        if canvas.figure.get_layout_engine() is None:
            place, share = panel.get_position(original=True), widest / canvas.figure.bbox.width
            panel.set_position((place.x0, place.y0, max(place.width - share, place.width / 3), place.height))


def _corners(curve: ROC) -> tuple[Array, Array]:
    """The curve without the points inside its horizontal and vertical stretches."""
    x, y = curve.fpr, curve.tpr
    kept = np.concatenate([[True], (x[2:] != x[:-2]) & (y[2:] != y[:-2]), [True]])
    return x[kept], y[kept]
