"""Plots of a self-organising map, with a cell for each neuron."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from nnbox.analysis.maps import hits, map_layer, map_samples, prototypes, weight_distances
from nnbox.base.arguments import Array, given, omitted, refuse_set, wholes
from nnbox.base.errors import NNBoxError, counted, dims
from nnbox.base.files import PathLike
from nnbox.data.cells import Cell
from nnbox.data.signals import read
from nnbox.model.structure import inputs_of
from nnbox.model.tables import names_of
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import LETTER_WIDTH, drawable, given_names, shortened, width_in_letters
from nnbox.plots.lattice import Lattice, tiled
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    PAPER,
    RED,
    RULE,
    SMALL,
    add_polygons,
    bare_axes,
    legend,
    text_colour,
    text_style,
    tint,
)

_NEURON = tint(BLUE, 0.45)
# MATLAB's yellow, red and black. It darkens all the way, so it reads in grey too.
_HEAT_COLOURS = ["#fff3b0", "#f5b73b", RED, "#7d1d1d", "#1a1014"]
_HEAT = LinearSegmentedColormap.from_list("heat", _HEAT_COLOURS).with_extremes(bad=RULE)
_ARC_POINTS = 60  # along each slice of a pie
_PLANES_SHOWN, _MOST_PLANES, _MOST_CLASSES, _MOST_COUNTS = 36, 100, 30, 1600


def plotsomtop(net: Any, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot a map's neurons as cells, with neuron 0 at the bottom left.

    >>> figure = nn.plotsomtop(nn.selforgmap([5, 4]))
    """
    lattice = Lattice(map_layer(net), origin)
    with Canvas(ax, file, "SOM Topology (plotsomtop)", lattice.figure_size()) as canvas:
        add_polygons(canvas.ax, lattice.cells(), "Neurons", facecolors=_NEURON, edgecolors=PAPER, linewidths=1)
        lattice.frame(canvas.ax, "SOM Topology")
    return canvas.figure


