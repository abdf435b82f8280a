"""Conjugate gradient and quasi-Newton methods: each is a rule for the next direction, on one line search loop."""

import copy
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.registry import Fraction, Positive
from nnbox.optim.linesearch import SEARCH, Line, Tuning
from nnbox.optim.problem import Minimiser, Problem, Step, Steps, Units, trainer


class Move(NamedTuple):
    """What the last line search did."""

    p: Array  # its direction
    s: Array  # the change of the weights
    y: Array  # the change of the gradient
    g: Array  # the new gradient
    last_g: Array
    number: int  # of this move since the last restart from steepest descent, counted from 1


# A rule gives the next direction, or None to restart. It may keep values in the dict, which each restart empties.
Rule = Callable[[Move, dict[str, Any]], Array | None]


def _search_along(
    rule: Rule,
    has_length: bool,
    problem: Problem,
    w: Array,
    *,
    searchFcn: Annotated[str, SEARCH.name_of] = "srchcha",
    scale_tol: Positive = 20.0,
    alpha: Fraction = 0.001,
    beta: Fraction = 0.1,
    delta: Positive = 0.01,
    gama: Fraction = 0.1,
    low_lim: Fraction = 0.1,
    up_lim: Fraction = 0.5,
    max_step: Positive = 100.0,
    min_step: Positive = 1e-6,
    bmax: Positive = 26.0,
) -> Steps:
    """Search along the direction that a rule gives, again and again.

    Args:
        searchFcn: The line search. nn.listFunctions("search") lists them.
        scale_tol: An interval of delta / scale_tol is short enough.
        alpha: The share of the predicted fall that a step must achieve.
        beta: The share of the first slope that may remain at the end of a step.
        delta: The length of the first trial step.
        gama: How near to an end of its interval an interpolated trial may lie, as a share of it.
        low_lim: The least that backtracking keeps of a failed step.
        up_lim: The most that backtracking keeps of a failed step.
        max_step: The greatest length of a step.
        min_step: A search gives up on steps shorter than this.
        bmax: The greatest length of a first trial.
    """
    tuning = Tuning(scale_tol, alpha, beta, delta, gama, low_lim, up_lim, max_step, min_step, bmax)
    perf, g = problem.gradient(w)
    yield Step(w, perf, g, {"a": 0.0})
    p, moves, fall, kept = problem.memory.get("search", (None, 0, 0.0, {}))
    kept = copy.deepcopy(kept)
    while True:
        if p is None or not -np.inf < p @ g < 0:
            p, moves, kept = -g / problem.loss_scale, 0, {}
        line = Line(problem, w, p, perf, g, tuning)
        if has_length and (moves or searchFcn == "srchbac"):
            guess = 1.0
        else:  # expect the same fall as last time (Nocedal and Wright, 3.60)
            guess = min(2.02 * fall / -line.start.slope, bmax * line.unit) if fall else delta * line.unit
        point = SEARCH[searchFcn].run(line, guess)
        fall = perf - point.perf
        if not point.a:
            if not moves:
                yield Step(w, perf, g, {"a": 0.0}, "Minimum step size reached.")
            p = None
            continue
        moves += 1
        last_g, new_g = g / problem.loss_scale, point.g / problem.loss_scale
        move = Move(p, point.a * p, new_g - last_g, new_g, last_g, moves)
        w, perf, g, p = w + move.s, point.perf, point.g, rule(move, kept)
        yield Step(w, perf, g, {"a": point.a}, memory={"search": (p, moves, fall, kept)})


