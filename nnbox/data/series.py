"""A table as a time series: its rows in the order of time, at even steps."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from nnbox.base.arguments import omitted
from nnbox.base.errors import NNBoxError
from nnbox.data.dates import TIME_NAME, dates, holds_dates, joined
from nnbox.data.roles import kind_of
from nnbox.data.table_column import Column
from nnbox.data.tables import Columns, Table, is_table

_JITTER = 0.05  # of a step, as times that were rounded have
_MOST_STEPS_PER_ROW = 3  # beyond that, the times are uneven rather than incomplete


class _Timed(NamedTuple):
    """A table as a DataFrame, each row's time, and the columns that gave it."""

    frame: pd.DataFrame
    times: pd.Index
    columns: list[str]


def as_series(table: Any) -> Any:
    """A Table, DataFrame or Series in the order of time, with NaN at the steps that it lacks.

    Time is the index, or else a column of dates, or else a column of numbers under a name such as "time" or "year".
    Without one, the rows are the steps. The result has an even index, which `continued` extends.
    """
    if isinstance(table, Table):
        frame = _in_time(_timed(table))
        kept = [pair for pair in zip(table.inputs.names, table.inputs.levels, strict=True) if pair[0] in frame]
        inputs, targets = Columns(tuple(name for name, _ in kept), tuple(levels for _, levels in kept)), table.targets
        return Table.of(inputs.encode(frame), targets.encode(frame) if targets else None, inputs, targets, frame.index)
    frame = _in_time(_timed(table))
    return frame.iloc[:, 0].rename(table.name) if table.ndim == 1 else frame


def in_step(inputs: Any, *targets: Any) -> list[Any]:
    """The inputs and targets of one series, with each table `as_series`. One with no time follows another's rows.

    Inputs that hold nothing but the time become None.
    """
    data = inputs, *targets
    may_be_time_alone = isinstance(inputs, pd.DataFrame) and any(map(is_table, targets))
    found = {k: _timed(each, k > 0 or not may_be_time_alone) for k, each in enumerate(data) if is_table(each)}
    # The others follow the table whose time is surest: from columns, or else from an index.
    leader = max(found, key=lambda k: (bool(found[k].columns), not _are_row_numbers(found[k].times)))
    rows, times, _ = found[leader]
    series = list(data)
    for k, (frame, own, columns) in found.items():
        has_same_rows = frame.index.equals(rows.index) or (_are_row_numbers(own) and len(own) == len(times))
        if isinstance(data[k], Table):
            series[k] = as_series(data[k])
        elif columns:
            series[k] = _in_time(found[k])
        else:
            series[k] = as_series(data[k].set_axis(times) if has_same_rows else data[k])
    steps = series[leader].index
    has_arrays = any(
        not omitted(each) and 0 not in getattr(each, "shape", ()) for k, each in enumerate(data) if k not in found
    )
    if not all(series[k].index.equals(steps) for k in found) or (has_arrays and not steps.equals(times)):
        raise NNBoxError(
            f"The inputs and targets do not all have the times from {_shown(steps[0])} to {_shown(steps[-1])}.",
            "Give them as tables with the same index, or as columns of one table.",
            "times differ",
        )
    return [None, *series[1:]] if isinstance(inputs, pd.DataFrame) and series[0].empty else series


def _are_row_numbers(times: pd.Index) -> bool:
    return times.equals(pd.RangeIndex(len(times)))


def continued(index: pd.Index, steps: int) -> pd.Index:
    """The times of the steps that follow the index of a series."""
    if freq := getattr(index, "freq", None):
        return pd.Index([index[-1] + k * freq for k in range(1, steps + 1)], index.dtype, name=index.name)
    step = (index[-1] - index[0]) / (len(index) - 1) if len(index) > 1 else 1
    return pd.Index((index[-1] + step * np.arange(1, steps + 1)).astype(index.dtype), name=index.name)


def _timed(table: Any, needs_values: bool = True) -> _Timed:
    """A target is never the time, nor is the only column of a table that needs values."""
    frame = table if isinstance(table, pd.DataFrame) else table.to_frame()
    if not len(frame):
        raise NNBoxError("The series is empty.")
    targets = table.targetNames if isinstance(table, Table) else ()
    columns = [Column(cells, str(name)) for name, cells in frame.items() if name not in targets]
    return _Timed(frame, *_times(frame.index, [] if needs_values and frame.shape[1] == 1 else columns))


def _in_time(timed: _Timed) -> pd.DataFrame:
    frame, times, used = timed
    if times.hasnans:
        raise NNBoxError(
            f"Row {times.isna().argmax()} of the series (from 0) has no time.",
            "Fill it in, or drop the row.",
            "missing time",
        )
    if times.has_duplicates:
        raise NNBoxError(
            f"The time {_shown(times[times.duplicated()][0])} occurs more than once.",
            "Keep one row for each time: pick one series, or average the repeats with pandas' groupby.",
            "repeated time",
        )
    frame = frame.drop(columns=used).set_axis(times).sort_index()
    return frame.reindex(_even(frame.index).rename(times.name))


