"""Named values with MATLAB's dot access: a read-only `Struct`, and the checked `Params` of a function."""

import keyword
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

import numpy as np

from nnbox.base.boundary import short_traceback
from nnbox.base.errors import UnknownNameError, dims, suggest, warn
from nnbox.base.registry import Parameter, Registry

# Real toolbox parameters that no function of nnbox reads.
_UNUSED_IN_NNBOX = ("mem_reduc", "batch_frag", "squaredWeighting", "passes")
# MathWorks' manual spells these one way, and the networks that MATLAB saves spell them another.
_SAVED_SPELLINGS = {"scal_tol": "scale_tol", "maxstep": "max_step", "minstep": "min_step"}

Read = TypeVar("Read", covariant=True)
Written = TypeVar("Written", contravariant=True)


class Attribute(Protocol[Read, Written]):
    """The annotation of an attribute that is read as one type, and may be set with another."""

    def __get__(self, owner: Any, kind: Any = None) -> Read: ...
    def __set__(self, owner: Any, value: Written) -> None: ...


def brief(value: Any) -> str:
    """A value on one short line, as MATLAB shows it in a summary."""
    if isinstance(value, bool | np.bool_):
        return str(bool(value))
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, Mapping):
        return ", ".join(f".{name}" for name in value) or "(none)"
    if isinstance(value, np.ndarray):
        if value.size > 12 or value.ndim > 2:
            return f"[{dims(value.shape)} {value.dtype}]"
        return "[" + "; ".join(" ".join(f"{x:g}" for x in row) for row in np.atleast_2d(value)) + "]"
    if isinstance(value, list | tuple):
        if len(value) > 12 or any(isinstance(item, Mapping) for item in value):
            return f"[list of {len(value)}]"
        return "[" + ", ".join(map(brief, value)) + "]"
    if value is None or (isinstance(value, str) and not value):
        return "(none)"
    return repr(value).partition("\n")[0]


def aligned(lines: Mapping[str, str], width: int = 18) -> str:
    """Lines with their labels right-aligned on the colon."""
    indent = " " * (width + 2)
    labelled = (f"{label:>{width}}: {shown}" for label, shown in lines.items())
    return "\n".join(textwrap.fill(line, 100, subsequent_indent=indent, break_on_hyphens=False) for line in labelled)


def _writing_back(method: Any) -> Any:
    @short_traceback
    def change(self: "LiveList", *args: Any, **kwargs: Any) -> Any:
        method(changed := list(self), *args, **kwargs)
        self._write(changed)
        return method(self, *args, **kwargs)

    return change


class LiveList(list[Any]):
    """A list property. Changing it in place, as with `append`, sets the property anew."""

    def __init__(self, items: Iterable[Any], write: Callable[[list[Any]], None]) -> None:
        super().__init__(items)
        self._write = write

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    append, extend, insert = map(_writing_back, (list.append, list.extend, list.insert))
    remove, pop, clear = map(_writing_back, (list.remove, list.pop, list.clear))
    sort, reverse = map(_writing_back, (list.sort, list.reverse))
    __setitem__, __delitem__ = map(_writing_back, (list.__setitem__, list.__delitem__))


def _normalised(name: str) -> str:
    lower = str(name).lower().rstrip("_")
    return _SAVED_SPELLINGS.get(lower, lower)


