"""Tables, whose rows are samples, as matrices, whose columns are, and the names that go with them.

pandas is slow to import, so it is imported only once a table has been met.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError, suggest
from nnbox.data.signals import check_paired, read, read_pair

if TYPE_CHECKING:
    import pandas as pd

    from nnbox.data.table_column import Column

Level = str | int | float | bool


@dataclass(frozen=True)
class Columns:
    """The columns of a table that make the inputs, or the targets. A text column has one row for each level."""

    names: tuple[str, ...]
    levels: tuple[tuple[Level, ...], ...]  # for each column; () for one of numbers
    is_target: bool = False

    @classmethod
    def of_numbers(cls, names: Iterable[str], is_target: bool = False) -> Self:
        names = tuple(names)
        return cls(names, ((),) * len(names), is_target)

    @property
    def classes(self) -> list[Level] | None:
        """The classes, where this is one target column of labels."""
        return list(self.levels[0]) if self.is_target and len(self.names) == 1 and self.levels[0] else None

    @property
    def row_names(self) -> list[str]:
        """A name for each row of the matrix, such as "age", "curing=steam", or a class."""
        if self.classes:
            return [str(label) for label in self.classes]
        pairs = zip(self.names, self.levels, strict=True)
        return [row for name, levels in pairs for row in [f"{name}={level}" for level in levels] or [name]]

    @property
    def groups(self) -> list[range]:
        """The rows that each column became."""
        sizes = [len(levels) or 1 for levels in self.levels]
        return [range(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]

    @property
    def size(self) -> int:
        return sum(len(levels) or 1 for levels in self.levels)

    def encode(self, table: Any) -> Array:
        """These columns of a table, found by name, as a matrix with one sample per column."""
        from nnbox.data.table_column import Column

        if isinstance(table, Table) and self in (table.inputs, table.targets):
            return np.asarray(table.x if self == table.inputs else table.t, float)
        frame = self.frame_of(table)
        if self.classes and self.names[0] not in frame and set(self.row_names) <= set(frame.columns):
            return Columns.of_numbers(self.row_names).encode(frame)
        return self.matrix([Column(column_of(frame, name), name) for name in self.names], len(frame))

    def matrix(self, columns: "list[Column]", samples: int) -> Array:
        """The cells as one row of numbers for each column, or a row of 0 and 1 for each level. A gap is NaN."""
        matrix = np.zeros((self.size, samples))
        for column, levels, rows in zip(columns, self.levels, self.groups, strict=True):
            block = matrix[rows.start : rows.stop]
            if levels:
                places = column.places_in(levels)
                block[places, np.arange(samples)] = 1
                block[:, places < 0] = np.nan
            else:
                block[0] = column.numbers()
        return matrix

    def is_sample(self, series: "pd.Series") -> bool:
        """Whether a Series runs across the columns, as its index names one of them, rather than down one."""
        return series.index.dtype.kind == "O" and series.index.isin(self.names).any()

    def frame_of(self, table: Any) -> "pd.DataFrame":
        """Any table as a DataFrame."""
        if isinstance(table, Table):
            return table.to_frame()
        if table.ndim == 2:
            return table if table.columns.inferred_type == "string" else table.rename(columns=str)
        if self.is_sample(table):
            return table.to_frame().T.infer_objects()
        return table.to_frame(self.names[0] if table.name is None or self.is_target else str(table.name))

    def as_frame(self, matrix: Array, index: "pd.Index | None" = None) -> "pd.DataFrame":
        """A matrix, such as a network's outputs, as a DataFrame with a column for each of its rows."""
        import pandas as pd

        labels = pd.Index(self.classes, name=self.names[0]) if self.classes else self.row_names
        return pd.DataFrame(matrix.T, index, labels)

    def decode(self, matrix: Array) -> dict[str, Any]:
        """The cells of each column, undoing `encode`. The largest row of a text column gives its level."""
        import pandas as pd

        cells: dict[str, Any] = {}
        for name, levels, rows in zip(self.names, self.levels, self.groups, strict=True):
            block = matrix[rows.start : rows.stop]
            codes = np.where(np.isnan(block[0]), -1, block.argmax(axis=0)) if levels else None
            cells[name] = block[0] if codes is None else pd.Categorical.from_codes(codes, pd.Index(levels))
        return cells

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"names": list(self.names), "levels": [list(levels) for levels in self.levels]}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        columns = cls(tuple(map(str, saved["names"])), tuple(map(tuple, saved["levels"])), bool(saved["is_target"]))
        levels = [level for each in columns.levels for level in each]
        if len(columns.names) != len(columns.levels) or not all(isinstance(level, Level) for level in levels):
            raise NNBoxError("Each column needs a name, and a list of levels that are text or numbers.")
        return columns


