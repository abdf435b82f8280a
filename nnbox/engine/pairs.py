"""J'J of a static network from tables of pairs, with no Jacobian.

The derivative of an output in the weight (i, k) is s_i * p_k, a sensitivity times an input. An element of J'J is
therefore the sum over the samples of (s_i s_j)(p_k p_l), whose first factor is summed over the outputs beforehand.
So each block of J'J is one matrix product of two tables of pairs. In a block on the diagonal both tables are
symmetric, and half of each will do.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.backward import backward
from nnbox.engine.blocks import even_parts
from nnbox.engine.forward import Trace
from nnbox.engine.plan import Plan

# Costs are counted in the multiplications of a large matrix product.
_ELEMENT_COST = 16  # of one multiplication outside such a product
_BLOCK_COST = 2_000_000  # of the Python around one block of J'J
_VALUES_IN_CACHE = 2**18
_FEWEST_COLUMNS = 128  # for a matrix product at full speed


class _Group(NamedTuple):
    """Slots that share one sensitivity, as a summing layer's weights and bias do. A bias has the input 1."""

    inputs: int
    neurons: int
    slots: tuple[int, ...]


class _Block:
    """The part of J'J between two groups. It is (s s)(p p), or for few neurons with many inputs (s s p)(p)."""

    def __init__(self, a: _Group, b: _Group, outputs: int) -> None:
        self.a, self.b = a, b
        self.ss = math.comb(a.neurons + 1, 2) if a is b else a.neurons * b.neurons
        self.pp = math.comb(a.inputs + 1, 2) if a is b else a.inputs * b.inputs
        with_pp, with_ssp = self.pp * (self.ss + _ELEMENT_COST), self.ss * a.inputs * (b.inputs + _ELEMENT_COST)
        self.has_pp = with_pp < with_ssp
        self.cost = min(with_pp, with_ssp) + _ELEMENT_COST * outputs * self.ss  # for each sample
        self.shape = (self.ss, self.pp) if self.has_pp else (self.ss * a.inputs, b.inputs)

    def sums(self, sa: Array, pa: Array, sb: Array, pb: Array) -> Array:
        """Its distinct elements, from sensitivities (outputs, neurons, samples) and inputs (1, inputs, samples)."""
        total = np.zeros(self.shape, pa.dtype)
        for part in even_parts(pa.shape[2], max(_VALUES_IN_CACHE // sum(self.shape), _FEWEST_COLUMNS)):
            ss = _table(sa[..., part], sb[..., part], self.ss)
            if self.has_pp:
                total += ss @ _table(pa[..., part], pb[..., part], self.pp).T
            else:
                total += _table(ss[None], pa[..., part], len(total)) @ pb[0, :, part].T
        return total

    def places(self) -> Array:
        """Where each of its elements lies in the flattened `sums`."""
        a, b = self.a, self.b
        ss = _rows(a.neurons, b.neurons, self.ss)
        if self.has_pp:
            places = ss[:, None] * self.pp + _rows(a.inputs, b.inputs, self.pp)[:, None, :, None]
        else:
            ssp = _rows(self.ss, a.inputs, self.shape[0]).T[:, ss]
            places = ssp[:, :, None] * b.inputs + np.arange(b.inputs)[:, None]
        places = places.reshape(a.inputs * a.neurons, b.inputs * b.neurons)
        return np.minimum(places, places.T) if a is b else places  # symmetric to the last bit


def _table(x: Array, y: Array, count: int) -> Array:
    """Row d * len(x[0]) + i is row i of x times row i + d of y, counted in a circle, and summed over the sheets.

    In this order numpy runs through all of x at once, and a symmetric table is complete after half of the circle.
    """
    sheets, size, columns = x.shape
    shifts = -(-count // size)
    circle = y.take(np.arange(shifts + size - 1), axis=1, mode="wrap")
    shifted = np.ndarray((sheets, shifts, size * columns), y.dtype, circle, strides=circle.strides)
    x = x.reshape(sheets, -1)
    return (shifted[0] * x if sheets == 1 else np.einsum("udk,uk->dk", shifted, x)).reshape(-1, columns)[:count]


def _rows(first: int, second: int, count: int) -> Array:
    """The row of each pair (i, j) in a table of `count` rows."""
    i, j = np.arange(first)[:, None], np.arange(second)
    rows = (j - i) % second * first + i
    return rows if count == first * second else np.minimum(rows, rows.T)


class PairTables:
    """J'J and J'e for a plan that `pair_tables` accepts."""

    def __init__(self, plan: Plan, groups: Sequence[_Group], outputs: int) -> None:
        self.plan, self.groups = plan, groups
        self.blocks = [_Block(a, b, outputs) for a, b in combinations_with_replacement(groups, 2)]

    def sums(self, weights: Sequence[Array], trace: Trace, seeds: dict[int, Array], e: Array) -> tuple[Array, Array]:
        """The distinct elements of J'J, and J'e. `seeds` have a sheet for each row of the errors e."""
        derivatives = {each.slot: each for each in backward(self.plan, weights, trace, seeds)}
        ones, factors, v = np.ones_like(e[:1]), {}, np.empty(self.plan.weight_count, e.dtype)
        for group in self.groups:
            inputs = [derivatives[slot].p if derivatives[slot].link else ones for slot in group.slots]
            p = np.concatenate(inputs, out=np.empty((group.inputs, e.shape[1]), e.dtype))
            s = derivatives[group.slots[0]].dz
            factors[group], v[self._weights[group]] = (s, p[None]), (p @ np.einsum("uiq,uq->iq", s, e).T).ravel()
        return np.concatenate([block.sums(*factors[block.a], *factors[block.b]).ravel() for block in self.blocks]), v

    @cached_property
    def _weights(self) -> dict[_Group, Array]:
        """Where each group lies in the weight vector."""
        return {group: np.r_[*(self.plan.spans[slot] for slot in group.slots)] for group in self.groups}

    @cached_property
    def places(self) -> Array:
        """Where each element of J'J lies among the distinct ones."""
        places, start = np.empty((self.plan.weight_count,) * 2, np.intp), 0
        for block in self.blocks:
            rows, columns = self._weights[block.a][:, None], self._weights[block.b]
            places[rows, columns] = places[columns, rows] = start + block.places()
            start += block.shape[0] * block.shape[1]
        return places


def pair_tables(plan: Plan, outputs: int, columns: int) -> PairTables | None:
    """The tables for blocks of so many columns, or None where the Jacobian is needed or takes fewer operations."""
    links = [link for layer in plan.layers for link in layer.links]
    learning = {slot for slot, span in plan.spans.items() if span.stop > span.start}
    has_dead_end = plan.learners - {link.source for link in links} - set(plan.outputs)
    if plan.memory or has_dead_end or any(x.slot in learning and x.function.name != "dotprod" for x in links):
        return None
    groups = []
    for layer in plan.layers:
        slots = tuple(slot for slot in (*(link.slot for link in layer.links), layer.bias) if slot in learning)
        for shared in [slots] if slots and layer.net_input.name == "netsum" else [(slot,) for slot in slots]:
            groups.append(_Group(sum(plan.shapes[slot][1] for slot in shared), layer.size, shared))
    tables = PairTables(plan, sorted(groups), outputs)  # (s s p) then takes the fewer inputs
    by_pairs = sum(_BLOCK_COST + columns * block.cost for block in tables.blocks)
    by_jacobian = columns * outputs * plan.weight_count * (plan.weight_count / 2 + _ELEMENT_COST)
    return tables if by_pairs < by_jacobian else None
