"""When the window may draw. Each kind of drawing is timed, and then waits until it has used only its share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from nnbox.plots.window.run import Run

# Shares of the time: for the progress rows, for all open plots together, for those plots once more when the run has
# ended, and for showing run after run in a loop.
ROWS_SHARE, PLOTS_SHARE, RESULT_SHARE, RUNS_SHARE = 0.015, 0.025, 0.02, 0.02
_CHEAP_PLOT = 0.3  # seconds; so much is drawn at the start and end of a run without being earned
_SHORT_RUN = 0.2  # seconds; such a run is drawn only at its start and end
_LONG_RUN = 12  # times the cost of setting out the window


class Pacer:
    def __init__(self, share: float, least_wait: float = 0.0) -> None:
        self.share, self._least_wait = share, least_wait
        self.cost = self._due = 0.0

    @property
    def is_due(self) -> bool:
        return time.perf_counter() >= self._due

    def forgive(self, wait: float = 0.0) -> None:
        """Forget what is owed for earlier drawing."""
        self._due = time.perf_counter() + wait

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.cost = time.perf_counter() - start
        self._due = max(self._due, start) + max(self.cost / self.share, self._least_wait)


class Screen(ABC):
    """A place that shows one run after another. Of a quick succession of short runs, it skips most."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.shown: Run | None = None
        self.plots: dict[str, Pacer] = {}
        self.wants_stop = self.was_closed = False
        self._runs, self._rows = Pacer(RUNS_SHARE), Pacer(ROWS_SHARE, least_wait=0.2)
        self._setting_out = 0.0
        self._final: set[str] = set()  # the plots that show the result of the shown run

    @abstractmethod
    def set_out(self, run: Run) -> None:
        """Draw everything but the plots for another run."""

    @abstractmethod
    def draw_rows(self, run: Run) -> None: ...

    @abstractmethod
    def draw_plot(self, name: str, run: Run) -> None: ...

    @abstractmethod
    def when_idle(self) -> None:
        """See to it that `catch_up` is called once the user's code has ended or waits."""

    def begin(self, run: Run) -> None:
        self.run, self.wants_stop, self.was_closed = run, False, False
        if self._runs.is_due:
            self._turn_to(run)

    def follow(self, run: Run) -> None:
        age = time.perf_counter() - run.began
        if age < self._setting_out + _SHORT_RUN:
            return
        if self.shown is not run:
            if age > _LONG_RUN * self._setting_out:
                self._turn_to(run)
        elif self._rows.is_due:
            with self._rows.timing():
                self.draw_rows(run)
        elif name := next((name for name, pacer in self.plots.items() if pacer.is_due), None):
            self.refresh_plot(name, run)

    def end(self, run: Run) -> None:
        if self.shown is run:
            with self._runs.timing():
                self.draw_rows(run)
                self._draw_final_plots(run, max(_CHEAP_PLOT, RESULT_SHARE * (time.perf_counter() - run.began)))
        self.when_idle()

    def catch_up(self) -> None:
        """Nobody is waiting for training now, so show all of the last run, and the next one at once."""
        if (run := self.run) and not run.is_running:
            if self.shown is not run:
                self._turn_to(run)
            self._draw_final_plots(run, math.inf)
            self._runs.forgive()

    def add_plot(self, name: str) -> None:
        self.plots[name] = Pacer(PLOTS_SHARE, least_wait=0.5)

    def refresh_plot(self, name: str, run: Run) -> None:
        pacer = self.plots[name]
        pacer.share = PLOTS_SHARE / len(self.plots)
        if not run.is_running:
            self._final.add(name)
        with pacer.timing():
            self.draw_plot(name, run)

    def _turn_to(self, run: Run) -> None:
        self.shown, self._final = run, set()
        with self._runs.timing():
            self.set_out(run)
        self._setting_out = self._runs.cost
        for pacer in self.plots.values():
            pacer.forgive(wait=max(pacer.cost - _CHEAP_PLOT, 0) * len(self.plots) / PLOTS_SHARE)

    def _draw_final_plots(self, run: Run, seconds: float) -> None:
        """As many as fit in the time, cheapest first."""
        deadline = time.perf_counter() + seconds
        for name, pacer in sorted(self.plots.items(), key=lambda plot: plot[1].cost):
            # Drawing one plot lets the user close another.
            if name in self.plots and name not in self._final and time.perf_counter() + pacer.cost <= deadline:
                self.refresh_plot(name, run)
