"""Old names for what nnbox has under a newer one, with their own order of arguments and results."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnbox.analysis.fitting import regression
from nnbox.api import callables
from nnbox.api.loops import closeloop
from nnbox.api.network import Network
from nnbox.api.verbs import copy_of
from nnbox.api.weight_vector import formwb, getwb, setwb
from nnbox.base.arguments import Array, choice, given, matrix, number, numeric, omitted, whole
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.base.params import Params, Struct
from nnbox.base.stream import rng
from nnbox.data.arrays import getsamples
from nnbox.data.cells import Cell
from nnbox.data.signals import check_paired, read
from nnbox.data.tables import matrix_of
from nnbox.functions.performance import PERFORMANCE
from nnbox.functions.transfer import TRANSFER
from nnbox.model.properties import network_of
from nnbox.model.structure import outputs_of, ports_of
from nnbox.training.record import TrainingRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Line(NamedTuple):
    m: Any
    b: Any
    r: Any


class Subsets(NamedTuple):
    trainV: Struct
    valV: Struct
    testV: Struct


def postreg(a: Any, t: Any, flag: str | None = None) -> Line:
    """Plot outputs a against targets t, and give `m, b, r`: the line's slope and offset, and the correlation.

    The flag "hide" leaves out the plot. `regression` has both its arguments and its results in another order.

    >>> np.round(nn.postreg([2, 4.1, 5.9], [1, 2, 3], "hide"), 4)
    array([1.95 , 0.1  , 0.999])
    """
    r, m, b = regression(t, a)
    if omitted(flag):
        from nnbox.plots.fitting import plotregression

        plotregression(t, a)
    else:
        choice(flag, "flag", ("hide",))
    return Line(m, b, r)


def plotperf(
    tr: TrainingRecord,
    goal: float | None = None,
    name: str | None = None,
    epoch: int | None = None,
    *,
    ax: "Axes | None" = None,
    file: PathLike | None = None,
) -> "Figure":
    """`plotperform`, with a line at `goal`, `name` on its window, and the epochs up to `epoch`.

    >>> net, tr = nn.newrb(*nn.simplefit_dataset(), 0.01, DF=0, record=True)
    >>> figure = nn.plotperf(tr, 0.1, "Growth")
    """
    from nnbox.plots.canvas import Canvas
    from nnbox.plots.history import plotperform
    from nnbox.training.record import record_of

    fields = dict(record_of(tr))
    if not omitted(goal):
        fields["goal"] = matrix(goal, "goal").max()  # old scripts give NaN for none
    if not omitted(epoch) and (last := whole(epoch, "epoch")) < np.size(fields["perf"]) - 1:
        fields = {key: value for key, value in fields.items() if not key.startswith("best_")}
        fields |= {key: np.ravel(fields[key])[: last + 1] for key in ("perf", "vperf", "tperf") if key in fields}
    with Canvas(ax, file, given(name, "Performance (plotperf)")) as canvas:
        plotperform(TrainingRecord(fields), ax=canvas.ax)
    return canvas.figure


def sp2narx(net: Network) -> Network:
    """The older name for `closeloop`.

    >>> nn.sp2narx(nn.narxnet()).numInputs
    1
    """
    return closeloop(net)


def noloop(net: Network) -> Network:
    """The network with no output marked as fed back. An open loop loses its feedback input, a closed one nothing.

    >>> nn.noloop(nn.narxnet()).numInputs
    1
    """
    net = copy_of(net)
    for output in outputs_of(net):
        if output.feedbackMode == "closed":
            output.feedbackInput = None
        output.feedbackMode = "none"
    return net


def isconfigured(net: Network) -> bool:
    """Whether every input and output has a size.

    >>> nn.isconfigured(nn.fitnet()), nn.isconfigured(nn.newp([[0, 1]], 1))
    (False, True)
    """
    return all(port.size for port in ports_of(network_of(net)))


def getx(net: Network) -> Array:
    """The older name for `getwb`.

    >>> nn.getx(nn.newp([[0, 1]], 1))
    array([0., 0.])
    """
    return getwb(net)


def setx(net: Network, x: ArrayLike) -> Network:
    """The older name for `setwb`.

    >>> nn.getx(nn.setx(nn.newp([[0, 1]], 1), [1, 2]))
    array([1., 2.])
    """
    return setwb(net, x)


def formx(net: Network, b: Cell, IW: Cell, LW: Cell) -> Array:
    """The older name for `formwb`.

    >>> net = nn.newp([[0, 1]], 1)
    >>> nn.formx(net, nn.Cell([[1]]), nn.Cell([[2]]), net.LW)
    array([1., 2.])
    """
    return formwb(net, b, IW, LW)


def msereg(*arguments: Any, **named: Any) -> float:
    """`ratio` times the mean squared error, plus the rest times the mean squared weight. The default ratio is 0.9.

    Call it as `msereg(net, t, y)`, `msereg(e, net)`, or `msereg(e, x, performParam)` with x from `getx`.

    >>> nn.msereg([1, 3], nn.setx(nn.newp([[0, 1]], 1), [2, 2]), ratio=0.5)
    4.5
    """
    if len(arguments) < 2:
        raise NNBoxError("Call msereg(net, t, y), msereg(e, net) or msereg(e, x, performParam).")
    first, second, *rest = arguments
    net = next((each for each in (first, second) if isinstance(each, Network)), None)
    parameters = Params(PERFORMANCE, "msereg")
    if net is not None:
        parameters.update({key: net.performParam[key] for key in parameters if key in net.performParam})
    if first is not net and rest and not omitted(rest[0]):
        parameters.update(rest[0] if isinstance(rest[0], Mapping) else {"ratio": rest[0]})
    parameters.update(named)
    share = PERFORMANCE["msereg"].regularization(parameters)
    if first is net:
        return callables.mse(*arguments, regularization=share, normalization=parameters.normalization)
    return (1 - share) * callables.mse(first) + share * callables.mse(second if net is None else getwb(net))


def dividevec(p: Any, t: Any, valPercent: float = 0.0, testPercent: float = 0.0) -> Subsets:
    """Three random sets, `trainV, valV, testV`, each with its `P`, `T` and `indices`. The shares are from 0 to 1.

    >>> [len(each.indices) for each in nn.dividevec(*nn.iris_dataset(), 0.2, 0.1)]
    [105, 30, 15]
    """
    p, t = matrix_of(p)[0], matrix_of(t, is_target=True)[0]
    inputs = read(p, "p")
    check_paired(inputs, read(t, "t"), ("p", "t"))
    validation = number(given(valPercent, 0), "valPercent", 0, 1)
    test = number(given(testPercent, 0), "testPercent", 0, 1)
    if validation + test >= 1:
        raise NNBoxError("valPercent and testPercent leave nothing to train on. Their sum must be below 1.")
    sets = callables.dividerand(inputs.samples, 1 - validation - test, validation, test)
    return Subsets(*(Struct(P=getsamples(p, each), T=getsamples(t, each), indices=each) for each in sets))


def nntwarn(state: str) -> None:
    """In MATLAB, "off" hides the warnings about old names. nnbox gives none, so its own warnings stay on.

    >>> nn.nntwarn("off")
    """
    choice(str(state).lower(), "The argument of nntwarn", ("on", "off", "error"))


def setdemorandstream(seed: float) -> None:
    """`rng`, for a seed that need not be whole. A run repeats, but not with the numbers of MATLAB's demo.

    >>> nn.setdemorandstream(np.pi)
    """
    rng(int(number(seed, "The seed", 0, 2**32 - 1)))


def _slope(name: str) -> Callable[..., Array]:
    def slope(n: ArrayLike, a: ArrayLike | None = None) -> Array:
        transfer, net_input = TRANSFER[name], numeric(n, "n").astype(float)
        output = transfer.run(net_input) if a is None else numeric(a, "a").astype(float)
        if output.shape != net_input.shape:
            raise NNBoxError(f"n and a need the same shape, not {dims(net_input.shape)} and {dims(output.shape)}.")
        return transfer.pullback(net_input, output, np.ones(output.shape))

    slope.__name__ = slope.__qualname__ = f"d{name}"
    slope.__doc__ = (
        f"The slope of `{name}` at the net inputs n, whose outputs are a.\n\n"
        f">>> n = np.array([[0.1, 0.8]])\n>>> nn.d{name}(n, nn.{name}(n)).shape\n(1, 2)"
    )
    return slope


dtansig, dlogsig, dpurelin, dposlin = map(_slope, ("tansig", "logsig", "purelin", "poslin"))
dsatlin, dsatlins, dradbas, dtribas = map(_slope, ("satlin", "satlins", "radbas", "tribas"))
