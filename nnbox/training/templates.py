"""For calls that come by the thousand: `adapt` on each new sample, and `gradient` under an outside optimiser.

Preparing such a call takes far longer than its work. So its objective is kept, and the next call fills in its data.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from nnbox.base.arguments import omitted
from nnbox.engine.blocks import Window
from nnbox.model.compilation import until_edited
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import outputs_of, weights_and_biases
from nnbox.training.division import TRAIN
from nnbox.training.objective import Objective
from nnbox.training.passes import LocalPasses
from nnbox.training.preparation import Coordinates
from nnbox.training.record import Adjustment
from nnbox.training.run import Run
from nnbox.training.samples import source_for


class Template:
    """An objective over complete data in their own order, with the data taken out."""

    def __init__(
        self, run: Run, coordinates: Coordinates, objective: Objective, adjustments: Sequence[Adjustment] = ()
    ) -> None:
        assert isinstance(objective.passes, LocalPasses)
        subset = objective.passes.subsets[TRAIN]
        self.coordinates, self._adjustments = coordinates._replace(values=()), adjustments
        is_complete = all(weights is None for weights in subset.error_weights)
        self._serves = _kind_of_call(run) if is_complete and _follows_from_settings(run) else None
        self._subset = subset._replace(taps=[], states=[], targets=[])
        self._objective = objective.over(self._subset)

    def filled(self, run: Run) -> Objective | None:
        """The objective over this run's data, or None where the run must be prepared in full."""
        if self._serves != _kind_of_call(run) or not omitted(run.data.EW):
            return None
        compiled, shape = self.coordinates.compiled, self._subset.counts.shape
        source = source_for(run.net, run.x, run.targets, run.data)._replace(pipelines=compiled.input_pipelines)
        block = source.feed(compiled.plan, Window(slice(0, shape[0]), slice(0, shape[1])))
        taps = [np.asfortranarray(tap).reshape(len(tap), *shape) for tap in block.taps]
        states = [np.asarray(state, float) for state in source.layer_states]
        targets = [np.ascontiguousarray(t, float) for t in run.targets.arrays]
        if not all(np.isfinite(array).all() for array in (*taps, *states, *targets)):
            return None
        run.adjustments += self._adjustments
        return self._objective.over(self._subset._replace(taps=taps, states=states, targets=targets))


def _kind_of_call(run: Run) -> Hashable:
    return run.adjust, bool(run.t.arrays), run.targets.steps, run.targets.samples


def _follows_from_settings(run: Run) -> bool:
    """Whether preparing has read nothing that can change with no edit: a mask, or the range of the targets."""
    net = run.net
    is_normalised = net.performParam.get("normalization", "none") != "none"
    ranges = [port.range for port in outputs_of(net) if is_normalised or port.pipeline.scales]
    has_masks = any(isinstance(part.learn, np.ndarray) for part in weights_and_biases(net))
    return not has_masks and all(np.isfinite(each).all() for each in ranges)


@until_edited
def last_calls(net: NetworkProperties) -> dict[str, Any]:
    """What the last call of each function has left for the next."""
    return {}
