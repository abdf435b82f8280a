"""The one training loop. It owns stopping, the record, the best weights, Ctrl-C and progress reports."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from nnbox.arguments import Array
from nnbox.errors import NNBoxError, UnknownNameError, suggest
from nnbox.optim.problem import Step, Steps, Trainer
from nnbox.training.objective import Objective
from nnbox.training.record import TrainingRecord

USER_STOP = "User stop."
VALIDATION_STOP = "Validation stop."
DIVERGED = "Performance is not finite."
FLAT = "Minimum gradient reached."
_BLOWN_UP = 1e6
_STATE_ORDER = ("epoch", "time", "perf", "vperf", "tperf", "mu", "gradient", "gamk", "ssX", "val_fail")
Row = dict[str, float]


class CannotContinue(NNBoxError):
    """Raised inside a pass to end training with the best weights so far. Its text is the stop reason."""


class _Epoch(NamedTuple):
    w: Array
    row: Row


class Progress:
    """What a callback sees after each epoch.

    Every row of the record is an attribute: `epoch`, `time`, `perf`, `vperf`, `tperf`, `gradient`, `mu` and so on.
    `net` is a copy of the network at this epoch, and `tr` is the record so far; both are made only on request.
    """

    def __init__(self, loop: "Loop", w: Array, row: Row) -> None:
        self._loop, self._w, self.row = loop, w, row

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "row":
            raise AttributeError(name)
        if name not in self.row:
            raise UnknownNameError(f"Progress has no {name!r}.{suggest(name, [*self.row, 'net', 'tr'])}")
        return self.row[name]

    @property
    def net(self) -> Any:
        return self._loop.network_with(self._w)

    @property
    def tr(self) -> TrainingRecord:
        return self._loop.record()


class Watcher:
    """Something that follows a run, such as a progress bar. Returning True from a call stops training."""

    def start(self, net: Any) -> None:
        """Training is about to begin on this network, now configured. It must be left as it is."""

    def __call__(self, progress: Progress) -> Any:
        """An epoch has been recorded."""

    def finish(self, result: Progress | None) -> None:
        """Training has ended with the weights that it returns, or has failed (None)."""


def _checked(step: Any) -> Step:
    """A step from a user's trainer, safe from `w -= ...`, which would change the best weights after the fact."""
    if not isinstance(step, Step):
        raise NNBoxError(f"A training function must yield nn.Step(w, perf, gradient), not {type(step).__name__}.")
    return step._replace(w=np.array(step.w, float))


