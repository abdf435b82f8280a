"""The Data screen: an example or an upload, and a look at what is in use."""

from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

import nnbox as nn
from nnbox.apps.data import EXAMPLES, Data, from_example
from nnbox.apps.pages.importing import ORDERS, ask_how_to_read
from nnbox.apps.pages.widgets import LIMIT, Page, Picture, card, hint, onward, row, table, toggle, upload_button
from nnbox.apps.workbench import Workbench

_SHOWN_SAMPLES, _SHOWN_INPUTS, _SHOWN_TARGETS = 12, 7, 3


def show(page: Page) -> None:
    bench = page.bench
    data: Any = bench.data

    async def choose(name: str, order: str = "C") -> None:
        bench.messages.clear()
        await page.work(_use_example, bench, name, order)
        page.refresh()

    def declare(order: str) -> None:
        data.order = order
        page.refresh()

    with card("Your own data", "side"):
        upload_button(page, "Upload data", partial(ask_how_to_read, page, None), most=2)
        hint(f"A table (CSV or Excel), a .mat file, or a pair of IDX files chosen together. Up to {LIMIT}.")
        if bench.passed:
            _choice(bench, bench.passed.name, "Passed to the call", partial(choose, bench.passed.name))
        for is_classes, title in ((True, "Examples to recognise"), (False, "Examples to fit")):
            with ui.element():
                ui.label(title).classes("title")
                for name, example in EXAMPLES.items():
                    if bool(example.classes) == is_classes:
                        _choice(bench, name, example.about, partial(choose, name))

    if not data:
        with card("Start with some data", "grow empty"):
            hint("Pick an example on the left, or upload a file of your own. Then follow the tabs from left to right.")
        return
    with card(data.name, "grow"):
        further = f" Another {data.further.x.shape[1]:,} samples are kept for a further test." if data.further else ""
        ui.label(f"{data.summary}.{further}")
        if data.is_digits:
            Picture(page, "The first images").show(lambda file: _draw_digits(data, file))
        else:
            _first_samples(data)
        with row("foot"):
            if data.is_digits and data.name in EXAMPLES:
                hint("Pixels run")
                toggle(ORDERS, data.order, partial(choose, data.name))
            elif data.is_digits:
                hint("If the digits look mirrored, change how their pixels run:")
                toggle(ORDERS, data.order, declare)
            onward(page, "Network")


def _use_example(bench: Workbench, name: str, order: str) -> None:
    """Data that has been used before keeps its further test set, and its runs stay comparable."""
    earlier = [bench.passed, *(run.data for run in bench.runs)]
    same = (data for data in earlier if data and data.name == name and (data.order == order or data is bench.passed))
    bench.use(next(same, None) or from_example(name, order))


def _choice(bench: Workbench, name: str, about: str, action: partial) -> None:
    is_in_use = bench.data is not None and bench.data.name == name
    with ui.button(on_click=action).props("flat dense no-caps").classes("choice" + " in-use" * is_in_use):
        ui.label(name)
        hint(about)


def _draw_digits(data: Data, file: Path) -> None:
    titles = data.labels_of(data.t[:, :36])
    nn.plotimages(data.x[:, :36], titles, columns=9, shape=(28, 28), order=data.order, file=file)


def _first_samples(data: Data) -> None:
    x, t = data.x[:_SHOWN_INPUTS, :_SHOWN_SAMPLES], data.t[:, :_SHOWN_SAMPLES]
    more = ["…"] * (len(data.x) > len(x))
    names = (data.input_names or [f"x[{k}]" for k in range(len(x))])[: len(x)]
    if data.classes is None:
        heads = [f"Target: {name}" for name in data.target_names or [f"t[{k}]" for k in range(len(t))]]
        heads = heads[:_SHOWN_TARGETS]
        targets = [[f"{value:.6g}" for value in column[:_SHOWN_TARGETS]] for column in t.T]
    else:
        heads, targets = ["Class"], [[label] for label in data.labels_of(t)]
    rows = [[str(k), *(f"{value:.6g}" for value in x[:, k]), *more, *targets[k]] for k in range(x.shape[1])]
    table(["Sample", *names, *more, *heads], rows, "First samples")
