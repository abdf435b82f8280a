"""Plots of a training record, epoch by epoch."""

import math
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.base.arguments import Array
from nnbox.base.errors import counted
from nnbox.base.files import PathLike
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import drawable, format_number, note
from nnbox.plots.names import PERFORMANCE_NAMES, STATE_NAMES, UNSUPERVISED_MEASURES
from nnbox.plots.style import BLUE, GREEN, GREY, INK, RED, RULE, legend, round_ticks, style_axes
from nnbox.training.record import TrainingRecord, record_of

# The dashes tell the curves apart in black and white too.
_CURVES = {"perf": ("Train", BLUE, "-"), "vperf": ("Validation", GREEN, "-"), "tperf": ("Test", RED, (0, (4, 1.2)))}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plotperform(tr: Any, *, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot the training, validation and test performance by epoch, and mark the epoch that was kept.

    >>> net = nn.fitnet(5)
    >>> net.trainParam.update({"epochs": 20, "showWindow": False})
    >>> net, tr = nn.train(net, *nn.simplefit_dataset())
    >>> figure = nn.plotperform(tr, file="performance.png")
    """
    tr = record_of(tr)
    prefix = "balanced_" if "balanced_perf" in tr else ""  # the figures that chose the best epoch
    rows = {name: _row(tr, prefix + name) for name in _CURVES}
    rows = {name: row for name, row in rows.items() if name == "perf" or np.isfinite(row).any()}
    deciding_row, subset = ("vperf", "Validation") if "vperf" in rows else ("perf", "Training")
    # MATLAB's oldest records name no best epoch.
    epoch = int(tr.get("best_epoch", len(rows[deciding_row]) - 1))
    best, goal = tr.get(f"best_{prefix}{deciding_row}", rows[deciding_row][epoch]), 0 if prefix else tr.get("goal", 0)
    # Mini-batches and learning rules keep their last weights, which need not be the best.
    kept = "Final" if epoch == len(rows[deciding_row]) - 1 and (rows[deciding_row] < best).any() else "Best"
    function = tr.get("performFcn", "")
    quantity = f"{PERFORMANCE_NAMES.get(function, 'Performance')} ({function})" if function else "Performance"
    subject = f"{kept} {subset} Performance"
    if prefix:
        quantity = f"Balanced {quantity}"
    if function in UNSUPERVISED_MEASURES:  # nothing is minimised, so there is no best epoch
        kept, quantity = "Final", function.title()
        subject = f"Final {quantity}"

    with Canvas(ax, file, "Performance (plotperform)") as canvas:
        ax = canvas.ax
        has_goal = 0 < goal < math.inf
        _choose_scale(ax, np.concatenate([*rows.values(), [goal] if has_goal else []]))
        entries = [(_curve(ax, rows[name], *_CURVES[name]), _CURVES[name][0]) for name in rows]
        dotted: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.1, "zorder": 1.8}
        ax.axvline(epoch, **dotted)
        if not np.isnan(drawable(best)) and (best > 0 or ax.get_yscale() == "linear"):
            ax.axhline(best, **dotted)
            (ring,) = ax.plot(epoch, best, "o", color=INK, ms=11, mfc="none", mew=1.3, label=kept, clip_on=False)
            entries.append((ring, kept))
        if has_goal:
            entries.append((ax.axhline(goal, color=INK, linestyle="-.", linewidth=1, label="Goal"), "Goal"))
        entries += [(line, "New stage") for line in _epoch_axis(ax, tr)[:1]]
        # newrb adds a neuron where the others train an epoch.
        is_growth = tr.get("trainFcn") == "newrb"
        when = f"with {counted(epoch, 'neuron')}" if is_growth else f"at epoch {epoch}"
        across = counted(len(rows["perf"]) - 1, "Neuron" if is_growth else "Epoch")
        style_axes(ax, f"{subject} is {format_number(best)} {when}", across, quantity)
        legend(ax, entries)
    return canvas.figure


def plottrainstate(tr: Any, *, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot the gradient, the training function's own state (such as mu) and the validation checks by epoch.

    >>> net = nn.fitnet(5)
    >>> net.trainParam.update({"epochs": 20, "showWindow": False})
    >>> net, tr = nn.train(net, *nn.simplefit_dataset())
    >>> [panel.get_ylabel() for panel in nn.plottrainstate(tr).axes]
    ['gradient', 'mu', 'val fail']
    """
    tr = record_of(tr)
    states = [name for name in tr.get("states", STATE_NAMES) if name not in ("epoch", "time", *_CURVES)]
    states = [name for name in states if "balanced" not in name and np.isfinite(_row(tr, name)).any()]
    states.sort(key=lambda name: (name != "gradient", name == "val_fail"))
    count, across = max(len(states), 1), counted(len(_row(tr, "perf")) - 1, "Epoch")

    with Canvas(ax, file, "Training State (plottrainstate)", (6.4, 1.2 + 1.4 * count)) as canvas:
        panels = canvas.panels(count, 1)
        for panel, name in zip(panels, states, strict=False):
            row = _row(tr, name)
            if name == "val_fail":
                size = 4.5 if len(row) < 100 else 2.5
                panel.plot(np.arange(len(row)), row, "D", color=RED, markersize=size, label=name, clip_on=False)
                panel.set_ylim(np.array([-0.1, 1.1]) * max(np.nanmax(row), 1))
                panel.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
            else:
                _choose_scale(panel, row, most_ticks=4, logarithmic=name != "gamk")
                _curve(panel, row, name, BLUE, "-")
            last = np.flatnonzero(~np.isnan(row))[-1]
            title = f"{STATE_NAMES.get(name, name)} = {format_number(row[last])}, at epoch {last}"
            _epoch_axis(panel, tr)
            style_axes(panel, title, across if panel is panels[-1] else "", name.replace("_", " "))
            panel.tick_params(labelbottom=panel is panels[-1])
        if not states:
            _epoch_axis(panels[0], tr)
            panels[0].set_yticks([])
            note(panels[0], f"{tr.get('trainFcn', 'This training function')} records nothing but the performance.")
            style_axes(panels[0], x=across)
    return canvas.figure


def _row(tr: TrainingRecord, name: str) -> Array:
    return drawable(np.ravel(tr.get(name, [])))


def _curve(ax: Axes, row: Array, label: str, colour: str, dashes: Any) -> Artist:
    """A line that bridges the epochs where nothing was measured."""
    epochs = np.flatnonzero(~np.isnan(row))
    marker = "o" if len(epochs) < 3 else ""
    return ax.plot(epochs, row[epochs], label=label, color=colour, linestyle=dashes, linewidth=1.7, marker=marker)[0]


def _epoch_axis(ax: Axes, tr: TrainingRecord) -> list[Artist]:
    """Put whole epochs on the x axis, and return the lines drawn where each later stage began."""
    last = max(len(_row(tr, "perf")) - 1, 1)
    ax.set_xlim(-0.02 * last, 1.02 * last)
    ax.xaxis.set_major_locator(round_ticks(integer=True))
    return [ax.axvline(start, color=RULE, linewidth=1, zorder=1.6) for start in tr.get("stages", [])[1:]]


def _choose_scale(ax: Axes, values: Array, most_ticks: int = 8, logarithmic: bool = True) -> None:
    """A logarithmic y axis with labels that suit its span, unless it would hide values of 0 or below."""
    positive = values[values > 0]
    decades = math.log10(positive.max()) - math.log10(positive.min()) if len(positive) else 0
    if not (logarithmic and len(positive)) or (values < 0).any() or ((values == 0).any() and decades < 4):
        return
    ax.set_yscale("log")
    margin = 10 ** (0.06 * decades or 0.3) if decades > 1e-6 else 2
    ax.set_ylim(positive.min() / margin, positive.max() * margin)
    if decades < 1:
        ax.yaxis.set_major_locator(round_ticks(most_ticks - 1))
    else:
        within = (1, 2, 5) if 3 * decades < most_ticks else (1, 3) if decades < 2 else (1,)
        ax.yaxis.set_major_locator(ticker.LogLocator(subs=within, numticks=most_ticks + 1))
    ax.yaxis.set_major_formatter(_power_of_ten if 3 * decades >= most_ticks and decades >= 2 else "{x:.8g}")
    ax.yaxis.set_minor_locator(ticker.NullLocator())


def _power_of_ten(value: float, _: Any) -> str:
    exponent = round(math.log10(value))
    return "10" + str(exponent).translate(_SUPERSCRIPTS) if math.isclose(value, 10.0**exponent) else f"{value:g}"
