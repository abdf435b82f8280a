"""The training loop: stop rules, the record, progress, and every trainer on every topology."""

import dataclasses
import functools
import multiprocessing
import signal
import sys
import time
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import bare, curve, quiet, supervised_trainers
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info
from topologies import odd_networks, random_case

import nnbox as nn
from nnbox.optim.problem import TRAINERS


@pytest.mark.parametrize(
    ("parameters", "stop"),
    [
        ({"goal": 0.05}, "Performance goal met."),
        ({"goal": 100, "epochs": 0}, "Performance goal met."),
        ({"epochs": 3, "time": np.inf}, "Maximum epoch reached."),
        ({"time": 0, "min_grad": 100}, "Maximum time elapsed."),
        ({"min_grad": 0.01}, "Minimum gradient reached."),
        ({"min_grad": 0, "mu_max": 1e-3}, "Maximum MU reached."),
    ],
)
@pytest.mark.filterwarnings("ignore:Training ended no better")
def test_the_stop_rules_in_matlabs_order(parameters, stop):
    net, tr = nn.train(bare(3, trainFcn="trainlm", **parameters), *curve())
    assert tr.stop == stop
    assert (tr.perf[:-1] > net.trainParam.goal).all() and (tr.gradient[:-1] > net.trainParam.min_grad).all()


def test_the_record_has_matlabs_fields_and_describes_the_returned_network():
    x, t = nn.bodyfat_dataset()
    net, tr = nn.train(quiet(nn.fitnet(5)), x, t)
    states = ["epoch", "time", "perf", "vperf", "tperf", "mu", "gradient", "val_fail"]
    head = (
        "trainFcn trainParam performFcn performParam derivFcn divideFcn divideMode divideParam trainInd valInd testInd"
    )
    middle = "stop num_epochs trainMask valMask testMask best_epoch goal states"
    assert list(tr) == [*head.split(), *middle.split(), *states, "best_perf", "best_vperf", "best_tperf", "adjustments"]
    assert tr.states == states and {len(tr[name]) for name in states} == {tr.num_epochs + 1}
    assert tr.best_epoch == np.argmin(tr.vperf) == tr.num_epochs - 6
    for mask, best in (tr.trainMask, tr.best_perf), (tr.valMask, tr.best_vperf), (tr.testMask, tr.best_tperf):
        assert nn.perform(net, t * mask[0], net(x)) == pytest.approx(best)
        assert nn.perform(net, nn.gmultiply(t, mask), net(x)) == pytest.approx(best)


def test_test_targets_never_influence_training():
    x, t = curve(60)
    net = quiet(nn.fitnet(4), epochs=10).configure(x, t)
    first = nn.train(net, x, t, seed=1)
    t[:, first.tr.testInd] += 5
    assert_array_equal(nn.getwb(nn.train(net, x, t, seed=1).net), nn.getwb(first.net))


@pytest.mark.parametrize(("mode", "items"), [("sample", 4), ("time", 5), ("sampletime", 20), ("all", 40), ("none", 1)])
@pytest.mark.parametrize("preset", [nn.timedelaynet, nn.layrecnet])
def test_divide_modes(preset, mode, items):
    X, T = (nn.Cell.from_signals([nn.rand(2, 5, 4)]) for _ in range(2))
    net = quiet(preset([1], 2), epochs=1)
    net.divideFcn, net.divideMode = "divideint", mode
    net, tr = nn.train(net, X, T)
    assert len(tr.trainInd) + len(tr.valInd) + len(tr.testInd) == items
    assert np.isfinite(nn.cell2mat(tr.trainMask)).sum() == 40 // items * len(tr.trainInd)
    scores = [nn.perform(net, nn.gmultiply(T, mask), net(X)) for mask in (tr.trainMask, tr.valMask, tr.testMask)]
    assert_allclose(scores, [tr.best_perf, tr.best_vperf, tr.best_tperf])


