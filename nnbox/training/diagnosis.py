"""Why a network fits badly, from passes over its data: `diagnose`, and the one warning after training."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError, counted
from nnbox.base.params import is_default
from nnbox.base.stream import stream_for
from nnbox.data.cells import Cell
from nnbox.data.columns import flat, holds_classes, row_ranges, some_columns
from nnbox.data.signals import Signals
from nnbox.functions.transfer import TRANSFER
from nnbox.model.loops import fed_back_outputs
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import layer_signals, simulate
from nnbox.model.structure import inputs_of, layers_of, outputs_of, subobjects, weights_and_biases
from nnbox.model.subobjects.layers import Layer
from nnbox.optim.problem import TRAINERS
from nnbox.training.checks import needs_targets
from nnbox.training.division import TRAIN
from nnbox.training.findings import (
    Finding,
    Findings,
    cut_off_outputs,
    dominant_row,
    idle_layers,
    stray_labels,
    unreachable_targets,
    unused_neurons,
    useful_layers,
)
from nnbox.training.loop import DIVERGED, GOAL_MET, LAST_EPOCH, OUT_OF_TIME, USER_STOP, CannotContinue, Loop
from nnbox.training.objective import Objective
from nnbox.training.passes import Passes, Weights
from nnbox.training.preparation import measure_of, prepare
from nnbox.training.record import TrainingRecord, record_of
from nnbox.training.run import Run
from nnbox.training.samples import Data, read_data

# Losses, relative to the baseline of always answering the mean.
_NO_BETTER = 0.99
_POOR = 0.3
_GOOD = 0.05
_OVERFITTING_GAP = 0.4  # between the held-out and the training loss
_SATURATED = 0.9  # the share of a layer's activations that have no slope
_A_FEW_EPOCHS = 40
_CAUSES = ("stale scaling", "saturated", "dead", "no slope")  # worth a warning where the fit is only poor


class Fit(NamedTuple):
    """The losses of a network and of always answering the training mean. Each is subsets x target rows."""

    network: Array
    baseline: Array

    @staticmethod
    def of(objective: Objective, w: Array) -> "Fit":
        return Fit(objective.row_losses(w), objective.baseline)

    def relative_loss(self, subsets: int | slice) -> float:
        """The network's loss as a multiple of the baseline's, or 0 where the targets do not vary."""
        mean = self.baseline[subsets].sum()
        return float(self.network[subsets].sum() / mean) if mean > 0 else 0.0

    def failed_rows(self) -> Array:
        varies = self.baseline[TRAIN] > 1e-20 * self.network[TRAIN]
        return np.flatnonzero(
            varies & (self.network[TRAIN] > 0) & (self.network[TRAIN] >= _NO_BETTER * self.baseline[TRAIN])
        )

    def is_useless(self, t: Sequence[Array]) -> bool:
        if not self.relative_loss(TRAIN) < _NO_BETTER or self.relative_loss(slice(None)) > 1.05:
            return True
        # Among the pixels of an image or the rows of classes, some are always too rare to learn.
        rows = self.baseline.shape[1]
        return 3 * len(self.failed_rows()) >= rows and rows <= 30 and not holds_classes(t)


def _still_improving(tr: TrainingRecord) -> bool:
    return bool(tr.perf[-1] < 0.99 * tr.perf[-2 - tr.num_epochs // 10]) if tr.num_epochs else True


def _was_cut_on_purpose(tr: TrainingRecord, chose_epochs: bool) -> bool:
    """Whether the user ended the run, or asked for so little that a poor fit is no surprise."""
    if tr.stop == LAST_EPOCH and chose_epochs:
        return tr.num_epochs <= _A_FEW_EPOCHS or _still_improving(tr)
    return tr.stop in (USER_STOP, GOAL_MET, OUT_OF_TIME)


def _flat_layers(net: NetworkProperties, passes: Passes, weights: Weights, error: float) -> Iterator[Finding]:
    columns, *responses = passes.responses(weights)
    used = useful_layers(net)
    for layer, counts in zip(layers_of(net), responses, strict=True):
        is_output = net.outputConnect[layer.index]
        # A confident classifier saturates too, and does no wrong by it.
        if layer.index not in used or error < (_NO_BETTER if is_output else _POOR):
            continue
        name, flat_share = f"{layer.label} ({layer.transferFcn})", 1 - counts.mean() / columns
        if not TRANSFER[layer.transferFcn].has_slope:
            by_rules = net.trainFcn in TRAINERS and TRAINERS[net.trainFcn].update_per
            learns = any(part.index == layer.index and part.learns for part in weights_and_biases(net))
            if learns and not is_output and not by_rules:
                fix = f'Set {layer.path}.transferFcn = "tansig".'
                yield Finding("no slope", f"{name} is flat everywhere, so no gradient reaches its weights.", fix)
        elif np.isfinite(layer.range).all():
            if flat_share > _SATURATED:
                measured = f"{name} is saturated: {flat_share:.0%} of its activations lie where the function is flat."
                yield Finding("saturated", measured, _how_to_shrink(net, layer))
        elif 2 * (dead := np.count_nonzero(counts == 0)) > layer.size:
            measured = f"{name} is dead: {dead} of its {counted(layer.size, 'neuron')} respond to no sample."
            yield Finding("dead", measured, _how_to_shrink(net, layer))


def _stale_scaling(net: NetworkProperties, x: Signals) -> Iterator[Finding]:
    for port, signal in zip(inputs_of(net), x.arrays, strict=True):
        with np.errstate(all="ignore"):
            shares = (np.diff(row_ranges(flat(signal))) / np.diff(port.range))[:, 0]
        is_stale = (shares > 0) & ((shares < 0.1) | (shares > 1.9)) & np.isfinite(shares)
        if port.pipeline.scales and is_stale.mean() > 0.25:
            row = is_stale.argmax()
            measured = f"Row {row} of {port.path} spans {shares[row]:.2g} times the range that it was scaled for."
            yield Finding("stale scaling", measured, "Fit the scaling to these data: net = nn.configure(net, x, t).")


def _how_to_shrink(net: NetworkProperties, layer: Layer) -> str:
    for weight in subobjects(net, "inputWeights"):
        port = weight.source
        largest = abs(port.processedRange).max()
        reaches = weight.index == layer.index or np.isinf(weight.layer.range).any()  # an unbounded layer passes size on
        if reaches and not port.pipeline.scales and largest > 5:
            size = f"Its inputs reach {largest:g}: s" if largest < np.inf else "S"
            return f'{size}cale them with {port.path}.processFcns = ["mapminmax"], then nn.configure and nn.init.'
    return f'Start again from smaller weights, as with {layer.path}.initFcn = "initglorot", and lower any lr.'


def _no_better_than_the_mean(net: NetworkProperties, fit: Fit, t: Signals) -> Iterator[Finding]:
    fix = "Check that the inputs can tell the targets apart, then try more neurons or another trainFcn."
    if net.numLayers == 1:
        fix = "One layer can only draw straight lines through its inputs. Add a hidden layer, as nn.fitnet has."
    if not any(part.values.any() for part in weights_and_biases(net)):
        fix = "All its weights are 0: call nn.init, then nn.train."
    elif net.performParam.get("regularization"):
        fix = "Lower performParam.regularization, which weighs the more the smaller the targets are."
    elif net.performParam.get("L2WeightRegularization") or net.performParam.get("sparsityRegularization"):
        fix = "Lower L2WeightRegularization and SparsityRegularization, which weigh the more the less the data vary."
    for port, signal in zip(outputs_of(net), t.arrays, strict=True):
        largest = np.nan_to_num(abs(some_columns(flat(signal)))).max(axis=1)
        if not port.pipeline.scales and ((largest > 100) | ((largest > 0) & (largest < 0.01))).any():
            fix = f'Scale the targets with {port.path}.processFcns = ["mapminmax"], then nn.configure and nn.init.'
    if not fit.relative_loss(TRAIN) < _NO_BETTER:
        measured = (
            f"The training error is {fit.relative_loss(TRAIN):,.2f} times that of always answering the targets' mean."
        )
        yield Finding("no better than the mean", measured, fix)
    elif len(rows := fit.failed_rows()) and not holds_classes(t.arrays):
        share = fit.network[TRAIN, rows[0]] / fit.baseline[TRAIN, rows[0]]
        measured = f"Target row {rows[0]} has {share:.3g} times the training error of always answering its mean."
        if len(rows) > 1:
            measured += f" In all, {len(rows)} of {fit.baseline.shape[1]} rows are no better than their means."
        if (
            net.performParam.get("normalization") == "none"
            and fit.baseline[TRAIN, rows[0]] < 0.1 * fit.baseline[TRAIN].max()
        ):
            fix = 'Rows with wider ranges drown it: set net.performParam.normalization = "standard".'
        yield Finding("no better than the mean", measured, fix)


def _findings(run: Run, objective: Objective, w: Array, fit: Fit, tr: TrainingRecord | None) -> Findings:
    net, x, t, passes, weights = run.net, run.x, run.t, objective.passes, objective.free.matrices(w)
    error, held_out = fit.relative_loss(TRAIN), fit.relative_loss(slice(TRAIN + 1, None))
    found = Findings([*cut_off_outputs(net), *unreachable_targets(net, t)])
    if error > _POOR:
        found += _stale_scaling(net, x)
    found += _flat_layers(net, passes, weights, error)
    if tr and tr.stop == LAST_EPOCH and error > _GOOD and _still_improving(tr) and tr.best_epoch >= 0.9 * tr.num_epochs:
        measured = f"The error was still falling when the run ended, after {counted(tr.num_epochs, 'epoch')}."
        fix = "Raise net.trainParam.epochs, or choose a quicker trainFcn."
        found.append(Finding("too few epochs", measured, fix))
    # Validation may have kept an early epoch of a run that went on to fit its training set and nothing else.
    lowest = min(error, error * np.nanmin(tr.perf) / tr.best_perf) if tr and tr.best_perf else error
    if held_out > max(error + _OVERFITTING_GAP, 2 * error) or (lowest < _POOR and error >= _NO_BETTER):
        measured = (
            f"It overfits: the training error fell to {lowest:.0%} of that of always answering the mean, "
            f"but the held-out error is {held_out:.0%} of it."
        )
        found.append(Finding("overfitting", measured, 'Use fewer neurons, more samples, or trainFcn "trainbr".'))
    found += [*_no_better_than_the_mean(net, fit, t), *idle_layers(net)]
    return found


def _classes_never_chosen(run: Run, outputs: Sequence[Array]) -> Iterator[Finding]:
    for t, y in zip(map(flat, run.t.arrays), map(flat, outputs), strict=True):
        if not holds_classes([t[:, None]]):
            continue
        if len(t) == 1:
            t, y = np.vstack([1 - t, t]), np.vstack([1 - y, y])
        is_one_hot = (np.nansum(t, axis=0) <= 1).all()
        is_chosen = (y == y.max(axis=0) if is_one_hot else y > 0.5).any(axis=1)
        for k in np.flatnonzero((t == 1).any(axis=1) & ~is_chosen)[:1]:
            yield Finding(
                "class never chosen",
                f"The network never answers class {k}, which has {counted(int(np.nansum(t[k])), 'sample')}.",
                "Give rare classes more say with error weights: nn.train(net, x, t, EW=(1 / t.mean(axis=1)) @ t).",
            )


def _no_better_than_naive(run: Run, outputs: Sequence[Array]) -> Iterator[Finding]:
    """Compare a network that is fed its past targets with repeating the newest target that it is given."""
    for output in fed_back_outputs(run.net) if run.t.steps > 2 else ():
        k = outputs_of(run.net).index(output)
        t, y, lag = run.t.arrays[k], outputs[k], 1
        guesses = t[:, :1]  # a closed loop is given none after its start
        if output.feedbackMode == "open":
            reading = [each for each in subobjects(run.net, "inputWeights") if each.source.fed_back_output is output]
            lag = max(min((min(each.delays) for each in reading), default=1) + output.feedbackDelay, 1)
            guesses = t[:, :-lag]
        errors = np.square([y[:, lag:] - t[:, lag:], guesses - t[:, lag:]])
        counts = np.isfinite(errors[1]) & ~np.isnan(errors[0])
        held_out = counts & ~np.broadcast_to(run.masks[TRAIN].any(axis=0), t.shape)[:, lag:]
        own, naive = np.sqrt(errors[:, held_out if held_out.any() else counts].sum(axis=1))
        if own >= _NO_BETTER * naive > 0:
            yield Finding(
                "no better than the naive guess",
                f"The error of {output.path} is {own / naive:,.2f} times that of repeating the last known value.",
                "Let nn.fitSeries choose the delays and follow any trend. If that does no better, the series is a "
                "random walk.",
            )


def diagnosis_of(net: NetworkProperties, data: Data, tr: TrainingRecord | None) -> Findings:
    if omitted(data.t):
        if needs_targets(net, TRAINERS[net.trainFcn or "traingd"]):
            raise NNBoxError("This network learns from targets, so diagnose needs them: nn.diagnose(net, x, t).")
        x, _ = read_data(net, data, needs_targets=False)
        activations = layer_signals(net, Cell.from_signals(x.arrays), data.Xi, data.Ai).a.signals()
        return Findings(
            [*cut_off_outputs(net), *dominant_row(net, x), *unused_neurons(net, activations), *idle_layers(net)]
        )
    run = Run(net, data, *read_data(net, data), TRAINERS["traingd"], stream_for(None))
    if tr is not None:
        run.masks = [
            np.concatenate(record_of(tr)[name].signals()) == 1 for name in ("trainMask", "valMask", "testMask")
        ]
        if run.masks[TRAIN].shape != (sum(map(len, run.t.arrays)), run.t.steps, run.t.samples):
            raise NNBoxError("tr is the record of training on other data. Give that data, or leave tr out.")
    objective = prepare(run, measure_of(run))
    found = _findings(run, objective, objective.start, Fit.of(objective, objective.start), tr)
    y = simulate(net, Cell.from_signals(run.x.arrays, run.t.steps), run.data.Xi, run.data.Ai, False).signals()
    found += [*_classes_never_chosen(run, y), *_no_better_than_naive(run, y)]
    return Findings([*dominant_row(net, run.x), *stray_labels(net, run.t), *found])


def finding_after_training(run: Run, loop: Loop, tr: TrainingRecord) -> Finding | None:
    """What the user must know of a run that went badly."""
    if loop.was_cut_short:
        return Finding("cut short", f"Training ended early, and kept epoch {tr.best_epoch}.", loop.stop)
    if loop.diverged:
        return _divergence(run, loop.objective, tr)
    if not run.t.arrays or _was_cut_on_purpose(tr, chose_epochs=not is_default(run.net.trainParam, "epochs")):
        return None
    with suppress(CannotContinue, KeyboardInterrupt):  # the result matters more than the verdict
        fit = Fit.of(loop.objective, loop.result.w)
        is_useless = fit.is_useless(run.t.arrays)
        if is_useless or fit.relative_loss(TRAIN) > _POOR:
            for kind, measurement, fix in _findings(run, loop.objective, loop.result.w, fit, tr):
                if is_useless or kind in _CAUSES:
                    verdict = "no better than the mean" if is_useless else "with a poor fit"
                    more = "nn.diagnose(net, x, t, tr) lists all findings."
                    return Finding(kind, f"Training ended {verdict}. {measurement}", f"{fix} {more}")
    return None


def _divergence(run: Run, objective: Objective, tr: TrainingRecord) -> Finding:
    if objective.setup.compiled.plan.has_feedback:
        fix = "The feedback loop blows up: train it open first, use shorter series, or bound its output."
    elif tr.num_epochs and ("lr" in run.trainer.parameters or run.trainer.update_per):
        fix = "The learning rate is probably too large: lower lr, and scale the inputs and targets."
        if any(part.learnFcn == "learnwh" for part in weights_and_biases(run.net)):
            fix += " nn.maxlinlr gives a linear layer's limit."
    else:
        fix = "Scale the inputs and targets, and check for a division by 0 in netinv or normprod."
    fault = "is not finite" if tr.stop == DIVERGED else "has diverged"
    measured = f"The performance {fault} at epoch {tr.num_epochs}, so training kept epoch {tr.best_epoch}."
    return Finding("diverged", measured, fix)
