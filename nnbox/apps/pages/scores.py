"""What the screens that show trained networks share: the choice among them, and their scores."""

import math
from typing import Any

import pandas as pd
from nicegui import ui

from nnbox.apps.pages.widgets import Page, field, hint, table
from nnbox.apps.runs import DIGITS, Run
from nnbox.apps.workbench import Workbench

_MOST_TARGETS = 12


def figure(value: float) -> str:
    if math.isnan(value):
        return "none"
    return f"{value:,.0f}" if 0 < value < 1e9 and value % 1 == 0 else format(value, DIGITS)


def figures(frame: pd.DataFrame, name: str, corner: str = "") -> None:
    table([corner, *frame.columns], [[str(key), *map(figure, cells)] for key, cells in frame.iterrows()], name)


def score_tables(run: Run) -> None:
    """The figures that the run's script prints, with a table for each target."""
    metrics, names = run.metrics, run.scored_names
    with ui.element().classes("stack scores"):
        for k, name in enumerate(names[:_MOST_TARGETS]):
            figures(metrics.iloc[k :: len(names)].droplevel(1), "Scores", name)
        if len(names) > _MOST_TARGETS:
            hint(f"The script prints the scores of all {len(names):,} targets.")
        if metrics.isna().any(axis=None):
            hint("A score is none where a subset has no complete sample, or its values are all the same.")


def runs_state(bench: Workbench) -> Any:
    """The state of the screens that show trained networks."""
    runs = bench.runs_of(bench.setup, with_removed=True)
    states = [(run, run.is_removed, run.data.further, run.data.new, run.data.order) for run in runs]
    return states, bench.setup, bench.chosen, bench.data, bench.running


def run_chooser(page: Page, chosen: Run) -> None:
    """The name of the network on view and of its data, as a choice among the job's networks."""
    bench, runs = page.bench, page.bench.runs_of(page.bench.setup)
    options = {k: f"{run.title} ({run.structure})" for k, run in enumerate(runs)}
    chooser = field(ui.select(options, label="Network", value=runs.index(chosen)))
    chooser.on_value_change(lambda event: page.change(bench.choose, runs[event.value]))
    if running := bench.running:
        hint(f"This is {chosen.name}. {running.run.name} is still training.")
    elif bench.data and (chosen.given or chosen.data) is not bench.data:
        hint(f"This is on its own data. The next run will use {bench.data.name}.")
