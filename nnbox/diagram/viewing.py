"""`view`, and how a network shows itself in a notebook."""

import base64
import html
import io
import math
from collections.abc import Iterable
from typing import Any, Literal

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnbox.analysis.sample import follow_sample
from nnbox.base.arguments import choice, number, omitted, switch
from nnbox.base.errors import NNBoxError, warn
from nnbox.base.files import PathLike
from nnbox.diagram import parts, values
from nnbox.diagram.blocks import block_diagram
from nnbox.diagram.compact import compact_diagram
from nnbox.diagram.labels import smallest, stacked, wrapped
from nnbox.diagram.neurons import neuron_diagram
from nnbox.diagram.painting import MARGIN, paint
from nnbox.diagram.rows import LEGIBLE_POINTS, LEGIBLE_SCALE, Page
from nnbox.diagram.shapes import Drawing, Rect
from nnbox.model.graph import graph_of
from nnbox.model.properties import NetworkProperties, network_of
from nnbox.model.structure import inputs_of, outputs_of, weights_of
from nnbox.model.tables import names_of
from nnbox.plots import naming
from nnbox.plots.canvas import Canvas, Size, blank
from nnbox.plots.common import first_number

MOST_NODES, MOST_CONNECTIONS = 300, 1000
_STYLES = ("blocks", "compact", "neurons", "paper")
# Lengths are in points.
_CENTIMETRE = 72 / 2.54
_SCREEN, _PAPER = Page(800, 1000), Page(16 * _CENTIMETRE, 24 * _CENTIMETRE)
_LONGEST_SIDE, _KEY_HEIGHT = 30 * 72.0, 28.0
_MOST_ENLARGED_IN_AXES, _MOST_ENLARGED_ON_PAPER = 1.6, 1.25
_MOST_PIXELS = 3000  # along a picture that is stored in a notebook

Names = Iterable[str] | Iterable[Iterable[str]] | None


def view(
    net: NetworkProperties,
    *,
    x: Any = None,
    t: Any = None,
    style: Literal["blocks", "compact", "neurons", "paper"] = "blocks",
    width: float | None = None,
    wrap: bool = True,
    weightNames: bool = False,
    weightValues: bool = False,
    inputNames: Names = None,
    outputNames: Names = None,
    origin: int = 0,
    shape: tuple[int, int] | None = None,
    order: str = "C",
    ax: Axes | None = None,
    file: PathLike | None = None,
) -> Figure:
    """Draw a network's diagram, even where it is not configured or cannot run yet, and return the figure.

    The style "blocks" shows each layer's delays, weights, bias and functions. "compact" has one small box for each
    layer, and fits 40 of them on a page. "neurons" shows circles and lines, which are blue for positive weights and
    red for negative ones. "paper" is the black and white figure of a journal: circles in columns, with bias nodes.
    In these two, `weightValues` writes each weight of a small network on its line.

    `x` is one sample for a network with no delays. The diagram then shows its scaled inputs, net inputs, activations
    and outputs: as numbers where few, and as shades where many. With its target `t`, it also shows the error and each
    layer's sensitivities. An input with a square size of 64 or more is shown as an image. `shape=(rows, columns)`
    folds other sizes, and `order` is that of `nn.columns2images`.

    `width` is the figure's width in centimetres. A long network wraps into rows unless `wrap` is False. A wire
    between rows, or a long one, is drawn as a pair of labelled connectors. `weightNames` writes `IW[0, 0]` and so on
    on the weights, and `inputNames` and `outputNames` give a name for each element. `origin=1` numbers the figure
    from 1. The diagram fills `ax` where one is given, and is saved where `file` names an .svg, .png or .pdf file.

    >>> figure = nn.view(nn.narxnet([1, 2], [1, 2], 10), weightNames=True, file="narx.svg")
    >>> x, t = nn.iris_dataset()
    >>> figure = nn.view(nn.configure(nn.patternnet(5), x, t), x=x[:, 0], t=t[:, 0], style="neurons")
    >>> figure = nn.view(nn.configure(nn.patternnet(5), x, t), style="paper", width=8.5, origin=1)
    >>> figure = nn.view(nn.cascadeforwardnet([5] * 20), style="compact", width=16, origin=1)
    >>> round(float(figure.get_figwidth()) * 2.54, 6)
    16.0
    """
    page = _page(style, width, ax)
    if not switch(wrap, "wrap"):
        page = page.unwrapped
    drawing = diagram_of(
        network_of(net),
        style,
        page,
        weightNames=weightNames,
        weightValues=weightValues,
        inputNames=inputNames,
        outputNames=outputNames,
        origin=origin,
        x=x,
        t=t,
        shape=shape,
        order=order,
    )
    bounds = drawing.bounds().grown(MARGIN, MARGIN)
    fitting = min(page.width / bounds.width, page.height / bounds.height)
    if omitted(width):
        shrunk = max(fitting, LEGIBLE_SCALE) if style == "compact" else 1
        size = _inches(bounds, min(shrunk, 1))
        least = (0, 0) if ax is None else (page.width / _MOST_ENLARGED_IN_AXES, page.height / _MOST_ENLARGED_IN_AXES)
    else:
        scale = min(fitting, _MOST_ENLARGED_ON_PAPER)
        size, least = (page.width / 72, bounds.height * scale / 72), (page.width / scale, 0)
        _warn_if_illegible(smallest(drawing.labels) * scale, style, wrap)
    with Canvas(ax, file, net.name, size, layout="none") as canvas:
        if canvas.is_new:
            canvas.ax.set_position((0, 0, 1, 1))
            if not omitted(width):  # the user's own empty figure may have another size
                canvas.figure.set_size_inches(size)
        paint(drawing, canvas.ax, least, is_monochrome=style == "paper")
    return canvas.figure


