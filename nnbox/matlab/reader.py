"""`loadmat`, which translates the variables of a MATLAB file into Python's and nnbox's own types."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io.matlab import MatlabFunction, MatlabOpaque
from scipy.sparse import issparse

from nnbox.base.errors import FileFormatError, NNBoxError, warn
from nnbox.base.files import PathLike, user_path
from nnbox.data.cells import Cell
from nnbox.matlab.container import DAMAGED
from nnbox.matlab.network import autoencoder_from, network_from
from nnbox.matlab.processing import settings_of
from nnbox.matlab.record import is_record, record_of
from nnbox.matlab.stand_ins import PREFIX, RESTORERS
from nnbox.matlab.values import Fields, Unreadable
from nnbox.matlab.versions import read_variables
from nnbox.model.document import MALFORMED, fault_of

_MOST_NOTES = 10
# Objects that mat-io turns into Python's own types, unless their layout is new to it.
_DATA_CLASSES = ("table", "timetable", "string", "categorical", "datetime", "duration", "containers.Map")


def loadmat(path: PathLike) -> dict[str, Any]:
    """The variables of a MATLAB .mat file, by name.

    Networks become `Network`, training records `TrainingRecord`, cells `Cell`, structs dicts, tables DataFrames,
    strings text and doubles float64 matrices, however deep they sit. Indices inside networks and records count from
    0; other variables are never shifted. What cannot be read is named in a warning, and raises the same explanation
    when you use it. Tables, strings, the networks of 2025 and version 7.3 files need the extra `matlab`.

    >>> import scipy.io
    >>> scipy.io.savemat("data.mat", {"x": [[1.0, 2.0]], "info": {"unit": "kg"}})
    >>> nn.loadmat("data.mat")
    {'x': array([[1., 2.]]), 'info': {'unit': 'kg'}}
    """
    file = user_path(path)
    if not file.suffix and not file.is_file() and Path(f"{file}.mat").is_file():  # as in MATLAB's load('net')
        file = Path(f"{file}.mat")
    variables, opaque_fault = read_variables(file)
    translator, found = _Translator(str(file), opaque_fault), {}
    for name, value, fault, _ in variables:
        found[name] = translator.unreadable(name, fault) if fault else translator.value(value, name)
    if variables and all(variable.fault for variable in variables):
        raise FileFormatError(translator.report())
    if translator.notes:
        warn(translator.report())
    return found


class _Translator:
    """Translates what scipy gives, and keeps a note of all that could not be taken as it was saved."""

    def __init__(self, file: str, opaque_fault: str) -> None:
        self._file, self._opaque_fault = file, opaque_fault
        self.notes: list[tuple[str, str]] = []  # a place, as MATLAB writes it, and a sentence about it

    def report(self) -> str:
        places: dict[str, list[str]] = {}
        for where, note in dict.fromkeys(self.notes):
            places.setdefault(note, []).append(where)
        lines = [f"{_some(names, ', ')}: {note}" for note, names in places.items()]
        return f"In {self._file}, " + _some(lines, "\n")

    def unreadable(self, where: str, reason: str) -> Unreadable:
        self.notes.append((where, f"It cannot be read. {reason}"))
        return Unreadable(f"{where} in {self._file}", reason)

    def value(self, raw: Any, where: str) -> Any:
        if type(raw) is np.ndarray and raw.dtype.kind in "biufc":
            return raw if raw.dtype.isnative else raw.astype(raw.dtype.newbyteorder("="))
        if isinstance(raw, MatlabFunction):
            return self._function_handle(raw, where)
        if isinstance(raw, MatlabOpaque):
            return self.unreadable(where, self._opaque_fault)
        if getattr(raw, "classname", "").startswith(PREFIX):
            return self._restored(raw, where)
        if issparse(raw):
            return self._dense(raw, where)
        if raw is None:  # scipy's struct with no fields
            return {}
        if raw.dtype.kind == "U":
            return "".join(raw.flat) if raw.size < 2 else raw.tolist()
        if raw.size == 1 and (raw.dtype.names or raw.flat[0] is None):
            return self._entry(raw, 0, where)
        flat, rows = raw.ravel(order="F"), len(raw)
        if not raw.size:
            return Cell.from_signals([np.zeros((0, 0, 0))] * rows, math.prod(raw.shape[1:]))
        if signals := _series_in(flat, rows):
            return Cell.from_signals(signals)
        if raw.dtype.names:
            entries = [self._entry(flat, k, f"{where}({k + 1})") for k in range(raw.size)]
        else:
            entries = [self.value(entry, f"{where}{{{k + 1}}}") for k, entry in enumerate(flat)]
        table: list[Any] = [entries[i::rows] for i in range(rows)]
        if all(isinstance(entry, str | dict | Cell) or _is_real(entry) for entry in entries):
            return Cell(table)
        return Cell.from_signals(table, len(table[0]))  # Cell() would turn a table of numbers into a matrix

    def _function_handle(self, raw: Any, where: str) -> Any:
        """The text of a function handle, such as "@tansig" or "@(x)x+1". It is never run."""
        try:
            text = raw["function_handle"].item()["function"].item().item()
            return "@" + text.split("@", 1)[-1]  # MATLAB puts a tag of its own before an anonymous function
        except MALFORMED:
            return self.unreadable(where, "It is a function handle. Write the function again in Python.")

    def _restored(self, raw: Any, where: str) -> Any:
        """The value behind a stand-in that the converter wrote."""
        try:
            kind = raw.classname.removeprefix(PREFIX)
            fields = {name: raw[name].item() for name in raw.dtype.names}
            if kind == "unreadable":
                return self.unreadable(where, fields["reason"].item())
            if kind == "function":
                return self._function_handle(fields["handle"], where)
            if kind == "list":
                return [self.value(item, where) for item in fields["items"].flat]
            return RESTORERS[kind](**{name: self.value(value, where) for name, value in fields.items()})
        except MALFORMED:
            return self.unreadable(where, DAMAGED)

    def _dense(self, raw: Any, where: str) -> Any:
        raw = raw.tocsc()
        starts, rows = raw.indptr, raw.indices  # toarray trusts them, and crashes where they are wrong
        if (starts[1:] < starts[:-1]).any() or ((rows < 0) | (rows >= raw.shape[0])).any():
            return self.unreadable(where, DAMAGED)
        return raw.toarray().astype(np.result_type(raw.dtype, float), copy=False)

    def _entry(self, raw: Any, k: int, where: str) -> Any:
        """Translate element k of a struct or object array."""
        before, entry, names = len(self.notes), raw.flat[k], raw.dtype.names or ()
        classname = getattr(raw, "classname", "")
        if classname in ("nnetParam", "nnetSetting") and "values" in names:  # the other fields are help text
            return self.value(entry["values"], where)
        fields = {name: self.value(entry[name], f"{where}.{name}") for name in names}
        if classname == "network":
            del self.notes[before:]  # network_from says which of the unreadable fields matter
            return self._network(fields.get("any", fields), where)  # version 9 keeps all its fields in "any"
        if classname in _DATA_CLASSES:
            self.notes.append((where, f"This {classname} has an unknown layout, and is left as a dict of its fields."))
        try:
            if classname == "Autoencoder":
                return autoencoder_from(fields)
            if is_record(fields):
                record = record_of(fields)
                del self.notes[before:]
                return record
            if _is_scaling(fields):
                return fields | settings_of(fields["name"], fields, lambda note: self.notes.append((where, note)))
        except MALFORMED as error:
            self.notes.append((where, f"It is left as a plain struct, as MATLAB saved it. {fault_of(error)}"))
        return fields

    def _network(self, fields: Fields, where: str) -> Any:
        notes: list[str] = []
        try:
            net = network_from(fields, notes.append)
        except MALFORMED as error:
            advice = "" if isinstance(error, NNBoxError) else " Check the network in MATLAB, and save it again."
            return self.unreadable(where, fault_of(error) + advice)
        self.notes += [(where, note) for note in notes]
        return net


def _is_real(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def _series_in(entries: Any, rows: int) -> list[Any]:
    """Stack each row of a cell into one array, for speed. Return [] unless every row holds matrices of one shape."""
    if not all(type(entry) is np.ndarray and entry.dtype == float and entry.ndim == 2 for entry in entries):
        return []
    series = [list(entries[i::rows]) for i in range(rows)]
    if any(len({step.shape for step in row}) > 1 for row in series):
        return []
    return [np.array(row).transpose(1, 0, 2).copy() for row in series]


def _is_scaling(fields: Fields) -> bool:
    """Whether a struct is the `ps` of `[y, ps] = mapminmax(x)` or its kin, which scripts save beside a network."""
    name = fields.get("name")
    return isinstance(name, str) and name in ("mapminmax", "mapstd", "processpca") and "xrows" in fields


def _some(items: list[str], separator: str) -> str:
    """Join the first few items, and say how many are left out."""
    if len(items) > _MOST_NOTES:
        items = [*items[:_MOST_NOTES], f"and {len(items) - _MOST_NOTES:,} more"]
    return separator.join(items)
