"""Working out from a table's first rows how it is written: separator, decimal mark, titles and header."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from nnbox.errors import FileFormatError

HEAD = 200  # how many rows are looked at
_ENOUGH_TO_COMPARE = 10  # rows
DELIMITERS = ("\t", ";", ",", "|", " ")  # " " stands for any run of white space
MISSING = ("", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "NULL", "null", "?")
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")

Row = Sequence[str]


class Layout(NamedTuple):
    """Where a table's data begins, counting rows from 0, and the header row above it, if there is one."""

    start: int
    names: Row | None


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """The cells of each row of a text file."""
    lines = (line.removeprefix("# ") for line in lines)  # numpy writes that before a header
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def as_float(cell: str) -> float:
    """The value of a cell that matches NUMBER, with either decimal mark."""
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def is_filled(row: Row) -> bool:
    """Whether a row holds anything but separators and spaces."""
    return any(map(str.strip, row))


def find_delimiter(lines: list[str], source: str) -> str:
    """Of the separators that split most of these lines, the one that lays bare the most of their numbers."""

    def merit(delimiter: str) -> float:
        rows = list(filter(is_filled, split_rows(lines, delimiter)))
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            return -1
        bare = sum(len(cell.strip()) for row in rows for cell in row[:50] if NUMBER.fullmatch(cell.strip()))
        return bare / 2 if delimiter == " " else bare  # spaces also occur inside the cells of other files

    delimiter = max(DELIMITERS, key=merit)
    first, *rest = [line.strip() for line in lines if line.strip()] or [""]
    if delimiter == "," and "," not in first and all(map(NUMBER.fullmatch, rest)):
        raise FileFormatError(
            f"{source} has rows such as {rest[-1]!r}, which may be two numbers or one with a decimal comma. "
            "Pass delimiter=',' for two, or delimiter=';' for one."
        )
    return delimiter


def find_decimal(cells: Iterable[str], source: str, semicolons: bool = False) -> str:
    """The decimal mark that these cells use. Semicolons go with the countries that write 1.500 for 1500."""
    marked = [cell for cell in map(str.strip, cells) if ("," in cell or "." in cell) and NUMBER.fullmatch(cell)]
    if certain := [cell for cell in marked if not MAYBE_THOUSANDS.fullmatch(cell)]:
        return "," if 2 * sum("," in cell for cell in certain) > len(certain) else "."
    if doubtful := [cell for cell in marked if semicolons or "," in cell]:
        mark = "," if "," in doubtful[0] else "."
        raise FileFormatError(
            f"{source} has {doubtful[0]!r}, where {mark!r} may be a decimal mark or a thousands separator. "
            f"Pass decimal={mark!r} if it is the decimal mark; otherwise save the numbers without it."
        )
    return "."


def find_layout(head: Sequence[Row], header: bool | None, skip: int, source: str) -> Layout:
    """Pass over titles, and tell a header from data. `head` is the rows after the first `skip`."""
    filled = {skip + index: row for index, row in enumerate(head) if is_filled(row)}
    if not filled:
        raise FileFormatError(f"{source} is empty{f' after row {skip}' if skip else ''}.")
    width = max(map(len, filled.values()))
    rows = {index: [cell.strip() for cell in row] + [""] * (width - len(row)) for index, row in filled.items()}
    body = list(zip(*list(rows.values())[len(rows) // 2 :], strict=True))  # columns, well below any title
    used = [place for place, column in enumerate(body) if any(column)]
    numeric = [place for place in used if len(_numbers(body[place])) >= max(1, len(_words(body[place])))]

    def entries(row: Row) -> Row:
        return [row[place] for place in numeric]

    def is_title(row: Row) -> bool:
        return len(used) > 1 and not any(row[used[0] + 1 :]) and not _numbers(row)

    # The header is the row of words above the data that comes nearest to naming each column. Of equals, one above
    # a blank row is a title, and one right below another holds units.
    headers = []
    for count, (index, row) in enumerate(rows.items()):
        if _numbers(entries(row)) and 2 * sum(map(bool, row)) > len(used):
            break
        if _words(entries(row) or row) and not _numbers(entries(row)) and not is_title(row):
            headers.append((abs(sum(map(bool, row)) - len(used)), count - index if numeric else 0, index))
    first = min(headers)[-1] if headers else next((i for i in rows if not is_title(rows[i])), min(rows))
    if header is None and not headers:
        others = [row for index, row in rows.items() if index > first]
        if doubt := _doubt(rows[first], others, numeric):
            raise FileFormatError(
                f"{source}, row {first + 1} may be a header or data: {doubt}. "
                "Pass header=True or header=False, or skipRows to pass over titles."
            )
    has_header = bool(headers) if header is None else header
    return Layout(first + 1, filled[first]) if has_header else Layout(first, None)


def _doubt(row: Row, others: list[list[str]], numeric: list[int]) -> str:
    """Why a first row that holds numbers might be a header all the same, or ""."""
    for place in numeric:
        if _words([row[place]]):
            return f"among its numbers, column {place + 1} holds {row[place]!r}"
    numbers = _numbers(row)
    below = [_numbers(other) for other in others] if len(others) >= _ENOUGH_TO_COMPARE else []
    stands_out = below and not any(cell.isdecimal() for cells in below for cell in cells)
    if len(numbers) > (1 if stands_out else 2) and numbers == [str(count) for count in range(len(numbers))]:
        return f"it counts {', '.join(numbers[:3])}, as pandas names columns"
    if below and _rises_evenly(numbers) and not any(map(_rises_evenly, below)):
        return f"it alone rises evenly, as years or wavelengths do: {', '.join(numbers[:3])}"
    for place, cell in enumerate(row):
        labels = {other[place] for other in others}
        if _words([cell]) and cell not in labels and 0 < len(labels) <= len(others) / 5:
            return f"{cell!r} in column {place + 1} is unlike the labels below it"
    return ""


def _rises_evenly(numbers: list[str]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(map(as_float, numbers))]
    return len(steps) > 1 and steps[0] > 0 and all(math.isclose(step, steps[0], rel_tol=1e-6) for step in steps)


def _numbers(cells: Row) -> list[str]:
    return [cell for cell in cells if NUMBER.fullmatch(cell)]


def _words(cells: Row) -> list[str]:
    return [cell for cell in cells if cell not in MISSING and not NUMBER.fullmatch(cell)]
