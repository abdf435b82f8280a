"""Many wide inputs, such as images, whose scaling would outlast the first layer. Its weights are scaled instead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnbox.base.arguments import Array
from nnbox.engine.plan import Plan
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import PROCESSING

_FEWEST_ROWS, _FEWEST_COLUMNS = 64, 1000
_MOST_NEURONS = 128  # beside the product of more, the scaling hardly counts
_LEAST_KEPT = 0.75  # of the rows, as the product also runs over those that are removed
_LARGEST_OFFSET = 100  # a larger one would cancel against the product, and cost digits


@dataclass(frozen=True)
class ScaledInputs:
    """Stands in for `pipeline.apply(raw)`, which is `gain * raw[rows] + offset`, in dotprod's product `W @ P`."""

    pipeline: Pipeline
    rows: Array
    gain: Array
    offset: Array
    raw: Any = None

    __array_ufunc__ = None  # so that numpy leaves the product to __rmatmul__

    def apply(self, raw: Array) -> "ScaledInputs":
        return replace(self, raw=raw)

    def __rmatmul__(self, W: Array) -> Array:
        scaled = np.zeros((len(self.raw), len(W)))
        scaled[self.rows] = W.T * self.gain
        product = scaled.T @ self.raw + W @ self.offset
        # A NaN in a row that is removed must not reach the outputs.
        return product if np.isfinite(product).all() else W @ self.pipeline.apply(self.raw)


def scaled_where_quicker(
    plan: Plan, pipelines: Sequence[Pipeline], sizes: Sequence[int], columns: int
) -> Sequence[Any]:
    """Each input's pipeline, or its ScaledInputs, which serve the forward pass alone."""
    if columns < _FEWEST_COLUMNS or plan.input_delay or not plan.only_multiplies_inputs:
        return pipelines
    if sum(layer.size for layer in plan.layers for link in layer.links if link.tap is not None) > _MOST_NEURONS:
        return pipelines
    return list(map(_scaled_inputs, pipelines, sizes))


def _scaled_inputs(pipeline: Pipeline, size: int) -> Pipeline | ScaledInputs:
    steps = [PROCESSING[each.name] for each in pipeline.settings if not each.no_change]
    if size < _FEWEST_ROWS or not steps or any(step.mixes_rows or step.fills_unknowns for step in steps):
        return pipeline
    far = 2.0**200  # as in affine_terms, whose whole matrix is not needed
    with np.errstate(all="ignore"):
        offset, ones, numbers = np.hsplit(pipeline.apply(far * np.c_[np.zeros(size), np.ones(size), :size]), 3)
        rows = np.rint((numbers - offset) / (ones - offset))[:, 0]
    if len(rows) < _LEAST_KEPT * size or not (np.diff(rows) > 0).all() or abs(offset).max() > _LARGEST_OFFSET:
        return pipeline
    return ScaledInputs(pipeline, rows.astype(int), (ones - offset) / far, offset)
