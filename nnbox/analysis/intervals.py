"""Prediction intervals from held-out errors (conformal prediction), and the errors that a network keeps for them."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nnbox.base.arguments import Array, number
from nnbox.base.errors import NNBoxError
from nnbox.model.properties import NetworkProperties, kept_errors, set_kept_errors
from nnbox.model.simulation import layer_signals
from nnbox.model.structure import outputs_of, ports_of, weights_and_biases, weights_of

_MOST_ORIGINS = 60  # of held-out forecasts in one stretch of a series
_MOST_SCORES = 2000  # of forecasts, that are kept for each output


def _digest(net: NetworkProperties) -> str:
    """It changes with any weight, transfer function or range. Files hold it, so its recipe must stay."""
    digest = hashlib.sha256()
    for part in weights_and_biases(net):
        digest.update(np.ascontiguousarray(part.values, "<f8").tobytes() + part.layer.transferFcn.encode())
    for port in ports_of(net):
        digest.update(np.ascontiguousarray([*port.range.ravel(), *port.processedRange.ravel()], "<f8").tobytes())
    return digest.hexdigest()


def keep(net: NetworkProperties, **errors: Any) -> None:
    """Keep held-out errors with a network, for as long as its weights stay as they are."""
    set_kept_errors(net, {"digest": _digest(net), **errors})


def kept(net: NetworkProperties, key: str) -> Mapping[str, Any] | None:
    """The errors that a network keeps, if they have this key and still hold."""
    errors = kept_errors(net)
    return errors if errors and key in errors and errors.get("digest") == _digest(net) else None


def conformal_quantile(scores: Array, level: float) -> Array:
    """For each row, the score that a new sample stays below with this probability. NaN does not count."""
    if not 0 < (level := number(level, "level")) < 1:
        raise NNBoxError(f"level is a probability between 0 and 1, not {level:g}. For 90%, write 0.9.")
    counts = np.count_nonzero(~np.isnan(scores), axis=1)
    ranks = np.ceil((counts + 1) * level - 1e-9).astype(int)
    if (ranks > counts).any():
        needed = math.ceil(level / (1 - level) - 1e-9)
        raise NNBoxError(
            f"A level of {level:g} needs {needed} held-out errors, and there are {counts.min()}. Lower it."
        )
    return np.take_along_axis(np.sort(scores, axis=1), ranks[:, None] - 1, axis=1)


def _spread(net: NetworkProperties, x: Any, shares: Array, floor: Array) -> Array:
    """The usual error, together with the deviation among a committee's members. Its last layer reads their outputs."""
    (mixing,) = (weight for weight in weights_of(net) if weight.index == outputs_of(net)[0].index)
    spreads = []
    for start in range(0, x.shape[1] or 1, 10_000):  # all layers of all samples would be large
        members = layer_signals(net, x[:, start : start + 10_000], None, None).a[mixing.source.index]
        members = members.reshape(len(shares), len(floor), -1)
        spreads.append(np.tensordot(shares, np.square(members - np.tensordot(shares, members, 1)), 1))
    return np.sqrt(floor**2 + np.hstack(spreads))


def keep_errors(net: NetworkProperties, x: Array, errors: Array, shares: Sequence[float], factor: Array) -> None:
    """Keep a committee's held-out errors, each times a factor for its row and divided by the spread at its sample."""
    floor = np.maximum(np.nanmedian(abs(errors), axis=1, keepdims=True), 1e-150)
    scores = factor * abs(errors) / _spread(net, x, np.array(shares), floor)
    keep(net, scores=scores, floor=floor, shares=np.array(shares))


def half_widths(net: NetworkProperties, x: Array, level: float = 0.9) -> Array | None:
    """Half the width of a committee's interval for each output and sample. None for any other network."""
    if not (errors := kept(net, "shares")):
        return None
    return conformal_quantile(errors["scores"], level) * _spread(net, x, errors["shares"], errors["floor"])


def some_origins(steps: Array) -> Array:
    """Those of the steps at which held-out forecasts begin: evenly spread, and not too many."""
    return steps[:: math.ceil(len(steps) / _MOST_ORIGINS)]


def forecast_errors(errors: Array, steps: int) -> dict[str, Array]:
    """What a band needs of the errors (rows x steps ahead x origins) of forecasts within so many held-out steps."""
    from scipy.optimize import isotonic_regression

    counts = np.count_nonzero(~np.isnan(errors), axis=2)
    squares = np.nansum(np.square(errors), axis=2) / np.maximum(counts, 1)
    rising = [isotonic_regression(row, weights=count + 1e-9).x for row, count in zip(squares, counts, strict=True)]
    deviations = np.sqrt(np.maximum(rising, 1e-300))
    scores = (abs(errors) / deviations[:, :, None]).reshape(len(errors), -1)
    scores = np.sort(scores)[:, :: math.ceil(scores.shape[1] / _MOST_SCORES)]
    # Errors that keep growing with the horizon are shared by neighbouring forecasts, so fewer of them are independent.
    independent = steps * np.square(deviations[:, :1] / deviations).clip(1 / np.arange(1, errors.shape[1] + 1), 1)
    return {"deviations": deviations, "scores": scores, "independent": independent}


def forecast_half_widths(errors: Mapping[str, Array], n: int, level: float) -> Array:
    """Half the width of the band for each output and step. Past the measured steps it grows as a random walk's does."""
    from scipy.special import ndtri, stdtrit

    quantile, steps = conformal_quantile(errors["scores"], level), np.arange(n)
    measured = np.minimum(steps, errors["deviations"].shape[1] - 1)
    # A deviation from few errors is itself uncertain, as in Student's t.
    doubt = stdtrit(np.maximum(errors["independent"], 2), (1 + level) / 2) / ndtri((1 + level) / 2)
    return quantile * (errors["deviations"] * doubt)[:, measured] * np.sqrt((steps + 1) / (measured + 1))
