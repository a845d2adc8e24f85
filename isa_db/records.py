"""Dataclasses for the modules that every command imports.

Importing `dataclasses` and making a dozen classes with it takes a fifth of a cold start. A Record is declared in the
same way, and is a dataclass to whoever asks: `dataclasses.asdict`, orjson, pydantic. Only then is that module imported.
"""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

_R = TypeVar("_R")


class _FieldOptions(dict[str, Any]):
    pass


def field(**options: Any) -> Any:
    """As `dataclasses.field`, with `default`, `default_factory`, `repr` and `compare`."""
    return _FieldOptions(options)


class _FromDataclass:
    """An attribute of the real dataclass with the same fields."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(_dataclass_like(owner), self._name)


@dataclass_transform(field_specifiers=(field,))
class Record:
    """Subclass it directly: fields are not inherited."""

    _options: dict[str, dict[str, Any]]
    _is_frozen: bool
    _compared: Callable[[object], object]

    def __init_subclass__(cls, frozen: bool = False, eq: bool = True) -> None:
        names = [name for name, kind in cls.__annotations__.items() if "ClassVar" not in str(kind)]
        given = {name: vars(cls).get(name, field()) for name in names}
        options = {name: it if isinstance(it, _FieldOptions) else {"default": it} for name, it in given.items()}
        for name in [name for name in names if isinstance(vars(cls).get(name), _FieldOptions)]:
            delattr(cls, name)
        members = {name: _FromDataclass(name) for name in ("__dataclass_fields__", "__dataclass_params__")} | {
            "_options": options,
            "_is_frozen": frozen,
            "_compared": attrgetter(*(name for name in names if options[name].get("compare", True))),
            "__match_args__": tuple(names),
            **({"__eq__": _equal, "__hash__": _hash if frozen else None} if eq else {}),
            **({"__setattr__": _refuse_change, "__delattr__": _refuse_change} if frozen else {}),
        }
        for name, member in members.items():
            setattr(cls, name, member)

    def __init__(self, *values: Any, **named: Any) -> None:
        """Runs for a class's first instance alone, since it gives the class an `__init__` of its own."""
        initializer = type(self).__init__ = _initializer(type(self))  # type: ignore[method-assign]
        initializer(self, *values, **named)

    def __repr__(self) -> str:
        return _dataclass_like(type(self)).__repr__(self)  # type: ignore[arg-type,call-arg]


def replace(record: _R, /, **changes: Any) -> _R:
    """As `dataclasses.replace`."""
    names: tuple[str, ...] = record.__match_args__  # type: ignore[attr-defined]
    return type(record)(**{name: getattr(record, name) for name in names} | changes)


def _initializer(cls: type[Record]) -> Callable[..., None]:
    """Compiled from text, as a dataclass's is: a loop over the fields would slow every instance down."""
    parameters, statements = ["self"], []
    for name, options in cls._options.items():
        parameter = value = name
        if "default" in options:
            parameter += f"=_options[{name!r}]['default']"
        elif "default_factory" in options:
            parameter += "=..."
            value = f"_options[{name!r}]['default_factory']() if {name} is ... else {name}"
        parameters.append(parameter)
        statements.append(f"_set(self, {name!r}, {value})" if cls._is_frozen else f"self.{name} = {value}")
    names: dict[str, Any] = {"_options": cls._options, "_set": object.__setattr__}
    exec(f"def {cls.__name__}({', '.join(parameters)}): {'; '.join(statements)}", names)
    return names[cls.__name__]  # type: ignore[no-any-return]


@functools.cache
def _dataclass_like(cls: type[Record]) -> type:
    import dataclasses

    fields = [(name, cls.__annotations__[name], dataclasses.field(**it)) for name, it in cls._options.items()]
    return dataclasses.make_dataclass(cls.__name__, fields, frozen=cls._is_frozen)


def _equal(self: Record, other: object) -> Any:
    return self._compared(self) == self._compared(other) if type(other) is type(self) else NotImplemented


def _hash(self: Record) -> int:
    return hash(self._compared(self))


def _refuse_change(self: Record, name: str, *value: object) -> None:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot change the field {name!r}")
