"""Running a network on data, block by block."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnbox.arguments import Array, omitted
from nnbox.cells import Cell
from nnbox.engine.blas import in_order
from nnbox.engine.blocks import Source, Window, on_signal, windows
from nnbox.engine.forward import Trace, forward
from nnbox.errors import NNBoxError, counted, warn
from nnbox.model.planning import Compiled, compiled
from nnbox.model.state import NetworkState
from nnbox.signals import Signals, read


class Simulation(NamedTuple):
    """Outputs, and the final input and layer states that continue the run."""

    Y: Any
    Xf: Cell
    Af: Cell


class Activations(NamedTuple):
    """For each layer, its net input `n` and its activation `a`, before any output processing."""

    n: Any
    a: Any


def read_inputs(x: Any, sizes: Sequence[int]) -> Signals:
    if not sizes and not isinstance(x, Cell):
        empty = np.shape(x) if isinstance(x, np.ndarray) and x.ndim == 2 and not len(x) else None
        if not (empty or omitted(x)):
            raise NNBoxError("The network has no inputs. For 50 time steps, give it nn.cell(0, 50).")
        return Signals([], 1, empty[1] if empty else 1, "matrix")
    return read(x, "x", sizes)


def read_states(states: Any, name: str, sizes: Sequence[int], steps: int) -> list[Array | None]:
    """Initial states (size, steps, samples), with None for those that are left to be zero."""
    if omitted(states) or (isinstance(states, Cell | np.ndarray) and 0 in states.shape):
        return [None] * len(sizes)
    given = read(states, name, None if isinstance(states, Cell) else sizes)
    # A matrix is one series, with a column for each step.
    arrays = given.arrays if given.form == "cell" else [array.transpose(0, 2, 1) for array in given.arrays]
    if len(arrays) != len(sizes) or arrays[0].shape[1] != steps:
        per = "input" if name == "Xi" else "layer"
        raise NNBoxError(
            f"{name} must be a {len(sizes)}x{steps} Cell, with a row for each {per} and a column for each step of "
            f"delay, oldest first, not {len(arrays)}x{arrays[0].shape[1]}. nn.preparets makes it from a series."
        )
    for k, (array, size) in enumerate(zip(arrays, sizes, strict=True)):
        if array.size and len(array) != size:
            raise NNBoxError(f"Row {k} of {name} needs matrices of {counted(size, 'row')}, not {len(array)}.")
    return [array if array.size else None for array in arrays]


def _processed_states(run: Compiled, Ai: Cell) -> Cell:
    rows = Ai.signals("Ai")
    for index, pipeline in zip(run.plan.outputs, run.output_pipelines, strict=True):
        if index in Ai.unprocessed_rows:
            rows[index] = on_signal(pipeline.apply, rows[index])
    return Cell.from_signals(rows)


def source_of(run: Compiled, x: Signals, Xi: Any, Ai: Any, samples: int = 1) -> tuple[Source, Signals]:
    """The inputs with their initial states. With no inputs, the states or `samples` tell how many series run."""
    plan = run.plan
    if not (plan.input_delay or plan.layer_delay) and Xi is None and Ai is None and x.arrays:
        return Source(x.arrays, (), (), run.input_pipelines), x
    if isinstance(Ai, Cell) and Ai.unprocessed_rows:
        Ai = _processed_states(run, Ai)
    sides = ("Xi", Xi, run.input_sizes, plan.input_delay), ("Ai", Ai, [s.size for s in plan.layers], plan.layer_delay)
    states = [read_states(given, name, sizes, steps) for name, given, sizes, steps in sides]
    counts = {array.shape[2] for side in states for array in side if array is not None}
    if not x.arrays:
        x = x._replace(samples=max(counts, default=max(samples, x.samples)))
    as_sequence = "A matrix is one time step of several series. For one series in time, pass nn.con2seq(x)."
    if counts - {x.samples}:
        hint = as_sequence if x.form != "cell" else "Each series needs a column in every state."
        raise NNBoxError(
            f"The initial states are for {max(counts - {x.samples})} series, but x has {x.samples}. {hint}"
        )
    if x.form != "cell" and not counts and (plan.input_delay or plan.layer_delay):
        warn(f"This network has delays, and they see only zeros here. {as_sequence}")
    input_states, layer_states = (
        [np.broadcast_to(0.0, (n, steps, x.samples)) if a is None else a for a, n in zip(side, sizes, strict=True)]
        for side, (_, _, sizes, steps) in zip(states, sides, strict=True)
    )
    return Source(x.arrays, input_states, layer_states, run.input_pipelines), x


class _Reading(NamedTuple):
    """Something to keep from a forward pass, from step `start` on."""

    size: int
    take: Callable[[Trace], Array]
    start: int = 0


def _run(net: NetworkState, run: Compiled, source: Source, x: Signals, readings: Sequence[_Reading]) -> list[Array]:
    plan, weights = run.plan, run.weights(net)
    results = [np.empty((size, x.steps - start, x.samples)) for size, _, start in readings]

    def run_block(window: Window) -> None:
        trace = forward(plan, weights, source.feed(plan, window))
        begin, end = window.steps.start, window.steps.stop
        for result, (size, take, start) in zip(results, readings, strict=True):
            if (first := max(begin + window.warm_up, start)) < end:
                values = take(trace).reshape(size, trace.steps, trace.samples)
                result[:, first - start : end - start, window.samples] = values[:, first - begin :]

    for _ in in_order(run_block, windows(plan, x.steps, x.samples)):
        pass
    return results


def _activation(index: int, then: Callable[[Array], Array] = np.asarray) -> Callable[[Trace], Array]:
    return lambda trace: then(trace.layers[index].a)


def last_states(initial: Sequence[Array], signals: Sequence[Array], steps: int) -> Cell:
    """The last `steps` of each signal, reaching back into its initial states where the run was shorter."""
    if not steps:
        return Cell.from_signals([np.zeros((len(signal), 0, signal.shape[2])) for signal in signals], 0)
    pairs = zip(initial, signals, strict=True)
    return Cell.from_signals([np.hstack([a, b[:, -steps:]], dtype=float)[:, -steps:] for a, b in pairs], steps)


def simulate(net: NetworkState, x: Any, Xi: Any, Ai: Any, states: bool) -> Any:
    run = compiled(net)
    plan = run.plan
    source, x = source_of(run, read_inputs(x, run.input_sizes), Xi, Ai)
    outputs = zip(run.output_sizes, plan.outputs, run.output_pipelines, strict=True)
    readings = [_Reading(size, _activation(index, pipeline.reverse)) for size, index, pipeline in outputs]
    if not states:
        return x.like(_run(net, run, source, x, readings))
    start = max(x.steps - plan.layer_delay, 0)
    results = _run(net, run, source, x, readings + [_Reading(s.size, _activation(s.index), start) for s in plan.layers])
    return Simulation(
        x.like(results[: len(readings)]),
        last_states(source.input_states, x.arrays, plan.input_delay),
        last_states(source.layer_states, results[len(readings) :], plan.layer_delay),
    )


def layer_signals(net: NetworkState, x: Any, Xi: Any, Ai: Any) -> Activations:
    run = compiled(net)
    source, x = source_of(run, read_inputs(x, run.input_sizes), Xi, Ai)

    def net_input(index: int) -> Callable[[Trace], Array]:
        return lambda trace: trace.layers[index].n

    readings = [_Reading(s.size, take(s.index)) for take in (net_input, _activation) for s in run.plan.layers]
    results, form = _run(net, run, source, x, readings), x if x.form == "cell" else x._replace(form="list")
    return Activations(form.like(results[: net.numLayers]), form.like(results[net.numLayers :]))
