"""The Network screen: hidden sizes or a design of one's own, with the diagram and the code."""

from collections.abc import Callable
from pathlib import Path

from nicegui import ui

import nnbox as nn
from nnbox.apps.data import Data
from nnbox.apps.design import MOST_INPUTS, MOST_LAYERS, Design, Link, standard_recipe
from nnbox.apps.pages.widgets import Page, Picture, card, code, field, hint, message_box, onward, row, toggle
from nnbox.apps.recipes import Recipe
from nnbox.apps.workbench import Message

Action = Callable[[], None]


def show(page: Page) -> None:
    bench = page.bench

    def switch(uses_design: bool) -> None:
        bench.uses_design = uses_design
        page.refresh()

    def update() -> None:
        said: list[Message] = []
        if bench.uses_design:
            recipe = bench.attempt(bench.design.recipe, report=said.append)
            bench.attempt(bench.design.check, bench.data, report=said.append)
        else:
            recipe = bench.attempt(standard_recipe, bench.hidden, bench.is_classes, report=said.append)
        if recipe:
            listing.text, data = str(recipe), None if said else bench.data
            diagram.show(lambda file: _draw(recipe, data, file))
        with remarks.clear():
            for message in said[:1] or [Message(text) for text in bench.design.idle_parts()[:2] if bench.uses_design]:
                message_box(message)

    with card(classes="half" if bench.uses_design else "side"):
        toggle({False: "Standard", True: "Own design"}, bench.uses_design, switch)
        if bench.uses_design:
            _Editor(bench.design, update)
        else:
            field(ui.input("Hidden sizes"), bench, "hidden", update)
            hint("The number of neurons in each hidden layer: 10 for one layer, or 20 10 for two.")
            output = "a softmax output for each class" if bench.is_classes else "a linear output for each target"
            hint(f"The hidden layers use tansig, and there is {output}. The data sets the input and output sizes.")
    with card(classes="grow"):
        remarks = ui.element().classes("stack")
        diagram = Picture(page, "Diagram of the network", "svg")
        listing = code().classes("short").props('aria-label="Code"')
        with row("foot"):
            hint("This code builds the network in Python." + " Training adds scaling to it." * bench.uses_design)
            onward(page, "Train")
    update()


def _draw(recipe: Recipe, data: Data | None, file: Path) -> None:
    net = recipe.build()
    if data:
        net.configure(data.x, data.t, seed=0)
    nn.view(net, file=file)


class _Editor:
    """The inputs and layers, the four connection matrices, and the delays."""

    def __init__(self, design: Design, update: Action) -> None:
        self._design, self._update = design, update
        self._parts, self._matrices, self._delays = (ui.element().classes("stack") for _ in range(3))
        self._show_parts()
        self._show_wiring()

    def _show_wiring(self) -> None:
        self._show_matrices()
        self._show_delays()

    def _show_parts(self) -> None:
        design = self._design

        def resize(change: Action) -> None:
            change()
            self._show_parts()
            self._show_wiring()
            self._update()

        def rename() -> None:
            self._show_wiring()
            self._update()

        kinds = [
            ("input", design.inputs, design.add_input, design.remove_input, MOST_INPUTS),
            ("layer", design.layers, design.add_layer, design.remove_layer, MOST_LAYERS),
        ]
        with self._parts.clear():
            for noun, nodes, add, remove, most in kinds:
                with row():
                    ui.label(f"{noun.title()}s").classes("title fill")
                    for verb, change, is_allowed in (("Add", add, len(nodes) < most), ("Remove", remove, nodes[1:])):
                        action = ui.button(f"{verb} {noun}", on_click=lambda change=change: resize(change))
                        action.props("flat dense no-caps").set_enabled(bool(is_allowed))
                for k, node in enumerate(nodes):
                    with row("node"):
                        name = ui.input().props(f'aria-label="Name of {noun} {k}" maxlength=60')
                        field(name, node, "name", rename)
                        size = ui.number(placeholder="from data", prefix="size")
                        field(size.props(f'aria-label="Size of {noun} {k}"'), node, "size", self._update)
                        if noun == "layer":
                            transfer = ui.select(list(nn.listFunctions("transfer")))
                            transfer.props(f'aria-label="Transfer function of layer {k}"')
                            field(transfer, node, "transferFcn", self._update)

    def _show_matrices(self) -> None:
        design = self._design
        groups = {"bias": 1, "input": len(design.inputs), "layer": len(design.layers), "output": 1}
        with self._matrices.clear():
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
        design, layer = self._design, self._design.layers[i]

        def box(label: str, is_first: bool) -> ui.checkbox:
            with ui.element("td").classes("first" if is_first else ""):
                return ui.checkbox().props(f'dense aria-label="{label}"')

        def connect(link: Link, is_on: bool) -> None:
            design.connect(link, is_on)
            self._show_delays()
            self._update()

        with ui.element("td").classes("words"):
            ui.label(layer.name)
        field(box(f"biasConnect[{i}]", True), layer, "has_bias", self._update)
        for kind in ("input", "layer"):
            for j in range(len(design.sources(cell := f"{kind}Weights"))):
                tick = box(f"{kind}Connect[{i}, {j}]", j == 0)
                tick.value = (cell, i, j) in design.links
                tick.on_value_change(lambda event, link=(cell, i, j): connect(link, event.value))
        field(box(f"outputConnect[{i}]", True), layer, "is_output", self._update)

    def _show_delays(self) -> None:
        design = self._design

        def store(link: Link, typed: str) -> None:
            design.links[link] = typed
            self._update()

        with self._delays.clear():
            with row():
                ui.label("Delays").classes("title")
                hint("0 is none; 1:2 is the last two steps. Delays make the samples a series in time.")
            with ui.element().classes("delays"):
                for link, typed in sorted(design.links.items()):
                    cell, i, j = link
                    entry = ui.input(f"{design.sources(cell)[j].name} → {design.layers[i].name}", value=typed)
                    field(entry).on_value_change(lambda event, link=link: store(link, event.value))
