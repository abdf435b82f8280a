"""Recognising classes, as MATLAB's nprtool does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnbox as nn
from nnbox.analysis.classes import MOST_CLASSES
from nnbox.apps.data import Data, script_names
from nnbox.apps.job import Example, Job
from nnbox.apps.jobs.supervised import SupervisedRun, hidden_sizes, outputs
from nnbox.apps.recipes import Recipe, literal
from nnbox.apps.runs import ALL, Plot
from nnbox.base.errors import NNBoxError

_FIT_THEM = "If they are values, fit them instead, with nn.nftool."


def _with_classes(data: Data, like: Data | None) -> Data:
    """The data with a row of targets for each class, or with one row of 0 and 1."""
    if len(data.t):
        data = _from_rows(data, like) if len(data.t) > 1 else _from_numbers(data, like)
    if not like and len(present := set(data.labels_of(data.t)) - {""}) < 2:
        raise NNBoxError(f"Every sample is of the class {present.pop()}, so there is nothing to tell apart.")
    return data


def _from_rows(data: Data, like: Data | None) -> Data:
    known = data.t[:, ~np.isnan(data.t).any(axis=0)]
    has_one_winner = (known == known.max(axis=0)).sum(axis=0) == 1
    if not (known.size and has_one_winner.all() and known.min() >= 0 and known.max() <= 1):
        cause = "Several targets must mark one class for each sample, with a 1 among 0s."
        raise NNBoxError(cause, _FIT_THEM, "not classes")
    classes = (like or data).classes or list(range(len(data.t)))
    if (absent := len(classes) - len(data.t)) > 0:  # ind2vec makes no rows for classes after the last that it meets
        name = script_names(like).t
        line = f"{name} = np.pad({name}, ((0, {absent}), (0, 0)))  # a row for each class"
        data = data.after(line, t=np.pad(data.t, ((0, absent), (0, 0))))
    return replace(data, classes=classes)


def _from_numbers(data: Data, like: Data | None) -> Data:
    found = np.unique(data.t).astype(float)
    if not np.isfinite(found).all() or (found % 1).any() or len(found) > MOST_CLASSES:
        cause = f"A single target must hold a class number for every sample, of up to {MOST_CLASSES:,} classes."
        raise NNBoxError(cause, _FIT_THEM, "not classes")
    numbers = [int(number) for number in found]
    classes = (like or data).classes or numbers
    if len(classes) == 1:
        raise NNBoxError(f"Every sample is of the class {classes[0]}, so there is nothing to tell apart.")
    are_named = any(isinstance(name, str) for name in classes)
    codes = list(range(len(classes))) if are_named else classes
    if unknown := [number for number in numbers if number not in codes]:
        raise NNBoxError(f"The targets hold the class {unknown[0]}, which is not among {codes}.")
    has_one_output = len(like.t) == 1 if like else data.classes is None
    if codes == [0, 1] and has_one_output:  # as in MATLAB
        return replace(data, classes=classes)
    name = script_names(like).t
    line = f"{name} = 1.0 * ({name} == np.c_[{literal(codes)}])  # a row for each class"
    return data.after(line, t=1.0 * (data.t == np.c_[codes]), classes=classes)


def scores(t: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    each = nn.metrics(t, y, classes=True)
    error = 100 * (1 - each.accuracy.iloc[0])
    return pd.DataFrame([{"n": each.n.sum(), "error %": error, "f1": each.f1.mean(), "auc": each.auc.mean()}])


class PatternRun(SupervisedRun):
    score = scores
    compared = "error %"
    about_scores = "The error counts the samples in the wrong class. f1 and auc are means over the classes, at best 1."

    def details(self) -> dict[str, pd.DataFrame]:
        subset = self.subsets[name := "Test" if "Test" in self.tables else ALL]
        each = nn.metrics(subset.t, subset.y, classes=True)[["n", "precision", "recall", "f1"]]
        return {f"Each class, in the subset {name}": each.set_axis(self.data.labels)} | super().details()

    def predictions(self, data: Data) -> dict[str, Any]:
        y, labels = outputs(self.net, data.x), self.data.labels
        each = {f"output for {label}": row for label, row in zip(labels[-len(y) :], y, strict=True)}
        return {"predicted class": self.data.labels_of(y)} | each

    def plots(self) -> dict[str, Plot]:
        labels, order = self.data.labels, self.data.order

        def of_outputs(plot: Callable[..., Any], name: str, _: int, file: Path) -> None:
            plot(self.subsets[name].t, self.subsets[name].y, name, classes=labels, file=file)

        def misread(name: str, _: int, file: Path) -> None:
            x, t, y = self.subsets[name].x, self.subsets[name].t, self.subsets[name].y
            nn.plotmisread(x, t, y, classes=labels, count=18, columns=6, shape=(28, 28), order=order, file=file)

        plots = {"Confusion": Plot(partial(of_outputs, nn.plotconfusion)), "ROC": Plot(partial(of_outputs, nn.plotroc))}
        return plots | ({"Misread": Plot(misread)} if self.data.is_digits else {}) | super().plots()


PATTERNS = Job(
    name="Pattern recognition",
    about="Sort samples into known classes, such as handwritten digits.",
    run=PatternRun,
    examples={
        "Digits": Example("digit_dataset", "4,000 handwritten digits", list(range(10))),
        "Full MNIST": Example("mnist_dataset", "60,000 digits; may download 11 MB", list(range(10))),
        "Iris flowers": Example("iris_dataset", "Three species", ["setosa", "versicolor", "virginica"]),
        "Wines": Example("wine_dataset", "Three cultivars", [0, 1, 2]),
        "Breast cancer": Example("cancer_dataset", "Benign or malignant", ["benign", "malignant"]),
    },
    prepare=_with_classes,
    controls=lambda _: [hidden_sizes("a softmax output for each class")],
    standard=lambda standard: Recipe("patternnet", {"hiddenSizes": standard.hidden_sizes()}),
    output_function=lambda rows: "logsig" if rows == 1 else "softmax",
    trainFcn="trainscg",
)