@pytest.mark.parametrize("trainFcn", supervised_trainers())
def test_zero_epochs_only_evaluate(trainFcn):
    x, t = curve()
    net = quiet(nn.fitnet(3, trainFcn), epochs=0).configure(x, t)
    same, tr = nn.train(net, x, t, precision="single")
    assert_array_equal(nn.getwb(same), nn.getwb(net))
    assert tr.perf == pytest.approx([nn.perform(net, t * tr.trainMask[0], net(x))], rel=1e-5)


@odd_networks
@pytest.mark.filterwarnings("ignore:NaN in")
@pytest.mark.parametrize("trainFcn", supervised_trainers())
@pytest.mark.parametrize("seed", range(4))
def test_every_trainer_improves_every_topology(trainFcn, seed):
    net, X, T, Xi, Ai = random_case(seed, steps=12)
    T[0, 2][0, 0], EW = np.nan, nn.rand(1, 3)
    for part in *net.biases[:], *net.inputWeights[:], *net.layerWeights[:]:
        part.learnFcn = "learngd"
    net.trainParam.showWindow = True
    net.trainFcn = trainFcn
    trained, tr = nn.train(quiet(net, epochs=12), X, T, Xi, Ai, EW)
    assert nn.perform(trained, T, trained(X, Xi, Ai), EW) < tr.perf[0]


def test_whoever_keeps_the_pair_as_net_is_told_so():
    net = nn.train(bare(2, epochs=1), *curve())
    for use in "net(0)", "net.IW", "net.trainFcn = 'x'", "nn.sim(net, 0)", "nn.train(net, 0, 0)", "nn.view(net)":
        with pytest.raises(nn.NNBoxError, match=r"net, tr = nn\.train"):
            exec(use, {"net": net, "nn": nn})


def test_a_callback_sees_each_epoch_and_can_stop():
    (x, t), seen = curve(), []

    def watch(progress):
        seen.append(
            (progress.epoch, progress.perf, nn.perform(progress.net, t, progress.net(x)), len(progress.tr.perf))
        )
        return progress.perf < 0.2 if progress.epoch else 7

    _, tr = nn.train(bare(4), x, t, callback=watch)
    assert tr.stop == "User stop." and tr.perf[-1] < 0.2 <= tr.perf[-2]
    assert_allclose(seen, np.column_stack([tr.epoch, tr.perf, tr.perf, tr.epoch + 1]))


def test_a_users_trainer_can_ask_for_batches_or_for_the_normal_equations():
    @nn.trainFunction(needs="batches")
    def trainplain(problem, w, *, lr=0.05):
        while True:
            yield nn.Step(w, problem.value(w))
            for batch in problem.batches(8):
                w = w - lr * problem.batch_gradient(w, batch)[1]

    @nn.trainFunction(needs="squares")
    def trainnewton(problem, w):
        while True:
            perf, A, v = problem.normal_equations(w)
            yield nn.Step(w, perf, -2 * v)
            w = w + np.linalg.solve(A, v)

    x, t = curve()
    own = nn.train(bare(3, trainFcn="trainplain", epochs=3), x, t, seed=1).net
    expected = nn.train(bare(3, trainFcn="trainsgd", epochs=3, lr=0.05, batch_size=8), x, t, seed=1).net
    assert_allclose(nn.getwb(own), nn.getwb(expected))
    line = nn.train(bare(trainFcn="trainnewton", epochs=1), x, t).net
    assert_allclose(nn.getwb(line), np.linalg.lstsq(np.vstack([np.ones(40), x]).T, t[0])[0])


@pytest.mark.filterwarnings("ignore::nnbox.NNBoxWarning")
@pytest.mark.parametrize("trainFcn", supervised_trainers())
def test_a_trainer_behaves_the_same_under_another_name(trainFcn):
    record = TRAINERS[trainFcn]
    renamed = functools.wraps(record.run)(lambda *arguments, **keywords: record.run(*arguments, **keywords))
    renamed.__name__ = "trainother"
    TRAINERS.add(dataclasses.replace(record, run=renamed))
    x, t = (each[:, :60] for each in nn.bodyfat_dataset())
    first, second = (nn.train(quiet(nn.fitnet(2, name), epochs=8), x, t, seed=1) for name in (trainFcn, "trainother"))
    assert_array_equal(nn.getwb(first.net), nn.getwb(second.net))
    assert_array_equal(first.tr.trainInd, second.tr.trainInd)


