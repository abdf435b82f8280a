"""Live views of a network: its cells of sub-objects and of values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Never, TypeVar, overload

import numpy as np

from nnbox.base.arguments import Array, numeric, omitted
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError, NNBoxIndexError, UnknownNameError, dims, suggest, warn
from nnbox.base.params import aligned, brief
from nnbox.data.cells import EMPTY, Cell, EntryIndex, Shape, SliceIndex, locate, positions
from nnbox.model.names import full_name
from nnbox.model.structure import outputs_of, subobjects, weights_and_biases
from nnbox.model.subobjects import SUBOBJECT_TYPES
from nnbox.model.subobjects.base import CONNECTIONS, Key
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input
from nnbox.model.subobjects.slices import BiasSlice, InputSlice, LayerSlice, OutputSlice, S, SubobjectSlice, WeightSlice
from nnbox.model.subobjects.weights import Bias, Weight, WeightOrBias

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties

Slice = TypeVar("Slice")
NamedIndex = str | tuple[int | str, int | str]


class Absent:
    """Stands where nothing is connected. Real scripts set properties there, so that only warns."""

    def __init__(self, path: str, reason: str) -> None:
        vars(self).update(_path=path, _reason=reason)

    def __bool__(self) -> bool:
        return False

    @short_traceback
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name.endswith("Param"):
            return Absent(f"{self._path}.{name}", self._reason)
        raise UnknownNameError(f"{self._path} has no {name}: {self._reason}")

    def __setattr__(self, name: str, value: Any) -> None:
        warn(f"Setting {self._path}.{name} has no effect: {self._reason}")

    def __repr__(self) -> str:
        return "[]"


class AbsentSubobject(Absent):
    """An unconnected sub-object, which still knows a misspelt property from a real one."""

    def __init__(self, net: "NetworkProperties", key: Key) -> None:
        super().__init__(f"net.{key.cell}{key.subscript}", _why_absent(net, key))
        vars(self)["_kind"] = SUBOBJECT_TYPES[key.cell]

    @short_traceback
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(self._kind._spelling_at(self._path, name), value)


def _why_absent(net: "NetworkProperties", key: Key) -> str:
    if key.cell == "outputs" and outputs_of(net):
        paths = " and ".join(output._path for output in outputs_of(net))
        return f"that layer is not an output. net.outputs is indexed by layer, from 0, so use {paths}."
    return f"it is not connected. Set net.{CONNECTIONS[key.cell]}{key.subscript} = 1 first (nnbox counts from 0)."


def numbered(net: "NetworkProperties", cell: str, key: Any) -> Any:
    """An index with the number of each layer or input in place of its name."""
    if isinstance(key, tuple) and len(key) == 2:
        kinds = "inputs" if cell == "inputs" else "layers", "inputs" if cell == "inputWeights" else "layers"
        return tuple(number_of(net, kind, k) if isinstance(k, str) else k for kind, k in zip(kinds, key, strict=True))
    if not isinstance(key, str):
        return key
    if "Weights" in cell:
        raise NNBoxIndexError(
            f"A connection takes two names: the layer that receives, then its source, as in [{key!r}, ...]."
        )
    return number_of(net, "inputs" if cell == "inputs" else "layers", key)


def number_of(net: "NetworkProperties", cell: str, name: str) -> int:
    """The number of the one input or layer that has this name, or in a joined network this "part.name"."""
    parts = subobjects(net, cell)
    found = [part for part in parts if part.name == name] or [part for part in parts if full_name(part) == name]
    if len(found) == 1:
        return found[0].index
    names = [full_name(part) for part in found or parts]
    if not found:
        raise NNBoxIndexError(
            f"None of the {cell} is named {name!r}.{suggest(name, names)} Their names: {brief(names)}."
        )
    fix = f"Add the part, as in {names[0]!r}" if names.count(names[0]) == 1 and names[0] != name else "Rename them"
    raise NNBoxIndexError(f"{len(found)} {cell} are named {name!r}. {fix}, or index by number.")


class NamedWeights(Mapping[str, Array]):
    """`net.weights`: the matrices of the weights and biases that have a name, to read or assign."""

    def __init__(self, net: "NetworkProperties") -> None:
        self._owners: dict[str, list[WeightOrBias]] = {}
        for part in weights_and_biases(net):
            if part.name and part.owner not in self._owners.setdefault(part.name, []):
                self._owners[part.name].append(part.owner if part.owner.name == part.name else part)

    def _part(self, name: str) -> WeightOrBias:
        if name not in self._owners:
            hint = suggest(str(name), self._owners)
            raise UnknownNameError(f"No weight or bias is named {name!r}.{hint} The names: {brief(list(self))}.")
        if len({part.owner for part in self._owners[name]}) > 1:
            raise NNBoxError(f"Several matrices are named {name!r}. Rename them, or index net.IW, net.LW or net.b.")
        return self._owners[name][0]

    @short_traceback
    def __getitem__(self, name: str) -> Array:
        return self._part(name).values

    @short_traceback
    def __setitem__(self, name: str, value: Any) -> None:
        self._part(name).assign(value)

    def __contains__(self, name: object) -> bool:
        return name in self._owners

    def __iter__(self) -> Iterator[str]:
        return iter(self._owners)

    def __len__(self) -> int:
        return len(self._owners)

    def __repr__(self) -> str:
        return aligned({name: brief(parts[0].values) for name, parts in self._owners.items()}) or "(none)"


class _NetworkCell(Cell):
    def __init__(self, net: "NetworkProperties", cell: str, name: str) -> None:
        vars(self).update(_net=net, _cell=cell, _name=f"net.{name}")

    _net: "NetworkProperties"
    _cell: str

    @property
    def shape(self) -> Shape:
        return self._net._cell_shape(self._cell)

    def _row(self, i: int) -> list[Any]:
        return [self._get(i, j) for j in range(self.shape[1])]

    if not TYPE_CHECKING:

        @short_traceback
        def __setattr__(self, name: str, value: Any) -> None:
            raise UnknownNameError(f"{self._name} is a cell. Index it first: {self._name}[0].{name}, or [:] for all.")


@short_traceback
def round_brackets(view: Any, *indices: Any) -> None:
    raise NNBoxError(f"{view._name} takes square brackets and counts from 0, as in {view._name}[0].")


class SubobjectCell(_NetworkCell, Generic[S, Slice]):
    """`net.layers`, `net.inputWeights` and the other cells of sub-objects."""

    if not TYPE_CHECKING:
        __call__ = round_brackets

    def _get(self, i: int, j: int) -> Any:
        key = Key(self._cell, i, j)
        return self._net._parts.get(key) or AbsentSubobject(self._net, key)

    def _set(self, i: int, j: int, value: Any) -> None:
        raise NNBoxError(f"The entries of {self._name} cannot be replaced. Set their properties one by one.")

    @overload  # type: ignore[override]
    def __getitem__(
        self, key: EntryIndex | NamedIndex | Sequence[Never]
    ) -> S: ...  # Jedi knows [i, j] only as a Sequence
    @overload
    def __getitem__(self, key: SliceIndex) -> Slice: ...
    @short_traceback
    def __getitem__(self, key: Any) -> Any:
        (height, width), key = self.shape, numbered(self._net, self._cell, key)
        if isinstance(key, slice):
            # Only what is connected is visited: most of a large layerWeights is not.
            chosen = range(height * width)[key]
            parts = {part.key.column * height + part.key.row: part for part in subobjects(self._net, self._cell)}
            return SubobjectSlice(parts[k] for k in sorted(filter(chosen.__contains__, parts), key=chosen.index))
        i, j = locate(key, self.shape, self._name)
        if isinstance(i, int) and isinstance(j, int):
            return self._get(i, j)
        rows, columns = positions(i, height), positions(j, width)
        if rows == range(height) and columns == range(width):
            return self[:]
        found = (self._net._parts.get(Key(self._cell, row, column)) for column in columns for row in rows)
        return SubobjectSlice(filter(None, found))

    def __iter__(self) -> Iterator[S]:  # type: ignore[override]
        return super().__iter__()  # type: ignore[return-value]

    def _describe(self, value: Any) -> str:
        return f"[{type(value).__name__}]" if value else "[]"


# Named classes, because a notebook cannot see the type arguments of a live object.
class InputCell(SubobjectCell[Input, InputSlice]):
    """`net.inputs`."""


class LayerCell(SubobjectCell[Layer, LayerSlice]):
    """`net.layers`."""


class OutputCell(SubobjectCell[Output, OutputSlice]):
    """`net.outputs`, which is indexed by layer."""


class BiasCell(SubobjectCell[Bias, BiasSlice]):
    """`net.biases`."""


class WeightCell(SubobjectCell[Weight, WeightSlice]):
    """`net.inputWeights` or `net.layerWeights`."""


class _UnconnectedSlot(np.ndarray):
    """The 0x0 array `net.LW[2]`, which explains itself in `net.LW[2][1]`."""

    _origin: tuple[str, int] | None = None  # None in what is computed from it

    def _check(self, key: Any) -> None:
        if self._origin and isinstance(key, int):
            name, row = self._origin
            raise NNBoxIndexError(
                f"{name}[{row}] is one entry, counted down the columns, and that entry is empty.",
                f"For MATLAB's two indices write {name}[{row}, {key}], in one pair of brackets.",
            )

    @short_traceback
    def __getitem__(self, key: Any) -> Any:
        self._check(key)
        return super().__getitem__(key)

    @short_traceback
    def __setitem__(self, key: Any, value: Any) -> None:
        self._check(key)
        super().__setitem__(key, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class ValueCell(_NetworkCell):
    """`net.IW`, `net.LW` or `net.b`. Entries are the network's own arrays, and may be edited in place."""

    if not TYPE_CHECKING:
        __call__ = round_brackets

    def _get(self, i: int, j: int) -> Array:
        part = self._net._parts.get(Key(self._cell, i, j))
        return part.values if part else EMPTY

    @overload
    def __getitem__(self, key: EntryIndex | NamedIndex) -> Array: ...
    @overload
    def __getitem__(self, key: SliceIndex) -> Cell: ...
    @short_traceback
    def __getitem__(self, key: Any) -> Any:
        value = super().__getitem__(numbered(self._net, self._cell, key))
        if value is EMPTY and isinstance(key, int) and self._cell != "biases":
            slot = value.view(_UnconnectedSlot)
            vars(slot)["_origin"] = self._name, key
            return slot
        return value

    def _set(self, i: int, j: int, value: Any) -> None:
        if part := self._net._parts.get(key := Key(self._cell, i, j)):
            part.assign(value)
        elif numeric(value, self._name).size:
            raise NNBoxError(f"{self._name}{key.subscript} must stay 0x0: {_why_absent(self._net, key)}")
        elif not (omitted(value) or value is EMPTY or getattr(value, "base", None) is EMPTY):  # copied from a cell
            warn(f"Setting {self._name}{key.subscript} has no effect: {_why_absent(self._net, key)}")

    @short_traceback
    def __setitem__(self, key: Any, value: Any) -> None:
        key = numbered(self._net, self._cell, key)
        if isinstance(value, Cell):
            with self._net._all_or_nothing():
                super().__setitem__(key, value)
        else:
            super().__setitem__(key, value)

    def _describe(self, value: Any) -> str:
        return f"[{dims(value.shape)} double]"

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy holds the values alone.
        return Cell, ([self._row(i) for i in range(self.shape[0])],)
