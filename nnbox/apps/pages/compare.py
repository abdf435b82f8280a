"""The Compare screen: the runs of each job in one table, with networks from elsewhere."""

from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from nnbox.apps.guests import guests_in
from nnbox.apps.pages.scores import figure, runs_state
from nnbox.apps.pages.widgets import LIMIT, Page, card, hint, onward, row, small_button, table, upload_button
from nnbox.apps.runs import Run
from nnbox.base.errors import NNBoxError

state = runs_state


def show(page: Page) -> None:
    bench = page.bench

    def add(path: Path) -> None:
        if not bench.data:
            raise NNBoxError("Choose data first, on the Data tab. The network is tested on it.")
        for guest in guests_in(path):
            bench.attempt(bench.add_guest, guest)

    with card(classes="grow"):
        if runs := bench.runs_of(bench.setup, with_removed=True):
            _show_runs(page, runs)
            fair = "Each run has its own split, so further data makes the fairest comparison."
            hint(f"Lower is better. {'All are scored on the same steps.' if bench.setup.job.is_series else fair}")
        else:
            hint("Each network that you train gets a row here.")
        for run in runs:
            if run.given and run.data is not run.given:
                hint(f"{run.name} is given these digits with the pixel order and the grey levels that suit it.")
        with row("foot"):
            upload_button(page, "Add a saved network", lambda paths: page.change(add, paths[0]))
            hint(f"A .nnbox file, or a .mat file from MATLAB, of up to {LIMIT}.")
            onward(page, "Draw" if bench.chosen and bench.chosen.data.is_digits else "Predict")


def _show_runs(page: Page, runs: list[Run]) -> None:
    kept, measure = [run for run in runs if not run.is_removed], runs[0].compared
    subsets = list(dict.fromkeys(name for run in sorted(runs, key=lambda run: -len(run.tables)) for name in run.tables))

    def remove_button(run: Run) -> None:
        remove = ui.button(icon="delete", on_click=partial(page.change, page.bench.set_removed, run, True))
        remove.props("flat dense size=sm").props["aria-label"] = f"Remove {run.name}"

    def score(run: Run, name: str) -> str:
        return "\n".join(map(figure, run.beside(kept, name)[measure])) if name in run.tables else "-"

    def cells(run: Run) -> list[Any]:
        net, tr = run.net, run.tr
        if run.is_removed:  # its row stays, so that a second click finds no other bin under the pointer
            undo = partial(small_button, "Undo", partial(page.change, page.bench.set_removed, run, False))
            return [run.name, "Removed", undo, *[""] * (len(header) - 3)]
        functions = [", ".join(each.transferFcn for each in net.layers), net.trainFcn or "-"]
        return [
            run.name,
            run.data.name,
            run.structure,
            *(["-"] * 2 if run.is_automatic else functions),
            "-" if run.given else str(run.seed),
            f"{net.numWeightElements:,}",
            *([f"{tr.num_epochs:,}", f"{tr.time[-1]:.1f} s"] if tr else ["-"] * 2),
            "\n".join(run.scored_names),
            *(score(run, name) for name in subsets),
            partial(remove_button, run),
        ]

    ui.label(f"The {measure} of each network").classes("title")
    header = ["Network", "Data", "Sizes", "Transfer functions", "Trainer", "Seed", "Weights", "Epochs", "Time"]
    header += ["", *subsets, ""]
    table(header, map(cells, runs), "Runs", texts=5).classes("runs")
