"""What a minimiser asks of its problem, what it yields, and how it becomes a training function."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import MappingProxyType
from typing import Annotated, Any, Literal, NamedTuple, Protocol, overload

from nnbox.base import arguments
from nnbox.base.arguments import Array
from nnbox.base.errors import NNBoxError
from nnbox.base.registry import Function, NonNegative, Parameter, Registry, parameters_of


class Problem(Protocol):
    # The size of the loss relative to that for targets in [-1, 1]. It is 1 for all ordinary units.
    loss_scale: float
    # Empty in a new run. A resumed one finds the `epoch`, `states` and `memory` of the Step that it goes on from.
    memory: Mapping[str, Any]

    def value(self, w: Array) -> float:
        """The performance at w."""

    def gradient(self, w: Array) -> tuple[float, Array]:
        """The performance and its gradient."""


class LeastSquares(Problem, Protocol):
    """A performance of `scale * e'e`, for `errors` errors e with Jacobian J."""

    errors: int
    scale: float

    def normal_equations(self, w: Array) -> tuple[float, Array, Array]:
        """The performance, `scale * J'J` and `scale * J'e`, which is minus half the gradient."""


class Batches(Problem, Protocol):
    """A mean over `items` items, which can be taken a few at a time."""

    items: int

    def batches(self, size: int, count: int | None = None, replace: bool = False) -> Iterator[Array]:
        """The indices of the next `count` items, or of all: shuffled or drawn with replacement, `size` at a time."""

    def estimate(self, w: Array) -> float:
        """The performance to start from. Where the items are many, some stand for all."""

    def batch_gradient(self, w: Array, batch: Array) -> tuple[float, Array]:
        """The performance of one batch, and its gradient."""

    def batch_update(self, w: Array, batch: Array, update: Callable[[slice, Array], Any]) -> float:
        """Return a batch's performance, and call `update(piece, g)` on each piece of its gradient, in any order."""

    def descend(self, w: Array, rate: float, size: int, count: int, replace: bool) -> float | None:
        """Step down each of `batches` in place, and return the items' total performance. None if they are too large."""

    def elementwise(self, formula: Callable[..., None], steps: int) -> Callable[..., None]:
        """The quickest way to run a formula that changes vectors in place, in a run of so many steps so far."""


class Step(NamedTuple):
    """The state of training at one epoch, as a training function yields it.

    >>> nn.Step(np.zeros(3), perf=0.5, gradient=np.ones(3), states={"lr": 0.1}).perf
    0.5
    """

    w: Array
    perf: float
    gradient: Array | None = None
    states: Mapping[str, float] = MappingProxyType({})  # more rows for the record, such as mu
    stop: str = ""  # why the minimiser cannot go on
    validate: bool = True  # False where the epoch is too short to be worth a pass over the validation set
    memory: Mapping[str, Any] = MappingProxyType({})  # numbers and arrays that a checkpoint keeps, such as momentum


Steps = Iterator[Step]


def _limit(value: Any, name: str) -> Any:
    """A count, or infinity for no limit."""
    return value if arguments.number(value, name) == float("inf") else arguments.whole(value, name)


def _interval(value: Any, name: str) -> Any:
    """A count, or MATLAB's NaN or Inf for never."""
    return value if value != value else _limit(value, name)


Limit = Annotated[int, _limit]
Growth = Annotated[float, partial(arguments.number, low=1)]


def loop_parameters(
    *,
    showWindow: bool = True,
    showCommandLine: bool = False,
    show: Annotated[int, _interval] = 25,
    epochs: Limit = 1000,
    time: NonNegative = float("inf"),
    goal: float = 0.0,
    min_grad: NonNegative = 0.0,
    max_fail: Limit = 6,
) -> None:
    """The parameters that the training loop reads, for every trainer.

    Args:
        showWindow: Whether to show the training window, or a progress bar where there is no screen.
        showCommandLine: Whether to print a line every `show` epochs.
        show: The number of epochs between printed lines.
        epochs: Stop after this many epochs.
        time: Stop after this many seconds.
        goal: Stop once the training performance is this low.
        min_grad: Stop once the gradient is this short.
        max_fail: Stop once validation has been worse than its best this many times; 0 turns that off.
    """


class Units(NamedTuple):
    """How a trainer's default parameters depend on the size of the targets.

    The defaults are used as they are while the targets' range lies between `narrowest` and `widest`. For other
    targets, `train` rescales those named in `powers`. A trainer whose step does not grow with the gradient needs none.
    """

    narrowest: float = 1.8
    widest: float = 50.0
    # Target rows are balanced once the widest has more than this many times the range of the narrowest.
    row_ratio: float = 2.0
    # Each default named here is multiplied by the loss scale to this power. {"lr": -1} lowers lr for large errors.
    powers: Mapping[str, int] = MappingProxyType({})
    # A network with no scaling is trained on scaled targets where they are larger than this.
    largest_unscaled: float = 15.0
    # If True, the default of the parameter `lr` is lowered when training diverges.
    has_fixed_rate: bool = False


