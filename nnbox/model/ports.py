"""Inputs and outputs: the sub-objects where data meets the network, and is processed on the way."""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from nnbox.arguments import Array, choice, matrix, omitted, refuse_set, text, whole
from nnbox.engine.blocks import flat
from nnbox.errors import NNBoxError, dims, warn
from nnbox.functions.processing import PROCESSING, Pipeline, row_ranges
from nnbox.functions.transfer import TRANSFER
from nnbox.model.parts import Key, Layer, Part, checked_size, read_only
from nnbox.model.settings import LiveList, Setting, fields_of
from nnbox.params import Params, Struct
from nnbox.registry import Registry
from nnbox.signals import read

if TYPE_CHECKING:
    from nnbox.model.state import NetworkState

_DEFAULT_SCALE = (-1.0, 1.0)


def function_names(registry: Registry[Any], value: Any, label: str) -> tuple[str, ...]:
    """A list of registered names. One name counts as a list of one."""
    refuse_set(value, label)
    if omitted(value) or (isinstance(value, str) and not value):
        return ()
    names = [value] if isinstance(value, str) or not np.iterable(value) else value
    return tuple(registry.name_of(name, f"Each of {label}") for name in names)


def _unbounded(size: int) -> Array:
    return read_only(np.tile([-np.inf, np.inf], (size, 1)))


class Port(Part):
    """What inputs and outputs share. Until it is fitted to data or a range, its processing is the identity."""

    _process: tuple[Params, ...] = ()
    _pipeline = Pipeline(())
    _range: Array | None = None
    _processed_range: Array | None = None
    _example: Array | None = None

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
    def size(self, value: int) -> None:
        if (size := checked_size(value, f"{self._path}.size")) != self.size:
            self._forget()
            self._resize(size)

    @property
    def range(self) -> Array:
        """The smallest and largest value of each row."""
        return _unbounded(self.size) if self._range is None else self._range

    @range.setter
    def range(self, value: Any) -> None:
        ranges = matrix(value, f"{self._path}.range")
        if ranges.shape[1] != 2 or not (ranges[:, 0] <= ranges[:, 1]).all():
            raise NNBoxError(
                f"{self._path}.range needs a row [min, max] for each element, as nn.minmax(x) gives. "
                f"This is {dims(ranges.shape)}{', with a min above its max' * (ranges.shape[1] == 2)}."
            )
        self._example = None
        self._fit_to_range(ranges)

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
        """It follows the data given to configure: what each of processFcns has fitted."""
        return list(self._pipeline.settings) or [Struct() for _ in self._process]

    @property
    def processFcns(self) -> list[str]:
        """The processing functions, applied to inputs in this order and reversed on outputs."""
        return LiveList((each._function for each in self._process), partial(setattr, self, "processFcns"))

    @processFcns.setter
    def processFcns(self, value: Any) -> None:
        names = function_names(PROCESSING, value, f"{self._path}.processFcns")
        self._process = tuple(Params(PROCESSING, name)._copy(self._params_changed) for name in names)
        self._refit()

    @property
    def processParams(self) -> list[Params]:
        """The parameters of each of processFcns."""
        return LiveList(self._process, partial(setattr, self, "processParams"))

    @processParams.setter
    def processParams(self, value: Any) -> None:
        label = f"{self._path}.processParams"
        if not isinstance(value, list | tuple) or len(value) != len(self._process):
            raise NNBoxError(f"{label} takes a list with one dict for each of {self.processFcns}.")
        changed = [each._copy() for each in self._process]
        for each, fields in zip(changed, value, strict=True):
            each.update(fields_of(fields, label))
        self._process = tuple(each._copy(self._params_changed) for each in changed)
        self._refit()

    def _get_example(self) -> Array:
        """Data from which the size, the range and the processing are set."""
        return np.zeros((0, 0)) if self._example is None else self._example

    def _set_example(self, value: Any) -> None:
        self._example = None if omitted(value) else read_only(read(value, "The example").stacked().copy())
        self._refit()

    def _params_changed(self) -> None:
        with self._editing():
            self._refit()

    def _forget(self) -> None:
        self._pipeline, self._range, self._processed_range, self._example = Pipeline(()), None, None, None

    def _refit(self) -> None:
        if self._example is not None:
            self._fit(self._example)
        elif self._range is not None:
            self._fit_to_range(self._range)

    def _fit_to_range(self, ranges: Array) -> None:
        if needy := [name for name in self.processFcns if not PROCESSING[name].fits_on_range]:
            if not np.isfinite(ranges).all():
                self._forget()
                self._resize(len(ranges))
                return
            if needy != ["fixunknowns"] or self._has_unknowns:
                warn(f"{needy[0]} of {self._path} is fitted to the range alone. nn.configure fits it to data.")
        self._fit(ranges)

    @property
    def _has_unknowns(self) -> bool:
        return any(each.name == "fixunknowns" and not each.no_change for each in self._pipeline.settings)

    def _configure(self, signal: Array) -> None:
        self._example = None
        self._fit(flat(signal))

    def _fit(self, data: Array) -> None:
        """Fit each step to what the steps before it make of the data."""
        functions = [PROCESSING[name] for name in self.processFcns]
        ranges = raw_ranges = row_ranges(data)
        settings = []
        for k, function in enumerate(functions):
            # Where ranges are all that the remaining steps need, the data is never copied.
            if all(later.fits_on_range for later in functions[k:]):
                data = ranges
            settings.append(function.run(data, **self._fitting_parameters(k)))
            if not settings[-1].yrows:
                raise NNBoxError(
                    f"{function.name} would remove every row of {self._path}. Configure on data with several "
                    f"different samples, one in each column, or set {self._path}.processFcns = []."
                )
            if not settings[-1].no_change:
                data = Pipeline(settings[-1:]).apply(data)
                ranges = row_ranges(data)
        self._pipeline = Pipeline(settings)
        self._range, self._processed_range = (
            read_only(np.where(np.isnan(each), [-np.inf, np.inf], each)) for each in (raw_ranges, ranges)
        )
        self._resize(len(ranges))

    def _fitting_parameters(self, k: int) -> dict[str, Any]:
        return PROCESSING[self._process[k]._function].keywords(self._process[k])

    def _take_processing(self, other: "Port") -> None:
        self._process = tuple(each._copy(self._params_changed) for each in other._process)
        self._pipeline, self._range, self._processed_range = other._pipeline, other._range, other._processed_range

    def _copy_into(self, net: "NetworkState") -> Self:
        twin = super()._copy_into(net)
        twin.__dict__["_process"] = tuple([each._copy(twin._params_changed) for each in self._process])
        return twin


