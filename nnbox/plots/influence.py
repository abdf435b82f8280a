"""Plots of how much each input matters, and in what way."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from nnbox.analysis.influence import Profile, profiles
from nnbox.base.arguments import choice, given, numeric, omitted, whole
from nnbox.base.errors import NNBoxError, counted, dims
from nnbox.base.files import PathLike
from nnbox.data.tables import is_table
from nnbox.model.compilation import compile_network
from nnbox.model.properties import NetworkProperties, network_of
from nnbox.model.structure import inputs_of, outputs_of
from nnbox.model.tables import columns_of, names_of, side_for
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import drawable, indices, row_names, shortened
from nnbox.plots.style import (
    BAND_OPACITY,
    BLUE,
    PALETTE,
    RULE,
    legend,
    name_ticks,
    round_ticks,
    show_tick_labels,
    style_axes,
    tint,
)

_MOST_BARS, _MOST_PANELS = 100, 36
_MOST_LEVELS = 10  # that a panel names
_LETTERS_ACROSS = 20  # that fit below a panel


def plotimportance(
    importance: Any,
    *,
    inputNames: Any = None,
    count: int = 20,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot what `nn.importance` returned as bars, for the `count` inputs that matter most.

    `origin=1` numbers unnamed inputs from 1.

    >>> figure = nn.plotimportance([0.2, 1.5, 0.0], inputNames=["age", "weight", "height"])
    """
    if isinstance(importance, NetworkProperties):
        raise NNBoxError("plotimportance draws numbers: write nn.plotimportance(nn.importance(net, x, t)).")
    values = drawable(numeric(importance, "importance"))
    if not values.size or values.size != max(values.shape, default=1):
        raise NNBoxError(f"importance must hold one number for each input row, not {dims(values.shape)}.")
    values = values.ravel()
    if omitted(inputNames) and is_table(importance):
        inputNames = importance.index
    names = row_names(inputNames, len(values), "inputNames", "x", origin)
    shown = np.argsort(-values, kind="stable")[: whole(count, "count", 1, _MOST_BARS)]
    title = "Input Importance" if len(shown) == len(values) else f"Input Importance: Top {len(shown)} of {len(values)}"

    with Canvas(ax, file, "Input Importance (plotimportance)", (6.4, 1.4 + 0.24 * len(shown))) as canvas:
        ax = canvas.ax
        ax.barh(range(len(shown)), values[shown], 0.7, color=BLUE, linewidth=0)
        ax.axvline(0, color=RULE, linewidth=0.8)
        ax.set_ylim(len(shown) - 0.4, -0.6)
        style_axes(ax, title, "Rise in Error when Shuffled", grid="x")
        name_ticks(ax.yaxis, [names[row] for row in shown])
    return canvas.figure


def _chosen(index: Any, names: list[str], most: int, noun: str) -> list[int]:
    count, listed = len(names), [index] if isinstance(index, str) else index
    if isinstance(listed, list) and listed and all(isinstance(name, str) for name in listed):
        index = [names.index(choice(shortened(name, 24), f"{noun}Index", tuple(names))) for name in listed]
    rows = list(range(count))
    if count and not omitted(index):
        rows = indices(index, f"{noun}Index", count, f"The network has {counted(count, f'{noun} row')}")
    if len(rows) > most:
        raise NNBoxError(f"plotprofile shows at most {most} {noun}s, not {len(rows)}. Choose some: {noun}Index=[0, 1].")
    return rows


