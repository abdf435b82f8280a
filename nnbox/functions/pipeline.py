"""The fitted processing steps of one input or output, run in turn."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from nnbox.base.arguments import Array
from nnbox.base.params import Struct
from nnbox.functions.processing import PROCESSING


class Pipeline:
    """The fitted processing of one input or output. With no settings it is the identity."""

    def __init__(self, settings: Sequence[Struct]) -> None:
        self.settings = tuple(settings)
        self._steps = [PROCESSING[each.name].formulas(each) for each in settings if not each.no_change]

    def __bool__(self) -> bool:
        return bool(self._steps)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.settings,)

    @cached_property
    def scales(self) -> bool:
        """Whether it changes the units of its rows."""
        return any(PROCESSING[each.name].scales and not each.no_change for each in self.settings)

    @cached_property
    def constant_remover(self) -> int | None:
        """Which of its steps has removed constant rows, if any has."""
        steps = enumerate(self.settings)
        return next((k for k, each in steps if each.name == "removeconstantrows" and not each.no_change), None)

    def apply(self, x: Array) -> Array:
        for step in self._steps:
            x = step.apply(x)
        return x

    def reverse(self, y: Array) -> Array:
        for step in reversed(self._steps):
            y = step.reverse(y)
        return y

    def pullback(self, dy: Array) -> Array:
        for step in self._steps:
            dy = step.pullback(dy)
        return dy
