"""One call of `train`, from the user's data to the changed network."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from nnbox.arguments import Array
from nnbox.cells import Cell
from nnbox.engine.threads import own_threads
from nnbox.errors import NNBoxError, counted, warn
from nnbox.functions.division import Division
from nnbox.model.state import NetworkState
from nnbox.optim import descent, directions, marquardt, rprop, scg, stochastic  # noqa: F401  (they register)
from nnbox.optim.problem import Trainer
from nnbox.params import Struct
from nnbox.signals import Signals, read_error_weights
from nnbox.stream import Stream
from nnbox.training.batches import BatchObjective
from nnbox.training.checks import affordable_threads, chosen_trainer
from nnbox.training.cluster import Shards
from nnbox.training.dividing import divide, divided_extent, subset_masks
from nnbox.training.layout import Examples
from nnbox.training.loop import DIVERGED, FLAT, Loop, Watcher
from nnbox.training.objective import FreeWeights, Objective
from nnbox.training.readying import Data, job_for, made_ready
from nnbox.training.record import TrainingRecord
from nnbox.training.rules import Teacher
from nnbox.training.workload import TRAIN, Job, Sums, Workload


def _report_unknowns(sums: Sums, t: Signals) -> None:
    if not sums.counts[TRAIN]:
        raise NNBoxError(
            "No training target is left once those with a NaN target or input are dropped. "
            'Fill the gaps, or put "fixunknowns" first in net.inputs[0].processFcns.'
        )
    if sums.dropped:
        noun = "time step" if t.samples == 1 < t.steps else "sample"
        warn(f"NaN in the inputs or targets of {counted(sums.dropped, noun)}: what it touches is left out of training.")


def _objective(
    net: NetworkState, trainer: Trainer, job: Job, free: FreeWeights, sums: Sums, stream: Stream
) -> Objective:
    if trainer.kind in ("gradient", "squares"):
        return Objective(job, free, sums)
    assert isinstance(sums, Workload)
    if trainer.kind == "batches":
        return BatchObjective(job, free, sums, stream)
    return Teacher(job, free, sums, stream, net._adjustables())


def _header(
    net: NetworkState, divided_by: str, division: Division, masks: Sequence[Array], t: Signals
) -> dict[str, Any]:
    def as_cell(mask: Array) -> Cell:
        spread = np.broadcast_to(np.where(mask, 1.0, np.nan), (sum(map(len, t.arrays)), t.steps, t.samples))
        return Cell.from_signals(np.split(spread, np.cumsum([len(array) for array in t.arrays])[:-1]))

    return {
        "trainFcn": net.trainFcn,
        "trainParam": Struct(net.trainParam),
        "performFcn": net.performFcn,
        "performParam": Struct(net.performParam),
        "derivFcn": net.derivFcn,
        "divideFcn": divided_by,
        "divideMode": net.divideMode,
        "divideParam": Struct(net.divideParam if divided_by == net.divideFcn else {}),
        **division._asdict(),
        **dict(zip(("trainMask", "valMask", "testMask"), map(as_cell, masks), strict=True)),
    }


def _network_with(template: NetworkState, free: FreeWeights, w: Array) -> NetworkState:
    free.store(w, net := template.copy())
    return net


def train_in_place(
    net: NetworkState,
    data: Data,
    stream: Stream,
    dtype: Any = np.float64,
    watchers: Sequence[Watcher] = (),
    client: Any = None,
) -> TrainingRecord:
    with net._all_or_nothing(), ExitStack() as stack:
        trainer, limits = chosen_trainer(net), net.trainParam
        if client and trainer.kind in ("batches", "rules"):
            raise NNBoxError(f'{trainer.name} learns sample by sample, so it cannot use a cluster. Try "trainscg".')
        source, t = made_ready(net, data, stream)
        job, free = job_for(net, t, dtype, by_rules=trainer.kind == "rules")

        rows = sum(job.run.output_sizes)
        extent = divided_extent(net.divideMode, rows, t.steps, t.samples)
        divided_by, division = divide(net, math.prod(extent), stream)
        if trainer.name == "trainbr" and not limits.max_fail:  # its penalty does the work of a validation set
            division = division._replace(trainInd=np.union1d(*division[:2]), valInd=division.valInd[:0])
        masks = subset_masks(division, extent)

        errors = rows * t.steps * t.samples * len(division.trainInd) // math.prod(extent)
        job = job._replace(
            kind=trainer.kind,
            most_threads=affordable_threads(trainer, job.run.plan.weight_count, errors) if limits.epochs else 0,
            in_time=trainer.name == "trains",
        )
        stack.enter_context(own_threads())
        work = job, free.matrices(free.start), Examples(source, t.arrays, read_error_weights(data.EW, t), masks)
        sums: Sums = Shards(client, *work) if client else Workload(*work)
        _report_unknowns(sums, t)

        objective = _objective(net, trainer, job, free, sums, stream)
        header = _header(net, divided_by, division, masks, t)
        loop = Loop(objective, limits, trainer, header, partial(_network_with, net.copy(), free))
        start = free.start.astype(dtype if trainer.kind == "batches" else float)
        result = None
        for watcher in watchers:
            watcher.start(net)
            stack.callback(lambda watcher=watcher: watcher.finish(result))  # type: ignore[misc]
        result = loop.run(trainer.run(objective, start, **trainer.keywords(limits)), watchers)
        if result.epoch:
            free.store(loop.best.w, net)
    if loop.was_cut_short:
        warn(f"Training ended early, and kept epoch {result.epoch}. {loop.stop}")
    if loop.diverged:
        warn(_divergence_advice(trainer, job, loop.record()))
    elif loop.stop == FLAT and _is_flat_by_its_units(net, loop.best.row["perf"]):
        warn(
            f"Training stopped at epoch {result.epoch} only because the targets are so small that the gradient is "
            'below min_grad. Set net.performParam.normalization = "standard", or give the targets in larger numbers.'
        )
    return loop.record()


def _is_flat_by_its_units(net: NetworkState, perf: float) -> bool:
    """Whether a poor fit is left, of targets whose every squared error is tiny."""
    if net.performFcn != "mse" or net.performParam.normalization != "none":
        return False
    square = max(np.ptp(port.range, axis=1).max(initial=0) for port in net._outputs) ** 2
    return bool(0 < square < 1e3 * net.trainParam.min_grad and perf > 1e-4 * square)


def _divergence_advice(trainer: Trainer, job: Job, tr: TrainingRecord) -> str:
    if job.run.plan.has_feedback:
        cause = "The feedback loop blows up: train it open first, use shorter series, or bound its output."
    elif tr.num_epochs and ("lr" in trainer.parameters or trainer.kind == "rules"):
        cause = "The learning rate is probably too large: lower lr, and scale the inputs and targets."
        cause += " nn.maxlinlr gives a linear layer's limit." * (trainer.name == "trainb")
    else:
        cause = "Scale the inputs and targets, and check for a division by 0 in netinv or normprod."
    fault = "is not finite" if tr.stop == DIVERGED else "has diverged"
    return f"The performance {fault} at epoch {tr.num_epochs}, so training kept epoch {tr.best_epoch}. {cause}"
