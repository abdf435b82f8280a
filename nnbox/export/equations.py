"""`equations`: a network in mathematical notation, as plain text and as LaTeX."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnbox.analysis.sample import follow_sample
from nnbox.api.network import Network
from nnbox.base.arguments import switch, whole
from nnbox.export.latex import Latex
from nnbox.export.own_names import own_names
from nnbox.export.plain_text import PlainText
from nnbox.export.program import outline_of
from nnbox.export.worked import WorkedExample
from nnbox.model.compilation import compile_network
from nnbox.model.properties import network_of
from nnbox.model.structure import ports_of

_MOST_LATEX_IN_A_NOTEBOOK = 50_000  # characters; a browser takes minutes over much more


@dataclass(frozen=True, repr=False)
class Equations:
    """A network's equations. They print as `text`, and a notebook typesets them.

    `latex` is an `align*` environment for a report, and needs the package amsmath.
    """

    text: str
    latex: str

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str | None:
        if len(self.latex) > _MOST_LATEX_IN_A_NOTEBOOK:
            return None
        body = "\n".join(self.latex.splitlines()[1:-1])
        return rf"$\displaystyle \begin{{aligned}} {body} \end{{aligned}}$"


def equations(
    net: Network, *, x: Any = None, t: Any = None, values: bool = False, origin: int = 0, digits: int = 6
) -> Equations:
    """The network's equations, layer by layer, with the scaling of its inputs and outputs.

    They show as plain text at a prompt and typeset in a notebook, and `.latex` is for a report. `values=True` adds
    the weights and settings, to `digits` significant digits. `origin=1` numbers from 1, as MATLAB and textbooks do.
    Weights that have names go by them, and a network from `wire` reads like its text.

    `x` is one sample for a network with no delays, and each equation is then worked in numbers. With its target `t`,
    backpropagation follows in Hagan's notation: the error, each layer's sensitivities `s`, and the gradient.

    >>> nn.equations(nn.newlin([[0, 1], [0, 1]], 1))
    Input 0: 'Input', 2 values
      p[0] = x[0]
    Layer 0: 'Layer', 1 neuron
      n[0] = IW[0, 0] @ p[0] + b[0]
      a[0] = purelin(n[0]) = n[0]
    Output 0: 'Output', 1 value
      y[0] = a[0]
    >>> net = nn.setwb(nn.newlin([[0, 5]], 1), [0, 1])
    >>> print(*nn.equations(net, x=2, t=5).text.splitlines()[-5:], sep="\\n")
    Gradient of layer 0
      dF/dIW[0, 0] = s[0] @ p[0].T
                   = [-6] @ [2].T
                   = -12
      dF/db[0] = s[0] = -6
    """
    net, values = network_of(net), switch(values, "values")
    origin, digits = whole(origin, "origin", high=1), whole(digits, "digits", low=1, high=17)
    if values:
        compile_network(net)  # which names any size that is still 0
    sample, program = follow_sample(net, x, t, "equations"), outline_of(net)
    with np.errstate(all="ignore"):
        example = WorkedExample(net, program, sample) if sample else None
    unfitted = [[] if port.is_fitted else port.processFcns for port in ports_of(net)]
    notes = {
        port.result: f"{' and '.join(names)} not fitted yet"
        for port, names in zip(program.inputs + program.outputs, unfitted, strict=True)
        if names
    }
    text, latex = (
        notation(program, own_names(net), example, origin, digits).document(values, notes)
        for notation in (PlainText, Latex)
    )
    return Equations(text, latex)
