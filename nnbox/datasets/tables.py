"""Reading a table, whose rows are samples, as inputs and targets, whose columns are."""

import codecs
import os
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from nnbox.base.arguments import Array, Switch, choice, omitted, refuse_set, switch, text, whole
from nnbox.base.errors import NNBoxError, counted, suggest, warn
from nnbox.base.files import PathLike, user_path
from nnbox.data.dates import TIME_NAME, dates, holds_dates, joined
from nnbox.data.roles import counts_rows, described, holds_classes, kind_of, target_columns
from nnbox.data.series import as_series
from nnbox.data.table_column import Column, as_typed, preview_cells
from nnbox.data.tables import Columns, Table
from nnbox.datasets.sheets import Dialect, Sheet, frame_sheet
from nnbox.datasets.text_files import text_sheet
from nnbox.datasets.workbooks import WORKBOOK_SUFFIXES, workbook_sheet

ColumnChoice = str | int | slice | Iterable[str | int] | None


def readTable(
    source: PathLike | pd.DataFrame,
    targets: ColumnChoice = None,
    *,
    classes: Switch | Iterable[Any] | None = None,
    inputs: ColumnChoice = None,
    ignore: ColumnChoice = None,
    categorical: ColumnChoice | Mapping[Any, Iterable[Any]] = None,
    header: bool | None = None,
    rowNames: bool | None = None,
    skipRows: int = 0,
    skipFooter: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dayFirst: bool | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    preview: bool = False,
) -> Any:
    """Read a table with one sample per row as a `Table` of inputs `x` and targets `t`, one sample per column.

    The separator, the decimal mark, titles and the header are worked out; where they could be read in two
    ways, an error asks for the option that settles it. An empty cell becomes NaN, with a warning. A text input
    becomes a row for each level. Identifiers and dates are no inputs, and make the table's `index`. Dates and targets
    with no inputs are a series, which comes in the order of time.

    Args:
        source: The path of a CSV, TSV or text file (gzipped or not) or of an .xlsx file, or a DataFrame.
        targets: "first", "last", a column's name or position (from 0), a list of those, or None.
        classes: Whether the target is a class, to become one-hot. Text is, and fractions are not; for whole
            numbers say True or False, unless the column is named class, label, digit or category. A list
            gives the classes in the order to number them: pass a training table's to read its test table.
        inputs: The input columns, in this order. By default, all but the targets, identifiers and dates.
        ignore: Columns to leave out of the inputs.
        categorical: Inputs that hold labels, although they look like numbers. A dict gives each one's levels.
        header: Whether the first row of the table holds the column names. True also passes over units below it.
        rowNames: Whether the first column of a file names the rows.
        skipRows: How many rows to pass over at the top of the file.
        skipFooter: How many filled rows to pass over at its end, such as totals. 0 says that all are samples.
        delimiter: The character between cells. " " stands for any white space.
        decimal: "." or ",".
        dayFirst: Whether 01/02/2024 is the first of February, where the other dates do not tell.
        encoding: The encoding of a text file. The default is UTF-8, with or without a byte-order mark.
        sheet: A workbook's sheet, by name or position. Needed where several hold a table.
        preview: Return the table as a DataFrame instead, text columns and all, indexed by the file's row
            numbers. Look at it to choose the targets, then pass it back as `source`. Its `attrs` give the `header`
            and the `delimiter` that the file was read with.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("fruit.csv").write_text("kg;cm;fruit\\n0,2;7;pear\\n4,5;30;melon\\n0,1;6;pear\\n")
        >>> list(nn.readTable("fruit.csv", preview=True).columns)
        ['kg', 'cm', 'fruit']
        >>> table = nn.readTable("fruit.csv", targets="fruit")
        >>> table.x
        array([[ 0.2,  4.5,  0.1],
               [ 7. , 30. ,  6. ]])
        >>> table.t, table.classes
        (array([[0., 1., 0.],
               [1., 0., 1.]]), ['melon', 'pear'])
    """
    dialect = Dialect(
        None if omitted(header) else switch(header, "header"),
        whole(skipRows, "skipRows"),
        None if omitted(skipFooter) else whole(skipFooter, "skipFooter"),
        None if omitted(delimiter) else _delimiter(delimiter),
        None if omitted(decimal) else choice(decimal, "decimal", (".", ",")),
        _encoding(encoding),
        sheet,
        None if omitted(rowNames) else switch(rowNames, "rowNames"),
    )
    columns, found = _sheet(source, dialect)
    has_row_names = len(columns) > 1 and columns[0].may_be_index and (dialect.rowNames or columns[0].cells.is_unique)
    row_names = [columns.pop(0)] if has_row_names else []
    names = [column.name for column in columns]
    if switch(preview, "preview"):
        frame = pd.concat(preview_cells(columns), axis=1).set_axis(names, axis=1)
        frame.attrs = found
        return frame

    wanted = _positions(targets, "targets", names)
    levels = _listed_levels(categorical, names)
    given, beside = _roles(columns, inputs, ignore, wanted, levels)
    index = _index(row_names, beside, None if omitted(dayFirst) else switch(dayFirst, "dayFirst"))
    if isinstance(source, pd.DataFrame):
        is_row_numbers = source.index.name is None and source.index.dtype.kind == "i"
        if not (is_row_numbers and beside):  # identifiers and dates take the place of row numbers
            index = [*(source.index.get_level_values(k) for k in range(source.index.nlevels)), *index]
    samples = len(columns[0].cells)
    index = index or [pd.RangeIndex(samples)]

    is_series = not given and any(
        level.dtype.kind in "mM" or holds_dates(Column(level.to_series(), "")) for level in index
    )
    if not given and not (wanted and is_series):
        raise NNBoxError(
            f"No column is left for the inputs: the table has {counted(len(names), 'column')}.",
            "If it should have more, pass delimiter." if len(names) == 1 else "List them in inputs.",
            "no inputs",
        )
    t_cells, t_columns = _targets([columns[place] for place in wanted], classes, is_series)
    x_cells, x_columns = _inputs([columns[place] for place in given], [levels.get(place) for place in given])
    x, t = x_columns.matrix(x_cells, samples), t_columns.matrix(t_cells, samples)
    first_rows = [x[rows.start] for rows in x_columns.groups] + [t[rows.start] for rows in t_columns.groups]
    _warn_of_gaps([*x_cells, *t_cells], np.array([np.isnan(row) for row in first_rows]))
    table = Table.of(x, t, x_columns, t_columns, index[0] if len(index) == 1 else pd.MultiIndex.from_arrays(index))
    return as_series(table) if is_series else table


