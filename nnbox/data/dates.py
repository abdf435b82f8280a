"""Columns of dates and times, however they are spelt."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from nnbox.base.errors import FileFormatError
from nnbox.data.table_column import MISSING, Column

TIME_NAME = re.compile(
    r"(t|(?i:time|timestamp|date|datetime|year|quarter|month|week|day|hour|minute|second|step|period)s?)"
    r"([ _]?[(\[].*|[ _](s|ms|sec|min|h))?"  # a unit
)
_MONTHS = "january february march april may june july august september october november december"
_WORDS = {name[:size]: f"m{number}" for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_WORDS |= {f"q{quarter + 1}": f"m{3 * quarter + 1}" for quarter in range(4)}
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(at|of)\b")
_CLOCK = re.compile(
    r"(?:^|[ t])([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt)?$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.]* ?(Z|[-+]\d\d:?(\d\d)?)?)?")
_YEAR = r"(1[5-9]|2[01])\d\d"
# The shapes that `_plain_day` gives, where "m3" is March, and the formats that each may have.
_FORMATS = {
    rf"{_YEAR} \d\d? \d\d?": ["%Y %m %d"],
    rf"{_YEAR} (0?\d|1[012])": ["%Y %m"],
    rf"(0?\d|1[012]) {_YEAR}": ["%m %Y"],
    rf"\d\d? \d\d? {_YEAR}": ["%d %m %Y", "%m %d %Y"],
    r"\d\d? \d\d? \d\d": ["%d %m %y", "%m %d %y"],
    rf"\d\d? m\d+ {_YEAR}": ["%d m%m %Y"],
    r"\d\d? m\d+ \d\d": ["%d m%m %y"],
    rf"m\d+ \d\d? {_YEAR}": ["m%m %d %Y"],
    r"m\d+ \d\d? \d\d": ["m%m %d %y"],
    rf"{_YEAR} m\d+ \d\d?": ["%Y m%m %d"],
    rf"{_YEAR} m\d+": ["%Y m%m"],
    rf"m\d+ {_YEAR}": ["m%m %Y"],
    r"m\d+ \d\d": ["m%m %y"],
    rf"{_YEAR} w\d\d? 1": ["%G w%V %u"],
    rf"{_YEAR}[01]\d[0-3]\d": ["%Y%m%d"],
}
_LAST_SHORT_YEAR = 2039  # 39 is this year, and 40 is 1940
_LOOKED_AT = 20  # cells


def _split_clock(text: str) -> tuple[str, float]:
    """A cell's text before its time of day, and that time in seconds."""
    if not (clock := _CLOCK.search(text.lower())):
        return text, 0.0
    hours, minutes, seconds, half = clock.groups("0")
    hour = int(hours) % 12 + 12 * (half == "p") if half in "ap" else int(hours)
    return text[: clock.start()], 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", "."))


def _plain_day(text: str) -> str:
    """A day as words and numbers with spaces between them. A week stands for its first day."""
    words = re.findall(r"[qmw]\d+|\d+|[a-z]+|[^-/.,\s]", _FILLER.sub("", text.lower()))
    day = " ".join(_WORDS.get(word, word) for word in words)
    return f"{day} 1" if " w" in day else day


def _text(cell: object) -> str:
    """A gap makes floats of a column of dates such as 20240131."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _formats(day: str) -> list[str]:
    return next((formats for shape, formats in _FORMATS.items() if re.fullmatch(shape, day)), [])


def _is_date(text: str, is_named_so: bool = False) -> bool:
    """Whether text is a date or a time of day. 20240131 and 1:30 are only under a name that says so."""
    day = _plain_day(_split_clock(text)[0])
    if not day:
        return ":" in text and (is_named_so or len(text) > 4)
    if re.fullmatch(r"\d+([.,]\d+)?|\W.*", text):
        return is_named_so and text.isdecimal() and bool(_formats(day))
    return bool(_ISO.fullmatch(text) or _formats(day))


def holds_dates(column: Column) -> bool:
    """Whether most of the first cells are dates or times."""
    cells, is_named_so = column.cells, bool(TIME_NAME.fullmatch(column.name))
    if _are_times(cells) or _is_serial(column):
        return True
    if cells.dtype.kind in "biuf" and not is_named_so:
        return False
    first = [text for cell in cells.dropna().head(_LOOKED_AT) if not MISSING.fullmatch(text := _text(cell))]
    return 2 * sum(_is_date(text, is_named_so) for text in first) > len(first)


def _are_times(cells: pd.Series) -> bool:
    return cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype)


def _is_serial(column: Column) -> bool:
    """Whether these are a spreadsheet's day numbers, from 1954 to 2064."""
    cells = column.cells
    return cells.dtype.kind in "iuf" and column.name.lower() == "date" and cells.dropna().between(20_000, 60_000).all()


