"""The watcher that locks a hinge at its first slow step."""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from flybridge.host.port import HostVessel
from flybridge.host.structures import HostHinge, Structures
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Flags, Floats, Record
from flybridge.maths.exact import remainder
from flybridge.runtime.plugin import Context
from flybridge.runtime.ticking import OpenStep
from flybridge.services.tower.facts import flat, in_physics
from flybridge.wire.tower import HINGE_LOCK

AVERAGED_STEPS = 20


class LockState(IntEnum):
    NONE = 0
    ARMED = 1
    LOCKED = 2
    ALREADY_LOCKED = 3
    EXPIRED = 4
    CANCELLED = 5
    LOST = 6


def unwatched_status(hinge: HostHinge) -> list[float]:
    counts = {"state": LockState.NONE, "steps": 0, "turning_points": 0}
    return flat(HINGE_LOCK, {**counts, "locked": hinge.locked, "angle_deg": _degrees(hinge)})


class Swing(Record):
    """Angles are in degrees, and NaN stands for what is not known yet."""

    state: int
    max_rate: float
    timeout: float  # [s]
    start: float  # [s] UT
    end: float
    angle: float = math.nan  # at the step before
    least_rate: float = math.nan
    heading: float  # the last change of angle that was not zero
    steps: int
    turning_points: int
    rate_count: int


class SwingRows(Bundle):
    swing: Swing
    now: OpenStep
    position: Floats  # [rad] (1,)
    locked: Flags  # (1,)
    rates: Floats  # [deg/s] a ring of the last ones


@kernel
def watch_swing(rows: SwingRows) -> bool:
    """Gives whether it is time to lock."""
    swing, angle = rows.swing, math.degrees(rows.position[0])
    change, swing.angle = remainder(angle - swing.angle, 360.0), angle  # the short way round
    rate = abs(change) / rows.now.dt
    if not math.isnan(change):
        rows.rates[swing.rate_count % AVERAGED_STEPS] = rate
        swing.rate_count += 1
    if swing.state != LockState.ARMED:
        return False
    swing.end = rows.now.ut
    if rows.locked[0]:
        swing.state = LockState.ALREADY_LOCKED
        return False
    swing.steps += 1
    if not math.isnan(change):
        swing.least_rate = swing.least_rate if swing.least_rate < rate else rate
        swing.turning_points += change * swing.heading < 0.0
        swing.heading = swing.heading if change == 0.0 else change
    if rate <= swing.max_rate:
        return True
    if swing.end - swing.start > swing.timeout + 1e-9:
        swing.state = LockState.EXPIRED
    return False


class LockWatcher:
    """After it ends, it still keeps the hinge's mean rate."""

    def __init__(
        self,
        context: Context,
        structures: Structures,
        flight_id: int,
        hinge: HostHinge,
        max_rate_deg_s: float,
        timeout: float,
    ) -> None:
        self._context, self._structures, self._flight_id = context, structures, flight_id
        self._hinge, self._rates, ut = hinge, np.zeros(AVERAGED_STEPS), context.host.ut
        self._swing = Swing.new(max_rate=max_rate_deg_s, timeout=timeout, start=ut, end=ut)
        self._swing.state = LockState.ALREADY_LOCKED if hinge.locked else LockState.ARMED
        self._vessel: HostVessel | None = None
        self._generation = -1
        self._action: Action | None = None
        self._lock: dict[str, float] = {}

    def plan(self) -> Action | None:
        """What it does in this step and the next, until the vessels change."""
        swing = self._swing
        if not self._live():
            if swing.state == LockState.ARMED:
                swing.state, swing.end = LockState.LOST, self._context.host.ut
            swing.angle, swing.rate_count = math.nan, 0
            return None
        if self._action is None:
            now, (position, locked) = self._context.runtime.times.now, self._hinge.live
            rows = SwingRows(
                swing=swing, now=now, position=position, locked=locked, rates=self._rates
            )
            self._action = Action(watch_swing, rows, then=self._take_lock)
        return self._action

    def cancel(self) -> None:
        if self._swing.state == LockState.ARMED:
            self._swing.state = LockState.CANCELLED

    def status(self) -> list[float]:
        swing, live, rates = self._swing, self._live(), self._last_rates()
        values = {
            "state": swing.state,
            "elapsed_s": swing.end - swing.start,
            "max_rate_deg_s": swing.max_rate,
            "timeout_s": swing.timeout,
            "steps": swing.steps,
            "min_rate_deg_s": swing.least_rate,
            "ksp_average_rate_deg_s": sum(rates) / len(rates) if live and rates else None,
            "locked": self._hinge.locked if live else None,
            "angle_deg": _degrees(self._hinge),
            "turning_points": swing.turning_points,
        }
        return flat(HINGE_LOCK, values | self._lock)

    def _live(self) -> bool:
        vessel = self._vessel
        if vessel is None or vessel.topology_generation != self._generation or not vessel.loaded:
            vessel = self._vessel = self._structures.owner(self._flight_id)
            self._generation, self._action = vessel.topology_generation if vessel else -1, None
        return vessel is not None and in_physics(vessel)

    def _last_rates(self) -> list[float]:
        counted = range(self._swing.rate_count)[-AVERAGED_STEPS:]
        return [float(self._rates[each % AVERAGED_STEPS]) for each in counted]

    def _take_lock(self, _: object) -> None:
        self._hinge.locked, self._swing.state = True, LockState.LOCKED
        rate = self._last_rates()[-1]
        self._lock = {"lock_angle_deg": _degrees(self._hinge), "lock_rate_deg_s": rate}


def _degrees(hinge: HostHinge) -> float:
    return math.degrees(hinge.position)
