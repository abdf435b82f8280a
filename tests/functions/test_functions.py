"""Contracts over the registries, so that a new function is tested by being registered."""

import numpy as np
import pytest
import reference
from builders import bare, built_in, curve, quiet
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from probe import objective_of

import nnbox as nn
from nnbox.base.registry import Registry
from nnbox.base.unsupported import LACKING
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.transfer import TRANSFER


def each(kind):
    return pytest.mark.parametrize("name", built_in(kind))


def assert_derivatives(net, x, t):
    problem, w = objective_of(net, x, t)
    expected = reference.differences(lambda w: (changed := nn.setwb(net, w)).perform(t, changed(x)), w)
    assert_allclose(problem.gradient(w)[1], expected, atol=1e-6 * (1 + abs(expected).max()))
    if net.performFcn == "mse":
        assert_allclose(-2 * problem.normal_equations(w)[2], expected, atol=1e-6 * (1 + abs(expected).max()))


def three_layers():
    x, t = nn.rand(3, 9), nn.rand(3, 9)
    return bare(3, 3, transfer="logsig").configure(x, t), x, t


@pytest.mark.parametrize("kind", sorted(Registry.kinds))
def test_every_function_is_listed_with_a_line_of_help(kind):
    listing = nn.listFunctions(kind)
    assert kind in nn.listFunctions() and built_in(kind)
    for name in built_in(kind):
        assert listing[name].endswith(".") and name in str(listing)
        assert name not in LACKING or kind == "deriv"  # those are names to set, but no functions to call


@each("transfer")
def test_a_transfer_function(name):
    function, n = getattr(nn, name), 3 * nn.rands(4, 50)
    assert_allclose(function(n), np.transpose([reference.TRANSFER[name](column) for column in n.T]), atol=1e-14)
    low, high = TRANSFER[name].range
    extreme = function(np.hstack([n, 1e4 * n]))
    assert low <= extreme.min() and extreme.max() <= high
    assert np.isnan(function([[np.nan], [1]])[0, 0])
    assert TRANSFER[name].run(n.astype(np.float32)).dtype == np.float32
    net, x, t = three_layers()
    net.layers[1].transferFcn = name
    assert_derivatives(net.init(), x, t)


@each("weight")
def test_a_weight_function(name):
    net, x, t = three_layers()
    net.layerWeights[1, 0].weightFcn = name
    W = net.init().LW[1, 0]
    assert_allclose(getattr(nn, name)(W, x)[:, 0], reference.WEIGHT[name](W, x[:, 0]))
    assert_derivatives(net, x, t)


@each("netInput")
def test_a_net_input_function(name):
    net, x, t = three_layers()
    net.layers[1].netInputFcn, net.inputConnect[1] = name, 1
    assert_allclose(getattr(nn, name)([x, t]), reference.NET_INPUT[name]([x, t]))
    net.init().b[1][0] = 0  # a factor of 0 must not be divided by
    assert_derivatives(net, x, t)


@each("perform")
@pytest.mark.parametrize("rows", [1, 3])
def test_a_performance_function(name, rows):
    x, t = nn.rand(2, 9), nn.rand(rows, 9)
    if name == "msesparse":  # it is for autoencoders, whose targets are their inputs
        x = t
    net = bare(3).configure(x, t).init()
    net.layers[1].transferFcn, net.performFcn = "softmax" if rows > 1 else "logsig", name
    net.performParam.regularization = 0.2
    assert getattr(nn, name)(net, t, net(x)) == nn.perform(net, t, net(x))
    assert_derivatives(net, x, t)


def test_the_performance_formulas():
    net = nn.setwb(nn.configure(bare(), [1, 2], [[0, 10], [0, 1]]), [1, -2, 3, 0])
    t, y = [[1, 2, np.nan], [0, 0, 0]], [[0, 4, 1], [3, 0, 1]]
    assert [f(net, t, y) for f in (nn.mse, nn.sse, nn.mae, nn.sae)] == pytest.approx([3, 15, 1.4, 7])
    assert nn.mse(net, t, y, [2, 0, 1]) == pytest.approx((2 + 18 + 1) / 5)
    assert nn.sse(net, t, y, normalization="percent") == pytest.approx(0.05 + 10)
    assert nn.sae(net, t, y, normalization="standard") == pytest.approx(0.6 + 8)
    regularized = [f(net, t, y, regularization=0.5) for f in (nn.mse, nn.sse, nn.mae, nn.sae)]
    assert regularized == pytest.approx([(3 + 14 / 4) / 2, (15 + 14) / 2, (1.4 + 6 / 4) / 2, (7 + 6) / 2])


