"""Processing functions: fitted to data once, then applied to inputs and reversed on outputs, row by row.

Each is one `@processing` definition. `nn.name(x)`, networks, files and exports all work from that record.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, numeric, switch
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Struct
from nnbox.base.registry import Fraction, Function, Indices, NonNegative, Registry
from nnbox.data.columns import varying_ranges

Map = Callable[[Array], Array]
_ROUNDING_IN_A_TOTAL = 1e-5  # of the rows' deviations; enough for data that once was in single precision


class Formulas(NamedTuple):
    """A fitted processing function, on matrices with one sample per column.

    All three are needed. `reverse` must be affine, as training takes its slope to be the same everywhere.
    The exports trace `apply` and `reverse`, so write them as whole-array numpy, with no `if` on the data.
    """

    apply: Map
    reverse: Map
    # Takes a derivative in the raw rows to one in the processed rows: where reverse(y) is A @ y + c, it is A.T @ d.
    pullback: Map


class MatlabFields(NamedTuple):
    """The settings that MATLAB saves for a processing function, by type, each as names with spaces between."""

    numbers: str = ""
    columns: str = ""
    matrices: str = ""
    indices: str = ""
    # complete(settings, note) gives the settings that older releases did not save. `note` takes a warning.
    complete: Callable[[Struct, Callable[[str], None]], dict[str, Any]] = lambda settings, note: {}


@dataclass(frozen=True, eq=False)
class Processing(Function):
    """`run(x)` fits the settings: `name`, `xrows`, `yrows`, `no_change`, and whatever its formulas need.

    `xrows` and `yrows` count the rows before and after. `no_change` is True where the step, as fitted to these data,
    leaves them as they are. It is then skipped.
    """

    formulas: Callable[[Struct], Formulas]
    # Whether the shapes of the settings agree with xrows and yrows. It is called on settings that come from a file.
    check: Callable[[Struct], bool]
    # Whether each row's smallest and largest value are all that fitting needs.
    fits_on_range: bool = False
    scales: bool = False  # it changes the units of each row, by settings that are columns with a value for each
    mixes_rows: bool = False  # a processed row depends on several raw ones
    fills_unknowns: bool = False  # it replaces NaN, so its `apply` is not affine
    # Leave this out for a step that MATLAB does not have.
    matlab: MatlabFields = field(default_factory=MatlabFields)

    def accepts(self, settings: Struct, rows: int) -> bool:
        """Whether settings from a file agree with each other and with the rows that reach them.

        Running the formulas would not show that: numpy broadcasts many wrong shapes into wrong numbers.
        """
        if settings.xrows != rows or not isinstance(settings.yrows, int):
            return False
        if switch(settings.no_change, "no_change") and settings.yrows != rows:
            return False
        return bool(self.check(settings))


PROCESSING = Registry[Processing]("process")


def processing(**fields: Any) -> Callable[[Callable[..., Struct]], Callable[..., Struct]]:
    """Register the function that fits the settings, with the other fields of its `Processing` record."""

    def define(fit: Callable[..., Struct]) -> Callable[..., Struct]:
        PROCESSING.add(Processing(fit, **fields))
        return fit

    return define


def _column(values: Any) -> Array:
    return np.asarray(values, dtype=float).reshape(-1, 1)


def _known_mean(x: Array, lost_degrees: int = 0) -> Array:
    """Each row's mean without its NaN, or 0. np.nanmean would warn of a row that has no known value."""
    known = _column((~np.isnan(x)).sum(axis=1))
    return np.nan_to_num(_column(np.nansum(x, axis=1, dtype=float)) / np.maximum(known - lost_degrees, 1))


def _have_shape(s: Struct, shape: tuple[int, int], *names: str) -> bool:
    return all(isinstance(s[name], np.ndarray) and numeric(s[name], name).shape == shape for name in names)


def _share_the_rows(s: Struct, first: Array, second: Array) -> bool:
    both = np.concatenate([first, second])
    return both.dtype.kind == "i" and np.array_equal(np.sort(both), np.arange(s.xrows))


def _scaling(xoffset: Array, gain: Array, yoffset: float) -> Formulas:
    return Formulas(
        apply=lambda x: (x - xoffset) * gain + yoffset,
        reverse=lambda y: (y - yoffset) / gain + xoffset,
        pullback=lambda d: d / gain,
    )


