"""Everything that a network holds, and how one change brings the others along."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import attrgetter
from typing import Any, Never, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import FunctionName, Number, choice, omitted, positive, text, whole
from nnbox.base.boundary import public, short_traceback
from nnbox.base.errors import NNBoxError, UnknownNameError, counted, warn
from nnbox.base.params import Params, assigned, brief
from nnbox.data.cells import Cell, Shape
from nnbox.functions.choices import ADAPT, DERIVATIVE, INIT_NETWORK
from nnbox.functions.division import DIVISION
from nnbox.functions.performance import PERFORMANCE
from nnbox.model import feedback
from nnbox.model.base import FunctionSetting, ParamsSetting, PropertyHolder, Setting, View
from nnbox.model.cell_views import (
    Absent,
    BiasCell,
    InputCell,
    LayerCell,
    NamedWeights,
    OutputCell,
    ValueCell,
    WeightCell,
)
from nnbox.model.connections import Connections, connection_matrix
from nnbox.model.links import mend_ties, redirect_ties, spread_sizes
from nnbox.model.memory import KnownSamples
from nnbox.model.parameter_types import DivideParam, PerformParam, TrainParam
from nnbox.model.plot_names import PLOT
from nnbox.model.structure import inputs_of, subobjects, weights_and_biases
from nnbox.model.subobjects import SUBOBJECT_TYPES
from nnbox.model.subobjects.base import CONNECTIONS, VALUE_CELLS, Key, Subobject
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input, function_names
from nnbox.model.subobjects.table import SubobjectTable
from nnbox.model.summary import summary
from nnbox.optim.problem import TRAINERS

Net = TypeVar("Net", bound="NetworkProperties")  # in place of Self, which Jedi takes for the defining class

MOST_LAYERS = 5000
DIVIDE_MODES = ("sample", "time", "sampletime", "all", "none")


class _TrainerSetting(FunctionSetting):
    def __set__(self, net: Any, value: FunctionName) -> None:
        usual = Params(TRAINERS, net.trainFcn)
        chosen = {name: v for name, v in assigned(net.trainParam).items() if not np.array_equal(v, usual.get(name))}
        super().__set__(net, value)
        if lost := [name for name in chosen if not np.array_equal(net.trainParam.get(name), chosen[name])]:
            values = ", ".join(f"{name} = {brief(chosen[name])}" for name in lost)
            warn(f"Setting trainFcn resets trainParam, as in MATLAB, which discards {values}. Set trainFcn first.")


class _PlotsSetting(Setting[list[str], FunctionName | Iterable[FunctionName]]):
    def restore(self, net: Any, value: Any) -> None:
        vars(net)[self.name] = tuple(text(name, "Each of net.plotFcns") for name in value)


def _subobjects(kind: Callable[..., Any], name: str) -> Any:
    return View(lambda net: kind(net, name, name), None, f"Set the properties of its entries, such as {name}[0].")


def _values(cell: str) -> Any:
    def view(net: "NetworkProperties") -> ValueCell:
        return ValueCell(net, cell, VALUE_CELLS[cell])

    def assign(net: "NetworkProperties", values: Any) -> None:
        old, name = view(net), f"net.{VALUE_CELLS[cell]}"
        new = Cell(values) if isinstance(values, list | tuple) else values
        if not isinstance(new, Cell) or (new.shape != old.shape and (len(new) != len(old) or 1 not in old.shape)):
            raise NNBoxError(f"{name} takes a {old.shape[0]}x{old.shape[1]} Cell. Set one matrix as {name}[0] = ...")
        with net._all_or_nothing():
            for k, value in enumerate(new):
                old[k] = value.ravel() if isinstance(value, np.ndarray) and 1 in value.shape else value

    return View(view, assign, "A cell of matrices that can be edited in place.")


def _connections(cell: str) -> Any:
    def assign(net: "NetworkProperties", value: Any) -> None:
        wanted = connection_matrix(value, net._cell_shape(cell), f"net.{CONNECTIONS[cell]}")
        for i, j in np.argwhere(wanted != np.asarray(Connections(net, cell))).tolist():
            net._connect(Key(cell, i, j), wanted[i, j])

    return View(lambda net: Connections(net, cell), assign, "A matrix of 0 and 1 that can be edited in place.")


def _without_effect(name: str, value: Any) -> Any:
    reason = "nnbox has no use for it."
    return property(
        lambda net: Absent(f"net.{name}", reason) if value is None else value,
        lambda net, _: warn(f"Setting net.{name} has no effect: {reason}"),
    )


class NetworkProperties(PropertyHolder):
    """The properties of a network. `Network` adds the methods."""

    _path = "net"
    # A connection exists exactly where its sub-object does.
    _parts: SubobjectTable
    _outputs: tuple[Output, ...] = ()
    _num_inputs = _num_layers = 0
    _known_samples: tuple[KnownSamples, ...] = ()
    _unfinished_run: dict[str, Any] | None = None  # in a network from a checkpoint: where its training stood
    _errors: Mapping[str, Any] | None = None  # held-out ones, for intervals: see analysis/intervals.py
    _has_links = False  # whether it has ever had a plain wire or a tie, through which any edit may reach any part
    _worked_out: dict[Any, Any]  # see compilation.until_edited

    name = Setting[str, str]("Custom Neural Network", text)
    sampleTime = Setting[float, Number](1, positive)
    adaptFcn = FunctionSetting(ADAPT)
    adaptParam = ParamsSetting[Params]()
    derivFcn = FunctionSetting(DERIVATIVE, "defaultderiv", optional=False)
    divideFcn = FunctionSetting(DIVISION)
    divideParam = ParamsSetting[DivideParam]()
    divideMode = Setting[str, str]("sample", partial(choice, options=DIVIDE_MODES))
    initFcn = FunctionSetting(INIT_NETWORK, "initlay")
    performFcn = FunctionSetting(PERFORMANCE, "mse")
    performParam = ParamsSetting[PerformParam]()
    plotFcns = _PlotsSetting((), partial(function_names, PLOT))
    trainFcn = _TrainerSetting(TRAINERS)
    trainParam = ParamsSetting[TrainParam]()

    biasConnect: View[Connections, ArrayLike] = _connections("biases")
    inputConnect: View[Connections, ArrayLike] = _connections("inputWeights")
    layerConnect: View[Connections, ArrayLike] = _connections("layerWeights")
    outputConnect: View[Connections, ArrayLike] = _connections("outputs")
    inputs: View[InputCell, Never] = _subobjects(InputCell, "inputs")
    layers: View[LayerCell, Never] = _subobjects(LayerCell, "layers")
    outputs: View[OutputCell, Never] = _subobjects(OutputCell, "outputs")
    biases: View[BiasCell, Never] = _subobjects(BiasCell, "biases")
    inputWeights: View[WeightCell, Never] = _subobjects(WeightCell, "inputWeights")
    layerWeights: View[WeightCell, Never] = _subobjects(WeightCell, "layerWeights")
    IW: View[ValueCell, Cell | Sequence[Any]] = _values("inputWeights")
    LW: View[ValueCell, Cell | Sequence[Any]] = _values("layerWeights")
    b: View[ValueCell, Cell | Sequence[Any]] = _values("biases")
    weights: View[NamedWeights, Never] = View(
        NamedWeights, None, 'Set one of its matrices, as in net.weights["W"] = ...'
    )
    efficiency, gradientFcn = _without_effect("efficiency", None), _without_effect("gradientFcn", "")

    targetConnect = property(lambda net: net.outputConnect, _without_effect("targetConnect", None).fset)

    @short_traceback
    def __init__(
        self,
        numInputs: Any = 0,
        numLayers: Any = 0,
        biasConnect: Any = None,
        inputConnect: Any = None,
        layerConnect: Any = None,
        outputConnect: Any = None,
    ) -> None:
        self._parts = SubobjectTable()
        self._worked_out = {}
        super().__init__()
        names = "numInputs", "numLayers", *CONNECTIONS.values()
        values = numInputs, numLayers, biasConnect, inputConnect, layerConnect, outputConnect
        for name, value in zip(names, values, strict=True):
            if not omitted(value):
                setattr(self, name, value)

    @property
    def numInputs(self) -> int:
        """The number of input vectors, not of their elements."""
        return self._num_inputs

    @numInputs.setter
    def numInputs(self, value: Number) -> None:
        before, self._num_inputs = self._num_inputs, whole(value, "net.numInputs", high=MOST_LAYERS)
        self._fill_cell("inputs", before)
        for index in range(before, self._num_inputs) if before else ():  # a new input is processed as the last one
            self._parts[Key("inputs", index)]._take_process_list(self._parts[Key("inputs", before - 1)])

    @property
    def numLayers(self) -> int:
        """The number of layers."""
        return self._num_layers

    @numLayers.setter
    def numLayers(self, value: Number) -> None:
        before, self._num_layers = self._num_layers, whole(value, "net.numLayers", high=MOST_LAYERS)
        self._fill_cell("layers", before)

    @property
    def numOutputs(self) -> int:
        """It follows outputConnect."""
        return len(self._outputs)

    @property
    def numInputDelays(self) -> int:
        """It follows the delays of inputWeights: the longest of them."""
        return max((max(weight.delays) for weight in subobjects(self, "inputWeights")), default=0)

    @property
    def numLayerDelays(self) -> int:
        """It follows the delays of layerWeights: the longest of them."""
        return max((max(weight.delays) for weight in subobjects(self, "layerWeights")), default=0)

    @property
    def numFeedbackDelays(self) -> int:
        """It follows the delays: the longest with which a layer or an output is read, were the loop closed."""
        opened = [(w, w.source.fed_back_output) for w in subobjects(self, "inputWeights")]
        return max([self.numLayerDelays, *(max(w.delays) + out.feedbackDelay for w, out in opened if out)])

    @property
    def numWeightElements(self) -> int:
        """It follows the sizes and connections: the number of weights and biases."""
        return sum(part._value.size for part in weights_and_biases(self))

    @property
    def input(self) -> Input:
        """It stands for the only entry of inputs."""
        return self._only("input", inputs_of(self))

    @property
    def output(self) -> Output:
        """It stands for the only entry of outputs."""
        return self._only("output", list(self._outputs))

    @property
    def plotParams(self) -> list[Params]:
        """It follows plotFcns. The plots take their options as keywords when you call them."""
        return [Params(PLOT, name) for name in self.plotFcns]

    def _only(self, noun: str, parts: list[Any]) -> Any:
        if len(parts) != 1:
            raise UnknownNameError(f"net.{noun} needs one {noun}, not {counted(len(parts), noun)}. Index net.{noun}s.")
        return parts[0]

    def _cell_shape(self, cell: str) -> Shape:
        inputs, layers = self._num_inputs, self._num_layers
        if cell in ("layers", "biases"):
            return layers, 1
        return {"inputs": (inputs, 1), "outputs": (1, layers), "inputWeights": (layers, inputs)}.get(
            cell, (layers,) * 2
        )

    def _connect(self, key: Key, on: bool = True) -> None:
        if on == (key in self._parts):
            return
        self._parts.put(key, SUBOBJECT_TYPES[key.cell](self, key) if on else None)
        if key.cell == "outputs":
            k = bisect_left(self._outputs, key, key=attrgetter("key"))
            earlier, later = self._outputs[:k], self._outputs[k:]
            self._outputs = (*earlier, self._parts[key], *later) if on else earlier + later[1:]

    def _fill_cell(self, cell: str, count_before: int) -> None:
        """After a count has changed: add the new inputs or layers, or drop what now lies outside its cell."""
        count = self._cell_shape(cell)[0]
        for index in range(count_before, count):
            self._connect(Key(cell, index))
        if count < count_before:
            with self._editing():
                for key in list(self._parts):
                    rows, columns = self._cell_shape(key.cell)
                    self._connect(key, key.row < rows and key.column < columns)

    def _set_feedback(self, output: Output, mode: str) -> None:
        feedback.set_mode(self, output, mode)

    @contextmanager
    def _all_or_nothing(self, affected: Iterable[Subobject] | None = None) -> Iterator[list[tuple[Key, Any]]]:
        """Undo whatever the block has changed, if it fails. It may edit the `affected` sub-objects: by default, all."""
        owners = self, *(self._parts.values() if affected is None else affected)
        before = [(owner, vars(owner).copy()) for owner in owners]
        try:
            with self._parts.transaction() as changes:
                yield changes
        except BaseException:
            for owner, state in before:
                vars(owner).clear()
                vars(owner).update(state)
            raise

    @contextmanager
    def _editing(self, affected: Callable[[], Iterable[Subobject]] | None = None) -> Iterator[None]:
        """A change of settings. The new sub-objects then follow it, and the `affected` ones: by default, all."""
        affected = self._parts.values if self._has_links or not affected else affected
        with self._all_or_nothing(affected()) as changes:
            self._worked_out = {}  # its copies keep the old one, which must learn nothing of a half-made change
            yield
            if self._has_links:
                affected = self._parts.values
                mend_ties(self)
                spread_sizes(self)
            added = [self._parts[key] for key, _ in changes if key in self._parts]
            for part in [*affected(), *added]:
                part._follow()
            self._worked_out = {}

    def _assigning(self) -> AbstractContextManager[None]:
        # Few of the network's own properties reach an existing sub-object, and their setters see to that.
        return self._editing(lambda: ())

    def _params_changed(self) -> None:
        self._worked_out = {}  # no sub-object depends on the network's own parameters

    @public
    def copy(self: Net) -> Net:
        """An independent copy. In Python, `net2 = net` is only a second name for the same network.

        >>> net = nn.feedforwardnet(10)
        >>> other = net.copy()
        >>> other.layers[0].size = 3
        >>> net.layers[0].size
        10
        """
        twin = self._twin()
        parts = self._parts.copied(lambda part: part._copy_into(twin))
        if self._has_links:
            redirect_ties({part: parts[key] for key, part in self._parts.items()})
        vars(twin).update(_parts=parts, _outputs=tuple([parts[output._key] for output in self._outputs]))
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        return summary(self)


def network_of(value: Any) -> Any:
    """Return the argument, or raise if it is not a network."""
    if not isinstance(value, NetworkProperties):
        explanation = getattr(value, "instead_of_a_network", None)
        raise NNBoxError(explanation or f"The first argument must be a network, not a {type(value).__name__}.")
    return value


def all_or_nothing(net: NetworkProperties) -> AbstractContextManager[object]:
    """A block whose changes to the network are undone if it fails."""
    return net._all_or_nothing()


def kept_errors(net: NetworkProperties) -> Mapping[str, Any] | None:
    return net._errors


def set_kept_errors(net: NetworkProperties, errors: Mapping[str, Any]) -> None:
    net._errors = errors


def swap_unfinished_run(net: NetworkProperties, run: dict[str, Any] | None) -> dict[str, Any] | None:
    """Give the network the state of a run to resume, or None. Returns the one that it had."""
    earlier, net._unfinished_run = net._unfinished_run, run
    return earlier


def switch_trainer(net: NetworkProperties, name: str) -> None:
    """Set trainFcn, and keep those of the user's parameters that the new trainer has too."""
    chosen = assigned(net.trainParam)
    NetworkProperties._settings["trainFcn"].restore(net, TRAINERS.name_of(name, "trainFcn"))
    net.trainParam = {key: value for key, value in chosen.items() if key in net.trainParam}


def without_bounds(net: Net) -> Net:
    """A copy that can hold any values, such as those of a gradient."""
    net = net.copy()
    for part in weights_and_biases(net):
        if part.is_bounded:
            part.bounds = None
    return net
