"""Uploaded files as data, or as networks."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.apps.data import FURTHER, TRAINING, Data, Role, as_classes, checked
from nnbox.apps.recipes import literal, written_call
from nnbox.arguments import Array, matrix
from nnbox.errors import NNBoxError, counted


@dataclass
class Upload:
    """Files, and the user's choices on how to read them. `like` is the data that these are to test further."""

    paths: list[Path]
    is_classes: bool
    like: Data | None = None
    order: str = "C"

    @property
    def role(self) -> Role:
        return FURTHER if self.like else TRAINING

    @property
    def known_classes(self) -> list[Any] | None:
        return self.like.classes if self.like else None

    def look(self) -> None:
        """Read the files, and make a first guess at the choices."""

    def load(self) -> Data:
        raise NotImplementedError

    def _place(self, path: Path) -> str:
        return f"{self.role.folder}/{path.name}"

    def _data(self, x: Array, t: Array, code: list[str]) -> Data:
        return Data(self.paths[0].name, x, t, None, code, {self._place(path): path for path in self.paths}, self.order)

    def _finished(self, data: Data) -> Data:
        return as_classes(data, self.role, self.known_classes) if self.is_classes else checked(data)

    def _scaled(self, data: Data) -> Data:
        return replace(data, x=data.x / 255, code=[*data.code, f"{self.role.x} = {self.role.x} / 255"])


@dataclass
class TableUpload(Upload):
    """`options` are those of readTable that settle a file's layout. Columns are chosen by position."""

    options: dict[str, Any] = field(default_factory=dict)
    frame: pd.DataFrame | None = None
    targets: list[int] = field(default_factory=list)
    ignore: list[int] = field(default_factory=list)
    is_bytes: bool = False

    def look(self) -> None:
        self.frame = None
        self.frame = frame = nn.readTable(self.paths[0], preview=True, **self.options)
        names, is_text = list(frame.columns), [dtype.kind not in "biuf" for dtype in frame.dtypes]
        if inputs := self._inputs_of_like():
            others = [place for place, name in enumerate(names) if name not in inputs]
        else:
            others = list(range(len(names)))
        named = [place for place in others if names[place].lower() in ("class", "label", "digit", "target")]
        self.targets = (named or others)[-len(self.like.t) if self.like and not self.is_classes else -1 :]
        self.ignore = [place for place in others if (inputs or is_text[place]) and place not in self.targets]
        numbers = frame.drop(columns=frame.columns[self.targets]).select_dtypes("number")
        self.is_bytes = _holds_bytes(numbers.to_numpy().T, self.like)
        if not self.like and self.targets:
            target = frame.iloc[:, self.targets[0]]
            self.is_classes = is_text[self.targets[0]] or (self.is_classes and not (target % 1 > 0).any())

    def _inputs_of_like(self) -> list[str]:
        """Further data may have the same named columns in another order."""
        names = (self.like and self.like.input_names) or []
        is_named = len(set(names)) == len(names) and not any(name.startswith("Var") for name in names)
        return names if is_named and self.frame is not None and set(names) <= set(self.frame.columns) else []

    def load(self) -> Data:
        if self.frame is None or not self.targets:
            raise NNBoxError("Choose the column that holds the targets.")
        names = list(self.frame.columns)
        keys = names if len(set(names)) == len(names) else range(len(names))
        is_labels = self.is_classes and len(self.targets) == 1
        choices: dict[str, Any] = {"targets": [keys[place] for place in self.targets]}
        choices["classes"] = is_labels and (self.known_classes or True)
        if inputs := self._inputs_of_like():
            choices["inputs"] = inputs
        elif self.ignore:
            choices["ignore"] = [keys[place] for place in self.ignore]
        table = nn.readTable(self.paths[0], **choices, **self.options)
        call = written_call("readTable", self._place(self.paths[0]), **choices, **self.options)
        data = self._data(table.x, table.t, [f"table = {call}", f"{self.role.x}, {self.role.t} = table.x, table.t"])
        data.input_names = table.inputNames
        if self.is_classes:
            data.classes = table.classes if is_labels else table.targetNames
        return checked(self._scaled(data) if self.is_bytes else data)


