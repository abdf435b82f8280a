"""One column of a table, read as numbers or as class labels. A bad cell is named by its row and column."""

import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nnbox.base.arguments import Array
from nnbox.base.errors import FileFormatError, NNBoxError, suggest, warn
from nnbox.data.ordering import natural_order

MISSING = re.compile(r"|\?|NA|#NV|(?i:nan|#?n/a|n\.a\.|<na>|null)")  # "Na" is sodium, and "None" may be a class
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
LOOKS_NUMERIC = re.compile(r"\W*\d")  # as "$5", "1,234.5" and "12 kg" do
TRUTH = {"false": "0", "true": "1"}
_PRICE = re.compile(r"(USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?|[A-Z]{1,2}\$) ?-?\d[\d.,' ]*|[A-Z]{3} -?[\d.,]+[.,]\d\d")
_PADDED = re.compile(r"0\d+([.,]\d+)?|\d+[.,]\d*[1-9]0+")  # as the labels 01 and 1.10 are, but not 1.0
_MOST_LABELS = 1000  # a preview takes a column with more distinct values for amounts
_LOOKED_AT = 1000  # distinct cells, to tell text from numbers
WIDE = 100  # columns; beyond that a preview looks for labels only at the ends, as it is slow to reread all
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_TEXT_COLUMN_FIX = (
    "To leave the column out, pass ignore=[its name] to nn.readTable. If its values are labels, pass "
    "categorical=[its name], or classes=True for a target."
)
_OWN_CLASS = "list them all in classes=[...]"
_OWN_LEVEL = "pass categorical=[its name] to nn.readTable"


