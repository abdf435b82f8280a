"""Time series: preparing data, opening and closing loops, and forecasting."""

import numpy as np
import pytest
from builders import quiet
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnbox as nn

X, T = np.arange(10.0)[None], 100 + np.arange(10.0)[None]
mat = nn.cell2mat


def test_preparets_follows_matlabs_table():
    net = nn.narxnet([1, 2], [1, 2], 3).configure([X, T], T)
    prepared = nn.preparets(net, nn.con2seq(X), {}, nn.con2seq(T), nn.con2seq(X / 10))
    Xs, Xi, Ai, Ts = prepared
    assert_array_equal(np.hstack([mat(Xi), mat(Xs)]), np.vstack([X, T]))
    assert (Xi.shape, Ai.shape, prepared.shift) == ((2, 2), (2, 0), 2)
    assert_array_equal([mat(Ts), mat(prepared.EWs)], [T[:, prepared.steps], X[:, 2:] / 10])

    Xs, Xi, Ai, Ts = nn.preparets(nn.closeloop(net), X, {}, T)
    assert_array_equal(np.hstack([mat(Xi), mat(Xs)]), X)
    assert_allclose(mat(Ai), [[0, 0]] * 3 + [[-1, -7 / 9]])

    prepared = nn.preparets(nn.removedelay(net), X, {}, T)
    assert (prepared.Xi.shape, prepared.steps.tolist()) == ((2, 1), [*range(2, 11)])
    assert_array_equal(mat(prepared.Ts), [[*T[0, 2:], np.nan]])


@st.composite
def narx_cases(draw):
    """A random NARX network, some of them with their feedback input scaled unlike their output, and a series."""
    nn.rng(draw(st.integers(1, 10**6)))
    delays = [draw(st.lists(st.integers(low, 4), min_size=1, max_size=3, unique=True)) for low in (0, 1)]
    net = nn.narxnet(*delays, draw(st.sampled_from([[], [3], [2, 2]])))
    net.layers[-1].transferFcn = draw(st.sampled_from(["purelin", "logsig"]))
    net.inputs[1].processFcns = draw(st.sampled_from([["mapminmax"], ["mapstd"], []]))
    x, t = nn.rand(2, 20), 3 + nn.rand(draw(st.integers(1, 2)), 20)
    net.configure([x, t], t)
    return nn.setwb(net, 0.3 * nn.getwb(net)), x, t


def outputs(net, x, t):
    Xs, Xi, Ai, _ = prepared = nn.preparets(net, x, {}, t)
    return dict(zip(prepared.steps.tolist(), mat(net(Xs, Xi, Ai)).T, strict=True))


def assert_same_where_both_exist(first, second):
    steps = sorted(first.keys() & second.keys())
    assert len(steps) > 10
    assert_allclose([first[step] for step in steps], [second[step] for step in steps], atol=1e-9)


@given(narx_cases())
def test_opening_a_closed_loop_gives_the_network_back(case):
    net, x, t = case
    reopened = nn.openloop(nn.closeloop(net))
    assert (reopened.name, reopened.inputs[1].feedbackOutput) == (net.name, net.numLayers - 1)
    assert_same_where_both_exist(outputs(reopened, x, t), outputs(net, x, t))
    assert_same_where_both_exist(outputs(nn.revert(reopened), x, t), outputs(nn.revert(net), x, t))


@given(narx_cases())
def test_shifted_networks_predict_the_same_for_the_same_steps(case):
    net, x, t = case
    later = nn.adddelay(net, 2)
    assert_same_where_both_exist(outputs(later, x, t), outputs(net, x, t))
    assert_same_where_both_exist(outputs(nn.removedelay(later, 1), x, t), outputs(net, x, t))


@given(narx_cases())
def test_a_forecast_is_the_open_loop_fed_its_own_predictions(case):
    net, x, t = case
    expected = t.copy()
    for step in range(12, 20):
        expected[:, step] = outputs(net, x, expected)[step]
    variants = [net, nn.closeloop(net), nn.adddelay(net), nn.closeloop(nn.adddelay(net))]
    variants += [nn.removedelay(net)] if 0 not in net.inputWeights[0, 0].delays else []
    for variant in variants:
        assert_allclose(nn.forecast(variant, t[:, :12], x=x[:, :12], xFuture=x[:, 12:]), expected[:, 12:], atol=1e-9)


@given(narx_cases())
def test_a_closed_loop_never_reads_a_future_target(case):
    net, x, t = case
    closed, other = nn.closeloop(net), t.copy()
    other[:, (shift := net.numInputDelays) :] = np.nan
    forecast = nn.forecast(net, t[:, :shift], x=x[:, :shift], xFuture=x[:, shift:])
    for targets in t, other:
        assert_allclose(np.transpose(list(outputs(closed, x, targets).values())), forecast, atol=1e-9)


@given(narx_cases())
def test_states_convert_both_ways(case):
    net, x, t = case
    Xs, Xi, Ai, _ = nn.preparets(net, x, {}, t)
    _, Xf, Af = net(Xs[:, :6], Xi, Ai, states=True)
    expected = mat(net(Xs[:, 6:], Xf, Af))
    closed, Xic, Aic = nn.closeloop(net, Xf, Af)
    assert_allclose(mat(closed(Xs[0, 6:7], Xic, Aic)), expected[:, :1], atol=1e-9)
    reopened, Xio, Aio = nn.openloop(closed, Xic, Aic)
    assert_allclose(mat(reopened(Xs[:, 6:], Xio, Aio)), expected, atol=1e-9)


