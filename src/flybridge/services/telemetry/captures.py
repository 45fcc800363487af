"""Which vessels are captured in a step: the active one, and those tracked under a lease."""

from __future__ import annotations

from dataclasses import dataclass

from flybridge.core.errors import ArgumentRangeError, Code, InvalidOperationError
from flybridge.core.lease import Lease
from flybridge.host.port import HostVessel
from flybridge.runtime.plugin import PUMP_TICK, Context
from flybridge.services.control.board import Board
from flybridge.services.telemetry.capture import Capture

MAX_TRACKED = 4
SHORTEST_LEASE, LONGEST_LEASE = 0.5, 60.0  # [s]


@dataclass(slots=True)
class Tracked:
    lease: Lease
    capture: Capture


class Captures:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._host, self._clock = context.host, context.clock
        self._pump = context.clock.counter(PUMP_TICK)
        self._tracked: dict[int, Tracked] = {}
        self._ext_lease: Lease | None = None
        self.active = Capture(self._board, active=True)

    def step(self) -> None:
        tick, master_tick = self._pump.value, self._clock.tick
        ext = self._ext_lease is not None and self.ext_remaining > 0.0
        self.active.step(self._host.active, tick, master_tick, ext)
        if self._tracked:
            for persistent_id, entry in self.tracked.items():
                entry.capture.step(self._host.find(persistent_id), tick, master_tick, ext)

    def reset(self) -> None:
        self.active.stop()
        self._tracked.clear()
        self._ext_lease = None

    def now(self, vessel: HostVessel) -> Capture:
        """One frame of the vessel as it is at this moment, which enters no ring."""
        scratch = Capture(self._board, active=True, capacity=1)
        scratch.step(vessel, self._pump.value, self._clock.tick, False)
        return scratch

    @property
    def ext_remaining(self) -> float:
        """[s] 0 while Ext is off."""
        lease = self._ext_lease
        return 0.0 if lease is None or lease.expired else lease.remaining

    def enable_ext(self, enabled: bool, seconds: float) -> None:
        lease = self._lease(seconds)
        self._ext_lease = lease if enabled else None
        if enabled:
            self.active.prepare_ext()
            lease.renew()  # the time spent compiling is not the client's

    @property
    def tracked(self) -> dict[int, Tracked]:
        """By persistentId, those whose lease still runs."""
        self._tracked = {key: each for key, each in self._tracked.items() if not each.lease.expired}
        return self._tracked

    def track(self, persistent_id: int, seconds: float) -> None:
        lease, tracked = self._lease(seconds), self.tracked
        if persistent_id in tracked:
            tracked[persistent_id].lease = lease
        elif len(tracked) < MAX_TRACKED:
            tracked[persistent_id] = Tracked(lease, Capture(self._board, active=False))
        else:
            raise InvalidOperationError(
                f"{MAX_TRACKED} vessels are tracked already; untrack one first", Code.BUSY
            )

    def of(self, persistent_id: int) -> Capture:
        entry = self.tracked.get(persistent_id)
        if entry is None:
            raise InvalidOperationError(
                f"vessel {persistent_id} is not tracked, or its lease ran out; call TrackVesselV3",
                Code.NOT_FOUND,
            )
        return entry.capture

    def _lease(self, seconds: float) -> Lease:
        if not SHORTEST_LEASE <= seconds <= LONGEST_LEASE:
            raise ArgumentRangeError(
                f"leaseSeconds must be from {SHORTEST_LEASE} to {LONGEST_LEASE:g}, not {seconds:g}"
            )
        return Lease(self._clock, seconds)

    def _board(self) -> Board:
        board: Board | None = self._context.find("Control")
        return board or Board()
