"""Plots of vectors in the space of the inputs: samples, and the weights of maps and competitive layers."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle

from nnbox.analysis.maps import map_layer, map_samples, neighbours, prototypes
from nnbox.analysis.surface import vector
from nnbox.base.arguments import Array, given, matrix, number, omitted, oriented, text
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.files import PathLike
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import inputs_of
from nnbox.model.tables import names_of
from nnbox.plots.canvas import Canvas, current_axes
from nnbox.plots.common import MANY_POINTS, drawable, first_number, marker_size, shortened, visible_points
from nnbox.plots.space import in_three_dimensions
from nnbox.plots.style import BLUE, GREEN, PALETTE, PAPER, RED, legend, style_axes, tint

_SIZE = (5.8, 5.0)


def plotsompos(
    net: Any, x: Any = None, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot the first two weights of each neuron of a map, with neighbours joined, over the samples `x`.

    >>> x = nn.rand(2, 200)
    >>> figure = nn.plotsompos(nn.configure(nn.selforgmap([5, 4]), x), x)
    """
    layer, weights = map_layer(net), prototypes(net)
    links = neighbours(layer.positions, layer.distanceFcn) if layer.topologyFcn else np.zeros((0, 2), int)
    across, up, _ = _axis_names("Weight {}", len(weights), origin)
    if names := names_of(inputs_of(net)):
        across, up, *_ = [*(shortened(name, 40) for name in names), ""]
    samples = None if omitted(x) else map_samples(net, x).points

    with Canvas(ax, file, "SOM Weight Positions (plotsompos)", _SIZE) as canvas:
        ax = canvas.ax
        entries: list[tuple[Artist, str]] = [(_draw_mesh(ax, _first_rows(weights, 2), links, BLUE, RED), "Neurons")]
        if samples is not None:
            points = samples[:, visible_points(*samples)]
            look: Any = {"color": tint(GREEN, 0.55), "markersize": marker_size(points.shape[1]), "mew": 0, "zorder": 1}
            (dots,) = ax.plot(*points, "o", label="Samples", rasterized=points.shape[1] > MANY_POINTS, **look)
            entries.append((dots, "Samples"))
            legend(ax, entries)
        style_axes(ax, "SOM Weight Positions", across, up)
    return canvas.figure


