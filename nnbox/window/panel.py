"""The contents of the training window, drawn on a matplotlib figure so that it works with every window toolkit."""

import math
import textwrap
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle
from matplotlib.text import Text

from nnbox.base.errors import NNBoxError
from nnbox.base.files import PathLike
from nnbox.diagram.viewing import view
from nnbox.plots.canvas import blank, save
from nnbox.plots.common import note, shortened
from nnbox.plots.lettering import ScaledText
from nnbox.plots.style import BLUE, FAINT, GREEN, GREY, LARGE, NORMAL, PAPER, RED, RULE, SMALL, tint
from nnbox.window import charts, report
from nnbox.window.monitor import MonitoredRun

SIZE = (7.5, 7.3)
STOP = "stop"
# Lengths are in points, from the top left corner.
_WIDTH, _HEIGHT = 72 * SIZE[0], 72 * SIZE[1]
_LEFT, _RIGHT, _ROW, _HEADING, _BUTTON, _FOOT = 18.0, _WIDTH - 18, 18.0, 28.0, 29.0, 46.0
_BAR_LEFT, _BAR_WIDTH = 222.0, 230.0


class Panel:
    """The contents of the training window: the diagram, the algorithms, the progress bars and the buttons.

    `changing` holds the artists that `update` changes, and `buttons` the outline of each button.
    """

    def __init__(self, figure: Figure, run: MonitoredRun) -> None:
        figure.clear()
        self._ax = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
        self._ax.set_axis_off()
        self.changing: list[Artist] = []
        self.buttons: dict[str, FancyBboxPatch] = {}
        self._meters: list[tuple[Rectangle, Text]] = []

        gauges, plots = report.gauges(run), list(dict.fromkeys(run.settings.plotFcns))
        across = {5: 5, 6: 3}.get(len(plots), 4)
        plots_height = _HEADING + math.ceil(len(plots) / across) * _BUTTON if plots else 0
        plots_top = _HEIGHT - _FOOT - plots_height - 4
        progress_top = plots_top - _HEADING - len(gauges) * _ROW
        algorithms_top = progress_top - _HEADING - 3 * _ROW
        self._add_diagram(run, algorithms_top)
        self._add_algorithms(run, algorithms_top)
        self._add_gauges(gauges, progress_top)
        if plots:
            self._add_plots(plots, across, plots_top)
        self._add_foot()
        self.update(run)

    def update(self, run: MonitoredRun) -> None:
        for (bar, value), gauge in zip(self._meters, report.gauges(run), strict=True):
            bar.set(width=gauge.share * _BAR_WIDTH, facecolor=tint(GREEN if gauge.share == 1 else BLUE, 0.4))
            value.set_text(gauge.current)
        self._status.set_text(textwrap.fill(report.status(run), 66, max_lines=2))
        self.buttons[STOP].set(facecolor=RED if run.is_running else FAINT, edgecolor=RED if run.is_running else RULE)
        self._stop.set_color(PAPER if run.is_running else RULE)

    def button_at(self, x: float, y: float) -> str | None:
        """The button under a pixel of the figure."""
        return next((name for name, box in self.buttons.items() if box.get_window_extent().contains(x, y)), None)

    def _text(self, x: float, y: float, text: str, size: float = NORMAL, **look: Any) -> Text:
        return ScaledText(self._ax, x, y, text, size, size, **{"ha": "left"} | look)

    def _heading(self, text: str, top: float) -> float:
        """Draw a section's heading, and return the y of the first row below it."""
        self._ax.plot([_LEFT, _RIGHT], [top + 4] * 2, color=FAINT, linewidth=1)
        self._text(_LEFT, top + 17, text, weight="bold", colour=BLUE)
        return top + _HEADING + _ROW / 2 - 1

    def _button(self, name: str, left: float, top: float, width: float) -> None:
        look: dict[str, Any] = {"facecolor": tint(BLUE, 0.07), "edgecolor": tint(BLUE, 0.45), "linewidth": 0.8}
        self.buttons[name] = FancyBboxPatch((left, top), width, _BUTTON - 5, "round,pad=0,rounding_size=4", **look)
        self._ax.add_patch(self.buttons[name])

    def _add_diagram(self, run: MonitoredRun, bottom: float) -> None:
        self._text(_LEFT, 19, shortened(" ".join(run.settings.name.split()), 44), LARGE + 1, weight="bold")
        place = _LEFT / _WIDTH, 1 - bottom / _HEIGHT, (_RIGHT - _LEFT) / _WIDTH, (bottom - 32) / _HEIGHT
        ax = self._ax.figure.add_axes(place)
        try:
            view(run.settings, ax=ax)
        except NNBoxError:
            note(ax, "The network is too large to draw.")
            ax.set_axis_off()

    def _add_algorithms(self, run: MonitoredRun, top: float) -> None:
        y = self._heading("Algorithms", top)
        for job, function, words in report.algorithms(run):
            self._text(_LEFT, y, job)
            self._text(104, y, shortened(function, 18), weight="bold")
            self._text(_BAR_LEFT, y, textwrap.shorten(words, 64, placeholder="…"), SMALL, colour=GREY)
            y += _ROW

    def _add_gauges(self, gauges: list[report.Gauge], top: float) -> None:
        y = self._heading("Progress", top)
        initial_x, current_x = _BAR_LEFT - 10, _BAR_LEFT + _BAR_WIDTH / 2
        columns = (initial_x, "right"), (current_x, "center"), (_RIGHT, "right")
        for heading, (x, side) in zip(report.HEADINGS[1:], columns, strict=True):
            self._text(x, top + 17, heading, SMALL, ha=side, colour=GREY)
        for gauge in gauges:
            self._text(_LEFT, y, shortened(gauge.label, 24))
            self._text(initial_x, y, gauge.initial, ha="right", colour=GREY)
            value = self._text(current_x, y, gauge.current, ha="center")
            self._text(_RIGHT, y, gauge.target, ha="right", colour=GREY)
            track, bar = (Rectangle((_BAR_LEFT, y - 7), _BAR_WIDTH, 14, facecolor=FAINT, linewidth=0) for _ in range(2))
            self._ax.add_patch(track)
            self._meters.append((bar, value))
            self.changing += [self._ax.add_patch(bar), value]
            y += _ROW

    def _add_plots(self, plots: list[str], across: int, top: float) -> None:
        self._heading("Plots", top)
        step = (_RIGHT - _LEFT + 6) / across
        for k, name in enumerate(plots):
            left, upper = _LEFT + k % across * step, top + _HEADING + k // across * _BUTTON
            self._button(name, left, upper, step - 6)
            self._text(left + step / 2 - 3, upper + 12, shortened(charts.title_of(name), 24), SMALL, ha="center")

    def _add_foot(self) -> None:
        top = _HEIGHT - _FOOT
        self._ax.add_patch(Rectangle((0, top), _WIDTH, _FOOT, facecolor=tint(RULE, 0.15), linewidth=0))
        self._status = self._text(_LEFT, top + _FOOT / 2, "", weight="bold", va="center")
        self._button(STOP, _RIGHT - 96, top + 11, 96)
        self._stop = self._text(_RIGHT - 48, top + 23, "Stop Training", ha="center", weight="bold")
        self.changing += [self._status, self.buttons[STOP], self._stop]


def saved_picture(run: MonitoredRun, file: PathLike) -> Figure:
    Panel(figure := blank(SIZE, "none"), run)
    save(figure, file)
    return figure