def column_of(frame: "pd.DataFrame", name: str) -> "pd.Series":
    if name in frame.columns:
        if (cells := frame[name]).ndim > 1:
            raise NNBoxError(f"The table has several columns named {name!r}.", "Rename them.", "repeated column")
        return cells
    if name in frame.index.names:
        return frame.index.get_level_values(name).to_series(index=frame.index)
    fix = suggest(name, map(str, frame.columns)) or "Columns are matched by name: add it, or rename the right one."
    raise NNBoxError(f"The table has no column {name!r}.", fix, "missing column")


class _Fields(NamedTuple):
    x: Array
    t: Array | None
    labels: Array | None
    classes: list[Any] | None
    inputNames: list[str]
    targetNames: list[str]


class Table(_Fields):
    """Inputs and targets, one sample per column. For classes, `t` is one-hot and sample i is `classes[labels[i]]`.

    Beside its six fields it has `index`, which holds the samples' identifiers and dates.
    """

    inputs: Columns
    targets: Columns | None
    index: "pd.Index"

    @classmethod
    def of(cls, x: Array, t: Array | None, inputs: Columns, targets: Columns | None, index: "pd.Index") -> Self:
        """A table with no target columns has None for `t`."""
        if not (targets and targets.names):
            t = targets = None
        classes = targets.classes if targets else None
        labels = None
        if classes and t is not None:  # t is one-hot, and argmax would copy it
            labels = np.nan_to_num(np.arange(len(t), dtype=float) @ t, nan=-1).astype(int)
        table = cls(x, t, labels, classes, inputs.row_names, list(targets.names) if targets else [])
        table.inputs, table.targets, table.index = inputs, targets, index
        return table

    def _replace(self, **fields: Any) -> Self:
        table = super()._replace(**fields)
        vars(table).update(vars(self))
        if table.x.shape[1] != len(self.index):  # which of the samples these are is unknown
            import pandas as pd

            table.index = pd.RangeIndex(table.x.shape[1])
        return table

    def to_frame(self) -> "pd.DataFrame":
        """The inputs and targets as a DataFrame, with one sample per row."""
        import pandas as pd

        targets = self.targets.decode(self.t) if self.targets and self.t is not None else {}
        return pd.DataFrame(self.inputs.decode(self.x) | targets, self.index)


def is_table(data: object) -> bool:
    """Whether this is what readTable returns, a Series, or a DataFrame whose columns have text names."""
    if isinstance(data, np.ndarray) or not (pd := sys.modules.get("pandas")):
        return False
    if isinstance(data, pd.DataFrame):
        return any(isinstance(name, str) for name in data.columns)
    return isinstance(data, Table | pd.Series)


class Split(NamedTuple):
    """Inputs and targets as float matrices. A side that was no table has no `Columns`, and arrays have no index."""

    x: Array
    t: Array | None
    inputs: Columns | None
    targets: Columns | None
    index: "pd.Index | None"  # type: ignore[assignment]


def describe(table: Any, is_target: bool = False, classes: bool | None = None) -> Columns:
    """The columns of a table that can be inputs, or all of them as targets. `classes` overrules the cells."""
    from nnbox.data.roles import input_columns, target_columns
    from nnbox.data.table_column import Column

    if isinstance(table, Table):
        return table.targets if is_target and table.targets else table.inputs
    if table.ndim == 1:
        table = table.to_frame(("y" if is_target else "x") if table.name is None else table.name)
    columns = [Column(cells, str(name)) for name, cells in table.items()]
    return Columns(*(target_columns(columns, classes) if is_target else input_columns(columns)), is_target)


def matrix_of(data: Any, is_target: bool = False) -> tuple[Any, Columns | None]:
    """A table as a matrix, with its columns. Other data stays as it is."""
    if not is_table(data):
        return data, None
    columns = describe(data, is_target)
    return columns.encode(data), columns


def matrices_of(*data: Any) -> list[Any]:
    """The data with each table of columns as a matrix, by the columns of the first. A Series stays a vector."""
    are_tables = [is_table(each) and getattr(each, "ndim", 2) == 2 for each in data]
    if not any(are_tables):
        return list(data)
    columns = describe(data[are_tables.index(True)])
    return [columns.encode(each) if is_a_table else each for each, is_a_table in zip(data, are_tables, strict=True)]


def as_labelled(t: Any) -> Any:
    """Targets, with a flat list or array of text as the Series of labels that it is."""
    is_flat = isinstance(t, list | tuple) or (getattr(t, "ndim", 0) == 1 and not hasattr(t, "__dask_graph__"))
    if not is_flat or is_table(t) or not len(t) or not (isinstance(t[0], str) or hasattr(t, "categories")):
        return t
    import pandas as pd

    return pd.Series(t)