def _page(style: str, width: Any, ax: Axes | None) -> Page:
    """The room to lay the diagram out for: the user's axes, a page of the user's width, or the style's own."""
    if isinstance(ax, Axes):
        if not omitted(width):
            raise NNBoxError("Give width or ax, not both: a diagram in your own axes takes their size.")
        box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        return Page(box.width * 72 / ax.figure.dpi, box.height * 72 / ax.figure.dpi)
    if omitted(width):
        return _PAPER if choice(style, "style", _STYLES) == "compact" else _SCREEN
    points = number(width, "width, in centimetres,", 2, 200) * _CENTIMETRE
    return Page(points, max(_PAPER.height, 1.5 * points), most_unwrapped=1)


def _warn_if_illegible(points: float, style: str, wrap: bool) -> None:
    if points < LEGIBLE_POINTS:
        remedies = ["a larger width"]
        if style != "compact":
            remedies.append('style="compact"')
        if not switch(wrap, "wrap"):
            remedies.append("wrap=True")
        size = math.floor(10 * points) / 10
        warn(f"At this width the diagram's smallest lettering is {size} points. Try {' or '.join(remedies)}.")


def diagram_of(
    net: NetworkProperties,
    style: str,
    page: Page = _SCREEN,
    *,
    weightNames: Any = False,
    weightValues: Any = False,
    inputNames: Names = None,
    outputNames: Names = None,
    origin: int = 0,
    x: Any = None,
    t: Any = None,
    shape: Any = None,
    order: str = "C",
) -> Drawing:
    """The boxes, labels and lines of a network's diagram, laid out for a page."""
    style, has_values = choice(style, "style", _STYLES), switch(weightValues, "weightValues")
    if has_values and style in ("blocks", "compact"):
        raise NNBoxError("weightValues writes each weight on its own line.", 'Add style="neurons" or style="paper".')
    nodes = net.numInputs + net.numLayers
    connections = len(weights_of(net))
    if nodes > MOST_NODES or connections > MOST_CONNECTIONS:
        raise NNBoxError(
            f"view draws up to {MOST_NODES} inputs and layers and {MOST_CONNECTIONS:,} weight matrices, and this "
            f"network has {nodes:,} and {connections:,}. Explore its wiring with net.graph()."
        )
    graph = graph_of(net)
    naming.name_nodes(graph, first_number(origin))
    naming.name_weights(graph, switch(weightNames, "weightNames"))
    if sample := follow_sample(net, x, t, "view"):
        values.attach(graph, sample, net.performFcn, shape, order)
    elif not omitted(shape) or order != "C":
        raise NNBoxError("shape and order fold a sample into an image, so give one: nn.view(net, x=x[:, 0]).")
    for kind, ports, names in ("input", inputs_of(net), inputNames), ("output", outputs_of(net), outputNames):
        naming.name_elements(graph, kind, names_of(ports) if omitted(names) and all(p.size for p in ports) else names)
        for port in ports:
            if "elementNames" in (part := graph.nodes[kind, port.index]) or sample:
                part["keptRows"] = naming.kept_rows(port)
            if style == "paper":
                part.update(processFcns=[], size=part["size"] if sample else part["processedSize"])
            elif port.pipeline.settings:
                part["processFcns"] = [step.name for step in port.pipeline.settings if not step.no_change]
            if kind == "output":
                graph.nodes["layer", port.index]["hasNamedOutput"] = "elementNames" in part
    if not nodes:
        return Drawing(labels=stacked([*wrapped("name", net.name, 200), ("note", "no inputs and no layers yet")], 0, 0))
    inner = max(page.width - 2 * MARGIN, 1), max(page.height - 2 * MARGIN - _KEY_HEIGHT, 1)
    return _drawn(graph, style, Page(*inner, page.most_unwrapped), has_values)


