"""A network as plain data (dicts, lists, text, numbers and arrays) and back, for files and for other processes.

The keys are the network's own property names, and a missing key means the default. docs/files.md lists them.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from nnbox.arguments import Array, matrix, switch, text, whole, wholes
from nnbox.errors import NNBoxError, dims
from nnbox.functions.division import Division
from nnbox.functions.netinput import NET_INPUT
from nnbox.functions.processing import PROCESSING, Pipeline
from nnbox.functions.transfer import TRANSFER
from nnbox.functions.weight import WEIGHT
from nnbox.model.parts import Adjustable, Key, Layer, Part, Weight, checked_size, read_only
from nnbox.model.ports import Output, Port
from nnbox.model.settings import Settings
from nnbox.model.state import KeptDivision, NetworkState
from nnbox.params import Params, Struct

Document = dict[str, Any]
Net = TypeVar("Net", bound=NetworkState)


def to_document(net: NetworkState) -> Document:
    document = _settings_of(net)
    for cell in net._part_types:
        document[cell] = [_place_of(part) | _settings_of(part) | _state_of(part) for part in net._parts_in(cell)]
    if kept := net._division:
        document["division"] = {"items": kept.items, "settings": kept.settings, **kept.division._asdict()}
    return document


def _settings_of(owner: Settings) -> Document:
    document = {}
    for name in owner._settings:
        value = vars(owner)[name]
        document[name] = (
            dict(value) if isinstance(value, Params) else list(value) if isinstance(value, tuple) else value
        )
    return document | ({"userdata": owner.userdata} if "_userdata" in vars(owner) else {})


def _place_of(part: Part) -> Document:
    place = {} if part._key.cell in ("inputs", "layers") else {"layer": part._index}
    return place | ({"source": part._key.column} if isinstance(part, Weight) else {})


def _state_of(part: Part) -> Document:
    if isinstance(part, Adjustable):
        return {"learn": part._learn, "value": part._value, "revert": part._initial}
    if isinstance(part, Layer):
        return {"followsClasses": part._follows_classes}
    assert isinstance(part, Port)
    state = {
        "size": part.size,
        "range": part._range,
        "processedRange": part._processed_range,
        "example": part._example,
        "processFcns": list(part.processFcns),
        "processParams": [dict(each) for each in part._process],
        "processSettings": [dict(each) for each in part._pipeline.settings],
    }
    if isinstance(part, Output):
        closed = part._closed_from and {"input": part._closed_from[0], "layers": list(part._closed_from[1])}
        state |= {"feedbackMode": part.feedbackMode, "feedbackInput": part._feedback_input, "closedFrom": closed}
    return state


def from_document(kind: type[Net], document: Mapping[str, Any]) -> Net:
    """Build a network, checking every value. Function names are kept as they are: see `check_functions`."""
    net = kind()
    net.numInputs, net.numLayers = len(document.get("inputs", ())), len(document.get("layers", ()))
    _restore_settings(net, document)
    for cell in net._part_types:  # in this order, each part finds the sizes that it follows
        for position, entry in enumerate(document.get(cell, ())):
            net._connect(key := _key_of(net, cell, position, entry))
            _restore_settings(part := net._parts[key], entry)
            if isinstance(part, Adjustable):
                _restore_values(part, entry)
            elif isinstance(part, Layer):
                part._follows_classes = switch(entry.get("followsClasses", False), "followsClasses")
            else:
                _restore_port(part, entry)
    if kept := document.get("division"):
        items = whole(kept["items"], "The number of divided items")
        sets = [np.array(wholes(kept[name], name), dtype=int) for name in Division._fields]
        if any(members.size and members.max() >= items for members in sets):
            raise NNBoxError(f"The kept division has an index past its {items} items.")
        net._division = KeptDivision(items, text(kept["settings"], "The divide settings"), Division(*sets))
    return net


def _key_of(net: NetworkState, cell: str, position: int, entry: Mapping[str, Any]) -> Key:
    if cell in ("inputs", "layers"):
        return Key(cell, position)
    layer = whole(entry["layer"], f"The layer of each of {cell}", high=net.numLayers - 1)
    if cell == "outputs":
        return Key(cell, 0, layer)
    return Key(cell, layer, whole(entry.get("source", 0), f"Each source of {cell}", high=net._cell_shape(cell)[1] - 1))


def _restore_settings(owner: Settings, entry: Mapping[str, Any]) -> None:
    for name, setting in owner._settings.items():
        if name in entry:
            setting.restore(owner, entry[name])
    if "userdata" in entry:
        Settings.__dict__["userdata"].fset(owner, entry["userdata"])


def _restore_values(part: Adjustable, entry: Mapping[str, Any]) -> None:
    part._follow()
    if entry.get("value") is not None:
        part._value = part._conformed(entry["value"], part._name)
    if entry.get("revert") is not None:
        part._initial = part._conformed(entry["revert"], f"The initial value of {part._name}")
    Adjustable.__dict__["learn"].fset(part, entry.get("learn", True))


def _restore_port(port: Port, entry: Mapping[str, Any]) -> None:
    names = [PROCESSING[text(name, "Each of processFcns")].name for name in entry.get("processFcns", ())]
    port._process = tuple(Params(PROCESSING, name)._copy(port._params_changed) for name in names)
    for parameters, values in zip(port._process, entry.get("processParams", ()), strict=False):
        parameters._restore(values)
    if entry.get("range") is not None:
        _restore_fit(port, entry)
    if isinstance(port, Output):
        _restore_feedback(port, entry)
    else:
        port._resize(checked_size(entry.get("size", 0), f"{port._path}.size"))


def _restore_fit(port: Port, entry: Mapping[str, Any]) -> None:
    def own(name: str) -> Array:
        return read_only(matrix(entry[name], f"{port._path}.{name}").copy())

    port._range, port._processed_range = own("range"), own("processedRange")
    port._example = None if entry.get("example") is None else own("example")
    settings = [Struct(each) for each in entry.get("processSettings", ())]
    port._pipeline = Pipeline(settings)
    probe = np.zeros((port.size, 3))
    with np.errstate(all="ignore"):
        processed = port._pipeline.apply(probe)
        sizes = (
            processed.shape,
            port._pipeline.reverse(processed).shape,
            port._range.shape[1],
            port.processedRange.shape[1],
        )
    if [each.name for each in settings] != port.processFcns or sizes != ((port.processedSize, 3), probe.shape, 2, 2):
        raise NNBoxError(f"The processing settings of {port._path} do not fit its {dims(port._range.shape)} range.")


def _restore_feedback(output: Output, entry: Mapping[str, Any]) -> None:
    if output.processedSize != output._layer.size:
        raise NNBoxError(f"{output._path} takes {output.processedSize} values from a layer of {output._layer.size}.")
    output._scaled_for = output._reachable  # the saved scaling stands
    output._is_closed = entry.get("feedbackMode") == "closed"
    if entry.get("feedbackInput") is not None and not output._is_closed:
        output._feedback_input = whole(entry["feedbackInput"], "feedbackInput", high=output._net.numInputs - 1)
    if closed := entry.get("closedFrom"):
        output._closed_from = whole(closed["input"], "closedFrom"), wholes(closed["layers"], "closedFrom")


def check_functions(net: NetworkState) -> None:
    """Name any function that simulation needs and that is not registered. The others raise when they are used."""
    for layer in net._parts_in("layers"):
        TRANSFER[layer.transferFcn], NET_INPUT[layer.netInputFcn]
    for weight in (*net._parts_in("inputWeights"), *net._parts_in("layerWeights")):
        WEIGHT[weight.weightFcn]
