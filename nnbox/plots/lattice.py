"""Where the neurons of a map are drawn, and the shape of their cells."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from nnbox.analysis.maps import neighbours
from nnbox.base.arguments import Array
from nnbox.plots.canvas import Size
from nnbox.plots.common import first_number
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import bare_axes, text_colour

if TYPE_CHECKING:
    from nnbox.model.subobjects.layers import Layer

_REGULAR = {"hextop": 6, "gridtop": 4, "tritop": 3}  # the corners of a cell


class Lattice:
    """A map laid flat. The 2-D sheets of a map with more dimensions stand side by side.

    `centres` has a row for each neuron, and `outlines` the corners of each cell around its centre.
    `radius` is that of a circle that fits in a cell. `low` and `high` are the corners of the whole.
    """

    def __init__(self, layer: "Layer", origin: int) -> None:
        self.layer, self.origin = layer, first_number(origin)
        self._positions = layer.positions if layer.topologyFcn else np.arange(layer.size, dtype=float)[None]
        per_sheet = math.prod(layer.dimensions[:2]) if layer.topologyFcn else layer.size
        self._sheets = np.arange(layer.size) // per_sheet
        flat = np.vstack([self._positions, np.zeros(layer.size)])[:2].T
        self.sheet_count = layer.size // per_sheet
        self._sheet_size = np.ptp(flat, axis=0) + (2 if layer.topologyFcn == "tritop" else 1.2)
        self._middle = np.ptp(flat[:, 0]) / 2
        self._caption = 0.12 * self._sheet_size[0] if self.sheet_count > 1 else 0
        self._corners = tiled(self.sheet_count, np.add(self._sheet_size, (0.5, self._caption + 0.6)))
        self.centres = flat - flat.min(axis=0) + self._corners[self._sheets]
        is_row = not layer.topologyFcn or (layer.topologyFcn == "tritop" and len(layer.dimensions) == 1)
        self.sides = 4 if is_row else _REGULAR.get(layer.topologyFcn)
        self.outlines = _regular_cells(self.sides, flat) if self.sides else _voronoi_cells(self.centres)
        self.radius = 0.5 if self.sides else float(np.median(np.linalg.norm(self.outlines, axis=2).min(axis=1)))
        corners = self.cells().reshape(-1, 2)
        self.low, self.high = corners.min(axis=0) - 0.05, corners.max(axis=0) + 0.05 + (0, 2 * self._caption)

    def links(self, distanceFcn: str = "dist") -> Array:
        """The pairs of neighbours within each sheet. A layer without a topology has none."""
        pairs = neighbours(self._positions, distanceFcn) if self.layer.topologyFcn else np.zeros((0, 2), int)
        return pairs[self._sheets[pairs[:, 0]] == self._sheets[pairs[:, 1]]]

    def cells(self, scale: Any = 1.0) -> Array:
        """The corners of each cell, shrunk by one scale or by one for each."""
        return self.centres[:, None] + np.reshape(scale, (-1, 1, 1)) * self.outlines

    def figure_size(self, beside: float = 0, below: float = 0) -> Size:
        """A size in inches that suits the map's shape, with more room for a legend or a colour bar."""
        width, height = self.high - self.low
        inches = min(max(min(5.6 / width, 4.8 / height, 0.8), 0.3), 11 / width, 8 / height)
        return max(inches * width + 0.3, 4.6) + beside, inches * height + 0.6 + below

    def frame(self, ax: Axes, title: str) -> None:
        """Fit the axes to the map, and name its sheets."""
        bare_axes(ax, title, *zip(self.low, self.high, strict=True))
        if self.sheet_count > 1:
            top = self.high[1] - self._corners[0, 1] - self._caption
            for k, (x, y) in enumerate(self._corners, self.origin):
                ScaledText(ax, x + self._middle, y + top, f"Sheet {k}", self._caption, colour=text_colour(ax))


def tiled(count: int, size: Array) -> Array:
    """The offsets of so many tiles, in reading order, in a block that is a little wider than it is high."""
    columns = min(max(round(math.sqrt(1.3 * count * size[1] / size[0])), 1), count)
    columns = math.ceil(count / math.ceil(count / columns))
    rows, across = np.divmod(np.arange(count), columns)
    return np.column_stack([across, -rows]) * size


def _directions(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _regular_cells(sides: int, centres: Array) -> Array:
    corners = _directions(np.pi * (2 * np.arange(sides) + 1) / sides) / (2 * math.cos(math.pi / sides))
    if sides == 3:  # tritop's triangles point up and down in turn
        return corners[:, ::-1] * np.where(centres[:, 1] % 1.5 < 0.25, -1, 1)[:, None, None]
    return np.broadcast_to(corners, (len(centres), sides, 2))


def _voronoi_cells(centres: Array) -> Array:
    """What is nearer to each centre than to any other, rounded off where the map ends."""
    rays = _directions(np.radians(np.arange(0, 360, 5)))
    nearest = KDTree(centres).query(centres, range(1, min(len(centres), 13) + 1))[1]
    steps = centres[nearest] - centres[:, None]
    # A ray u meets the line halfway to a neighbour at d after |d|^2 / (2 d.u).
    closeness = 2 * (steps @ rays.T) / np.maximum(np.square(steps).sum(axis=2, keepdims=True), 1e-12)
    return rays / np.maximum(closeness.max(axis=1), 1 / 0.6)[..., None]
