"""The Train screen: the settings, the live curve and Stop."""

import math
from typing import Any

from nicegui import ui

from nnbox.apps.pages.widgets import Page, button, card, field, hint, nothing_yet, onward, row, score_table
from nnbox.apps.runs import SPLIT, TRAINERS
from nnbox.apps.workbench import Training
from nnbox.plots.style import BLUE, FAINT, GREEN, GREY, RED

_MOST_POINTS = 500


def show(page: Page) -> None:
    bench, settings = page.bench, page.bench.settings
    if not bench.data:
        nothing_yet(page, "There is no data to train on yet.", "Data")
        return

    seen: Any = ()

    def start() -> None:
        bench.messages.clear()
        bench.attempt(bench.start_training)
        follow()

    def stop() -> None:
        if bench.training:
            bench.training.should_stop = True
        follow()

    def offer_rate() -> None:
        rate.set_visibility(settings.default_lr is not None)
        rate.props["placeholder"] = str(settings.default_lr)

    def follow() -> None:
        nonlocal seen
        training, is_busy = bench.training, bench.is_training
        now = training and (id(training), len(training.curve), training.should_stop, is_busy)
        if now == seen:
            return
        seen = now
        train.set_enabled(not is_busy)
        halt.set_enabled(is_busy)
        train.text = "Train again" if bench.runs else "Train"
        status.text = _status(training, is_busy)
        chart.options["series"] = _series(training.curve[:] if training else [])
        chart.update()
        with outcome.clear():
            if training and training.run and not is_busy:
                seed.value = settings.seed
                score_table(training.run)
                onward(page, "Results")

    with card("Split the samples", "side"):
        with row("even"):
            field(ui.number("Validation %"), settings, "validation")
            field(ui.number("Test %"), settings, "test")
        hint("The rest train. Training ends when validation stops improving. The test samples have no say in it.")
        ui.label("Training").classes("title")
        options = {name: f"{name}: {about}" for name, about in TRAINERS.items()}
        field(ui.select(options, label="Trainer"), settings, "trainFcn", offer_rate)
        rate = field(ui.number("Learning rate").props("stack-label"), settings, "lr")
        with row("even"):
            field(ui.number("Most epochs"), settings, "epochs")
            seed = field(ui.number("Seed"), settings, "seed")
        hint("The seed decides the split and the starting weights. It goes up by one after each run.")
        which = "your own design" if bench.uses_design else f"the standard network, hidden sizes {bench.hidden or 0}"
        ui.label(f"This trains {which}.").classes("foot")
        with row("even"):
            train = button("Train", start, "play_arrow", is_main=True)
            halt = button("Stop", stop, "stop")
    with card(classes="grow"):
        status = ui.label().classes("title").props("role=status")
        chart = ui.echart(_axes()).classes("chart")
        outcome = row("outcome")
    offer_rate()
    follow()
    ui.timer(0.25, follow)


def _status(training: Training | None, is_busy: bool) -> str:
    if training and is_busy:
        if training.should_stop:
            return "Stopping after this epoch…"
        return f"Epoch {len(training.curve) - 1:,} of at most {training.epochs:,}" if training.curve else "Starting…"
    if training and (run := training.run):
        tr = run.tr
        return f"{run.name}: {tr.stop} Kept epoch {tr.best_epoch:,} of {tr.num_epochs:,}, in {tr.time[-1]:.1f} s."
    return "Press Train, and watch the performance fall."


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
        series.append({"name": name, "type": "line", "color": colour, "symbol": "none", "data": points})
    return series