def plotprofile(
    net: Any,
    x: Any,
    *,
    inputIndex: Any = None,
    outputIndex: Any = None,
    inputNames: Any = None,
    outputNames: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot a static network's outputs against each input over its range in x, with the others at their medians.

    For a single output, faint lines hold the other inputs as in some of the samples. Where they are not parallel,
    inputs interact. `inputIndex` and `outputIndex` choose one or a list of them, by number or name. `origin=1`
    labels them from 1. A table's text column is one input, with a point for each level. A network from `fit`
    gets a band, its 90% interval.

    >>> x, t = nn.iris_dataset()
    >>> len(nn.plotprofile(nn.configure(nn.patternnet(3), x, t), x, inputIndex=[2, 3]).axes)
    2
    """
    compiled = compile_network(network_of(net))
    inputs, outputs = sum(compiled.input_sizes), sum(compiled.output_sizes)
    x, columns = side_for(inputs_of(net), x)
    columns = columns or columns_of(inputs_of(net))
    groups = columns.groups if columns else [range(row, row + 1) for row in range(inputs)]
    x_names = row_names(given(inputNames, columns and columns.names), len(groups), "inputNames", "x", origin)
    y_names = row_names(given(outputNames, names_of(outputs_of(net))), outputs, "outputNames", "y", origin)
    rows = _chosen(inputIndex, x_names, _MOST_PANELS, "input")
    lines = _chosen(outputIndex, y_names, len(PALETTE), "output")
    found = profiles(net, x, groups, rows)
    down = math.ceil(len(rows) / (4 if len(rows) <= 12 else 5 if len(rows) <= 25 else 6))
    across = math.ceil(len(rows) / down)
    size = max(2.1 * across + 0.6, 4.8) + (1.5 if len(lines) > 1 else 0), max(1.8 * down, 2.8)
    y_label = y_names[lines[0]] if len(lines) == 1 else "Output"

    with Canvas(ax, file, "Input Profiles (plotprofile)", size) as canvas:
        panels = canvas.panels(down, across, len(rows))
        for k, (panel, row, profile) in enumerate(zip(panels, rows, found, strict=True)):
            if k:
                panel.sharey(panels[0])
            levels = columns.levels[row] if columns and len(groups[row]) > 1 else ()
            curves = _draw_profile(panel, profile, lines, bool(levels))
            style_axes(panel, "", x_names[row], "" if k % across else y_label)
            if levels:
                _name_levels(panel, levels)
            show_tick_labels(panel, y=not k % across)
        if len(lines) > 1:
            entries = [(curve, y_names[line]) for curve, line in zip(curves, lines, strict=True)]
            legend(panels[across - 1], entries, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
    return canvas.figure


def _name_levels(ax: Axes, levels: Sequence[object]) -> None:
    places = range(0, len(levels), math.ceil(len(levels) / _MOST_LEVELS))
    names = [shortened(str(levels[place]), 14) for place in places]
    turn = 90 if len(names) * max(map(len, names)) > _LETTERS_ACROSS else 0
    name_ticks(ax.xaxis, names, places, rotation=turn)
    ax.set_xlim(-0.5, len(levels) - 0.5)


def _draw_profile(ax: Axes, profile: Profile, outputs: list[int], is_text: bool) -> list[Any]:
    values = drawable(profile.values)
    ax.xaxis.set_major_locator(round_ticks(4))
    if len(outputs) == 1:
        colour = tint(BLUE, 0.22) if profile.band is None else tint(RULE, 0.4)  # blue would hide the band
        examples: Any = np.dstack(np.broadcast_arrays(values, drawable(profile.examples[outputs[0]])))
        ax.add_collection(LineCollection(examples, colors=colour, linewidths=0.6, zorder=0.9))
    curves = []
    for output, colour in zip(outputs, PALETTE, strict=False):
        y = drawable(profile.typical[output])
        curves += ax.plot(values, y, "o" if is_text else "-", color=colour, linewidth=2, zorder=2.1)
        if profile.band is None:
            continue
        widths = drawable(profile.band[output])
        if is_text:
            ax.vlines(values, y - widths, y + widths, colour, alpha=BAND_OPACITY, linewidth=10)
        else:
            ax.fill_between(values, y - widths, y + widths, color=colour, alpha=BAND_OPACITY, linewidth=0)
    return curves
