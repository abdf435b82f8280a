"""The sizes and parts of neural network data: its signals, their elements, its time steps and its samples."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, check_size, given, number, omitted, whole, wholes
from nnbox.base.errors import NNBoxError, NNBoxIndexError
from nnbox.base.stream import stream_for
from nnbox.data.arrays import gmultiply
from nnbox.data.cells import Cell
from nnbox.data.signals import Signals, read
from nnbox.data.tables import matrices_of

_AXES = {"elements": 0, "time steps": 1, "samples": 2}


class Sizes(NamedTuple):
    N: Any
    Q: int
    TS: int
    M: int


def _read(x: Any, name: str = "x") -> Signals:
    return read(matrices_of(x)[0], name)


def nnsize(x: Any) -> Sizes:
    """`N, Q, TS, M`: the numbers of elements, samples, time steps and signals. For several signals, N is a list.

    >>> nn.nnsize(nn.nndata([2, 3], 4, 5))
    Sizes(N=[2, 3], Q=4, TS=5, M=2)
    """
    signals = _read(x)
    elements = [len(array) for array in signals.arrays]
    return Sizes(elements[0] if len(elements) == 1 else elements, signals.samples, signals.steps, len(elements))


def _size(name: str, field: str, what: str, example: int) -> Callable[[Any], Any]:
    def size(x: Any) -> Any:
        return getattr(nnsize(x), field)

    size.__name__ = size.__qualname__ = name
    size.__doc__ = f"The number of {what}, as `nnsize` gives it.\n\n>>> nn.{name}(nn.nndata(2, 4, 5))\n{example}"
    return size


numelements, numsamples = _size("numelements", "N", "elements", 2), _size("numsamples", "Q", "samples", 4)
numtimesteps, numsignals = _size("numtimesteps", "TS", "time steps", 5), _size("numsignals", "M", "signals", 1)


def _filled(rows: int, steps: int, samples: int, v: Any) -> Array:
    check_size((rows, steps * samples), "The data", "Make it in parts.")
    if omitted(v):
        return stream_for(None).rand(rows, samples, steps).transpose(0, 2, 1)
    return np.full((rows, steps, samples), v if isinstance(v, float) else number(v, "v"))


def nndata(N: Any = 1, Q: int = 1, TS: int = 1, v: float | None = None) -> Cell:
    """A Cell of TS time steps, with a signal of N[i] x Q matrices in row i. They hold v, or else random values.

    >>> nn.nndata(1, 2, 3, 0)
    1x3 cell array
      [0 0]  [0 0]  [0 0]
    """
    samples, steps = whole(given(Q, 1), "Q"), whole(given(TS, 1), "TS")
    return Cell.from_signals([_filled(rows, steps, samples, v) for rows in wholes(N, "N")], steps)


def _copied(x: Any, name: str = "x") -> Signals:
    signals = _read(x, name)
    return signals._replace(arrays=[np.array(array, float) for array in signals.arrays])


def _indices(ind: Any, count: int, what: str) -> list[int]:
    chosen = list(wholes(ind, "ind"))
    if max(chosen, default=-1) >= count:
        raise NNBoxIndexError(f"x has {count} {what}, so no number {max(chosen)}: nnbox counts from 0.")
    return chosen


def _in_form_of(x: Signals, arrays: list[Array]) -> Any:
    """Only a Cell can hold several time steps, and a matrix holds one signal."""
    steps = arrays[0].shape[1] if arrays else x.steps
    needs_cell = steps != 1 or (x.form == "matrix" and len(arrays) != 1)
    return x._replace(steps=steps, form="cell" if needs_cell else x.form).like(arrays)


def _get(x: Any, ind: Any, what: str) -> Any:
    signals, axis = _copied(x), _AXES[what]
    return _in_form_of(signals, [a.take(_indices(ind, a.shape[axis], what), axis) for a in signals.arrays])


def _set(x: Any, ind: Any, v: Any, what: str) -> Any:
    if what == "samples":
        x, v = matrices_of(x, v)
    signals, values, axis = _copied(x), _read(v, "v").arrays, _AXES[what]
    places = [(slice(None),) * axis + (_indices(ind, array.shape[axis], what),) for array in signals.arrays]
    try:
        for array, place, value in zip(signals.arrays, places, values, strict=True):
            array[place] = value
    except ValueError:
        raise NNBoxError(f"v must have the sizes of the {what} that it replaces, but has {nnsize(v)}.") from None
    return signals.like(signals.arrays)


def _cat(parts: Sequence[Any], what: str) -> Any:
    signals = [_copied(part, "Each argument") for part in parts]
    try:
        rows = zip(*(each.arrays for each in signals), strict=True)
        return _in_form_of(signals[0], [np.concatenate(row, _AXES[what]) for row in rows])
    except (ValueError, IndexError):
        found = " and ".join(str(nnsize(part)) for part in parts) or "nothing"
        raise NNBoxError(f"To join their {what}, the data must agree in every other size: got {found}.") from None


def getelements(x: Any, ind: Any) -> Any:
    """Some rows of every matrix, counted from 0.

    >>> nn.getelements([[1, 2], [3, 4]], 1)
    array([[3., 4.]])
    """
    return _get(x, ind, "elements")


def gettimesteps(x: Any, ind: Any) -> Any:
    """Some time steps, counted from 0.

    >>> nn.gettimesteps(nn.Cell([1, 2, 3]), [0, 2])
    1x2 cell array
      [1]  [3]
    """
    return _get(x, ind, "time steps")


def getsignals(x: Any, ind: Any) -> Any:
    """Some signals, counted from 0.

    >>> nn.getsignals(nn.Cell([[1, 2], [3, 4]]), 1)
    1x2 cell array
      [3]  [4]
    """
    signals = _copied(x)
    return _in_form_of(signals, [signals.arrays[k] for k in _indices(ind, len(signals.arrays), "signals")])


def setelements(x: Any, ind: Any, v: Any) -> Any:
    """A copy of x, with v in place of what `getelements` gives.

    >>> nn.setelements([[1, 2], [3, 4]], 0, [8, 9])
    array([[8., 9.],
           [3., 4.]])
    """
    return _set(x, ind, v, "elements")


def setsamples(x: Any, ind: Any, v: Any) -> Any:
    """A copy of x, with v in place of what `getsamples` gives.

    >>> nn.setsamples([1, 2, 3], [0, 2], [8, 9])
    array([[8., 2., 9.]])
    """
    return _set(x, ind, v, "samples")


def settimesteps(x: Any, ind: Any, v: Any) -> Any:
    """A copy of x, with v in place of what `gettimesteps` gives.

    >>> nn.settimesteps(nn.Cell([1, 2, 3]), [0, 2], nn.Cell([8, 9]))
    1x3 cell array
      [8]  [2]  [9]
    """
    return _set(x, ind, v, "time steps")


def setsignals(x: Any, ind: Any, v: Any) -> Any:
    """A copy of x, with v in place of what `getsignals` gives.

    >>> nn.setsignals(nn.Cell([[1, 2], [3, 4]]), 0, nn.Cell([8, 9]))
    2x2 cell array
      [8]  [9]
      [3]  [4]
    """
    signals, values = _copied(x), _copied(v, "v")
    chosen = _indices(ind, len(signals.arrays), "signals")
    if (len(values.arrays), values.steps, values.samples) != (len(chosen), signals.steps, signals.samples):
        raise NNBoxError(f"v needs a signal for each index, with the samples and steps of x, but has {nnsize(v)}.")
    for k, array in zip(chosen, values.arrays, strict=True):
        signals.arrays[k] = array
    return signals.like(signals.arrays)


def catelements(*parts: Any) -> Any:
    """The data with their matrices stacked.

    >>> nn.catelements(nn.Cell([1, 2]), nn.Cell([3, 4]))
    1x2 cell array
      [1; 3]  [2; 4]
    """
    return _cat(parts, "elements")


def cattimesteps(*parts: Any) -> Any:
    """The data one after the other in time.

    >>> nn.cattimesteps(nn.Cell([1, 2]), nn.Cell([3]))
    1x3 cell array
      [1]  [2]  [3]
    """
    return _cat(matrices_of(*parts), "time steps")


def catsignals(*parts: Any) -> Cell:
    """All signals of the data, as the rows of one Cell.

    >>> nn.catsignals(nn.Cell([1, 2]), nn.Cell([3, 4])).shape
    (2, 2)
    """
    signals = [_copied(part, "Each argument") for part in parts]
    if len(sizes := {(each.steps, each.samples) for each in signals}) != 1:
        raise NNBoxError(f"catsignals needs data with the same time steps and samples, not {sorted(sizes)}.")
    return Cell.from_signals([array for each in signals for array in each.arrays], signals[0].steps)


def extendts(x: Any, ts: int, v: float | None = None) -> Cell:
    """A series cut or extended to ts time steps. New steps hold v, or else random values.

    >>> nn.extendts(nn.Cell([1, 2]), 3, 0)
    1x3 cell array
      [1]  [2]  [0]
    """
    signals, steps = _read(x), whole(ts, "ts")
    more = max(steps - signals.steps, 0)
    rows = [np.hstack([a[:, :steps], _filled(len(a), more, signals.samples, v)]) for a in signals.arrays]
    return Cell.from_signals(rows, steps)


def tapdelay(x: Any, i: int, ts: int, delays: Any) -> Array:
    """What a delay line holds at time step ts of signal i, both counted from 0, with the first delay on top.

    >>> nn.tapdelay(nn.Cell([10, 11, 12, 13]), 0, 3, [0, 2]).T
    array([[13., 11.]])
    """
    signals = _read(x)
    (signal,) = _indices(whole(i, "i"), len(signals.arrays), "signals")
    (step,) = _indices(whole(ts, "ts"), signals.steps, "time steps")
    if not (lags := wholes(delays, "delays")) or max(lags) > step:
        raise NNBoxError(f"At time step {step}, the delays must be from 0 to {step}, not {list(lags)}.")
    return np.vstack([signals.arrays[signal][:, step - lag] for lag in lags], dtype=float)


def gnegate(x: Any) -> Any:
    """-x for a matrix or a Cell.

    >>> nn.gnegate(nn.Cell([1, -2]))
    1x2 cell array
      [-1]  [2]
    """
    return gmultiply(x, -1)


def gsqrt(x: Any) -> Any:
    """The square root of each element of a matrix or a Cell. That of a negative number is NaN.

    >>> nn.gsqrt(nn.Cell([4, 9]))
    1x2 cell array
      [2]  [3]
    """
    signals = _copied(x)
    with np.errstate(invalid="ignore"):
        return signals.like([np.sqrt(array) for array in signals.arrays])
