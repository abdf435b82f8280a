"""What the stages of one call share: the network, its data, and what the safeguards have done."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.stream import Stream
from nnbox.data.signals import Signals, read_error_weights
from nnbox.model.properties import NetworkProperties
from nnbox.optim.problem import Trainer
from nnbox.training.record import Adjustment
from nnbox.training.samples import Data, stand_in_targets


@dataclass
class Run:
    """One call of `train`, `adapt`, `diagnose` or `gradient`."""

    net: NetworkProperties
    data: Data
    x: Signals
    t: Signals  # with no arrays where the network learns without targets
    trainer: Trainer
    stream: Stream
    adjust: bool = False  # whether the safeguards are on
    is_adapting: bool = False  # the data may then be any piece of a sequence, so safeguards must not measure them
    # Which target elements train and, after a division, validate and test. Each broadcasts to (rows, steps, samples).
    masks: Sequence[Array] = (np.ones((1, 1, 1), bool),)
    adjustments: list[Adjustment] = field(default_factory=list)

    @property
    def targets(self) -> Signals:
        """`t`, or without targets one row of zeros."""
        return self.t if self.t.arrays else stand_in_targets(self.x)

    @cached_property
    def error_weights(self) -> Sequence[Array] | None:
        return read_error_weights(self.data.EW, self.targets)

    @property
    def trains(self) -> Array:
        """For each column of the data, whether it is in the training set."""
        return np.broadcast_to(self.masks[0].any(axis=0), (self.targets.steps, self.targets.samples)).ravel()

    def report(self, kind: str, sentence: str) -> None:
        """Note what a safeguard did, once for each sentence."""
        if (adjustment := Adjustment(kind, sentence)) not in self.adjustments:
            self.adjustments.append(adjustment)
