"""What a careless client can do to any of our servers, and what each must get for it."""

import math
import struct
from contextlib import ExitStack, suppress

import pytest
from krpc.schema import KRPC_pb2 as schema

from flybridge.rpc.limits import MEGABYTE, Limits
from flybridge.rpc.wire import sized, varint
from tests.rpc.servers import Wire, call, request, until

NAME = call("GetClientName", service="KRPC")
NUMBER = struct.pack("<d", 2.0)


def std_lib(procedure, *values):
    return call(procedure, *values, service="StdLib")


def assert_served(raw):
    assert raw.ask(NAME).results[0].value == sized(b"raw")


def assert_closed_after(server, data, words):
    with server.raw() as raw:
        raw.socket.sendall(data)
        assert words in raw.response().error.description
        assert raw.frame() is None


def truncated_frame(server):
    whole = request(NAME)
    with server.raw() as raw, server.raw() as other:
        raw.socket.sendall(whole[:5])
        assert_served(other)
        raw.socket.sendall(whole[5:])
        assert raw.response().results[0].value == sized(b"raw")


def garbage_frame(server):
    assert_closed_after(server, sized(b"\xff" * 40), "no kRPC request")


def endless_varint(server):
    assert_closed_after(server, b"\xff" * 40, "varint")


def length_of_two_gigabytes(server):
    assert_closed_after(server, varint(2**31 - 1), "over the limit")


def a_gigabyte_announced_and_sent(server):
    with server.raw() as raw, pytest.raises(ConnectionError):
        raw.socket.sendall(varint(2**30))
        for _ in range(1024):
            raw.socket.sendall(bytes(MEGABYTE))


def valid_request_of_twenty_megabytes(server):
    with server.raw() as raw:
        response = raw.ask(std_lib("Print", sized(b"x" * 20 * MEGABYTE)))
        assert response == schema.Response(results=[schema.ProcedureResult()])


def millions_of_empty_calls(server):
    assert_closed_after(server, sized(b"\n\x00" * 10 * MEGABYTE), "calls and arguments")


def wrong_type_with_enough_bytes(server):
    with server.raw() as raw:
        double_for_float = call("SetStreamRate", b"\x00", NUMBER, service="KRPC")
        assert "is no float" in raw.ask(double_for_float).error.description
        assert "is no int32" in raw.ask(std_lib("Round", NUMBER, sized(b"ab"))).error.description
        assert_served(raw)


def undefined_enumeration_nan_and_surplus_argument(server):
    with server.raw() as raw:
        scene = raw.ask(call("set_GameScene", varint(99 * 2), service="KRPC"))
        assert scene.error.name == "ArgumentException"
        assert raw.ask(std_lib("IsNan", struct.pack("<d", math.nan))).results[0].value == b"\x01"
        surplus = raw.ask(std_lib("Abs", NUMBER, NUMBER)).results[0]
        assert "no parameter at position 1" in surplus.error.description


def short_argument_and_unknown_procedure(server):
    with server.raw() as raw:
        response = raw.ask(NAME, std_lib("Abs", NUMBER[:3]))
        assert "x of StdLib.Abs" in response.error.description and not response.results
        assert "not found" in raw.ask(std_lib("Nothing")).results[0].error.description
        assert_served(raw)


def streams_that_are_never_read(server):
    status = call("GetStatus", service="KRPC").SerializeToString()  # changes on every update
    with server.raw(name="deaf") as raw:
        raw.ask(*[call("AddStream", status, service="KRPC")] * 3000)
        until(lambda: "Dropped the client 'deaf'" in server.said())
        assert raw.frame() is None


def replies_that_are_never_read(server):
    with server.raw(name="mute") as raw:
        raw.socket.sendall(request(call("GetServices", service="KRPC")) * 2000)
        until(lambda: "Dropped the client 'mute'" in server.said())


def many_unfinished_big_requests(server):
    """Each is within the limit of one message; together they would not fit in memory."""
    size = Limits().message_bytes
    with ExitStack() as stack:
        for _ in range(16):
            raw = stack.enter_context(server.raw(name="hoarder"))
            with suppress(ConnectionError):
                raw.socket.sendall(varint(size) + bytes(size - 1))
        until(lambda: "buffers are full" in server.said())


def two_hundred_clients(server):
    with ExitStack() as stack:
        clients = [stack.enter_context(server.raw()) for _ in range(200)]
        for raw in clients:
            assert_served(raw)


def connections_that_say_nothing(server):
    with ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(Wire(server.rpc_port))
        assert_served(stack.enter_context(server.raw()))


def endless_function(server):
    with server.connect() as conn, pytest.raises(TimeoutError):
        e = conn.krpc.Expression
        conn.run(e.while_(e.constant_bool(True), e.constant_int(0)))


MISBEHAVIOURS = (
    truncated_frame,
    garbage_frame,
    endless_varint,
    length_of_two_gigabytes,
    a_gigabyte_announced_and_sent,
    valid_request_of_twenty_megabytes,
    millions_of_empty_calls,
    wrong_type_with_enough_bytes,
    undefined_enumeration_nan_and_surplus_argument,
    short_argument_and_unknown_procedure,
    streams_that_are_never_read,
    replies_that_are_never_read,
    many_unfinished_big_requests,
    two_hundred_clients,
    connections_that_say_nothing,
    endless_function,
)
