"""The backward pass: backpropagation, through time where there are delays."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.forward import Trace
from nnbox.engine.plan import Link, Plan, unpack
from nnbox.engine.sparse_inputs import SparseInputs
from nnbox.engine.unwinding import unwind_loop


class SlotDerivative(NamedTuple):
    """The derivative in one slot's weighted input, with what is needed to turn it into that slot's gradient."""

    slot: int
    dz: Array
    link: Link | None = None  # None for a bias
    p: Any = None
    z: Any = None

    @property
    def is_product(self) -> bool:
        """Whether the gradient is just dz @ p.T, of plain matrices."""
        return self.link is not None and self.link.function.name == "dotprod" and isinstance(self.p, np.ndarray)

    def gradient(self, weights: Sequence[Array]) -> Array:
        if self.link is None:
            return self.dz.sum(axis=1, keepdims=True)
        return self.link.function.to_weight(weights[self.slot], self.p, self.z, self.dz)


class Sensitivity(NamedTuple):
    """The derivative in one layer's activation, and in its net input."""

    da: Array
    dn: Array


def gradient(
    plan: Plan,
    weights: Sequence[Array],
    trace: Trace,
    seeds: dict[int, Array],
    kept: dict[int, Sensitivity] | None = None,
) -> Array:
    """The derivative in the learning weights, given the derivatives `seeds` in some layers' activations.

    Where `kept` is a dict, it receives the sensitivity of each layer that the derivative passes through.
    """
    vector, unreached = np.empty(plan.weight_count, weights[0].dtype), dict(plan.spans)
    for derivative in backward(plan, weights, trace, seeds, kept):
        block = unpack(vector, unreached.pop(derivative.slot), plan.shapes[derivative.slot])
        if isinstance(derivative.p, SparseInputs):
            derivative.p.weight_gradient(derivative.dz, out=block)
        # A large matrix goes straight to its place. With few neurons, BLAS is quicker the other way round.
        elif derivative.is_product and len(block) >= 64:
            np.matmul(derivative.p, derivative.dz.T, out=block.T)
        else:
            block[...] = derivative.gradient(weights)
    for span in unreached.values():
        vector[span] = 0
    return vector


@cache
def _rank_one_update(dtype: Any) -> Any:
    """BLAS's `ger`, which works in place on a Fortran-ordered matrix, as `unpack` gives."""
    from scipy.linalg import get_blas_funcs  # imported on first use, to keep `import nnbox` quick

    return get_blas_funcs("ger", dtype=dtype)


def descend(plan: Plan, weights: Sequence[Array], trace: Trace, seeds: dict[int, Array], rate: float) -> None:
    """Take a gradient step in place. For one sample that is a rank-1 update, and no gradient is ever stored."""
    for derivative in backward(plan, weights, trace, seeds):
        W = weights[derivative.slot]
        if derivative.is_product and derivative.dz.shape[1] == 1 and isinstance(W, np.ndarray):
            _rank_one_update(W.dtype)(-rate, derivative.dz[:, 0], derivative.p[:, 0], a=W, overwrite_a=True)
        else:
            W -= rate * derivative.gradient(weights)


def backward(
    plan: Plan,
    weights: Sequence[Array],
    trace: Trace,
    seeds: dict[int, Array],
    kept: dict[int, Sensitivity] | None = None,
) -> Iterator[SlotDerivative]:
    """The derivative for each learning slot. A slot's values are not read again once it has been yielded."""
    da = {index: seed for index, seed in seeds.items() if index in plan.learners}
    for stage in reversed(plan.stages):
        if stage.loop & da.keys():
            da.update(unwind_loop(plan, stage, weights, trace, da))
        derivatives = []
        for layer in stage.layers:
            if layer.index not in da:
                continue
            p, terms, n, a = trace.layers[layer.index]
            dn = layer.pullback(n, a, layer_da := da.pop(layer.index))
            if kept is not None:
                kept[layer.index] = Sensitivity(layer_da, dn)
            for k, link in enumerate(layer.links):
                dz = layer.net_input.pullback(terms, k, dn)
                if link.source in plan.learners and link.source not in stage.loop:
                    dp = link.function.to_input(weights[link.slot], p[k], terms[k], dz)
                    dsource = _undelayed(plan, link, dp, trace.samples)
                    da[link.source] = da[link.source] + dsource if link.source in da else dsource
                if link.slot in plan.spans:
                    derivatives.append(SlotDerivative(link.slot, dz, link, p[k], terms[k]))
            if layer.bias in plan.spans:
                derivatives.append(SlotDerivative(layer.bias, layer.net_input.pullback(terms, len(p), dn)))
        yield from derivatives


def _undelayed(plan: Plan, link: Link, dp: Array, samples: int) -> Array:
    """The derivative in a link's source: each delay's rows, shifted back to the steps that they came from."""
    if link.delays == (0,):
        return dp
    parts = np.split(dp, len(link.delays))
    dsource = np.zeros_like(parts[0])
    for delay, part in zip(link.delays, parts, strict=True):
        if plan.passes_back(link, delay):
            later = part[:, delay * samples :]
            dsource[:, : later.shape[1]] += later
    return dsource
