"""From a network to the engine's plan, refusing a wiring that cannot run."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar, cast

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.registry import Registry
from nnbox.engine.plan import LayerPlan, Link, Plan, Tap, make_plan
from nnbox.functions.netinput import NET_INPUT
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.transfer import TRANSFER
from nnbox.functions.weight import WEIGHT
from nnbox.model.loops import delays_to
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import inputs_of, layers_of, outputs_of, subobjects, weights_and_biases, weights_of
from nnbox.model.subobjects.base import Key
from nnbox.model.subobjects.layers import Layer
from nnbox.model.subobjects.weights import Weight

Work = TypeVar("Work", bound=Callable[..., Any])


class CompiledNetwork(NamedTuple):
    """All that running a network needs, apart from its values. It is immutable, so copies share it."""

    plan: Plan
    keys: tuple[Key, ...]  # of the weight or bias in each slot
    input_sizes: tuple[int, ...]
    output_sizes: tuple[int, ...]
    input_pipelines: tuple[Pipeline, ...]
    output_pipelines: tuple[Pipeline, ...]

    def weights(self, net: NetworkProperties) -> list[Array]:
        parts = net._parts
        return [parts[key].values for key in self.keys]


def until_edited(work: Work) -> Work:
    """Keep the results of `work(net, *arguments)` until a setting of the network, or a registry, changes.

    Copies of the network share them. So a result must never be changed. It must not hold the network's sub-objects, or
    depend on a value or a mask, which users edit in place.
    """

    @wraps(work)
    def kept(net: NetworkProperties, *arguments: Hashable) -> Any:
        results, key = net._worked_out, (work, Registry.edition, arguments)
        return results[key] if key in results else results.setdefault(key, work(net, *arguments))

    return cast(Work, kept)


@until_edited
def compile_network(net: NetworkProperties) -> CompiledNetwork:
    plan = check_wiring(net)
    _check_sizes(net)
    inputs, outputs = inputs_of(net), outputs_of(net)
    return CompiledNetwork(
        plan,
        tuple(part._key for part in weights_and_biases(net)),
        tuple(port.size for port in inputs),
        tuple(port.size for port in outputs),
        tuple(port._pipeline for port in inputs),
        tuple(port._pipeline for port in outputs),
    )


@until_edited
def learning_plan(net: NetworkProperties, slots: tuple[int, ...]) -> Plan:
    return compile_network(net).plan.learning(slots)


@until_edited
def check_wiring(net: NetworkProperties) -> Plan:
    """Refuse connections that could not run at any size."""
    if not net.numLayers:
        raise NNBoxError("The network has no layers.", "Set net.numLayers and connect them.", "no layers")
    links: dict[int, list[Link]] = defaultdict(list)
    biases: dict[int, int] = {}
    taps: dict[Tap, int] = {}
    adjustables = weights_and_biases(net)
    for slot, part in enumerate(adjustables):
        if not isinstance(part, Weight):
            biases[part.index] = slot
            continue
        link = partial(Link, slot, WEIGHT[part.weightFcn], delays := tuple(part.delays))
        source = part._key.column
        tap = taps.setdefault(Tap(source, delays), len(taps)) if part._from_input else None
        links[part.index].append(link(tap) if part._from_input else link(source=source))

    layers = layers_of(net)
    if unfed := [layer for layer in layers if not links[layer.index] and layer.index not in biases]:
        raise NNBoxError(
            f"Nothing feeds {' or '.join(layer.label for layer in unfed)}.",
            f"Put a 1 in row {unfed[0].index} of net.inputConnect or net.layerConnect: the row is the layer that "
            "receives, the column its source.",
            "unfed layer",
        )
    planned = [_layer_plan(layer, links[layer.index], biases.get(layer.index)) for layer in layers]
    outputs, shapes = [port.index for port in outputs_of(net)], [part.values.shape for part in adjustables]
    plan = make_plan(planned, list(taps), outputs, shapes, through_time=net.derivFcn != "staticderiv")
    if not outputs:
        raise NNBoxError(
            "The network has no output.", f"Choose one, as in net.outputConnect[{net.numLayers - 1}] = 1.", "no output"
        )
    _check_open_loops(net)
    return plan


def _check_open_loops(net: NetworkProperties) -> None:
    for output in outputs_of(net):
        if output.feedbackMode != "open":
            continue
        later_delays = delays_to(net, output.index)
        for weight in subobjects(net, "inputWeights"):
            delay = min(weight.delays) + later_delays.get(weight.index, math.inf) + output.feedbackDelay
            if weight.source.index == output.feedbackInput and delay < 1:
                raise NNBoxError(
                    f"{weight.path} reads the fed-back target with delay 0, so the network would be given the very "
                    "value that it must predict.",
                    f"Set {weight.path}.delays. They are amounts, not indices: MATLAB's 1:2 is [1, 2].",
                    "feedback without delay",
                )


def _layer_plan(layer: Layer, links: list[Link], bias: int | None) -> LayerPlan:
    transfer = TRANSFER[layer.transferFcn]
    parameters = transfer.keywords(layer.transferParam)

    def bound(function: Callable[..., Any]) -> Callable[..., Any]:
        return partial(function, **parameters) if parameters else function

    net_input = NET_INPUT[layer.netInputFcn]
    functions = bound(transfer.run), bound(transfer.pullback)
    return LayerPlan(
        layer.index, layer.label, layer.size, tuple(links), bias, net_input, *functions, transfer.is_built_in
    )


def _check_sizes(net: NetworkProperties) -> None:
    ports = [port._path.removeprefix("net.") for port in inputs_of(net) if not port.size]
    empty = [layer for layer in layers_of(net) if not layer.size]
    if ports or empty:
        hidden = [layer for layer in empty if Key("outputs", 0, layer.index) not in net._parts]
        fixes = [f"set each hidden size, as in {hidden[0]._path}.size = 10"] if hidden else []
        if ports or len(hidden) < len(empty):
            fixes.append("let net = nn.configure(net, x, t) or train take input and output sizes from data")
        names = ", ".join([*ports, *(layer.label for layer in empty)])
        raise NNBoxError(f"The size is still 0 for {names}.", f"To run the network, {', and '.join(fixes)}.", "no size")
    for weight in weights_of(net):
        lost = weight.rows_lost
        if (lost is not None and weight.width - lost != weight.layer.size) or weight.shape == (0, 1):
            raise NNBoxError(
                f"{weight._path} uses {weight.weightFcn}, which passes on {weight.width - (lost or 0)} of the values "
                f"that it reads, but {weight.layer.label} has size {weight.layer.size}.",
                "Make the two sizes equal.",
                "sizes differ",
            )
    for part in weights_and_biases(net):
        if part.values.shape != part.shape:
            raise NNBoxError(f"{part._path} is {dims(part.shape)}, but is tied to a {dims(part.values.shape)} matrix.")