def _check_scaling(s: Struct, yoffset: float, *columns: str) -> bool:
    return s.yrows == s.xrows and math.isfinite(yoffset) and _have_shape(s, (s.xrows, 1), "gain", "xoffset", *columns)


def _gain_and_offset(spread: Array, wanted: float, centre: Array, yoffset: float) -> dict[str, Any]:
    """A row that is constant, or has no finite limits, passes unchanged."""
    scalable = np.isfinite(spread) & (spread > 0)
    gain = np.divide(wanted, spread, out=np.ones_like(spread), where=scalable)
    xoffset = np.where(scalable, centre, yoffset)
    return {"gain": gain, "xoffset": xoffset, "no_change": bool((gain == 1).all() & (xoffset == yoffset).all())}


def _unsaved_scaling(
    terms: Callable[[Struct], tuple[Array, Array, float]], s: Struct, note: Callable[[str], None]
) -> dict[str, Any]:
    """The gain and xoffset that older MATLAB releases did not save. `terms` gives gain, xoffset and yoffset."""
    if "gain" in s and "xoffset" in s:
        return {}
    with np.errstate(all="ignore"):
        gain, xoffset, yoffset = terms(s)
    scalable = np.isfinite(gain) & (gain != 0)
    if not scalable.all() and not s.no_change:
        note(
            f"Its {s.name} has a constant or unbounded row, and the file does not say how MATLAB scaled that. "
            "nnbox passes it on unchanged. Compare an output with MATLAB's, or save it again from a newer release."
        )
    return {"gain": np.where(scalable, gain, 1.0), "xoffset": np.where(scalable, xoffset, yoffset)}


@processing(
    formulas=lambda s: _scaling(s.xoffset, s.gain, s.ymin),
    # Even with no_change, as an output reads the limits again when its layer changes.
    check=lambda s: _check_scaling(s, s.ymin, "xmin", "xmax"),
    scales=True,
    fits_on_range=True,
    matlab=MatlabFields(
        numbers="ymin ymax yrange",
        columns="xmin xmax xrange gain xoffset",
        complete=partial(_unsaved_scaling, lambda s: ((s.ymax - s.ymin) / (s.xmax - s.xmin), s.xmin, s.ymin)),
    ),
)
def mapminmax(x: Array, *, ymin: float = -1.0, ymax: float = 1.0) -> Struct:
    """Map each row's smallest and largest value to ymin and ymax."""
    if not -np.inf < ymin < ymax < np.inf:
        raise NNBoxError(f"mapminmax needs finite limits with ymin below ymax, not {ymin:g} and {ymax:g}.")
    xmin, xmax = np.hsplit(varying_ranges(x), 2)
    with np.errstate(invalid="ignore"):
        xrange = xmax - xmin
    return Struct(
        {"name": "mapminmax", "xrows": len(x), "xmax": xmax, "xmin": xmin, "xrange": xrange},
        yrows=len(x),
        ymax=ymax,
        ymin=ymin,
        yrange=ymax - ymin,
        **_gain_and_offset(xrange, ymax - ymin, xmin, ymin),
    )


@processing(
    formulas=lambda s: _scaling(s.xoffset, s.gain, s.ymean),
    check=lambda s: s.no_change or _check_scaling(s, s.ymean),
    scales=True,
    matlab=MatlabFields(
        numbers="ymean ystd",
        columns="xmean xstd gain xoffset",
        complete=partial(_unsaved_scaling, lambda s: (s.ystd / s.xstd, s.xmean, s.ymean)),
    ),
)
def mapstd(x: Array, *, ymean: float = 0.0, ystd: float = 1.0) -> Struct:
    """Map each row's mean and standard deviation to ymean and ystd."""
    if not 0 < ystd < np.inf:
        raise NNBoxError(f"mapstd needs a ystd above 0, not {ystd:g}.")
    low, high = np.hsplit(varying_ranges(x), 2)
    with np.errstate(invalid="ignore"):
        xmean = _known_mean(x)
        # Rounding gives a constant row, such as 0.1 throughout, a tiny deviation that must not be scaled up.
        xstd = np.where(high > low, np.sqrt(_known_mean(np.square(x - xmean), lost_degrees=1)), 0.0)
    return Struct(
        {"name": "mapstd", "xrows": len(x), "yrows": len(x), "xmean": xmean, "xstd": xstd},
        ymean=ymean,
        ystd=ystd,
        **_gain_and_offset(xstd, ystd, xmean, ymean),
    )


