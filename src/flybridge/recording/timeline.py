"""A log's time: the game time flown, which unlike UT does not go back at a load."""

from __future__ import annotations

import math

from flybridge.core.clock import STEP
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.runtime.ticking import Moment

_STEP = round(STEP * 1e9)  # [ns]
_LONGEST_STEP = STEP + 1e-6  # [s] UT's rounding aside


class Reading(Record):
    time: int  # [ns]
    tick: int
    ut: float = math.nan  # [s] NaN after a load


class Timeline(Bundle):
    last: Reading


class Timekeeping(Bundle):
    timeline: Timeline
    moment: Moment


@kernel
def keep_time(keeping: Timekeeping) -> None:
    """For a step in which no vessel is sampled."""
    time_at(keeping.timeline, keeping.moment.tick, keeping.moment.ut, True)


@kernel
def tell_time(timeline: Timeline, tick: int, ut: float, same_flight: bool) -> int:
    return time_at(timeline, tick, ut, same_flight)


@compiled
def time_at(timeline: Timeline, tick: int, ut: float, same_flight: bool) -> int:
    """[ns] It follows UT, so that steps which a live host lost leave their gap."""
    last = timeline.last
    if tick > last.tick:
        elapsed = ut - last.ut
        last.tick, last.ut = tick, ut
        gap = elapsed > _LONGEST_STEP and same_flight
        last.time += round(elapsed * 1e6) * 1000 if gap else _STEP
    return last.time
