"""What comes out of an upload: the guesses, the user's corrections, and the refusals."""

import re
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from app_helpers import FILES, assert_names_no_python, bench_for, check_script, trained, uploaded

import nnbox as nn
from nnbox.apps.jobs import CLUSTERING, FITTING, PATTERNS, SERIES
from nnbox.apps.uploads import upload_of
from nnbox.apps.uploads.base import INPUT, LEFT_OUT, TARGET, TIME

pytestmark = pytest.mark.filterwarnings("ignore:.*has no value, and became NaN")
MEASURED = ["Temp", "Pressure", "Flow"]
LINES = ["Line=line A", "Line=line B", "Line=line C"]


@pytest.fixture
def bench():
    bench = bench_for(PATTERNS.from_example("Iris flowers"))
    yield bench
    bench.close()


def set_role(upload, name, role):
    upload.roles[next(part.key for part in upload.parts if part.name == name)] = role


def with_role(upload, role):
    return [part.name for part in upload.parts if part.role == role]


@pytest.mark.parametrize(
    ("name", "inputs", "target", "left_out"),
    [
        ("id-column.csv", [*LINES, *MEASURED], "Yield", ["ID"]),
        ("gaps-in-target.csv", [*LINES, *MEASURED], "Yield", ["ID"]),
        ("date-column.csv", [*LINES, *MEASURED], "Yield", ["ID", "Date"]),
        ("comment-last.csv", MEASURED, "Yield", ["ID", "Comment"]),
        ("constant-last.csv", ["Temp", "Pressure"], "Yield", ["ID", "Status"]),
        ("whole-number-target.csv", [*LINES, "Volt", "Load"], "Speed", ["ID"]),
    ],
)
def test_the_roles_of_a_table_are_guessed(name, inputs, target, left_out):
    upload = upload_of([FILES / name], FITTING)
    data = upload.update()
    assert (data.inputs.row_names, data.target_names) == (inputs, [target])
    assert [part.name for part in upload.parts if part.role not in (INPUT, TARGET)] == left_out


@pytest.mark.parametrize("name", ["target-in-the-middle.csv", "comment-last.csv"])
def test_one_click_picks_the_target_and_nothing_resets_it(name):
    upload = upload_of([FILES / name], FITTING)
    upload.update()
    set_role(upload, "Yield", TARGET)
    upload.choices["decimal"] = "."
    with pytest.raises(nn.NNBoxError, match="decimal"):
        upload.update()
    assert upload.data is None and with_role(upload, TARGET) == ["Yield"]
    upload.choices["decimal"] = ","
    data = upload.update()
    assert (data.inputs.row_names[-3:], data.target_names, data.t[0, 0]) == (MEASURED, ["Yield"], 47.28)


def test_a_table_of_one_class_is_refused_and_nothing_is_lost(bench):
    run, data = trained(bench), bench.data
    assert bench.attempt(uploaded, FILES / "one-class.csv") is None
    assert "Every sample is of the class setosa" in bench.messages[-1].text
    assert bench.data is data and bench.runs == [run]


def test_a_counter_is_an_input_where_there_is_no_other(tmp_path):
    (tmp_path / "curve.csv").write_text("day,height\n" + "".join(f"{k},{k**0.5}\n" for k in range(30)))
    assert uploaded(tmp_path / "curve.csv", job=FITTING).inputs.row_names == ["day"]
    assert uploaded(tmp_path / "curve.csv", job=SERIES).x.shape == (0, 30)


def test_one_hot_columns_are_classes(tmp_path):
    x, t = nn.iris_dataset()
    np.savetxt(tmp_path / "iris.csv", np.vstack([x, t]).T, "%g", ",")
    data = uploaded(tmp_path / "iris.csv")
    assert np.array_equal(data.t, t)


