"""From a sheet of cells to named columns: what DataFrames, text files and workbooks share."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nnbox.base.errors import FileFormatError, NNBoxError
from nnbox.data.table_column import Column
from nnbox.datasets.sniffing import HEAD, Layout, Row, find_decimal
from nnbox.datasets.summaries import refuse_summaries

MAX_ROWS, MAX_COLUMNS = 20_000_000, 100_000


class Dialect(NamedTuple):
    """The options of readTable that describe a file's format. Those that are None are detected."""

    header: bool | None = None
    skipRows: int = 0
    skipFooter: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | int | None = None
    rowNames: bool | None = None


class Sheet(NamedTuple):
    """A table's columns, and the values that the options `header` and `delimiter` were found to have."""

    columns: list[Column]
    found: dict[Hashable, Any]


def frame_sheet(frame: pd.DataFrame, decimal: str | None) -> Sheet:
    """The columns of a DataFrame. Messages name its rows by their index."""
    source = "The DataFrame"
    if frame.empty:
        raise NNBoxError(f"{source} is empty.")
    decimal = decimal or find_decimal(texts_in(frame.head(HEAD).to_numpy(object)), source)
    return Sheet(
        [Column(cells, str(name), source, str(k), decimal) for k, (name, cells) in enumerate(frame.items())], {}
    )


def footer_start(lengths: ArrayLike, count: int | None, source: str) -> int:
    """Where the table ends, if its last `count` filled rows are left out. A blank row has the length 0."""
    if not count:
        return np.size(lengths)
    if count >= len(filled := np.flatnonzero(lengths)):
        raise NNBoxError(f"Skipping the last {count} leaves nothing of the {len(filled)} rows of {source}.", "")
    return int(filled[-count])


def check_size(rows: int, columns: int, max_cells: int, source: str) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > max_cells:
        raise FileFormatError(
            f"{source} is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{max_cells:,} cells.",
            "Split it.",
        )


def named_columns(frame: pd.DataFrame, layout: Layout, dialect: Dialect, source: str, decimal: str) -> list[Column]:
    """The columns under their names, without nameless ones that are empty."""
    if frame.empty:
        raise FileFormatError(f"{source} has no rows of data below row {layout.start}.")
    if dialect.skipFooter is None:
        refuse_summaries(frame, source)
    names = [" ".join(name.split()) for name in layout.names or ()]
    series = [cells for _, cells in frame.items()]
    series += [pd.Series(np.nan, frame.index)] * (len(names) - len(series))
    names += [""] * (len(series) - len(names))
    places = [place for place, cells in enumerate(series) if names[place] or cells.notna().any()]
    is_nameless = bool(layout.names) and [p for p in places if not names[p]] == [0] and _may_name_rows(series[0])
    has_index = is_nameless if dialect.rowNames is None else dialect.rowNames
    return [
        Column(series[place], names[place] or f"Var{count}", source, str(place + 1), decimal, has_index and count == 1)
        for count, place in enumerate(places, 1)
    ]


def _may_name_rows(cells: pd.Series) -> bool:
    """Whether a column could be the row names that pandas and R write first."""
    return cells.dtype.kind != "f" or bool((cells % 1 == 0).all())


def texts_in(rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    return ([cell for cell in row if isinstance(cell, str)] for row in rows)
