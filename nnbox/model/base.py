"""Checked properties: the base of the network and of each of its sub-objects."""

import copy
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

from nnbox.base.arguments import FunctionName, omitted
from nnbox.base.boundary import short_traceback
from nnbox.base.errors import NNBoxError, UnknownNameError, suggest
from nnbox.base.params import LiveList, Params, aligned, brief
from nnbox.base.registry import Check, Registry

T = TypeVar("T")
Given = TypeVar("Given")
P = TypeVar("P", bound=Params)


class UserData(dict[str, Any]):
    """The user's own notes: a dict that also takes MATLAB's dot, as in `net.userdata.note`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"userdata has no field {name!r}.")
        return self[name]

    __setattr__ = dict.__setitem__


class Setting(Generic[T, Given]):
    """A property with a default and a check, which is read as a `T` and set with a `Given`.

    It stores only immutable values, so copies of a network can share them.
    """

    def __init__(self, default: Any, check: Check) -> None:
        self.default, self.check = default, check

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, owner: "PropertyHolder", kind: type | None = None) -> T:
        value: Any = self if owner is None else vars(owner)[self.name]
        if isinstance(value, tuple):
            value = LiveList(value, lambda items: setattr(owner, self.name, items))
        return value

    def __set__(self, owner: "PropertyHolder", value: Given) -> None:
        vars(owner)[self.name] = self.check(value, f"{owner._path}.{self.name}")

    def restore(self, owner: "PropertyHolder", value: Any) -> None:
        """Set a value that was saved, with no side effects."""
        Setting.__set__(self, owner, value)


class FunctionSetting(Setting[str, FunctionName]):
    """The name of a registered function. Setting it resets the matching parameters, as in MATLAB."""

    def __init__(self, registry: Registry[Any], default: str = "", optional: bool = True) -> None:
        super().__init__(default, self._name_of)
        self.registry, self.optional = registry, optional

    def _name_of(self, value: Any, label: str) -> str:
        if self.optional and (omitted(value) or (isinstance(value, str) and not value)):
            return ""
        return self.registry.name_of(value, label)

    def __set__(self, owner: "PropertyHolder", value: FunctionName) -> None:
        self.restore(owner, self.check(value, f"{owner._path}.{self.name}"))

    def restore(self, owner: "PropertyHolder", value: Any) -> None:
        """A saved name is kept even where nnbox lacks the function. It raises when it is used."""
        if not isinstance(value, str):
            raise NNBoxError(f"{owner._path}.{self.name} must be a name, not {value!r}.")
        vars(owner)[self.name] = value
        if (parameters := self.name.replace("Fcn", "Param")) in owner._settings:
            vars(owner)[parameters] = Params(self.registry, value)


class ParamsSetting(Setting[P, Mapping[str, Any]]):
    """The parameters of the function that is named just before it. Assigning a dict sets those that it has."""

    def __init__(self) -> None:
        super().__init__({}, fields_of)

    def __get__(self, owner: "PropertyHolder", kind: type | None = None) -> P:
        # Copies of a network share the parameters that nobody has asked for, which keeps copying quick.
        if owner is not None and vars(owner)[self.name]._on_change is None:
            vars(owner)[self.name] = vars(owner)[self.name]._copy(owner._params_changed)
        return super().__get__(owner)

    def __set__(self, owner: "PropertyHolder", value: Mapping[str, Any]) -> None:
        changed = vars(owner)[self.name]._copy()
        changed.update(self.check(value, f"{owner._path}.{self.name}"))
        vars(owner)[self.name] = changed

    def restore(self, owner: "PropertyHolder", value: Any) -> None:
        changed = vars(owner)[self.name]._copy()
        changed._restore(self.check(value, f"{owner._path}.{self.name}"))
        vars(owner)[self.name] = changed


class View(Generic[T, Given]):
    """A property that is made on each reading, such as `net.layers`. It is read as a `T` and set with a `Given`.

    Behind Python's own `property`, a notebook would complete from the bare class of the value, not from the value.
    """

    def __init__(self, fget: Callable[[Any], T], fset: Callable[[Any, Given], None] | None, doc: str) -> None:
        self.fget, self.fset, self.__doc__ = fget, fset, doc

    def __get__(self, owner: Any, kind: type | None = None) -> T:
        return cast(T, self) if owner is None else self.fget(owner)

    def __set__(self, owner: Any, value: Given) -> None:
        assert self.fset  # PropertyHolder has refused to set the others
        self.fset(owner, value)


def fields_of(value: Any, label: str) -> Mapping[str, Any]:
    if not omitted(value) and not isinstance(value, Mapping):
        raise NNBoxError(f"{label} takes a dict of parameters, not {value!r}. Or set one, as in {label}.name = 1.")
    return value or {}


class PropertyHolder:
    """An object whose properties ignore letter case, refuse unknown names, and change all at once or not at all."""

    _title: ClassVar[str]
    _shown: ClassVar[tuple[str, ...]]
    _settings: ClassVar[dict[str, Setting[Any, Any]]]
    _defaults: ClassVar[dict[str, Any]]  # checked once, and shared as they are between copies
    _params: ClassVar[tuple[str, ...]]
    _spellings: ClassVar[dict[str, str]]

    def __init_subclass__(cls) -> None:
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        cls._settings = {name: member for name, member in members.items() if isinstance(member, Setting)}
        cls._defaults = {}
        cls._params = tuple(name for name, member in members.items() if isinstance(member, ParamsSetting))
        cls._spellings = {name.lower(): name for name in members if not name.startswith("_")}

    def __init__(self) -> None:
        if not self._defaults:
            for setting in self._settings.values():
                setting.restore(self, setting.default)
            self._defaults.update({name: vars(self)[name] for name in self._settings})
        vars(self).update(self._defaults)

    @property
    def _path(self) -> str:
        """How the user writes this object, such as net.layers[0]."""
        raise NotImplementedError

    def _editing(self) -> AbstractContextManager[None]:
        """A change, after which everything that depends on this object follows."""
        raise NotImplementedError

    def _assigning(self) -> AbstractContextManager[None]:
        """The change that assigning to one of its properties makes."""
        return self._editing()

    def _params_changed(self) -> None:
        with self._editing():
            pass

    @property
    def userdata(self) -> Any:
        """Anything of the user's own."""
        return vars(self).setdefault("_userdata", UserData(note="Put your custom information here."))

    @userdata.setter
    def userdata(self, value: Any) -> None:
        self._userdata = UserData(value) if type(value) is dict else value

    @classmethod
    def _spelling_at(cls, path: str, name: str, hint: str = "") -> str:
        if name.lower() not in cls._spellings:
            hint = hint or suggest(name, cls._spellings.values())
            raise UnknownNameError(f"{path} has no property {name!r}.{hint}")
        return cls._spellings[name.lower()]

    def _spelling(self, name: str) -> str:
        if name.lower() in self._spellings:
            return self._spellings[name.lower()]
        holder = next((holder for holder in self._params if name in vars(self)[holder]), None)
        return self._spelling_at(self._path, name, f" Did you mean {self._path}.{holder}.{name}?" if holder else "")

    if not TYPE_CHECKING:  # checkers would take any name for a property

        @short_traceback
        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return object.__getattribute__(self, self._spelling(name))

        @short_traceback
        def __setattr__(self, name: str, value: Any) -> None:
            if name.startswith("_"):
                vars(self)[name] = value
                return
            member = getattr(type(self), name := self._spelling(name))
            if not isinstance(member, Setting) and not getattr(member, "fset", None):
                raise UnknownNameError(f"{self._path}.{name} is read-only. {' '.join(member.__doc__.split())}")
            with self._assigning():
                member.__set__(self, value)

    def _twin(self) -> Self:
        """A copy that shares what is immutable."""
        twin = object.__new__(type(self))
        state = twin.__dict__
        state.update(self.__dict__)
        for name in self._params:
            if state[name]._on_change:
                state[name] = state[name]._copy()
        if "_userdata" in state:
            state["_userdata"] = copy.deepcopy(state["_userdata"])
        return twin

    def _lines(self, names: Iterable[str]) -> str:
        own = "(your custom info)"
        return aligned({name: own if name == "userdata" else brief(getattr(self, name)) for name in names})

    def __repr__(self) -> str:
        return f"    {self._title}\n\n{self._lines(self._shown)}"


def settings_of_type(kind: type[PropertyHolder]) -> dict[str, Setting[Any, Any]]:
    """The stored properties of a network or a sub-object, by name."""
    return kind._settings
