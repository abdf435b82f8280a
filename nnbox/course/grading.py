"""Marking a folder of hand-ins with a course's own checks."""

import ast
import contextlib
import csv
import importlib.util
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from typing import BinaryIO, NamedTuple

import openpyxl
import psutil

from nnbox.base.errors import NNBoxError
from nnbox.base.files import user_path
from nnbox.course import forms

_CALL = re.compile(r"""^\s*(?:check|summary)\(\s*["']?(\d+)""", re.MULTILINE)


class Marks(NamedTuple):
    """One student's result for each task, in the words of `summary`, and what the teacher should look at."""

    student: str
    results: dict[str, str]
    notes: list[str]

    @property
    def total(self) -> int:
        return list(self.results.values()).count("passed")


def grade(folder: Path, course: Path, seconds: float, lesson: int | None = None) -> Iterator[Marks]:
    """The marks of each student. A student is a notebook or script in the folder, or a subfolder of those."""
    if not importlib.util.find_spec("IPython"):
        raise NNBoxError("Marking needs the extra notebook.", 'Run pip install ".[notebook]" in your clone of nnbox.')
    if not 0 < seconds < 1e6:
        raise NNBoxError(f"The time limit cannot be {seconds:g} seconds.", "Give a limit such as --timeout 600.")
    tasks = {int(path.name[:2]): _tasks(course, path.name[:2]) for path in forms.lessons(course)}
    if lesson is not None and lesson not in tasks:
        raise NNBoxError(f"The course has no lesson {lesson}.", f"Choose from {', '.join(map(str, tasks))}.")
    support = forms.support(course)

    for student, files in _hand_ins(folder).items():
        best: dict[int, Marks] = {}
        notes = []
        for path in files:
            try:
                number, sources = _read(path)
            except (NNBoxError, OSError) as error:
                notes.append(getattr(error, "cause", str(error)))
                continue
            if number in tasks and lesson in (None, number):
                results, trouble = _run(tasks[number], sources, support, seconds)
                results = {task: results.get(task, "not checked") for task in tasks[number]}
                marks = Marks(student, results, [f"{path.name} {trouble}."] if trouble else [])
                best[number] = max(best.get(number, marks), marks, key=lambda each: each.total)
            elif number not in tasks and path.suffix == ".ipynb":
                notes.append(f"{path.name} is no lesson of this course.")
        results = {task: result for marks in best.values() for task, result in marks.results.items()}
        notes += [note for marks in best.values() for note in marks.notes]
        for result in "solution used", "check failed":
            if found := [task for task in results if results[task] == result]:
                notes.append(f"{result.capitalize()}: {', '.join(found)}.")
        yield Marks(student, results, notes if results or notes else ["Nothing to mark."])


def _tasks(course: Path, number: str) -> list[str]:
    path = course / "checks" / f"lesson{number}.py"
    try:
        names = [node.name for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError as error:
        raise NNBoxError(f"{path} has an error in line {error.lineno}: {error.msg}.", "Correct that line.") from None
    return [f"{int(number)}.{name.removeprefix('task_')}" for name in names if name.startswith("task_")]


def _hand_ins(folder: Path) -> dict[str, list[Path]]:
    def is_wanted(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        return not any(part.startswith((".", "__")) or part in ("checks", "nnbox-output") for part in parts)

    found: dict[str, list[Path]] = {}
    for entry in filter(is_wanted, sorted(folder.iterdir())):
        paths = filter(is_wanted, sorted(entry.rglob("*"))) if entry.is_dir() else [entry]
        files = [path for path in paths if path.suffix in (".ipynb", ".py") and path.is_file()]
        if files or entry.is_dir():
            found.setdefault(entry.name if entry.is_dir() else entry.stem, []).extend(files)
    if not any(found.values()):
        raise NNBoxError(f"There is no notebook or script in {folder}.", "Name the folder that holds the hand-ins.")
    return found


def _read(path: Path) -> tuple[int | None, list[str]]:
    """The lesson that a hand-in's checks belong to, and the code to run."""
    cells = [cell for cell in forms.cells(path) if not cell.is_markdown]
    sources = [cell.source for cell in cells if "script" not in cell.tags and "ungraded" not in cell.tags]
    numbers = _CALL.findall("\n".join(sources)) or re.findall(r"^(\d\d)_", path.name)
    return int(mode(numbers)) if numbers else None, sources


def _run(tasks: list[str], sources: list[str], support: dict[str, bytes], seconds: float) -> tuple[dict[str, str], str]:
    """Run code in a fresh folder and process. Returns the results as far as it came, and why it came no further."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        job, results, work = Path(name, "job.json"), Path(name, "results.json"), Path(name, "work")
        job.write_text(json.dumps([tasks, sources]), "utf-8")
        forms.write(work, support)
        settings = {"MPLBACKEND": "agg", "IPYTHONDIR": name, "PYTHONSAFEPATH": ""}
        if data := os.environ.get("NNBOX_DATA"):
            settings["NNBOX_DATA"] = str(user_path(data).resolve())
        command, void = [sys.executable, "-m", "nnbox.course.runner", str(job), str(results)], subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=work, env=os.environ | settings, stdin=void, stdout=void, stderr=void)
        try:
            trouble = "ended Python before its last cell" if process.wait(seconds) else ""
        except subprocess.TimeoutExpired:
            trouble = f"was stopped at the time limit of {seconds:g} s"
        finally:
            _end(process)
        try:
            return dict(json.loads(results.read_text("utf-8"))), trouble
        except (OSError, ValueError, TypeError):
            return {}, trouble or "gave no results"


def _end(process: subprocess.Popen[bytes]) -> None:
    """End a process that is still running, and those that it has started."""
    if process.poll() is None:
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.kill()
        process.wait()


def write_marks(file: BinaryIO, everyone: list[Marks], as_workbook: bool) -> None:
    """A row for each student, and a column for each task: 1, 0, or empty where the check itself failed."""
    tasks = dict.fromkeys(task for marks in everyone for task in marks.results)
    columns = sorted(tasks, key=lambda task: int(task.partition(".")[0]))
    rows: list[list[str | int | None]] = [["student", *(f"task {task}" for task in columns), "total", "notes"]]
    for marks in everyone:
        results = [marks.results.get(task) for task in columns]
        points = [None if result == "check failed" else int(result == "passed") for result in results]
        student, notes = (_as_text(text, as_workbook) for text in (marks.student, " ".join(marks.notes)))
        rows.append([student, *points, marks.total, notes])
    if as_workbook:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in book.active.rows:
            cells[0].data_type = cells[-1].data_type = "s"  # even where it starts with =
        book.save(file)
    else:
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        file.write(text.getvalue().encode("utf-8-sig"))  # without the mark, Excel guesses another encoding


def _as_text(text: str, as_workbook: bool) -> str:
    """In a CSV file, an apostrophe keeps a spreadsheet from reading a formula, a number or a date."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if as_workbook or not text or text[0].isalpha() else f"'{text}"
