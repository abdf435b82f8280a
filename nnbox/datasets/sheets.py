"""Getting the columns out of a text file, a workbook or a DataFrame."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.utils import get_column_letter

from nnbox.arguments import whole
from nnbox.datasets.columns import Column
from nnbox.datasets.layout import (
    HEAD,
    NUMBER,
    Layout,
    Row,
    find_decimal,
    find_delimiter,
    find_layout,
    is_filled,
    split_rows,
)
from nnbox.datasets.unpacking import unpacked
from nnbox.errors import FileFormatError, NNBoxError, counted, suggest

MAX_CELLS = 250_000_000  # 2 GB as floats; all of MNIST has 55 million
MAX_ROWS, MAX_COLUMNS, MAX_LINE = 20_000_000, 100_000, 5_000_000
MAX_WORKBOOK_CELLS, MAX_WORKBOOK_BYTES = 20_000_000, 500_000_000  # a workbook reads far slower than text


class Dialect(NamedTuple):
    """What the user has said about how a table is written. None leaves it to be worked out."""

    header: bool | None = None
    skipRows: int = 0
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | int | None = None


def frame_columns(frame: pd.DataFrame, decimal: str | None) -> list[Column]:
    """The columns of a DataFrame. Messages name its rows by their index."""
    source = "The DataFrame"
    if frame.empty:
        raise NNBoxError(f"{source} is empty.")
    decimal = decimal or find_decimal(_texts(frame.head(HEAD).to_numpy(object)), source)
    return [Column(cells, str(name), source, str(place), decimal) for place, (name, cells) in enumerate(frame.items())]


def text_columns(path: Path, dialect: Dialect) -> list[Column]:
    """The columns of a CSV file or one like it, gzipped or not."""
    with unpacked(path) as stream, io.TextIOWrapper(stream, dialect.encoding) as file:
        try:
            return _parse(file, str(path), dialect)
        except UnicodeError:
            raise FileFormatError(
                f"{path} is not text in the encoding {dialect.encoding}. Save it as CSV UTF-8 or as .xlsx, "
                "or name its encoding, such as encoding='cp1252' or encoding='utf-16'."
            ) from None
        except (csv.Error, pd.errors.ParserError) as error:
            raise FileFormatError(f"{path} is not a table, or has a quote that never closes: {error}") from None


def workbook_columns(path: Path, dialect: Dialect) -> list[Column]:
    """The columns of one sheet of an .xlsx file. A formula gives the value that was saved with it."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts, which are not read
        try:
            title, rows = _sheet_rows(file, str(path), dialect.sheet)
        except NNBoxError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise FileFormatError(f"{path} is damaged, or is not an .xlsx workbook: {error}") from None
    source = f"{path}, sheet {title!r}"
    head = [_as_text(row) for row in rows[dialect.skipRows : dialect.skipRows + HEAD]]
    layout = find_layout(head, dialect.header, dialect.skipRows, source)
    filled = {index + 1: row for index, row in enumerate(rows) if index >= layout.start and row}
    decimal = dialect.decimal or find_decimal(_texts(list(filled.values())[:HEAD]), source)
    frame = pd.DataFrame(list(filled.values()), index=list(filled)).infer_objects()
    columns = _named(frame, layout, source, decimal)
    for column in columns:
        column.place = get_column_letter(int(column.place))
    return columns


def _parse(file: IO[str], source: str, dialect: Dialect) -> list[Column]:
    def rows_from(start: int) -> Iterator[list[str]]:
        file.seek(0)
        rows = split_rows(_lines(file, source), delimiter)
        next(islice(rows, start, start), None)
        return rows

    lines = islice(_lines(file, source), dialect.skipRows, dialect.skipRows + HEAD)
    delimiter = dialect.delimiter or find_delimiter(list(lines), source)
    layout = find_layout(list(islice(rows_from(dialect.skipRows), HEAD)), dialect.header, dialect.skipRows, source)
    first_cells = chain.from_iterable(islice(rows_from(layout.start), HEAD))
    decimal = dialect.decimal or find_decimal(first_cells, source, semicolons=delimiter == ";")
    filled, width = _survey(rows_from(layout.start), layout, source)
    if width == 1:  # pandas writes a gap in a lone column as "", which is no blank row
        rows_from(layout.start)
        filled = [was or line.strip() == '""' for was, line in zip(filled, _lines(file, source), strict=False)]
    rows_from(layout.start)  # leaves the file at the first row of data
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            file,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            decimal=decimal,
            skipinitialspace=True,
            skip_blank_lines=False,  # so that rows keep their numbers
            keep_default_na=False,  # "NA" and "None" may be class labels
            na_values=["", "NaN", "nan"],
        )
    frame.index += layout.start + 1
    return _named(frame if all(filled) else frame.iloc[np.flatnonzero(filled)], layout, source, decimal)


