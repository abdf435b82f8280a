"""Text inputs, identifiers, dates and series, and files whose faults are easy to miss."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from test_table_doubts import lines
from test_table_forms import saved

import nnbox as nn
from nnbox.base.errors import FileFormatError, NNBoxError, NNBoxWarning
from nnbox.data.series import as_series

FILES = Path(__file__).parent / "files"
MONTHS = pd.date_range("2019-01-01", "2023-12-01", freq="MS")
SAMPLES = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 3)).round(2), columns=["a", "b", "y"])


def test_a_text_input_has_a_row_for_each_level():
    table, frame = nn.readTable(FILES / "text-input.csv", "strength"), pd.read_csv(FILES / "text-input.csv")
    expected = pd.get_dummies(frame.drop(columns="strength"), prefix_sep="=")
    assert table.inputNames == list(expected)
    np.testing.assert_array_equal(table.x.T, expected.astype(float))
    assert len(table) == 6


def test_codes_are_levels_when_they_are_called_so(tmp_path):
    path = saved(tmp_path, "gears,drive,y\n4,4WD,0.5\n5,2WD,1.5\n4,2WD,2.5\n")
    with pytest.raises(FileFormatError, match="categorical="):
        nn.readTable(path, "y")
    table = nn.readTable(path, "y", categorical={"gears": [3, 4, 5], "drive": []})
    assert table.inputNames == ["gears=3", "gears=4", "gears=5", "drive=2WD", "drive=4WD"]
    assert table.x[:, 0].tolist() == [0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "cells", [["EUR 1.50", "EUR 2.25", "EUR 7.00"], ["2 kg", "3 kg", "none"], ["1:2", "1:10", "1:20"]]
)
def test_amounts_are_never_taken_for_labels_identifiers_or_times(cells):
    with pytest.raises(NNBoxError, match="not a plain, finite number"):
        nn.readTable(SAMPLES.head(3).assign(c=cells), "y")


def test_identifiers_stay_in_the_index_unless_they_are_listed_as_inputs(tmp_path):
    table = nn.readTable(FILES / "ids-and-blank-rows.csv", "species")
    assert (table.inputNames, list(map(str, table.index[:2]))) == (["length", "width"], ["1000", "1007"])
    path = saved(tmp_path, "PartID,kg\n007,1.5\n012,2.5\n003,0.5\n")
    assert nn.readTable(path).index.tolist() == ["007", "012", "003"]
    assert nn.readTable(path, inputs=["PartID"]).x.tolist() == [[7, 12, 3]]


@pytest.mark.parametrize("name", ["Reynolds number", "heat index", "age"])
def test_rising_measurements_stay_inputs(name):
    assert name in nn.readTable(SAMPLES.assign(**{name: range(0, 3000, 100)}), "y").inputNames


def test_a_running_number_under_another_name_is_asked_about():
    with pytest.warns(NNBoxWarning, match="'plot' counts the rows"):
        assert "plot" in nn.readTable(SAMPLES.assign(plot=range(30)), "y").inputNames


def test_rs_row_names_are_the_index(tmp_path):
    table = nn.readTable(FILES / "r-write-table.txt", "y")
    assert (table.inputNames, table.x[:, 0].tolist(), table.t[0, 0]) == (["a", "b"], [6.15, 1.52], 1.09)
    assert table.index.tolist() == list(range(1, 41))
    unquoted = saved(tmp_path, "a\tb\nFiat\t1\t2\nSaab\t3\t4\n")
    with pytest.raises(FileFormatError, match="rowNames=True"):
        nn.readTable(unquoted)
    assert nn.readTable(unquoted, rowNames=True).to_frame().to_dict("index")["Saab"] == {"a": 3, "b": 4}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("formulas-without-values.xlsx", r"cell C1 has a formula.*Open the workbook in Excel"),
        ("cut-label.csv", r"row 61, column 3 \('species'\) holds 'wil' once.*'willow' cut short"),
        ("blank-label.csv", r"row \d+, column 3 \('species'\) has no class label"),
        ("summary-rows.csv", "row 42 may hold totals.*skipFooter=3"),
    ],
)
def test_a_hidden_fault_is_named(name, message):
    with pytest.raises(FileFormatError, match=message):
        nn.readTable(FILES / name, "last")


@pytest.mark.parametrize("statistics", [["mean"], ["std"], ["min", "max"], ["median", "mean", "std", "max"]], ids=str)
def test_nameless_statistics_are_asked_about(tmp_path, statistics):
    path = saved(tmp_path, pd.concat([SAMPLES, SAMPLES.agg(statistics).round(2)]).to_csv(index=False))
    with pytest.raises(FileFormatError, match=f"row 32 may hold totals.*skipFooter={len(statistics)}"):
        nn.readTable(path, "y")


def test_the_corner_of_a_grid_is_a_sample(tmp_path):
    grid = [[a / 8, b / 8] for a in range(9) for b in range(9)]
    assert nn.readTable(saved(tmp_path, lines([["a", "b"], *grid]))).x.T.tolist() == grid


def test_a_column_that_empties_the_table_is_named():
    with pytest.warns(NNBoxWarning, match=r"\('lab'\) has no value.*4 of 40 samples are complete.*ignore='lab'"):
        nn.readTable(FILES / "mostly-empty.csv", "y")


@pytest.mark.parametrize(("name", "gaps"), [("month-names.csv", 0), ("newest-first.csv", 0), ("missing-months.csv", 5)])
def test_dates_and_one_column_are_a_series(name, gaps):
    table = nn.readTable(FILES / name, "Visitors")
    assert table.index.equals(MONTHS) and table.x.shape == (0, 60)
    assert (table.t[0, :3].tolist(), table.t[0, -1], np.isnan(table.t).sum()) == ([202, 225, 250], 360, gaps)
    np.testing.assert_array_equal(as_series(nn.readTable(FILES / name)).x, table.t)


DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%b-%Y", "%d-%b-%y", "%Y%m%d"]
DAYS += ["%B %d, %Y", "%a, %d %b %Y", "%A %d %B %Y", "%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"]


@pytest.mark.parametrize(
    ("spelling", "freq"),
    [(each, "37h" if ":" in each else "5D") for each in DAYS]
    + [(each, "MS") for each in ["%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%Y %b", "%YM%m", "%d/%m/%Y", "%m/%d/%Y"]]
    + [("%G-W%V", "W-MON")],
)
def test_spellings_of_dates(tmp_path, spelling, freq):
    times = pd.date_range("1999-02-01", periods=30, freq=freq)
    path = saved(tmp_path, SAMPLES.assign(Date=times.strftime(spelling)).to_csv(index=False))
    table = nn.readTable(path, "y")
    assert table.inputNames == ["a", "b"] and list(table.index) == list(times)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("when,y\n2019-Q4,1\n2020-Q1,2\n", "2019-10-01"),
        ("when,y\nQ4 2019,1\nQ1 2020,2\n", "2019-10-01"),
        ("Date,y\n45292,1\n45293,2\n", "2024-01-01"),
        ("Month,y\nJan-49,1\nFeb-49,2\n", "1949-01-01"),
        ("Date,Time,y\n2024-03-01,23:00,1\n2024-03-02,00:00,2\n", "2024-03-01 23:00"),
        ("when,y\n2024-03-31 01:00+01:00,1\n2024-03-31 03:00+02:00,2\n", "2024-03-31 00:00Z"),
        (",y\n2024-03-01,1\n2024-03-02,2\n", "2024-03-01"),
    ],
)
def test_other_ways_to_give_the_time(tmp_path, text, first):
    table = nn.readTable(saved(tmp_path, text), "y")
    assert (table.index[0], table.t.tolist()) == (pd.Timestamp(first), [[1, 2]])


def test_day_or_month_is_asked_about_only_where_time_matters(tmp_path):
    path = saved(tmp_path, "Date,a,y\n01/02/2024,1,0.5\n01/03/2024,2,1.5\n01/04/2024,4,2.5\n")
    table = nn.readTable(path, "y")
    assert table.index[0] == "01/02/2024"
    with pytest.raises(NNBoxError, match="dayFirst=True"):
        as_series(table)
    assert nn.readTable(path, "y", dayFirst=True).index[0] == pd.Timestamp("2024-02-01")
    assert nn.readTable(path, "y", dayFirst=False).index[0] == pd.Timestamp("2024-01-02")


@given(
    st.sampled_from(["Plant {}", "{} North", "Jan {}"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["site", "site name"]),
)
def test_a_space_inside_cells_is_no_separator(tmp_path, label, delimiter, name):
    path = saved(tmp_path, lines([[name, "y"], *([label.format(2019 + k), k] for k in range(5))], delimiter))
    assert nn.readTable(path, preview=True)["y"].tolist() == [0, 1, 2, 3, 4]


def test_a_gap_does_not_make_an_input_of_dates_without_separators(tmp_path):
    (tmp_path / "a.csv").write_text("Date,a,y\n20240130,1,0.5\n,4,1.5\n20240201,2,2.5\n")
    table = nn.readTable(tmp_path / "a.csv", "y")
    assert table.inputNames == ["a"]
    assert table.index.equals(pd.to_datetime(["2024-01-30", None, "2024-02-01"]))
