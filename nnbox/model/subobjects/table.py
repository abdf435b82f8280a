"""A network's sub-objects by their keys, kept so that a small edit costs little in a large network."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from operator import attrgetter
from typing import Any

from nnbox.model.subobjects.base import Key


class SubobjectTable(dict[Key, Any]):
    """It is read as a dict, and changed only with `put`."""

    # During a transaction: each key that was changed, with what it held before.
    _undo: list[tuple[Key, Any]] | None = None

    def __init__(self, parts: Mapping[Key, Any] = {}) -> None:
        super().__init__(parts)
        self._ordered_keys: dict[tuple[str, ...], list[Key]] = {}  # copies share it, until either is changed

    def copied(self, copy: Callable[[Any], Any]) -> "SubobjectTable":
        twin = SubobjectTable({key: copy(part) for key, part in self.items()})
        twin._ordered_keys = self._ordered_keys
        return twin

    def in_cells(self, *cells: str) -> list[Any]:
        """The sub-objects of some cells: row by row, and within a row cell by cell."""
        if cells not in self._ordered_keys:
            keys = (key for key in self if key.cell in cells)
            self._ordered_keys[cells] = sorted(keys, key=attrgetter("row", "cell", "column"))
        return [self[key] for key in self._ordered_keys[cells]]

    @cached_property
    def _by_number(self) -> dict[int, dict[Key, Any]]:
        # Made on first use, as most copies of a network are never edited.
        by_number: dict[int, dict[Key, Any]] = defaultdict(dict)
        for key, part in self.items():
            for number in key.numbers:
                by_number[number][key] = part
        return by_number

    def with_number(self, number: int) -> list[Any]:
        """The input and the layer of this number, and all that is connected to them."""
        return list(self._by_number[number].values())

    def put(self, key: Key, part: Any) -> None:
        """Place a sub-object, or with None remove the one that is there."""
        self._ordered_keys = {}
        if self._undo is not None:
            self._undo.append((key, self.get(key)))
        for table in self, *(self._by_number[number] for number in key.numbers):
            if part is None:
                table.pop(key, None)
            else:
                table[key] = part

    @contextmanager
    def transaction(self) -> Iterator[list[tuple[Key, Any]]]:
        """Undo every `put` of the block, if it fails. It yields the list of changes, which grows with them."""
        outer, changes = self._undo, list[tuple[Key, Any]]()
        self._undo = changes
        try:
            yield changes
        except BaseException:
            self._undo = None
            for key, part in reversed(changes):
                self.put(key, part)
            raise
        finally:
            self._undo = outer
        if outer is not None:
            outer += changes
