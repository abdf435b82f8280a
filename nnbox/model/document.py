"""A network as plain data (dicts, lists, text, numbers and arrays) and back, for files and for other processes.

The keys are the network's own property names, and a missing setting means the default.
docs/reference/files.md lists them.
"""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any, get_args

import numpy as np

from nnbox.base.arguments import Array, choice, matrix, number, switch, text, whole, wholes
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.params import Params, Struct, assigned, mark_assigned
from nnbox.data.tables import Columns
from nnbox.functions.division import Division
from nnbox.functions.netinput import NET_INPUT
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING
from nnbox.functions.transfer import TRANSFER
from nnbox.functions.weight import WEIGHT
from nnbox.model.base import PropertyHolder
from nnbox.model.links import spread_sizes
from nnbox.model.memory import KnownSamples
from nnbox.model.properties import Net, NetworkProperties
from nnbox.model.structure import layers_of, subobjects, weights_of
from nnbox.model.subobjects import SUBOBJECT_TYPES
from nnbox.model.subobjects.base import VALUE_CELLS, Key, Subobject, checked_size, read_only
from nnbox.model.subobjects.bounds import read_bounds
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Port
from nnbox.model.subobjects.weights import Origin, RuleState, Tie, Weight, WeightOrBias

Document = dict[str, Any]

# What data of the wrong form raises while it is being read.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


def fault_of(error: Exception) -> str:
    """One of MALFORMED as a sentence for the user."""
    if isinstance(error, NNBoxError):
        return str(error)
    return f"The field {error} is missing." if isinstance(error, KeyError) else f"A field has the wrong form ({error})."


def to_document(net: NetworkProperties) -> Document:
    document = _settings_of(net)
    for cell in SUBOBJECT_TYPES:
        document[cell] = [_place_of(part) | _settings_of(part) | _state_of(part) for part in subobjects(net, cell)]
    document["knownSamples"] = [group._asdict() for group in net._known_samples]
    if net._errors:
        document["heldOutErrors"] = dict(net._errors)
    if net._unfinished_run:
        document["run"] = net._unfinished_run
    return document


def _settings_of(owner: PropertyHolder) -> Document:
    document = {}
    for name in owner._settings:
        value = vars(owner)[name]
        document[name] = (
            dict(value) if isinstance(value, Params) else list(value) if isinstance(value, tuple) else value
        )
    if chosen := {name: sorted(names) for name in owner._params if (names := assigned(vars(owner)[name]))}:
        document["chosen"] = chosen
    return document | ({"userdata": owner.userdata} if "_userdata" in vars(owner) else {})


def _place_of(part: Subobject) -> Document:
    place = {} if part._key.cell in ("inputs", "layers") else {"layer": part.index}
    return place | ({"source": part._key.column} if isinstance(part, Weight) else {})


def _state_of(part: Subobject) -> Document:
    if isinstance(part, WeightOrBias):
        summary = {"initSettings": dict(part._summary)} if isinstance(part, Weight) else {}
        rule = part.rule_state and part.rule_state._asdict()
        values: Document = {"value": part._value, "revert": part._initial, "origin": part.origin}
        tie = part.tie and {"cell": part.tie.source.key.cell, **_place_of(part.tie.source), "T": part.tie.transposed}
        values |= {"tiedTo": tie, "bounds": list(part._bounds), "fixedValue": part._fixed}
        return {"learn": part._learn, **values, "ruleState": rule, **summary}
    if isinstance(part, Layer):
        return {"followsClasses": part._follows_classes}
    assert isinstance(part, Port)
    state: Document = {
        "size": part.size,
        "range": part._range,
        "processedRange": part._processed_range,
        "example": part._example,
        "columns": part.columns and part.columns.to_json(),
        "processFcns": list(part.processFcns),
        "processParams": [dict(each) for each in part._process],
        "processChosen": [sorted(assigned(each)) for each in part._process],
        "processSettings": [dict(each) for each in part._pipeline.settings],
        "sampleHashes": dict(part._hashes),
    }
    if isinstance(part, Output):
        closed = part._closed_from and {"input": part._closed_from[0], "layers": list(part._closed_from[1])}
        state |= {"feedbackMode": part.feedbackMode, "feedbackInput": part._feedback_input, "closedFrom": closed}
    return state


def from_document(kind: type[Net], document: Mapping[str, Any]) -> Net:
    """Build a network, checking every value. Function names are kept as they are: see `check_functions`."""
    return restore_into(kind(), document)


