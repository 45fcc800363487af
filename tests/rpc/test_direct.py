"""A client in the server's process sees what one sees over a socket."""

import math
import struct

import numpy as np
import pytest
from krpc.client import Client
from krpc.schema.KRPC_pb2 import Request
from krpc.types import ClassBase

from flybridge.app import App, Scenario
from flybridge.client.link import together
from flybridge.rpc.direct import bind_request
from flybridge.rpc.in_process import InProcessLink
from flybridge.rpc.server import Server
from tests.rpc.bare_game import BareGame
from tests.rpc.echo_service import HINTS, RESULTS, Echo
from tests.rpc.servers import our_server
from tests.rpc.stock_test_service import stock_services

NUMBERS = (0.1, -0.0, 1e39, 1e-50, math.inf, -math.nan, 3, -1, 2**31, 10**400, True)
OF_NUMPY = (np.float64(0.1), np.float32(0.1), np.int64(3), np.array([0.1, 2, 3]))
OTHERS = (None, "jeb", "\ud800", b"\xff", {}, (), [], (1.0, 2.0), [[1, 2, 3]], [(1.0, 2.0, 3.0)])
SCALARS = (*NUMBERS, *OF_NUMPY[:3], None, "1")
VALUES = (
    *NUMBERS,
    *OF_NUMPY,
    *OTHERS,
    *(kind((0.1, each, 2.0)) for each in SCALARS for kind in (tuple, list)),
)


def exactly(value):
    """With the type of everything, and the bits of each number."""
    if isinstance(value, list | tuple):
        return type(value).__name__, [exactly(each) for each in value]
    if isinstance(value, ClassBase):
        return type(value).__name__, value._object_id
    return type(value).__name__, struct.pack("d", value) if type(value) is float else repr(value)


def outcome(call, *arguments):
    try:
        return exactly(call(*arguments))
    except Exception as error:
        # A fault in the server comes with its frames, which are not the same both ways.
        return type(error).__name__, str(error).partition("\nServer stack trace")[0]


@pytest.fixture(scope="module")
def sockets():
    with our_server("--lockstep", "--echo") as server, server.connect() as conn:
        yield conn


@pytest.fixture
def link():
    server = Server([*stock_services(), Echo()], BareGame())
    server.lockstep = True
    return InProcessLink(server, lambda _: server.update(), direct=True)


def test_arguments(sockets, link):
    def outcomes(conn):
        tests = conn.test_service
        own = tests.create_test_object("jeb"), tests.TestEnum.value_b
        gone = type(own[0])(conn, 999)
        values = (*VALUES, *own, gone, tests.struct_default())
        calls = [getattr(conn.echo, f"echo_{name}") for name in HINTS]
        calls += [conn.echo.seen, lambda value: conn.echo.seen(1, value)]
        return [(index, outcome(call, each)) for index, call in enumerate(calls) for each in values]

    assert outcomes(link.client) == outcomes(sockets)
    assert link.client.echo.echo_single(0.1) == float(np.float32(0.1))


@pytest.mark.parametrize("name", HINTS)
def test_results_of_calls_and_streams(sockets, link, name):
    def outcomes(conn, deliver):
        call, seen = getattr(conn.echo, f"chosen_{name}"), []
        conn.echo.choose(0)
        stream = conn.add_stream(call)
        for index in range(len(RESULTS)):
            conn.echo.choose(index)
            if stream._stream.ended:
                stream = conn.add_stream(call)
            conn.krpc.next_tick()
            deliver()
            state = stream._stream
            seen.append((outcome(call), outcome(stream), state.version, state.fired))
        stream.remove()
        return seen

    def arrival():
        marker = sockets.add_stream(sockets.krpc.get_client_name)
        marker()  # updates arrive in order
        marker.remove()

    assert outcomes(link.client, link.store_updates) == outcomes(sockets, arrival)


def test_common_calls_build_no_message(link):
    link.send_message = None
    conn = link.client
    assert conn.echo.echo_vector([1, 2, 3]) == (1.0, 2.0, 3.0)
    assert conn.test_service.create_test_object("jeb").int_property == 0
    conn.echo.choose(len(RESULTS) - 1)
    with pytest.raises(ValueError, match="out of range"):
        conn.echo.chosen_double()


def test_a_script_may_wrap_the_clients_calls(link, monkeypatch):
    names, stock = [], Client._invoke
    monkeypatch.setattr(Client, "_invoke", lambda *given: names.append(given[2]) or stock(*given))
    assert link.client.echo.echo_double(0.5) == 0.5
    assert names == ["EchoDouble"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_reading_of_a_flight_is_the_same_both_ways():
    with App(Scenario(craft="Returner")) as app:
        conn = app.connect()
        vessel = conn.space_center.active_vessel
        vessel.control.throttle = 1.0
        vessel.control.activate_next_stage()
        app.advance(100)
        things = [vessel, vessel.control, vessel.flight(), vessel.orbit, vessel.orbit.body]
        things += [vessel.auto_pilot, vessel.parts, vessel.parts.root, vessel.parts.engines[0]]

        def readings():
            return {
                (type(thing).__name__, name): outcome(getattr, thing, name)
                for thing in things
                for name in dir(thing)
                if isinstance(getattr(type(thing), name, None), property)
            }

        direct = readings()
        conn._link.direct = False
        assert direct == readings() and len(direct) > 300


def test_a_built_request_is_answered_alike_each_time(sockets, link):
    def outcomes(conn):
        echo, thing = conn.echo, conn.test_service.create_test_object("jeb")
        gone = type(thing)(conn, 999)
        good = [(echo.echo_vector, (0.1, 2.0, 3.0)), (echo.echo_single, 0.1)]
        last = [(getattr, thing, "int_property"), (getattr, gone, "int_property")]
        reads = [together(conn, *good, each) for each in (*last, (echo.chosen_double,))]
        echo.choose(len(RESULTS) - 1)
        first = [outcome(read) for read in reads]
        thing.int_property = 7
        return first, [outcome(read) for read in reads]

    seen = outcomes(link.client)
    assert seen == outcomes(sockets)
    assert seen[1][0] == exactly([(0.1, 2.0, 3.0), float(np.float32(0.1)), 7])


def test_a_list_that_a_procedure_may_change_is_not_given_twice(link):
    conn = link.client
    calls = (conn.echo.echo_single, 0.1), (conn.test_service.increment_list, [1, 2])
    requests = [Request(calls=[conn.get_call(*each)]).SerializeToString() for each in calls]
    assert [bind_request(link._server, each) is None for each in requests] == [False, True]


def test_the_client_has_every_member_of_one_that_read_the_whole_description():
    def members(conn):
        services = {name: getattr(conn, name) for name in dir(conn) if not name.startswith("_")}
        classes = {
            name: conn._types.class_type("SpaceCenter", name) for name in ("Vessel", "Orbit")
        }
        things = services | {name: each.python_type for name, each in classes.items()}
        return {name: dir(each) for name, each in things.items()}

    with App(Scenario(craft="Hopper")) as app:
        conn = app.connect()
        assert members(conn) == members(Client(conn._link, None))
