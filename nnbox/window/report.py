"""The text and numbers that describe a run, shared by the desktop window, the notebook and the terminal."""

import math
from typing import NamedTuple

from nnbox.functions.performance import PERFORMANCE
from nnbox.optim.problem import TRAINERS
from nnbox.plots.names import STATE_NAMES, UNSUPERVISED_MEASURES
from nnbox.window.monitor import MonitoredRun

HEADINGS = ("", "Initial", "Current", "Target")
_LABELS = {"epoch": "Epoch", "time": "Time", "perf": "Performance", **STATE_NAMES}
_LIMITS = {"epoch": "epochs", "time": "time", "perf": "goal", "gradient": "min_grad", "mu": "mu_max"}
_MOST_ROWS = 9


class Gauge(NamedTuple):
    """One row of progress. `share` is how far it has come from its initial value to its limit, from 0 to 1."""

    label: str
    initial: str
    current: str
    target: str
    share: float


def algorithms(run: MonitoredRun) -> list[tuple[str, str, str]]:
    """The rows for data division, training and performance: a heading, the function's name and a description."""
    tr = run.tr
    sets = zip((tr.trainInd, tr.valInd, tr.testInd), ("training", "validation", "test"), strict=True)
    sizes = ", ".join(f"{len(members):,} {name}" for members, name in sets if len(members))
    measure = UNSUPERVISED_MEASURES.get(tr.performFcn) or _gist(PERFORMANCE[tr.performFcn].summary)
    return [
        ("Data Division", tr.divideFcn, sizes),
        ("Training", tr.trainFcn, _gist(TRAINERS[tr.trainFcn].summary)),
        ("Performance", tr.performFcn, measure),
    ]


def _gist(summary: str) -> str:
    return summary.partition(":")[0].partition(",")[0].rstrip(".")


def gauges(run: MonitoredRun) -> list[Gauge]:
    names = [name for name in dict.fromkeys([*_LABELS, *run.first]) if name in run.first]
    hidden = ("vperf", "tperf") if run.validates else ("vperf", "tperf", "val_fail")
    return [_gauge(run, name) for name in names if name not in hidden and "balanced" not in name][:_MOST_ROWS]


def _gauge(run: MonitoredRun, name: str) -> Gauge:
    limits = run.settings.trainParam
    first, now = 0 if name == "time" else run.first[name], run.last.get(name, math.nan)
    limit = (limits.max_fail or math.inf) if name == "val_fail" else limits.get(_LIMITS.get(name, ""), math.inf)
    label = _LABELS.get(name, name)
    if name == "perf" and not run.has_targets:
        label, limit = run.measure.title(), limit or math.inf  # here a goal of 0 is no goal
    if name in ("epoch", "time", "val_fail"):
        share = now / limit if limit else 1
    else:
        share = _share_of_decades(first, now, limit)
    target = _written(name, limit) if math.isfinite(limit) else "\N{EN DASH}"
    return Gauge(label, _written(name, first), _written(name, now), target, min(max(share, 0), 1))


def _share_of_decades(first: float, now: float, limit: float) -> float:
    if now == limit:
        return 1
    limit = limit or first / 1e6  # a goal of 0 is infinitely many decades away
    if not all(0 < value < math.inf for value in (first, now, limit)) or first == limit:
        return 0
    return (math.log(now) - math.log(first)) / (math.log(limit) - math.log(first))


def _written(name: str, value: float) -> str:
    if name == "time":
        return f"{value // 3600:.0f}:{value // 60 % 60:02.0f}:{value % 60 // 1:02.0f}"
    return f"{value:.0f}" if name in ("epoch", "val_fail") else f"{value:.4g}"


def status(run: MonitoredRun) -> str:
    if run.is_running:
        return "Training\N{HORIZONTAL ELLIPSIS}"
    if run.has_failed:
        return "Training failed. The network is unchanged."
    kinds = ", ".join(dict.fromkeys(adjustment.kind for adjustment in run.tr.adjustments))
    return f"{run.tr.stop} Kept epoch {run.tr.best_epoch}." + (f" Adjusted: {kinds}." if kinds else "")


def adjustments(run: MonitoredRun) -> list[str]:
    """What the safeguards did, once the run has ended."""
    return [] if run.is_running or run.has_failed else list(map(str, run.tr.adjustments))


def as_text(run: MonitoredRun) -> str:
    rows = [HEADINGS, *(gauge[:4] for gauge in gauges(run))]
    return "\n".join(
        [
            f"{run.settings.name}: {status(run)}",
            *(f"{job:<24}{function}: {words}" for job, function, words in algorithms(run)),
            *(f"{label:<24}" + "".join(f"{value:<12}" for value in values).rstrip() for label, *values in rows),
            *adjustments(run),
        ]
    )