def _times(index: pd.Index, columns: list[Column]) -> tuple[pd.Index, list[str]]:
    """Each row's time, and the columns that gave it."""
    levels = [index.get_level_values(k) for k in range(index.nlevels)]
    in_index = [Column(level.to_series(index=range(len(level))), str(level.name or "index")) for level in levels]
    for group in (in_index, columns):
        if dated := [column for column in group if holds_dates(column)]:
            times, *others = (index,) if getattr(index, "freq", None) else joined([dates(column) for column in dated])
            if others:
                raise NNBoxError(
                    f"The table has dates in {[column.name for column in dated]}.",
                    "Keep only the column that is the series' time.",
                    "several times",
                )
            if times.dtype.kind == "m" and not (times.is_monotonic_increasing or times.is_monotonic_decreasing):
                raise NNBoxError(
                    "The times of day are out of order, and may run past midnight.",
                    "Add their dates, or sort the rows.",
                    "uneven time",
                )
            return (times.rename(index.name), []) if group is in_index else (times, [column.name for column in dated])
    if not (numeric := numeric_time(columns)):
        return _numbered(index), []
    names = [column.name for column in numeric]
    if len(numeric) == 1:
        return pd.Index(numeric[0].cells, name=names[0]), names
    parts = {"day": 1} | {column.name.lower(): column.numbers() for column in numeric}
    return pd.Index(pd.to_datetime(pd.DataFrame(parts), errors="coerce")), names


def numeric_time(columns: list[Column]) -> list[Column]:
    """The columns of numbers that give the time: a year with its month, day and so on, or else a single one."""
    named = {each.name.lower(): each for each in columns if TIME_NAME.fullmatch(each.name)}
    named = {name: column for name, column in named.items() if column.cells.dtype.kind in "iuf"}
    if "year" in named and "month" in named:
        return [named[part] for part in ("year", "month", "day", "hour", "minute") if part in named]
    for name, column in named.items():
        cells = column.cells
        is_ordered = cells.is_unique and (cells.is_monotonic_increasing or cells.is_monotonic_decreasing)
        if is_ordered or name.startswith(("time", "date", "year")):  # the hour of the day goes round, and is an input
            return [column]
    return []


def _numbered(index: pd.Index) -> pd.Index:
    """An index that holds no dates, as time. Identifiers and row numbers leave the rows as they stand."""
    rows = pd.RangeIndex(len(index))
    if index.dtype.kind not in "iuf":
        return rows
    if index.name is not None:
        return rows if kind_of(Column(index.to_series(), str(index.name))) == "identifier" else index
    if index.dtype.kind == "f" or (index.is_monotonic_increasing and index.is_unique):
        return index
    if index.sort_values().equals(rows):
        return rows
    raise NNBoxError(
        "The series' index does not rise, and may hold times or old row numbers.",
        "Call its sort_index() for times, or its reset_index(drop=True) to take the rows as they stand.",
        "uneven time",
    )


def _even(times: pd.Index) -> pd.Index:
    """The evenly spaced times that run through these, which are in order."""
    if isinstance(times, pd.PeriodIndex):
        every = pd.period_range(times[0], times[-1], freq=times.freq)
        return every if times.isin(every).all() else _refuse(times, times.isin(every).argmin())
    if len(times) < 2 or getattr(times, "freq", None):
        return times
    if isinstance(times, pd.DatetimeIndex):
        for freq in _calendar_steps(times):
            every = pd.date_range(times[0], times[-1], freq=freq)
            if times.isin(every).all() and len(every) <= _MOST_STEPS_PER_ROW * len(times):
                return every
    gaps = (times[1:] - times[:-1]).to_series()
    step = gaps.mode().iloc[0] if times.dtype.kind != "f" else gaps.quantile(0.25, interpolation="lower")
    ratios = (gaps / step).to_numpy()
    is_off = (abs(ratios - ratios.round()) > (_JITTER if times.dtype.kind == "f" else 0)) | (ratios < 0.5)
    if is_off.any() or ratios.sum() > _MOST_STEPS_PER_ROW * len(times):
        _refuse(times, 1 + (is_off.argmax() if is_off.any() else ratios.argmax()))
    if times.dtype.kind in "mM":
        return (pd.date_range if times.dtype.kind == "M" else pd.timedelta_range)(times[0], times[-1], freq=step)
    if times.dtype.kind != "f":
        return pd.RangeIndex(times[0], times[-1] + 1, step)
    places = np.append(0, ratios.round().cumsum())
    return pd.Index(np.interp(np.arange(places[-1] + 1), places, times))


def _calendar_steps(times: pd.DatetimeIndex) -> list[Any]:
    """The steps of unequal length that these dates may have, longest first."""
    months = int(pd.Series(np.diff(times.year * 12 + times.month)).mode()[0])
    days = pd.Series(np.diff(times.tz_localize(None))).mode()[0].days
    steps: list[Any] = [f"{months}{anchor}" for anchor in ("MS", "ME", "BMS", "BME")] if months and days >= 28 else []
    if steps:
        steps.append(pd.DateOffset(months=months))
    if days == 1 and (times[-1] - times[0]).days >= 7:
        steps.append("B")
    return [*steps, f"{days}D"] if days else steps


def _refuse(times: pd.Index, place: Any) -> NoReturn:
    raise NNBoxError(
        f"The series' steps are uneven: {_shown(times[place])} follows {_shown(times[place - 1])}.",
        "Bring it to even steps, such as with frame.resample('D').mean(), or drop the times to take a row as a step.",
        "uneven time",
    )


def _shown(time: Any) -> str:
    return str(time).removesuffix(" 00:00:00")