_PROCESSING_SHOWN = ("processFcns", "processParams", "processSettings", "processedRange", "processedSize")


class Input(Port):
    """`net.inputs[j]`: one input vector, and how it is processed before the weights see it."""

    _title = "Neural Network Input"
    _shown = ("name", "feedbackOutput", *_PROCESSING_SHOWN, "range", "size", "userdata")
    _size = 0

    name = Setting[str]("Input", text)
    exampleInput = property(Port._get_example, Port._set_example)

    @property
    def _unfitted_size(self) -> int:
        return self._size

    def _resize(self, size: int) -> None:
        self._size = size

    @property
    def _feedback_from(self) -> "Output | None":
        return next((output for output in self._net._outputs if output._feedback_input == self._index), None)

    @property
    def feedbackOutput(self) -> int | None:
        """It follows an output's feedbackInput: the layer whose target this input repeats in an open loop."""
        return output._index if (output := self._feedback_from) else None


class Output(Port):
    """`net.outputs[i]`: the output of layer i, and how it is taken back to the units of the targets."""

    _title = "Neural Network Output"
    _shown = ("name", "feedbackInput", "feedbackDelay", "feedbackMode", *_PROCESSING_SHOWN, "range", "size", "userdata")
    _feedback_input: int | None = None
    _is_closed = False
    # In a closed loop: the number that the feedback input had, and the layers that it fed.
    _closed_from: tuple[int, tuple[int, ...]] | None = None
    _scaled_for = _DEFAULT_SCALE

    name = Setting[str]("Output", text)
    feedbackDelay = Setting[int](0, partial(whole, low=-np.inf))
    exampleOutput = property(Port._get_example, Port._set_example)

    @property
    def _layer(self) -> Layer:
        return self._net._parts[Key("layers", self._index)]

    @property
    def _unfitted_size(self) -> int:
        return self._layer.size

    def _resize(self, size: int) -> None:
        layer = self._layer
        if size != layer.size:
            vars(layer)["dimensions"] = (size,)

    def _fit(self, data: Array) -> None:
        if self._layer._follows_classes:
            Layer._settings["transferFcn"].restore(self._layer, "logsig" if len(data) == 1 else "softmax")
        self._scaled_for = self._reachable
        super()._fit(data)

    @property
    def _reachable(self) -> tuple[float, float]:
        """The range that the default scaling maps targets to: the layer's own, where that is bounded."""
        name = self._layer.transferFcn
        return TRANSFER[name].range if name in TRANSFER and np.isfinite(TRANSFER[name].range).all() else _DEFAULT_SCALE

    @property
    def _has_default_scaling(self) -> bool:
        return self.processFcns[-1:] == ["mapminmax"] and not self._process[-1]._changed_by_user()

    def _fitting_parameters(self, k: int) -> dict[str, Any]:
        if k == len(self._process) - 1 and self._has_default_scaling:
            return dict(zip(("ymin", "ymax"), self._reachable, strict=True))
        return super()._fitting_parameters(k)

    def _follow(self) -> None:
        if self._feedback_input is not None and self._feedback_input >= self._net.numInputs:
            self._feedback_input = None
        if self.processedSize != self._layer.size:
            self._forget()
        if self._pipeline.settings and self._has_default_scaling and self._scaled_for != self._reachable:
            *earlier, last = self._pipeline.settings
            ranges = np.hstack([last.xmin, last.xmax])
            last = PROCESSING["mapminmax"].run(ranges, **self._fitting_parameters(len(earlier)))
            self._pipeline, self._scaled_for = Pipeline([*earlier, last]), self._reachable
            self._processed_range = read_only(Pipeline([last]).apply(ranges))

    @property
    def feedbackInput(self) -> int | None:
        """The input that repeats this output's target in an open loop."""
        return self._feedback_input

    @feedbackInput.setter
    def feedbackInput(self, value: Any) -> None:
        with self._net._editing():
            last = self._net.numInputs - 1
            self._feedback_input = None if omitted(value) else whole(value, f"{self._path}.feedbackInput", 0, last)
            self._is_closed, self._closed_from = False, None

    @property
    def feedbackMode(self) -> str:
        """Whether the output is fed back: "none", "open" (through an input) or "closed" (inside the network)."""
        return "closed" if self._is_closed else "none" if self._feedback_input is None else "open"

    @feedbackMode.setter
    def feedbackMode(self, value: str) -> None:
        self._net._set_feedback(self, choice(value, f"{self._path}.feedbackMode", ("none", "open", "closed")))
