"""A fitted processing step on a matrix, a Cell or a table, with the result in the same form."""

from collections.abc import Callable
from typing import Any

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Struct
from nnbox.data.columns import on_signal
from nnbox.data.signals import read
from nnbox.data.tables import Columns, Table, is_table
from nnbox.functions.pipeline import Pipeline


def on_rows(formula: Callable[[Array], Array], data: Any, rows: int) -> Any:
    """A formula of matrices on a matrix or on each step of a Cell, with the result in the same form."""
    signals = read(data, "The data", [rows])
    return signals.like([on_signal(formula, signals.arrays[0])])


def apply_or_reverse(settings: Any, name: str, direction: str, data: Any) -> Any:
    if not isinstance(settings, Struct | dict) or settings.get("name") != name:
        raise NNBoxError(f'{name}("{direction}", data, settings) needs the settings from `y, settings = nn.{name}(x)`.')
    settings = Struct(settings)
    rows = int(settings.xrows if direction == "apply" else settings.yrows)
    formula = getattr(Pipeline([settings]), direction)
    xnames, keeps_columns = settings.get("xnames"), name in ("mapminmax", "mapstd")  # a table has given it xnames
    takes_numbered = direction == "reverse" and not keeps_columns
    expected = _numbered(rows) if takes_numbered else xnames
    if xnames and is_table(data) and getattr(data, "ndim", 2) == 1 and Columns.of_numbers(expected).is_sample(data):
        return apply_or_reverse(settings, name, direction, data.to_frame().T).iloc[0].rename(data.name)
    if (frame := frame_in(data)) is None:
        return on_rows(formula, data, rows)
    names = list(map(str, frame.columns))
    if xnames and (not takes_numbered or set(names) == set(expected)):  # otherwise the columns go by position
        names = expected
    y = on_rows(formula, Columns.of_numbers(names).encode(frame), rows)
    if not keeps_columns:
        names = xnames if direction == "reverse" and xnames else _numbered(len(y))
    return Columns.of_numbers(names).as_frame(y, frame.index)


def _numbered(count: int) -> list[str]:
    """The names for results that are not the columns that went in."""
    return [f"Var{k + 1}" for k in range(count)]


def frame_in(data: Any) -> Any:
    """A table's inputs as a DataFrame, or None for other data. A step may have left a frame with no columns."""
    if isinstance(data, Table):
        return data.inputs.as_frame(data.x, data.index)
    return data if hasattr(data, "iloc") and data.ndim == 2 and (is_table(data) or data.columns.empty) else None
