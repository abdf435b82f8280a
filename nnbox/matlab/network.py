"""Translates MATLAB's network object, versions 6 to 9, into a `Network`, by way of `model.document`."""

from typing import Any

import numpy as np

from nnbox.api.autoencoder import Autoencoder
from nnbox.api.network import Network
from nnbox.base.arguments import matrix, switch, whole, wholes
from nnbox.base.errors import NNBoxError, UnknownNameError
from nnbox.base.params import mark_assigned
from nnbox.base.registry import Registry
from nnbox.data.cells import Cell
from nnbox.matlab.processing import settings_of
from nnbox.matlab.values import Fields, Note, Unreadable, indices, is_empty, parameters, plain, reason_for
from nnbox.model.base import FunctionSetting, ParamsSetting, PropertyHolder, settings_of_type
from nnbox.model.document import Document, check_functions, from_document
from nnbox.model.structure import ports_of, weights_and_biases
from nnbox.model.subobjects import SUBOBJECT_TYPES
from nnbox.model.subobjects.base import CONNECTIONS, VALUE_CELLS

_VERSIONS = ("6", "7", "8", "9")
_SIMULATION_NEEDS = ("transferParam", "netInputParam", "weightParam")


def network_from(saved: Fields, note: Note) -> Network:
    """Build a network from its saved fields. `note` is told of each setting that could not be kept."""
    if (version := saved.get("version")) not in _VERSIONS:
        found = f"version {version}" if isinstance(version, str) else "a version before 6"
        raise NNBoxError(
            f"It is a network of {found}, and nnbox reads versions 6 to 9. "
            "Load it in a MATLAB from R2008b to R2025a, and save it again."
        )
    document = _settings(Network, saved, note)
    try:
        for cell in SUBOBJECT_TYPES:
            document[cell] = [_part(saved, cell, place, note) for place in _places(saved, cell)]
        _add_initial_values(document, saved.get("revert", saved.get("revertProps")))
        _unlink_instant_feedback(document, note)
        net = from_document(Network, document)
        check_functions(net)
        # Every parameter counts as set by the user, so that training goes on as it would in MATLAB.
        rules = (part.learnParam for part in weights_and_biases(net))
        processing = (each for port in ports_of(net) for each in port.processParams)
        for each in net.trainParam, net.performParam, net.divideParam, *rules, *processing:
            mark_assigned(each, each)
    except UnknownNameError as error:
        raise NNBoxError(
            f"It cannot simulate without a function that nnbox does not know. {error} "
            "Or, in MATLAB, set a standard function in its place and save again."
        ) from None
    return net


def autoencoder_from(saved: Fields) -> Autoencoder:
    """Build an autoencoder from its saved fields, whose network is already translated."""
    if isinstance(net := saved["Network"], Unreadable):
        raise NNBoxError(reason_for(net))
    if not switch(plain(saved["TrainedOnImages"]), "TrainedOnImages"):
        return Autoencoder(net)
    shape = wholes(saved["VisualizationDimensions"], "VisualizationDimensions")
    # nnbox's images have two dimensions, so colour images stay the columns that the network takes.
    return Autoencoder(net, shape if len(shape) == 2 else None)


def _places(saved: Fields, cell: str) -> list[tuple[int, int]]:
    """List the rows and columns of a cell's sub-objects. Unused places hold anything, so the connections decide."""
    if cell in CONNECTIONS:
        connected = matrix(saved[CONNECTIONS[cell]], CONNECTIONS[cell])
        return [(i, j) for i, j in np.argwhere(connected).tolist()]
    name = f"num{cell.title()}"
    return [(i, 0) for i in range(whole(saved[name], name, high=len(_entries(saved[cell]))))]


def _part(saved: Fields, cell: str, place: tuple[int, int], note: Note) -> Document:
    i, j = place
    fields = saved[cell][place if cell.endswith("Weights") else i + j]
    if isinstance(fields, Unreadable):
        raise NNBoxError(reason_for(fields))
    part = _settings(SUBOBJECT_TYPES[cell], fields, note)
    if cell == "inputs":
        return part | _port(fields, "exampleInput", note)
    if cell == "layers":
        size, dimensions = whole(fields["size"], "size"), part.get("dimensions") or [0]
        # Version 6 leaves the dimensions behind when an output resizes its layer.
        return part | {"dimensions": dimensions if np.prod(dimensions) == size else [size]}
    if cell == "outputs":
        return part | _port(fields, "exampleOutput", note) | _feedback(fields) | {"layer": j}
    part |= {"layer": i, "learn": switch(plain(fields["learn"]), "learn"), "value": saved[VALUE_CELLS[cell]][i, j]}
    return part if cell == "biases" else part | {"source": j, "initSettings": _data_summary(fields.get("initSettings"))}


