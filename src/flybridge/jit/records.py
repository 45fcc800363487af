"""Preallocated memory with named fields, read the same way by Python and by kernels.

    class Tank(Record):
        mass: float  # [kg]
        position_body: Vec3  # [m]

    class Ship(Bundle):
        main_tank: Tank  # Tank.new()
        tanks: Rows[Tank]  # Tank.rows(4)
        scratch: Floats  # any C-contiguous array, or another bundle

Vector fields are read and written whole, as tuples. A kernel takes records only inside a bundle,
which crosses into compiled code as one pointer however many arrays it holds. Bundles can be
pickled and deep-copied, and what they shared stays shared.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    dataclass_transform,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from flybridge.jit.record_types import Addressed, address_of, bundle_type, compile_overlay

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
R = TypeVar("R", bound="Record")
R_co = TypeVar("R_co", bound="Record", covariant=True)

_FORMATS: dict[str, Any] = {
    "float": "d",
    "int": "q",
    "bool": "?",
    "Vec3": ("d", 3),
    "Quat": ("d", 4),
    "Mat3": ("d", (3, 3)),
}

if TYPE_CHECKING:
    _Scalar = object
else:
    _Scalar = np.void


class Rows(Protocol[R_co]):
    """A NumPy array of records. In Python, `rows["mass"]` is that field's column."""

    @overload
    def __getitem__(self, index: int) -> R_co: ...
    @overload
    def __getitem__(self, index: slice) -> Rows[R_co]: ...
    @overload
    def __getitem__(self, index: str) -> NDArray[Any]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[R_co]: ...


class Record(_Scalar):
    """Fields of type float, int, bool, Vec3, Quat or Mat3, zero unless given a default.

    Their module needs `from __future__ import annotations`: the types are read by name.
    """

    __slots__ = ()
    layout: ClassVar[np.dtype[Any]]
    declared: ClassVar[dict[str, str]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        cls.declared = cls.declared | cls.__annotations__
        cls._defaults = dict(cls._defaults)
        for name, kind in cls.__annotations__.items():
            if not isinstance(kind, str):
                raise TypeError(f"{cls.__name__}'s file needs `from __future__ import annotations`")
            if kind not in _FORMATS or name in _RESERVED:
                raise TypeError(f"{cls.__name__}.{name}: {kind} cannot be a field of a record")
            if name in vars(cls):
                cls._defaults[name] = vars(cls)[name]
        fields = [(name, _FORMATS[kind]) for name, kind in cls.declared.items()]
        cls.layout = np.dtype((cls, np.dtype(fields, align=True)))
        for name, (dtype, offset, *_) in (cls.layout.fields or {}).items():
            setattr(cls, name, _field(name, dtype, offset))

    @classmethod
    def rows(cls, count: int, /) -> Rows[Self]:
        array = np.zeros(count, cls.layout)
        for name, value in cls._defaults.items():
            array[name] = value
        return cast(Rows[Self], array)

    @classmethod
    def new(cls, /, **values: Any) -> Self:
        record = cls.rows(1)[0]
        for name, value in values.items():
            cast(Any, record)[name] = value
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (_own_array(self), 0)

    # Set aside NumPy's, which would copy the value out of the array that a bundle points to.
    __deepcopy__ = None


_RESERVED = frozenset({"base", "declared", "dtype", "layout", "rows", "new"})


def _field(name: str, dtype: np.dtype[Any], offset: int) -> property:
    # Several times faster than NumPy's own lookup, and it gives Python's numbers.
    unpack = struct.Struct(f"{offset}x{math.prod(dtype.shape)}{dtype.base.char}").unpack_from

    def scalar(record: Any) -> Any:
        return unpack(record)[0]

    def matrix(record: Any) -> Any:
        values = unpack(record)
        return values[:3], values[3:6], values[6:]

    def write(record: Any, value: Any) -> None:
        record[name] = value

    return property((scalar, unpack, matrix)[len(dtype.shape)], write, doc="")


def reader(record: Record) -> Callable[[], tuple[Any, ...]]:
    """Gives all the fields of a lone record of numbers, in the time that one takes."""
    layout = record.layout
    codes = "".join(layout[name].char for name in record.declared).replace("l", "q")
    return partial(struct.Struct(codes).unpack_from, _own_array(record).view(np.uint8).data)


def cells(record: Record | Rows[Record]) -> memoryview:
    """A record's memory as ints, which Python reads and writes several times faster than fields."""
    array: Any = _own_array(record) if isinstance(record, Record) else record
    return cast(memoryview, array.view(np.int64).data)


def _own_array(record: Any) -> NDArray[Any]:
    if record.base is None or record.base.size != 1:
        raise TypeError("a row is stored with its array: make a lone record with new()")
    return cast(NDArray[Any], record.base)


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Bundle(Addressed):
    """Named records, arrays and bundles. Their content changes; the members themselves never do."""

    def __init__(self, **members: Any) -> None:
        declared = [name for owner in type(self).__mro__[-4::-1] for name in owner.__annotations__]
        if set(members) != set(declared):
            raise TypeError(f"{type(self).__name__} takes exactly {declared}")
        # Python reads attributes faster from a dictionary of its own than from one filled in place.
        object.__setattr__(self, "__dict__", {name: members[name] for name in declared})
        words: list[int] = []
        shapes: list[tuple[str, Any, int]] = []
        for name in declared:
            member = members[name]
            if isinstance(member, Bundle):
                words.append(address_of(member))
                shapes.append((name, vars(member)["_numba_type_"], 0))
                continue
            lone = isinstance(member, Record)
            array = _own_array(member) if lone else member
            if not array.flags.c_contiguous:
                raise TypeError(f"{type(self).__name__}.{name} must be C-contiguous")
            words += [array.ctypes.data, *(() if lone else array.shape)]
            shapes.append((name, array.dtype, 0 if lone else array.ndim))
        table = np.array(words, np.uintp)
        object.__setattr__(self, "_address", table.ctypes.data)
        vars(self).update(
            _table=table, _numba_type_=bundle_type(type(self).__name__, tuple(shapes))
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"write into {type(self).__name__}.{name}, or make a new bundle")

    def __getstate__(self) -> dict[str, Any]:
        return {name: member for name, member in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, members: dict[str, Any]) -> None:
        Bundle.__init__(self, **members)


def overlay(kind: type[R]) -> Callable[[Floats, int], R]:
    """`at(values, offset)`: a record of `kind`, all floats, laid over part of a flat array.

    It is how a kernel fills a wire frame by field name. Compiled, it checks no bounds.
    """
    layout = kind.layout

    def at(values: Floats, offset: int) -> R:
        return cast(R, values[offset : offset + layout.itemsize // 8].view(layout)[0])

    compile_overlay(at, layout)
    return at
