"""The table of scores that a paper prints."""

from typing import Any

import numpy as np
import pandas as pd

from nnbox.analysis.classes import class_count, confusion_counts, known_classes
from nnbox.analysis.fitting import line_through
from nnbox.base.arguments import Array, Switch, omitted, switch
from nnbox.data.columns import is_multilabel
from nnbox.data.tables import read_scored
from nnbox.training.record import TrainingRecord, masks_of

Scores = dict[str, float]


def metrics(t: Any, y: Any, tr: TrainingRecord | None = None, *, classes: Switch | None = None) -> pd.DataFrame:
    """Score outputs against targets, with a row for each subset and each output or class.

    Values get `n`, `rmse`, `mae`, `r` and `r2`. Classes get `n`, which counts the class's samples, `accuracy`,
    `precision`, `recall`, `f1` and `auc`. The accuracy is that of the whole subset, or of each label where a sample
    may have several. NaN targets are left out, and a score that the data leaves undefined is NaN.

    Args:
        t: The targets, as a matrix, a Cell or a table.
        y: The outputs.
        tr: A training record. It adds the subsets "train", "validation" and "test" to "all".
        classes: Whether the targets are classes. By default they are if they hold only 0 and 1, or labels.

    Examples:
        >>> nn.metrics([1, 2, 3, 4], [1.5, 2, 2.5, 4]).round(3).loc["all"].to_dict("records")
        [{'n': 4, 'rmse': 0.354, 'mae': 0.25, 'r': 0.956, 'r2': 0.9}]
    """
    t, y, columns = read_scored(t, y)
    is_classes = ((t == 0) | (t == 1) | np.isnan(t)).all() if classes is None else switch(classes, "classes")
    labels: list[Any] = (columns.classes or columns.row_names) if columns else []
    masks = {} if omitted(tr) else masks_of(tr, t.shape)
    subsets = {name.lower().removesuffix("ing"): np.where(mask, t, np.nan) for name, mask in masks.items()}
    if not is_classes:
        score = _value_scores
    elif len(t) > 1 and is_multilabel(t.compress(~np.isnan(t).any(axis=0), axis=1)):
        score = _label_scores
    else:
        score = _class_scores
    tables = {}
    for name, targets in (subsets | {"all": t}).items():
        rows = score(targets, y)
        tables[name] = pd.DataFrame(rows, labels if len(labels) == len(rows) else None)
    return pd.concat(tables, names=["subset", "class" if is_classes else "output"])


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def _value_scores(t: Array, y: Array) -> list[Scores]:
    rows = []
    for targets, outputs, known in zip(t, y, ~np.isnan(t - y), strict=True):
        n, errors = known.sum(), (targets - outputs)[known]
        variation = n * targets[known].var() if n and np.ptp(targets[known]) else 0
        rows.append(
            {
                "n": n,
                "rmse": np.sqrt(_ratio(errors @ errors, n)),
                "mae": _ratio(abs(errors).sum(), n),
                "r": line_through(targets, outputs).r,
                "r2": 1 - _ratio(errors @ errors, variation),
            }
        )
    return rows


def _auc(scores: Array, is_member: Array) -> float:
    """The area under the ROC curve: the chance that a member scores above another sample, where a tie counts half."""
    members, others = np.sort(scores[is_member]), np.sort(scores[~is_member])
    wins = (others.searchsorted(members, "left").sum() + others.searchsorted(members, "right").sum()) / 2
    return _ratio(wins, len(members) * len(others))


def _class_scores(t: Array, y: Array) -> list[Scores]:
    samples, true, predicted = known_classes(t, y)
    counts = confusion_counts(true, predicted, class_count(t))
    scores = np.vstack([-y, y]) if len(t) == 1 else y
    return [
        {
            "n": actual,
            "accuracy": _ratio(counts.trace(), len(samples)),
            "precision": _ratio(hits, claimed),
            "recall": _ratio(hits, actual),
            "f1": _ratio(2 * hits, actual + claimed),
            "auc": _auc(scores[k][samples], true == k),
        }
        for k, (hits, actual, claimed) in enumerate(zip(counts.diagonal(), counts.sum(1), counts.sum(0), strict=True))
    ]


def _label_scores(t: Array, y: Array) -> list[Scores]:
    """Each row is a question of its own, which is scored by its answer "yes"."""
    return [_class_scores(targets[None], outputs[None])[1] for targets, outputs in zip(t, y, strict=True)]
