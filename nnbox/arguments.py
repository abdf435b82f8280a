"""Checks for single arguments. Each takes the value and its name, and returns it in canonical form."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnbox.errors import NNBoxError, dims, suggest

Array = NDArray[Any]


def omitted(value: object) -> bool:
    """Whether the user left an argument out, with None or with MATLAB's [] or {}."""
    return value is None or (isinstance(value, list | tuple | dict | set) and not value)


def given(value: Any, default: Any) -> Any:
    """The value, or the default where it was omitted."""
    return default if omitted(value) else value


def refuse_set(value: object, name: str) -> None:
    """MATLAB's braces make a Python set, which silently loses order and repeats."""
    if isinstance(value, set | frozenset) and value:
        raise NNBoxError(
            f"{name} is a Python set, which has no order: MATLAB's braces {{a, b}} do not make a cell here. "
            "Write a list [a, b], or nn.Cell([[a, b]]) for time steps."
        )


def switch(value: Any, name: str) -> bool:
    """A bool, from a bool, 0 or 1, or "yes" or "no"."""
    if isinstance(value, str) and value.lower() in ("yes", "no"):
        return value.lower() == "yes"
    if isinstance(value, Real | np.bool_) and value in (0, 1):
        return bool(value)
    raise NNBoxError(f'{name} must be True or False (or 1, 0, "yes", "no"), not {value!r}.')


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """One real number from low to high. A 1x1 matrix counts, as in MATLAB."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real) or math.isnan(value):
        raise NNBoxError(f"{name} must be one number, not {value!r}.")
    if not low <= float(value) <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:,.12g}"
        raise NNBoxError(f"{name} must be {limits}, not {value!r}.")
    return float(value)


def positive(value: Any, name: str) -> float:
    """One number above 0."""
    if (result := number(value, name)) <= 0:
        raise NNBoxError(f"{name} must be above 0, not {value!r}.")
    return result


def whole(value: Any, name: str, low: float = 0, high: float = math.inf) -> int:
    """One whole number from low to high."""
    result = number(value, name, low, high)
    if not result.is_integer():
        raise NNBoxError(f"{name} must be a whole number, not {value!r}.")
    return int(result)


def wholes(value: Any, name: str, low: float = 0) -> tuple[int, ...]:
    """A list of whole numbers; one number counts as a list of one."""
    values = numeric(value, name)
    if values.size not in (0, max(values.shape, default=1)):
        raise NNBoxError(f"{name} must be a flat list of whole numbers, not a {dims(values.shape)} matrix.")
    values = values.ravel()
    wrong = ~np.isfinite(values) | (values != np.round(values)) | (values < low)
    if wrong.any():
        raise NNBoxError(f"{name} must hold whole numbers of at least {low:g}, not {values[wrong][0]:g}.")
    return tuple(values.astype(int).tolist())


def text(value: Any, name: str) -> str:
    """A string."""
    if not isinstance(value, str):
        raise NNBoxError(f"{name} must be text, not {value!r}.")
    return str(value)


def choice(value: Any, name: str, options: tuple[str, ...]) -> str:
    """One of a few words."""
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise NNBoxError(f"{name} must be one of {listed}, not {value!r}.{suggest(str(value), options)}")
    return str(value)


def numeric(value: Any, name: str) -> Array:
    """An array of real numbers, in the type it came in and with no copy where it already is one."""
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    elif not isinstance(value, np.ndarray):
        refuse_set(value, name)
        if hasattr(value, "toarray"):  # sparse, as MATLAB's ind2vec makes it
            value = value.toarray()
    try:
        array = np.asarray(value)
        if array.dtype == object and value is not None:
            array = array.astype(float)
    except NNBoxError:  # a Cell explains itself
        raise
    except (TypeError, ValueError) as error:
        raise NNBoxError(f"{name} must be a matrix of numbers, with rows of equal length: {error}") from None
    if array.dtype.kind not in "biuf":
        held = "None" if value is None else "text" if array.dtype.kind in "SU" else f"{array.dtype} values"
        raise NNBoxError(f"{name} must hold real numbers, not {held}.")
    return array


def matrix(value: Any, name: str) -> Array:
    """A 2-D float64 array. A number or a flat list is one row."""
    array = numeric(value, name)
    if array.ndim > 2:
        raise NNBoxError(f"{name} must be a matrix with one sample per column, not a {dims(array.shape)} array.")
    return np.atleast_2d(array).astype(float, copy=False)
