"""The client's half of the codec, for a client in the server's process.

It gives the bytes and the values that the stock client would, but builds no protobuf message for
the commonest types, and chooses its way once for each type and not for each value.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import lru_cache
from math import isnan
from typing import Any

from krpc.decoder import Decoder
from krpc.encoder import Encoder
from krpc.platform import NAN
from krpc.schema import KRPC_pb2 as schema

from flybridge.rpc.decoding import read_doubles
from flybridge.rpc.encoding import doubles, vector
from flybridge.rpc.results import NULL, REAL_HEADS
from flybridge.rpc.wire import read_varint, varint
from flybridge.rpc.wire_types import WireCode

ClientType = Any  # a `krpc.types.TypeBase`

_REALS = {WireCode.DOUBLE: struct.Struct("<d"), WireCode.FLOAT: struct.Struct("<f")}
_REPEATING = {WireCode.BOOL, WireCode.SINT32, WireCode.ENUMERATION}  # few values, all immutable
_VALUE_TAG = 0x12  # of a `ProcedureResult`'s value
_ONLY_FLOATS = {float}


def argument_writer(kind: ClientType) -> Callable[[Any], bytes]:
    """It raises for a value that is unfit or unusual, which is then left to the stock client."""
    python: Any = kind.python_type
    write: Callable[[Any], bytes]
    if kind.code in _REALS:
        pack = _REALS[kind.code].pack
        return lambda value: pack(value) if _is_number(value) else _unusual()
    if kind.code == WireCode.CLASS:
        return lambda value: varint(value._object_id) if isinstance(value, python) else _unusual()
    if _holds_doubles(kind):
        write = vector(len(kind.value_types)) if kind.code == WireCode.TUPLE else doubles
        return lambda value: write(value) if _are_numbers(value) else _unusual()
    return lambda value: Encoder.encode(value, kind) if isinstance(value, python) else _unusual()


def result_reader(client: Any, kind: ClientType | None) -> Callable[[bytes], Any]:
    """From a `ProcedureResult` to its value. It raises the error that the result holds."""
    decode = _decoder(client, kind)

    def read(result: bytes) -> Any:
        if not result or result == NULL:
            return None if result else decode(b"")
        if result[0] != _VALUE_TAG:
            raise client._build_error(schema.ProcedureResult.FromString(result).error)
        return decode(result[2 if result[1] < 128 else read_varint(result, 1)[1] :])

    if kind is None or kind.code not in _REALS:
        return read
    unpack = struct.Struct("<2s" + _REALS[kind.code].format[-1]).unpack
    head = REAL_HEADS[kind.code]

    def read_real(result: bytes) -> Any:
        try:
            opening, value = unpack(result)
        except struct.error:
            return read(result)
        return value if opening == head and not isnan(value) else read(result)

    return read_real


def _decoder(client: Any, kind: ClientType | None) -> Callable[[bytes], Any]:
    """The stock client gives one and the same NaN for all, so a NaN is left to it."""
    if kind is None:
        return lambda data: None

    def stock(data: bytes) -> Any:
        return Decoder.decode(client, data, kind)

    if kind.code in _REPEATING:
        return lru_cache(maxsize=256)(stock)
    if not _holds_doubles(kind):
        return stock
    if kind.code == WireCode.TUPLE:
        form = struct.Struct("<" + "2xd" * len(kind.value_types))
        return lambda data: (
            stock(data) if len(data) != form.size or isnan(sum(v := form.unpack(data))) else v
        )

    def decode_list(data: bytes) -> Any:
        if (values := read_doubles(data)) is None:
            return stock(data)
        return [NAN if isnan(each) else each for each in values] if isnan(sum(values)) else values

    return decode_list


def _holds_doubles(kind: ClientType) -> bool:
    if kind.code not in (WireCode.TUPLE, WireCode.LIST):
        return False
    items = kind.protobuf_type.types
    return all(item.code == WireCode.DOUBLE and not item.nullable for item in items)


def _is_number(value: Any) -> bool:
    """Not a bool, nor a float32 of numpy's: the stock client refuses those, at some places."""
    return isinstance(value, float) or type(value) is int


def _are_numbers(values: Any) -> bool:
    return type(values) in (tuple, list) and (
        set(map(type, values)) == _ONLY_FLOATS or all(map(_is_number, values))
    )


def _unusual() -> bytes:
    raise TypeError
