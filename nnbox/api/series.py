"""Time series: lining data up with a network's delays."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError, counted, warn
from nnbox.data.cells import Cell
from nnbox.data.columns import on_signal
from nnbox.data.signals import TIME_IN_ROWS, read
from nnbox.data.tables import Table, is_table, paired
from nnbox.model.configuration import future_pipeline
from nnbox.model.history import activations_over
from nnbox.model.loops import delayed_outputs, fed_back_outputs
from nnbox.model.properties import network_of
from nnbox.model.structure import inputs_of, outputs_of, ports_of
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Input, Port
from nnbox.model.tables import fits_as_array, side_for


class _Prepared(NamedTuple):
    Xs: Cell
    Xi: Cell
    Ai: Cell
    Ts: Cell


class Prepared(_Prepared):
    """`Xs, Xi, Ai, Ts`, with three more results as attributes."""

    EWs: Cell | None  # the error weights, cut as Ts is
    shift: int  # how many leading steps went to fill the delays
    steps: Array  # for each column of Ts and of the outputs, its index in the whole series

    if TYPE_CHECKING:  # Jedi cannot unpack a named tuple without this

        def __iter__(self) -> Iterator[Cell]: ...


def series_of(data: Any, name: str, ports: Sequence[Port]) -> list[Array]:
    """One array (size, steps, samples) for each port. A plain matrix is one series, with a column for each step."""
    if omitted(data) or not ports:
        return []
    return read(side_for(ports, data).data, name, [port.size for port in ports]).as_series()


def has_data(data: Any) -> bool:
    return not omitted(data) and 0 not in getattr(data, "shape", ())


def steps_of(signal: Array, start: int, stop: int, before: float = np.nan) -> Array:
    """A copy of some steps of a signal, with `before` for those before its start and NaN for those past its end."""
    steps = np.arange(start, stop)
    found = np.full((len(signal), len(steps), signal.shape[2]), np.nan)
    found[:, steps < 0] = before
    inside = signal[:, max(start, 0) : max(stop, 0)]
    found[:, max(-start, 0) :][:, : inside.shape[1]] = inside
    return found


def cut(signals: Sequence[Array], start: int, stop: int) -> Cell:
    """The same steps of several signals."""
    return Cell.from_signals([steps_of(signal, start, stop) for signal in signals], stop - start)


def marked(net: Network) -> list[Output]:
    return [output for output in outputs_of(net) if output.feedbackMode != "none"]


def _plain_inputs(net: Network) -> list[Input]:
    return [port for port in inputs_of(net) if port.feedbackOutput is None]


def _outputs_for(net: Network, Tf: Any) -> Sequence[Output]:
    """The outputs that fed-back targets stand for: the first of the likely sets whose sizes they fit."""
    if not (fed_back := fed_back_outputs(net)):
        return []
    choices = [marked(net) or fed_back, fed_back, outputs_of(net)]
    for outputs in choices:
        with suppress(NNBoxError):
            series_of(Tf, "T", outputs)
            return outputs
    return choices[0]


def in_order_of_time(net: Network, Xnf: Any, Tnf: Any, Tf: Any) -> Sequence[Any]:
    """The arguments of `preparets`, with a row for each step in any table. A lone table brings its own targets."""
    if isinstance(Xnf, Table) and Xnf.targets and omitted(Tnf) and omitted(Tf):
        Tnf, Tf = (None, Xnf) if marked(net) else (Xnf, None)
        Xnf = Xnf if _plain_inputs(net) else None
    names_targets = is_table(Xnf) and (_is_names(Tnf) or _is_names(Tf))
    if names_targets:
        Tnf, Tf = (paired(Xnf, each)[1] if _is_names(each) else each for each in (Tnf, Tf))
    sides = (Xnf, _plain_inputs(net)), (Tnf, outputs_of(net)), (Tf, outputs_of(net))
    if not any(is_table(data) and not fits_as_array(ports, data) for data, ports in sides):
        return Xnf, Tnf, Tf
    from nnbox.data.series import in_step

    Xnf, Tnf, Tf = in_step(Xnf, Tnf, Tf)
    if names_targets and not _plain_inputs(net):
        return None, Tnf, Tf
    return paired(paired(Xnf, Tnf)[0], Tf)[0], Tnf, Tf


def _is_names(targets: Any) -> bool:
    return isinstance(targets, str) or (isinstance(targets, list) and any(isinstance(each, str) for each in targets))


def signals_of(net: Network, Xnf: Any, Tnf: Any, Tf: Any) -> dict[Port, Array]:
    """The series of each port for which there is data."""
    fed_back = _outputs_for(net, Tf) if has_data(Tf) else marked(net)
    if has_data(Tnf) and not has_data(Tf) and all(output.feedbackMode == "closed" for output in fed_back):
        fed_back = []  # a closed loop may be given all its targets as plain ones
    inputs, outputs = _plain_inputs(net), [output for output in outputs_of(net) if output not in fed_back]
    # Plain targets may be left out, to simulate; everything else is needed exactly where the network has it.
    if has_data(Xnf) != bool(inputs) or has_data(Tf) != bool(fed_back) or (has_data(Tnf) and not outputs):
        names = ("X", inputs), ("T", outputs), ("Tf" if outputs else "T", fed_back)
        call = ", ".join(name if ports else "{}" for name, ports in names)
        raise NNBoxError(
            f"For this network, write nn.preparets(net, {call.removesuffix(', {}')}): the arguments are the plain "
            "inputs, the plain targets and the fed-back targets. To run on without targets, use nn.forecast."
        )
    signals: dict[Port, Array] = {}
    for data, name, ports in (Xnf, "X", inputs), (Tnf, "T", outputs), (Tf, "T", fed_back):
        signals.update(zip(ports, series_of(data, name, ports), strict=False))
    return signals


def extent_of(net: Network, signals: dict[Port, Array]) -> tuple[int, int]:
    """How many steps and series the signals have, which must agree, and be enough to fill the delays."""
    extents = sorted({array.shape[1:] for array in signals.values()})
    rows = {len(array) for array in signals.values()}
    seems_turned = len(rows) == 1 and max(rows) > max(extents)[0] and not all(port.size for port in signals)
    advice = TIME_IN_ROWS if seems_turned else "Give a column for each step."
    if len(extents) != 1:
        found = " and ".join(
            f"{'X' if isinstance(port, Input) else 'T'} has {counted(each.shape[1], 'step')} of {each.shape[2]} series"
            for port, each in signals.items()
        )
        raise NNBoxError(f"The inputs and targets must cover the same time, but {found or 'none is given'}.", advice)
    (length, samples), shift = extents[0], max(net.numInputDelays, net.numLayerDelays)
    if length < shift:
        raise NNBoxError(f"The delays alone need {shift} steps, but the series has {length}. {advice}")
    if seems_turned and max(rows) > 10 * length:
        warn(f"This series has {counted(length, 'step')} of {max(rows)} values each. {advice}")
    return length, samples


def preparets(net: Network, Xnf: Any = None, Tnf: Any = None, Tf: Any = None, EW: Any = None) -> Prepared:
    """Cut a series into `Xs, Xi, Ai, Ts` for `train` and `sim`. Its first steps fill the delays.

    The arguments are the plain inputs, the plain targets and the fed-back targets, each a Cell or a matrix with
    a column for each step. So a timedelaynet takes `(net, X, T)`, a narxnet `(net, X, {}, T)` and a narnet
    `(net, {}, {}, T)`. A closed loop takes its targets in either place, however it was wired. An output that is fed
    back starts from the first targets, and other layers from running over those steps. No later target is read.

    A table has a row for each step. It is put in the order of its dates, with NaN at the steps that it lacks.
    The targets may be names of its columns, as in `(net, frame, {}, "level")`.

    The result also has `steps`, the index in the series that each target and output stands for, `shift`, the
    number of leading steps used up, and `EWs`, the error weights.

    >>> prepared = nn.preparets(nn.narnet([1, 2]), {}, {}, [10, 11, 12, 13, 14])
    >>> Xs, Xi, Ai, Ts = prepared
    >>> nn.cell2mat(Xi), nn.cell2mat(Ts), prepared.steps
    (array([[10., 11.]]), array([[12., 13., 14.]]), array([2, 3, 4]))
    """
    signals = signals_of(net := network_of(net), *in_order_of_time(net, Xnf, Tnf, Tf))
    (length, samples), shift = extent_of(net, signals), max(net.numInputDelays, net.numLayerDelays)
    inputs = [signals[port.fed_back_output or port] for port in net.inputs]
    outputs = [output for output in outputs_of(net) if output in signals]
    layers = layer_history(net, signals, shift, samples)
    if not fed_back_outputs(net):  # a gap in the first inputs must not spoil a hidden loop for good
        layers = list(map(np.nan_to_num, layers))
    Xi, Ai = cut(inputs, shift - net.numInputDelays, shift), cut(layers, shift - net.numLayerDelays, shift)
    targets = [steps_of(signals[each], shift + each.feedbackDelay, length + each.feedbackDelay) for each in outputs]
    result = Prepared(cut(inputs, shift, length), Xi, Ai, Cell.from_signals(targets, length - shift))
    lead = outputs_of(net)[0].feedbackDelay if outputs_of(net) else 0
    result.shift, result.steps = shift, np.arange(shift, length) + lead
    result.EWs = _cut_weights(EW, length, shift, lead)
    return result


def layer_history(net: Network, signals: dict[Port, Array], steps: int, samples: int) -> list[Array]:
    """Each layer's activations over the first steps of the signals, as far as a delay reads them."""
    known = {}
    for output in filter(signals.__contains__, delayed_outputs(net)):
        end, pipeline = steps + output.feedbackDelay, output.pipeline
        past, later = steps_of(signals[output], end - steps, end), signals[output][:, end:]
        if output.feedbackMode == "none" and np.isnan(past).all():  # an output without targets is run
            continue
        if not output.is_fitted and not all(port.size for port in ports_of(net)) and later.size:
            pipeline = future_pipeline(net, output, later)
        known[output.index] = on_signal(pipeline.apply, past)
    inputs = [signals[port.fed_back_output or port][:, :steps] for port in inputs_of(net)]
    return activations_over(net, inputs, known, steps, samples)


def _cut_weights(EW: Any, length: int, shift: int, lead: int) -> Any:
    if omitted(EW):
        return None
    arrays = read(EW, "EW").as_series()
    if arrays[0].shape[1] == 1:
        return Cell.from_signals(arrays)
    if arrays[0].shape[1] != length:
        raise NNBoxError(f"EW needs one column, or one for each of the {length} steps, not {arrays[0].shape[1]}.")
    return Cell.from_signals([np.nan_to_num(steps_of(array, shift + lead, length + lead)) for array in arrays])
