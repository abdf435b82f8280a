"""Axes with three dimensions, in the look of the flat ones."""

from typing import Any

from matplotlib.axes import Axes

from nnbox.plots.style import FAINT, RULE, SMALL, round_ticks, set_title, text_colour, text_style


def in_three_dimensions(ax: Axes, title: str, labels: tuple[str, str, str]) -> Any:
    """New 3-D axes in the place of flat ones, which are hidden."""
    options: dict[str, Any] = {"projection": "3d", "computed_zorder": False, "facecolor": "none"}
    if place := ax.get_subplotspec():
        space: Any = ax.figure.add_subplot(place, **options)
    else:
        space = ax.figure.add_axes(ax.get_position().bounds, **options)
    ax.set_visible(False)
    ink = text_colour(space)
    set_title(space, title, y=None)
    space.set_box_aspect(None, zoom=0.86)  # the layout leaves no room for the labels of 3-D axes
    for axis, label in zip((space.xaxis, space.yaxis, space.zaxis), labels, strict=True):
        axis.set_label_text(label, **text_style(label, colour=ink))
        # Without their end ticks, the two level axes do not collide where they meet.
        axis.set_major_locator(round_ticks(5, prune=None if axis is space.zaxis else "both"))
        axis.set_pane_color(FAINT, 0.4)
        axis.line.set_color(RULE)
        axis.labelpad = 1
    space.tick_params(color=RULE, labelcolor=ink, labelsize=SMALL, pad=0)
    return space
