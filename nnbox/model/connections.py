"""A network's connection matrices, as live views."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnbox.base.arguments import Array, numeric
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError, NNBoxIndexError, dims
from nnbox.base.params import brief
from nnbox.data.cells import EntryIndex, Shape, SliceIndex, locate
from nnbox.model.cell_views import NamedIndex, numbered, round_brackets
from nnbox.model.subobjects.base import CONNECTIONS, Key, read_only

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties


def connection_matrix(value: Any, shape: Shape, label: str) -> Array:
    """A matrix of 0 and 1 in the given shape. A flat list may fill a row or a column."""
    array = numeric(value, label)
    flat_fits = array.ndim < 2 and array.size == shape[0] * shape[1] and min(shape) <= 1
    if array.shape != shape and not flat_fits:
        meaning = "a column for each layer" if "output" in label else "a row for each layer that receives"
        given = dims(array.shape) if array.ndim > 1 else f"a flat list of {array.size}"
        raise NNBoxError(f"{label} must be {dims(shape)}, with {meaning}, not {given}.")
    if ((array != 0) & (array != 1)).any():
        raise NNBoxError(f"{label} must hold only 0 and 1, or False and True.")
    return array.reshape(shape).astype(bool)


if TYPE_CHECKING:  # editors then offer and check an array's members, to which `Connections` passes on at run time
    _LikeAnArray = np.ndarray[Any, np.dtype[Any]]
else:
    _LikeAnArray = NDArrayOperatorsMixin


class Connections(_LikeAnArray):
    """A connection matrix. It reads like a boolean array, and editing it rewires the network at once."""

    if not TYPE_CHECKING:
        __call__ = round_brackets

    def __init__(self, net: "NetworkProperties", cell: str) -> None:
        self._net, self._cell, self._name = net, cell, f"net.{CONNECTIONS[cell]}"

    @property  # type: ignore[misc]
    def shape(self) -> Shape:
        return self._net._cell_shape(self._cell)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array = np.zeros(self.shape, dtype or bool)
        for cell, i, j in self._net._parts:
            if cell == self._cell:
                array[i, j] = True
        # Read-only, because editing this snapshot would not change the network.
        return array if copy else read_only(array)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        out = options.pop("out", None)
        result = getattr(ufunc, method)(
            *(np.asarray(x) if isinstance(x, Connections) else x for x in inputs), **options
        )
        if out:
            out[0][:, :] = result
        return out[0] if out else result

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(np.asarray(self), name)

    def __dir__(self) -> list[str]:
        return [name for name in dir(np.ndarray) if not name.startswith("_")]

    def _where(self, key: Any) -> Any:
        key = numbered(self._net, self._cell, key)
        if isinstance(key, (np.ndarray, Connections)) and key.shape == self.shape and key.dtype == bool:
            return np.asarray(key)
        if isinstance(key, slice) and key == slice(None):
            return key, key
        row, column = locate(key, self.shape, self._name)
        if not isinstance(key, tuple) and min(self.shape) > 1:
            raise NNBoxIndexError(
                f"{self._name} is {dims(self.shape)}, so one index could mean a row or an entry.",
                f"Write {self._name}[{row}, :] for a row, or {self._name}[{row}, {column}] for an entry.",
            )
        return row, column

    @overload  # type: ignore[override]
    def __getitem__(self, key: EntryIndex | NamedIndex) -> bool: ...
    @overload
    def __getitem__(self, key: SliceIndex) -> Array: ...
    @short_traceback
    def __getitem__(self, key: Any) -> Any:
        where = self._where(key)
        if all(isinstance(index, int) for index in where):
            return Key(self._cell, *where) in self._net._parts
        return read_only(np.asarray(self)[where])

    @short_traceback
    def __setitem__(self, key: Any, value: Any) -> None:
        where = self._where(key)
        if all(isinstance(index, int) for index in where):
            with self._net._assigning():
                self._net._connect(Key(self._cell, *where), connection_matrix(value, (1, 1), self._name).item())
            return
        changed, values = np.array(self, float), numeric(value, self._name)
        shape = changed[where].shape
        try:
            changed[where] = values.reshape(shape) if values.ndim == 1 and 1 in shape else values
        except ValueError:
            raise NNBoxError(f"That part of {self._name} is {dims(shape)}, not {dims(values.shape)}.") from None
        setattr(self._net, CONNECTIONS[self._cell], changed)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return iter(np.asarray(self))

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.array(self),)

    def __repr__(self) -> str:
        rows = np.asarray(self).astype(int)
        return "[" + "; ".join(" ".join(map(str, row)) for row in rows) + "]" if rows.size <= 400 else brief(rows)
