"""Opening and closing a network's loops, and shifting it in time."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.api.series import steps_of
from nnbox.api.verbs import NotANetwork, copy_of
from nnbox.base.arguments import Array, given, omitted, whole
from nnbox.base.errors import NNBoxError, warn
from nnbox.data.cells import Cell
from nnbox.data.columns import on_signal
from nnbox.model.compilation import compile_network
from nnbox.model.feedback import CLOSED_NAME, shift_delays
from nnbox.model.loops import loop_weights
from nnbox.model.simulation import initial_states
from nnbox.model.structure import layers_of, outputs_of
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input


class _Converted(NamedTuple):
    net: Network
    Xi: Cell
    Ai: Cell


class Converted(NotANetwork, _Converted):
    instead_of_a_network = "With states, closeloop and openloop return three values: write `net, Xi, Ai = ...`."

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self) -> Iterator[Network | Cell]: ...


def _recent(signal: Array, steps: int, skip: int = 0) -> Array:
    """`steps` steps of a signal that end `skip` before its end. Zeros stand for older ones, which no delay reads."""
    return steps_of(signal, signal.shape[1] - skip - steps, signal.shape[1] - skip, before=0)


def _known_states(net: Network, Xf: Any, Af: Any) -> tuple[dict[Input, Array], list[Array]]:
    states = initial_states(compile_network(net), Xf, Af)
    return dict(zip(net.inputs, states.input_states, strict=True)), list(states.layer_states)


def _with_states(net: Network, inputs: dict[Input, Array], layers: Sequence[Array]) -> Converted:
    Xi = Cell.from_signals([_recent(inputs[port], net.numInputDelays) for port in net.inputs], net.numInputDelays)
    # No delay reads a layer that closing has added for the scaling.
    added = [np.zeros((layer.size, 0, layers[0].shape[2])) for layer in layers_of(net)[len(layers) :]]
    return Converted(net, Xi, Cell.from_signals([_recent(signal, net.numLayerDelays) for signal in [*layers, *added]]))


def _feedback_input(net: Network, output: Output) -> Input:
    return next(port for port in net.inputs if port.fed_back_output is output)


def _outputs_in(net: Network, mode: str, verb: str) -> list[Output]:
    """The outputs whose loop is "open" or "closed". One that is wired into a loop is closed, even if unmarked."""
    modes = {output: output.feedbackMode for output in outputs_of(net)}
    modes |= {output: "closed" for output in modes if modes[output] == "none" and loop_weights(net, output)}
    if set(modes.values()) <= {"none"}:
        warn(f"{verb} has nothing to do: no output is fed back. narxnet and narnet have feedback.")
    return [output for output in modes if modes[output] == mode]


@overload
def closeloop(net: Network, Xf: None = None, Af: None = None) -> Network: ...
@overload
def closeloop(net: Network, Xf: ArrayLike | None = None, Af: ArrayLike | None = None) -> Converted: ...
def closeloop(net: Network, Xf: Any = None, Af: Any = None) -> Any:
    """The network fed by its own outputs, in place of the targets that an open loop is given.

    With the final states of an open run, it returns `net, Xi, Ai`, ready to go on from there.

    >>> netc = nn.closeloop(nn.narxnet([1, 2], [1, 2], 10))
    >>> netc.numInputs, netc.layerWeights[0, 1].delays
    (1, [1, 2])
    """
    net = copy_of(net)
    states = None if omitted(Xf) and omitted(Af) else _known_states(net, Xf, Af)
    for output in _outputs_in(net, "open", "closeloop"):
        port = _feedback_input(net, output)
        output.feedbackMode = "closed"
        net.name = net.name.removesuffix(CLOSED_NAME) + CLOSED_NAME
        if states:
            if output.feedbackDelay > 0:
                raise NNBoxError(
                    "After removedelay, a closed loop needs predictions that the open loop's states do not hold. "
                    "Convert the states of the network from before removedelay, or use nn.forecast."
                )
            targets = _recent(states[0][port], net.numLayerDelays, -output.feedbackDelay)
            states[1][output.index] = on_signal(output.pipeline.apply, targets)
    return _with_states(net, *states) if states else net


@overload
def openloop(net: Network, Xf: None = None, Af: None = None) -> Network: ...
@overload
def openloop(net: Network, Xf: ArrayLike | None = None, Af: ArrayLike | None = None) -> Converted: ...
def openloop(net: Network, Xf: Any = None, Af: Any = None) -> Any:
    """The inverse of `closeloop`: each output in a loop is read from a new input. With states, `net, Xi, Ai`.

    The loop may be a preset's, wired by hand, or made by `connect` or `wire`.

    >>> nn.openloop(nn.narxnet([1], [1], 10, "closed")).numInputs
    2
    """
    net = copy_of(net)
    states = None if omitted(Xf) and omitted(Af) else _known_states(net, Xf, Af)
    for output in _outputs_in(net, "closed", "openloop"):
        output.feedbackMode = "open"
        net.name = net.name.removesuffix(CLOSED_NAME)
        if states:
            # After adddelay, the closed loop has not computed the newest targets yet, so they are NaN.
            a = _recent(states[1][output.index], net.numInputDelays, output.feedbackDelay)
            states[0][_feedback_input(net, output)] = on_signal(output.pipeline.reverse, a)
    return _with_states(net, *states) if states else net


def removedelay(net: Network, n: int = 1) -> Network:
    """The network with its input delays lowered by n, so that the same outputs come n steps earlier.

    >>> nn.removedelay(nn.narnet([1, 2])).inputWeights[0, 0].delays
    [0, 1]
    """
    shift_delays(net := copy_of(net), -whole(given(n, 1), "n"))
    return net


def adddelay(net: Network, n: int = 1) -> Network:
    """The inverse of `removedelay`: the same outputs come n steps later.

    >>> nn.adddelay(nn.timedelaynet([0, 1])).inputWeights[0, 0].delays
    [1, 2]
    """
    shift_delays(net := copy_of(net), whole(given(n, 1), "n"))
    return net
