"""The data that the app works on, with the lines of Python and the files that make it again."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.analysis.classes import winners
from nnbox.base.arguments import Array
from nnbox.base.errors import counted
from nnbox.data.tables import Columns

DIGIT_PIXELS = 784
_FEWEST_PIXELS = 64


class ScriptNames(NamedTuple):
    """What a script calls a set of data, and the folder in which it looks for the files."""

    x: str
    t: str
    folder: str


class Pixels(NamedTuple):
    """How images of digits are stored: the order of their pixels, and the values of paper and of ink."""

    order: str = "C"
    paper: float = 0.0
    ink: float = 1.0

    def converted(self, x: Array, wanted: "Pixels") -> Array:
        if self.order != wanted.order:
            x = nn.images2columns(nn.columns2images(x, order=self.order), wanted.order)
        return wanted.paper + (x - self.paper) * ((wanted.ink - wanted.paper) / (self.ink - self.paper))


@dataclass(eq=False)
class Data:
    """Samples for a job. `x` or `t` has no rows where there are no inputs or no targets."""

    job: str
    name: str
    x: Array
    t: Array
    code: list[str]
    files: dict[str, Path | dict[str, Array]] = field(default_factory=dict)  # what `code` reads
    classes: list[Any] | None = None
    class_names: list[str] | None = None
    order: str = "C"
    noun: str = "sample"

    # What a table adds
    columns: Columns | None = None  # of the inputs
    target_names: list[str] | None = None
    index: pd.Index | None = None  # the identifiers or times
    rows: pd.DataFrame | None = None  # all columns of the file, as they were typed
    tags: dict[str, list[str]] = field(default_factory=dict)  # the columns whose role is Label
    is_table: bool = False  # whether `code` leaves x and t in a variable `table`, with their names

    # Data that goes with this: `further` is the one of the `tests` that is in use, and `new` is to be predicted.
    further: "Data | None" = None
    tests: "list[Data]" = field(default_factory=list)
    new: "Data | None" = None

    def after(self, line: str, **changes: Any) -> "Data":
        """The data as this line of a script changes it."""
        return replace(self, code=[*self.code, line], is_table=False, **changes)

    def as_arrays(self, names: ScriptNames, **more: Array) -> "Data":
        """The data with a script that loads it as it now is."""
        file = f"{names.folder}/arrays.npz"
        code = [f'arrays = np.load("{file}")', f'{names.x}, {names.t} = arrays["x"], arrays["t"]']
        return replace(self, code=code, files={file: {"x": self.x, "t": self.t, **more}}, is_table=False)

    @property
    def samples(self) -> int:
        return self.x.shape[1]

    @property
    def is_digits(self) -> bool:
        return self.classes is not None and len(self.x) == DIGIT_PIXELS

    @cached_property
    def _input_range(self) -> tuple[float, float]:
        return float(np.fmin.reduce(self.x, axis=None)), float(np.fmax.reduce(self.x, axis=None))

    @property
    def needs_scaling(self) -> bool:
        """False for images that lie in [-1, 1] already. Scaling each pixel would only magnify the rarely inked ones."""
        if len(self.x) < _FEWEST_PIXELS:
            return True
        low, high = self._input_range
        return low < -1 or high > 1 or high - low < 0.5

    @property
    def pixels(self) -> Pixels:
        low, high = self._input_range
        if low == high:
            return Pixels(self.order)
        if np.median(self.x[:, :100]) > (low + high) / 2:  # most of a picture is paper
            return Pixels(self.order, high, low)
        return Pixels(self.order, low, high)

    def with_pixels(self, wanted: Pixels) -> "Data":
        """These digits and the further ones, stored as a network from elsewhere expects them."""
        pixels = self.pixels
        if pixels == wanted:
            return self
        further = self.further and replace(self.further, x=pixels.converted(self.further.x, wanted), order=wanted.order)
        return replace(self, x=pixels.converted(self.x, wanted), order=wanted.order, further=further)

    @property
    def inputs(self) -> Columns:
        return self.columns or Columns.of_numbers(f"x[{k}]" for k in range(len(self.x)))

    @property
    def targets(self) -> Columns:
        names = self.target_names or [f"t[{k}]" for k in range(len(self.t))]
        if self.classes and len(self.t) > 1:
            name = names[0] if len(names) == 1 else "class"
            return Columns((name,), (tuple(self.class_names or self.classes),), is_target=True)
        return Columns.of_numbers(names, is_target=True)

    @property
    def keys(self) -> pd.Index:
        """What each sample is known by."""
        return pd.RangeIndex(self.samples, name=self.noun) if self.index is None else self.index

    @property
    def labels(self) -> list[str]:
        """What the page calls each class."""
        return self.class_names or [str(name) for name in self.classes or ()]

    def labels_of(self, t: Array) -> list[str]:
        """The class of each column of targets or outputs, or "" where it is unknown."""
        return np.where(np.isnan(t).any(axis=0), "", np.array(self.labels)[winners(t)]).tolist()

    def to_frame(self, most_inputs: int, target_name: str = "{}") -> pd.DataFrame:
        """A row for each sample, with its keys, its first inputs and its targets."""
        first = Columns(self.inputs.names[:most_inputs], self.inputs.levels[:most_inputs])
        targets = {self.targets.names[0]: self.labels_of(self.t)} if self.classes else self.targets.decode(self.t)
        targets = {target_name.format(name): cells for name, cells in targets.items()}
        return pd.DataFrame(self.tags | first.decode(self.x) | targets, self.keys).reset_index(allow_duplicates=True)

    @property
    def summary(self) -> str:
        parts = [amount(self.samples, self.noun), counted(len(self.inputs.names), "input")]
        if self.classes:
            parts.append(counted(len(self.classes), "class", "classes"))
        elif len(self.t):
            parts.append(counted(len(self.t), "target value"))
        return ", ".join(parts)


def amount(count: int, noun: str) -> str:
    """A count that may be large, with its noun: "1 sample", "4,000 samples"."""
    return counted(count, noun).replace(str(count), f"{count:,}", 1)


def script_names(like: Data | None) -> ScriptNames:
    """The names of training data or, where `like` is the data that it is to test, of further data."""
    return ScriptNames("x_test", "t_test", "test_data") if like else ScriptNames("x", "t", "data")
