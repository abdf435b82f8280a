"""`plotneurons`: each neuron's response over the range of one or two inputs."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from nnbox.analysis.derivatives import static_inputs
from nnbox.base.arguments import Array, given, omitted
from nnbox.base.errors import NNBoxError, counted
from nnbox.base.files import PathLike
from nnbox.model.compilation import compile_network
from nnbox.model.graph import graph_of
from nnbox.model.properties import NetworkProperties, network_of
from nnbox.model.simulation import layer_signals, simulate
from nnbox.model.structure import inputs_of, outputs_of
from nnbox.model.tables import arrays_for, names_of
from nnbox.plots import naming
from nnbox.plots.canvas import Canvas
from nnbox.plots.common import drawable, first_number, indices, marker_size, row_names, shortened, span, visible_points
from nnbox.plots.style import (
    BLUE,
    INK,
    NEGATIVE,
    PAPER,
    SMALL,
    round_ticks,
    set_title,
    show_tick_labels,
    style_axes,
    text_colour,
    text_style,
)
from nnbox.training.samples import Data, read_data

_ACROSS, _MOST_IN_A_LAYER, _MOST_PANELS = 6, 24, 72
_POINTS = {1: 300, 2: 72}  # along each input, by the number of inputs
_MARGIN = 0.05  # of a range, so that no sample lies on an edge
_SIGNED = LinearSegmentedColormap.from_list("signed", [NEGATIVE, PAPER, BLUE])
_UNSIGNED = LinearSegmentedColormap.from_list("unsigned", [PAPER, BLUE])


class _Panel(NamedTuple):
    title: str
    values: Array  # over the grid
    limits: tuple[float, float]
    is_output: bool = False
    targets: Array | None = None


def plotneurons(
    net: NetworkProperties,
    x: Any,
    t: Any = None,
    *,
    layerIndex: Any = None,
    neuronIndex: Any = None,
    inputNames: Any = None,
    outputNames: Any = None,
    origin: int = 0,
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Plot each hidden neuron's activation, and then each output, over the range of x.

    The network is static, with one input value, which gives curves, or two, which give maps. The outputs also show
    the samples, with their targets if `t` is given. A layer shows its first 24 neurons. `layerIndex` and
    `neuronIndex` choose others, and `origin=1` numbers the figure from 1.

    >>> x, t = nn.simplefit_dataset()
    >>> len(nn.plotneurons(nn.configure(nn.fitnet(4), x, t), x, t).axes)
    5
    """
    net, first = network_of(net), first_number(origin)
    x, t = arrays_for(net, x, t)
    points, outputNames = _points(net, x), given(outputNames, names_of(outputs_of(net)))
    names = row_names(given(inputNames, names_of(inputs_of(net))), len(points), "inputNames", "x", first)
    ticks = [np.linspace(*span(row, _MARGIN), _POINTS[len(points)]) for row in points]
    grid = np.array([each.ravel() for each in np.meshgrid(*ticks)])
    with np.errstate(all="ignore"):
        groups = _hidden_panels(net, grid, layerIndex, neuronIndex, first)
        groups += _output_panels(net, grid, None if omitted(t) else Data(x, t), outputNames, first)
    if (count := sum(len(panels) for _, panels in groups)) > _MOST_PANELS:
        raise NNBoxError(
            f"plotneurons draws at most {_MOST_PANELS} panels, not {count}. Choose some, as in layerIndex=0 or "
            "neuronIndex=range(6)."
        )
    if not count:
        raise NNBoxError("The network has no hidden layer and no output to draw.")
    longest = max(len(panels) for _, panels in groups)
    across = max(math.ceil(longest / math.ceil(longest / _ACROSS)), 2)
    rows = [(name if not k else "", own[k : k + across]) for name, own in groups for k in range(0, len(own), across)]
    size = max(1.6 * across + 1.2, 5), (1.5 if len(points) == 2 else 1.4) * len(rows) + 0.25 * len(groups) + 0.4

    with Canvas(ax, file, "Neuron Responses (plotneurons)", size) as canvas:
        cells = canvas.panels(len(rows), across)
        for r, (heading, panels) in enumerate(rows):
            own, is_shared = cells[r * across : (r + 1) * across], len({panel.limits for panel in panels}) == 1
            for k, (cell, panel) in enumerate(zip(own, panels, strict=False)):
                is_lowest = all(len(later) <= k for _, later in rows[r + 1 : r + 2])
                y_name = names[1] if len(names) > 1 and not k else ""
                style_axes(cell, "", names[0] if is_lowest else "", y_name, grid="")
                _add_titles(cell, panel.title, "" if k else heading)
                if len(points) == 1:
                    _draw_curve(cell, panel, ticks[0], points[0])
                else:
                    mesh = _draw_map(cell, panel, ticks, points)
                    if k == len(panels) - 1 or not is_shared:
                        _add_scale(cell, mesh, takes_room=k == across - 1 or not is_shared)
                for axis in cell.xaxis, cell.yaxis:
                    axis.set_major_locator(round_ticks(3))
                show_tick_labels(cell, x=is_lowest, y=not k or (not is_shared and len(points) == 1))
            for cell in own[len(panels) :]:
                cell.remove()
    return canvas.figure