def test_a_users_trainer_that_steps_in_place_still_returns_its_best():
    @nn.trainFunction
    def trainwild(problem, w):
        for rate in [0.1] * 5 + [3] * 2:
            perf, g = problem.gradient(w)
            yield nn.Step(w, perf, g)
            w -= rate * g

    x, t = curve()
    with pytest.warns(nn.NNBoxWarning, match="no more steps"):
        net, tr = nn.train(bare(3, trainFcn="trainwild"), x, t)
    assert tr.best_epoch == 5 and nn.perform(net, t, net(x)) == pytest.approx(tr.best_perf)


def test_ctrl_c_returns_the_best_so_far():
    x, t = nn.rand(60, 20000), nn.rand(1, 20000)

    def press_ctrl_c():
        time.sleep(0.001)  # into the next pass
        signal.raise_signal(signal.SIGINT)

    def interrupt_the_next_pass(progress):
        if progress.epoch == 3:
            user.submit(press_ctrl_c)

    # A shell without job control starts its background processes deaf to Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(1) as user:
            user.submit(int).result()  # starts the thread
            net, tr = nn.train(bare(5, epochs=np.inf, min_grad=0), x, t, callback=interrupt_the_next_pass)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert tr.stop == "User stop." and tr.num_epochs >= 3
    assert nn.perform(net, t, net(x)) == pytest.approx(tr.perf.min())


def test_a_refused_run_keeps_the_settings():
    net = quiet(nn.patternnet(3, "trainlm"))
    with pytest.raises(nn.NNBoxError, match="class numbers"):
        net.train(x=[1, 2, 3], t=[1, 2, 3])
    assert net.performFcn == "crossentropy"


def test_a_failed_run_leaves_the_network_as_it_was():
    net = quiet(nn.fitnet(3))
    with pytest.raises(ZeroDivisionError):
        net.train(*curve(), callback=lambda progress: 1 / (2 - progress.epoch))
    assert net.input.size == 0 and not nn.getwb(net).any()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("net.trainParam.showWindow = True; net.trainFcn = ''", "no training function"),
        ("net.inputWeights[0].learn = net.biases[0].learn = False", "frozen"),
        ("net.configure(x, t).IW[0][0] = np.nan", r"IW\[0, 0\] holds NaN"),
        ("t[:] = np.nan", "No training target"),
        ("t[0, 0] = np.inf", "Inf"),
        ("x, t = x[:, :0], t[:, :0]", "empty"),
        ("t = None", "needs targets"),
        ("t = nn.con2seq(t)", "time step"),
        ("net.divideFcn = 'dividerand'; net.divideParam.trainRatio = 0", "nothing to train"),
        ("options['epochs'] = 3", r"trainParam\.epochs"),
        ("options['precission'] = 'single'", "Did you mean 'precision'"),
        ("options['precision'] = 'half'", "one of"),
    ],
)
def test_what_cannot_train_is_explained(statement, message):
    x, t = curve()
    exec(statement, scope := {"net": bare(), "x": x, "t": t, "np": np, "nn": nn, "options": {}})
    with pytest.raises(nn.NNBoxError, match=message):
        nn.train(scope["net"], scope["x"], scope["t"], **scope["options"])


def test_progress_is_a_bar_a_log_or_nothing(capsys):
    nn.train(bare(2, epochs=4), *curve())
    assert capsys.readouterr() == ("", "")
    nn.train(bare(2, epochs=4, showWindow=True), *curve())
    assert "4/4 epochs" in capsys.readouterr().err
    nn.train(bare(2, epochs=4, showCommandLine=True, show=2), *curve())
    assert capsys.readouterr().out.count("trainscg, epoch ") == 3


@pytest.mark.parametrize("display", ["showWindow", "showCommandLine"])
def test_the_bar_and_the_log_end_with_the_adjustments(display, capsys):
    _, tr = nn.train(quiet(nn.fitnet(2), epochs=1, **{display: True}), *curve(5))
    assert "".join(capsys.readouterr()).endswith(f"{tr.adjustments[0]}\n")


