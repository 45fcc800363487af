"""Waits for procedures: `yield from` one, and the physics goes on meanwhile.

Each is bounded in wall time, so that a pause or a load cannot hold a client for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TypeAlias

from flybridge.core.clock import Clock
from flybridge.core.errors import InvalidOperationError

Wait: TypeAlias = Generator[None, None, None]

# A procedure yields this if only a client, an event or a change of the host can end its wait. The
# steps up to the next of those may then go by without it.
A_CHANGE = object()

SHORTEST_TIMEOUT = 1.0  # [s] stands in for one that is not positive
LONGEST_TIMEOUT = 3600.0  # [s]


def until(clock: Clock, condition: Callable[[], bool], timeout: float, what: str) -> Wait:
    """Wait for `condition`; on expiry raise "timed out waiting for <what>"."""
    deadline = clock.wall() + (min(timeout, LONGEST_TIMEOUT) if timeout > 0 else SHORTEST_TIMEOUT)
    while not condition():
        if clock.wall() >= deadline:
            raise InvalidOperationError(f"timed out waiting for {what}")
        yield


def ticks(clock: Clock, count: int, timeout: float = 60.0) -> Wait:
    """Wait for `count` physics steps."""
    last = clock.tick + count
    return until(clock, lambda: clock.tick >= last, timeout, f"{count} physics steps")


def settled(
    clock: Clock, condition: Callable[[], bool], steps: int, timeout: float, what: str
) -> Wait:
    """Wait until `condition` has held on `steps` physics steps in a row."""
    failed_tick = clock.tick - 1

    def has_held() -> bool:
        nonlocal failed_tick
        if not condition():
            failed_tick = clock.tick
        return clock.tick - failed_tick >= steps

    return until(clock, has_held, timeout, what)
