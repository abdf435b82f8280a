"""A network as a Python module that needs only numpy."""

import ast
import builtins
import inspect
import keyword
import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from nnbox.api.network import Network
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError, counted
from nnbox.export import python_runtime
from nnbox.export.printing import (
    ATOM,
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
)
from nnbox.export.program import Section, Statement, Symbol, program_of, transposed_product
from nnbox.jit.tracing import Formula, Node

_SPELLINGS = OPERATORS | {
    np.matmul: infix("@", PRODUCT),
    transposed_product: Spelling("#1.T @ #2", PRODUCT, (ATOM, POWER)),
    np.power: infix("**", POWER),
    np.bitwise_and: infix("&", LOGIC),
    np.bitwise_or: infix("|", LOGIC),
    np.invert: prefix("~"),
    np.take: Spelling("#1[#2]", ATOM, (ATOM, LOGIC)),
}
_HELPERS = {name: value for name, value in vars(python_runtime).items() if inspect.isfunction(value)}

_ABOUT_DATA = """The network's outputs for inputs x, with the input and output processing included.

x is a matrix with one sample per column. A flat array is one sample where it has the input's size, and
otherwise one row. Several inputs are a list of matrices, or one matrix with their rows stacked.
A sequence is a numpy array (rows, time steps, series) in place of each matrix: for one series m with a
column for each time step, pass m[:, :, None]. The outputs come back in the form that x has.
"""
_ABOUT_STATES = """
xi and ai are the initial states, and default to zeros: a list with an array (rows, time steps, series) for
each input and for each layer, oldest step first. xi has {} and is in the units of x.
ai has {} and holds activations, before any output processing. With states=True the result
is (y, xf, af), whose final states continue the run.
"""
_ABOUT_NO_INPUTS = """
This network has no inputs. For 50 time steps, x is np.zeros((0, 50, 1)).
"""


def python_module(net: Network, name: str) -> str:
    """The text of a module that defines the function `name`."""
    program = program_of(net)
    is_plain = name.isidentifier() and name[0] != "_" and unicodedata.normalize("NFKC", name) == name
    if not is_plain or keyword.iskeyword(name):
        raise NNBoxError(
            f"The file's name is also the function's, and {name!r} cannot name a function. Start with a letter, "
            "go on with letters, digits and underscores, and avoid Python's keywords, as in 'my_network.py'."
        )
    if name in (*sys.stdlib_module_names, "numpy", "nnbox"):
        raise NNBoxError(f"A file {name}.py would clash with the module {name!r}. Call it {name}_net.py, for example.")
    return _PythonPrinter(program).module(name)