@pytest.mark.parametrize("trainFcn", ["trainlm", "trainbr", "trainbfg"])
def test_matrices_that_cannot_fit_are_refused_at_once(trainFcn):
    with pytest.raises(nn.NNBoxError, match=r"GB.*trainscg"):
        nn.train(quiet(nn.fitnet(1000, trainFcn)), nn.rand(1000, 20), nn.rand(1, 20))


def test_a_slow_epoch_is_announced_before_it_starts(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(available=10**11))
    with pytest.raises(nn.NNBoxWarning, match=r"min.*trainscg"):  # warnings are errors here, so nothing runs
        nn.train(quiet(nn.fitnet(30)), *nn.digit_dataset()[:2])


def test_many_outputs_are_no_cause_for_that_warning_where_they_share_their_work(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(available=10**11))
    x, t = nn.rand(90, 15000), nn.rand(40, 15000)
    assert nn.train(quiet(nn.fitnet(15)), x, t, callback=lambda progress: True).tr.stop == "User stop."
    net = quiet(nn.fitnet(15))
    net.inputWeights[0, 0].weightFcn = "normprod"  # which needs the Jacobian
    with pytest.raises(nn.NNBoxWarning, match=r"min.*trainscg"):
        nn.train(net, x, t)


def test_lm_turns_other_performance_functions_to_mse():
    net, tr = nn.train(quiet(nn.patternnet(3, "trainlm"), epochs=2), *nn.iris_dataset())
    assert net.performFcn == tr.performFcn == tr.adjustments[0].kind == "mse"


def test_trainbr_trains_on_the_validation_set_and_copes_with_few_samples():
    _, tr = nn.train(quiet(nn.fitnet(20, "trainbr"), epochs=50), *curve(20))
    assert (len(tr.trainInd), len(tr.valInd), len(tr.testInd)) == (17, 0, 3)
    assert tr.gamk[0] == 81 and 0 < tr.gamk[-1] <= 17 and tr.best_perf < curve(20)[1].var() / 2


@pytest.mark.parametrize("trainFcn", ["trainrp", "trainlm", "trainsgd", "trainadam"])
def test_single_precision_is_close_but_stores_float64(trainFcn):
    net = quiet(nn.fitnet(3, trainFcn), epochs=3)
    double, single = (nn.train(net, *curve(200), seed=1, precision=each) for each in ("double", "single"))
    assert single.net.IW[0].dtype == float and single.tr.perf[-1] != double.tr.perf[-1]
    assert_allclose(nn.getwb(single.net), nn.getwb(double.net), atol=2e-3)


def train_large(seed):
    x = np.random.default_rng(0).random((60, 20000))
    return nn.getwb(nn.train(bare(3, epochs=3), x, x[:1], seed=seed).net)


def test_training_from_threads():
    expected, before = [train_large(seed) for seed in (1, 2, 3)], threadpool_info()
    with ThreadPoolExecutor(3) as threads:
        assert_array_equal(list(threads.map(train_large, (1, 2, 3))), expected)
    assert threadpool_info() == before


@pytest.mark.skipif(sys.platform != "linux", reason="Windows cannot fork, and macOS's libraries do not survive it")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_training_from_forked_processes():
    expected = [train_large(seed) for seed in (1, 2, 3)]
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert_array_equal(processes.map_async(train_large, (1, 2, 3)).get(120), expected)


def test_stages_join_into_one_history():
    net, data = bare(3, trainFcn="traingd", epochs=4), curve()
    whole = nn.train(quiet(net.configure(*data).init().copy(), epochs=12), *data).tr
    joined = net.train(*data) + nn.joinRecords(net.train(*data), net.train(*data))
    assert_array_equal(joined.perf, whole.perf)
    assert_array_equal(joined.epoch, whole.epoch)
    assert (joined.best_epoch, joined.stages.tolist()) == (12, [0, 4, 8]) and (np.diff(joined.time) > 0).all()


