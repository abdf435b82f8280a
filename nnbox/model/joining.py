"""Setting networks side by side, and feeding an input from outputs, without changing what any part computes."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.functions.processing import PROCESSING, Map, affine_terms
from nnbox.model.feedback import CLOSED_NAME, remove_input
from nnbox.model.links import redirect_ties
from nnbox.model.names import distinct
from nnbox.model.properties import MOST_LAYERS, Net, NetworkProperties
from nnbox.model.rewiring import frozen_layer, rewire
from nnbox.model.structure import layers_of, subobjects, weights_and_biases
from nnbox.model.subobjects.base import Key
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input, Port
from nnbox.model.subobjects.table import SubobjectTable
from nnbox.model.subobjects.weights import Weight


def disjoint_union(kind: type[Net], nets: Sequence[NetworkProperties]) -> Net:
    """A new network with copies of all their sub-objects, numbered in order, and the settings of the last."""
    if max(sum(net.numLayers for net in nets), sum(net.numInputs for net in nets)) > MOST_LAYERS:
        raise NNBoxError(f"Together these networks have more than {MOST_LAYERS:,} layers or inputs. Join fewer.")
    joined, parts = kind(), {}
    last = vars(nets[-1]._twin())
    vars(joined).update({name: last[name] for name in joined._settings})
    # A part with delays is trained on a series, whatever the last part divides.
    joined.divideMode = next((n for n in reversed(nets) if n.numInputDelays or n.numLayerDelays), nets[-1]).divideMode
    inputs = layers = 0
    for net, part_names in zip(nets, _part_names(nets), strict=True):
        shifts = {
            "inputs": (inputs, 0),
            "outputs": (0, layers),
            "inputWeights": (layers, inputs),
            "layerWeights": (layers, layers),
        }
        copies = {}
        for (cell, row, column), original in net._parts.items():
            part, (down, right) = original._copy_into(joined), shifts.get(cell, (layers, 0))
            part._key = Key(cell, row + down, column + right)
            parts[part._key] = copies[original] = part
            if isinstance(part, Layer):
                vars(part)["partName"] = part_names[part.partName]
            if isinstance(part, Port):
                part._hashes = {k + len(joined._known_samples): each for k, each in part._hashes.items()}
            if cell == "outputs" and part._feedback_input is not None:
                part._feedback_input += inputs
            if cell == "outputs" and part._closed_from:
                index, readers = part._closed_from
                part._closed_from = index + inputs, tuple(reader + layers for reader in readers)
        redirect_ties(copies)
        joined._has_links |= net._has_links
        joined._known_samples += net._known_samples
        inputs, layers = inputs + net.numInputs, layers + net.numLayers
    joined._parts, joined._num_inputs, joined._num_layers = SubobjectTable(parts), inputs, layers
    joined._outputs = tuple(subobjects(joined, "outputs"))
    return joined


def _part_names(nets: Sequence[NetworkProperties]) -> list[dict[str, str]]:
    """For each network, its layers' new partName by their old one. One that is joined already keeps its parts."""
    old = [list(dict.fromkeys(layer.partName for layer in layers_of(net))) for net in nets]
    pairs = zip(nets, old, strict=True)
    new = iter(distinct([name or net.name.removesuffix(CLOSED_NAME) for net, names in pairs for name in names]))
    return [{name: next(new) for name in names} for names in old]


def qualify_weight_names(net: NetworkProperties) -> None:
    """Where different matrices have one name, put the name of its part before each."""
    named = [part for part in weights_and_biases(net) if part.name]
    counts = Counter(name for name, _ in {(part.name, part.owner) for part in named})
    for part in named:
        if counts[part.name] > 1:
            vars(part)["name"] = f"{part.owner.layer.partName}.{part.name}"


