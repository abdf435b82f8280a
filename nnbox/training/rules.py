"""Training by learning rules, where each weight and bias follows its own learnFcn, with targets or without."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.data.columns import flat
from nnbox.engine.backward import Sensitivity, backward
from nnbox.engine.blocks import EVERYTHING, Window
from nnbox.engine.forward import Block, Trace, forward
from nnbox.engine.plan import own_functions, pack, unpack
from nnbox.functions.learning import RuleInputs
from nnbox.jit.stepping import RecordedStep, compiled_step
from nnbox.model.subobjects.weights import RuleState
from nnbox.optim.problem import Step
from nnbox.training.batches import BatchObjective
from nnbox.training.division import TEST, TRAIN, VALIDATION
from nnbox.training.learners import Learner, conscience_of, learners_of
from nnbox.training.passes import LocalPasses, Setup, Weights, counted_columns
from nnbox.training.run import Run
from nnbox.training.weights import FreeWeights

_TINY = 1e-300  # in place of an error of 0, whose gradient is 0 too


class Terms(NamedTuple):
    """What the rules take from some samples. Each adds up over blocks, and the lists have an entry for each learner."""

    loss: Any
    squared_error: Any  # of the output layers' activations
    changes: list[Any]  # or what a rule gathers for its change. It is 0 for one that follows the gradient.
    directions: list[Array]  # the gradient, or the error times the input


class Adapted(NamedTuple):
    """The end of a pass through time."""

    w: Array
    activations: list[Array]  # of each output layer before each change, as (steps, size, samples)
    states: list[Array]


class RuleObjective(BatchObjective):
    """The objective, with the changes that the learning rules make."""

    def __init__(self, run: Run, setup: Setup, free: FreeWeights, passes: LocalPasses) -> None:
        super().__init__(run, setup, free, passes)
        self.plan, self.start = passes.plan, free.start
        self.learners = learners_of(run.net, tuple(self.plan.spans))
        self._reads = {name for learner in self.learners for name in learner.rule.reads}
        # Whether the rules follow a gradient or an error, whose length min_grad can watch.
        self._has_direction = bool({"gW", "E"} & self._reads)
        self.has_default_rule_rate = any(each.has_default_rate and "gW" in each.rule.reads for each in self.learners)
        # Without targets, the performance is how far the samples lie from the nearest of these prototypes.
        self._prototypes = next((each for each in self.learners if each.measures_distance), None)
        if not self.has_targets:
            self.name = "quantisation error" if self._prototypes else "mean activation"
        # A safeguard's factor for a change at default rates, from the share of its error that the change would remove.
        self.step_limit: Callable[[Any], Any] | None = None
        self.on_shortened: Callable[[], None] = lambda: None
        self._keeps_momentum = run.is_adapting  # train may return an earlier epoch than its last
        self.begin()

    def begin(self) -> None:
        """Start the rules afresh, or from a checkpoint."""
        self.step = self.memory.get("step", 0)
        vector = self.memory.get("last_changes", np.zeros(self.plan.weight_count))
        self.last_changes = [unpack(vector, span, self.plan.shapes[slot]) for slot, span in self.plan.spans.items()]

    def change_learner(self, learner: Learner, **fields: Any) -> None:
        self.learners = tuple(each._replace(**fields) if each.slot == learner.slot else each for each in self.learners)

    def rule_state(self, slot: int) -> RuleState:
        last_change = self.last_changes[list(self.plan.spans).index(slot)]
        return RuleState(self.step, last_change if self._keeps_momentum else 0 * last_change)

    def steps_per_epoch(self, parameters: Mapping[str, Any]) -> int:
        return max(self.step // max(self.epoch, 1), 1)

    def confirms_goal(self, step: Step, goal: float) -> bool:
        return True

    def inputs_of(self, learners: Sequence[Learner]) -> list[Array]:
        """What each of these learners reads over the training set, at the start."""
        block = self.passes.subsets[TRAIN].block(EVERYTHING)
        trace = forward(self.plan, self.free.matrices(self.start), block)
        return [learner.inputs(trace)[:, counted_columns(block)] for learner in learners]

    def report(self, w: Array, perf: float | None = None, direction: Array | None = None) -> Step:
        memory = {"last_changes": pack(self.last_changes), "step": self.step}
        return Step(w, self.value(w) if perf is None else perf, direction, memory=memory)

    def _spread(self, trace: Trace, block: Block) -> float:
        """The performance without targets, summed over a block."""
        if learner := self._prototypes:
            figures = abs(trace.layers[learner.layer].terms[learner.link or 0]).min(axis=0)
        else:
            figures = abs(trace.layers[self.plan.outputs[0]].a).mean(axis=0)
        return (figures * counted_columns(block)).sum()

    def _mean_spread(self, w: Array, which: int) -> float:
        weights, count = self.free.matrices(w), self.counts[which]
        if not count:
            return np.nan
        return (
            self.passes.total(lambda block: (self._spread(forward(self.passes.plan, weights, block), block),), which)[0]
            / count
        )

    def value(self, w: Array) -> float:
        return super().value(w) if self.has_targets else self._mean_spread(w, TRAIN)

    def held_out(self, w: Array) -> list[float]:
        return super().held_out(w) if self.has_targets else [self._mean_spread(w, k) for k in (VALIDATION, TEST)]

    def _layer_errors(self, block: Block, trace: Trace) -> dict[int, Array]:
        """Target minus activation in each output layer, times the error weights."""
        errors = {}
        for k, pipeline in enumerate(self.passes.setup.compiled.output_pipelines):
            index, t, weights = self.plan.outputs[k], block.targets[k], block.error_weights[k]
            if weights is None:
                errors[index] = pipeline.apply(t) - trace.layers[index].a
            else:
                y = pipeline.reverse(trace.layers[index].a)
                errors[index] = pipeline.apply(y + np.where(weights, weights * (t - y), 0)) - pipeline.apply(y)
        return errors

    def _block_terms(self, weights: Weights, block: Block, step: Any) -> tuple[Trace, Terms]:
        """A forward pass, and what the rules take from it."""
        sensitivities: dict[int, Sensitivity] = {}
        gradients = {}
        if self.has_targets:
            trace, outputs, loss = self.passes.evaluate(weights, block)
        else:
            trace = forward(self.passes.plan, weights, block)
            outputs, loss = [], self._spread(trace, block)
        if "gW" in self._reads or "gA" in self._reads:
            derivatives = list(backward(self.plan, weights, trace, self.passes.seeds(block, outputs), sensitivities))
            gradients = {each.slot: each.gradient(weights) for each in derivatives if self._has_direction}
        errors = self._layer_errors(block, trace) if "E" in self._reads else {}
        terms = Terms(loss, sum(np.square(E).sum() for E in errors.values()), [], [])
        for learner in self.learners:
            rule, W, gradient = learner.rule, weights[learner.slot], gradients.get(learner.slot)
            if "E" in rule.reads:
                terms.directions.append(errors[learner.layer] @ learner.inputs(trace).T)
            else:
                terms.directions.append(np.zeros(W.shape) if gradient is None else gradient)
            if "gW" in rule.reads:
                terms.changes.append(0.0)
                continue
            P, E, (_, _, n, a) = learner.inputs(trace), errors.get(learner.layer), trace.layers[learner.layer]
            gA = -sensitivities[learner.layer].da if learner.layer in sensitivities else np.zeros(a.shape)
            # A lone column that does not count is never learnt from.
            if "E" not in rule.reads and a.shape[1] > 1 and not (counted := counted_columns(block)).all():
                P, n, a, gA = (each[:, counted] for each in (P, n, a, gA))
            inputs = RuleInputs(W, P, n, a, E, None, gA, learner.distances, step=step)
            terms.changes.append(rule.gather(inputs) if rule.gather else rule.run(inputs, **learner.parameters))
        return trace, terms

    def terms(self, w: Array) -> Terms:
        """The terms of the whole training set."""
        weights, count = self.free.matrices(w), len(self.learners)

        def task(block: Block) -> tuple[Any, ...]:
            loss, squared_error, changes, directions = self._block_terms(weights, block, self.step)[1]
            return loss, squared_error, *changes, *directions

        loss, squared_error, *sums = self.passes.total(task)
        return Terms(loss, squared_error, sums[:count], sums[count:])

    def direction(self, terms: Terms) -> Array | None:
        """What min_grad watches."""
        return self.free.pullback(pack(terms.directions)) if self._has_direction else None

    def _limit(self, terms: Terms, gradient_factor: Any) -> Any:
        """What `step_limit` makes of a change. With a gradient g, a step lr * g removes lr * g'g / (2 * perf)."""
        by_gradient, by_error = list[Any](), list[Any]()
        for learner, direction in zip(self.learners, terms.directions, strict=True):
            reads = learner.rule.reads
            if self.step_limit and learner.has_default_rate and ("gW" in reads or "E" in reads):
                removed = learner.parameters["lr"] * np.square(direction).sum()
                (by_error if "E" in reads else by_gradient).append(removed)
        shares = [sum(by_error) / (terms.squared_error + _TINY)] if by_error else []
        shares += [gradient_factor * sum(by_gradient) / (2 * terms.loss + _TINY)] if by_gradient else []
        return self.step_limit(sum(shares)) if self.step_limit and shares else 1.0

    def _changes(
        self, weights: Weights, terms: Terms, factor: Any, previous: Sequence[Array], step: Any, rate: Any
    ) -> tuple[list[Array], Any]:
        """Each learner's change, from terms whose loss has this factor in the performance; and the step's limit."""
        changes, limit = [], self._limit(terms, factor * rate / self.loss_scale)
        default_scale = limit * rate / self.loss_scale
        for learner, change, gradient, last in zip(
            self.learners, terms.changes, terms.directions, previous, strict=True
        ):
            rule, W = learner.rule, weights[learner.slot]
            if "gW" in rule.reads:
                scale = default_scale if learner.has_default_rate else 1.0
                gW = (-factor * scale) * gradient
                if self._regularization and not learner.is_follower:
                    gW = gW - scale * self._penalty_slope(W)
                change = rule.run(RuleInputs(gW=gW, previous=last), **learner.parameters)
            elif "E" in rule.reads and learner.has_default_rate:
                change = limit * change
            elif learner.conscience:
                present = conscience_of(W)
                plain = W / present + rule.run(RuleInputs(W / present, total=change), **learner.parameters)
                change = np.maximum(learner.conscience, 1e-6 * present) * plain - W  # a longer drop would round to 0
            elif rule.gather:
                inputs = RuleInputs(W, D=learner.distances, step=step, stream=self.stream, total=change)
                change = learner.damping * rule.run(inputs, **learner.parameters)
            changes.append(change)
        return changes, limit

    def changed(self, w: Array, terms: Terms, count: float, weights: Weights | None = None) -> Array:
        """w after one change, from the terms of samples that have `count` target values. `weights` are its matrices."""
        weights, factor = weights or self.free.matrices(w), self._factor(max(count, 1))
        self.last_changes, limit = self._changes(weights, terms, factor, self.last_changes, self.step, self.rate)
        self.step += 1
        if limit < 1:
            self.on_shortened()
        self.free.project(w := w + self.free.pullback(pack(self.last_changes)))
        return w

    def learn_samples(self, w: Array, order: Array) -> Array:
        """The weights after a change for each of these training samples in turn."""
        order = order[self._counts[order] > 0]
        if self._steps == 1 and self._is_compiled(len(order)):
            return self._run_compiled(w, order)
        for sample, count in zip(order[:, None], self._counts[order].tolist(), strict=True):
            weights = self.free.matrices(w)
            _, terms = self._block_terms(weights, self.passes.batch_block(sample), self.step)
            w = self.changed(w, terms, count, weights)
        return w

    def learn_in_time(self, w: Array) -> Adapted:
        """Go through the time steps, with a change after each."""
        subset, states = self.passes.subsets[TRAIN], None
        activations, losses = self._readings
        if self.items == 1 and self._is_compiled(self._steps):
            w = self._run_compiled(w, np.arange(self._steps))
        else:
            for t, count in enumerate(subset.counts.sum(axis=1).tolist()):
                weights, block = self.free.matrices(w), subset.block(Window(slice(t, t + 1), slice(None)))
                block = block._replace(states=states) if states else block
                trace, terms = self._block_terms(weights, block, self.step)
                states = [np.hstack([past, trace.layers[i].a])[:, self.items :] for i, past in enumerate(block.states)]
                for stack, index in zip(activations, self.plan.outputs, strict=True):
                    stack[t] = trace.layers[index].a
                losses[t] = self._plain_loss(trace, block, terms.loss)
                w = self.changed(w, terms, count, weights) if count else w
        return Adapted(w, activations, states or [flat(each) for each in subset.states])

    def _plain_loss(self, trace: Trace, block: Block, loss: Any) -> Any:
        """A block's loss without the balancing of its rows."""
        if not self.measure.row_weights:
            return loss
        total = 0.0
        for k, (index, pipeline) in enumerate(
            zip(self.plan.outputs, self.setup.compiled.output_pipelines, strict=True)
        ):
            y = pipeline.reverse(trace.layers[index].a)
            losses = self.measure.losses(k, block.targets[k], y, block.error_weights[k])
            total += (losses / self.measure.row_weights[k]).sum()
        return total

    @property
    def losses(self) -> Array:
        """Each time step's loss in the last pass through time, from before its change."""
        return self._readings[1].ravel()

    @cached_property
    def _readings(self) -> tuple[list[Array], Array]:
        """Room for each time step's output activations and loss."""
        stacks = [np.empty((self._steps, self.plan.layers[index].size, self.items)) for index in self.plan.outputs]
        return stacks, np.empty((self._steps, 1, 1))

    def _is_compiled(self, steps: int) -> bool:
        # A map's rule picks its winners by index, which cannot be recorded.
        return steps > 1 and "D" not in self._reads and self._should_compile(steps) and self._compiled is not None

    @cached_property
    def _compiled(self) -> RecordedStep | None:
        subset = self.passes.subsets[TRAIN]
        counts = subset.counts.ravel()

        def record(recorded: RecordedStep) -> None:
            weights = self.free.carried(recorded)
            previous = [recorded.carried(self.plan.shapes[slot]) for slot in self.plan.spans]
            step, rate, least = (recorded.carried((1, 1)) for _ in range(3))
            trace, terms = self._block_terms(weights, subset.taped(recorded), step)
            if self.passes.setup.in_time:
                activations, losses = self._readings
                recorded.tape(losses)[0] = self._plain_loss(trace, subset.taped(recorded), terms.loss)
                for stack, index in zip(activations, self.plan.outputs, strict=True):
                    recorded.tape(stack)[0] = trace.layers[index].a
            factor, is_counted = recorded.tape(self._factors(counts))[0], recorded.tape(counts[:, None, None])[0] > 0
            changes, limit = self._changes(weights, terms, factor, previous, step, rate)
            for learner, change, last in zip(self.learners, changes, previous, strict=True):
                weights[learner.slot] += np.where(is_counted, change, 0)
                if "gW" in learner.rule.reads:  # for momentum
                    np.positive(np.where(is_counted, change, last), out=last)
            self.free.constrain(weights)
            np.minimum(least, limit, out=least)
            step += is_counted

        return compiled_step(record, own_functions(self.plan.layers))

    def _run_compiled(self, w: Array, order: Array) -> Array:
        assert self._compiled
        *matrices, step, _, least = self._compiled.run(
            order, [*self.free.learning(w), *self.last_changes, self.step, self.rate, 1]
        )
        self.last_changes, self.step = matrices[len(self.learners) :], int(step.item())
        if least < 1:
            self.on_shortened()
        return self.free.vector(matrices[: len(self.learners)])
