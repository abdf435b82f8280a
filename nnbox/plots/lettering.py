"""Texts for figures that hold hundreds of them, such as confusion matrices and diagrams."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg, get_hinting_flag
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from nnbox.base.arguments import Array
from nnbox.plots.style import INK, NORMAL, font_families

# For each alignment, the share of a text's width that lies left of its position, and the height of its baseline
# over that position, as a share of the font's size.
_LEFT_SHARE = {"left": 0, "center": 0.5, "right": 1}
_BASELINE = {"baseline": 0, "center_baseline": -0.38, "bottom": 0.24}


class QuickText(Text):
    """A text in the axes, shown as typed, which takes no part in the figure's layout.

    matplotlib measures and renders a text anew each time that it is drawn. On a screen and in a PNG, this one copies
    the pixels of an equal text instead. In a vector file, or once the user has restyled it, it is drawn as usual.
    """

    def __init__(
        self, ax: Axes, x: float, y: float, text: str, size: float, colour: str, weight: str, ha: str, va: str
    ) -> None:
        font = FontProperties(family=font_families(text), style="normal", weight=weight, size=size)
        alignment: dict[str, Any] = {"horizontalalignment": ha, "verticalalignment": va}
        super().__init__(x, y, text, color=colour, fontproperties=font, usetex=False, parse_math=False, **alignment)
        self.set_in_layout(False)
        ax.add_artist(self)

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        # add_artist passes the axes' background, whose outline takes longer to work out than all the rest.
        if self.axes and path is self.axes.patch:
            self.set_clip_box(self.axes.bbox)
        else:
            super().set_clip_path(path, transform)

    def draw(self, renderer: RendererBase) -> None:
        if not (isinstance(renderer, RendererAgg) and self._is_plain() and self._copy_pixels(renderer)):
            super().draw(renderer)

    def _is_plain(self) -> bool:
        has_effects = self.get_rotation() or self.get_bbox_patch() or self.get_path_effects() or self.get_clip_path()
        is_typeset = self.get_usetex() or self.get_parse_math()
        return self.get_visible() and self.get_verticalalignment() in _BASELINE and not (has_effects or is_typeset)

    def _copy_pixels(self, renderer: RendererAgg) -> bool:
        """Draw the text from its stored pixels, and return whether that was possible."""
        font = self.get_fontproperties().copy()
        rendered = _rendered(self.get_text(), font, renderer.dpi, get_hinting_flag())
        x, y = self.get_transform().transform(self.get_unitless_position()).tolist()
        if rendered is None or not (0 <= x <= renderer.width and 0 <= y <= renderer.height):
            return False
        coverage, descent = rendered
        x -= _LEFT_SHARE[self.get_horizontalalignment()] * (coverage.shape[1] - 1)  # the last column is blank
        y += _BASELINE[self.get_verticalalignment()] * font.get_size() * renderer.dpi / 72 - descent
        *colour, opacity = to_rgba(self.get_color(), self.get_alpha())
        pixels = np.empty((*coverage.shape, 4), np.uint8)
        pixels[..., :3] = [round(255 * part) for part in colour]
        pixels[..., 3] = coverage * opacity
        context = renderer.new_gc()
        if self.get_clip_on():
            context.set_clip_rectangle(self.get_clip_box())
        renderer.draw_image(context, round(x), round(y), pixels)
        self.stale = False
        return True


@lru_cache(maxsize=1024)
def _rendered(text: str, properties: FontProperties, dpi: float, hinting: Any) -> tuple[Array, float] | None:
    """How much ink covers each pixel, from the bottom row up, and how many of the rows lie below the baseline.

    It is None for a text that is blank, or has several lines, or needs more than one font.
    """
    font = font_manager.get_font(font_manager.findfont(properties))
    if not text.strip() or not all(font.get_char_index(ord(letter)) for letter in text):
        return None
    font.clear()
    font.set_size(properties.get_size(), dpi)
    font.set_text(text, flags=hinting)
    font.draw_glyphs_to_bitmap()
    return np.array(font.get_image())[::-1], font.get_descent() / 64 + 1


class ScaledText(QuickText):
    """Text of a given height in data units, up to a size in points, so that it fits in axes of any size."""

    def __init__(
        self,
        ax: Axes,
        x: float,
        y: float,
        text: str,
        height: float,
        most: float = NORMAL,
        colour: str = INK,
        weight: str = "normal",
        ha: str = "center",
        va: str = "center_baseline",
    ) -> None:
        super().__init__(ax, x, y, text, most, colour, weight, ha, va)
        self.set_clip_on(False)
        self._height, self._most = height, most

    def draw(self, renderer: RendererBase) -> None:
        pixels_per_unit = abs(self.get_transform().get_affine().get_matrix()[1, 1])
        points = self._height * pixels_per_unit / renderer.points_to_pixels(1)
        self.get_fontproperties().set_size(min(self._most, round(points, 2)))
        super().draw(renderer)
