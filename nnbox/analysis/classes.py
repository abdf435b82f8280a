"""How well outputs tell classes apart."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, dims
from nnbox.data.tables import read_scored

MOST_CLASSES = 1000


class Confusion(NamedTuple):
    c: float
    cm: Array
    ind: Array
    per: Array


class ROC(NamedTuple):
    tpr: Any
    fpr: Any
    thresholds: Any


def check_class_targets(t: Array) -> None:
    """Refuse targets that certainly do not have a row for each class."""
    if len(t) == 1 and ((t < 0) | (t > 1)).any():
        raise NNBoxError(
            f"One row of targets must mark two classes with 0 and 1, but t runs from {np.nanmin(t):g} to "
            f"{np.nanmax(t):g}. If these are class numbers, make one-hot columns with nn.ind2vec."
        )
    if len(t) > max(t.shape[1], 2):
        ones = (t == 1).sum(axis=1)
        if (ones == 1).all() or (t.shape[1] == 1 and ones.sum() > 1):
            raise NNBoxError(f"t is {dims(t.shape)}, and its samples look like rows. Pass t.T and y.T.")
    if len(t) > MOST_CLASSES:
        raise NNBoxError(f"t has {len(t):,} rows, past the limit of {MOST_CLASSES:,} classes. Samples go in columns.")


def winners(y: Array) -> Array:
    """Each column's class: its largest row, or for a single row 1 from 0.5 up and 0 below."""
    return (y[0] >= 0.5).astype(int) if len(y) == 1 else y.argmax(axis=0)


def known_classes(t: Array, y: Array) -> tuple[Array, Array, Array]:
    """The indices of the samples that have no NaN, their true classes, and their predicted classes."""
    check_class_targets(t)
    samples = np.flatnonzero(~(np.isnan(t) | np.isnan(y)).any(axis=0))
    if len(ties := samples[(t == t.max(axis=0)).sum(axis=0)[samples] > 1]):
        raise NNBoxError(
            f"Each column of t must mark one class, as nn.ind2vec makes it, but column {ties[0]} marks none or "
            "several. Give the outputs of a network one at a time, and labels that overlap one row at a time."
        )
    return samples, winners(t)[samples], winners(y)[samples]


def class_count(t: Array) -> int:
    """The number of classes. A single row of targets stands for two."""
    return max(len(t), 2)


def confusion_counts(true: Array, predicted: Array, classes: int) -> Array:
    """The confusion matrix, with a row for each true class and a column for each predicted one."""
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _share(part: Any, whole: Any) -> Array:
    return np.divide(part, np.maximum(whole, 1))


def confusion(t: Any, y: Any) -> Confusion:
    """Count how often each class is taken for each other, and return `c, cm, ind, per`.

    `c` is the fraction wrong. `cm[i, j]` counts the samples of class i that were given class j, which is the
    transpose of what `plotconfusion` draws, and `ind[i, j]` lists them. Row i of `per` holds, for class i against
    the rest, FN/(FN+TN), FP/(TP+FP), TP/(TP+FP) and TN/(FN+TN).

    A column's class is its largest row. A single row means class 1 from 0.5 up, and class 0 below. Samples with a
    NaN are left out, so `t * tr.testMask[0]` gives the test set's figures; with none left, `c` is NaN. A warning
    counts those whose target is known but whose output is NaN.

    >>> c, cm, ind, per = nn.confusion(nn.ind2vec([0, 1, 0, 0, 2, 1]), nn.ind2vec([0, 2, 0, 1, 2, 0]))
    >>> c, cm.tolist(), ind[0, 0]
    (0.5, [[2, 1, 0], [1, 0, 1], [0, 0, 1]], array([0, 2]))
    """
    targets, outputs, _ = read_scored(t, y)
    samples, true, predicted = known_classes(targets, outputs)
    cm = confusion_counts(true, predicted, class_count(targets))
    by_cell, edges = samples[np.lexsort((predicted, true))], [0, *cm.cumsum().tolist()]
    ind = np.fromiter((by_cell[start:stop] for start, stop in pairwise(edges)), object).reshape(cm.shape)
    tp = cm.diagonal()
    fp, fn = cm.sum(axis=0) - tp, cm.sum(axis=1) - tp
    tn = len(samples) - tp - fp - fn
    per = _share([fn, fp, tp, tn], [fn + tn, tp + fp, tp + fp, fn + tn])
    return Confusion(float(np.mean(true != predicted)) if len(samples) else np.nan, cm, ind, per.T)


def roc_curves(t: Array, y: Array) -> list[ROC]:
    """The ROC curve of each row of the targets."""
    check_class_targets(t)
    known = ~(np.isnan(t) | np.isnan(y))
    return [_curve(t[row][kept] >= 0.5, y[row][kept]) for row, kept in enumerate(known)]


def _curve(positive: Array, scores: Array) -> ROC:
    values, rank = np.unique(-scores, return_inverse=True)
    true_positives, false_positives = (
        np.bincount(rank[chosen] + 1, minlength=len(values) + 1).cumsum() for chosen in (positive, ~positive)
    )
    above_all = max(1.0, np.nextafter(scores.max(initial=0), np.inf))
    tpr, fpr = _share(true_positives, true_positives[-1]), _share(false_positives, false_positives[-1])
    return ROC(tpr, fpr, np.append(above_all, -values))


def roc(t: Any, y: Any) -> ROC:
    """The receiver operating characteristic of each class against the rest: `tpr, fpr, thresholds`.

    Each is a list with an array for each class, or one array when `t` has a single row. A sample counts as positive
    where its output is at least the threshold. The thresholds fall through every output, so that the curve runs
    from (0, 0) to (1, 1). NaN elements are left out, with a warning where only the output is NaN.

    >>> nn.roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).tpr
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    curves = roc_curves(*read_scored(t, y)[:2])
    return curves[0] if len(curves) == 1 else ROC(*map(list, zip(*curves, strict=True)))
