"""The one walk over a network's plan. It gives a program: the statements of one time step, for a printer to write."""

import itertools
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.data.tables import Columns
from nnbox.engine.plan import LayerPlan, Link
from nnbox.export.lowering import Inexpressible, lowered
from nnbox.functions.processing import PROCESSING
from nnbox.jit.tracing import Node, Traced, Untraceable, call, in_order, node_of, trace
from nnbox.model.compilation import check_wiring, compile_network
from nnbox.model.structure import inputs_of, layers_of, outputs_of, weights_and_biases
from nnbox.model.subobjects.base import VALUE_CELLS
from nnbox.model.subobjects.ports import Port
from nnbox.model.subobjects.weights import Weight, WeightOrBias


class Symbol(NamedTuple):
    """The name of a variable or a constant, such as a[1] or IW[0, 0].

    An input x is processed into p, by way of u where there are several steps. A layer joins its weighted inputs,
    which are iz and lz where they take more than a product, into n, and gives a. An output y comes by way of v.
    """

    name: str
    indices: tuple[int, ...]
    owner: str = ""  # for a setting, the letter of the signal that it belongs to
    delays: tuple[int, ...] = (0,)  # a variable is read at these delays, stacked with the first on top

    @property
    def now(self) -> "Symbol":
        return self._replace(delays=(0,))

    @property
    def stem(self) -> str:
        return f"{self.name}_{self.owner}" if self.owner else self.name

    def subscript(self, origin: int = 0) -> str:
        return str([index + origin for index in self.indices])

    def label(self, origin: int = 0) -> str:
        return self.stem + self.subscript(origin)

    def identifier(self, origin: int = 0) -> str:
        return "_".join([self.stem, *(str(index + origin) for index in self.indices)])


class Statement(NamedTuple):
    """`target = formula`. Where the formula is that of a registered function, `target = function(*arguments)`."""

    target: Symbol
    formula: Node
    function: str = ""
    arguments: tuple[Node, ...] = ()
    is_reverse: bool = False


class Section(NamedTuple):
    """The statements of one input, layer or output. The last one gives its p, a or y."""

    kind: str
    position: int
    name: str  # the user's text
    size: int
    statements: list[Statement]
    columns: Columns | None = None  # of the table that an input or output was configured on

    @property
    def row_names(self) -> list[str]:
        return self.columns.row_names if self.columns else []

    @property
    def result(self) -> Symbol:
        return self.statements[-1].target

    def title(self, origin: int = 0) -> str:
        """One line of printable text, whatever the name holds."""
        return f"{self.kind} {self.position + origin}: {self.name!r}"


def total_size(sections: Iterable[Section]) -> int:
    return sum(section.size for section in sections)


def named_rows(ports: Sequence[Section]) -> list[tuple[int, str]]:
    """Each row of the stacked inputs or outputs that has a name, which is the user's text."""
    starts = itertools.accumulate((port.size for port in ports), initial=0)
    return [pair for port, start in zip(ports, starts, strict=False) for pair in enumerate(port.row_names, start)]


@dataclass
class Program:
    name: str  # the user's text
    input_delay: int
    layer_delay: int
    inputs: list[Section] = field(default_factory=list)
    layers: list[Section] = field(default_factory=list)  # in the order that they run
    outputs: list[Section] = field(default_factory=list)
    symbols: dict[Node, Symbol] = field(default_factory=dict)  # of each variable and constant array in the formulas
    constants: dict[Symbol, Array] = field(default_factory=dict)
    weights: dict[int, Node] = field(default_factory=dict)  # what stands for each slot in the formulas

    @property
    def has_delays(self) -> bool:
        return bool(self.input_delay or self.layer_delay)

    @property
    def sections(self) -> list[Section]:
        return [*self.inputs, *self.layers, *self.outputs]

    @property
    def layers_by_number(self) -> list[Section]:
        return sorted(self.layers, key=lambda layer: layer.position)


