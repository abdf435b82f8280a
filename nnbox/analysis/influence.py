"""How much each input matters to a network, and in what way, found by changing it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnbox.analysis.derivatives import static_inputs
from nnbox.analysis.intervals import half_widths
from nnbox.base.arguments import Array, whole
from nnbox.base.errors import NNBoxError
from nnbox.base.stream import Stream
from nnbox.data.columns import flat
from nnbox.engine.blocks import even_parts
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import simulate
from nnbox.training.performance import performance
from nnbox.training.samples import Data, read_data

_MOST_REPEATS = 1000
_POINTS = 61  # along a profile
_EXAMPLES = 30  # samples that get a profile of their own


def permutation_importance(
    net: NetworkProperties, data: Data, repeats: Any, stream: Stream, groups: Sequence[range] | None = None
) -> Array:
    """For each input row, or each group of them, the mean rise in the performance when it is shuffled."""
    repeats, x = whole(repeats, "repeats", 1, _MOST_REPEATS), read_data(net, data)[0]
    if x.steps * x.samples < 2:
        raise NNBoxError("importance shuffles each input among the samples, so it needs several, one in each column.")
    arrays = [np.array(signal, float, order="C") for signal in x.arrays]

    def measured() -> float:
        y = simulate(net, x.like(arrays), data.Xi, data.Ai, states=False)
        return performance(net, net.performFcn, net.performParam, data.t, y, data.EW)

    if np.isnan(unshuffled := measured()):
        raise NNBoxError("Every sample has NaN in its inputs or targets, so there is nothing to measure.")
    rows = [row for signal in arrays for row in flat(signal)]
    blocks = [[row] for row in rows] if groups is None else [[rows[k] for k in group] for group in groups]
    rises = np.zeros((len(blocks), repeats))
    for rise, block in zip(rises, blocks, strict=True):
        known = ~np.isnan(block[0])  # NaN stays where it is, so that the same samples count
        values = np.array([row[known] for row in block])
        if (values != values[:, :1]).any():
            for k in range(repeats):
                _fill(block, known, values[:, stream.randperm(values.shape[1])])
                rise[k] = measured() - unshuffled
            _fill(block, known, values)
    return rises.mean(axis=1)


def _fill(rows: list[Array], columns: Array, values: Array) -> None:
    for row, new in zip(rows, values, strict=True):
        row[columns] = new


class Profile(NamedTuple):
    """The outputs while one input runs over its range, or through its levels, which are numbered from 0."""

    values: Array
    typical: Array  # outputs x values, with the other inputs at their medians or their most common levels
    examples: Array  # outputs x some samples x values, with the other inputs as in each sample
    band: Array | None  # half the width of the interval around `typical`, for a network from `fit`


def profiles(net: NetworkProperties, x: Any, groups: Sequence[range], chosen: Sequence[int]) -> list[Profile]:
    """`groups` has the rows of each input: one, or one for each level."""
    data = np.vstack(static_inputs(net, x, "plotprofile"))
    if not data.size or not np.isfinite(data).any(axis=1).all():
        raise NNBoxError("plotprofile needs a known value in every row of x. Give the data that was trained on.")
    known = np.where(np.isfinite(data), data, np.nan)
    examples = [part.start for part in even_parts(data.shape[1], math.ceil(data.shape[1] / _EXAMPLES))]
    starts = np.column_stack([np.nanmedian(known, axis=1), known[:, examples]])
    for rows in groups:
        if len(rows) > 1:
            starts[rows, 0] = np.arange(len(rows)) == np.nansum(known[rows], axis=1).argmax()
    found = []
    for rows in (groups[k] for k in chosen):
        is_text = len(rows) > 1
        values = (
            np.arange(len(rows)) if is_text else np.linspace(np.nanmin(known[rows]), np.nanmax(known[rows]), _POINTS)
        )
        swept = starts.repeat(len(values), axis=1)
        swept[rows] = np.tile(np.eye(len(rows)) if is_text else values, starts.shape[1])
        y = simulate(net, swept, None, None, states=False).reshape(-1, starts.shape[1], len(values))
        found.append(Profile(values, y[:, 0], y[:, 1:], half_widths(net, swept[:, : len(values)])))
    return found
