"""What several plots share: checks of their arguments, names, number formats, ranges and thinning of points."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnbox.base.arguments import Array, omitted, refuse_set, whole, wholes
from nnbox.base.errors import NNBoxError, NNBoxIndexError, counted
from nnbox.model.properties import network_of
from nnbox.plots.style import GREY, text_style

LETTER_WIDTH = 0.64  # of a digit, as a share of the font's size
_LARGEST = 1e150  # matplotlib's own sums overflow on larger numbers
_FEW_POINTS, _GRID = 4000, 300
MANY_POINTS = 2000  # more than these become pixels in a vector file, to keep it small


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


def class_names(classes: Any, count: int, origin: int = 0) -> list[str]:
    """The user's name for each class, or its number counted from `origin`."""
    numbers = [str(k) for k in first_number(origin) + np.arange(count)]
    classes = list(classes) if isinstance(classes, str) else classes  # a letter for each
    return given_names(classes, numbers, "classes", f"the data has {count} classes", 40)


def row_names(names: Any, count: int, argument: str, symbol: str, origin: int) -> list[str]:
    """The user's name for each row, or the way to index it."""
    indexed = [f"{symbol}[{row}]" for row in first_number(origin) + np.arange(count)]
    return given_names(names, indexed, argument, f"{symbol} has {counted(count, 'row')}", 24)


def given_names(names: Any, defaults: list[str], argument: str, expected: str, longest: int) -> list[str]:
    """The names in an argument, shortened, or else the defaults. `expected` says why there must be so many."""
    refuse_set(names, argument)
    if omitted(names):
        return defaults
    names = names.ravel() if isinstance(names, np.ndarray) else names
    names = list(names) if np.iterable(names) and not isinstance(names, str) else [names]
    if len(names) != len(defaults):
        raise NNBoxError(f"{argument} has {counted(len(names), 'name')}, but {expected}.")
    return [shortened(str(name), longest) for name in names]


def check_plain_inputs(net: Any, rows: int, job: str, instead: str) -> None:
    """Refuse a network whose output is not a function of so many input values."""
    sizes = [port.size for port in network_of(net).inputs]
    if 0 in sizes:
        raise NNBoxError("The network's input size is still 0. Train it, or call nn.configure, first.")
    if sum(sizes) != rows:
        raise NNBoxError(
            f"{job} over {counted(rows, 'input value')}, but this network has {sum(sizes)}. Try {instead}."
        )
    if net.numInputDelays or net.numLayerDelays:
        raise NNBoxError(f"{job} of a network without delays. For a time series, try nn.plotresponse(t, y).")


def row_index(value: Any, name: str, count: int) -> int:
    """The checked value of an argument that chooses one of `count` rows."""
    if (index := whole(value, name)) >= count:
        raise NNBoxError(f"{name} is {index}, but there are only {count}, and nnbox counts from 0.")
    return index


def indices(value: Any, name: str, count: int, available: str) -> list[int]:
    """The checked value of an argument that chooses some of `count` things. `available` says how many there are."""
    if not (chosen := list(wholes(value, name))):
        raise NNBoxError(f"{name} is empty. Choose at least one, or leave it out.")
    if max(chosen) >= count:
        raise NNBoxIndexError(f"{available}, so no {max(chosen)}: nnbox counts from 0.")
    return chosen


def which(words: str, index: int, count: int, origin: int) -> str:
    """Words and a number for a title, such as " for Output 2", or nothing where there is only one to choose from."""
    number = index + first_number(origin)
    return f"{words} {number}" if count > 1 else ""


def format_number(value: float) -> str:
    """A number as MATLAB writes it in a title: four decimals, or five digits where it is small."""
    whole_digits = math.floor(math.log10(abs(value))) + 1 if 1 <= abs(value) < 1e10 else 1
    return f"{value:.{whole_digits + 4}g}".replace("nan", "NaN")


def drawable(values: Any) -> Array:
    """The values, with NaN for those that no axis can hold."""
    values = np.asarray(values, float)
    return np.where(abs(values) <= _LARGEST, values, np.nan)


def span(values: Array, margin: float = 0) -> tuple[float, float]:
    """The range of the finite values, wider by a share `margin` at each end. It has a width even if they are alike."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    pad = margin * (high - low) if high - low > 1e-11 * abs(high) else abs(high) / 2 or 0.5
    return low - pad, high + pad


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
