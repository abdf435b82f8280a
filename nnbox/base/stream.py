"""The one random stream, equal to MATLAB's once seeded. numpy's global state is never touched."""

import os
from typing import Any, NamedTuple, overload

import numpy as np

from nnbox.base.arguments import Array, Number, check_size, choice, omitted, whole, wholes
from nnbox.base.errors import NNBoxError

# MATLAB's seed 0 is the Mersenne twister's own default seed.
_DEFAULT_SEED = 5489
_LARGEST_SQUARE = 10_000


class Stream:
    """MATLAB's Mersenne twister, and its ways of turning draws into matrices and orders."""

    def __init__(self, seed: Any = "shuffle") -> None:
        self.seed(seed)

    def seed(self, seed: Any) -> None:
        self.seeded = not (isinstance(seed, str) and seed == "shuffle")
        if not self.seeded:
            start = None
        elif isinstance(seed, str) and seed == "default":
            start = _DEFAULT_SEED
        else:
            start = whole(seed, 'The seed (or "default" or "shuffle")', high=2**32 - 1) or _DEFAULT_SEED
        self._twister = np.random.RandomState(start)

    def position(self) -> list[Any]:
        """Where the stream stands, as values that a file can hold."""
        return list(self._twister.get_state())

    @staticmethod
    def at(position: Any) -> "Stream":
        """A private stream that goes on from a position."""
        stream = Stream(0)
        stream._twister.set_state(tuple(position))
        return stream

    def rand(self, *shape: int) -> Array:
        """Uniform on (0, 1), filled column by column."""
        return self._twister.random_sample(shape[::-1]).T

    def rands(self, *shape: int) -> Array:
        return 2 * self.rand(*shape) - 1

    def randn(self, *shape: int) -> Array:
        return self._twister.standard_normal(shape[::-1]).T

    def below(self, count: int, *shape: int) -> Array:
        """Whole numbers from 0 to count - 1."""
        return (count * self.rand(*shape)).astype(int)

    def randperm(self, count: int) -> Array:
        order = np.argsort(draws := self.rand(count))
        ranked = draws[order]
        # Only a tie needs the stable sort, which is several times as slow.
        return np.argsort(draws, kind="stable") if (ranked[1:] == ranked[:-1]).any() else order

    def choose(self, count: int, wanted: int) -> Array:
        """`wanted` different numbers below `count`, in random order.

        Each takes two draws. One says how many numbers to pass over (method A of Vitter, 1984), and the other where
        the next one goes among those chosen so far (the inside-out shuffle).
        """
        chosen: list[int] = []
        number = 0
        for skip, place in self.rand(2, wanted).T.tolist():
            needed = wanted - len(chosen)
            passed_over = 1 - needed / (count - number)
            while passed_over > 1 - skip:
                number += 1
                passed_over *= 1 - needed / (count - number)
            chosen.append(number)
            k = int(place * len(chosen))
            chosen[k], chosen[-1] = number, chosen[k]
            number += 1
        return np.array(chosen, dtype=int)


_shared = Stream()


def _leave_parent_stream() -> None:
    if not _shared.seeded:
        _shared.seed("shuffle")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_parent_stream)


def stream_for(seed: Any) -> Stream:
    """The shared stream, or a private one where the caller gave a seed."""
    return _shared if omitted(seed) else Stream(seed)


def _shape(sizes: tuple[Any, ...]) -> tuple[int, ...]:
    """MATLAB's size arguments: none is 1x1 and one number is a square. A shape is taken as it is."""
    if len(sizes) == 1 and np.ndim(sizes[0]):
        shape = wholes(sizes[0], "The shape", most=32)
    elif len(sizes) > 1:
        shape = tuple(whole(size, "Each size") for size in sizes)
    else:
        side = whole(sizes[0], "The size") if sizes else 1
        if side > _LARGEST_SQUARE:
            raise NNBoxError(
                f"One number asks for a square, here {side}x{side}. MATLAB's size(W) is W.shape, not W.size. "
                f"For a square past {_LARGEST_SQUARE:,} rows, give both sizes."
            )
        shape = side, side
    check_size(shape, "The random matrix", "Draw it in parts.")
    return shape