class Struct(Mapping[str, Any]):
    """Fields read as `s.name` or `s["name"]`, in any letter case."""

    _values: dict[str, Any]

    def __init__(self, values: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        self.__dict__["_values"] = {**(values or {}), **fields}

    def _spelling(self, name: str) -> str | None:
        if name in self._values:
            return name
        wanted = _normalised(name)
        return next((known for known in self._values if _normalised(known) == wanted), None)

    def _unknown(self, name: str) -> UnknownNameError:
        listed = ", ".join(self._values) or "none"
        return UnknownNameError(f"There is no field {name!r}.{suggest(name, self._values)} Fields: {listed}.")

    def _value(self, name: str) -> Any:
        if (known := self._spelling(name)) is None:
            raise self._unknown(name)
        return self._values[known]

    __getitem__ = short_traceback(_value)

    @short_traceback
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._value(name)

    @short_traceback
    def __setattr__(self, name: str, value: Any) -> None:
        raise UnknownNameError(f"{name} is read-only: it records what was computed.")

    def get(self, name: str, default: Any = None) -> Any:
        return default if name not in self else self.__getitem__(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._spelling(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return [f"{name}_" if keyword.iskeyword(name) else name for name in self._values]

    def __repr__(self) -> str:
        return aligned({name: brief(value) for name, value in self.items()}) or "(none)"


class Params(Struct):
    """The parameters of one function, such as `net.trainParam`. Each value is checked as it is set."""

    _registry: Registry[Any]
    _function: str
    _on_change: Callable[[], None] | None
    _assigned: frozenset[str]  # the others are defaults

    def __init__(self, registry: Registry[Any], function: str) -> None:
        self.__dict__.update(_registry=registry, _function=function, _on_change=None, _assigned=frozenset())
        super().__init__({name: spec.default for name, spec in self._declared.items()})

    @property
    def _declared(self) -> dict[str, Parameter]:
        return self._registry[self._function].parameters if self._function in self._registry else {}

    def _copy(self, on_change: Callable[[], None] | None = None) -> "Params":
        twin = object.__new__(Params)
        state = twin.__dict__
        state.update(self.__dict__)
        state["_values"], state["_on_change"] = self._values.copy(), on_change
        return twin

    def _restore(self, values: Mapping[str, Any]) -> None:
        """Take saved values. Those that the function does not read are kept without a warning."""
        declared = self._declared
        for name, value in values.items():
            label = f"The {name} of {self._function}"
            self._values[name] = declared[name].check(value, label) if name in declared else value
        # Older files do not list every assigned value, but one that differs from its default must be.
        same = {name for name, spec in declared.items() if np.array_equal(self._values[name], spec.default)}
        mark_assigned(self, self._values.keys() - same)

    def _unknown(self, name: str) -> UnknownNameError:
        listed = ", ".join(self._values) or "none"
        owner = self._function or f"A network with no {self._registry.kind} function"
        return UnknownNameError(
            f"{owner} has no parameter {name!r}.{suggest(name, self._values)} Its parameters: {listed}."
        )

    def _checked(self, name: str, value: Any) -> tuple[str, Any]:
        known = self._spelling(name)
        if known in self._declared:
            return known, self._declared[known].check(value, f"The {known} of {self._function}")
        real = {other for function in self._registry for other in function.parameters}
        spellings = {other.lower(): other for other in (*real, *_UNUSED_IN_NNBOX, *self._values)}
        if (known := spellings.get(_normalised(name))) is None:
            raise self._unknown(name)
        warn(self._without_effect(known))
        return known, value

    def _without_effect(self, name: str) -> str:
        if not self._function:
            return f"{name} has no effect yet. Choosing a {self._registry.kind}Fcn resets it, so choose that first."
        message = f"{name} has no effect under {self._function}"
        if name == "passes":
            return f"{message}. For nn.adapt, set net.adaptParam.passes."
        uses_rules = any(each.name == self._function and getattr(each, "update_per", None) for each in self._registry)
        if name in ("lr", "mc") and (uses_rules or self._registry.kind == "adapt"):
            return f"{message}. Each weight and bias has its own, as in net.inputWeights[0, 0].learnParam.{name}."
        return f"{message}, which has no {'learning rate' if name == 'lr' else 'such parameter'}."

    @short_traceback
    def update(self, values: Mapping[str, Any]) -> None:
        """Set several parameters: all of them, or none if one is refused."""
        before, checked = self.__dict__.copy(), dict(self._checked(*item) for item in values.items())
        # Another network's parameters bring their defaults along as defaults.
        defaults = {name for name in checked if isinstance(values, Params) and name not in values._assigned}
        self.__dict__.update(_values=self._values | checked, _assigned=self._assigned.union(checked) - defaults)
        try:
            if self._on_change:
                self._on_change()
        except BaseException:
            self.__dict__.update(before)
            raise

    @short_traceback
    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    @short_traceback
    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    @short_traceback
    def __getitem__(self, name: str) -> Any:
        value = self._value(name)
        return list(value) if isinstance(value, tuple) else value

    @short_traceback
    def __getattr__(self, name: str) -> Any:
        value = super().__getattr__(name)
        is_list = isinstance(value, list | tuple)
        return LiveList(value, lambda items: self.update({name: items})) if is_list else value

    def __repr__(self) -> str:
        marks = {name: " (default)" if is_default(self, name) else "" for name in self}
        return aligned({name: brief(self[name]) + mark for name, mark in marks.items()}) or "(none)"

    def __copy__(self) -> "Params":
        return self._copy()

    def __reduce__(self) -> tuple[Any, ...]:
        # Copied or pickled on its own, it belongs to no network.
        return Params, (self._registry, self._function), {"_values": self._values, "_assigned": self._assigned}


# These are functions, because every attribute of a Params is one of its parameters.
def is_default(parameters: Params, name: str) -> bool:
    """Whether the parameter exists and nobody has assigned it. Only such a value may give way to a better one."""
    return name in parameters._values and name not in parameters._assigned


def assigned(parameters: Params) -> dict[str, Any]:
    """The values that have been assigned, even if they equal their defaults."""
    return {name: value for name, value in parameters._values.items() if name in parameters._assigned}


def mark_assigned(parameters: Params, names: Iterable[str]) -> None:
    vars(parameters)["_assigned"] |= {name for name in names if name in parameters._values}
