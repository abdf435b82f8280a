"""Derivatives for people to read: of the performance in the weights, and of the outputs in the inputs."""

from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, check_size
from nnbox.base.errors import NNBoxError
from nnbox.base.stream import stream_for
from nnbox.data.columns import flat
from nnbox.engine.backward import Sensitivity, backward
from nnbox.engine.blocks import Source, even_parts, windows
from nnbox.engine.forward import forward
from nnbox.functions.pipeline import Pipeline
from nnbox.functions.processing import affine_terms
from nnbox.model.compilation import compile_network, until_edited
from nnbox.model.properties import NetworkProperties, without_bounds
from nnbox.model.simulation import read_inputs
from nnbox.model.structure import weights_and_biases
from nnbox.model.tables import inputs_for
from nnbox.optim.problem import TRAINERS
from nnbox.training.passes import OneBlockPasses
from nnbox.training.preparation import Coordinates, measure_of, prepare
from nnbox.training.run import Run
from nnbox.training.samples import Data, read_data
from nnbox.training.templates import Template, last_calls

_ROWS_AT_ONCE = 256


class Derivatives(NamedTuple):
    """The performance, with its derivative in all weights and in each layer's net input and activation."""

    perf: float
    wb: Array
    matrices: dict[Any, Array]  # the same, by the key of each weight and bias
    dn: Any
    da: Any


@until_edited
def _unconstrained(net: NetworkProperties) -> NetworkProperties:
    """A copy for its settings alone, in which every weight learns freely and no delay cuts the derivative."""
    net = without_bounds(net)
    net.derivFcn = "defaultderiv"
    for part in weights_and_biases(net):
        if part.own_values.size and not np.all(part.learn):  # with ties or wires, each edit visits the whole network
            part.learn = True
    return net


def performance_derivatives(net: NetworkProperties, data: Data) -> Derivatives:
    """What training would compute if every sample trained, and nothing held the weights back."""
    settings = _unconstrained(net)
    x, t = read_data(settings, data)
    run, compiled = Run(settings, data, x, t, TRAINERS["traingd"], stream_for(None)), compile_network(settings)
    weights, template = compiled.weights(net), last_calls(settings).get("gradient")
    with np.errstate(all="ignore"):
        if not (objective := template and template.filled(run)):
            coordinates = Coordinates(compiled, weights, ())
            objective = prepare(run, measure_of(run), coordinates, passes_type=OneBlockPasses)
            last_calls(settings)["gradient"] = Template(run, coordinates, objective)
        assert isinstance(objective.passes, OneBlockPasses)
        plan, sensitivities = objective.passes.plan, dict[int, Sensitivity]()
        objective.passes.kept = sensitivities
        perf, wb = objective.gradient(objective.free.vector(weights[slot] for slot in plan.spans))

    dn, da = [], []
    for layer in plan.layers:
        shape = layer.size, t.steps, t.samples
        found = sensitivities.get(layer.index) or Sensitivity(np.zeros(shape), np.zeros(shape))  # it reaches no output
        dn.append(objective.scale * found.dn.reshape(shape))
        da.append(objective.scale * found.da.reshape(shape))
    form = x if x.form == "cell" else x._replace(form="list")
    slots = enumerate(zip(compiled.keys, objective.free.matrices(wb), strict=True))
    matrices = {key: W.copy() if slot in plan.spans else np.zeros(W.shape) for slot, (key, W) in slots}
    return Derivatives(float(perf), wb, matrices, form.like(dn), form.like(da))


def static_inputs(net: NetworkProperties, x: Any, function: str) -> list[Array]:
    """A matrix for each input of a network with no delays, with time steps side by side as samples."""
    compiled = compile_network(net)
    if compiled.plan.input_delay or compiled.plan.layer_delay:
        raise NNBoxError(
            f"{function} needs a static network, but this one has delays, so its outputs also depend on the past. "
            "nn.importance and nn.gradient work through time."
        )
    if not compiled.input_sizes:
        raise NNBoxError(f"{function} needs a network with inputs, and this one has none.")
    return [flat(signal) for signal in read_inputs(inputs_for(net, x), compiled.input_sizes).arrays]


def _input_pullback(pipeline: Pipeline, size: int) -> Any:
    """The matrix from d/d(processed rows) to d/d(raw rows). It is sparse, as an image has many rows."""
    from scipy import sparse  # imported on first use, to keep `import nnbox` quick

    def gains(rows: slice) -> Array:
        padding = [(rows.start, size - rows.stop), (0, 0)]
        return affine_terms(lambda x: pipeline.apply(np.pad(x, padding)), rows.stop - rows.start)[0]

    return sparse.vstack([sparse.csr_array(gains(rows).T) for rows in even_parts(size, _ROWS_AT_ONCE)])


def input_jacobian(net: NetworkProperties, x: Any) -> Array:
    """Outputs x inputs x samples, by one backward pass for each output row."""
    inputs, compiled = static_inputs(net, x, "inputJacobian"), compile_network(net)
    links = [link for layer in compiled.plan.layers for link in layer.links]
    plan, weights = compiled.plan.learning([link.slot for link in links if link.tap is not None]), compiled.weights(net)
    outputs, rows, samples = sum(compiled.output_sizes), sum(compiled.input_sizes), inputs[0].shape[1]
    check_size((outputs, rows, samples), "The Jacobian", "Give fewer samples at a time.")
    jacobian = np.zeros((outputs, rows, samples))
    by_input = np.split(jacobian, np.cumsum(compiled.input_sizes)[:-1], axis=1)
    pullbacks = list(map(_input_pullback, compiled.input_pipelines, compiled.input_sizes))
    readouts = [
        (index, seed[:, None])
        for index, pipeline, size in zip(plan.outputs, compiled.output_pipelines, compiled.output_sizes, strict=True)
        for seed in pipeline.pullback(np.eye(size)).T
    ]

    source = Source([matrix[:, None] for matrix in inputs], (), (), compiled.input_pipelines)
    for window in windows(plan, 1, samples):
        with np.errstate(all="ignore"):
            trace = forward(plan, weights, source.feed(plan, window))
            for row, (index, seed) in enumerate(readouts):
                for slot, dz, link, p, z in backward(plan, weights, trace, {index: seed.repeat(trace.samples, 1)}):
                    assert link and link.tap is not None
                    k, dp = plan.taps[link.tap].input, link.function.to_input(weights[slot], p, z, dz)
                    by_input[k][row, :, window.samples] += pullbacks[k] @ dp
            pairs = zip(plan.outputs, compiled.output_pipelines, strict=True)
            y = np.vstack([pipeline.reverse(trace.layers[index].a) for index, pipeline in pairs])
        unknown = np.isnan(y)[:, None] | np.isnan(np.vstack([matrix[:, window.samples] for matrix in inputs]))
        jacobian[:, :, window.samples][unknown] = np.nan
    return jacobian
