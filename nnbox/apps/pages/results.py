"""The Results screen: one network's scores and plots, and further data to test it on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

import nnbox as nn
from nnbox.apps.pages.importing import ask_how_to_read
from nnbox.apps.pages.widgets import (
    LIMIT,
    Page,
    Picture,
    card,
    field,
    hint,
    nothing_yet,
    onward,
    row,
    run_chooser,
    score_table,
    toggle,
    upload_button,
)
from nnbox.apps.runs import ALL, Run, has_delays

_OF_THE_RECORD = ("Performance", "Training state")


def show(page: Page) -> None:
    if not (run := page.bench.chosen):
        nothing_yet(page, "Results appear here once a network has been trained.", "Train")
        return

    def draw() -> None:
        subset.set_visibility(kind.value not in _OF_THE_RECORD)
        picture.show(partial(plots[kind.value], subset.value))

    with card(classes="side roomy"):
        run_chooser(page)
        score_table(run)
        if run.data.classes is None:
            hint(f"A lower {run.net.performFcn} is better. R is 1 where the outputs follow the targets perfectly.")
        else:
            hint("Error is the share of samples that are given the wrong class.")
        ui.label("Test on further data").classes("title")
        using = f"Now using: {run.data.further.name}. " if run.data.further else ""
        hint(f"{using}Upload samples that no network has seen, up to {LIMIT}.")
        upload_button(page, "Upload test data", partial(ask_how_to_read, page, run.data), most=2)
        with row("foot"):
            onward(page, "Compare")
    with card(classes="grow"):
        plots = _plots(run)
        with row():
            kind = toggle(list(plots), next(iter(plots)), lambda _: draw())
            first = "Test" if "Test" in run.scores else ALL
            subset = field(ui.select(list(run.scores), label="Samples", value=first, on_change=draw)).classes("end")
        picture = Picture(page, "Plot")
    draw()


def _plots(run: Run) -> dict[str, Callable[[str, Path], Any]]:
    """The plots that suit this run. Each takes the name of a subset and a file."""
    data = run.data

    def of_outputs(plot: Callable[..., Any], **options: Any) -> Callable[[str, Path], Any]:
        return lambda subset, file: plot(*run.samples(subset)[1:], subset, file=file, **options)

    def histogram(subset: str, file: Path) -> None:
        _, t, y = run.samples(subset)
        nn.ploterrhist(t - y, subset, file=file)

    def misread(subset: str, file: Path) -> None:
        samples = run.samples(subset, with_inputs=True)
        nn.plotmisread(*samples, classes=data.labels, count=18, columns=6, shape=(28, 28), order=data.order, file=file)

    def fit(subset: str, file: Path) -> None:
        nn.plotfit(run.net, *run.samples(subset, with_inputs=True)[:2], subset, file=file)

    plots: dict[str, Callable[[str, Path], Any]] = {}
    if data.classes is None:
        plots["Regression"] = of_outputs(nn.plotregression)
        if len(data.x) == 1 and not has_delays(run.net):
            plots["Fit"] = fit
    else:
        plots["Confusion"] = of_outputs(nn.plotconfusion, classes=data.labels)
        plots["ROC"] = of_outputs(nn.plotroc, classes=data.labels)
    if data.is_digits:
        plots["Misread"] = misread
    plots["Errors"] = histogram
    if run.tr:
        plots["Performance"] = lambda _, file: nn.plotperform(run.tr, file=file)
        plots["Training state"] = lambda _, file: nn.plottrainstate(run.tr, file=file)
    return plots
