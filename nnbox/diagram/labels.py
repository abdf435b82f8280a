"""Measuring and wrapping text, so that the layout can make room for it."""

import textwrap
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from nnbox.diagram.shapes import Label, Rect
from nnbox.plots.style import GREY, INK, PAPER, font_families

# The size, colour and weight of each role's lettering.
FONTS = {
    "name": (10.5, INK, "normal"),
    "size": (9.5, INK, "normal"),
    "symbol": (10, INK, "bold"),
    "delay": (8, INK, "normal"),
    "note": (8, GREY, "normal"),
    "detail": (7, GREY, "normal"),
    "weight name": (8, INK, "bold"),
    "small name": (7, INK, "bold"),
    "small": (7, INK, "normal"),
    "part name": (8, GREY, "bold"),
    "part note": (9.5, INK, "normal"),
    "tag": (8, "#8c3a70", "normal"),
    "outgoing": (7, PAPER, "bold"),
    "incoming": (7, INK, "normal"),
    "incoming delayed": (7, "#a35a00", "bold"),
}
SMALLEST = min(size for size, *_ in FONTS.values())
MOST_NAMES = 25  # of the elements of one input or output
_LINE_HEIGHT = 1.3
_SLACK = 1.04  # letters are fitted to whole pixels, which can widen a word
_MOST_LINES, _MOST_IN_A_LINE = 4, 60

Caption = tuple[str, str]  # a role and a line of text


@lru_cache(maxsize=4096)
def width_of(role: str, text: str) -> float:
    size, _, weight = FONTS[role]
    face = FontProperties(family=font_families(text), style="normal", weight=weight, size=size)
    return text_to_path.get_text_width_height_descent(text, face, ismath=False)[0] * _SLACK


def height_of(captions: Iterable[Caption]) -> float:
    return sum(FONTS[role][0] * _LINE_HEIGHT for role, _ in captions)


def smallest(labels: Iterable[Label]) -> float:
    """The size of the smallest lettering, in points."""
    return min((FONTS[label.role][0] for label in labels), default=SMALLEST)


def widest(captions: Iterable[Caption]) -> float:
    return max((width_of(*caption) for caption in captions), default=0)


def stacked(captions: list[Caption], x: float, y: float, share_above: float = 0.5) -> list[Label]:
    """Centred lines, one under the other. They hang from y, stand on it or straddle it, for a share of 0, 1 or 0.5."""
    labels, top = [], y - share_above * height_of(captions)
    for role, text in captions:
        height = FONTS[role][0] * _LINE_HEIGHT
        labels.append(Label(Rect.at(x, top + height / 2, width_of(role, text), height), role, text))
        top += height
    return labels


def wrapped(role: str, text: str, width: float) -> list[Caption]:
    """Lines no wider than `width`. What would not fit on a few of them ends in an ellipsis."""
    text = text[: _MOST_LINES * _MOST_IN_A_LINE + 1]
    for letters in range(min(len(text) + 1, _MOST_IN_A_LINE), 0, -1):
        lines = [line for typed in text.splitlines() for line in textwrap.wrap(typed, letters)]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1] + "…"]
        if all(width_of(role, line) <= width for line in lines):
            break
    return [(role, line) for line in lines]


def number_text(value: float) -> str:
    text = f"{value:.0f}" if 1000 <= abs(value) < 1e6 else f"{value + 0.0:.3g}"
    return text.replace("e-0", "e-").replace("e+0", "e+").replace("-", "\N{MINUS SIGN}").replace("nan", "NaN")


def element_names(port: dict[str, Any], role: str) -> list[Caption]:
    """The user's names for the elements of an input or output. Of very many, the middle ones are left out."""
    names, half = port.get("elementNames", []), MOST_NAMES // 2
    if len(names) > MOST_NAMES:
        names = [*names[:half], "…", *names[-half:]]
    return [(role, name) for name in names]


def processing_notes(port: dict[str, Any]) -> list[Caption]:
    """What is done to an input or output, in the order in which a signal meets it, and any change of size."""
    order = 1 if port["kind"] == "input" else -1
    notes = port["processFcns"][::order]
    if port["size"] != port["processedSize"]:
        notes.append("{} → {}".format(*(port["size"], port["processedSize"])[::order]))
    return [("detail", note) for note in notes]


def time_text(delays: list[int]) -> str:
    """The time steps that delays read, such as t-1."""
    return f"t\N{MINUS SIGN}{delays[0]}" if len(delays) == 1 else f"t\N{MINUS SIGN}({delay_text(delays)})"


def delay_text(delays: list[int]) -> str:
    """Delays as MATLAB writes them: 1:3 for a run, 0:2:8 for even steps, and otherwise a list."""
    first, last = delays[0], delays[-1]
    step = delays[1] - first if len(delays) > 1 else 0
    if step and (step == 1 or len(delays) > 3) and delays == list(range(first, last + step, step)):
        return f"{first}:{last}" if step == 1 else f"{first}:{step}:{last}"
    return ",".join(map(str, delays if len(delays) <= 5 else [*delays[:3], "…", last]))
