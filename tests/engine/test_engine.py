"""The engine against a plain simulator and against finite differences, on random topologies."""

import tracemalloc

import numpy as np
import pytest
import reference
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from probe import objective_of
from threadpoolctl import threadpool_info, threadpool_limits
from topologies import odd_networks, random_case

import nnbox as nn
from nnbox.engine import blocks, jacobian, pairs, sparse_inputs, unwinding

pytestmark = odd_networks

KINDS = {
    "static": {"delays": False},
    "delays": {"feedback": False},
    "feedback": {},
}
any_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
seeds = st.integers(0, 10**6)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Blocks so small that the little test data crosses every boundary that large data would."""
    for name in "_FEWEST_COLUMNS", "_MOST_COLUMNS":
        monkeypatch.setattr(blocks, name, 4)
    monkeypatch.setattr(blocks, "_COLUMNS_WITH_FEEDBACK", 200)
    monkeypatch.setattr(blocks, "_VALUES_WORTH_A_THREAD", 0)
    monkeypatch.setattr(jacobian, "_ELEMENTS_AT_ONCE", 7)
    monkeypatch.setattr(unwinding, "_VALUES_AT_ONCE", unwinding._MOST_VALUES_IN_A_STEP)


def close(actual, expected, tolerance):
    assert_allclose(actual, expected, rtol=0, atol=tolerance * (1 + abs(np.asarray(expected)).max()))


@any_kind
@given(seeds)
def test_outputs_match_the_plain_simulator(kind, seed):
    net, X, _, Xi, Ai = random_case(seed, kinks=True, **kind)
    close(nn.cell2mat(net(X, Xi, Ai)), reference.simulate(net, X, Xi, Ai), 1e-11)


def roughened(net, T, seed):
    """Frozen weights, NaN targets and error weights. Returns the mask of free weights, the targets and the weights."""
    draw = np.random.default_rng(seed)
    free = draw.random(net.numWeightElements) < 0.8
    free[draw.integers(len(free))] = True
    masks = nn.separatewb(net, free)
    for parts, cell in zip((net.biases, net.inputWeights, net.layerWeights), masks, strict=True):
        for part, mask in zip(parts, cell, strict=True):
            if part:
                part.learn = mask if mask.any() else False
    targets = [np.where(draw.random(t.shape) < 0.15, np.nan, t) for t in T.signals()]
    return free, nn.Cell.from_signals(targets), nn.Cell.from_signals([draw.uniform(0, 2, t.shape) for t in targets])


def with_free(net, free, w):
    wb = nn.getwb(net)
    wb[free] = w
    return nn.setwb(net, wb)


@pytest.mark.filterwarnings("ignore:NaN in")
@any_kind
@given(seeds, st.sampled_from(["mse", "sse", "mae", "sae"]), st.sampled_from(["none", "standard"]), st.booleans())
@settings(max_examples=30)
def test_gradients_match_finite_differences(kind, seed, performFcn, normalization, regularized):
    net, X, T, Xi, Ai = random_case(seed, **kind)
    free, T, EW = roughened(net, T, seed)
    net.performFcn = performFcn
    net.performParam = {"normalization": normalization, "regularization": 0.3 * regularized}
    problem, w = objective_of(net, X, T, Xi, Ai, EW)

    def performance(w):
        changed = with_free(net, free, w)
        return nn.perform(changed, T, changed(X, Xi, Ai), EW)

    perf, gradient = problem.gradient(w)
    close(perf, performance(w), 1e-12)
    close(gradient, reference.differences(performance, w), 1e-6)


@pytest.mark.filterwarnings("ignore:NaN in")
@any_kind
@given(seeds)
@settings(max_examples=30)
def test_normal_equations_match_finite_differences(kind, seed):
    net, X, T, Xi, Ai = random_case(seed, **kind)
    free, T, EW = roughened(net, T, seed)
    problem, w = objective_of(net, X, T, Xi, Ai, EW)
    known, root = ~np.isnan(nn.cell2mat(T)), np.sqrt(nn.cell2mat(EW))

    def errors(w):
        return (root * nn.cell2mat(nn.gsubtract(T, with_free(net, free, w)(X, Xi, Ai))))[known]

    J, count = -reference.differences(errors, w).T, known.sum()
    _, A, v = problem.normal_equations(w)
    close(A, J.T @ J / count, 1e-6)
    close(v, J.T @ errors(w) / count, 1e-6)


def by_pairs_and_by_jacobian(*case, **options):
    """The normal equations both ways, the first in pieces of a few columns, and whether the pairs could serve."""
    results = []
    for cost in np.inf, -np.inf:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pairs, "_BLOCK_COST", cost)
            patch.setattr(pairs, "_VALUES_IN_CACHE", 0)
            patch.setattr(pairs, "_FEWEST_COLUMNS", 7)
            problem, w = objective_of(*case, **options)
            results.insert(0, problem.normal_equations(w))
    return *results, problem.passes._pair_tables is not None


@pytest.mark.filterwarnings("ignore:NaN in")
@pytest.mark.parametrize("element_cost", [0, 16], ids=["(s s)(p p)", "(s s p)(p)"])
def test_tables_of_pairs_give_the_jacobians_normal_equations(element_cost, monkeypatch):
    monkeypatch.setattr(pairs, "_ELEMENT_COST", element_cost)
    served = 0
    for seed in range(60):
        net, X, T, Xi, Ai = random_case(seed, delays=seed % 4 == 0, feedback=False)
        _, T, EW = roughened(net, T, seed)
        others = [each for each in (*net.inputWeights[:], *net.layerWeights[:]) if each.weightFcn != "dotprod"]
        for weight in others if seed % 5 else ():  # the pairs can pass through these, but not train them
            weight.learn = False
        if any(np.any(part.learn) for part in net.biases[:]):
            actual, expected, is_served = by_pairs_and_by_jacobian(net, X, T, Xi, Ai, EW)
            served += is_served
            for value, wanted in zip(actual, expected, strict=True):
                close(value, wanted, 1e-13)
    assert served >= 20


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("single", 1e-5)])
def test_tables_of_pairs_serve_wide_layers_with_input_delays(precision, tolerance):
    X, T = nn.con2seq(nn.rand(4, 40)), nn.con2seq(nn.rand(5, 40))
    net = nn.timedelaynet([0, 2], [12, 9]).configure(X, T)
    net.inputConnect[2] = net.layerConnect[2, 0] = 1
    actual, expected, is_served = by_pairs_and_by_jacobian(net.init(), X, T, seed=0, precision=precision)
    assert is_served
    assert_array_equal(actual[1], actual[1].T)
    for value, wanted in zip(actual, expected, strict=True):
        close(value, wanted, tolerance)


@pytest.mark.parametrize(("hidden", "outputs", "by_pairs"), [(4, 1, False), (15, 1, False), (15, 8, True)])
def test_normal_equations_take_the_cheaper_way_and_no_memory_for_each_sample(hidden, outputs, by_pairs):
    def peak(samples):
        problem, w = objective_of(nn.fitnet(hidden), nn.rand(8, samples), nn.rand(outputs, samples))
        assert bool(problem.passes._pair_tables) == by_pairs
        with threadpool_limits(1):
            problem.value(w)
            tracemalloc.start()
            problem.normal_equations(w)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(34_000) < 1.2 * peak(8_500)


@any_kind
@pytest.mark.parametrize("seed", range(12))
def test_results_do_not_depend_on_the_blocks(kind, seed, request):
    net, X, T, Xi, Ai = random_case(seed, steps=90, **kind)
    net.divideFcn, net.divideMode = "divideint", "sampletime"

    def everything():
        problem, w = objective_of(net, X, T, Xi, Ai)
        signals = map(nn.cell2mat, net(X, Xi, Ai, states=True))
        return [
            *(s for s in signals if s.size),
            *problem.gradient(w),
            *problem.normal_equations(w),
            problem.held_out(w),
        ]

    whole = everything()
    request.getfixturevalue("tiny_blocks")
    for in_pieces, expected in zip(everything(), whole, strict=True):
        close(in_pieces, expected, 1e-11)


@given(seeds, st.integers(0, 6))
def test_a_series_run_in_two_halves_equals_the_whole(seed, cut):
    net, X, _, Xi, Ai = random_case(seed)
    first, Xf, Af = net(X[:, :cut], Xi, Ai, states=True)
    halves = [*first.signals()], [*net(X[:, cut:], Xf, Af).signals()]
    for whole, *parts in zip(net(X, Xi, Ai).signals(), *halves, strict=True):
        close(np.hstack(parts), whole, 1e-12)


@any_kind
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.filterwarnings("ignore:.*a NaN output")
def test_a_nan_input_drops_just_the_outputs_that_it_reaches(kind, seed, tiny_blocks):
    net, X, T, Xi, Ai = random_case(seed, **kind)
    X[0, 1][0, 2] = np.nan
    Y = net(X, Xi, Ai)
    spoilt = nn.gadd(T, nn.gmultiply(Y, 0))
    with pytest.warns(match="NaN in") if np.isnan(nn.cell2mat(Y)).any() else np.errstate():
        problem, w = objective_of(net, X, T, Xi, Ai)
        X[0, 1][0, 2] = 1
        expected, _ = objective_of(net, X, spoilt, Xi, Ai)
    close(problem.value(w), nn.perform(net, T, Y), 1e-12)
    close(problem.gradient(w)[1], expected.gradient(w)[1], 1e-12)


@pytest.mark.parametrize("trainFcn", ["trainscg", "trainlm"])
def test_results_do_not_depend_on_threads_or_memory_order(trainFcn):
    x, t = nn.rand(70, 20000), nn.rand(1, 20000)
    net = nn.fitnet(3, trainFcn)
    net.trainParam.update({"epochs": 3, "showWindow": False})
    before = [library["num_threads"] for library in threadpool_info()]
    several = nn.getwb(nn.train(net, np.ascontiguousarray(x), t, seed=1).net)
    assert [library["num_threads"] for library in threadpool_info()][: len(before)] == before
    with threadpool_limits(1):
        assert_array_equal(nn.getwb(nn.train(net, np.asfortranarray(x), t, seed=1).net), several)


@pytest.mark.parametrize("processing", [[], ["mapminmax"]])
def test_treating_the_quiet_rows_of_each_block_as_sparse_changes_nothing(processing, monkeypatch):
    net, digits = nn.patternnet(70), nn.digit_dataset()
    net.input.processFcns, net.inputConnect[1] = processing, 1
    net.configure(digits.x, digits.t)

    def everything():
        problem, w = objective_of(net, digits.x, digits.t, seed=1)
        return [*problem.gradient(w), problem.held_out(w)], type(problem.passes._blocks[0][0].taps[0])

    actual, kind = everything()
    monkeypatch.setattr(sparse_inputs, "_WORTH_DROPPING", 1)
    expected, plain = everything()
    assert (kind, plain) == (sparse_inputs.SparseInputs, np.ndarray)
    for value, wanted in zip(actual, expected, strict=True):
        close(value, wanted, 1e-14)


@given(st.integers(0, 10**6), st.integers(1, 60), st.sampled_from([0, 0.02, 0.1]), st.sampled_from([0, 40]))
def test_a_compact_block_multiplies_as_its_matrix_does(seed, samples, departing, busy):
    draw = np.random.default_rng(seed)
    departs = draw.random((150, samples)) < np.where(draw.permutation(150) < busy, 1, departing)[:, None]
    P = np.where(departs, draw.normal(size=departs.shape), draw.choice([0, -1, 255], (150, 1)))
    W, dZ = draw.normal(size=(3, 150)), draw.normal(size=(3, samples))
    block = sparse_inputs.sparse_where_quicker(P.copy(order="F"))
    assert isinstance(block, sparse_inputs.SparseInputs)
    close(W @ block, W @ P, 1e-12)
    block.weight_gradient(dZ, out=(dW := np.full(W.shape, np.nan, order="F")))
    close(dW, dZ @ P.T, 1e-12)


@pytest.mark.filterwarnings("ignore:.*a NaN output")
@pytest.mark.parametrize("steps", [["mapminmax"], ["removeconstantrows", "mapstd"], ["mapstd", "processpca"]])
@pytest.mark.parametrize(("offset", "gap"), [(0, None), (1e9, None), (0, 3), (0, 4)])
def test_scaling_the_weights_for_many_wide_inputs_changes_nothing(steps, offset, gap):
    x, net = offset + nn.rand(70, 1200) * np.logspace(-3, 9, 70)[:, None] ** (not offset), nn.fitnet(4)
    x[3], net.input.processFcns = 7, steps
    net.configure(x, nn.rand(2, 1200))
    if gap:  # in the constant row, or in another
        x[gap, 5] = np.nan
    assert_allclose(net(x), np.hstack([net(part) for part in np.hsplit(x, 2)]), rtol=0, atol=1e-12)


def test_activations_follow_the_layer_equations():
    net, X, _, Xi, Ai = random_case(5)
    n, a = nn.activations(net, X, Xi, Ai)
    assert n.shape == a.shape == (net.numLayers, 6)
    for i, layer in enumerate(net.layers):
        close(a[i, 4][:, 1], reference.TRANSFER[layer.transferFcn](n[i, 4][:, 1]), 1e-12)


def test_staticderiv_treats_the_delayed_outputs_as_given():
    net = nn.elmannet([1], 3)
    X, T = nn.con2seq(nn.rand(1, 12)), nn.con2seq(nn.rand(1, 12))
    net.configure(X, T).divideFcn = ""
    problem, w = objective_of(net, X, T)
    hidden = nn.activations(net, X).a[0, :]
    context = np.hstack([np.zeros((3, 1)), nn.cell2mat(hidden)[:, :-1]])

    def performance(w):  # each step as a series of its own, with the context as its initial state
        changed = nn.setwb(net, w)
        return nn.perform(net, nn.cell2mat(T), changed(nn.cell2mat(X), None, nn.Cell([[context], [[]]])))

    close(problem.gradient(w)[1], reference.differences(performance, w), 1e-7)
    close(problem.normal_equations(w)[2], -reference.differences(performance, w) / 2, 1e-7)
