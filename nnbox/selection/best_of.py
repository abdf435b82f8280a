"""The commonest outer loop: train from several starts and sizes, and keep the best."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nnbox.api.network import Network
from nnbox.api.verbs import NotANetwork, Trained, copy_of, init
from nnbox.base.arguments import given, refuse_set, whole, wholes
from nnbox.base.errors import NNBoxError, counted, warn, warnings_sent_to
from nnbox.base.stream import stream_for
from nnbox.data.cells import Cell
from nnbox.data.signals import read
from nnbox.model.subobjects.layers import Layer
from nnbox.model.tables import learn_columns
from nnbox.selection.search import Deadline, Search
from nnbox.training.loop import USER_STOP
from nnbox.training.record import TrainingRecord
from nnbox.training.samples import Data


class Start(NamedTuple):
    hiddenSizes: list[int]
    seed: int
    best_vperf: float
    num_epochs: int


class _Best(NamedTuple):
    net: Network
    tr: TrainingRecord
    runs: list[Start]


class Best(NotANetwork, _Best):
    instead_of_a_network = (
        "This is what nn.trainBest returns, not a network: write `net, tr, runs = nn.trainBest(...)`."
    )

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self) -> Iterator[Network | TrainingRecord | list[Start]]: ...


def _hidden_layers(net: Network) -> list[Layer]:
    return [layer for layer, output in zip(net.layers, net.outputs, strict=True) if not output]


def _with_sizes(net: Network, sizes: Any) -> Network:
    if sizes is None:  # its own, of which some may still follow from the data
        return net.copy()
    hidden, sizes = _hidden_layers(net := net.copy()), wholes(sizes, "Each of hiddenSizes", low=1)
    if len(sizes) != len(hidden):
        raise NNBoxError(f"The network has {counted(len(hidden), 'hidden layer')}, so {list(sizes)} does not fit it.")
    for layer, size in zip(hidden, sizes, strict=True):
        layer.size = size
    return net


def _for_any_size(Ai: Any) -> Any:
    """Layer states with their rows of zeros left empty, which means the same for a layer of any size."""
    if not isinstance(Ai, Cell):
        return Ai
    states = read(Ai, "Ai")
    return states.like([row if row.any() else row[:0] for row in states.arrays])


def _one_run(
    net: Network, start: int, options: dict[str, Any], shared: tuple[Data, Deadline]
) -> tuple[Trained, list[str]]:
    """A run and its warnings, which on a worker nobody would see. All runs have one seed, and so one division."""
    (data, deadline), net, warnings = shared, init(net, seed=start), list[str]()
    net.trainParam.showWindow = False
    if net.trainParam.get("max_fail") == 0:  # trainbr would then train on the validation set too
        net.trainParam.max_fail = math.inf
    with warnings_sent_to(warnings.append):
        tr = net.train(*data, **options)
    if tr.stop == USER_STOP:  # this run still counts, and no other begins
        deadline.at = 0
    return Trained(net, tr), warnings


def _score(tr: TrainingRecord) -> float:
    """The validation figure by which the run chose its best epoch. NaN is the worst."""
    return np.nan_to_num(tr.get("balanced_vperf", tr.vperf)[tr.best_epoch], nan=math.inf)


def trainBest(
    net: Network,
    X: Any,
    T: Any = None,
    Xi: Any = None,
    Ai: Any = None,
    EW: Any = None,
    *,
    starts: int = 5,
    hiddenSizes: Any = None,
    seed: Any = None,
    adjust: bool = True,
    precision: str = "double",
    useParallel: Any = False,
) -> Best:
    """Train from several random starts, and return `net, tr, runs` for the best validation performance.

    `hiddenSizes` lists the sizes to try, such as `[5, 10]`, or `[[5, 5], [10, 5]]` for two hidden layers; each gets
    all the starts. Every run has the same division, so the test set stays unseen. `runs` has a line for each.
    With `useParallel=client` the runs are spread over a Dask cluster, and the result is the same.

    >>> net = nn.fitnet()
    >>> net.trainParam.update({"epochs": 20, "showWindow": False})
    >>> net, tr, runs = nn.trainBest(net, *nn.simplefit_dataset(), starts=2, hiddenSizes=[1, 8])
    >>> net.layers[0].size, len(runs)
    (8, 4)
    """
    refuse_set(hiddenSizes, "hiddenSizes")
    net, stream = copy_of(net), stream_for(seed)
    data = Data(*learn_columns(net, X, T), Xi, _for_any_size(Ai), EW)
    candidates = list(hiddenSizes) if np.iterable(given(hiddenSizes, None)) else [given(hiddenSizes, None)]
    if not candidates:
        raise NNBoxError(f"hiddenSizes is {hiddenSizes!r}, which holds no size to try.")
    shared_seed, *seeds = (1 + stream.below(2**31, 1 + whole(starts, "starts", low=1))).tolist()
    options = {"seed": shared_seed, "precision": precision, "adjust": adjust}
    # A run of no epochs configures the network, and refuses what all the runs would.
    trial = _with_sizes(net, candidates[0])
    trial.trainParam.epochs = 0
    (configured, tr), _ = _one_run(trial, 0, options, (data, Deadline(math.inf)))
    if not len(tr.valInd):
        raise NNBoxError('trainBest compares on the validation set, which is empty. Set net.divideFcn = "dividerand".')
    configured.trainParam = net.trainParam
    jobs = [(_with_sizes(configured, sizes), start, options) for sizes in candidates for start in seeds]

    search = Search("trainBest", None, useParallel, net.trainParam.showWindow)
    results = search.run(_one_run, jobs, data, needed=1, in_turn=True)  # one run already uses all the cores
    runs = [
        Start([layer.size for layer in _hidden_layers(each.net)], start, each.tr.best_vperf, each.tr.num_epochs)
        for (each, _), (_, start, _) in zip(results, jobs, strict=False)
    ]
    best, warnings = min(results, key=lambda result: _score(result[0].tr))
    for message in warnings:  # that a discarded run went badly is no news
        warn(message)
    best.net.trainParam = net.trainParam
    return Best(best.net, best.tr, runs)
