"""MATLAB's functions on a network. Each returns a changed copy, and leaves its argument alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, overload

from numpy.typing import ArrayLike

from nnbox.api.autoencoder import Autoencoder
from nnbox.api.network import CallbackArgument, Network
from nnbox.base.arguments import Array, Switch, choice
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import FileFormatError, NNBoxError, UnknownNameError
from nnbox.base.files import PathLike, user_path
from nnbox.base.params import Struct
from nnbox.data.cells import Cell, SameForm
from nnbox.data.tables import Table
from nnbox.model.document import check_functions, check_keys, from_document
from nnbox.model.properties import network_of
from nnbox.model.simulation import Activations, Simulation, layer_signals
from nnbox.model.tables import arrays_for, inputs_for
from nnbox.storage.archive import blaming, read
from nnbox.training.checks import learns_from_targets
from nnbox.training.diagnosis import diagnosis_of
from nnbox.training.findings import Findings
from nnbox.training.record import TrainingRecord
from nnbox.training.samples import Data


def copy_of(net: Any) -> Network:
    return network_of(net).copy()


class NotANetwork:
    """Mixed into a result that holds a network, for whoever keeps the whole result as `net`, as MATLAB allows."""

    instead_of_a_network: str

    if not TYPE_CHECKING:  # checkers then report the mistake themselves

        @short_traceback
        def __getattr__(self, name: str) -> Any:
            raise AttributeError(name) if name.startswith("_") else UnknownNameError(self.instead_of_a_network)

        @short_traceback
        def __setattr__(self, name: str, value: Any) -> None:
            raise UnknownNameError(self.instead_of_a_network)

        @short_traceback
        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            raise NNBoxError(self.instead_of_a_network)


class _Trained(NamedTuple):
    net: Network
    tr: TrainingRecord


class Trained(NotANetwork, _Trained):
    instead_of_a_network = (
        "This is the pair (net, tr) that nn.train returns, not a network. "
        "Write `net, tr = nn.train(...)` in place of `net = nn.train(...)`."
    )

    def __repr__(self) -> str:
        return (
            f"(net, tr) after {self.tr.num_epochs} epochs of {self.tr.trainFcn}: {self.tr.stop}\n"
            "nn.train leaves its argument unchanged. To keep the trained network, write net, tr = nn.train(...)."
        )

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self) -> Iterator[Network | TrainingRecord]: ...


class _Adapted(NamedTuple, Generic[SameForm]):
    net: Network
    Y: SameForm
    E: SameForm
    Xf: Cell
    Af: Cell
    ar: Struct


class Adapted(NotANetwork, _Adapted[SameForm]):
    instead_of_a_network = (
        "This is the tuple (net, Y, E, Xf, Af, ar) that nn.adapt returns, not a network. "
        "Write `net, Y, E, *_ = nn.adapt(...)` in place of `net = nn.adapt(...)`."
    )

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self: Any) -> Iterator[Network | SameForm | Cell | Struct]: ...


def configure(net: Network, x: Any = None, t: Any = None, i: Any = None, *, seed: Any = None) -> Network:
    """Take the input and output sizes, ranges and processing from data, then initialise.

    Weights with no initFcn, as in a bare `network`, keep their values where their shape holds and are otherwise 0.
    The other forms are `(net, x)`, `(net, "inputs", x, i)` and `(net, "outputs", t, i)`.

    >>> net = nn.configure(nn.feedforwardnet(10), *nn.bodyfat_dataset())
    >>> net.IW[0, 0].shape
    (10, 13)
    """
    return copy_of(net).configure(x, t, i, seed=seed)


def unconfigure(net: Network, side: str | None = None, i: Any = None) -> Network:
    """Return the input and output sizes to 0, or only those of `(net, "inputs", i)` or `(net, "outputs", i)`.

    >>> nn.unconfigure(nn.newp([[0, 1], [0, 1]], 1)).inputs[0].size
    0
    """
    return copy_of(net).unconfigure(side, i)


def init(net: Network, *, seed: Any = None) -> Network:
    """Draw new starting weights and biases. Those with no initFcn are uniform on (-1, 1); frozen ones stay.

    >>> net = nn.configure(nn.network(1, 1, [0], [1], [0], [1]), [1, 2], [3, 4])
    >>> net.IW[0], nn.init(net, seed=0).IW[0].round(4)
    (array([[0.]]), array([[0.6294]]))
    """
    return copy_of(net).init(seed=seed)


def revert(net: Network) -> Network:
    """Go back to the weights and biases of the last `init` or `configure`.

    >>> net = nn.configure(nn.fitnet(3), *nn.simplefit_dataset())
    >>> np.array_equal(nn.getwb(nn.revert(nn.setwb(net, np.zeros(10)))), nn.getwb(net))
    True
    """
    return copy_of(net).revert()


@overload
def sim(net: Network, X: Table, *, states: Literal[False] = False, **options: Any) -> Any: ...
@overload
def sim(
    net: Network, X: SameForm, Xi: Any = None, Ai: Any = None, *, states: Literal[False] = False, **options: Any
) -> SameForm: ...
@overload
def sim(
    net: Network, X: SameForm, Xi: Any = None, Ai: Any = None, *, states: Literal[True], **options: Any
) -> Simulation[SameForm]: ...
@overload
def sim(
    net: Network, X: Sequence[Cell], Xi: Any = None, Ai: Any = None, *, states: Literal[False] = False, **options: Any
) -> Cell: ...
@overload
def sim(
    net: Network, X: Sequence[Cell], Xi: Any = None, Ai: Any = None, *, states: Literal[True], **options: Any
) -> Simulation[Cell]: ...
@overload
def sim(
    net: Network,
    X: ArrayLike | None = None,
    Xi: Any = None,
    Ai: Any = None,
    *,
    states: Literal[False] = False,
    **options: Any,
) -> Array: ...
@overload
def sim(
    net: Network, X: ArrayLike | None = None, Xi: Any = None, Ai: Any = None, *, states: Literal[True], **options: Any
) -> Simulation[Array]: ...
@overload
def sim(net: Network, X: Any = None, Xi: Any = None, Ai: Any = None, *, states: Switch, **options: Any) -> Any: ...
def sim(net: Network, X: Any = None, Xi: Any = None, Ai: Any = None, *, states: Any = False, **options: Any) -> Any:
    """The outputs for inputs X, in the form that X has: a matrix, a list of matrices, a Cell or a table.

    Xi and Ai are the initial input and layer states, oldest first; they default to zeros. With `states=True`
    the result is `Y, Xf, Af`, whose final states continue the run.

    >>> net = nn.newlin([[0, 5]], 1, [0, 1])
    >>> net.IW[0, 0] = [1, 2]
    >>> nn.sim(net, nn.con2seq([1, 2, 3, 4]))
    1x4 cell array
      [1]   [4]   [7]   [10]
    """
    return network_of(net).sim(X, Xi, Ai, states=states, **options)


@overload
def activations(net: Network, X: Cell, Xi: Any = None, Ai: Any = None) -> Activations[Cell]: ...
@overload
def activations(net: Network, X: ArrayLike, Xi: Any = None, Ai: Any = None) -> Activations[list[Array]]: ...
def activations(net: Network, X: Any, Xi: Any = None, Ai: Any = None) -> Activations[Any]:
    """Every layer's net input `n` and activation `a`: lists with a matrix for each layer, or Cells for a Cell.

    The result unpacks as `n, a`. It also has `p`, each input after its processing.

    >>> x, t = nn.simplefit_dataset()
    >>> n, a = nn.activations(nn.configure(nn.fitnet(3), x, t), x)
    >>> a[0].shape, np.allclose(a[0], nn.tansig(n[0]))
    ((3, 94), True)
    """
    return layer_signals(net := network_of(net), inputs_for(net, X), Xi, Ai)


def train(
    net: Network,
    X: Any = None,
    T: Any = None,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
    *old_form: object,
    seed: Any = None,
    adjust: Switch = True,
    callback: Callable[[CallbackArgument], object] | None = None,
    **options: Any,
) -> Trained:
    """Train by `net.trainFcn` and `net.trainParam`, and return `net, tr`: the best network, and the record.

    A network with a size of 0 is configured first. Ctrl-C ends training and still returns the best so far.

    Args:
        net: The network, which is left as it is.
        X: Inputs, one sample per column: a matrix, a list with one matrix for each input, or a Cell of time steps.
            A table has one sample per row, and the network keeps its columns' names.
        T: Targets, in the same way, or the names of columns. What `readTable` returns brings its own.
            NaN drops single elements. A map or a competitive layer takes none.
        Xi: Initial input states.
        Ai: Initial layer states.
        EW: Error weights, which broadcast over the targets.
        seed: Use a private random stream in place of the shared one.
        adjust: False turns the safeguards off, and gives MATLAB's run. `tr.adjustments` lists what they did.
        callback: Called after each epoch with its `epoch`, `perf`, `vperf`, `net`, `tr` and so on.
            Returning True stops training.
        **options: `precision="single"` computes in float32. `checkpointFile=path` saves the run every
            `checkpointDelay` seconds (60). `useParallel=client` spreads the samples over a Dask cluster.

    >>> nn.rng(0)
    >>> net = nn.feedforwardnet(10)
    >>> net.trainParam.showWindow = False
    >>> net, tr = nn.train(net, *nn.bodyfat_dataset())
    >>> tr.stop, tr.best_epoch, round(tr.best_vperf, 4)
    ('Validation stop.', 9, 26.6393)
    """
    net = copy_of(net)
    return Trained(net, net.train(X, T, Xi, Ai, EW, *old_form, seed=seed, adjust=adjust, callback=callback, **options))


def diagnose(
    net: Network,
    x: Any,
    t: Any = None,
    tr: TrainingRecord | None = None,
    *,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
) -> Findings:
    """What is wrong with a network on this data: a list of findings, each with its `kind`, `measurement` and `fix`.

    It looks for saturated, dead and idle layers, targets out of reach, and outputs no better than their mean. With
    the record `tr`, it also finds overfitting and too few epochs. The list is empty where all is well.
    A network that learns without targets needs no `t`, and is searched for neurons that win no sample.

    >>> x, t = nn.simplefit_dataset()
    >>> net = nn.newff([[0, 1]], [5, 1], ["tansig", "purelin"])
    >>> [finding.kind for finding in nn.diagnose(net, 1000 * x + 100, t)]
    ['saturated', 'no better than the mean']
    """
    return diagnosis_of(net := network_of(net), Data(*arrays_for(net, x, t, learns_from_targets(net)), Xi, Ai, EW), tr)


@overload
def adapt(
    net: Network, X: Any, T: SameForm, Xi: Any = None, Ai: Any = None, EW: Any = None, *, adjust: Switch = True
) -> Adapted[SameForm]: ...
@overload
def adapt(
    net: Network, X: Any, T: ArrayLike, Xi: Any = None, Ai: Any = None, EW: Any = None, *, adjust: Switch = True
) -> Adapted[Array]: ...
@overload
def adapt(
    net: Network, X: Any, T: None = None, Xi: Any = None, Ai: Any = None, EW: Any = None, *, adjust: Switch = True
) -> Adapted[Any]: ...
def adapt(
    net: Network, X: Any, T: Any = None, Xi: Any = None, Ai: Any = None, EW: Any = None, *, adjust: Switch = True
) -> Adapted[Any]:
    """Make one pass with each weight's learnFcn, and return `net, Y, E, Xf, Af, ar`.

    The weights change after every time step, so a sequence learns step by step and a matrix makes one change.
    Y and E are from before each change. Rules such as learnk need no targets.
    `net.adaptParam.passes` repeats the pass, and Y and E are then those of the last. The rules keep their state
    from call to call. `ar.adjustments` lists what the safeguards did, and `adjust=False` turns them off.

    >>> P, T = nn.con2seq([[1, 2, 2, 3], [2, 1, 3, 1]]), nn.con2seq([4, 5, 7, 7])
    >>> net, Y, E, *_ = nn.adapt(nn.linearlayer(0, 0.1), P, T)
    >>> net.IW[0, 0]
    array([[1.56, 1.52]])
    """
    net = copy_of(net)
    return Adapted(net, *net.adapt(X, T, Xi, Ai, EW, adjust=adjust))


def perform(net: Network, t: Any, y: Any, ew: Any = None) -> float:
    """The performance of outputs y against targets t, by the network's performFcn and performParam.

    >>> nn.perform(nn.fitnet(), [1, 2, 3], [1, 2, 6])
    3.0
    """
    return network_of(net).perform(t, y, ew)


def load(path: PathLike) -> Network | Any:
    """The network or training record that `nn.save` wrote. Loading never runs code from the file.

    Define any transfer function of your own before you load a network that uses it. For MATLAB's files, see `loadmat`.

    >>> nn.save(nn.patternnet(7), "classes.nnbox")
    >>> nn.load("classes.nnbox").layers[0].size
    7
    """
    with user_path(path).open("rb") as file:
        if file.read(6) == b"MATLAB":
            raise FileFormatError(f"{path} is a MATLAB file. Open it with nn.loadmat, which gives its variables.")
        document = read(file, str(path))
    with blaming(str(path)):
        if isinstance(document.get("record"), TrainingRecord):
            return document["record"]
        if not isinstance(document.get("network"), dict):
            raise NNBoxError("It holds neither a network nor a training record.")
        saved = document["network"]
        # Formats 1 and 2 do not name the class.
        guess = "Autoencoder" if saved.get("performFcn") == "msesparse" and len(saved["layers"]) == 2 else "Network"
        kind = choice(saved.pop("class", guess), "class", ("Network", "Autoencoder"))
        net = from_document(Autoencoder if kind == "Autoencoder" else Network, saved)
        check_keys(net, saved)
    try:
        check_functions(net)
    except UnknownNameError as error:
        raise FileFormatError(f"The network in {path} needs a function that is not defined yet. {error}") from None
    return net
