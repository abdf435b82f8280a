"""A run on a time series: its predictions one step ahead, its test forecast, and its forecast beyond the end."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.apps.data import Data
from nnbox.apps.jobs.fitting import value_columns
from nnbox.apps.jobs.supervised import SupervisedRun, check_sizes, longest_delay
from nnbox.apps.recipes import literal
from nnbox.apps.runs import ALL, FURTHER, LEVEL, Plot, Run, Subset
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.data.series import continued
from nnbox.data.tables import Columns
from nnbox.training.findings import Finding

FORECAST = "Forecast"
_CLEARLY_WORSE = 1.01  # times the naive error


def scores(t: np.ndarray, y: np.ndarray, naive: np.ndarray) -> pd.DataFrame:
    t = np.where(np.isnan(y + naive), np.nan, t)  # so that both are scored on the same steps
    table = nn.metrics(t, y, classes=False).drop(columns="mae")
    return table.assign(**{"naive rmse": nn.metrics(t, naive, classes=False).rmse})


def held(series: np.ndarray) -> np.ndarray:
    """Each gap takes the value before it."""
    return pd.DataFrame(series.T).ffill().bfill().to_numpy().T


def steps_in(data: Data, percentage: float) -> int:
    return round(data.samples * percentage / 100)


def check_length(net: nn.Network, data: Data, steps: int) -> None:
    if steps < longest_delay(net) + 2:
        raise NNBoxError(
            f"Delays of up to {longest_delay(net)} leave too little of a series of {data.samples} steps. "
            "Use a longer series, or shorter delays on the Network tab."
        )


def _reads_inputs(net: nn.Network) -> bool:
    return any(port.feedbackOutput is None for port in net.inputs)


def _feeds_back(net: nn.Network) -> bool:
    return any(port.feedbackMode in ("open", "closed") for port in net.outputs[:])


class SeriesRun(SupervisedRun):
    score = scores
    compared = "rmse"
    about_scores = (
        "Each row predicts one step ahead, but Forecast runs on from the start of the test steps without seeing a "
        "target. The naive guess repeats the last target seen: a useful network has a lower rmse."
    )

    @staticmethod
    def arguments(net: nn.Network, data: Data) -> tuple[Any, ...]:
        if _reads_inputs(net) and not len(data.x):
            raise NNBoxError(f"{data.name} has no inputs. Choose NAR on the Network tab, which needs none.")
        check_length(net, data, data.samples)
        x = data.x if _reads_inputs(net) else None
        Xs, Xi, Ai, Ts = nn.preparets(net, x, None, data.t) if _feeds_back(net) else nn.preparets(net, x, data.t)
        return Xs, Ts, Xi, Ai

    @property
    def reads_inputs(self) -> bool:
        return _reads_inputs(self.net)

    @property
    def _open(self) -> nn.Network:
        return nn.openloop(self.net) if _feeds_back(self.net) else self.net

    @property
    def _test_start(self) -> int:
        return self.data.samples - steps_in(self.data, self.test_percentage)

    def search(self, callback: Callable[[int, int], bool]) -> None:
        data, stop = self.data, self._test_start
        t = data.t[:, :stop] if data.index is None else data.targets.as_frame(data.t, data.index).iloc[:stop]
        x = data.x[:, :stop] if len(data.x) else None
        self.net, self.report = nn.fitSeries(t, x, self.horizon, seed=self.seed, showProgress=False, callback=callback)
        steps = np.arange(data.samples - (shift := longest_delay(self.net)))
        sets = {"Training": steps[: stop - shift], "Test": steps[stop - shift :]}
        self.split = {name: members for name, members in sets.items() if len(members)}

    def simulate(self, data: Data) -> Subset:
        """Predictions one step ahead. The naive one is the step before."""
        if self.net.numOutputs != 1 or self.net.output.feedbackDelay:
            raise NNBoxError("It must have one output, with the delays that it had in training.")
        net = self._open
        check_sizes(net, len(data.x) * _reads_inputs(net) + len(data.t) * _feeds_back(net), len(data.t))
        Xs, _, Xi, Ai = self.arguments(net, data)
        steps = np.arange(longest_delay(net), data.samples)
        before = np.pad(data.t, ((0, 0), (1, 0)), constant_values=np.nan)
        return Subset(data, steps, data.t[:, steps], nn.cell2mat(net(Xs, Xi, Ai)), before[:, steps])

    def _forecast(self, start: int, future: Array, **band: Any) -> Any:
        """As many steps as `future` has columns, from the history before `start`."""
        inputs = {"x": held(self.data.x)[:, :start], "xFuture": future} if self.reads_inputs else {}
        return nn.forecast(self.net, self.data.t[:, :start], future.shape[1], **inputs, **band)

    def find_subsets(self) -> dict[str, Subset]:
        data, subsets = self.data, super().find_subsets()
        start = int(subsets["Test"].columns.min()) if "Test" in subsets else data.samples - self.horizon
        start = max(start, longest_delay(self.net), 1)
        if len(steps := np.arange(start, min(start + self.horizon, data.samples))):
            y, naive = self._forecast(start, held(data.x)[:, steps]), held(data.t)[:, [start - 1] * len(steps)]
            subsets[FORECAST] = Subset(data, steps, data.t[:, steps], y, naive)
        return subsets

    def evaluate(self) -> None:
        super().evaluate()
        for target, row in self.tables.get(FORECAST, pd.DataFrame()).iterrows():
            if row.rmse > _CLEARLY_WORSE * row["naive rmse"]:
                errors = f"its rmse is {row.rmse:.3g}, against {row['naive rmse']:.3g}"
                fix = "Try other Forecast steps, or a longer series." if self.is_automatic else "Try Automatic."
                finding = Finding("naive", f"The forecast of {target} is worse than the naive one: {errors}.", fix)
                self.findings = [*(self.findings or ()), finding]

    def beside(self, others: list[Run], name: str) -> pd.DataFrame:
        """The scores over the steps that all these runs on the same data have predicted."""
        own = self.subsets[name]
        subsets = [run.subsets[name] for run in others if name in run.tables and run.subsets[name].data is own.data]
        common = reduce(np.intersect1d, [each.columns[np.isfinite(each.y).all(axis=0)] for each in subsets])
        return self.table_of(own.part(np.isin(own.columns, common))) if len(common) else self.tables[name] * np.nan

    def predictions(self, data: Data) -> dict[str, Any]:
        y = np.pad(self.simulate(data).y, ((0, 0), (longest_delay(self.net), 0)), constant_values=np.nan)
        return value_columns(self.scored_names, predicted=y)

    def future(self, steps: int | None = None) -> pd.DataFrame:
        """The steps beyond the end of the series, with a band where there are enough held-out errors for one."""
        data, new = self.data, self.data.new
        x, first = np.empty((0, steps or self.horizon)), continued(data.keys, 1)[0]
        if self.reads_inputs:
            if new is None:
                raise NNBoxError("This network needs its inputs for the steps to come. Upload them on the Predict tab.")
            is_dated = new.index is not None and data.index is not None
            if is_dated and first not in new.keys:
                raise NNBoxError(f"{new.name} lacks the step {first}, which follows the series. Add it.")
            x = held(new.x[:, new.keys >= first] if is_dated else new.x)
        columns = {"forecast": self._forecast(data.samples, x)}
        unseen = sum(len(members) for name, members in self.split.items() if name != "Training")
        with suppress(NNBoxError):  # a network from fitSeries keeps its own errors
            band = self._forecast(data.samples, x, level=LEVEL, heldOut=None if self.is_automatic else unseen)
            columns |= {"lower": band.lower, "upper": band.upper}
        return pd.DataFrame(value_columns(self.scored_names, **columns), continued(data.keys, x.shape[1]))

    def importance(self, name: str, _: int, file: Path) -> None:
        data, steps, net = self.subsets[name].data, self.subsets[name].columns, self._open.copy()
        names = self.data.inputs.row_names if _reads_inputs(net) else []
        if _feeds_back(net):
            names += [f"past {each}" for each in self.scored_names]
        for port in net.inputs:
            port.columns = None
        steps = np.arange(steps[0] - longest_delay(net), steps[-1] + 1)
        self.draw_importance(net, data, steps, Columns.of_numbers(names), file)

    def plots(self) -> dict[str, Plot]:
        history = self.data.targets.as_frame(self.data.t, self.data.keys)

        def future(_: str, row: int, file: Path) -> None:
            table = self.future()
            parts = np.hsplit(table.to_numpy(), len(self.data.t))[row].T
            name = history.columns[row]
            nn.plotforecast(history[[name]], *(pd.DataFrame({name: each}, table.index) for each in parts), file=file)

        def response(name: str, row: int, file: Path) -> None:
            record = self.tr if name == ALL and self.split else None
            nn.plotresponse(*self.frames(name), tr=record, outputIndex=row, file=file)

        def autocorrelation(name: str, row: int, file: Path) -> None:
            nn.ploterrcorr(self.subsets[name].t - self.subsets[name].y, outputIndex=row, file=file)

        def input_correlation(name: str, row: int, file: Path) -> None:
            subset = self.subsets[name]
            nn.plotinerrcorr(subset.x, subset.t - subset.y, outputIndex=row, file=file)

        plots = {"Response": response, "Autocorrelation": autocorrelation}
        if len(self.data.x):
            plots["Input correlation"] = input_correlation
        first = (
            {FORECAST: Plot(future, uses_subset=False, uses_target=True)}
            if self.data.new or not self.reads_inputs
            else {}
        )
        return first | {name: Plot(draw, uses_target=True) for name, draw in plots.items()} | super().plots()

    def script_lines(self) -> list[str]:
        data, shift, reads = self.data, longest_delay(self.net), self.reads_inputs
        series = ("x" if reads else "{}") + (", {}, t" if _feeds_back(self.net) else ", t")
        arguments, test_arguments = ("x, t", "x_test, t_test") if reads else ("t", "t_test")
        if self.is_automatic:
            stop = self._test_start
            table = f'pd.DataFrame(t.T, arrays["times"], {literal(self.scored_names)}).iloc[:{stop}]'
            t = f"t[:, :{stop}]" if data.index is None else table
            x = f"x[:, :{stop}]" if len(data.x) else None
            lines = [f"net, report = nn.fitSeries({t}, {x}, horizon={self.horizon}, seed={self.seed})\n"]
        else:
            lines = [f"Xs, Xi, Ai, Ts = nn.preparets(net, {series})", *self.training_lines("Xs", "Ts", "Xi", "Ai")]
        lines += [
            f"\n{inspect.getsource(held)}\n",
            f"def one_step({arguments}):",
            '    """The targets, their predictions, and the step before each."""',
            f"    model = {'nn.openloop(net)' if _feeds_back(self.net) else 'net'}",
            f"    Xs, Xi, Ai, Ts = nn.preparets(model, {series})",
            f"    before = np.pad(t, ((0, 0), (1, 0)), constant_values=np.nan)[:, {shift}:-1]",
            "    return np.array([nn.cell2mat(Ts), nn.cell2mat(model(Xs, Xi, Ai)), before])\n\n",
            f"subsets, whole = {{}}, one_step({arguments})",
            *(f'subsets["{name}"] = whole[..., {each[0]}:{each[-1] + 1}]' for name, each in self.split.items()),
            f'subsets["{ALL}"] = whole',
        ]
        if forecast := self.subsets.get(FORECAST):
            inputs = ", x=held(x)[:, :start], xFuture=held(x)[:, start : start + n]" if reads else ""
            lines += [
                f"start, n = {forecast.columns[0]}, {len(forecast.columns)}",
                f"forecast = nn.forecast(net, t[:, :start], n{inputs})",
                f'subsets["{FORECAST}"] = t[:, start : start + n], forecast, held(t)[:, [start - 1] * n]',
            ]
        return [*lines, f'subsets["{FURTHER}"] = one_step({test_arguments})'] if data.further else lines
