"""The layout on its own, with no pixels."""

from collections import Counter

import numpy as np
import pytest
from diagram_checks import (
    any_circuit,
    any_wiring,
    check_connections,
    check_geometry,
    check_lines_keep_clear,
    check_nothing_overlaps,
    check_wires_stay_apart,
)
from hypothesis import example, given, settings, strategies as st
from topologies import random_case

import nnbox as nn
from nnbox.diagram.channels import LEFT, RIGHT, Channel, End
from nnbox.diagram.labels import delay_text
from nnbox.diagram.rows import Page
from nnbox.diagram.shapes import Drawing, Line
from nnbox.diagram.viewing import diagram_of

STYLES = ["blocks", "compact", "neurons", "paper"]
seeds = st.integers(0, 10**6)


def frames(drawing):
    return {box.node: box.rect for box in drawing.boxes if box.node}


def texts(drawing):
    return [label.text for label in drawing.labels]


def roles(shapes):
    return Counter(shape.role for shape in shapes)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=20)
@given(seed=seeds)
def test_networks_that_run(style, seed):
    net = random_case(seed)[0]
    check_geometry(diagram_of(net, style), net, style)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=25)
@given(seed=seeds, room=st.sampled_from([Page(800, 1000), Page(500, 140), Page(300, 900)]))
@example(seed=2199, room=Page(800, 1000))  # an input with both a connector and a bias node
def test_any_wiring_in_any_room(style, seed, room):
    net = any_wiring(seed, most_layers=12)
    check_geometry(diagram_of(net, style, room), net, style)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=15)
@given(seed=seeds, room=st.sampled_from([Page(800, 1000), Page(300, 900, most_unwrapped=1)]))
def test_plain_wires_ties_and_parts_in_any_room(style, seed, room):
    net = any_circuit(seed)
    check_geometry(diagram_of(net, style, room), net, style)


def test_the_checks_notice_each_fault():
    net = nn.cascadeforwardnet(3)
    good = diagram_of(net, "blocks")
    wire = next(line for line in good.lines if line.link == (("input", 0), ("layer", 1)))
    through_a_box = wire._replace(points=[wire.points[0], wire.points[-1]])
    with pytest.raises(AssertionError):
        check_lines_keep_clear(Drawing(good.boxes, [], [through_a_box]))
    with pytest.raises(AssertionError):
        check_connections(Drawing(good.boxes, good.labels, [*good.lines, wire]), net, "blocks")
    with pytest.raises(AssertionError):
        check_wires_stay_apart(Drawing(lines=[wire, wire._replace(link=(("layer", 0), ("layer", 1)))]))
    with pytest.raises(AssertionError):
        check_nothing_overlaps(Drawing(good.boxes, good.labels * 2))
    with pytest.raises(AssertionError):
        check_nothing_overlaps(Drawing([*good.boxes, good.boxes[0]._replace(rect=good.boxes[0].rect.moved(3, 3))]))


def test_signals_that_swap_heights_do_not_run_along_each_other():
    ways = {("layer", 0): (End(LEFT, 0), End(RIGHT, 50)), ("layer", 1): (End(LEFT, 50), End(RIGHT, 0))}
    channel = Channel({signal: set(way) for signal, way in ways.items()})
    channel.assign_tracks()
    wires = [
        Line([(0, start.y), *channel.bends(signal, start, stop), (channel.width, stop.y)], "wire", link=(signal, ()))
        for signal, (start, stop) in ways.items()
    ]
    check_wires_stay_apart(Drawing(lines=wires))


@pytest.mark.parametrize("style", STYLES)
def test_layers_stand_in_the_order_of_the_signal_not_of_their_numbers(style):
    net = nn.network(1, 4, inputConnect=[[0], [0], [1], [0]], outputConnect=[0, 1, 0, 0])
    for target, source in (0, 2), (3, 0), (1, 3), (2, 1):
        net.layerConnect[target, source] = 1
    for target, source in (3, 0), (2, 1):
        net.layerWeights[target, source].delays = [1]
    drawing = diagram_of(net, style)
    rects = frames(drawing)
    assert sorted(range(4), key=lambda i: rects["layer", i].x) == [2, 0, 3, 1]
    assert [line.link[0] for line in drawing.lines if line.role == "feedback"] == [("layer", 1)]
    assert {f"Layer {i}" for i in range(4)} <= set(texts(drawing))


def test_a_chain_is_one_straight_line():
    wires = [line for line in diagram_of(nn.feedforwardnet([5, 5, 5]), "blocks").lines if line.link]
    assert len(wires) == 5 and np.ptp([y for wire in wires for _, y in wire.points]) < 1e-6


@pytest.mark.parametrize("style", STYLES)
def test_forty_layers_wrap_to_the_shape_of_a_page(style):
    net = nn.feedforwardnet([4] * 39)
    drawing = diagram_of(net, style)
    check_geometry(drawing, net, style)
    assert drawing.bounds().width < 1000 and drawing.bounds().height < 1200
    rects = frames(drawing)
    rows = [sum(rects["layer", j].bottom < rects["layer", i].top for j in range(40)) for i in range(40)]
    assert sorted(range(40), key=lambda i: (rows[i], rects["layer", i].x)) == list(range(40))


def test_blocks_show_every_part_of_a_layer():
    net = nn.configure(nn.narxnet([0, 2], [1, 2, 3], 7), [nn.rand(4, 9), nn.rand(2, 9)], nn.rand(2, 9))
    net.biasConnect[1] = 0
    net.layerWeights[1, 0].weightFcn = "negdist"
    drawing = diagram_of(net, "blocks")
    shown = Counter(texts(drawing))
    assert (shown["W"], shown["b"], shown["mapminmax"], roles(drawing.boxes)["delay"]) == (3, 1, 3, 2)
    shapes = {f"{rows}\N{MULTIPLICATION SIGN}{columns}" for rows, columns in [(7, 8), (7, 6), (2, 7)]}
    assert {"0,2", "1:3", "7", "4", "tansig", "purelin", "negdist"} | shapes <= set(shown)
    assert roles(line for line in drawing.lines if line.link)["open"] == 1
    assert "open" not in roles(diagram_of(nn.closeloop(net), "blocks").lines)