def _lines(file: IO[str], source: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise FileFormatError(f"{source} has a line of over {MAX_LINE:,} characters. Write one sample a row.")
        if "\0" in line:
            raise FileFormatError(f"{source} holds NUL bytes, so it is not plain text. Save it as CSV UTF-8.")
        yield line


def _survey(rows: Iterator[list[str]], layout: Layout, source: str) -> tuple[list[bool], int]:
    """Which rows are filled, and the longest's length. Refuses ragged rows, which pandas would pad or cut."""
    filled: list[bool] = []
    lengths: dict[int, list[int]] = {}  # for each length of row: how many there are, and the first one's number
    width = used = 0  # how far the rows reach, and how far their filled cells do
    for number, row in enumerate(rows, layout.start + 1):
        filled.append(is_filled(row))
        if filled[-1]:
            lengths.setdefault(len(row), [0, number])[0] += 1
            if len(row) > used and is_filled(row[used:]):
                used = len(_trimmed(row))
        width = max(width, len(row))
        _check_size(len(filled), width, MAX_CELLS, source)
    if not lengths:
        raise FileFormatError(f"{source} has no rows of data below row {layout.start}.")
    if layout.names:
        lengths.setdefault(len(layout.names), [0, layout.start])[0] += 1
        used = max(used, len(_trimmed(layout.names)))
    if min(lengths) < used:
        usual = max(lengths, key=lengths.__getitem__)
        odd = max(lengths) if usual < used else min(lengths)
        raise FileFormatError(
            f"{source}, row {lengths[odd][1]} has {counted(odd, 'cell')}, but row {lengths[usual][1]} has "
            f"{usual}. Mend or delete it. A cell that holds the separator needs quotes around it."
        )
    return filled, width


def _check_size(rows: int, columns: int, max_cells: int, source: str) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > max_cells:
        raise FileFormatError(
            f"{source} is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{max_cells:,} cells. Split it."
        )


def _sheet_rows(file: IO[bytes], source: str, wanted: str | int | None) -> tuple[str, list[Sequence[Any]]]:
    """A sheet's title and its rows, each without the empty cells at its end."""
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
        raise FileFormatError(f"{source} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes. Save the sheet as CSV.")
    sheets = {sheet.title: sheet for sheet in openpyxl.load_workbook(file, True, data_only=True).worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs record them wrongly
    title = _sheet_title(sheets, source, wanted)
    rows, width = [], 0
    for row in sheets[title].values:
        rows.append(row[: len(_trimmed(_as_text(row)))])
        width = max(width, len(rows[-1]))
        _check_size(len(rows), width, MAX_WORKBOOK_CELLS, source)
    return title, rows


def _sheet_title(sheets: dict[str, Any], source: str, wanted: str | int | None) -> str:
    """The sheet asked for, or else the only one that holds a table of numbers."""
    titles = list(sheets)
    if isinstance(wanted, str):
        if wanted not in titles:
            raise NNBoxError(f"{source} has no sheet {wanted!r}, only {titles}.{suggest(wanted, titles)}")
        return wanted
    if wanted is not None:
        return titles[whole(wanted, "sheet (counted from 0)", high=len(titles) - 1)]

    def holds_table(sheet: Any) -> bool:
        return sum(any(map(NUMBER.fullmatch, _as_text(row))) for row in islice(sheet.values, HEAD)) > 1

    tables = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible" and holds_table(sheet)]
    if len(tables) > 1:
        raise FileFormatError(f"{source} has tables on the sheets {tables}. Choose one, as in sheet={tables[0]!r}.")
    return (tables or titles)[0]


def _named(frame: pd.DataFrame, layout: Layout, source: str, decimal: str) -> list[Column]:
    """The columns under their names, without nameless ones that are empty or only number the rows."""
    if frame.empty:
        raise FileFormatError(f"{source} has no rows of data below row {layout.start}.")
    names = [" ".join(name.split()) for name in layout.names or ()]
    series = [cells for _, cells in frame.items()]
    series += [pd.Series(np.nan, frame.index)] * (len(names) - len(series))
    names += [""] * (len(series) - len(names))
    places = [place for place, cells in enumerate(series) if names[place] or cells.notna().any()]
    has_index = bool(layout.names) and [p for p in places if not names[p]] == [0] and _may_name_rows(series[0])
    if has_index and series[0].is_unique:
        del places[0]
    return [
        Column(series[place], names[place] or f"Var{count}", source, str(place + 1), decimal, has_index and not place)
        for count, place in enumerate(places, 1)
    ]


def _may_name_rows(cells: pd.Series) -> bool:
    """Whether a column could be the row names that pandas and R write first."""
    return cells.dtype.kind != "f" or bool((cells % 1 == 0).all())


def _trimmed(row: Row) -> Row:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)]


def _as_text(row: Sequence[Any]) -> Row:
    return ["" if cell is None else str(cell) for cell in row]


def _texts(rows: Any) -> Iterator[str]:
    return (cell for row in rows for cell in row if isinstance(cell, str))
