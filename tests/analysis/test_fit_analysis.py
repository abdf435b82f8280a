"""regression and the correlations, against MATLAB's numbers, scipy and numpy."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import nnbox as nn
from nnbox.analysis.correlation import autocorrelation, input_correlation


def test_the_r_values_of_matlabs_body_fat_example():
    x, t = nn.bodyfat_dataset()
    net = nn.feedforwardnet(20)
    net.trainParam.showWindow = False
    net, tr = nn.train(net, x, t)
    found = [nn.regression(t * mask[0], net(x)).r for mask in (tr.trainMask, tr.valMask, tr.testMask)]
    assert_allclose(found, [0.91107, 0.8456, 0.87068], atol=5e-6)


@given(st.integers(0, 10**6), st.sampled_from([1e-200, 1, 1e200]))
def test_agreement_with_scipy_at_any_scale(seed, scale):
    t, y = np.random.default_rng(seed).normal(size=(2, 3, 12))
    fits = [stats.linregress(*rows) for rows in zip(t, y, strict=True)]
    expected = [[fit.rvalue, fit.slope, fit.intercept * scale] for fit in fits]
    assert_allclose(np.transpose(nn.regression(t * scale, y * scale)), expected)
    assert nn.regression(t, y, "one").r == pytest.approx(stats.linregress(t.ravel(), y.ravel()).rvalue)


def test_what_the_data_does_not_settle_is_nan():
    assert np.isnan(nn.regression([0.1, 0.1, 0.1], [1, 2, 3])).all()
    assert_allclose(nn.regression([1, 2, 3], [5, 5, 5]), [np.nan, 0, 5])


def test_samples_in_rows_are_refused():
    with pytest.raises(nn.NNBoxError, match=r"t\.T"):
        nn.regression(np.ones((9, 1)), np.ones((9, 1)))


def test_autocorrelation_is_numpys_with_each_lag_averaged():
    e = nn.randn(30, 1)
    lags, values, limits = autocorrelation(e, 100)
    assert_allclose(values, np.correlate(e[:, 0], e[:, 0], "full") / (30 - abs(lags)))
    assert_allclose(limits, 2 * np.mean(e**2) / np.sqrt(30 - abs(lags)))


def test_series_are_pooled_and_never_joined():
    e = np.array([[1, 10], [2, 20], [3, np.nan]])
    assert autocorrelation(e, 1).values[-1] == pytest.approx((2 + 6 + 200) / 3)


@pytest.mark.parametrize("steps", [20_000, 550])
def test_white_errors_stay_within_the_limit_19_times_in_20(steps):
    _, values, limits = input_correlation(50 + nn.randn(steps, 1), nn.randn(steps, 1), 500)
    assert 0.93 < np.mean(abs(values) < limits) < 0.98
