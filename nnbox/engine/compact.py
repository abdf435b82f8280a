"""A block of inputs without the rows that are constant in it, such as the blank margins of a few hundred digits.

The first layer's two matrix products are most of an epoch, and such rows need no place in them.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnbox.arguments import Array

_FEWEST_ROWS, _WORTH_DROPPING = 128, 0.1


@dataclass(frozen=True)
class Compact:
    """Stands in for a matrix P in the two products of dotprod, `W @ P` and `dZ @ P.T`."""

    rows: Array  # those that vary
    values: Array  # P[rows]
    constants: Array  # a column with the value of each other row, and 0 in these
    is_transposed: bool = False

    __array_ufunc__ = None  # so that numpy leaves the product to __rmatmul__

    @property
    def T(self) -> "Compact":
        return replace(self, is_transposed=not self.is_transposed)

    def __rmatmul__(self, left: Array) -> Array:
        if not self.is_transposed:
            return left.T.take(self.rows, axis=0).T @ self.values + left @ self.constants
        product = self.constants * left.sum(axis=1)
        product[self.rows] = (left @ self.values.T).T
        return product.T


def compacted(P: Array) -> Any:
    """P, or its Compact where that saves enough. P must lie sample by sample, and its memory is reused."""
    if len(P) < _FEWEST_ROWS:
        return P
    varies = (P[:, :1] != P).any(axis=1)
    if varies.mean() > 1 - _WORTH_DROPPING:
        return P
    rows, constants = np.flatnonzero(varies), P[:, :1] * ~varies[:, None]
    kept = P.T.take(rows, axis=1)
    room = P.T.reshape(-1)[: kept.size].reshape(kept.shape)
    room[...] = kept
    return Compact(rows, room.T, constants)
