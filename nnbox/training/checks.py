"""Setups that would train to nothing, or never finish, refused before training starts."""

from itertools import groupby

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted, warn
from nnbox.base.params import assigned
from nnbox.data.columns import flat, row_ranges
from nnbox.data.signals import Signals
from nnbox.engine.pairs import pair_tables
from nnbox.engine.plan import Plan
from nnbox.functions.learning import LEARN
from nnbox.functions.performance import PERFORMANCE
from nnbox.functions.transfer import TRANSFER
from nnbox.model.compilation import compile_network, learning_plan
from nnbox.model.configuration import configure_if_needed
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import outputs_of, ports_of, subobjects, weights_and_biases
from nnbox.model.subobjects.weights import Weight
from nnbox.optim.problem import TRAINERS, Trainer
from nnbox.training.division import TRAIN
from nnbox.training.findings import cut_off_outputs, dominant_row, idle_layers, stray_labels, unreachable_targets
from nnbox.training.preparation import learning_slots
from nnbox.training.run import Run
from nnbox.training.safeguards import scaling


def trainer_of(net: NetworkProperties) -> Trainer:
    if not net.trainFcn:
        raise NNBoxError(
            'The network has no training function. Set net.trainFcn, such as "trainlm" for small networks or '
            '"trainscg" for large ones. nn.listFunctions("train") lists them all.'
        )
    return TRAINERS[net.trainFcn]


def learns_from_targets(net: NetworkProperties) -> bool:
    """Whether the targets that a table brings along are of any use, as they are not to a map."""
    return net.trainFcn not in TRAINERS or needs_targets(net, TRAINERS[net.trainFcn])


def needs_targets(net: NetworkProperties, trainer: Trainer) -> bool:
    """Training can do without targets only by learning rules that read none."""
    parts = weights_and_biases(net) if trainer.update_per else ()
    names = {part.learnFcn for part in parts if part.learnFcn and part.learns}
    return not names or any(LEARN[name].needs_targets for name in names)


def suit_performance_to_trainer(run: Run) -> None:
    """Switch to mse where the trainer needs squared errors, as MATLAB does."""
    net, trainer = run.net, run.trainer
    if not net.performFcn:
        return
    if trainer.needs_squares and not PERFORMANCE[net.performFcn].is_squares:
        run.report("mse", f"{trainer.name} minimises squared errors, so performFcn is now mse, not {net.performFcn}.")
        kept = assigned(net.performParam)
        net.performFcn = "mse"
        net.performParam = {name: value for name, value in kept.items() if name in net.performParam}
    if trainer.regularises and PERFORMANCE[net.performFcn].regularization(net.performParam):
        warn(f"{trainer.name} chooses its own regularization, so that of performParam has no effect. Leave it out.")


def warn_if_transposed(x: Signals, t: Signals) -> None:
    """Where x and t have as many rows as each other, and far more than they have samples."""
    rows = {len(signal) for signal in x.arrays + t.arrays}
    if x.form == "matrix" and len(rows) == 1 and min(rows) >= max(10 * x.samples, 20) and x.samples > 1:
        warn(
            f"The data have {min(rows)} rows and only {x.samples} columns, so their samples seem to be in rows.",
            f"nnbox takes one sample per column: pass {'x.T and t.T' if t.arrays else 'x.T'}.",
        )


def configure(run: Run) -> None:
    """Configure and initialise where that is still needed."""
    net = run.net
    for finding in cut_off_outputs(net):
        raise finding.error()
    for finding in idle_layers(net):
        finding.warn()
    if not all(port.size for port in ports_of(net)):
        warn_if_transposed(run.x, run.t)
        for layer in configure_if_needed(net, run.x, run.t, run.stream, allows_multilabel=run.adjust):
            run.report("logsig", f"The targets are not one class for each sample, so {layer.label} is now logsig.")
    compile_network(net)
    if run.adjust:
        scaling.restore_constant_rows(run)
        scaling.draw_blank_layers(run)


def check_setup(run: Run) -> None:
    """Refuse what is certain to fail, and warn of what is likely to."""
    net = run.net
    check_targets(run)
    check_weights(net)
    if not any(part.learns for part in weights_and_biases(net)):
        fix = "Set learn = True on at least one."
        raise NNBoxError("Every weight and bias is frozen, so there is nothing to train.", fix, "all frozen")
    if not learning_slots(run):
        raise NNBoxError(
            'No weight or bias has a learning rule. Set them, as in net.inputWeights[0, 0].learnFcn = "learngd".'
        )
    if not run.is_adapting:
        for finding in *stray_labels(net, run.t), *dominant_row(net, run.x):
            finding.warn()


def check_targets(run: Run) -> None:
    if run.t.arrays:
        _check_output_layers(run.net, run.t)
        _check_prototypes(run.net, run.t)


def _check_output_layers(net: NetworkProperties, t: Signals) -> None:
    for port, targets in zip(outputs_of(net), t.arrays, strict=True):
        layer = port.layer
        is_softmax, is_crossentropy = layer.transferFcn == "softmax", net.performFcn == "crossentropy"
        is_step = TRANSFER[layer.transferFcn].active == (0, 0) and not port.pipeline.scales
        if is_softmax or is_crossentropy or layer.follows_classes or is_step or "lvqoutputs" in port.processFcns:
            _check_classes(flat(targets), is_crossentropy)
        if is_softmax and layer.size == 1:
            raise NNBoxError(
                f"{layer.label} is softmax over one neuron, whose output is always 1.",
                f'For two classes in one row, set {layer.path}.transferFcn = "logsig"; '
                "or give a row for each class with nn.ind2vec.",
                "softmax of one neuron",
            )
        if is_crossentropy and len(targets) > 1 and not (is_softmax or layer.follows_classes):
            raise NNBoxError(
                f"crossentropy on the {len(targets)} {layer.transferFcn} outputs of {layer.label} is lowest when "
                "all of them are 1.",
                f'Set {layer.path}.transferFcn = "softmax", or net.performFcn = "mse".',
                "needs softmax",
            )
    for finding in unreachable_targets(net, t):
        raise finding.error()


