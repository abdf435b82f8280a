"""Choosing a table's inputs and targets, and what becomes of them."""

import numpy as np
import pandas as pd
import pytest

import nnbox as nn
from nnbox.base.errors import NNBoxError, NNBoxWarning

FRAME = pd.DataFrame({"grade": [10, 2, 10], "a": [0.5, 1.5, 2.5], "b": [4, 5, 6], "price": [9.5, 8, 7]})


@pytest.fixture(params=["frame", "csv", "xlsx"])
def source(request, tmp_path):
    """Gives a DataFrame as it is, or as the path of a file that holds it."""

    def source(frame):
        if request.param == "frame":
            return frame
        path = tmp_path / f"table.{request.param}"
        (frame.to_csv if request.param == "csv" else frame.to_excel)(path, index=False)
        return path

    return source


@pytest.mark.parametrize("targets", ["last", "price", " Price", 3, -1, ["price"], np.array([3])])
def test_fractions_stay_values(source, targets):
    table = nn.readTable(source(FRAME), targets)
    assert table.x.tolist() == [[10, 2, 10], [0.5, 1.5, 2.5], [4, 5, 6]]
    assert table.t.tolist() == [[9.5, 8, 7]]
    assert table[2:] == (None, None, ["grade", "a", "b"], ["price"])


def test_whole_numbers_are_asked_about(source):
    path = source(FRAME)
    with pytest.raises(NNBoxError, match=r"classes=True.*classes=False"):
        nn.readTable(path, "first")
    assert nn.readTable(path, "first", classes=False).t.tolist() == [[10, 2, 10]]
    table = nn.readTable(path, "first", classes=True)
    assert (table.t.tolist(), table.classes) == ([[0, 1, 0], [1, 0, 1]], [2, 10])


def test_a_column_named_label_is_a_class_only_if_it_is_whole(source):
    assert nn.readTable(source(FRAME.rename(columns={"grade": "Label"})), 0).classes == [2, 10]
    assert nn.readTable(source(FRAME.rename(columns={"price": "label"})), -1).classes is None


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["type10", "Type9", "type10"], ["Type9", "type10"]),
        (["Nil", "None", "EU"], ["EU", "Nil", "None"]),
        (["a", "A", "7"], [7, "A", "a"]),
        ([True, False, True], ["False", "True"]),
    ],
)
def test_text_labels(source, labels, classes):
    table = nn.readTable(source(FRAME.assign(kind=labels)), "kind")
    assert table.classes == classes
    assert [str(classes[label]) for label in table.labels] == list(map(str, labels))


@pytest.mark.parametrize("mark", ["?", "n/a", "NA"])
def test_a_mark_for_an_unknown_class_is_no_class_unless_it_is_listed(source, mark):
    table = source(pd.DataFrame({"a": range(5), "kind": ["x", "y", mark, "x", "y"]}))
    with pytest.raises(NNBoxError, match="class is unknown"):
        nn.readTable(table, "kind")
    assert nn.readTable(table, "kind", classes=["x", "y", mark]).labels.tolist() == [0, 1, 2, 0, 1]


def test_north_america_is_a_class_where_it_is_no_rarer_than_another(source):
    with pytest.warns(NNBoxWarning, match="read as a class"):
        assert nn.readTable(source(FRAME.assign(kind=["NA", "EU", "NA"])), "kind").classes == ["EU", "NA"]


def test_a_slice_picks_columns():
    assert nn.readTable(FRAME, "last", inputs=slice(1, 3)).inputNames == ["a", "b"]
    with pytest.raises(NNBoxError, match="takes positions"):
        nn.readTable(FRAME, "last", ignore=slice("a", "b"))


def test_a_test_table_is_numbered_like_the_training_table(source):
    table = nn.readTable(source(FRAME), "grade", classes=[10, 5, 2])
    assert (table.labels.tolist(), table.t.shape) == ([0, 2, 0], (3, 3))
    with pytest.raises(NNBoxError, match=r"'grade'.*'2', which is not among"):
        nn.readTable(source(FRAME), "grade", classes=[10, 5])


