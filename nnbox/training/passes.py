"""The engine's passes over laid-out data, summed over blocks."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.engine.backward import Sensitivity, gradient
from nnbox.engine.blocks import EVERYTHING, Window, useful_threads, windows
from nnbox.engine.forward import Block, Trace, forward
from nnbox.engine.jacobian import jacobian, output_seeds
from nnbox.engine.pairs import PairTables, pair_tables
from nnbox.engine.sparse_inputs import sparse_where_quicker
from nnbox.engine.threads import in_order
from nnbox.model.compilation import CompiledNetwork
from nnbox.training.division import TRAIN
from nnbox.training.performance import Measure
from nnbox.training.samples import Examples, Subset, lay_out

Weights = Sequence[Array]
_MOST_BLOCKS_KEPT = 8
_JACOBIAN_COLUMNS = 3000
_MOST_SENSITIVITIES = 2**21  # in a block: one for each output, neuron and column
_FLAT_SLOPE = 0.01


class Setup(NamedTuple):
    """The settings that every pass of a training run shares."""

    compiled: CompiledNetwork  # its plan knows which slots learn
    measure: Measure
    dtype: Any
    needs_jacobian: bool = False
    takes_sparse_inputs: bool = False
    most_threads: int = 0  # 0 for no limit beyond the user's
    in_time: bool = False  # whether the order of time steps matters even to a static network

    @property
    def columns(self) -> int:
        """The number of columns in a block, or 0 to let the engine choose."""
        if not self.needs_jacobian:
            return 0
        # With a Jacobian a smaller block is worth a thread, and each series carries the sensitivities of its loops.
        plan = self.compiled.plan
        looped = sum(layer.size for stage in plan.stages if stage.loop for layer in stage.layers)
        sensitivities = sum(self.compiled.output_sizes) * sum(layer.size for layer in plan.layers)
        return max(min(_JACOBIAN_COLUMNS // max(looped, 1), _MOST_SENSITIVITIES // sensitivities), 1)


class Passes(Protocol):
    """Sums over all the data, whether that is in this process (`LocalPasses`) or on a cluster (`ClusterPasses`)."""

    counts: Sequence[int]  # the target elements that count, in each subset
    dropped: int

    def losses(self, weights: Weights, subsets: Sequence[int]) -> Sequence[float]: ...

    def gradient(self, weights: Weights, extra: dict[int, Array] | None = None) -> tuple[float, Array]: ...

    def activation_sums(self, weights: Weights, layers: Sequence[int]) -> tuple[Any, ...]: ...

    def normal_equations(self, weights: Weights) -> tuple[float, Array, Array]: ...

    def target_sums(self) -> tuple[Array, Array]: ...

    def row_losses(self, weights: Weights | None, means: Array) -> tuple[Array]: ...

    def responses(self, weights: Weights) -> tuple[Any, ...]: ...


def add_up(terms: Any) -> Any:
    """The sum of tuples of numbers and fresh arrays, item by item and in order, in float64."""
    terms = iter(terms)
    totals = [np.require(x, float, "W") if isinstance(x, np.ndarray) else x for x in next(terms)]
    for term in terms:
        for k, value in enumerate(term):
            totals[k] += value
    return tuple(totals)


def counted_columns(block: Block) -> Array:
    """For each column of a block, whether any of its targets counts."""
    weights = [each for each in block.error_weights if each is not None]
    if len(weights) < len(block.error_weights):
        return np.ones(block.steps * block.samples, bool)
    return abs(np.concatenate(weights)).sum(axis=0) > 0


def _with_sparse_inputs(block: Block) -> Block:
    return block._replace(taps=[sparse_where_quicker(tap) for tap in block.taps])


class LocalPasses:
    """The engine's passes over data in this process. On a cluster, each shard has one."""

    kept: dict[int, Sensitivity] | None = None  # where it is a dict, it receives each layer's sensitivity

    def __init__(self, setup: Setup, weights: Weights, examples: Examples) -> None:
        self.setup, self.plan = setup, setup.compiled.plan
        self.subsets = lay_out(setup.compiled, weights, examples, setup.dtype, setup.in_time)
        self.counts: Sequence[int] = [int(subset.counts.sum()) for subset in self.subsets]
        self.dropped = sum(subset.dropped for subset in self.subsets)
        self._threads = (not setup.needs_jacobian and useful_threads(self.plan)) or setup.most_threads
        self._last_runs: dict[Any, Any] = {}
        self._outputs = list(enumerate(zip(self.plan.outputs, setup.compiled.output_pipelines, strict=True)))

    def over(self, subset: Subset) -> Self:
        """The same passes over another training set, which counts the same elements. None must have run yet."""
        passes = copy(self)
        passes.subsets, passes._last_runs = [subset], {}
        return passes

    @cached_property
    def _blocks(self) -> list[Sequence[Block | Window]]:
        return [self._blocks_of(subset) for subset in self.subsets]

    def _blocks_of(self, subset: Subset) -> Sequence[Block | Window]:
        """Cut a subset into blocks. Views are cut once. Others are cut as they are used, to save memory."""
        cuts = windows(self.plan, len(subset.counts), subset.counts.shape[1], self.setup.columns)
        # Sparse inputs serve only the gradient, and take over the memory of the subset.
        if self.setup.takes_sparse_inputs and not self.plan.memory and self.plan.only_multiplies_inputs:
            return list(in_order(lambda window: _with_sparse_inputs(subset.block(window)), cuts))
        # A step that is tried, taken and then validated would run the same series with the same weights each time.
        if self.plan.has_feedback and len(cuts) == 1 and subset.states is self.subsets[TRAIN].states:
            return [subset.block(cuts[0])._replace(last_runs=self._last_runs)]
        are_views = len(cuts) == 1 or 1 in subset.counts.shape
        return [subset.block(window) for window in cuts] if are_views and len(cuts) <= _MOST_BLOCKS_KEPT else cuts

    def total(self, task: Callable[[Block], Any], which: int = TRAIN, chosen: Any = None) -> Any:
        """The sum of a task's results over the blocks of a subset, or of some of its samples."""
        subset, blocks = self.subsets[which], self._blocks[which]
        if chosen is not None:
            blocks = windows(self.plan, len(subset.counts), len(chosen), self.setup.columns)

        def run(block: Block | Window) -> Any:
            return task(block if isinstance(block, Block) else subset.block(block, chosen))

        return add_up(in_order(run, blocks, self._threads))

    def evaluate(self, weights: Weights, block: Block, in_full: bool = True) -> tuple[Trace, list[Array], float]:
        """A forward pass, with its outputs in the targets' units and its loss."""
        trace = forward(self.plan, weights, block, in_full)
        outputs, loss = [], 0.0
        for k, (index, pipeline) in self._outputs:
            outputs.append(pipeline.reverse(trace.layers[index].a))
            loss += self.setup.measure.loss(k, block.targets[k], outputs[k], block.error_weights[k])
        return trace, outputs, loss

    def seeds(self, block: Block, outputs: Sequence[Array], factor: float = 1.0) -> dict[int, Array]:
        """The derivative of `factor` times the loss, in each output layer's activation."""
        seeds = {}
        for k, (index, pipeline) in self._outputs:
            dy = self.setup.measure.slope(k, block.targets[k], outputs[k], block.error_weights[k])
            seeds[index] = pipeline.pullback(dy if factor == 1 else factor * dy).astype(self.setup.dtype, copy=False)
        return seeds

    def losses(self, weights: Weights, subsets: Sequence[int]) -> list[float]:
        def task(block: Block) -> tuple[float]:
            return (self.evaluate(weights, block, in_full=False)[2],)

        return [self.total(task, which)[0] if self.counts[which] else 0.0 for which in subsets]

    def block_gradient(self, weights: Weights, block: Block, factor: float = 1.0) -> tuple[float, Array]:
        trace, outputs, loss = self.evaluate(weights, block)
        return loss, gradient(self.plan, weights, trace, self.seeds(block, outputs, factor))

    def gradient(self, weights: Weights, extra: dict[int, Array] | None = None) -> tuple[float, Array]:
        """The loss and its gradient. `extra` holds further derivatives in hidden activations, alike for all samples."""
        if not self.counts[TRAIN]:  # a shard may hold no training sample
            return 0.0, np.zeros(self.plan.weight_count)

        def task(block: Block) -> tuple[float, Array]:
            trace, outputs, loss = self.evaluate(weights, block)
            seeds = self.seeds(block, outputs)
            for index, column in (extra or {}).items():
                seeds[index] = column.astype(self.setup.dtype) * counted_columns(block)
            return loss, gradient(self.plan, weights, trace, seeds, self.kept)

        return self.total(task)

    def activation_sums(self, weights: Weights, layers: Sequence[int]) -> tuple[Any, ...]:
        """The number of training columns, then each of these layers' activations summed over them."""
        last = max(k for k, stage in enumerate(self.plan.stages) if any(x.index in layers for x in stage.layers))
        early = replace(self.plan, stages=self.plan.stages[: last + 1])

        def task(block: Block) -> tuple[Any, ...]:
            trace, counted = forward(early, weights, block), counted_columns(block)
            return counted.sum(), *(trace.layers[index].a @ counted.astype(self.setup.dtype) for index in layers)

        return self.total(task) if self.counts[TRAIN] else (0, *(np.zeros(self.plan.layers[i].size) for i in layers))

    def batch_block(self, chosen: Array) -> Block:
        """Some training samples as one block."""
        subset = self.subsets[TRAIN]
        if len(chosen) == 1:  # a view, where picking would copy
            return subset.block(Window(slice(None), slice(chosen[0], chosen[0] + 1)))
        return subset.block(EVERYTHING, chosen)

    def normal_equations(self, weights: Weights) -> tuple[float, Array, Array]:
        """The sum of squared errors, J'J and J'e. Error weights and normalization are inside J and e."""
        if not self.counts[TRAIN]:
            return 0.0, np.zeros((self.plan.weight_count,) * 2), np.zeros(self.plan.weight_count)
        dtype, sizes, tables = self.setup.dtype, self.setup.compiled.output_sizes, self._pair_tables
        readouts = [pipeline.pullback(np.eye(sizes[k])).T.astype(dtype) for k, (_, pipeline) in self._outputs]

        def task(block: Block) -> tuple[Any, ...]:
            if not all(isinstance(tap, np.ndarray) for tap in block.taps):  # sparse inputs serve only the gradient
                raise NNBoxError('For normal_equations, define the trainer with @nn.trainFunction(needs="squares").')
            trace, outputs, loss = self.evaluate(weights, block)
            scales = [self._error_scale(k, block) for k in range(len(outputs))]
            errors = [
                t - y if scale is None else np.where(scale, (t - y) * scale, 0)
                for t, y, scale in zip(block.targets, outputs, scales, strict=True)
            ]
            e = np.concatenate(errors, dtype=dtype)
            if tables:
                seeds = output_seeds(self.plan, readouts, scales, slice(0, e.shape[1]))
                return loss, *tables.sums(weights, trace, seeds, e)
            pieces = (
                (J.reshape(len(J), -1), e[:, columns].ravel())
                for columns, J in jacobian(self.plan, weights, trace, readouts, scales)
            )
            # numpy computes a matrix times its own transpose as a symmetric product, at half the cost.
            return loss, *add_up((J @ J.T, J @ piece) for J, piece in pieces)

        loss, A, v = self.total(task)
        return loss, A.take(tables.places) if tables else A, v

    @cached_property
    def _pair_tables(self) -> PairTables | None:
        columns = min(self.subsets[TRAIN].counts.size, self.setup.columns or _JACOBIAN_COLUMNS)
        return pair_tables(self.plan, sum(self.setup.compiled.output_sizes), columns)

    def _error_scale(self, output: int, block: Block) -> Array | None:
        weights, scale = block.error_weights[output], self.setup.measure.error_scale(output)
        if scale is None:
            return None if weights is None else np.sqrt(weights)
        return scale * (np.ones_like(block.targets[output]) if weights is None else np.sqrt(weights))

    def target_sums(self) -> tuple[Array, Array]:
        """The weighted sum of each target row, and the sum of its error weights. Each is subsets x rows."""
        sums = np.zeros((2, len(self.subsets), sum(self.setup.compiled.output_sizes)))
        for which, subset in enumerate(self.subsets):
            pairs = [
                (t, np.ones(t.shape) if w is None else w)
                for t, w in zip(subset.targets, subset.error_weights, strict=True)
            ]
            sums[:, which] = np.hstack([[(t * w).sum(axis=(1, 2)), w.sum(axis=(1, 2))] for t, w in pairs])
        return sums[0], sums[1]

    def row_losses(self, weights: Weights | None, means: Array) -> tuple[Array]:
        """The loss of each subset and target row. Without weights, it is the loss of always answering the means."""
        constants = np.split(means[:, None], np.cumsum(self.setup.compiled.output_sizes)[:-1])

        def task(block: Block) -> tuple[Array]:
            if weights is None:
                outputs = [np.broadcast_to(mean, t.shape) for mean, t in zip(constants, block.targets, strict=True)]
            else:
                outputs = self.evaluate(weights, block)[1]
            parts = enumerate(zip(block.targets, outputs, block.error_weights, strict=True))
            return (
                np.concatenate([self.setup.measure.losses(k, *part).sum(axis=1, dtype=float) for k, part in parts]),
            )

        return (np.array([self.total(task, k)[0] if n else 0 * means for k, n in enumerate(self.counts)]),)

    def responses(self, weights: Weights) -> tuple[Any, ...]:
        """The number of training columns, then for each layer in how many of them each neuron has a slope."""

        def task(block: Block) -> tuple[Any, ...]:
            trace, counts = forward(self.plan, weights, block), []
            for layer in self.plan.layers:
                _, _, n, a = trace.layers[layer.index]
                # Signs that alternate, because softmax does not respond when all its net inputs rise together.
                nudge = np.broadcast_to((-1.0) ** np.arange(layer.size)[:, None], a.shape)
                counts.append((abs(layer.pullback(n, a, nudge)) > _FLAT_SLOPE).sum(axis=1))
            return block.steps * block.samples, *counts

        return self.total(task) if self.counts[TRAIN] else (0, *(np.zeros(layer.size) for layer in self.plan.layers))


class OneBlockPasses(LocalPasses):
    """Passes over all the data at once and in its own order, so that `gradient` can keep each layer's sensitivity."""

    def __init__(self, setup: Setup, weights: Weights, examples: Examples) -> None:
        super().__init__(setup._replace(in_time=True, takes_sparse_inputs=False), weights, examples)

    def total(self, task: Callable[[Block], Any], which: int = TRAIN, chosen: Any = None) -> Any:
        return task(self.subsets[which].block(EVERYTHING, chosen))
