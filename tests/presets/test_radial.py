"""Radial basis and Hopfield networks, against worked values and plain slow versions of their designs."""

import runpy
import tracemalloc

import numpy as np
import pytest
from builders import curve, quiet
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import qr

import nnbox as nn

P, T = [1, 2, 3], [2, 4.1, 5.9]


def responses(centres, x, spread):
    return 0.5 ** (np.square(centres[:, :, None] - x[:, None]).sum(axis=0) / spread**2)


def best_mse(a, t):
    return np.mean(np.square(t - np.linalg.lstsq(a.T, t.T)[0].T @ a))


@pytest.mark.parametrize(("name", "expected"), [("newrbe", 2.8054), ("newrb", 2.6755), ("newgrnn", 3.3667)])
def test_the_worked_values_of_the_manual(name, expected):
    assert getattr(nn, name)(P, T)(1.5).item() == pytest.approx(expected, abs=5e-5)


def test_newrb_prints_as_matlab_does(capsys):
    _, tr = nn.newrb(np.arange(22), nn.ind2vec(np.arange(22) % 11), 0, 1, 5, 2, record=True)
    later = [f"NEWRB, neurons = {k}, MSE = {tr.perf[k]:g}" for k in (2, 4)]
    assert capsys.readouterr().out.splitlines() == ["NEWRB, neurons = 0, MSE = 0.0826446", *later]
    nn.newrb(P, T, DF=0)
    assert not capsys.readouterr().out


@given(st.integers(0, 1000), st.integers(1, 3))
def test_newrb_takes_the_centre_that_a_full_search_finds(seed, outputs):
    x, t = np.split(np.random.default_rng(seed).uniform(-1, 1, (2 + outputs, 20)), [2])
    net, tr = nn.newrb(x, t, 0, 0.6, 8, 0, record=True)
    a, chosen = responses(x, x, 0.6), []
    for k in range(1, 9):
        chosen.append(min(set(range(20)) - set(chosen), key=lambda j: best_mse(a[[*chosen, j]], t)))
        assert tr.perf[k] == pytest.approx(best_mse(np.vstack([a[chosen], np.ones(20)]), t))
    assert_array_equal(net.IW[0, 0], x[:, chosen].T)
    assert nn.perform(net, t, net(x)) == pytest.approx(tr.best_perf)


def test_newrb_still_chooses_well_where_the_neurons_nearly_coincide():
    x, t = curve(60)
    with pytest.warns(nn.NNBoxWarning, match="ill-conditioned"):
        net = nn.newrb(x, t, 0, 3, 24, 0)
    a, chosen = responses(x, x, 3), []
    for _ in range(24):
        chosen.append(min(set(range(60)) - set(chosen), key=lambda j: best_mse(a[[*chosen, j]], t)))
    assert np.linalg.cond(a[chosen]) > 1e7
    assert_array_equal(net.IW[0, 0], x[:, chosen].T)


def test_newrb_stops_at_the_first_size_that_meets_the_goal():
    net, tr = nn.newrb(*curve(), 1e-3, 1, np.inf, record=True)
    assert (tr.stop, tr.num_epochs) == ("Performance goal met.", net.layers[0].size)
    assert tr.perf[-1] < 1e-3 <= tr.perf[-2]
    assert_array_equal(nn.plotperform(tr).axes[0].lines[0].get_ydata(), tr.perf)


def test_newrb_never_takes_a_repeated_sample_twice():
    net, tr = nn.newrb([1, 2, 3, 1, 2], [1, 5, 2, 3, 5], record=True)
    assert (net.layers[0].size, tr.stop) == (3, "No other neuron lowers the error.")
    assert_allclose(net([1, 2, 3]), [[2, 5, 2]])


def test_ctrl_c_keeps_the_neurons_so_far(monkeypatch):
    def interrupt(line, **options):
        if "neurons = 3" in line:
            raise KeyboardInterrupt

    monkeypatch.setattr("builtins.print", interrupt)
    net, tr = nn.newrb(*curve(), DF=1, record=True)
    assert tr.stop == "User stop."
    assert_array_equal(nn.getwb(net), nn.getwb(nn.newrb(*curve(), MN=3, DF=0)))


