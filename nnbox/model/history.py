"""The layer states that a known history leaves behind."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.blocks import Source, Window
from nnbox.engine.forward import forward
from nnbox.engine.plan import Link, Plan, Tap, make_plan
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.transfer import TRANSFER
from nnbox.functions.weight import WEIGHT
from nnbox.model.compilation import compile_network
from nnbox.model.loops import delayed_layers
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import inputs_of, layers_of


def activations_over(
    net: NetworkProperties, inputs: Sequence[Array], known: Mapping[int, Array], steps: int, samples: int
) -> list[Array]:
    """Each layer's activations over a history, whose last steps are `Ai`. Signals are (size, steps, samples).

    The layers in `known` had those activations, and the others are run. What no delay reads is left at zero, and so
    is what cannot be run, because a size is still 0.
    """
    wanted, found = delayed_layers(net), dict(known)
    can_run = all(port.size for port in inputs_of(net)) and all(layer.size for layer in layers_of(net))
    if wanted - known.keys() and can_run:
        found = _run(net, inputs, known, steps, samples)
    rows = [np.zeros((layer.size, steps, samples)) for layer in layers_of(net)]
    for index in found.keys() & (wanted | known.keys()):
        rows[index] = found[index]
    return rows


def _run(
    net: NetworkProperties, inputs: Sequence[Array], known: Mapping[int, Array], steps: int, samples: int
) -> dict[int, Array]:
    compiled = compile_network(net)
    plan = _teacher_forced(compiled.plan, list(known), len(inputs))
    weights, signals = [*compiled.weights(net), np.ones((1, 1))], [*inputs, *known.values()]
    pipelines = [*compiled.input_pipelines, *(Pipeline(()) for _ in known)]
    before = [signal[:, :1].repeat(plan.input_delay, axis=1) for signal in signals]
    states = [np.zeros((layer.size, plan.layer_delay, samples)) for layer in plan.layers]

    def activations(count: int) -> dict[int, Array]:
        block = Source(signals, before, states, pipelines).feed(plan, Window(slice(0, count), slice(0, samples)))
        with np.errstate(all="ignore"):
            layers = forward(plan, weights, block, in_full=False).layers
        return {index: layer.a.reshape(-1, count, samples) for index, layer in layers.items()}

    # Before the history, signals rest at their first values, as zeros may be far outside the data. Each round
    # settles one more delay of a chain. A hidden loop has no such value, and starts from zeros.
    resting = delayed_layers(net).difference(*(stage.loop for stage in plan.stages))
    for _ in resting:
        first = activations(1)
        for index in resting:
            states[index][:] = first[index]
    return activations(steps)


def _teacher_forced(plan: Plan, known: Sequence[int], inputs: int) -> Plan:
    """The plan in which each known layer only repeats a further input, through a last slot that holds 1."""
    layers, taps = list(plan.layers), list(plan.taps)
    for k, index in enumerate(known):
        link = Link(len(plan.shapes), WEIGHT["scalprod"], (0,), tap=len(taps))
        taps.append(Tap(inputs + k, (0,)))
        layers[index] = replace(layers[index], links=(link,), bias=None, transfer=TRANSFER["purelin"].run)
    forced = make_plan(layers, taps, plan.outputs, [*plan.shapes, (1, 1)], plan.through_time)
    return replace(forced, layer_delay=plan.layer_delay)
