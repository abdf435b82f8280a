"""Working out from a table's first rows how it is written: separator, decimal mark, titles and header."""

import csv
import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise, takewhile
from typing import NamedTuple

from nnbox.base.errors import FileFormatError, warn
from nnbox.data.table_column import LOOKS_NUMERIC, MISSING, NUMBER, TRUTH, as_float

HEAD = 200  # how many rows are looked at
_ENOUGH_TO_COMPARE = 10  # rows
_ENOUGH_CELLS = 2000  # to judge a wide table by
_LONG_LINE = 5000  # characters
DELIMITERS = ("\t", ";", ",", "|", " ")  # " " stands for any run of white space
MAYBE_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[-+\N{MINUS SIGN}]?\d{1,3}([\s.,'\u2019]\d{3})+([.,]\d+)?")  # as 2 190,11 and 1,234.5 are

Row = Sequence[str]


class Layout(NamedTuple):
    """Where a table's data begins, counting rows from 0, and the header row above it, if there is one."""

    start: int
    names: Row | None = None
    names_row: int = 0
    numeric: Sequence[int] = ()  # the columns that mostly hold numbers


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """The cells of each row of a text file."""
    lines = (line.removeprefix("# ") for line in lines)  # numpy writes that before a header
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def is_filled(row: Row) -> bool:
    """Whether a row holds anything but separators and spaces."""
    return any(map(str.strip, row))


def find_delimiter(lines: list[str], source: str) -> str:
    """The delimiter that splits most of these lines and leaves the most text in cells that are numbers."""
    # Under a wrong delimiter, a long line is one cell, which the csv module would refuse.
    lines = [line[:_LONG_LINE].replace('"', "") if len(line) > _LONG_LINE else line for line in lines]
    split = {delimiter: list(filter(is_filled, split_rows(lines, delimiter))) for delimiter in DELIMITERS}

    def agreement(delimiter: str) -> int:
        return max(Counter(len(row) for row in split[delimiter] if len(row) > 1).values(), default=0)

    def score(delimiter: str) -> float:
        rows = split[delimiter]
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            return -1
        cells = [cell.strip() for row in rows for cell in row[:50]]
        may_group = delimiter in "\t;|"
        digits = sum(len(cell) for cell in cells if NUMBER.fullmatch(cell) or (may_group and GROUPED.fullmatch(cell)))
        return digits / 2 if delimiter == " " else digits  # spaces also occur inside the cells of other files

    # Where cells hold words, a space splits "Jan 2019,202" as well as the comma does, and must give way.
    has_words = any(re.search(r"[^\W\d_eE]", line) for line in lines[len(lines) // 2 :])
    is_spaced = not has_words or agreement(" ") > max(map(agreement, DELIMITERS[:-1]))
    delimiter = max(DELIMITERS if is_spaced else DELIMITERS[:-1], key=score)
    first, *rest = [line.strip() for line in lines if line.strip()] or [""]
    if delimiter == "," and "," not in first and all(map(NUMBER.fullmatch, rest)):
        raise FileFormatError(
            f"{source} has rows such as {rest[-1]!r}, which may be two numbers or one with a decimal comma.",
            "Pass delimiter=',' for two, or delimiter=';' for one.",
            "delimiter",
        )
    return delimiter


def find_decimal(rows: Iterable[Row], source: str, semicolons: bool = False) -> str:
    """The decimal mark of the first rows that have one. In a file with `semicolons`, 1.500 may mean 1500."""
    marked: list[str] = []
    certain: list[str] = []
    numbers = (_numbers([cell.strip() for cell in row if "." in cell or "," in cell]) for row in rows)
    for cells in islice(filter(None, numbers), HEAD):
        marked += cells
        certain += [cell for cell in cells if not MAYBE_THOUSANDS.fullmatch(cell)]
        if len(certain) > HEAD:
            break
    if certain:
        return "," if 2 * sum("," in cell for cell in certain) > len(certain) else "."
    if doubtful := [cell for cell in marked if semicolons or "," in cell]:
        mark = "," if "," in doubtful[0] else "."
        raise FileFormatError(
            f"{source} has {doubtful[0]!r}, where {mark!r} may be a decimal mark or a thousands separator.",
            f"Pass decimal={mark!r} if it is the decimal mark; otherwise save the numbers without it.",
            "decimal mark",
        )
    return "."


def find_layout(head: Sequence[Row], header: bool | None, skip: int, source: str) -> Layout:
    """Find the header and the first row of data, passing over titles and units. `head` starts at row `skip`."""
    # Wide rows take long to judge, so fewer will do. Titles are narrow, and stay in the upper half.
    enough = 2 * (bisect(list(accumulate(map(len, head))), _ENOUGH_CELLS) + _ENOUGH_TO_COMPARE)
    filled = dict(islice(((skip + index, row) for index, row in enumerate(head) if is_filled(row)), enough))
    if not filled:
        raise FileFormatError(f"{source} is empty{f' after row {skip}' if skip else ''}.")
    rows = dict(zip(filled, _plain_rows(list(filled.values())), strict=True))
    body = list(zip(*list(rows.values())[len(rows) // 2 :], strict=True))  # columns, well below any title
    used = [place for place, column in enumerate(body) if any(column)]
    numeric = [place for place in used if len(_numbers(body[place])) >= max(1, len(_words(body[place])))]

    def entries(row: Row) -> Row:
        return [row[place] for place in numeric]

    def is_title(row: Row) -> bool:
        return len(used) > 1 and not any(row[used[0] + 1 :]) and not _numbers(row)

    def recurs(index: int) -> list[bool]:
        """For each word of a row, whether its column has it again further down, as labels do and names do not."""
        below = [row for later, row in rows.items() if later > index]
        words = [(place, cell) for place, cell in enumerate(rows[index]) if _words([cell])]
        return [any(row[place] == cell for row in below) for place, cell in words]

    def holds_units(index: int) -> bool:
        words = _words(entries(rows[index]))
        return not (_numbers(rows[index]) or all(map(LOOKS_NUMERIC.match, words)) or any(recurs(index)))

    # The header is the row of words above the data that comes nearest to naming each column. Of equals, one above
    # a blank row is a title, and one right below another holds units.
    headers = []
    for count, (index, row) in enumerate(rows.items()):
        if _numbers(entries(row)) and 2 * sum(map(bool, row)) > len(used):
            break
        if _words(entries(row) or row) and not _numbers(entries(row)) and not is_title(row):
            headers.append((abs(sum(map(bool, row)) - len(used)), count - index if numeric else 0, index))
    first = min(headers)[-1] if headers else next((i for i in rows if not is_title(rows[i])), min(rows))
    if headers and not numeric and all(recurs(first)):
        headers = []
    if header is None and not headers:
        others = [row for index, row in rows.items() if index > first]
        if doubt := _header_evidence(rows[first], others, numeric):
            raise FileFormatError(
                f"{source}, row {first + 1} may be a header or data: {doubt}.",
                "Pass header=True or header=False, or skipRows to pass over titles.",
                "header",
            )
    if not (bool(headers) if header is None else header):
        return Layout(first, numeric=numeric)
    units = list(takewhile(holds_units, (index for index in rows if index > first)))
    if units and header is None:
        found = f"{source}, row {units[0] + 1} holds no numbers"
        if all(rows[units[0]][place] for place in used):
            raise FileFormatError(
                f"{found}, so it may be units or the header.",
                f"Pass header=True if it holds the units of row {first + 1}, or skipRows={units[0]} if that row is a "
                "title.",
                "units or header",
            )
        warn(
            f"{found}, so it was passed over as the units of row {first + 1}.",
            "Confirm that with header=True.",
            "units",
        )
    return Layout(max([first, *units]) + 1, filled[first], first, numeric)


def _plain_rows(rows: list[Row]) -> list[Row]:
    """Rows of one length, with plain digits for grouped numbers and for columns of true and false."""
    width = max(map(len, rows))
    padded = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    columns = []
    for column in zip(*padded, strict=True):
        truth = TRUTH if any(cell.lower() in TRUTH for cell in column[len(column) // 2 :]) else {}
        columns.append([truth.get(cell.lower()) or _ungrouped(cell) for cell in column])
    return list(zip(*columns, strict=True))


def _ungrouped(cell: str) -> str:
    return re.sub(r"\D", "", cell) if GROUPED.fullmatch(cell) and not NUMBER.fullmatch(cell) else cell


def _header_evidence(row: Row, others: list[Row], numeric: list[int]) -> str:
    """The reason why a first row of numbers may be a header, or "" if there is none."""
    for place in numeric:
        if _words([row[place]]):
            return f"among its numbers, column {place + 1} holds {row[place]!r}"
    numbers, below = _numbers(row), [_numbers(other) for other in others]
    start = ", ".join(numbers[:3])
    enough = len(others) >= _ENOUGH_TO_COMPARE
    stands_out = enough and not any(cell.isdecimal() for cells in below for cell in cells)
    if len(numbers) > (1 if stands_out else 2) and numbers == [str(count) for count in range(len(numbers))]:
        return f"it counts {start}, as pandas names columns"
    if enough and _is_scale(numbers) and not any(map(_is_scale, below)):
        return f"it alone rises evenly or falls evenly, as years or wavelengths do: {start}"
    if enough and _is_whole_and_ordered(numbers) and not any(map(_is_whole_and_ordered, below)):
        return f"it alone holds whole numbers in order, as years or wavelengths are: {start}"
    alone_whole = len(others) > 1 and _is_whole(numbers) and not any(map(_is_whole, below))
    if (enough or alone_whole) and len(set(numbers)) == len(numbers):
        far = [place for place in numeric if _lies_far(row[place], [other[place] for other in others])]
        if 2 * len(far) > len(numeric):
            return f"its numbers lie far from those below them: {start}"
    for place, cell in enumerate(row):
        labels = {other[place] for other in others}
        if _words([cell]) and cell not in labels and 0 < len(labels) <= len(others) / 5:
            return f"{cell!r} in column {place + 1} is unlike the labels below it"
    return ""


def _steps(numbers: list[str]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(map(as_float, numbers))]


def _is_scale(numbers: list[str]) -> bool:
    steps = _steps(numbers)
    return len(steps) > 1 and steps[0] != 0 and all(math.isclose(step, steps[0], rel_tol=1e-6) for step in steps)


def _is_whole(numbers: list[str]) -> bool:
    return all(map(str.isdecimal, numbers))


def _is_whole_and_ordered(numbers: list[str]) -> bool:
    steps = _steps(numbers)
    return len(steps) > 2 and _is_whole(numbers) and (min(steps) > 0 or max(steps) < 0)


def _lies_far(cell: str, column: Row) -> bool:
    """Whether a number is further outside a column's range than that range is wide."""
    values = [as_float(number) for number in _numbers(column)]
    if not values or not NUMBER.fullmatch(cell):
        return False
    low, high = min(values), max(values)
    return not low - (high - low) <= as_float(cell) <= high + (high - low)


def _numbers(cells: Row) -> list[str]:
    return [cell for cell in cells if NUMBER.fullmatch(cell)]


def _words(cells: Row) -> list[str]:
    return [cell for cell in cells if not MISSING.fullmatch(cell) and not NUMBER.fullmatch(cell)]