def _data_summary(saved: Any) -> Document:
    """What initsompc has kept of the data. For large data MATLAB keeps only the mean."""
    if not isinstance(saved, dict) or not {"posMean", "mean"} & saved.keys():
        return {}
    mean = matrix(saved.get("posMean", saved.get("mean")), "posMean")
    return {"posMean": mean, "posBasis": matrix(saved.get("posBasis", 0 * mean), "posBasis")[:, : len(mean)]}


def _settings(kind: type[PropertyHolder], fields: Fields, note: Note) -> Document:
    """Copy the properties that have the same name in nnbox. One that the file lacks keeps its default."""
    found = {"userdata": fields["userdata"]} if "userdata" in fields else {}
    for name, setting in settings_of_type(kind).items():
        if name not in fields:
            continue
        value = fields[name]
        if isinstance(setting, ParamsSetting):
            function = settings_of_type(kind)[name.replace("Param", "Fcn")]
            assert isinstance(function, FunctionSetting)
            found[name] = _parameters(name, value, function.registry, found.get(function.name, ""), note)
        elif name in ("delays", "dimensions"):
            found[name] = list(wholes(value, name))
        elif name == "plotFcns":
            found[name] = _entries(value)
        elif isinstance(setting, FunctionSetting) or name == "name":
            found[name] = "" if is_empty(value) else value
        else:
            found[name] = plain(value)
    return found


def _parameters(name: str, saved: Any, registry: Registry[Any], function: str, note: Note) -> Document:
    """Convert a function's parameters. A bad one that only training reads gets its default, with a note."""
    declared = registry[function].parameters if function in registry else {}
    if isinstance(saved, Unreadable):
        if declared and name in _SIMULATION_NEEDS:
            raise NNBoxError(reason_for(saved))
        if declared:
            note(f"Its {name} has the defaults of {function}, which does not affect the outputs. {reason_for(saved)}")
        return {}
    found = {key: value for key, value in parameters(saved).items() if not isinstance(value, Unreadable)}
    for key in [key for key in found if key in declared and name not in _SIMULATION_NEEDS]:
        try:
            declared[key].check(found[key], f"{name}.{key}")
        except NNBoxError as error:
            note(f"{error} It now has the default of {function}.")
            del found[key]
    return found


def _entries(cell: Any) -> list[Any]:
    return [] if is_empty(cell) else list(cell)


def _port(fields: Fields, example: str, note: Note) -> Document:
    size, names = whole(fields["size"], "size"), _entries(fields["processFcns"])
    port = {
        "size": size,
        "processFcns": names,
        "processParams": [
            {} if isinstance(each, Unreadable) else parameters(each) for each in _entries(fields["processParams"])
        ],
    }
    if not size or not (names or np.isfinite(fields["range"]).any()):  # never fitted to data
        return port
    settings, data = _entries(fields["processSettings"]), fields.get(example)
    return port | {
        "range": fields["range"],
        "processedRange": fields["processedRange"],
        "processSettings": [settings_of(name, each, note) for name, each in zip(names, settings, strict=True)],
        "example": data if isinstance(data, np.ndarray) and data.size and len(data) == size else None,
    }


def _feedback(fields: Fields) -> Document:
    source = indices(fields.get("feedbackInput"), "feedbackInput").tolist()
    return {"feedbackMode": fields.get("feedbackMode", "none"), "feedbackInput": source[0] if source else None}


def _add_initial_values(document: Document, revert: Any) -> None:
    """Add the weights for `revert`. As in MATLAB, none is kept if any has the wrong shape, as after `closeloop`."""
    parts = [(part, name) for cell, name in VALUE_CELLS.items() for part in document[cell]]
    layers, inputs = len(document["layers"]), len(document["inputs"])
    shapes = {"b": (layers, 1), "IW": (layers, inputs), "LW": (layers, layers)}
    if is_empty(revert) or any(not isinstance(revert[n], Cell) or revert[n].shape != shapes[n] for _, n in parts):
        return
    values = [revert[name][part["layer"], part.get("source", 0)] for part, name in parts]
    if [np.shape(value) for value in values] == [np.shape(part["value"]) for part, _ in parts]:
        for (part, _), value in zip(parts, values, strict=True):
            part["revert"] = value


def _unlink_instant_feedback(document: Document, note: Note) -> None:
    """Turn feedback with delay 0, which MATLAB allows in an open loop and nnbox does not, into an ordinary input."""
    for output in document["outputs"]:
        readers = [weight for weight in document["inputWeights"] if weight["source"] == output["feedbackInput"]]
        if any(min(weight["delays"]) + output.get("feedbackDelay", 0) < 1 for weight in readers):
            note(
                f"Input {output['feedbackInput']} gives it the very target that it must predict (feedback with "
                "delay 0). It is loaded as an ordinary input, so the outputs are the same, but the loop cannot close."
            )
            output.update(feedbackMode="none", feedbackInput=None)