def _points(net: NetworkProperties, x: Any) -> Array:
    if (count := sum(compile_network(net).input_sizes)) not in _POINTS:
        raise NNBoxError(
            f"plotneurons draws over one or two input values, but the network has {count}. For more, "
            "nn.plotprofile(net, x) varies one at a time, and nn.view(net, x=x[:, 0]) follows a sample."
        )
    points = drawable(np.vstack(static_inputs(net, x, "plotneurons")))
    if not np.isfinite(points).any(axis=1).all():
        raise NNBoxError("x gives the range to draw, so each of its rows needs a finite value.")
    return points


def _hidden_panels(
    net: NetworkProperties, grid: Array, layerIndex: Any, neuronIndex: Any, origin: int
) -> list[tuple[str, list[_Panel]]]:
    """A heading and panels for each layer, in the order that they run. A layer's neurons share one scale."""
    plan, graph = compile_network(net).plan, graph_of(net)
    naming.name_nodes(graph, origin)
    if omitted(layerIndex):
        layers = [layer.index for stage in plan.stages for layer in stage.layers]
        read = {link.source for layer in plan.layers for link in layer.links}
        layers = [i for i in layers if i in read or i not in plan.outputs]
    else:
        layers = indices(layerIndex, "layerIndex", net.numLayers, f"The network has {counted(net.numLayers, 'layer')}")
    activations, groups = layer_signals(net, grid, None, None).a, []
    for i in layers:
        part, size = graph.nodes["layer", i], plan.layers[i].size
        heading = f"{shortened(' '.join(part['title'].split()), 20)}: {part['transferFcn']}"
        if omitted(neuronIndex):
            neurons = list(range(min(size, _MOST_IN_A_LAYER)))
        else:
            neurons = indices(neuronIndex, "neuronIndex", size, f"Layer {i} has {counted(size, 'neuron')}")
        if len(neurons) < size:
            heading += f", {len(neurons)} of {size} neurons"
        values = drawable(activations[i][neurons])
        limits = span(values)
        panels = [_Panel(f"neuron {k + origin}", row, limits) for k, row in zip(neurons, values, strict=True)]
        groups.append((heading, panels))
    return groups


def _output_panels(
    net: NetworkProperties, grid: Array, data: Data | None, names: Any, origin: int
) -> list[tuple[str, list[_Panel]]]:
    """A panel for each output row, on a scale of its own unless they all lie from 0 to 1, as classes do."""
    if not compile_network(net).output_sizes:
        return []
    y = drawable(simulate(net, grid, None, None, False))
    t = None if data is None else drawable(read_data(net, data)[1].stacked())
    values = y if t is None else np.hstack([y, t])
    are_shares, panels = len(y) > 1 and not ((values < 0) | (values > 1)).any(), []
    for k, name in enumerate(row_names(names, len(y), "outputNames", "y", origin)[:_MOST_IN_A_LAYER]):
        limits = (0.0, 1.0) if are_shares else span(values[k])
        panels.append(_Panel(shortened(name, 18), y[k], limits, True, None if t is None else t[k]))
    return [("Output" if len(panels) == len(y) else f"Output, {len(panels)} of {len(y)} rows", panels)]


def _add_titles(ax: Axes, title: str, heading: str) -> None:
    # The heading may run on over the next panels, so blank lines make room for its height alone.
    set_title(ax, f"\n\n{title}" if heading else title, SMALL, pad=3)
    if heading:
        look: dict[str, Any] = text_style(heading, colour=text_colour(ax)) | {"fontweight": "bold", "in_layout": False}
        ax.annotate(heading, (0, 1), (0, 17), xycoords="axes fraction", textcoords="offset points", **look)


def _draw_curve(ax: Axes, panel: _Panel, ticks: Array, points: Array) -> None:
    if panel.targets is not None:
        shown = visible_points(points, panel.targets)
        ax.plot(points[shown], panel.targets[shown], ".", color=INK, markersize=marker_size(len(points)), mew=0)
    ax.plot(ticks, panel.values, color=BLUE, linewidth=1.6)
    ax.set(xlim=ticks[[0, -1]], ylim=span(np.array(panel.limits), _MARGIN))


def _draw_map(ax: Axes, panel: _Panel, ticks: list[Array], points: Array) -> QuadMesh:
    low, high = panel.limits
    reach = max(-low, high)
    look: dict[str, Any] = {"cmap": _UNSIGNED, "norm": Normalize(low, high)}
    if low < 0 < high:
        look = {"cmap": _SIGNED, "norm": Normalize(-reach, reach)}
    mesh = ax.pcolormesh(*ticks, panel.values.reshape(len(ticks[1]), -1), rasterized=True, **look)
    if panel.is_output:
        shown, area = visible_points(*points), (0.8 * marker_size(points.shape[1])) ** 2
        across, up = points[:, shown]
        if panel.targets is None:
            ax.scatter(across, up, s=area / 2, color=INK, linewidths=0)
        else:
            ax.scatter(across, up, s=area, c=panel.targets[shown], edgecolors=INK, linewidths=0.3, **look)
    ax.set(xlim=ticks[0][[0, -1]], ylim=ticks[1][[0, -1]])
    ax.spines[:].set_visible(True)
    return mesh


def _add_scale(ax: Axes, mesh: QuadMesh, takes_room: bool) -> None:
    """A colour bar on the right. It needs no room of its own where the next place in the row is empty."""
    bar = ax.inset_axes((1.04, 0, 0.05, 1), in_layout=takes_room)
    ax.figure.colorbar(mesh, cax=bar, ticks=round_ticks(3))
    bar.tick_params(labelsize=SMALL, labelcolor=text_colour(ax), length=2, pad=1)
    bar.spines[:].set_linewidth(0.4)