def _check_classes(targets: Array, is_crossentropy: bool) -> None:
    ((low, high),) = row_ranges(row_ranges(targets).reshape(1, -1))
    if not (low < 0 or high > 1):
        return
    if len(targets) == 1 and low >= 0 and not np.nanmax(targets % 1):
        raise NNBoxError(
            f"The targets are one row of class numbers, from {low:g} to {high:g}, but a classifier needs a row for "
            "each class.",
            "Make them one-hot with nn.ind2vec(labels), counting classes from 0.",
            "class numbers",
        )
    if is_crossentropy:
        raise NNBoxError(
            f"crossentropy needs targets from 0 to 1, not from {low:g} to {high:g}. For classes coded as -1 and 1, "
            "pass (t + 1) / 2; for class numbers, nn.ind2vec(labels); to fit a function, use nn.fitnet."
        )


def _check_prototypes(net: NetworkProperties, t: Signals) -> None:
    """Refuse LVQ that could not tell its classes apart."""
    for prototypes in weights_and_biases(net):
        if prototypes.learnFcn not in ("learnlv1", "learnlv2") or not prototypes.learns:
            continue
        layer, W = prototypes.layer, prototypes.values
        targets = {port.index: flat(signal) for port, signal in zip(outputs_of(net), t.arrays, strict=True)}
        for classes in subobjects(net, "layerWeights"):
            if classes.source.index != layer.index or classes.index not in targets:
                continue
            if len(targets[classes.index]) == 1:
                raise NNBoxError(
                    "LVQ needs a row of targets for each class, even where there are two. "
                    "For one row of 0 and 1, pass nn.ind2vec(t)."
                )
            if layer.size < (count := np.count_nonzero((targets[classes.index] > 0).any(axis=1))):
                raise NNBoxError(
                    f"Each of the {count} classes needs a prototype, but {layer.label} has "
                    f"{counted(layer.size, 'neuron')}. Make its size at least {count}, as in nn.lvqnet({2 * count})."
                )
            # Where all prototypes tie, the first two are nearest, and learnlv2 moves them only if their classes differ.
            is_stuck = not np.ptp(W, axis=0).any() and not np.ptp(classes.values[:, :2], axis=1).any()
            if prototypes.learnFcn == "learnlv2" and is_stuck:
                raise NNBoxError(
                    "learnlv2 only refines the borders between prototypes, and these all still lie on one point. "
                    f'Train with "learnlv1" first, then set {prototypes.path}.learnFcn = "learnlv2" and train again.'
                )


def check_weights(net: NetworkProperties) -> None:
    for part in weights_and_biases(net):
        if not np.isfinite(part.values).all():
            raise NNBoxError(f"{part.values_name} holds NaN or Inf. Set it anew, or start again with nn.init(net).")
        part.check_bounds(part.values)
    for _, group in groupby((p for p in weights_and_biases(net) if isinstance(p, Weight)), key=lambda part: part.index):
        weights = list(group)
        if not any(weight.learns or weight.values.any() or weight.weightFcn != "dotprod" for weight in weights):
            warn(
                f"All weights into {weights[0].layer.label} are frozen at 0, so nothing gets through it. "
                "Give them values, or call nn.init."
            )


def affordable_threads(run: Run) -> int:
    """How many threads memory allows a trainer with weights x weights matrices (0: any). Refuses where none."""
    trainer, plan = run.trainer, learning_plan(run.net, learning_slots(run))
    weights = plan.weight_count
    each = 8 * weights**2
    if not trainer.matrices or each < 2**24:
        _warn_if_slow(run, plan)
        return 0
    import psutil

    per_thread, available = 3 if trainer.needs_squares else 0, psutil.virtual_memory().available
    if (needed := (trainer.matrices + per_thread) * each) > available:
        raise NNBoxError(
            f"{trainer.name} keeps {weights:,} x {weights:,} matrices for these weights, {needed / 1e9:,.1f} GB in "
            f"all, and {available / 1e9:,.1f} GB of memory is free.",
            'Set net.trainFcn = "trainscg", which needs none.',
            "too large for trainer",
        )
    _warn_if_slow(run, plan)
    return 1 + (available - needed) // (2 * max(per_thread, 1) * each)


def _warn_if_slow(run: Run, plan: Plan) -> None:
    trainer, weights, t = run.trainer, plan.weight_count, run.targets
    outputs = sum(map(len, t.arrays))
    errors = int(run.masks[TRAIN].mean() * outputs * t.steps * t.samples)
    # From tables of pairs, all the outputs of a sample cost no more than one.
    by_pairs = trainer.is_too_slow(weights, errors) and pair_tables(plan, outputs, t.steps * t.samples)
    counted_errors = errors // outputs if by_pairs else errors
    if not trainer.is_too_slow(weights, counted_errors):
        return
    if (seconds := trainer.epoch_seconds(weights, counted_errors)) > 30:
        cost = f"may take {max(seconds / 60, 1):,.0f} min or so"
    else:
        cost = f"works through {trainer.matrix_bytes(weights) / 1e9:,.1f} GB of matrices"
    warn(
        f"Each {trainer.name} epoch with {weights:,} weights and {errors:,} target values {cost}.",
        'net.trainFcn = "trainscg" is far quicker at this size.',
        "slow trainer",
    )
