"""The series that `fitSeries` is given, as one or several records, and their season."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import correlate, detrend, find_peaks

from nnbox.api.network import Network
from nnbox.api.series import preparets
from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError, counted
from nnbox.data.cells import Cell
from nnbox.data.columns import interpolated, varies
from nnbox.data.series import in_step
from nnbox.data.signals import TIME_IN_ROWS, read
from nnbox.data.tables import Columns, Table, describe, is_table, paired

_FEWEST_STEPS = 20
_LONGEST_SEASON = 400
_LONGEST_DRIVEN_SEASON = 16  # of a series that has inputs
_CYCLES = ("1D", "7D", "365.25D")


class Records(NamedTuple):
    """All the records end to end, with a column for each step."""

    x: Array  # the inputs, which may have no rows. Gaps are filled.
    y: Array  # the series with its gaps filled, to start forecasts from
    t: Array  # the series as it is, to compare them with
    age: Array  # for each step, how many steps of its record came before it

    def origins(self, past: int, start: int, stop: int) -> Array:
        """The steps at which a forecast can begin. Just after a gap, the filled history would give the target away."""
        steps = np.arange(max(start, 1), stop)
        return steps[(self.age[steps] >= max(past, 1)) & ~np.isnan(self.t[:, steps - 1]).any(axis=0)]

    def windows(self, net: Network, origins: Array, length: int, stop: int) -> tuple[Cell, Cell, Cell, Cell]:
        """`X, T, Xi, Ai` with a series for each origin. Targets from `stop` on, or in the next record, are NaN."""
        past = max(net.numInputDelays, net.numLayerDelays)
        wanted = origins + np.arange(-past, length)[:, None]
        steps = np.minimum(wanted, stop - 1)
        inputs: Any = Cell.from_signals([self.x[:, steps]]) if len(self.x) else {}
        X, Xi, Ai, _ = preparets(net, inputs, {}, Cell.from_signals([self.y[:, steps]]))
        is_there = self.age[steps] - self.age[origins] == wanted - origins
        return X, Cell.from_signals([np.where(is_there, self.t[:, steps], np.nan)[:, past:]]), Xi, Ai


class Series(NamedTuple):
    records: Records
    inputs: Columns | None
    targets: Columns | None
    times: pd.Index | None  # of the first record


def read_series(t: Any, x: Any) -> Series:
    """Tables are put in the order of time, and those after the first are matched to it by name."""
    ts = _listed(t)
    xs = [None] * len(ts) if omitted(x) else _listed(x)
    if len(xs) != len(ts):
        raise NNBoxError(f"t has {counted(len(ts), 'record')}, but x has {len(xs)}. Give the inputs of each record.")
    pairs = [_in_order(*pair) for pair in zip(xs, ts, strict=True)]
    x, t = pairs[0]
    inputs, targets = describe(x) if is_table(x) else None, describe(t, True, False) if is_table(t) else None
    if targets and any(targets.levels):
        raise NNBoxError(f"The series {targets.names} holds text, and fitSeries forecasts values. Pass only numbers.")
    outputs = [_matrix(each, targets, "t") for _, each in pairs]
    drives = [y[:0] for y in outputs] if omitted(x) else [_matrix(each, inputs, "x") for each, _ in pairs]
    _check(drives, outputs)
    x, y = (np.hstack([interpolated(each, holds_ends=True) for each in side]) for side in (drives, outputs))
    age = np.concatenate([np.arange(each.shape[1]) for each in outputs])
    if np.isnan(x).any() or np.isnan(y).any():
        raise NNBoxError("In one record, an input or a series has no known value. Leave out that record or column.")
    return Series(Records(x, y, np.hstack(outputs), age), inputs, targets, t.index if targets else None)


def _listed(data: Any) -> list[Any]:
    """The records: the arrays or tables of a list, or the series that a Cell has side by side."""
    if isinstance(data, Cell):
        return list(np.vstack(read(data, "The series").arrays).transpose(2, 0, 1))
    if not isinstance(data, list | tuple) or is_table(data) or not data or not all(map(np.iterable, data)):
        return [data]
    is_matrix = all(type(each) in (list, tuple) and len(each) == len(data[0]) for each in data)
    return [data] if is_matrix else [record for each in data for record in _listed(each)]


def _in_order(x: Any, t: Any) -> list[Any]:
    if isinstance(t, Table):
        if omitted(x) and t.targets and t.inputs.names:
            x, t = t.to_frame(), list(t.targets.names)
        else:
            t = t.to_frame()[list((t.targets or t.inputs).names)]
    x, t = paired(x, t)
    return in_step(x, t) if is_table(x) or is_table(t) else [x, t]


def _matrix(data: Any, columns: Columns | None, name: str) -> Array:
    return np.asarray(read(columns.encode(data) if columns and is_table(data) else data, name).stacked(), float)


def _check(drives: list[Array], outputs: list[Array]) -> None:
    for x, t in zip(drives, outputs, strict=True):
        if x.shape[1] != t.shape[1]:
            raise NNBoxError(f"t has {counted(t.shape[1], 'step')}, but x has {x.shape[1]}.", TIME_IN_ROWS)
        if (len(x), len(t)) != (len(drives[0]), len(outputs[0])):
            raise NNBoxError("The records have different numbers of rows.", TIME_IN_ROWS)
        if np.isinf(x).any() or np.isinf(t).any():
            raise NNBoxError("The series or its inputs hold Inf. Use NaN for unknown values.")
    t = np.hstack(outputs)
    if (known := int(np.sum(~np.isnan(t).any(axis=0)))) < _FEWEST_STEPS:
        cause = f"fitSeries has only {counted(known, 'complete step')}, and needs at least {_FEWEST_STEPS}."
        raise NNBoxError(cause, TIME_IN_ROWS if len(t) > t.shape[1] else "Give a longer series.")
    if not varies(t):
        raise NNBoxError("The series is the same at all steps, so there is nothing to learn. Check the data.")


def find_season(records: Records, times: pd.Index | None) -> int:
    """The steps in a day, week or year, unless the scaled series repeats clearly better after another number, or 0."""
    y, longest = records.y, min(int(records.age.max() + 1) // 3, _LONGEST_SEASON)
    usual = next((period for period in _calendar_periods(times) if 2 <= period <= longest), 0)
    if len(records.x):  # a long period may only be that of a test signal, which the next record will not have
        longest = max(usual, min(longest, _LONGEST_DRIVEN_SEASON))
    # Differences show a season on a wandering level. The series itself shows one that is slow beside its noise.
    for series in np.diff(y), y:
        sums = sum(correlate(row, row)[len(row) - 1 :][: longest + 2] for row in detrend(series))
        correlations = sums / np.maximum(np.max(sums), 1e-20)
        peaks = find_peaks(correlations, height=max(0.25, 3 / np.sqrt(y.shape[1])), prominence=0.25)[0]
        if len(peaks):
            best = correlations[peaks].max()
            if not usual or correlations[usual] < best - 0.2:
                return int(peaks[correlations[peaks] >= 0.85 * best][0])
            break
    return usual


def _calendar_periods(times: pd.Index | None) -> list[int]:
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if times is None or times.dtype.kind not in "mM" or len(times) < 2:
        return []
    step = (times[-1] - times[0]) / (len(times) - 1)
    return [round(pd.Timedelta(cycle) / step) for cycle in _CYCLES]
