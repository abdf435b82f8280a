"""Plots of the plane of two inputs: the samples, the neurons' lines and the decision regions."""

import weakref
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.base.arguments import Array, matrix, numeric, omitted
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.data.signals import check_paired, read
from nnbox.data.tables import matrix_of, paired
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import simulate
from nnbox.model.structure import outputs_of
from nnbox.plots.canvas import Canvas, current_axes
from nnbox.plots.common import (
    MANY_POINTS,
    check_plain_inputs,
    class_names,
    drawable,
    first_number,
    marker_size,
    shortened,
    span,
    visible_points,
)
from nnbox.plots.style import INK, PALETTE, PAPER, legend, style_axes, tint

_MARKERS, _MOST_CLASSES, _MESH = "oPs^DvX", 30, 301
_SIZE, _TITLE = (5.8, 4.8), "Vectors to be Classified"
# The target that each class's points stand for, so that plotpc can give its region the same colour.
_targets: weakref.WeakKeyDictionary[Artist, Array] = weakref.WeakKeyDictionary()


def plotpv(
    p: Any,
    t: Any = None,
    v: Any = None,
    *,
    classes: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot samples with two input values as points, with a colour and a marker for each different target.

    `v` is `[xmin, xmax, ymin, ymax]`, and `classes` names the targets. An empty current axes, as `plt.subplot`
    leaves it, is drawn in. `plotpc` then draws over the points. `origin=1` numbers the axes and classes from 1.

    >>> figure = nn.plotpv([[0, 0, 1, 1], [0, 1, 0, 1]], [0, 0, 0, 1], classes=["off", "on"])
    """
    p, t = paired(p, t)
    (p, across), (t, aims) = matrix_of(p), matrix_of(t, is_target=True)
    classes = aims.classes if aims and omitted(classes) else classes
    inputs, targets = read(p, "p"), read(t, "t")
    check_paired(inputs, targets, ("p", "t"))
    points, t = inputs.stacked(), targets.stacked()
    if len(points) not in (1, 2) or not points.size:
        raise NNBoxError(f"plotpv draws 1 or 2 input values, with a sample in each column. p is {dims(points.shape)}.")
    x, y = points if len(points) == 2 else (points[0], np.zeros(points.shape[1]))
    patterns, names = _patterns(t[:, ~np.isnan(t).any(axis=0)], classes, first := first_number(origin))
    limits = _around(x) + _around(y) if omitted(v) else tuple(numeric(v, "v").ravel())
    if len(limits) != 4 or not (np.isfinite(limits).all() and limits[0] < limits[1] and limits[2] < limits[3]):
        raise NNBoxError(f"v must be [xmin, xmax, ymin, ymax], not {v!r}.")
    if ax is None and (current := current_axes()) and not current.has_data():
        ax = current

    with Canvas(ax, file, "Vectors (plotpv)", _SIZE, is_layered=True) as canvas:
        ax, size = canvas.ax, marker_size(len(x)) * (1.7 if len(x) < 40 else 1.2)
        entries: list[tuple[Artist, str]] = []
        for k, (pattern, name) in enumerate(zip(patterns, names, strict=True)):
            own = np.flatnonzero((pattern == t.T).all(axis=1))
            own = own[visible_points(x[own], y[own])]
            look: Any = {"marker": _MARKERS[k % len(_MARKERS)], "markersize": size, "mec": PAPER, "mew": size / 16}
            (line,) = ax.plot(x[own], y[own], linestyle="none", color=_colour(k), label=name, zorder=3, **look)
            line.set_rasterized(len(x) > MANY_POINTS)
            _targets[line] = pattern
            entries.append((line, name))
        ax.set(xlim=limits[:2], ylim=limits[2:])
        labels = [shortened(name, 40) for name in across.row_names] if across else [f"p[{first}]", f"p[{first + 1}]"]
        style_axes(ax, _TITLE, labels[0], labels[1] if len(points) == 2 else "", grid="")
        beside: dict[str, Any] = {}
        if canvas.figure.get_layout_engine():  # which makes room for it
            beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 2 if len(names) > 15 else 1}
        legend(ax, entries, markerscale=7 / size, handletextpad=0.2, **beside)
    return canvas.figure


def _patterns(t: Array, classes: Any, origin: int) -> tuple[Array, list[str]]:
    """Each class's target as a row, and its name."""
    is_one_hot = len(t) > 1 and np.isin(t, (0, 1)).all() and (t.sum(axis=0) == 1).all()
    patterns = np.eye(len(t)) if is_one_hot and len(t) <= _MOST_CLASSES else np.unique(t.T, axis=0)
    if not 0 < len(patterns) <= _MOST_CLASSES:
        raise NNBoxError(
            f"t must mark from 1 to {_MOST_CLASSES} classes, but it has {len(patterns)} different columns."
        )
    if omitted(classes) and not is_one_hot:
        return patterns, ["t = " + " ".join(f"{value:g}" for value in pattern) for pattern in patterns]
    names = class_names(classes, len(patterns), origin)
    return patterns, [f"Class {name}" for name in names] if omitted(classes) else names


def _colour(k: int) -> str:
    return PALETTE[k % len(PALETTE)]


def _around(values: Array) -> tuple[float, float]:
    return span(drawable(values), 0.3 if len(values) < 20 else 0.1)


def plotpc(
    W: Any, b: Any = None, h: Any = None, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Draw decision boundaries on the current axes, usually over `plotpv`.

    `plotpc(W, b)` draws each neuron's line W*p + b = 0. Lines add up, unless `h`, the result of the last call, is
    given to replace its lines. `plotpc(net)` colours the region of each class, for any network with two input values
    and with its processing included. `origin=1` numbers new axes from 1.

    >>> figure = nn.plotpv([[0, 0, 1, 1], [0, 1, 0, 1]], [0, 0, 0, 1])
    >>> nn.plotpc([[1, 1]], [-1.5]) is figure
    True
    """
    if not (omitted(h) or isinstance(h, Figure)):
        raise NNBoxError(f"h must be what the last plotpc returned, not a {type(h).__name__}.")
    first = first_number(origin)
    net = W if isinstance(W, NetworkProperties) else None
    if net:
        check_plain_inputs(net, 2, "plotpc draws regions", "nn.plotconfusion(t, net(x))")
        if not omitted(b):
            raise NNBoxError("Call plotpc(net) for the regions, or plotpc(W, b) for the lines.")
    lines = np.zeros((0, 3)) if net else _lines(W, b)
    if ax is None:
        ax = next((each for each in h.axes if _own(each, "line")), None) if isinstance(h, Figure) else None
        ax = ax or current_axes()

    with Canvas(ax, file, "Decision Boundaries (plotpc)", _SIZE, is_layered=True) as canvas:
        ax = canvas.ax
        if not ax.has_data():
            ranges = np.vstack([port.range for port in net.inputs]) if net else np.array([[-1, 1], [-1, 1]])
            ax.set(xlim=_around(ranges[0]), ylim=_around(ranges[1]))
            style_axes(ax, "Decision Boundaries", f"p[{first}]", f"p[{first + 1}]", grid="")
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        replaced = _own(ax, "region") if net else [] if omitted(h) else _own(ax, "line")
        if net:
            _draw_regions(ax, net)
        for line in lines:
            _draw_line(ax, line)
        for artist in replaced:
            artist.remove()
        ax.set(**limits)
    return canvas.figure


def _own(ax: Axes, kind: str) -> list[Artist]:
    return [artist for artist in ax.get_children() if artist.get_label() == f"_plotpc {kind}"]


def _lines(W: Any, b: Any) -> Array:
    """A row (w0, w1, b) for each neuron."""
    if not (W := matrix(W, "W")).size:  # the weights of a network that is not configured yet
        return np.zeros((0, 3))
    b = np.zeros(len(W)) if omitted(b) else matrix(b, "b").ravel()
    if W.shape[1] not in (1, 2) or len(b) != len(W):
        raise NNBoxError(
            f"W is {dims(W.shape)} and b has {len(b)}, but plotpc needs 1 or 2 weights and a bias for each neuron.",
            "Call plotpc(net.IW[0, 0], net.b[0]).",
        )
    if not np.isfinite(lines := np.column_stack([W, np.zeros((len(W), 2 - W.shape[1])), b])).all():
        raise NNBoxError("W and b must be finite.")
    return lines


def _draw_line(ax: Axes, line: Array) -> None:
    """Draw a neuron's boundary from edge to edge of the axes. A neuron whose weights are 0 has no line."""
    w0, w1, b = line
    x, y = np.array(ax.get_xlim()), np.array(ax.get_ylim())
    if abs(w1 * np.ptp(y)) > abs(w0 * np.ptp(x)):
        y = -(w0 * x + b) / w1
    elif w0:
        x = -(w1 * y + b) / w0
    else:
        x = y = np.zeros(0)
    ax.plot(x, y, color=INK, linewidth=1.5, label="_plotpc line")


def _draw_regions(ax: Axes, net: Any) -> None:
    """Colour each point of the plane as the class whose target is nearest to the network's output there."""
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), _MESH), np.linspace(*ax.get_ylim(), _MESH))
    outputs = simulate(net, np.vstack([x.ravel(), y.ravel()]), None, None, False)
    is_hard = (outputs == outputs.round()).all()
    targets = [_targets[line] for line in ax.lines if line in _targets and len(_targets[line]) == len(outputs)]
    targets = list({tuple(target): target for target in targets}.values()) or _likely_targets(net, outputs, is_hard)
    distances = np.array([np.square(outputs - target[:, None]).sum(axis=0) for target in targets])
    # Hard-limit neurons can give a code that no class has. Its region stays white.
    rivals = np.vstack([distances, np.full(x.size, 0.5 if is_hard or len(targets) == 1 else np.inf)])
    nearest, second = np.partition(rivals, 1, axis=0)[:2]
    for k, distance in enumerate(distances):
        lead = (np.where(distance == nearest, second, nearest) - distance).reshape(x.shape)
        if (lead > 0).any():
            colours = [tint(_colour(k), 0.2)]
            ax.contourf(x, y, lead, [0, np.inf], colors=colours, zorder=0).set_label("_plotpc region")
        if (lead > 0).any() and (lead < 0).any():
            ax.contour(x, y, lead, [0], colors=INK, linewidths=0.9, zorder=1).set_label("_plotpc region")


def _likely_targets(net: Any, outputs: Array, is_hard: bool) -> list[Array]:
    if len(outputs) == 1:
        ranges = outputs_of(net)[0].range[0], outputs_of(net)[0].layer.range[0], np.array([0.0, 1.0])
        return list(next(ends for ends in ranges if np.isfinite(ends).all() and ends[0] < ends[1])[:, None])
    if len(outputs) > _MOST_CLASSES:
        raise NNBoxError(f"plotpc colours at most {_MOST_CLASSES} classes, but the network has {len(outputs)} outputs.")
    is_code = is_hard and not (outputs.sum(axis=0) == 1).all()
    return list(np.unique(outputs.T, axis=0)[:_MOST_CLASSES] if is_code else np.eye(len(outputs)))
