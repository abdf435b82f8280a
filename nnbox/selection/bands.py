"""`interval`: where a new sample's target is likely to lie."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nnbox.analysis.intervals import conformal_quantile, half_widths
from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted, warn
from nnbox.data.columns import holds_classes
from nnbox.data.signals import read
from nnbox.data.tables import read_scored
from nnbox.model.properties import kept_errors, network_of
from nnbox.model.tables import arrays_for, inputs_for

if TYPE_CHECKING:
    import pandas as pd


class Interval(NamedTuple):
    lower: "Array | pd.DataFrame"
    upper: "Array | pd.DataFrame"


def interval(net: Network, x: Any, level: float = 0.9, *, heldOut: tuple[Any, Any] | None = None) -> Interval:
    """The limits `lower, upper` between which each sample's target lies with the probability `level`.

    They come from held-out errors. A network from `fit` keeps its own until its weights change, and its intervals
    widen where its members disagree. For any other network that fits values, pass `heldOut=(x, t)`: samples that it
    has not trained on. The limits come in the form that `net(x)` has.

    >>> net = nn.newlind([1, 2, 3], [2, 4, 6])
    >>> nn.interval(net, [[10]], 0.75, heldOut=([4, 5, 6], [8.5, 9, 12.25])).upper.round(6)
    array([[21.]])
    """
    y = (net := network_of(net))(x)
    if heldOut is None:
        inputs = read(inputs_for(net, x), "x", [port.size for port in net.inputs]).stacked()
        if (widths := half_widths(net, inputs, level)) is None:
            cause = "keeps no held-out errors of values"
            if "shares" in (kept_errors(net) or ()):
                cause = "has changed since nn.fit, so the errors that it kept no longer hold"
            raise NNBoxError(f"This network {cause}.", "Pass heldOut=(x, t), with samples that it has not trained on.")
        _warn_of_new_gaps(net, inputs)
    else:
        if not isinstance(heldOut, tuple | list) or len(heldOut) != 2:
            raise NNBoxError("heldOut takes the pair (x, t). Pass samples that the network has not trained on.")
        t, found, _ = read_scored(arrays_for(net, *heldOut)[1], net(inputs_for(net, heldOut[0])))
        if holds_classes([t[:, None]]):
            raise NNBoxError(
                "Intervals are for values, and these targets are classes. Read the outputs as probabilities."
            )
        widths = conformal_quantile(abs(t - found), level)
    if hasattr(y, "iloc"):
        widths = np.broadcast_to(widths.T if y.ndim == 2 else widths.ravel(), y.shape)
        return Interval(y - widths, y + widths)
    outputs = read(y, "y", [port.size for port in net.outputs[:]])
    widths = np.broadcast_to(widths, outputs.stacked().shape).reshape(-1, outputs.steps, outputs.samples)
    parts = list(zip(outputs.arrays, np.split(widths, np.cumsum([len(a) for a in outputs.arrays])[:-1]), strict=True))
    return Interval(*(outputs.like([signal + sign * width for signal, width in parts]) for sign in (-1, 1)))


def _warn_of_new_gaps(net: Network, x: Array) -> None:
    complete_rows = net.input.pipeline.settings[0].known  # as the committee's fixunknowns found them
    if count := np.isnan(x[complete_rows]).any(axis=0).sum():
        warn(
            f"In {counted(count, 'sample')}, the mean fills a gap in an input that had none in training, so the "
            "interval there is too narrow.",
            "Give the missing values, or fit on data that has such gaps too.",
            "missing values",
        )
