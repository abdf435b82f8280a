"""A block of inputs in which many rows seldom leave one value, as the margins of digits and one-hot codes do.

The first layer's two matrix products are most of an epoch, and only the busy rows need a place in them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnbox.base.arguments import Array

_FEWEST_ROWS, _WORTH_DROPPING = 128, 0.2
# A sparse product takes about seven times as long for each value as a dense one.
_BUSY_SHARE = 1 / 7
_COLUMNS_THAT_VOTE = 15


@dataclass(frozen=True)
class SparseInputs:
    """Stands in for a matrix P in the two products of dotprod, `W @ P` and `dZ @ P.T`."""

    rows: Array  # the busy ones
    values: Array  # P[rows]
    usual: Array  # a column with the usual value of each other row, and 0 in these
    departures: Any  # from the usual values: a sparse matrix of P's shape,
    departures_by_sample: Any  # and its transpose, which shares its memory

    __array_ufunc__ = None  # so that numpy leaves the product to __rmatmul__

    def __rmatmul__(self, W: Array) -> Array:
        product = W.T.take(self.rows, axis=0).T @ self.values
        product += (self.departures_by_sample @ W.T).T
        product += W @ self.usual
        return product

    def weight_gradient(self, dZ: Array, out: Array) -> None:
        out.T[...] = self.departures @ dZ.T + self.usual * dZ.sum(axis=1)
        out[:, self.rows] = dZ @ self.values.T


def sparse_where_quicker(P: Array) -> Any:
    """P, or its SparseInputs where that saves enough. P must lie sample by sample, and its memory is reused."""
    if len(P) < _FEWEST_ROWS:
        return P
    from scipy.sparse import csr_array  # imported on first use, to keep `import nnbox` quick

    samples, voters = P.T, P.T[:_COLUMNS_THAT_VOTE]
    usual = np.sort(voters, axis=0)[len(voters) // 2]
    departs = samples != usual
    is_busy = departs.sum(axis=0, dtype=np.int32) > _BUSY_SHARE * len(samples)
    if is_busy.mean() > 1 - _WORTH_DROPPING:
        return P
    departs &= ~is_busy
    sample, row = np.divmod(np.flatnonzero(departs), len(P))
    sparse = csr_array((samples[sample, row] - usual[row], (sample, row)), shape=samples.shape)
    rows = np.flatnonzero(is_busy)
    values = samples.reshape(-1)[: len(rows) * len(samples)].reshape(len(rows), len(samples))
    values[...] = samples.take(rows, axis=1).T
    return SparseInputs(rows, values, np.where(is_busy, 0, usual)[:, None], sparse.T, sparse)