def restore_into(net: Net, document: Mapping[str, Any]) -> Net:
    """The same, into a network that is still empty."""
    net.numInputs, net.numLayers = len(document.get("inputs", ())), len(document.get("layers", ()))
    _restore_settings(net, document)
    net._known_samples = tuple(map(_known_samples, document.get("knownSamples", ())))
    if division := document.get("division"):
        net._known_samples = (_known_from_division(division),)
    for cell in SUBOBJECT_TYPES:  # in this order, each part finds the sizes that it follows
        for position, entry in enumerate(document.get(cell, ())):
            net._connect(key := _key_of(net, cell, position, entry))
            _restore_settings(part := net._parts[key], entry)
            if isinstance(part, WeightOrBias):
                _restore_values(part, entry)
            elif isinstance(part, Layer):
                part._follows_classes = switch(entry.get("followsClasses", False), "followsClasses")
            else:
                _restore_port(part, entry)
    for cell in VALUE_CELLS:
        for position, entry in enumerate(document.get(cell, ())):
            if tie := entry.get("tiedTo"):
                _restore_tie(net, _key_of(net, cell, position, entry), tie)
    if net._has_links:  # which notes the sizes, and refuses those that disagree
        spread_sizes(net)
    net._errors = dict(document["heldOutErrors"]) if "heldOutErrors" in document else None
    net._unfinished_run = dict(document["run"]) if "run" in document else None
    return net


def _restore_tie(net: NetworkProperties, key: Key, tie: Mapping[str, Any]) -> None:
    source = net._parts[_key_of(net, choice(tie["cell"], "The cell of a tie", tuple(VALUE_CELLS)), 0, tie)]
    if not source._value.size and math.prod(source.shape):
        raise NNBoxError(f"{source.path} is the source of a tie, but has no values.")
    net._parts[key]._tie, net._has_links = Tie(source, switch(tie["T"], "T")), True


def _one_for_each(values: Any, samples: int, dtype: Any) -> Array:
    if np.shape(values) != (samples,) or values.dtype.kind not in "iu":
        raise NNBoxError(f"The {samples} known samples need one whole number each, not {dims(np.shape(values))}.")
    return values.astype(dtype)


def _known_samples(entry: Mapping[str, Any]) -> KnownSamples:
    count, fingerprints = len(entry["sets"]), entry["fingerprints"]
    return KnownSamples(
        _one_for_each(entry["sets"], count, np.int8).clip(0, 3),
        whole(entry["latest"], "The number of latest samples", high=count),
        None if fingerprints is None else _one_for_each(fingerprints, count, np.uint32),
        switch(entry["has_hashes"], "has_hashes"),
    )


def _known_from_division(division: Mapping[str, Any]) -> KnownSamples:
    """Formats 1 and 2 keep only the last division."""
    items = whole(division["items"], "The number of divided items")
    members = [wholes(division[name], name) for name in Division._fields]
    if sorted(chain(*members)) != list(range(sum(map(len, members)))) or items != sum(map(len, members)):
        raise NNBoxError(f"The kept division does not hold each of its {items} items once.")
    sets = np.repeat(np.arange(3), list(map(len, members)))[np.argsort(list(chain(*members)))]
    return _known_samples(
        {"sets": sets, "latest": items, "fingerprints": division.get("fingerprints"), "has_hashes": 0}
    )


def _key_of(net: NetworkProperties, cell: str, position: int, entry: Mapping[str, Any]) -> Key:
    if cell in ("inputs", "layers"):
        return Key(cell, position)
    layer = whole(entry["layer"], f"The layer of each of {cell}", high=net.numLayers - 1)
    if cell == "outputs":
        return Key(cell, 0, layer)
    return Key(cell, layer, whole(entry.get("source", 0), f"Each source of {cell}", high=net._cell_shape(cell)[1] - 1))


def _restore_settings(owner: PropertyHolder, entry: Mapping[str, Any]) -> None:
    for name, setting in owner._settings.items():
        if name in entry:
            setting.restore(owner, entry[name])
    for name, chosen in entry.get("chosen", {}).items():
        mark_assigned(getattr(owner, choice(name, "Each key of chosen", owner._params)), chosen)
    if "userdata" in entry:
        PropertyHolder.__dict__["userdata"].fset(owner, entry["userdata"])


