"""Cutting data into blocks that fit the cache, and turning raw inputs into such a block."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.data.columns import flat
from nnbox.engine.forward import Block, delayed
from nnbox.engine.plan import Plan
from nnbox.functions.pipeline import Pipeline

# A block of about this many values, over the inputs and all layers, stays in cache from forward to backward.
_VALUES_IN_CACHE = 2**20
# Where there would be this many, blocks twice as large are quicker: threads wait less for the interpreter.
_PLENTY_OF_BLOCKS = 32
_FEWEST_COLUMNS, _MOST_COLUMNS = 256, 8192
_VALUES_WORTH_A_THREAD = 2**13  # in one layer of a block
# A feedback loop costs the same per step for one series as for dozens, so its blocks are larger.
_COLUMNS_WITH_FEEDBACK = 2**17


class Window(NamedTuple):
    """A block of time steps and samples. Its first `warm_up` steps only fill the layer delays."""

    steps: slice
    samples: slice
    warm_up: int = 0


EVERYTHING = Window(slice(None), slice(None))


def _rows(plan: Plan) -> int:
    """How many values a column has, over the inputs and all layers."""
    widths = {link.tap: plan.shapes[link.slot][1] for layer in plan.layers for link in layer.links}
    return sum(width for tap, width in widths.items() if tap is not None) + sum(x.size for x in plan.layers)


def useful_threads(plan: Plan) -> int:
    """The most threads worth using, or 0 for any number. In many small layers they would queue for the interpreter."""
    return int(_rows(plan) * block_columns(plan, 0) < _VALUES_WORTH_A_THREAD * len(plan.layers))


def block_columns(plan: Plan, total: int) -> int:
    rows = _rows(plan)
    values = _VALUES_IN_CACHE * (2 if rows * total >= _PLENTY_OF_BLOCKS * _VALUES_IN_CACHE else 1)
    return min(max(values // rows, _FEWEST_COLUMNS), _MOST_COLUMNS)


def even_parts(total: int, most: int) -> list[slice]:
    count = math.ceil(total / max(most, 1))
    if 1 < count < total and count % 2:  # an odd block would leave a thread idle
        count += 1
    return [slice(*ends) for ends in pairwise(total * k // count for k in range(count + 1))] if count else []


def windows(plan: Plan, steps: int, samples: int, columns: int = 0) -> list[Window]:
    """Blocks of about `columns` columns that cover the data. They never depend on the number of threads."""
    if 0 < steps * samples <= _FEWEST_COLUMNS:
        return [Window(slice(0, steps), slice(0, samples))]
    columns = columns or block_columns(plan, steps * samples)
    if plan.has_feedback:
        series_per_block = min(columns, _COLUMNS_WITH_FEEDBACK // max(steps, 1))
        return [Window(slice(0, steps), part) for part in even_parts(samples if steps else 0, series_per_block)]
    memory = int(plan.memory)
    length = max(columns // max(samples, 1), 8 * memory, 1)
    return [
        Window(slice(max(times.start - memory, 0), times.stop), part, min(times.start, memory))
        for times in even_parts(steps, length)
        for part in even_parts(samples, columns // min(length, steps))
    ]


class Source(NamedTuple):
    """Raw inputs with their initial states, each (size, steps, samples), and the processing that they need."""

    inputs: Sequence[Array]
    input_states: Sequence[Array]
    layer_states: Sequence[Array]
    pipelines: Sequence[Pipeline]

    def history(self, index: int, steps: slice, samples: slice, past: int) -> Array:
        """One raw input over some steps and the `past` steps before them."""
        start = steps.start - past
        signal = self.inputs[index][:, max(start, 0) : steps.stop, samples]
        if start < 0:
            signal = np.concatenate([self.input_states[index][:, start:, samples], signal], axis=1)
        return signal

    def feed(self, plan: Plan, window: Window) -> Block:
        steps, samples = window.steps.stop - window.steps.start, window.samples.stop - window.samples.start
        taps = []
        for index, delays in plan.taps:
            raw = flat(self.history(index, window.steps, window.samples, max(delays)))
            taps.append(delayed(self.pipelines[index].apply(np.asarray(raw, float)), delays, steps, samples))
        # After the first block these states are not the true ones, but the warm-up outlasts their effect.
        states = [np.asarray(flat(state[:, :, window.samples]), float) for state in self.layer_states]
        return Block(taps, states, steps, samples)
