"""The record that describes a job, and the data that it takes from examples and from Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import nnbox as nn
from nnbox.apps.data import Data, script_names
from nnbox.apps.design import Standard
from nnbox.apps.recipes import Assignment, Recipe, written_call
from nnbox.apps.runs import Run
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.data.series import in_step
from nnbox.data.tables import is_table, split_table

STANDARD, AUTOMATIC, OWN_DESIGN = "Standard", "Automatic", "Own design"


class Example(NamedTuple):
    """A bundled data set. `function` is its name in nnbox."""

    function: str
    about: str
    classes: list[Any] | None = None


class Control(NamedTuple):
    """A field of `Standard` on the Network tab. `options` makes it a choice."""

    field: str
    label: str
    about: str
    options: Mapping[str, str] | None = None


def divided_by_ratios(recipe: Recipe, data: Data | None, validation: float, test: float) -> Recipe:
    shares = {"trainRatio": 100 - validation - test, "valRatio": validation, "testRatio": test}
    return recipe.then(*(Assignment(("divideParam", name), round(share / 100, 8)) for name, share in shares.items()))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Job:
    name: str
    about: str
    run: type[Run]

    # The data
    examples: Mapping[str, Example]
    is_series: bool = False
    has_targets: bool = True
    # Checks new data and brings it into the job's form. The second argument is the data that it is to test, if any.
    prepare: Callable[[Data, Data | None], Data] = lambda data, like: data

    # The network. The first mode is the default.
    modes: tuple[str, ...] = (STANDARD, AUTOMATIC, OWN_DESIGN)
    controls: Callable[[Standard], list[Control]]
    standard: Callable[[Standard], Recipe]
    output_function: Callable[[int], str] = lambda rows: "purelin"  # of an own design

    # Training
    trainFcn: str
    epochs: int = 1000
    divided: Callable[[Recipe, Data | None, float, float], Recipe] = divided_by_ratios
    about_training: str = "The rest train. Training ends when validation stops improving. The test samples have no say."

    def data(self, name: str, x: Array, t: Array, code: list[str], **more: Any) -> Data:
        return Data(self.name, name, x, t, code, noun="time step" if self.is_series else "sample", **more)

    def prepared(self, data: Data, like: Data | None = None, has_targets: bool = True) -> Data:
        """The data in the form that this job needs. Data that it cannot use is refused."""
        has_targets &= self.has_targets
        if not data.samples or not (self.is_series or len(data.x)) or (has_targets and not len(data.t)):
            raise NNBoxError("The data is empty. Give at least one sample.")
        for noun, values in (("inputs", data.x), ("targets", data.t)):
            if np.isinf(values).any():
                raise NNBoxError(f"The {noun} hold infinite values. Correct them, or mark them as unknown with NaN.")
            if len(values) and np.isnan(values).all():
                raise NNBoxError(f"All of the {noun} are missing.")
        data = self.prepare(data, like)
        if like and (len(data.x) != len(like.x) or (has_targets and len(data.t) != len(like.t))):
            raise NNBoxError(f"This has {data.summary}, which does not fit {like.name}, with {like.summary}.")
        return data

    def from_python(self, x: Any, t: Any, like: Data | None = None, classes: list[Any] | None = None) -> Data:
        """A copy of the user's arrays or tables, which they may go on to change. Either may be None."""
        if self.is_series and (is_table(x) or is_table(t)):
            x, t = in_step(x, t)
        if like and like.columns and is_table(x):  # matched by name
            x, t = like.columns.encode(x), like.targets.encode(t) if is_table(t) else t
        if x is None:  # a series that stands alone
            split = split_table(t)
            x, t, inputs, targets = split.x[:0], split.x, None, split.inputs
        else:
            split = split_table(x, t)
            x, inputs, targets = split.x, split.inputs, split.targets
            t = split.t if split.t is not None and self.has_targets else x[:0]
        x, t = np.array(x), np.array(t)
        data = self.data("Arrays from Python", x, t, [], classes=classes).as_arrays(script_names(like))
        data.columns, data.index = inputs, split.index
        if targets and len(t):
            data.target_names, data.classes = list(targets.names), targets.classes or classes
        return self.prepared(data, like)

    def from_example(self, name: str, order: str = "C") -> Data:
        function, _, classes = self.examples[name]
        options = {"order": order} if order != "C" and classes == list(range(10)) else {}
        loaded, call = getattr(nn, function)(**options), written_call(function, **options)
        if isinstance(loaded, nn.Cell):
            return self.data(name, nn.cell2mat(loaded)[:0], nn.cell2mat(loaded), [f"t = nn.cell2mat({call})"])
        if isinstance(loaded[0], nn.Cell):
            return self.data(name, nn.cell2mat(loaded[0]), nn.cell2mat(loaded[1]), [f"x, t = map(nn.cell2mat, {call})"])
        if not self.has_targets:
            return self.data(name, loaded.x, loaded.x[:0], [f"x = {call}.x"])
        if len(loaded) == 2:
            return self.data(name, loaded.x, loaded.t, [f"x, t = {call}"], classes=classes)
        both: dict[str, Any] = {"classes": classes, "order": order}
        further = self.data("Test digits", loaded.x_test, loaded.t_test, [f"x_test, t_test = {call}[3:5]"], **both)
        return self.data(name, loaded.x, loaded.t, [f"x, t = {call}[:2]"], further=further, tests=[further], **both)
