"""The Train screen: the settings, the live curve and Stop."""

import math
from typing import Any

from nicegui import ui

from nnbox.apps.job import AUTOMATIC
from nnbox.apps.pages.scores import score_tables
from nnbox.apps.pages.widgets import Page, button, card, hint, nothing_yet, onward, row
from nnbox.apps.runs import SPLIT
from nnbox.apps.settings import TRAINERS
from nnbox.apps.workbench import Training, Workbench
from nnbox.plots.style import BLUE, FAINT, GREEN, GREY, RED

_MOST_POINTS = 500


def state(bench: Workbench) -> Any:
    setup = bench.setup
    return setup.job, setup.data, setup.mode


def show(page: Page) -> None:
    bench, setup = page.bench, page.bench.setup
    if not setup.data:
        nothing_yet(page, "There is no data to train on yet.", "Data")
        return

    seen: Any = ()

    def follow() -> None:
        nonlocal seen
        training = setup.training
        is_busy = training is not None and training is bench.running
        is_done = training is not None and training.run in bench.runs_of(setup)
        now = training and (training, len(training.curve), training.progress, training.should_stop, is_busy, is_done)
        if now == seen:
            return
        seen = now
        train.set_enabled(not is_busy)
        stop.set_enabled(is_busy)
        train.text = "Train again" if any(run.data is setup.data for run in bench.runs) else "Train"
        shown = training if is_busy or is_done else None
        status.text = _status(shown, is_busy)
        chart.options["series"] = _series(shown.curve[:] if shown else [])
        chart.set_visibility(not (shown.run.is_automatic if shown else setup.mode == AUTOMATIC))
        chart.update()
        with page.emptied(outcome):
            if shown and not is_busy:
                score_tables(shown.run)
                onward(page, "Results")

    with card("Training", "side"):
        _show_settings(page)
        ui.label(f"{setup.mode}, on {setup.data.name}.").classes("foot")
        with row("even"):
            train = button("Train", lambda: page.change(bench.start_training), "play_arrow", is_main=True)
            stop = button("Stop", bench.stop_training, "stop")
    with card(classes="grow"):
        status = ui.label().classes("title").props("role=status")
        chart = ui.echart(_axes()).classes("chart")
        outcome = row("outcome")
    follow()
    ui.timer(0.25, follow)


def _show_settings(page: Page) -> None:
    """The fields change in place, so that choosing a trainer or starting a run never interrupts typing."""
    job, settings = page.bench.setup.job, page.bench.setup.settings
    fields: dict[str, Any] = {}
    is_automatic = page.bench.setup.mode == AUTOMATIC

    def follow() -> None:
        for name, entry in fields.items():
            entry.value = getattr(settings, name)
        if "lr" in fields:
            fields["lr"].set_visibility(settings.default_lr is not None)
            fields["lr"].props(f"placeholder={settings.default_lr}")  # unlike an assignment, this sends only a change
            fields["validation"].set_enabled(settings.uses_validation)
        unneeded = f"{settings.trainFcn} guards against overfitting by itself, so all but the test samples train."
        about.text = job.about_training if settings.uses_validation else unneeded
        about.set_visibility(not is_automatic)

    def number(name: str, label: str) -> ui.number:
        fields[name] = ui.number(label)
        return page.bind(fields[name], settings, name)

    if is_automatic and job.is_series:
        number("test", "Test %")
        hint("These last steps are kept from the search, to test it. With 0, it learns from all steps.")
    elif job.has_targets and not is_automatic:
        options = {name: f"{name}: {about}" for name, about in TRAINERS.items()}
        fields["trainFcn"] = page.bind(ui.select(options, label="Trainer"), settings, "trainFcn", follow)
        number("lr", "Learning rate").props("stack-label")
        with row("even"):
            number("validation", "Validation %")
            number("test", "Test %")
    about = hint("")
    with row("even"):
        number("epochs", "Most epochs").set_visibility(not is_automatic)
        number("seed", "Seed")
    hint("The seed decides all that is random in a run. It goes up by one for the next.")
    if job.is_series:
        number("horizon", "Forecast steps")
    follow()
    ui.timer(0.15, follow)


def _status(training: Training | None, is_busy: bool) -> str:
    if training is None:
        return "Press Train."
    run, tr = training.run, training.run.tr
    if run.is_automatic and is_busy:
        return f"{run.title} has trained {training.progress[0]:,} of {training.progress[1]:,} networks…"
    if run.is_automatic:
        outcome = "was stopped, with the best so far" if run.report.wasCutShort else "is done"
        return f"{run.title}: the search {outcome}."
    if not is_busy:
        return f"{run.title}: {tr.stop} Kept epoch {tr.best_epoch:,} of {tr.num_epochs:,}, in {tr.time[-1]:.1f} s."
    if training.should_stop:
        return f"{run.title} stops after this epoch…"
    return f"{run.title} is at epoch {max(len(training.curve) - 1, 0):,} of at most {run.net.trainParam.epochs:,}"


def _axes() -> dict[str, Any]:
    look = {"nameLocation": "middle", "splitLine": {"lineStyle": {"color": FAINT}}, "axisLabel": {"color": GREY}}
    return {
        "animation": False,
        "legend": {"top": 0},
        "grid": {"left": 70, "right": 20, "top": 34, "bottom": 44},
        "xAxis": {"type": "value", "name": "Epoch", "nameGap": 26, "minInterval": 1, **look},
        "yAxis": {"type": "log", "name": "Performance (lower is better)", "nameGap": 52, **look},
    }


def _series(curve: list[tuple[float, ...]]) -> list[dict[str, Any]]:
    series = []
    for column, (name, colour) in enumerate(zip(SPLIT, (BLUE, GREEN, RED), strict=True), start=1):
        points = [[epoch[0], epoch[column]] for epoch in curve if 0 < epoch[column] < math.inf]
        points = points[: -1 : len(points) // _MOST_POINTS + 1] + points[-1:]
        if points:
            series.append({"name": name, "type": "line", "color": colour, "symbol": "none", "data": points})
    return series
