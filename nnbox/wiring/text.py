"""The text of the equations: its lines as syntax trees, and errors that point into it. Nothing is evaluated."""

import ast
import re

from nnbox.base.errors import NNBoxError

LONGEST_TEXT = 20_000  # characters
DEEPEST = 100  # levels of brackets and operators in one line
_AT_TIME_T = re.compile(r"((?:^|; *)\w+)(\(\s*t\s*\))(?=\s*=)", re.MULTILINE)  # as in h(t) = ...


class Equations:
    """`lines` has the right side of each equation, and `targets` its left side, both by name."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise NNBoxError(f'wire takes its equations as text, such as "y = W @ x + b", not a {type(text).__name__}.')
        if len(text) > LONGEST_TEXT:
            raise NNBoxError(f"The equations have {len(text):,} characters, and wire reads up to {LONGEST_TEXT:,}.")
        self._rows = [row.strip() for row in text.splitlines()]
        self.lines: dict[str, ast.expr] = {}
        self.targets: dict[str, ast.expr] = {}
        for statement in self._parsed():
            match statement:
                case ast.Assign([ast.Name(name) as target], value):
                    if name in self.lines:
                        raise self.error(target, f"{name} is defined twice.", "Give each equation a name of its own.")
                    self._check_depth(value)
                    self.lines[name], self.targets[name] = value, target
                case _:
                    raise self.error(statement, "This is no equation.", "Write one name, then =, as in y = W @ x + b.")
        if not self.lines:
            raise NNBoxError('There is no equation. Write one for each layer, such as "y = W @ x + b".')

    def _parsed(self) -> list[ast.stmt]:
        source = _AT_TIME_T.sub(lambda found: found[1] + " " * len(found[2]), "\n".join(self._rows))
        try:
            return ast.parse(source).body
        except SyntaxError as error:
            row, column = min(error.lineno or 1, len(self._rows)), max((error.offset or 1) - 1, 0)
            fix = "Write every operator, as in W @ x or 2 * h, and use no word of Python, such as lambda, as a name."
            raise self._pointing(row, column, 1, f"This cannot be read ({error.msg}).", fix, "syntax") from None
        except (RecursionError, MemoryError, ValueError):
            raise NNBoxError("The equations are nested too deeply to read. Split them into shorter lines.") from None

    def _check_depth(self, line: ast.expr) -> None:
        level: list[ast.AST] = [line]
        for _ in range(DEEPEST):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise self.error(line, f"This line is nested over {DEEPEST} levels deep.", "Split it into shorter lines.")

    def error(self, place: ast.expr | ast.stmt, cause: str, fix: str, kind: str = "syntax") -> NNBoxError:
        """An error that shows the line, with the place marked."""
        row = self._rows[place.lineno - 1].encode()  # ast counts columns in bytes
        end = place.end_col_offset if place.end_lineno == place.lineno else len(row)
        start, stop = (len(row[:offset].decode(errors="ignore")) for offset in (place.col_offset, end))
        return self._pointing(place.lineno, start, stop - start, cause, fix, kind)

    def _pointing(self, row: int, start: int, width: int, cause: str, fix: str, kind: str) -> NNBoxError:
        first = max(start - 60, 0)  # of a long line, only the part around the place is shown
        shown = self._rows[row - 1].replace("\t", " ")[first : first + 120]
        marks = (" " * (start - first) + "^" * max(width, 1))[:120]
        number = row - next(k for k, each in enumerate(self._rows) if each)
        return NNBoxError(f"{cause} In line {number}:\n\n    {shown}\n    {marks}\n", fix, kind)
