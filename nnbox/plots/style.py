"""The one look of every picture: colours, lettering and axes.

It is all set on the artists themselves. matplotlib's settings belong to the user, and all threads share them.
"""

import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb, to_rgba
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, GREEN, RED, ORANGE = "#0072b2", "#009e73", "#d55e00", "#e69f00"
PURPLE, SKY, YELLOW = "#cc79a7", "#56b4e9", "#f0e442"
INK, GREY, RULE, FAINT, PAPER = "#22272e", "#636c76", "#b4bbc3", "#eceff2", "#ffffff"
PALETTE = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK, "#8c6d31", "#999999", "#5d3a9b")
POSITIVE, NEGATIVE = BLUE, RED
SIGNED = LinearSegmentedColormap.from_list("signed", ["#7a2e00", NEGATIVE, PAPER, POSITIVE, "#003a5c"])

BAND_OPACITY = 0.22  # of a prediction interval

SMALL, NORMAL, LARGE = 8.5, 9.5, 11.0
_FONT = "DejaVu Sans"  # it comes with matplotlib, so a picture is the same on every machine


def tint(colour: ColorType, strength: float) -> str:
    """A colour thinned with white: 0 is white, and 1 is the colour."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def text_style(text: str = "", size: float = NORMAL, colour: ColorType = INK) -> dict[str, Any]:
    """Keywords for any matplotlib text, which show `text` as typed and in fonts that have its characters."""
    return {"fontfamily": font_families(text), "fontsize": size, "color": colour, "parse_math": False, "usetex": False}


def font_families(text: str = "") -> list[str]:
    families = dict.fromkeys([_FONT, *(_family_with(letter) for letter in text if not letter.isascii())])
    # An SVG file only names its fonts, and the last one serves a reader who has none of the others.
    return [*families, "sans-serif"]


@cache
def _family_with(letter: str) -> str:
    return next((name for name, path in _installed() if font_manager.get_font(path).get_char_index(ord(letter))), _FONT)


@cache
def _installed() -> list[tuple[str, str]]:
    """A file of each upright family, with plain sans-serif ones first."""
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    paths = {font.name: font.fname for font in upright if font.weight == 400 and "Last Resort" not in font.name}
    return sorted(paths.items(), key=lambda font: (font[0] != _FONT, "Sans" not in font[0], "Mono" in font[0], font[0]))


def text_colour(ax: Axes) -> str:
    """The colour for text outside the axes, where the user's own figure may be dark."""
    *colour, opacity = to_rgba(ax.figure.get_facecolor())
    return FAINT if opacity and sum(colour) < 1.2 else INK


def set_title(ax: Axes, title: str, size: float = LARGE, y: float | None = 1, **options: Any) -> None:
    # Where y is None, matplotlib measures every tick label again and again to find a place for the title.
    ax.set_title(title, y=y, **text_style(title, size, text_colour(ax)), **options)


def _wrapped(title: str, points: float) -> str:
    letters = max(int(points / (0.55 * LARGE)), 16)
    return title if max(map(len, title.split("\n"))) <= letters else textwrap.fill(title, letters)


def style_axes(ax: Axes, title: str = "", x: str = "", y: str = "", grid: str = "both") -> None:
    """Give axes their title, labels, light frame and grid ("x", "y", "both" or "")."""
    ink = text_colour(ax)
    set_title(ax, _wrapped(title, 1.25 * ax.bbox.width * 72 / ax.figure.dpi))
    ax.set_xlabel(x, **text_style(x, colour=ink))
    ax.set_ylabel(y, **text_style(y, colour=ink))
    ax.set(facecolor=PAPER, axisbelow=True)
    ax.spines[:].set(color=RULE, linewidth=0.8, visible=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", color=RULE, labelcolor=ink, labelsize=SMALL, labelfontfamily=font_families())
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set(fontsize=SMALL, color=ink)
    # A factor such as 1e6 keeps clear of the title, and of a tick label at the very top.
    ax.yaxis.get_offset_text().set_horizontalalignment("right")
    ax.yaxis.OFFSETTEXTPAD = 7
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=FAINT, linewidth=0.8, linestyle="-")  # type: ignore[arg-type]


def bare_axes(ax: Axes, title: str, across: Any, up: Any) -> None:
    """Show the range `across` by `up` at one scale, with a title and no frame."""
    ax.set(xlim=across, ylim=up, aspect="equal")
    ax.set_axis_off()
    set_title(ax, title)


def round_ticks(most: Any = "auto", **options: Any) -> MaxNLocator:
    """Ticks at steps of 1, 2 or 5 times a power of ten, which make at most `most` intervals."""
    return MaxNLocator(most, steps=[1, 2, 5, 10], **options)


def name_ticks(axis: Axis, names: Sequence[str], places: Any = None, size: float = SMALL, **look: Any) -> None:
    """Write the user's names at these places along an axis, or else at 0, 1, 2 and so on."""
    places = range(len(names)) if places is None else places
    axis.set_ticks(places, names, **text_style("".join(names), size, text_colour(axis.axes)), **look)


def show_tick_labels(ax: Axes, x: bool = True, y: bool = True) -> None:
    """Choose which tick labels a panel of a grid shows. An axis without them need not be measured for the layout."""
    ax.tick_params(labelbottom=x, labelleft=y)
    ax.xaxis.set_in_layout(x)
    ax.yaxis.set_in_layout(y)


def add_polygons(ax: Axes, corners: Any, label: str, linewidths: float = 0.6, **look: Any) -> PolyCollection:
    """Draw polygons, which leave the limits of the axes as they are."""
    polygons = PolyCollection(corners, label=label, linewidths=linewidths, **look)
    ax.add_collection(polygons, autolim=False)
    return polygons


def legend(ax: Axes, entries: list[tuple[Artist, str]], size: float = SMALL, **options: Any) -> Legend:
    """A legend of (artist, name) pairs."""
    look: dict[str, Any] = {"loc": "best", "facecolor": PAPER, "edgecolor": FAINT, "framealpha": 0.9, "fontsize": size}
    # The names go in afterwards, because matplotlib drops one that starts with an underscore.
    box = ax.legend([artist for artist, _ in entries], ["name"] * len(entries), **look | options)
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        text.set(text=name, **text_style(name, size))
    return box
