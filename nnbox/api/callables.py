"""The registered functions as plain callables, with MATLAB's arguments."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.api.processing_forms import apply_or_reverse, frame_in
from nnbox.api.publishing import _with_queries, published, read_parameters
from nnbox.api.rule_arguments import RULE_ARGUMENTS, rule_inputs
from nnbox.api.trainer_help import trainer_help
from nnbox.api.verbs import Trained, copy_of
from nnbox.base.arguments import Array, given, matrix, omitted, whole
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Params, Struct
from nnbox.base.stream import stream_for
from nnbox.data.arrays import getsamples
from nnbox.data.cells import Cell, SameForm, locate
from nnbox.data.columns import flat, row_ranges
from nnbox.data.signals import read
from nnbox.data.slicing import gettimesteps
from nnbox.data.tables import Columns, Table, matrix_of
from nnbox.functions.division import DIVISION, Division
from nnbox.functions.initial import INIT, MatrixInfo
from nnbox.functions.learning import LEARN
from nnbox.functions.performance import PERFORMANCE
from nnbox.functions.processing import PROCESSING
from nnbox.model.initialisation import initialise
from nnbox.model.properties import NetworkProperties, network_of, switch_trainer
from nnbox.model.structure import weights_and_biases
from nnbox.optim.problem import TRAINERS
from nnbox.training.performance import performance


def _performance(name: str) -> Callable[..., float]:
    @published(PERFORMANCE, name)
    def measure(*arguments: Any, ew: Any = None, **named: Any) -> float:
        """Call it as `{name}(net, t, y, ew)`, `{name}(t, y)` or, with the errors alone, `{name}(e)`.
        Parameters: {parameters}.

        >>> nn.{name}([[1, 0]], [[0.8, 0.4]]) > nn.{name}([[1, 0]], [[0.9, 0.1]])
        True
        """
        net, data, parameters = None, arguments, Params(PERFORMANCE, name)
        if arguments and callable(arguments[0]):
            net, data = network_of(arguments[0]), arguments[1:]
        elif len(arguments) > 2 and omitted(arguments[0]):  # MATLAB's [] in place of the network
            data = arguments[1:]
        parameters.update({key: net.performParam[key] for key in parameters if net and key in net.performParam} | named)
        if len(data) == 1 and name != "crossentropy":
            errors = read(e := matrix_of(data[0], is_target=True)[0], "e")
            data = e, errors.like([np.zeros(array.shape) for array in errors.arrays])
        if len(data) not in (2, 3):
            raise NNBoxError(f"Call {name}(net, t, y), with error weights after y and parameters as keywords.")
        return performance(net, name, parameters, *(*data, ew)[:3])

    return measure


mse, sse, mae, sae, crossentropy = map(_performance, ("mse", "sse", "mae", "sae", "crossentropy"))


def msesparse(net: Network, t: ArrayLike, y: ArrayLike, ew: ArrayLike | None = None, **parameters: float) -> float:
    """An autoencoder's cost for its inputs t and its outputs y: squared errors, weight decay and sparsity.

    That is `sum(e**2) / (2 * Q) + L2WeightRegularization * sum(W**2) / 2 + sparsityRegularization * sum(KL)`, where
    KL is the divergence of each hidden neuron's mean activation from `sparsity`.

    >>> x, _ = nn.iris_dataset()
    >>> autoenc = nn.trainAutoencoder(x, 2, MaxEpochs=5, ShowProgressWindow=False)
    >>> nn.msesparse(autoenc, x, autoenc(x)) > nn.msesparse(autoenc, x, autoenc(x), sparsityRegularization=0)
    True
    """
    return _performance("msesparse")(net, t, y, ew=ew, **parameters)


class Parts(NamedTuple):
    trainV: Any
    valV: Any
    testV: Any


class PartsAndIndices(NamedTuple):
    trainV: Any
    valV: Any
    testV: Any
    trainInd: Array
    valInd: Array
    testInd: Array


def _division(name: str, example: str = "10, 0.6, 0.2, 0.2") -> Callable[..., Any]:
    @published(DIVISION, name, f"\n\n>>> len(nn.{name}({example}).trainInd)\n6")
    def divide(Q: Any, *values: Any, **named: Any) -> Division | Parts | PartsAndIndices:
        """`trainInd, valInd, testInd = {name}(Q, ...)` divides the indices 0 to Q - 1. Parameters: {parameters}.

        With data in place of Q, as in older MATLAB, its three parts come first. From `divideind` they come alone.
        """
        if not isinstance(Q, Cell | Table) and np.size(Q) == 1:
            return DIVISION[name].run(whole(Q, "Q"), stream_for(None), **read_parameters(DIVISION, name, values, named))
        data = read(matrix_of(Q)[0], "The data")
        pick, count = (gettimesteps, data.steps) if data.samples == 1 < data.steps else (getsamples, data.samples)
        indices = divide(count, *values, **named)
        parts = [pick(Q, each) for each in indices]
        return Parts(*parts) if name == "divideind" else PartsAndIndices(*parts, *indices)

    return divide


dividerand, divideblock, divideint = map(_division, ("dividerand", "divideblock", "divideint"))
divideind, dividetrain = _division("divideind", "8, range(6), [6], [7]"), _division("dividetrain", "6")


class Processed(NamedTuple, Generic[SameForm]):
    y: SameForm
    settings: Struct


class _ApplyOrReverse(Protocol):
    @overload
    def __call__(self, data: SameForm, settings: Mapping[str, Any], /) -> SameForm: ...
    @overload
    def __call__(self, data: ArrayLike, settings: Mapping[str, Any], /) -> Array: ...


class ProcessingCallable(Protocol):
    """The ways to call `mapminmax` and its kin, declared for editors."""

    apply: _ApplyOrReverse
    reverse: _ApplyOrReverse

    @overload
    def __call__(self, x: Literal["apply", "reverse"], data: SameForm, settings: Mapping[str, Any], /) -> SameForm: ...
    @overload
    def __call__(self, x: Literal["apply", "reverse"], data: ArrayLike, settings: Mapping[str, Any], /) -> Array: ...
    @overload
    def __call__(self, x: Cell, *values: Any, **named: Any) -> Processed[Cell]: ...
    @overload
    def __call__(self, x: ArrayLike, *values: Any, **named: Any) -> Processed[Array]: ...


def _processing(name: str) -> ProcessingCallable:
    @published(PROCESSING, name)
    def process(x: Any, *values: Any, **named: Any) -> Any:
        """`y, settings = {name}(x, ...)` fits and applies it, row by row. Parameters: {parameters}.
        `{name}("apply", x, settings)` repeats that on other data, and `{name}("reverse", y, settings)` undoes it.
        A table is processed column by column, and gives a DataFrame.

        >>> y, settings = nn.{name}([[1, 2, 4], [3, 2, 2]])
        >>> nn.{name}("reverse", y, settings)[0].round(9)
        array([1., 2., 4.])
        """
        if not isinstance(x, str):
            columns = None if (frame := frame_in(x)) is None else Columns.of_numbers(map(str, frame.columns))
            signals = read(columns.encode(frame) if columns else x, "x", [0])
            if not signals.steps * signals.samples:
                raise NNBoxError(f"{name} needs at least one sample.")
            settings = PROCESSING[name].run(flat(signals.arrays[0]), **read_parameters(PROCESSING, name, values, named))
            settings = Struct(settings, xnames=list(columns.names)) if columns else settings
            return Processed(apply_or_reverse(settings, name, "apply", x), settings)
        if x not in ("apply", "reverse") or len(values) != 2 or named:
            raise NNBoxError(f'Call {name}(x), {name}("apply", x, settings) or {name}("reverse", y, settings).')
        return apply_or_reverse(values[1], name, x, values[0])

    vars(process).update({way: short_traceback(partial(process, way)) for way in ("apply", "reverse")})
    return process


globals().update({function.name: _processing(function.name) for function in PROCESSING})


def _initialiser(name: str) -> Callable[..., Array]:
    @published(INIT, name)
    def draw(S: int, R: Any = 1, **named: Any) -> Array:
        """`{name}(S, R)` is an S x R matrix. R may also be the R inputs' ranges, or their data.
        Parameters: {parameters}.

        >>> nn.{name}(2, [[0, 1], [0, 1], [-2, 2]]).shape
        (2, 3)
        """
        ranges = matrix(R, "R") if np.ndim(R) else np.tile([-1.0, 1.0], (whole(R, "R", low=1), 1))
        if ranges.shape[1] != 2:
            ranges = row_ranges(ranges)
        block = MatrixInfo((whole(S, "S"), len(ranges)), len(ranges), ranges)
        return INIT[name].run(block, stream_for(None), **read_parameters(INIT, name, (), named))

    return draw


initzero, midpoint, initcon, initlvq = map(_initialiser, ("initzero", "midpoint", "initcon", "initlvq"))
randsmall, randnr, randnc = map(_initialiser, ("randsmall", "randnr", "randnc"))
initglorot, inithe, initnormal, inituniform = map(_initialiser, ("initglorot", "inithe", "initnormal", "inituniform"))


def initsompc(P: ArrayLike, positions: ArrayLike) -> Array:
    """The weights of a map with these neuron positions, spread flat along the principal axes of the samples P.

    >>> nn.initsompc(nn.iris_dataset()[0], nn.hextop([3, 2])).shape
    (6, 4)
    """
    p, places, function = matrix(P, "P"), matrix(positions, "positions"), INIT["initsompc"]
    assert function.summarise
    return function.run(
        MatrixInfo((places.shape[1], len(p)), len(p), row_ranges(p), places, function.summarise(p)), None
    )


def _init_layer(net: NetworkProperties, i: int, method: str) -> Network:
    net = copy_of(net)
    layer = net.layers[locate(i, net.layers.shape, "net.layers")]
    usual, layer.initFcn = layer.initFcn, method
    initialise(net, stream_for(None), only={part.key for part in weights_and_biases(net) if part.layer is layer})
    layer.initFcn = usual
    return net


def initnw(net: Network, i: int) -> Network:
    """The network with layer i initialised by the Nguyen-Widrow method.

    >>> net = nn.initnw(nn.newff([[-1, 1]], [3, 1]), 0)
    >>> abs(net.IW[0, 0]).ravel()
    array([4.2, 4.2, 4.2])
    """
    return _init_layer(net, i, "initnw")


def initwb(net: Network, i: int) -> Network:
    """The network with each weight and bias of layer i initialised by its own initFcn.

    >>> nn.initwb(nn.setwb(nn.newp([[0, 1]], 1), [1, 2]), 0).IW[0, 0]
    array([[0.]])
    """
    return _init_layer(net, i, "initwb")


def initlay(net: Network) -> Network:
    """The network with each layer initialised by its own initFcn, which is what `init` does.

    >>> nn.initlay(nn.setwb(nn.newp([[0, 1]], 1), [1, 2])).b[0]
    array([[0.]])
    """
    return copy_of(net).init()


def _rule(name: str) -> Callable[..., Array]:
    reads = LEARN[name].reads
    samples = {"W": "[[1]]", "P": "[[2]]", "N": "[[-1]]", "D": "[[0]]"}
    example = ", ".join(f"{key}={samples.get(key, '[[1]]')}" for key in reads)

    @published(LEARN, name, f"\nIt reads {', '.join(reads)}.\n\n>>> nn.{name}({example}).shape\n(1, 1)")
    def change(*arguments: Any, **named: Any) -> Array:
        """`dW = {name}(W, P, Z, N, A, T, E, gW, gA, D, LP, LS)`, as in MATLAB, where gW and gA point downhill and LP
        holds the parameters. LS is the last dW, or for a map the number of steps so far. Give those that the rule
        reads, in order or by name. Parameters: {parameters}. `{name}("pdefaults")` gives them as an LP.
        """
        if len(arguments) > len(RULE_ARGUMENTS) or any(isinstance(argument, str) for argument in arguments):
            raise NNBoxError(
                f"{name} takes the matrices ({', '.join(RULE_ARGUMENTS)}), and its parameters as keywords.",
                f'{name}("pdefaults") lists those.',
            )
        values = dict(zip(RULE_ARGUMENTS, arguments, strict=False))
        values |= {key: named.pop(key) for key in RULE_ARGUMENTS if key in named}
        if any(omitted(values.get(key)) for key in reads):
            raise NNBoxError(f"{name} needs {' and '.join(reads)}.")
        parameters = read_parameters(LEARN, name, (given(values.get("LP"), {}),), named)
        return LEARN[name].change(rule_inputs(reads, values), **parameters)

    return change


learnp, learnpn, learnwh, learngd, learngdm = map(_rule, ("learnp", "learnpn", "learnwh", "learngd", "learngdm"))
learnh, learnhd, learnis, learnos = map(_rule, ("learnh", "learnhd", "learnis", "learnos"))
learnk, learncon, learnsom, learnsomb = map(_rule, ("learnk", "learncon", "learnsom", "learnsomb"))
learnlv1, learnlv2 = map(_rule, ("learnlv1", "learnlv2"))


def _trainer(name: str) -> Callable[..., Trained]:
    def train_by(net: Network, *data: Any, **options: Any) -> Trained:
        """Choose it with `net.trainFcn = "{name}"`, or call `net, tr = {name}(net, x, t)`.

        Its `trainParam`, with the defaults:
        {parameters}

        >>> net = {network}
        >>> net.trainParam.update({"epochs": 2, "showWindow": False})
        >>> nn.{name}(net, {data}).tr.num_epochs
        2
        """
        net = copy_of(net)
        if net.trainFcn != name:
            switch_trainer(net, name)
        return Trained(net, net.train(*data, **options))

    train_by.__name__ = train_by.__qualname__ = name
    network, data = f'nn.fitnet(3, "{name}")', "*nn.simplefit_dataset()"
    if not TRAINERS[name].takes_targets:
        network, data = "nn.competlayer(3)", "nn.iris_dataset()[0]"
    train_by.__doc__ = trainer_help(
        name, (train_by.__doc__ or "").replace("{network}", network).replace("{data}", data)
    )
    return _with_queries(TRAINERS, name, train_by)


globals().update({function.name: _trainer(function.name) for function in TRAINERS if function.is_built_in})

# Editors know only the names that are written out.
# Generated from here on: run docs/scripts/declarations.py.
if TYPE_CHECKING:
    fillunknowns = fixunknowns = lvqoutputs = mapminmax = mapstd = processpca = removeconstantrows = _processing("")
    removerows = _processing("")
    trainadam = trainb = trainbfg = trainbr = trainbu = trainbuwb = trainc = traincgb = traincgf = _trainer("")
    traincgp = traingd = traingda = traingdm = traingdx = trainlm = trainoss = trainr = trainrp = trainru = _trainer("")
    trains = trainscg = trainsgd = _trainer("")