@dataclass
class Column:
    """One column of a table. Its cells are indexed by the row numbers that the user sees."""

    cells: pd.Series
    name: str
    source: str = "The table"
    place: str = ""  # the column's number or letter, as the user sees it
    decimal: str = "."
    may_be_index: bool = False  # a first column with no name, as pandas and R write their row names
    reread: Callable[[list[int]], pd.DataFrame] | None = None  # reads columns of a text file, from 0, as text

    def at(self, position: Any) -> str:
        """The file, row and column of a cell, for a message."""
        column = f"{self.place} ({self.name!r})" if self.place else repr(self.name)
        return f"{self.source}, row {self.cells.index[position]}, column {column}"

    def numbers(self) -> Array:
        """The cells as floats, with NaN where one is missing."""
        if self.cells.dtype.kind in "biuf":
            values = self.cells.to_numpy(float, na_value=np.nan)
        else:
            codes, distinct = self.distinct
            values = np.array([self._number(cell) for cell in distinct] + [np.nan])[codes]
        if (bad := np.flatnonzero(np.isinf(values))).size:
            cell = _text(self.cells.iloc[bad[0]])
            fix, kind = self._fix(cell), "not a number"
            if 2 * bad.size > values.size:
                fix, kind = f"{fix} {_TEXT_COLUMN_FIX}", "text column"
            if bad.tolist() == [0] and not LOOKS_NUMERIC.match(cell):
                fix, kind = f"{fix} If this row is the header, pass over the title above it with skipRows.", "title"
            raise FileFormatError(f"{self.at(bad[0])} holds {cell!r}, which is not a plain, finite number.", fix, kind)
        return values

    def holds_words(self) -> bool:
        """Whether most of the cells are text that does not even look like a number."""
        if self.cells.dtype.kind in "iuf":
            return False
        codes, distinct = self.distinct
        texts = [_text(cell) for cell in distinct[:_LOOKED_AT]]
        votes = [0 if MISSING.fullmatch(text) else -1 if LOOKS_NUMERIC.match(text) else 1 for text in texts]
        return bool(np.array([*votes, 0])[codes[codes < _LOOKED_AT]].sum() >= 0)

    def holds_text(self) -> bool:
        """Whether this is an input with levels. A number among words makes it a column of numbers with faults."""
        if self.cells.dtype == "category":
            return True
        if self.cells.dtype.kind in "biuf":
            return False
        texts = [text for cell in self.distinct[1][:_LOOKED_AT] if not MISSING.fullmatch(text := _text(cell))]
        is_truth = all(text.lower() in TRUTH for text in texts)
        amounts = sum(bool(LOOKS_NUMERIC.match(text) or _PRICE.fullmatch(text)) for text in texts)
        return not is_truth and not any(map(NUMBER.fullmatch, texts)) and 2 * amounts <= len(texts)

    def holds_codes(self) -> bool:
        """Whether the cells are text with a padded number, such as 01, which would lose its identity as an amount."""
        return self.cells.dtype.kind == "O" and _has_padding(self.distinct[1])

    def levels(self) -> tuple[Any, ...]:
        """The distinct values of a text input, in order."""
        if self.cells.dtype == "category":
            return self.classes(None)
        marks = [cell for cell in self.distinct[1] if MISSING.fullmatch(_text(cell))]  # "n/a" is a gap, not a level
        column = replace(self, cells=self.cells.mask(self.cells.isin(marks))) if marks else self
        return column.classes(None, _OWN_LEVEL)

    def classes(self, listed: list[Any] | None, way_out: str = _OWN_CLASS) -> tuple[Any, ...]:
        """The classes of a target: `listed` if it is given, otherwise the labels in order."""
        if listed is not None:
            if len(set(self._labels(listed))) < len(listed):
                raise NNBoxError(f"{self.name!r} is given a class twice: {listed}.")
            return tuple(listed)
        codes, distinct = self.distinct
        if distinct and all(isinstance(cell, bool) for cell in distinct):
            return tuple(sorted(distinct))
        found = self._labels(distinct)
        if not any(isinstance(label, str) for label in found):
            return tuple(sorted(set(found)))
        if self.cells.dtype != "category":  # which is the user's own word on what is a class
            self._refuse_slips(found, codes, f"Correct it or, if it is a class of its own, {way_out}.")
        return tuple(sorted(set(found) - {""}, key=lambda label: natural_order(str(label))))

    def refuse_blanks(self) -> None:
        codes, distinct = self.distinct
        if (blank := np.array([not _text(cell) for cell in distinct] + [True])[codes]).any():
            raise FileFormatError(
                f"{self.at(blank.argmax())} has no class label.",
                "Fill it in, or delete the row if it holds units, a note or a sample of unknown class.",
                "missing label",
            )

    def places_in(self, levels: tuple[Any, ...]) -> Array:
        """Each cell's index among these levels, or -1 where it is missing."""
        codes, distinct = self.distinct
        index = {label: place for place, label in enumerate(self._labels(list(levels)))}
        places = [index.get(_text(cell), index.get(self._label(cell), -1)) for cell in distinct]
        for code, (cell, place) in enumerate(zip(map(_text, distinct), places, strict=True)):
            if place < 0 and not MISSING.fullmatch(cell):
                known = [str(level) for level in levels]
                raise FileFormatError(
                    f"{self.at(np.argmax(codes == code))} holds {cell!r}, which is not among the classes expected.",
                    suggest(cell, known) or f"They are {', '.join(known[:12])}{', ...' * (len(known) > 12)}.",
                    "unknown class",
                )
        return np.array([*places, -1])[codes]

    def count_labels(self) -> int:
        """The number of distinct class labels among the filled cells."""
        return len(set(self._labels(self.distinct[1])))

    def _refuse_slips(self, found: list[Any], codes: Array, fix: str) -> None:
        """Raise if one of the labels looks like a typing mistake."""

        def holds(code: Any) -> str:
            return f"{self.at(np.argmax(codes == code))} holds {found[code]!r}"

        is_text = np.array([isinstance(self._label(label), str) for label in found])
        kind, filled = "doubtful label", codes[codes >= 0]
        if 0 < is_text[filled].mean() < 0.5:
            raise FileFormatError(f"{holds(filled[is_text[filled].argmax()])} among numbers.", fix, kind)
        spellings: dict[str, int] = {}
        counts = np.bincount(filled)
        common = sorted(str(label) for label, count in zip(found, counts, strict=True) if count > 1)
        for code in np.argsort(-counts, kind="stable"):  # so that the rarer spelling is blamed
            if not (label := str(found[code])):
                continue
            if counts[code] == 1 and is_text[code] and (place := bisect(common, label)) < len(common):
                rest = common[place].removeprefix(label)
                if rest != common[place] and (rest.isalpha() or code == codes[-1]):  # "type1" may well begin "type10"
                    raise FileFormatError(f"{holds(code)} once, which may be {common[place]!r} cut short.", fix, kind)
            if MISSING.fullmatch(label) or _SPREADSHEET_ERROR.fullmatch(label):
                doubt = f"{holds(code)}, which may mean that the class is unknown."
                # NA may stand for North America, so it is refused only as the rarest label.
                if label != "NA" or (counts > counts[code]).sum() == len(counts) - 1:
                    raise FileFormatError(doubt, fix, kind)
                warn(f"{doubt} It was read as a class.", "Delete those rows, or confirm it with classes=[...].", kind)
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".") if len(label) > 1 else label
            first = spellings.setdefault(plain, code)
            if found[first] != found[code]:
                raise FileFormatError(
                    f"{holds(code)}, but row {self.cells.index[np.argmax(codes == first)]} spells it {found[first]!r}.",
                    fix,
                    kind,
                )

    @cached_property
    def distinct(self) -> tuple[Array, list[Any]]:
        """Each cell's index into the distinct values (-1 for an empty cell), and those values."""
        codes, distinct = pd.factorize(self.cells)
        return codes, distinct.tolist()

    def _number(self, cell: Any) -> float:
        """The number in a cell: NaN for a missing one, and infinity for anything else."""
        if isinstance(cell, Real):
            return float(cell)
        text = _text(cell)
        if MISSING.fullmatch(text):
            return math.nan
        if text.lower() in TRUTH:
            return float(TRUTH[text.lower()])
        if NUMBER.fullmatch(text) and self._other_mark not in text:
            return as_float(text)
        return math.inf

    def _labels(self, cells: list[Any]) -> list[Any]:
        """The cells as class labels. If one is padded with zeros, such as 01, all of them stay text."""
        if _has_padding(cells):
            return [_text(cell) for cell in cells]
        return [self._label(cell) for cell in cells]

    def _label(self, cell: Any) -> Any:
        """A cell as a class label: a number, the same whether written 7, 7.0 or "7", or else its text."""
        text = _text(cell)
        if NUMBER.fullmatch(text) and math.isfinite(value := self._number(cell)):
            return int(text) if text.isdecimal() else int(value) if value.is_integer() else value
        return text

    def _fix(self, cell: str) -> str:
        if NUMBER.fullmatch(cell) and self._other_mark in cell:
            return f"Use one decimal mark throughout (here {self.decimal!r}), and no thousands separators."
        if LOOKS_NUMERIC.match(cell):
            return "Write numbers like -1234.5, with no units or thousands separators."
        return "Correct it, leave it empty if it is unknown, or delete the row if it holds units or a note."

    @property
    def _other_mark(self) -> str:
        return "." if self.decimal == "," else ","