def test_sheets_are_known_by_name(tmp_path, bench):
    book = openpyxl.Workbook()
    for name, factor in {"March": 1.5, "April": 2.5}.items():
        sheet = book.create_sheet(name)
        for row in [["a", "b"], *([k * k, factor * k] for k in range(1, 6))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    upload = upload_of([tmp_path / "book.xlsx"], FITTING)
    assert bench.attempt(upload.update) is None and "under Sheet" in bench.messages[-1].text
    assert upload.sheets == ["Sheet", "March", "April"]
    upload.choices["sheet"] = "April"
    assert upload.update().t[0, 0] == 2.5


@pytest.mark.parametrize(
    ("name", "inputs", "targets", "summary"),
    [
        ("output-before-input.mat", "input", "output", "120 samples, 1 input, 1 target value"),
        ("square.mat", "X", "y", "30 samples, 30 inputs, 1 target value"),
        ("text-labels.mat", "meas", "species", "150 samples, 4 inputs, 3 classes"),
        ("complex-beside.mat", "inputs", "targets", "120 samples, 3 inputs, 1 target value"),
    ],
)
def test_the_names_of_variables_count(name, inputs, targets, summary):
    upload = upload_of([FILES / name], PATTERNS if "classes" in summary else FITTING)
    data = upload.update()
    assert (with_role(upload, INPUT), with_role(upload, TARGET), data.summary) == ([inputs], [targets], summary)
    np.testing.assert_array_equal(check_script(trained(bench_for(data, epochs=1)))["t"], data.t)


def test_a_workspace_that_matlab_saved(shared_data, bench):
    upload = upload_of([shared_data / "matlab/cases/patternnet-crossentropy/workspace.mat"], PATTERNS)
    assert bench.attempt(upload.update).summary == "2,000 samples, 12 inputs, 10 classes"
    assert (with_role(upload, INPUT), with_role(upload, TARGET)) == (["input"], ["target"])


def test_the_columns_of_a_matlab_table_are_variables(tmp_path, monkeypatch):
    x, t = nn.iris_dataset()
    frame = pd.DataFrame({"long": x[2], "wide": x[3], "species": pd.Categorical(np.array(list("abc"))[nn.vec2ind(t)])})
    monkeypatch.setattr(nn, "loadmat", lambda path: {"iris": frame})  # scipy cannot write a table
    (tmp_path / "iris.mat").touch()
    again = check_script(trained(bench_for(uploaded(tmp_path / "iris.mat"), epochs=1)))
    np.testing.assert_array_equal(np.vstack([again["x"], again["t"]]), np.vstack([x[2:], t]))


def test_the_direction_of_a_square_matrix_can_be_set():
    upload, saved = upload_of([FILES / "square.mat"], FITTING), scipy.io.loadmat(FILES / "square.mat")
    np.testing.assert_array_equal(upload.update().x, saved["X"].T)
    upload.choices["direction"] = "columns"
    np.testing.assert_array_equal(upload.update().x, saved["X"])


@pytest.mark.parametrize("form", ["train and test", "stack", "stack from numpy", "struct"])
def test_digits_in_a_mat_file_come_out_upright(form, tmp_path):
    digits = nn.digit_dataset()
    x, t, labels = digits.x[:, :60], digits.t[:, :60], digits.labels[:60]
    images = nn.columns2images(x)
    variables = {
        "train and test": {"testX": digits.x_test.T, "testY": digits.labels_test, "trainX": x.T, "trainY": labels},
        "stack": {"XTrain": images[:, :, None], "YTrain": labels[:, None]},
        "stack from numpy": {"images": np.moveaxis(images, -1, 0), "labels": labels},
        "struct": {"data": {"x": nn.images2columns(images, "F"), "t": t}},
    }
    scipy.io.savemat(tmp_path / "digits.mat", variables[form])
    data = uploaded(tmp_path / "digits.mat")
    np.testing.assert_array_equal(nn.columns2images(data.x, order=data.order), images)
    np.testing.assert_array_equal(data.t, t)
    check_script(trained(bench_for(data, epochs=1)))
    if form == "train and test":
        np.testing.assert_array_equal(uploaded(tmp_path / "digits.mat", like=data).x, digits.x_test)


@pytest.mark.parametrize("like", [None, "C", "F"])
def test_idx_images_stored_column_by_column_come_out_upright(like, tmp_path):
    digits, files = nn.digit_dataset(), [tmp_path / "images.gz", tmp_path / "labels.gz"]
    images = nn.columns2images(digits.x[:, :60])
    nn.saveMNISTdata(images.transpose(1, 0, 2), digits.labels[:60], *files)
    upload = upload_of(files, PATTERNS, like and PATTERNS.from_example("Digits", like))
    upload.choices["order"] = "F"
    data = upload.update()
    np.testing.assert_array_equal(nn.columns2images(data.x, order=like or data.order), images)


def test_uploads_for_maps_and_series(tmp_path):
    data = uploaded(FILES / "one-class.csv", job=CLUSTERING)
    assert data.inputs.row_names == ["sl", "sw", "pl", "pw"]
    check_script(trained(bench_for(data, epochs=1)))

    t = nn.cell2mat(nn.simplenar_dataset())
    (tmp_path / "level.csv").write_text("month,level\n" + "".join(f"{1900 + k}-01,{v}\n" for k, v in enumerate(t[0])))
    scipy.io.savemat(tmp_path / "level.mat", {"level": t.astype(object)})
    for name in ("level.csv", "level.mat"):
        again = check_script(trained(bench_for(uploaded(tmp_path / name, job=SERIES), epochs=1)))
        np.testing.assert_allclose(again["t"], t, rtol=1e-14)
        assert again["net"].name == "NAR Neural Network"


@pytest.mark.parametrize(
    ("content", "role", "control"),
    [
        (b"a,b,c\n1,08:00,0.5\n3,09:00,0.1\n5,10:00,0.2\n", ("b", INPUT), "Leave out"),
        (b"a\n1,5\n2,25\n3,5\n", None, "Separator"),
        (b"a;b\n1,500;2\n2,250;3\n", None, "Decimal mark"),
        (b"a,b\n1,2.5\n2,3.5\nTotal,6\n", None, "Set Skip last rows"),
        ("größe,art\n1.5,süß\n".encode("cp1252"), None, "choose its Encoding"),
        (b"a,class\n1.5,cat\n2.5,cat\n3.5,Cat\n4.5,dog\n", None, "Correct it in the file"),
        (b"a,b\n1.5,2.5\n2.5,3.5\n", ("b", LEFT_OUT), "Set at least one to Input"),
    ],
)
def test_advice_on_a_table_names_a_control(bench, content, role, control):
    (path := bench.new_folder() / "table.csv").write_bytes(content)
    upload = upload_of([path], FITTING)
    if role:
        upload.update()
        set_role(upload, *role)
    assert bench.attempt(upload.update) is None
    assert control in bench.messages[-1].text
    assert_names_no_python(bench.messages[-1].text)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("empty.csv", b"", "empty.csv is empty"),
        ("typo.csv", b"a,b,c\n1,2,0.5\n3,4x,0.1\n5,6,0.2\n", "4x"),
        ("commas.csv", b"a;b;c\n1,5;2;0,5\n3,5x;4;0,1\n5,5;6;0,2\n", "3,5x"),
        ("photo.mat", b"\x89PNG" + bytes(300), "photo.mat"),
        ("train-images-idx3-ubyte", b"\0\0\x08\x03", "select the file of images and the file of labels together"),
    ],
)
def test_a_bad_file_is_named_without_its_hiding_place(bench, name, content, complaint):
    (path := bench.new_folder() / name).write_bytes(content)
    assert bench.attempt(uploaded, path) is None
    assert complaint in bench.messages[-1].text and path.parent.name not in bench.messages[-1].text


