"""Outputs: ports that follow the size and range of their layer, and may be fed back."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, Number, choice, omitted, text, whole
from nnbox.base.params import Struct, assigned
from nnbox.data.columns import flat, is_multilabel
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING
from nnbox.functions.transfer import TRANSFER
from nnbox.model.base import Setting
from nnbox.model.subobjects.base import Key, read_only
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.ports import PROCESSING_SHOWN, Port

_DEFAULT_SCALE = (-1.0, 1.0)


class Output(Port):
    """`net.outputs[i]`: the output of layer i, and how it is taken back to the units of the targets."""

    _title = "Neural Network Output"
    _shown = ("name", "feedbackInput", "feedbackDelay", "feedbackMode", *PROCESSING_SHOWN, "range", "size", "userdata")
    _feedback_input: int | None = None
    _is_closed = False
    # In a closed loop: the number that the feedback input had, and the layers that it fed.
    _closed_from: tuple[int, tuple[int, ...]] | None = None
    _scaled_for = _DEFAULT_SCALE

    name = Setting[str, str]("Output", text)
    feedbackDelay = Setting[int, Number](0, partial(whole, low=-np.inf))

    @property
    def exampleOutput(self) -> Array:
        """Data from which the size, the range and the processing are set."""
        return np.zeros((0, 0)) if self._example is None else self._example

    @exampleOutput.setter
    def exampleOutput(self, value: ArrayLike | None) -> None:
        self._set_example(value)

    @property
    def layer(self) -> Layer:
        return self._net._parts[Key("layers", self.index)]

    @property
    def _unfitted_size(self) -> int:
        return self.layer.size

    def _resize(self, size: int) -> None:
        if size != self.layer.size:
            self.layer._resize(size)

    def _configure(self, signal: Array) -> None:
        if self.layer._follows_classes:
            Layer._settings["transferFcn"].restore(self.layer, "logsig" if is_multilabel(flat(signal)) else "softmax")
        super()._configure(signal)

    def _fit(self, data: Array, kept: Sequence[Struct] = ()) -> None:
        if self.layer._follows_classes and len(data) == 1:
            Layer._settings["transferFcn"].restore(self.layer, "logsig")
        self._scaled_for = self._reachable
        if self._has_default_scaling:  # it follows the layer, so it is always fitted anew
            kept = kept[: len(self._process) - 1]
        super()._fit(data, kept)

    @property
    def _reachable(self) -> tuple[float, float]:
        """The range that the default scaling maps targets to: the layer's own, as far as that is bounded."""
        name = self.layer.transferFcn
        low, high = TRANSFER[name].range if name in TRANSFER else (-np.inf, np.inf)
        if np.isfinite(low) and np.isfinite(high):
            return low, high
        if low > -1:
            return low, max(low + 1, 1.0)
        return (min(high - 1, -1.0), high) if high < 1 else _DEFAULT_SCALE

    @property
    def _has_default_scaling(self) -> bool:
        return self.processFcns[-1:] == ["mapminmax"] and not assigned(self._process[-1])

    def _fit_step(self, k: int, data: Array) -> Struct:
        if k < len(self._process) - 1 or not self._has_default_scaling:
            return super()._fit_step(k, data)
        # Probabilities must stay as they are: stretched row by row, they would no longer sum to 1.
        if self.layer.transferFcn == "softmax" and ((data >= 0) & (data <= 1)).all():
            data = np.tile([0.0, 1.0], (len(data), 1))
        return PROCESSING["mapminmax"].run(data, ymin=self._reachable[0], ymax=self._reachable[1])

    def _follow(self) -> None:
        if self._feedback_input is not None and self._feedback_input >= self._net.numInputs:
            self._feedback_input = None
        if self.processedSize != self.layer.size:
            self._forget()
        super()._follow()
        if self._pipeline.settings and self._has_default_scaling and self._scaled_for != self._reachable:
            *earlier, last = self._pipeline.settings
            ranges = np.hstack([last.xmin, last.xmax])
            last = self._fit_step(len(earlier), ranges)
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
