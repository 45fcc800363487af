"""Tick holds, and the rest of the protocol that kRPC's suite leaves out, on both servers."""

import time
from contextlib import contextmanager

import krpc
import pytest
from krpc.schema import KRPC_pb2 as schema

from flybridge.rpc.wire import sized
from tests.rpc.servers import Wire, call, krpc_test_server, request, tool, until


@pytest.fixture(scope="module")
def theirs():
    with krpc_test_server(tool("FLYBRIDGE_DOTNET")) as server:
        yield server


@pytest.fixture(params=["ours", "theirs"])
def server(request):
    return request.getfixturevalue(request.param)


class Ticks:
    """Counts updates: the counter goes up once for each, by a stream, and once for each reading."""

    def __init__(self, conn):
        self._conn, self._readings = conn, 0
        self.stream = conn.add_stream(conn.test_service.counter, "ticks")
        self.stream()

    def __call__(self):
        self._readings += 1
        return self._conn.test_service.counter("ticks") - self._readings


@contextmanager
def client(server):
    with server.connect() as conn:
        try:
            yield conn, Ticks(conn)
        finally:
            conn.krpc.release_tick()


@pytest.mark.parametrize("work", [0, 0.03])
def test_next_tick_advances_exactly_one_tick_however_long_the_client_thinks(server, work):
    with client(server) as (conn, ticks):
        conn.krpc.hold_tick()
        conn.krpc.next_tick()
        start = ticks()
        for count in range(1, 16):
            conn.krpc.next_tick()
            time.sleep(work)
            assert ticks() == start + count


def test_a_tick_is_held_only_once(server):
    with client(server) as (conn, ticks):
        seen = []
        for _ in range(10):
            conn.krpc.hold_tick()
            seen.append(ticks())
            conn.krpc.release_tick()
        assert len(set(seen)) == 10


def test_a_hold_stops_streams_and_ends_after_a_second_whatever_its_owner_does(server):
    with client(server) as (conn, ticks):
        began = time.monotonic()
        conn.krpc.hold_tick()
        time.sleep(0.1)
        held, streamed = ticks(), ticks.stream()
        time.sleep(0.1)
        with pytest.raises(RuntimeError, match="already holding"):
            conn.krpc.hold_tick()
        assert (ticks(), ticks.stream()) == (held, streamed)
        until(lambda: ticks() > held)
        assert time.monotonic() - began >= 1


def test_others_are_served_in_a_hold_but_cannot_take_or_end_it(server):
    with client(server) as (conn, ticks), server.connect() as other:
        conn.krpc.hold_tick()
        held = ticks()
        assert other.test_service.int32_to_string(7) == "7"
        for take in (other.krpc.hold_tick, other.krpc.next_tick):
            with pytest.raises(RuntimeError):
                take()
        other.krpc.release_tick()
        time.sleep(0.1)
        assert ticks() == held


def test_a_hold_ends_when_its_owner_leaves(server):
    with server.connect() as watcher:
        with server.connect() as owner:
            owner.krpc.hold_tick()
        time.sleep(0.3)
        watcher.krpc.hold_tick()  # would raise if the hold had a second to run
        watcher.krpc.release_tick()


def test_a_procedure_that_spans_ticks_ends_the_hold(server):
    with client(server) as (conn, _), server.connect() as other:
        conn.krpc.hold_tick()
        assert conn.test_service.blocking_procedure(3) == 6
        other.krpc.hold_tick()
        other.krpc.release_tick()


def test_next_tick_delays_the_reply_but_does_not_divide_a_request(server):
    read, next_tick = call("Counter"), call("NextTick", service="KRPC")

    def count(result):
        return result.value[0] // 2

    with server.raw() as raw:
        raw.ask(call("HoldTick", service="KRPC"))
        raw.ask(call("AddStream", read.SerializeToString(), service="KRPC"))
        raw.ask(next_tick)
        before, _, after = raw.ask(read, next_tick, read).results
        assert count(after) == count(before) + 1
        raw.socket.sendall(request(read, next_tick) + request(read))
        before, after = raw.response().results[0], raw.response().results[0]
        assert count(after) == count(before) + 2
        raw.ask(call("ReleaseTick", service="KRPC"))


def test_a_failed_call_spares_its_batch_and_a_bad_argument_fails_it(server):
    good = call("Int32ToString", b"\x02")
    with server.raw() as raw:
        results = raw.ask(good, call("Nothing"), call("Int32ToString"), good).results
        assert [result.HasField("error") for result in results] == [False, True, True, False]
        assert [result.error.name for result in results] == [""] * 4
        response = raw.ask(good, call("DoubleToString", b"\x01"))
        assert response.HasField("error") and not response.results
        assert raw.ask() == schema.Response()
        assert raw.ask(good).results[0].value == sized(b"1")


def test_procedures_can_be_called_by_number(server):
    with server.raw(name="numbered") as raw:
        name = raw.ask(schema.ProcedureCall(service_id=1, procedure_id=2)).results[0]
        assert name.value == sized(b"numbered")
        for service, procedure in ((1, 9999), (77, 1)):
            unknown = schema.ProcedureCall(service_id=service, procedure_id=procedure)
            assert "not found" in raw.ask(unknown).results[0].error.description


def test_only_an_id_that_was_never_issued_cannot_be_removed(server):
    with server.connect() as conn:
        number = conn.krpc.add_stream(conn.get_call(conn.test_service.enum_return)).id
        conn.krpc.remove_stream(number)
        conn.krpc.remove_stream(number)
        with pytest.raises(ValueError):
            conn.krpc.remove_stream(2**40)
    with (
        krpc.connect(rpc_port=server.rpc_port, stream_port=None) as conn,
        pytest.raises(RuntimeError),
    ):
        conn.krpc.add_stream(conn.get_call(conn.test_service.enum_return))


def test_handshakes_are_refused_with_their_reason(server):
    status = schema.ConnectionResponse
    with Wire(server.rpc_port) as wire:
        assert wire.greet(protocol_version=2).status == status.WRONG_PROTOCOL_VERSION
    with Wire(server.rpc_port) as wire:
        wire.socket.sendall(sized(b"\xff\xff\xff"))
        assert status.FromString(wire.frame()).status == status.MALFORMED_MESSAGE
    with Wire(server.stream_port) as wire:
        assert wire.greet(type="STREAM", client_identifier=b"x").status == status.MALFORMED_MESSAGE
    with Wire(server.stream_port) as wire:
        assert wire.greet(type="STREAM", client_identifier=bytes(16), protocol_version=1) is None
    with Wire(server.rpc_port) as wire:
        wire.socket.sendall(b"\x05")
        assert status.FromString(wire.frame()).status == status.TIMEOUT
