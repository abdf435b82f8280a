"""A network as a MATLAB function that needs no toolbox.

It keeps to what a Simulink MATLAB Function block accepts: no cells, no handles, and no variable that changes its size.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted
from nnbox.export.printing import (
    ATOM,
    COMPARISON,
    LOGIC,
    OPERATORS,
    POWER,
    PRODUCT,
    Expression,
    Printer,
    Spelling,
    infix,
    number_lines,
    prefix,
    words_in,
)
from nnbox.export.program import (
    Language,
    Section,
    Statement,
    Symbol,
    named_rows,
    program_of,
    total_size,
    transposed_product,
)
from nnbox.jit.tracing import Formula, Node, by_neuron

_CALLS: dict[Any, str] = {
    **{getattr(np, name): f"{name}(#1)" for name in words_in("exp expm1 floor ceil isnan sin cos tan sinh cosh tanh")},
    np.absolute: "abs(#1)",
    np.trunc: "fix(#1)",
    np.arctan: "atan(#1)",
    np.arcsinh: "asinh(#1)",
    # Outside their domains these are complex in MATLAB, and NaN in numpy.
    **{getattr(np, name): f"{name}(nanOutside(#1, 0, Inf))" for name in ("sqrt", "log", "log2", "log10")},
    np.log1p: "log1p(nanOutside(#1, -1, Inf))",
    np.arcsin: "asin(nanOutside(#1, -1, 1))",
    np.arccos: "acos(nanOutside(#1, -1, 1))",
    np.arctanh: "atanh(nanOutside(#1, -1, 1))",
    np.arccosh: "acosh(nanOutside(#1, 1, Inf))",
    np.power: "realPower(#1, #2)",
    np.where: "where(#1, #2, #3)",
    np.sum: "sum(#1, 1)",
    np.max: "largest(#1)",
    np.argmax: "argmax(#1)",
    np.zeros_like: "zeros(size(#1))",
    np.ones_like: "ones(size(#1))",
    np.take: "#1(#2, :)",
}
_SPELLINGS = {function: Spelling(template) for function, template in _CALLS.items()} | {
    **OPERATORS,
    np.multiply: infix(".*", PRODUCT),
    np.divide: infix("./", PRODUCT),
    np.matmul: infix("*", PRODUCT),
    transposed_product: Spelling("transpose(#1) * #2", PRODUCT, (LOGIC, POWER)),
    np.not_equal: infix("~=", COMPARISON),
    np.logical_and: infix("&", LOGIC),
    np.logical_or: infix("|", LOGIC),
    np.logical_not: prefix("~"),
    np.square: Spelling("#1 .^ 2", POWER, (ATOM,)),
}
_MATLAB = Language("MATLAB", {*_SPELLINGS, np.vstack, by_neuron})

# Each comes before those that it calls.
_HELPERS = {
    "realPower": """function y = realPower(a, b)
% a .^ b, but NaN where that is not real.
y = abs(a) .^ b .* where(a < 0, where(b == floor(b), 1 - 2 * mod(b, 2), NaN), 1);
end""",
    "where": """function y = where(condition, a, b)
% a where the condition holds, and b elsewhere.
spread = ones(size(condition + a + b));
chosen = condition & spread;
spreadA = a .* spread;
y = b .* spread;
y(chosen) = spreadA(chosen);
end""",
    "nanOutside": """function x = nanOutside(x, low, high)
x(x < low | x > high) = NaN;
end""",
    "largest": """function y = largest(x)
% The maximum of each column, or NaN where it holds one.
y = max(x, [], 1);
y(any(isnan(x), 1)) = NaN;
end""",
    "argmax": """function k = argmax(x)