def plotsom(
    W: Any, D: Any = None, nd: Any = 1, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot neurons as dots, with neighbours joined, over the current axes if there are any.

    `plotsom(pos)` takes a position in each column, and joins those that are at most 1 apart. `plotsom(W, D, nd)` takes
    weights with a neuron in each row, and joins those whose distance in `D` is at most `nd`. Three or more values
    for each neuron give a 3-D view of the first three, unless the axes already hold a flat plot.

    >>> figure = nn.plotsom(nn.hextop([5, 4]), file="positions.png")
    """
    if isinstance(W, NetworkProperties):
        raise NNBoxError("Call plotsom(net.IW[0, 0], net.layers[0].distances), or plotsompos(net).")
    points = matrix(W, "pos") if omitted(D) else oriented(W, "W", as_column=True).T
    if not points.size or not np.isfinite(points).all():
        raise NNBoxError("plotsom needs finite positions or weights, for at least one neuron.")
    if omitted(D):
        links, title, name = neighbours(points), "Neuron Positions", "position[{}]"
    else:
        distances, count = matrix(D, "D"), points.shape[1]
        if distances.shape != (count, count):
            raise NNBoxError(
                f"W has {count} rows, one for each neuron, so D must be {count}x{count}, not {dims(distances.shape)}. "
                "Call plotsom(net.IW[0, 0], net.layers[0].distances)."
            )
        links = np.argwhere(np.triu(distances <= number(given(nd, 1), "nd", 0) + 1e-5, 1))
        title, name = "Weight Vectors", "W[:, {}]"
    across, up, deep = _axis_names(name, len(points), origin)

    with Canvas(ax or current_axes(), file, "Self-Organizing Map (plotsom)", _SIZE) as canvas:
        ax = canvas.ax
        if not ax.has_data() and ax.name != "3d":
            if len(points) > 2:
                ax = in_three_dimensions(ax, title, (across, up, deep))
            else:
                style_axes(ax, title, across, up)
                ax.set_aspect("equal" if omitted(D) else "auto", "datalim")
        for line in list(ax.lines):
            if line.get_label() in ("_neurons", "_links"):
                line.remove()
        _draw_mesh(ax, _first_rows(points, 3 if ax.name == "3d" else 2), links, RED, BLUE)
    return canvas.figure


def _axis_names(pattern: str, count: int, origin: int) -> list[str]:
    """A label for each of three axes, which is empty where the vectors have no such value."""
    return [pattern.format(k + first_number(origin)) if k < count else "" for k in range(3)]


def _first_rows(values: Array, count: int) -> Array:
    return drawable(np.vstack([values[:count], np.zeros((count, values.shape[1]))])[:count])


def _draw_mesh(ax: Axes, points: Array, links: Array, dot_colour: str, line_colour: str) -> Artist:
    """Draw the links as one line that NaN breaks up, and the dots over them. Returns the dots."""
    size = 1.2 + 1.3 * marker_size(points.shape[1]) ** 1.5 / 3
    ends = np.concatenate([points[:, links], np.full((len(points), len(links), 1), np.nan)], axis=2)
    ax.plot(*ends.reshape(len(points), -1), color=line_colour, linewidth=size / 6, label="_links", zorder=2.1)
    look: Any = {"markersize": size, "mec": PAPER, "mew": size / 12, "zorder": 2.2}
    return ax.plot(*points, "o", color=dot_colour, label="_neurons", **look)[0]


def _in_the_plane(values: Any, name: str) -> Array:
    vectors = oriented(values, name, as_column=True)
    if len(vectors) < 2 or not vectors.size:
        raise NNBoxError(f"{name} needs a vector of 2 or more values in each column, but it is {dims(vectors.shape)}.")
    return drawable(vectors[:2])


def plotv(M: Any, T: Any = "-", *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot the first two values of each column as a line from the origin, over the current axes if there are any.

    `T` is a line style, such as "--or".

    >>> figure = nn.plotv([[-0.4, 0.7, 0.2], [-0.5, 0.1, 0.5]], "-o", file="vectors.png")
    """
    (x, y), style = _in_the_plane(M, "M"), text(given(T, "-"), "T")
    across, up, _ = _axis_names("M[{}]", 2, origin)
    with Canvas(ax or current_axes(), file, "Vectors (plotv)", _SIZE, is_layered=True) as canvas:
        ax, was_empty = canvas.ax, not canvas.ax.has_data()
        if canvas.is_new:
            ax.set_prop_cycle(color=PALETTE)
        try:
            ax.plot([np.zeros_like(x), x], [np.zeros_like(y), y], style)
        except ValueError:
            raise NNBoxError(f'T must be a line style such as "-", ":" or "--or", not {style!r}.') from None
        if was_empty:
            style_axes(ax, "Vectors", across, up)
            ax.set_aspect("equal", "datalim")
    return canvas.figure


def plotvec(
    X: Any, C: Any = None, M: Any = "+", *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot the first two values of each column as the marker `M`, over the current axes if there are any.

    `C` holds a number for each column, such as its class, and is by default its index. Within one axes, equal numbers
    have equal colours.

    >>> figure = nn.plotvec([[0, 1, 0.5, 0.7], [-1, 2, 0.5, 0.1]], [0, 1, 1, 0], "o", file="vectors.png")
    """
    (x, y), marker = _in_the_plane(X, "X"), text(given(M, "+"), "M")
    values = np.arange(len(x)) if omitted(C) else matrix(C, "C")
    if values.size != len(x) or not np.isfinite(values).all():
        raise NNBoxError(
            f"C needs a finite number for each of the {len(x):,} columns of X. For targets, use nn.vec2ind."
        )
    if marker not in MarkerStyle.markers:
        raise NNBoxError(f'M must be a marker such as "+", "o" or "x", not {marker!r}.')
    values = vector(values, "C")
    across, up, _ = _axis_names("X[{}]", 2, origin)

    with Canvas(ax or current_axes(), file, "Vectors (plotvec)", _SIZE, is_layered=True) as canvas:
        ax = canvas.ax
        if not ax.has_data():
            style_axes(ax, "Vectors", across, up)
        area = (1.7 * marker_size(len(x))) ** 2
        ax.scatter(x, y, area, values, marker=marker, label="_plotvec", zorder=2, rasterized=len(x) > MANY_POINTS)
        _share_colours([each for each in ax.collections if each.get_label() == "_plotvec"])
    return canvas.figure


def _share_colours(scatters: list[Any]) -> None:
    """A few whole numbers are classes, with plotpv's colours. Other numbers lie on one scale."""
    values = np.concatenate([np.ma.getdata(each.get_array()) for each in scatters])
    colours, limits = colormaps["viridis"], (values.min(), values.max())
    if (values == values.round()).all() and np.ptp(values) < len(PALETTE):
        first = int(values.min())
        colours = ListedColormap([PALETTE[k % len(PALETTE)] for k in range(first, first + len(PALETTE))])
        limits = first - 0.5, first + len(PALETTE) - 0.5
    for each in scatters:
        each.set(cmap=colours, clim=limits)
