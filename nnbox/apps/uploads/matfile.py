"""A .mat file, whose variables may be matrices, stacks of images, sequences, labels, structs or tables."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.apps.data import Data
from nnbox.apps.recipes import literal, written_call
from nnbox.apps.uploads.base import INPUT, LEFT_OUT, TARGET, Part, Upload
from nnbox.base.arguments import Array
from nnbox.base.errors import Explanation, NNBoxError, dims, warn, warnings_sent_to
from nnbox.data.ordering import natural_order
from nnbox.data.tables import Columns

COLUMNS, ROWS = "columns", "rows"
# The words by which variables are known, the surest first.
_WORDS = {
    INPUT: ("input", "x", "p", "image", "img", "feature", "predictor", "meas", "in", "u", "data"),
    TARGET: ("target", "t", "label", "class", "y", "response", "species", "digit", "category", "output", "out"),
}
_KNOWN_WORDS = _WORDS[INPUT] + _WORDS[TARGET]


class _Variable(NamedTuple):
    """A value as a matrix, with the `code` that makes it. A stack or a sequence `has_direction`: along its columns."""

    name: str
    about: str
    matrix: Array
    code: str
    has_direction: bool = False
    is_stack: bool = False
    is_table_column: bool = False

    @property
    def is_text(self) -> bool:
        return self.matrix.dtype.kind == "U"

    def along(self, direction: str) -> "_Variable":
        """The variable with a column for each sample, where its samples now run in this direction."""
        if direction == COLUMNS or self.has_direction:
            return self
        return self._replace(matrix=self.matrix.T, code=f"{self.code}.T")

    def with_samples(self, count: int, direction: str) -> "_Variable | None":
        turned = (self.along(direction), self.along(ROWS if direction == COLUMNS else COLUMNS))
        return next((each for each in turned if each.matrix.shape[1] == count), None)


class MatUpload(Upload):
    @cached_property
    def _variables(self) -> dict[str, _Variable]:
        self._skipped: list[Explanation] = []
        with warnings_sent_to(self._skipped.append):
            found = nn.loadmat(self.paths[0])
        variables = (each for name, value in found.items() for each in _within(name, value, f"found[{literal(name)}]"))
        return {variable.name: variable for variable in variables}

    def _read(self) -> Data:
        needed = self.needs_inputs + self.has_targets
        if len(self._variables) < needed and self._skipped:
            raise NNBoxError(self._skipped[-1])
        if len(self._variables) < needed:
            wanted = "a matrix of inputs and one of targets" if needed == 2 else "a matrix of real numbers"
            cause = f"{self.paths[0].name} does not hold {wanted}: it has {', '.join(self._variables) or 'none'}."
            raise NNBoxError(cause, "A saved network belongs on the Compare tab.")
        for remark in self._skipped:
            warn(remark.cause, remark.fix, remark.kind)
        self.parts = [Part(name, name, variable.about) for name, variable in self._variables.items()]
        self._apply_roles()
        self._guess_roles()
        self._check_roles("variable")
        return self._load(*self._turned(self._chosen(INPUT), self._chosen(TARGET)))

    def _chosen(self, role: str) -> list[_Variable]:
        return [self._variables[part.name] for part in self._with_role(role)]

    def _guess_roles(self) -> None:
        """Go by the names, and where they say nothing, by the sizes."""
        roles = [role for role in (TARGET, INPUT) if role in self.possible_roles]
        for role in roles:
            if not self._with_role(role) and (part := self._named(role)):
                part.role = role
        for role in roles[::-1]:
            # A series may stand alone, so its only variable is the target.
            is_needed = role == TARGET or self.needs_inputs or len(self.parts) == 2
            if is_needed and not self._with_role(role) and (part := self._sized(role)):
                part.role, part.remark = role, "A guess from its size"
        for part in self._free():
            variable = self._variables[part.name]
            if variable.is_table_column and not variable.is_text:
                table = part.name.rpartition(".")[0]
                if any(used.role != LEFT_OUT and used.name.rpartition(".")[0] == table for used in self.parts):
                    part.role = INPUT
            elif "test" in part.name.lower() and set(_words(part.name)) & set(_KNOWN_WORDS) and not self.like:
                part.remark = "Upload it again on the Results tab"

    def _free(self) -> list[Part]:
        return [part for part in self.parts if part.key not in self.roles and part.role == LEFT_OUT]

    def _candidates(self, role: str) -> list[Part]:
        """The free variables that could have this role, with those that pair with the chosen ones if there are any."""
        free = [part for part in self._free() if role == TARGET or not self._variables[part.name].is_text]
        lengths = {length for each in self._chosen(INPUT) + self._chosen(TARGET) for length in each.matrix.shape} - {1}
        return [part for part in free if lengths & set(self._variables[part.name].matrix.shape)] or free

    def _is_for_other_use(self, part: Part) -> bool:
        """Whether its name says test data where training data is wanted, or the other way round."""
        return bool(re.search("test|val", part.name.lower())) != bool(self.like)

    def _named(self, role: str) -> Part | None:
        def rank(part: Part) -> tuple[bool, int, int]:
            words = _words(part.name)
            return self._is_for_other_use(part), len(words), min(known.index(word) for word in words if word in known)

        known = _WORDS[role]
        named = [part for part in self._candidates(role) if set(_words(part.name)) & set(known)]
        if role == INPUT:  # data_targets is no input
            named = [part for part in named if not set(_words(part.name)) & set(_WORDS[TARGET])]
        return min(named, key=rank, default=None)

    def _sized(self, role: str) -> Part | None:
        """The largest variable for the inputs, and for the targets the last of the smallest."""

        def rank(part: Part) -> tuple[bool, int]:
            size = self._variables[part.name].matrix.size
            return self._is_for_other_use(part), -size if role == INPUT else size

        candidates = self._candidates(role)
        return min(candidates if role == INPUT else candidates[::-1], key=rank, default=None)

    def _turned(self, inputs: list[_Variable], targets: list[_Variable]) -> tuple[list[_Variable], list[_Variable]]:
        """The variables with a column for each sample. The first sets their number, and the others follow it."""
        first, *others = inputs + targets

        def merit(direction: str) -> tuple[bool, bool, bool, int]:
            rows, count = first.along(direction).matrix.shape
            all_fit = all(other.with_samples(count, direction) for other in others)
            all_alike = all(other.along(direction).matrix.shape[1] == count for other in others)
            return all_fit, self.like is not None and rows == len(self.like.x), all_alike and count > 1, count

        direction = COLUMNS if first.has_direction else self._setting("direction", max((COLUMNS, ROWS), key=merit))
        count, turned = first.along(direction).matrix.shape[1], []
        for variable in (first, *others):
            if not (fitting := variable.with_samples(count, direction)):
                raise NNBoxError(
                    f"The number of samples in {first.name} is {count:,}, which does not fit {variable.name} "
                    f"({variable.about}).",
                    "Choose other variables, or change which way the samples run.",
                )
            turned.append(fitting)
        return turned[: len(inputs)], turned[len(inputs) :]

    def _load(self, inputs: list[_Variable], targets: list[_Variable]) -> Data:
        code = [f"found = {written_call('loadmat', self._place(self.paths[0]))}"]
        none = np.empty((0, (inputs + targets)[0].matrix.shape[1]))
        x = _stacked(inputs, self.names.x, code) if inputs else none
        if len(targets) == 1 and targets[0].is_text and not self.job.is_series:
            t, classes = self._one_hot(targets[0], code)
        else:
            t, classes = _stacked(targets, self.names.t, code) if targets else none, None
        data = self._data(x, t, code, classes=classes)
        if 1 < len(inputs) == len(x):
            data.columns = Columns.of_numbers(each.name for each in inputs)
        if len(targets) == len(t) or classes:
            data.target_names = [each.name for each in targets]
        return data

    def _one_hot(self, labels: _Variable, code: list[str]) -> tuple[Array, list[str]]:
        found = sorted(set(labels.matrix.ravel().tolist()), key=natural_order)
        classes = self.like.labels if self.like else found
        if unknown := [label for label in found if label not in classes]:
            raise NNBoxError(f"{labels.name} holds {unknown[0]!r}, which is not a class of the training data.")
        if len(classes) > labels.matrix.size * 0.7 and not self.like:
            raise NNBoxError(
                f"Hardly any text repeats in {labels.name}, so it holds no classes. Choose another Target."
            )
        code.append(f"{self.names.t} = 1.0 * ({labels.code} == np.c_[{literal(classes)}])  # a row for each class")
        return 1.0 * (labels.matrix == np.c_[classes]), classes

    def _likely_order(self, x: Array) -> str:
        if self._chosen(INPUT)[0].is_stack:
            return "F"
        # Handwriting is taller than it is wide.
        ink = np.nan_to_num(abs(x[:, :1000] - np.nanmedian(x[:, :100]))).sum(axis=1).reshape(28, 28)
        distances = (np.arange(28) - 13.5) ** 2
        return "C" if ink.sum(axis=1) @ distances > ink.sum(axis=0) @ distances else "F"


def _stacked(variables: list[_Variable], name: str, code: list[str]) -> Array:
    """The variables as the rows of one matrix. The line that makes it is added to `code`."""
    if text := next((each for each in variables if each.is_text), None):
        raise NNBoxError(f"{text.name} holds text, which can only be the one Target, as Classes. Set it to Leave out.")
    code.append(f"{name} = np.vstack([{', '.join(each.code for each in variables)}], dtype=float)")
    return np.vstack([each.matrix for each in variables], dtype=float)


def _words(name: str) -> list[str]:
    """The words of a variable's own name, in the singular, without those that say training or test."""
    own = re.sub(r"(?i)train(ing)?|test(ing)?", " ", name.rpartition(".")[2])
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", own)]
    return [next((each for each in _KNOWN_WORDS if word in (f"{each}s", f"{each}es")), word) for word in words]