def _keeping(keep: Array, remove: Array, filling: Any) -> Formulas:
    sources = np.zeros(len(keep) + len(remove), int)
    sources[keep] = np.arange(len(keep))

    def reverse(y: Array) -> Array:
        x = y[sources] if len(keep) else np.empty((len(remove), y.shape[1]))
        x[remove] = filling
        return x

    return Formulas(lambda x: x[keep], reverse, lambda d: d[keep])


def _check_keeping(s: Struct, keep: Array, remove: Array) -> bool:
    return s.yrows == len(keep) and _share_the_rows(s, keep, remove)


def _rows_kept(name: str, rows: int, remove: Array) -> dict[str, Any]:
    return {"name": name, "xrows": rows, "yrows": rows - len(remove), "no_change": not len(remove)}


def _check_constant_rows(s: Struct) -> bool:
    return _check_keeping(s, s.keep, s.remove) and _have_shape(s, (len(s.remove), 1), "constants")


@processing(
    formulas=lambda s: _keeping(s.keep, s.remove, s.constants),
    check=lambda s: s.no_change or _check_constant_rows(s),
    fits_on_range=True,
    matlab=MatlabFields(numbers="max_range", columns="constants value", indices="keep remove"),
)
def removeconstantrows(x: Array, *, max_range: NonNegative = 0.0) -> Struct:
    """Drop the rows that never change."""
    low, high = varying_ranges(x).T
    varies = high > low + max_range
    keep, remove = np.flatnonzero(varies), np.flatnonzero(~varies)
    constants = _column((low[remove] + high[remove]) / 2)
    rows = _rows_kept("removeconstantrows", len(x), remove)
    return Struct(rows, max_range=max_range, keep=keep, remove=remove, value=constants, constants=constants)


@processing(
    formulas=lambda s: _keeping(s.keep_ind, s.remove_ind, np.nan),
    check=lambda s: s.no_change or _check_keeping(s, s.keep_ind, s.remove_ind),
    fits_on_range=True,
    matlab=MatlabFields(indices="keep_ind remove_ind"),
)
def removerows(x: Array, *, ind: Indices = ()) -> Struct:
    """Drop the rows listed in ind, counted from 0."""
    remove = np.unique(np.array(ind, dtype=int))
    if len(remove) and remove[-1] >= len(x):
        raise NNBoxError(f"removerows cannot drop row {remove[-1]} of {len(x)}: nnbox counts from 0.")
    keep = np.setdiff1d(np.arange(len(x)), remove)
    return Struct(_rows_kept("removerows", len(x), remove), remove_ind=remove, keep_ind=keep)


def _flagging(settings: Struct) -> Formulas:
    unknown = settings.unknown
    flags = unknown + np.arange(1, len(unknown) + 1)
    values = np.setdiff1d(np.arange(settings.yrows), flags)

    order = np.argsort(np.concatenate([values, flags]))
    filling = np.full((settings.xrows, 1), np.nan)
    filling[unknown] = settings.xmeans[unknown]

    def apply(x: Array) -> Array:
        return np.concatenate([np.where(np.isnan(x), filling, x), ~np.isnan(x[unknown])])[order]

    def reverse(y: Array) -> Array:
        x = y[values]
        x[unknown] = np.where(y[flags] >= 0.5, x[unknown], np.nan)
        return x

    return Formulas(apply, reverse, _keeping(values, flags, 0).reverse)


def _check_flagging(s: Struct) -> bool:
    has_flags = s.yrows == s.xrows + len(s.unknown)
    return has_flags and _share_the_rows(s, s.known, s.unknown) and _have_shape(s, (s.xrows, 1), "xmeans")


