"""Helpers for data with one sample per column: class numbers, ranges, reshaping and arithmetic."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import (
    Array,
    beside,
    given,
    is_flat,
    is_flat_array,
    matrix,
    numeric,
    omitted,
    oriented,
    switch,
    two_readings,
    whole,
    wholes,
)
from nnbox.base.errors import NNBoxError, NNBoxIndexError, dims, warn
from nnbox.data.cells import Cell, SameForm, cell2mat, con2seq, seq2con
from nnbox.data.columns import flat, row_ranges
from nnbox.data.signals import Signals, read
from nnbox.data.tables import is_table, matrices_of, matrix_of

_MOST_ONE_HOT_VALUES = 10**9


@overload
def ind2vec(ind: Cell, N: int | None = None) -> Cell: ...
@overload
def ind2vec(ind: ArrayLike, N: int | None = None) -> Array: ...
def ind2vec(ind: Any, N: int | None = None) -> Any:
    """Class numbers, counted from 0, as one-hot columns with N rows (by default, as many as are needed).

    >>> nn.ind2vec([0, 2, 1, 2])
    array([[1., 0., 0., 0.],
           [0., 0., 1., 0.],
           [0., 1., 0., 1.]])
    """
    if isinstance(ind, Cell):
        return Cell.from_signals([ind2vec(row.ravel(), N).reshape(-1, *row.shape[1:]) for row in ind.signals("ind")])
    classes = np.array(wholes(ind, "The class numbers"), dtype=int)
    needed = int(classes.max(initial=-1)) + 1
    rows = needed if omitted(N) else whole(N, "N")
    advice = "nnbox counts classes from 0, so subtract 1 from MATLAB's."
    if rows < needed:
        raise NNBoxError(f"Class {needed - 1} does not fit in N = {rows} rows. {advice}")
    if rows * len(classes) > _MOST_ONE_HOT_VALUES:
        raise NNBoxError(
            f"{rows:,} classes for {len(classes):,} samples is past the limit of {_MOST_ONE_HOT_VALUES:,} values. "
            "Number the classes 0, 1, 2..., as np.unique(labels, return_inverse=True) does."
        )
    if omitted(N) and len(classes) and classes.min() > 0:
        warn(f"No sample has class 0, so the first row is all 0. {advice} If that is as meant, give N.")
    vectors = np.zeros((rows, len(classes)))
    vectors[classes, np.arange(len(classes))] = 1
    return vectors


@overload
def vec2ind(vec: Cell) -> Cell: ...
@overload
def vec2ind(vec: list[Array]) -> Any: ...
@overload
def vec2ind(vec: ArrayLike) -> Array: ...
def vec2ind(vec: Any) -> Any:
    """The row of each column's first maximum, as 1-D integers counted from 0. A column with NaN gives -1.

    >>> nn.vec2ind([[0.1, 0.7], [0.9, 0.3]])
    array([1, 0])
    """
    if isinstance(vec, Cell):
        return Cell.from_signals([vec2ind(flat(row)).reshape(1, *row.shape[1:]) * 1.0 for row in vec.signals("vec")])
    if isinstance(vec, list) and vec and np.ndim(vec[0]) == 2:  # the outputs for a list of inputs
        return vec2ind(vec[0]) if len(vec) == 1 else [vec2ind(output) for output in vec]
    is_frame = hasattr(vec, "columns") and (is_table(vec) or vec.columns.name is not None)  # a classifier's outputs
    values = numeric(vec.T if is_frame else vec, "vec")
    columns = values[:, None] if values.ndim == 1 else matrix(values, "vec")
    if not len(columns):
        raise NNBoxError("vec2ind needs a row for each class, but vec has none.")
    if len(columns) == 1 < columns.shape[1]:
        warn("vec2ind of one row is always 0. For two classes in one row, use `y >= 0.5`.")
    return np.where(np.isnan(columns).any(axis=0), -1, columns.argmax(axis=0))


@overload
def minmax(x: SameForm) -> SameForm: ...
@overload
def minmax(x: ArrayLike) -> Array: ...
def minmax(x: Any) -> Any:
    """Each row's smallest and largest value, ignoring NaN. A Cell gives a column cell with one matrix per row.

    A table gives a row for each of its columns.

    >>> nn.minmax([[1, 4, 2], [0, -1, 5]])
    array([[ 1.,  4.],
           [-1.,  5.]])
    """
    signals = read(matrix_of(x)[0], "x")
    if not signals.steps * signals.samples:
        raise NNBoxError("minmax needs at least one sample.")
    return signals._replace(steps=1).like([row_ranges(flat(array))[:, None] for array in signals.arrays])


def normc(x: Any) -> Array:
    """Each column scaled to length 1. A column of zeros stays so, and a flat vector is one column.

    >>> nn.normc([[3], [4]]).T
    array([[0.6, 0.8]])
    """
    lengths = np.linalg.norm(columns := oriented(x, "x", as_column=True), axis=0)
    return columns / np.where(lengths == 0, 1, lengths)


def normr(x: Any) -> Array:
    """Each row scaled to length 1. A row of zeros stays so.

    >>> nn.normr([[3, 4]])
    array([[0.6, 0.8]])
    """
    return normc(matrix(x, "x").T).T


def _transposed(x: Cell) -> Cell:
    return Cell.from_signals([signal.T.copy() for signal in x.signals("x")], x.shape[1])


def tonndata(x: Any, columnSamples: Any = True, cellTime: Any = True) -> Cell:
    """Data as a Cell in nnbox's orientation.

    With `columnSamples=False` the samples are the rows of x. With `cellTime=False` they are time steps.

    >>> nn.tonndata(np.zeros((100, 3)), False, False).shape
    (1, 100)
    """
    # A flat list has only one way to run, so it is never transposed.
    in_rows = not switch(given(columnSamples, True), "columnSamples") and (isinstance(x, Cell) or np.ndim(x) > 1)
    cell = x if isinstance(x, Cell) else Cell([[matrix(x, "x")]])
    cell = _transposed(cell) if in_rows else cell[:, :]
    return cell if switch(given(cellTime, True), "cellTime") else con2seq(cell)


@overload
def fromnndata(x: Any, toMatrix: Literal[False] = False, columnSamples: Any = True, cellTime: Any = True) -> Cell: ...
@overload
def fromnndata(x: Any, toMatrix: Literal[True], columnSamples: Any = True, cellTime: Any = True) -> Array: ...
@overload
def fromnndata(x: Any, toMatrix: Any, columnSamples: Any = True, cellTime: Any = True) -> Any: ...
def fromnndata(x: Any, toMatrix: Any = False, columnSamples: Any = True, cellTime: Any = True) -> Any:
    """The inverse of `tonndata`. With `toMatrix=True` the result is a matrix.

    >>> nn.fromnndata(nn.con2seq([1, 2]), True, False, False)
    array([[1.],
           [2.]])
    """
    cell, in_columns = tonndata(x), switch(given(columnSamples, True), "columnSamples")
    if switch(given(toMatrix, False), "toMatrix"):
        return cell2mat(cell) if in_columns else cell2mat(cell).T
    cell = cell if switch(given(cellTime, True), "cellTime") else seq2con(cell)
    return cell if in_columns else _transposed(cell)


@overload
def catsamples(first: SameForm, /, *series: Any, pad: Any = None) -> SameForm: ...
@overload
def catsamples(*series: Any, pad: Any = None) -> Array: ...
def catsamples(*series: Any, pad: Any = None) -> Any:
    """Several series side by side, to train on all at once.

    Series of unequal length need MATLAB's `"pad"` after them, or `pad=True`. Shorter ones are then filled up with
    NaN, which training leaves out, or with a number given after "pad".

    >>> nn.catsamples(nn.con2seq([1, 2]), nn.con2seq([3]), "pad")[0, 1]
    array([[ 2., nan]])
    """
    if words := [k for k, value in enumerate(series) if isinstance(value, str)]:
        if series[words[0]].lower() != "pad" or len(series) > words[0] + 2:
            raise NNBoxError('After the series, catsamples takes only "pad", and then perhaps the value to pad with.')
        series, pad = series[: words[0]], (*series[words[0] + 1 :], True)[0]
    series = tuple(matrices_of(*series))
    if isinstance(pad := given(pad, False), bool | np.bool_ | str):
        pads, filling = switch(pad, "pad"), np.nan
    else:
        pads, filling = True, pad
    if not pads and len(series) > 1 and all(map(is_flat_array, series)) and len(set(map(len, series))) == 1:
        raise two_readings("Each series")
    shaped = next((read(each, "Each series") for each in series if not is_flat(each)), None)
    rows = [len(array) for array in shaped.arrays] if shaped else None
    parts = [read(each, f"Series {k}", rows if is_flat(each) else None) for k, each in enumerate(series)]
    if len(sizes := {tuple(map(len, part.arrays)) for part in parts}) != 1:
        raise NNBoxError(f"catsamples needs series whose signals have the same sizes, not {sorted(sizes)}.")
    steps = max(lengths := [part.steps for part in parts])
    if not pads and min(lengths) < steps:
        raise NNBoxError(f'The series have {lengths} steps. Add "pad" to fill the shorter ones up with NaN.')
    if pads and steps == 1 and len({part.samples for part in parts}) > 1:
        raise NNBoxError(
            'To catsamples the columns of a matrix are samples, so "pad" would join these end to end. '
            "Make each a series first, with nn.con2seq."
        )
    ends = np.cumsum([part.samples for part in parts])
    joined = [np.full((len(array), steps, ends[-1]), filling, float) for array in parts[0].arrays]
    for part, end in zip(parts, ends, strict=True):
        for signal, array in zip(joined, part.arrays, strict=True):
            signal[:, : part.steps, end - part.samples : end] = array
    return max(parts, key=lambda part: part.steps).like(joined)


@overload
def getsamples(x: SameForm, ind: ArrayLike) -> SameForm: ...
@overload
def getsamples(x: ArrayLike, ind: ArrayLike) -> Array: ...
def getsamples(x: Any, ind: Any) -> Any:
    """Some of the samples, or some of the series, counted from 0. A table's rows become the columns of a matrix.

    >>> nn.getsamples(nn.Cell([[[1, 2], [3, 4]]]), 1)
    1x2 cell array
      [2]  [4]
    """
    signals, chosen = read(matrix_of(x)[0], "x"), list(wholes(ind, "ind"))
    if max(chosen, default=-1) >= signals.samples:
        raise NNBoxIndexError(f"x has no sample {max(chosen)}: it has {signals.samples}, and nnbox counts from 0.")
    return signals.like([array[:, :, chosen].astype(float) for array in signals.arrays])


def _operand(value: Any, name: str, other: Any) -> Signals:
    if is_flat(value) and not is_flat(other) and (arrays := read(other, "The other argument").arrays):
        value = beside(value, name, (max(map(len, arrays)), arrays[0].shape[2]))
    return read(value, name)


def _elementwise(operation: Callable[[Array, Array], Array], a: Any, b: Any) -> Any:
    """Broadcast over elements and samples, and for cells over signals and time steps too."""
    # With nothing to say which way it runs, a flat array stays flat, and so can still serve as a column or a row.
    stays_flat = (is_flat_array(a) or is_flat_array(b)) and all(is_flat(x) or np.isscalar(x) for x in (a, b))
    first, second = (read(a, "a"), read(b, "b")) if stays_flat else (_operand(a, "a", b), _operand(b, "b", a))
    left = first.arrays * len(second.arrays) if len(first.arrays) == 1 else first.arrays
    right = second.arrays * len(first.arrays) if len(second.arrays) == 1 else second.arrays
    try:
        with np.errstate(all="ignore"):
            results = [operation(np.asarray(x, float), y) for x, y in zip(left, right, strict=True)]
    except ValueError:
        shapes = [" and ".join(dims(array.shape[::2]) for array in x.arrays) for x in (first, second)]
        raise NNBoxError(
            f"a ({shapes[0]}) and b ({shapes[1]}) do not fit: each dimension must match or be 1."
        ) from None
    if stays_flat:
        return results[0].ravel()
    richest = min(first, second, key=lambda signals: ("cell", "list", "matrix").index(signals.form))
    return richest._replace(steps=max(first.steps, second.steps)).like(results)


class _Arithmetic(Protocol):
    """The forms that `gadd` and its kin take and return, declared for editors."""

    @overload
    def __call__(self, a: Cell, b: ArrayLike) -> Cell: ...
    @overload
    def __call__(self, a: ArrayLike, b: Cell) -> Cell: ...
    @overload
    def __call__(self, a: list[Array], b: ArrayLike) -> list[Array]: ...
    @overload
    def __call__(self, a: ArrayLike, b: ArrayLike) -> Array: ...


def _arithmetic(operation: np.ufunc, what: str, example: str) -> _Arithmetic:
    def apply(a: Any, b: Any) -> Any:
        return _elementwise(operation, a, b)

    apply.__name__ = apply.__qualname__ = name = f"g{operation.__name__}"
    apply.__doc__ = (
        f"Element by element, for matrices or Cells: {what}.\n\n"
        f">>> nn.{name}(nn.con2seq([6, 8]), 2)\n1x2 cell array\n  {example}"
    )
    return apply


gadd = _arithmetic(np.add, "a + b", "[8]   [10]")
gsubtract = _arithmetic(np.subtract, "a - b, such as the errors `gsubtract(t, y)`", "[4]  [6]")
gmultiply = _arithmetic(np.multiply, "a * b, such as `gmultiply(T, tr.testMask)`", "[12]  [16]")
gdivide = _arithmetic(np.divide, "a / b", "[3]  [4]")
