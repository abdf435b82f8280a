"""Data as a matrix with one sample per column, and the ranges of its rows."""

from collections.abc import Callable, Sequence

import numpy as np

from nnbox.base.arguments import Array

_MOST_STRAY_LABELS = 0.05  # as a share of the samples


def flat(signal: Array) -> Array:
    """A signal (size, steps, samples) as the engine's matrix."""
    return signal.reshape(len(signal), signal.shape[1] * signal.shape[2])


def on_signal(function: Callable[[Array], Array], signal: Array) -> Array:
    """A function of matrices, applied to every step of a signal."""
    result = function(np.array(flat(signal), float))
    return result.reshape(len(result), *signal.shape[1:])


def row_ranges(x: Array) -> Array:
    """Each row's smallest and largest known value, as rows [low, high]; NaN for a row with none."""
    if isinstance(x, np.ndarray):  # fmin needs no copy of the data, as nanmin may
        return np.column_stack([np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)]).astype(float)
    return np.array(np.stack([np.nanmin(x, axis=1), np.nanmax(x, axis=1)], axis=1), dtype=float)


def varying_ranges(x: Array) -> Array:
    """The same, but a row that varies only by rounding, as 0.3 and 0.1 + 0.2 do, has the range [low, low]."""
    low, high = row_ranges(x).T
    rounding = 2 * np.finfo(np.float32).eps if x.dtype == np.float32 else 64 * np.finfo(float).eps
    with np.errstate(invalid="ignore"):
        is_constant = high - low < rounding * np.maximum(abs(low), abs(high))
    return np.column_stack([low, np.where(is_constant, low, high)])


def varies(x: Array) -> bool:
    """Whether any row changes by more than rounding."""
    return bool((np.diff(varying_ranges(x)) > 0).any())


def some_columns(data: Array, among: Array | None = None) -> Array:
    """Up to 500 columns from all over a matrix, which is enough to tell what is usual in it."""
    among = np.arange(data.shape[1]) if among is None else among
    return np.asarray(data[:, among[:: -(-len(among) // 500)]], float)


def inner_widths(data: Array) -> Array:
    """The width of each row without its lowest and highest twentieth. It is 0 for a rare pixel."""
    ordered, tail = np.sort(data, axis=1), data.shape[1] // 20
    last_known = np.count_nonzero(~np.isnan(data), axis=1) - 1
    with np.errstate(invalid="ignore"):
        return ordered[np.arange(len(data)), np.maximum(last_known - tail, 0)] - ordered[:, tail]


def not_one_hot(t: Array) -> Array:
    """For each column of class targets, whether it marks several classes, or none."""
    return np.asarray(((t > 0.5).sum(axis=0) > 1) | ((t == 0).all(axis=0) & (t > 0.5).any()))


def is_multilabel(t: Array) -> bool:
    """Whether too many columns of class targets are not one-hot for that to be a slip."""
    return bool(not_one_hot(t).mean() > _MOST_STRAY_LABELS)


def holds_classes(t: Sequence[Array]) -> bool:
    """Whether all these signals hold only 0 and 1."""
    return all(np.isin(np.nan_to_num(some_columns(flat(signal))), (0, 1)).all() for signal in t)


def interpolated(signal: Array, holds_ends: bool = False) -> Array:
    """Gaps along axis 1 bridged by straight lines. Those at the ends stay, or else take the nearest known value."""
    if not (gaps := np.isnan(signal)).any():
        return signal
    result, steps, end = np.array(signal, float), np.arange(signal.shape[1]), None if holds_ends else np.nan
    for row, *sample in np.argwhere(gaps.any(axis=1) & ~gaps.all(axis=1)):
        line, known = result[row, :, *sample], ~gaps[row, :, *sample]
        line[:] = np.interp(steps, steps[known], line[known], end, end)
    return result
