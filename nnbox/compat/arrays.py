"""The toolbox's small functions on matrices and Cells: combinations, totals and correlations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, check_size, choice, given, matrix, numeric, oriented, switch, whole
from nnbox.base.errors import NNBoxError
from nnbox.data.cells import Cell
from nnbox.data.signals import read


def combvec(*matrices: ArrayLike) -> Array:
    """Every way to stack one column of each matrix, with the first running fastest.

    >>> nn.combvec([1, 2, 3], [7, 8])
    array([[1., 2., 3., 1., 2., 3.],
           [7., 7., 7., 8., 8., 8.]])
    """
    parts = [matrix(each, "Each argument of combvec") for each in matrices]
    if not parts:
        return np.zeros((0, 0))
    counts = [part.shape[1] for part in parts]
    check_size((sum(map(len, parts)), math.prod(counts)), "The combinations", "Combine fewer columns.")
    columns = np.unravel_index(np.arange(math.prod(counts)), counts, order="F")
    return np.vstack([part[:, chosen] for part, chosen in zip(parts, columns, strict=True)])


def concur(b: Any, Q: int) -> Any:
    """Q copies of a bias side by side. A Cell of biases gives a Cell.

    >>> nn.concur([1, 3], 3)
    array([[1., 1., 1.],
           [3., 3., 3.]])
    """
    if isinstance(b, Cell):
        return Cell([[concur(each, Q)] for each in b])
    column, copies = oriented(b, "b", as_column=True), whole(Q, "Q")
    check_size((len(column), column.shape[1] * copies), "The copies", "numpy adds a column to a matrix as it is.")
    return np.tile(column, copies)


def _total(name: str, what: str, power: int, is_mean: bool, example: float) -> Callable[..., Any]:
    def total(x: Any, *, count: bool = False) -> Any:
        parts = x if isinstance(x, Cell) else [x]
        values = np.concatenate([np.zeros(0), *(numeric(part, "x").ravel() for part in parts)])
        values = values[np.isfinite(values)]
        result = float(np.sum(abs(values) ** power)) / (max(len(values), 1) if is_mean else 1)
        return (result, len(values)) if switch(count, "count") else result

    total.__name__ = total.__qualname__ = name
    total.__doc__ = (
        f"The {what} finite values of a matrix or a Cell. With `count=True`, also how many there are.\n\n"
        f">>> nn.{name}([[1, -2], [np.nan, 6]])\n{example}"
    )
    return total


sumsqr = _total("sumsqr", "sum of the squared", 2, False, 41.0)
meansqr = _total("meansqr", "mean of the squared", 2, True, 41 / 3)
sumabs = _total("sumabs", "sum of the absolute", 1, False, 9.0)
meanabs = _total("meanabs", "mean of the absolute", 1, True, 3.0)


def _series(data: Any, name: str) -> Array:
    """(rows, steps, series), where the columns of a matrix are time steps, with 0 for NaN."""
    rows = np.concatenate(read(data, name).as_series(), dtype=float)
    return np.where(np.isnan(rows), 0, rows)


def nncorr(a: Any, b: Any, maxlag: int | None = None, flag: str = "none") -> Any:
    """The sums of a(t + lag) * b(t), for the lags from -maxlag to maxlag. Columns are time steps, and NaN adds nothing.

    Two rows give a row. Anything else gives a Cell, with an entry for each row of a and each row of b. The flag
    "biased" divides by the number of steps, "unbiased" by the number of products, and "coeff" by the two norms.

    >>> nn.nncorr([1, 2, 3], [1, 0, 0], 1)
    array([[0., 1., 2.]])
    """
    from scipy.signal import correlate  # slow to import

    first, second = _series(a, "a"), _series(b, "b")
    _, steps, series = first.shape
    if second.shape[1:] != (steps, series) or not steps:
        found = " and ".join("{} steps of {} series".format(*each.shape[1:]) for each in (first, second))
        raise NNBoxError(f"a and b need the same time steps and series, not {found}.")
    most = whole(given(maxlag, steps - 1), "maxlag")
    check_size((len(first) * len(second), 2 * most + 1), "The correlations", "Lower maxlag.")
    flag = choice(given(flag, "none"), "flag", ("none", "biased", "unbiased", "coeff"))
    overlaps = steps - abs(np.arange(-most, most + 1))
    products, is_reached = np.maximum(overlaps, 1) * series, overlaps > 0

    def correlation(x: Array, y: Array) -> Array:
        # The series go end to end, with enough zeros between them that no lag reaches from one into the next.
        x, y = (np.pad(each, [(0, min(most, steps)), (0, 0)]).ravel(order="F") for each in (x, y))
        sums = np.pad(correlate(x, y), most)[len(x) - 1 : len(x) + 2 * most]
        norms = np.linalg.norm(x) * np.linalg.norm(y) or np.nan
        divisor = {"none": 1, "biased": steps * series, "unbiased": products, "coeff": norms}[flag]
        return np.where(is_reached, sums, 0)[None] / divisor

    table = [[correlation(x, y) for y in second] for x in first]
    are_rows = len(first) == len(second) == 1 and not isinstance(a, Cell) and not isinstance(b, Cell)
    return table[0][0] if are_rows else Cell(table)
