"""A worked example: the value of each statement for one sample, and the equations of backpropagation.

The notation is that of Hagan et al., Neural Network Design, chapter 11. The equations only say where each value
comes from. The values themselves are the engine's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from nnbox.analysis.sample import Sample
from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.engine.plan import LayerPlan, Link, spans_of, unpack
from nnbox.export.program import Program, Symbol, transposed_product
from nnbox.jit.tracing import Formula, Node, Traced, in_order, node_of
from nnbox.model.compilation import compile_network
from nnbox.model.structure import weights_and_biases
from nnbox.model.subobjects.weights import Bias, WeightOrBias

_ARITHMETIC = {np.add, np.subtract, np.multiply, np.divide, np.negative, np.matmul, np.transpose, np.diag}
_ARITHMETIC |= {np.exp, np.sqrt, np.square, np.absolute, np.maximum, np.minimum, transposed_product}


def derivative() -> None:
    """The function of a node that stands for the derivative of its first argument in its second."""


def performance() -> None:
    """The function of a node that stands for the performance function, which its option `name` names."""


def _node(function: Any, *arguments: Any, **options: Any) -> Node:
    """A formula that is only to be printed."""
    operands = tuple(each if isinstance(each, Node) else node_of(each) for each in arguments)
    return Node(np.ones((1, 1)), function, operands, options)


class Step(NamedTuple):
    """`left = formula = the value of left`. What is only given has no formula."""

    left: Node
    formula: Node | None = None


class Part(NamedTuple):
    """Steps under one heading."""

    title: str
    layer: int | None
    steps: list[Step]


class WorkedExample:
    """One sample's values for a program's symbols, and the `parts` that follow its error back."""

    def __init__(self, net: Network, program: Program, sample: Sample) -> None:
        self.net, self.program, self.sample, self.compiled = net, program, sample, compile_network(net)
        self.weights = weights_and_biases(net)
        self.values: dict[Symbol | Node, Array] = {}  # a derivative has no symbol; a 1-D array is a diagonal
        for name in "xpnayte":
            self.values |= {Symbol(name, (k,)): column for k, column in enumerate(getattr(sample, name))}
        for statement in (each for section in program.sections for each in section.statements):
            if statement.target not in self.values:
                self.values[statement.target] = self.replayed(statement.formula)
        self.parts: list[Part] = []
        if sample.derivatives:
            self.F = self._variable("F", value=np.array([[sample.derivatives.perf]]))
            self.s = [self._variable("s", i, value=dn) for i, dn in enumerate(sample.derivatives.dn)]
            self.dy = [self._derivative(self.F, self._variable("y", k), dy) for k, dy in enumerate(sample.dy)]
            self.has_penalty = bool(sample.measure and sample.measure.regularization)
            self.is_sparse = bool(sample.measure and sample.measure.function.is_sparse)
            layers = [self.compiled.plan.layers[section.position] for section in program.layers]
            self.parts.append(Part("Error", None, list(self._error())))
            self.parts += [Part("Sensitivities", each.index, list(self._sensitivity(each))) for each in layers[::-1]]
            gradients = self._gradients(sample.derivatives.wb)
            self.parts += [
                Part("Gradient", each.index, steps) for each in layers[::-1] if (steps := gradients[each.index])
            ]

    def value_of(self, node: Node) -> Array | None:
        if node.is_constant:
            return node.example
        return self.values.get(self.program.symbols.get(node, node))

    def operands(self, formula: Node) -> list[Node] | None:
        """The arrays that a formula reads, as often as it does, or None unless it is arithmetic on known values."""
        if formula.is_number:
            return []
        if self.value_of(formula) is not None:
            return [formula]
        if formula.function not in _ARITHMETIC:
            return None
        found = [self.operands(each) for each in formula.arguments]
        return None if None in found else [node for nodes in found for node in nodes or ()]

    def replayed(self, formula: Node) -> Array:
        variables = tuple(node for node in in_order(formula) if not (node.function or node.is_constant))
        return Formula(variables, formula)(*map(self.value_of, variables))

    def _variable(self, name: str, *indices: int, value: Array | None = None) -> Node:
        symbol = Symbol(name, indices)
        if value is not None:
            self.values[symbol] = value
        node = Traced.variable(len(self.values.get(symbol, [0]))).node
        self.program.symbols[node] = symbol
        return node

    def _derivative(self, of: Node, by: Node, value: Array | None = None) -> Node:
        node = _node(derivative, of, by)
        if value is not None:
            self.values[node] = value
        return node

    def _error(self) -> Iterator[Step]:
        t, y, e = ([self._variable(name, k) for k in range(len(self.dy))] for name in "tye")
        for k in range(len(self.dy)):
            yield from (Step(t[k]), Step(e[k], _node(np.subtract, t[k], y[k])))
        name, count = self.net.performFcn, sum(map(len, self.sample.e))
        yield Step(self.F, _node(performance, self._variable("t"), self._variable("y"), name=name))
        for k, dy in enumerate(self.dy):
            T, Y, E = Traced(t[k]), Traced(y[k]), Traced(e[k])
            mean = -2 * E / count if count > 1 else -2 * E
            formula = {"mse": mean, "sse": -2 * E, "crossentropy": -T / (count * Y)}.get(name)
            # The textbook's formula holds unless NaN, regularization or normalization has a say.
            if formula is not None and self._gives(formula.node, self.sample.dy[k]):
                yield Step(dy, formula.node)
            else:
                yield Step(dy)

    def _gives(self, formula: Node, value: Array) -> bool:
        return np.allclose(self.replayed(formula), value, rtol=1e-9, atol=0)

    def _sensitivity(self, layer: LayerPlan) -> Iterator[Step]:
        i, plan, terms = layer.index, self.compiled.plan, []
        a = self._variable("a", i)
        if i in plan.outputs:
            k = plan.outputs.index(i)
            terms.append(self.dy[k])
            pipeline = self.compiled.output_pipelines[k]
            if not all(settings.no_change for settings in pipeline.settings):
                gains = _as_matrix(pipeline.pullback, len(self.sample.y[k]))
                scaling = self._derivative(self._variable("y", k), a, gains.T)
                yield Step(scaling)
                terms[0] = _node(np.matmul, scaling if gains.ndim == 1 else _node(np.transpose, scaling), terms[0])
        elif self.is_sparse:
            terms.append(self._derivative(self._variable("R"), a))
        for reader in plan.layers:
            for k, link in enumerate(reader.links):
                if link.tap is None and link.source == i:
                    terms.append(self._to_source(reader, k, link))
        if not terms:
            yield Step(self.s[i])
            return
        slopes = _as_matrix(lambda da: layer.pullback(self.sample.n[i], self.sample.a[i], da), layer.size)
        Fdot = self._variable("Fdot", i, value=slopes)
        yield Step(Fdot, self._slope_formula(layer, slopes))
        da = _sum(terms)
        if len(terms) > 1:
            assert self.sample.derivatives
            total, da = da, self._derivative(self.F, a, self.sample.derivatives.da[i])
            yield Step(da, total)
        yield Step(self.s[i], _node(np.matmul, Fdot, da))

    def _slope_formula(self, layer: LayerPlan, slopes: Array) -> Node:
        """The transfer function's derivative in its own formula, where that can be traced."""
        n, a = (self._variable(name, layer.index) for name in "na")
        if slopes.ndim > 1:
            return _node(np.transpose, self._derivative(a, n))
        try:
            formula = layer.pullback(Traced(n), Traced(a), 1).node  # type: ignore[arg-type, attr-defined]
        except Exception:  # users' code can fail on the stand-in in any way, and a constant slope has no node
            return self._derivative(a, n)
        has_no_arrays = all(node.is_number for node in in_order(formula) if node.is_constant)  # which have no names
        if has_no_arrays and self._gives(formula, slopes[:, None]):
            return _node(np.diag, formula)
        return self._derivative(a, n)

    def _terms(self, layer: LayerPlan) -> list[Node]:
        """The formulas of a layer's weighted inputs, then its bias."""
        section = next(section for section in self.program.layers if section.position == layer.index)
        node, terms = section.statements[-2].formula, list[Node]()
        for _ in range(len(layer.links) + (layer.bias is not None) - 1):
            node, last = node.arguments
            terms.insert(0, last)
        return [node, *terms]

    def _to_term(self, layer: LayerPlan, k: int) -> Node:
        """The derivative in one term of the net input: the sensitivity, times the other factors of a product."""
        others = [term for j, term in enumerate(self._terms(layer)) if j != k and layer.net_input.join is np.multiply]
        return reduce(lambda total, term: _node(np.multiply, total, term), others, self.s[layer.index])

    def _read_by(self, link: Link) -> Node:
        if link.tap is None:
            return self._variable("a", link.source)
        return self._variable("p", self.compiled.plan.taps[link.tap].input)

    def _is_turned(self, slot: int) -> bool:
        return bool((tie := self.weights[slot].tie) and tie.transposed)

    def _to_source(self, layer: LayerPlan, k: int, link: Link) -> Node:
        dz, name = self._to_term(layer, k), link.function.name
        if name == "identity":
            return dz
        W = self.program.weights[link.slot]
        if link.function.is_scalar:
            return _node(np.multiply, W, dz)
        if name == "dotprod" and self._is_turned(link.slot):
            return _node(np.matmul, W, dz)
        jacobian = W if name == "dotprod" else self._derivative(self._terms(layer)[k], self._read_by(link))
        return _node(np.matmul, _node(np.transpose, jacobian), dz)

    def _to_weight(self, layer: LayerPlan, k: int, link: Link) -> Node:
        """One connection's share of the gradient, in the layout of the matrix that is stored."""
        p, dz, name = self._read_by(link), self._to_term(layer, k), link.function.name
        if link.function.is_scalar:
            return _node(np.matmul, _node(np.transpose, p), dz)
        if name == "dotprod":
            rows, columns = (p, dz) if self._is_turned(link.slot) else (dz, p)
            return _node(np.matmul, rows, _node(np.transpose, columns))
        slopes = self._derivative(self._terms(layer)[k], self.program.weights[link.slot])
        if name == "convwf":
            share = _node(np.matmul, _node(np.transpose, slopes), dz)
        else:  # row i of this derivative is that of element i in row i of the weights
            share = _node(np.multiply, dz, slopes)
        return _node(np.transpose, share) if self._is_turned(link.slot) else share

    def _gradients(self, wb: Array) -> dict[int, list[Step]]:
        """For each layer, the gradient in the matrices that it stores. A tied one sums the shares of all its uses."""
        shares: dict[WeightOrBias, list[Node]] = defaultdict(list)
        for layer in self.compiled.plan.layers:
            for k, link in enumerate(layer.links):
                if (owner := self.weights[link.slot].owner).own_values.size:
                    shares[owner].append(self._to_weight(layer, k, link))
            if layer.bias is not None:
                shares[self.weights[layer.bias].owner].append(self._to_term(layer, len(layer.links)))
        shapes, steps = [part.own_values.shape for part in self.weights], defaultdict(list)
        slots = sorted(enumerate(spans_of(shapes)), key=lambda pair: isinstance(self.weights[pair[0]], Bias))
        for slot, span in slots:
            if (part := self.weights[slot]).own_values.size:
                W, terms = self.program.weights[slot], shares[part]
                if self.has_penalty or (self.is_sparse and not isinstance(part, Bias)):
                    terms.append(self._derivative(self._variable("R"), W))
                steps[part.index].append(Step(self._derivative(self.F, W, unpack(wb, span, shapes[slot])), _sum(terms)))
        return steps


def _sum(terms: list[Node]) -> Node:
    return reduce(lambda total, term: _node(np.add, total, term), terms)


def _as_matrix(linear: Callable[[Array], Array], size: int) -> Array:
    """The matrix of a linear function of columns, or its diagonal alone where it treats each element on its own."""
    probe = np.sqrt(np.arange(2.0, size + 2))[:, None]
    diagonal = linear(np.ones((size, 1)))
    if len(diagonal) == size and np.allclose(linear(probe), diagonal * probe, rtol=1e-12, atol=0, equal_nan=True):
        return diagonal[:, 0]
    return linear(np.eye(size))
