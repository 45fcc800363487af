"""Which vessels are captured in a step: the active one, and those tracked under a lease."""

from __future__ import annotations

from dataclasses import dataclass

from flybridge.core.clock import NEVER
from flybridge.core.errors import ArgumentRangeError, Code, InvalidOperationError
from flybridge.core.lease import Lease
from flybridge.host.port import HostVessel
from flybridge.runtime.hooks import Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.shared.control_status import CONTROL, ControlStatus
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
        self._moment = context.runtime.moment
        self._tracked: dict[int, Tracked] = {}
        self._ext_lease: Lease | None = None
        self.active = Capture(self._control, self._moment, active=True)
        self._hook = context.on(Phase.OBSERVE, self._plan)
        context.on(Phase.RESET, self._reset)

    def _plan(self) -> Plan:
        ext = self._ext_lease if self._ext_lease and self.ext_remaining > 0.0 else None
        plan = Plan(self.active.actions(self._host.active, bool(ext)), ext.due if ext else NEVER)
        # A lease may be changed, or run out in a pause.
        plan.heeds_clients = bool(ext or self._tracked)
        if self._tracked:
            for persistent_id, entry in self.tracked.items():
                plan.actions += entry.capture.actions(self._host.find(persistent_id), bool(ext))
                plan.until = min(plan.until, entry.lease.due)
        return plan

    def _reset(self) -> None:
        self.active.stop()
        self._tracked.clear()
        self._ext_lease = None

    def now(self, vessel: HostVessel) -> Capture:
        """One frame of the vessel as it is at this moment, which enters no ring."""
        scratch = Capture(self._control, self._moment, active=True, capacity=1)
        Plan(scratch.actions(vessel, False)).carry_out()
        return scratch

    @property
    def latest(self) -> Capture:
        """The active vessel's. A run's first calls come before any step has left a frame."""
        vessel = self._host.active
        return self.active if self._moment.tick or vessel is None else self.now(vessel)

    @property
    def ext_remaining(self) -> float:
        """[s] left of the lease on Ext frames; 0 while they are off."""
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
        """The tracked vessels whose lease still runs, by persistentId."""
        self._tracked = {key: each for key, each in self._tracked.items() if not each.lease.expired}
        return self._tracked

    def track(self, persistent_id: int, seconds: float) -> None:
        lease, tracked = self._lease(seconds), self.tracked
        if persistent_id in tracked:
            tracked[persistent_id].lease = lease
        elif len(tracked) < MAX_TRACKED:
            tracked[persistent_id] = Tracked(lease, Capture(self._control, self._moment, False))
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
        self._hook.wake()
        return Lease(self._clock, seconds)

    def _control(self) -> ControlStatus:
        return self._context.find(CONTROL) or ControlStatus()
