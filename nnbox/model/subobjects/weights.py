"""Weights and biases: a matrix of values, and how it starts and learns."""

import math
import reprlib
from collections.abc import Mapping
from contextlib import nullcontext
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, FunctionName, Number, check_size, number, numeric, switch, text, wholes
from nnbox.base.errors import NNBoxError, dims, warn
from nnbox.base.params import Params, Struct
from nnbox.data.cells import EMPTY
from nnbox.functions.initial import INIT
from nnbox.functions.learning import LEARN
from nnbox.functions.weight import WEIGHT
from nnbox.model.base import FunctionSetting, ParamsSetting, Setting
from nnbox.model.links import followers_of
from nnbox.model.parameter_types import InitParam, LearnParam
from nnbox.model.subobjects.base import LONGEST_DELAY, VALUE_CELLS, Key, Subobject, read_only
from nnbox.model.subobjects.bounds import Bounds, read_bounds
from nnbox.model.subobjects.layers import Layer

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties

# Where values come from: zeros that nobody chose, `init`, or assignment and training.
Origin = Literal["blank", "drawn", "given"]
_LINKING_SIZES = ("identity", "scalprod", "convwf")


class RuleState(NamedTuple):
    """Where a learning rule stood after its last change."""

    steps: int
    last_change: Array


class _RuleSetting(FunctionSetting):
    def __set__(self, part: Any, value: FunctionName) -> None:
        super().__set__(part, value)
        part._rule_state = None


class _WeightFunctionSetting(FunctionSetting):
    def __set__(self, weight: Any, value: FunctionName) -> None:
        links_sizes = self.check(value, f"{weight._path}.weightFcn") in _LINKING_SIZES
        with weight._net._editing() if links_sizes else nullcontext():
            super().__set__(weight, value)

    def restore(self, weight: Any, value: Any) -> None:
        super().restore(weight, value)
        if value in _LINKING_SIZES:
            weight._net._has_links = True


class Tie(NamedTuple):
    """The weight or bias whose matrix another one uses. `weight.T` is a transposed one."""

    source: "WeightOrBias"
    transposed: bool


_BEYOND_MATLAB = ("name", "tiedTo", "bounds", "fixedValue")


