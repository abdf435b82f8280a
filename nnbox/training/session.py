"""One call of `train` or `adapt`, from the user's data to the changed network."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from nnbox.arguments import Array, omitted
from nnbox.cells import Cell
from nnbox.engine.blocks import Source
from nnbox.engine.threads import own_threads
from nnbox.errors import NNBoxError, counted, warn
from nnbox.functions.choices import ADAPT
from nnbox.functions.division import Division
from nnbox.model.configuring import configure_if_needed
from nnbox.model.initialising import wake_zero_layers
from nnbox.model.planning import check_wiring, compiled
from nnbox.model.simulating import read_inputs, source_of
from nnbox.model.state import NetworkState
from nnbox.model.states import final_states
from nnbox.optim import descent, directions, marquardt, rprop, scg, stochastic  # noqa: F401  (they register)
from nnbox.optim.problem import Trainer
from nnbox.params import Struct
from nnbox.signals import Signals, check_paired, read, read_error_weights
from nnbox.stream import Stream
from nnbox.training.checks import affordable_threads, check_targets, check_weights, chosen_trainer
from nnbox.training.cluster import Shards
from nnbox.training.dividing import divide, divided_extent, subset_masks
from nnbox.training.layout import Examples
from nnbox.training.loop import DIVERGED, Loop, Watcher
from nnbox.training.objective import BatchObjective, FreeWeights, Objective, learning_run
from nnbox.training.record import TrainingRecord
from nnbox.training.rules import Teacher
from nnbox.training.scoring import Scoring, target_ranges
from nnbox.training.workload import TRAIN, Job, Sums, Workload

# Blocks for J'J hold a Jacobian as well as the data, and are worth a thread at a smaller size.
_COLUMNS_FOR_SQUARES = 1024


class Data(NamedTuple):
    """The data arguments of `train` and `adapt`, as the user gave them."""

    x: Any
    t: Any
    Xi: Any = None
    Ai: Any = None
    EW: Any = None


class Adaptation(NamedTuple):
    """Outputs and errors from before each change, the final states, and a record with `timesteps` and `perf`."""

    Y: Any
    E: Any
    Xf: Cell
    Af: Cell
    ar: Struct


def made_ready(net: NetworkState, data: Data, stream: Stream) -> tuple[Source, Signals]:
    """Check the network and the data against each other, configuring and initialising where that is still needed."""
    check_wiring(net)
    if omitted(data.t):
        raise NNBoxError("Training needs targets: nn.train(net, x, t).")
    x = read_inputs(data.x, [port.size for port in net._parts_in("inputs")])
    sizes = [port.size for port in net._outputs]
    is_one_column = x.form == "matrix" and x.samples == 1 and sizes == [0] and _is_flat(data.t)
    t = read(data.t, "t", [len(data.t)] if is_one_column else sizes)
    if x.arrays or x.form == "cell":
        check_paired(x if x.arrays else x._replace(samples=t.samples), t)
    if not t.steps * t.samples:
        raise NNBoxError("The data is empty. Give at least one sample, as a column.")
    configure_if_needed(net, x, t, stream)
    run = compiled(net)
    check_targets(net, t)
    check_weights(net)
    if woken := wake_zero_layers(net, stream):
        warn(
            f"All weights into and out of {', '.join(layer._label for layer in woken)} were 0, and could never have "
            "learned, so they now have random values. Call net = nn.init(net) before training to do that yourself."
        )
    source, x = source_of(run, x, data.Xi, data.Ai, t.samples)
    if not x.arrays:
        check_paired(x._replace(arrays=t.arrays), t, ("Ai", "t"))
    return source, t


def _is_flat(value: Any) -> bool:
    return value.ndim == 1 if isinstance(value, np.ndarray) else isinstance(value, list) and np.isscalar(value[0])


def _job(net: NetworkState, t: Signals, dtype: Any, by_rules: bool) -> tuple[Job, FreeWeights]:
    parts = net._adjustables()
    run = learning_run(compiled(net), parts, by_rules)
    if not run.plan.spans:
        frozen = not any(np.any(part._learn) for part in parts)
        raise NNBoxError(
            "Every weight and bias is frozen, so there is nothing to train. Set learn = True on at least one."
            if frozen
            else 'No weight or bias has a learning rule. Set them, as in net.inputWeights[0, 0].learnFcn = "learngd".'
        )
    scoring = Scoring(net.performFcn, net.performParam, target_ranges(net, t.arrays))
    return Job(run, scoring, dtype), FreeWeights(parts, run.plan, dtype)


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


def train_in_place(
    net: NetworkState,
    data: Data,
    stream: Stream,
    dtype: Any = np.float64,
    watchers: Sequence[Watcher] = (),
    client: Any = None,
) -> TrainingRecord:
    with net._editing(), ExitStack() as stack:
        trainer, limits = chosen_trainer(net), net.trainParam
        if client and trainer.kind in ("batches", "rules"):
            raise NNBoxError(f'{trainer.name} learns sample by sample, so it cannot use a cluster. Try "trainscg".')
        source, t = made_ready(net, data, stream)
        job, free = _job(net, t, dtype, by_rules=trainer.kind == "rules")

        rows = sum(job.run.output_sizes)
        extent = divided_extent(net.divideMode, rows, t.steps, t.samples)
        divided_by, division = divide(net, math.prod(extent), stream)
        if trainer.name == "trainbr" and not limits.max_fail:  # its penalty does the work of a validation set
            division = division._replace(trainInd=np.union1d(*division[:2]), valInd=division.valInd[:0])
        masks = subset_masks(division, extent)

        errors = rows * t.steps * t.samples * len(division.trainInd) // math.prod(extent)
        job = job._replace(
            columns=_COLUMNS_FOR_SQUARES * (trainer.kind == "squares"),
            most_threads=affordable_threads(trainer, job.run.plan.weight_count, errors) if limits.epochs else 0,
            in_time=trainer.name == "trains",
        )
        # Small batches leave the cores to BLAS. Everything else runs on nnbox's threads, for the same sums on any.
        if trainer.kind != "batches":
            stack.enter_context(own_threads())
        work = job, free.matrices(free.start), Examples(source, t.arrays, read_error_weights(data.EW, t), masks)
        sums: Sums = Shards(client, *work) if client else Workload(*work)
        _report_unknowns(sums, t)

        def network_with(w: Array, template: NetworkState = net.copy()) -> NetworkState:  # noqa: B008
            free.store(w, snapshot := template.copy())
            return snapshot

        objective = _objective(net, trainer, job, free, sums, stream)
        header = _header(net, divided_by, division, masks, t)
        loop = Loop(objective, limits, trainer, header, network_with)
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
    if loop.stop == DIVERGED:
        warn(_divergence_advice(net, job, loop.record()))
    return loop.record()


def _divergence_advice(net: NetworkState, job: Job, tr: TrainingRecord) -> str:
    if job.run.plan.has_feedback:
        cause = "The feedback loop blows up: train it open first, use shorter series, or bound its output."
    elif tr.num_epochs and (
        "lr" in net.trainParam._declared or net.trainFcn in ("trainb", "trainc", "trainr", "trains")
    ):
        cause = "The learning rate is probably too large: lower lr, and scale the inputs and targets."
    else:
        cause = "Scale the inputs and targets, and check for a division by 0 in netinv or normprod."
    return f"The performance is not finite at epoch {tr.num_epochs}, so training kept epoch {tr.best_epoch}. {cause}"


def adapt_in_place(net: NetworkState, data: Data, stream: Stream) -> Adaptation:
    if not net.adaptFcn:
        raise NNBoxError(
            'The network has no adapt function. Set net.adaptFcn = "adaptwb", and a learnFcn on each weight.'
        )
    with net._editing(), np.errstate(all="ignore"):
        ADAPT[net.adaptFcn]
        source, t = made_ready(net, data, stream)
        job, free = _job(net, t, np.float64, by_rules=True)
        job = job._replace(in_time=True)
        examples = Examples(source, t.arrays, read_error_weights(data.EW, t), [np.ones((1, 1, 1), bool)])
        work = Workload(job, free.matrices(free.start), examples)
        subset, plan = work.subsets[TRAIN], job.run.plan

        Y, perf = [np.empty(array.shape) for array in t.arrays], np.zeros(t.steps)
        for step, lesson in enumerate(Teacher(job, free, work, stream, net._adjustables()).learn_in_time(free.start)):
            w, outputs, states = lesson
            for k, y in enumerate(outputs):
                Y[k][:, step], weights = y, subset.weights[k]
                perf[step] += job.scoring.loss(
                    k, subset.targets[k][:, step], y, None if weights is None else weights[:, step]
                )
            perf[step] *= job.scoring.share(subset.counts[step].sum())
        if not np.isfinite(w).all():
            raise NNBoxError("The weights overflowed while adapting, so the network is unchanged. Lower learnParam.lr.")
        free.store(w, net)
    for y, unknown in zip(Y, subset.unknown_outputs or (), strict=False):
        y[unknown] = np.nan
    Af = [state.reshape(len(state), plan.layer_delay, t.samples) for state in states]
    return Adaptation(
        t.like(Y),
        t.like([target - y for target, y in zip(t.arrays, Y, strict=True)]),
        final_states(source.input_states, source.inputs, plan.input_delay),
        Cell.from_signals(Af, plan.layer_delay),
        Struct(timesteps=np.arange(t.steps), perf=perf),
    )
