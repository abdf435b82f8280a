"""Which targets train, validate and test."""

from collections.abc import Sequence

import numpy as np

from nnbox.arguments import Array
from nnbox.errors import NNBoxError, counted, warn
from nnbox.functions.division import DIVISION, Division
from nnbox.model.state import KeptDivision, NetworkState
from nnbox.stream import Stream

_FEWEST_TO_DIVIDE = 10
Extent = tuple[int, int, int]


def divided_extent(mode: str, rows: int, steps: int, samples: int) -> Extent:
    """The shape (rows, steps, samples) of the items that a divideMode counts."""
    return (
        rows if mode == "all" else 1,
        steps if mode in ("time", "sampletime", "all") else 1,
        samples if mode in ("sample", "sampletime", "all") else 1,
    )


def divide(net: NetworkState, items: int, stream: Stream) -> tuple[str, Division]:
    """The division for this run, and the name of the function that made it."""
    name = net.divideFcn if net.divideFcn and net.divideMode != "none" else "dividetrain"
    function = DIVISION[name]
    if name == "dividerand" and items < _FEWEST_TO_DIVIDE and not net.divideParam._changed_by_user():
        noun = {"sample": "sample", "time": "time step"}.get(net.divideMode, "item")
        warn(
            f"With only {counted(items, noun)} to divide, all of them train, and there is no validation or test "
            f'set. (net.divideMode is {net.divideMode!r}.) Set net.divideFcn = "dividetrain" to say so yourself.'
        )
        function = DIVISION["dividetrain"]
    parameters = function.keywords(net.divideParam)
    if function.name != "dividerand":  # the others come out the same every time
        net._division = None
        return function.name, function.run(items, stream, **parameters)
    # A new split would let the test samples of the last run train in this one.
    settings = " ".join(map(str, [name, net.divideMode, *parameters.values()]))
    if net._division is None or net._division[:2] != (items, settings):
        net._division = KeptDivision(items, settings, function.run(items, stream, **parameters))
    return name, Division(*(members.copy() for members in net._division.division))


def subset_masks(division: Division, extent: Extent) -> Sequence[Array]:
    """Each set as a boolean array of the extent. Items count through rows first, then samples, then steps."""
    if not len(division.trainInd):
        raise NNBoxError("The division leaves nothing to train on. Check net.divideParam and net.divideMode.")
    rows, steps, samples = extent
    masks = np.zeros((3, rows * steps * samples), bool)
    for mask, members in zip(masks, division, strict=True):
        mask[members] = True
    return list(masks.reshape(3, steps, samples, rows).transpose(0, 3, 1, 2))
