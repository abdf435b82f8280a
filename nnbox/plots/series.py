"""Plots that judge a time-series model."""

from datetime import date
from typing import Any

import numpy as np
from matplotlib import dates as mdates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.analysis.correlation import Correlation, autocorrelation, input_correlation
from nnbox.base.arguments import Array, given, numeric, omitted, whole
from nnbox.base.errors import NNBoxError
from nnbox.base.files import PathLike
from nnbox.data.signals import Signals, check_paired, read
from nnbox.data.tables import describe, is_table, matrix_of, read_scored, scored
from nnbox.model.properties import NetworkProperties
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import drawable, first_number, row_index, shortened, which
from nnbox.plots.fitting import draw_with_errors
from nnbox.plots.style import BAND_OPACITY, BLUE, INK, RED, RULE, add_polygons, legend, round_ticks, style_axes
from nnbox.plots.subsets import read_subsets

_LONGEST_LAG = 1000


def _series(signals: Signals, row: Array) -> Array:
    """A stacked row as (steps, samples). The columns of a plain matrix are taken as the steps of one series."""
    return row.reshape(signals.steps, signals.samples) if signals.steps > 1 else row[:, None]


def _rows(signals: Signals) -> int:
    return sum(len(array) for array in signals.arrays)


def _element(signals: Signals, index: Any, name: str) -> Array:
    stacked = signals.stacked()
    return _series(signals, stacked[row_index(index, name, len(stacked))])


def plotresponse(
    *data: Any,
    tr: Any = None,
    outputIndex: int = 0,
    sampleIndex: int = 0,
    time: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot targets and outputs against time, with the errors below.

    Call `plotresponse(t, y)`, or `plotresponse(t1, "Train", t2, "Test", y)` with targets that are NaN outside their
    subset. `tr` splits the targets as that training run did. `outputIndex` chooses a row and `sampleIndex` one of
    several series. `time` gives a number or date for each step; by default, a table's index. `origin=1` numbers
    the steps, rows and series in the figure from 1.

    >>> t = np.sin(np.arange(50) / 4)
    >>> figure = nn.plotresponse(nn.con2seq(t), nn.con2seq(0.9 * t), time=np.arange(1950, 2000))
    """
    call = 'plotresponse(t, y) or plotresponse(t1, "Train", t2, "Test", y)'
    if len(data) < 2 or isinstance(data[-1], str):
        raise NNBoxError(f"The outputs come last: call {call}.")
    _, last, columns = scored(data[0], data[-1])
    outputs = read(last, "y")
    subsets = read_subsets(data[:-1], call, tr, lambda t: [read_scored(t, data[-1])[0]], 1, with_all=False)
    if omitted(time):
        time = next((each.index for each in data if is_table(each) and _is_time(each.index)), None)
    y = _element(outputs, outputIndex, "outputIndex")
    row, sample = int(outputIndex), row_index(sampleIndex, "sampleIndex", y.shape[1])
    steps, is_dated = _places(given(time, np.arange(len(y)) + first_number(origin)))
    if len(steps) != len(y):
        raise NNBoxError(f"time has {len(steps)} values, but the series has {len(y)} steps.")
    y, count = y[:, sample], y.shape[1]
    points = [s._replace(matrices=(steps, _series(outputs, s.matrices[0][row])[:, sample], y)) for s in subsets]
    title = "Time-Series Response" + which(" of Output", row, _rows(outputs), origin)
    title = f"Time-Series Response of {shortened(columns.row_names[row], 40)}" if columns else title
    title += which(" in Series", sample, count, origin)

    with Canvas(ax, file, "Time-Series Response (plotresponse)", (8.4, 5.4)) as canvas:
        below = draw_with_errors(canvas, points, (steps, y), title, "Time", "Response")
        if is_dated:
            _show_dates(below)
    return canvas.figure


def _is_time(index: Any) -> bool:
    """Whether a table's index holds numbers, dates or periods such as months."""
    return index.dtype.kind in "Mif" or hasattr(index, "to_timestamp")


def _places(time: Any) -> tuple[Array, bool]:
    """Where times lie on an axis, and whether they are dates."""
    if hasattr(time, "freqstr") and hasattr(time, "to_timestamp"):  # pandas' periods
        time = time.to_timestamp()
    if np.iterable(time) and isinstance(next(iter(time), None), date | np.datetime64):
        return mdates.date2num(time), True
    return numeric(time, "time").ravel(), False


def _show_dates(ax: Axes) -> None:
    ax.xaxis.set_major_locator(locator := mdates.AutoDateLocator())
    ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator))


