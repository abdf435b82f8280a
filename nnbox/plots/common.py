"""Text, number formats and thinning of points, which several plots share."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnbox.base.arguments import Array, omitted, refuse_set, whole
from nnbox.base.errors import NNBoxError, counted
from nnbox.functions.processing import PROCESSING
from nnbox.plots.style import GREY, text_style

LETTER_WIDTH = 0.64  # of a digit, as a share of the font's size
_LARGEST = 1e150  # matplotlib's own sums overflow on larger numbers
_FEW_POINTS, _GRID = 4000, 300


def width_in_letters(text: str) -> int:
    """The length of the longest line, where Chinese, Japanese and Korean letters count twice."""
    return max(sum(2 if letter >= "\u2e80" else 1 for letter in line) for line in text.split("\n"))


def shortened(text: str, most: int) -> str:
    """A long name without its middle, since names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def first_number(origin: Any) -> int:
    """The checked value of `origin`, from which a figure numbers its layers, classes and elements."""
    return whole(origin, "origin", 0, 1)


def weight_name(part: Any, origin: int) -> str:
    """The name of a weight or bias in a figure, such as IW[0, 0], unless it has one of its own."""
    first = first_number(origin)
    if part.name:
        return shortened(" ".join(part.name.split()), 24)
    return re.sub(r"\d+", lambda index: str(int(index[0]) + first), part.values_name.removeprefix("net."))


def kept_rows(port: Any) -> list[int] | None:
    """Which element of an input or output each processed value is, or None if the processing mixes or adds rows."""
    rows = list(range(port.size))
    for settings in port.pipeline.settings:
        if settings.no_change:
            continue
        if (kept := settings.get("keep", settings.get("keep_ind"))) is not None:
            rows = [rows[k] for k in np.ravel(kept)]
        elif PROCESSING[settings.name].mixes_rows:
            return None
    return rows if len(rows) == port.processedSize else None


def class_names(classes: Any, count: int, origin: int = 0) -> list[str]:
    """The user's name for each class, or its number counted from `origin`."""
    refuse_set(classes, "classes")
    first = first_number(origin)
    names = range(first, first + count) if omitted(classes) else list(classes) if np.iterable(classes) else [classes]
    if len(names) != count:
        raise NNBoxError(f"classes has {counted(len(names), 'name')}, but the data has {count} classes.")
    return [shortened(str(name), 40) for name in names]


def row_names(given: Any, count: int, argument: str, symbol: str, origin: int) -> list[str]:
    """The user's name for each row, or the way to index it."""
    refuse_set(given, argument)
    first = first_number(origin)
    if omitted(given):
        return [f"{symbol}[{row + first}]" for row in range(count)]
    names = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if len(names) != count:
        raise NNBoxError(f"{argument} has {counted(len(names), 'name')}, but {symbol} has {counted(count, 'row')}.")
    return [shortened(str(name), 24) for name in names]


def format_number(value: float) -> str:
    """A number as MATLAB writes it in a title: four decimals, or five digits where it is small."""
    whole_digits = math.floor(math.log10(abs(value))) + 1 if 1 <= abs(value) < 1e10 else 1
    return f"{value:.{whole_digits + 4}g}".replace("nan", "NaN")


def drawable(values: Any) -> Array:
    """The values, with NaN for those that no axis can hold."""
    values = np.asarray(values, float)
    return np.where(abs(values) <= _LARGEST, values, np.nan)


def visible_points(x: Array, y: Array) -> Array:
    """The indices of the finite points. Of very many, one stands for all that fall on the same spot."""
    kept = np.flatnonzero((abs(x) <= _LARGEST) & (abs(y) <= _LARGEST))
    if len(kept) <= _FEW_POINTS:
        return kept
    across, up = (((v - v.min()) / (np.ptp(v) or 1) * _GRID).astype(int) for v in (x[kept], y[kept]))
    spots = np.full((_GRID + 1, _GRID + 1), -1)
    spots[across, up] = kept
    return np.sort(spots[spots >= 0])


def marker_size(count: int) -> float:
    """The size of a marker in points, which is smaller the more markers there are."""
    return float(np.clip(22 / max(count, 1) ** 0.28, 1.4, 5.5))


def note(ax: Axes, text: str) -> None:
    """Say in the middle of the axes why they are empty."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, **text_style(text, colour=GREY))
