"""The training data, from the arguments of `train` to the blocks that the engine runs. `training` has the map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError
from nnbox.data.cells import Cell
from nnbox.data.columns import flat
from nnbox.data.signals import Signals, check_paired, read
from nnbox.engine.blocks import Source, Window, block_columns, windows
from nnbox.engine.forward import Block, forward
from nnbox.engine.threads import in_order
from nnbox.functions.pipeline import Pipeline
from nnbox.jit.stepping import RecordedStep
from nnbox.model.compilation import CompiledNetwork, check_wiring, compile_network
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import read_inputs, source_of
from nnbox.model.structure import inputs_of, outputs_of

# What stands in for a NaN input. Every output that it reaches is dropped, so any harmless number will do.
_STAND_IN = 0.5


class Data(NamedTuple):
    """The data arguments of `train` and `adapt`, as the user gave them."""

    x: Any
    t: Any
    Xi: Any = None
    Ai: Any = None
    EW: Any = None


def read_data(net: NetworkProperties, data: Data, needs_targets: bool = True) -> tuple[Signals, Signals]:
    """The inputs and the targets, checked against the network and each other. Without targets, t has no arrays."""
    check_wiring(net)  # before any work, and before the data is blamed
    if omitted(data.t) and needs_targets:
        raise NNBoxError("Training needs targets: nn.train(net, x, t).")
    x = read_inputs(data.x, [port.size for port in inputs_of(net)])
    if omitted(data.t):
        if not x.steps * x.samples or not x.arrays:
            raise NNBoxError("The data is empty. Give at least one sample, as a column.")
        return x, x._replace(arrays=[])
    is_open = any(port.feedbackMode == "open" for port in outputs_of(net))
    if is_open and net.numInputs > 1 and not net.inputs[0].size and len(read(data.x, "x").arrays) == 1:
        raise NNBoxError("An input is missing: in an open loop the past targets are one too. nn.preparets adds them.")
    if isinstance(data.Ai, Cell) and isinstance(data.t, Cell) and data.Ai.shape[1] == x.steps != data.t.shape[1]:
        raise NNBoxError("The order here is X, T, Xi, Ai, although preparets returns X, Xi, Ai, T. Move T forward.")
    sizes = [port.size for port in outputs_of(net)]
    is_one_column = x.form == "matrix" and x.samples == 1 and sizes == [0] and _is_flat(data.t)
    t = read(data.t, "t", [len(data.t)] if is_one_column else sizes)
    if x.arrays or x.form == "cell":
        check_paired(x if x.arrays else x._replace(samples=t.samples), t)
    if not t.steps * t.samples:
        raise NNBoxError("The data is empty. Give at least one sample, as a column.")
    return x, t


def source_for(net: NetworkProperties, x: Signals, t: Signals, data: Data) -> Source:
    source, x = source_of(compile_network(net), x, data.Xi, data.Ai, t.samples)
    if not x.arrays:
        check_paired(x._replace(arrays=t.arrays), t, ("Ai", "t"))
    return source


class _OneRow(Pipeline):
    """Takes an output layer to one row, which is NaN where any of its activations is."""

    def reverse(self, y: Array) -> Array:
        return y.sum(axis=0, keepdims=True)


def without_targets(compiled: CompiledNetwork) -> CompiledNetwork:
    """The network with one row in place of its outputs. Against `stand_in_targets`, it tells which samples count."""
    plan = replace(compiled.plan, outputs=compiled.plan.outputs[:1])
    return compiled._replace(plan=plan, output_sizes=(1,), output_pipelines=(_OneRow(()),))


def stand_in_targets(x: Signals) -> Signals:
    return x._replace(arrays=[np.zeros((1, x.steps, x.samples))])


def _is_flat(value: Any) -> bool:
    return value.ndim == 1 if isinstance(value, np.ndarray) else isinstance(value, list) and np.isscalar(value[0])


class Examples(NamedTuple):
    """The raw data of a run, with its division. A cluster gets a part of it for each worker.

    Every array is (rows, steps, samples), or broadcasts to that.
    """

    source: Source
    targets: Sequence[Array]
    error_weights: Sequence[Array] | None
    subsets: Sequence[Array]  # boolean: which elements of the stacked targets train, validate and test

    def arrays(self) -> list[list[Array]]:
        groups = *self.source[:3], self.targets, self.error_weights or (), self.subsets
        return [list(group) for group in groups]

    @staticmethod
    def from_arrays(groups: Sequence[Sequence[Array]], pipelines: Sequence[Pipeline]) -> "Examples":
        """The inverse of `arrays`. Those that are lazy, as Dask's are, get computed."""
        x, Xi, Ai, t, ew, subsets = ([np.asarray(array) for array in group] for group in groups)
        return Examples(Source(x, Xi, Ai, pipelines), t, ew or None, subsets)

    def part(self, steps: slice, samples: slice, past: int) -> "Examples":
        """Some steps and samples. The `past` steps before them become the input states."""

        def cut(arrays: Sequence[Array]) -> list[Array]:
            everything = slice(None)
            return [
                a[:, steps if a.shape[1] > 1 else everything, samples if a.shape[2] > 1 else everything] for a in arrays
            ]

        source, start = self.source, slice(steps.start, steps.start)
        Xi = [source.history(index, start, samples, past) for index in range(len(source.inputs))]
        source = Source(cut(source.inputs), Xi, [a[:, :, samples] for a in source.layer_states], source.pipelines)
        return Examples(source, cut(self.targets), self.error_weights and cut(self.error_weights), cut(self.subsets))


