"""Keeping a configured network's processing, and its blank weights, in line with the data that it is given."""

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted
from nnbox.data.columns import flat, inner_widths, row_ranges, some_columns
from nnbox.model.configuration import weights_behind
from nnbox.model.initialisation import wake_zero_layers
from nnbox.model.loops import delayed_outputs
from nnbox.model.refitting import can_restore_rows, refit, restore_rows, revived_rows
from nnbox.model.structure import ports_of
from nnbox.model.subobjects.ports import Input, Port
from nnbox.training.run import Run

SQUEEZED = 10  # a fitted range this many times as wide as the training data leaves them little room
FAR = 0.5  # a value this many widths outside the fitted range is far
MANY_FAR = 1 / 3  # the share of far values in a row from which its scaling is for other data


def refit_stale_scaling(run: Run) -> None:
    """Fit a scaling again that is for other data, or that a wild held-out value has set."""
    for port, signal in zip(ports_of(run.net), run.x.arrays + run.t.arrays, strict=False):
        if not port.pipeline.scales or port in delayed_outputs(run.net):  # Ai is in the old scale
            continue
        data, (low, high) = flat(signal), np.hsplit(port.range, 2)
        usual, width = some_columns(data, np.flatnonzero(run.trains)), np.where(high > low, high - low, np.nan)
        with np.errstate(invalid="ignore"):
            is_far = (np.mean(np.maximum(low - usual, usual - high) > FAR * width, axis=1) > MANY_FAR).any()
        inner = inner_widths(usual)
        suspects = np.flatnonzero((inner > 0) & (width[:, 0] > SQUEEZED * inner) & np.isfinite(width[:, 0]))
        rows = np.asarray(data[suspects], float)
        low, high = np.hsplit(row_ranges(rows[:, run.trains]), 2)
        is_squeezed = width[suspects] > SQUEEZED * (high - low)
        if not (is_far or is_squeezed.any()) or _holds_work(run, port):
            continue
        is_wild = np.maximum(high - rows, rows - low) > SQUEEZED * (high - low)
        if is_wild.any():
            data = np.array(data, float)
            data[suspects] = np.where(is_wild, (low + high) / 2, rows)
            row, column = np.argwhere(is_wild)[0]
            run.report(
                "wild value",
                f"The held-out value {rows[row, column]:g}, in row {suspects[row]} and column {column} of the data for "
                f"{port.path}, lies far outside the training data, so it does not set the scale.",
            )
        else:
            run.report("scaling refitted", f"{port.path} was scaled for other data, so it is now fitted to these.")
        refit(run.net, port, data.reshape(signal.shape), run.stream)


def _holds_work(run: Run, port: Port) -> bool:
    """Whether a new scaling would change what trained, assigned, frozen or tied weights or plain wires compute."""
    return any(
        weight.is_tied or weight.rows_lost is not None or weight.origin == "given" or weight.has_frozen_values
        for weight in weights_behind(run.net, port)
    )


def restore_constant_rows(run: Run) -> None:
    """Bring back the rows that were removed as constant and now vary, with weights that change no output."""
    for port, signal in zip(ports_of(run.net), run.x.arrays + run.t.arrays, strict=False):
        if port.pipeline.constant_remover is None or not len(rows := revived_rows(port, flat(signal))):
            continue
        found = f"These data vary in {counted(len(rows), 'row')} of {port.path} that had been removed as constant"
        if not can_restore_rows(port):
            raise NNBoxError(
                f"{found}, which its other processing or its wiring cannot take in.",
                "Start again with net = nn.configure(net, x, t).",
            )
        is_piece = run.is_adapting and isinstance(port, Input)
        restore_rows(run.net, port, rows, _around_the_constants(port) if is_piece else flat(signal))
        run.report("rows restored", f"{found}, first row {rows[0]}. They are now used, and what was learnt is kept.")


def _around_the_constants(port: Port) -> Array:
    """Ranges as wide as the widest fitted one. A constant is scaled to 0, so it is no matter when its row returns."""
    return port.range.mean(axis=1, keepdims=True) + np.diff(port.range).max() * np.array([-0.5, 0.5])


def draw_blank_layers(run: Run) -> None:
    """Draw the weights of hidden layers that were left at 0, where no gradient could reach them."""
    if layers := wake_zero_layers(run.net, run.stream):
        labels = ", ".join(layer.label for layer in layers)
        run.report("weights drawn", f"All weights into and out of {labels} were 0, so they were drawn as by nn.init.")
