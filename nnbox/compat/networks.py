"""The old constructors of networks, each a form of `newff`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnbox.api.loops import openloop
from nnbox.api.network import Network
from nnbox.base.arguments import given, omitted, refuse_set
from nnbox.base.errors import NNBoxError
from nnbox.compat.classic import is_ranges_form, layered
from nnbox.data.arrays import minmax
from nnbox.data.cells import Cell
from nnbox.presets.dynamic import delay_each_layer


def newfit(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """A network for fitting a function: `newfit(P, T, S, TF, BTF, BLF, PF, IPF, OPF, DDF)`, as for `newff`.

    >>> nn.newfit(*nn.simplefit_dataset(), 5).plotFcns[-1]
    'plotfit'
    """
    net = layered(P, T, arguments, named)
    net.plotFcns.append("plotfit")
    return net


def newpr(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """A classifier, with the arguments of `newff`. The output layer defaults to tansig, and training to trainscg.

    >>> net = nn.newpr(*nn.iris_dataset(), 5)
    >>> net.layers[1].transferFcn, net.trainFcn, net.performFcn
    ('tansig', 'trainscg', 'mse')
    """

    def for_classes(net: Network) -> None:
        net.layers[-1].transferFcn, net.trainFcn = "tansig", "trainscg"
        net.plotFcns = ["plotperform", "plottrainstate", "plotconfusion", "plotroc"]

    return layered(P, T, arguments, named, adjust=for_classes)


def _recurrent(net: Network) -> None:
    net.divideMode = "sampletime"
    for i in range(net.numLayers - 1):
        net.layerConnect[i, i] = 1
        net.layerWeights[i, i].delays = [1]


def newelm(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """An Elman network, in either form of `newff`: each hidden layer feeds itself with delay 1. It has traingdx.

    >>> nn.newelm([[0, 1]], [5, 1], ["tansig", "logsig"]).layerConnect
    [1 0; 1 0]
    """

    def as_elman(net: Network) -> None:
        _recurrent(net)
        net.trainFcn, net.derivFcn = "traingdx", "staticderiv"

    return layered(P, T, arguments, named, adjust=as_elman)


def newlrn(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """The network of `newelm`, with the full gradient through time, and trainlm.

    >>> nn.newlrn(*nn.simpleseries_dataset(), 5).layerWeights[0, 0].delays
    [1]
    """
    return layered(P, T, arguments, named, adjust=_recurrent)


def _with_delays(
    P: Any,
    arguments: tuple[Any, ...],
    named: dict[str, Any],
    delays: tuple[str, ...],
    connect: Callable[..., None],
    after_sizes: bool = False,
) -> Network:
    """Either form of `newff`, with more arguments just before or after the sizes, which go to `connect`.

    After P come T and then the delays, or with ranges the delays at once. `after_sizes` puts the sizes before them.
    """
    for argument in arguments:
        refuse_set(argument, "An argument")
    by_name = {name: named.pop(name) for name in delays if name in named}
    count = len(delays) - len(by_name)
    padded = [*arguments, *[None] * (count + 2)]
    sizes = padded[0 if after_sizes else count]
    from_ranges = "S" not in named and not omitted(sizes) and is_ranges_form(P, sizes, padded[count + 1])
    start = int(not from_ranges) + int(after_sizes)
    values = dict(zip(delays, padded[start : start + count], strict=False)) | by_name
    second, *rest = [*arguments[:start], *arguments[start + count :]] or [None]
    if omitted(second):
        raise NNBoxError("Give the inputs and the targets first, or the input ranges and then the sizes of the layers.")

    def adjust(net: Network) -> None:
        net.divideMode = "sampletime"
        connect(net, **values)

    return layered(P, second, tuple(rest), named, adjust=adjust)


def _delay_inputs(net: Network, ID: Any = None) -> None:
    net.inputWeights[0, 0].delays = given(ID, [0, 1])


def newfftd(P: Any, *arguments: Any, **named: Any) -> Network:
    """`newff` with input delays ID: `newfftd(P, T, ID, S, TF, ...)` or `newfftd(PR, ID, sizes, TF, ...)`.

    >>> nn.newfftd([[0, 1]], [0, 1, 2], [5, 1], ["tansig", "purelin"]).IW[0, 0].shape
    (5, 3)
    """
    return _with_delays(P, arguments, named, ("ID",), _delay_inputs)


def _delay_layers(net: Network, D: Any = None) -> None:
    delay_each_layer(net, given(D, [0] * net.numLayers), "D")


def newdtdnn(P: Any, *arguments: Any, **named: Any) -> Network:
    """`newff` with delays D before each layer: `newdtdnn(P, T, S, D, TF, ...)` or `newdtdnn(PR, sizes, D, TF, ...)`.

    >>> nn.newdtdnn(*nn.simpleseries_dataset(), 5, [[0, 1], [0, 2]]).layerWeights[1, 0].delays
    [0, 2]
    """
    return _with_delays(P, arguments, named, ("D",), _delay_layers, after_sizes=True)


def _feed_back(net: Network, ID: Any = None, OD: Any = None) -> None:
    _delay_inputs(net, ID)
    net.numInputs = 2
    net.inputConnect[0, 1] = 1
    net.inputWeights[0, 1].delays = given(OD, [1, 2])
    net.output.feedbackInput = 1
    net.output.feedbackMode = "closed"


def _is_two_ranges(P: Any) -> bool:
    refuse_set(P, "The input ranges")
    return isinstance(P, list | tuple | Cell) and len(P) == 2 and all(np.shape(each)[1:] == (2,) for each in P)


def newnarx(P: Any, *arguments: Any, **named: Any) -> Network:
    """A closed NARX network: `newnarx(P, T, ID, OD, S, TF, ...)` or `newnarx(PR, ID, OD, sizes, TF, ...)`.

    ID and OD are the delays of the input and of the output that is fed back. The rest is as for `newff`.

    >>> nn.newnarx(*nn.simplenarx_dataset(), [0, 1], [1, 2], 5).layerWeights[0, 1].delays
    [1, 2]
    """
    return _with_delays(P[0] if _is_two_ranges(P) else P, arguments, named, ("ID", "OD"), _feed_back)


def newnarxsp(P: Any, *arguments: Any, **named: Any) -> Network:
    """`newnarx` as an open loop, whose second input is the targets. PR is a list of the two inputs' ranges.

    >>> nn.newnarxsp([[[-1, 1]], [[0, 5]]], [1], [1, 2], [5, 1], ["tansig", "purelin"]).inputs[1].range
    array([[0., 5.]])
    """
    net = openloop(newnarx(P, *arguments, **named))
    if _is_two_ranges(P):
        net.inputs[1].range = minmax(P[1])
        net.init()
    return net
