"""The `ProcedureResult` and `Response` messages, as bytes."""

from __future__ import annotations

import logging
import traceback
from types import MappingProxyType

from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import FlybridgeError
from flybridge.rpc.errors import OLD_EXCEPTIONS, wire_identity
from flybridge.rpc.wire import sized
from flybridge.rpc.wire_types import WireCode

NO_VALUE = b""
NULL = b"\x18\x01"
# What comes before the number in the commonest results: the value's tag, and its length.
REAL_HEADS = MappingProxyType({WireCode.DOUBLE: b"\x12\x08", WireCode.FLOAT: b"\x12\x04"})
_LONGEST_DESCRIPTION = 10_000  # characters; an error may quote what a client sent

log = logging.getLogger("flybridge.rpc")


def value_result(data: bytes) -> bytes:
    return b"\x12" + sized(data)


def error_result(error: Exception, old: bool) -> bytes:
    """The result of one failed call. The same bytes are the response to a failed request."""
    service, name = wire_identity(type(error))
    if old and service == "KRPC" and (service, name) not in map(wire_identity, OLD_EXCEPTIONS):
        name = "InvalidOperationException"
    description, trace = str(error), getattr(error, "stack_trace", "")  # another server's
    if not name and not isinstance(error, FlybridgeError):
        description = f"Internal error in the server: {type(error).__name__}: {error}"
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-10))
        log.debug("A procedure failed unexpectedly.", exc_info=error)
    message = schema.Error(
        service=service, name=name, description=_text(description), stack_trace=_text(trace)
    )
    return b"\n" + sized(message.SerializeToString())


def response(results: list[bytes]) -> bytes:
    return b"".join([b"\x12" + sized(result) for result in results])


def _text(text: str) -> str:
    return text[:_LONGEST_DESCRIPTION].encode("utf-8", "replace").decode("utf-8")
