"""The look of a network's equations as plain text."""

import textwrap
from collections.abc import Sequence

import numpy as np

from nnbox.base.errors import dims
from nnbox.export.notation import Notation
from nnbox.export.printing import (
    ATOM,
    COMPARISON,
    LOGIC,
    OPERATORS,
    POWER,
    PRODUCT,
    SUM,
    Expression,
    Spelling,
    infix,
)
from nnbox.export.program import Symbol, transposed_product
from nnbox.export.worked import derivative
from nnbox.jit.tracing import Formula, Node


class PlainText(Notation):
    """As in Python, @ is the matrix product, and all other arithmetic goes element by element."""

    spellings = OPERATORS | {
        np.matmul: infix("@", PRODUCT),
        transposed_product: Spelling("#1.T @ #2", PRODUCT, (ATOM, POWER)),
        np.transpose: Spelling("#1.T", ATOM, (ATOM,)),
        derivative: Spelling("d#1/d#2", POWER),
        np.power: Spelling("#1^#2", POWER, (ATOM, ATOM)),
        np.square: Spelling("#1^2", POWER, (ATOM,)),
        np.expm1: Spelling("exp(#1) - 1", SUM),
        np.equal: Spelling("(#1 == #2)", ATOM, (SUM, SUM)),
        np.log1p: Spelling("log(1 + #1)", ATOM, (PRODUCT,)),
        np.take: Spelling("#1[#2]", ATOM, (ATOM, LOGIC)),
        np.where: Spelling("#2 if #1 else #3", LOGIC, (COMPARISON,) * 3),
        np.logical_and: infix("and", LOGIC),
        np.logical_or: infix("or", LOGIC),
        np.logical_not: Spelling("not #1", LOGIC, (ATOM,)),
    }

    def heading(self, title: str, name: str | None, details: Sequence[str]) -> None:
        self.lines.append(title if name is None else f"{title}: {', '.join([repr(name), *details])}")

    def equation(self, left: str, right: Sequence[str]) -> None:
        lines = [line for text in right for line in text.split("\n")]
        if self.example:
            wrapper = textwrap.TextWrapper(100, subsequent_indent=" ", break_on_hyphens=False)
            lines = [part for line in lines for part in wrapper.wrap(line)]
        self.lines += [f"  {left} = {lines[0]}", *(" " * (len(left) + 5) + line for line in lines[1:])]

    def continued(self, left: str, right: str) -> None:
        self.equation(" " * len(left), [right])

    def literal(self, cells: list[list[str | None]], is_result: bool) -> str:
        rows = [[cell or "..." for cell in row] for row in cells]
        if is_result and len(rows) > 1 and len(rows[0]) > 1:
            width = max(len(cell) for row in rows for cell in row)
            return "[" + ";\n ".join(", ".join(cell.rjust(width) for cell in row) for row in rows) + "]"
        return self.stacked([", ".join(row) for row in rows])

    def matrix(self, symbol: Symbol, cells: list[list[str]]) -> None:
        shape, width = dims((len(cells), len(cells[0]))), max(len(cell) for row in cells for cell in row)
        self.lines.append(f"  {self.symbol(symbol)}, {shape}")
        count = 100 // (width + 2)
        for row in [[row[0] for row in cells]] if len(cells[0]) == 1 else cells:
            for k in range(0, len(row), count):
                self.lines.append(("    " if k else "  ") + "".join(c.rjust(width + 2) for c in row[k : k + count]))

    def numbered(self, symbol: Symbol) -> str:
        return symbol.label(self.origin) if symbol.indices else symbol.name

    def named(self, name: str) -> str:
        return name if name.isidentifier() else repr(name)

    def applied(self, function: str, arguments: Sequence[str], is_reverse: bool = False) -> str:
        return f"{function}{'.reverse' if is_reverse else ''}({', '.join(arguments)})"

    def stacked(self, parts: Sequence[str | None]) -> str:
        return f"[{'; '.join(part or '...' for part in parts)}]"

    def by_neuron(self, node: Node, formula: Formula) -> Expression:
        return Expression(
            f"[{self.for_each_neuron(node, formula, 'w')} for each row w of {self.operands(node)[0].text}]"
        )
