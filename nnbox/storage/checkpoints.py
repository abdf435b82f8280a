"""A file that follows a long training run, so that a killed run can go on where it was."""

import math
import time
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from nnbox.base.arguments import omitted
from nnbox.base.errors import NNBoxError, warn, warnings_sent_to
from nnbox.base.files import PathLike, replacing, user_path
from nnbox.functions.performance import PERFORMANCE
from nnbox.model.document import MALFORMED, from_document
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import read_inputs, simulate
from nnbox.model.structure import subobjects, weights_and_biases
from nnbox.optim.problem import TRAINERS
from nnbox.storage.archive import read
from nnbox.storage.saving import checked_path, contents_of, save
from nnbox.training.loop import Progress, Watcher
from nnbox.training.performance import performance
from nnbox.training.samples import Data


class _DryRun(Exception):
    """Ends a write just before it would replace the file."""


def _values(net: NetworkProperties) -> list[bytes]:
    return [part.values.tobytes() for part in weights_and_biases(net)]


def _quantisation_error(net: NetworkProperties, x: Any, by: NetworkProperties) -> float:
    """The mean distance to the nearest centre, in the processed units of `by`. Networks with no centres tie at 0."""
    weights = subobjects(net, "inputWeights")
    if {net.numInputs, by.numInputs} != {1} or not weights or weights[0].weightFcn != "negdist" or net.numInputDelays:
        return 0
    samples, centres = read_inputs(x, [by.input.size]).stacked(), net.input.pipeline.reverse(weights[0].values.T)
    return float(np.nanmean(cdist(*(by.input.pipeline.apply(each).T for each in (samples, centres))).min(axis=1)))


class Checkpoint(Watcher):
    """Saves the run after an epoch once `delay` seconds have passed, and again when training ends."""

    def __init__(self, path: PathLike, delay: float, data: Data) -> None:
        self._path, self._delay, self._data = user_path(checked_path(path)).absolute(), delay, data
        self._unsaved: Progress | None = None
        self._to_beat: float | None = None  # the performance of a network from another run, which the file holds
        self._is_failing = self._has_warned = False

    def start(self, net: NetworkProperties) -> None:
        contents, earlier = contents_of(net), self._existing_network()
        with suppress(_DryRun), replacing(self._path) as file:
            contents.write(file)
            if earlier:
                raise _DryRun
        if earlier and _values(earlier) != _values(net):
            self._to_beat = math.inf  # where it cannot run on this data
            with suppress(*MALFORMED):
                self._to_beat = self._performance(earlier, by=net)
        self._due = time.monotonic() + self._delay

    def _existing_network(self) -> NetworkProperties | None:
        if not (self._path.is_file() and self._path.stat().st_size):
            return None
        try:
            with self._path.open("rb") as file:
                return from_document(NetworkProperties, read(file, str(self._path))["network"])
        except MALFORMED as error:
            raise NNBoxError(
                f"The checkpoint would overwrite {self._path}, which is not a network that this nnbox can open.",
                "Choose another checkpointFile, or delete that file first.",
            ) from error

    def _performance(self, net: NetworkProperties, by: NetworkProperties) -> float:
        """The performance of a network on this run's data, by the measure of the network `by`."""
        x, t, Xi, Ai, EW = self._data
        with warnings_sent_to(lambda message: None):  # training has given them
            y = simulate(net, x, Xi, Ai, states=False)
            if omitted(t) or not TRAINERS[by.trainFcn].takes_targets:
                return _quantisation_error(net, x, by)
            parameters = {**by.performParam, **PERFORMANCE[by.performFcn].without_penalty}
            return performance(by, by.performFcn, parameters, t, y, EW)

    def __call__(self, progress: Progress) -> None:
        if progress.epoch and np.isfinite(progress.perf):
            self._unsaved = progress
            if time.monotonic() >= self._due:
                self._write(progress)

    def finish(self, result: Progress | None) -> None:
        last = result or self._unsaved
        if last and (last.epoch or self._to_beat is None):
            self._write(last)

    def _write(self, progress: Progress) -> None:
        net: Any = progress.resumable_net()
        if self._to_beat is not None and self._performance(net, by=net) > self._to_beat:
            if not self._has_warned:
                warn(
                    f"{self._path} holds a better network from another run, and keeps it unless this run does better. "
                    "To go on from it, train nn.load(path). To replace it, delete it first."
                )
            self._has_warned = True
        elif all(np.isfinite(part.values).all() for part in weights_and_biases(net)):
            try:
                save(net, self._path)
                if self._to_beat == math.inf:
                    warn(f"{self._path} held a network for other data, and now holds this run.")
                self._unsaved, self._to_beat, self._is_failing = None, None, False
            except OSError as error:
                if not self._is_failing:
                    warn(f"Training is unharmed, but {self._path} was not updated at epoch {progress.epoch}: {error}")
                self._is_failing = True
        self._due = time.monotonic() + self._delay
