"""Who gets the cores: nnbox's threads, each with a one-thread BLAS, within the limits that the user has set."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Pool:
    """Threads that run calls. A ThreadPoolExecutor would refuse work once the main script has ended."""

    def __init__(self, size: int) -> None:
        # Once glibc has seen a large array freed, it keeps the memory of smaller ones for reuse. Otherwise every
        # block pays for fresh pages, which costs a third of an LM epoch.
        np.empty(30 * 2**20, np.uint8)
        self._calls: SimpleQueue[Any] = SimpleQueue()
        for _ in range(size):
            threading.Thread(target=self._serve, name="nnbox", daemon=True).start()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        self._calls.put((future, function, arguments))
        return future

    def _serve(self) -> None:
        while True:
            self._run(*self._calls.get())

    @staticmethod
    def _run(future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)


@cache
def _blas() -> Any:
    # Imported on first use, to keep `import nnbox` quick. scipy brings a BLAS of its own, which must be loaded
    # before threadpoolctl looks.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _blas_threads() -> list[int]:
    return [library.num_threads for library in _blas().lib_controllers]


def _one_blas_thread_here() -> Any:
    """For a BLAS that counts its threads for each caller, as MKL does, or that the caller has already limited."""
    return _blas().limit(limits=1) if max(_blas_threads(), default=1) > 1 else nullcontext()


class _Hold:
    """OpenBLAS has one thread count for the process: the first caller in lowers it, and the last one out restores it.

    threadpoolctl lets only the thread that lowered the count restore it, so one keeper thread does both.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders, self.threads = 0, 1
        self.limit = ExitStack()
        self.pool = cache(_Pool)  # by size; the pool of one is also the keeper

    def acquire(self) -> None:
        with self.lock:
            self.holders += 1
            if self.holders == 1:
                cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
                self.threads = min([cpus, *_blas_threads()])
                self.pool(1).submit(lambda: self.limit.enter_context(_blas().limit(limits=1))).result()

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                self.pool(1).submit(self.limit.close).result()


_hold = _Hold()


def _start_afresh() -> None:
    """A forked child has none of its parent's threads, and none of them will release their hold."""
    global _hold
    _hold.limit.close()
    _hold = _Hold()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def own_threads() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of threads that nnbox may run in its place."""
    hold = _hold
    try:
        hold.acquire()
        with _one_blas_thread_here():
            yield hold.threads
    finally:
        hold.release()


def in_order(task: Callable[[Item], Result], items: Sequence[Item], most_threads: int = 0) -> Iterator[Result]:
    """Run a task on each item, on several threads, and yield the results in the items' order.

    The order makes sums the same for any number of threads, and only a few results ever wait in memory.
    """

    def quietly(item: Item) -> Result:
        # Overflow is the saturation of a transfer function or a diverging run, and both are handled by value.
        with np.errstate(all="ignore"):
            return task(item)

    def on_pool(item: Item) -> Result:
        with _one_blas_thread_here():
            return quietly(item)

    if len(items) < 2:
        yield from map(quietly, items)
        return
    with own_threads() as threads:
        if (threads := min(threads, most_threads or threads)) == 1:
            yield from map(quietly, items)
            return
        # The caller works too, which spares waking a thread and then being woken by it.
        pool, pending = _hold.pool(threads - 1), deque[tuple[Item, Future[Result]]]()

        def next_result() -> Result:
            for k, (item, future) in enumerate(list(pending)):
                if pending[0][1].done():
                    break
                if future.cancel():
                    pending[k] = item, (done := Future[Result]())
                    done.set_result(quietly(item))
            return pending.popleft()[1].result()

        try:
            for item in items:
                pending.append((item, pool.submit(on_pool, item)))
                if len(pending) > 2 * threads:
                    yield next_result()
            while pending:
                yield next_result()
        finally:
            # After Ctrl-C, drop what has not begun, and let the rest end before BLAS gets its threads back.
            for future in [future for _, future in pending if not future.cancel()]:
                future.exception()
