"""MATLAB's cell arrays: rows are signals, columns are time steps, and each entry is a matrix."""

from collections.abc import Iterator, Sequence
from operator import index as as_index
from typing import Any, TypeVar, overload

import numpy as np

from nnbox.base.arguments import Array, is_flat, is_flat_array, matrix, numeric, refuse_set, whole
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError, NNBoxIndexError, dims
from nnbox.base.params import brief

Shape = tuple[int, int]
# The indices that give one entry of a cell, and those that give several.
Position = int | np.integer[Any]
Selection = slice | range | list[int] | list[bool] | Array
EntryIndex = Position | tuple[Position, Position]
SliceIndex = Selection | tuple[Selection, Position | Selection] | tuple[Position, Selection]
_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN, _MOST_VALUES_SHOWN = 40, 8, 6
EMPTY = np.zeros((0, 0))  # what every empty entry of a Cell is


def _within(index: Any, count: int, what: str, name: str) -> int:
    try:
        position = as_index(index)
    except TypeError:
        raise NNBoxIndexError(f"{name} takes whole numbers or slices as indices, not {index!r}.") from None
    if -count <= position < count:
        return position % count
    hint = f" nnbox counts from 0, so the last is {count - 1}." if position == count > 0 else ""
    raise NNBoxIndexError(f"{name} has no {what} {position}: it has {count}.{hint}")


def locate(key: Any, shape: Shape, name: str) -> tuple[Any, Any]:
    """The row and column, each a number or a selection, that an index means. One index is column-major."""
    rows, columns = shape
    if not isinstance(key, tuple):
        if not _selects_several(key):
            column, row = divmod(_within(key, rows * columns, "element", name), rows)
            return row, column
        if 1 not in shape:
            raise NNBoxIndexError(f"{name} is {dims(shape)}, so a slice needs two indices, as in [:, 2:].")
        key = (0, key) if rows == 1 else (key, 0)
    if len(key) != 2:
        raise NNBoxIndexError(f"{name} takes one or two indices, not {len(key)}.")
    return _along(key[0], rows, "row", name), _along(key[1], columns, "column", name)


def _selects_several(key: Any) -> bool:
    return isinstance(key, slice | list | range) or (isinstance(key, np.ndarray) and key.ndim > 0)


def _along(key: Any, count: int, what: str, name: str) -> Any:
    if isinstance(key, slice):
        return key
    if not _selects_several(key):
        return _within(key, count, what, name)
    chosen = np.flatnonzero(key) if np.asarray(key).dtype == bool else key
    return [_within(index, count, what, name) for index in chosen]


def positions(key: Any, count: int) -> Sequence[int]:
    """The positions that one half of `locate`'s result selects."""
    return range(count)[key] if isinstance(key, slice) else key if isinstance(key, list) else [key]


