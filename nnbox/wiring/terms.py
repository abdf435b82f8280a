"""From equations to layers. A layer is f(sum or product of terms), with one term from each source, and one bias."""

import ast
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nnbox.base.errors import suggest
from nnbox.functions.transfer import TRANSFER
from nnbox.model.subobjects.base import LONGEST_DELAY
from nnbox.wiring.text import Equations

TEXTBOOK_NAMES = {"tanh": "tansig", "sigmoid": "logsig", "relu": "poslin"}
MOST_LAYERS = 300


class Term(NamedTuple):
    """A connection from `source`, or without one a bias. It holds the values of `name`, or else a fixed `factor`."""

    place: ast.expr
    source: str = ""
    delays: tuple[int, ...] = (0,)
    name: str = ""
    factor: float = 1.0
    is_matrix: bool = False
    transposed: bool = False

    @property
    def is_constant(self) -> bool:
        return not (self.source or self.name)


@dataclass
class LayerSpec:
    place: ast.expr
    transferFcn: str = "purelin"
    netInputFcn: str = "netsum"
    terms: list[Term] = field(default_factory=list)


class Translator:
    """`layers` has a layer for each line, then one for each part of a line that its own layer cannot hold."""

    def __init__(self, equations: Equations, inputs: Collection[str], parameters: Mapping[str, float]) -> None:
        self._parameters, self._error = parameters, equations.error
        self._signals = {*inputs, *equations.lines}
        self._roles: dict[str, str] = {}
        self.layers: dict[str, LayerSpec] = {}
        for name, place in equations.targets.items():
            self._new_layer(name, LayerSpec(place))
        for name, line in equations.lines.items():
            self._fill(self.layers[name], line)

    def _fill(self, layer: LayerSpec, node: ast.expr) -> None:
        """Give a layer the functions and the terms that compute a node."""
        if function := self._function_of(node):
            layer.transferFcn, node = function
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and _number(node.left) == 1:
            layer.transferFcn, node = "netinv", node.right
        addends = list(self._addends(node, 1.0))
        if len(addends) == 1:
            terms = self._product(*addends[0])
            layer.netInputFcn = "netprod" if len(terms) > 1 else "netsum"
        else:
            terms = [self._addend(*each) for each in addends]
            constants = [term for term in terms if term.is_constant]
            terms = [term for term in terms if not term.is_constant]
            if total := sum(term.factor for term in constants):
                terms.append(constants[0]._replace(factor=total))
        for term in terms or [Term(node, factor=0.0)]:
            while any(term.source == other.source for other in layer.terms):  # that connection is taken
                term = self._through_a_layer(term)
            layer.terms.append(term)

    def _addends(self, node: ast.expr, sign: float) -> Iterator[tuple[ast.expr, float]]:
        """A sum as its terms, each with the number that multiplies it."""
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
                yield from self._addends(left, sign)
                yield from self._signed(right, -sign if isinstance(operator, ast.Sub) else sign)
            case _:
                factor, others = self._factors(node)
                if len(others) == 1 and not others[0][1] and others[0][0] is not node:
                    yield from self._signed(others[0][0], sign * factor)
                else:
                    yield node, sign

    def _signed(self, node: ast.expr, sign: float) -> Iterator[tuple[ast.expr, float]]:
        """A factor goes into a bracket only where every term there can carry it."""
        inner = list(self._addends(node, sign))
        fits = sign == 1 or all(_number(each) is not None or self._signal(each) for each, _ in inner)
        yield from inner if fits or len(inner) == 1 else [(node, sign)]

    def _factors(self, node: ast.expr) -> tuple[float, list[tuple[ast.expr, bool]]]:
        """A product as one number and its other factors, each with whether it divides."""
        match node:
            case _ if (value := _number(node)) is not None:
                if not math.isfinite(value):
                    raise self._error(node, "This number is too large.", "Use a smaller one.")
                return value, []
            case ast.UnaryOp(ast.USub() | ast.UAdd() as operator, operand):
                factor, others = self._factors(operand)
                return -factor if isinstance(operator, ast.USub) else factor, others
            case ast.BinOp(left, ast.Mult(), right):
                (a, first), (b, second) = self._factors(left), self._factors(right)
                return a * b, first + second
            case ast.BinOp(left, ast.Div(), right):
                (a, first), (b, second) = self._factors(left), self._factors(right)
                if not b:
                    raise self._error(right, "This divides by 0.", "Correct the number.")
                return a / b, first + [(each, not divides) for each, divides in second]
            # Python reads 2 * W @ x as (2 * W) @ x, and A @ B @ x as (A @ B) @ x.
            case ast.BinOp(ast.UnaryOp(operator, W), ast.MatMult(), p):
                return self._factors(ast.copy_location(ast.UnaryOp(operator, _joined(W, ast.MatMult(), p)), node))
            case ast.BinOp(ast.BinOp(left, ast.Mult() | ast.MatMult() as operator, W), ast.MatMult(), p):
                return self._factors(_joined(left, operator, _joined(W, ast.MatMult(), p)))
        return 1.0, [(node, False)]

    def _addend(self, node: ast.expr, sign: float) -> Term:
        """One term of a sum. A product that needs several terms gets a layer of its own."""
        if len(terms := self._product(node, sign, is_trial=True)) == 1:
            return terms[0]
        return Term(node, self._layer_for(node), factor=sign)

    def _product(self, node: ast.expr, sign: float, is_trial: bool = False) -> list[Term]:
        """The terms that multiply to a node. A trial only tells whether one is enough, and makes no layer otherwise."""
        factor, others = self._factors(node)
        factor *= sign
        scalars = [each for each, divides in others if _name(each) in self._parameters and not divides]
        rest = [each for each in others if each[0] not in scalars]
        if is_trial and (len(rest) > 1 or len(scalars) + (factor != 1) > 1):
            return []
        is_added = len(others) == 1 and not others[0][1]
        terms = [
            Term(each, self._layer_for(_joined(ast.copy_location(ast.Constant(1), each), ast.Div(), each)))
            if divides
            else self._term(each, may_be_bias=is_added)
            for each, divides in rest
        ]
        for scalar in scalars:
            self._carry(terms, Term(scalar, name=_name(scalar)))
        if factor != 1 or not terms:
            self._carry(terms, Term(node, factor=factor))
        if len(terms) > 1 and is_trial:  # a weighted term, which the wire from its own layer can scale
            return [terms[1]._replace(source=self._through_a_layer(terms[0]).source)]
        return terms

    def _carry(self, terms: list[Term], scalar: Term) -> None:
        """Multiply by a number or a learning scalar: on a plain wire where there is one."""
        for k, term in enumerate(terms):
            if term.source and not term.name and term.factor == 1:
                terms[k] = term._replace(name=scalar.name, factor=scalar.factor)
                return
        if scalar.name and terms:
            terms[-1] = self._through_a_layer(terms[-1])._replace(name=scalar.name)
        else:  # alone, a learning scalar scales a layer of ones
            terms.append(scalar._replace(source=self._ones(scalar.place)) if scalar.name else scalar)

    def _term(self, node: ast.expr, may_be_bias: bool) -> Term:
        if signal := self._signal(node):
            return signal
        match node:
            case ast.BinOp(ast.Name(name) | ast.Attribute(ast.Name(name), "T") as W, ast.MatMult(), p):
                if name in self._signals or name in self._parameters or name == "t":
                    fix = "Put a matrix with a name of its own before @, or multiply element by element with *."
                    raise self._error(W, f"{name} is no weight matrix.", fix)
                term = self._signal(p) or Term(p, self._layer_for(p))
                self._note_role(W, name, "matrix")
                return term._replace(place=node, name=name, is_matrix=True, transposed=isinstance(W, ast.Attribute))
            case ast.Name(name) if may_be_bias and name.startswith("b"):
                self._note_role(node, name, "bias")
                return Term(node, name=name)
            case ast.Name(name):
                raise self._undefined(node, name, [*self._signals, *self._parameters])
            case ast.BinOp(_, ast.Add() | ast.Sub(), _) | ast.Call():
                return Term(node, self._layer_for(node))
        fix = "Write W @ p for a weight matrix, and +, -, * and / element by element. For a square, write h * h."
        raise self._error(node, "wire does not know this notation.", fix)

    def _signal(self, node: ast.expr) -> Term | None:
        """A plain wire from an input or a line, such as h, h(t-1) or x(t, t-1)."""
        match node:
            case ast.Name(name) if name in self._signals:
                return Term(node, name)
            case ast.Call(ast.Name(name), times, []) if name in self._signals:
                delays = tuple(map(self._delay, times))
                if not delays or len(set(delays)) < len(delays):
                    raise self._error(node, "A delay line needs different times.", f"Write {name}(t, t-1), say.")
                return Term(node, name, delays)
        return None

    def _delay(self, time: ast.expr) -> int:
        match time:
            case ast.Name("t"):
                return 0
            case ast.BinOp(ast.Name("t"), ast.Sub(), ast.Constant(int(steps))) if steps <= LONGEST_DELAY:
                return int(steps)
        raise self._error(time, "This is no time in the past.", f"Write t, t-1, t-2 and so on, to t-{LONGEST_DELAY}.")

    def _function_of(self, node: ast.expr) -> tuple[str, ast.expr] | None:
        """The transfer function and its argument, where a node is a call of one."""
        if not isinstance(node, ast.Call) or self._signal(node):
            return None
        name = _name(node.func)
        if name not in TRANSFER and name not in TEXTBOOK_NAMES:
            raise self._undefined(node.func, name, [*self._signals, *TEXTBOOK_NAMES, *(f.name for f in TRANSFER)])
        if len(node.args) != 1 or node.keywords:
            raise self._error(node, f"{name} takes one argument.", "Set its transferParam on the network afterwards.")
        return name if name in TRANSFER else TEXTBOOK_NAMES[name], node.args[0]

    def _undefined(self, node: ast.expr, name: str, known: Sequence[str]) -> Exception:
        fix = "Give it an equation, or list it in inputs or parameters. A bias is added, and its name starts with b."
        if name == "t":
            fix = "t is the time, and stands only in delays such as h(t-1)."
        near = suggest(name, sorted(known), likeness=0.6)
        return self._error(node, f"{name or 'This'} is not defined.", f"{near} {fix}", "unknown name")

    def _note_role(self, node: ast.expr, name: str, role: str) -> None:
        if self._roles.setdefault(name, role) != role:
            raise self._error(node, f"{name} is both a matrix and a bias.", "Give them different names.")

    def _new_layer(self, name: str, layer: LayerSpec) -> LayerSpec:
        if len(self.layers) >= MOST_LAYERS:
            raise self._error(layer.place, f"This needs more than {MOST_LAYERS} layers.", "Join smaller networks.")
        self.layers[name] = layer
        return layer

    def _layer_for(self, node: ast.expr) -> str:
        """The layer that computes a part of a line. It is named by that part, so that a repeated part is made once."""
        name = ast.unparse(node).replace("t - ", "t-")
        if name not in self.layers or name in self._signals or not any(map(_name, ast.walk(node))):
            self._fill(self._new_layer(name := self._unused(name), LayerSpec(node)), node)
        return name

    def _through_a_layer(self, term: Term) -> Term:
        """A plain wire from a new layer that holds only this term."""
        name = self._unused(ast.unparse(term.place).replace("t - ", "t-"))
        self._new_layer(name, LayerSpec(term.place, terms=[term]))
        return Term(term.place, name)

    def _ones(self, place: ast.expr) -> str:
        return self._through_a_layer(Term(ast.copy_location(ast.Constant(1), place))).source

    def _unused(self, name: str) -> str:
        while name in self.layers or name in self._signals:
            name += "'"
        return name


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else ""


def _number(node: ast.expr) -> float | None:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return float(node.value) if abs(node.value) < 1e300 else math.inf  # type: ignore[arg-type]
    return None


def _joined(left: ast.expr, operator: ast.operator, right: ast.expr) -> ast.expr:
    """A new node, whose place in the text runs from the left one to the right one."""
    node = ast.copy_location(ast.BinOp(left, operator, right), left)
    node.end_lineno, node.end_col_offset = right.end_lineno, right.end_col_offset
    return node
