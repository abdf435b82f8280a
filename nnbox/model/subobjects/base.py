"""What all sub-objects share: a place in a network."""

from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from nnbox.base.arguments import Array, whole
from nnbox.base.errors import NNBoxError
from nnbox.model.base import PropertyHolder

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties

MOST_NEURONS, LONGEST_DELAY = 10**7, 10**6
CONNECTIONS = {
    "biases": "biasConnect",
    "inputWeights": "inputConnect",
    "layerWeights": "layerConnect",
    "outputs": "outputConnect",
}
VALUE_CELLS = {"biases": "b", "inputWeights": "IW", "layerWeights": "LW"}

checked_size = partial(whole, high=MOST_NEURONS)


class Key(NamedTuple):
    """A sub-object's cell in the network, and its place in that cell."""

    cell: str
    row: int
    column: int = 0

    @property
    def subscript(self) -> str:
        # The other cells are a single row or column.
        return f"[{self.row}, {self.column}]" if "Weights" in self.cell else f"[{self.row + self.column}]"

    @property
    def numbers(self) -> set[int]:
        """The numbers of the inputs and layers that the sub-object belongs to or connects."""
        return {self.row, self.column} if "Weights" in self.cell else {self.row + self.column}


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


class Subobject(PropertyHolder):
    """A sub-object of a network. `_shown` lists MATLAB's properties; its other members are for nnbox's own code."""

    # Of a layer or an input after the last edit, in a network whose sizes follow each other.
    _last_size: int | None = None

    def __init__(self, net: "NetworkProperties", key: Key) -> None:
        self._net, self._key = net, key
        super().__init__()

    @property
    def _path(self) -> str:
        return f"net.{self._key.cell}{self._key.subscript}"

    @property
    def key(self) -> Key:
        """Its place in the network."""
        return self._key

    @property
    def path(self) -> str:
        """How the user writes it, such as net.layers[0]."""
        return self._path

    def __dir__(self) -> list[str]:
        return [*self._shown, *(name for name in ("exampleInput", "exampleOutput") if hasattr(type(self), name))]

    @property
    def index(self) -> int:
        """The number of this input, or of the layer that this belongs to."""
        return self._key.column if self._key.cell == "outputs" else self._key.row

    def _editing(self) -> AbstractContextManager[None]:
        if self._net._parts.get(self._key) is not self:
            raise NNBoxError(f"This was {self._path}, but it has since been removed from the network.")
        return self._net._editing(self._affected)

    def _affected(self) -> list["Subobject"]:
        """The sub-objects that a change of this one can reach, itself included."""
        return self._net._parts.with_number(self.index)

    def _follow(self) -> None:
        """Catch up with a change elsewhere in the network."""

    def _copy_into(self, net: "NetworkProperties") -> Self:
        twin = self._twin()
        twin.__dict__["_net"] = net
        return twin
