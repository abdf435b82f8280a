"""An MkDocs hook that fills docs/reference.md from the docstrings of the public names."""

import inspect
import itertools
import re

import nnbox as nn
import nnbox.estimators

SECTIONS = {
    "api.core": "The network",
    "api.verbs": "The network",
    "presets": "Standard networks",
    "api.starts": "Training",
    "training": "Training",
    "optim": "Training",
    "api.series": "Time series",
    "api.loops": "Time series",
    "cells": "Shaping data",
    "api.nndata": "Shaping data",
    "api.encoding": "Shaping data",
    "stream": "Random numbers",
    "datasets": "Data sets and readers",
    "pixels": "Data sets and readers",
    "analysis": "Analysis and plots",
    "plots": "Analysis and plots",
    "storage": "Files, exports and the app",
    "io": "Files, exports and the app",
    "estimators": "Files, exports and the app",
    "apps": "Files, exports and the app",
    "registry": "Functions by name",
    "functions": "Functions by name",
    "api.standalone": "Functions by name",
    "errors": "Errors",
}


def section_of(member):
    return next(title for module, title in SECTIONS.items() if member.__module__.startswith(f"nnbox.{module}"))


def call_of(name, member):
    if inspect.isclass(member) and issubclass(member, Exception):
        return name
    signature = inspect.signature(member)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return name + str(signature.replace(parameters=plain, return_annotation=signature.empty))


def as_markdown(docstring):
    """Fence the examples, and turn an `Args:` block into a list."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Args:"):
            paragraph = re.sub(r"^ {4}(\*{0,2}\w+):", r"- `\1`:", paragraph.removeprefix("Args:\n"), flags=re.MULTILINE)
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def entry(name, member, level=3):
    text = f"{'#' * level} {name}\n\n```py\n{call_of(name, member)}\n```\n\n{as_markdown(inspect.getdoc(member))}\n"
    if member is nn.Network:
        methods = [method for method, value in vars(member).items() if callable(value) and not method.startswith("_")]
        text += "".join("\n" + entry(f"net.{method}", getattr(member, method), 4) for method in [*methods, "copy"])
    return text


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "reference.md":
        return markdown
    members = {name: getattr(nn, name) for name in sorted(nn.__all__, key=str.lower)}
    members |= {
        f"estimators.{name}": getattr(nnbox.estimators, name) for name in ("NetworkClassifier", "NetworkRegressor")
    }
    order = list(SECTIONS.values())
    ordered = sorted(members.items(), key=lambda item: order.index(section_of(item[1])))
    for title, group in itertools.groupby(ordered, key=lambda item: section_of(item[1])):
        markdown += f"\n## {title}\n\n" + "\n".join(entry(*item) for item in group)
    return markdown
