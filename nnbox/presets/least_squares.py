"""The least squares behind a radial basis design: its output layer, and the order of newrb's neurons."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import qr_multiply, solve_triangular
from scipy.linalg.blas import dgemm, dsymv
from scipy.linalg.lapack import dpstrf

from nnbox.base.arguments import Array

_STALE = 1e-8  # a squared length that subtraction has shrunk this far has lost half its digits
_FEWEST_FOR_CHOLESKY = 300  # samples, below which QR takes no time
_INDEPENDENT = 1e-11  # the least squared length of a pivot, as a share of the longest column's


def basic_solution(a: Array, t: Array) -> tuple[Array, int]:
    """The least-squares [LW b] for t = LW a + b, and the rank. As in MATLAB, a redundant neuron has a weight of 0."""
    regressors = np.vstack([a, np.ones(a.shape[1])]).T
    weights = np.zeros((len(t), len(a) + 1))
    if len(a) == len(regressors) >= _FEWEST_FOR_CHOLESKY:
        # Pivoted Cholesky of the columns' products takes them in the order of pivoted QR, and is several times as
        # quick. It squares the condition number, so it only chooses, and only while they are clearly independent.
        _, order, rank, _ = dpstrf((regressors.T @ regressors).T, _INDEPENDENT * len(a), overwrite_a=True)
        if rank == len(a):
            chosen = order[:rank] - 1
            weights[:, chosen] = np.linalg.solve(regressors[:, chosen], t.T).T
            return weights, rank
    tq, r, order = qr_multiply(regressors, t, pivoting=True, overwrite_a=True)
    rank = int(np.sum(abs(r.diagonal()) > max(regressors.shape) * np.spacing(abs(r[0, 0]))))
    weights[:, order[:rank]] = solve_triangular(r[:rank, :rank], tq[:, :rank].T).T
    return weights, rank


def best_neurons(candidates: Array, t: Array, most: int) -> Iterator[tuple[int, float]]:
    """Orthogonal least squares: the candidates in the order chosen, each with the mse that the design then has.

    `candidates` is symmetric, with a row of responses for each, and is overwritten. Each step adds one row to an
    orthonormal basis, at the cost of one product with that matrix. It ends early once the rest add only rounding.
    """
    count = len(candidates)
    basis, removed = np.empty((most, count)), 0  # the first `removed` rows are already taken out of the candidates
    # The bias takes no part in the choice, as MATLAB's saved order shows, but it does in the mse.
    errors, ones = t.copy(), np.ones(count)
    # For the part of each candidate that the basis leaves: its squared length, and its products with the errors.
    lengths, products = np.einsum("ij,ij->i", candidates, candidates), errors @ candidates
    exact_lengths, is_available = lengths.copy(), np.ones(count, bool)
    rounding = (count * np.spacing(math.sqrt(count))) ** 2
    for k in range(most):
        if (is_available & (lengths < _STALE * exact_lengths)).any():
            recent, removed = basis[removed:k], k
            candidates = dgemm(-1, recent.T, recent @ candidates.T, 1, candidates.T, overwrite_c=True).T
            lengths, products = np.einsum("ij,ij->i", candidates, candidates), errors @ candidates.T
            exact_lengths = lengths.copy()
        is_available &= lengths > rounding
        if not is_available.any():
            return
        gains = np.divide(np.square(products).sum(axis=0), lengths, out=np.full(count, -1.0), where=is_available)
        best = int(gains.argmax())
        is_available[best], direction = False, candidates[best]
        for _ in range(2):  # once leaves too much rounding where neurons overlap
            direction = direction - (basis[:k] @ direction) @ basis[:k]
        basis[k] = direction = direction / np.linalg.norm(direction)

        # While the matrix is symmetric, only half of it need be read.
        projections = candidates @ direction if removed else dsymv(1, candidates.T, direction)
        explained = errors @ direction
        lengths -= np.square(projections)
        products -= np.outer(explained, projections)
        errors -= np.outer(explained, direction)
        ones -= (ones @ direction) * direction
        by_bias = np.outer(errors @ ones, ones) / (ones @ ones) if ones @ ones > rounding else 0
        yield best, float(np.mean(np.square(errors - by_bias)))
