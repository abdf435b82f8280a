"""The Network screen: a standard network or a design of one's own, with the diagram and the code."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

import nnbox as nn
from nnbox.apps.design import MOST_INPUTS, MOST_LAYERS, Link
from nnbox.apps.job import AUTOMATIC, OWN_DESIGN
from nnbox.apps.pages.widgets import (
    Page,
    Picture,
    card,
    code,
    hint,
    message_box,
    nothing_yet,
    onward,
    row,
    small_button,
    toggle,
)
from nnbox.apps.recipes import Recipe
from nnbox.apps.workbench import Message, Setup, Workbench

Action = Callable[[], None]
_STARTS = {"initnw": "Nguyen-Widrow", "initglorot": "Glorot"}
_MOST_BLOCKS = 4  # inputs and layers; with more, the writing in the diagram of blocks is too small to read


def state(bench: Workbench) -> Any:
    setup = bench.setup
    return setup.job, setup.data, setup.mode, repr((setup.standard, setup.design, setup.settings))


def show(page: Page) -> None:
    bench, setup = page.bench, page.bench.setup
    is_own = setup.mode == OWN_DESIGN

    def switch(owner: Any, name: str, value: Any) -> None:
        setattr(owner, name, value)
        page.refresh()

    def update() -> None:
        said: list[Message] = []
        network = bench.attempt(setup.network, report=said.append)
        recipe = network and bench.attempt(setup.recipe, report=said.append)
        if recipe and setup.data:
            bench.attempt(setup.job.run.arguments, recipe.build(), setup.data, report=said.append)
        if network:
            listing.text = f"import nnbox as nn\n\n{recipe or network}"
            diagram.show(partial(_draw, network, None if said else setup))
        if is_own and not setup.design.uses_equations:
            said += map(Message, setup.design.idle_parts())
        with remarks.clear():
            for message in [message for message in said if message.is_error][:1] or said[:2]:
                message_box(message)

    with card(classes="half" if is_own else "side"):
        with row("wrap"):
            if len(setup.job.modes) > 1:
                toggle(list(setup.job.modes), setup.mode, partial(switch, setup, "mode"))
            if is_own:
                ways = {False: "Ticks", True: "Equations"}
                choose = partial(switch, setup.design, "uses_equations")
                toggle(ways, setup.design.uses_equations, choose).classes("end")
        if is_own:
            _Editor(page, update)
        elif setup.mode != AUTOMATIC:
            _show_standard(page, update)
    if setup.mode == AUTOMATIC:
        function = "fitSeries" if setup.job.is_series else "fit"
        about = f"nn.{function} tries many networks on data that they have not seen, and joins the best into one."
        nothing_yet(page, f"There is nothing to set. {about}", "Train")
        return
    with card(f"For {setup.data.name}" if setup.data else "", "grow"):
        remarks = ui.element().classes("stack")
        diagram = Picture(page, "Diagram of the network", "svg")
        listing = code().classes("short").props('aria-label="Code"')
        with row("foot"):
            hint("This code builds the network that Train starts from.")
            onward(page, "Train")
    update()


def _show_standard(page: Page, update: Action) -> None:
    standard = page.bench.setup.standard
    for name, label, about, options in page.bench.setup.job.controls(standard):
        if options:
            page.bind(ui.select(dict(options), label=label), standard, name, page.refresh)
        elif isinstance(getattr(standard, name), bool):
            page.bind(ui.checkbox(label), standard, name, update)
        else:
            page.bind(ui.input(label), standard, name, update)
        if about:
            hint(about)


def _draw(recipe: Recipe, setup: Setup | None, file: Path) -> None:
    net = recipe.build()
    if setup and setup.data:
        net = nn.configure(net, *setup.job.run.arguments(net, setup.data)[:2], seed=0)
    nn.view(net, style="blocks" if net.numInputs + net.numLayers <= _MOST_BLOCKS else "compact", file=file)


class _Editor:
    """The scaling and starting weights, the inputs and layers, the four connection matrices, and the delays."""

    def __init__(self, page: Page, update: Action) -> None:
        self._page, self._design, self._update = page, page.bench.setup.design, update
        with row("wrap"):
            page.bind(ui.checkbox("Scale the inputs"), self._design, "scales_inputs", update)
            page.bind(ui.checkbox("Scale the targets"), self._design, "scales_targets", update)
            start = ui.select(_STARTS, label="Starting weights").classes("start end")
            page.bind(start, self._design, "initFcn", update).set_visibility(not self._design.uses_equations)
        if self._design.uses_equations:
            equations = ui.textarea("Equations").props("autogrow debounce=200 maxlength=2000").classes("equations")
            page.bind(equations, self._design, "equations", update)
            hint("x is the input and y the output. W @ x has weights, + b1 is a bias, and h(t-1) is a delay.")
            page.bind(ui.input("Sizes"), self._design, "sizes", update)
            return
        self._show_nodes()
        self._matrices, self._delays = (ui.element().classes("stack") for _ in range(2))
        self._show_matrices()
        self._show_delays()

    def _show_nodes(self) -> None:
        page, design = self._page, self._design

        def resize(change: Action) -> None:
            change()
            page.refresh()

        def rename() -> None:
            self._show_matrices()
            self._show_delays()
            self._update()

        kinds = [
            ("input", design.inputs, design.add_input, design.remove_input, MOST_INPUTS),
            ("layer", design.layers, design.add_layer, design.remove_layer, MOST_LAYERS),
        ]
        with ui.element().classes("stack"):
            for noun, nodes, add, remove, most in kinds:
                with row():
                    ui.label(f"{noun.title()}s").classes("title fill")
                    small_button(f"Add {noun}", partial(resize, add)).set_enabled(len(nodes) < most)
                    small_button(f"Remove {noun}", partial(resize, remove)).set_enabled(len(nodes) > 1)
                for k, node in enumerate(nodes):
                    with row("node"):
                        name = ui.input().props(f'aria-label="Name of {noun} {k}" maxlength=60')
                        page.bind(name, node, "name", rename)
                        size = ui.number(placeholder="from data", prefix="size")
                        page.bind(size.props(f'aria-label="Size of {noun} {k}"'), node, "size", self._update)
                        if noun == "layer":
                            transfer = ui.select(list(nn.listFunctions("transfer")))
                            transfer.props(f'aria-label="Transfer function of layer {k}"')
                            page.bind(transfer, node, "transferFcn", self._update)

    def _show_matrices(self) -> None:
        design = self._design
        groups = {"bias": 1, "input": len(design.inputs), "layer": len(design.layers), "output": 1}
        with self._page.emptied(self._matrices):
            with row():
                ui.label("Connections").classes("title")
                hint("Each row is a layer. Tick what it reads, and whether it is an output.")
            with ui.element().classes("scroll"), ui.element("table").classes("wiring"):
                with ui.element("tr"):
                    ui.element("th")
                    for name, count in groups.items():
                        with ui.element("th").props(f"colspan={count}").classes("first"):
                            ui.label(f"{name}Connect")
                with ui.element("tr"):
                    ui.element("td")
                    for names in ([""], *([n.name for n in nodes] for nodes in (design.inputs, design.layers)), [""]):
                        for k, name in enumerate(names):
                            with ui.element("td").classes("" if k else "first"):
                                hint(name)
                for i in range(len(design.layers)):
                    with ui.element("tr"):
                        self._show_row(i)

    def _show_row(self, i: int) -> None:
        page, design, layer = self._page, self._design, self._design.layers[i]

        def box(label: str, is_first: bool) -> ui.checkbox:
            with ui.element("td").classes("first" if is_first else ""):
                return ui.checkbox().props(f'dense aria-label="{label}"')

        def connect(link: Link, event: Any) -> None:
            with page.editing(event.sender):
                design.connect(link, event.value)
            self._show_delays()
            self._update()

        with ui.element("td").classes("words"):
            ui.label(layer.name)
        page.bind(box(f"biasConnect[{i}]", True), layer, "has_bias", self._update)
        for kind in ("input", "layer"):
            for j in range(len(design.sources(cell := f"{kind}Weights"))):
                tick, link = box(f"{kind}Connect[{i}, {j}]", j == 0), Link(cell, i, j)
                tick.value = link in design.connections
                tick.on_value_change(partial(connect, link))
        page.bind(box(f"outputConnect[{i}]", True), layer, "is_output", self._update)

    def _show_delays(self) -> None:
        page, design = self._page, self._design
        with page.emptied(self._delays):
            with row():
                ui.label("Delays").classes("title")
                hint("0 is none; 1:2 is the last two steps. Frozen weights keep their starting values.")
            with ui.element().classes("delays"):
                for link, connection in sorted(design.connections.items()):
                    with row():
                        page.bind(ui.input(design.label_of(link)).classes("fill"), connection, "delays", self._update)
                        frozen = ui.checkbox("Frozen").props(f'aria-label="Freeze {link.cell}{list(link[1:])}"')
                        page.bind(frozen, connection, "is_frozen", self._update)
