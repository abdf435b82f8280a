"""A table with a row for each sample: CSV, TSV, text or a workbook."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.analysis.classes import MOST_CLASSES
from nnbox.apps.data import Data
from nnbox.apps.jobs import PATTERNS
from nnbox.apps.recipes import written_call
from nnbox.apps.uploads.base import IDENTIFIER, INPUT, LABEL, LEFT_OUT, TARGET, TIME, Part, Upload
from nnbox.base.errors import NNBoxError
from nnbox.data.roles import CLASS_NAMES, counts_rows, kind_of
from nnbox.data.series import numeric_time
from nnbox.data.table_column import WIDE, Column
from nnbox.datasets.workbooks import WORKBOOK_SUFFIXES, sheet_names

# The options of readTable that settle a file's layout.
LAYOUT = ("sheet", "header", "delimiter", "decimal", "encoding", "skipRows", "skipFooter", "rowNames")
_NO_FOOTER: dict[str, Any] = {"skipFooter": 0}  # so that the user sees any totals when asked about them
_LONGEST_LIST = 30  # of the columns that a script names
_FEW_CLASSES = 20


class TableUpload(Upload):
    """`frame` has the cells as they were typed, and `found` what was worked out about the layout."""

    sheets: Sequence[str] = ()
    frame = pd.DataFrame()
    found: dict[Hashable, Any] = {}  # noqa: RUF012
    _frame_layout: dict[str, Any] | None = None

    @property
    def is_workbook(self) -> bool:
        return self.paths[0].suffix.lower() in WORKBOOK_SUFFIXES

    @property
    def possible_roles(self) -> list[str]:
        if not self.job.has_targets:
            return [INPUT, IDENTIFIER, LABEL, LEFT_OUT]
        key = TIME if self.job.is_series else IDENTIFIER
        return [INPUT, TARGET, key, LEFT_OUT] if self.has_targets else [INPUT, key, LEFT_OUT]

    @property
    def _layout(self) -> dict[str, Any]:
        return {name: self.choices[name] for name in LAYOUT if self.choices.get(name) is not None}

    def _read(self) -> Data:
        self.parts, layout, path = [], self._layout, self.paths[0]
        if self.is_workbook and not self.sheets:
            self.sheets = sheet_names(path)
        if layout != self._frame_layout:
            self.frame, self._frame_layout = pd.DataFrame(), None
            self.frame, self._frame_layout = nn.readTable(path, preview=True, **_NO_FOOTER | layout), layout
            self.found, self.frame.attrs = self.frame.attrs, {}  # which pandas would copy to every column
            self._columns = [Column(cells, str(name)) for name, cells in self.frame.items()]
        self._guess_roles()
        self._check_roles("column")
        return self._load()

    def _column(self, part: Part) -> Column:
        return self._columns[part.key[1]]

    def _wanted(self, role: str) -> list[str]:
        """The training data's columns of this role, where both tables have names to match."""
        like = self.like
        names = (like.columns and like.columns.names if role == INPUT else like.target_names) if like else None
        return list(names) if names and self.found["header"] and not names[0].startswith("Var") else []

    def _guess_roles(self) -> None:
        wanted = {name.casefold(): role for role in (INPUT, TARGET) for name in self._wanted(role)}
        times = numeric_time(self._columns) if self.job.is_series else []
        if len(times) == 1 and not times[0].cells.is_unique:  # such as the year of each quarter
            times = []
        for position, column in enumerate(self._columns):
            role, remark = self._likely_role(column, is_time=any(column is each for each in times))
            if column.name.casefold() in wanted or (role == INPUT and wanted):
                role, remark = wanted.get(column.name.casefold(), LEFT_OUT), ""
            key, about = (self.choices.get("sheet"), position), ", ".join(map(shown, column.cells.iloc[:4]))
            self.parts.append(Part(key, column.name, about, role if role in self.possible_roles else LEFT_OUT, remark))
        self._apply_roles()
        free = [part for part in self.parts if part.key not in self.roles]
        if self.has_targets and not self._with_role(TARGET) and not self._wanted(TARGET):
            for part in self._likely_targets(free):
                part.role, part.remark = TARGET, ""
        if self.needs_inputs and not self._with_role(INPUT):  # then 1, 2, 3... is the x of a curve
            for part in free:
                if part.role == IDENTIFIER and self._column(part).cells.dtype.kind in "iuf":
                    part.role = INPUT

    def _likely_role(self, column: Column, is_time: bool) -> tuple[str, str]:
        """A role other than Target, with the reason where that is Leave out."""
        cells, name, kind = column.cells, column.name.lower(), kind_of(column)
        if cells.isna().all():
            return LEFT_OUT, "Empty"
        if self.job.is_series and (is_time or kind == "dates") and self.frame.shape[1] > 1:
            return TIME, ""
        if kind in ("dates", "identifier") or (counts_rows(column) and self.frame.shape[1] > 1):
            return IDENTIFIER if cells.count() > len(cells) / 2 else LEFT_OUT, ""
        if not self.job.has_targets and (kind == "text" or name in CLASS_NAMES):
            return LABEL, ""
        # A blank pixel stays, and a few test samples may well agree.
        if self.frame.shape[1] <= WIDE and not self.like and len(cells) > 1 and cells.nunique(dropna=False) == 1:
            return LEFT_OUT, "Never changes"
        return (LEFT_OUT, "Text with gaps") if kind == "text" and cells.isna().mean() > 0.1 else (INPUT, "")

    def _likely_targets(self, free: list[Part]) -> list[Part]:
        if named := [part for part in free if part.name.lower() in (*CLASS_NAMES, "target")]:
            return named[-1:]
        usable = [part for part in free if part.role == INPUT]
        # Tables of digits often start with the label, and end with a pixel that never changes.
        if len(usable) > WIDE and self._column(usable[-1]).cells.nunique() == 1:
            return usable[:1]
        if self.like:
            return usable[-len(self.like.target_names or self.like.t) :]
        if self.job is not PATTERNS:
            return [part for part in usable if not self._column(part).holds_text()][-1:]
        total = np.zeros(len(self.frame))
        for count, part in enumerate(reversed(usable[1:]), start=1):  # the last columns may be one-hot
            if not (cells := self._column(part).cells).isin((0, 1)).all():
                break
            if ((total := total + cells.to_numpy(float)) == 1).all() and count > 1:
                return usable[-count:]
        is_last = not usable or self._column(usable[-1]).cells.nunique() <= _FEW_CLASSES
        return ([part for part in usable if not is_last and self._column(part).holds_text()] or usable)[-1:]

    def _in_training_order(self, role: str) -> list[Part]:
        """Columns are matched by name. Others that the user has given this role stand in for those that are missing."""
        parts, wanted = self._with_role(role), [name.casefold() for name in self._wanted(role)]
        by_name = {part.name.casefold(): part for part in parts}
        if not wanted or len(set(wanted)) < len(wanted) or (role == TARGET and not self.has_targets):
            return parts
        others = [part for part in parts if part.name.casefold() not in wanted]
        if len(missing := [name for name in self._wanted(role) if name.casefold() not in by_name]) > len(others):
            raise NNBoxError(f"The column {missing[0]!r} is missing. Add it, or set the one that holds it to {role}.")
        return [by_name.get(name) or others.pop(0) for name in wanted] + others

    def _classes_option(self, targets: list[Part]) -> Any:
        """What to tell readTable of the classes."""
        if len(targets) > 1:
            return False
        column = self._column(targets[0])
        if column.holds_words():
            return self.like.labels if self.like else True
        if self.job is PATTERNS and self.like:
            return self.like.classes if len(self.like.t) > 1 else False
        return self.job is PATTERNS and not (column.numbers() % 1 > 0).any()

    def _load(self) -> Data:
        like, names = self.like, self.names
        inputs, targets = self._in_training_order(INPUT), self._in_training_order(TARGET)
        options = self._input_option(inputs or targets)
        if inputs and targets:
            classes = not self.job.is_series and self._classes_option(targets)
            options = {"targets": self._keys(targets), "classes": classes, **options}
        elif targets and (text := [part.name for part in targets if self._column(part).holds_text()]):
            raise NNBoxError(f"The series {text[0]!r} holds text. Choose a column of numbers as the Target.")
        if like and like.columns and any(like.columns.levels):  # so that a level which is absent keeps its row
            pairs = zip(self._keys(inputs), like.columns.levels, strict=False)
            options["categorical"] = {key: list(levels) for key, levels in pairs if levels}
        table = nn.readTable(self.paths[0], **options, **self._layout)
        if table.classes and len(table.classes) > MOST_CLASSES:
            raise NNBoxError(f"{targets[0].name!r} has {len(table.classes):,} classes.", "", "not classes")
        code = [f"table = {written_call('readTable', self._place(self.paths[0]), **options, **self._layout)}"]
        if not inputs:
            data = self._data(table.x[:0], table.x, [*code, f"{names.t} = table.x"])
        elif not targets:
            data = self._data(table.x, table.x[:0], [*code, f"{names.x} = table.x"])
        else:
            data = self._data(table.x, table.t, [*code, f"{names.x}, {names.t} = table.x, table.t"])
        data.columns, data.is_table = table.inputs if inputs else None, bool(inputs)
        data.target_names = [part.name for part in targets]
        data.classes = data.target_names if self.job is PATTERNS and len(targets) > 1 else table.classes
        return self._with_rows(data, table.index)

    def _with_rows(self, data: Data, index: pd.Index) -> Data:
        """The data with the columns that the network does not see."""
        parts = self._with_role(TIME if self.job.is_series else IDENTIFIER)
        keys = [pd.Index(self._column(part).cells, name=part.name) for part in parts]
        rows = self.frame.copy().rename_axis("row in file")  # copying joins the columns, or pandas warns
        if index.names[0] is None and not isinstance(index, pd.RangeIndex):  # row names, as R and pandas write them
            rows.insert(0, "row name", index.get_level_values(0), allow_duplicates=True)
            if not keys and (index.dtype.kind != "i" or not self.job.is_series):
                keys = [index.get_level_values(0).rename("row name")]
        data.rows = rows.reset_index(allow_duplicates=True)
        data.index = pd.MultiIndex.from_arrays(keys) if len(keys) > 1 else keys[0] if keys else None
        data.tags = {part.name: list(map(shown, self._column(part).cells)) for part in self._with_role(LABEL)}
        return data

    def _keys(self, parts: list[Part]) -> list[Any]:
        """The columns by name, or by position where names repeat."""
        return [part.name if self.frame.columns.is_unique else part.key[1] for part in parts]

    def _input_option(self, inputs: list[Part]) -> dict[str, Any]:
        """The inputs as a list or, where that would be long, the columns that are left out."""
        is_overruled = INPUT in self.roles.values()  # then readTable might leave out what the user put in
        if len(inputs) <= _LONGEST_LIST or inputs != self._with_role(INPUT) or is_overruled:
            return {"inputs": self._keys(inputs)}
        others = [part for part in self.parts if part.role not in (INPUT, TARGET)]
        return {"ignore": self._keys(others)} if others else {}


def shown(cell: Any) -> str:
    """A cell as the page writes it."""
    if pd.isna(cell):
        return "(empty)"
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")[:40]