@pytest.mark.parametrize("name", sorted(set(built_in("process")) - {"lvqoutputs"}))
@given(st.integers(0, 1000))
def test_a_processing_function(name, seed):
    x = np.random.default_rng(seed).normal(5, 3, (4, 12))
    x[2] = 0.1
    function = getattr(nn, name)
    y, settings = function(x)
    assert_allclose(function("reverse", y, settings), x, atol=1e-10)
    assert_allclose(function("apply", x[:, 3], settings), y[:, 3:4], atol=1e-12)
    assert_allclose(nn.cell2mat(function(nn.con2seq(x)).y), y)
    pipeline, dy, change = Pipeline([settings]), x + 1, y[:, ::-1]
    moved = pipeline.reverse(y + change) - pipeline.reverse(y)
    assert np.vdot(pipeline.pullback(dy), change) == pytest.approx(np.vdot(dy, moved))


def test_pca_gives_uncorrelated_rows_and_drops_the_small_ones():
    x = nn.mapstd(nn.bodyfat_dataset().x).y
    y, _ = nn.processpca(x, 0.02)
    variances = np.linalg.eigvalsh(np.cov(x))[::-1]
    assert_allclose(np.cov(y), np.diag(variances[variances >= 0.02 * 13]), atol=1e-10)


def test_processing_inside_a_network_handles_unknown_and_removed_rows():
    x, t = curve()
    x, t = np.vstack([x, x[:1]]), np.vstack([t, 5 + 0 * t, x[:1]])
    x[1, :4] = np.nan
    net = quiet(nn.fitnet(5), epochs=20)
    net.input.processFcns = ["removerows", "fixunknowns", "mapstd"]
    net.output.processFcns.insert(0, "removerows")
    net.input.processParams[0].ind = net.output.processParams[0].ind = [2]
    net, tr = nn.train(net, x, t)
    y = net(x)
    assert (net.input.processedSize, net.layers[1].size) == (3, 1)
    assert np.isfinite(y[0]).all() and (y[1] == 5).all() and np.isnan(y[2]).all()
    with pytest.warns(nn.NNBoxWarning, match="NaN output"):  # the removed row
        assert tr.best_perf == pytest.approx(nn.perform(net, t * tr.trainMask[0], y))


@pytest.mark.parametrize("name", sorted(set(built_in("divide")) - {"divideind", "dividetrain"}))
@given(st.integers(0, 300), st.tuples(st.integers(1, 9), st.integers(0, 9), st.integers(0, 9)))
def test_a_division_is_a_sorted_partition_in_its_ratios(name, count, ratios):
    parts = getattr(nn, name)(count, *ratios)
    assert_array_equal(np.sort(np.concatenate(parts)), range(count))
    for part, ratio in zip(parts, ratios, strict=True):
        assert (np.diff(part) > 0).all() and abs(len(part) - count * ratio / sum(ratios)) <= 1.01


@each("init")
def test_an_initialiser_fills_weights_and_biases_repeatably(name):
    net = bare(4)
    net.inputWeights[0].initFcn = net.biases[0].initFcn = name
    net.configure(*curve())
    first, second = nn.init(net, seed=1), nn.init(nn.init(net), seed=1)
    assert_array_equal(nn.getwb(first), nn.getwb(second))
    nn.rng(1)
    arguments = {"rands": (4, 2), "initsompc": (curve()[0], nn.gridtop(4))}.get(name, (4, net.input.range))
    assert_array_equal(first.IW[0], getattr(nn, name)(*arguments))


