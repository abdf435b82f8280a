"""`fit` and `interval`."""

import runpy

import numpy as np
import pandas as pd
import pytest

import nnbox as nn

pytestmark = pytest.mark.xdist_group("committee")


def fit(*data, **options):
    return nn.fit(*data, **{"seed": 0, "showProgress": False} | options)


def small(neurons=4):
    net = nn.fitnet(neurons, "trainbr")
    net.trainParam.epochs = 15
    return [net]


def mixes(count, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"cement": random.uniform(200, 500, count), "age": random.uniform(1, 90, count)})
    frame["curing"] = random.choice(["air", "steam"], count)
    noise = random.normal(0, 1, count)
    return frame.assign(strength=frame.cement / 10 + 8 * np.log(frame.age) + 5 * (frame.curing == "steam") + noise)


@pytest.fixture(scope="module")
def fitted():
    return fit(mixes(200, 0), "strength")


def test_the_committee_nears_the_noise_and_its_report_does_not_flatter_it(fitted):
    (net, report), new = fitted, mixes(2000, 1)
    error = np.sqrt(np.mean((net(new).strength - new.strength) ** 2))
    assert error < 1.3
    assert report.scores.rmse["strength"] > 0.9 * error
    assert report.candidates.rmse["linear"] > 2 * report.candidates.rmse["committee"]
    assert report.candidates.share[:-1].sum() == pytest.approx(1)
    assert "linear" in repr(report)
    assert not report.wasCutShort


def test_intervals_cover_and_widen_away_from_the_data(fitted):
    new = mixes(2000, 1)
    lower, upper = nn.interval(fitted.net, new)
    assert 0.85 < new.strength.between(lower.strength, upper.strength).mean() < 0.96
    assert nn.interval(fitted.net, new[:0]).upper.empty
    far = nn.interval(fitted.net, new.assign(age=400))
    assert (far.upper - far.lower).strength.median() > 2 * (upper - lower).strength.median()


def test_the_errors_are_saved_and_a_change_of_weights_voids_them(fitted, tmp_path):
    nn.save(fitted.net, tmp_path / "net.nnbox")
    net, new = nn.load(tmp_path / "net.nnbox"), mixes(3, 1)
    pd.testing.assert_frame_equal(nn.interval(net, new).upper, nn.interval(fitted.net, new).upper)
    net.b[1][0] += 1e-3
    with pytest.raises(nn.NNBoxError, match="has changed since"):
        nn.interval(net, new)


def test_the_committee_is_an_ordinary_network(fitted, tmp_path):
    net, new = fitted.net.copy(), mixes(100, 2)
    nn.genFunction(net, tmp_path / "model.py")
    x = net.input.columns.encode(new)
    np.testing.assert_allclose(runpy.run_path(tmp_path / "model.py")["model"](x), net(x), rtol=1e-10)
    net.trainParam.update({"epochs": 3, "showWindow": False})
    _, tr = nn.train(net, pd.concat([mixes(200, 0), new], ignore_index=True), "strength")
    assert tr.perf[-1] < tr.perf[0]
    assert tr.testInd.min() >= 200


def test_profiles_and_fits_show_the_interval(fitted):
    assert all(ax.collections for ax in nn.plotprofile(fitted.net, mixes(50, 1)).axes)
    x = np.linspace(0, 3, 40)
    net, _ = fit(x, t := np.sin(x) + 0.1 * nn.randn(1, 40), candidates=small())
    (band,) = nn.plotfit(net, x, t).axes[0].collections
    corners = band.get_paths()[0].vertices
    np.testing.assert_allclose(np.unique(corners[corners[:, 0] == 3, 1]), np.ravel(nn.interval(net, [[3]])))


def test_pure_noise_shows_no_skill_and_is_still_covered():
    net, report = fit(nn.randn(4, 150), nn.randn(1, 150))
    assert report.scores.r2.iloc[0] < 0.03
    (lower, upper), t = nn.interval(net, nn.randn(4, 4000)), nn.randn(1, 4000)
    assert 0.84 < np.mean((lower <= t) & (t <= upper)) < 0.96


def test_classes_give_probabilities_under_their_names():
    x, t = nn.iris_dataset()
    frame = pd.DataFrame(x.T, columns=["a", "b", "c", "d"])
    net, report = fit(frame, pd.Series(np.array(["red", "green", "blue"])[nn.vec2ind(t)], name="kind"))
    assert sorted(net(frame).columns) == sorted(report.scores.index) == ["blue", "green", "red"]
    np.testing.assert_allclose(net(frame).sum(axis=1), 1)
    assert 0.94 < report.scores.accuracy.iloc[0] < 1
    with pytest.raises(nn.NNBoxError, match="classes"):
        nn.interval(net, frame, heldOut=(x, t))


