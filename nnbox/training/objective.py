"""The performance as a function of one flat vector, which is all that a minimiser sees."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.plan import pack
from nnbox.functions.performance import sparse_penalty
from nnbox.model.structure import weights_and_biases
from nnbox.model.subobjects.weights import RuleState
from nnbox.optim.problem import Step
from nnbox.training.division import TEST, TRAIN, VALIDATION
from nnbox.training.passes import LocalPasses, Passes, Setup
from nnbox.training.run import Run
from nnbox.training.samples import Subset
from nnbox.training.weights import FreeWeights

_FIGURES = ("perf", "vperf", "tperf")


class Objective:
    """The performance and its derivatives, from the sums of the passes. It is the `Problem` of `optim`."""

    needs_jacobian: ClassVar[bool] = False
    takes_sparse_inputs: ClassVar[bool] = True
    runs_on_cluster: ClassVar[bool] = True
    has_default_rule_rate = False  # whether a learning rule follows the gradient at a rate that nobody assigned

    def __init__(self, run: Run, setup: Setup, free: FreeWeights, passes: Passes) -> None:
        self.setup, self.free, self.passes, self.measure = setup, free, passes, setup.measure
        self.name, self.has_targets = run.net.performFcn, bool(run.t.arrays)
        self.start, self.epoch = free.start, 0
        self.loss_scale = 1.0
        self.rate = 1.0  # multiplies a default learning rate
        self.memory: Mapping[str, Any] = {}
        self.counts = list(passes.counts)
        self.errors = passes.counts[TRAIN]
        self._regularization = setup.measure.regularization
        self.scale = self._factor(self.errors)
        if self._regularization:
            self._penalty_factor = self._regularization * self.measure.mean_factor(len(free.start) + len(free.frozen))
            self._frozen_penalty = setup.measure.penalty(free.frozen)

    def over(self, subset: Subset) -> Self:
        """The same objective over another training set, which counts the same elements."""
        assert isinstance(self.passes, LocalPasses)
        objective = copy(self)
        objective.passes = self.passes.over(subset)
        return objective

    def _factor(self, count: float) -> float:
        """What the summed loss of so many target values is multiplied by in the performance."""
        return (1 - self._regularization) * self.measure.mean_factor(count)

    def _penalty(self, w: Array) -> float:
        return self._penalty_factor * (self.measure.penalty(w) + self._frozen_penalty) if self._regularization else 0.0

    def _penalty_slope(self, w: Array) -> Any:
        return self._penalty_factor * self.measure.penalty_slope(w) if self._regularization else 0.0

    def _with_penalty(self, g: Array, w: Array) -> Array:
        g = self.free.pullback(g)
        return g + self._penalty_slope(w) if self._regularization else g

    def _feasible(self, g: Array, w: Array) -> Array:
        """The gradient, without what would take a weight past its bound."""
        held = self.free.held(w, g)
        return g if held is None else np.where(held, 0, g)

    def begin_epoch(self, epoch: int) -> None:
        """The epoch decides when a run is compiled, so that a resumed run rounds as an unbroken one does."""
        self.epoch = epoch
        if isinstance(self.passes, LocalPasses) and self.passes.plan.has_feedback:
            self.passes.plan = replace(self.passes.plan, repeats=epoch + 1)

    def position(self) -> dict[str, Any]:
        """Where it stands in its passes over the data, for a checkpoint."""
        return {}

    def resume(self, position: Mapping[str, Any]) -> None:
        """Go on from what `position` returned."""

    def rule_state(self, slot: int) -> RuleState | None:
        return None

    def steps_per_epoch(self, parameters: Mapping[str, Any]) -> int:
        return 1

    @cached_property
    def baseline(self) -> Array:
        """The loss of always answering the training mean, as subsets x target rows."""
        return self.passes.row_losses(None, self._means)[0]

    def row_losses(self, w: Array) -> Array:
        """The same for the network."""
        return self.passes.row_losses(self.free.matrices(w), self._means)[0]

    @cached_property
    def _means(self) -> Array:
        totals, weights = self.passes.target_sums()
        return totals[TRAIN] / np.where(weights[TRAIN] > 0, weights[TRAIN], 1)

    def relative_loss(self, w: Array, perf: float) -> float:
        """A training performance, as a multiple of the baseline's."""
        baseline = self.scale * self.baseline[TRAIN].sum()
        return (perf - self._penalty(w)) / baseline if baseline > 0 else 0.0

    def _performance(self, w: Array, loss: float, which: int) -> float:
        """A subset's performance from its summed loss, or NaN where it is empty."""
        return self._factor(self.counts[which]) * loss + self._penalty(w) if self.counts[which] else np.nan

    def value(self, w: Array) -> float:
        return self._performance(w, self.passes.losses(self.free.matrices(w), [TRAIN])[0], TRAIN)

    def held_out(self, w: Array) -> list[float]:
        """The validation and the test performance."""
        if not any(self.counts[VALIDATION:]):
            return [np.nan, np.nan]
        losses = self.passes.losses(self.free.matrices(w), [VALIDATION, TEST])
        return [self._performance(w, loss, which) for which, loss in enumerate(losses, start=VALIDATION)]

    @property
    def prefix(self) -> str:
        """What the names of the record's rows start with for the figures that training minimises."""
        return "balanced_" if self.measure.row_weights else ""

    def figures(self, step: Step, in_full: bool) -> dict[str, float]:
        """An epoch's performances, by their names in the record. Unless `in_full`, those that need a pass are NaN."""
        if not self.measure.row_weights:
            held_out = self.held_out(step.w) if in_full else [np.nan, np.nan]
            return dict(zip(_FIGURES, map(float, [step.perf, *held_out]), strict=True))
        losses = self.row_losses(step.w) if in_full else np.nan * self.baseline
        plain, figures = losses / np.vstack(self.measure.row_weights).T, {}
        for which, name in enumerate(_FIGURES):
            figures[name] = float(self._performance(step.w, plain[which].sum(), which))
            balanced = self._performance(step.w, losses[which].sum(), which) if which else step.perf
            figures[self.prefix + name] = float(balanced)
        return figures

    def confirms_goal(self, step: Step, goal: float) -> bool:
        """Whether a step whose own figure meets the goal really does."""
        return True

    def gradient(self, w: Array) -> tuple[float, Array]:
        loss, g = self.passes.gradient(self.free.matrices(w))
        return self.scale * loss + self._penalty(w), self._feasible(self._with_penalty(self.scale * g, w), w)

    def normal_equations(self, w: Array) -> tuple[float, Array, Array]:
        loss, A, v = self.passes.normal_equations(self.free.matrices(w))
        if not self.free.is_whole:
            A, v = np.ascontiguousarray(self.free.pullback(self.free.pullback(A).T)), self.free.pullback(v)
        A *= self.scale
        v *= self.scale
        if self._regularization:
            A.flat[:: len(w) + 1] += self._penalty_factor
            v -= self._penalty_factor * w
        if (held := self.free.held(w, -v)) is not None:
            A[held] = A[:, held] = v[held] = 0
        return self.scale * loss + self._penalty(w), A, v


