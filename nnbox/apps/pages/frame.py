"""The page around the screens: the tabs, the messages and the Finish button."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nicegui import ui

from nnbox.apps.pages import compare, data, designer, drawing, export, results, training
from nnbox.apps.pages.widgets import Page, button, card, hint, message_box, row
from nnbox.apps.workbench import Message, Workbench
from nnbox.plots.style import BLUE, RED

SCREENS = {
    "Data": data.show,
    "Network": designer.show,
    "Train": training.show,
    "Results": results.show,
    "Compare": compare.show,
    "Draw": drawing.show,
    "Export": export.show,
}


def show(bench: Workbench, finish: Callable[[], None]) -> None:
    shown: list[Message] = []
    runs_seen = len(bench.runs)

    def go(tab: str) -> None:
        if tab != bench.tab:
            bench.messages.clear()
        bench.tab = tab
        for name, element in tabs.items():
            element.props(f"aria-selected={str(name == tab).lower()}")
        with screen.clear():
            SCREENS[tab](page)

    def keep_up() -> None:
        """Show what the threads have done since the last look."""
        nonlocal runs_seen
        if runs_seen != len(bench.runs) and bench.tab in ("Results", "Compare", "Export"):
            page.refresh()
        runs_seen = len(bench.runs)
        busy.set_visibility(page.working > 0)
        status.text = "Training…" if bench.is_training else f"Data: {bench.data.name}" if bench.data else ""
        if shown != (now := list(bench.messages)):
            shown[:] = now
            with messages.clear():
                for message in now:
                    message_box(message)
                if now:
                    ui.button("Dismiss", on_click=bench.messages.clear).props("flat dense no-caps")

    async def close() -> None:
        client = ui.context.client
        leaving.close()
        clock.cancel()
        with client.content.clear(), card("The app has closed", "grow empty closed"):
            hint("You can close this tab.")
        with suppress(TimeoutError):
            await client.run_javascript("true", timeout=5)  # its answer shows that the page has heard
        finish()

    bench.was_visited = True
    page = Page(bench, go)
    ui.colors(primary=BLUE, negative=RED)
    ui.add_css(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    ui.on_exception(lambda error: bench.say(Message(f"That failed: {error}", is_error=True)))

    with ui.dialog() as leaving, card("Close the app?", "dialog"):
        hint("Where Python opened it, your runs stay there, in app.runs. Otherwise, export what you need first.")
        with row("end"):
            button("Keep working", leaving.close)
            button("Close the app", close, is_main=True)
    with row("bar"):
        ui.label("nnbox").classes("brand")
        with row().props("role=tablist"):
            tabs = {
                name: ui.button(name, on_click=lambda name=name: go(name)).props("flat no-caps role=tab")
                for name in SCREENS
            }
        status = ui.label().classes("hint status")
        button("Finish", leaving.open)
        busy = ui.linear_progress(show_value=False, size="3px").props("indeterminate").classes("busy")
    messages = ui.element().classes("messages")
    screen = ui.element().classes("screen")
    go(bench.tab)
    clock = ui.timer(0.15, keep_up)
