"""A trainer's docstring, with each parameter's default and explanation."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any

from nnbox.base.registry import parameters_of
from nnbox.optim.problem import TRAINERS, loop_parameters


def _split_at_args(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """A function's docstring without its "Args:" section, and that section's explanations by parameter."""
    docstring = inspect.getdoc(function) or ""
    section = re.search(r"^Args:\n((?: .*\n?)+)\n?", docstring, re.MULTILINE)
    if not section:
        return docstring, {}
    entries = (entry.partition(":") for entry in re.split(r"\n(?=\S)", textwrap.dedent(section[1])))
    explanations = {
        name.strip().rstrip("_"): " ".join(text.split()) for names, _, text in entries for name in names.split(",")
    }
    return docstring.replace(section[0], "").strip(), explanations


def trainer_help(name: str, usage: str) -> str:
    """The trainer's own docstring, how to call it, and each of its parameters with its default."""
    trainer = TRAINERS[name]
    description, own = _split_at_args(trainer.run)
    explanations = _split_at_args(loop_parameters)[1] | own
    lines = []
    for key, parameter in (parameters_of(trainer.run) | trainer.parameters).items():
        line = f"{key}={parameter.default!r}: {explanations.get(key, '')}"
        lines.append(textwrap.fill(line, 100, initial_indent=" " * 4, subsequent_indent=" " * 8))
    listed = "\n".join(lines)
    return f"{description}\n\n" + inspect.cleandoc(usage).replace("{name}", name).replace("{parameters}", listed)