class Subset(NamedTuple):
    """One subset, ready for the engine. Every array is (rows, steps, samples)."""

    taps: list[Array]
    states: list[Array]
    targets: list[Array]
    # Each element's error weight, which is 0 where it does not count. None where all are 1.
    error_weights: list[Array | None]
    counts: Array  # the elements that count, for each step and sample
    unknown_outputs: list[Array] | None  # where a NaN input makes the output NaN
    dropped: int  # the samples or steps in which a NaN removed something

    def block(self, window: Window, chosen: Any = None) -> Block:
        """A window of the subset, or of the `chosen` samples."""
        samples = window.samples if chosen is None else chosen[window.samples]
        where = slice(None), window.steps, samples
        targets = [t[where] for t in self.targets]
        shape = targets[0].shape[1:]
        weights = [None if each is None else each[where] for each in self.error_weights]
        if window.warm_up:
            counts = (np.arange(shape[0]) >= window.warm_up)[:, None]
            weights = [counts * (np.ones_like(t) if w is None else w) for t, w in zip(targets, weights, strict=True)]
        return Block(
            [flat(tap[where]) for tap in self.taps],
            [flat(a[:, :, samples]) for a in self.states],
            shape[0],
            shape[1],
            [flat(t) for t in targets],
            [None if each is None else flat(each) for each in weights],
        )

    def taped(self, step: RecordedStep) -> Block:
        """One column as the block of a recorded step. The tapes run over the samples, or the steps of one series."""

        def column(signal: Array) -> Any:
            return step.tape(flat(signal).T[:, :, None])[0]

        weights = [None if each is None else column(each) for each in self.error_weights]
        return Block(list(map(column, self.taps)), (), 1, 1, list(map(column, self.targets)), weights)


def lay_out(
    compiled: CompiledNetwork, weights: Sequence[Array], examples: Examples, dtype: Any, in_time: bool = False
) -> list[Subset]:
    """Process the examples once, into a training, a validation and a test subset.

    Where no layer remembers anything, each time step becomes a sample of its own, unless `in_time`.
    """
    examples = Examples.from_arrays(examples.arrays(), examples.source.pipelines)
    _, steps, samples = examples.targets[0].shape
    whole_series = in_time or compiled.plan.memory > 0
    inputs: dict[bytes, tuple[list[Array], list[Array], list[Array] | None]] = {}
    subsets: list[Subset] = []
    for members in examples.subsets:
        used = members.any(axis=0) & np.ones((steps, samples), bool)
        if whole_series:
            series = np.flatnonzero(used.any(axis=0))
            t, q = np.arange(steps)[:, None].repeat(len(series), axis=1), series[None].repeat(steps, axis=0)
        else:
            t, q = (index[None] for index in np.nonzero(used))
        # Subsets that divide time run over the same series, and share them.
        key = q[:1].tobytes() if whole_series else bytes(len(subsets))
        if key not in inputs:
            inputs[key] = _processed_inputs(compiled, weights, examples.source, t, q, dtype)
        subsets.append(_with_targets(compiled, examples, members, t, q, dtype, *inputs[key]))
    return subsets


