"""Changing the fitted processing of a configured network. training/safeguards/scaling.py decides when."""

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.params import Struct
from nnbox.base.stream import Stream
from nnbox.data.columns import row_ranges, varying_ranges
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING
from nnbox.functions.transfer import TRANSFER
from nnbox.model.configuration import fit_ports
from nnbox.model.initialisation import initialise
from nnbox.model.loops import delayed_outputs
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import subobjects, weights_and_biases
from nnbox.model.subobjects.base import Key, read_only
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Port
from nnbox.model.subobjects.weights import Weight, WeightOrBias


def refit(net: NetworkProperties, port: Port, signal: Array, stream: Stream) -> None:
    """Fit a port to other data. Only the weights that this resizes are drawn anew."""
    if resized := fit_ports(net, [port], [signal]):
        initialise(net, stream, only=resized)


def revived_rows(port: Port, data: Array) -> Array:
    """The rows that vary in these data, of those that the port has removed as constant."""
    k = port.pipeline.constant_remover or 0
    step = port.pipeline.settings[k]
    data = Pipeline(port.pipeline.settings[:k]).apply(data)
    seen = np.hstack([row_ranges(data[step.remove]), step.constants])
    low, high = varying_ranges(seen.astype(np.float32) if data.dtype == np.float32 else seen).T
    return step.remove[high > low + step.get("max_range", 0)]


def can_restore_rows(port: Port) -> bool:
    """Whether the removal is followed by scalings alone, and no delay state, wire, tie or bound has the old rows."""
    k, settings = port.pipeline.constant_remover or 0, port.pipeline.settings
    net = port._net
    if net._has_links or port in delayed_outputs(net) or any(part.is_bounded for part in weights_and_biases(net)):
        return False
    return not Pipeline(settings[:k]) and all(PROCESSING[s.name].scales for s in settings[k + 1 :])


def restore_rows(net: NetworkProperties, port: Port, rows: Array, data: Array) -> None:
    """Bring back removed rows, scaled for their values in `data`. The others keep their scaling and weights."""
    settings, k = list(port.pipeline.settings), port.pipeline.constant_remover or 0
    old, constants = settings[k], np.full((len(data), 1), np.nan)
    constants[old.remove] = old.constants
    data, ranges = np.hstack([np.asarray(data, float), constants]), port.range.copy()
    ranges[rows] = row_ranges(data[rows])
    settings[k] = port._fit_step(k, ranges)
    is_old, data = np.isin(settings[k].keep, old.keep), data[settings[k].keep]
    for later in range(k + 1, len(settings)):
        settings[later] = _with_old_rows(port._fit_step(later, data), settings[later], is_old)
        data = Pipeline([settings[later]]).apply(data)
    with net._editing():
        port._pipeline, port._range, port._example = Pipeline(settings), read_only(ranges), None
        port._processed_range = read_only(port._pipeline.apply(ranges))
        if isinstance(port, Output):
            _add_neurons(net, port, is_old, np.nan_to_num(data[~is_old, -1:]))
        for weight in subobjects(net, "layerWeights" if isinstance(port, Output) else "inputWeights"):
            if weight._key.column == port.index:
                _widen(weight, np.tile(is_old, len(weight.delays)), axis=1)
        port._resize(len(is_old))


def _with_old_rows(new: Struct, old: Struct, is_old: Array) -> Struct:
    """The settings of a scaling for more rows, in which the old rows are scaled as before."""
    merged = dict(new, no_change=new.no_change and old.no_change)
    for name, values in new.items():
        if isinstance(values, np.ndarray) and name in old:
            merged[name] = values.copy()
            merged[name][is_old] = old[name]
    if new.name == "mapminmax":  # a network from MATLAB may scale to other limits than nnbox would choose
        merged["gain"][~is_old] *= (old.ymax - old.ymin) / (new.ymax - new.ymin)
        merged.update(ymin=old.ymin, ymax=old.ymax, yrange=old.ymax - old.ymin)
    return Struct(merged)


def _widen(part: WeightOrBias, is_old: Array, axis: int, filling: Array | float = 0.0) -> None:
    """Add rows or columns to a matrix, to its initial values, its mask and its momentum."""

    def widened(matrix: Array, filling: Array | float) -> Array:
        result = np.empty((len(is_old), matrix.shape[1 - axis]), matrix.dtype)
        result[is_old], result[~is_old] = np.swapaxes(matrix, 0, axis), filling
        return np.swapaxes(result, 0, axis).copy()

    part._value = widened(part._value, filling)
    if part._initial is not None:
        part._initial = widened(part._initial, filling)
    if isinstance(part._learn, np.ndarray):
        part._learn = widened(part._learn, True)
    if state := part._rule_state:
        part._rule_state = state._replace(last_change=widened(state.last_change, 0.0))


def _add_neurons(net: NetworkProperties, port: Output, is_old: Array, constants: Array) -> None:
    """Give an output layer new neurons, which start near the constants that stood in for them."""
    layer = port.layer
    transfer = TRANSFER[layer.transferFcn]
    for part in weights_and_biases(net):
        if part.index != layer.index:
            continue
        if layer.transferFcn == "softmax":  # below the mean of the others, so that no winner changes
            filling = part._value.mean(axis=0) - (0 if isinstance(part, Weight) else 1)
        elif part._key == Key("biases", layer.index):
            tried = np.append(np.linspace(-4, 4, 81), constants)
            with np.errstate(all="ignore"):
                gaps = abs(transfer.run(tried[None], **transfer.keywords(layer.transferParam)) - constants)
            filling = tried[np.nanargmin(gaps, axis=1), None]
        else:
            filling = np.zeros(1)
        _widen(part, is_old, axis=0, filling=filling)