def dates(column: Column, day_first: bool | None = None) -> pd.Index:
    """The cells as dates, or as times since midnight. Raises where one is no date, or could be two."""
    cells = column.cells
    if _are_times(cells):
        return pd.Index(cells, name=column.name)
    if _is_serial(column):
        return pd.Index(pd.to_datetime(cells, unit="D", origin="1899-12-30").dt.round("s"), name=column.name)
    codes, distinct = column.distinct
    texts = list(map(_text, distinct))
    if iso := _ISO.fullmatch(texts[0]):
        has_offsets = bool(iso[2]) and len({text[-5:] for text in texts}) > 1  # as around a change to summer time
        readings = [pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=has_offsets or iso[2] == "Z")]
    else:
        readings = _readings(texts, day_first)
    fewest = min(reading.isna().sum() for reading in readings)
    found, *others = [reading for reading in readings if reading.isna().sum() == fewest]
    for code in np.flatnonzero(found.isna()):
        if not MISSING.fullmatch(texts[code]):
            cause = f"{column.at(np.argmax(codes == code))} holds {texts[code]!r}, which is not a date like the others."
            raise FileFormatError(cause, "Write the dates like 2024-01-31.", "not a date")
    if others and not found.equals(others[0]):
        if len(even := [each for each in (found, *others) if _is_even(each)]) != 1:
            code = np.argmax(found != others[0])
            raise FileFormatError(
                f"{column.at(np.argmax(codes == code))} holds {texts[code]!r}, where day or month may come first.",
                "Read the table with nn.readTable(..., dayFirst=True), or dayFirst=False.",
                "day or month",
            )
        (found,) = even
    return found.take(codes, fill_value=pd.NaT).rename(column.name)


def _readings(texts: list[str], day_first: bool | None) -> list[pd.Index]:
    written, seconds = zip(*map(_split_clock, texts), strict=True)
    days = list(map(cache(_plain_day), written))  # many times share a day
    clock = pd.to_timedelta(np.round(np.array(seconds) * 1e6), "us")
    if not days[0]:
        return [clock.where([not day and ":" in text for day, text in zip(days, texts, strict=True)])]
    formats = next(filter(None, map(_formats, days)), ["%Y %m %d"])
    if len(formats) > 1 and (day_first is not None or re.match(r"\d+\.\d+\.", texts[0])):  # nobody writes 12.31.2024
        formats = [formats[day_first is False]]
    if formats == ["m%m %y"] and len({day.split()[0] for day in days[:3] if day}) < len(days[:3]):
        formats = ["%Y %m %d"]  # Jan 19, Jan 20 are days that lack their year, and fail
    readings = [pd.to_datetime(days, format=each, errors="coerce") for each in formats]
    if "%y" in formats[0]:
        readings = [each.where(each.year <= _LAST_SHORT_YEAR, each - pd.DateOffset(years=100)) for each in readings]
    return [reading + clock for reading in readings]


def _is_even(times: pd.Index) -> bool:
    """Whether no step is far longer than the usual one, as some are when days are taken for months."""
    steps = np.diff(times.dropna().sort_values().to_numpy())
    return bool(steps.max() < 10 * np.median(steps)) if len(steps) else True


def joined(times: Sequence[pd.Index]) -> list[pd.Index]:
    """These columns, with the only date and the only time of day among them as one."""
    days, clocks = ([each for each in times if each.dtype.kind == kind] for kind in "Mm")
    if len(days) != 1 or len(clocks) != 1 or not days[0].equals(days[0].normalize()):
        return list(times)
    whole = (days[0] + clocks[0]).rename(days[0].name)
    return [whole if each is days[0] else each for each in times if each is not clocks[0]]
