"""The forms in which the tutorials are handed out, and how their checks behave."""

import io
import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from nnbox import course

ROOT = Path(__file__).parents[2]
each_lesson = pytest.mark.parametrize("source", course.lessons(), ids=lambda source: source.stem)
slow = pytest.mark.skipif(not os.environ.get("NNBOX_FULL_TESTS"), reason="slow: set NNBOX_FULL_TESTS=1")


@pytest.fixture(scope="module")
def forms():
    return {student: {name: data.decode() for name, data in course.handout(student).items()} for student in (0, 1)}


@each_lesson
def test_a_notebook_is_valid_and_has_the_cells_of_its_script(source, forms):
    for files in forms.values():
        notebook = nbformat.reads(files[f"{source.stem}.ipynb"], 4)
        nbformat.validate(notebook)
        *cells, show = jupytext.reads(files[source.name], "py").cells
        assert show.source.startswith("plt.show()")
        cells = [cell for cell in cells if not cell.source.startswith(("print(nn.equations", "print(equations"))]
        assert notebook.cells[-1].source.startswith("summary(")
        for ours, theirs in zip(notebook.cells, cells, strict=True):
            assert ours.cell_type == theirs.cell_type
            assert ours.source.endswith(theirs.source.strip("\n"))
            is_solution = theirs.source.startswith("if needs_solution(")
            assert ours.metadata.get("jupyter") == ({"source_hidden": True} if is_solution else None)


@each_lesson
def test_the_students_forms_lack_the_solutions_and_nothing_else(source, forms):
    full, student = (jupytext.reads(files[source.name], "py").cells for files in forms.values())
    others = [cell.source.strip() for cell in full if not cell.source.startswith("if needs_solution(")]
    assert [cell.source.strip() for cell in student] == others
    assert len(full) - len(others) == sum(cell.startswith("check(") for cell in others) > 1


@pytest.fixture
def checks(monkeypatch):
    monkeypatch.syspath_prepend(course.SOURCES)
    import checks

    checks.results.clear()
    monkeypatch.setattr(checks, "_given", {})
    return checks


def test_the_summary_tells_passed_tasks_from_the_others(checks, capsys):
    checks.check("5.2", first_cost=1.25, first_accuracy=0.1)
    checks.check(5.3, rates=[0.4])
    assert checks.needs_solution("5.4")
    assert "1.25" not in capsys.readouterr().out
    checks.summary(5)
    assert capsys.readouterr().out.splitlines() == [
        "Task 5.1: not checked",
        "Task 5.2: passed",
        "Task 5.3: not yet",
        "Task 5.4: solution used",
        "1 of 4 tasks passed.",
    ]


def test_a_used_solution_stays_on_the_record(checks, capsys):
    assert checks.needs_solution("8.3")
    checks.check("8.3", epochs_allowed=1000)
    checks.summary(8)
    printed = capsys.readouterr().out
    assert "Task 8.3: right." in printed and "Task 8.3: solution used" in printed


def test_an_error_in_a_students_function_is_hers(checks, capsys):
    checks.check("4.1", logistic_slope=lambda a: a)
    assert "not yet. Your function `logistic_slope` gave TypeError" in capsys.readouterr().out


@pytest.mark.parametrize("answer", [None, ..., "many", [], [[1], [2, 3]], {}, print, float("nan"), 999])
def test_any_wrong_answer_gets_a_verdict_that_keeps_the_secret(answer, checks, capsys):
    checks.check("8.3", epochs_allowed=answer)
    verdict = capsys.readouterr().out
    assert verdict.startswith("Task 8.3: not yet. `epochs_allowed`") and "1000" not in verdict


def test_a_missing_task_variable_or_answer_is_named(checks, capsys):
    with pytest.raises(ValueError, match=r"has 6\.1, 6\.2"):
        checks.hint("6.3")
    with pytest.raises(ValueError, match="no lesson 99"):
        checks.check("99.1")
    checks.check("1.1", third=0)
    assert "There is no `first_images`" in capsys.readouterr().out
    with pytest.raises(checks.Slip, match="answer to a task above"):
        checks.YOUR_ANSWER([1, 2])


