"""`forecast`: the steps that follow a history, with their dates and a band."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, overload

import numpy as np

from nnbox.analysis.intervals import forecast_errors, forecast_half_widths, kept, some_origins
from nnbox.api.network import Network
from nnbox.api.series import (
    cut,
    extent_of,
    has_data,
    in_order_of_time,
    layer_history,
    marked,
    series_of,
    signals_of,
    steps_of,
)
from nnbox.api.verbs import copy_of
from nnbox.base.arguments import Array, check_size, omitted, whole
from nnbox.base.errors import NNBoxError, counted, warn
from nnbox.data.columns import interpolated
from nnbox.data.tables import Table, describe, is_table
from nnbox.model.feedback import shift_delays
from nnbox.model.loops import fed_back_outputs
from nnbox.model.structure import inputs_of, outputs_of, subobjects
from nnbox.model.subobjects.ports import Port
from nnbox.model.tables import columns_of, fits_as_array

if TYPE_CHECKING:
    import pandas as pd

Steps: TypeAlias = "Array | pd.Series | pd.DataFrame"


class Forecast(NamedTuple):
    y: Steps
    lower: Steps
    upper: Steps


@overload
def forecast(net: Network, t: Any = None, n: int | None = None, x: Any = None, xFuture: Any = None) -> Steps: ...
@overload
def forecast(
    net: Network,
    t: Any = None,
    n: int | None = None,
    x: Any = None,
    xFuture: Any = None,
    *,
    level: float,
    heldOut: int | None = None,
) -> Forecast: ...
def forecast(
    net: Network,
    t: Any = None,
    n: int | None = None,
    x: Any = None,
    xFuture: Any = None,
    *,
    level: float | None = None,
    heldOut: int | None = None,
) -> "Steps | Forecast":
    """The next n steps after a history, as a matrix with a column for each. No future target is needed or read.

    The network may have any wiring, and be open, closed or shifted by `removedelay`. An output that is fed back
    starts from the targets, and other states from running over the history. Column 0 is the step just after it.
    Gaps within the history are bridged by straight lines, and those at its end are forecast. A table with dates
    gives a table that continues them.

    Args:
        net: A trained network with delays.
        t: The targets so far, with a column for each step: those that are fed back, or all. None where none is.
        n: How many steps to forecast; by default, as many as `xFuture` has.
        x: The plain inputs over the same steps as `t`, where the network has any and the table `t` lacks them.
        xFuture: Those inputs over the steps to forecast.
        level: A probability, such as 0.9. The result is then `y, lower, upper`, with a band from held-out errors.
        heldOut: How many of the history's last steps the network has not trained on, to measure those errors there.
            A network from `fitSeries` keeps its own, until its weights change.

    >>> net = nn.narnet([1, 2], [])
    >>> net.divideFcn, net.trainParam.showWindow = "", False
    >>> Xs, Xi, Ai, Ts = nn.preparets(net, {}, {}, np.arange(20))
    >>> net, tr = nn.train(net, Xs, Ts, Xi, Ai)
    >>> nn.forecast(net, [5, 6, 7], 3).round(3)
    array([[ 8.,  9., 10.]])
    """
    net = copy_of(net)
    errors = None if level is None else kept(net, "deviations")  # before closing the loop changes the weights' order
    _close(net)
    ports = inputs_of(net)
    if ports and omitted(x) and is_table(t) and (isinstance(t, Table) or (t.ndim == 2 and columns_of(ports))):
        x = t  # one table holds the inputs too
    _check_arguments(net, t, x, xFuture)
    x, _, t = in_order_of_time(net, x, None, t)
    xFuture = in_order_of_time(net, xFuture, {}, {})[0]
    future = series_of(xFuture, "xFuture", ports)
    n = _steps_to_forecast(net, n, future)
    history = signals_of(net, x, None, t if fed_back_outputs(net) else None)
    length = extent_of(net, history)[0]
    (y,) = _forecasts(net, history, future, n, [length])
    if not np.isfinite(y).all():
        first = np.argmin(np.isfinite(y).all(axis=(0, 2)))
        warn(f"The forecast is not finite from step {first} on: the history or inputs hold NaN, or the loop blows up.")
    past = t if is_table(t) else x
    if level is None and heldOut is None:
        return _in_form(net, y, past, t, xFuture)
    skipped = length - _end_of_targets(net, history, length)
    if level is not None and heldOut is not None:
        errors = _errors_at_end(net, history, t, whole(heldOut, "heldOut", low=1), n + skipped)
    if level is None or not errors:
        raise NNBoxError(
            "A band needs a level and held-out errors, which only an unchanged network from nn.fitSeries keeps.",
            "Write level=0.9, heldOut=k, where the network has not trained on the last k steps of the history.",
        )
    widths = forecast_half_widths(errors, n + skipped, level)[:, skipped:, None]
    return Forecast(*(_in_form(net, y + sign * widths, past, t, xFuture) for sign in (0, -1, 1)))


def _close(net: Network) -> None:
    for output in marked(net):
        output.feedbackMode = "closed"
    if len(leads := {output.feedbackDelay for output in outputs_of(net)}) > 1:
        raise NNBoxError(f"forecast needs one feedbackDelay for all outputs, not {sorted(leads)}.")
    shift_delays(net, sum(leads))


def _check_arguments(net: Network, t: Any, x: Any, xFuture: Any) -> None:
    if omitted(t) and fed_back_outputs(net) and (marked(net) or not net.numInputs):
        raise NNBoxError("This network is fed its past targets: write nn.forecast(net, t, n).")
    if net.numInputs and not has_data(x):
        raise NNBoxError("This network has inputs: write nn.forecast(net, t, n, x=pastInputs, xFuture=futureInputs).")
    if not net.numInputs and (has_data(x) or has_data(xFuture)):
        raise NNBoxError("This network has no inputs but its own past: write nn.forecast(net, t, n).")


def _steps_to_forecast(net: Network, n: int | None, future: list[Array]) -> int:
    if omitted(n) and not future:
        raise NNBoxError("Say how many steps to forecast: nn.forecast(net, t, n).")
    known = future[0].shape[1] if future else 0
    n = known if omitted(n) else whole(n, "n")
    check_size((sum(port.size for port in outputs_of(net)), n), "The forecast", "Ask for fewer steps.")
    delays = [min(weight.delays) for weight in subobjects(net, "inputWeights")]
    if known < (needed := n - min(delays, default=n)):
        raise NNBoxError(f"Forecasting {counted(n, 'step')} needs the next {needed} inputs, but xFuture has {known}.")
    return n


def _bridged(port: Port, signal: Array) -> Array:
    return signal if "fixunknowns" in port.processFcns else interpolated(signal)


def _end_of_targets(net: Network, history: dict[Port, Array], origin: int) -> int:
    """The step at which a forecast really begins, as a gap just before its origin must be forecast too."""
    targets = [_bridged(output, history[output][:, :origin]) for output in outputs_of(net) if output in history]
    rows = [row for target in targets for row in target if not np.isnan(row).all()]
    complete = np.flatnonzero(~np.isnan(rows).any(axis=(0, 2)) if rows else [])
    return max(complete[-1] + 1, net.numInputDelays, net.numLayerDelays) if len(complete) else origin


def _forecasts(net: Network, history: dict[Port, Array], future: list[Array], n: int, origins: Any) -> list[Array]:
    """From each origin, the next n outputs as (rows, n, series). No target from that step on is read."""
    ports, ends = inputs_of(net), [_end_of_targets(net, history, origin) for origin in origins]
    signals = history | {port: np.hstack([history[port], later]) for port, later in zip(ports, future, strict=False)}
    signals = {port: _bridged(port, signal) for port, signal in signals.items()}
    known = {port: signal[:, : max(ends)] for port, signal in signals.items()}
    inputs, layers = [signals[port] for port in ports], layer_history(net, known, max(ends), extent_of(net, history)[1])
    found = []
    for origin, end in zip(origins, ends, strict=True):
        Xi, Ai = cut(inputs, end - net.numInputDelays, end), cut(layers, end - net.numLayerDelays, end)
        found.append(np.vstack(net(cut(inputs, end, origin + n), Xi, Ai).signals())[:, origin - end :])
    return found


def _errors_at_end(net: Network, history: dict[Port, Array], t: Any, count: int, n: int) -> dict[str, Array]:
    """Those of forecasts that begin within the last `count` steps of the history."""
    length, targets = extent_of(net, history)[0], series_of(t, "t", outputs_of(net))
    if not targets or count > length - max(net.numInputDelays, net.numLayerDelays, 1):
        raise NNBoxError(f"heldOut={count} needs the targets of those steps, and of enough before to fill the delays.")
    origins, ahead = some_origins(np.arange(length - count, length)), min(n or 1, (count + 1) // 2)
    wanted = np.dstack([steps_of(np.vstack(targets), origin, origin + ahead) for origin in origins])
    return forecast_errors(wanted - np.dstack(_forecasts(net, history, [], ahead, origins)), count)


def _in_form(net: Network, y: Array, past: Any, t: Any, xFuture: Any) -> Steps:
    """A table that continues the past's index, if that holds dates or the network has names. Otherwise a matrix."""
    y, columns = y.reshape(len(y), -1), columns_of(outputs_of(net))
    if not is_table(past) or fits_as_array(outputs_of(net) if past is t else inputs_of(net), past):
        return y
    import pandas as pd

    from nnbox.data.series import continued

    if not (is_dated := isinstance(past.index, pd.DatetimeIndex | pd.PeriodIndex)) and not columns:
        return y
    index = continued(past.index, y.shape[1])
    has_future_dates = is_dated and is_table(xFuture) and xFuture.index.dtype == index.dtype
    if has_future_dates and not xFuture.index[:1].equals(index[:1]):
        raise NNBoxError(
            f"xFuture begins at {xFuture.index[0]}, but the step after the history is {index[0]}.",
            "Give the inputs from that step on.",
        )
    columns = columns or (describe(t, is_target=True) if past is t else None)
    frame = columns.as_frame(y, index) if columns and columns.size == len(y) else pd.DataFrame(y.T, index)
    return frame.iloc[:, 0] if isinstance(past, pd.Series) and len(y) == 1 else frame
