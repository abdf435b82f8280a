"""Which equations a network has. Subclasses give them their look."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import counted
from nnbox.export.lowering import LOGIC_OF_BITS
from nnbox.export.own_names import OwnNames
from nnbox.export.printing import (
    PRODUCT,
    SUM,
    Expression,
    Printer,
    printable,
)
from nnbox.export.program import Program, Section, Statement, Symbol, untraced
from nnbox.export.worked import Step, WorkedExample, performance
from nnbox.jit.tracing import Formula, Node, in_order

_TERMS_IN_A_LINE = 4
_MOST_NAMES = 16  # of the rows of an input or output
_WHOLE_VALUE = 20, 6  # the rows and columns of a worked value; a larger one shows its ends
_FILLED_IN = 6, 7  # the rows of each operand, and the columns of them all, up to which a formula is repeated in numbers


class Notation(Printer):
    """Which equations there are, and in what order. A subclass gives their look."""

    def __init__(
        self, program: Program, own: OwnNames, example: WorkedExample | None, origin: int, digits: int
    ) -> None:
        self.own, self.example, self.origin, self.digits = own, example, origin, digits
        self.has_one_line_layers = own.is_wired and not example
        self.definitions: dict[Symbol, Expression] = {}  # written in place of their symbols
        self.divisors: dict[Symbol | None, Expression] = {}  # for each of those that is 1 / n, its n
        self.is_filling_in = False
        super().__init__(program)
        self.shown_constants: dict[Symbol, Array] = {}

    @abstractmethod
    def heading(self, title: str, name: str | None, details: Sequence[str]) -> None: ...

    @abstractmethod
    def equation(self, left: str, right: Sequence[str]) -> None:
        """`right` is the right-hand side, already broken into lines."""

    @abstractmethod
    def continued(self, left: str, right: str) -> None:
        """A further right-hand side for the last equation."""

    @abstractmethod
    def literal(self, cells: list[list[str | None]], is_result: bool) -> str:
        """A matrix inside an equation. None stands for the numbers left out."""

    @abstractmethod
    def matrix(self, symbol: Symbol, cells: list[list[str]]) -> None: ...

    @abstractmethod
    def numbered(self, symbol: Symbol) -> str: ...

    @abstractmethod
    def named(self, name: str) -> str:
        """The user's own name for a symbol, which stays text."""

    @abstractmethod
    def applied(self, function: str, arguments: Sequence[str], is_reverse: bool = False) -> str: ...

    @abstractmethod
    def stacked(self, parts: Sequence[str | None]) -> str:
        """Parts on top of each other. None stands for those left out."""

    def document(self, values: bool, notes: dict[Symbol, str]) -> str:
        for section in self.program.inputs:
            self._section(section, notes.get(section.result))
        if self.has_one_line_layers:
            self._one_line_layers()
        else:
            for section in self.program.layers:
                self._section(section, None)
        for section in self.program.outputs:
            self._section(section, notes.get(section.result))
        for part in self.example.parts if self.example else ():
            of_layer = "" if part.layer is None else f" of layer {part.layer + self.origin}"
            self.heading(part.title + of_layer, None, [])
            for step in part.steps:
                self._step(step)
        if values and self.shown_constants:
            self.heading("Values", None, [])
            for symbol, array in self.shown_constants.items():
                numbers = array + self.origin if array.dtype.kind in "iu" else array
                rows = numbers.reshape(len(array), -1).tolist()
                self.matrix(symbol, [[self.number(value) for value in row] for row in rows])
        return "\n".join(self.lines)

    def _section(self, section: Section, note: str | None) -> None:
        details = [counted(section.size, "neuron" if section.kind == "Layer" else "value")] if section.size else []
        title = f"{section.kind} {section.position + self.origin}"
        self.heading(title, section.name, [*details, note] if note else details)
        if names := [self.named(printable(name)) for name in section.row_names]:
            parts = names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 2], None, names[-1]]
            signal = Symbol("x", (section.position,)) if section.kind == "Input" else section.result
            self.equation(self.symbol(signal), [self.stacked(parts)])
        if self.example and section.kind == "Input":
            x = Symbol("x", (section.position,))
            self.equation(self.symbol(x), [self._value(self.example.values[x], is_result=True)])
        for statement in section.statements:
            text = "" if statement.formula.function is untraced else self.expression(statement.formula).text
            if text != self.symbol(statement.target):  # with no processing, a name would equal itself
                self.assign(statement, text)

    def _one_line_layers(self) -> None:
        """The layers as `wire` reads them: a line for each name, which holds the layers that have none."""
        lines = [layer for layer in self.program.layers_by_number if layer.result not in self.own.inlined]
        by_size = defaultdict(list)
        for layer in lines:
            by_size[layer.size].append(printable(self.own.names.get(layer.result, layer.name)))
        sizes = [f"{counted(size, 'neuron')} in {', '.join(names)}" for size, names in by_size.items() if size]
        self.heading("Layers", self.program.name, sizes)
        for layer in self.program.layers:
            if layer.result in self.own.inlined:
                self.definitions[layer.result] = self._whole_layer(layer)
        for layer in lines:
            self.equation(self.symbol(layer.result), [self._whole_layer(layer).text])

    def _whole_layer(self, layer: Section) -> Expression:
        *weighted_inputs, net_input, activation = layer.statements
        for statement in weighted_inputs:
            arguments = [self.expression(each).text for each in statement.arguments]
            self.definitions[statement.target] = Expression(self.applied(statement.function, arguments))
        n = self.definitions[net_input.target] = self.expression(net_input.formula)
        if activation.function == "netinv" and layer.result in self.own.inlined:
            self.divisors[layer.result] = n
        if activation.function in ("purelin", "netinv"):
            return self.expression(activation.formula)
        return Expression(self.applied(activation.function, [n.text]))

    def symbol(self, symbol: Symbol) -> str:
        name = self.own.names.get(symbol.now)
        return self.named(printable(name)) if name else self.numbered(symbol)

    def assign(self, statement: Statement, text: str) -> None:
        if statement.function:
            arguments = [self.expression(each).text for each in statement.arguments]
            applied = self.applied(statement.function, arguments, statement.is_reverse)
            right = [f"{applied} = {text}" if text else applied]
        else:
            right = self._lines_of(statement.formula)
        left = self._variable(statement.target, 0)
        if self.example:
            self._worked(left, right, statement.formula, self.example.values[statement.target])
        else:
            self.equation(left, right)

    def _step(self, step: Step) -> None:
        assert self.example
        left, value = self.expression(step.left).text, self.example.value_of(step.left)
        assert value is not None
        if step.formula is None:
            self.equation(left, [self._value(value, is_result=True)])
        else:
            self._worked(left, self._lines_of(step.formula), step.formula, value)

    def _worked(self, left: str, right: list[str], formula: Node, value: Array) -> None:
        """An equation, then the same in numbers where that is short, then its value."""
        filled_in = self._filled_in(formula)
        result = self._value(value, is_result=True)
        if not filled_in and len(right) == 1 and value.size == len(value) and (value.size == 1 or not formula.function):
            self.equation(left, [f"{right[0]} = {result}"])
            return
        self.equation(left, right)
        for text in filter(None, [filled_in, result]):
            self.continued(left, text)

    def _filled_in(self, formula: Node) -> str:
        assert self.example
        operands = self.example.operands(formula)
        if not operands or operands == [formula]:
            return ""
        arrays: list[Any] = [self.example.value_of(node) for node in operands]
        rows, columns = max(map(len, arrays)), sum(array.size // max(len(array), 1) for array in arrays)
        if rows > _FILLED_IN[0] or columns > _FILLED_IN[1]:
            return ""
        symbolic, self.is_filling_in = self.expressions, True
        self.expressions = {node: Expression(self._value(array)) for node, array in zip(operands, arrays, strict=True)}
        text = self.expression(formula).text
        self.expressions, self.is_filling_in = symbolic, False
        return text

    def _value(self, array: Array, is_result: bool = False) -> str:
        if is_result and array.size == 1:
            return self.number(array.item())
        if array.ndim == 1:
            column = self._value(array[:, None])
            return self.applied("diag", [column]) if len(array) > 1 else column
        rows, columns = map(_ends, array.shape, _WHOLE_VALUE)
        cells = [[None if i is None or j is None else self.number(array[i, j].item()) for j in columns] for i in rows]
        return self.literal(cells, is_result)

    def _lines_of(self, node: Node) -> list[str]:
        """A formula's text, in several lines where it is a long sum."""
        self.expression(node)
        terms: list[Node] = []
        while node.function is np.add:
            node, last = node.arguments
            terms.insert(0, last)
        texts = [self.expressions[node].text, *(_added(self.expressions[term]) for term in terms)]
        return [" ".join(texts[k : k + _TERMS_IN_A_LINE]) for k in range(0, len(texts), _TERMS_IN_A_LINE)]

    def number(self, value: Any) -> str:
        return str(int(value)) if isinstance(value, int) else f"{value + 0.0:.{self.digits}g}"

    def read(self, node: Node, symbol: Symbol) -> Expression:
        if node.is_constant:
            if symbol.owner == "a" and np.array_equal(node.example, np.arange(node.rows)[:, None]):
                return Expression(f"i - {self.origin}", SUM) if self.origin else Expression("i")  # the neuron's number
            self.shown_constants[symbol] = node.example
            return Expression(self.symbol(symbol))
        if symbol in self.definitions:
            return self.definitions[symbol]
        if self.has_one_line_layers and 1 < len(symbol.delays) <= _TERMS_IN_A_LINE:
            times = ", ".join(f"t-{delay}" if delay else "t" for delay in symbol.delays)
            return Expression(f"{self.symbol(symbol)}({times})")
        steps: list[str | None] = [self._variable(symbol, delay) for delay in symbol.delays]
        if len(steps) > 4 and set(np.diff(symbol.delays)) == {1}:
            steps[2:-1] = [None]
        return Expression(self.stacked(steps) if len(steps) > 1 else self._variable(symbol, symbol.delays[0]))

    def _variable(self, symbol: Symbol, delay: int) -> str:
        if not self.program.has_delays or (self.has_one_line_layers and symbol.delays == (0,)):
            return self.symbol(symbol)
        return self.symbol(symbol) + (f"(t-{delay})" if delay else "(t)")

    def should_store(self, node: Node, expression: Expression, uses: int) -> bool:
        return uses > 1 and len(in_order(node)) > 4 and not self.is_filling_in

    def store(self, node: Node, text: str) -> Expression:
        name = self.symbol(Symbol("q", (next(self._temporaries) - self.origin,)))
        if self.example:
            self._worked(name, [text], node, self.example.replayed(node).reshape(-1, 1))
        else:
            self.equation(name, [text])
        return Expression(name)

    def call(self, node: Node) -> Expression:
        """A call as a textbook would print it: with no + 0 or * 1, and with signs and quotients in their usual form."""
        function, arguments, operands = node.function, node.arguments, self.operands(node)
        numbers = [each.example.item() if each.is_number else None for each in arguments]
        if (function in (np.add, np.subtract) and numbers[1] == 0) or (function is np.multiply and numbers[1] == 1):
            return operands[0]
        if function is np.multiply and numbers[0] == 1:
            return operands[1]
        if function is np.multiply and numbers[0] == -1:
            return Expression(f"-{self.bracketed(operands[1], PRODUCT)}", PRODUCT)
        if function is np.multiply and (divisor := self.divisors.get(self.program.symbols.get(arguments[1]))):
            return self.spell(self.spellings[np.divide], [operands[0], divisor])
        starts_negated = arguments[0].function is np.multiply and operands[0].text.startswith("-")
        if function is np.add and starts_negated and numbers[1]:
            operands.reverse()  # 1 - z, not -z + 1
        if function is np.add and (added := _added(operands[1])).startswith("-"):
            return Expression(f"{self.bracketed(operands[0], SUM)} {added}", SUM)
        if {function, arguments[0].function} == {np.multiply, np.matmul}:  # so that no reader need know which is first
            return self.spell(self.spellings[function], [operands[0]._replace(precedence=SUM), operands[1]])
        if function is np.heaviside and numbers[1] == 1:
            condition = self.spell(self.spellings[np.greater_equal], [operands[0], Expression("0")])
            return self.spell(self.spellings[np.where], [condition, Expression("1"), Expression("0")])
        if function is np.where and arguments[0].function is np.isnan and arguments[0].arguments[0] is arguments[1]:
            return operands[2]  # a guard that only passes NaN on
        if function is np.equal and all(each.text.endswith(" - 1") and each.precedence == SUM for each in operands):
            operands = [Expression(each.text.removesuffix(" - 1"), SUM) for each in operands]  # as in compet, from 1
            return self.spell(self.spellings[function], operands)
        if function in LOGIC_OF_BITS:
            return self.spell(self.spellings[LOGIC_OF_BITS[function]], operands)
        if function in self.spellings:
            return super().call(node)
        texts = [operand.text for operand in operands]
        if function is np.vstack:
            return Expression(self.stacked(texts))
        if function is performance:
            return Expression(self.applied(node.options["name"], texts))
        name = {np.maximum: "max", np.minimum: "min", np.absolute: "abs"}.get(function, function.__name__)
        applied = self.applied(name, texts)
        return Expression(f"{applied} - 1", SUM) if function is np.argmax and self.origin else Expression(applied)

    def for_each_neuron(self, node: Node, formula: Formula, w: str) -> str:
        self.expressions.update(zip(formula.parameters, [Expression(w), self.operands(node)[1]], strict=True))
        return self.expression(formula.result).text


def _added(term: Expression) -> str:
    """A further term of a sum, with its sign."""
    return f"- {term.text[1:]}" if term.text.startswith("-") and term.precedence > SUM else f"+ {term.text}"


def _ends(count: int, most: int) -> list[int | None]:
    """All the indices, or the first three and the last one around a None."""
    return list(range(count)) if count <= most else [0, 1, 2, None, count - 1]