class _PythonPrinter(Printer):
    """With delays, x, p and a are histories (rows, time steps, series), and only the layers go step by step."""

    spellings, comment = _SPELLINGS, "#"
    is_in_time_loop = False

    def module(self, name: str) -> str:
        program = self.program
        sizes: dict[str, list[Any]] = {"INPUT_SIZES": [port.size for port in program.inputs]}
        for constant, ports in ("INPUT_NAMES", program.inputs), ("OUTPUT_NAMES", program.outputs):
            if ports and all(port.columns for port in ports):
                sizes[constant] = [name for port in ports for name in port.row_names]
        parameters = "x, xi=None, ai=None, *, states=False" if program.has_delays else "x"
        self.lines.append('@np.errstate(all="ignore")')
        with self.block(f"def {name}({parameters}):"):
            self.lines += f'"""{self._docstring()}"""'.splitlines()
            if program.has_delays:
                sizes["LAYER_SIZES"] = [layer.size for layer in program.layers_by_number]
                self._dynamic_body()
            else:
                self._static_body()
        code = "\n\n\n".join(_with_helpers("\n".join(self.lines)))
        constants = {symbol.identifier(): self._array(value) for symbol, value in program.constants.items()}
        if name in _names_in(code) & {"np", *vars(builtins), *sizes, *constants}:
            raise NNBoxError(f"The generated module needs the name {name!r} itself. Call it {name}_net.py instead.")
        header = [
            '"""A neural network, written out by nnbox.genFunction. It needs only numpy."""\n',
            f"# Network: {program.name!r}\n",
            "import numpy as np\n",
            *(f"{label} = {value}" for label, value in sizes.items()),
        ]
        values = ["# Weights and biases, each row by row, and the settings of the processing."]
        values += [f"{label} = {value}" for label, value in constants.items()]
        return "\n\n\n".join(["\n".join(header), code, "\n\n".join(values)]) + "\n"

    def _docstring(self) -> str:
        program, text = self.program, _ABOUT_DATA
        if program.has_delays:
            text += _ABOUT_STATES.format(*(counted(d, "time step") for d in (program.input_delay, program.layer_delay)))
        return text if program.inputs else text + _ABOUT_NO_INPUTS

    def _static_body(self) -> None:
        self.lines += [
            'signal = _read(x, INPUT_SIZES, "x")',
            "_, steps, samples = signal.shape",
            f"{_listed('x', self.program.inputs)} = _split(_columns(signal), INPUT_SIZES)",
        ]
        self.write(self.program.sections)
        self.lines += ["", f"return _in_form_of(x, INPUT_SIZES, {_listed('y', self.program.outputs)}, steps, samples)"]

    def _dynamic_body(self) -> None:
        program = self.program
        x, a, y = _listed("x", program.inputs), _listed("a", program.layers), _listed("y", program.outputs)
        delays = [program.input_delay, program.layer_delay]
        self.lines.append(f"{x}, {a}, steps, series = _histories(x, xi, ai, INPUT_SIZES, LAYER_SIZES, {delays})")
        for port in program.inputs:
            self.write([port])
            p = port.result.identifier()
            self.lines.append(f"{p} = {p}.reshape(len({p}), *x_{port.position}.shape[1:])")
        self.lines.append("")
        self.is_in_time_loop = True
        with self.block("for t in range(steps):"):
            self.write(program.layers)
        self.is_in_time_loop = False
        self.write(program.outputs)
        self.lines += [
            "",
            f"y = _in_form_of(x, INPUT_SIZES, {y}, steps, series)",
            "if states:",
            f"    return y, _final(x, {x}, steps, {delays[0]}), _final(x, {a}, steps, {delays[1]})",
            "return y",
        ]

    def number(self, value: Any) -> str:
        return re.sub(r"inf|nan", r"np.\g<0>", repr(value))

    def _array(self, array: Array) -> str:
        """A matrix is a table in a string, which loads far faster than nested lists."""
        if array.ndim < 2:
            return textwrap.fill(f"np.array({array.tolist()}, int)", 100, subsequent_indent="    ")
        rows = number_lines(array.astype(float), lambda value: f"{value!r:>24}")
        lines = ["    " + " ".join(line) for row in rows for line in row]
        text = "\n".join([f'_matrix({len(array)}, {array.shape[1]}, """', *lines, '""")'])
        return f"{text}.astype(bool)" if array.dtype == bool else text

    def read(self, node: Node, symbol: Symbol) -> Expression:
        name, delays = symbol.identifier(), list(symbol.delays)
        if node.is_constant or not self.program.has_delays or symbol.name not in ("x", "p", "a"):
            return Expression(name)
        if not self.is_in_time_loop:
            return Expression(f"_columns({name})" if symbol.name == "x" else f"_columns({name}[:, :steps])")
        if len(delays) > 1:
            return self.store(node, f"_delayed({name}, t, {delays})")
        return Expression(f"{name}[:, t - {delays[0]}]" if delays[0] else f"{name}[:, t]")

    def assign(self, statement: Statement, text: str) -> None:
        target = statement.target.identifier()
        if statement.formula.is_constant:  # a layer that has only a bias
            text = f"np.repeat({text}, {'series' if self.program.has_delays else 'steps * samples'}, axis=1)"
        if self.is_in_time_loop and statement.target.name == "a":
            target += "[:, t]"
        self.lines.append(f"{target} = {text}")

    def store(self, node: Node, text: str) -> Expression:
        name = self.temporary()
        self.lines.append(f"{name} = {text}")
        return Expression(name)

    def call(self, node: Node) -> Expression:
        if node.function in self.spellings:
            return super().call(node)
        operands = ", ".join(operand.text for operand in self.operands(node))
        if node.function is np.vstack:
            operands = f"[{operands}]"
        options = "".join(f", {key}={value}" for key, value in node.options.items())
        return Expression(f"np.{node.function.__name__}({operands}{options})")

    def by_neuron(self, node: Node, formula: Formula) -> Expression:
        W, P = self.operands(node)
        result = self.store(node, f"np.empty(({node.rows}, {self.bracketed(P, ATOM)}.shape[1]))")
        self.expressions.update(zip(formula.parameters, [Expression("w"), P], strict=True))
        with self.block(f"for neuron, w in enumerate({W.text}[:, :, None]):"):
            text = self.expression(formula.result).text
            self.lines.append(f"{result.text}[neuron] = {text}")
        return result


def _listed(letter: str, sections: list[Section]) -> str:
    return "[" + ", ".join(f"{letter}_{k}" for k in range(len(sections))) + "]"


def _names_in(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _source_of(function: Callable[..., Any]) -> str:
    """The source of a function whose `def` takes one line, without the annotations."""
    body = inspect.getsource(function).partition("\n")[2].rstrip()
    return f"def {function.__name__}({', '.join(inspect.signature(function).parameters)}):\n{body}"


def _with_helpers(function: str) -> list[str]:
    """This function, then the helpers that it calls, directly or not."""
    needed, waiting = {"_matrix"}, [function]
    while waiting:
        called = _names_in(waiting.pop()) & _HELPERS.keys()
        waiting += [_source_of(_HELPERS[name]) for name in called - needed]
        needed |= called
    return [function, *(_source_of(helper) for name, helper in _HELPERS.items() if name in needed)]
