"""Conjugate gradient and quasi-Newton methods: each is a rule for the next direction, on one line search loop."""

import inspect
from collections.abc import Callable, Generator
from functools import wraps
from itertools import count
from typing import Annotated, Any, NamedTuple

import numpy as np

from nnbox.arguments import Array
from nnbox.optim.linesearch import SEARCH, Line, Tuning
from nnbox.optim.problem import Minimiser, Problem, Step, Steps, trainer
from nnbox.registry import Fraction, Positive


class Move(NamedTuple):
    """What the last line search did."""

    s: Array  # the change of the weights
    y: Array  # the change of the gradient
    g: Array  # the new gradient


# A rule starts from a gradient, and is sent each move. It yields directions, the first of them -g.
Directions = Generator[Array, Move, None]


def _search_along(
    rule: Callable[[Array], Directions],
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
    tuning = Tuning(scale_tol, alpha, beta, delta, gama, low_lim, up_lim, max_step, min_step, bmax)
    perf, g = problem.gradient(w)
    yield Step(w, perf, g, {"a": 0.0})
    fall = 0.0
    while True:  # each round starts afresh from steepest descent
        directions = rule(g)
        p = next(directions)
        for moves in count():
            if not -np.inf < p @ g < 0 and moves:
                break
            line = Line(problem, w, p, perf, g, tuning)
            if has_length and (moves or searchFcn == "srchbac"):
                guess = 1.0
            else:  # expect the same fall as last time (Nocedal and Wright, 3.60)
                guess = min(2.02 * fall / -line.start.slope, bmax * line.unit) if fall else delta * line.unit
            point = SEARCH[searchFcn].run(line, guess)
            fall = perf - point.perf
            if not point.a and moves:
                break
            move = Move(point.a * p, point.g - g, point.g)
            w, perf, g = w + move.s, point.perf, point.g
            yield Step(w, perf, g, {"a": point.a}, "" if point.a else "Minimum step size reached.")
            try:
                p = directions.send(move)
            except StopIteration:
                break


def _line_trainer(search: str, **options: Any) -> Callable[[Callable[[Array], Directions]], Minimiser]:
    """Make a training function of a rule, with all the parameters of the line search."""

    def define(rule: Callable[[Array], Directions]) -> Minimiser:
        @wraps(rule)
        def minimise(problem: Problem, w: Array, searchFcn: str = search, **tuning: Any) -> Steps:
            return _search_along(rule, search == "srchbac", problem, w, searchFcn=searchFcn, **tuning)

        arguments = dict(inspect.signature(_search_along).parameters)
        arguments["searchFcn"] = arguments["searchFcn"].replace(default=search)
        minimise.__dict__["__signature__"] = inspect.Signature(list(arguments.values())[2:])
        return trainer(**options)(minimise)

    return define


def _conjugate(g: Array, numerator: Callable[[Move], Any]) -> Directions:
    p = -g
    for _ in range(len(g)):  # after as many steps as there are weights, conjugacy is used up
        move = yield p
        p, g = -move.g + numerator(move) / (g @ g) * p, move.g


@_line_trainer("srchcha", min_grad=1e-10)
def traincgf(g: Array) -> Directions:
    """Conjugate gradients with the update of Fletcher and Reeves."""
    return _conjugate(g, lambda move: move.g @ move.g)


@_line_trainer("srchcha", min_grad=1e-10)
def traincgp(g: Array) -> Directions:
    """Conjugate gradients with the update of Polak and Ribière."""
    return _conjugate(g, lambda move: move.y @ move.g)


@_line_trainer("srchcha", min_grad=1e-10)
def traincgb(g: Array) -> Directions:
    """Conjugate gradients with the restarts of Powell and Beale."""
    move = restart = yield -g
    since_restart = 0
    while True:
        s, y, g = move
        p = -g + (g @ y) / (s @ y) * s
        three_terms = p + (g @ restart.y) / (restart.s @ restart.y) * restart.s
        orthogonal = abs((g - y) @ g) < 0.2 * (g @ g)
        if 0 < since_restart < len(g) and orthogonal and 0.8 <= -(three_terms @ g) / (g @ g) <= 1.2:
            p, since_restart = three_terms, since_restart + 1
        else:
            restart, since_restart = move, 1
        move = yield p


def _curves_upward(move: Move) -> bool:
    return bool(move.s @ move.y > 1e-10 * np.linalg.norm(move.s) * np.linalg.norm(move.y))


@_line_trainer("srchbac", matrices=2, min_grad=1e-6)
def trainbfg(g: Array) -> Directions:
    """The BFGS quasi-Newton method, which builds up the inverse Hessian from gradients."""
    inverse = np.eye(len(g))
    while True:
        s, y, g = move = yield -inverse @ g
        if _curves_upward(move):
            rho, Hy = 1 / (s @ y), inverse @ y
            half = (rho + rho**2 * (y @ Hy)) / 2 * s - rho * Hy
            inverse += np.column_stack([s, half]) @ np.vstack([half, s])
        else:  # no curvature was seen, so the steps are too timid
            inverse *= 2


@_line_trainer("srchbac", min_grad=1e-10)
def trainoss(g: Array) -> Directions:
    """The one-step secant method: BFGS that remembers only its last step (Battiti, 1992)."""
    p = -g
    while True:
        s, y, g = move = yield p
        if _curves_upward(move):
            B = (s @ g) / (s @ y)
            A = -(1 + (y @ y) / (s @ y)) * B + (y @ g) / (s @ y)
            p = -g + A * s + B * y
        else:  # no curvature was seen, so go downhill twice as far
            p = -g * (2 * np.linalg.norm(s) / np.linalg.norm(g))
