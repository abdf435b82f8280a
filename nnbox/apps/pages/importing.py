"""The dialog that shows what an upload would give. The data in use stays until the user accepts the new data."""

import asyncio
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from nnbox.apps.data import Data
from nnbox.apps.jobs import FITTING, PATTERNS
from nnbox.apps.pages.samples import ORDERS, first_and_last, preview
from nnbox.apps.pages.widgets import Page, button, card, field, hint, message_box, row, table, toggle
from nnbox.apps.uploads import upload_of
from nnbox.apps.uploads.base import INPUT, Part, Upload
from nnbox.apps.uploads.matfile import COLUMNS, ROWS
from nnbox.apps.uploads.table import TableUpload
from nnbox.apps.workbench import Message

_MOST_PARTS = 40
_TARGET_KINDS = {"Classes": PATTERNS, "Values": FITTING}
# For each option of readTable, its label and its values.
_LAYOUT: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("Header", {True: "Yes", False: "No"}),
    "rowNames": ("Row names", {True: "Yes", False: "No"}),
    "delimiter": ("Separator", {",": "comma ,", ";": "semicolon ;", "\t": "tab", "|": "bar |", " ": "space"}),
    "decimal": ("Decimal mark", {".": "point .", ",": "comma ,"}),
    "encoding": ("Encoding", {name: name for name in ("utf-8", "cp1252", "utf-16")}),
    "skipRows": ("Skip first rows", {count: str(count) for count in range(1, 51)}),
    "skipFooter": ("Skip last rows", {count: str(count) for count in range(21)}),
}


async def ask_how_to_read(page: Page, like: Data | None, paths: list[Path], is_new: bool = False) -> None:
    """Read files as the data to train on. Where `like` is given, they test its networks, or are new rows for them."""
    await _Dialog(page, upload_of(paths, page.bench.setup.job, like, is_new), is_new).update()


