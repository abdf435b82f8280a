"""Ports: where data meets the network and is processed on the way. An input is the plain kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, FunctionName, Number, matrix, omitted, refuse_set, text
from nnbox.base.errors import NNBoxError, dims, warn
from nnbox.base.params import LiveList, Params, Struct
from nnbox.base.registry import Registry
from nnbox.data.columns import flat, varying_ranges
from nnbox.data.signals import read
from nnbox.data.tables import Columns
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING
from nnbox.model.base import Setting, fields_of
from nnbox.model.links import inputs_sharing
from nnbox.model.parameter_types import ProcessParam
from nnbox.model.structure import inputs_of, outputs_of
from nnbox.model.subobjects.base import Subobject, checked_size, read_only

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties
    from nnbox.model.subobjects.outputs import Output


def function_names(registry: Registry[Any], value: Any, label: str) -> tuple[str, ...]:
    """A list of registered names. One name counts as a list of one."""
    refuse_set(value, label)
    if omitted(value) or (isinstance(value, str) and not value):
        return ()
    names = [value] if isinstance(value, str) or not np.iterable(value) else value
    return tuple(registry.name_of(name, f"Each of {label}") for name in names)


def _unbounded(size: int) -> Array:
    return read_only(np.tile([-np.inf, np.inf], (size, 1)))


def _made_by(settings: Struct, parameters: Params) -> bool:
    same_values = all(np.array_equal(settings.get(name), value) for name, value in parameters.items())
    return settings.name == parameters._function and same_values


class Port(Subobject):
    """What inputs and outputs share. Until it is fitted to data or a range, its processing is the identity."""

    name: Setting[str, str]
    _process: tuple[Params, ...] = ()
    _pipeline = Pipeline(())
    _range: Array | None = None
    _processed_range: Array | None = None
    _example: Array | None = None
    _columns: Columns | None = None
    _hashes: Mapping[int, Array] = {}  # see model/memory.py; never changed in place

    @property
    def pipeline(self) -> Pipeline:
        """The fitted processing, ready to run."""
        return self._pipeline

    @property
    def columns(self) -> Columns | None:
        """The columns of the table that it was configured on. They are dropped when the size changes."""
        return self._columns

    @columns.setter
    def columns(self, value: Columns | None) -> None:
        if value is not None and not (isinstance(value, Columns) and self.size in (0, value.size)):
            raise NNBoxError(
                f"{self._path}.columns takes None, or the columns of a table that has its {self.size} rows."
            )
        self._columns = value
        for port in inputs_of(self._net):  # one may repeat this output
            port._follow()

    def _follow(self) -> None:
        if self._columns and self.size not in (0, self._columns.size):
            self._columns = None

    @property
    def is_fitted(self) -> bool:
        """Whether it has seen data, or been given a range."""
        return self._range is not None

    @property
    def _unfitted_size(self) -> int:
        raise NotImplementedError

    def _resize(self, size: int) -> None:
        """Take the size that the processed data has."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The number of rows of the data."""
        return self._unfitted_size if self._range is None else len(self._range)

    @size.setter
    def size(self, value: Number) -> None:
        if (size := checked_size(value, f"{self._path}.size")) != self.size:
            self._forget()
            self._resize(size)

    @property
    def range(self) -> Array:
        """The smallest and largest value of each row."""
        return _unbounded(self.size) if self._range is None else self._range

    @range.setter
    def range(self, value: ArrayLike) -> None:
        ranges = matrix(value, f"{self._path}.range")
        if ranges.shape[1] != 2 or not (ranges[:, 0] <= ranges[:, 1]).all():
            fault = ", with a min above its max" if ranges.shape[1] == 2 else ""
            raise NNBoxError(
                f"{self._path}.range needs a row [min, max] for each element, but this is {dims(ranges.shape)}{fault}. "
                "nn.minmax(x) gives such ranges."
            )
        self._example = None
        # A range has no unknown values, so it serves for fixunknowns too.
        if needy := [name for name in self._needing_data(0) if not PROCESSING[name].fills_unknowns]:
            warn(f"{needy[0]} cannot be fitted to a range, so {self._path} is not processed. Use nn.configure.")
            self._forget()
            self._resize(len(ranges))
        else:
            self._fit(ranges)

    @property
    def processedSize(self) -> int:
        """It follows the size and the processing: the number of rows on the network's side."""
        return self._unfitted_size if self._processed_range is None else len(self._processed_range)

    @property
    def processedRange(self) -> Array:
        """It follows the range and the processing: the range on the network's side."""
        return _unbounded(self.size) if self._processed_range is None else self._processed_range

    @property
    def processSettings(self) -> list[Struct]:
        """It follows the data given to configure: what each of processFcns has fitted. To scale as another
        network does, configure on the same data, or copy its range."""
        # Copies of the network share these arrays.
        shown = [
            Struct({name: read_only(v.view()) if isinstance(v, np.ndarray) else v for name, v in settings.items()})
            for settings in self._pipeline.settings
        ]
        return LiveList(shown or [Struct() for _ in self._process], partial(setattr, self, "processSettings"))

    @property
    def processFcns(self) -> list[str]:
        """The processing functions, applied to inputs in this order and reversed on outputs."""
        return LiveList((each._function for each in self._process), self._edit_process_list)

    @processFcns.setter
    def processFcns(self, value: FunctionName | Iterable[FunctionName]) -> None:
        self._set_process_list(value, {})

    def _edit_process_list(self, names: list[str]) -> None:
        """Unlike assigning a new list, editing it keeps the parameters of the steps that stay."""
        with self._editing():
            self._set_process_list(names, {each._function: each for each in self._process})

    def _set_process_list(self, value: Any, kept: dict[str, Params]) -> None:
        names = function_names(PROCESSING, value, f"{self._path}.processFcns")
        self._process = tuple(kept.get(name, Params(PROCESSING, name))._copy(self._params_changed) for name in names)
        self._refit()

    @property
    def processParams(self) -> list[ProcessParam]:
        """The parameters of each of processFcns."""
        return LiveList(self._process, partial(setattr, self, "processParams"))

    @processParams.setter
    def processParams(self, value: Sequence[Mapping[str, Any]]) -> None:
        label = f"{self._path}.processParams"
        if not isinstance(value, list | tuple) or len(value) != len(self._process):
            raise NNBoxError(f"{label} takes a list with one dict for each of {self.processFcns}.")
        changed = [each._copy() for each in self._process]
        for each, fields in zip(changed, value, strict=True):
            each.update(fields_of(fields, label))
        self._process = tuple(each._copy(self._params_changed) for each in changed)
        self._refit()

    def _set_example(self, value: Any) -> None:
        example = np.zeros(0) if omitted(value) else read(value, "The example").stacked().copy()
        self._example = read_only(example) if example.size else None
        self._refit()

    def _params_changed(self) -> None:
        with self._editing():
            self._refit()

    def _forget(self) -> None:
        self._pipeline, self._range, self._processed_range, self._example = Pipeline(()), None, None, None
        self._columns = None

    def _needing_data(self, first: int) -> list[str]:
        return [name for name in self.processFcns[first:] if not PROCESSING[name].fits_on_range]

    def _refit(self) -> None:
        """After a change of the processing: fit what changed, from the example or else from the range."""
        if self._example is not None:
            self._fit(self._example)
            return
        if self._range is None:
            return
        # The range that comes out of a rotation cannot be told from the range that goes in.
        pairs = zip(self._pipeline.settings, self._process, strict=False)
        unchanged = takewhile(lambda pair: _made_by(*pair) and not PROCESSING[pair[0].name].mixes_rows, pairs)
        kept = [old for old, _ in unchanged]
        if needy := self._needing_data(len(kept)):
            warn(f"{' and '.join(needy)} must be fitted to data, so {self._path} has size 0 until configure or train.")
            self._forget()
            self._resize(0)
        else:
            self._fit(np.column_stack([self._range, np.full(self.size, np.nan)]), kept)

    def _configure(self, signal: Array) -> None:
        self._example = None
        self._fit(flat(signal))

    def _fit(self, data: Array, kept: Sequence[Struct] = ()) -> None:
        """Fit each step after the `kept` ones to what the steps before it make of the data."""
        functions = [PROCESSING[name] for name in self.processFcns]
        ranges = raw_ranges = varying_ranges(data)
        settings = []
        for k, function in enumerate(functions):
            # Where ranges are all that the remaining steps need, the data is never copied.
            if all(later.fits_on_range for later in functions[k:]):
                data = ranges
            settings.append(kept[k] if k < len(kept) else self._fit_step(k, data))
            if not settings[-1].yrows:
                raise NNBoxError(
                    f"{function.name} would remove every row of {self._path}. Give several different samples, "
                    "one in each column (for samples in rows, pass x.T and t.T), or leave it out of processFcns."
                )
            if not settings[-1].no_change:
                data = Pipeline(settings[-1:]).apply(data)
                ranges = varying_ranges(data)
        self._pipeline = Pipeline(settings)
        self._range, self._processed_range = (
            read_only(np.where(np.isnan(each), [-np.inf, np.inf], each)) for each in (raw_ranges, ranges)
        )
        self._resize(len(ranges))

    def _fit_step(self, k: int, data: Array) -> Struct:
        function = PROCESSING[self._process[k]._function]
        return function.run(data, **function.keywords(self._process[k]))

    def _take_process_list(self, other: "Port") -> None:
        self._process = tuple(each._copy(self._params_changed) for each in other._process)

    def _take_processing(self, other: "Port") -> None:
        self._take_process_list(other)
        self._pipeline, self._range, self._processed_range = other._pipeline, other._range, other._processed_range

    def _copy_into(self, net: "NetworkProperties") -> Self:
        twin = super()._copy_into(net)
        twin.__dict__["_process"] = tuple([each._copy(twin._params_changed) for each in self._process])
        return twin