class Cell:
    """A cell array. `cell[i, j]` is the matrix of signal i at time step j; slices give a smaller cell.

    A flat array as a time step is a column, so `Cell([m[:, 0], m[:, 1]])` is `con2seq(m)`. A typed list is a row, and
    so is a flat array in `Cell([[x1], [x2]])`, which stands for `[x1, x2]`. `nn.mat` reads MATLAB's own braces.

    >>> X = nn.Cell([[1, 2, 3]])
    >>> X.shape, X[0, 2], X[:, 1:].shape
    ((1, 3), array([[3.]]), (1, 2))
    """

    _name = "The cell"
    # A row of equal matrices is one array (size, steps, samples). Any other row is a list.
    _rows: list[Array | list[Any]]
    _steps: int

    @short_traceback
    def __init__(self, rows: Any = ()) -> None:
        refuse_set(rows, "The argument of Cell")
        if isinstance(rows, Cell):
            rows = [[rows[i, j] for j in range(rows.shape[1])] for i in range(rows.shape[0])]
        if not isinstance(rows, list | tuple):
            raise NNBoxError("Cell takes a list of rows, as in Cell([[x1], [x2]]). For a matrix, use con2seq.")
        is_one_row = not all(isinstance(row, list | tuple | Cell) for row in rows)
        rows = [rows] if is_one_row else rows
        self._rows = [_packed([_entry(value, is_one_row or len(row) > 1) for value in row]) for row in rows]
        lengths = sorted({len(row) for row in rows})
        if len(lengths) > 1:
            raise NNBoxError(f"Every row of a Cell needs the same number of time steps, not {lengths}.")
        self._steps = sum(lengths)

    @staticmethod
    def from_signals(signals: Sequence[Array], steps: int | None = None) -> "Cell":
        """A cell around arrays of shape (size, steps, samples), one per row, without copying them."""
        result = object.__new__(Cell)
        result._rows, result._steps = list(signals), signals[0].shape[1] if steps is None else steps
        return result

    @staticmethod
    def from_matrices(rows: Sequence[list[Array]]) -> "Cell":
        """A cell around rows of float64 matrices, without checking or copying them."""
        result = object.__new__(Cell)
        result._rows, result._steps = list(rows), len(rows[0])
        return result

    def signals(self, name: str = "The cell") -> list[Array]:
        """Each row as one array of shape (size, steps, samples)."""
        found = []
        for i in range(self.shape[0]):
            row = self._row(i)
            if isinstance(row, list) and isinstance(row := _packed(row), list):
                kinds = sorted({dims(v.shape) if isinstance(v, np.ndarray) else brief(v) for v in row})
                raise NNBoxError(
                    f"Row {i} of {name} must hold matrices of one shape at every time step, "
                    f"but it holds {', '.join(kinds[:4])}."
                )
            found.append(row)
        return found

    @property
    def shape(self) -> Shape:
        return len(self._rows), self._steps

    def _row(self, i: int) -> Array | list[Any]:
        return self._rows[i]

    def _get(self, i: int, j: int) -> Any:
        row = self._rows[i]
        if isinstance(row, list):
            return row[j]
        return EMPTY if row.shape[::2] == (0, 0) else row[:, j]

    def _set(self, i: int, j: int, value: Any) -> None:
        row, old = self._rows[i], self._get(i, j)
        if is_flat(value) and isinstance(old, np.ndarray) and old.shape in ((len(value), 1), (1, len(value))):
            value = numeric(value, "The entry").reshape(old.shape)
        value = _entry(value, self._steps > 1)
        if not isinstance(row, list):
            if isinstance(value, np.ndarray) and value.shape == row.shape[::2] and row.flags.writeable:
                row[:, j] = value
                return
            row = self._rows[i] = list(row.transpose(1, 0, 2))
        row[j] = value

    @overload
    def __getitem__(self, key: EntryIndex) -> Array: ...
    @overload
    def __getitem__(self, key: SliceIndex) -> "Cell": ...
    @short_traceback
    def __getitem__(self, key: Any) -> Any:
        i, j = locate(key, self.shape, self._name)
        if isinstance(i, int) and isinstance(j, int):
            return self._get(i, j)
        steps = positions(j, self.shape[1])
        part = Cell.from_signals([], len(steps))
        for row in map(self._row, positions(i, self.shape[0])):
            part._rows.append([row[step] for step in steps] if isinstance(row, list) else row[:, list(steps)])
        return part

    @short_traceback
    def __setitem__(self, key: Any, value: Any) -> None:
        i, j = locate(key, self.shape, self._name)
        if isinstance(i, int) and isinstance(j, int):
            self._set(i, j, value)
            return
        rows, steps = positions(i, self.shape[0]), positions(j, self.shape[1])
        if not isinstance(value, Cell) or value.shape != (len(rows), len(steps)):
            raise NNBoxError(f"That slice of {self._name} takes a {len(rows)}x{len(steps)} Cell.")
        for row, step in np.ndindex(value.shape):
            self._set(rows[row], steps[step], value[row, step])

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def __iter__(self) -> Iterator[Array]:
        rows, columns = self.shape
        return (self._get(i, j) for j in range(columns) for i in range(rows))

    @short_traceback
    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        raise NNBoxError(f"{self._name} is a cell, not a matrix. Index it, or convert it with nn.cell2mat.")

    def _describe(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            if value.ndim != 2 or value.dtype != float or not 0 < value.size <= _MOST_VALUES_SHOWN:
                return f"[{dims(value.shape)} double]"
            return "[" + "; ".join(" ".join(f"{x:.5g}" for x in row) for row in value) + "]"
        return f"{{{dims(value.shape)} cell}}" if isinstance(value, Cell) else brief(value)

    def __repr__(self) -> str:
        rows, columns = min(self.shape[0], _MOST_ROWS_SHOWN), min(self.shape[1], _MOST_COLUMNS_SHOWN)
        table = [[self._describe(self._get(i, j)) for j in range(columns)] for i in range(rows)]
        width = max((len(entry) for row in table for entry in row), default=0)
        more = "  ..." if columns < self.shape[1] else ""
        lines = ["".join(f"  {entry:<{width}}" for entry in row).rstrip() + more for row in table if row]
        if rows < self.shape[0]:
            lines.append("  ...")
        return "\n".join([f"{dims(self.shape)} cell array", *lines])


# A result has the form of the data that it was computed from: a matrix, a Cell or a list of matrices.
SameForm = TypeVar("SameForm", Array, Cell, list[Array])


def _entry(value: Any, is_step: bool) -> Any:
    """Numbers become a float64 matrix of the cell's own. Anything else, such as text, stays as it is."""
    refuse_set(value, "An entry of a Cell")
    try:
        array = numeric(value, "entry").astype(float)
    except NNBoxError:
        return value
    if array.shape in ((0,), (0, 0)):
        return EMPTY
    return array[:, None] if is_step and is_flat_array(value) else np.atleast_2d(array)


def _packed(row: list[Any]) -> Array | list[Any]:
    if all(isinstance(value, np.ndarray) and value.dtype == float and value.ndim == 2 for value in row):
        if len({value.shape for value in row}) == 1:
            return np.stack(row, axis=1)
        if not row:
            return np.zeros((0, 0, 0))
    return row


def cell(rows: int, columns: int | None = None) -> Cell:
    """A cell of empty matrices. `cell(0, 50)` stands for 50 time steps of no input.

    >>> nn.cell(0, 50).shape
    (0, 50)
    """
    rows, columns = whole(rows, "rows"), whole(rows if columns is None else columns, "columns")
    return Cell.from_signals([np.zeros((0, columns, 0)) for _ in range(rows)], columns)


def con2seq(x: Any, TS: int | None = None) -> Cell:
    """A matrix as a sequence with one column per time step, or cut into `TS` steps of equal width.

    A column cell of matrices gives one row for each.

    >>> nn.con2seq([1, 4, 2])
    1x3 cell array
      [1]  [4]  [2]
    """
    several = isinstance(x, list | tuple) and any(np.ndim(part) == 2 for part in x)
    matrices = list(seq2con(x)) if isinstance(x, Cell) else x if several else [x]
    signals = [matrix(part, "The argument of con2seq") for part in matrices]
    widths = sorted({signal.shape[1] for signal in signals})
    steps = widths[0] if TS is None else whole(TS, "TS", low=1)
    if len(widths) > 1 or (steps and widths[0] % steps):
        raise NNBoxError(f"con2seq cannot cut {' and '.join(map(str, widths))} columns into {steps} time steps.")
    samples = widths[0] // steps if steps else 1
    return Cell.from_signals([s.reshape(len(s), steps, samples).copy() for s in signals if len(s)], steps)


def seq2con(X: Cell) -> Cell:
    """A sequence as a column cell, with the time steps of each signal side by side.

    >>> nn.seq2con(nn.Cell([[1, 4, 2]]))[0]
    array([[1., 4., 2.]])
    """
    if not isinstance(X, Cell):
        raise NNBoxError("seq2con takes a Cell of time steps. A matrix is already concurrent.")
    return Cell.from_signals([s.reshape(len(s), 1, s.shape[1] * s.shape[2]).copy() for s in X.signals()], 1)


def cell2mat(X: Any) -> Array:
    """The matrices of a cell joined into one: rows stacked, time steps side by side.

    >>> nn.cell2mat(nn.Cell([[1, 2], [3, 4]]))
    array([[1., 2.],
           [3., 4.]])
    """
    if isinstance(X, list) and X and all(isinstance(part, np.ndarray) and part.ndim == 2 for part in X):
        X = Cell([[part] for part in X])  # the outputs for a list of inputs
    if not isinstance(X, Cell):
        return matrix(X, "The argument of cell2mat")
    try:
        rows = [X._row(i) for i in range(X.shape[0])]
        joined = [
            np.hstack([part for part in row if part.size] or [np.zeros((0, 0))])
            if isinstance(row, list)
            else row.reshape(len(row), row.shape[1] * row.shape[2])
            for row in rows
        ]
        return np.vstack([row for row in joined if row.size] or [np.zeros((0, 0 if rows else X.shape[1]))])
    except (ValueError, AttributeError):
        raise NNBoxError(f"The entries of this cell do not fit together as one matrix:\n{X}") from None