def plotforecast(
    t: Any,
    y: Any,
    lower: Any = None,
    upper: Any = None,
    *,
    actual: Any = None,
    outputIndex: int = 0,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot a history `t`, the forecast `y` that follows it, and its band. `y` may be all that `forecast` returned.

    `actual` adds what then happened. Of a long history, only the end is shown. `outputIndex` chooses a row, and
    `origin=1` numbers the steps and rows from 1.

    >>> figure = nn.plotforecast([1, 2, 3, 4], [5, 6], [4.5, 5], [5.5, 7], actual=[5.2, 6.4])
    """
    if isinstance(t, NetworkProperties):
        raise NNBoxError("plotforecast draws numbers: write nn.plotforecast(t, nn.forecast(net, t, n, level=0.9)).")
    if hasattr(y, "_fields") and hasattr(y, "upper"):
        y, lower, upper = y
    if omitted(lower) != omitted(upper):
        raise NNBoxError("A band needs both its limits: write nn.plotforecast(t, y, lower, upper).")
    columns = describe(y, is_target=True) if is_table(y) else None
    if is_table(t):
        from nnbox.data.series import as_series

        t = as_series(t)

    def line(data: Any, name: str) -> Array:
        matrix = columns.encode(data) if columns and is_table(data) else matrix_of(data, is_target=True)[0]
        return drawable(_element(read(matrix, name), outputIndex, "outputIndex")[:, 0])

    history, ahead = line(t, "t"), line(y, "y")
    others = {name: line(data, name) for name, data in (("lower", lower), ("upper", upper)) if not omitted(data)}
    if not len(history) or not len(ahead) or any(len(each) != len(ahead) for each in others.values()):
        raise NNBoxError("plotforecast needs a history, a forecast, and limits that are as long as the forecast.")
    times, is_dated = _places(_forecast_times(t, len(history), len(ahead), origin))
    shown, later = slice(max(len(history) - max(6 * len(ahead), 100), 0), len(history)), times[len(history) :]
    name = shortened(columns.row_names[outputIndex], 40) if columns else "Output"
    subject = f" of {name}" if columns else which(" of Output", outputIndex, _rows(read(y, "y")), origin)

    with Canvas(ax, file, "Forecast (plotforecast)", (8.4, 4.2)) as canvas:
        ax = canvas.ax
        # The forecast and its band grow out of the last step of the history.
        joined = times[len(history) - 1 :]
        dots: Any = {"marker": "o", "markersize": 3 if len(ahead) <= 60 else 0}
        entries: list[tuple[Artist, str]] = [
            (ax.plot(times[shown], history[shown], color=INK, linewidth=1.1)[0], "History"),
            (ax.plot(joined, np.r_[history[-1], ahead], color=BLUE, markevery=slice(1, None), **dots)[0], "Forecast"),
        ]
        if others:
            limits = (np.r_[history[-1], each] for each in others.values())
            entries.append((ax.fill_between(joined, *limits, color=BLUE, alpha=BAND_OPACITY, linewidth=0), "Interval"))
        if not omitted(actual):
            happened = line(actual, "actual")[: len(ahead)]
            entries.append((ax.plot(later[: len(happened)], happened, color=RED, linewidth=0.9, **dots)[0], "Actual"))
        ax.axvline(joined[0], color=RULE, linewidth=0.8, zorder=1)
        style_axes(ax, f"Forecast{subject}", "Time", name)
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.12 * (high - low))  # room for the legend
        legend(ax, entries, loc="upper left", ncols=len(entries))
        if is_dated:
            _show_dates(ax)
    return canvas.figure


def _forecast_times(t: Any, past: int, ahead: int, origin: int) -> Any:
    """The time of each step of a history and its forecast: by a table's index, or else counted."""
    if is_table(t):
        from nnbox.data.series import continued

        index = t.index.append(continued(t.index, ahead))
        if _is_time(index) and len(index) == past + ahead:
            return index
    return np.arange(past + ahead) + first_number(origin)


def ploterrcorr(
    e: Any,
    *,
    outputIndex: int = 0,
    maxLag: int = 20,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot the autocorrelation of the errors: the mean of e(t - lag) * e(t), which at lag 0 is the mse.

    Bars beyond the 95% confidence limits, other than at lag 0, are a pattern that more delays might capture.
    `outputIndex` chooses a row of the errors, and `origin=1` numbers the rows from 1 in the title.

    >>> nn.ploterrcorr(nn.con2seq(nn.randn(1, 200))).axes[0].get_title()
    'Autocorrelation of the Error'
    """
    errors = read(matrix_of(e, is_target=True)[0], "e")
    row = _element(errors, outputIndex, "outputIndex")
    correlation = autocorrelation(row, whole(maxLag, "maxLag", 1, _LONGEST_LAG))
    error = which("Error", int(outputIndex), _rows(errors), origin) or "the Error"
    with Canvas(ax, file, "Error Autocorrelation (ploterrcorr)") as canvas:
        _draw_bars(canvas.ax, correlation, f"Autocorrelation of {error}")
    return canvas.figure


def plotinerrcorr(
    x: Any,
    e: Any,
    *,
    inputIndex: int = 0,
    outputIndex: int = 0,
    maxLag: int = 20,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot the covariance of the input x(t - lag) with the error e(t).

    A bar beyond the 95% confidence limits at a positive lag is an input delay that the network lacks.
    `inputIndex` and `outputIndex` choose a row of each, and `origin=1` numbers the rows from 1 in the title.

    >>> x = nn.randn(1, 200)
    >>> figure = nn.plotinerrcorr(nn.con2seq(x), nn.con2seq(np.roll(x, 3)))
    """
    inputs, errors = read(matrix_of(x)[0], "x"), read(matrix_of(e, is_target=True)[0], "e")
    if not inputs.arrays:
        raise NNBoxError("x holds no inputs to correlate with the errors. Try nn.ploterrcorr(e).")
    check_paired(inputs, errors, ("x", "e"))
    rows = _element(inputs, inputIndex, "inputIndex"), _element(errors, outputIndex, "outputIndex")
    correlation = input_correlation(*rows, whole(maxLag, "maxLag", 1, _LONGEST_LAG))
    input = which("Input", int(inputIndex), _rows(inputs), origin) or "the Input"
    error = which("Error", int(outputIndex), _rows(errors), origin) or "the Error"
    with Canvas(ax, file, "Input-Error Cross-Correlation (plotinerrcorr)") as canvas:
        _draw_bars(canvas.ax, correlation, f"Correlation between {input} and {error}")
    return canvas.figure


def _draw_bars(ax: Axes, correlation: Correlation, title: str) -> None:
    values, limits = drawable(correlation.values), drawable(correlation.limits)
    # One collection, since ax.bar takes a millisecond for each lag.
    across, up = correlation.lags[:, None] + 0.375 * np.array([-1, -1, 1, 1]), np.outer(values, [0, 1, 1, 0])
    bars = add_polygons(ax, np.dstack([across, up]), "Correlations", facecolors=BLUE, linewidths=0)
    ax.update_datalim([(across.min(), 0), (across.max(), 0)])
    upper, _ = ax.plot(correlation.lags, np.outer(limits, [1, -1]), color=RED, linestyle=":", linewidth=1.5)
    ax.axhline(0, color=RULE, linewidth=0.8)
    low, high = np.nanmin([*values, *-limits, 0]), np.nanmax([*values, *limits, 0])
    span = high - low or 1
    ax.set_ylim(low - 0.06 * span, high + 0.18 * span)
    ax.xaxis.set_major_locator(round_ticks(integer=True))
    style_axes(ax, title, "Lag", "Correlation", grid="y")
    legend(ax, [(bars, "Correlations"), (upper, "Confidence Limit")], loc="upper right", ncols=2)
