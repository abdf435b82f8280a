"""Opening and closing feedback loops, and shifting a network in time. Each function works in place."""

from typing import TYPE_CHECKING

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.functions.processing import affine_terms
from nnbox.model.loops import loop_weights
from nnbox.model.rewiring import move, rewire
from nnbox.model.structure import inputs_of, outputs_of, subobjects
from nnbox.model.subobjects.base import Key
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input
from nnbox.model.subobjects.weights import Weight

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties

CLOSED_NAME = " - Closed Loop"  # how closeloop marks a network's name


def set_mode(net: "NetworkProperties", output: Output, mode: str) -> None:
    """Set an output's feedbackMode. Going from "none" to "closed" only marks it, as it has no input to replace."""
    if mode == output.feedbackMode:
        return
    with net._editing():
        if mode == "open":
            _open(net, output, _closed_weights(net, output) + loop_weights(net, output))
        elif mode == "none":
            if output._is_closed:
                _open(net, output, _closed_weights(net, output))
            remove_input(net, output._feedback_input or 0)
        elif output.feedbackMode == "open":
            _close(net, output)
        else:
            output._is_closed, output._closed_from = True, (net.numInputs, ())


def _renumber_inputs(net: "NetworkProperties", first: int, change: int) -> None:
    """Move the inputs from `first` on, with their weights, up or down by one."""
    for part in (inputs_of(net) + subobjects(net, "inputWeights"))[::-change]:
        cell, row, column = part._key
        if cell == "inputs" and row >= first:
            move(net, part, Key(cell, row + change))
        elif cell == "inputWeights" and column >= first:
            move(net, part, Key(cell, row, column + change))
    for output in outputs_of(net):
        if output._feedback_input is not None and output._feedback_input >= first:
            output._feedback_input += change
    net._num_inputs += change


def remove_input(net: "NetworkProperties", index: int) -> None:
    """Drop an input with its weights, and move the later inputs down."""
    if output := net._parts[Key("inputs", index)].fed_back_output:
        output._feedback_input = None
    for key in [Key("inputs", index), *(Key("inputWeights", layer, index) for layer in range(net.numLayers))]:
        net._connect(key, False)
    _renumber_inputs(net, index + 1, -1)


def _shift(weight: Weight, steps: int) -> None:
    Weight._settings["delays"].restore(weight, [delay + steps for delay in weight.delays])


def _closed_weights(net: "NetworkProperties", output: Output) -> list[Weight]:
    """The weights that read the feedback input before the loop was closed. MATLAB's files do not list them."""
    readers = [weight for weight in subobjects(net, "layerWeights") if weight.source is output.layer]
    if output._closed_from:
        return [weight for weight in readers if weight.index in output._closed_from[1]]
    return [weight for weight in readers if output._is_closed and min(weight.delays)]


def _open(net: "NetworkProperties", output: Output, readers: list[Weight]) -> None:
    """Give the output an input of its own, and let these weights read that in place of its layer."""
    index = min(output._closed_from[0], net.numInputs) if output._closed_from else net.numInputs
    _renumber_inputs(net, index, +1)
    net._connect(Key("inputs", index))
    port: Input = net._parts[Key("inputs", index)]
    port._take_processing(output)
    port._size, vars(port)["name"] = output.processedSize, output.name
    for weight in dict.fromkeys(readers):
        _shift(weight, -output.feedbackDelay)
        move(net, weight, Key("inputWeights", weight.index, index))
    output._feedback_input, output._is_closed, output._closed_from = index, False, None


def _close(net: "NetworkProperties", output: Output) -> None:
    index = output._feedback_input or 0
    port: Input = net._parts[Key("inputs", index)]
    if port.size != output.size and port.size and output.size:
        raise NNBoxError(
            f"{output._path} has size {output.size}, so it cannot replace {port._path} of size {port.size}."
        )
    weights = [weight for weight in subobjects(net, "inputWeights") if weight._key.column == index]
    if port.size and output.size:
        gain, offset = _change_of_units(port, output)
        readers = [rewire(weight, output.layer, gain, offset, [output.feedbackDelay]) for weight in weights]
    else:  # there is no scaling yet, and there are no values to keep
        readers = [weight.layer for weight in weights]
        for weight in weights:
            if (key := Key("layerWeights", weight.index, output.index)) in net._parts:
                raise NNBoxError(
                    f"Closing the loop needs net.layerWeights{key.subscript}, but it is in use.",
                    "Disconnect it, or configure the network first.",
                )
            _shift(weight, output.feedbackDelay)
            move(net, weight, key)
    remove_input(net, index)
    output._is_closed, output._closed_from = True, (index, tuple(layer.index for layer in readers))


def _change_of_units(port: Input, output: Output) -> tuple[Array, Array]:
    """The gain and the offset from the output's layer to the processed input. Rounding alone is no change."""
    size = output.processedSize
    gain, offset = affine_terms(lambda a: port._pipeline.apply(output._pipeline.reverse(a)), size)
    if gain.shape == (size, size) and np.allclose(np.hstack([gain, offset]), np.eye(size, size + 1), 0, 1e-11):
        return np.eye(size), np.zeros((size, 1))
    return gain, offset


def shift_delays(net: "NetworkProperties", steps: int) -> None:
    """Lengthen every input delay, and shorten the delay that feedback still needs outside the network."""
    weights = subobjects(net, "inputWeights")
    for weight in weights:
        if min(weight.delays) + steps < 0:
            raise NNBoxError(
                f"{weight._path} has the delays {weight.delays}, so {-steps} cannot be removed: "
                "the network would have to see the future."
            )
    with net._editing():
        for weight in weights:
            _shift(weight, steps)
        for output in outputs_of(net):
            vars(output)["feedbackDelay"] -= steps
