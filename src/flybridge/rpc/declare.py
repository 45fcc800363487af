"""Marks that turn plain Python classes into kRPC services.

Every public method and property of a marked class, inherited ones too, is a member. Its type
hints give the wire types and its docstring the documentation. The marks only attach data;
`scan` reads them.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from flybridge.rpc.wire_types import As, WireCode

T = TypeVar("T")
C = TypeVar("C", bound=type)

Float32: TypeAlias = Annotated[float, WireCode.FLOAT]
Int64: TypeAlias = Annotated[int, WireCode.SINT64]
UInt32: TypeAlias = Annotated[int, WireCode.UINT32]
UInt64: TypeAlias = Annotated[int, WireCode.UINT64]

# Results that may be given as NumPy arrays. As arguments they arrive as a list or a tuple.
_Numbers: TypeAlias = Sequence[float] | NDArray[np.floating[Any]]
Doubles: TypeAlias = Annotated[_Numbers, As(list[float])]
Tuple3: TypeAlias = Annotated[_Numbers, As(tuple[float, float, float])]
Tuple4: TypeAlias = Annotated[_Numbers, As(tuple[float, float, float, float])]

# A procedure that spans ticks: each `yield` waits for the next update. It is closed, so that its
# `finally` blocks run, if its client leaves first.
Waiting: TypeAlias = Generator[Any, None, T]


class MemberKind(StrEnum):
    SERVICE = "service"
    CLASS = "class"
    ENUMERATION = "enumeration"
    STRUCT = "struct"
    EXCEPTION = "exception"


@dataclass(frozen=True, slots=True)
class TypeMark:
    """What a class decorator of this module records."""

    kind: MemberKind
    service: str
    name: str
    scenes: frozenset[Scene] | None = None  # None: those of the service, or all
    deprecated: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    docs: Mapping[str, str] = field(default_factory=dict)
    deprecated_items: Mapping[str, str] = field(default_factory=dict)
    acronyms: tuple[str, ...] = ()
    types: tuple[type, ...] = ()
    unserved: Callable[[str], str | None] | None = None
    id: int | None = None


@dataclass(frozen=True, slots=True)
class MemberMark:
    """What `member` and `internal` record."""

    name: str | None = None
    scenes: frozenset[Scene] | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    old_clients: bool = False
    deprecated: str | None = None
    tests_scene: bool = False
    internal: bool = False


def service(
    name: str | None = None,
    *,
    scenes: Iterable[Scene] | None = None,
    acronyms: Iterable[str] = (),
    types: Iterable[type] = (),
    unserved: Callable[[str], str | None] | None = None,
    id: int | None = None,
) -> Callable[[C], C]:
    """Declare a service, named after the class unless `name` is given.

    `acronyms` are words that keep their spelling in wire names: with "SAS", `sas_mode` is
    `SASMode`. `types` lists the classes, enumerations, structs and exceptions that no signature
    mentions. `unserved` maps the wire name of a procedure that the service lacks to the reason,
    or to None for a name that it has never heard of. `id` is for clients that call by number; the
    default is the CRC-32 of the name without its top bit.
    """

    def mark(cls: C) -> C:
        wire_name = name or cls.__name__
        return _mark(
            MemberKind.SERVICE,
            wire_name,
            wire_name,
            scenes=_scenes(scenes),
            acronyms=tuple(acronyms),
            types=tuple(types),
            unserved=unserved,
            id=id,
        )(cls)

    return mark


def remote_class(
    service: str,
    name: str | None = None,
    *,
    scenes: Iterable[Scene] | None = None,
    deprecated: str | None = None,
) -> Callable[[C], C]:
    """Declare a class whose objects clients hold by id. Equal objects share one id.

    An abstract base and its implementation may carry the same mark: other services name the base
    in their signatures, and the most derived class gives the members.
    """
    return _mark(MemberKind.CLASS, service, name, scenes=_scenes(scenes), deprecated=deprecated)


class ItemOptions(TypedDict, total=False):
    """The mappings are keyed by the Python name of a value or field."""

    names: Mapping[str, str]  # on the wire
    docs: Mapping[str, str]
    deprecated: str
    deprecated_items: Mapping[str, str]


def enumeration(
    service: str, name: str | None = None, **options: Unpack[ItemOptions]
) -> Callable[[C], C]:
    """Declare an `Enum` with integer values."""
    return _mark(MemberKind.ENUMERATION, service, name, **options)


def struct(
    service: str, name: str | None = None, **options: Unpack[ItemOptions]
) -> Callable[[C], C]:
    """Declare a `NamedTuple` or dataclass that travels by value. Only ever append fields."""
    return _mark(MemberKind.STRUCT, service, name, **options)


def exception(
    service: str, name: str | None = None, *, deprecated: str | None = None
) -> Callable[[C], C]:
    """Declare an exception that clients can catch by name. List it in the service's `types`."""
    return _mark(MemberKind.EXCEPTION, service, name, deprecated=deprecated)


def member(
    name: str | None = None,
    *,
    scenes: Iterable[Scene] | None = None,
    parameters: Mapping[str, str] | None = None,
    old_clients: bool = False,
    deprecated: str | None = None,
    tests_scene: bool = False,
) -> Callable[[T], T]:
    """Override what a member's Python definition implies. Put it below `@property`.

    A method named `get_X` or `set_X` here is one half of the property X, which lets a setter
    take a `Caller` or wait. `parameters` maps Python names to wire names. With `old_clients`,
    only clients before 0.7 see the member, in place of any other of the same name; a call of
    theirs that does not fit it goes to that other. With `tests_scene`, the server only publishes
    `scenes`, and the member refuses the others in its own words.
    """
    mark = MemberMark(name, _scenes(scenes), parameters or {}, old_clients, deprecated, tests_scene)
    return lambda function: _mark_member(function, mark)


def internal(function: T) -> T:
    """Keep a public method or property off the wire, in subclasses too."""
    return _mark_member(function, MemberMark(internal=True))


def type_mark(cls: type) -> TypeMark | None:
    """The mark of the class, or of its nearest marked base."""
    return getattr(cls, "__rpc_type__", None)


def member_mark(attribute: object) -> MemberMark | None:
    return getattr(function_of(attribute), "__rpc_member__", None)


def function_of(attribute: object) -> Any:
    """The function behind a method, a static method or a property's getter."""
    if isinstance(attribute, property):
        return attribute.fget or attribute.fset
    return getattr(attribute, "__func__", attribute)


def _mark(kind: MemberKind, service: str, name: str | None, **options: Any) -> Callable[[C], C]:
    def mark(cls: C) -> C:
        cls.__rpc_type__ = TypeMark(kind, service, name or cls.__name__, **options)  # type: ignore[attr-defined]
        return cls

    return mark


def _mark_member(attribute: T, mark: MemberMark) -> T:
    function_of(attribute).__rpc_member__ = mark
    return attribute


def _scenes(scenes: Iterable[Scene] | None) -> frozenset[Scene] | None:
    return None if scenes is None else frozenset(scenes)


@enumeration("KRPC", "GameScene")
class Scene(IntEnum):
    """The game's scenes, with the protocol's numbers."""

    SPACE_CENTER = 0
    FLIGHT = 1
    TRACKING_STATION = 2
    EDITOR_VAB = 3
    EDITOR_SPH = 4
    MISSION_BUILDER = 5
    ASTRONAUT_COMPLEX = 6
    MISSION_CONTROL = 7
    RESEARCH_AND_DEVELOPMENT = 8
    ADMINISTRATION = 9
