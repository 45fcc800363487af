"""The memory of `flybridge serve` over ten minutes of clients coming and going."""

from __future__ import annotations

import time
from collections.abc import Iterator

import psutil

from benchmarks.harness import Figure, scratch_folder
from flybridge.rpc.wire import varint
from tests.rpc.servers import Running, call, flybridge_serve, request

MINUTES = 10
# By then the kernels are loaded, and the queue of spare object ids and the recorders are full.
SETTLING_MINUTES = 2
PAUSE = 0.2  # [s] between clients


def figures() -> Iterator[Figure]:
    with scratch_folder() as folder, flybridge_serve(folder) as server:
        memory = psutil.Process(server.process.pid).memory_info
        visits = _churn(server, SETTLING_MINUTES)
        settled = memory().rss
        visits += _churn(server, MINUTES - SETTLING_MINUTES)
        growth = (memory().rss - settled) / 1e6
    method = (
        f"{visits:,} clients each open streams, make objects and functions, and leave without "
        f"tidying up. Growth from minute {SETTLING_MINUTES} ({settled / 1e6:.0f} MB) to the end."
    )
    yield Figure(f"Memory over {MINUTES} minutes of clients", growth, "MB", method, at_most=5)


def _churn(server: Running, minutes: float) -> int:
    end, visits = time.monotonic() + 60 * minutes, 0
    while time.monotonic() < end:
        _visit(server, visits)
        visits += 1
        time.sleep(PAUSE)
    return visits


def _visit(server: Running, number: int) -> None:
    with server.raw(version=number % 2) as raw:
        raw.ask(call("GetServices", service="KRPC"))
        vessel = raw.ask(call("get_ActiveVessel", service="SpaceCenter")).results[0].value
        mass = call("Vessel_get_Mass", vessel, service="SpaceCenter").SerializeToString()
        constant = call("Expression_static_ConstantBool", varint(1), service="KRPC")
        results = raw.ask(*[call("AddStream", mass, service="KRPC"), constant] * 50).results
        event = raw.ask(call("AddEvent", results[-1].value, service="KRPC")).results[0]
        assert not any(each.HasField("error") for each in (*results, event))
        # It leaves in the middle of a wait, and of a message.
        raw.socket.sendall(request(*[call("NextTick", service="KRPC")] * 2) + b"\x7f")
