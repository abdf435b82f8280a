"""Users' data in its one canonical form: an array (size, steps, samples) for each signal.

Nothing is copied or converted here, so a memory-mapped or integer array stays one until a block of it is used.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, is_flat, numeric, omitted
from nnbox.base.errors import NNBoxError, counted, dims, warn
from nnbox.data.cells import Cell

Form = Literal["matrix", "list", "cell"]

_ONE_FOR_EACH = "Give one matrix for each, as in [x1, x2], or one row of a Cell for each."
TIME_IN_ROWS = "If time runs down the rows, transpose the series, or convert it with nn.tonndata(x, False, False)."


class Signals(NamedTuple):
    """Several signals over the same time steps and samples, and the form in which the user gave them."""

    arrays: list[Array]
    steps: int
    samples: int
    form: Form

    def like(self, arrays: Sequence[Array]) -> Any:
        """Other signals, in the form in which the user gave these: a matrix, a list or a Cell."""
        if self.form == "cell":
            return Cell.from_signals(arrays, self.steps)
        if self.form == "list":
            return [array[:, 0] for array in arrays]
        return arrays[0][:, 0] if len(arrays) == 1 else np.vstack([array[:, 0] for array in arrays])

    def as_series(self) -> list[Array]:
        """The arrays, where the columns of a plain matrix are the time steps of one series."""
        return self.arrays if self.form == "cell" else [array.transpose(0, 2, 1) for array in self.arrays]

    def stacked(self) -> Array:
        """One float64 matrix: signals stacked by rows, time steps side by side."""
        joined = self.arrays[0] if len(self.arrays) == 1 else np.concatenate(self.arrays)
        return joined.reshape(len(joined), self.steps * self.samples).astype(float, copy=False)


def read(data: Any, name: str, sizes: Sequence[int] | None = None) -> Signals:
    """Read a matrix, a list of matrices or a Cell.

    `sizes` gives the rows that each signal should have, with 0 for not yet known. It settles what a 1-D array
    and a stacked matrix mean, and data that does not fit it is refused.
    """
    if isinstance(data, list | tuple) and data and all(isinstance(row, Cell) for row in data):
        data = Cell.from_signals([array for row in data for array in row.signals(name)])
    form: Form
    if isinstance(data, Cell):
        form, arrays = "cell", data.signals(name)
    elif _is_list_of_signals(data, sizes):
        known = sizes if sizes and len(sizes) == len(data) else [0] * len(data)
        form, arrays = "list", [_signal(part, f"{name}[{k}]", known[k]) for k, part in enumerate(data)]
    else:
        form, arrays = "matrix", [_signal(data, name, sum(sizes) if sizes and all(sizes) else 0)]
    if sizes is not None:
        arrays = _fitted(arrays, name, sizes, form)
    if len(arrays) > 1 and len({array.shape[1:] for array in arrays}) > 1:
        shapes = " and ".join(f"{dims(a.shape[::2])} for {counted(a.shape[1], 'step')}" for a in arrays)
        raise NNBoxError(f"The parts of {name} need the same number of samples and time steps, not {shapes}.")
    if not arrays:
        return Signals([], data.shape[1] if form == "cell" else 1, 1, form)
    return Signals(arrays, arrays[0].shape[1], arrays[0].shape[2], form)


def _is_list_of_signals(data: Any, sizes: Sequence[int] | None) -> bool:
    if not isinstance(data, list | tuple) or not data:
        return False
    if isinstance(data[-1], Mapping):
        raise NNBoxError("This data is a pair with its settings. Write `xn, settings = nn.mapminmax(x)`, and pass xn.")
    if _depth(data[0]) == 2 or _depth(data[-1]) == 2:
        return True
    # Flat rows are one matrix, unless there is one for each signal and they are arrays or do not stack.
    if not sizes or len(sizes) == 1 or len(data) != len(sizes):
        return False
    return sum(sizes) != len(sizes) or isinstance(data[0], np.ndarray)


def _depth(value: Any) -> int:
    if isinstance(value, list | tuple):
        return 1 + (_depth(value[0]) if value else 0)
    return getattr(value, "ndim", 0)


def _signal(data: Any, name: str, size: int) -> Array:
    is_lazy = hasattr(data, "__dask_graph__")  # and stays so
    array = data if is_lazy else numeric(data, name)
    if is_lazy and np.isnan(array.size):
        raise NNBoxError(f"{name} is a Dask array of unknown length. Call its compute_chunk_sizes() first.")
    if array.ndim == 2:
        return array[:, None]
    if array.ndim > 2:
        raise NNBoxError(
            f"{name} must be a matrix with one sample per column, not a {dims(array.shape)} array. "
            "nn.images2columns unfolds images, and nn.Cell holds time steps."
        )
    return array.reshape(-1, 1, 1) if array.size == size > 1 else array.reshape(1, 1, -1)


def _fitted(arrays: list[Array], name: str, sizes: Sequence[int], form: Form) -> list[Array]:
    if len(arrays) == 1 and len(sizes) != 1:
        if all(sizes):
            if len(arrays[0]) in np.cumsum(sizes[:-1]) and arrays[0].shape[2] != sum(sizes):
                found = f"{name} has {counted(len(arrays[0]), 'row')}, but the network expects {sum(sizes)}"
                raise NNBoxError(f"{found}, as {' + '.join(map(str, sizes))}. {_missing(name)}")
            _check_rows(arrays[0], name, sum(sizes), form)
            return [arrays[0][end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        if len(arrays[0]) == len(sizes):
            arrays = [row[None] for row in arrays[0]]
    if len(arrays) != len(sizes):
        fix = _missing(name) if len(arrays) < len(sizes) else f"{_ONE_FOR_EACH} For time steps, use nn.con2seq."
        raise NNBoxError(f"{name} holds {counted(len(arrays), 'signal')}, but the network has {len(sizes)}. {fix}")
    for k, size in enumerate(sizes):
        if size and len(arrays[k]) != size:
            if form == "cell" and arrays[k].shape[::2] == (1, size):  # 1-D entries, each one sample
                arrays[k] = arrays[k].transpose(2, 1, 0)
            _check_rows(arrays[k], name if len(sizes) == 1 else f"{name}[{k}]", size, form)
    return arrays


def _missing(name: str) -> str:
    if name in ("t", "T"):
        return "A target is missing. Give one matrix for each output, as in [t1, t2], or one row of a Cell for each."
    if name == "x":
        return (
            f"An input is missing. {_ONE_FOR_EACH} In an open loop the past targets are an input too: "
            "nn.preparets adds them, and nn.forecast runs on where there are none."
        )
    return _ONE_FOR_EACH


def _check_rows(array: Array, name: str, size: int, form: Form) -> None:
    rows, _, columns = array.shape
    if rows == size:
        return
    if columns == size and form != "cell":
        fix = f"nnbox takes one sample per column, and these look like samples in rows: pass {name}.T."
    elif form == "cell" and columns == 1 and array.shape[1] == size < rows:
        fix = TIME_IN_ROWS
    elif form == "cell" and columns == 1 == size:
        fix = "For several series, each time step is a row with a column for each, such as v[None] for a flat v."
    elif rows == 1 and name.startswith(("t", "T")):
        fix = "If these are class numbers, make one-hot targets with nn.ind2vec."
    elif form == "cell" and name == "x":
        fix = "nn.preparets arranges a series for a network, with the fed-back targets that an open loop needs."
    else:
        fix = "Give data with one sample per column, or fit the network to this data with nn.configure."
    raise NNBoxError(f"{name} is {rows}x{columns}, but the network expects {counted(size, 'row')}. {fix}")


def check_paired(x: Signals, t: Signals, names: tuple[str, str] = ("x", "t")) -> None:
    """Refuse two sets of signals that do not cover the same samples and time steps."""
    if (x.steps, x.samples) == (t.steps, t.samples):
        return
    if x.steps != t.steps:
        raise NNBoxError(
            f"{names[0]} has {counted(x.steps, 'time step')} but {names[1]} has {t.steps}. Give both as "
            "sequences of the same length (see nn.con2seq and nn.preparets), or both as matrices."
        )
    x_rows, t_rows = len(x.arrays[0]), len(t.arrays[0])
    flips = {(x_rows, t_rows): names, (x_rows, t.samples): names[:1], (x.samples, t_rows): names[1:]}
    fitting = [(a, flipped) for (a, b), flipped in flips.items() if a == b > 1]
    fix = "Each needs one column per sample."
    if fitting:
        fix += f" These look like samples in rows: pass {' and '.join(f'{n}.T' for n in max(fitting)[1])}."
    raise NNBoxError(
        f"{names[0]} is {x_rows}x{x.samples} and {names[1]} is {t_rows}x{t.samples}, "
        f"so their numbers of samples differ. {fix}"
    )


def read_pair(t: Any, y: Any, sizes: Sequence[int] | None = None) -> tuple[Signals, Signals]:
    """Targets and outputs, which must have one shape. It warns of samples whose output is NaN."""
    if sizes is None and is_flat(y) and not is_flat(t):
        column = read(t, "t")
        sizes = [len(y)] if [array.shape for array in column.arrays] == [(len(y), 1, 1)] else None
    outputs = read(y, "y", sizes)
    try:
        targets = read(t, "t", [len(array) for array in outputs.arrays])
    except NNBoxError:
        given = read(t, "t").arrays
        fix = "nn.ind2vec makes one-hot targets from class numbers."
        raise NNBoxError(
            f"t is {_extent(given)} but y is {_extent(outputs.arrays)}. They need the same shape, "
            f"with one sample per column. {_missing('t') if len(given) < len(outputs.arrays) else fix}"
        ) from None
    check_paired(targets, outputs, ("t", "y"))
    _count_unanswered(targets, outputs)
    return targets, outputs


def _count_unanswered(targets: Signals, outputs: Signals) -> None:
    """A NaN target is a mask, but a NaN output is a failure, and leaving it out flatters the score."""
    if not any(np.isnan(y).any() for y in outputs.arrays):
        return
    known = ~np.isnan(targets.stacked())
    if unanswered := int((known & np.isnan(outputs.stacked())).any(axis=0).sum()):
        warn(
            f"{unanswered:,} of {int(known.any(axis=0).sum()):,} samples have a known target but a NaN output, which "
            "is left out. Look for NaN in the inputs or the weights. To skip values on purpose, make their targets NaN."
        )


def read_error_weights(ew: Any, targets: Signals) -> list[Array] | None:
    """Error weights, one array for each target, each broadcast to its target's shape."""
    if omitted(ew):
        return None
    sizes = [len(array) for array in targets.arrays]
    if isinstance(ew, Cell):
        arrays = ew.signals("ew")
    else:
        is_list = isinstance(ew, list | tuple) and (len(ew) == len(sizes) > 1 or _depth(ew[0]) == 2)
        if is_list and not _depth(ew[0]) and len(ew) == targets.samples:  # as many numbers as samples are a row
            is_list = False
        arrays = [_error_weights(part, targets) for part in (ew if is_list else [ew])]
    if len(arrays) == 1 < len(sizes):
        stacked = len(arrays[0]) == sum(sizes)
        arrays = _fitted(arrays, "ew", sizes, "matrix") if stacked else arrays * len(sizes)
    try:
        spread = [np.broadcast_to(w, t.shape) for w, t in zip(arrays, targets.arrays, strict=True)]
    except ValueError:
        raise NNBoxError(
            f"The error weights ew ({_extent(arrays)}) do not fit the targets ({_extent(targets.arrays)}). "
            "Each dimension must match the targets' or be 1."
        ) from None
    if any(((array < 0) | np.isinf(array)).any() for array in arrays):
        raise NNBoxError("The error weights ew must be finite and at least 0.")
    return spread


def _error_weights(ew: Any, targets: Signals) -> Array:
    """A flat list runs along the samples, or else the time steps, or else the elements: whichever it fits."""
    array = _signal(ew, "ew", 0)
    if _depth(ew) != 1 or array.size in (1, targets.samples):
        return array
    return array.transpose((0, 2, 1) if targets.samples == 1 and array.size == targets.steps else (2, 1, 0))


def _extent(arrays: Sequence[Array]) -> str:
    return " and ".join(
        f"{dims(a.shape[::2])} for {a.shape[1]} steps" if a.shape[1] > 1 else dims(a.shape[::2]) for a in arrays
    )