def test_the_site_offers_both_forms(tmp_path):
    config = pytest.importorskip("mkdocs.config").load_config(str(ROOT / ".mkdocs.yml"), site_dir=str(tmp_path))
    config.plugins._current_plugin = "test"
    hook = runpy.run_path(str(ROOT / "docs" / "scripts" / "notebooks_hook.py"))
    files = {file.src_uri: file for file in hook["on_files"]([], config)}
    for folder, has_solutions in [("lessons", True), ("lessons-student", False)]:
        notebook = files[f"tutorials/{folder}/03_backpropagation.ipynb"].content_bytes.decode()
        assert ("if needs_solution" in notebook) == has_solutions
        archive = zipfile.ZipFile(io.BytesIO(files[f"tutorials/{folder}.zip"].content_bytes))
        assert f"{folder}/checks/lesson10.py" in archive.namelist()


def test_the_site_typesets_every_formula():
    markdown = pytest.importorskip("markdown")
    hook = runpy.run_path(str(ROOT / "docs" / "scripts" / "notebooks_hook.py"))
    for source in course.lessons():
        text = "\n\n".join(cell.source for cell in course.cells(source) if cell.is_markdown)
        settings = {"pymdownx.arithmatex": {"generic": True}}
        page = hook["on_page_content"](markdown.markdown(text, extensions=[*settings], extension_configs=settings))
        assert page.count('display="block"') == text.count("$$") / 2 > 0
        assert not re.findall(r".{0,20}[$\\].{0,20}", page)


@slow
@each_lesson
def test_a_script_runs_on_its_solutions(source, tmp_path, monkeypatch):
    monkeypatch.setenv("NNBOX_DATA", str(tmp_path))
    course.write(tmp_path, course.handout())
    printed = subprocess.check_output([sys.executable, source.name], cwd=tmp_path, text=True)
    assert printed.count(": solution used") == printed.count(": not yet.") > 1
    assert "This cell needs" not in printed


def test_a_script_with_blank_tasks_runs_to_its_summary(tmp_path):
    course.write(tmp_path, course.handout(student=True))
    printed = subprocess.check_output([sys.executable, "12_radial_basis.py"], cwd=tmp_path, text=True)
    assert "This cell needs a right answer to task 12.2." in printed
    assert printed.endswith("0 of 4 tasks passed.\n")


def executed(source, answers, folder, monkeypatch):
    """The outputs of a student's notebook after Run All, with these answers by their position."""
    monkeypatch.setenv("NNBOX_DATA", str(folder))
    monkeypatch.delenv("MPLBACKEND")
    course.write(folder, course.handout(student=True))
    notebook = nbformat.read(folder / f"{source.stem}.ipynb", 4)
    for k, cell in enumerate(cell for cell in notebook.cells if "answer" in cell.metadata.tags):
        cell.source = answers.get(k, cell.source)
    NotebookClient(notebook, coalesce_streams=True, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_a_blank_task_and_a_broken_one_do_not_stop_the_later_ones(tmp_path, monkeypatch):
    source = course.lessons()[11]
    _, _, third, fourth = (cell.source for cell in course.worked(source) if "answer" in cell.tags)
    outputs = executed(source, {0: "bias = (", 2: third, 3: fourth}, tmp_path, monkeypatch)
    assert [output.ename for output in outputs if "ename" in output] == ["SyntaxError", "NameError"]
    assert sum("needs a right answer to task 12.2." in output.get("text", "") for output in outputs) == 1
    assert outputs[-1].text.endswith("Task 12.3: passed\nTask 12.4: passed\n2 of 4 tasks passed.\n")
    assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)


@slow
@each_lesson
def test_a_notebook_with_every_task_blank_runs_to_its_summary(source, tmp_path, monkeypatch):
    monkeypatch.setenv("NNBOX_SLIDERS", "0")
    outputs = executed(source, {}, tmp_path, monkeypatch)
    assert [output.evalue for output in outputs if "ename" in output] == []
    assert re.fullmatch(r"(Task [\d.]+: not yet\n)+0 of \d tasks passed.\n", outputs[-1].text)
