"""Cross-validation: each sample's output from a network that has not seen it."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.api.verbs import copy_of
from nnbox.base.arguments import Array, given, omitted, whole
from nnbox.base.errors import Explanation, NNBoxError, counted, warn
from nnbox.base.stream import Stream, stream_for
from nnbox.data.cells import Cell
from nnbox.data.columns import holds_classes
from nnbox.data.signals import read, read_error_weights
from nnbox.data.tables import Table, column_of, is_table
from nnbox.model.tables import learn_columns, like_table
from nnbox.selection.search import Deadline, Search
from nnbox.training.safeguards.known_samples import FEWEST_TO_DIVIDE
from nnbox.training.samples import Data, read_data

if TYPE_CHECKING:
    import pandas as pd

_GAPS = "missing values"  # the kind of warning


class CrossValidation(NamedTuple):
    """The held-out outputs, each fold's network, and for each sample the number of the fold that held it out."""

    y: "Array | Cell | pd.DataFrame"
    nets: list[Network]
    fold: Array


def without_groups(x: Any, groups: ArrayLike | None) -> tuple[Any, ArrayLike | None]:
    """The inputs and the groups' labels, where `groups` may name a column or the index of a table. It is no input."""
    if not isinstance(groups, str) or not is_table(x):
        return x, groups
    if isinstance(x, Table):
        if groups in x.inputs.names:
            raise NNBoxError(f"{groups!r} is an input.", "Pass the labels as groups=, and ignore= it in nn.readTable.")
        return x, column_of(x.to_frame(), groups)
    return x.drop(columns=groups, errors="ignore"), column_of(x, groups)


def class_numbers(t: Array) -> Array:
    """A number for each column of t, which is the same within a class. Targets that are values are all one class."""
    if not holds_classes([t[:, None]]):
        return np.zeros(t.shape[1], int)
    packed = np.packbits(t == 1, axis=0).T.copy()  # np.unique sorts bytes far quicker than columns
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def fold_numbers(classes: Array, folds: int, groups: ArrayLike | None, stream: Stream) -> Array:
    """A fold for each sample. The folds get like shares of each class, and a group stays in one."""
    samples = len(classes)
    if omitted(groups):
        labels = np.arange(samples)
    else:
        import pandas as pd  # which can tell apart labels of any type

        if len(labels := pd.factorize(np.ravel(groups), use_na_sentinel=False)[0]) != samples:  # type: ignore[arg-type]
            raise NNBoxError(f"groups needs a label for each of the {samples} samples, not {len(labels)}.")
    if (count := labels.max() + 1) < folds:
        noun = "sample" if omitted(groups) else "group"
        raise NNBoxError(f"{counted(count, noun)} cannot fill {folds} folds. Give more, or lower folds.")
    order = stream.randperm(count)
    if omitted(groups):  # dealt out like cards, class by class
        return np.argsort(order[np.argsort(classes[order], kind="stable")]) % folds
    members, filled = np.zeros((count, classes.max() + 1)), np.zeros((folds, classes.max() + 1))
    np.add.at(members, (labels, classes), 1)
    chosen, shares = np.zeros(count, int), members / members.sum(axis=0)
    for group in order[np.argsort(-members[order].sum(axis=1), kind="stable")]:
        # The largest first, each to the fold that has least of its classes, and then least in all.
        chosen[group] = np.lexsort([filled.sum(axis=1), filled @ shares[group]])[0]
        filled[chosen[group]] += shares[group]
    return chosen[labels]


class FoldResult(NamedTuple):
    net: Network
    y: list[Array]  # each output where it was held out, as (rows, steps, samples)
    warnings: list[Explanation]


def train_fold(
    net: Network, trains: Array, held_out: Array, seed: int, shared: tuple[Data, Deadline], warms_up: bool = False
) -> FoldResult:
    """Train a copy afresh on some samples. Each part of the data is a Cell or None."""
    data, deadline = shared

    def chosen(samples: Array) -> Data:
        return Data(
            *(each and Cell.from_signals([signal[:, :, samples] for signal in each.signals()]) for each in data)
        )

    net, warnings = _trained_afresh(net, chosen(trains), len(trains), seed, deadline, warms_up)
    x, _, Xi, Ai, _ = chosen(held_out)
    return FoldResult(net, net(x, Xi, Ai).signals(), warnings)


