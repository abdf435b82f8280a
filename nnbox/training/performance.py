"""A performance function with its settings resolved: from outputs and targets to a loss, and its derivative."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, warn
from nnbox.data.cells import Cell
from nnbox.data.columns import flat, row_ranges
from nnbox.data.signals import Signals, read_error_weights, read_pair
from nnbox.data.tables import is_table, scored
from nnbox.engine.plan import pack
from nnbox.functions.performance import PERFORMANCE, sparse_penalty
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import layer_signals
from nnbox.model.structure import inputs_of, outputs_of, weights_and_biases, weights_of
from nnbox.model.tables import side_for


class Measure:
    """A performance function with its parameters, applied to one output at a time."""

    def __init__(
        self, name: str, parameters: Mapping[str, Any], net: NetworkProperties | None, t: Sequence[Array]
    ) -> None:
        if not name:
            raise NNBoxError('The network has no performance function. Set net.performFcn, such as "mse".')
        self.function = PERFORMANCE[name]
        self.regularization = self.function.regularization(parameters)
        self._keywords = self.function.keywords(parameters)
        self._scales: list[Array] = []
        # Where rows are balanced: for each output, a column that multiplies its losses.
        self.row_weights: list[Array] = []
        # Each of patternnet's logsig outputs is a choice between two classes, whatever the other rows hold.
        self._rows_apart = [
            k
            for k, port in enumerate(outputs_of(net) if net and name == "crossentropy" else ())
            if port.layer.follows_classes and port.layer.transferFcn == "logsig"
        ]
        if (normalization := parameters["normalization"]) == "none":
            return
        if name == "crossentropy":
            warn("normalization has no effect under crossentropy, whose targets are already from 0 to 1.")
            return
        spreads = [np.diff(each) for each in target_ranges(net, t)]
        widest = max(np.nanmax(spread, initial=0) for spread in spreads) or 1
        wanted = {"standard": 2, "percent": 1, "balanced": widest}[normalization]
        self._scales = [wanted / np.where(spread > 0, spread, wanted) for spread in spreads]

    def normalised(self, output: int, errors: Array) -> Array:
        """An output's errors, as performParam.normalization scales them."""
        return errors * self._scales[output] if self._scales else errors

    def error_scale(self, output: int) -> Array | None:
        """What each row's error is multiplied by before it is squared."""
        if self.row_weights:
            return np.sqrt(self.row_weights[output])
        return self._scales[output] if self._scales else None

    def _formula(self, formula: Callable[..., Array], output: int, t: Array, y: Array) -> Array:
        t, y = self.normalised(output, t), self.normalised(output, y)
        if output in self._rows_apart:
            return formula(t.reshape(1, -1), y.reshape(1, -1), **self._keywords).reshape(y.shape)
        return formula(t, y, **self._keywords)

    def losses(self, output: int, t: Array, y: Array, weights: Array | None) -> Array:
        """The loss of each element of one output. An element of weight 0 has none, even if it is NaN."""
        losses = self._formula(self.function.run, output, t, y)
        if self.row_weights:
            losses = self.row_weights[output] * losses
        return losses if weights is None else np.where(weights, losses * weights, 0)

    def loss(self, output: int, t: Array, y: Array, weights: Array | None) -> float:
        return self.losses(output, t, y, weights).sum(dtype=float)

    def slope(self, output: int, t: Array, y: Array, weights: Array | None) -> Array:
        """The derivative of `loss` in y."""
        dy = self.normalised(output, self._formula(self.function.slope, output, t, y))
        if self.row_weights:
            dy = self.row_weights[output] * dy
        return dy if weights is None else np.where(weights, dy * weights, 0)

    def growth(self, factor: float) -> float:
        """How many times steeper the loss is in the weights, for targets that are `factor` times as large."""
        with np.errstate(all="ignore"):
            usual, scaled = (
                self.function.slope(u, 2 * u, **self._keywords) * u for u in np.array([[[1.0]], [[factor]]])
            )
            growth = (scaled / usual).item()
        return growth if 0 < growth < np.inf else 1.0

    def mean_factor(self, count: float) -> float:
        """What each of `count` terms weighs in the total. The mean of none is NaN."""
        return (1 / count if count else np.nan) if self.function.is_mean else 1.0

    def penalty(self, w: Array) -> float:
        return np.sum(abs(w) ** self.function.penalty_power, dtype=float)

    def penalty_slope(self, w: Array) -> Array:
        power = self.function.penalty_power
        return power * np.sign(w) * abs(w) ** (power - 1)


def target_ranges(net: NetworkProperties | None, targets: Sequence[Array]) -> Iterable[Array]:
    """Each output's configured range, or the targets' own where there is none."""
    configured = [port.range for port in outputs_of(net)] if net else []
    for k, t in enumerate(targets):
        fits = k < len(configured) and len(configured[k]) == len(t) and np.isfinite(configured[k]).all()
        yield configured[k] if fits else row_ranges(flat(t))


def _sparse_penalty_on(net: NetworkProperties | None, parameters: Mapping[str, Any], t: Signals) -> float:
    if net is None or [port.size for port in inputs_of(net)] != [len(signal) for signal in t.arrays]:
        raise NNBoxError("msesparse needs an autoencoder, whose targets are also its inputs: nn.msesparse(net, x, y).")
    activations = layer_signals(net, Cell.from_signals(t.arrays), None, None).a.signals()
    means = [np.nanmean(flat(a), axis=1) for k, a in enumerate(activations) if not net.outputConnect[k]]
    return sparse_penalty(parameters, pack(weight.own_values for weight in weights_of(net)), pack(means))[0]


def performance(
    net: NetworkProperties | None, name: str, parameters: Mapping[str, Any], t: Any, y: Any, ew: Any
) -> float:
    """The performance of outputs y against targets t. Elements whose error is NaN are left out."""
    sizes = [port.size for port in outputs_of(net)] if net else []
    if net and is_table(t) and not hasattr(y, "iloc"):
        t = side_for(outputs_of(net), t).data
    t, y, _ = scored(t, y)
    try:
        targets, outputs = read_pair(t, y, sizes or None)
    except NNBoxError:  # some of the rows, which is as good a question as all of them
        targets, outputs = read_pair(t, y)
    error_weights = read_error_weights(ew, targets)
    measure = Measure(name, parameters, net, targets.arrays)
    total, count = 0.0, 0
    for k, pair in enumerate(zip(targets.arrays, outputs.arrays, strict=True)):
        wanted, got = (np.asarray(flat(signal), float) for signal in pair)
        weights = flat(error_weights[k]) if error_weights else np.ones(1)
        known = ~(np.isnan(wanted) | np.isnan(got) | np.isnan(weights))
        with np.errstate(all="ignore"):
            total += float(measure.loss(k, wanted, got, np.where(known, weights, 0)))
        count += int(known.sum())
    perf, ratio = total * measure.mean_factor(count), measure.regularization
    extra = _sparse_penalty_on(net, parameters, targets) if measure.function.is_sparse else 0.0
    if not ratio:
        return perf + extra
    if net is None:
        raise NNBoxError(f"regularization needs the network's weights: call nn.{name}(net, t, y).")
    penalty = sum(float(measure.penalty(part.own_values)) for part in weights_and_biases(net))
    return (1 - ratio) * perf + ratio * penalty * measure.mean_factor(net.numWeightElements) + extra
