"""One table, saved in the ways that people and their programs save it."""

import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, example, given, strategies as st
from hypothesis.extra import numpy as hnp

import nnbox as nn
from nnbox.base.errors import FileFormatError
from nnbox.datasets import sheets, sniffing, text_files, workbooks

HEADER = ["length", "width", "age", "kind"]
ROWS = [[5.1, 3.5, 12, "rosé"], [4.9, 3.25, 1500, "tulip"], [6.25, -2.9, 7, "rosé"], [1234.5, 0.5, 3, "lily"]]
TOP, *LINES = [",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]]
BODY = "".join(LINES)
CLEAN = TOP + BODY


def written(**options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([HEADER, *ROWS])
    return text.getvalue()


def assert_is_the_table(table):
    assert table.x.T.tolist() == [row[:3] for row in ROWS]
    assert table.classes == ["lily", "rosé", "tulip"]
    assert table.labels.tolist() == [1, 2, 1, 0]
    assert table.t.tolist() == [[0, 0, 0, 1], [1, 0, 1, 0], [0, 1, 0, 0]]


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def workbook(folder, **tabs):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in tabs.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "table.XLSX")
    return folder / "table.XLSX"


SPELLINGS = {
    "clean": lambda text: text,
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "gzip": lambda text: gzip.compress(text.encode()),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "aligned with spaces": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n  "),
    "spaces round cells": lambda text: text.replace(",", " , "),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "one trailing separator": lambda text: text.replace("tulip", "tulip,,"),
    "empty first column": lambda text: "".join("," + line for line in text.splitlines(True)),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "row of spaces": lambda text: text.replace("tulip\n", "tulip\n   \n"),
    "rows of separators": lambda text: text + ",,,\n,,,\n",
    "title": lambda text: "Flowers of the year 2024\n\n" + text,
    "padded title": lambda text: "Flowers,,,\n,,,\n" + text,
    "title of two lines": lambda text: '"Flowers\nof 2024"\n' + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "exponents": lambda text: text.replace("1500", "1.5E+03"),
    "typographic minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "separate accent": lambda text: text.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("text", [CLEAN, BODY], ids=["header", "no header"])
@pytest.mark.parametrize("form", SPELLINGS)
def test_spellings_of_a_text_file(tmp_path, form, text):
    assert_is_the_table(nn.readTable(saved(tmp_path, SPELLINGS[form](text)), "last"))


HEADINGS = {
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "quoted decimal commas": written(quoting=csv.QUOTE_ALL).replace(".", ","),
    "capitals": TOP.upper() + BODY,
    "numpy comment": "# " + CLEAN,
    "title with a comma": "Flowers, measured\n" + CLEAN,
    "title as wide as the table": "Lab 3, group B, May, final\n\n" + CLEAN,
    "export details": "Exported by,lab\nRows,4\n\n" + CLEAN,
    "group names": "size,,other,\n" + CLEAN,
    "pandas index": pd.DataFrame(ROWS, columns=HEADER).to_csv(),
}


@pytest.mark.parametrize("form", HEADINGS)
def test_ways_to_head_a_table(tmp_path, form):
    table = nn.readTable(saved(tmp_path, HEADINGS[form]), "kind")
    assert_is_the_table(table)
    assert [name.lower() for name in table.inputNames + table.targetNames] == HEADER


@pytest.mark.parametrize(
    "tabs",
    [
        {"data": [HEADER, *ROWS]},
        {"data": ROWS},
        {"data": [["Flowers"], [], HEADER, *ROWS[:2], [], [" "], *ROWS[2:]]},
        {"data": [[], *([None, *row] for row in [HEADER, *ROWS])]},
        {"data": [HEADER, *([str(cell).replace(".", ",") for cell in row] for row in ROWS)]},
        {"notes": [["Measured in"], [2024]], "data": [HEADER, *ROWS], "empty": []},
    ],
    ids=["clean", "no header", "title and gaps", "offset", "numbers as text", "other sheets"],
)
def test_forms_of_a_workbook(tmp_path, tabs):
    assert_is_the_table(nn.readTable(workbook(tmp_path, **tabs), "last"))


def test_several_tables_need_a_choice_of_sheet(tmp_path):
    path = workbook(tmp_path, old=ROWS[:2], new=ROWS)
    with pytest.raises(FileFormatError, match="sheet='old'"):
        nn.readTable(path, "last")
    assert_is_the_table(nn.readTable(path, "last", sheet="new"))
    assert_is_the_table(nn.readTable(path, "last", sheet=1))


def test_a_bad_cell_of_a_workbook_is_named_as_the_sheet_shows_it(tmp_path):
    path = workbook(tmp_path, data=[["Flowers"], HEADER, *ROWS, [], [1, "#DIV/0!", 2, "lily"]])
    with pytest.raises(FileFormatError, match=r"sheet 'data', row 8, column B \('width'\) holds '#DIV/0!'"):
        nn.readTable(path, "last")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Title\n\n" + TOP + "\n" + BODY.replace("3.25", "3.2S"),
            r"row 6, column 2 \('width'\) holds '3.2S'",
        ),
        (CLEAN + BODY * 100 + "1,2,inf,lily\n", r"row 406, column 3 \('age'\) holds 'inf'"),
        (CLEAN.replace("1234.5", '"1,234.5"'), "row 5, column 1.*thousands"),
        (CLEAN.replace("3.25", '"3,25"'), "row 3, column 2.*one decimal mark"),
        (CLEAN.replace("3.25", "3,25"), "row 3 has 5 cells, but row 2 has 4"),
        (CLEAN.replace("3.25,", ""), "row 3 has 3 cells, but row 2 has 4"),
        (CLEAN + BODY * 60 + "1,2,lily\n1,2,3,4,lily\n", "row 247 has 5 cells"),
        (CLEAN + BODY * 60 + '1,2,3\n1,2,3,"a,b"\n', "row 246 has 3 cells"),
        (CLEAN[:-9], "row 5 has 2 cells"),
        ("length,width,age\n" + BODY, "row 1 has 3 cells"),
        (CLEAN.replace("lily", '"lily'), "quote that never closes"),
        (TOP + "cm,cm,days,name\n" + BODY, "row 2 holds no numbers, so it may be units"),
        (CLEAN + CLEAN, "row 6, column 1"),
        (CLEAN.replace("tulip", ""), "row 3, column 4.*no class label"),
        (CLEAN.replace("tulip", "Rosé"), "row 3, column 4.*'Rosé', but row 2 spells it 'rosé'"),
        (TOP, "no rows of data"),
        ("\n \n", "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "truncated"),
        (CLEAN.encode("utf-16-le"), "CSV UTF-8"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(FileFormatError, match=message):
        nn.readTable(saved(tmp_path, content), "last")


@pytest.mark.parametrize(
    ("content", "message", "options", "rows"),
    [
        ("a\tb\n1,500\t2\n", "thousands separator", {"decimal": ","}, [[1.5, 2]]),
        ("a;b\n1.500;2\n", "thousands separator", {"decimal": "."}, [[1.5, 2]]),
        ("a\n1,5\n2,25\n", "two numbers or one", {"delimiter": ";"}, [[1.5], [2.25]]),
        ("kg,2023\n1,2\n3,4\n", "column 1 holds 'kg'", {"header": True}, [[1, 2], [3, 4]]),
        ("0,1,2\n5,6,7\n", "as pandas names", {"header": True}, [[5, 6, 7]]),
        ("0,1,2\n5,6,7\n", "as pandas names", {"header": False}, [[0, 1, 2], [5, 6, 7]]),
        ("0,1\n" + "0.5,2.5\n" * 10, "as pandas names", {"header": True}, [[0.5, 2.5]] * 10),
        ("2019,2020,2021\n" + "5,9,7\n" * 10, "rises evenly", {"header": True}, [[5, 9, 7]] * 10),
        ("Lab 3, group B\nx,y\n1,2\n3,4\n5,6\n", "skipRows", {"skipRows": 1}, [[1, 2], [3, 4], [5, 6]]),
        ("400,kind\n" + "1,a\n" * 5, "unlike the labels", {"header": True, "ignore": "kind"}, [[1]] * 5),
        ("a,b\ncm,kg\n1,2\n3,4\n", "row 2", {"skipRows": 2}, [[1, 2], [3, 4]]),
        ("µm,b\n1,2\n".encode("cp1252"), "encoding='cp1252'", {"encoding": "cp1252"}, [[1, 2]]),
        ("a\tb\n1\t2\n".encode("utf-16"), "encoding='utf-16'", {"encoding": "utf-16"}, [[1, 2]]),
    ],
)
def test_a_doubt_is_raised_and_an_option_settles_it(tmp_path, content, message, options, rows):
    path = saved(tmp_path, content)
    with pytest.raises(FileFormatError, match=message):
        nn.readTable(path)
    assert nn.readTable(path, **options).x.T.tolist() == rows


def test_row_numbers_with_repeats_do_not_become_an_input(tmp_path):
    half = pd.DataFrame(ROWS[:2], columns=HEADER)
    path = saved(tmp_path, pd.concat([half, half]).to_csv())
    with pytest.raises(nn.NNBoxError, match="ignore='first'"):
        nn.readTable(path, "kind")
    assert nn.readTable(path, "kind", ignore="first").inputNames == HEADER[:3]


def test_a_gap_in_a_lone_column_keeps_its_place(tmp_path):
    path = saved(tmp_path, pd.DataFrame({"y": [1.5, np.nan, 3.5]}).to_csv(index=False) + "\n")
    with pytest.warns(nn.NNBoxWarning, match="row 3"):
        np.testing.assert_array_equal(nn.readTable(path).x, [[1.5, np.nan, 3.5]])


def test_blank_rows_leave_whole_numbers_exact_and_rows_their_numbers(tmp_path):
    frame = nn.readTable(saved(tmp_path, f"id,a\n{2**60 + 1},0.5\n\n,\n7,1.5\n"), preview=True)
    assert frame["id"].to_dict() == {2: 2**60 + 1, 5: 7}


def test_a_preview_tells_how_the_file_was_read(tmp_path):
    assert nn.readTable(saved(tmp_path, CLEAN), preview=True).attrs == {"header": True, "delimiter": ","}
    path = saved(tmp_path, BODY.replace(",", "\t"))
    assert nn.readTable(path, preview=True).attrs == {"header": False, "delimiter": "\t"}
    assert nn.readTable(workbook(tmp_path, data=[["Var1", "Var2"], [1, 2]]), preview=True).attrs == {"header": True}


def test_a_line_may_be_longer_than_the_csv_modules_limit_for_a_cell(tmp_path):
    path = saved(tmp_path, "".join(",".join([f"{k}.5" + "0" * 1000] * 140) + "\n" for k in range(2)))
    assert nn.readTable(path).x.tolist() == [[0.5, 1.5]] * 140


@given(st.text('1a,\t "\n\xa0é', min_size=1, max_size=20), st.sampled_from(",\t "))
def test_the_quick_count_of_cells_agrees_with_the_csv_module(text, delimiter):
    assume(delimiter != " " or "\xa0" not in text)  # pandas does not part cells there either
    if (lengths := text_files._line_lengths(text, delimiter)) is not None:
        rows = sniffing.split_rows(io.StringIO(text), delimiter)
        assert lengths.tolist() == [len(row) if "".join(row).strip() else 0 for row in rows]


def test_blank_rows_among_truth_values_lose_no_sample(tmp_path):
    assert nn.readTable(saved(tmp_path, "a,b\ntrue,false\n\nfalse,true\n")).x.tolist() == [[1, 0], [0, 1]]


@given(
    hnp.arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 5)), elements=st.floats(-1e9, 1e9)),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.booleans(),
)
def test_any_numbers_come_back(tmp_path, values, marks, header):
    assume(values.shape[1] > 1 or marks[1] == ".")  # a lone column of decimal commas is also a two-column CSV
    path = tmp_path / "numbers.txt"
    frame = pd.DataFrame(values).add_prefix("input")
    frame.to_csv(path, sep=marks[0], decimal=marks[1], header=header, index=False, float_format="%.17e")
    np.testing.assert_allclose(nn.readTable(path).x, values.T, rtol=1e-14, atol=1e-300)


