"""Numbers from inside a network, in the user's units: its derivatives, and which inputs matter."""

from typing import TYPE_CHECKING, Any, Generic, NamedTuple, overload

from numpy.typing import ArrayLike

from nnbox.analysis.derivatives import input_jacobian, performance_derivatives
from nnbox.analysis.influence import permutation_importance
from nnbox.api.network import Network
from nnbox.api.weight_vector import chosen_weights
from nnbox.base.arguments import Array, Switch, omitted
from nnbox.base.errors import NNBoxError
from nnbox.base.stream import stream_for
from nnbox.data.cells import EMPTY, Cell, SameForm
from nnbox.model.properties import network_of
from nnbox.model.structure import inputs_of
from nnbox.model.tables import arrays_for, columns_of, sides_for
from nnbox.training.samples import Data

if TYPE_CHECKING:
    import pandas as pd


class Gradient(NamedTuple, Generic[SameForm]):
    """The derivatives of the performance `perf`."""

    IW: Cell
    LW: Cell
    b: Cell
    wb: Array
    sensitivities: SameForm  # in each layer's net input n
    da: SameForm  # in each layer's activation a
    perf: float


def _with_targets(function: str, data: Data) -> Data:
    if omitted(data.t):
        raise NNBoxError(f"{function} measures the performance, so it needs targets: nn.{function}(net, x, t).")
    return data


@overload
def gradient(
    net: Network, x: Cell, t: Any, Xi: Any = None, Ai: Any = None, EW: Any = None, *, free: Switch = False
) -> Gradient[Cell]: ...
@overload
def gradient(
    net: Network, x: ArrayLike, t: Any, Xi: Any = None, Ai: Any = None, EW: Any = None, *, free: Switch = False
) -> Gradient[list[Array]]: ...
def gradient(
    net: Network, x: Any, t: Any = None, Xi: Any = None, Ai: Any = None, EW: Any = None, *, free: Switch = False
) -> Gradient[Any]:
    """The derivative of `nn.perform(net, t, net(x, Xi, Ai), EW)`, over all samples and through every delay.

    The result has the cells `IW`, `LW` and `b`, shaped like the network's, and `wb` in the order of `getwb`. Frozen
    weights are included, but `free=True` leaves them out of `wb`. For each layer and sample, `sensitivities` is the
    derivative in the net input, and `da` in the activation. `perf` is the performance itself.

    It points uphill, whereas MATLAB's `defaultderiv("dperf_dwb", ...)` points downhill.

    >>> net = nn.setwb(nn.newlin([[0, 5]], 1), [0, 1])
    >>> g = nn.gradient(net, [[2]], [[5]])
    >>> g.perf, g.IW[0, 0], g.b[0], g.sensitivities[0]
    (9.0, array([[-12.]]), array([[-6.]]), array([[-6.]]))
    """
    chosen = chosen_weights(net := network_of(net), free)
    found = performance_derivatives(net, _with_targets("gradient", Data(*arrays_for(net, x, t), Xi, Ai, EW)))
    layers = range(net.numLayers)
    IW, LW, b = (
        Cell.from_matrices([[found.matrices.get((cell, i, j), EMPTY) for j in range(columns)] for i in layers])
        for cell, columns in (("inputWeights", net.numInputs), ("layerWeights", net.numLayers), ("biases", 1))
    )
    return Gradient(IW, LW, b, found.wb[chosen], found.dn, found.da, found.perf)


def inputJacobian(net: Network, x: Any) -> Array:
    """The derivative of each output in each input of a static network, as outputs x inputs x samples.

    It is in the units of the data. Several inputs or outputs are stacked, and it is NaN where either is unknown.

    >>> x = nn.rand(2, 5)
    >>> nn.inputJacobian(nn.newlind(x, 3 * x[0] - x[1]), x)[:, :, 0].round(6)
    array([[ 3., -1.]])
    """
    return input_jacobian(network_of(net), x)


def importance(
    net: Network,
    x: Any,
    t: Any = None,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
    *,
    repeats: int = 5,
    seed: Any = None,
) -> "Array | pd.Series":
    """For each input row, how much worse the performance gets when that row is shuffled among the samples.

    It is the mean over `repeats` shuffles; a series is shuffled in time too. Rows that carry the same information
    share their importance. On held-out data, it tells what the network needs in order to generalise.
    With a table's columns, the result is a pandas Series, in which a text column is one input.

    >>> x = nn.rand(3, 200)
    >>> np.argsort(-nn.importance(nn.newlind(x, x[0] + 5 * x[2]), x, x[0] + 5 * x[2]))
    array([2, 0, 1])
    """
    inputs, targets = sides_for(net := network_of(net), x, t)
    data = _with_targets("importance", Data(inputs.data, targets.data, Xi, Ai, EW))
    columns = inputs.columns or columns_of(inputs_of(net))
    rises = permutation_importance(net, data, repeats, stream_for(seed), columns.groups if columns else None)
    if not columns:
        return rises
    import pandas as pd

    return pd.Series(rises, list(columns.names), name="importance")