def _train_block(net: Network, trains: Array, held_out: Array, seed: int, shared: tuple[Data, Deadline]) -> FoldResult:
    """The same for the steps of one series. It runs whole, with the held-out targets unknown."""
    data, deadline = shared
    if data.t:
        is_trained_on = np.isin(np.arange(data.t.shape[1]), trains)[:, None]
        data = data._replace(t=Cell.from_signals([np.where(is_trained_on, t, np.nan) for t in data.t.signals()]))
    net, warnings = _trained_afresh(net, data, len(trains), seed, deadline)
    return FoldResult(net, [y[:, held_out] for y in net(data.x, data.Xi, data.Ai).signals()], warnings)


def _trained_afresh(
    net: Network, data: Data, count: int, seed: int, deadline: Deadline, warms_up: bool = False
) -> tuple[Network, list[Explanation]]:
    net = net.copy().configure(*data[:2], seed=seed).init(seed=seed)
    if net.divideFcn == "divideind":  # its indices are for all the samples
        net.divideFcn = "dividerand"
    if "testRatio" in net.divideParam and count >= FEWEST_TO_DIVIDE:  # the fold is the test set
        net.divideParam.testRatio = 0
    if warms_up:
        net = deadline.warmed_up(net, *data, seed=seed)
    return net, deadline.train(net, *data, seed=seed)


def _states(states: Any) -> Cell | None:
    return None if omitted(states) or 0 in np.shape(states) else Cell.from_signals(read(states, "The states").arrays)


def _warn_of_gaps(net: Network, data: Data) -> None:
    """Warn as `train` would on all the data."""
    if any(np.isnan(signal).any() for each in data if isinstance(each, Cell) for signal in each.signals()):
        net = net.copy()
        net.divideFcn, net.trainParam.epochs = "", 0
        for warning in Deadline(math.inf).train(net, *data, seed=1):
            if warning.kind == _GAPS:
                warn(warning)


def crossval(
    net: Network,
    x: Any,
    t: Any = None,
    folds: int = 5,
    *,
    groups: ArrayLike | None = None,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
    seed: int | None = None,
    useParallel: Any = False,
) -> CrossValidation:
    """Train a network once for each fold, and return every sample's held-out output as `y`, with the folds' `nets`.

    Each fold draws new free weights and fits its own scaling, except under frozen weights. The folds have like shares
    of each class. Samples with the same label in `groups` stay in one fold. Of several series, each is one sample.
    One series is cut into blocks of steps.

    >>> x, t = nn.simplefit_dataset()
    >>> net = nn.fitnet(8)
    >>> net.trainParam.showWindow = False
    >>> result = nn.crossval(net, x, t, seed=0)
    >>> len(result.nets), bool(nn.metrics(t, result.y).r2.iloc[0] > 0.99)
    (5, True)
    """
    net, stream, folds = copy_of(net), stream_for(seed), whole(folds, "folds", low=2)
    x, groups = without_groups(x, groups)
    inputs, targets = read_data(net, Data(*learn_columns(net, x, t), Xi, Ai, EW), needs_targets=False)
    data = Data(Cell.from_signals(inputs.arrays, inputs.steps), None, Xi, Ai)
    if targets.arrays:
        weights = read_error_weights(EW, targets)
        data = data._replace(t=Cell.from_signals(targets.arrays), EW=weights and Cell.from_signals(weights))
    if is_one_series := inputs.samples == 1 < inputs.steps:
        classes, groups = np.zeros(inputs.steps, int), given(groups, np.arange(inputs.steps) * folds // inputs.steps)
    else:
        data = data._replace(Xi=_states(Xi), Ai=_states(Ai))
        classes = class_numbers(np.vstack([signal[:, -1] for signal in targets.arrays] or [np.zeros(inputs.samples)]))
    fold, seeds = fold_numbers(classes, folds, groups, stream), 1 + stream.below(2**31, folds)
    jobs = [(net, np.flatnonzero(fold != k), np.flatnonzero(fold == k), seeds[k]) for k in range(folds)]
    search = Search("crossval", None, useParallel, net.trainParam.get("showWindow", False))
    results = search.run(_train_block if is_one_series else train_fold, jobs, data, needed=folds)
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        if warning.kind != _GAPS:  # a fold counts only its own, and in a series the held-out steps too
            warn(warning)
    _warn_of_gaps(net, data)
    order, axis = np.argsort(np.argsort(fold, kind="stable")), 1 if is_one_series else 2
    by_output = zip(*(result.y for result in results), strict=True)
    y = inputs.like([np.concatenate(parts, axis).take(order, axis) for parts in by_output])
    return CrossValidation(like_table(net, x, y), [result.net for result in results], fold)
