"""The data arguments of a plot: one set, several named ones, or one that a training record splits."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError
from nnbox.data.tables import read_scored, scored
from nnbox.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from nnbox.training.record import TrainingRecord, masks_of

MOST_SUBSETS = 36
_COLOURS = {"train": BLUE, "val": GREEN, "test": RED, "all": GREY}


class Subset(NamedTuple):
    """Matrices with one sample per column. The last of them is NaN wherever an element is not in the subset."""

    name: str
    colour: str
    matrices: Sequence[Array]

    def title(self, what: str, joint: str = " ") -> str:
        return f"{self.name}{joint}{what}" if self.name else what

    def row(self, index: int, name: str) -> "Subset":
        return Subset(self.title(name, ", "), self.colour, [matrix[index] for matrix in self.matrices])


def targets_and_outputs(t: Any, y: Any) -> list[Array]:
    return list(read_scored(t, y)[:2])


def target_names(arguments: Sequence[Any]) -> list[str] | None:
    """The names of the rows or classes in the first `t, y` of a plot, where those are tables."""
    columns = scored(*arguments[:2])[2]
    return columns.row_names if columns else None


def read_subsets(
    arguments: Sequence[Any],
    call: str,
    tr: Any,
    reader: Callable[..., list[Array]] = targets_and_outputs,
    width: int = 2,
    with_all: bool = True,
) -> list[Subset]:
    """Read MATLAB's `t1, y1, "name1", t2, y2, "name2"`, where each set has `width` arguments and maybe a name."""
    named: list[tuple[str, list[Array]]] = []
    rest = list(arguments)
    while rest or not named:
        data, rest = rest[:width], rest[width:]
        if len(data) < width or any(isinstance(part, str | TrainingRecord) for part in data):
            raise NNBoxError(f"Call {call}, with a name after each set if there are several. Options are keywords.")
        named.append((rest.pop(0) if rest and isinstance(rest[0], str) else "", reader(*data)))
    if len(named) > MOST_SUBSETS:
        raise NNBoxError(f"One figure holds at most {MOST_SUBSETS} sets, not {len(named)}.")
    if not any(matrices[-1].size for _, matrices in named):
        raise NNBoxError("There is nothing to plot: the data is empty. Give at least one sample, as a column.")
    if not omitted(tr):
        if len(named) > 1:
            raise NNBoxError("tr= splits one set of data into training, validation and test. Give one set, or no tr.")
        *others, last = whole = named[0][1]
        named = [(name, [*others, np.where(mask, last, np.nan)]) for name, mask in masks_of(tr, last.shape).items()]
        if with_all and len(named) > 1:
            named.append(("All", whole))
    colours = _colours_for([name for name, _ in named])
    return [Subset(name, colour, matrices) for (name, matrices), colour in zip(named, colours, strict=True)]


def _colours_for(names: Sequence[str]) -> list[str]:
    """A colour for each set: blue for training, green for validation, red for test, and spare ones for others."""
    meant = [next((c for start, c in _COLOURS.items() if name.lower().startswith(start)), "") for name in names]
    spare = cycle(colour for colour in (BLUE, GREEN, RED, PURPLE, SKY, ORANGE) if colour not in meant)
    return [colour if colour and colour not in meant[:k] else next(spare) for k, colour in enumerate(meant)]


def grid_for(count: int) -> tuple[int, int]:
    columns = count if count < 4 else math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns
