"""Many training runs at once, on all cores or on a cluster, until they are done, time is up or Ctrl-C is pressed."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any, TypeVar

from nnbox.api.network import Network
from nnbox.api.weight_vector import getwb, setwb
from nnbox.base.arguments import given, number, switch
from nnbox.base.errors import Explanation, warn, warnings_sent_to
from nnbox.engine.threads import own_threads
from nnbox.training.cluster import client_for, mapped
from nnbox.training.loop import USER_STOP, CannotContinue
from nnbox.training.watchers import progress_bar

_WARM_UP_EPOCHS = 5

Result = TypeVar("Result")
Jobs = Sequence[tuple[Any, ...]]
Callback = Callable[[int, int], bool | None]


class OutOfTime(Exception):
    """Ends a job whose search has been cut short."""


class Deadline:
    """Jobs train through it, so that they end with their search."""

    def __init__(self, seconds: float) -> None:
        self.at = time.time() + seconds  # the wall clock, which a cluster's workers share

    def has_passed(self, progress: object = None) -> bool:
        return time.time() >= self.at

    def train(self, net: Network, *data: Any, **options: Any) -> list[Explanation]:
        """Train in place, with no display. Returns the warnings, which nobody would see on another thread."""
        warnings = list[Explanation]()
        with warnings_sent_to(warnings.append):
            net.trainParam.showWindow = False
            if self.has_passed() or net.train(*data, callback=self.has_passed, **options).stop == USER_STOP:
                raise OutOfTime if self.has_passed() else KeyboardInterrupt
        return warnings

    def warmed_up(self, net: Network, *data: Any, **options: Any) -> Network:
        """A few plain epochs before trainbr, which from small weights may take a curve for noise and shrink it away."""
        if net.trainFcn != "trainbr" or net.numLayers == 1:
            return net
        plain = net.copy()
        with warnings_sent_to(lambda message: None):  # that trainParam is reset
            plain.trainFcn = "trainlm"
        plain.trainParam.epochs = _WARM_UP_EPOCHS
        self.train(plain, *data, **options)
        return setwb(net, getwb(plain))


class Search:
    """The rounds of jobs of one call. `was_cut_short` tells whether any job was left undone."""

    def __init__(
        self, title: str, seconds: float | None, useParallel: Any, showProgress: Any, callback: Callback | None = None
    ) -> None:
        self._title, self._useParallel, self._shows = title, useParallel, switch(showProgress, "showProgress")
        self._callback = callback
        self._deadline = Deadline(number(given(seconds, math.inf), "time", low=0))
        self.was_cut_short = False

    def run(
        self, function: Callable[..., Result], jobs: Jobs, data: Any, needed: int, in_turn: bool = False
    ) -> list[Result]:
        """`function(*job, (data, deadline))` for as many of the jobs as there is time for, in order.

        The first `needed` jobs are done however long they take. Without a cluster they share the cores, or with
        `in_turn` they run one after another on this thread.
        """
        results: list[Result] = []

        def tell() -> None:
            if self._callback and self._callback(len(results), len(jobs)):
                self._deadline.at = 0

        with (
            client_for(self._useParallel) as client,
            progress_bar(desc=self._title, total=len(jobs), disable=not self._shows) as bar,
        ):
            try:
                for some, deadline in (jobs[:needed], Deadline(math.inf)), (jobs[needed:], self._deadline):
                    shared = data, deadline
                    if client:
                        outcomes: Any = mapped(client, function, some, shared)
                    elif in_turn:
                        outcomes = _in_turn(function, some, shared)
                    else:
                        outcomes = _on_threads(function, some, shared, tell)
                    with closing(outcomes):
                        for result in outcomes:
                            results.append(result)
                            bar.update()
                            tell()
                            # Jobs on threads end by themselves. A cluster's workers have only a copy of the deadline.
                            if (client or in_turn) and deadline.has_passed() and len(results) < len(jobs):
                                raise OutOfTime
            except (OutOfTime, KeyboardInterrupt, CannotContinue) as reason:
                if len(results) < needed:
                    raise
                if isinstance(reason, CannotContinue):
                    warn(f"{self._title} ended early, after {len(results)} of {len(jobs)} runs. {reason}")
                self._deadline.at, self.was_cut_short = 0, True
        return results


def _in_turn(function: Callable[..., Result], jobs: Jobs, shared: Any) -> Iterator[Result]:
    return (function(*job, shared) for job in jobs)


def _on_threads(function: Callable[..., Result], jobs: Jobs, shared: Any, tell: Callable[[], None]) -> Iterator[Result]:
    with own_threads() as threads, ThreadPoolExecutor(threads) as pool:
        try:
            for future in [pool.submit(function, *job, shared) for job in jobs]:
                while not future.done():  # on Windows, Ctrl-C cannot end a wait that has no limit
                    wait([future], timeout=0.1)
                    tell()
                yield future.result()
        except BaseException:
            shared[1].at = 0  # the runs under way end after their epoch
            pool.shutdown(cancel_futures=True)
            raise
