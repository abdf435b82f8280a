"""Getting the columns out of an .xlsx workbook."""

import warnings
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
import pandas as pd
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from nnbox.base.arguments import whole
from nnbox.base.errors import FileFormatError, NNBoxError, suggest
from nnbox.data.table_column import NUMBER
from nnbox.datasets.sheets import Dialect, Sheet, check_size, footer_start, named_columns, texts_in
from nnbox.datasets.sniffing import HEAD, Row, find_decimal, find_layout

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_WORKBOOK_CELLS, MAX_WORKBOOK_BYTES = 20_000_000, 500_000_000  # a workbook reads far slower than text


def workbook_sheet(path: Path, dialect: Dialect) -> Sheet:
    """The columns of one sheet of an .xlsx file. A formula gives the value that was saved with it."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and charts, which are not read
        try:
            title, rows, unsaved = _sheet_rows(file, str(path), dialect.sheet)
        except NNBoxError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise FileFormatError(f"{path} is damaged, or is not an .xlsx workbook: {error}") from None
    source = f"{path}, sheet {title!r}"
    rows = rows[: footer_start([len(row) for row in rows], dialect.skipFooter, source)]
    if unsaved := [cell for cell in unsaved if dialect.skipRows < cell.row <= len(rows)]:
        raise FileFormatError(
            f"{source}, cell {unsaved[0].coordinate} has a formula, but not its value.",
            "Open the workbook in Excel or LibreOffice and save it, which stores the values.",
            "formulas",
        )
    head = [_as_text(row) for row in rows[dialect.skipRows : dialect.skipRows + HEAD]]
    layout = find_layout(head, dialect.header, dialect.skipRows, source)
    filled = {index + 1: row for index, row in enumerate(rows) if index >= layout.start and row}
    decimal = dialect.decimal or find_decimal(texts_in(filled.values()), source)
    width = max(map(len, filled.values()), default=0)
    padded = [[*row, *[None] * (width - len(row))] for row in filled.values()]
    frame = pd.DataFrame(padded, index=list(filled)).infer_objects()
    columns = named_columns(frame, layout, dialect, source, decimal)
    for column in columns:
        column.place = get_column_letter(int(column.place))
    return Sheet(columns, {"header": bool(layout.names)})


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's sheets, or none where it cannot be opened. Reading it then says why."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            return [sheet.title for sheet in _worksheets(file, str(path))]
        except Exception:  # openpyxl passes on whatever its zip and XML readers raise
            return []


def _worksheets(file: IO[bytes], source: str, values: bool = False) -> list[Any]:
    """The sheets, with their formulas or else with the values that were saved for those."""
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
        raise FileFormatError(f"{source} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes.", "Save the sheet as CSV.")
    sheets = openpyxl.load_workbook(file, True, data_only=values).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record them wrongly
    return sheets


def _sheet_rows(file: IO[bytes], source: str, wanted: str | int | None) -> tuple[str, list[list[Any]], list[Any]]:
    """A sheet's title, its rows without the empty cells at their ends, and its formulas that have no value."""
    sheets = {sheet.title: sheet for sheet in _worksheets(file, source, values=True)}
    title = _sheet_title(sheets, source, wanted)
    rows, width, empty = [], 0, set()
    for cells in sheets[title].rows:
        row = [cell.value for cell in cells]
        while row and (row[-1] is None or not str(row[-1]).strip()):
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_size(len(rows), width, MAX_WORKBOOK_CELLS, source)
        empty |= {
            cell.coordinate for cell in cells if cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n"
        }
    written = next(sheet for sheet in _worksheets(file, source) if sheet.title == title).rows if empty else ()
    unsaved = [cell for row in written for cell in row if cell.data_type == "f" and cell.coordinate in empty]
    return title, rows, unsaved


def _sheet_title(sheets: dict[str, Any], source: str, wanted: str | int | None) -> str:
    """The title of the sheet that was asked for, or else of the only one that holds a table of numbers."""
    titles = list(sheets)
    if isinstance(wanted, str):
        if wanted not in titles:
            raise NNBoxError(f"{source} has no sheet {wanted!r}, only {titles}.", suggest(wanted, titles))
        return wanted
    if wanted is not None:
        return titles[whole(wanted, "sheet (counted from 0)", high=len(titles) - 1)]

    def holds_table(sheet: Any) -> bool:
        return sum(any(map(NUMBER.fullmatch, _as_text(row))) for row in islice(sheet.values, HEAD)) > 1

    tables = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible" and holds_table(sheet)]
    if len(tables) > 1:
        raise FileFormatError(
            f"{source} has tables on the sheets {tables}.", f"Choose one, as in sheet={tables[0]!r}.", "several sheets"
        )
    return (tables or titles)[0]


def _as_text(row: Sequence[Any]) -> Row:
    return ["" if cell is None else str(cell) for cell in row]
