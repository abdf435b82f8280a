"""What printing a network shows: MATLAB's summary, with Python's indices."""

from typing import TYPE_CHECKING

from nnbox.base.errors import counted, dims
from nnbox.base.params import aligned
from nnbox.model.structure import subobjects
from nnbox.model.subobjects.base import CONNECTIONS

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties

_DIMENSIONS = (
    *("numInputs", "numLayers", "numOutputs", "numInputDelays", "numLayerDelays", "numFeedbackDelays"),
    *("numWeightElements", "sampleTime"),
)
_FUNCTIONS = (
    *("adaptFcn", "adaptParam", "derivFcn", "divideFcn", "divideParam", "divideMode", "initFcn", "performFcn"),
    *("performParam", "plotFcns", "plotParams", "trainFcn", "trainParam"),
)
_SUBOBJECTS = {
    "inputs": ("input",),
    "layers": ("layer",),
    "outputs": ("output",),
    "biases": ("bias", "biases"),
    "inputWeights": ("weight",),
    "layerWeights": ("weight",),
}
_VALUES = {
    "IW": ("inputWeights", "input weight matrix", "input weight matrices"),
    "LW": ("layerWeights", "layer weight matrix", "layer weight matrices"),
    "b": ("biases", "bias vector", "bias vectors"),
}
_METHODS = {
    "adapt": "Learn a little after each time step",
    "configure": "Fit the sizes and the processing to data",
    "copy": "Make an independent copy",
    "init": "Draw starting weights and biases",
    "perform": "Measure outputs against targets",
    "save": "Write the network to a file",
    "sim": "Compute the outputs for inputs",
    "train": "Learn from examples",
    "unconfigure": "Forget the input and output sizes",
    "view": "Draw the diagram",
}


def summary(net: "NetworkProperties") -> str:
    def holding(cell: str, *nouns: str) -> tuple[str, str]:
        return dims(net._cell_shape(cell)), counted(len(subobjects(net, cell)), *nouns)

    entries = {
        cell[:-1]: f"Equivalent to {parts[0]._path.removeprefix('net.')}"
        for cell in ("inputs", "outputs")
        if len(parts := subobjects(net, cell)) == 1
    }
    for cell, nouns in _SUBOBJECTS.items():
        entries[cell] = "{{{} cell array of {}}}".format(*holding(cell, *nouns))
    values = {name: "{{{} cell}} containing {}".format(*holding(*cell)) for name, cell in _VALUES.items()}
    sections = {
        "Neural Network": net._lines(["name", "userdata"]),
        "dimensions:": net._lines(_DIMENSIONS),
        "connections:": net._lines(CONNECTIONS.values()),
        "subobjects:": aligned(entries),
        "functions:": net._lines(_FUNCTIONS),
        "weight and bias values:": aligned(values),
        "methods:": aligned(_METHODS),
    }
    parts = [f"    {title}\n\n{lines}" for title, lines in sections.items()]
    return "\n\n".join([*parts, "    evaluate:       outputs = net(inputs)"])