@dataclass
class MatUpload(Upload):
    matrices: dict[str, Array] = field(default_factory=dict)
    inputs: str = ""
    targets: str = ""
    is_bytes: bool = False

    def look(self) -> None:
        self.matrices = {
            name: value
            for name, value in nn.loadmat(self.paths[0]).items()
            if isinstance(value, np.ndarray) and value.size > 1 and value.ndim <= 3
        }
        if len(self.matrices) < 2:
            raise NNBoxError(
                f"{self.paths[0].name} holds {counted(len(self.matrices), 'matrix', 'matrices')} of numbers, but "
                "inputs and targets need one each. A saved network belongs on the Compare tab."
            )
        self.inputs, *others = sorted(self.matrices, key=lambda name: -self.matrices[name].size)
        x = self.matrices[self.inputs]
        self.targets = next((name for name in others if max(x.shape) in self.matrices[name].shape), others[0])
        if self.inputs.lower() in ("t", "y", "targets") and x.ndim == 2:
            self.inputs, self.targets = self.targets, self.inputs
        self.is_bytes = _holds_bytes(self._pair()[0], self.like) if self._sample_axes() else False

    def _sample_axes(self) -> tuple[int, int] | None:
        """Whether the samples of the inputs, and of the targets, run along the first axis (0) or the last (-1)."""
        x, t = self.matrices[self.inputs], self.matrices[self.targets]
        ways = [(a, b) for a in ((-1, 0) if x.ndim == 2 else (-1,)) for b in (-1, 0) if x.shape[a] == t.shape[b]]
        return max(ways, key=lambda way: x.shape[way[0]], default=None)

    def _pair(self) -> tuple[Array, Array, str]:
        if (axes := self._sample_axes()) is None or self.inputs == self.targets:
            raise NNBoxError("Choose two different matrices with the same number of samples.")
        arrays, written = [], []
        for name, axis in zip((self.inputs, self.targets), axes, strict=True):
            array, text = self.matrices[name], f"found[{literal(name)}]"
            if array.ndim == 3:
                array, text = nn.images2columns(array, self.order), f'nn.images2columns({text}, "{self.order}")'
            elif axis == 0:
                array, text = array.T, f"{text}.T"
            written.append(text if array.dtype == float else f"{text}.astype(float)")
            arrays.append(matrix(array, name))
        return arrays[0], arrays[1], ", ".join(written)

    def load(self) -> Data:
        x, t, written = self._pair()
        call = written_call("loadmat", self._place(self.paths[0]))
        data = self._data(x, t, [f"found = {call}", f"{self.role.x}, {self.role.t} = {written}"])
        return self._finished(self._scaled(data) if self.is_bytes else data)


class IdxUpload(Upload):
    def look(self) -> None:
        if len(self.paths) != 2:
            raise NNBoxError(
                "Upload one table, one .mat file, or a pair of IDX files. For a pair, select the file of images "
                "and the file of labels together."
            )
        self.paths.sort(key=lambda path: ("label" in path.name.lower(), -path.stat().st_size))
        self.is_classes = True

    def load(self) -> Data:
        images, labels = self.paths
        x, t = nn.loadMNISTImages(images, self.order), nn.loadMNISTLabels(labels)[None]
        if x.shape[1] != t.shape[1]:
            raise NNBoxError(
                f"{images.name} holds {counted(x.shape[1], 'image')}, but {labels.name} holds "
                f"{counted(t.shape[1], 'label')}. Use both training files or both test files."
            )
        code = [
            f"{self.role.x} = {written_call('loadMNISTImages', self._place(images), order=self.order)}",
            f"{self.role.t} = {written_call('loadMNISTLabels', self._place(labels))}",
        ]
        return self._finished(self._data(x, t, code))


def _holds_bytes(x: Array, like: Data | None) -> bool:
    """Whether these look like digits with grey levels up to 255, where levels up to 1 are wanted."""
    return len(x) == 784 and 1 < x.max() <= 255 and (like is None or like.x.max() <= 1)


def upload_of(paths: list[Path], is_classes: bool, like: Data | None = None) -> Upload:
    """The reader that these files' names call for."""
    name, order = paths[0].name.lower(), like.order if like else "C"
    is_classes = like.classes is not None if like else is_classes
    if len(paths) > 1 or "ubyte" in name:
        return IdxUpload(paths, is_classes, like, order)
    if name.endswith(".mat"):
        return MatUpload(paths, is_classes, like, order if like else "F")
    return TableUpload(paths, is_classes, like, order)


def networks_in(path: Path) -> dict[str, nn.Network]:
    """The networks in a file from nn.save or from MATLAB, by name."""
    if path.suffix.lower() == ".mat":
        found = {f"{path.name}: {name}": value for name, value in nn.loadmat(path).items()}
    else:
        found = {path.name: nn.load(path)}
    if networks := {name: value for name, value in found.items() if isinstance(value, nn.Network)}:
        return networks
    raise NNBoxError(f"{path.name} holds no network that can be read. Data belongs on the Data tab.")