class Loop:
    def __init__(
        self,
        objective: Objective,
        limits: Mapping[str, Any],
        trainer: Trainer,
        header: Mapping[str, Any],
        network_with: Callable[[Array], Any],
    ) -> None:
        """`header` holds the record's fields that are known before training."""
        self._objective, self._limits, self._header = objective, dict(limits), header
        self._validates = objective.sums.counts[1] > 0
        # Learning rules and mini-batches wander, so their lowest training performance is an accident. MATLAB's
        # trainc returns its last weights even when there is a validation set.
        wanders = trainer.kind in ("batches", "rules")
        self._returns_last = wanders and (not self._validates or trainer.name in ("trainc", "trainr"))
        self._is_trusted, self._takes_batches = trainer.is_built_in, trainer.kind == "batches"
        self.network_with = network_with
        self._rows: list[Row] = []
        self._lowest, self._fails = math.inf, 0
        self.stop, self.was_cut_short = "", False

    def run(self, steps: Steps, watchers: Sequence[Watcher]) -> Progress:
        """Train until a rule says stop, and return the epoch whose weights are the result."""
        started = time.perf_counter()
        try:
            while not self.stop:
                with np.errstate(all="ignore"):
                    if (step := next(steps, None)) is None:
                        raise CannotContinue("The training function yields no more steps.")
                    step = step if self._is_trusted else _checked(step)
                    row, stop = self._evaluate(step, time.perf_counter() - started)
                progress = Progress(self, step.w, row)
                wishes = [watcher(progress) for watcher in watchers]
                self.stop = USER_STOP if any(wishes) else stop
        except (KeyboardInterrupt, CannotContinue) as reason:
            if not self._rows:
                raise
            self.was_cut_short = isinstance(reason, CannotContinue)
            self.stop = str(reason) if self.was_cut_short else USER_STOP
        if self._validates and math.isnan(self._last.row["vperf"]) and self.stop == USER_STOP:
            # Otherwise all that short epochs have learnt since the last validation would be lost.
            with suppress(KeyboardInterrupt), np.errstate(all="ignore"):
                self._judge(self._last, is_finite=True)
        return Progress(self, self.best.w, self.best.row)

    def _evaluate(self, step: Step, elapsed: float) -> tuple[Row, str]:
        row = {"epoch": len(self._rows), "time": elapsed, "perf": float(step.perf), **step.states}
        if step.gradient is not None:
            row["gradient"] = math.sqrt(step.gradient @ step.gradient)
        stop = self._stop_reason(row, step)
        epoch = _Epoch(step.w, row)
        row["vperf"] = row["tperf"] = math.nan
        if self._validates or step.gradient is not None:
            row["val_fail"] = self._fails
        if step.validate or stop or not self._rows:
            self._judge(epoch, is_finite=stop != DIVERGED)
        elif not self._validates:
            self._rank(epoch, row["perf"])
        self._last = epoch
        self._rows.append(row)
        return row, stop or VALIDATION_STOP * (0 < self._limits["max_fail"] <= self._fails)

    def _judge(self, epoch: _Epoch, is_finite: bool) -> None:
        row = epoch.row
        row["vperf"], row["tperf"] = self._objective.held_out(epoch.w)
        score = row["vperf"] if self._validates else row["perf"]
        self._rank(epoch, score if is_finite and not math.isnan(score) else math.inf)

    def _rank(self, epoch: _Epoch, score: float) -> None:
        # A tie leaves the count of failures alone: it is what a rejected step gives.
        if not self._rows or score < self._lowest:
            self._best, self._lowest, self._fails = epoch, score, 0
        elif self._validates and score > self._lowest:
            self._fails += 1
        if "val_fail" in epoch.row:
            epoch.row["val_fail"] = self._fails

    @property
    def best(self) -> _Epoch:
        """The epoch whose weights are the result."""
        return self._last if self._returns_last and self.stop != VALIDATION_STOP and not self.diverged else self._best

    @property
    def diverged(self) -> bool:
        """A run can end long before its growing performance overflows."""
        return self.stop == DIVERGED or self._last.row["perf"] > _BLOWN_UP * abs(self._rows[0]["perf"])

    def _stop_reason(self, row: Row, step: Step) -> str:
        limits = self._limits
        # A mini-batch epoch's mean can be finite although its last step overflowed.
        if not math.isfinite(row["perf"] + row.get("gradient", 0) + step.w.sum()):
            return DIVERGED
        if row["perf"] <= limits["goal"] and self._confirms_goal(step):
            return "Performance goal met."
        if row["epoch"] >= limits["epochs"]:
            return "Maximum epoch reached."
        if row["time"] >= limits["time"]:
            return "Maximum time elapsed."
        if row.get("gradient", math.inf) <= limits.get("min_grad", 0):
            return FLAT
        return step.stop

    def _confirms_goal(self, step: Step) -> bool:
        """A few batches can be lucky, so the whole training set has the last word, at most once per pass."""
        return not self._takes_batches or (step.validate and self._objective.value(step.w) <= self._limits["goal"])

    def record(self) -> TrainingRecord:
        rows, best = self._rows, self.best.row
        states = [name for name in _STATE_ORDER if name in rows[0]] + [n for n in rows[0] if n not in _STATE_ORDER]
        fields = dict(self._header)
        masks = {name: fields.pop(name) for name in ("trainMask", "valMask", "testMask")}
        return TrainingRecord(
            fields | {"stop": self.stop, "num_epochs": len(rows) - 1} | masks,
            best_epoch=best["epoch"],
            goal=self._limits["goal"],
            states=states,
            **{name: np.array([row.get(name, math.nan) for row in rows]) for name in states},
            **{f"best_{name}": best[name] for name in ("perf", "vperf", "tperf")},
        )
