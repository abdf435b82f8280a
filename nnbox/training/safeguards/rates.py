"""Default learning rates that would diverge, or that would undo what a network has learnt."""

import math
from functools import partial
from typing import Any

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import warn
from nnbox.base.params import is_default
from nnbox.model.structure import weights_and_biases
from nnbox.optim.problem import Step, Steps
from nnbox.training.learners import Learner, conscience_of
from nnbox.training.loop import Loop
from nnbox.training.objective import Objective
from nnbox.training.rules import RuleObjective
from nnbox.training.run import Run

RUNAWAY = 100  # a loss this many times that of the start, and that of the mean, has diverged
SLOWDOWN = 3  # the rate is then divided by this
SLOWEST = 1e-30  # below this factor, the rate is not to blame
SAFE_SHARE = 0.5  # a step that would overshoot removes this share of its error instead
# How far one win may move a bias under learncon, as a share of the inputs' spread. Outside that, neurons go unused.
CONSCIENCE_STEPS = 1e-4, 0.15
GOOD_CONSCIENCE_STEP = 0.03


def with_backoff(run: Run, loop: Loop, w: Array) -> Steps:
    """The trainer's steps. Where its default rate diverges, it starts again from the best weights, more slowly."""
    objective = loop.objective
    has_fixed_rate = run.trainer.units.has_fixed_rate and is_default(run.net.trainParam, "lr")
    may_slow_down = has_fixed_rate or objective.has_default_rule_rate
    while True:
        for step in loop.steps_from(w):
            if may_slow_down and loop.rows and objective.rate > SLOWEST and _has_diverged(loop, step):
                break
            yield step
        run.report("rate lowered", "The default learning rate diverged, so training went back and lowered it.")
        w, objective.rate = loop.best.w, objective.rate / SLOWDOWN
        objective.memory = {"epoch": len(loop.rows) - 1}


def _has_diverged(loop: Loop, step: Step) -> bool:
    if step.perf <= RUNAWAY * abs(loop.loss_in(loop.rows[0])):
        return not math.isfinite(step.w.sum())
    return not 0 < loop.objective.relative_loss(step.w, step.perf) <= RUNAWAY  # it is 0 for constant targets


def limit_rule_rates(run: Run, rules: Objective) -> None:
    """Make the default rates of the learning rules suit the inputs."""
    if not isinstance(rules, RuleObjective):
        return
    if run.trainer.update_per == "epoch":
        _limit_widrow_hoff(run, rules)
    else:
        rules.step_limit = _shortened
        sentence = "Some steps at the default learning rate would have overshot, so they were shortened."
        rules.on_shortened = partial(run.report, "steps shortened", sentence)
    for learner in rules.learners:
        if learner.rule.is_conscience:
            rules.change_learner(learner, conscience=_conscience_scale(run, rules, learner))


def _shortened(share: Array) -> Array:
    """The factor for a step that would, to first order, remove this share of its error: normalised LMS."""
    return np.where(share > 1, SAFE_SHARE / np.maximum(share, 1), 1.0)


def _limit_widrow_hoff(run: Run, rules: RuleObjective) -> None:
    """Batch learning diverges once the rate times the largest eigenvalue of P P' passes 2."""
    learners = [each for each in rules.learners if each.has_default_rate and "E" in each.rule.reads]
    eigenvalues = []
    for p in rules.inputs_of(learners) if learners else ():
        smaller = min(p, p.T, key=len)
        eigenvalues.append(np.linalg.eigvalsh(smaller @ smaller.T)[-1])
    if sum(each.parameters["lr"] * largest for each, largest in zip(learners, eigenvalues, strict=True)) > 2:
        for each, largest in zip(learners, eigenvalues, strict=True):
            lowered = {**each.parameters, "lr": min(each.parameters["lr"], 1 / (len(learners) * largest or 1))}
            rules.change_learner(each, parameters=lowered)
        run.report("rate lowered", "The default learning rate would diverge on these inputs, so it was lowered.")


def _conscience_scale(run: Run, rules: RuleObjective, learner: Learner) -> float | None:
    """The conscience is added to distances, so it must be in their units. None leaves it as in MATLAB."""
    biases, parts = rules.free.matrices(rules.start)[learner.slot], list[Any](weights_and_biases(run.net))
    prototypes = [each for each in rules.learners if each.layer == learner.layer and each.measures_distance]
    if run.is_adapting:
        if learner.has_default_rate and not np.isclose(present := conscience_of(biases).item(), 1):
            return present
        ranges = [parts[each.slot].initSettings.inputRange for each in prototypes]
        variances = [np.square(np.diff(each)).sum() / 12 for each in ranges]  # of values spread evenly
    else:
        variances = [p.var(axis=1, dtype=float).sum() for p in rules.inputs_of(prototypes)]
    spread, step = sum(np.sqrt(variances)), math.e * len(biases) ** 2 * learner.parameters["lr"]
    if len(biases) == 1 or not 0 < spread < np.inf or CONSCIENCE_STEPS[0] <= step / spread <= CONSCIENCE_STEPS[1]:
        return None
    if learner.has_default_rate:
        run.report("conscience scaled", "The default conscience would leave neurons unused, so its biases were scaled.")
        return GOOD_CONSCIENCE_STEP * spread / step
    if step > spread:
        warn(
            f"One win moves a bias by about {step:.2g}, which drowns the distances in inputs whose spread is "
            f"{spread:.2g}. Lower conscienceLR, the bias's learnParam.lr, or leave it at its default."
        )
    return None


def continue_rules(run: Run, rules: RuleObjective) -> None:
    """Let adapt go on with the momentum and the step count that the rules had, where MATLAB starts them afresh."""
    parts, rules.last_changes = weights_and_biases(run.net), rules.last_changes.copy()
    for k, learner in enumerate(rules.learners):
        state = parts[learner.slot].rule_state
        if state and ("D" in learner.rule.reads or "mc" in learner.parameters):
            rules.last_changes[k], rules.step = state.last_change, max(rules.step, state.steps)
            run.report("rules continued", "The learning rules went on from their last step.")
        # The batch map rule moves a neuron all the way to the mean of its samples, which a few cannot stand for.
        neurons = rules.plan.layers[learner.layer].size
        if learner.rule.name == "learnsomb" and rules.items < neurons:
            rules.change_learner(learner, damping=rules.items / neurons)
            run.report("steps shortened", "A step has fewer samples than the map has neurons, so it was shortened.")