def _restore_values(part: WeightOrBias, entry: Mapping[str, Any]) -> None:
    if entry.get("fixedValue") is not None:
        part._fixed = number(entry["fixedValue"], "fixedValue")
    if rule := entry.get("ruleState"):  # a tied matrix has one too, and checks its shape when it is used
        if (change := matrix(rule["last_change"], "last_change")).shape != part.shape and not entry.get("tiedTo"):
            raise NNBoxError(f"last_change must be {dims(part.shape)}, not {dims(change.shape)}.")
        part._rule_state = RuleState(whole(rule["steps"], "steps"), change)
    if entry.get("tiedTo") or part._fixed is not None:
        return
    # The values come first, so that sizes which they do not bear out never claim any memory.
    value = matrix(entry["value"], part.values_name)
    if value.shape != part.shape and (value.size or math.prod(part.shape)):
        raise NNBoxError(f"{part.values_name} must be {dims(part.shape)}, not {dims(value.shape)}.")
    part._value = np.array(value.reshape(part.shape), order="C")
    part._follow()
    if isinstance(part, Weight) and entry.get("initSettings"):
        part._summary = {name: matrix(value, name) for name, value in entry["initSettings"].items()}
    if entry.get("revert") is not None:
        part._initial = part._conformed(entry["revert"], f"The initial value of {part.values_name}")
    part._set_bounds(read_bounds(entry.get("bounds"), "bounds", is_column=False))
    is_drawn = part._initial is not None and part._initial.any()  # all that formats 1 and 2 tell
    origin: Any = choice(entry.get("origin", "drawn" if is_drawn else "blank"), "origin", get_args(Origin))
    part._origin = origin
    WeightOrBias.__dict__["learn"].fset(part, entry.get("learn", True))


def _restore_port(port: Port, entry: Mapping[str, Any]) -> None:
    names = [PROCESSING[text(name, "Each of processFcns")].name for name in entry.get("processFcns", ())]
    port._process = tuple(Params(PROCESSING, name)._copy(port._params_changed) for name in names)
    for parameters, values in zip(port._process, entry.get("processParams", ()), strict=False):
        parameters._restore(values)
    for parameters, chosen in zip(port._process, entry.get("processChosen", ()), strict=False):
        mark_assigned(parameters, chosen)
    groups = port._net._known_samples
    port._hashes = {
        whole(k, "Each key of sampleHashes"): _one_for_each(hashes, len(groups[k].sets), np.uint64)
        for k, hashes in entry.get("sampleHashes", {}).items()
    }
    if entry.get("range") is not None:
        _restore_fit(port, entry)
    if isinstance(port, Output):
        _restore_feedback(port, entry)
    elif port._range is not None:
        port._resize(port.processedSize)
    else:
        port._resize(checked_size(entry.get("size", 0), f"{port._path}.size"))
    if entry.get("columns") is not None:
        port.columns = Columns.from_json(entry["columns"])


def _restore_fit(port: Port, entry: Mapping[str, Any]) -> None:
    def own(name: str) -> Array:
        return read_only(matrix(entry[name], f"{port._path}.{name}").copy())

    port._range, port._processed_range = own("range"), own("processedRange")
    port._example = None if entry.get("example") is None else own("example")
    settings = [Struct(each) for each in entry.get("processSettings", ())]
    sizes = [len(port._range), *(each.yrows for each in settings)]
    if (
        [each.name for each in settings] != port.processFcns
        or not all(PROCESSING[each.name].accepts(each, rows) for each, rows in zip(settings, sizes, strict=False))
        or (port._range.shape, port._processed_range.shape) != ((sizes[0], 2), (sizes[-1], 2))
        or (port._example is not None and len(port._example) != sizes[0])
    ):
        raise NNBoxError(f"The processing settings of {port._path} do not fit its {dims(port._range.shape)} range.")
    port._pipeline = Pipeline(settings)


def _restore_feedback(output: Output, entry: Mapping[str, Any]) -> None:
    if output.processedSize != output.layer.size:
        raise NNBoxError(f"{output._path} takes {output.processedSize} values from a layer of {output.layer.size}.")
    output._scaled_for = output._reachable  # the saved scaling stands
    mode = choice(entry.get("feedbackMode", "none"), "feedbackMode", ("none", "open", "closed"))
    output._is_closed = mode == "closed"
    if entry.get("feedbackInput") is not None and not output._is_closed:
        output._feedback_input = whole(entry["feedbackInput"], "feedbackInput", high=output._net.numInputs - 1)
    if closed := entry.get("closedFrom"):
        output._closed_from = whole(closed["input"], "closedFrom"), wholes(closed["layers"], "closedFrom")


def check_functions(net: NetworkProperties) -> None:
    """Name any function that simulation needs and that is not registered. The others raise when they are used."""
    for layer in layers_of(net):
        TRANSFER[layer.transferFcn], NET_INPUT[layer.netInputFcn]
    for weight in weights_of(net):
        WEIGHT[weight.weightFcn]


def check_keys(net: NetworkProperties, document: Mapping[str, Any]) -> None:
    """Refuse what `from_document` passed over, as a misspelt key would silently give the default."""
    built = to_document(net)
    for cell in SUBOBJECT_TYPES:
        if len(document[cell]) != len(built[cell]):
            raise NNBoxError(f"Two of its {cell} are in the same place.")
    pairs = [(document, built), *((entry, built[cell][0]) for cell in SUBOBJECT_TYPES for entry in document[cell])]
    for given, known in pairs:
        if unknown := sorted(given.keys() - known.keys() - {"userdata", "division", "chosen"}):
            raise NNBoxError(f"It has the unknown key {unknown[0]!r}.")
