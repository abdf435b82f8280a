"""The forward pass: every layer's net input and activation on one block of data."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.plan import LayerPlan, Link, Plan, Stage, own_functions, pack
from nnbox.jit.stepping import RecordedStep, compiled_step, should_compile

_STEPS_WORTH_RECORDING = 100  # each pass records its step anew, which takes as long as dozens of steps in numpy


class Block(NamedTuple):
    """One block of data, as the engine takes it."""

    taps: Sequence[Array]  # the processed inputs, one matrix for each tap of the plan
    states: Sequence[Array]  # each layer's activations over the plan's layer_delay steps before the block
    steps: int
    samples: int
    # In training, for each output: its targets, and their error weights (None where all are 1).
    targets: Sequence[Array] = ()
    error_weights: Sequence[Array | None] = ()
    # Where it is kept, the last run of each feedback loop on these inputs: the weights, and the activations.
    last_runs: dict[frozenset[int], tuple[Array, dict[int, Array]]] | None = None


class LayerTrace(NamedTuple):
    p: list[Array]  # what each link read
    terms: list[Array]  # each link's z, then the bias
    n: Array
    a: Array


class Trace(NamedTuple):
    """What a forward pass computed, kept for the derivatives."""

    layers: dict[int, LayerTrace]
    steps: int
    samples: int


def forward(plan: Plan, weights: Sequence[Array], block: Block, in_full: bool = True) -> Trace:
    """Unless `in_full`, the trace of a layer in a feedback loop has only its activation."""
    activations: dict[int, Array] = {}
    traces = {}
    for stage in plan.stages:
        if stage.loop:
            # Only the activations need the slow walk through time; the rest of the trace follows from them.
            activations |= _loop_activations(plan, stage, weights, block, activations)
        for layer in stage.layers:
            if stage.loop and not in_full:
                traces[layer.index] = LayerTrace([], [], np.empty(0), activations[layer.index])
                continue
            p = [_read(link, block, activations) for link in layer.links]
            terms = _terms(layer, layer.links, p, weights)
            n = reduce(layer.net_input.join, terms)
            if not p:  # a bias alone
                n = n * np.ones(block.steps * block.samples, n.dtype)
            if not stage.loop:
                activations[layer.index] = layer.transfer(n)
            traces[layer.index] = LayerTrace(p, terms, n, activations[layer.index])
    return Trace(traces, block.steps, block.samples)


def delayed(history: Array, delays: Sequence[int], steps: int, samples: int) -> Array:
    """The last `steps` of a history as they were each delay ago, stacked with the first delay on top."""
    if delays == (0,):
        return history
    end = history.shape[1]
    shifted = [history[:, end - (steps + delay) * samples : end - delay * samples] for delay in delays]
    return shifted[0] if len(shifted) == 1 else np.concatenate(shifted)


def _read(link: Link, block: Block, activations: dict[int, Array]) -> Array:
    if link.tap is not None:
        return block.taps[link.tap]
    if link.delays == (0,):
        return activations[link.source]
    history = np.concatenate([block.states[link.source], activations[link.source]], axis=1)
    return delayed(history, link.delays, block.steps, block.samples)


def _terms(layer: LayerPlan, links: Sequence[Link], p: Sequence[Array], weights: Sequence[Array]) -> list[Array]:
    terms = [link.function.apply(weights[link.slot], values) for link, values in zip(links, p, strict=True)]
    return terms if layer.bias is None else [*terms, weights[layer.bias]]


def by_step(signal: Array, steps: int, samples: int) -> Array:
    """A signal as a stack of matrices, one for each time step. A single column stands for all."""
    if signal.shape[1] != steps * samples:
        signal = np.broadcast_to(signal, (len(signal), steps * samples))
    return signal.reshape(len(signal), steps, samples).transpose(1, 0, 2)


def concatenate_steps(stack: Array) -> Array:
    """The inverse of `by_step`."""
    steps, size, samples = stack.shape
    return stack.transpose(1, 0, 2).reshape(size, steps * samples)


def _loop_activations(
    plan: Plan, stage: Stage, weights: Sequence[Array], block: Block, activations: dict[int, Array]
) -> dict[int, Array]:
    if (runs := block.last_runs) is None:
        return _run_loop(plan, stage, weights, block, activations)
    values = pack(weights)
    if stage.loop not in runs or not np.array_equal(runs[stage.loop][0], values):
        runs[stage.loop] = values, _run_loop(plan, stage, weights, block, activations)
    return runs[stage.loop][1]


def _run_loop(
    plan: Plan, stage: Stage, weights: Sequence[Array], block: Block, activations: dict[int, Array]
) -> dict[int, Array]:
    past, steps, samples = plan.layer_delay, block.steps, block.samples
    histories = {}
    for layer in stage.layers:
        states = block.states[layer.index]
        histories[layer.index] = np.empty((past + steps, layer.size, samples), states.dtype)
        histories[layer.index][:past] = by_step(states, past, samples)

    outside = {}  # what comes from outside the loop is joined for all steps at once
    for layer in stage.layers:
        outer = [link for link in layer.links if link.source not in stage.loop]
        terms = _terms(layer, outer, [_read(link, block, activations) for link in outer], weights)
        neutral = np.full((layer.size, 1), layer.net_input.join.identity, histories[layer.index].dtype)
        outside[layer.index] = by_step(reduce(layer.net_input.join, terms or [neutral]), steps, samples)

    def walk(times: Iterable[int], tape: Callable[[Array], Any] = np.asarray) -> None:
        tapes, recipes = {index: tape(history) for index, history in histories.items()}, []
        for layer in stage.layers:
            inner = [
                (link.function.apply, weights[link.slot], _delay_lines(tapes[link.source], past, link.delays))
                for link in layer.links
                if link.source in stage.loop
            ]
            recipes.append(
                (tape(outside[layer.index]), inner, layer.net_input.join, layer.transfer, tapes[layer.index][past:])
            )
        for t in times:
            for known, inner, join, transfer, a in recipes:
                n = known[t]
                for apply, W, read in inner:
                    n = join(n, apply(W, read(t)))
                a[t] = transfer(n)

    def record(step: RecordedStep) -> None:
        walk([0], step.tape)

    repeats = plan.repeats if steps >= _STEPS_WORTH_RECORDING else 1
    if should_compile(steps * repeats, samples * plan.mean_weights(stage.layers)) and (
        step := compiled_step(record, own_functions(stage.layers), samples)
    ):
        step.run(np.arange(steps))
    else:
        walk(range(steps))
    return {index: concatenate_steps(history[past:]) for index, history in histories.items()}


def _delay_lines(history: Array, past: int, delays: Sequence[int]) -> Any:
    """A function from a time step to what a link reads then."""
    if len(delays) == 1:
        return history[past - delays[0] :].__getitem__
    offsets, shape = past - np.array(delays), (len(delays) * history.shape[1], history.shape[2])
    return lambda t: history[t:].take(offsets, axis=0).reshape(shape)