def _within(name: str, value: Any, code: str) -> Iterator[_Variable]:
    """The variables in a value that could be inputs or targets. Anything else is passed over."""
    if isinstance(value, dict | pd.DataFrame):
        for key in value:
            yield from _within(f"{name}.{key}", value[key], f"{code}[{literal(key)}]")
    elif isinstance(value, pd.Series) and value.dtype.kind in "biuf":
        row, code = value.to_numpy(float)[None], f"{code}.to_numpy(float)[None]"
        yield _Variable(name, dims((len(value), 1)), row, code, has_direction=True, is_table_column=True)
    elif isinstance(value, pd.Series | pd.Categorical | list | nn.Cell) and len(items := list(value)) > 1:
        if all(isinstance(item, str) for item in items):
            labels, code = np.array([items]), f"np.array([list({code})])"
            about, is_column = f"{len(items):,} texts", isinstance(value, pd.Series)
            yield _Variable(name, about, labels, code, has_direction=True, is_table_column=is_column)
        elif isinstance(value, nn.Cell) and _is_sequence(value, items):
            about = f"{value.shape[1]:,} time steps"
            yield _Variable(name, about, nn.cell2mat(value), f"nn.cell2mat({code})", has_direction=True)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 1:
        if value.ndim == 2:
            yield _Variable(name, dims(value.shape), value, code)
        else:
            yield _stack(name, value, code)


def _is_sequence(cell: nn.Cell, items: list[Any]) -> bool:
    """Whether a cell has one column of numbers for each time step."""
    if cell.shape[0] != 1 or not all(isinstance(item, np.ndarray) and item.dtype.kind in "biuf" for item in items):
        return False
    return len({item.shape for item in items}) == 1 and items[0].shape[1:] == (1,)


def _stack(name: str, images: Array, code: str) -> _Variable:
    """Images along the last axis, as MATLAB stacks them, or along the first, as numpy does."""
    about, shape = dims(images.shape), images.shape
    if shape[1] == shape[2] != shape[0]:
        images, code = np.moveaxis(images, 0, -1), f"np.moveaxis({code}, 0, -1)"
    count = images.shape[-1]
    matrix = images.reshape(-1, count, order="F")
    return _Variable(name, about, matrix, f'{code}.reshape(-1, {count}, order="F")', has_direction=True, is_stack=True)