def _drawn(values: Array, sizes: tuple[Any, ...]) -> Any:
    return values if sizes else values.item()


class RandomState(NamedTuple):
    """Where the stream stands."""

    seeded: bool
    twister: Any


@overload
def rng(seed: None = None, generator: str = ...) -> RandomState: ...
@overload
def rng(seed: Number | str | RandomState, generator: str = ...) -> None: ...
def rng(seed: Any = None, generator: str = "twister") -> RandomState | None:
    """Seed the stream, as MATLAB's `rng` does: a whole number, "default" (the same as 0) or "shuffle".

    `state = rng()` only reads where the stream stands, and `rng(state)` goes back there.

    >>> nn.rng(0)
    >>> nn.rand(1, 2).round(4)
    array([[0.8147, 0.9058]])
    """
    choice(generator, "The generator", ("twister",))
    if seed is None:
        return RandomState(_shared.seeded, _shared._twister.get_state())
    if isinstance(seed, RandomState):
        _shared.seeded = seed.seeded
        _shared._twister.set_state(seed.twister)
    else:
        _shared.seed(seed)
    return None


@overload
def rand() -> float: ...
@overload
def rand(size: Any, /, *more: Any) -> Array: ...
def rand(*size: Any) -> Any:
    """Uniform values on (0, 1): `rand()` is one number, `rand(n)` is n x n, `rand(S, R)` or `rand(shape)`.

    >>> nn.rand(np.zeros((2, 3)).shape).shape
    (2, 3)
    """
    return _drawn(_shared.rand(*_shape(size)), size)


@overload
def rands() -> float: ...
@overload
def rands(size: Any, /, *more: Any) -> Array: ...
def rands(*size: Any) -> Any:
    """Uniform values on (-1, 1). `rands(S)` is a column, for a bias; `rands(S, R)` is a weight matrix.

    >>> nn.rng(0)
    >>> nn.rands(1, 2).round(4)
    array([[0.6294, 0.8116]])
    """
    is_column = len(size) == 1 and not np.ndim(size[0])
    return _drawn(_shared.rands(*_shape((*size, 1) if is_column else size)), size)


@overload
def randn() -> float: ...
@overload
def randn(size: Any, /, *more: Any) -> Array: ...
def randn(*size: Any) -> Any:
    """Standard normal values, sized like `rand`. They follow the seed, but are not MATLAB's.

    >>> nn.randn(2, 3).shape
    (2, 3)
    """
    return _drawn(_shared.randn(*_shape(size)), size)


@overload
def randi(limits: Any) -> int: ...
@overload
def randi(limits: Any, size: Any, /, *more: Any) -> Array: ...
def randi(limits: Any, *size: Any) -> Any:
    """Whole numbers, sized like `rand`: `randi(n)` is an index from 0 to n - 1, one below MATLAB's.

    `randi([low, high])` includes both ends, as in MATLAB.

    >>> nn.rng(0)
    >>> nn.randi(10, 1, 3), nn.randi([1, 6])
    (array([[8, 9, 1]]), 6)
    """
    ends = wholes(limits, "The limits of randi", low=-np.inf)
    low, high = ends if len(ends) == 2 else (0, sum(ends) - 1)
    if len(ends) not in (1, 2) or high < low:
        raise NNBoxError(f"randi takes a count above 0, or [low, high] with low <= high, not {limits!r}.")
    return _drawn(low + _shared.below(high - low + 1, *_shape(size)), size)


def randperm(n: int, k: int | None = None) -> Array:
    """The indices 0 to n - 1 in random order, or k of them. Each is one below MATLAB's.

    >>> nn.rng(0)
    >>> nn.randperm(5)
    array([2, 4, 0, 1, 3])
    """
    n = whole(n, "n")
    check_size((1, n), "The permutation", "For a few indices out of so many, use nn.randi.")
    return _shared.randperm(n) if omitted(k) else _shared.choose(n, whole(k, "k", high=n))
