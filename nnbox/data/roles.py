"""What each column of a table is: numbers, text, dates or an identifier, and as a target, values or classes."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from nnbox.base.errors import NNBoxError
from nnbox.data.dates import holds_dates
from nnbox.data.table_column import Column

Kind = Literal["numbers", "text", "dates", "identifier"]
Levels = tuple[Any, ...]
Description = tuple[tuple[str, ...], tuple[Levels, ...]]  # the columns' names, and their levels

CLASS_NAMES = ("class", "label", "digit", "category")  # whole numbers under these names are classes
MAX_CELLS = 250_000_000  # 2 GB as floats; all of MNIST has 55 million
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[\s_.-])?(id|uuid))|.*[a-z]I[Dd]")
# These may name a measurement too, as "NO" does, so the numbers must also rise from row to row.
_COUNTER_NAME = re.compile(
    r"index|unnamed: 0|(sample|specimen|subject|case|record|row|run|obs|serial)?[\s_.-]?(no|nr|number|#)?\.?", re.I
)
_MANY_LEVELS = 20
_LONG_COUNT = 10  # rows


def kind_of(column: Column) -> Kind:
    cells = column.cells
    if cells.dtype == "category":
        return "text"
    if holds_dates(column):
        return "dates"
    if _is_identifier(column):
        return "identifier"
    return "text" if column.holds_text() else "numbers"


def _is_identifier(column: Column) -> bool:
    name, cells = column.name.strip(), column.cells
    is_named, is_counter = _IDENTIFIER_NAME.fullmatch(name), _COUNTER_NAME.fullmatch(name)
    if is_counter and cells.dtype.kind == "O" and cells.astype(str).str.isdecimal().all():  # 001, 002
        cells = pd.to_numeric(cells)
    if cells.dtype.kind in "biuf":
        if cells.dtype.kind == "b" or not (is_named or is_counter) or (cells % 1).any():
            return False
        rises = len(cells) > 2 and cells.is_unique and cells.is_monotonic_increasing
        return bool(rises or (is_named and cells.nunique() > len(cells) / 2))
    codes, values = column.distinct
    distinct, filled = len(values), np.count_nonzero(codes >= 0)
    if is_named and distinct > filled / 2:
        return True
    # Nothing can be learnt from levels that hardly repeat, as names and remarks do not.
    return column.holds_text() and (distinct == len(cells) > 2 or distinct > max(filled / 2, _MANY_LEVELS))


def counts_rows(column: Column) -> bool:
    """Whether a column runs 1, 2, 3..., which it may do as an identifier, as time, or as the x of a curve."""
    values = column.cells.to_numpy()
    if values.dtype.kind not in "iuf" or len(values) < _LONG_COUNT or values[1] - values[0] != 1:
        return False
    return bool((np.diff(values) == 1).all())


def input_columns(columns: Sequence[Column]) -> Description:
    """The inputs among these columns."""
    kinds = [kind_of(column) for column in columns]
    if not (inputs := [column for column, kind in zip(columns, kinds, strict=True) if kind in ("numbers", "text")]):
        raise NNBoxError(
            f"The table has no inputs: {[column.name for column in columns]} hold dates or identifiers.",
            "Give columns of numbers or of text that repeats. nn.readTable(frame, inputs=[...]) takes any as inputs.",
            "no inputs",
        )
    return described(inputs, [column.levels() if column.holds_text() else () for column in inputs])


def target_columns(columns: Sequence[Column], classes: Any = None) -> Description:
    """These columns as targets. `classes` is True, False, the list of classes, or None to go by the cells."""
    if len(columns) > 1 or classes is False:
        return described(columns, [()] * len(columns), "classes")
    is_classes = classes is not None or holds_classes(columns[0])
    if is_classes is None:
        is_classes = columns[0].holds_codes()
    listed = None if classes is None or classes is True else classes
    return described(columns, [columns[0].classes(listed) if is_classes else ()], "classes")


def holds_classes(target: Column) -> bool | None:
    """Whether a target holds classes, or None for whole numbers, which may be classes or amounts."""
    if target.holds_words() or target.cells.dtype == "category":
        return True
    values = target.numbers()
    if (values > np.floor(values)).any() or np.isnan(values).all():
        return False
    return target.name.strip().casefold() in CLASS_NAMES or None


def described(columns: Sequence[Column], levels: Sequence[Levels], noun: str = "levels") -> Description:
    for column, found in zip(columns, levels, strict=True):
        if len(found) * len(column.cells) > MAX_CELLS:
            raise NNBoxError(
                f"The column {column.name!r} has {len(found):,} {noun}.", "Is it the right column?", f"too many {noun}"
            )
    return tuple(column.name for column in columns), tuple(levels)