@pytest.mark.parametrize(("function", "is_upright"), [("netsum", True), ("netprod", False)])
def test_a_sum_is_a_plus_and_a_product_a_cross(function, is_upright):
    net = nn.network(1, 1, inputConnect=[[1]])
    net.layers[0].netInputFcn = function
    assert "join" not in roles(diagram_of(net, "blocks").boxes)  # of one term
    net.biasConnect[0] = 1
    arms = [np.diff(line.points, axis=0) for line in diagram_of(net, "blocks").lines if line.role == "sign"]
    assert [0 in arm for arm in arms] == [is_upright] * 2


@pytest.mark.parametrize("style", ["blocks", "neurons"])
def test_unconfigured_sizes_show_0_and_removed_rows_are_counted(style):
    net = nn.feedforwardnet(5)
    assert texts(diagram_of(net, style)).count("0") == 2
    net.configure([[1, 2, 3], [5, 5, 5], [0, 1, 0]], [[1, 2, 4]])
    assert "3 → 2" in texts(diagram_of(net, style))


def test_frozen_weights_are_marked():
    net = nn.configure(nn.feedforwardnet(2), nn.rand(2, 9), nn.rand(1, 9))
    assert "padlock" not in roles(diagram_of(net, "blocks").boxes)
    net.biases[0].learn = net.layerWeights[1, 0].learn = False
    net.inputWeights[0, 0].learn = [[True, False], [True, True]]
    blocks = roles(diagram_of(net, "blocks").boxes)
    assert (blocks["frozen"], blocks["partly frozen"], blocks["weight"]) == (2 + 1, 1 + 1, 1)  # one each in the key
    lines = roles(line for line in diagram_of(net, "neurons").lines if line.link)
    assert (lines["frozen synapse"], lines["synapse"]) == (3, 3)


def test_the_curve_is_the_users_own_function_with_its_parameters():
    @nn.transferFunction(lambda n, a, *, turns: turns * np.cos(turns * n), active=(-1, 1))
    def diagram_wave(n, *, turns=1.0):
        return np.sin(turns * n)

    net = nn.network(1, 1)
    net.layers[0].transferFcn = "diagram_wave"
    net.layers[0].transferParam.turns = 3
    (curve,) = [line for line in diagram_of(net, "blocks").lines if line.role == "curve"]
    across, down = np.transpose(curve.points)
    n = np.interp(across, across[[0, -1]], [-1.6, 1.6])
    assert len(n) > 12
    assert np.corrcoef(-down, np.sin(3 * n))[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("function", nn.listFunctions("transfer"))
def test_every_transfer_function_has_a_plot_within_its_box(function):
    net = nn.network(1, 1)
    net.layers[0].transferFcn = function
    drawing = diagram_of(net, "blocks")
    (box,) = [box.rect for box in drawing.boxes if box.role == "plot"]
    lines = [line for line in drawing.lines if line.role in ("curve", "bar")]
    assert {line.role for line in lines} == {"bar" if function in ("softmax", "compet", "radbasn") else "curve"}
    assert all(box.left < x < box.right and box.top < y < box.bottom for line in lines for x, y in line.points)


def test_each_line_has_its_own_weight_also_where_neurons_and_delays_are_left_out():
    net = nn.network(1, 1, inputConnect=[[1]])
    net.inputs[0].size, net.layers[0].size, net.inputWeights[0, 0].delays = 20, 30, [1, 2, 3, 4]
    net.IW[0, 0] = nn.rand(30, 80) - 0.5
    rows = [*range(5), *range(25, 30)]
    columns = [20 * tap + element for tap in (0, 3) for element in (0, 1, 18, 19)]
    drawing = diagram_of(net, "neurons")
    circles = {role: [box.rect for box in drawing.boxes if box.role == role] for role in ("neuron", "delayed")}
    drawn = np.zeros((len(rows), len(columns)))
    for line in (line for line in drawing.lines if line.link and line.role == "synapse"):
        column, row = (
            np.argmin([abs(y - point[1]) for y in sorted(circle.y for circle in circles[role])])
            for role, point in zip(("delayed", "neuron"), line.points, strict=True)
        )
        drawn[row, column] = line.strength
    expected = net.IW[0, 0][np.ix_(rows, columns)]
    np.testing.assert_allclose(drawn, expected / abs(expected).max())


def test_weights_that_are_zero_or_not_finite_are_plain_lines():
    net = nn.network(1, 1, inputConnect=[[1]])
    net.inputs[0].size, net.layers[0].size = 4, 1
    net.IW[0, 0] = [0, np.nan, np.inf, -2]
    lines = [line for line in diagram_of(net, "neurons").lines if line.link]
    assert [(line.role, line.strength) for line in lines] == [("unset", 0)] * 3 + [("synapse", -1)]


@pytest.mark.parametrize(
    ("delays", "text"),
    [
        ([1], "1"),
        ([1, 2], "1:2"),
        ([2, 1], "2,1"),
        ([0, 3], "0,3"),
        ([0, 2, 4, 6], "0:2:6"),
        ([1, 2, 12], "1,2,12"),
        ([1, 2, 4, 8, 16, 32], "1,2,4,…,32"),
    ],
)
def test_delays_are_written_as_in_matlab(delays, text):
    assert delay_text(delays) == text
