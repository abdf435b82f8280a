"""Training a network that has no scaling, on data far from [-1, 1].

The trainer works on scaled data. The scaling is affine, so it is folded into the weights and biases on the way out, and
the network stays the one that its user wrote.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.params import assigned, is_default
from nnbox.data.columns import flat, inner_widths, some_columns, varying_ranges
from nnbox.functions.learning import LEARN
from nnbox.functions.performance import PERFORMANCE
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import mapminmax
from nnbox.model.initialisation import follows_ranges
from nnbox.model.structure import ports_of, weights_and_biases, weights_of
from nnbox.model.subobjects.ports import Input, Port
from nnbox.model.subobjects.weights import Weight, WeightOrBias
from nnbox.training.preparation import Coordinates
from nnbox.training.run import Run

LARGEST_INPUT = 50  # a larger one saturates weights that are drawn near 1. For targets, each trainer has its limit.
NARROWEST_INPUT = 0.01  # of the widest row
NARROWEST_TARGET = 0.2  # of any row: a narrower one is lost beside what the starting weights give
_STEP_SIZES = {"lr", "lr_schedule", "mu", "lambda", "delta", "delta0", "deltamax"}


class _Fold(NamedTuple):
    """A scaling, `gain * value + offset`, of what a weight reads or of what a layer gives."""

    weights: list[int]  # their slots
    bias: int
    gain: Array
    offset: Array
    is_input: bool
    suits_start: bool  # whether the present weights are meant for the unscaled data

    def scale(self, values: list[Array]) -> None:
        for slot in self.weights:
            values[slot] = values[slot] / self.gain.T if self.is_input else values[slot] * self.gain
        b = values[self.bias]
        values[self.bias] = b - values[self.weights[0]] @ self.offset if self.is_input else b * self.gain + self.offset

    def unscale(self, values: list[Array]) -> None:
        b = values[self.bias]
        values[self.bias] = (
            b + values[self.weights[0]] @ self.offset if self.is_input else (b - self.offset) / self.gain
        )
        for slot in self.weights:
            values[slot] = values[slot] * self.gain.T if self.is_input else values[slot] / self.gain


def scaled_coordinates(run: Run) -> Coordinates:
    """The network with a scaling at each port that lacks one and needs one."""
    plain, net = Coordinates.of(run), run.net
    ports, parts, folds = ports_of(net), weights_and_biases(net), []
    pipelines, target_ranges = [port.pipeline for port in ports], list(plain.target_ranges)
    for k, (port, signal) in enumerate(zip(ports, run.x.arrays + run.t.arrays, strict=False)):
        if port.pipeline.scales or (ranges := _awkward_ranges(run, port, flat(signal))) is None:
            continue
        step = mapminmax(ranges)
        found = _folds(run, port, parts, step.gain, step.ymin - step.gain * step.xoffset)
        if found and _has_default_steps(run) and not _has_penalty(run):
            folds += found
            pipelines[k] = Pipeline([*port.pipeline.settings, step])
            if k >= net.numInputs:
                target_ranges[k - net.numInputs] = port.pipeline.reverse(ranges)
            run.report(
                "scaled training",
                f"{port.path} has no scaling, so training mapped the values from {ranges.min():.3g} to "
                f"{ranges.max():.3g} into [-1, 1], and folded that into the weights.",
            )
    if not folds:
        return plain
    values = list(plain.values)
    for fold in folds:
        if fold.suits_start:
            fold.scale(values)
    inputs, outputs = tuple(pipelines[: net.numInputs]), tuple(pipelines[net.numInputs :])
    compiled = plain.compiled._replace(input_pipelines=inputs, output_pipelines=outputs)
    return Coordinates(compiled, values, target_ranges, partial(_unscaled, folds))


def _unscaled(folds: Sequence[_Fold], values: list[Array]) -> list[Array]:
    for fold in reversed(folds):
        fold.unscale(values)
    return values


def _has_default_steps(run: Run) -> bool:
    """An assigned rate is meant for the network's own weights. Only gradient rules are blind to what those mean."""
    if not run.trainer.update_per:
        return not _STEP_SIZES & assigned(run.net.trainParam).keys()
    return all(
        part.learnFcn and "gW" in LEARN[part.learnFcn].reads and is_default(part.learnParam, "lr")
        for part in weights_and_biases(run.net)
    )


def _has_penalty(run: Run) -> bool:
    """A penalty measures the network's own weights. On scaled ones, tr.perf would not be what `perform` gives."""
    function = PERFORMANCE[run.net.performFcn or "mse"]
    return function.is_sparse or (not run.trainer.regularises and bool(function.regularization(run.net.performParam)))


def _awkward_ranges(run: Run, port: Port, data: Array) -> Array | None:
    """The ranges to scale by, or None where the data suit the network as they are."""
    if run.is_adapting:
        usual = port.processedRange
    else:
        usual = port.pipeline.apply(some_columns(data, np.flatnonzero(run.trains)))
    if np.isinf(usual).any() or np.isnan(usual).all(axis=1).any():
        return None
    widths = np.diff(varying_ranges(usual))[inner_widths(usual) > 0]
    if isinstance(port, Input):
        largest, is_narrow = float(LARGEST_INPUT), 0 < widths.max(initial=0) < NARROWEST_INPUT
    else:
        largest, is_narrow = run.trainer.units.largest_unscaled, widths.min(initial=np.inf) < NARROWEST_TARGET
    if np.nanmax(abs(usual)) <= largest and not is_narrow:
        return None
    low, high = varying_ranges(usual if run.is_adapting else port.pipeline.apply(data)[:, run.trains]).T
    if isinstance(port, Input):  # zeros stay zeros, as the blank pixels of an image should
        reach = np.maximum(abs(low), abs(high))
        low, high = np.where((low <= 0) & (high >= 0), [-reach, reach], [low, high])
    return np.column_stack([low, high]) + np.outer(low == high, [-1, 1]) * (np.max(high - low) or 1) / 2


def _folds(run: Run, port: Port, parts: list[WeightOrBias], gain: Array, offset: Array) -> list[_Fold]:
    """How the weights take in a port's scaling. It is empty where any of them cannot."""
    is_input, folds = isinstance(port, Input), []
    readers = [weight for weight in weights_of(run.net) if weight.source is (port if is_input else port.layer)]  # type: ignore[attr-defined]
    if not is_input and (readers or port.layer.transferFcn != "purelin"):  # type: ignore[attr-defined]
        return []
    for reader in readers if is_input else [None]:
        own = [part for part in parts if part.index == (reader or port).index]
        bias, *weights = own
        is_affine = bias.layer.netInputFcn == "netsum" and all(
            getattr(w, "weightFcn", "") == "dotprod" for w in weights
        )
        if isinstance(bias, Weight) or not is_affine or not all(part.is_plain and part.learn for part in own):
            return []
        is_default_start = bias.layer.initFcn in ("", "initwb", "initnw", "initranges") and not any(
            part.initFcn for part in own
        )
        suits_start = not is_default_start or any(part.origin == "given" for part in own)
        taps = (len(reader.delays), 1) if reader else 1
        slots = [parts.index(part) for part in ([reader] if reader else weights)]
        suits_start |= follows_ranges(reader) if reader else port.is_fitted and bias.layer.initFcn == "initranges"
        folds.append(_Fold(slots, parts.index(bias), np.tile(gain, taps), np.tile(offset, taps), is_input, suits_start))
    return folds