def _delimiter(delimiter: Any) -> str:
    if len(text(delimiter, "delimiter")) != 1 or delimiter in '"\r\n':
        raise NNBoxError(f"delimiter must be one character, such as ',', ';' or '\\t', not {delimiter!r}.")
    return delimiter


def _encoding(encoding: Any) -> str:
    try:
        name = codecs.lookup(text(encoding, "encoding")).name
    except LookupError:
        raise NNBoxError(f"There is no encoding {encoding!r}. Usual ones are 'utf-8', 'cp1252', 'utf-16'.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _sheet(source: object, dialect: Dialect) -> Sheet:
    if isinstance(source, pd.DataFrame):
        _refuse(dialect, "a DataFrame", "header", "skipRows", "skipFooter", "delimiter", "sheet", "rowNames")
        return frame_sheet(source, dialect.decimal)
    if not isinstance(source, str | os.PathLike):
        raise NNBoxError(f"source must be the path of a file or a pandas DataFrame, not a {type(source).__name__}.")
    path = user_path(source)
    if not path.is_file():
        near = suggest(path.name, (entry.name for entry in path.parent.glob("*") if entry.is_file()))
        raise FileNotFoundError(f"There is no file {path.name} in {path.parent.resolve()}.{near}")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        _refuse(dialect, "a workbook", "delimiter")
        return workbook_sheet(path, dialect)
    _refuse(dialect, "a text file", "sheet")
    return text_sheet(path, dialect)


def _refuse(dialect: Dialect, kind: str, *options: str) -> None:
    for option in options:
        if getattr(dialect, option) != Dialect._field_defaults[option]:
            raise NNBoxError(f"{option} does not apply to {kind}. Leave it out.")


def _positions(chosen: Any, argument: str, names: list[str]) -> list[int]:
    """The positions of the columns that an argument picks."""
    refuse_set(chosen, argument)
    if omitted(chosen):
        return []
    if isinstance(chosen, slice):
        if not all(end is None or isinstance(end, Integral) for end in (chosen.start, chosen.stop, chosen.step)):
            raise NNBoxError(f"A slice in {argument} takes positions. To pick columns by name, list them.")
        return list(range(len(names))[chosen])
    if np.iterable(chosen) and not isinstance(chosen, str):
        named: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            named.setdefault(_plain(name), []).append(place)
        return [_position(key, argument, names, named) for key in chosen]
    key = {"first": 0, "last": -1}.get(chosen, chosen)
    (place,) = _positions([key], argument, names)
    if str(chosen) in names and names[place] != str(chosen):
        raise NNBoxError(
            f"{argument}={chosen!r} may mean a position or the column of that name. "
            f"Write [{key}] for the position, or [{str(chosen)!r}] for the name."
        )
    return [place]


def _position(key: Any, argument: str, names: list[str], named: dict[str, list[int]]) -> int:
    if not isinstance(key, str):
        if isinstance(key, bool | np.bool_):
            raise NNBoxError(f"{argument} takes the names or positions of columns, not {key}.")
        return whole(key, f"A position in {argument} (counted from 0)", -len(names), len(names) - 1) % len(names)
    alike = named.get(_plain(key), [])
    places = [place for place in alike if names[place] == key] or alike
    if not places:
        listed = ", ".join(map(repr, names if len(names) <= 12 else [*names[:6], "...", *names[-3:]]))
        raise NNBoxError(f"{argument}: there is no column {key!r} among {listed}.{suggest(key, names)}")
    if len(places) > 1:
        raise NNBoxError(f"{argument}: the columns at {places} are all named {key!r}. Give a position instead.")
    return places[0]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _listed_levels(categorical: Any, names: list[str]) -> dict[int, list[Any]]:
    """For each position that `categorical` picks, its levels, or [] where they are to be found."""
    if not isinstance(categorical, Mapping):
        return {place: [] for place in _positions(categorical, "categorical", names)}
    places = _positions(list(categorical), "categorical", names)
    return {place: np.asarray(each, object).tolist() for place, each in zip(places, categorical.values(), strict=True)}


def _roles(
    columns: list[Column], inputs: Any, ignore: Any, targets: list[int], categorical: Mapping[int, Any]
) -> tuple[list[int], list[Column]]:
    """The positions of the inputs, and the columns of identifiers and dates."""
    names = [column.name for column in columns]
    listed, ignored = _positions(inputs, "inputs", names), set(_positions(ignore, "ignore", names))
    if both := sorted(set(listed) & set(targets)):
        raise NNBoxError(f"The column {names[both[0]]!r} is both an input and a target. Leave it out of inputs.")
    chosen = {*targets, *listed, *categorical}
    kinds = {place: kind_of(column) for place, column in enumerate(columns) if place not in chosen}
    beside = [p for p, kind in kinds.items() if kind == "dates" or (kind == "identifier" and p not in ignored)]
    left_out = {*targets, *ignored, *beside}
    places = [place for place in listed or range(len(names)) if place not in left_out]
    for column in (columns[place] for place in places if place not in chosen):
        if column.may_be_index:
            raise NNBoxError(
                f"{column.source} has a nameless first column, which may be row numbers with repeats.",
                "Pass ignore='first' if it is; otherwise name it in the file, or list it in inputs.",
                "row numbers",
            )
        if len(places) > 1 and counts_rows(column) and not TIME_NAME.fullmatch(column.name):
            cause = f"The column {column.name!r} counts the rows, as a running number does, and became an input."
            warn(cause, f"Pass ignore={column.name!r} to leave it out, or list it in inputs to keep it.", "counter")
    return places, [columns[place] for place in beside]


def _index(row_names: list[Column], beside: list[Column], day_first: bool | None) -> list[pd.Index]:
    """The levels of the index. Dates that are in doubt stay text, and `as_series` asks about them."""
    levels = []
    for column in (*row_names, *beside):
        level = pd.Index(column.cells, name=column.name)
        with suppress(NNBoxError):
            level = dates(column, day_first) if holds_dates(column) else level
        levels.append(level.rename(None) if column.may_be_index else level)
    return joined(levels)


def _inputs(columns: list[Column], listed: list[list[Any] | None]) -> tuple[list[Column], Columns]:
    levels = []
    for place, (column, given) in enumerate(zip(columns, listed, strict=True)):
        if given is not None:
            (column,) = as_typed([column])
            columns[place] = column = replace(column, cells=column.cells.astype("category"))
        is_text = not given and column.holds_text() and (given is not None or not holds_dates(column))
        levels.append(column.levels() if is_text else column.classes(given) if given else ())
    return columns, Columns(*described(columns, levels))


def _targets(columns: list[Column], classes: Any, is_series: bool) -> tuple[list[Column], Columns]:
    refuse_set(classes, "classes")
    if omitted(classes):
        classes = len(columns) == 1 and holds_classes(columns[0])
        if classes is None and not is_series:
            raise NNBoxError(
                f"The target {columns[0].name!r} holds whole numbers, which may be classes or amounts.",
                "Pass classes=True for one-hot targets to classify with, or classes=False for values to fit.",
                "classes or amounts",
            )
    is_list = np.iterable(classes) and not isinstance(classes, str)
    classes = np.asarray(classes, object).tolist() if is_list else switch(classes or False, "classes")
    if classes is not False:
        if len(columns) != 1:
            raise NNBoxError(f"Classes come from one target column, but targets picks {len(columns)}.")
        (column,) = as_typed(columns)
        column.refuse_blanks()
        columns = [replace(column, cells=column.cells.astype(str)) if column.cells.dtype.kind == "b" else column]
    return columns, Columns(*target_columns(columns, classes), is_target=True)


def _warn_of_gaps(columns: list[Column], gaps: Array) -> None:
    """`gaps` has a row for each column."""
    if total := np.count_nonzero(gaps):
        counts = gaps.sum(axis=1)
        worst, complete = counts.argmax(), np.count_nonzero(~gaps.any(axis=0))
        more = f" So did {total - 1:,} more, {counts[worst]:,} in all in this column." if total > 1 else ""
        warn(
            f"{columns[worst].at(gaps[worst].argmax())} has no value, and became NaN.{more} "
            f"{complete:,} of {counted(gaps.shape[1], 'sample')} are complete.",
            f"Fill the gaps, or leave that column out with ignore={columns[worst].name!r}."
            if 2 * counts[worst] > gaps.shape[1]
            else "",
            "missing values",
        )
