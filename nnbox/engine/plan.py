"""The plan of a network: its layers in the order that they run, and where each weight lives."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.functions.netinput import NetInput
from nnbox.functions.weight import WeightFunction

Shape = tuple[int, ...]


class Tap(NamedTuple):
    """One network input, stacked at some delays. Connections that read the same tap share its data."""

    input: int
    delays: tuple[int, ...]


@dataclass(frozen=True)
class Link:
    """A connection into a layer."""

    slot: int  # its matrix, in the list of weights
    function: WeightFunction
    delays: tuple[int, ...]
    tap: int | None = None  # where it reads a network input,
    source: int = -1  # and otherwise the layer that it reads


@dataclass(frozen=True)
class LayerPlan:
    index: int
    label: str
    size: int
    links: tuple[Link, ...]
    bias: int | None  # its slot
    net_input: NetInput
    transfer: Callable[[Array], Array]
    pullback: Callable[[Array, Array, Array], Array]
    is_built_in: bool  # whether its transfer function is nnbox's own


class Stage(NamedTuple):
    """One layer that runs on all time steps at once, or the layers of a feedback loop, which go step by step."""

    layers: tuple[LayerPlan, ...]
    loop: frozenset[int]


@dataclass(frozen=True)
class Plan:
    layers: tuple[LayerPlan, ...]
    stages: tuple[Stage, ...]
    taps: tuple[Tap, ...]
    outputs: tuple[int, ...]
    shapes: tuple[Shape, ...]  # of each slot, in the order of getwb
    input_delay: int
    layer_delay: int
    # How many steps back a layer state can still matter: without feedback, the longest chain of layer delays.
    memory: float
    through_time: bool
    # The slots that learn, each with its span of the weight vector, and the layers that depend on one of them.
    spans: dict[int, slice] = field(default_factory=dict)
    learners: frozenset[int] = frozenset()
    repeats: int = 1  # how often the job has gone over its data, which tells whether compiling pays

    @property
    def has_feedback(self) -> bool:
        return self.memory == math.inf

    @cached_property
    def only_multiplies_inputs(self) -> bool:
        """Whether dotprod alone reads the inputs, so that anything that knows its products can stand in for them."""
        links = (link for layer in self.layers for link in layer.links)
        return all(link.function.name == "dotprod" for link in links if link.tap is not None)

    @cached_property
    def weight_count(self) -> int:
        return sum(span.stop - span.start for span in self.spans.values())

    def learning(self, slots: Collection[int]) -> "Plan":
        """This plan with derivatives for some slots only."""
        ordered = sorted(slots)
        spans = dict(zip(ordered, spans_of(self.shapes[slot] for slot in ordered), strict=True))
        learners: set[int] = set()
        for stage in self.stages:
            links = [link for layer in stage.layers for link in layer.links]
            if any(layer.bias in spans for layer in stage.layers) or any(
                link.slot in spans or link.source in learners for link in links
            ):
                learners.update(layer.index for layer in stage.layers)
        return replace(self, spans=spans, learners=frozenset(learners))

    def mean_weights(self, layers: Sequence[LayerPlan]) -> float:
        """The mean number of weights into these layers."""
        return sum(math.prod(self.shapes[link.slot]) for layer in layers for link in layer.links) / len(layers)

    def passes_back(self, link: Link, delay: int) -> bool:
        """Whether a derivative is needed for what this connection reads at this delay."""
        return link.source in self.learners and (self.through_time or not delay)


def own_functions(layers: Sequence[LayerPlan]) -> list[tuple[Callable[[Array], Array], int]]:
    """The transfer functions that the user has defined, each with the size of its layer."""
    return [(layer.transfer, layer.size) for layer in layers if not layer.is_built_in]


def spans_of(shapes: Iterable[Shape]) -> list[slice]:
    """Where matrices of these shapes lie in one vector."""
    spans, start = [], 0
    for shape in shapes:
        spans.append(slice(start, start := start + math.prod(shape)))
    return spans


def pack(matrices: Iterable[Array]) -> Array:
    """Matrices as one new vector, each flattened column by column."""
    return np.concatenate([matrix.ravel(order="F") for matrix in matrices] or [np.zeros(0)])


def unpack(vector: Array, span: slice, shape: Shape) -> Array:
    """One matrix of a packed vector, as a view."""
    return vector[span].reshape(shape, order="F")


def make_plan(
    layers: Sequence[LayerPlan],
    taps: Sequence[Tap],
    outputs: Sequence[int],
    shapes: Sequence[Shape],
    through_time: bool,
) -> Plan:
    links = [(link, layer.index) for layer in layers for link in layer.links if link.tap is None]
    stages = _stages(layers, links)
    return Plan(
        tuple(layers),
        stages,
        tuple(taps),
        tuple(outputs),
        tuple(shapes),
        input_delay=max((max(tap.delays) for tap in taps), default=0),
        layer_delay=max((max(link.delays) for link, _ in links), default=0),
        memory=_memory(stages),
        through_time=through_time,
    )


def _stages(layers: Sequence[LayerPlan], links: list[tuple[Link, int]]) -> tuple[Stage, ...]:
    import networkx as nx  # imported on first use, to keep `import nnbox` quick

    wiring, instant = nx.empty_graph(len(layers), nx.DiGraph), nx.empty_graph(len(layers), nx.DiGraph)
    wiring.add_edges_from((link.source, target) for link, target in links)
    instant.add_edges_from((link.source, target) for link, target in links if 0 in link.delays)
    try:
        rank = {index: position for position, index in enumerate(nx.topological_sort(instant))}
    except nx.NetworkXUnfeasible:
        cycle = nx.find_cycle(instant)
        path = " -> ".join(layers[index].label for index in [cycle[0][0], *(target for _, target in cycle)])
        source, target = cycle[-1]
        raise NNBoxError(
            f"The loop {path} has no delay, so none of it can be computed first.",
            f"Delay one connection, as in net.layerWeights[{target}, {source}].delays = [1], or remove it from "
            "net.layerConnect.",
            "loop without delay",
        ) from None
    groups = nx.condensation(wiring)
    stages = []
    for group in nx.topological_sort(groups):
        members = sorted(groups.nodes[group]["members"], key=rank.__getitem__)
        is_loop = len(members) > 1 or wiring.has_edge(members[0], members[0])
        stages.append(Stage(tuple(layers[index] for index in members), frozenset(members if is_loop else ())))
    return tuple(stages)


def _memory(stages: Sequence[Stage]) -> float:
    if any(stage.loop for stage in stages):
        return math.inf
    reach: dict[int, int] = {}
    for (layer,), _ in stages:
        behind = (reach[link.source] + max(link.delays) for link in layer.links if link.tap is None)
        reach[layer.index] = max(behind, default=0)
    return max(reach.values(), default=0)
