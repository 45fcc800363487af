"""What is noted of a vessel five times a second, by compiled code. Python hears only of news."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.blocks import Blocks
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.judging.footing import is_still
from flybridge.judging.heat import note_heat
from flybridge.judging.observing import NEAR_GROUND, Observed, note_reach
from flybridge.maths import vec
from flybridge.runtime.ticking import Moment
from flybridge.sim.physics.canopies import ChuteState
from flybridge.sim.physics.ship import Canopy, PartHeat, RigidBody

SURVEY_STEPS = 10
# What a survey can find, as bits.
ANYTHING, HOT_PART, UNDER_POWER, NEW_ORDERS, CLOSE, NOT_CLOSE = (1 << bit for bit in range(6))

_CLOSE = 3 * NEAR_GROUND  # [m] of height, under which a vessel is observed in every step
# [s] A piece that has just come off, or been left, still obeys the orders given before.
_LEFT_ALONE = 2.0
_STOWED = int(ChuteState.STOWED)


class Surveyed(Bundle):
    seen: Observed
    blocks: Blocks
    motion: RigidBody  # beside the game, these three tell nothing
    canopies: Rows[Canopy]
    heats: Rows[PartHeat]


class LastSurvey(Record):
    tick: int
    ut: float  # [s]


class SurveyClock(Bundle):
    moment: Moment
    last: LastSurvey


@kernel
def date_survey(clock: SurveyClock) -> None:
    clock.last.tick, clock.last.ut = clock.moment.tick, clock.moment.ut


@kernel
def survey(vessel: Surveyed, wanted: int) -> int:
    """Gives those of the `wanted` bits that it finds."""
    seen, state = vessel.seen, vessel.blocks.state
    note_reach(seen, state)
    if not seen.flown:
        # By its speed, so that a teleport adds nothing; by the lesser, so that a warp does not.
        speed = vec.norm(state.surface_velocity_world)
        seen.travelled += min(speed, seen.surveyed_speed) * (state.ut - seen.surveyed_ut)
        seen.surveyed_ut, seen.surveyed_speed = state.ut, speed
    if not is_still(state):
        seen.moved_ut = state.ut
    found = ANYTHING | (CLOSE if seen.flown and state.surface_height < _CLOSE else NOT_CLOSE)
    # The state's share may be of a part that has burnt up or come off in this step.
    if wanted & HOT_PART and state.heat_share > seen.burn_share and note_heat(seen, vessel.heats):
        found |= HOT_PART
    if state.surface_height > NEAR_GROUND:
        if state.engine_force_body != ZERO:
            found |= UNDER_POWER
    elif math.isnan(seen.sink_rate):
        air, weight = vec.norm(state.aero_force_body), vec.norm(state.gravity_world)
        seen.borne_by_air = air > 0.5 * weight * state.mass
    if wanted & NEW_ORDERS and has_new_orders(vessel):
        found |= NEW_ORDERS
    return found & wanted


@compiled
def has_new_orders(vessel: Surveyed) -> bool:
    """Since the last call. To switch something off is not to fly it, and nor is to lose it."""
    seen, blocks = vessel.seen, vessel.blocks
    pilot, switches = blocks.pilot, blocks.switches
    levers = pilot.throttle, vessel.motion.wheel_throttle, 1.0 * switches.sas_mode
    started = _count_started(vessel)
    new = (switches.sas and not seen.sas) or (switches.rcs and not seen.rcs)
    for index in range(3):
        new |= _is_new(levers[index], seen.levers[index])
        new |= _is_new(pilot.axes[index], seen.axes[index])
        new |= _is_new(pilot.translation[index], seen.translation[index])
        new |= started[index] > seen.started[index]
    seen.levers, seen.axes, seen.translation = levers, pilot.axes, pilot.translation
    seen.sas, seen.rcs, seen.started = switches.sas, switches.rcs, started
    steered = not switches.sas and vec.norm(vec.sub(blocks.controls.axes, pilot.axes)) > 0.0
    return new or (steered and blocks.state.ut > seen.left_ut + _LEFT_ALONE)


@compiled
def _is_new(order: float, before: float) -> bool:
    return order != before and abs(order) > 0.0


@compiled
def _count_started(vessel: Surveyed) -> Vec3:
    """Only a client makes more of these."""
    lit = lowered = armed = 0.0
    for engine in vessel.blocks.engines:
        lit += engine.ignited
    for leg in vessel.blocks.legs:
        lowered += leg.deploying
    for canopy in vessel.canopies:
        armed += canopy.state != _STOWED
    return lit, lowered, armed