class WeightOrBias(Subobject):
    """What a bias and a weight share: a matrix of values, and how it starts and learns."""

    _value: Array = EMPTY  # it stays empty where the matrix is another's, or is fixed
    _initial: Array | None = None  # the values after the last init, for revert
    _learn: bool | Array = True
    _bounds = Bounds()
    _tie: Tie | None = None
    _fixed: float | None = None
    _origin: Origin = "blank"
    _rule_state: RuleState | None = None

    name = Setting[str, str]("", text)
    initFcn = FunctionSetting(INIT)
    initParam = ParamsSetting[InitParam]()
    learnFcn = _RuleSetting(LEARN)
    learnParam = ParamsSetting[LearnParam]()

    @property
    def values(self) -> Array:
        """The matrix itself, which net.IW, net.LW or net.b holds."""
        if self._tie:
            return self._turned(self._tie.source._value)
        return self._value if self._fixed is None else read_only(np.full(self.shape, self._fixed))

    @property
    def own_values(self) -> Array:
        """What getwb holds of it: nothing where it is tied to another, or fixed."""
        return self._value

    @property
    def owner(self) -> "WeightOrBias":
        """It follows tiedTo: the weight or bias that holds the values, and decides how they learn."""
        return self._tie.source if self._tie else self

    def _turned(self, value: Any) -> Any:
        """Values, a mask or a limit, taken from the owner's layout to this one's, or back."""
        return value.T if self._tie and self._tie.transposed and isinstance(value, np.ndarray | Bounds) else value

    def replace_values(self, values: Array, rule_state: RuleState | None = None) -> None:
        """Take a copy of an array of the right shape, without the checks that a user's assignment gets."""
        vars(self.owner).update(_value=np.array(self._turned(values), float, order="C"), _origin="given")
        vars(self)["_rule_state"] = rule_state

    def assign(self, value: Any) -> None:
        """Set the values as the user does."""
        values = self._conformed(value, self.values_name)
        if self._fixed is None:
            self.check_bounds(values)
            self.replace_values(values)
        elif not np.array_equal(values, self.values):
            raise NNBoxError(f"{self.values_name} is fixed at {self._fixed:g}. Change {self._path}.fixedValue.")

    @property
    def tie(self) -> Tie | None:
        """It follows tiedTo."""
        return self._tie

    @property
    def T(self) -> Tie:
        """It stands for the transpose of this matrix, as the source of a tie."""
        return Tie(self, True)

    @property
    def tiedTo(self) -> "WeightOrBias | Tie | None":
        """The weight or bias whose matrix this one uses too, or its `.T`; or None."""
        return self._tie and (self._tie if self._tie.transposed else self._tie.source)

    @tiedTo.setter
    def tiedTo(self, value: "WeightOrBias | Tie | None") -> None:
        with self._net._editing():
            if value is None:
                self._untie()
            else:
                self._tie_to(*(value if isinstance(value, Tie) else (value, False)))

    def _tie_to(self, source: Any, transposed: bool) -> None:
        if type(source) is not type(self) or source._net is not self._net or (transposed and isinstance(self, Bias)):
            example = "net.biases[0]" if isinstance(self, Bias) else "net.inputWeights[0, 0], or its .T"
            raise NNBoxError(f"{self._path}.tiedTo takes another connected part of the same network, as in {example}.")
        if source.owner is self or source._fixed is not None or "identity" in (source._function, self._function):
            raise NNBoxError(f"{self._path} cannot be tied to {source._path}, which holds no matrix apart from it.")
        transposed ^= bool(source._tie and source._tie.transposed)
        for each in *followers_of(self._net, self), self:
            is_flipped = each is not self and each._tie is not None and each._tie.transposed
            each._tie = Tie(source.owner, transposed ^ is_flipped)
        self._value, self._initial, self._fixed, self._net._has_links = EMPTY, None, None, True
        if isinstance(source, Weight) and source._from_input:
            source.source._share_processing()

    def _untie(self) -> None:
        if self._tie:
            values, learn, bounds, origin = self.values.copy(), self.learn, self.bounds, self.origin
            self._rule_state = self.rule_state
            self._tie, self._value, self._initial = None, values, values.copy()
            self._learn, self._bounds, self._origin = copy(learn), bounds, origin

    @property
    def fixedValue(self) -> float | None:
        """A constant of the wiring that fills the matrix, such as the 1 of `1 - z`. It is no weight. Or None."""
        return self._fixed

    @fixedValue.setter
    def fixedValue(self, value: Number | None) -> None:
        if self._tie or followers_of(self._net, self):
            raise NNBoxError(f"{self._path} is tied, so it cannot be fixed. Set tiedTo = None first.")
        self._fixed = None if value is None else number(value, f"{self._path}.fixedValue")

    @property
    def bounds(self) -> Bounds:
        """The lowest and the highest value: each None, a number or a matrix. Setting them clips the values."""
        return self._turned(self.owner._bounds)

    @bounds.setter
    def bounds(self, value: tuple[ArrayLike | None, ArrayLike | None] | None) -> None:
        with self._net._editing():
            self.owner._set_bounds(self._turned(read_bounds(value, f"{self._path}.bounds", self.shape[1] == 1)))

    def _set_bounds(self, bounds: Bounds) -> None:
        bounds.check_shape(self.shape, self.values_name)
        low, high = bounds.limits
        if not np.all((low <= high) & (low < np.inf) & (high > -np.inf)):
            raise NNBoxError(f"Each low bound of {self._path} must be a number that is at most its high bound.")
        self._origin, self._bounds, self._value = self.origin, bounds, bounds.clip(self._value)
        self._initial = None if self._initial is None else bounds.clip(self._initial)

    def check_bounds(self, values: Array) -> None:
        if self.is_bounded and len(outside := np.argwhere((self.bounds.clip(values) != values) & ~np.isnan(values))):
            raise NNBoxError(
                f"{self.values_name} cannot hold {values[*outside[0]]:g} at {outside[0].tolist()}, outside its bounds.",
                f"Clip the values, or change {self._path}.bounds.",
            )

    @property
    def is_bounded(self) -> bool:
        """It follows bounds."""
        return self.owner._bounds.exist

    @property
    def is_tied(self) -> bool:
        """It follows the ties: whether its matrix is used in another place too."""
        return self._net._has_links and bool(self._tie or followers_of(self._net, self))

    @property
    def is_plain(self) -> bool:
        """It follows the rest: whether it has no tie, bound, mask or fixed value, and so can take in a scaling."""
        return not (self.is_tied or self.is_bounded or self._fixed is not None or isinstance(self._learn, np.ndarray))

    @property
    def _function(self) -> str:
        return vars(self).get("weightFcn", "")

    @property
    def rule_state(self) -> RuleState | None:
        """It follows train and adapt: the learning rule's step count and last change."""
        state = self._rule_state
        # A tied matrix has a state of its own, which ends when its source starts afresh or changes its shape.
        if state and self._tie and not (self.owner._rule_state and state.last_change.shape == self.shape):
            return None
        return state

    @property
    def origin(self) -> Origin:
        """It follows the values, which count as given once they have been edited in place."""
        if self._tie:
            return self._tie.source.origin
        if self._origin == "blank":
            return "given" if (self._value != self._bounds.clip(np.zeros_like(self._value))).any() else "blank"
        return self._origin if self._initial is not None and np.array_equal(self._value, self._initial) else "given"

    @property
    def has_frozen_values(self) -> bool:
        """It follows learn: whether any value other than 0 is frozen."""
        return bool(np.where(self.learn, 0, self.values).any())

    @property
    def layer(self) -> Layer:
        return self._net._parts[Key("layers", self.index)]

    @property
    def values_name(self) -> str:
        return f"net.{VALUE_CELLS[self._key.cell]}{self._key.subscript}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.layer.size, 1

    @property
    def learn(self) -> bool | Array:
        """Whether training may change the values: True, False, or a boolean mask of their shape."""
        return self._fixed is None and self._function != "identity" and self._turned(self.owner._learn)

    @learn.setter
    def learn(self, value: ArrayLike) -> None:
        label = f"{self._path}.learn"
        if not isinstance(value, list | tuple | np.ndarray):
            self.owner._learn = switch(value, label)
            return
        mask = self._conformed(value, f"The mask {label}")
        if not np.isin(mask, (0, 1)).all():
            raise NNBoxError(f"The mask {label} must hold only True and False, or 1 and 0.")
        self.owner._learn = self._turned(mask.astype(bool))

    @property
    def learns(self) -> bool:
        """It follows learn: whether any value may change."""
        return learn if isinstance(learn := self.learn, bool) else bool(learn.any())

    def _affected(self) -> list[Subobject]:
        return [self]

    def _conformed(self, value: Any, label: str) -> Array:
        """A float64 copy in the shape of the values. A number or a flat list may fill a row or a column."""
        array, shape = numeric(value, label), self.values.shape
        if array.shape == shape or (array.ndim < 2 and array.size == math.prod(shape) and min(shape) <= 1):
            return np.array(array.reshape(shape), float, order="C")
        hint = ""
        if self._function == "identity":
            hint = " A plain wire has no weights."
        elif 0 in shape:
            hint = " A size is still 0: call nn.configure first, or set the sizes."
        elif array.shape == shape[::-1]:
            hint = " Transpose it: there is one row for each neuron."
        elif array.shape == (math.prod(shape),) * 2:
            hint = " MATLAB's size(W) is W.shape here; W.size is the number of values."
        raise NNBoxError(f"{label} must be {dims(shape)}, not {dims(array.shape) or 'one number'}.{hint}")

    def _follow(self) -> None:
        if (shape := (0, 0) if self._tie or self._fixed is not None else self.shape) == self._value.shape:
            return
        self._bounds.check_shape(shape, self.values_name)
        check_size(shape, self.values_name, "Use fewer neurons, and check that the data has one sample per column.")
        if self._learn is False and self._function != "identity" and self._value.any() and self.origin == "given":
            self._report_lost_values(shape)
        if isinstance(self._learn, np.ndarray):
            warn(f"{self.values_name} is now {dims(shape)}, so the mask in {self._path}.learn is dropped. Set it anew.")
            self._learn = bool(self._learn.any())
        self._value, self._origin = self._bounds.clip(np.zeros(shape)), "blank"
        self._initial = self._rule_state = None

    def _report_lost_values(self, shape: tuple[int, int]) -> None:
        rows, columns = self._value.shape
        if rows == columns and self._key.cell != "biases" and np.array_equal(self._value, np.eye(rows)):
            raise NNBoxError(
                f"{self.values_name} is a frozen identity matrix, which would be lost at the new size {dims(shape)}.",
                f'Make it a plain wire, whose ends keep the same size: {self._path}.weightFcn = "identity".',
            )
        warn(f"{self.values_name} is now {dims(shape)}, so its frozen values are lost. Assign it anew.")

    def _copy_into(self, net: "NetworkProperties") -> Self:
        twin = super()._copy_into(net)  # its tie is redirected once all the parts are copied
        twin.__dict__["_value"] = self._value.copy()
        if isinstance(self._learn, np.ndarray):
            twin._learn = self._learn.copy()
        return twin