def test_the_initialisers_have_their_distributions():
    def drawn(name, **parameters):
        net = bare(300).configure(np.eye(100), np.ones(100))
        net.inputWeights[0].initFcn, net.inputWeights[0].initParam = name, parameters
        return net.init().IW[0]

    assert abs(drawn("initglorot")).max() == pytest.approx((6 / 400) ** 0.5, rel=1e-3)
    assert abs(drawn("randsmall")).max() == pytest.approx(0.01, rel=1e-3)
    deviations = [drawn("inithe").std(), drawn("initnormal").std(), drawn("initnormal", std=3).std()]
    assert deviations == pytest.approx([0.02**0.5, 0.1, 3], rel=0.02)
    assert_allclose(nn.minmax(drawn("inituniform", low=2, high=5).ravel()), [[2, 5]], atol=0.01)
    assert_allclose(np.linalg.norm(drawn("randnr"), axis=1), 1)
    assert_allclose(np.linalg.norm(drawn("randnc"), axis=0), 1)
    assert_array_equal(drawn("midpoint"), 0.5)


def test_nguyen_widrow_adapts_to_the_input_ranges():
    ranges = np.array([[0, 10], [3, 3], [-4, 2]])
    wide, unit = (nn.init(nn.newff(each, [6, 1], ["logsig"]), seed=1) for each in (ranges, [[-1, 1]] * 2))
    assert_allclose(nn.activations(wide, ranges).n[0], nn.activations(unit, [[-1, 1]] * 2).n[0], atol=1e-12)
    assert_allclose(np.linalg.norm(unit.IW[0], axis=1), 4 * 0.7 * 6**0.5)


@each("distance")
def test_a_distance_is_a_metric(name):
    D = getattr(nn, name)(nn.hextop([3, 3]))
    assert_array_equal(D, D.T)
    assert not D.diagonal().any() and (D[:, None] <= D[:, :, None] + D[None] + 1e-12).all()


def test_ones_own_functions_are_one_definition_each():
    @nn.transferFunction(lambda n, a, *, slope: np.where(n > 0, 1, slope))
    def leaky(n, *, slope=0.1):
        return np.where(n > 0, n, slope * n)

    @nn.performFunction(lambda t, y, *, power: power * (y - t) ** (power - 1))
    def steep(t, y, *, power=4):
        return (t - y) ** power

    net, x, t = three_layers()
    net.layers[0].transferFcn, net.performFcn = leaky, "steep"
    net.layers[0].transferParam.slope, net.performParam.power = 0.3, 6
    n, a = nn.activations(net.init(), x)
    assert_allclose(a[0], np.maximum(n[0], 0.3 * n[0]))
    assert nn.perform(net, t, t + 2) == pytest.approx(64)
    assert_derivatives(net, x, t)

    @nn.transferFunction(lambda n, a, *, slope: 0 * n)
    def leaky(n, *, slope=0.1):  # as when a notebook cell is edited and run again
        return 0 * n

    assert not nn.activations(net, x).a[0].any()


def test_slips_in_ones_own_transfer_function_are_found_at_once():
    def cube(n):
        return n**3

    def scalar_only(n):
        return n if n > 0 else 0

    def tansig(n):
        return n

    with pytest.warns(nn.NNBoxWarning, match="does not match"):
        nn.transferFunction(lambda n, a: n**2)(cube)
    with pytest.raises(nn.NNBoxError, match="whole arrays"):
        nn.transferFunction(lambda n, a: 1)(scalar_only)
    with pytest.raises(nn.NNBoxError, match="another name"):
        nn.transferFunction(lambda n, a: 1)(tansig)


@pytest.mark.parametrize("offset", [0, 3, 1e8])
@pytest.mark.parametrize("odd_value", [0.5, np.nan, np.inf])
def test_many_distances_keep_their_digits_and_their_ties(offset, odd_value):
    W, P = (offset + np.random.default_rng(0).normal(size=shape) for shape in ((67, 40), (40, 90)))
    W[-1], P[:, 1], P[:, 2], P[0, 3] = W[0], W[5], W[0] + 1e-7, odd_value
    found = nn.dist(W, P)
    np.testing.assert_allclose(found, np.linalg.norm(W[:, :, None] - P, axis=1), rtol=1e-13)
    assert not (found.argmin(axis=0) == len(W) - 1).any()
    among = nn.dist(W.T)
    assert (among == among.T).all()
    assert not among.diagonal().any()