PROCESSING_SHOWN = ("processFcns", "processParams", "processSettings", "processedRange", "processedSize")


class Input(Port):
    """`net.inputs[j]`: one input vector, and how it is processed before the weights see it."""

    _title = "Neural Network Input"
    _shown = ("name", "feedbackOutput", *PROCESSING_SHOWN, "range", "size", "userdata")
    _size = 0

    name = Setting[str, str]("Input", text)

    @property
    def exampleInput(self) -> Array:
        """Data from which the size, the range and the processing are set."""
        return np.zeros((0, 0)) if self._example is None else self._example

    @exampleInput.setter
    def exampleInput(self, value: ArrayLike | None) -> None:
        self._set_example(value)

    @property
    def _unfitted_size(self) -> int:
        return self._size

    def _resize(self, size: int) -> None:
        self._size = size

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with super()._editing():
            yield
            self._share_processing()

    def _share_processing(self) -> None:
        for other in inputs_sharing(self._net, self)[1:]:
            other._take_processing(self)
            other._example = self._example
            if self.size or self.is_fitted:
                other._resize(self.processedSize)

    def _follow(self) -> None:
        super()._follow()
        if (output := self.fed_back_output) and output.columns and self.size in (0, output.columns.size):
            self._columns = replace(output.columns, is_target=False)

    @property
    def fed_back_output(self) -> "Output | None":
        return next((output for output in outputs_of(self._net) if output._feedback_input == self.index), None)

    @property
    def feedbackOutput(self) -> int | None:
        """It follows an output's feedbackInput: the layer whose target this input repeats in an open loop."""
        return output.index if (output := self.fed_back_output) else None
