"""Getting the columns out of a CSV file, or one like it."""

import csv
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from gzip import GzipFile
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from nnbox.base.arguments import Array
from nnbox.base.errors import FileFormatError, counted
from nnbox.data.roles import MAX_CELLS
from nnbox.data.table_column import NUMBER
from nnbox.datasets.sheets import Dialect, Sheet, check_size, footer_start, named_columns
from nnbox.datasets.sniffing import HEAD, Layout, Row, find_decimal, find_delimiter, find_layout, is_filled, split_rows
from nnbox.datasets.unpacking import unpacked

MAX_LINE = 5_000_000
OTHER_FILES = {  # by their first bytes
    "an old .xls workbook or another Office file": (b"\xd0\xcf\x11\xe0",),
    "a zip archive, or a workbook that is not named .xlsx": (b"PK\x03\x04",),
    "a PDF document": (b"%PDF-",),
    "a picture": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"),
    "an array that numpy saved": (b"\x93NUMPY",),
    "a MAT-file": (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
    "a Parquet or HDF5 file": (b"PAR1\x15", b"\x89HDF"),
}
_BLOCK = 2**17  # characters that are scanned at a time
_GAPS = ["", "NaN", "nan"]
_GAPS_AMONG_NUMBERS = [*_GAPS, "NA", "?", "n/a", "N/A", "#N/A", "null", "NULL"]  # elsewhere these may be labels


def text_sheet(path: Path, dialect: Dialect) -> Sheet:
    """The columns of a CSV file or one like it, gzipped or not.

    pandas would pad short rows and lose count of blank ones, so all rows are measured before it reads them.
    """
    source, skip = str(path), dialect.skipRows

    def lines_from(start: int) -> Iterator[str]:
        _seek_row(file, start, delimiter, source)
        return _lines(file, source)

    def rows_from(start: int) -> Iterator[list[str]]:
        return islice(split_rows(lines_from(start), delimiter), max(stop - start, 0))

    with _opened(path, dialect.encoding) as file:
        delimiter = dialect.delimiter or find_delimiter(list(islice(_lines(file, source), skip, skip + HEAD)), source)
        scanned = _scan(file, delimiter, source)
        has_plain_lines = scanned and file.newlines in ("\n", "\r\n") and not isinstance(file.buffer, GzipFile)
        lengths, is_padded = scanned or (_row_lengths(split_rows(lines_from(0), delimiter), source), True)
        stop = footer_start(lengths, dialect.skipFooter, source)

        head = list(islice(rows_from(skip), HEAD))
        layout = find_layout(head, dialect.header, skip, source)
        body = list(filter(is_filled, head[layout.start - skip :]))
        if layout.names and all(len(row) == len(layout.names) + 1 for row in body) and any(row[-1] for row in body):
            _ask_about_row_names(next(lines_from(layout.start)), layout, dialect.rowNames, source)
            layout = layout._replace(names=["", *layout.names])
        # Between commas, a point is the decimal mark and a late "1,5" is refused, so the first rows are enough.
        lines = islice(lines_from(layout.start), HEAD if delimiter == "," else stop - layout.start)
        marked = split_rows((line for line in lines if "." in line or "," in line), delimiter)
        decimal = dialect.decimal or find_decimal(marked, source, semicolons=delimiter == ";")

        # pandas can read a plain file by itself. In a row that it skips, it may take a quoted delimiter for a real one.
        is_plain = (
            has_plain_lines
            and stop == len(lengths)
            and lengths[layout.start :].all()
            and not any(delimiter in "".join(row) for row in islice(rows_from(0), layout.start))
        )
        lengths = lengths[layout.start : stop]
        if not (width := lengths.max(initial=0)):
            raise FileFormatError(f"{source} has no rows of data below row {layout.start}.")
        if not scanned:
            _refuse_ditto_marks(rows_from(layout.start), layout.start, delimiter, source)
        _refuse_ragged_rows(lengths, layout, lambda: rows_from(layout.start), source)
        if width == 1:  # pandas writes a gap in a lone column as "", which is no blank row
            lengths |= [line.strip() == '""' for line in islice(lines_from(layout.start), len(lengths))]

    filled = np.flatnonzero(lengths)
    # Codes such as 007 stay text.
    padded = {place for row in body for place, cell in enumerate(row) if cell.isdecimal() and cell[0] == "0" != cell}
    gaps = dict.fromkeys(range(width), _GAPS) | dict.fromkeys(layout.numeric, _GAPS_AMONG_NUMBERS)

    def read(places: list[int] | None = None) -> pd.DataFrame:
        """Read all columns and parse their numbers, or read only the columns at `places`, as text."""
        with (
            _opened(path, dialect.encoding) as file,
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
        ):
            _seek_row(file, layout.start, delimiter, source)
            blank = np.flatnonzero(lengths[: filled[-1]] == 0).tolist()
            frame = pd.read_csv(
                # pandas parses on several threads only where it opens the file itself, and reads to the end.
                path.absolute() if is_plain else file,
                skiprows=layout.start if is_plain else blank,
                nrows=None if is_plain else len(filled),
                encoding=dialect.encoding,
                compression=None,
                sep=r"\s+" if delimiter == " " else delimiter,
                names=range(width),
                index_col=False,
                usecols=places,
                skip_blank_lines=False,
                dtype=object if places else dict.fromkeys(padded, object) or None,
                decimal=decimal,
                skipinitialspace=is_padded,  # which slows pandas by a fifth
                keep_default_na=False,
                na_values=_GAPS if places else gaps,
            )
        if len(frame) < len(filled):
            raise pd.errors.ParserError
        return frame.set_axis(layout.start + 1 + filled)

    try:
        frame = read()
    except pd.errors.ParserError:  # every other fault has been refused
        last = layout.start + len(lengths)
        raise FileFormatError(f"{source}, row {last} has a quote that never closes.", "Delete it.") from None
    columns = named_columns(frame, layout, dialect, source, decimal)
    for column in columns:
        column.reread = read
    return Sheet(columns, {"header": bool(layout.names), "delimiter": delimiter})


def _row_lengths(rows: Iterable[Row], source: str) -> Array:
    """The number of cells in each row, or 0 for a blank one."""
    lengths, width = [], 0
    for row in rows:
        lengths.append(len(row) if is_filled(row) else 0)
        width = max(width, len(row))
        check_size(len(lengths), width, MAX_CELLS, source)
    return np.array(lengths, int)


def _scan(file: IO[str], delimiter: str, source: str) -> tuple[Array, bool] | None:
    """`_row_lengths` of a file, ten times as quickly, and whether any cell starts with a space.

    It gives None where only the csv module can tell the cells apart.
    """
    file.seek(0)
    found, count, width, is_padded = [np.zeros(0, int)], 0, 0, False
    while block := file.read(_BLOCK) + next(_lines(file, source), ""):
        if "\0" in block or not delimiter.isascii() or (lengths := _line_lengths(block, delimiter)) is None:
            return None
        found.append(lengths)
        count, width = count + len(lengths), max(width, int(lengths.max()))
        check_size(count, width, MAX_CELLS, source)
        if " " in block and not is_padded:
            is_padded = block[0] == " " or "\n " in block or f"{delimiter} " in block
    return np.concatenate(found), is_padded


def _line_lengths(block: str, delimiter: str) -> Array | None:
    """The number of cells in each line, or None if a quote runs past a line's end or starts inside a cell."""
    text = (block if block.endswith("\n") else block + "\n").encode()
    codes = np.frombuffer(text, np.uint8)
    is_line_end = codes == ord("\n")
    ends = np.flatnonzero(is_line_end)
    starts = np.append(0, ends[:-1] + 1)
    is_border = is_line_end | (codes == ord(delimiter))
    if delimiter == " ":
        is_border |= codes == ord("\t")
    if '"' in block:
        quotes = np.flatnonzero(is_quote := codes == ord('"'))
        if (np.searchsorted(quotes, ends) % 2).any() or not (is_border | is_quote)[quotes[::2] - 1].all():
            return None
        stretches = np.diff(quotes, prepend=0, append=len(codes))  # outside and inside quotes, in turn
        is_border &= np.repeat(np.arange(len(stretches)) % 2 == 0, stretches)
    is_cell_end = is_border & ~np.roll(is_border, 1) if delimiter == " " else is_border
    lengths = np.add.reduceat(is_cell_end, starts, dtype=np.int32)
    # Three bytes show that most lines are not blank. As signed bytes, all white space sorts before the quote.
    probes = codes.view(np.int8)[np.array([starts, (starts + ends) // 2, ends - 1])]
    may_be_blank = ((probes <= ord('"')) | (probes == ord(delimiter))).all(axis=0)
    for line in np.flatnonzero(may_be_blank):
        lengths[line] *= is_filled(next(split_rows([text[starts[line] : ends[line]].decode()], delimiter)))
    return lengths


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with unpacked(path) as stream, io.TextIOWrapper(stream, encoding) as file:
        start = stream.read(16)
        for kind, signatures in OTHER_FILES.items():
            if start.startswith(signatures):
                raise FileFormatError(
                    f"{path} is no table that nnbox reads: it is {kind}.", "Give a CSV or .xlsx file."
                )
        file.seek(0)
        try:
            yield file
        except UnicodeError:
            raise FileFormatError(
                f"{path} is no table that nnbox reads, or is text in another encoding than {encoding}.",
                "Save it as CSV UTF-8 or as .xlsx, or name its encoding, such as encoding='cp1252' or "
                "encoding='utf-16'.",
                "encoding",
            ) from None
        except csv.Error as error:
            raise FileFormatError(f"{path} is not a table, or has a quote that never closes: {error}") from None


def _seek_row(file: IO[str], row: int, delimiter: str, source: str) -> None:
    file.seek(0)
    for _ in islice(split_rows(_lines(file, source), delimiter), row):
        pass


def _lines(file: IO[str], source: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise FileFormatError(f"{source} has a line of over {MAX_LINE:,} characters.", "Write one sample a row.")
        if "\0" in line:
            raise FileFormatError(
                f"{source} holds NUL bytes, so it is no table that nnbox reads.", "Save it as CSV UTF-8."
            )
        yield line


def _ask_about_row_names(line: str, layout: Layout, answer: bool | None, source: str) -> None:
    """The header is one name short. R leaves out that of its row names, and puts them in quotes, but no number."""
    is_from_r = line.startswith('"') and any(map(str.isdecimal, "".join(line.split('"')[::2])))
    if not (is_from_r if answer is None else answer):
        count = len(layout.names or ())
        raise FileFormatError(
            f"{source}, row {layout.names_row + 1} has {counted(count, 'cell')}, but those below have {count + 1}.",
            "Pass rowNames=True if their first cell names the row, as R writes it. Otherwise add the missing name.",
            "short header",
        )


def _refuse_ragged_rows(lengths: Array, layout: Layout, rows: Callable[[], Iterable[Row]], source: str) -> None:
    """Rows may differ in length only by empty cells at their ends."""
    numbers, lengths = layout.start + 1 + np.flatnonzero(lengths), lengths[lengths > 0]
    if layout.names:
        numbers, lengths = np.append(numbers, layout.names_row + 1), np.append(lengths, len(layout.names))

    def has_cells_past(length: int) -> bool:
        return length < lengths.max() and any(is_filled(row[length:]) for row in chain([layout.names or ()], rows()))

    if has_cells_past(lengths.min()):
        common = np.bincount(lengths)[lengths].argmax()
        odd = lengths.argmax() if has_cells_past(lengths[common]) else lengths.argmin()
        raise FileFormatError(
            f"{source}, row {numbers[odd]} has {counted(lengths[odd], 'cell')}, but row {numbers[common]} has "
            f"{lengths[common]}.",
            "Mend or delete it. A cell that holds the separator needs quotes around it.",
        )


def _refuse_ditto_marks(rows: Iterable[Row], start: int, delimiter: str, source: str) -> None:
    for number, row in enumerate(rows, start + 1):
        if "\n" in "".join(row) and _swallows_rows(row, delimiter):
            raise FileFormatError(
                f'{source}, row {number} has a quote (") that takes in the rows after it, as a ditto mark does.',
                "Write the value out, or delete the quote. If it is one cell, delete its line breaks.",
            )


def _swallows_rows(row: Row, delimiter: str) -> bool:
    """Whether a row that spans lines would be several full rows without its quotes."""
    lines = [line.split(delimiter) for line in delimiter.join(row).split("\n") if line.strip()]
    if len(lines) < 2 or min(map(len, lines)) < len(row):
        return False
    quote_stands_alone = any("\n" in cell and cell.startswith((delimiter, "\n")) for cell in row)
    numbers = [{place for place, cell in enumerate(line) if NUMBER.fullmatch(cell.strip())} for line in lines[:2]]
    return quote_stands_alone or bool(numbers[0] & numbers[1])
