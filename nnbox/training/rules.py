"""Training by learning rules, where each weight and bias follows its own learnFcn."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nnbox.arguments import Array
from nnbox.engine.backward import gradient
from nnbox.engine.blocks import Window
from nnbox.engine.forward import Trace
from nnbox.engine.plan import pack, unpack
from nnbox.errors import NNBoxError
from nnbox.functions.learning import LEARN, Lesson
from nnbox.model.parts import Adjustable
from nnbox.optim.problem import Step, Steps, trainer
from nnbox.stream import Stream
from nnbox.training.batches import BatchObjective
from nnbox.training.layout import Block
from nnbox.training.objective import FreeWeights
from nnbox.training.workload import TRAIN, Job, Workload


class Teacher(BatchObjective):
    """The objective, with the changes that the rules make on a block of samples."""

    def __init__(self, job: Job, free: FreeWeights, work: Workload, stream: Stream, parts: list[Adjustable]) -> None:
        super().__init__(job, free, work, stream)
        self._plan = work.plan
        self._rules = {slot: LEARN[parts[slot].learnFcn] for slot in self._plan.spans}
        self._keywords = {slot: rule.keywords(parts[slot].learnParam) for slot, rule in self._rules.items()}
        self._changes = {slot: np.zeros(self._plan.shapes[slot]) for slot in self._rules}
        self.uses_gradient = any(rule.uses_gradient for rule in self._rules.values())
        for slot, rule in self._rules.items():
            if not rule.uses_gradient and parts[slot]._index not in self._plan.outputs:
                raise NNBoxError(
                    f"{parts[slot]._path} follows {rule.name}, which needs its layer's own targets, but that layer "
                    'is not an output. Use "learngd" or "learngdm" there, or set its learn to False.'
                )

    def _from_errors(self, block: Block, trace: Trace) -> tuple[Array, Array]:
        """The changes that the error rules ask for, and their errors times inputs, laid out as the gradient is."""
        changes, pulls = np.zeros((2, self._plan.weight_count))
        for k, (index, pipeline) in enumerate(zip(self._plan.outputs, self.work.job.run.output_pipelines, strict=True)):
            layer, (p, _, _, a), weights = self._plan.layers[index], trace.layers[index], block.weights[k]
            e = pipeline.apply(block.targets[k]) - a
            if weights is not None:
                y = pipeline.reverse(a)
                e = pipeline.apply(y + np.where(weights, weights * (block.targets[k] - y), 0)) - pipeline.apply(y)
            slots = [link.slot for link in layer.links] + [layer.bias]
            for slot, values in zip(slots, [*p, np.ones((1, e.shape[1]))], strict=True):
                if slot in self._rules and not self._rules[slot].uses_gradient:
                    change = self._rules[slot].run(Lesson(values, e, e, e), **self._keywords[slot])
                    changes[self._plan.spans[slot]], pulls[self._plan.spans[slot]] = (
                        pack([change]),
                        pack([e @ values.T]),
                    )
        return changes, pulls

    def _lesson(self, weights: Sequence[Array], block: Block) -> tuple[Trace, list[Array], tuple[Array, Array]]:
        trace, outputs, _ = self.work.scored(weights, block)
        changes, pulls = self._from_errors(block, trace)
        if self.uses_gradient:
            g = gradient(self._plan, weights, trace, self.work.seeds(block, outputs))
            for slot, rule in self._rules.items():
                if rule.uses_gradient:
                    pulls[self._plan.spans[slot]] = g[self._plan.spans[slot]]
        return trace, outputs, (changes, pulls)

    def _applied(self, w: Array, changes: Array, pulls: Array, count: float) -> Array:
        """The new weights, once the gradient rules have added their changes for a mean over `count` elements."""
        penalty = np.zeros(len(pulls))
        if self.uses_gradient:
            penalty[slice(None) if self.free.free is None else self.free.free] = self._with_penalty(penalty, w)
        for slot, rule in self._rules.items():
            if rule.uses_gradient:
                span = self._plan.spans[slot]
                g = unpack(
                    self._share(max(count, 1)) * pulls[span] + penalty[span], slice(None), self._plan.shapes[slot]
                )
                self._changes[slot] = rule.run(Lesson(g, g, g, self._changes[slot]), **self._keywords[slot])
                changes[span] = pack([self._changes[slot]])
        return w + self.free.picked(changes)

    def learn_all(self, w: Array, chosen: Any = None) -> tuple[Array, Array]:
        """One change, summed over the training set or some of its samples, and the pull that it follows."""
        weights = self.free.matrices(w)
        changes, pulls = self.work.total(lambda block: self._lesson(weights, block)[2], chosen=chosen)
        count = self.errors if chosen is None else self._counts[chosen].sum()
        return self._applied(w, changes, pulls, count), self.free.picked(pulls)

    def learn_in_time(self, w: Array) -> Iterator[tuple[Array, list[Array], list[Array]]]:
        """After each time step: the new weights, the outputs from before the change, and the layer states."""
        subset = self.work.subsets[TRAIN]
        states, samples = None, subset.counts.shape[1]
        for t, counts in enumerate(subset.counts):
            block = subset.block(Window(slice(t, t + 1), slice(0, samples)))
            block = block._replace(feed=block.feed._replace(states=states or block.feed.states))
            trace, outputs, lesson = self._lesson(self.free.matrices(w), block)
            states = [np.hstack([past, trace.layers[i].a])[:, samples:] for i, past in enumerate(block.feed.states)]
            w = self._applied(w, *lesson, counts.sum()) if counts.any() else w
            yield w, outputs, states


@trainer("rules", min_grad=1e-6)
def trainb(teacher: Teacher, w: Array) -> Steps:
    """Batch training by each weight's learnFcn: one change per epoch, summed over the samples."""
    while True:
        new_w, pull = teacher.learn_all(w)
        yield Step(w, teacher.value(w), pull)
        w = new_w


def _sample_by_sample(teacher: Teacher, w: Array, order: Any) -> Steps:
    while True:
        yield Step(w, teacher.value(w))
        for sample in order(teacher.items)[:, None]:
            w, _ = teacher.learn_all(w, sample)


@trainer("rules", min_grad=None)
def trainc(teacher: Teacher, w: Array) -> Steps:
    """Cyclical training by each weight's learnFcn: a change after every sample, in order."""
    return _sample_by_sample(teacher, w, np.arange)


@trainer("rules", min_grad=None)
def trainr(teacher: Teacher, w: Array) -> Steps:
    """Random-order training by each weight's learnFcn: a change after every sample."""
    return _sample_by_sample(teacher, w, teacher.stream.randperm)


@trainer("rules", min_grad=None)
def trains(teacher: Teacher, w: Array) -> Steps:
    """Sequential training by each weight's learnFcn: a change after every time step."""
    while True:
        yield Step(w, teacher.value(w))
        for w, _, _ in teacher.learn_in_time(w):  # noqa: B020, B007
            pass
