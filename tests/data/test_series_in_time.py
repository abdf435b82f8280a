"""A table put in the order of time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnbox as nn
from nnbox.data.series import as_series, continued

STEPS = ["MS", "ME", "BME", "QS", "QE", "YS", "YE", "W", "2W", "D", "B", "h", "15min", pd.DateOffset(months=1)]
TIMES = [pd.date_range("2001-03-15", periods=44, freq=step) for step in STEPS]
TIMES += [pd.date_range("2024-03-15", periods=44, freq=step, tz="Europe/Berlin") for step in ("D", "12h")]
TIMES += [pd.period_range("2001-03", periods=44, freq="Q"), pd.timedelta_range(0, periods=44, freq="10s")]
TIMES += [pd.RangeIndex(1900, 2120, 5), pd.Index(np.arange(44) / 4)]


@given(st.sampled_from(TIMES), st.sets(st.integers(1, 38), max_size=6), st.sampled_from([1, -1]), st.booleans())
def test_rows_come_in_order_with_their_gaps_and_go_on(times, gaps, direction, as_column):
    frame = pd.DataFrame({"time": times[:40], "y": np.arange(40.0)}).drop(list(gaps))[::direction]
    series = as_series(frame)["y"] if as_column else as_series(frame.set_index("time")["y"])
    assert list(series.index) == list(times[:40])
    assert_array_equal(series, [np.nan if k in gaps else k for k in range(40)])
    assert list(continued(series.index, 4)) == list(times[40:])


def test_rounded_times_are_even():
    years = (1990 + np.arange(30) / 12).round(3)
    series = as_series(pd.Series(range(30), years).drop(years[7]))
    assert_allclose(series.index, years, atol=1e-3)
    assert_allclose(continued(series.index, 1), [1992.5], atol=1e-3)


def test_time_leaves_the_inputs_but_the_hour_of_the_day_does_not():
    frame = pd.DataFrame({"Year": [2003, 2001, 2000], "hour": [6, 18, 6], "kind": list("aba"), "y": [3.5, 1.5, 0.5]})
    table = as_series(nn.readTable(frame, "y"))
    assert (table.inputNames, list(table.index)) == (["hour", "kind=a", "kind=b"], [2000, 2001, 2002, 2003])
    assert_array_equal(np.vstack([table.x, table.t]).T, [[6, 1, 0, 0.5], [18, 0, 1, 1.5], [np.nan] * 4, [6, 1, 0, 3.5]])


def test_a_year_and_a_month_make_a_date():
    series = as_series(pd.DataFrame({"Year": [2020, 2019, 2019], "Month": [1, 12, 11], "y": [3, 2, 1]}))
    assert series["y"].to_dict() == dict(zip(pd.date_range("2019-11", periods=3, freq="MS"), [1, 2, 3], strict=True))


@pytest.mark.parametrize("index", [[2, 1, 0], ["c", "a", "b"], pd.Index([30, 10, 17], name="ID")])
def test_row_numbers_and_identifiers_are_no_time(index):
    assert as_series(pd.Series([5, 6, 7], index)).to_dict() == {0: 5, 1: 6, 2: 7}


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2024-01-01", "2024-01-02", "2024-01-02", "2024-01-03"], "2024-01-02 occurs more than once"),
        (["2024-01-01", "2024-01-08", "2024-01-15", "2024-01-19"], "uneven: 2024-01-19 follows 2024-01-15"),
        (["2024-01-01", "2024-01-02", "2024-01-03", "2042-01-04"], "uneven: 2042-01-04 follows 2024-01-03"),
        (["2024-01-01", "2024-01-02", "2024-13-03", "2024-01-04"], "row 2.*'2024-13-03', which is not a date"),
        (["2024-01-01", None, "2024-01-03", "2024-01-04"], "Row 1 .* has no time"),
        (["22:00", "23:00", "00:00", "01:00"], "past midnight"),
        (["Jan 19", "Jan 20", "Jan 21", "Jan 22"], "not a date"),
        ([0, 0.1, 0.2, 0.34], "uneven: 0.34 follows 0.2"),
    ],
)
def test_times_that_make_no_series_are_named(times, message):
    with pytest.raises(nn.NNBoxError, match=message):
        as_series(pd.DataFrame({"time": times, "y": [1, 2, 3, 4]}))


@pytest.mark.parametrize(
    "time",
    [
        {"Date": pd.date_range("2024-01-01", periods=4)},
        {"year": range(2021, 2025)},
        {"year": 2024, "month": range(1, 5)},
    ],
    ids=["date", "year", "year and month"],
)
def test_the_time_may_be_all_that_stands_beside_the_target(time):
    newest_first = pd.DataFrame({**time, "y": [5.0, 7, 6, 9]})[::-1]
    assert nn.cell2mat(nn.preparets(nn.narnet(1), newest_first[list(time)], None, newest_first.y)[3]).tolist() == [
        [7, 6, 9]
    ]


@pytest.mark.parametrize("target", ["y", ["y"]])
def test_preparets_takes_the_names_of_the_target_columns(target):
    frame = pd.DataFrame({"year": range(2021, 2025), "u": [1.0, 2, 3, 4], "y": [5.0, 7, 6, 9]})[::-1]
    for net, arguments, inputs in (
        (nn.narxnet(1, 1), ({}, target), [[2, 3, 4], [7, 6, 9]]),
        (nn.narnet(1), ({}, target), [[7, 6, 9]]),
        (nn.timedelaynet(1), (target,), [[2, 3, 4]]),
    ):
        Xs, _, _, Ts = nn.preparets(net, frame, *arguments)
        assert (nn.cell2mat(Xs).tolist(), nn.cell2mat(Ts).tolist()) == (inputs, [[7, 6, 9]])
