"""`adapt`: one pass through time, with a change after each step."""

from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Struct
from nnbox.base.stream import Stream
from nnbox.data.cells import Cell
from nnbox.data.columns import on_signal
from nnbox.functions.choices import ADAPT
from nnbox.model.properties import NetworkProperties
from nnbox.model.simulation import final_states
from nnbox.model.structure import weights_and_biases
from nnbox.optim.problem import TRAINERS
from nnbox.training import checks
from nnbox.training.division import TRAIN
from nnbox.training.objective import Objective
from nnbox.training.preparation import Coordinates, measure_of, prepare
from nnbox.training.rules import RuleObjective
from nnbox.training.run import Run
from nnbox.training.safeguards import balance, loss_scale, rates, scaling, unscaled
from nnbox.training.samples import Data, read_data, source_for
from nnbox.training.templates import Template, last_calls


class Adaptation(NamedTuple):
    """Outputs and errors from before each change, the final states, and `ar`: `timesteps`, `perf`, `adjustments`."""

    Y: Any
    E: Any
    Xf: Cell
    Af: Cell
    ar: Struct


def adapt_in_place(net: NetworkProperties, data: Data, stream: Stream, adjust: bool) -> Adaptation:
    """Each of `adaptParam.passes` starts from the given states, and the result is that of the last."""
    if not net.adaptFcn:
        raise NNBoxError(
            'The network has no adapt function. Set net.adaptFcn = "adaptwb", and a learnFcn on each weight.'
        )
    ADAPT[net.adaptFcn]  # a loaded network may name one that nnbox lacks
    trainer = TRAINERS["trains"]  # one of its epochs is one pass
    with np.errstate(all="ignore"):
        x, t = read_data(net, data, omitted(data.t) and checks.needs_targets(net, trainer))
        run = Run(net, data, x, t, trainer, stream, adjust, is_adapting=True)
        template, rules, w = _going_on(run) or _prepared(run)
        assert isinstance(rules, RuleObjective)
        rules.start, rules.stream = w, stream
        if adjust:
            rates.limit_rule_rates(run, rules)
            rates.continue_rules(run, rules)
        for _ in range(net.adaptParam.passes):
            w, activations, states = rules.learn_in_time(w)
        if not np.isfinite(w).all():
            raise NNBoxError("The weights overflowed while adapting, so the network is unchanged. Lower learnParam.lr.")
        result = _result(run, rules, template.coordinates, activations, states)
        template.coordinates.store(rules, w, net)
    last_calls(net)["adapt"] = template, _weights_of(net), w
    return result


def _prepared(run: Run) -> tuple[Template, Objective, Array]:
    checks.configure(run)
    checks.check_setup(run)
    done_once = len(run.adjustments)
    coordinates, measure = unscaled.scaled_coordinates(run) if run.adjust else Coordinates.of(run), measure_of(run)
    if run.adjust:
        balance.balance_rows(run, coordinates, measure)
    rules = prepare(run, measure, coordinates)
    if run.adjust:
        loss_scale.convert_defaults(run, rules, coordinates)
    return Template(run, coordinates, rules, run.adjustments[done_once:]), rules, rules.start


def _going_on(run: Run) -> tuple[Template, Objective, Array] | None:
    """Where the network is as the last call left it, this call is only the next piece of the same sequence."""
    if run.adjust:
        scaling.restore_constant_rows(run)  # which is an edit, if it finds any
    template, weights, w = last_calls(run.net).get("adapt", (None, None, None))
    if weights != _weights_of(run.net) or not (rules := template.filled(run)):
        return None
    checks.check_targets(run)
    return template, rules, w


def _weights_of(net: NetworkProperties) -> list[bytes]:
    return [part.own_values.tobytes() for part in weights_and_biases(net)]


def _result(run: Run, rules: RuleObjective, coordinates: Coordinates, activations: Any, states: Any) -> Adaptation:
    t, plan, subset = run.targets, coordinates.compiled.plan, rules.passes.subsets[TRAIN]
    pairs = zip(activations, coordinates.compiled.output_pipelines, strict=False)
    Y = [on_signal(pipeline.reverse, stack.transpose(1, 0, 2)) for stack, pipeline in pairs]
    for y, unknown in zip(Y, subset.unknown_outputs or (), strict=False):
        np.copyto(y, np.nan, where=unknown)
    E = [target - y for target, y in zip(run.t.arrays, Y, strict=True)] if run.t.arrays else [0 * y for y in Y]
    perf = rules.losses / (subset.counts.sum(axis=1) if rules.measure.function.is_mean else 1)
    source = source_for(run.net, run.x, t, run.data)
    Af = [state.reshape(len(state), plan.layer_delay, t.samples) for state in states]
    return Adaptation(
        t.like(Y),
        t.like(E),
        final_states(source.input_states, source.inputs, plan.input_delay),
        Cell.from_signals(Af, plan.layer_delay),
        Struct(timesteps=np.arange(t.steps), perf=perf, adjustments=run.adjustments),
    )