def _drawn(graph: nx.MultiDiGraph, style: str, page: Page, has_values: bool) -> Drawing:
    if not has_values:
        parts.fold_parallel(graph)
    outputs = [node for node in graph if node[0] == "output"]
    used = {node for step in nx.bfs_layers(graph.reverse(copy=False), outputs) for node in step}
    nx.set_node_attributes(graph, {node: node[0] == "layer" and node not in used for node in graph}, "isUnused")
    if style == "compact":
        return compact_diagram(graph, page)
    # Papers draw gates and sums of wires as blocks, not as circles.
    has_nodes = any(naming.is_weightless(graph, node) for node in graph)
    if style == "blocks" or (style == "paper" and has_nodes and not has_values):
        return block_diagram(graph, page)
    return neuron_diagram(graph, page, style == "paper", has_values)


def _inches(bounds: Rect, scale: float = 1) -> Size:
    """The size of a figure that shows these bounds at this scale, or smaller if it would be enormous."""
    scale = min(scale, _LONGEST_SIDE / max(bounds.width, bounds.height))
    return bounds.width * scale / 72, bounds.height * scale / 72


def as_html(net: NetworkProperties) -> str:
    """The diagram over the summary that `print` gives. A network too large to draw says so in its place."""
    summary = f"<pre>{html.escape(repr(net))}</pre>"
    try:
        drawing = diagram_of(net, "blocks")
    except NNBoxError as refusal:
        return f"<div><p>{html.escape(str(refusal))}</p>{summary}</div>"
    figure, picture = blank(_inches(drawing.bounds().grown(MARGIN, MARGIN)), "none"), io.BytesIO()
    paint(drawing, figure.add_axes((0, 0, 1, 1)))
    figure.savefig(picture, format="png", dpi=min(192, _MOST_PIXELS / max(figure.get_size_inches())))
    # A PNG in an img is the one kind of picture that notebooks show even when they do not trust the file.
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    size = f'width="{figure.get_figwidth() * 96:.0f}" style="max-width: 100%; height: auto"'
    return f'<div><img src="{source}" alt="Diagram of {html.escape(net.name)}" {size}>{summary}</div>'
