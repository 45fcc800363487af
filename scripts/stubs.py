"""What the installed kRPC client's stubs send, found by calling each with a recording client."""

from __future__ import annotations

import importlib
import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from krpc.types import ClassBase


@dataclass(frozen=True)
class Stub:
    owner: str  # the class; empty for a member of the service itself
    member: str  # as Python spells it
    procedure: str  # on the wire
    parameters: tuple[inspect.Parameter, ...]  # without `self`
    types: tuple[str, ...]  # spelt like `WireType`, without nullability, and with `this`
    returns: str


class _Types:
    def __getattr__(self, name: str) -> Any:
        kind = name.removesuffix("_type").replace("sint", "int")
        if kind in ("class", "enumeration", "struct"):
            return lambda service, name: f"{service}.{name}"
        if kind in ("tuple", "list", "set", "dictionary"):
            return lambda *items: f"{kind}<{','.join(items)}>"
        return str if kind == "nullable" else kind


class _Recorder:
    """Stands for the client, and for the object whose stub is called."""

    _types = _Types()

    @property
    def _client(self) -> _Recorder:
        return self

    def _invoke(self, _service: str, procedure: str, _values: Any, types: Any, returns: Any) -> Any:
        return procedure, tuple(types), returns or "none"


def stubs(service: str) -> Iterator[Stub]:
    module = importlib.import_module(f"krpc.services.{service.lower()}")
    yield from _members("", getattr(module, service))
    for name, cls in vars(module).items():
        if isinstance(cls, type) and cls.__bases__ == (ClassBase,):
            yield from _members(name, cls)


def _members(owner: str, cls: type) -> Iterator[Stub]:
    for name in vars(cls):
        attribute = getattr(cls, name)
        halves = (
            (attribute.fget, attribute.fset) if isinstance(attribute, property) else [attribute]
        )
        for function in map(inspect.unwrap, filter(inspect.isfunction, halves)):
            if "_invoke" in function.__code__.co_names:
                _, *parameters = inspect.signature(function).parameters.values()
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    procedure, types, returns = function(_Recorder(), *parameters)
                yield Stub(owner, name, procedure, tuple(parameters), types, returns)