def _line_trainer(search: str, min_grad: float, **behaviour: Any) -> Callable[[Rule], Minimiser]:
    """Make a training function of a rule, with all the parameters of the line search."""

    def define(rule: Rule) -> Minimiser:
        @wraps(rule)
        def minimise(problem: Problem, w: Array, searchFcn: str = search, **tuning: Any) -> Steps:
            return _search_along(rule, search == "srchbac", problem, w, searchFcn=searchFcn, **tuning)

        minimise.__doc__ = f"{rule.__doc__}\n\n    Args:{str(_search_along.__doc__).partition('Args:')[2]}"
        arguments = dict(inspect.signature(_search_along).parameters)
        arguments["searchFcn"] = arguments["searchFcn"].replace(default=search)
        minimise.__dict__["__signature__"] = inspect.Signature(list(arguments.values())[2:])
        return trainer(defaults={"min_grad": min_grad}, **behaviour)(minimise)

    return define


# A line search that finds its own length is blind to the units, as long as the gradient stays above min_grad.
_ANY_LENGTH = Units(0.01, 1e6)
# The first quasi-Newton step is as long as the gradient, so these always measure it as for targets in [-1, 1].
_OWN_LENGTH = Units(2, 2)


def _conjugate(move: Move, numerator: Array) -> Array | None:
    if move.number == len(move.g):  # after as many steps as there are weights, conjugacy is used up
        return None
    return -move.g + numerator / (move.last_g @ move.last_g) * move.p


@_line_trainer("srchcha", min_grad=1e-10, units=_ANY_LENGTH)
def traincgf(move: Move, kept: dict[str, Any]) -> Array | None:
    """Conjugate gradients with the update of Fletcher and Reeves."""
    return _conjugate(move, move.g @ move.g)


@_line_trainer("srchcha", min_grad=1e-10, units=_ANY_LENGTH)
def traincgp(move: Move, kept: dict[str, Any]) -> Array | None:
    """Conjugate gradients with the update of Polak and Ribière."""
    return _conjugate(move, move.y @ move.g)


@_line_trainer("srchcha", min_grad=1e-10, units=_ANY_LENGTH)
def traincgb(move: Move, kept: dict[str, Any]) -> Array:
    """Conjugate gradients with the restarts of Powell and Beale."""
    s, y, g = move.s, move.y, move.g
    p = -g + (g @ y) / (s @ y) * s
    if kept and move.number - kept["number"] < len(g):
        three_terms = p + (g @ kept["y"]) / (kept["s"] @ kept["y"]) * kept["s"]
        is_orthogonal = abs((g - y) @ g) < 0.2 * (g @ g)
        if is_orthogonal and 0.8 * (g @ g) <= -(three_terms @ g) <= 1.2 * (g @ g):
            return three_terms
    kept.update(s=s, y=y, number=move.number)
    return p


def _curves_upward(move: Move) -> bool:
    return bool(move.s @ move.y > 1e-10 * np.linalg.norm(move.s) * np.linalg.norm(move.y))


@_line_trainer("srchbac", min_grad=1e-6, units=_OWN_LENGTH, matrices=2)
def trainbfg(move: Move, kept: dict[str, Any]) -> Array:
    """The BFGS quasi-Newton method, which builds up the inverse Hessian from gradients."""
    s, y, g = move.s, move.y, move.g
    if not kept:
        kept["inverse"] = np.eye(len(g))
    inverse = kept["inverse"]
    if _curves_upward(move):
        rho, Hy = 1 / (s @ y), inverse @ y
        half = (rho + rho**2 * (y @ Hy)) / 2 * s - rho * Hy
        inverse += np.column_stack([s, half]) @ np.vstack([half, s])
    else:  # no curvature was seen, so the steps are too timid
        inverse *= 2
    return -(inverse @ g)


@_line_trainer("srchbac", min_grad=1e-10, units=_OWN_LENGTH)
def trainoss(move: Move, kept: dict[str, Any]) -> Array:
    """The one-step secant method: BFGS that remembers only its last step (Battiti, 1992)."""
    s, y, g = move.s, move.y, move.g
    if not _curves_upward(move):  # no curvature was seen, so go downhill twice as far
        return -g * (2 * np.linalg.norm(s) / np.linalg.norm(g))
    B = (s @ g) / (s @ y)
    A = -(1 + (y @ y) / (s @ y)) * B + (y @ g) / (s @ y)
    return -g + A * s + B * y
