"""Division functions: which of Q items train, which validate and which test."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, warn
from nnbox.base.registry import Function, Indices, NonNegative, Registry
from nnbox.base.stream import Stream


class Division(NamedTuple):
    trainInd: Array
    valInd: Array
    testInd: Array


DIVISION = Registry[Function]("divide")


def _division(function: Callable[..., Division]) -> Callable[..., Division]:
    DIVISION.add(Function(function))
    return function


def _shares(*ratios: float) -> Array:
    if not sum(ratios):
        raise NNBoxError("trainRatio, valRatio and testRatio are all 0. Raise trainRatio.")
    return np.array(ratios) / sum(ratios)


def set_sizes(Q: int, *ratios: float) -> list[int]:
    """Each ratio's part of Q, with halves rounded up as in MATLAB."""
    return [math.floor(Q * share + 0.5) for share in _shares(*ratios)]


def _cut(order: Array, train: int, validation: int) -> Division:
    return Division(*map(np.sort, np.split(order, [train, train + validation])))


@_division
def dividerand(
    Q: int,
    stream: Stream,
    *,
    trainRatio: NonNegative = 0.7,
    valRatio: NonNegative = 0.15,
    testRatio: NonNegative = 0.15,
) -> Division:
    """Three random sets, in the given ratios."""
    _, validation, test = set_sizes(Q, trainRatio, valRatio, testRatio)
    return _cut(stream.randperm(Q), max(Q - validation - test, 0), validation)


@_division
def divideblock(
    Q: int,
    stream: Stream,
    *,
    trainRatio: NonNegative = 0.7,
    valRatio: NonNegative = 0.15,
    testRatio: NonNegative = 0.15,
) -> Division:
    """Three runs of neighbours: training first, then validation, then test."""
    # Rounding the boundaries gives the sets that MATLAB saved: 650 at 0.85/0.15/0 is 553 and 97.
    train, _, test = set_sizes(Q, trainRatio, valRatio, testRatio)
    return _cut(np.arange(Q), train, max(Q - train - test, 0))


@_division
def divideint(
    Q: int,
    stream: Stream,
    *,
    trainRatio: NonNegative = 0.7,
    valRatio: NonNegative = 0.15,
    testRatio: NonNegative = 0.15,
) -> Division:
    """Three interleaved sets: each item joins the one furthest behind its ratio."""
    a, b, c = _shares(trainRatio, valRatio, testRatio).tolist()
    train, val, test = sets = list[int](), list[int](), list[int]()
    for count in range(1, Q + 1):
        behind = a * count - len(train), b * count - len(val), c * count - len(test)
        sets[behind.index(max(behind))].append(count - 1)
    return Division(*(np.array(members, dtype=int) for members in sets))


@_division
def divideind(
    Q: int, stream: Stream, *, trainInd: Indices = (), valInd: Indices = (), testInd: Indices = ()
) -> Division:
    """The sets that you list, as indices counted from 0."""
    division = Division(*(np.array(members, dtype=int) for members in (trainInd, valInd, testInd)))
    advice = "nnbox counts from 0, so MATLAB's a:b is range(a - 1, b)."
    for name, members in division._asdict().items():
        if members.size and members.max() >= Q:
            fix = advice if members.max() == Q else "These sets are for other data: set divideParam or divideFcn anew."
            raise NNBoxError(f"{name} holds {members.max()}, but the last of {Q} items is {Q - 1}. {fix}")
    uses: Any = np.bincount(np.concatenate(division), minlength=Q)
    if (uses > 1).any():
        warn(f"The sets of divideind overlap, first at index {np.argmax(uses > 1)}. {advice}")
    if (uses == 0).any():
        warn(f"divideind leaves out {np.sum(uses == 0)} of {Q} items, first index {np.argmin(uses)}. {advice}")
    return division


@_division
def dividetrain(Q: int, stream: Stream) -> Division:
    """Everything trains, so there is no validation stop."""
    return _cut(np.arange(Q), Q, 0)
