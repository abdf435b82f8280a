"""A network's sub-objects as plain lists, for nnbox's own code. Users index the cells, such as `net.layers`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties
    from nnbox.model.subobjects.layers import Layer
    from nnbox.model.subobjects.outputs import Output
    from nnbox.model.subobjects.ports import Input, Port
    from nnbox.model.subobjects.weights import Weight, WeightOrBias


def subobjects(net: "NetworkProperties", cell: str) -> list[Any]:
    """What is connected in one cell, such as "inputWeights", row by row."""
    return net._parts.in_cells(cell)


def inputs_of(net: "NetworkProperties") -> list["Input"]:
    return subobjects(net, "inputs")


def layers_of(net: "NetworkProperties") -> list["Layer"]:
    return subobjects(net, "layers")


def outputs_of(net: "NetworkProperties") -> tuple["Output", ...]:
    return net._outputs


def ports_of(net: "NetworkProperties") -> list["Port"]:
    """The inputs, then the outputs."""
    return [*inputs_of(net), *outputs_of(net)]


def weights_of(net: "NetworkProperties") -> list["Weight"]:
    """The input weights, then the layer weights."""
    return subobjects(net, "inputWeights") + subobjects(net, "layerWeights")


def weights_and_biases(net: "NetworkProperties") -> list["WeightOrBias"]:
    """In the order of getwb: for each layer its bias, its input weights, then its layer weights."""
    return net._parts.in_cells("biases", "inputWeights", "layerWeights")