def test_gaps_and_targets_in_unlike_units():
    x = nn.randn(2, 120)
    t = np.vstack([1e6 * np.tanh(x[0]), 1e-6 * x[1] ** 2])
    x[0, :6], t[1, 6:12], t[:, 12] = np.nan, np.nan, np.nan
    net, report = fit(x, t)
    assert (report.scores.r2 > 0.8).all()
    assert np.isfinite(net(x)).all()
    assert np.isnan(report.y[:, 12]).all()


def test_a_gap_in_a_column_that_had_none_gets_the_mean_and_its_interval_warns(fitted):
    new = mixes(2, 1).assign(age=[np.nan, 5])
    pd.testing.assert_frame_equal(fitted.net(new), fitted.net(new.fillna(mixes(200, 0).age.mean())))
    with pytest.warns(nn.NNBoxWarning, match="In 1 sample.*too narrow"):
        nn.interval(fitted.net, new)


def test_a_committee_can_follow_another_network(fitted):
    x = fitted.net.input.columns.encode(mixes(20, 1))
    first = nn.newlind(x / 2, x)
    np.testing.assert_allclose(nn.stack(first, fitted.net)(x / 2), fitted.net(x))


def test_a_seed_gives_one_network_from_as_few_as_20_samples():
    x = nn.randn(2, 20)
    first, second, third = (fit(x, x[0] * x[1], candidates=small(), seed=seed).net for seed in (1, 1, 2))
    np.testing.assert_array_equal(first(x), second(x))
    assert not np.array_equal(first(x), third(x))


def press_ctrl_c(done, total):
    if done >= 5:
        raise KeyboardInterrupt


@pytest.mark.parametrize("stop", [{"time": 0}, {"callback": lambda done, total: True}, {"callback": press_ctrl_c}])
def test_a_search_that_is_cut_short_gives_the_best_so_far(stop):
    x = nn.randn(2, 50)
    net, report = fit(x, x.sum(axis=0), **stop)
    assert report.wasCutShort
    assert len(report.candidates) < 7
    np.testing.assert_allclose(net(x)[0], x.sum(axis=0), atol=0.01)


def test_a_wired_candidate_can_win():
    x, own = np.linspace(0, 2, 60), nn.wire("y = exp(K @ x)", inputs="x")
    net, report = fit(x, np.exp(1.5 * x), candidates={"growth": own})
    assert report.candidates.share["growth"] > 0.99
    assert net([[3]]).item() == pytest.approx(np.exp(4.5), rel=1e-3)


def test_held_out_errors_give_the_textbook_conformal_interval():
    net, errors = nn.newlind([1, 2], [2, 4]), np.arange(1, 20) * (-1) ** np.arange(19)
    lower, upper = nn.interval(net, [[5]], 0.9, heldOut=(np.zeros(19), errors))
    assert (lower.item(), upper.item()) == pytest.approx((10 - 18, 10 + 18))  # the 18th of 19, as 0.9 * 20 is 18
    with pytest.raises(nn.NNBoxError, match="needs 99 held-out errors"):
        nn.interval(net, [[5]], 0.99, heldOut=(np.zeros(19), errors))
    with pytest.raises(nn.NNBoxError, match="heldOut="):
        nn.interval(net, [[5]])


@pytest.mark.parametrize(
    ("x", "t", "message"),
    [
        (np.eye(30)[:, :3], np.eye(30)[:, :3], r"x\.T"),
        (np.arange(30), None, "needs targets"),
        (np.arange(30), np.ones(30) * 2, "nothing to learn"),
        (np.arange(30), np.arange(30) == 0, "are in one fold"),
        (np.arange(30), np.vstack([np.arange(30), [np.nan] * 30]), "row 1 has no known value"),
        (np.r_[np.inf, 1:30], np.arange(30), "Inf"),
    ],
)
def test_hopeless_data_are_refused(x, t, message):
    with pytest.raises(nn.NNBoxError, match=message):
        fit(x, t)


def test_a_curve_with_no_linear_part_is_not_taken_for_noise():
    x, own = nn.randn(5, 250), small(12)
    own[0].layers[:].initFcn = "initglorot"
    _, report = fit(x, np.cos(2 * x[0]) + x[1] ** 2 / 3 + 0.1 * nn.randn(1, 250), candidates=own)
    assert report.scores.r2.iloc[0] > 0.5


def test_repeated_samples_are_held_out_together_and_a_constant_target_is_kept():
    x, t = nn.randn(3, 20).repeat(4, axis=1), nn.randn(1, 20).repeat(4, axis=1)
    frame = pd.DataFrame({"a": x[0], "b": x[1], "c": x[2], "batch": np.arange(80) // 4, "noise": t[0], "fixed": 3.5})
    net, report = fit(frame, ["noise", "fixed"], groups="batch", candidates=small(10))
    assert report.scores.r2["noise"] < 0.2
    assert net.input.columns.names == ("a", "b", "c")
    np.testing.assert_allclose(net(frame).fixed, 3.5, atol=1e-3)