def test_newgrnn_and_newpnn_weigh_the_samples_by_nearness():
    (x, t), new = nn.iris_dataset(), 4 * nn.rand(4, 30) + 1
    votes = t @ responses(x, new, 0.7)
    assert_allclose(nn.newgrnn(x, t, 0.7)(new), votes / votes.sum(axis=0))
    assert_array_equal(nn.vec2ind(nn.newpnn(x, t, 0.7)(new)), votes.argmax(axis=0))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (lambda: nn.newrbe(np.linspace(0, 1, 40), nn.rand(1, 40)), "ill-conditioned"),
        (lambda: nn.newrb(np.linspace(0, 1, 40), nn.rand(1, 40)), "ill-conditioned"),
        (lambda: nn.newrb([100, 200, 300], T), "spread of 1 is far below.*near 2e"),
        (lambda: nn.newgrnn(P, T, 50), "far above"),
        (lambda: nn.newgrnn([1, 2, 3, np.nan], [*T, 1]), "leaves out 1 of 4"),
        (lambda: nn.newgrnn(np.c_[P], np.c_[T]), "P.T and T.T"),
        (lambda: nn.newhop([[0, 1], [1, 0]]), "2 \\* T - 1"),
    ],
)
def test_a_doubtful_design_says_so(design, message):
    with pytest.warns(nn.NNBoxWarning, match=message):
        design()


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (lambda: nn.newrb(np.arange(10**6), np.ones(10**6), MN=5), "GB of memory is free"),
        (lambda: nn.newrbe(np.arange(10**6), np.ones(10**6)), "GB of memory is free"),
        (lambda: nn.newrb(P, T, 0, 0), "spread must be above 0"),
        (lambda: nn.newrb(P, T, MN=0), "MN must be at least 1"),
        (lambda: nn.newrbe(P, [1, 2]), "numbers of samples differ"),
        (lambda: nn.newgrnn([np.nan], [1]), "at least one sample"),
        (lambda: nn.newhop([]), "at least one column"),
    ],
)
def test_an_impossible_design_is_refused(design, message):
    with pytest.raises(nn.NNBoxError, match=message):
        design()


def grnn_and_pnn():
    """Each with an input far from all samples, and the nearest sample's target."""
    yield nn.newgrnn([1, 2, 3, 4, 5], [10, 20, 30, 40, 50]), 38, [[50]]
    yield nn.newpnn([0, 0.1, 0.2, 1, 1.1, 1.2], nn.ind2vec([0, 0, 0, 1, 1, 1])), 9, [[0], [1]]


def test_far_from_all_samples_the_nearest_decides():
    for net, far, nearest in grnn_and_pnn():
        assert_allclose(net([far]), nearest)
    x, t = nn.bodyfat_dataset()
    y = nn.newgrnn(x[:, :200], t[:, :200], 0.01)(x[:, 200:])
    assert_allclose(y, t[:, np.square(x[:, :200, None] - x[:, None, 200:]).sum(axis=0).argmin(axis=0)])


def test_matlabs_radbas_is_kept_and_warns_where_it_underflows():
    for net, far, _ in grnn_and_pnn():
        near = net([1])
        net.layers[0].transferFcn = "radbas"
        assert_allclose(net([1]), near)
        with pytest.warns(nn.NNBoxWarning, match="underflows to 0 for 2 samples.*radbasn"):
            assert not net([far, 1, -far])[-1, 0]
    net = nn.newrbe(P, T)  # its answer far away is its bias, which underflow does not spoil
    assert_array_equal(net([1000]), net.b[1])


@pytest.mark.parametrize("design", [nn.newrb, nn.newrbe, nn.newgrnn, nn.newpnn])
def test_a_design_can_scale_its_own_inputs(design, tmp_path):
    x, t = nn.wine_dataset()
    known, options = x[:, ::2], {"spread": 2} | ({"MN": 9} if design is nn.newrb else {})
    z = (x - known.mean(axis=1, keepdims=True)) / known.std(axis=1, ddof=1, keepdims=True)
    nn.save(design(known, t[:, ::2], processFcns="mapstd", **options), tmp_path / "net.nnbox")
    assert_allclose(nn.load(tmp_path / "net.nnbox")(x), design(z[:, ::2], t[:, ::2], **options)(z), atol=1e-9)