def test_train_best_keeps_the_lowest_validation_on_one_division():
    (x, t), net = curve(80), quiet(nn.fitnet(), epochs=8)
    best, tr, runs = nn.trainBest(net, x, t, starts=3, hiddenSizes=[1, 5], seed=1)
    assert [run.hiddenSizes for run in runs] == [[1]] * 3 + [[5]] * 3 and len({run.best_vperf for run in runs}) == 6
    assert nn.perform(best, t * tr.valMask[0], best(x)) == pytest.approx(min(run.best_vperf for run in runs))
    assert_array_equal(nn.trainBest(net, x, t, starts=1, hiddenSizes=[2], seed=1).tr.valInd, tr.valInd)
    assert_array_equal(nn.train(best, x, t).tr.testInd, tr.testInd)
    net.divideFcn = ""
    with pytest.raises(nn.NNBoxError, match="validation set"):
        nn.trainBest(net, x, t)


def test_the_standard_networks():
    assert [layer.name for layer in nn.fitnet([3, 2]).layers] == ["Hidden 1", "Hidden 2", "Output"]
    assert nn.fitnet([]).numLayers == 1 and nn.fitnet(None, []).layers[0].size == 10
    assert nn.rand() == pytest.approx(0.8147, abs=1e-4)  # construction draws nothing
    x, t = curve()
    old, new = nn.newff(nn.minmax(x), [4, 1]), nn.newff(x, t, 4, {}, "trainrp")
    assert [layer.transferFcn for layer in (*old.layers, *new.layers)] == ["tansig", "tansig", "tansig", "purelin"]
    assert (old.input.processFcns, old.divideFcn, new.divideFcn, new.trainFcn) == ([], "", "dividerand", "trainrp")
    assert new.input.processFcns == ["fixunknowns", "removeconstantrows", "mapminmax"]
    assert old.IW[0].all() and new.IW[0].all() and nn.newff(x, t).numLayers == 1
    assert_array_equal(nn.newff(nn.minmax(x), t, 4).input.range, new.input.range)
    assert nn.newcf(x, t, [3, 2]).inputConnect.all()
    with pytest.raises(nn.NNBoxError, match="Write a list"):
        nn.newff(nn.minmax(x), [4, 1], {"tansig", "purelin"})


def test_the_digit_exercise_reaches_92_percent_on_mnist(shared_data, monkeypatch):
    monkeypatch.setenv("NNBOX_DATA", str(shared_data))
    digits = nn.mnist_dataset()
    net = nn.network(1, 3, [1, 1, 1], [[1], [0], [0]], [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 0, 1])
    net.layers[0].size = net.layers[1].size = 20
    for layer in net.layers:
        layer.transferFcn = "logsig"
    net.trainFcn = "trainrp"
    net = nn.init(nn.configure(quiet(net, epochs=200), digits.x, digits.t))
    net.LW[1, 0] = -1 + 2 * nn.rand(20, 20)
    net, _ = nn.train(net, digits.x, digits.t)
    assert np.mean(nn.vec2ind(net(digits.x_test)) == digits.labels_test) >= 0.92


def test_each_size_that_trainbest_tries_gets_values_for_its_frozen_weights():
    net = quiet(nn.fitnet(3), epochs=5)
    net.inputWeights[0, 0].learn = False
    best = nn.trainBest(net, *nn.simplefit_dataset(), starts=1, hiddenSizes=[1, 12])
    assert best.net.IW[0].shape == (12, 1) and best.net.IW[0].all()
    with pytest.raises(nn.NNBoxError, match="no size to try"):
        nn.trainBest(net, *nn.simplefit_dataset(), hiddenSizes=range(10, 5))
    with pytest.raises(nn.NNBoxError, match="validation set"):  # its trainer has no max_fail
        nn.trainBest(nn.competlayer(2), nn.iris_dataset().x)


def test_train_best_takes_hidden_layers_whose_sizes_follow_from_the_data():
    net, x = nn.wire("h = 2 * x\ny = W @ h"), nn.rand(3, 20)
    net.trainParam.showWindow = False
    best = nn.trainBest(net, x, x.sum(axis=0), starts=2).net
    np.testing.assert_allclose(best.weights["W"], [[0.5] * 3], atol=1e-6)