def _processed_inputs(
    compiled: CompiledNetwork, weights: Sequence[Array], source: Source, t: Array, q: Array, dtype: Any
) -> tuple[list[Array], list[Array], list[Array] | None]:
    """The taps and the layer states at steps t and samples q, and the outputs that a NaN among them reaches."""
    plan, taps, all_finite = compiled.plan, [], True
    for index, delays in plan.taps:
        history = source.history(index, slice(0, None), slice(None), max(delays))
        tap, finite = _gather(
            history, source.pipelines[index], delays, t.ravel(), q.ravel(), dtype, block_columns(plan, t.size)
        )
        taps.append(tap.reshape(len(tap), *t.shape))
        all_finite &= finite
    states = [state[:, :, q[0]].astype(dtype) for state in source.layer_states]
    if all_finite and all(np.isfinite(state).all() for state in states):
        return taps, states, None

    def nan_outputs() -> list[Array]:
        found = [np.zeros((size, *t.shape), bool) for size in compiled.output_sizes]
        bare = Subset(taps, states, found, [], t, None, 0)
        for window in windows(plan, *t.shape):
            block = bare.block(window._replace(warm_up=0))
            with np.errstate(all="ignore"):
                trace = forward(plan, weights, block)
                for is_nan, index, pipeline in zip(found, plan.outputs, compiled.output_pipelines, strict=True):
                    y = pipeline.reverse(trace.layers[index].a).reshape(len(is_nan), block.steps, block.samples)
                    is_nan[:, window.steps, window.samples][:, window.warm_up :] = np.isnan(y[:, window.warm_up :])
        return found

    with_nan = nan_outputs()
    for array in (*taps, *states):
        if np.isinf(array).any():
            raise NNBoxError("The inputs hold Inf, or a value too large to compute with. Use NaN for unknown values.")
        np.copyto(array, _STAND_IN, where=np.isnan(array))
    # What is NaN even now is divergence, which must not be hidden.
    return taps, states, [before & ~after for before, after in zip(with_nan, nan_outputs(), strict=True)]


def _gather(
    history: Array, pipeline: Pipeline, delays: Sequence[int], t: Array, q: Array, dtype: Any, columns: int
) -> tuple[Array, bool]:
    size = len(pipeline.apply(np.zeros((len(history), 0))))
    tap = np.empty((len(t), size * len(delays)), dtype).T

    def fill(start: int) -> bool:
        part = slice(start, start + columns)
        for k, delay in enumerate(delays):
            raw = history[:, t[part] + (max(delays) - delay), q[part]]
            tap[k * size : (k + 1) * size, part] = pipeline.apply(np.asarray(raw, float)) if pipeline else raw
        return bool(np.isfinite(tap[:, part]).all())

    return tap, all(list(in_order(fill, range(0, len(t), columns))))


def _with_targets(
    compiled: CompiledNetwork,
    examples: Examples,
    members: Array,
    t: Array,
    q: Array,
    dtype: Any,
    taps: list[Array],
    states: list[Array],
    unknown_outputs: list[Array] | None,
) -> Subset:
    members = np.broadcast_to(members, (sum(compiled.output_sizes), *examples.targets[0].shape[1:]))
    targets, weights = [], []
    counts, has_nan = np.zeros(t.shape, int), np.zeros(t.shape, bool)
    for k, inside in enumerate(np.split(members[:, t, q], np.cumsum(compiled.output_sizes)[:-1])):
        # Targets that are scaled may have an offset that would leave single precision no digits for the rest.
        target = np.ascontiguousarray(examples.targets[k][:, t, q], float if compiled.output_pipelines[k] else dtype)
        if np.isinf(target).any():
            raise NNBoxError("The targets hold Inf, or a value too large to compute with. Use NaN for unknown values.")
        error_weights = examples.error_weights[k][:, t, q] if examples.error_weights else np.ones(1)
        unknown = np.isnan(target) | np.isnan(error_weights) | (unknown_outputs[k] if unknown_outputs else False)
        removed = np.isnan(
            compiled.output_pipelines[k].reverse(np.zeros((compiled.plan.layers[compiled.plan.outputs[k]].size, 1)))
        )
        counted = inside & ~unknown & ~removed[:, :, None]
        target[unknown] = 0
        targets.append(target)
        is_plain = not examples.error_weights and counted.all()
        weights.append(None if is_plain else np.ascontiguousarray(np.where(counted, error_weights, 0), dtype))
        counts += counted.sum(axis=0)
        has_nan |= (inside & unknown).any(axis=0)
    return Subset(taps, states, targets, weights, counts, unknown_outputs, int(has_nan.sum()))
