"""Each weight's value, written on its line where it is least likely to be taken for another line's."""

import numpy as np

from nnbox.diagram.labels import number_text, stacked
from nnbox.diagram.shapes import Box, Drawing, Line

_SHARES = np.linspace(0.1, 0.9, 41)  # of a line's length, at which its value may stand


def write_values(drawing: Drawing, lines: list[Line]) -> None:
    """Label these straight lines, whose strength is their weight."""
    ends = np.array([line.points for line in lines]).reshape(-1, 2, 2)
    starts, steps = ends[:, 0], ends[:, 1] - ends[:, 0]
    taken = [label.rect for label in drawing.labels] + [box.rect for box in drawing.boxes if box.role != "part"]
    # The shortest lines have the least choice, so they choose first.
    for k in np.argsort(np.hypot(*steps.T)):
        spots = starts[k] + _SHARES[:, None] * steps[k]
        labels = [stacked([("small", number_text(lines[k].strength))], x, y)[0] for x, y in spots.tolist()]
        rects, others = np.array([label.rect.grown(1.5, 0.5) for label in labels])[:, None], np.array(taken)
        overlaps = (np.minimum(rects[..., 2:], others[:, 2:]) > np.maximum(rects[..., :2], others[:, :2])).all(axis=2)
        # How far along each line it enters and leaves each rectangle, in x and in y.
        shares = (rects.reshape(-1, 1, 2, 2) - starts[:, None]) / np.where(steps == 0, 1e-9, steps)[:, None]
        crossings = shares.min(axis=2).max(axis=2).clip(0) < shares.max(axis=2).min(axis=2).clip(None, 1)
        best = int(np.argmin(1000 * overlaps.sum(axis=1) + crossings.sum(axis=1) + abs(_SHARES - 0.7)))
        taken.append(labels[best].rect)
        drawing.labels.append(labels[best])
        drawing.boxes.append(Box(labels[best].rect, "backing"))
