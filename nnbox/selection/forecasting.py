"""`fitSeries`: choose delays and sizes by the error of held-out forecasts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnbox.analysis.intervals import forecast_errors, keep, some_origins
from nnbox.api.network import Network
from nnbox.base.arguments import Array, Switch, omitted, whole
from nnbox.base.errors import NNBoxError
from nnbox.base.stream import Stream, stream_for
from nnbox.data.cells import con2seq
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import mapstd
from nnbox.presets.static import BASIC_PLOTS, set_rule
from nnbox.selection.narx import Design, merged, train_design, train_further
from nnbox.selection.records import Records, Series, find_season, read_series
from nnbox.selection.report import Fitted, Report
from nnbox.selection.search import Callback, Search

_SCREENED_STEPS = 4000  # of a longer series, so many choose the finalists, which then train on all of it
_LONGEST_HORIZON = 1000  # that is scored
_MOST_MEMBERS = 5
_FINALISTS = 3


class Fold(NamedTuple):
    """It trains from `start` to `stop`, and is scored on forecasts that begin at later `origins`."""

    start: int
    stop: int
    origins: Array


class Trial(NamedTuple):
    design: Design
    nets: list[Network]  # one for each fold
    errors: Array  # rows x steps ahead x origins

    @property
    def rmse(self) -> float:
        return float(np.nan_to_num(np.sqrt(np.nanmean(np.square(self.errors))), nan=np.inf))


def fitSeries(
    t: Any,
    x: Any = None,
    horizon: int | None = None,
    *,
    season: int | None = None,
    time: float | None = None,
    seed: int | None = None,
    useParallel: Any = False,
    showProgress: Switch = True,
    callback: Callback | None = None,
) -> Fitted:
    """Choose and train a network that forecasts a series, and return `net, report`. `net` is an ordinary closed loop.

    Delays and sizes are chosen by the error of forecasts over later parts of the series that were held out.

    Args:
        t: The series: a matrix with a column for each step, a table with a row for each, or a list of such records.
            NaN is a gap. A table from `readTable` brings its own inputs.
        x: The inputs that drive it, over the same steps and in the same way.
        horizon: How many steps ahead the forecasts must be good for. None is free simulation, with no end.
        season: The number of steps in a season, or 0 for none. By default it is found from the dates and the data.
        time: The most seconds to search. Then, or at Ctrl-C, the network is made of the candidates that are done.
        seed: Use a private random stream. The same seed and data give the same network.
        useParallel: A Dask client to train on. Otherwise all local cores work.
        showProgress: Whether to show a progress bar.
        callback: It is called often with the numbers of runs done and planned. Returning True acts as Ctrl-C.

    >>> sales = 100 + np.arange(40) + np.tile([0, 10, 30, 5], 10)
    >>> net, report = nn.fitSeries(sales, horizon=4, seed=0, showProgress=False)
    >>> nn.forecast(net, sales, 4).round()
    array([[140., 151., 172., 148.]])
    """
    search, stream = Search("fitSeries", time, useParallel, showProgress, callback), stream_for(seed)
    series = read_series(t, x)
    raw, steps = series.records, len(series.records.age)
    to_x, to_t = Pipeline([mapstd(raw.x)] if len(raw.x) else []).apply, Pipeline([mapstd(raw.t)]).apply
    records = Records(to_x(raw.x), to_t(raw.y), to_t(raw.t), raw.age)
    period = find_season(records, series.times) if omitted(season) else whole(season, "season")
    start = max(steps - _SCREENED_STEPS, 0)
    longest = min(_LONGEST_HORIZON, (steps - start) // 3)
    ahead = longest if omitted(horizon) else min(whole(horizon, "horizon", low=1), longest)

    # The last 40% of the steps are held out, in more folds where they are few.
    cuts = np.linspace(0.6, 1, 4 if steps < 500 else 3 if steps < 2000 else 2)
    edges = (start + cuts * (steps - start)).astype(int)
    designs = _designs(records, min(edges[0] - start, int(0.7 * records.age.max())), edges[0] - start, period)
    folds = _folds(records, designs, start, edges)
    trials = _try(search, records, designs, folds, ahead, 30, stream)
    near = 1 + max(0.2, 3 / np.sqrt(steps - folds[0].stop))  # few held-out steps cannot tell candidates apart
    chosen = _choose(trials, ahead, near)
    if start and not chosen[0].design.is_guess:  # too long for all the candidates, and too long to need its last tenth
        whole_fold = _folds(records, designs, 0, [steps - steps // 10, steps])
        finalists = [each.design for each in trials if each.design.is_guess]
        finalists += [each.design for each in chosen[:_FINALISTS] if not each.design.is_guess]
        if len(finals := _try(search, records, finalists, whole_fold, ahead, 60, stream)) == len(finalists):
            folds, trials, chosen = whole_fold, finals, _choose(finals, ahead, near)
    nets = [merged([each.nets[k] for each in chosen]) for k in range(len(folds))]
    committee = Trial(Design("committee", (), ()), nets, _errors(records, nets, folds, ahead))
    if committee.rmse > (near - 0.15) * chosen[0].rmse:  # loops that are good alone need not be good together
        chosen, committee = chosen[:1], chosen[0]

    members = [each.nets[-1] for each in chosen]
    if not start:  # the members learn the newest steps too
        learning = [k for k, each in enumerate(chosen) if not each.design.is_guess]
        jobs = [(members[k], 0, steps, ahead, 15) for k in learning]
        for k, net in zip(learning, search.run(train_further, jobs, records, needed=0), strict=False):
            members[k] = net
    net, deviations = _in_units(merged(members), series), 1 / mapstd(raw.t).gain[:, :, None]
    errors = _errors(records, committee.nets, folds, max(ahead, longest // 2)) * deviations
    keep(net, **forecast_errors(errors, steps - folds[0].stop))
    names = series.targets.names if series.targets else range(len(raw.t))
    return Fitted(net, _report(trials, chosen, committee, deviations, names, search.was_cut_short))


def _designs(records: Records, longest: int, steps: int, season: int) -> list[Design]:
    """The candidates whose delays and weights suit a series of this length, the simplest first."""
    lines = [tuple(range(1, count + 1)) for count in (1, 2, 4, 8, 16, 32)]
    seasonal: list[tuple[int, ...]] = []
    if season > 1:
        seasonal += [(1, season, season + 1), (1, season, 2 * season)]
        seasonal += [(1, 2, season, season + 1, 2 * season, 3 * season)]
    if 1 < season <= 32:
        seasonal.append(tuple(range(1, season + 2)))
    # Each shape is its delays and its hidden neurons.
    shapes = [(delays, 0) for delays in dict.fromkeys(tuple(sorted(set(each))) for each in lines + seasonal)]
    shapes += [(delays, 3) for delays in lines[:5] + seasonal[:1]] + [(delays, 6) for delays in lines[1:4]]
    shapes += [(delays, neurons) for neurons in (10, 16) for delays in lines[1:3] if steps >= 100 * neurons]
    designs = [Design("naive", (1,), (0,), is_guess=True)]
    if 1 < season <= longest:
        designs.append(Design("seasonal naive", (season,), (0,), is_guess=True))
    for delays, neurons in shapes:
        width = len(delays) * len(records.t) + (len(delays) + 1) * len(records.x) + 1
        weights = width * neurons + (width + neurons) * len(records.t)
        is_affordable = weights <= 400 and 4 * weights <= (steps - delays[-1]) * len(records.t)
        if (delays == (1,) and not neurons) or (2 * delays[-1] <= longest and is_affordable):
            listed = f"1-{len(delays)}" if len(delays) == delays[-1] > 1 else ", ".join(map(str, delays))
            name = f"{f'{neurons} tansig' if neurons else 'linear'}, delays {listed}"
            designs.append(Design(name, delays, (0, *delays), neurons))
    return designs


def _folds(records: Records, designs: Sequence[Design], start: int, edges: Any) -> list[Fold]:
    """Each trains up to an edge, and forecasts from the steps up to the next one."""
    past, folds = max(design.delays[-1] for design in designs), []
    for stop, end in pairwise(edges):
        origins = records.origins(past, stop, end)
        if len(origins) and len(records.origins(past, start, stop)) > 1:
            folds.append(Fold(start, stop, some_origins(origins)))
    if not folds:
        raise NNBoxError("The series has too few known steps in a row to hold any out. Give longer records.")
    return folds


def _try(
    search: Search, records: Records, designs: list[Design], folds: list[Fold], ahead: int, epochs: int, stream: Stream
) -> list[Trial]:
    jobs = [
        (design, fold.start, fold.stop, ahead, epochs, 1 + stream.below(2**31, 1).item())
        for design in designs
        for fold in folds
    ]
    needed = sum(design.is_guess for design in designs) * len(folds)
    nets = search.run(train_design, jobs, records, needed)
    by_design = [nets[first : first + len(folds)] for first in range(0, len(nets) - len(folds) + 1, len(folds))]
    return [Trial(d, each, _errors(records, each, folds, ahead)) for d, each in zip(designs, by_design, strict=False)]


def _errors(records: Records, nets: Sequence[Network], folds: Sequence[Fold], ahead: int) -> Array:
    errors = []
    for net, fold in zip(nets, folds, strict=True):
        X, T, Xi, Ai = records.windows(net, fold.origins, ahead, len(records.age))
        errors.append(T.signals()[0] - np.nan_to_num(net(X, Xi, Ai).signals()[0], nan=1e9).clip(-1e9, 1e9))
    return np.concatenate(errors, axis=2)


def _choose(trials: list[Trial], ahead: int, near: float) -> list[Trial]:
    """The members, whose errors are within a factor `near` of the best. The naive guess stays unless clearly beaten."""
    ranked, naive = sorted(trials, key=lambda trial: trial.rmse), trials[0]
    # The fewer forecasts there are that do not overlap, the more the best must win by.
    independent = max(np.count_nonzero(~np.isnan(naive.errors[0, 0])) / ahead, 1)
    if naive.rmse <= ranked[0].rmse * (1 + min(0.3, 0.5 / np.sqrt(independent))):
        return [naive]
    return [trial for trial in ranked[:_MOST_MEMBERS] if trial.rmse <= near * ranked[0].rmse]


def _in_units(net: Network, series: Series) -> Network:
    """The same network, with the scaling that its data had been given, and their names."""
    raw = series.records
    for port in *net.inputs, net.output:
        port.processFcns = ["mapstd"]
    net.layers[:].initFcn = ""  # so that configure keeps the weights
    net.configure(con2seq(raw.x) if len(raw.x) else None, con2seq(raw.t))
    net.layers[:].initFcn, net.name, net.adaptFcn = "initglorot", "Forecaster", "adaptwb"
    net.trainFcn, net.divideFcn, net.divideMode = "trainlm", "divideblock", "time"
    net.plotFcns = [*BASIC_PLOTS, "plotresponse", "ploterrcorr"]
    set_rule(net, "learngdm")
    net.output.columns = series.targets
    for port in net.inputs:
        port.columns = series.inputs
    return net


def _report(
    trials: list[Trial], chosen: list[Trial], committee: Trial, deviations: Array, outputs: Sequence[Any], was_cut: bool
) -> Report:
    names, unit = [each.design.name for each in chosen], deviations.item() if deviations.size == 1 else 1
    candidates = pd.DataFrame(
        [(each.rmse * unit, (each.design.name in names) / len(names)) for each in trials],
        [each.design.name for each in trials],
        ["rmse" if deviations.size == 1 else "scaled rmse", "share"],
    )
    shown = {"rmse": committee} | {each.design.name: each for each in trials if each.design.is_guess}
    rows, ahead, _ = committee.errors.shape
    index = pd.MultiIndex.from_product([outputs, range(1, ahead + 1)], names=["output", "steps ahead"])
    squares = {name: np.square(each.errors * deviations).reshape(rows * ahead, -1) for name, each in shown.items()}
    scores = pd.DataFrame({name: pd.DataFrame(each, index).mean(axis=1) ** 0.5 for name, each in squares.items()})
    return Report(candidates, (scores.droplevel(0) if rows == 1 else scores).dropna(), None, was_cut)
