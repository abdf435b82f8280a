"""What the callables of all registered functions share: a name, a docstring, queries and checked parameters."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from nnbox.base.arguments import omitted
from nnbox.base.errors import NNBoxError
from nnbox.base.params import Params
from nnbox.base.registry import Registry
from nnbox.functions.learning import LEARN


def _with_queries(registry: Registry[Any], name: str, callable_: Callable[..., Any]) -> Any:
    """The callable, which also answers MATLAB's questions about its parameters, as in `learngd("pdefaults")`."""

    @wraps(callable_)
    def call(*arguments: Any, **named: Any) -> Any:
        match arguments:
            case [str("pdefaults" | "defaultParam")]:
                return Params(registry, name)
            case [str("pnames")]:
                return list(registry[name].parameters)
            case [str("needg")] if registry is LEARN:
                return bool({"gW", "gA"} & set(LEARN[name].reads))
        return callable_(*arguments, **named)

    return call


def published(registry: Registry[Any], name: str, example: str = "") -> Callable[[Any], Any]:
    """Give a callable its function's name and summary. In its docstring, {name} and {parameters} are filled in."""

    def publish(callable_: Any) -> Any:
        function = registry[name]
        listed = ", ".join(f"`{key}={spec.default!r}`" for key, spec in function.parameters.items()) or "none"
        usage = ((callable_.__doc__ or "") + example).replace("{name}", name).replace("{parameters}", listed)
        callable_.__name__ = callable_.__qualname__ = name
        callable_.__doc__ = f"{function.summary}\n\n" + "\n".join(line.strip() for line in usage.splitlines())
        return _with_queries(registry, name, callable_)

    return publish


def read_parameters(
    registry: Registry[Any], name: str, values: tuple[Any, ...], named: Mapping[str, Any]
) -> dict[str, Any]:
    """Checked parameters, given in order, as keywords, or as one dict that may hold other fields too."""
    parameters = Params(registry, name)
    if len(values) == 1 and isinstance(values[0], Mapping):
        values = tuple(values[0].get(key) for key in parameters)
    if len(values) > len(parameters):
        raise NNBoxError(f"Too many arguments for {name}. Its parameters: {', '.join(parameters) or 'none'}.")
    parameters.update({key: value for key, value in zip(parameters, values, strict=False) if not omitted(value)})
    parameters.update(named)
    return registry[name].keywords(parameters)