def paired(x: Any, t: Any) -> tuple[Any, Any]:
    """Inputs and targets apart. A Table brings its own targets, and `t` may name columns of a DataFrame."""
    if isinstance(x, Table):
        return x, (x if x.t is not None else None) if omitted(t) else as_labelled(t)
    if not is_table(x):
        return x, as_labelled(t)
    names = [t] if isinstance(t, str) else t
    if x.ndim == 2 and isinstance(names, list) and names and (names is not t or set(map(str, t)) <= set(x.columns)):
        for name in names:
            column_of(x, name)
        t = x[t]
    elif not is_table(t) or isinstance(t, Table):
        return x, as_labelled(t)
    _check_order(x, t, "x", "t")
    if x.ndim == 2:  # a target is not among its own inputs, except in an autoencoder
        targets = t.to_frame() if t.ndim == 1 else t
        same = [name for name, cells in targets.items() if name in x and cells.equals(x[name])]
        x = x.drop(columns=same) if len(same) < x.shape[1] else x
    return x, t


def _check_order(first: Any, second: Any, a: str, b: str) -> None:
    if len(first) == len(second) and not first.index.equals(second.index) and first.index.isin(second.index).all():
        raise NNBoxError(
            f"{a} and {b} have the same index in different orders, so their rows may not belong together.",
            f"Pass {b}.loc[{a}.index] to pair them by index, or {b}.set_axis({a}.index) to pair them as they stand.",
            "row order",
        )


def scored(t: Any, y: Any) -> tuple[Any, Any, Columns | None]:
    """Targets and outputs with any table among them as a matrix, and the targets' columns."""
    t, y = as_labelled(t), as_labelled(y)
    if not is_table(t):
        if is_table(y) and (y.ndim == 1 or np.shape(t) != y.shape):
            return t, *matrix_of(y, is_target=True)
        return t, y.T if hasattr(y, "iloc") and np.shape(t) != y.shape == np.shape(t)[::-1] else y, None
    if not hasattr(y, "iloc"):  # whole numbers are labels where there is an output for each class
        targets = describe(t, True, classes=(np.ndim(y) == 2 and min(np.shape(y)) > 1) or None)
        return targets.encode(t), y, targets
    if isinstance(t, Table):
        t = t.to_frame()[list(describe(t, is_target=True).names)]
    else:
        _check_order(t, y, "t", "y")
    t, y = (data.to_frame("y" if data.name is None else data.name) if data.ndim == 1 else data for data in (t, y))
    if y.columns.name in t:  # a classifier's outputs tell which column holds the labels
        t = t[[y.columns.name]]
    if y.columns.isin(t.columns).all():
        t = t[y.columns]
    elif t.shape[1] == 1 < y.shape[1]:  # labels, and an output for each class
        targets = Columns((str(t.columns[0]),), (tuple(y.columns.tolist()),), is_target=True)
        return targets.encode(t.iloc[:, 0]), y.to_numpy(float).T, targets
    elif t.shape[1] != y.shape[1] or y.columns.isin(t.columns).any():
        raise NNBoxError(
            f"t has the columns {t.columns.tolist()}, but y has {y.columns.tolist()}.",
            "Pass the target columns alone, under the same names.",
            "missing column",
        )
    import pandas as pd

    t = t.rename(columns=str)
    y = y.set_axis(t.columns, axis=1)
    is_labels = describe(y, is_target=True).classes  # then y may name a class that t lacks
    targets = describe(pd.concat([t, y]), True, classes=True) if is_labels else describe(t, is_target=True)
    if not is_labels and targets.classes:  # one output, which is high for the second of two classes
        return targets.encode(t)[1:], y.to_numpy(float).T, targets
    return targets.encode(t), targets.encode(y), targets


def read_scored(t: Any, y: Any) -> tuple[Array, Array, Columns | None]:
    """Targets and outputs in any form as two matrices of one shape, and the targets' columns if they have names."""
    t, y, columns = scored(t, y)
    targets, outputs = read_pair(t, y)
    return targets.stacked(), outputs.stacked(), columns


def split_table(x: Any, t: Any = None, classes: bool = False) -> Split:
    """Tables or arrays as matrices, with the columns that they came from.

    A DataFrame keeps its own index, so that results line up with it.
    """
    x, t = paired(x, t)
    inputs = describe(x) if is_table(x) else None
    targets = describe(t, True, classes or None) if is_table(t) else None
    index = x.index if inputs else t.index if targets else None
    x = read(inputs.encode(x) if inputs else x, "x")
    if omitted(t):
        return Split(x.stacked(), None, inputs, None, index)
    t = read(targets.encode(t) if targets else t, "t")
    check_paired(x, t)
    return Split(x.stacked(), t.stacked(), inputs, targets, index)