# For a trainer whose step is the gradient times a parameter, which must be named `lr`.
FIXED_RATE = Units(widest=10, row_ratio=1.5, powers={"lr": -1}, has_fixed_rate=True)


@dataclass(frozen=True, eq=False)
class Trainer(Function):
    """A training function, and all that the training loop needs to know of its behaviour."""

    problem: type = Problem  # what its first argument must be: a Problem, a LeastSquares, Batches or RuleObjective
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of `loop_parameters`, not its own; None drops one
    units: Units = field(default_factory=Units)
    matrices: int = 0  # how many matrices of weights x weights it holds at once
    # When it returns its last weights, not those of its lowest performance.
    returns_last: Literal["never", "without validation", "always"] = "never"
    regularises: bool = False  # it chooses a weight penalty, which does the work of a validation set
    takes_targets: bool = True
    # For a trainer that follows the learning rules: how often they change the weights.
    update_per: Literal["epoch", "sample", "time step"] | None = None

    @property
    def needs_squares(self) -> bool:
        return self.problem is LeastSquares

    def epoch_seconds(self, weights: int, errors: int) -> float:
        """How long J'J and its solution take at most on a modest laptop, or 0 for a trainer that needs neither."""
        return (errors * weights**2 / 2 + weights**3 / 6) / 1e10 if self.needs_squares else 0.0

    def matrix_bytes(self, weights: int) -> int:
        """The memory that its matrices of weights x weights take."""
        return 8 * self.matrices * weights**2

    def is_too_slow(self, weights: int, errors: int) -> bool:
        """Whether a network with so many weights and target values is too large for it, in time or in memory."""
        return self.epoch_seconds(weights, errors) > 45 or self.matrix_bytes(weights) > 6e8

    def is_a_good_choice(self, weights: int, errors: int) -> bool:
        """Whether it is the one to pick unasked. Past 2,000 weights, conjugate gradients get there sooner."""
        return weights <= 2000 and not self.is_too_slow(weights, errors)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        shared = {
            name: Parameter(default, spec.check)
            for name, spec in parameters_of(loop_parameters).items()
            if (default := self.defaults.get(name, spec.default)) is not None
        }
        return shared | parameters_of(self.run)


TRAINERS = Registry[Trainer]("train", decorator="trainFunction")
Minimiser = Callable[..., Steps]


def trainer(problem: type = Problem, **behaviour: Any) -> Callable[[Minimiser], Minimiser]:
    """Register one of nnbox's own minimisers, with the fields of its `Trainer`. Users have `trainFunction`."""

    def define(minimiser: Minimiser) -> Minimiser:
        TRAINERS.add(Trainer(minimiser, problem, **behaviour))
        return minimiser

    return define


@overload
def trainFunction(minimiser: Minimiser, /) -> Minimiser: ...
@overload
def trainFunction(*, needs: Literal["gradient", "squares", "batches"]) -> Callable[[Minimiser], Minimiser]: ...
def trainFunction(minimiser: Minimiser | None = None, *, needs: str = "gradient") -> Any:
    """Define a training function: a generator that yields a `Step` at the start and after every epoch.

    `problem.value(w)` is the performance, and `problem.gradient(w)` the performance with its gradient.
    Keyword-only arguments become part of `trainParam`. Stopping, validation and the record come with `train`.

    With `needs="squares"`, `problem.normal_equations(w)` gives the performance, J'J and J'e. With `needs="batches"`,
    `problem.batches(size)` gives the shuffled batches of one pass, and `problem.batch_gradient(w, batch)` the
    performance and gradient of one of them.

    >>> @nn.trainFunction
    ... def trainsign(problem, w, *, lr=0.01):
    ...     while True:
    ...         perf, g = problem.gradient(w)
    ...         yield nn.Step(w, perf, g)
    ...         w = w - lr * np.sign(g)
    >>> nn.fitnet(5, "trainsign").trainParam.lr
    0.01
    """
    behaviour = _OWN_TRAINERS[arguments.choice(needs, "needs", tuple(_OWN_TRAINERS))]

    def define(minimiser: Minimiser) -> Minimiser:
        if not inspect.isgeneratorfunction(minimiser):
            raise NNBoxError("A training function must `yield nn.Step(w, perf, gradient)` once for each epoch.")
        return trainer(units=Units(0.1, math.inf), **behaviour)(minimiser)

    return define(minimiser) if minimiser else define


_OWN_TRAINERS: dict[str, dict[str, Any]] = {
    "gradient": {"defaults": {"min_grad": 1e-5}},
    "squares": {"problem": LeastSquares, "defaults": {"min_grad": 1e-7}, "matrices": 3},
    "batches": {"problem": Batches, "defaults": {"min_grad": None}, "returns_last": "without validation"},
}