def test_further_data_must_fit(bench):
    with pytest.raises(nn.NNBoxError, match="4 inputs"):
        PATTERNS.from_python(*nn.wine_dataset(), like=bench.data)
    data = PATTERNS.from_python([[1, 2, 3]], [1, 2, 3])
    with pytest.raises(nn.NNBoxError, match="the class 4"):
        PATTERNS.from_python([[1, 2]], [1, 4], like=data)


@pytest.mark.parametrize("labels", [("true", "false"), ("0", "1"), ("yes", "no"), ("1.0", "2.0")])
def test_further_data_keeps_the_classes_of_a_table(tmp_path, labels):
    (tmp_path / "a.csv").write_text("size,kind\n" + "".join(f"{k}.5,{labels[k % 2]}\n" for k in range(6)))
    (tmp_path / "b.csv").write_text(f"size,kind\n1.5,{labels[1]}\n2.5,{labels[1]}\n")
    data = uploaded(tmp_path / "a.csv")
    np.testing.assert_array_equal(uploaded(tmp_path / "b.csv", like=data).t, data.t[:, [1, 1]])


def test_further_data_keeps_the_levels_of_a_text_input(tmp_path):
    (tmp_path / "a.csv").write_text("soil,y\n" + "clay,1.5\nloam,2.5\nsand,3.5\n" * 2)
    (tmp_path / "b.csv").write_text("y,soil\n1.5,sand\n2.5,clay\n")
    assert uploaded(tmp_path / "b.csv", like=uploaded(tmp_path / "a.csv", job=FITTING)).x.T.tolist() == [
        [0, 0, 1],
        [1, 0, 0],
    ]


def test_further_columns_are_matched_by_name_and_a_missing_one_is_named(tmp_path):
    rows = "".join(f"{k}.5,{k}.25,{k}.75\n" for k in range(6))
    for name, header in ("train", "a,b,y"), ("mixed", "b,A,y"), ("renamed", "b,other,y"):
        (tmp_path / f"{name}.csv").write_text(f"{header}\n{rows}")
    data = uploaded(tmp_path / "train.csv", job=FITTING)
    np.testing.assert_array_equal(uploaded(tmp_path / "mixed.csv", like=data).x, data.x[::-1])
    upload = upload_of([tmp_path / "renamed.csv"], FITTING, data)
    with pytest.raises(nn.NNBoxError, match="'a' is missing"):
        upload.update()
    set_role(upload, "other", INPUT)
    np.testing.assert_array_equal(upload.update().x, data.x[::-1])


