"""A weight or a bias with its learning rule."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.base.params import is_default
from nnbox.engine.forward import Trace
from nnbox.engine.plan import Plan
from nnbox.functions.learning import LEARN, Rule
from nnbox.model.compilation import compile_network, until_edited
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import weights_and_biases
from nnbox.model.subobjects.weights import Weight, WeightOrBias

DISTANCES = ("dist", "negdist", "mandist")
_TOWARDS_THE_INPUT = ("learnk", "learnlv1", "learnlv2", "learnsom")


class Learner(NamedTuple):
    """A weight or a bias, with its rule."""

    slot: int
    layer: int
    link: int | None  # which of the layer's connections it is; None for the bias
    rule: Rule
    parameters: Mapping[str, Any]
    has_default_rate: bool
    measures_distance: bool  # whether its rows are prototypes
    is_follower: bool  # whether its matrix is tied to another's
    distances: Array | None  # between the layer's neurons
    conscience: float | None = None  # the scale of learncon's biases, where a safeguard sets it
    damping: float = 1.0  # multiplies each change

    def inputs(self, trace: Trace) -> Array:
        return np.ones((1, trace.steps * trace.samples)) if self.link is None else trace.layers[self.layer].p[self.link]


def learners_of(net: NetworkProperties, slots: tuple[int, ...]) -> tuple[Learner, ...]:
    learners = _learners(net, slots)
    for learner in learners:
        if "P" not in learner.rule.reads and "W" in learner.rule.reads:
            part, name = weights_and_biases(net)[learner.slot], learner.rule.name
            if isinstance(part, Weight) or (part.values <= 0).any():
                raise NNBoxError(f'{name} is for a bias above 0, which {part.values_name} is not. "initcon" gives one.')
    return learners


@until_edited
def _learners(net: NetworkProperties, slots: tuple[int, ...]) -> tuple[Learner, ...]:
    plan, parts = compile_network(net).plan, weights_and_biases(net)
    return tuple(_learner(plan, slot, parts[slot]) for slot in slots)


def _learner(plan: Plan, slot: int, part: WeightOrBias) -> Learner:
    rule, slots = LEARN[part.owner.learnFcn], [link.slot for link in plan.layers[part.index].links]
    if "gW" not in rule.reads and (part.is_tied or getattr(part, "weightFcn", "") == "convwf"):
        raise NNBoxError(
            f"{part.path} is a tied matrix or a kernel, whose shared values {rule.name} cannot keep equal.",
            'Set its learnFcn to "learngd" or "learngdm", or train with a trainFcn that follows the gradient.',
        )
    if "E" in rule.reads and part.index not in plan.outputs:
        raise NNBoxError(
            f"{part.path} follows {rule.name}, which needs its layer's own targets, but that layer "
            'is not an output. Use "learngd" or "learngdm" there, or set its learn to False.'
        )
    distances = part.layer.distances if "D" in rule.reads else None
    if distances is not None and not distances.size:
        raise NNBoxError(
            f"{part.path} follows {rule.name}, which needs to know the neighbours of each neuron. "
            f'Set {part.layer.path}.topologyFcn = "hextop" and distanceFcn = "linkdist", as nn.selforgmap does.'
        )
    parameters = rule.keywords(part.owner.learnParam)
    if rule.is_conscience and parameters["lr"] == 1:
        raise NNBoxError(
            "A conscience rate of 1 forgets all wins but the last, so the other biases become infinite. "
            f"Set {part.path}.learnParam.lr (conscienceLR) far below 1, such as 0.001."
        )
    for name in ("lr", "tune_lr") if rule.name in _TOWARDS_THE_INPUT else ():
        if parameters.get(name, 0) >= 2:
            raise NNBoxError(
                f"The learning rate {parameters[name]:g} throws each winner past its sample and further away, so the "
                "weights would diverge.",
                f"Set {part.path}.learnParam.{name} below 1, such as 0.01.",
                "diverged",
            )
    link = slots.index(slot) if slot in slots else None
    is_distance = isinstance(part, Weight) and part.weightFcn in DISTANCES
    return Learner(
        slot,
        part.index,
        link,
        rule,
        parameters,
        is_default(part.owner.learnParam, "lr"),
        is_distance,
        part.tie is not None,
        distances,
    )


def conscience_of(biases: Array) -> Array:
    """learncon sets b = scale * e / win_rate, and the win rates sum to 1. This is that scale."""
    return 1 / (math.e / biases).sum(axis=0, keepdims=True)
