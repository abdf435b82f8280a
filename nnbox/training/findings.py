"""Findings: what is wrong with a network or its data, and how to mend it. These need no pass over the data."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted, warn
from nnbox.data.columns import flat, holds_classes, inner_widths, not_one_hot, some_columns
from nnbox.data.signals import Signals
from nnbox.functions.transfer import TRANSFER
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import layers_of, outputs_of, subobjects
from nnbox.training.learners import DISTANCES

_DOMINANT = 20  # times the deviation of the median row


class Finding(NamedTuple):
    """One thing that is wrong. `kind` is a word to test for; docs/reference/training.md lists them."""

    kind: str
    measurement: str
    fix: str

    def __str__(self) -> str:
        return f"{self.measurement} {self.fix}"

    def error(self) -> NNBoxError:
        return NNBoxError(self.measurement, self.fix, self.kind)

    def warn(self) -> None:
        warn(self.measurement, self.fix, self.kind)


class Findings(list[Finding]):
    """Findings, with causes before their effects. It prints as a numbered list."""

    def __repr__(self) -> str:
        lines = (textwrap.fill(f"{k}. {each}", 100, subsequent_indent="   ") for k, each in enumerate(self, start=1))
        return "\n".join(lines) or "Nothing was found wrong."


def useful_layers(net: NetworkProperties, transposed: bool = False) -> set[int]:
    """The layers from which an output can be reached."""
    feeds: dict[int, list[int]] = {index: [] for index in range(net.numLayers)}
    for weight in subobjects(net, "layerWeights"):
        receiver, source = weight.key[:0:-1] if transposed else weight.key[1:]
        feeds[receiver].append(source)
    found, waiting = set(), [port.index for port in outputs_of(net)]
    while waiting:
        if (index := waiting.pop()) not in found:
            found.add(index)
            waiting += feeds[index]
    return found


def cut_off_outputs(net: NetworkProperties) -> Iterator[Finding]:
    fed = {weight.index for weight in subobjects(net, "inputWeights")}
    if not net.numInputs or fed & useful_layers(net):
        return
    fix = "In net.inputConnect and net.layerConnect, the row is the layer that receives and the column its source."
    if fed & useful_layers(net, transposed=True):
        fix += " Is layerConnect transposed? net.layerConnect = net.layerConnect.T would join them."
    yield Finding("cut off", "No input reaches an output, so the network can learn nothing from its inputs.", fix)


def idle_layers(net: NetworkProperties) -> Iterator[Finding]:
    used = useful_layers(net)
    if idle := [layer for layer in layers_of(net) if layer.index not in used]:
        yield Finding(
            "idle layer",
            f"No output is reached from {' or '.join(layer.label for layer in idle[:5])}, so it has no effect.",
            f"Put a 1 in column {idle[0].index} of net.layerConnect or net.outputConnect, or remove the layer.",
        )


def unreachable_targets(net: NetworkProperties, t: Signals) -> Iterator[Finding]:
    for port, signal in zip(outputs_of(net), t.arrays, strict=True):
        layer = port.layer
        if TRANSFER[layer.transferFcn].range == (-np.inf, np.inf):
            continue
        low, high = layer.range[0]
        wanted = port.pipeline.apply(some_columns(flat(signal)))
        known = np.maximum(np.count_nonzero(~np.isnan(wanted), axis=1), 1)
        outside = np.count_nonzero((wanted < low - 0.01) | (wanted > high + 0.01), axis=1) / known
        # A step function gives nothing but its two limits, so its errors would never end.
        is_step = TRANSFER[layer.transferFcn].active == (0, 0)
        if outside.max() > (0 if is_step else 0.5):
            row = wanted[outside.argmax()]
            other = "hardlims" if is_step and np.isin(row, (-1, 1)).all() else "purelin"
            yield Finding(
                "out of range",
                f"{layer.label} is {layer.transferFcn}, which gives values from {low:g} to {high:g}, but "
                f"{outside.max():.0%} of its targets lie outside that, from {np.nanmin(row):g} to {np.nanmax(row):g}.",
                f'Set {layer.path}.transferFcn = "{other}", or scale the targets into that range.',
            )


def unused_neurons(net: NetworkProperties, activations: Sequence[Array]) -> Iterator[Finding]:
    for layer, signal in zip(layers_of(net), activations, strict=True):
        if layer.transferFcn != "compet":
            continue
        wins = np.count_nonzero(flat(signal) > 0, axis=1)
        # Some neurons of a good map lie between the clusters.
        expected = min(layer.size, wins.sum()) / (2 if layer.topologyFcn else 1)
        if (used := np.count_nonzero(wins)) < expected:
            measured = f"{layer.label} has {counted(layer.size, 'neuron')}, and no sample goes to {layer.size - used}."
            yield Finding("dead", measured, "Train on these data for more epochs, or use fewer neurons.")


def stray_labels(net: NetworkProperties, t: Signals) -> Iterator[Finding]:
    for port, signal in zip(outputs_of(net), t.arrays, strict=False):
        layer = port.layer
        chooses_one = layer.follows_classes and layer.transferFcn == "softmax" and holds_classes([signal])
        if chooses_one and len(samples := np.flatnonzero(not_one_hot(flat(signal)))):
            others = f", as do {len(samples) - 1} more" if len(samples) > 1 else ""
            yield Finding(
                "stray label",
                f"Sample {samples[0]} marks several classes or none{others}, but {layer.label} chooses one class.",
                "Correct the targets. For samples with several labels, nn.configure on them chooses logsig.",
            )


def dominant_row(net: NetworkProperties, x: Signals) -> Iterator[Finding]:
    for weight in subobjects(net, "inputWeights"):
        port = weight.source
        if weight.weightFcn not in DISTANCES or port.pipeline.scales or port.size < 2:
            continue
        data = some_columns(flat(x.arrays[port.index]))
        deviations = np.ma.masked_invalid(data).std(axis=1).filled(0)
        usual = np.sort(deviations[inner_widths(data) > 0])
        if len(usual) and (ratio := deviations.max() / usual[(len(usual) - 1) // 2]) > _DOMINANT:
            yield Finding(
                "dominant row",
                f"Row {deviations.argmax()} of the inputs varies {ratio:,.0f} times as much as a typical row, so it "
                "decides nearly all distances.",
                f'Before training, set {port.path}.processFcns = ["mapstd"].'
                if net.trainFcn
                else 'Design it with processFcns="mapstd".',
            )