class _Dialog:
    def __init__(self, page: Page, upload: Upload, is_new: bool) -> None:
        self._page, self._upload, self._is_new = page, upload, is_new
        self._said: list[Message] = []
        self._looked_up: set[Hashable] = set()
        self._reading, self._requests = asyncio.Lock(), 0
        title = ", ".join(path.name for path in upload.paths)
        with page.dialogs.clear(), ui.dialog().props("persistent") as self._dialog, card(title, "dialog wide"):
            with ui.element().classes("body"):
                self._parts = ui.element().classes("parts stack")  # it stays, and so does how far it is scrolled
                with ui.element().classes("stack") as self._options:
                    hint("Reading…")
            self._remarks = ui.element().classes("stack")
            with row():
                self._summary = ui.label().classes("title fill").props('aria-label="Result"')
                button("Cancel", self._dialog.close)
                text = "Test on this data" if upload.like and not is_new else "Use this data"
                self._use = button(text, self._accept, is_main=True)
        self._dialog.open()

    async def update(self) -> None:
        """Read the files again. After several quick clicks, only the outcome of the last is shown."""
        request = self._requests = self._requests + 1
        self._use.props("loading").disable()
        async with self._reading:
            said: list[Message] = []
            if request == self._requests:
                await self._page.work(self._upload.update, report=said.append)
            if request == self._requests:
                self._said = list(dict.fromkeys(said))
                self._show()

    async def _set_role(self, key: Hashable, role: str) -> None:
        self._upload.roles[key] = role
        await self.update()

    async def _choose(self, name: str, value: Any) -> None:
        self._upload.choices[name] = value
        await self.update()

    async def _accept(self) -> None:
        bench, like, data = self._page.bench, self._upload.like, self._upload.data
        if data is None:
            return
        said: list[Message] = []
        self._use.props("loading").disable()
        use = partial(setattr, like, "new") if self._is_new else partial(bench.test_on, like) if like else bench.use
        await self._page.work(use, data, report=said.append)
        if any(message.is_error for message in said):
            self._said = said
            self._show()
        else:
            bench.messages.extend(said)
            self._dialog.close()
            self._page.refresh()

    def _show(self) -> None:
        upload, data = self._upload, self._upload.data
        self._use.props(remove="loading").set_enabled(data is not None)
        self._summary.text = f"This gives {data.summary}." if data else ""
        with self._remarks.clear():
            for message in sorted(self._said, key=lambda message: not message.is_error)[:2]:
                message_box(message)
        with self._page.emptied(self._parts):
            if upload.parts:
                self._show_parts()
        with self._page.emptied(self._options):
            self._show_settings()
            if isinstance(upload, TableUpload):
                self._show_layout(upload)
            if data:
                preview(self._page, data, 4 if data.is_digits else 6, "Samples that come out")
            elif isinstance(upload, TableUpload) and len(upload.frame):
                rows = upload.frame.rename_axis("row").reset_index(allow_duplicates=True)
                first_and_last(rows, 6, "Rows of the file")

    def _show_parts(self) -> None:
        upload, parts = self._upload, self._upload.parts

        def role_of(part: Part) -> None:
            toggle(upload.possible_roles, part.role, partial(self._set_role, part.key))

        def look_up(event: Any) -> None:
            self._looked_up.add(parts[event.value].key)
            self._show()

        shown = parts
        if len(parts) > _MOST_PARTS:
            wanted = self._looked_up | set(upload.roles) | {part.key for part in (*parts[:3], *parts[-3:])}
            wanted |= {part.key for part in [part for part in parts if part.role != INPUT][:_MOST_PARTS]}
            shown = [part for part in parts if part.key in wanted]
        is_table = isinstance(upload, TableUpload)
        header = ["Column", "First values", "Role"] if is_table else ["Variable", "Size", "Role"]
        rows = [
            [part.name, " · ".join(filter(None, (part.remark, part.about))), partial(role_of, part)] for part in shown
        ]
        table(header, rows, "Roles", texts=4)
        if len(shown) < len(parts):
            names = {k: part.name for k, part in enumerate(parts)}
            field(ui.select(names, label=f"Show another of the {len(parts):,}", with_input=True, on_change=look_up))

    def _show_settings(self) -> None:
        settings = self._upload.settings

        def labelled(label: str, options: Any, value: Any, on_change: Any) -> None:
            with row():
                ui.label(label)
                toggle(options, value, on_change)

        with row("wrap"):
            if "job" in settings:
                kind = next(kind for kind, job in _TARGET_KINDS.items() if job is settings["job"])
                labelled("Targets are", list(_TARGET_KINDS), kind, lambda new: self._choose("job", _TARGET_KINDS[new]))
            if "direction" in settings:
                directions = {COLUMNS: "Columns", ROWS: "Rows"}
                labelled("Samples are", directions, settings["direction"], partial(self._choose, "direction"))
            if "order" in settings:
                labelled("Pixels run", ORDERS, settings["order"], partial(self._choose, "order"))
            if "divides" in settings:
                divides = field(ui.checkbox("Divide the grey levels by 255", value=bool(settings["divides"])))
                divides.on_value_change(lambda event: self._choose("divides", event.value))

    def _show_layout(self, upload: TableUpload) -> None:
        layout = dict(_LAYOUT)
        if upload.is_workbook:
            del layout["delimiter"], layout["encoding"]
            layout = {"sheet": ("Sheet", {name: name for name in upload.sheets}), **layout}
        with ui.element().classes("layout"):
            for name, (label, options) in layout.items():
                chooser = ui.select(options, label=label, value=upload.choices.get(name), clearable=True)
                if chooser.value is None and name in upload.found:
                    chooser.props["display-value"] = options[upload.found[name]]
                field(chooser.props("stack-label")).on_value_change(
                    lambda event, name=name: self._choose(name, event.value)
                )
