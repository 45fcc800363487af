"""Varints, length-delimited fields and frames.

Replies are put together from these by hand: a call's reply is three nested fields, which costs
less this way than building protobuf messages does.
"""

from __future__ import annotations

from collections.abc import Iterator

from flybridge.rpc.errors import DecodeError

_ONE_BYTE = tuple(bytes((value,)) for value in range(128))
_LONGEST_VARINT = 10
_LENGTH_DELIMITED = 2


def varint(value: int) -> bytes:
    """The encoding of an integer that is not negative."""
    if value < 128:
        return _ONE_BYTE[value]
    if value < 16384:
        return bytes((value & 127 | 128, value >> 7))
    out = bytearray()
    while value >= 128:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)
    return bytes(out)


def sized(data: bytes) -> bytes:
    """`data` after its length: a frame, a string, or the body of a field."""
    size = len(data)
    return (_ONE_BYTE[size] if size < 128 else varint(size)) + data


def read_varint(data: bytes | bytearray | memoryview, start: int = 0) -> tuple[int, int]:
    """The value at `start` and the offset after it. IndexError if the data ends first."""
    value = 0
    for count in range(_LONGEST_VARINT):
        byte = data[start + count]
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, start + count + 1
    raise DecodeError("A varint is longer than 10 bytes.")


def fields(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and body of each field of a message, without parsing or copying the bodies."""
    at = 0
    try:
        while at < len(data):
            tag, at = read_varint(data, at)
            if tag & 7 not in (0, _LENGTH_DELIMITED):
                raise DecodeError("A message has a field of a kind that kRPC does not use.")
            value, at = read_varint(data, at)
            size = value if tag & 7 == _LENGTH_DELIMITED else 0
            yield tag >> 3, data[at : at + size]
            at += size
    except IndexError:
        raise DecodeError("A message ends in the middle of a field.") from None


def take_frame(buffer: bytearray, largest: int) -> bytes | None:
    """Remove and return the first message in `buffer`, or None while it is incomplete."""
    try:
        size, start = buffer[0], 1
        if size >= 128:
            size, start = read_varint(buffer)
    except IndexError:
        return None
    if size > largest:
        raise DecodeError(f"A message of {size:,} bytes is over the limit of {largest:,}.")
    end = start + size
    if len(buffer) < end:
        return None
    frame = bytes(buffer[start:end])
    del buffer[:end]
    return frame
