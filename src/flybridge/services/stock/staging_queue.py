"""Stagings that clients ask for, done one at a time as the host allows."""

from __future__ import annotations

from flybridge.core.errors import InvalidOperationError
from flybridge.runtime.hooks import ASLEEP, Phase, Plan
from flybridge.runtime.plugin import Context

# A lock of the game is a mask over its controls. Staging is the only control that ours cover.
STAGING_MASK = "0x40"


class StagingQueue:
    def __init__(self, context: Context) -> None:
        self._host, self._clock = context.host, context.clock
        self.done = 0
        self._waiting = 0
        self._firing = False  # the host has one, and carries it out as the next step opens
        self._hook = context.on(Phase.UPKEEP, self._upkeep)
        context.on(Phase.RESET, self._clear)

    def locks(self) -> list[str]:
        active = self._host.active
        held = {"gamePause": self._host.paused, "manualStageLock": active and active.stage_locked}
        return [f"{name}={STAGING_MASK}" for name, locked in held.items() if locked]

    def request(self) -> int:
        """Queue one, and return how many were done before."""
        if self._host.active is None:
            raise InvalidOperationError("no active vessel")
        if locks := self.locks():
            raise InvalidOperationError(f"Staging is locked by: {', '.join(locks)}")
        self._waiting += 1
        self._hook.wake()
        self._hand_over()
        return self.done

    def _upkeep(self) -> Plan:
        if self._waiting:
            self._hand_over()
        if self._firing:  # no call is served before it is carried out
            self._firing = False
            self.done += 1
        if not self._waiting or (active := self._host.active) is None or active.packed:
            return ASLEEP
        steps = int(self._host.staging_wait(active) / self._host.dt)
        return Plan(until=self._clock.tick + steps, heeds_clients=False)

    def _clear(self) -> None:
        self._waiting, self._firing = 0, False

    def _hand_over(self) -> None:
        active = self._host.active
        if self._firing or active is None or active.packed:  # nothing separates on rails
            return
        if self._host.staging_ready(active):
            # Locks count only at the request, so one that came since must not refuse it.
            locked, active.stage_locked = active.stage_locked, False
            self._host.stage(active)
            active.stage_locked = locked
            self._waiting -= 1
            self._firing = True