@example(content="0,1\n1,0\n")
@given(st.text('01,;.\t "\n\r-ae#?', max_size=40))
@pytest.mark.filterwarnings("ignore::nnbox.NNBoxWarning")
def test_any_text_gives_a_table_or_a_message_with_the_files_name(tmp_path, content):
    try:
        assert nn.readTable(saved(tmp_path, content)).x.size
    except FileFormatError as error:
        assert "table.csv" in str(error)


def test_a_damaged_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("hello.txt", "hello")
    for path in (tmp_path / "other.xlsx", saved(tmp_path, CLEAN, "text.xlsx")):
        with pytest.raises(FileFormatError, match=f"{path.name} is damaged"):
            nn.readTable(path)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (text_files, "MAX_CELLS"),
        (sheets, "MAX_ROWS"),
        (sheets, "MAX_COLUMNS"),
        (text_files, "MAX_LINE"),
        (workbooks, "MAX_WORKBOOK_CELLS"),
        (workbooks, "MAX_WORKBOOK_BYTES"),
    ],
)
def test_limits_are_enforced(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    path = workbook(tmp_path, data=ROWS) if "WORKBOOK" in limit else saved(tmp_path, CLEAN)
    with pytest.raises(FileFormatError, match=r" 3 (cells|rows|columns|characters|bytes)"):
        nn.readTable(path, "last")


@given(st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "Title", "\n"]), st.data())
def test_any_names_above_rows_that_start_with_a_gap(tmp_path, delimiter, ending, title, data):
    names = ["", *("n" + data.draw(st.text(f'a"{delimiter}', max_size=3)) + end for end in (delimiter, "z"))]
    rows = [["", 1.5, 2], [3, 4.5, 5], [6, 7.5, 9], [2, 0.5, 1]]
    text = io.StringIO(newline="")
    text.write(title and title.strip() + ending)
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows([names, *rows])
    with pytest.warns(nn.NNBoxWarning):  # of the gap
        frame = nn.readTable(saved(tmp_path, text.getvalue()), delimiter=delimiter).to_frame()
    assert list(frame.columns[1:]) == [" ".join(name.split()) for name in names[1:]]
    np.testing.assert_array_equal(frame, [[np.nan, 1.5, 2], *rows[1:]])
