"""Who gets the cores: nnbox's threads, each with a one-thread BLAS, within the limits that the user has set."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from nnbox.arguments import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _libraries() -> Any:
    # Imported on first use, to keep `import nnbox` quick. scipy brings a BLAS of its own, which must be loaded
    # before threadpoolctl looks.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """BLAS's thread count belongs to the process, so the first caller in lowers it and the last one out restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.threads = 1
        self.limiter: Any = None
        self.pools: dict[int, ThreadPoolExecutor] = {}


_hold = _Hold()


def _start_afresh() -> None:
    """A forked child has none of its parent's threads, and none of them will release their hold."""
    global _hold
    if _hold.holders:
        _hold.limiter.restore_original_limits()
    _hold = _Hold()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def own_threads() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of threads that nnbox may run in its place."""
    hold = _hold
    with hold.lock:
        if not hold.holders:
            cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            hold.threads = min([cpus, *(library.num_threads for library in _libraries().lib_controllers)])
            hold.limiter = _libraries().limit(limits=1)
        hold.holders += 1
    try:
        yield hold.threads
    finally:
        with hold.lock:
            hold.holders -= 1
            if not hold.holders:
                hold.limiter.restore_original_limits()


def in_order(task: Callable[[Item], Result], items: Sequence[Item], most_threads: int = 0) -> Iterator[Result]:
    """Run a task on each item, on several threads, and yield the results in the items' order.

    The order makes sums the same for any number of threads, and only a few results ever wait in memory.
    """

    def quietly(item: Item) -> Result:
        # Overflow is the saturation of a transfer function or a diverging run, and both are handled by value.
        with np.errstate(all="ignore"):
            return task(item)

    if len(items) < 2:
        yield from map(quietly, items)
        return
    with own_threads() as threads:
        if (threads := min(threads, most_threads or threads)) == 1:
            yield from map(quietly, items)
            return
        with _hold.lock:
            if threads not in _hold.pools:
                _hold.pools[threads] = ThreadPoolExecutor(threads, thread_name_prefix="nnbox")
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(_hold.pools[threads].submit(quietly, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@cache
def _ger(dtype: Any) -> Any:
    from scipy.linalg import get_blas_funcs

    return get_blas_funcs("ger", dtype=dtype)


def rank_one_update(W: Array, scale: float, column: Array, row: Array) -> None:
    """W += scale * column @ row.T in place, for a Fortran-ordered W."""
    _ger(W.dtype)(scale, column[:, 0], row[:, 0], a=W, overwrite_a=True)
