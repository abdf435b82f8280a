"""The constructors of older MATLAB releases, which old handouts are full of. They configure at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import given, omitted, refuse_set, wholes
from nnbox.base.errors import NNBoxError
from nnbox.data.cells import Cell
from nnbox.data.columns import flat, row_ranges
from nnbox.data.signals import read
from nnbox.presets.linear import linearlayer, perceptron
from nnbox.presets.static import DEFAULT_PROCESSING, chain, set_rule


def _ranges(P: Any) -> Any:
    """The ranges of data, or of what already are ranges."""
    return row_ranges(flat(read(P, "The input ranges", [0]).arrays[0]))


def _names(TF: Any) -> list[Any]:
    refuse_set(TF, "The list of transfer functions")
    return [] if omitted(TF) else list(TF) if isinstance(TF, list | tuple | Cell) else [TF]


def is_ranges_form(P: Any, second: Any, third: Any) -> bool:
    """Whether the arguments start as (PR, sizes, TF) do, and not as (P, T, S)."""
    refuse_set(third, "The list of transfer functions")
    if not omitted(third):
        return any(isinstance(name, str) or callable(name) for name in _names(third))
    if isinstance(P, Cell) or isinstance(second, Cell) or np.shape(P)[-1:] != (2,):
        return False
    sizes = np.asarray(second)
    return sizes.ndim < 2 and bool((sizes >= 1).all() and not (sizes % 1).any())


def layered(
    P: Any,
    second: Any,
    rest: tuple[Any, ...],
    named: dict[str, Any],
    cascade: bool = False,
    adjust: Callable[[Network], None] = lambda net: None,
) -> Network:
    """The network of either form of `newff`. `adjust` changes its defaults and wiring, before the options apply."""
    from_ranges = "S" not in named and is_ranges_form(P, second, rest[0] if rest else None)
    order = ("TF", "BTF", "BLF", "PF") if from_ranges else ("S", "TF", "BTF", "BLF", "PF", "IPF", "OPF", "DDF")
    if len(rest) > len(order) or named.keys() - order[len(rest) :]:
        first = "PR, sizes" if from_ranges else "P, T"
        raise NNBoxError(f"This form takes the arguments ({first}, {', '.join(order)}), each at most once.")
    options = dict.fromkeys(order) | dict(zip(order, rest, strict=False)) | named

    if from_ranges:
        if not (sizes := wholes(second, "The layer sizes", low=1)):
            raise NNBoxError("After the input ranges, list the size of each layer, as in [5, 1].")
    else:
        sizes = (*wholes(given(options["S"], ()), "S", low=1), 0)  # the targets give the last
    net, names = chain(sizes, cascade), _names(options["TF"])
    if len(names) > len(sizes):
        raise NNBoxError(f"There are {len(names)} transfer functions for {len(sizes)} layers. Give one for each.")
    if from_ranges:
        net.layers[-1].transferFcn = "tansig"
    net.trainFcn, net.plotFcns = "trainlm", ["plotperform", "plottrainstate", "plotregression"]
    adjust(net)
    for layer, name in zip(net.layers, names, strict=False):
        layer.transferFcn = name
    net.trainFcn, net.performFcn = given(options["BTF"], net.trainFcn), given(options["PF"], "mse")
    set_rule(net, given(options["BLF"], "learngdm"))
    if from_ranges:
        net.input.range = _ranges(P)
        return net.init()
    # For the processing, as in MATLAB, an empty list means none.
    net.input.processFcns = ("fixunknowns", *DEFAULT_PROCESSING) if options["IPF"] is None else options["IPF"]
    net.output.processFcns = DEFAULT_PROCESSING if options["OPF"] is None else options["OPF"]
    net.divideFcn = given(options["DDF"], "dividerand")
    if not isinstance(P, Cell) and np.shape(P)[1:] == (2,):  # it may be minmax(P), with fewer columns than T
        net.input.range, P = _ranges(P), None
    return net.configure(P, second)


def newff(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """A feed-forward network, in either of MATLAB's two older forms.

    `newff(P, T, S, TF, BTF, BLF, PF, IPF, OPF, DDF)` takes data and the hidden sizes S. The output layer is
    linear, the data is scaled, and training divides it.

    `newff(PR, sizes, TF, BTF, BLF, PF)` takes the input ranges and the sizes of all layers, the output layer too.
    Every layer defaults to tansig, and nothing is scaled or divided.

    TF lists the transfer functions; BTF, BLF and PF name the training, learning and performance functions; IPF
    and OPF list the input and output processing; DDF names the division.

    >>> x, t = nn.simplefit_dataset()
    >>> nn.newff(x, t, 5).divideFcn, nn.newff(nn.minmax(x), [5, 1], ["tansig", "purelin"]).divideFcn
    ('dividerand', '')
    """
    return layered(P, T, arguments, named)


def newcf(P: Any, T: Any, *arguments: Any, **named: Any) -> Network:
    """A cascade-forward network, with the arguments of `newff`.

    >>> nn.newcf([[0, 10]], [5, 1], ["tansig", "purelin"]).inputConnect
    [1; 1]
    """
    return layered(P, T, arguments, named, cascade=True)


def _sized(net: Network, P: Any, S: Any) -> Network:
    """One number is a count of neurons; anything else is the targets."""
    # To MATLAB, [3] is 3. It is a target only beside a single sample, which cannot be ranges.
    if isinstance(S, Cell) or np.size(S) != 1 or (np.ndim(S) and (isinstance(P, Cell) or np.shape(P)[-1:] == (1,))):
        return net.configure("inputs", P).configure("outputs", S)
    net.input.range, net.layers[0].size = _ranges(P), np.asarray(S).item()
    return net.init()


def newp(P: Any, S: Any, TF: Any = "hardlim", LF: Any = "learnp") -> Network:
    """A `perceptron`, sized by input ranges and a count of neurons, or by inputs and targets.

    >>> nn.newp([[-2, 2], [-2, 2]], 1).IW[0, 0]
    array([[0., 0.]])
    """
    return _sized(perceptron(TF, LF), P, S)


def newlin(P: Any, S: Any, ID: Any = 0, LR: float | None = None) -> Network:
    """A `linearlayer` with input delays ID, sized by input ranges and a count of neurons, or by inputs and targets.

    >>> nn.newlin([[-1, 1]], 1, [0, 1, 2], 0.1).IW[0, 0].shape
    (1, 3)
    """
    return _sized(linearlayer(ID, LR), P, S)