def tie_twins(net: NetworkProperties, count: int) -> None:
    """In a union of `count` networks with one wiring, tie each weight and bias to the first network's."""
    parts = weights_and_biases(net)
    originals = parts[: len(parts) // count]
    with net._editing():  # as one edit, since each has the whole network follow
        for part, original in zip(parts[len(originals) :], cycle(originals)):
            if not part.tie and part.fixedValue is None and part._function != "identity":
                part._tie_to(original, transposed=False)


class _Source(NamedTuple):
    """The layer that feeds an input, and the map from its activation to that input's raw values."""

    layer: Layer
    values: Map
    is_unscaled: bool = False  # whether the layer holds those values in the user's units


def feed(
    net: NetworkProperties, links: Sequence[tuple[Sequence[Output], Sequence[Input]]], delays: Sequence[int]
) -> None:
    """Replace each link's inputs by its outputs, whose rows are stacked at each delay and split over those inputs."""
    for outputs, ports in links:
        _check_processing(outputs, ports, len(delays))
        readers = [_weights_from(net, port) for port in ports]
        has_delays = any(delays) or any(any(weight.delays) for weight in chain(*readers))
        source = _Source(outputs[0].layer, outputs[0].pipeline.reverse)
        # A delay line starts as zeros, and an input's zeros are in the user's units.
        if len(outputs) > 1 or (has_delays and source.values(np.zeros((source.layer.size, 1))).any()):
            source = _Source(_unscaling_layer(outputs), np.asarray, is_unscaled=True)
        for port, rows, weights in zip(ports, _rows_of(ports), readers, strict=True):
            processed = partial(_processed, source, port, rows, len(delays))
            gain, offset = _sparse_terms(processed, len(delays) * source.layer.size, [*outputs, port])
            for weight in weights:
                rewire(weight, source.layer, gain, offset, delays, source.is_unscaled)
    with net._editing():  # the last first, so that few inputs need renumbering
        for index in sorted((port.index for _, ports in links for port in ports), reverse=True):
            remove_input(net, index)


def _weights_from(net: NetworkProperties, port: Input) -> list[Weight]:
    keys = sorted(part.key for part in net._parts.with_number(port.index))
    return [net._parts[key] for key in keys if key.cell == "inputWeights" and key.column == port.index]


def _rows_of(ports: Sequence[Port]) -> list[slice]:
    """Where the rows of each port lie, when they are stacked."""
    ends = np.cumsum([port.size for port in ports])
    return [slice(end - port.size, end) for port, end in zip(ports, ends, strict=True)]


def _check_processing(outputs: Sequence[Output], ports: Sequence[Input], taps: int) -> None:
    for port in *outputs, *ports:
        widening = (each.name for each in port.pipeline.settings if each.yrows > each.xrows)
        if name := next((name for name in widening if PROCESSING[name].fills_unknowns), None):  # it flags the gaps
            raise NNBoxError(
                f"{port.path} uses {name}, which no layer can do, so it cannot lie in the middle of a network. "
                f"Train that part on data with no NaN, or without {name} in its processFcns."
            )
    given = np.vstack([output.pipeline.reverse(np.zeros((output.layer.size, 1))) for output in outputs] * taps)
    for port, rows in zip(ports, _rows_of(ports), strict=True):
        if np.isnan(port.pipeline.apply(given[rows])).any():
            raise NNBoxError(
                f"{port.path} needs a row that the output does not compute, as removerows has dropped it. "
                "Drop that row from the input too."
            )


def _processed(source: _Source, port: Input, rows: slice, taps: int, a: Array) -> Array:
    """The processed input, from the source layer's activations at each tap."""
    return port.pipeline.apply(np.vstack([source.values(tap) for tap in np.vsplit(a, taps)])[rows])


def _sparse_terms(function: Map, rows: int, ports: Sequence[Port]) -> tuple[csr_array, Array]:
    """`affine_terms` for the processing of these ports, with a sparse matrix. A row of NaN becomes zeros."""
    if any(PROCESSING[step.name].mixes_rows for port in ports for step in port.pipeline.settings):
        gain, offset = map(np.nan_to_num, affine_terms(function, rows))
        return csr_array(gain), offset
    # Each result is slope * x[j] + offset. So x = 1 gives the slope, and x[j] = j gives slope * j.
    probes = np.column_stack([np.ones(rows), np.arange(rows)])
    terms, offset = map(np.nan_to_num, affine_terms(lambda c: function(probes @ c), 2))
    i = np.flatnonzero(terms[:, 0])
    j = np.rint(terms[i, 1] / terms[i, 0]).astype(int)
    return csr_array((terms[i, 0], (i, j)), (len(offset), rows)), offset


def _unscaling_layer(outputs: Sequence[Output]) -> Layer:
    """A frozen layer whose activation is these outputs, stacked, in the user's units."""
    size, gains, offsets = sum(output.size for output in outputs), {}, []
    for output, rows in zip(outputs, _rows_of(outputs), strict=True):
        gain, offset = _sparse_terms(output.pipeline.reverse, output.layer.size, [output])
        gains[output.layer] = np.pad(gain.toarray(), [(rows.start, size - rows.stop), (0, 0)])
        offsets.append(offset)
    return frozen_layer("Unscaling", gains, np.vstack(offsets), [0])
