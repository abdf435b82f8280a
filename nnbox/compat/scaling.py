"""The old functions that scale data, with their own order of arguments and results."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api import callables
from nnbox.api.processing_forms import on_rows
from nnbox.base.arguments import Array, matrix, numeric, omitted
from nnbox.base.errors import NNBoxError


class MinMaxInputs(NamedTuple):
    pn: Any
    minp: Array
    maxp: Array


class MinMaxBoth(NamedTuple):
    pn: Any
    minp: Array
    maxp: Array
    tn: Any
    mint: Array
    maxt: Array


class StdInputs(NamedTuple):
    pn: Any
    meanp: Array
    stdp: Array


class StdBoth(NamedTuple):
    pn: Any
    meanp: Array
    stdp: Array
    tn: Any
    meant: Array
    stdt: Array


class Components(NamedTuple):
    ptrans: Any
    transMat: Array


def _statistics(first: ArrayLike, second: ArrayLike, names: str) -> tuple[Array, Array]:
    a, b = (numeric(values, names).reshape(-1, 1).astype(float) for values in (first, second))
    if a.shape != b.shape:
        raise NNBoxError(f"{names} each need one value for each row of the data, not {len(a)} and {len(b)}.")
    return a, b


def _scaled(data: Any, centre: Array, unit: Array, reverse: bool = False) -> Any:
    """As under mapminmax and mapstd, a constant row passes unchanged."""
    centre, unit = np.where(unit > 0, centre, 0), np.where(unit > 0, unit, 1)
    rows = len(unit) if len(unit) > 1 else 0  # one number serves any rows
    return on_rows(lambda x: x * unit + centre if reverse else (x - centre) / unit, data, rows)


def _fitted(name: str, data: Any, *statistics: str) -> tuple[Any, ...]:
    scaled, settings = getattr(callables, name)(data)
    return scaled, *(settings[each] for each in statistics)


def premnmx(p: Any, t: Any = None) -> Any:
    """Scale each row to [-1, 1]: `pn, minp, maxp = premnmx(p)`, with `tn, mint, maxt` after them where t is given.

    >>> pn, minp, maxp, tn, mint, maxt = nn.premnmx([0, 5, 20], [1, 2, 3])
    >>> pn, maxt
    (array([[-1. , -0.5,  1. ]]), array([[3.]]))
    """
    inputs = _fitted("mapminmax", p, "xmin", "xmax")
    return MinMaxInputs(*inputs) if omitted(t) else MinMaxBoth(*inputs, *_fitted("mapminmax", t, "xmin", "xmax"))


def tramnmx(p: Any, minp: ArrayLike, maxp: ArrayLike) -> Any:
    """Scale more data as `premnmx` did.

    >>> nn.tramnmx([5, 30], 0, 20)
    array([[-0.5,  2. ]])
    """
    low, high = _statistics(minp, maxp, "minp and maxp")
    return _scaled(p, (low + high) / 2, (high - low) / 2)


def postmnmx(pn: Any, minp: ArrayLike, maxp: ArrayLike, tn: Any = None, mint: Any = None, maxt: Any = None) -> Any:
    """Undo `premnmx`. With six arguments, the result is `p, t`.

    >>> nn.postmnmx([-0.5, 2], 0, 20)
    array([[ 5., 30.]])
    """
    low, high = _statistics(minp, maxp, "The minima and maxima")
    p = _scaled(pn, (low + high) / 2, (high - low) / 2, reverse=True)
    return p if omitted(tn) else (p, postmnmx(tn, mint, maxt))


def prestd(p: Any, t: Any = None) -> Any:
    """Standardise each row: `pn, meanp, stdp = prestd(p)`, with `tn, meant, stdt` after them where t is given.

    >>> nn.prestd([2, 4, 6])
    StdInputs(pn=array([[-1.,  0.,  1.]]), meanp=array([[4.]]), stdp=array([[2.]]))
    """
    inputs = _fitted("mapstd", p, "xmean", "xstd")
    return StdInputs(*inputs) if omitted(t) else StdBoth(*inputs, *_fitted("mapstd", t, "xmean", "xstd"))


def trastd(p: Any, meanp: ArrayLike, stdp: ArrayLike) -> Any:
    """Standardise more data as `prestd` did.

    >>> nn.trastd([5, 10], 4, 2)
    array([[0.5, 3. ]])
    """
    return _scaled(p, *_statistics(meanp, stdp, "meanp and stdp"))


def poststd(pn: Any, meanp: ArrayLike, stdp: ArrayLike, tn: Any = None, meant: Any = None, stdt: Any = None) -> Any:
    """Undo `prestd`. With six arguments, the result is `p, t`.

    >>> nn.poststd([0.5, 3], 4, 2)
    array([[ 5., 10.]])
    """
    p = _scaled(pn, *_statistics(meanp, stdp, "The means and deviations"), reverse=True)
    return p if omitted(tn) else (p, poststd(tn, meant, stdt))


def prepca(p: Any, min_frac: float = 0.0) -> Components:
    """`ptrans, transMat`: the principal components with at least `min_frac` of the variance. Put `prestd` first.

    >>> p = [[-1.5, -0.58, 0.21, -0.96, -0.79], [-2.2, -0.87, 0.31, -1.4, -1.2]]
    >>> nn.prepca(nn.prestd(p).pn, 0.02).transMat.round(4)
    array([[0.7071, 0.7071]])
    """
    ptrans, settings = callables.processpca(p, min_frac)
    return Components(ptrans, settings.transform)


def trapca(p: Any, transMat: ArrayLike) -> Any:
    """The principal components of more data, by the matrix from `prepca`.

    >>> nn.trapca([[1], [2]], [[0.6, 0.8]])
    array([[2.2]])
    """
    transform = matrix(transMat, "transMat")
    return on_rows(lambda x: transform @ x, p, transform.shape[1])
