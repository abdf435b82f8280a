"""Networks from elsewhere, which the app scores beside its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import nnbox as nn
from nnbox.apps.data import Data, Pixels
from nnbox.apps.jobs import JOBS
from nnbox.apps.jobs.supervised import check_sizes, outputs
from nnbox.apps.runs import Run
from nnbox.base.errors import NNBoxError
from nnbox.model.structure import inputs_of
from nnbox.model.tables import names_of
from nnbox.training.record import masks_of

_MOST_TRIED = 500  # digits, to find how a network wants them stored


@dataclass(eq=False)
class Guest:
    """A network that was passed in or uploaded. `home` is the data that came with it, which its record divides.

    `order` is that of the pixels that it was trained on, where no data came with it to tell.
    """

    name: str
    net: nn.Network
    tr: Any = None
    home: Data | None = None
    order: str | None = None

    def run_on(self, data: Data) -> Run:
        """The network's scores on this data. Digits are first stored as it expects them."""
        if not all(part.size for part in (*self.net.inputs, *self.net.layers)):
            raise NNBoxError(f"{self.name} has no sizes yet, so it cannot be compared. Train it first.")
        try:
            run = JOBS[data.job].run(self.name, self.net, self._suited(data), self.tr, given=data)
            if self.tr and data is self.home and len(data.t):
                masks = masks_of(self.tr, run.simulate(data).t.shape)
                run.split = {name: np.flatnonzero(mask.any(axis=0)) for name, mask in masks.items()}
            run.evaluate()
            run.test_on(run.data.further)
        except NNBoxError as error:
            cause = f"{self.name} cannot be compared on {data.name}. {error.cause}"
            raise NNBoxError(cause, error.fix, error.kind) from None
        return run

    def _suited(self, data: Data) -> Data:
        """The data with its pixels stored as the network expects them."""
        names, own = names_of(inputs_of(self.net)), data.inputs.row_names
        if names and names != own and sorted(names) == sorted(own):
            raise NNBoxError(f"It takes the inputs in another order: {', '.join(names)}. Arrange the file so.")
        if not data.is_digits or data is self.home:
            return data
        if self.home and self.home.is_digits:
            return data.with_pixels(self.home.pixels)
        check_sizes(self.net, len(data.x), len(data.t))
        some, own_pixels = np.s_[:, :: data.samples // _MOST_TRIED + 1], data.pixels

        def error(pixels: Pixels) -> float:
            return nn.confusion(data.t[some], outputs(self.net, own_pixels.converted(data.x[some], pixels))).c

        # A network keeps the range of its training data, but not which end of that was the paper.
        ends = np.concatenate([port.range.ravel() for port in self.net.inputs])
        levels = [own_pixels[1:], (0, 1), (0, 255), (-1, 1)]
        if np.isfinite(ends).all() and np.ptp(ends):
            levels = [(ends.min(), ends.max()), (ends.max(), ends.min()), own_pixels[1:]]
        candidates = [Pixels(order, *each) for order in self.order or "CF" for each in levels]
        return data.with_pixels(min(candidates, key=error))


def guests_in(path: Path) -> list[Guest]:
    """The networks in a file from nn.save or from MATLAB."""
    if path.suffix.lower() == ".mat":
        found = {f"{path.name}: {name}": value for name, value in nn.loadmat(path).items()}
    else:
        found = {path.name: nn.load(path)}
    if guests := [Guest(name, value) for name, value in found.items() if isinstance(value, nn.Network)]:
        return guests
    raise NNBoxError(f"{path.name} holds no network that can be read. Data belongs on the Data tab.")