def plotsomnc(net: Any, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot a line between each two neurons that are neighbours by the layer's `distanceFcn`.

    >>> figure = nn.plotsomnc(nn.selforgmap([5, 4]))
    """
    lattice = Lattice(map_layer(net), origin)
    lines: Any = lattice.centres[lattice.links(lattice.layer.distanceFcn)]
    with Canvas(ax, file, "SOM Neighbor Connections (plotsomnc)", lattice.figure_size()) as canvas:
        ax = canvas.ax
        ax.add_collection(LineCollection(lines, colors=RED, linewidths=1.1, label="Links", zorder=1))
        add_polygons(ax, lattice.cells(0.45), "Neurons", facecolors=_NEURON, edgecolors=BLUE, zorder=2)
        lattice.frame(ax, "SOM Neighbor Connections")
    return canvas.figure


def plotsomnd(net: Any, *, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None) -> Figure:
    """Plot the U-matrix: between adjacent neurons, a patch that is darker the further apart their weights are.

    >>> figure = nn.plotsomnd(nn.configure(nn.selforgmap([5, 4]), nn.iris_dataset()[0]))
    """
    lattice = Lattice(map_layer(net), origin)
    links = lattice.links()
    distances = drawable(weight_distances(net, links))
    start, end = lattice.centres[links.T]
    # Between regular cells, these diamonds fill the plane.
    half_width = math.tan(math.pi / (lattice.sides or 6)) / 2
    middle, across = (start + end) / 2, (end - start)[:, ::-1] * (-half_width, half_width)
    diamonds = np.stack([start, middle + across, end, middle - across], axis=1)

    with Canvas(ax, file, "SOM Neighbor Distances (plotsomnd)", lattice.figure_size(below=0.75)) as canvas:
        ax = canvas.ax
        limits = 0, np.nanmax(distances, initial=0) or 1
        patches = add_polygons(ax, diamonds, "Links", array=distances, cmap=_HEAT, clim=limits, edgecolors="face")
        add_polygons(ax, lattice.cells(0.33), "Neurons", facecolors=_NEURON, edgecolors=PAPER, linewidths=0.4)
        lattice.frame(ax, "SOM Neighbor Weight Distances")
        _colour_bar(ax, patches).set_label("Distance between weights", **text_style(colour=text_colour(ax)))
    return canvas.figure


def plotsomplanes(
    net: Any,
    *,
    rows: Any = None,
    names: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot the map once for each row of the inputs, darker where that weight is larger.

    Each plane has its own scale, written above it in the units of the data. `rows` chooses up to 100 planes in place
    of the first 36, and `names` names every row of the inputs.

    >>> net = nn.configure(nn.selforgmap([5, 4]), nn.iris_dataset()[0])
    >>> figure = nn.plotsomplanes(net, rows=[2, 3])
    """
    lattice, weights = Lattice(map_layer(net), origin), drawable(prototypes(net))
    count = len(weights)
    shown = range(min(count, _PLANES_SHOWN)) if omitted(rows) else wholes(rows, "rows", most=_MOST_PLANES)
    if not shown or max(shown) >= count:
        raise NNBoxError(f"rows must be from 0 to {count - 1}, since nnbox counts from 0.")
    numbered = [f"Input {k + lattice.origin}" for k in range(count)]
    expected = f"the inputs have {counted(count, 'row')}"
    names = given_names(given(names, names_of(inputs_of(net))), numbered, "names", expected, 30)
    title = "SOM Weight Planes"
    if omitted(rows) and len(shown) < count:
        title += f": the first {len(shown)} of {count:,}"

    extent = lattice.high - lattice.low
    width = max(extent[0], 0.6 * extent[1])
    letters = width / max(12, width / extent[1] * 2.5)
    tile = np.array([(1.08 if lattice.sheet_count == 1 else 1.25) * width, extent[1] + 3.4 * letters])
    corners = tiled(len(shown), tile)
    low, high = corners.min(axis=0), corners.max(axis=0) + tile
    inches = min(np.clip(1.7 * math.sqrt(len(shown)) + 2.6, 5, 11) / (high - low)[0], 8.5 / (high - low)[1])
    size = max(inches * (high - low)[0], 4.6), inches * (high - low)[1] + 1.1

    with Canvas(ax, file, "SOM Weight Planes (plotsomplanes)", size) as canvas:
        ax, ink = canvas.ax, text_colour(canvas.ax)
        for row, corner in zip(shown, corners, strict=True):
            values, name = weights[row], names[row]
            least, most = np.fmin.reduce(values), np.fmax.reduce(values)
            cells = lattice.cells() - lattice.low + corner + ((tile[0] - extent[0]) / 2, 0)
            shares = (values - least) / (most - least or 1)
            look: Any = {"cmap": _HEAT, "clim": (0, 1), "edgecolors": "face", "linewidths": 0.3}
            plane = add_polygons(ax, cells, name, array=shares, rasterized=weights.size > 5000, **look)
            x, y = corner[0] + tile[0] / 2, corner[1] + extent[1]
            fitting = min(letters, width / (LETTER_WIDTH * max(width_in_letters(name), 1)))
            ScaledText(ax, x, y + 2 * letters, name, fitting, colour=ink)
            ScaledText(ax, x, y + 0.7 * letters, f"{least:.3g} to {most:.3g}", 0.85 * letters, SMALL, colour=GREY)
        bare_axes(ax, title, *zip(low, high, strict=True))
        _colour_bar(ax, plane).set_ticks([0, 1], labels=["Smallest", "Largest"])
    return canvas.figure


def _colour_bar(ax: Axes, polygons: PolyCollection) -> Colorbar:
    bar = ax.figure.colorbar(polygons, ax=ax, location="bottom", shrink=0.55, aspect=28, pad=0.03)
    bar.outline.set_visible(False)
    bar.ax.tick_params(color=RULE, labelcolor=text_colour(ax), labelsize=SMALL)
    return bar


def plotsomhits(
    net: Any, x: Any, *, classes: Any = None, origin: int = 0, ax: Axes | None = None, file: PathLike | None = None
) -> Figure:
    """Plot how many samples each neuron wins, as a number over a patch whose area grows with it.

    `classes` gives each sample's class, as labels (numbers or text) or as one-hot targets. Each patch is then a pie
    of the classes that the neuron wins.

    >>> x, t = nn.iris_dataset()
    >>> figure = nn.plotsomhits(nn.configure(nn.selforgmap([5, 4]), x), x, classes=t)
    """
    lattice, winners = Lattice(map_layer(net), origin), map_samples(net, x).winners
    labels, names = (np.zeros_like(winners), []) if omitted(classes) else _labels(classes, len(winners), lattice.origin)
    counts = hits(winners, lattice.layer.size, labels, max(len(names), 1))
    totals = counts.sum(axis=0)
    scales = np.sqrt(totals / max(totals.max(), 1))
    title = "Hits"
    if missing := int((winners < 0).sum()):
        title += f" ({counted(missing, 'sample')} with NaN left out)"
    columns = math.ceil(len(names) / 15)
    beside = columns * (0.6 + 0.08 * max(map(width_in_letters, names), default=0))
    width, height = lattice.figure_size(beside)
    size = width, max(height, 0.7 + 0.21 * min(len(names), 15))

    with Canvas(ax, file, "SOM Sample Hits (plotsomhits)", size) as canvas:
        ax = canvas.ax
        add_polygons(ax, lattice.cells(), "Neurons", facecolors=PAPER, edgecolors=RULE)
        if names:
            entries = _draw_pies(ax, lattice, counts, scales, names)
            legend(ax, entries, loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns, handlelength=0.9)
        else:
            add_polygons(ax, lattice.cells(0.94 * scales), "Hits", facecolors=_NEURON, linewidths=0)
        if len(totals) <= _MOST_COUNTS:
            letters = lattice.radius * min(0.84, 1.44 / (LETTER_WIDTH * len(str(totals.max()))))
            for (across, up), total in zip(lattice.centres, totals, strict=True):
                ScaledText(ax, across, up, str(total), letters, colour=INK if total else RULE)
        lattice.frame(ax, title)
    return canvas.figure


def _labels(classes: Any, count: int, origin: int) -> tuple[Array, list[str]]:
    """Each sample's class as an index, and the name of each class."""
    refuse_set(classes, "classes")
    is_matrix = isinstance(classes, Cell) or hasattr(classes, "toarray")
    cells = read(classes, "classes").stacked() if is_matrix else np.asarray(classes, dtype=object)
    if cells.size == count and max(cells.shape, default=1) == count:
        cells = np.asarray(cells.ravel().tolist())
        if cells.dtype.kind in "iuf":
            values, labels = np.unique(cells, return_inverse=True)
            names = ["Unknown" if np.isnan(value) else f"Class {value:.12g}" for value in values]
        else:
            values, labels = np.unique(cells.astype(str), return_inverse=True)
            names = [shortened(str(value), 30) for value in values]
    elif cells.ndim == 2 and cells.shape[1] == count:
        targets = read(cells, "classes").stacked()
        is_known = (targets > 0).any(axis=0)
        labels = np.where(is_known, np.nan_to_num(targets).argmax(axis=0), len(targets))
        names = [f"Class {k + origin}" for k in range(len(targets))] + ([] if is_known.all() else ["Unknown"])
    else:
        raise NNBoxError(
            f"classes needs a label, or a column of one-hot targets, for each of the {count:,} samples, "
            f"but its size is {dims(cells.shape or (1,))}."
        )
    if len(names) > _MOST_CLASSES:
        raise NNBoxError(f"plotsomhits colours at most {_MOST_CLASSES} classes, but classes has {len(names):,}.")
    return labels, names


def _draw_pies(ax: Axes, lattice: Lattice, counts: Array, scales: Array, names: list[str]) -> list[Any]:
    """Draw each neuron's hits as a pie, and return the entries of the legend."""
    radii = 0.96 * scales * lattice.radius
    degrees = 360 * counts / np.maximum(counts.sum(axis=0), 1)
    ends = 90 + degrees.cumsum(axis=0)
    colours = PALETTE if len(names) <= len(PALETTE) else colormaps["turbo"](np.linspace(0, 1, len(names)))
    entries = []
    for name, colour, spans, stops in zip(names, colours, degrees, ends, strict=False):
        won = np.flatnonzero(spans)
        angles = np.radians(stops[won, None] - spans[won, None] * np.linspace(1, 0, _ARC_POINTS))
        arcs = radii[won, None, None] * np.dstack([np.cos(angles), np.sin(angles)])
        wedges = lattice.centres[won, None] + np.pad(arcs, [(0, 0), (0, 1), (0, 0)])  # the last corner is the centre
        pale = tint(colour, 0.62)  # so that the count can be read
        add_polygons(ax, wedges, name, facecolors=pale, linewidths=0)
        entries.append((Patch(color=pale), name))
    return entries
