import numpy as np
import pytest
from sklearn import datasets

import nnbox as nn


def test_bodyfat_has_the_sums_of_matlabs_table():
    x, t = nn.bodyfat_dataset()
    assert (x.sum(), t.sum()) == pytest.approx((208026.25, 4826.0), abs=1e-8)


def test_bodyfat_equals_the_published_table(shared_data):
    published = np.loadtxt(shared_data / "bodyfat.csv", delimiter=",", skiprows=1).T
    x, t = nn.bodyfat_dataset()
    assert np.array_equal(x, published[2:])
    assert np.array_equal(t, published[1:2])


@pytest.mark.parametrize(
    ("name", "load", "rows"),
    [
        ("iris", datasets.load_iris, ["setosa", "versicolor", "virginica"]),
        ("wine", datasets.load_wine, ["class_0", "class_1", "class_2"]),
        ("cancer", datasets.load_breast_cancer, ["benign", "malignant"]),
    ],
)
def test_classification_sets_equal_scikit_learns(name, load, rows):
    x, t = getattr(nn, f"{name}_dataset")()
    theirs = load()
    assert np.array_equal(x, theirs.data.T)
    assert np.array_equal(t, [theirs.target_names[theirs.target] == row for row in rows])


def test_simplefit_is_too_curved_for_a_cubic():
    (x,), (t,) = nn.simplefit_dataset()
    assert np.var(t - np.polyval(np.polyfit(x, t, 3), x)) > 0.3 * np.var(t)


def test_the_series_can_be_forecast_a_day_ahead():
    """A linear model with delays 1:2, fitted on three quarters of the series and run in closed loop."""
    x, (t,) = nn.series_dataset()
    split = 1656

    def regressors(y, step):
        return np.r_[y[step - 2 : step], x[:, step - 2 : step].ravel(), 1]

    weights = np.linalg.lstsq([regressors(t, step) for step in range(2, split)], t[2:split])[0]
    errors = []
    for start in range(split, len(t) - 24, 5):
        y, day = t.copy(), slice(start, start + 24)
        for step in range(start, start + 24):
            y[step] = regressors(y, step) @ weights
        errors.append([y[day] - t[day], t[start - 1] - t[day], t[start - 24 : start] - t[day]])
    model, last_value, day_before = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
    print(f"{model=:.1f} {last_value=:.1f} {day_before=:.1f}")
    assert model < last_value / 2
    assert model < day_before
