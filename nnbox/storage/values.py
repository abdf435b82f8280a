"""Values as JSON and a list of arrays, and back. What JSON lacks is an object with one key that starts with $."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from nnbox.base.arguments import Array, whole, wholes
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Struct
from nnbox.data.cells import Cell
from nnbox.model.base import LiveList, UserData
from nnbox.model.subobjects.base import CONNECTIONS
from nnbox.training.record import Adjustment, TrainingRecord

DEEPEST = 50
ARRAY_KINDS = "biufcSUMm"  # numbers, text and times, but no Python objects
_SCALARS = {np.dtype(code).name for code in "?bBhHiIqQefd"}
_MASKS = ("trainMask", "valMask", "testMask")


class Encoder:
    """Turns values into JSON data, and collects their arrays in `arrays`."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []

    def encode(self, value: Any, where: str, depth: int = 0) -> Any:
        """The JSON data of a value, which messages call `where`. Subclasses are refused: they would not load."""

        def inner(item: Any, step: str = "") -> Any:
            return self.encode(item, where + step, depth + 1)

        kind = type(value)
        if depth > DEEPEST:
            raise NNBoxError(f"Cannot save {where[:60]}...: it holds itself, or is nested over {DEEPEST} levels deep.")
        if value is None or kind in (bool, int, str, np.str_):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"$float": str(value)}
        if isinstance(value, np.generic) and value.dtype.name in _SCALARS:
            return {"$scalar": [value.dtype.name, inner(value.item())]}
        if kind in (np.ndarray, np.memmap) and value.dtype.kind in ARRAY_KINDS:
            self.arrays.append(value)
            return {"$array": len(self.arrays) - 1}
        if kind in (list, LiveList, tuple, Adjustment):
            items = [inner(item, _subscript(k, item, where)) for k, item in enumerate(value)]
            return {"$tuple": items} if kind is tuple else items
        if kind in (dict, UserData):
            if all(type(key) is str and not key.startswith("$") for key in value):
                return {key: inner(item, f".{key}") for key, item in value.items()}
            return {"$dict": [[inner(key), inner(item, f"[{key!r}]")] for key, item in value.items()]}
        if kind is Struct:
            return {"$struct": inner(dict(value))}
        if kind is TrainingRecord:
            _check_record(value)
            masks = {name: _Mask(value[name]) for name in _MASKS if _is_mask(value.get(name))}
            return {"$record": inner(dict(value) | masks)}
        if kind is _Mask:
            return {"$mask": inner(value.parts)}
        if kind is Cell:
            return {"$cell": inner({"steps": value.shape[1], "rows": _rows_of(value)})}
        held = f"an array of {value.dtype}" if kind is np.ndarray else f"of type {kind.__name__}"
        raise NNBoxError(
            f"Cannot save {where}: it is {held}. A file holds only numbers, text, None, arrays, and lists, tuples, "
            "dicts and Cells of those. Convert it or remove it."
        )


def _subscript(position: int, item: Any, where: str) -> str:
    """The index of a list item as the user writes it. A network's document lists only the connected ones."""
    if where.removeprefix("net.") in CONNECTIONS:
        return str([item[key] for key in ("layer", "source") if key in item])
    return f"[{position}]"


def _shrunk(array: Array) -> Array:
    """The array without the repeats along any axis, so that broadcasting brings it back."""
    array = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    for axis in range(array.ndim):
        first = array[(slice(None),) * axis + (slice(1),)]
        if np.array_equal(array, np.broadcast_to(first, array.shape), equal_nan=True):
            array = first
    return array


def _rows_of(cell: Cell) -> list[Any]:
    """Each row as one array (size, steps, samples) if its matrices have one shape, otherwise as a list."""
    with suppress(NNBoxError):
        return cell.signals()
    rows, steps = cell.shape
    if rows == 1:
        return [[cell[0, step] for step in range(steps)]]
    return [_rows_of(cell[row : row + 1, :])[0] for row in range(rows)]


def _is_mask(value: Any) -> bool:
    """Whether a value is a cell of matrices that hold only 1 and NaN."""
    if type(value) is not Cell or not (rows := _rows_of(value)) or any(isinstance(row, list) for row in rows):
        return False
    return all((np.isnan(row) | (row == 1)).all() for row in map(_shrunk, rows))


class _Mask:
    """A training record's mask, stored as one flag for each sample or time step instead of each target value."""

    def __init__(self, cell: Cell) -> None:
        self.parts = [{"shape": list(row.shape), "inside": _shrunk(row) == 1} for row in cell.signals()]


def _check_record(record: TrainingRecord) -> None:
    epochs, best, states = record.get("num_epochs"), record.get("best_epoch"), record.get("states")
    if not (
        isinstance(epochs, int | np.integer)
        and isinstance(best, int | np.integer)
        and 0 <= best <= epochs
        and isinstance(states, list)
        and "perf" in states
        and all(getattr(record.get(name), "shape", None) == (epochs + 1,) for name in states)
    ):
        raise NNBoxError("A training record needs num_epochs, best_epoch, and a value per epoch in each of its states.")


def decode(value: Any, array_at: Callable[[int], Array], depth: int = 0) -> Any:
    """The value that `Encoder.encode` turned into this JSON data. `array_at` reads an array by its number."""
    if depth > 3 * DEEPEST:  # a tag adds up to two levels
        raise NNBoxError("Its values are nested too deeply.")
    if isinstance(value, list):
        return [decode(item, array_at, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: decode(item, array_at, depth + 1) for key, item in value.items()}
    if not any(key.startswith("$") for key in fields):
        return fields
    match list(fields.items()):
        case [("$float", "nan" | "inf" | "-inf" as word)]:
            return float(word)
        case [("$scalar", [str(name), int() | float() as number])] if name in _SCALARS:
            return np.dtype(name).type(number)
        case [("$array", int(number))]:
            return array_at(number)
        case [("$tuple", list(items))]:
            return tuple(items)
        case [("$dict", list(pairs))]:
            return dict(pairs)
        case [("$struct", dict(named))]:
            return Struct(named)
        case [("$record", dict(named))]:
            _check_record(record := TrainingRecord(named))
            return record
        case [("$mask", list(parts))]:
            rows = [np.broadcast_to(np.where(p["inside"], 1.0, np.nan), wholes(p["shape"], "A shape")) for p in parts]
            return _cell(rows, rows[0].shape[1])
        case [("$cell", {"steps": steps, "rows": list(rows)})]:
            return _cell(rows, whole(steps, "The steps of a cell"))
    raise NNBoxError(f"It holds a value of an unknown form, with the keys {list(fields)[:3]}.")


def _cell(rows: list[Any], steps: int) -> Cell:
    for row in rows:
        is_series = isinstance(row, np.ndarray) and row.ndim == 3 and row.shape[1] == steps
        if not (is_series or (isinstance(row, list) and len(row) == steps)):
            raise NNBoxError(f"A row of a cell does not have its {steps} time steps.")
    return Cell.from_signals(rows, steps)
