"""Which column each node stands in, so that signals run from left to right and only feedback runs back."""

import math

import networkx as nx

from nnbox.diagram.shapes import Node
from nnbox.plots.naming import has_plain_wires, is_weightless


def columns_of(graph: nx.MultiDiGraph) -> dict[Node, int]:
    """Each node's column. An input stands just before the first layer that reads it, an output just after its own."""
    forward = _without_feedback(graph)
    order = list(nx.lexicographical_topological_sort(forward))
    columns: dict[Node, int] = {}
    for node in order:
        first = 0 if node[0] == "input" else 1
        columns[node] = max((columns[source] + 1 for source in forward.pred[node]), default=first)
    # A side branch stands as close as it can to where it joins, but gates and the like stay side by side.
    gates = set()
    if has_plain_wires(graph):
        gates = {node for node in graph if graph.pred[node] and not is_weightless(graph, node)}
    for node in reversed(order):
        if forward.out_degree(node) >= max(1, graph.in_degree(node)) and node not in gates:
            columns[node] = min(columns[target] - 1 for target in forward.succ[node])

    # Layers that are not wired up yet follow in a row, as they probably will.
    wired = {node for link in forward.edges if link[1][0] == "layer" for node in link}
    lone = [node for node in graph if node[0] == "layer" and node not in wired]
    last = max((columns[node] for node in wired), default=0)
    columns.update({node: column for column, node in enumerate(lone, start=last + 1)})
    return columns | {node: columns["layer", node[1]] + 1 for node in graph if node[0] == "output"}


def single_file(graph: nx.MultiDiGraph) -> dict[Node, int]:
    """A column for each node alone: the inputs, then the layers by number as far as the signal's order allows."""
    order = nx.lexicographical_topological_sort(_without_feedback(graph), key=lambda node: (node[0] == "layer", node))
    return {node: column for column, node in enumerate(order)}


def _without_feedback(graph: nx.MultiDiGraph) -> nx.DiGraph:
    """Break each loop at a delay if it has one, and as far from the inputs as possible."""
    inputs = [node for node in graph if node[0] == "input"]
    depths = {node: depth for depth, nodes in enumerate(nx.bfs_layers(graph, inputs)) for node in nodes}
    loops = {node: k for k, nodes in enumerate(nx.strongly_connected_components(graph)) for node in nodes}
    forward = nx.DiGraph()
    forward.add_nodes_from(graph)
    edges = sorted(graph.edges(data="delays"), key=lambda edge: (0 not in edge[2], depths.get(edge[0], math.inf)))
    for source, target, _ in edges:
        if loops[source] != loops[target] or not nx.has_path(forward, target, source):
            forward.add_edge(source, target)
    return forward
