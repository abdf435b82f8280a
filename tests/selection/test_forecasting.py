"""`fitSeries`, and forecasts with dates, gaps and bands."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats
from scipy.signal import lfilter

import nnbox as nn
from nnbox.selection.narx import Design, merged, open_network, stabilise
from nnbox.selection.records import find_season, read_series

pytestmark = pytest.mark.xdist_group("forecasting")


@pytest.fixture(autouse=True)
def without_the_extra_fast(monkeypatch):
    monkeypatch.setenv("NNBOX_FAST", "0")


def fit(*data, **options):
    return nn.fitSeries(*data, **{"seed": 0, "showProgress": False} | options)


def rmse(y, t):
    return np.sqrt(np.mean(np.square(np.ravel(y) - np.ravel(t))))


def monthly(count=120):
    k = np.arange(count)
    values = 200 + k + 30 * np.sin(k * np.pi / 6) ** 3 + np.random.default_rng(0).normal(0, 2, count)
    return pd.Series(values, pd.date_range("2010-01-01", periods=count, freq="MS", name="month"), name="sales")


def halving():
    """y(t) = y(t-1) / 2 + x(t)"""
    return nn.wire("y = 0.5 * y(t-1) + x", inputs="x", sizes={"x": 1})


@pytest.fixture(scope="module")
def fitted():
    return fit(monthly()[:-12], horizon=12)


def test_a_trend_and_a_season_are_followed_with_dates_and_a_growing_band(fitted):
    sales, (net, report) = monthly(), fitted
    y, lower, upper = nn.forecast(net, sales[:-12], 12, level=0.9)
    assert y.index.equals(sales.index[-12:])
    assert y.name == "sales"
    assert rmse(y, sales[-12:]) < 0.5 * rmse(sales[-24:-12], sales[-12:])
    assert sales[-12:].between(lower, upper).mean() > 0.7
    assert (np.diff(upper - lower) > -1e-9).all()
    assert report.scores.columns.tolist() == ["rmse", "naive", "seasonal naive"]
    assert report.scores.naive[12] == pytest.approx(12, rel=0.15)  # a year's trend
    assert net.output.feedbackMode == "closed"


def test_the_band_is_saved_until_the_weights_change(fitted, tmp_path):
    nn.save(fitted.net, tmp_path / "net.nnbox")
    net = nn.load(tmp_path / "net.nnbox")
    pd.testing.assert_series_equal(*(nn.forecast(each, monthly(), 90, level=0.8).upper for each in (net, fitted.net)))
    net.b[-1] += 1
    with pytest.raises(nn.NNBoxError, match="heldOut=k"):
        nn.forecast(net, monthly(), 3, level=0.8)


def test_a_file_that_is_newest_first_and_lacks_months_is_put_in_order(fitted, tmp_path):
    sales = monthly()
    sales[:-12].drop(sales.index[[30, 31, 70, 100]])[::-1].to_csv(tmp_path / "sales.csv")
    table = nn.readTable(tmp_path / "sales.csv", "sales")
    y = nn.forecast(fit(table, horizon=12).net, table, 12)
    assert y.index.equals(sales.index[-12:])
    assert rmse(y, sales[-12:]) < 6
    pd.testing.assert_series_equal(
        *(nn.forecast(fitted.net, each, 5) for each in (sales, sales[::-1])), check_freq=False
    )


def test_uneven_times_are_refused():
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.cumsum(nn.rand(1, 40)), "D")
    with pytest.raises(nn.NNBoxError, match="uneven"):
        fit(pd.Series(np.arange(40.0), times))


def test_a_random_walk_gets_about_the_naive_forecast():
    ratios = []
    for walk in np.random.default_rng(0).normal(size=(3, 700)).cumsum(axis=1):
        net, origins = fit(walk[:100], horizon=5).net, range(100, 695, 15)
        y, t = [nn.forecast(net, walk[:k], 5) for k in origins], [walk[k : k + 5] for k in origins]
        ratios.append(rmse(y, t) / rmse(np.repeat(walk[np.array(origins) - 1], 5), t))
    assert max(ratios) < 1.15


def test_the_forecast_of_a_bounded_series_stays_near_its_bounds():
    t = [0.3]
    for _ in range(119):
        t.append(3.9 * t[-1] * (1 - t[-1]))
    net, _ = fit(t, horizon=3)
    assert rmse(nn.forecast(net, t[:-2], 2), t[-2:]) < 0.02
    assert abs(nn.forecast(net, t, 2000) - 0.5).max() < 2


def test_several_records_of_a_driven_system_with_gaps():
    def record(steps):
        x = nn.randn(1, steps)[0]
        return pd.DataFrame({"pump": x, "level": 10 + lfilter([0, 1], [1, -1.2, 0.5], x)})

    records, new = [record(40), record(30), record(45)], record(60)
    records[0].loc[20, "level"] = np.nan
    net, _ = fit([each.level for each in records], [each[["pump"]] for each in records])
    y = nn.forecast(net, new[:20], xFuture=new[20:].drop(columns="level"))
    assert y.index.equals(new.index[20:])
    assert rmse(y, new.level[20:]) < 0.1 * new.level.std()
    # The future targets may stand in the same table, and are not read.
    pd.testing.assert_frame_equal(nn.forecast(net, new[:20], xFuture=new[20:].assign(level=1e6)), y)


def test_no_held_out_forecast_reads_a_target_from_its_origin_on():
    t = np.arange(40.0) ** 2
    net = nn.closeloop(open_network(Design("", (1, 3), ()), 0, 1).init())
    for first in 20, 25:
        outputs = []
        for series in t, np.r_[t[:first], -t[first:]]:
            series[first - 2] = np.nan
            records = read_series(series, None).records
            X, _, Xi, Ai = records.windows(net, records.origins(3, first - 3, first + 1), 6, 40)
            outputs.append(nn.cell2mat(net(X, Xi, Ai)))
        np.testing.assert_array_equal(*outputs)


def test_with_no_time_left_it_gives_a_naive_guess():
    net, report = fit(sales := monthly(), horizon=12, time=0)
    assert report.wasCutShort
    assert report.candidates.index.tolist() == ["naive", "seasonal naive"]
    assert (
        rmse(nn.forecast(net, sales, 1), sales.iloc[[-1, -12]].mean())
        <= abs(sales.iloc[-1] - sales.iloc[-12]) / 2 + 1e-9
    )


@pytest.mark.parametrize("period", [0, 4, 7, 12, 24, 50])
def test_the_season_is_found_on_a_trend(period):
    k = np.arange(300)
    t = k / 30 + (np.sin(2 * np.pi * k / period) if period else 0) + 0.15 * nn.randn(1, 300)
    assert find_season(read_series(t, None).records, None) == period


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sets(st.integers(1, 5), min_size=1), st.integers(0, 2)), min_size=1, max_size=3))
def test_merged_loops_take_the_mean_of_their_members_steps(shapes):
    members = [open_network(Design("", tuple(sorted(d)), (0, *sorted(d)), n), 2, 1).init() for d, n in shapes]
    for net in members:
        net.IW[-1, -1] = net.IW[-1, -1] / 10
    t, x = nn.randn(1, 5), nn.randn(2, 6)
    steps = [nn.forecast(net, t, 1, x[:, :5], x[:, 5:]) for net in (merged(list(map(nn.closeloop, members))), *members)]
    np.testing.assert_allclose(steps[0], np.mean(steps[1:], axis=0), atol=1e-12)


def test_a_growing_linear_path_is_damped_to_the_edge_of_stability():
    net = open_network(Design("", (1, 3), ()), 0, 1)
    net.IW[0, 0] = [[1.1, 0.3]]
    assert stabilise(net)
    first, third = net.IW[0, 0][0]
    assert abs(np.roots([1, -first, 0, -third])).max() == pytest.approx(1)


def test_gaps_in_a_history_are_bridged_and_those_at_its_end_are_forecast():
    assert nn.forecast(halving(), [0, 8, np.nan], x=[0, 0, 2], xFuture=[1, np.nan, 3]).tolist() == [[4, 4, 5]]


def test_any_network_gets_a_band_from_held_out_steps():
    x, noise = nn.randn(1, 1500)[0], nn.randn(1, 1500)[0]
    t = lfilter([1], [1, -0.5], x + noise)
    y, _, upper = nn.forecast(halving(), t, x=x, xFuture=np.zeros(4), level=0.9, heldOut=1400)
    np.testing.assert_allclose((upper - y)[0], 1.645 * np.sqrt(np.cumsum(0.25 ** np.arange(4))), rtol=0.25)


def test_a_band_with_a_hidden_loop_and_a_gap_comes_from_the_errors_of_single_forecasts():
    net = nn.wire("h = tansig(W @ x + U @ h(t-1)); y = V @ h + 0.5 * y(t-1)", sizes={"x": 1, "h": 2, "y": 1})
    x, t = nn.randn(1, 21), nn.randn(1, 20)
    t[0, 15] = np.nan
    errors = [t[0, k] - nn.forecast(net, t[:, :k], 1, x[:, :k], x[:, k:]).item() for k in range(10, 20)]
    y, _, upper = nn.forecast(net, t, 1, x[:, :20], x[:, 20:], level=0.5, heldOut=10)
    doubt = stats.t.ppf(0.75, 10) / stats.norm.ppf(0.75)
    assert (upper - y).item() == pytest.approx(np.nanmedian(np.abs(errors)) * doubt)


def test_future_inputs_must_continue_the_dates():
    sales = monthly()
    with pytest.raises(nn.NNBoxError, match="xFuture begins at 2019-03"):
        nn.forecast(halving(), sales[:100], x=sales[:100].rename("x"), xFuture=sales[110:])


def test_plotforecast_draws_the_history_the_forecast_and_the_band(fitted):
    sales = monthly()
    result = nn.forecast(fitted.net, sales[:-12], 12, level=0.9)
    (ax,) = nn.plotforecast(sales[:-12], result, actual=sales[-12:]).axes
    history, ahead, actual, _ = ax.lines
    np.testing.assert_array_equal(history.get_ydata()[-50:], sales[-62:-12])
    np.testing.assert_array_equal(ahead.get_ydata()[1:], result.y)
    assert actual.get_xdata()[0] == (sales.index[-12] - pd.Timestamp("1970-01-01")).days
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == result.upper.max()


@pytest.mark.parametrize(("memory", "is_found"), [(1.0, True), (-0.5, False)])
def test_diagnose_finds_a_network_that_only_repeats_the_last_value(memory, is_found):
    net = nn.narnet([1, 2], [])
    net.divideFcn, net.trainParam.showWindow = "divideblock", False
    Xs, Xi, Ai, Ts = nn.preparets(net, {}, {}, lfilter([1], [1, -memory], nn.randn(1, 2000)))
    net, tr = nn.train(net, Xs, Ts, Xi, Ai)
    kinds = [finding.kind for finding in nn.diagnose(net, Xs, Ts, tr, Xi=Xi, Ai=Ai)]
    assert ("no better than the naive guess" in kinds) == is_found


@pytest.mark.parametrize(
    ("t", "x", "message"),
    [
        (np.arange(60.0)[:, None], None, "1 complete step"),
        (np.arange(60.0), np.arange(50.0), "60 steps, but x has 50"),
        ([np.arange(60.0)] * 2, np.arange(60.0), "2 records, but x has 1"),
        (np.ones(60), None, "nothing to learn"),
    ],
)
def test_hopeless_series_are_refused(t, x, message):
    with pytest.raises(nn.NNBoxError, match=message):
        fit(t, x)
