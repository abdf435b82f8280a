"""The error surface of one neuron, and the path that learning takes over it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

from nnbox.analysis.surface import vector
from nnbox.base.arguments import given, matrix, omitted
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.plots.canvas import Canvas, current_figure
from nnbox.plots.common import drawable, span
from nnbox.plots.space import in_three_dimensions
from nnbox.plots.style import BLUE, INK, PAPER, RED, SKY, style_axes, tint

_SIZE, _VIEW, _LEVELS = (9.6, 4.5), (-37.5, 30), 14
_DEPTH = LinearSegmentedColormap.from_list("depth", [tint(SKY, 0.05), tint(SKY, 0.7), BLUE])
_ATTRIBUTE = "_nnbox_error_surface"


@dataclass
class _Panels:
    """The two axes of an error surface, and the latest path on them: its points (w, b, e) and its lines."""

    surface: Any
    contour: Axes
    path: list[list[float]] = field(default_factory=list)
    lines: list[Any] = field(default_factory=list)


def _new_panels(canvas: Canvas, view: Any) -> _Panels:
    left, contour = canvas.panels(1, 2, width_ratios=(1.2, 1))
    surface = in_three_dimensions(left, "Error Surface", ("Weight W", "Bias B", "Sum Squared Error"))
    left.remove()
    surface.view_init(elev=view[1], azim=view[0] - 90)  # MATLAB's azimuth starts from the -y axis
    style_axes(contour, "Error Contour", "Weight W", "Bias B", grid="")
    canvas.figure.sca(contour)  # where plt.ginput and plt.plot are of use
    panels = _Panels(surface, contour)
    for ax in canvas.ax, surface, contour:
        setattr(ax, _ATTRIBUTE, panels)
    return panels


def plotes(WV: Any, BV: Any, ES: Any, V: Any = None, *, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot the errors from `errsurf` as a surface, and beside it as contours.

    `V` is the view, `[azimuth, elevation]` in MATLAB's degrees, by default `[-37.5, 30]`.

    >>> wv = bv = np.linspace(-4, 4, 21)
    >>> figure = nn.plotes(wv, bv, nn.errsurf([3, 2], [0.4, 0.8], wv, bv, "logsig"), [60, 30])
    """
    weights, biases, errors = vector(WV, "WV"), vector(BV, "BV"), drawable(matrix(ES, "ES"))
    for name, values in ("WV", weights), ("BV", biases):
        if not np.isfinite(values).all() or values.min() == values.max():
            raise NNBoxError(f"{name} needs two or more different finite values, as from np.linspace(-1, 1, 21).")
    if errors.shape != (len(biases), len(weights)):
        raise NNBoxError(
            f"ES must be {len(biases)}x{len(weights)}, with a row for each bias and a column for each weight, "
            f"as nn.errsurf gives it, not {dims(errors.shape)}."
        )
    if np.isnan(errors).all():
        raise NNBoxError("ES has no finite value. Look for NaN in the inputs that were given to nn.errsurf.")
    view = vector(given(V, _VIEW), "V")
    if len(view) != 2 or not np.isfinite(view).all():
        raise NNBoxError(f"V must be [azimuth, elevation] in degrees, not {V!r}.")
    errors = errors[np.ix_(biases.argsort(), weights.argsort())]
    w, b = np.meshgrid(np.sort(weights), np.sort(biases))
    low, high = span(errors)
    # The levels crowd towards the bottom, so that those of a quadratic bowl are evenly spaced rings.
    levels = low + (high - low) * np.linspace(0, 1, _LEVELS + 1) ** 2
    levels[-1] = high
    colours: Any = {"cmap": _DEPTH, "norm": PowerNorm(0.6, low, high)}

    with Canvas(ax, file, "Error Surface (plotes)", _SIZE) as canvas:
        panels = _new_panels(canvas, view)
        panels.surface.plot_surface(w, b, errors, edgecolor=(INK, 0.25), linewidth=0.25, **colours)
        panels.contour.contourf(w, b, errors, levels, **colours)
        panels.contour.contour(w, b, errors, levels[1:-1], colors=INK, alpha=0.35, linewidths=0.5, linestyles="-")
        limits = {"xlim": (w.min(), w.max()), "ylim": (b.min(), b.max())}
        panels.surface.set(**limits, zlim=(min(low, 0), high))
        panels.contour.set(**limits)
    return canvas.figure


def plotep(W: Any, B: Any, E: Any, H: Any = None, *, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Mark a weight, a bias and their error on the plot that `plotes` drew in the current figure.

    Given `H`, the result of the last call, it moves the mark there and leaves a trail. `H` may also be the result
    of `plotes`, and `ax` the axes that `plotes` was given.

    >>> wv = bv = np.linspace(-2, 2, 21)
    >>> figure = nn.plotes(wv, bv, nn.errsurf([1, -1], [1, 0], wv, bv, "purelin"))
    >>> h = nn.plotep(-1, -1, 9)
    >>> h = nn.plotep(0, 0, 1, h)
    """
    if not (omitted(H) or isinstance(H, Figure)):
        raise NNBoxError(f"H must be what the last plotep returned, not a {type(H).__name__}.")
    point = [_single(value, name) for value, name in ((W, "W"), (B, "B"), (E, "E"))]
    figure = current_figure() if omitted(H) else H
    candidates = [ax] if ax is not None else figure.axes if figure else []
    panels = next((getattr(each, _ATTRIBUTE) for each in candidates[::-1] if hasattr(each, _ATTRIBUTE)), None)

    with Canvas(panels.contour if panels else ax, file, "Error Surface (plotep)", _SIZE, is_layered=True) as canvas:
        panels = panels or _new_panels(canvas, _VIEW)
        if omitted(H) or not panels.path:
            panels.path, panels.lines = [], _new_path(panels)
        panels.path.append(point)
        path = np.transpose(panels.path)
        trail, mark, flat_trail, flat_mark = panels.lines
        trail.set_data_3d(path)
        mark.set_data_3d(path[:, -1:])
        flat_trail.set_data(path[:2])
        flat_mark.set_data(path[:2, -1:])
        if not panels.contour.collections:  # no surface sets the limits
            panels.surface.auto_scale_xyz(*path, had_data=True)
            panels.contour.relim()
            panels.contour.autoscale_view()
    return canvas.figure


def _single(value: Any, name: str) -> float:
    """One number. A run that diverges reaches infinity and NaN, which are not drawn."""
    values = matrix(value, name)
    if values.size != 1:
        raise NNBoxError(f"{name} must be one number, for one neuron with one input, not {dims(values.shape)}.")
    return drawable(values).item()


def _new_path(panels: _Panels) -> list[Any]:
    """An empty trail and mark on the surface, then on the contours."""
    trail: Any = {"color": RED, "linewidth": 1.3, "marker": "o", "markersize": 3, "zorder": 5, "label": "_trail"}
    mark: Any = {"color": RED, "marker": "o", "markersize": 9, "mec": PAPER, "mew": 1.2, "zorder": 6, "label": "_mark"}
    raised = [panels.surface.plot([], [], [], axlim_clip=True, in_layout=False, **look)[0] for look in (trail, mark)]
    return raised + [panels.contour.plot([], [], **look)[0] for look in (trail, mark)]
