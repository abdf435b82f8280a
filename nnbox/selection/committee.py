"""`fit`: try candidates by cross-validation, and join the best into one network."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from nnbox.analysis.intervals import keep_errors
from nnbox.analysis.scores import metrics
from nnbox.api.joining import combine, connect, stack
from nnbox.api.network import Network
from nnbox.api.verbs import copy_of
from nnbox.base.arguments import Array, Switch, omitted, switch, whole
from nnbox.base.errors import NNBoxError, counted
from nnbox.base.stream import stream_for
from nnbox.data.cells import Cell
from nnbox.data.columns import holds_classes, varies
from nnbox.data.tables import Split, split_table
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import fixunknowns
from nnbox.model.memory import set_memory
from nnbox.presets.static import BASIC_PLOTS, set_rule
from nnbox.selection.candidates import default_candidates
from nnbox.selection.folds import class_numbers, fold_numbers, train_fold, without_groups
from nnbox.selection.report import Fitted, Report
from nnbox.selection.search import Callback, Deadline, Search
from nnbox.training.samples import Data

_FEWEST_SAMPLES = 10
_MOST_SAMPLES = 20_000  # for one network to train on. Each fold draws its own.
_LEAST_SHARE = 0.05  # a candidate with less is not worth its place in the committee


def fit(
    x: Any,
    t: Any = None,
    *,
    candidates: Sequence[Network] | Mapping[str, Network] | None = None,
    folds: int = 5,
    groups: ArrayLike | None = None,
    classes: Switch | None = None,
    time: float | None = None,
    seed: int | None = None,
    useParallel: Any = False,
    showProgress: Switch = True,
    callback: Callback | None = None,
) -> Fitted:
    """Choose and train a committee of networks, and return `net, report`. `net` is one ordinary network.

    Each candidate is trained on each fold. The committee is the mixture whose held-out outputs are best.

    Args:
        x: The inputs: a table, or a matrix with one sample per column. Gaps are filled with the mean, and flagged.
        t: The targets, values or classes. A table from `readTable` brings its own.
        candidates: Networks of your own to try in place of the usual ones, as a list or by name.
        folds: The number of folds.
        groups: A label for each sample, or the name of such a column. Equal labels are held out together.
        classes: True takes whole numbers as class labels, and False takes targets of 0 and 1 as values.
        time: The most seconds to search. Then, or at Ctrl-C, the committee is made of the candidates that are done.
        seed: Use a private random stream. The same seed and data give the same network.
        useParallel: A Dask client to train on. Otherwise all local cores work.
        showProgress: Whether to show a progress bar.
        callback: It is called often with the numbers of runs done and planned. Returning True acts as Ctrl-C.

    >>> x, t = nn.simplefit_dataset()
    >>> net, report = nn.fit(x, t, candidates=[nn.fitnet(8)], seed=0, showProgress=False)
    >>> report.candidates.index.tolist(), bool(report.scores.r2.iloc[0] > 0.99)
    (['linear', 'candidate 0', 'committee'], True)
    """
    search, stream = Search("fit", time, useParallel, showProgress, callback), stream_for(seed)
    (x, groups), folds = without_groups(x, groups), whole(folds, "folds", low=2)
    split, known, is_classes = _read(x, t, classes)
    x, t = split.x[:, known], split.t[:, known]  # type: ignore[index]
    front = _gap_filler(x)
    filled = front(x)
    if not omitted(groups) and np.size(groups) == len(known):  # type: ignore[arg-type]
        groups = np.ravel(groups)[known]  # type: ignore[arg-type]
    fold = fold_numbers(class_numbers(t) if is_classes else np.zeros(t.shape[1], int), folds, groups, stream)
    trains = [
        np.sort(np.flatnonzero(fold != k)[stream.randperm(np.sum(fold != k))[:_MOST_SAMPLES]]) for k in range(folds)
    ]
    if not all(varies(filled[:, some]) and varies(t[:, some]) for some in trains):
        raise NNBoxError(
            "All the samples that differ from the rest are in one fold, so the other folds have nothing to learn.",
            "Give more samples of the rare class or value, or spread them over several groups.",
        )
    tried = _with_own(default_candidates(filled[:, trains[0]], t[:, trains[0]], is_classes), candidates)
    jobs = [
        (net, trains[k], np.flatnonzero(fold == k), 1 + stream.below(2**31, 1).item())
        for net in tried.values()
        for k in range(folds)
    ]
    data = Data(Cell.from_signals([filled[:, None]]), Cell.from_signals([t[:, None]]))
    results = search.run(partial(train_fold, warms_up=True), jobs, data, needed=folds)

    # The held-out outputs of each candidate that is done, as candidates x targets x samples.
    outputs = np.empty((len(results) // folds, *t.shape))
    for job, result in enumerate(results[: len(outputs) * folds]):
        outputs[job // folds][:, fold == job % folds] = np.vstack(result.y)[:, 0]
    shares = _mixture(outputs, t, is_classes)
    # A mixture that was chosen on the other folds alone does not flatter this one.
    y = np.empty_like(t)
    for k in range(folds):
        others = _mixture(outputs[:, :, fold != k], t[:, fold != k], is_classes)
        y[:, fold == k] = np.tensordot(others[others > 0], outputs[others > 0][:, :, fold == k], 1)

    members, names = {}, list(tried)[: len(outputs)]
    for candidate, k in product(np.flatnonzero(shares), range(folds)):
        member = results[candidate * folds + k].net
        member.name, members[member] = f"{names[candidate]}, fold {k}", shares[candidate] / folds
    net = _committee(front, members, x, t, is_classes)
    net.input.columns, net.output.columns = split.inputs, split.targets
    if not is_classes:
        gain = _gain_of_averaging(outputs[shares > 0], shares[shares > 0], t - y)
        keep_errors(net, x, t - y, list(members.values()), gain)
    table = _candidate_table(names, outputs, y, t, is_classes).assign(share=[*shares, 1.0])
    return Fitted(net, _report(split, known, table, y, is_classes, search.was_cut_short))


def _read(x: Any, t: Any, classes: Switch | None) -> tuple[Split, Array, bool]:
    """The data, which of their samples have a target, and whether those are classes."""
    wish = None if classes is None else switch(classes, "classes")
    if wish and not omitted(t) and np.ndim(t) == 1 and not isinstance(t, pd.Series):
        t = pd.Series(t)
    split = split_table(x, t, classes=bool(wish))
    if split.t is None:
        raise NNBoxError("fit needs targets. Write nn.fit(x, t), or name a target in nn.readTable.")
    known = np.any(~np.isnan(split.t), axis=0)
    if known.sum() < _FEWEST_SAMPLES:
        raise NNBoxError(
            f"fit has only {counted(known.sum(), 'sample')} with a target, and needs at least {_FEWEST_SAMPLES}.",
            "A matrix has one sample per column: for samples in rows, pass x.T and t.T.",
        )
    for name, data in ("inputs", split.x), ("targets", split.t):
        if np.isinf(data).any():
            raise NNBoxError(f"The {name} hold Inf. Use NaN for unknown values.")
        if not varies(data[:, known]):
            raise NNBoxError(f"The {name} are the same in all samples, so there is nothing to learn. Check the data.")
    if len(empty := np.flatnonzero(np.isnan(split.t).all(axis=1))):
        name = repr(split.targets.row_names[empty[0]]) if split.targets else f"in row {empty[0]}"
        raise NNBoxError(f"The target {name} has no known value. Leave it out.")
    is_binary = holds_classes([split.t[:, None]])
    if wish and not is_binary:
        raise NNBoxError(
            "classes=True needs one label for each sample, or rows of 0 and 1. Pass a flat list of labels."
        )
    return split, known, is_binary and wish is not False


def _with_own(usual: dict[str, Network], own: Sequence[Network] | Mapping[str, Network] | None) -> dict[str, Network]:
    if own is None:
        return usual
    listed = [own] if isinstance(own, Network) else own
    named = listed if isinstance(listed, Mapping) else {f"candidate {k}": net for k, net in enumerate(listed)}
    found = {str(name): copy_of(net) for name, net in named.items()}
    for name, net in found.items():
        if (net.numInputs, net.numOutputs, net.numInputDelays, net.numLayerDelays) != (1, 1, 0, 0):
            raise NNBoxError(f"{name} must have one input, one output and no delay. For series, use nn.fitSeries.")
    return {"linear": usual["linear"]} | found


def _mixture(outputs: Array, t: Array, is_classes: bool) -> Array:
    """The shares, from 0 and with a sum of 1, whose mixed outputs have the least squared error."""
    deviations = 1 if is_classes else np.nanstd(t, axis=1, keepdims=True)
    errors = ((outputs - t) / np.where(deviations > 0, deviations, 1))[:, ~np.isnan(t)]
    is_usable = np.isfinite(errors).all(axis=1)
    while True:
        # The best shares are in proportion to the solution of [errors; 1] @ u = [0; 1].
        A = errors[is_usable].T / max(np.linalg.norm(errors[is_usable], axis=1).min(), 1e-300)
        shares = np.zeros(len(errors))
        shares[is_usable] = nnls(np.vstack([A, np.ones(A.shape[1])]), np.r_[np.zeros(len(A)), 1])[0]
        shares /= shares.sum()
        if shares[shares > 0].min() >= min(_LEAST_SHARE, shares.max()):
            return shares
        is_usable &= shares > shares[shares > 0].min()


def _gain_of_averaging(outputs: Array, shares: Array, errors: Array) -> Array:
    """For each target, the committee's usual error as a share of the held-out errors, which are those of single folds.

    The candidates' disagreement tells how much of those is variance. Averaging the folds removes about half of it.
    The result is at least 0.6, which is the root of 1 - 0.64.
    """
    disagreement = np.tensordot(shares, np.square(outputs - np.tensordot(shares, outputs, 1)), 1)
    variance = np.nanmedian(disagreement, axis=1) * (shares @ shares) / max(1 - shares @ shares, 1e-9)
    usual = np.maximum(np.nanmedian(abs(errors), axis=1), 1e-150)
    return np.sqrt(1 - np.minimum(variance / 2, 0.64 * usual**2) / usual**2)[:, None]


def _gap_filler(x: Array) -> Network:
    """A network that gives its inputs back, with the mean in each gap, and flags after each row that has gaps."""
    net = Network(1, 1, [0], [1], [0], [1])
    net.name = net.layers[0].name = "Inputs"
    net.inputWeights[0, 0].weightFcn = "identity"
    net.input.processFcns = ["fixunknowns", "fillunknowns", "mapminmax"]  # the second is for rows that have no gap yet
    net.output.processFcns = ["mapminmax"]
    return net.configure(x, Pipeline([fixunknowns(x)]).apply(x))


def _committee(front: Network, members: Mapping[Network, float], x: Array, t: Array, is_classes: bool) -> Network:
    """The members side by side behind one input, and a last layer that takes their weighted mean."""
    net = combine([front, *members])
    for k in range(len(members)):
        net = connect(net, 0, 1, keepOutput=k < len(members) - 1)
    mixer = Network(1, 1, [1], [1], [0], [1])
    mixer.name = mixer.layers[0].name = "Mixture"
    mixer.output.processFcns = [] if is_classes else ["mapminmax"]
    mixer.input.size = len(members) * len(t)
    mixer.configure("outputs", t)
    # The members give the user's units, so the weights also apply the output's scaling, which maps 0 and 1 to these.
    offset, one = np.hsplit(mixer.output.pipeline.apply(np.tile([0.0, 1.0], (len(t), 1))), 2)
    mixer.IW[0, 0], mixer.b[0] = np.kron([list(members.values())], np.diagflat(one - offset)), offset
    mixer.inputWeights[0, 0].learn = mixer.biases[0].learn = False
    mixer.trainFcn, mixer.divideFcn, mixer.adaptFcn = "trainscg", "dividerand", "adaptwb"
    mixer.plotFcns = [*BASIC_PLOTS, "plotconfusion" if is_classes else "plotregression"]
    net = stack(net, mixer)
    net.name, net.layers[-1].name = "Committee", "Members"  # stack has gathered their outputs in a layer
    net.layers[0].partName, net.layers[-1].partName = "", mixer.name
    set_rule(net, "learngdm")
    # A run of no epochs tells it that it has met these samples, so that further training tests it only on new ones.
    set_memory(net, [])
    net.divideFcn, net.trainParam.epochs = "dividetrain", 0
    Deadline(math.inf).train(net, x, t)
    net.divideFcn, net.trainParam = "dividerand", mixer.trainParam
    return net


def _candidate_table(names: list[str], outputs: Array, y: Array, t: Array, is_classes: bool) -> pd.DataFrame:
    columns = ["accuracy", "f1", "auc"] if is_classes else ["rmse", "r2"] if len(t) == 1 else ["r2"]
    rows = [metrics(t, each, classes=is_classes)[columns].mean() for each in (*outputs, y)]
    return pd.DataFrame(rows, [*names, "committee"])


def _report(split: Split, known: Array, table: pd.DataFrame, y: Array, is_classes: bool, was_cut: bool) -> Report:
    held_out: Any = np.full((len(y), len(known)), np.nan)
    held_out[:, known] = y
    scores = metrics(split.t, held_out, classes=is_classes).loc["all"]
    if split.targets:
        labels = split.targets.classes or split.targets.row_names
        scores.index, held_out = pd.Index(labels, name=scores.index.name), split.targets.as_frame(held_out, split.index)
    return Report(table, scores, held_out, was_cut)