@processing(
    formulas=_flagging,
    check=lambda s: s.no_change or _check_flagging(s),
    fills_unknowns=True,
    matlab=MatlabFields(
        columns="xmeans",
        indices="known unknown",
        complete=lambda s, note: {"no_change": s.no_change or not len(s.unknown)},
    ),
)
def fixunknowns(x: Array) -> Struct:
    """Replace NaN by the row's mean, and add a row that flags the known values. For inputs."""
    has_nan = np.asarray(np.isnan(x).any(axis=1))
    unknown, known = np.flatnonzero(has_nan), np.flatnonzero(~has_nan)
    rows = {"name": "fixunknowns", "xrows": len(x), "yrows": len(x) + len(unknown), "no_change": not len(unknown)}
    return Struct(rows, unknown=unknown, known=known, xmeans=_known_mean(x) if len(unknown) else np.zeros((len(x), 1)))


@processing(
    formulas=lambda s: Formulas(lambda x: np.where(np.isnan(x), s.xmeans, x), lambda y: y, lambda d: d),
    check=lambda s: s.yrows == s.xrows and _have_shape(s, (s.xrows, 1), "xmeans"),
    fills_unknowns=True,
)
def fillunknowns(x: Array) -> Struct:
    """Replace NaN by the row's mean, with no flag, and also in a row that had none when fitted. For inputs."""
    return Struct(name="fillunknowns", xrows=len(x), yrows=len(x), no_change=False, xmeans=_known_mean(x))


def _rotating(settings: Struct) -> Formulas:
    forwards, backwards = settings.transform, settings.inverseTransform
    return Formulas(lambda x: forwards @ x, lambda y: backwards @ y, lambda d: backwards.T @ d)


def _check_rotating(s: Struct) -> bool:
    return _have_shape(s, (s.yrows, s.xrows), "transform") and _have_shape(s, (s.xrows, s.yrows), "inverseTransform")


@processing(
    formulas=_rotating,
    check=lambda s: s.no_change or _check_rotating(s),
    mixes_rows=True,
    matlab=MatlabFields(
        numbers="maxfrac",
        matrices="transform inverseTransform",
        # The rows of the transform are orthonormal.
        complete=lambda s, note: {} if "inverseTransform" in s else {"inverseTransform": s.transform.T},
    ),
)
def processpca(x: Array, *, maxfrac: Fraction = 0.0) -> Struct:
    """Rotate to uncorrelated rows, dropping those with under maxfrac of the variance. Put mapstd first."""
    complete = np.where(np.isnan(x).any(axis=0), 0.0, x).astype(float)
    variances, directions = np.linalg.eigh(np.asarray(complete @ complete.T, dtype=float))
    variances, directions = np.maximum(variances[::-1], 0), directions[:, ::-1]
    # An eigenvector's sign is arbitrary; fix it so that every machine gives the same rows.
    directions = directions * np.sign(directions[abs(directions).argmax(axis=0), np.arange(len(x))])
    transform = directions[:, variances >= maxfrac * variances.sum()].T
    # Where one row is the total of others, a direction holds only their rounding. It must give exactly 0.
    sizes = np.sqrt(_known_mean(np.square(transform @ complete)))
    transform = np.where(sizes > _ROUNDING_IN_A_TOTAL * abs(transform) @ _column(complete.std(axis=1)), transform, 0)
    rows = {"name": "processpca", "xrows": len(x), "yrows": len(transform), "no_change": False}
    return Struct(rows, maxfrac=maxfrac, transform=transform, inverseTransform=transform.T)


@processing(
    formulas=lambda s: Formulas(lambda x: x, lambda y: y, lambda d: d),
    check=lambda s: s.yrows == s.xrows,
    matlab=MatlabFields(columns="classRatios", complete=lambda s, note: {"no_change": True}),
)
def lvqoutputs(x: Array) -> Struct:
    """Count the samples of each class, for initlvq, and change nothing."""
    return Struct(
        name="lvqoutputs", xrows=len(x), yrows=len(x), no_change=True, classRatios=_column(np.nansum(x, axis=1))
    )


def affine_terms(function: Map, rows: int) -> tuple[Array, Array]:
    """The matrix and the column for which an affine function, such as processing, is `matrix @ x + column`."""
    far = 2.0**200  # so far out that the offset costs the slope none of its digits
    offset = function(np.zeros((rows, 1)))
    return (function(far * np.eye(rows)) - offset) / far, offset
