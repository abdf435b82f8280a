"""The trainers that leave each change to the learning rules, and only choose the samples that make it."""

from collections.abc import Callable

import numpy as np

from nnbox.base.arguments import Array
from nnbox.optim.problem import FIXED_RATE, Minimiser, Steps, trainer
from nnbox.training.rules import RuleObjective


def _rule_trainer(
    update_per: str, returns_last: str, min_grad: float | None = None
) -> Callable[[Minimiser], Minimiser]:
    behaviour = {"units": FIXED_RATE._replace(powers={}), "returns_last": returns_last, "update_per": update_per}
    return trainer(RuleObjective, defaults={"min_grad": min_grad}, **behaviour)


def _unsupervised(update_per: str) -> Callable[[Minimiser], Minimiser]:
    unused = dict.fromkeys(("goal", "min_grad", "max_fail"))
    return trainer(RuleObjective, defaults=unused, returns_last="always", takes_targets=False, update_per=update_per)


@_rule_trainer("epoch", "without validation", min_grad=1e-6)
def trainb(rules: RuleObjective, w: Array) -> Steps:
    """Batch training by each weight's learnFcn: one change per epoch, summed over the samples."""
    rules.begin()
    while True:
        terms = rules.terms(w)
        yield rules.report(w, direction=rules.direction(terms))
        w = rules.changed(w, terms, rules.errors)


@_unsupervised("epoch")
def trainbu(rules: RuleObjective, w: Array) -> Steps:
    """Batch training without targets, by each weight's learnFcn, as for a self-organising map."""
    rules.begin()
    while True:
        terms = rules.terms(w)
        yield rules.report(w, perf=terms.loss / rules.errors)
        w = rules.changed(w, terms, rules.errors)


@_unsupervised("epoch")
def trainbuwb(rules: RuleObjective, w: Array) -> Steps:
    """The older name for trainbu."""
    return trainbu(rules, w)


def _sample_by_sample(rules: RuleObjective, w: Array, order: Callable[[int], Array]) -> Steps:
    rules.begin()
    while True:
        yield rules.report(w)
        w = rules.learn_samples(w, order(rules.items))


# MATLAB's saved runs show that these two return their last weights even when there is a validation set.
@_rule_trainer("sample", "always")
def trainc(rules: RuleObjective, w: Array) -> Steps:
    """Cyclical training by each weight's learnFcn: a change after every sample, in order."""
    return _sample_by_sample(rules, w, np.arange)


@_rule_trainer("sample", "always")
def trainr(rules: RuleObjective, w: Array) -> Steps:
    """Random-order training by each weight's learnFcn: a change after every sample, drawn with replacement."""
    return _sample_by_sample(rules, w, lambda count: rules.stream.below(count, count))


@_unsupervised("sample")
def trainru(rules: RuleObjective, w: Array) -> Steps:
    """Random-order training without targets, by each weight's learnFcn, as for a competitive layer."""
    return trainr(rules, w)


@_rule_trainer("time step", "without validation")
def trains(rules: RuleObjective, w: Array) -> Steps:
    """Sequential training by each weight's learnFcn: a change after every time step."""
    rules.begin()
    while True:
        yield rules.report(w)
        w = rules.learn_in_time(w).w