class Bias(WeightOrBias):
    """`net.biases[i]`: how the values in `net.b[i]` start and learn."""

    _title = "Neural Network Bias"
    _shown = ("initFcn", "initParam", "learn", "learnFcn", "learnParam", "size", *_BEYOND_MATLAB, "userdata")

    @property
    def size(self) -> int:
        """It follows the size of the layer."""
        return self.layer.size


def _delays(value: Any, label: str) -> tuple[int, ...]:
    delays = wholes(value, label, most=LONGEST_DELAY + 1)
    if not delays or len(set(delays)) < len(delays) or max(delays) > LONGEST_DELAY:
        raise NNBoxError(
            f"{label} must list different delays from 0 to {LONGEST_DELAY:,}, not {reprlib.repr(value)}. "
            "Write [0] for none, or [1, 2] for MATLAB's 1:2."
        )
    return delays


class Weight(WeightOrBias):
    """`net.inputWeights[i, j]` or `net.layerWeights[i, j]`: a connection to layer i from input or layer j."""

    _title = "Neural Network Weight"
    _shown = (
        *("delays", "initFcn", "initParam", "initSettings", "learn", "learnFcn", "learnParam", "size"),
        *("weightFcn", "weightParam", *_BEYOND_MATLAB, "userdata"),
    )

    # Of the data, for an initFcn that needs more than ranges. It is never changed in place.
    _summary: Mapping[str, Array] = {}

    delays = Setting[list[int], ArrayLike]((0,), _delays)
    weightFcn = _WeightFunctionSetting(WEIGHT, "dotprod", optional=False)
    weightParam = ParamsSetting[Params]()

    @property
    def _from_input(self) -> bool:
        return self._key.cell == "inputWeights"

    @property
    def source(self) -> Any:
        return self._net._parts[Key("inputs" if self._from_input else "layers", self._key.column)]

    @property
    def _parameters(self) -> dict[str, Any]:
        return WEIGHT[self.weightFcn].keywords(vars(self)["weightParam"])

    @property
    def rows_lost(self) -> int | None:
        """It follows weightFcn: how many more values it reads than it gives, where the function fixes that."""
        return WEIGHT[self.weightFcn].rows_lost(**self._parameters) if self.weightFcn in WEIGHT else None

    @property
    def width(self) -> int:
        """How many values it reads: the source's, at each delay."""
        return (self.source.processedSize if self._from_input else self.source.size) * len(self.delays)

    @property
    def shape(self) -> tuple[int, int]:
        if self.weightFcn not in WEIGHT:  # a loaded network, which says so when it is used
            return self.layer.size, self.width
        return WEIGHT[self.weightFcn].shape(self.layer.size, self.width, **self._parameters)

    @property
    def size(self) -> tuple[int, ...]:
        """It follows the sizes of the layer and the source, and the delays."""
        return self.values.shape

    @property
    def initSettings(self) -> Struct:
        """It follows the source: what an initialiser knows of the values that arrive."""
        ranges = self.source.processedRange if self._from_input else self.source.range
        settings = {name: value for name, value in self._summary.items() if len(value) == self.width}
        if output := self._net._parts.get(Key("outputs", 0, self.index)):
            for each in output.pipeline.settings:
                if "classRatios" in each:
                    settings["classRatios"] = each.classRatios
        return Struct(settings, inputSize=self.width, inputRange=np.tile(ranges, (len(self.delays), 1)))
