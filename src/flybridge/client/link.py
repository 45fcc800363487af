"""What the helpers need of a kRPC connection."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import numpy as np
from krpc.decoder import Decoder
from krpc.error import StreamError
from krpc.schema import KRPC_pb2

from flybridge.core.errors import Code, InvalidOperationError
from flybridge.jit.records import Floats

# The stock `krpc.client.Client`. Its services only appear at run time, so it has no useful type.
Connection: TypeAlias = Any

_FORMER_NAMES = {"control": "actuators", "telemetry": "actuators"}
_RENEWALS_PER_LEASE = 4
_DOUBLE = KRPC_pb2.Type.DOUBLE
# In a list<double>, each item is two bytes of framing and then the number.
_ITEM = np.dtype([("framing", "<u2"), ("value", "<f8")])


def service(conn: Connection, name: str) -> Any:
    """`conn.<name>`, or the same service under its former name."""
    for each in (name, _FORMER_NAMES.get(name, name)):
        if hasattr(conn, each):
            return getattr(conn, each)
    raise InvalidOperationError(
        f"this server has no {name.title()} service; "
        "connect to `flybridge serve`, or to a game that has KRPC.Bridge"
    )


def vessel_id(conn: Connection, vessel: Any) -> str:
    """The persistentId by which Control and Telemetry name a SpaceCenter vessel."""
    if hasattr(conn, "ident"):
        return str(conn.ident.vessel_ids(vessel).split("\t")[0])
    if vessel != conn.space_center.active_vessel:
        raise InvalidOperationError("without the Ident service only the active vessel can be named")
    persistent_id = service(conn, "control").control_snapshot_v2()[4]
    return str(int(persistent_id))


def has_code(error: Exception, *codes: Code) -> bool:
    return str(error).startswith(tuple(f"[{code}] " for code in codes))


def reader(conn: Connection, procedure: Callable[..., Any], *args: object) -> Callable[[], Floats]:
    """Repeats one call that changes nothing and returns a list of doubles.

    The stock client decodes such a list number by number, which costs more than a simulated step.
    This builds the request once, and takes the array straight from the reply's bytes.
    """
    request = KRPC_pb2.Request(calls=[conn.get_call(procedure, *args)])
    return lambda: np.frombuffer(_send(conn, request)[0].value, _ITEM)["value"].astype(np.float64)


def together(conn: Connection, *reads: tuple[Any, ...]) -> Callable[[], list[Any]]:
    """Repeats reads, each written as for `add_stream`, in one request and so in one tick."""
    request = KRPC_pb2.Request(calls=[conn.get_call(*each) for each in reads])
    decoders = [_decoder(conn, conn._get_return_type(*each)) for each in reads]
    return lambda: [
        decode(result.value) for result, decode in zip(_send(conn, request), decoders, strict=True)
    ]


def _decoder(conn: Connection, kind: Any) -> Callable[[bytes], Any]:
    if kind.python_type is tuple and all(item.code == _DOUBLE for item in kind.value_types):
        return struct.Struct("<" + "2xd" * len(kind.value_types)).unpack
    return lambda value: Decoder.decode(conn, value, kind)


def _send(conn: Connection, request: Any) -> Any:
    """The results, not yet decoded. The stock client has no public way to send a built request."""
    with conn._rpc_connection_lock:
        conn._rpc_connection.send_message(request)
        response = conn._rpc_connection.receive_message(KRPC_pb2.Response)
    results = response.results
    for outcome in (response, *results):
        if outcome.HasField("error"):
            raise conn._build_error(outcome.error)
    return results


@contextmanager
def kept_alive(
    conn: Connection, renew: Callable[..., Any], *args: object, lease: float
) -> Iterator[None]:
    """Has the server repeat `renew(*args, lease)` as a stream.

    A stream needs no thread, follows the server's clock whether that is real or simulated, and
    ends with the connection. A connection without streams renews nothing.
    """
    try:
        stream = _repeating(conn, renew, *args, lease)
    except StreamError:
        stream = None
    else:
        stream.rate = _RENEWALS_PER_LEASE / lease
    try:
        yield
    finally:
        if stream is not None:
            with already_over():
                stream.remove()


def _repeating(conn: Connection, procedure: Callable[..., Any], *args: object) -> Any:
    """A stream that makes the call, and whose value is the time.

    kRPC holds a stream to its rate only while its value changes: alone, a call that always
    answers the same would run in every step.
    """
    try:
        expression = conn.krpc.Expression
        calls = conn.get_call(procedure, *args), conn.get_call(getattr, conn.space_center, "ut")
        return conn.add_stream(expression.block([expression.call(each) for each in calls]))
    except (RuntimeError, AttributeError):  # a server before 0.7 has no such expression
        return conn.add_stream(procedure, *args)


def already_over() -> suppress:
    """Around a release: a lost connection, vessel, scene or token has released it already."""
    return suppress(OSError, RuntimeError)