@pytest.mark.parametrize(
    ("name", "job", "complaint", "target"),
    [
        ("blank-label.csv", PATTERNS, r"row \d+, column 3 .* has no class label", ["species"]),
        ("cut-label.csv", PATTERNS, "row 61, .* 'wil' once", ["species"]),
        ("summary-rows.csv", FITTING, "may hold totals.*Skip last rows", ["y"]),
        ("constant-last.csv", PATTERNS, "choose Values", ["Yield"]),
    ],
)
def test_a_faulty_table_changes_neither_the_target_nor_the_job(bench, name, job, complaint, target):
    upload = upload_of([FILES / name], job)
    assert bench.attempt(upload.update) is None and re.search(complaint, bench.messages[-1].text)
    assert (upload.job, with_role(upload, TARGET)) == (job, target)


def test_the_cause_of_a_wrong_set_of_files_is_named(bench, tmp_path):
    def said(*paths):
        bench.messages.clear()
        assert bench.attempt(partial(uploaded, *paths, job=FITTING)) is None
        return " ".join(message.text for message in bench.messages)

    assert "one at a time" in said(FILES / "id-column.csv", FILES / "one-class.csv")
    scipy.io.savemat(file := tmp_path / "a.mat", {"X": nn.rand(120, 3), "T": nn.rand(100, 1)})
    assert re.search(r"X is 120, which does not fit T \(100", said(file))
    file.write_bytes(file.read_bytes()[:-200])
    assert "cut short" in said(file) and "Compare" not in said(file)


@pytest.mark.parametrize("name", ["newest-first.csv", "missing-months.csv"])
def test_a_series_comes_in_the_order_of_its_dates(name):
    data = uploaded(FILES / name, job=SERIES)
    expected = pd.read_csv(FILES / name, index_col=0, parse_dates=True).sort_index().asfreq("MS").Visitors
    assert list(data.index) == list(expected.index) == list(data.rows.Date)
    np.testing.assert_array_equal(data.t[0], expected)
    np.testing.assert_array_equal(data.rows.Visitors.to_numpy(float, na_value=np.nan), expected)


def test_dates_that_pandas_wrote_as_row_names_are_the_time(tmp_path):
    pd.DataFrame({"level": range(9, 0, -1)}, pd.date_range("2024-01-01", periods=9))[::-1].to_csv(tmp_path / "a.csv")
    assert uploaded(tmp_path / "a.csv", job=SERIES).t.tolist() == [[*range(9, 0, -1)]]


@pytest.mark.parametrize("header", ["time", "year,month", "when"])
def test_numbers_can_be_the_time(header, tmp_path):
    times = [f"{2000 + k // 12},{k % 12 + 1}" if "," in header else k / 2 for k in range(24)]
    lines = [f"{time},{k % 5},{k * k}" for k, time in enumerate(times)]
    (tmp_path / "a.csv").write_text("\n".join([f"{header},pump,level", *lines[::-1]]))
    upload = upload_of([tmp_path / "a.csv"], SERIES)
    if header == "when":
        upload.update()
        set_role(upload, "when", TIME)
    data = upload.update()
    assert data.inputs.names == ("pump",) and data.t[0].tolist() == [k * k for k in range(24)]


def test_a_year_a_month_and_a_day_make_one_time(tmp_path):
    days = pd.date_range("2024-02-20", periods=20)
    frame = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "level": np.arange(20) ** 2})
    frame[::-1].to_csv(tmp_path / "a.csv", index=False)
    data = uploaded(tmp_path / "a.csv", job=SERIES)
    assert (list(data.index), len(data.x), data.t[0].tolist()) == (list(days), 0, frame.level.tolist())


def test_shuffled_rows_come_in_the_order_of_a_column_named_time(tmp_path):
    (tmp_path / "a.csv").write_text("time,level\n" + "".join(f"{k},{k * k}\n" for k in (3, 0, 4, 1, 2)))
    data = uploaded(tmp_path / "a.csv", job=SERIES)
    assert (len(data.x), data.t.tolist()) == (0, [[0, 1, 4, 9, 16]])


def test_tables_from_python_come_in_the_order_of_their_dates():
    frame = pd.DataFrame({"Date": pd.date_range("2024-01-01", periods=4), "x": [1, 3, 2, 8], "y": [5, 7, 6, 9]})[::-1]
    data = SERIES.from_python(frame[["Date", "x"]], frame.y)
    further = SERIES.from_python(frame[["Date", "x"]], frame.y, like=data)
    alone = SERIES.from_python(frame[["Date"]], frame.y)
    assert data.t.tolist() == further.t.tolist() == alone.t.tolist() == [[5, 7, 6, 9]]
    assert (further.x.tolist(), len(alone.x)) == ([[1, 3, 2, 8]], 0)