% The row of each column's first maximum, counted from 0.
[~, row] = max(x, [], 1);
k = row - 1;
end""",
}
_KEYWORDS = words_in("""
    break case catch classdef continue else elseif end for function global if otherwise parfor persistent return spmd
    switch try while do until endif endfor endwhile endfunction endswitch unwind_protect Inf NaN true false""")


def matlab_function(net: Network, name: str) -> str:
    """The text of a file that defines the function `name`."""
    program = program_of(net, _MATLAB)
    if not re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII) or name in _KEYWORDS:
        raise NNBoxError(
            f"The file's name is also the function's, and {name!r} cannot name a function in MATLAB. Start with a "
            "letter, use at most 63 English letters, digits and underscores, and avoid keywords, as in 'my_network.m'."
        )
    return _MatlabPrinter(program).function(name)


class _MatlabPrinter(Printer):
    """With delays, x, p and a have a column for each initial state and time step, and only the layers loop."""

    spellings, comment, origin = _SPELLINGS, "%", 1
    is_in_time_loop = False

    def function(self, name: str) -> str:
        program = self.program
        rows = total_size(program.inputs)
        self.lines += [
            f"assert(size(x, 1) == {rows}, 'x needs {counted(rows, 'row')}, and a column for each sample or step.');",
            "steps = size(x, 2);",
        ]
        if program.has_delays:
            self._dynamic_body()
        else:
            self._split("double(x({}, :))", "x", program.inputs)
            self.write(program.sections)
        self.lines += ["", f"y = {_stacked(port.result.identifier(1) for port in program.outputs)};", "end"]
        code = "\n".join(self.lines)
        for helper, text in _HELPERS.items():
            if helper in _words_of_code(code):
                code += f"\n\n{text}"
        if name in _words_of_code(code):
            raise NNBoxError(f"The generated function needs the name {name!r} itself. Call it {name}_net.m instead.")
        constants = [f"{symbol.identifier(1)} = {self._array(value)};" for symbol, value in program.constants.items()]
        about = "% Weights and biases, and the settings of the processing. Everything is numbered from 1."
        return "\n".join([*self._heading(name), "%#codegen", "", about, *constants, "", code, ""])

    def _heading(self, name: str) -> Iterator[str]:
        program = self.program
        signature = f"[y, xf, af] = {name}(x, xi, ai)" if program.has_delays else f"y = {name}(x)"
        yield f"function {signature}"
        yield f"%{name.upper()} A neural network, written out by nnbox.genFunction. Network: {program.name!r}"
        column = "time step" if program.has_delays else "sample"
        yield f"%   {signature} takes a column for each {column}. The processing is included."
        for letter, ports in ("x", program.inputs), ("y", program.outputs):
            yield from (f"%   {letter}({span}, :) is {port.title(1)}" for port, span in _spans(ports))
            yield from (f"%     {letter}({row + 1}, :) is {name!r}" for row, name in named_rows(ports))
        if not program.inputs:
            yield "%   The network has no inputs. For 50 time steps, x is zeros(0, 50)."
        if program.has_delays:
            yield "%   xi and ai are the initial states, oldest step first. Left out or [], they are zeros."
            yield f"%   xi is {total_size(program.inputs)}x{program.input_delay}, in the units of x."
            yield f"%   ai is {total_size(program.layers)}x{program.layer_delay}: all layers' activations, in order."
            yield "%   The final states xf and af continue the run."

    def _dynamic_body(self) -> None:
        program, layers = self.program, self.program.layers_by_number
        self._history("inputs", "xi", 2, program.inputs, program.input_delay)
        self.lines.append(f"inputs(:, {program.input_delay + 1}:end) = x;")
        self._split("inputs({}, :)", "x", program.inputs)
        self._history("layers", "ai", 3, layers, program.layer_delay)
        self._split("layers({}, :)", "a", layers)
        self.write(program.inputs)
        self.lines.append("")
        self.is_in_time_loop = True
        with self.block("for t = 1:steps", "end"):
            self.write(program.layers)
        self.is_in_time_loop = False
        self.write(program.outputs)
        final = _stacked(f"{layer.result.identifier(1)}(:, steps + 1:end)" for layer in layers)
        self.lines += ["", "xf = inputs(:, steps + 1:end);", f"af = {final};"]

    def _history(self, name: str, states: str, place: int, sections: list[Section], delay: int) -> None:
        rows = total_size(sections)
        self.lines += ["", f"{name} = zeros({rows}, {delay} + steps);"]
        with self.block(f"if nargin >= {place} && ~isempty({states})", "end"):
            self.lines += [
                f"assert(isequal(size({states}), [{rows}, {delay}]), '{states} must be {rows}x{delay}.');",
                f"{name}(:, 1:{delay}) = {states};",
            ]

    def _split(self, template: str, letter: str, sections: list[Section]) -> None:
        self.lines += [f"{letter}_{each.position + 1} = {template.format(span)};" for each, span in _spans(sections)]

    def number(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return repr(value).removesuffix(".0").replace("inf", "Inf").replace("nan", "NaN")

    def _array(self, array: Array) -> str:
        if array.dtype.kind in "iu":  # an index of rows
            array = array + 1
        separator = "; " if array.ndim == 2 and array.shape[1] == 1 else ", "
        rows = [f"{separator}...\n    ".join(map(separator.join, row)) for row in number_lines(array, self.number)]
        text = ";\n    ".join(rows)
        return f"[ ...\n    {text}]" if "\n" in text else f"[{text}]"

    def read(self, node: Node, symbol: Symbol) -> Expression:
        name = symbol.identifier(1)
        if node.is_constant or not self.program.has_delays or symbol.name not in ("p", "a"):
            return Expression(name)
        past = self.program.input_delay if symbol.name == "p" else self.program.layer_delay
        if not self.is_in_time_loop:
            return Expression(f"{name}(:, {past + 1}:end)")
        columns = [past - delay for delay in symbol.delays]
        if len(columns) > 1:
            return self.store(node, f"reshape({name}(:, t + {columns}), {node.rows}, 1)")
        return Expression(_column(name, columns[0]))

    def assign(self, statement: Statement, text: str) -> None:
        if statement.formula.is_constant and not self.is_in_time_loop:  # a layer that has only a bias
            text = f"repmat({text}, 1, steps)"
        target = statement.target.identifier(1)
        if self.is_in_time_loop and statement.target.name == "a":
            target = _column(target, self.program.layer_delay)
        self.lines.append(f"{target} = {text};")

    def store(self, node: Node, text: str) -> Expression:
        name = self.temporary()
        self.lines.append(f"{name} = {text};")
        return Expression(name)

    def call(self, node: Node) -> Expression:
        operands, last = self.operands(node), node.arguments[-1]
        if node.function is np.vstack:
            return Expression(_stacked(operand.text for operand in operands))
        if node.function is np.power and last.is_number and float(last.example).is_integer():
            return self.spell(infix(".^", POWER), operands)
        if node.function is np.take and not operands[0].text.isidentifier():  # MATLAB indexes only variables
            self.expressions[node.arguments[0]] = self.store(node.arguments[0], operands[0].text)
        return super().call(node)

    def by_neuron(self, node: Node, formula: Formula) -> Expression:
        W, P = self.operands(node)
        result = self.store(node, f"zeros({node.rows}, size({P.text}, 2))")
        w = Expression(f"transpose({W.text}(neuron, :))")
        self.expressions.update(zip(formula.parameters, [w, P], strict=True))
        with self.block(f"for neuron = 1:{node.rows}", "end"):
            text = self.expression(formula.result).text
            self.lines.append(f"{result.text}(neuron, :) = {text};")
        return result


def _column(history: str, offset: int) -> str:
    return f"{history}(:, t + {offset})" if offset else f"{history}(:, t)"


def _spans(sections: list[Section]) -> Iterator[tuple[Section, str]]:
    """Each section with its rows among those of all, such as "3:5"."""
    end = 0
    for section in sections:
        start, end = end + 1, end + section.size
        yield section, f"{start}:{end}" if end > start else str(start)


def _stacked(parts: Iterator[str]) -> str:
    texts = list(parts)
    return texts[0] if len(texts) == 1 else f"[{'; '.join(texts)}]"


def _words_of_code(code: str) -> set[str]:
    return words_in(re.sub(r"%.*|'.*'", "", code))