def test_a_closed_network_prepared_before_it_is_configured_gets_scaled_states():
    net = quiet(nn.narxnet([1], [1, 2], 3, "closed"), epochs=0)
    net.divideFcn = ""
    Xs, Xi, Ai, Ts = nn.preparets(net, X, {}, T)
    net, tr = nn.train(net, Xs, Ts, Xi, nn.getsamples(nn.catsamples(Ai[:, :], nn.Cell(Ai)), 1))
    assert tr.perf[0] == pytest.approx(nn.perform(net, Ts, net(Xs, Xi, nn.preparets(net, X, {}, T).Ai)))


@pytest.mark.parametrize("trainFcn", ["trainlm", "trainbr", "trainscg"])
def test_a_nar_model_learns_a_wave_and_runs_on_alone(trainFcn):
    wave = np.sin(0.3 * np.arange(130))
    net = quiet(nn.narnet([1, 2], 3, "open", trainFcn), epochs=300, max_fail=300)
    Xs, Xi, Ai, Ts = nn.preparets(net, {}, {}, wave[:100])
    net = quiet(nn.closeloop(nn.train(net, Xs, Ts, Xi, Ai).net), epochs=20)
    Xs, Xi, Ai, Ts = nn.preparets(net, {}, {}, wave[:100])
    assert Xs.shape == (0, 98)
    net, tr = nn.train(net, Xs, Ts, Xi, Ai)
    assert tr.best_perf <= tr.perf[0]
    assert_array_equal(mat(net(nn.cell(0, 98), Xi, Ai)), mat(net(Xs, Xi, Ai)))
    assert_allclose(nn.forecast(net, wave[:100], 30)[0], wave[100:], atol=0.2)


@pytest.mark.parametrize(
    "net", [nn.timedelaynet([2, 3], 2), nn.distdelaynet([[0, 1], [1, 2]], 2), nn.layrecnet([1], 2)]
)
def test_networks_without_feedback_forecast_from_their_inputs(net):
    net = nn.configure(net, X, T)
    Xs, Xi, Ai, _ = nn.preparets(net, X, T)
    assert_allclose(nn.forecast(net, x=X[:, :7], xFuture=X[:, 7:]), mat(net(Xs, Xi, Ai))[:, -3:])


def test_train_best_resizes_recurrent_layers():
    net = quiet(nn.layrecnet([1], 3), epochs=1)
    Xs, Xi, Ai, Ts = nn.preparets(net, nn.rand(1, 30), nn.rand(1, 30))
    assert len(nn.trainBest(net, Xs, Ts, Xi, Ai, starts=1, hiddenSizes=[2, 4]).runs) == 2


def test_series_of_unequal_length_train_together():
    series = [(nn.con2seq(nn.rand(1, steps)), nn.con2seq(nn.rand(1, steps))) for steps in (12, 7)]
    Xs, Ts = (nn.catsamples(*side, "pad") for side in zip(*series, strict=True))
    net = quiet(nn.layrecnet([1], 2), epochs=3)
    net.divideFcn = ""
    with pytest.warns(nn.NNBoxWarning, match="NaN"):
        net, tr = nn.train(net, Xs, Ts)
    assert tr.best_perf == pytest.approx(sum(nn.sse(t, net(x)) for x, t in series) / 19)
    assert_array_equal(mat(nn.getsamples(Xs, 0)), mat(series[0][0]))
    assert_array_equal(mat(nn.catsamples(series[0][0], series[1][0], pad=np.True_)), mat(Xs))
    with pytest.raises(nn.NNBoxError, match='"pad"'):
        nn.catsamples(series[0][0], series[1][0])
    with pytest.raises(nn.NNBoxError, match="con2seq"):
        nn.catsamples(nn.rand(1, 12), nn.rand(1, 7), "pad")


def test_a_closed_loop_that_blows_up_stops_with_a_reason():
    net, t = quiet(nn.narnet([1], [], "closed")), nn.rand(1, 2000)
    Xs, Xi, Ai, Ts = nn.preparets(net.configure("outputs", t), {}, {}, t)
    net.LW[0] = 3
    with pytest.warns(nn.NNBoxWarning, match="blows up"):
        assert nn.train(net, Xs, Ts, Xi, Ai).tr.stop == "Performance is not finite."
    with pytest.warns(nn.NNBoxWarning, match="not finite from step"):
        nn.forecast(net, t, 2000)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("nn.narxnet([0, 1], [0, 1])", "delay 0"),
        ("net.inputWeights[0, 1].delays = [0]; net([X, T])", "delay 0"),
        ("nn.layrecnet([0])", "no delay"),
        ("nn.timedelaynet({1, 2})", "Write a list"),
        ("nn.removedelay(net, 2)", "future"),
        ("nn.preparets(net, X, T)", r"preparets\(net, X, \{\}, T\)"),
        ("nn.preparets(nn.closeloop(net), X)", "forecast"),
        ("nn.preparets(nn.narnet(), T)", r"preparets\(net, \{\}, \{\}, T\)"),
        ("nn.preparets(net, X, {}, T[:, 1:])", "same time"),
        ("nn.preparets(net, X[:, :1], {}, T[:, :1])", "need 2 steps"),
        ("nn.forecast(net, T, 3)", "xFuture"),
        ("nn.forecast(net, T, 3, X, X[:, :1])", "next 2 inputs"),
        ("net([nn.con2seq(X), nn.con2seq(T)], nn.Cell([[1], [2]]))", "2x2 Cell"),
    ],
)
def test_mistakes_with_series_are_explained(statement, message):
    with pytest.raises(nn.NNBoxError, match=message):
        exec(statement, {"nn": nn, "X": X, "T": T, "net": nn.narxnet([1, 2], [1, 2], 3).configure([X, T], T)})
