"""How numba sees the records and bundles of `records.py`.

A bundle is a pointer to a table of machine words: for each member its address, then an array's
shape. A record is numba's own record type, with tuples in place of nested arrays.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import mark_positive


def _digest(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:12]


class RecordType(types.Record):  # type: ignore[misc]
    """numba's record under a name that is short and the same in every process."""

    name: str

    def __init__(self, layout: np.dtype[Any], overlaid: bool = False) -> None:
        self.overlaid = overlaid  # its memory may be read as something else too
        fields = []
        for name, (kind, offset, *_) in (layout.fields or {}).items():
            member = numba.from_dtype(kind.base)
            for length in reversed(kind.shape):
                member = types.UniTuple(member, length)
            fields.append((name, {"type": member, "offset": offset}))
        super().__init__(fields, layout.itemsize, aligned=True)
        self.name = f"{layout.type.__name__}_{_digest((self.name, overlaid))}"

    def __repr__(self) -> str:
        return self.name

    @property
    def dtype(self) -> np.dtype[Any]:
        """Asked only for its size: NumPy has no word for a tuple field."""
        return np.dtype(f"V{self.size}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()


register_model(RecordType)(models.RecordModel)


def _tag_field(builder: Any, access: Any, record: RecordType, name: str) -> None:
    """Tell the optimiser that this field is no other, so it may keep values across a write."""
    if not record.overlaid:
        describe, start = builder.module.add_metadata, cgutils.int32_t(0)
        field = describe([f"{record.name}.{name}", describe(["fields"]), start])
        access.set_metadata("tbaa", describe([field, field, start]))


@lower_getattr_generic(RecordType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, record: RecordType, start: Any, name: str) -> Any:
    model = context.data_model_manager[record.typeof(name)]
    place = cgutils.get_record_member(builder, start, record.offset(name), model.get_data_type())
    value = builder.load(place)
    _tag_field(builder, value, record, name)
    return model.from_data(builder, value)


@lower_setattr_generic(RecordType)  # type: ignore[untyped-decorator]
def _store_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (record, given), (start, value) = signature.args, arguments
    model = context.data_model_manager[record.typeof(name)]
    place = cgutils.get_record_member(builder, start, record.offset(name), model.get_data_type())
    value = model.as_data(builder, context.cast(builder, value, given, record.typeof(name)))
    _tag_field(builder, builder.store(value, place), record, name)


class Addressed:
    """Keeps a bundle's address in its first slot, where a kernel finds it with no look-up."""

    __slots__ = ("_address",)
    _address: int


def address_of(bundle: Addressed) -> int:
    return bundle._address


class BundleType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, members: dict[str, tuple[int, Any]]) -> None:
        self.members = members  # name: (place in the table, type)
        super().__init__(f"{name}_{_digest(members)}")


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, bundle: BundleType) -> None:
        super().__init__(manager, bundle, cgutils.intp_t.as_pointer())


@functools.cache
def bundle_type(name: str, shapes: tuple[tuple[str, Any, int], ...]) -> BundleType:
    """The type of a bundle, from each member's name, dtype or bundle type, and dimensions."""
    members = {}
    place = 0
    for member, kind, dimensions in shapes:
        if isinstance(kind, np.dtype):
            kind = RecordType(kind) if kind.fields else numba.from_dtype(kind)
        members[member] = (place, types.Array(kind, dimensions, "C") if dimensions else kind)
        place += 1 + dimensions
    return BundleType(name, members)


@unbox(BundleType)  # type: ignore[untyped-decorator]
def _unbox_bundle(bundle: BundleType, value: Any, c: Any) -> Any:
    slot = cgutils.pointer_add(c.builder, value, object.__basicsize__, value.type.as_pointer())
    table = c.pyapi.long_as_voidptr(c.builder.load(slot))
    return NativeValue(c.builder.bitcast(table, c.context.get_value_type(bundle)))


@infer_getattr
class _MemberTyping(AttributeTemplate):  # type: ignore[misc]
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:
        return bundle.members[name][1] if name in bundle.members else None


@lower_getattr_generic(BundleType)  # type: ignore[untyped-decorator]
def _load_member(context: Any, builder: Any, bundle: BundleType, table: Any, name: str) -> Any:
    place, member = bundle.members[name]

    def word(index: int) -> Any:
        value = builder.load(builder.gep(table, [cgutils.intp_t(place + index)]))
        # The table never changes, so the optimiser may lift these loads out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if not isinstance(member, types.Array):
        return builder.inttoptr(word(0), context.get_value_type(member))
    item_size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(member.dtype)))
    shape = [word(1 + axis) for axis in range(member.ndim)]
    for length in shape:
        mark_positive(builder, length)
    strides = [item_size]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    model = context.data_model_manager[member]
    parts = {
        "nitems": functools.reduce(builder.mul, shape),
        "itemsize": item_size,
        "data": builder.inttoptr(
            word(0), model.get_model(model.get_field_position("data")).get_value_type()
        ),
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, strides),
    }
    array = model.get_value_type()(None)
    for part, value in parts.items():
        array = model.set(builder, array, value, part)
    return array


@intrinsic  # type: ignore[untyped-decorator]
def bundle_like(typing: Any, sample: Any, address: Any) -> Any:
    """In compiled code, the bundle at `address`, which is of the same type as `sample`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(sample))

    return sample(sample, types.int64), emit


def compile_overlay(function: Callable[..., Any], layout: np.dtype[Any]) -> None:
    """Make `function(values, offset)` a pointer cast to a record of `layout` in compiled code."""
    record = RecordType(layout, overlaid=True)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.bitcast(
            builder.gep(array.data, [arguments[1]]), context.get_value_type(record)
        )

    type_callable(function)(lambda _: lambda values, offset: record(values, types.intp))
    lower_builtin(function, types.Array, types.intp)(emit)
