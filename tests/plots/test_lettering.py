"""Text that is copied from stored pixels looks as matplotlib's own does."""

import numpy as np
import pytest
from matplotlib.text import Text

from nnbox.plots.canvas import blank
from nnbox.plots.lettering import QuickText


def ink(kind, words, changes):
    """How much of each colour the text takes from the white paper, and the centre of that in pixels."""
    figure = blank((2, 1), "none")
    ax = figure.add_axes((0, 0, 0.6, 1))
    ax.set_axis_off()
    text = QuickText(ax, 0.5, 0.5, words, 11, "#0072b2", "normal", "center", "baseline")
    text.__class__ = kind
    figure.canvas.draw()
    text.set(**changes)
    figure.canvas.draw()
    taken = 255.0 - np.asarray(figure.canvas.buffer_rgba())[..., :3]
    darkness = taken.sum(axis=2)
    return taken.sum(axis=(0, 1)), (np.indices(darkness.shape) * darkness).sum(axis=(1, 2)) / (darkness.sum() or 1)


@pytest.mark.parametrize("words", ["Hidden 12", "gy 92.7%", "two\nlines", " "])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ha": "left", "va": "center_baseline"},
        {"ha": "right", "va": "bottom"},
        {"va": "top"},
        {"color": "red", "alpha": 0.5, "fontsize": 14, "fontweight": "bold"},
        {"text": "other"},
        {"rotation": 40},
        {"bbox": {"facecolor": "yellow"}},
        {"visible": False},
        {"x": 1.0},
        {"x": np.nan},
    ],
    ids=str,
)
def test_quick_text_has_the_ink_and_place_of_plain_text(words, changes):
    (amount, centre), (plain_amount, plain_centre) = ink(QuickText, words, changes), ink(Text, words, changes)
    assert amount == pytest.approx(plain_amount, rel=0.1)
    assert centre == pytest.approx(plain_centre, abs=1.5)  # it stands on whole pixels