class SquaresObjective(Objective):
    """The `LeastSquares` problem of `optim`, whose data are laid out for Jacobians."""

    needs_jacobian, takes_sparse_inputs = True, False


class SparseObjective(Objective):
    """The objective under msesparse, whose penalty depends on the mean activations of the hidden layers."""

    def __init__(self, run: Run, setup: Setup, free: FreeWeights, passes: Passes) -> None:
        super().__init__(run, setup, free, passes)
        plan, self._parameters = setup.compiled.plan, dict(run.net.performParam)
        self._hidden = [layer.index for layer in plan.layers if layer.index not in plan.outputs]
        parts, links = weights_and_biases(run.net), (link for layer in plan.layers for link in layer.links)
        self._weight_slots = [link.slot for link in links if parts[link.slot].own_values.size]
        is_weight = [np.full(plan.shapes[slot], slot in self._weight_slots) for slot in plan.spans]
        self._is_weight = free.picked(pack(is_weight))

    def _sparse_terms(self, weights: list[Array]) -> tuple[float, dict[int, Array]]:
        """The penalty, and its derivative in each hidden activation of one sample."""
        columns, *sums = self.passes.activation_sums(weights, self._hidden) if self._hidden else (1,)
        values = pack(weights[slot] for slot in self._weight_slots).astype(float)
        penalty, slopes = sparse_penalty(self._parameters, values, pack(sums) / columns)
        parts = np.split(slopes[:, None] / columns, np.cumsum([len(each) for each in sums], dtype=int))
        return penalty, dict(zip(self._hidden, parts, strict=False))

    def _performance(self, w: Array, loss: float, which: int) -> float:
        penalty = self._sparse_terms(self.free.matrices(w))[0] if which == TRAIN else 0.0
        return super()._performance(w, loss, which) + penalty

    def gradient(self, w: Array) -> tuple[float, Array]:
        weights = self.free.matrices(w)
        penalty, slopes = self._sparse_terms(weights)
        loss, g = self.passes.gradient(weights, {index: slope / self.scale for index, slope in slopes.items()})
        decay = self._parameters["L2WeightRegularization"] * np.where(self._is_weight, w, 0)
        return self.scale * loss + self._penalty(w) + penalty, self._feasible(
            self._with_penalty(self.scale * g, w) + decay, w
        )
