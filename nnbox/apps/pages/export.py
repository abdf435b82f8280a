"""The Export screen: the network, its diagram, and the script that repeats its run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nicegui import ui

import nnbox as nn
from nnbox.apps.pages.widgets import Page, button, card, code, hint, nothing_yet, run_chooser
from nnbox.apps.script import files_of, write_archive


def show(page: Page) -> None:
    if not (run := page.bench.chosen):
        nothing_yet(page, "Train a network first. Then take it away from here.", "Train")
        return

    def offer(label: str, name: str, about: str, write: Callable[[Path], Any]) -> None:
        async def download() -> None:
            page.bench.messages.clear()
            if file := await page.make_file(write, name):
                with page.dialogs:
                    ui.download.file(file, name)

        button(label, download, "download")
        hint(about)

    with card(classes="side roomy"):
        run_chooser(page)
        if run.recipe and files_of(run.data):
            about = "train.py repeats this run. Unzip it with its data, and run it there."
            offer("Script and data", "train.zip", about, lambda file: write_archive(file, run.script, run.data))
        elif run.recipe:
            about = "It repeats this run, and prints the same scores."
            offer("Script", "train.py", about, lambda file: file.write_text(run.script, encoding="utf-8"))
        offer("Network", "network.nnbox", 'Open it with net = nn.load("network.nnbox").', run.net.save)
        offer("Diagram", "diagram.svg", "A picture for a report.", lambda file: nn.view(run.net, file=file))
        about = "A module that runs the trained network with numpy alone."
        offer("Python function", "network.py", about, lambda file: nn.genFunction(run.net, file))
    with card("The script", "grow"):
        if run.recipe:
            code(run.script).props('aria-label="Script"')
        else:
            hint(f"{run.name} was not trained in the app, so there is no script for it.")