@pytest.mark.parametrize("prices", [["1,234.5", "2,000.1", "7.5"], ["$5", "$6", "$7"], ["1.5", "oops", "2"]])
def test_badly_written_amounts_do_not_become_classes(source, prices):
    with pytest.raises(NNBoxError, match=r"'price'.*not a plain, finite number"):
        nn.readTable(source(FRAME.assign(price=prices)), "price")


def test_several_targets_chosen_inputs_and_no_targets(source):
    path = source(FRAME)
    table = nn.readTable(path, ["price", "b"], inputs=["a", 0])
    assert (table.x[:, 0].tolist(), table.t[:, 0].tolist()) == ([0.5, 10], [9.5, 4])
    table = nn.readTable(path, ignore="b")
    assert (table.inputNames, table.t) == (["grade", "a", "price"], None)


@pytest.mark.parametrize("cells", [["x", "y", "z"], pd.date_range("2024-01-01", periods=3)], ids=["text", "dates"])
def test_a_preview_shows_a_column_that_cannot_be_an_input(source, cells):
    path = source(FRAME.assign(note=cells))
    table = nn.readTable(path, "price")
    assert (table.inputNames, table.index.tolist()) == (["grade", "a", "b"], list(cells))
    frame = nn.readTable(path, preview=True)
    assert list(frame.columns) == ["grade", "a", "b", "price", "note"]
    assert np.array_equal(nn.readTable(frame, "price", ignore="note").x, FRAME.to_numpy()[:, :3].T)


@pytest.mark.parametrize("gap", [None, "?", "n/a"])
def test_missing_values_become_nan_with_a_warning(source, gap):
    with pytest.warns(NNBoxWarning, match=r"\('a'\) has no value.*1 more"):
        x = nn.readTable(source(FRAME.assign(a=[0.5, gap, 2.5], b=[4, 5, gap]))).x
    assert np.argwhere(np.isnan(x)).tolist() == [[1, 1], [2, 2]]


def test_pandas_own_types():
    frame = pd.DataFrame({"n": pd.array([1, None], "Int64"), "on": [True, False], "k": pd.Categorical([3, 1])})
    with pytest.warns(NNBoxWarning, match="row second"):
        table = nn.readTable(frame.set_axis(["first", "second"]), "k")
    np.testing.assert_array_equal(table.x, [[1, np.nan], [1, 0]])
    assert table.classes == [1, 3]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"targets": "prize"}, "Did you mean 'price'"),
        (FRAME, {"targets": 4}, "counted from 0"),
        (FRAME, {"targets": [True, False]}, "names or positions"),
        (FRAME, {"targets": {"a", "b"}}, "set"),
        (FRAME, {"targets": "a", "inputs": ["a"]}, "both an input and a target"),
        (FRAME, {"targets": range(4)}, "No column is left"),
        (FRAME, {"targets": ["a", "b"], "classes": True}, "one target column"),
        (FRAME, {"targets": "grade", "classes": [2, 10, 2.0]}, "twice"),
        (FRAME, {"skipRows": 1}, "does not apply to a DataFrame"),
        (FRAME.rename(columns={"a": "last"}), {"targets": "last"}, r"\[-1\] for the position"),
        (FRAME.rename(columns={"b": "a"}), {"targets": "a"}, "all named 'a'"),
        (FRAME.to_numpy(), {}, "path of a file or a pandas DataFrame"),
    ],
)
def test_mistaken_arguments_are_explained(frame, options, message):
    with pytest.raises(NNBoxError, match=message):
        nn.readTable(frame, **options)


def test_a_misspelt_file_name_gets_a_suggestion(tmp_path):
    (tmp_path / "houses.csv").touch()
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'houses\.csv'"):
        nn.readTable(tmp_path / "house.csv")


@pytest.mark.parametrize(("cells", "classes"), [(["01", "1", "02"], ["01", "1", "02"]), (["1.10", "2.5", "4"], None)])
def test_codes_in_a_frame_stay_apart_as_classes_and_amounts_stay_amounts(cells, classes):
    frame = pd.DataFrame({"size": [1.0, 2, 3] * 2, "code": cells * 2})
    assert nn.configure(nn.fitnet(2), frame, "code").output.columns.classes == classes