def as_float(cell: str) -> float:
    """The value of a cell that matches NUMBER, with either decimal mark."""
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def as_typed(columns: list[Column]) -> list[Column]:
    """The columns, with the text of their file in place of the numbers that were parsed from it."""
    parsed = [int(column.place) - 1 for column in columns if column.reread and _may_differ_from_file(column.cells)]
    if not parsed or not columns[0].reread:
        return columns
    typed = columns[0].reread(parsed)
    return [replace(column, cells=typed.get(int(column.place) - 1, column.cells)) for column in columns]


def preview_cells(columns: list[Column]) -> list[pd.Series]:
    """The cells of each column for a preview. They stay text where labels such as 01 and 001 would merge."""
    cells = {column.place: column.cells for column in columns}
    likely = columns if len(columns) <= WIDE else [columns[0], columns[-1]]
    for typed in as_typed([column for column in likely if column.cells.nunique() <= _MOST_LABELS]):
        if typed.count_labels() > cells[typed.place].nunique():
            cells[typed.place] = typed.cells.astype(object)
    return list(cells.values())


def _may_differ_from_file(cells: pd.Series) -> bool:
    """A float may have been 1.10, and a gap "NA". An integer cannot have been 07, which is read as text at once."""
    return cells.hasnans or pd.api.types.infer_dtype(cells) not in ("string", "boolean", "integer")


def _has_padding(cells: list[Any]) -> bool:
    return any(isinstance(cell, str) and _PADDED.fullmatch(_text(cell)) for cell in cells)


def _text(cell: Any) -> str:
    """A cell as text, with its white space and Unicode form normalised."""
    return " ".join(unicodedata.normalize("NFC", str(cell)).split())