class Language(NamedTuple):
    name: str
    operations: Container[Any]  # the numpy functions that its printer can write


def program_of(net: Network, language: Language | None = None) -> Program:
    """The program of a network that can run: with numpy's operations, or only with those of a language."""
    compile_network(net)
    return _Walk(net, language, is_outline=False).program


def outline_of(net: Network) -> Program:
    """A program that is only to be read. Sizes may still be 0, and a formula that cannot be traced is `untraced`."""
    return _Walk(net, None, is_outline=True).program


def untraced() -> None:
    """The function of a node that stands for a formula which could not be traced."""


def transposed_product(W: Array, P: Array) -> Array:
    """The product with a matrix that is stored once, and used here as its transpose."""
    return W.T @ P


def symbol_of(part: WeightOrBias) -> Symbol:
    cell, row, column = part.key
    return Symbol(VALUE_CELLS[cell], (row,) if cell == "biases" else (row, column))


class _Walk:
    def __init__(self, net: Network, language: Language | None, is_outline: bool) -> None:
        self.language, self.is_outline = language, is_outline
        self.plan, self.weights, self.layers = check_wiring(net), weights_and_biases(net), layers_of(net)
        self.inputs = inputs_of(net)
        self.counts = Counter[tuple[str, Symbol]]()  # of the constants that share a name
        self.program = Program(net.name, self.plan.input_delay, self.plan.layer_delay)
        self.program.inputs += map(self._input, self.inputs)
        self.program.layers += (self._layer(layer) for stage in self.plan.stages for layer in stage.layers)
        self.program.outputs += itertools.starmap(self._output, enumerate(outputs_of(net)))

    def _input(self, port: Port) -> Section:
        j = port.index
        statements = self._processing(port, Symbol("x", (j,)), Symbol("p", (j,)), is_reverse=False)
        return Section("Input", j, port.name, port.size, statements, port.columns)

    def _output(self, k: int, port: Port) -> Section:
        statements = self._processing(port, Symbol("a", (port.index,)), Symbol("y", (k,)), is_reverse=True)
        return Section("Output", k, port.name, port.size, statements, port.columns)

    def _processing(self, port: Port, source: Symbol, result: Symbol, is_reverse: bool) -> list[Statement]:
        steps = [settings for settings in port.pipeline.settings if not settings.no_change]
        if not steps:
            return [Statement(result, self._variable(source, port.size).node)]
        if is_reverse:
            steps.reverse()
        between = [Symbol("v" if is_reverse else "u", (*result.indices, k)) for k in range(len(steps) - 1)]
        owner, statements = result if is_reverse else source, []
        for settings, (read, target) in zip(steps, itertools.pairwise([source, *between, result]), strict=True):
            formulas = PROCESSING[settings.name].formulas(settings)
            function, rows = (formulas.reverse, settings.yrows) if is_reverse else (formulas.apply, settings.xrows)
            argument = self._variable(read, rows)
            formula = self._traced(function, argument, f"The processing function {settings.name!r} of {port.path}")
            self._name_constants(formula, owner, settings)
            statements.append(Statement(target, formula, settings.name, (argument.node,), is_reverse))
        return statements

    def _layer(self, plan: LayerPlan) -> Section:
        layer, statements = self.layers[plan.index], list[Statement]()
        n, a = Symbol("n", (plan.index,)), Symbol("a", (plan.index,))
        terms = [self._weighted_input(plan, link, statements) for link in plan.links]
        if plan.bias is not None:
            terms.append(self._weight(plan.bias, may_be_number=bool(terms)))
        net_input = self._lowered(node_of(reduce(plan.net_input.join, terms)))
        self._name_constants(net_input, n, {})
        argument = self._variable(n, plan.size)
        formula = self._traced(plan.transfer, argument, f"The transfer function {layer.transferFcn!r} of {layer.label}")
        self._name_constants(formula, a, {})
        statements += [Statement(n, net_input), Statement(a, formula, layer.transferFcn, (argument.node,))]
        return Section("Layer", plan.index, layer.name, plan.size, statements)

    def _weighted_input(self, layer: LayerPlan, link: Link, statements: list[Statement]) -> Any:
        """A connection's term of the net input. One that takes more than a product gets a statement of its own."""
        if link.tap is None:
            j, source, weighted = link.source, "a", "lz"
        else:
            j, source, weighted = self.plan.taps[link.tap].input, "p", "iz"
        part: Any = self.weights[link.slot]
        P: Any = self._variable(Symbol(source, (j,), delays=link.delays), part.width if layer.size else 1)
        if link.function.name == "identity":
            return P
        is_turned = bool(part.tie and part.tie.transposed) and link.function.name == "dotprod"
        W: Any = self._weight(link.slot, may_be_number=link.function.is_scalar, is_turned=is_turned)
        if is_turned:
            return call(transposed_product, W, P)
        if self.is_outline and link.function.name == "convwf":  # its name says more than its many terms
            return call(link.function.run, W, P)
        term = link.function.apply(W, P)
        if node_of(term).function in (np.matmul, np.multiply):
            return term
        formula, target = self._lowered(node_of(term)), Symbol(weighted, (layer.index, j))
        self._name_constants(formula, target, {})
        statements.append(Statement(target, formula, link.function.name, (W.node, P.node)))
        return self._variable(target, layer.size)

    def _weight(self, slot: int, may_be_number: bool, is_turned: bool = False) -> Traced:
        """A weight or bias. One that is tied has the name of its source, unless it needs its own transposed copy."""
        part = self.weights[slot]
        if may_be_number and part.fixedValue is not None:
            node = node_of(part.fixedValue)
        else:
            is_sized = part.layer.size and (not isinstance(part, Weight) or part.width)  # an outline may have no sizes
            stored = part if part.tie and part.tie.transposed and not is_turned else part.owner
            node = node_of(stored.values if is_sized else np.zeros((1, 1)))
            self.program.symbols[node] = symbol_of(stored)
        self.program.weights[slot] = node
        return Traced(node)

    def _variable(self, symbol: Symbol, rows: int) -> Traced:
        variable = Traced.variable(max(rows, 1))
        self.program.symbols[variable.node] = symbol
        return variable

    def _traced(self, function: Callable[[Any], Any], argument: Traced, description: str) -> Node:
        try:
            return self._lowered(trace(function, len(argument))(argument).node)
        except Untraceable as error:
            if self.is_outline:
                return Node(argument.node.example, untraced)
            if self.language and isinstance(error, Inexpressible):
                raise NNBoxError(
                    f"{description} {error}, which the export to {self.language.name} cannot express. "
                    'Write it without, or export Python with nn.genFunction(net, "name.py").'
                ) from error
            raise NNBoxError(
                f"{description} cannot be exported: it {error}. "
                "Write it with arithmetic, np.where and numpy's elementwise functions."
            ) from error

    def _lowered(self, formula: Node) -> Node:
        return lowered(formula, self.language.operations) if self.language else formula

    def _name_constants(self, formula: Node, owner: Symbol, settings: Mapping[str, Any]) -> None:
        """List a formula's constant arrays. One with no name yet is called after its setting, or else its type."""
        fields = {id(value): name for name, value in settings.items()}
        named: dict[int, Symbol] = {}
        for node in in_order(formula):
            if not node.is_constant or node.is_number:
                continue
            if node not in self.program.symbols:
                if (key := id(node.example)) not in named:
                    stem = fields.get(key) or {"b": "mask", "f": "c"}.get(node.example.dtype.kind, "rows")
                    named[key] = self._new_symbol(stem, owner)
                self.program.symbols[node] = named[key]
            self.program.constants[self.program.symbols[node]] = node.example

    def _new_symbol(self, stem: str, owner: Symbol) -> Symbol:
        self.counts[stem, owner] += 1
        count = self.counts[stem, owner]
        return Symbol(f"{stem}{count}" if count > 1 else stem, owner.indices, owner.name)