def test_many_samples_are_simulated_in_blocks():
    x, t = curve(2000)
    net, new = nn.newgrnn(x, t, 0.1), nn.rands(2, 20_000)
    tracemalloc.start()
    net(new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000 * 20_000


DESIGNS = {
    "newrb": lambda x, t: nn.newrb(x, t, 0, 0.5, 5),
    "newrbe": lambda x, t: nn.newrbe(x[:, :6], t[:, :6], 0.5),
    "newgrnn": lambda x, t: nn.newgrnn(x[:, :6], t[:, :6], 0.5),
    "newpnn": lambda x, t: nn.newpnn(x, nn.ind2vec(t[0] > 0.3), 0.5),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_is_an_ordinary_network(name, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    x, t = curve()
    net = DESIGNS[name](x, t)
    assert nn.view(net).axes
    assert_array_equal(nn.getwb(nn.revert(nn.setwb(net, 0 * nn.getwb(net)))), nn.getwb(net))
    nn.save(net, tmp_path / "net.nnbox")
    assert_array_equal(nn.load(tmp_path / "net.nnbox")(x), net(x))
    nn.genFunction(net, tmp_path / "designed.py")
    assert_allclose(runpy.run_path(str(tmp_path / "designed.py"))["designed"](x), net(x), atol=1e-10)
    nn.exportONNX(net, tmp_path / "net.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    (port,) = session.get_inputs()
    rows = x.T.astype(np.float32 if "float" in port.type else float)
    assert_allclose(session.run(None, {port.name: rows})[0].T, net(x), atol=1e-4)


@pytest.mark.parametrize("name", ["newrb", "newrbe", "newgrnn"])
def test_a_design_trains_on(name):
    net = DESIGNS[name](*curve())
    net.trainFcn = "trainlm"
    _, tr = nn.train(quiet(net, epochs=20), *curve())
    assert tr.best_perf < tr.perf[0] / 2


def test_the_worked_hopfield_weights():
    net = nn.newhop([[1, -1], [-1, 1]])
    assert_allclose(net.LW[0, 0], [[0.6925, -0.4694], [-0.4694, 0.6925]], atol=5e-5)
    assert_allclose(net.b[0], 0, atol=1e-15)
    net = nn.newhop(nn.mat("[-1 -1 1; 1 -1 1]'"))
    assert_allclose(net.LW[0, 0], np.diag([1.1618, 0.2231, 0.2231]), atol=5e-5)
    assert_allclose(net.b[0].T, [[0, -0.8546, 0.8546]], atol=5e-5)
    assert_array_equal(nn.sim(net, 1, [], [[-0.9], [-0.8], [0.7]]), [[-1], [-1], [1]])


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 6))
def test_every_hopfield_target_is_stable(seed, size, count):
    t = np.random.default_rng(seed).choice([-1, 1], (size, count))
    assert_array_equal(nn.sim(nn.newhop(t), count, [], t), t)


@pytest.mark.parametrize("steps", [nn.Cell([[4, 6]]), [4, 6], nn.Cell([6]), [6], nn.cell(0, 6), nn.cell(1, 6)])
@pytest.mark.parametrize("wrap", [np.asarray, lambda a: nn.Cell([[a]]), lambda a: [a]])
def test_a_hopfield_network_runs_as_handouts_run_it(steps, wrap):
    net, a = nn.newhop(nn.mat("[-1 -1 1; 1 -1 1]'")), 0.2 * nn.rands(3, 4)
    Y, Xf, Af = nn.sim(net, steps, {}, wrap(a), states=True)
    assert (Y.shape, len(Xf)) == ((1, 6), 0)
    assert_array_equal(nn.sim(net, 4, [], wrap(a)), Y[0])
    assert_array_equal(net([], [], wrap(a)), Y[0])
    for y in Y:
        assert_allclose(y, a := np.clip(net.LW[0, 0] @ a + net.b[0], -1, 1))
    assert_array_equal(Af[0], Y[-1])


def test_counts_that_do_not_fit_a_hopfield_network_are_refused():
    net = nn.newhop([[1, -1], [-1, 1]])
    with pytest.raises(nn.NNBoxError, match="states are for 2 series, but x has 3"):
        nn.sim(net, 3, [], np.eye(2))
    with pytest.raises(nn.NNBoxError, match="no inputs"):
        net([[1], [-1]])


def test_a_hopfield_network_draws_saves_and_exports(tmp_path):
    net, Ai = nn.newhop([[1, -1], [-1, 1]]), nn.Cell([[nn.rands(2, 3)]])
    expected = nn.cell2mat(net([3, 4], [], Ai))
    assert nn.view(net).axes
    nn.save(net, tmp_path / "net.nnbox")
    assert_array_equal(nn.cell2mat(nn.load(tmp_path / "net.nnbox")([3, 4], [], Ai)), expected)
    nn.genFunction(net, tmp_path / "memory.py")
    exported = runpy.run_path(str(tmp_path / "memory.py"))["memory"]
    assert_allclose(np.reshape(exported(np.zeros((0, 4, 3)), None, Ai.signals()), (2, 12)), expected)


@pytest.mark.parametrize("spread", [0.5, 1.5])
def test_a_large_exact_design_drops_the_neuron_that_pivoted_qr_takes_last(spread):
    x, t = nn.rands(6, 300), nn.rands(2, 300)
    regressors = np.vstack([responses(x, x, spread), np.ones(300)]).T
    last = qr(regressors, pivoting=True)[2][-1]
    net = nn.newrbe(x, t, spread)
    assert np.flatnonzero(~np.hstack([net.LW[1, 0], net.b[1]]).any(axis=0)).tolist() == [last]
    assert_allclose(net(x), t, atol=1e-9)
