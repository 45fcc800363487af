"""Steps of time warp: their rate and length, and the motion of vessels on rails."""

from __future__ import annotations

import math

from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.ksp.physics import PHYSICS_WARP_RATES, RAILS_WARP_RATES, TIME_STEP
from flybridge.maths.vec import norm
from flybridge.sim.physics.fleet import Fleet, Step, ship_at
from flybridge.sim.physics.heat.balance import UNLOADED_STEPS
from flybridge.sim.physics.motion import move_ground
from flybridge.sim.physics.picking import is_in_thick_air
from flybridge.sim.physics.sensing import NAVBALL_UP, REMOTE, is_remote
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.impact import impact_time
from flybridge.sim.space.timing import farthest, state_at
from flybridge.sim.space.warp import TOP_RAILS_FACTOR, highest_rails_factor, step_above

AT_REST = 0.3  # [m/s] over the ground: faster than this, a landed vessel cannot go on rails
# [m/s²] of thrust that keeps a vessel off rails once its throttle is closed. It is our choice.
UNDER_ACCELERATION = 1.0
ARRIVED = 1e-6  # [s]


class Pace(Record):
    rails: int  # the two factors, which count from 0 for no warp
    physics: int
    rate: float = 1.0  # of the step that is open
    target_ut: float = math.inf  # [s]
    rails_limit: float = math.inf  # on the rate, on the way there
    physics_limit: float = math.inf


class Pacing(Bundle):
    pace: Pace
    step: Step


@compiled
def most_rails_factor(ship: Ship) -> int:
    state, motion = ship.blocks.state, ship.motion
    if not motion.packed:
        usable, thrust = False, 0.0
        for engine in ship.blocks.engines:
            usable |= engine.ignited and not engine.flameout
            thrust += engine.thrust
        if thrust > UNDER_ACCELERATION * state.mass or (usable and ship.blocks.pilot.throttle > 0):
            return 0
    if motion.landed or motion.splashed:
        return TOP_RAILS_FACTOR if norm(state.surface_velocity_world) < AT_REST else 0
    altitude = norm(state.position_world) - ship.planet.figures.radius
    return highest_rails_factor(ship.planet, altitude)


@compiled
def factors_for(pace: Pace, left: float, most_rails: int) -> tuple[int, int]:
    """On rails and in physics, for a step that opens `left` [s] before the target."""
    if left == math.inf:
        return min(pace.rails, most_rails), pace.physics
    if left < ARRIVED:
        return 0, 0
    rails, physics = most_rails, len(PHYSICS_WARP_RATES) - 1
    while rails > 0 and RAILS_WARP_RATES[rails] > pace.rails_limit:
        rails -= 1
    while physics > 0 and PHYSICS_WARP_RATES[physics] > min(pace.physics_limit, left / TIME_STEP):
        physics -= 1
    return rails, 0 if rails else physics


@compiled
def rate_of(pace: Pace) -> float:
    return float(RAILS_WARP_RATES[pace.rails] * PHYSICS_WARP_RATES[pace.physics])


@compiled
def _factors_change(pace: Pace, step: Step, most_rails: int) -> bool:
    """Or the step is cut short at the target."""
    left, dt = pace.target_ut - step.ut, pace.rate * TIME_STEP
    rails, physics = factors_for(pace, left, most_rails)
    if rails != pace.rails or physics != pace.physics or rate_of(pace) != pace.rate:
        return True
    return step.dt != dt or left < dt or (pace.rate == 1.0 and left == math.inf)


@kernel
def free_pace_changes(pacing: Pacing) -> bool:
    """`pace_changes`, with no active vessel to set a limit."""
    return _factors_change(pacing.pace, pacing.step, TOP_RAILS_FACTOR)


@kernel
def pace_changes(pacing: Pacing, ship: Ship) -> bool:
    """Whether the step that opens may differ from the last. `ship` is the active one."""
    pace, step = pacing.pace, pacing.step
    if _factors_change(pace, step, most_rails_factor(ship)):
        return True
    rails, dt = pace.rails, step.dt
    if rails == 0 or ship.motion.pinned:
        return False
    in_sphere = step.ut + dt < ship.motion.rails_clear_until
    return not (in_sphere and step_above(ship.planet, ship.rails, step.ut, dt, rails) == dt)


@compiled
def _goes_unseen(ship: Ship, centre: Ship, dt: float) -> bool:
    """Whether the coming step is the same wherever on its orbit it is. `centre` is active."""
    motion, lowest = ship.motion, ship.rails.periapsis
    if motion.followed or motion.mass_changed or not is_remote(ship, lowest):
        return False
    heat_is_due = motion.heat_owed + 2.0 * dt > UNLOADED_STEPS * dt
    if heat_is_due or lowest < (1.0 + NAVBALL_UP) * ship.planet.figures.radius + REMOTE:
        return False
    if ship.planet.figures.index != centre.planet.figures.index:
        return True
    low, high = centre.rails.periapsis, farthest(centre.rails)
    if centre.motion.pinned:
        low = high = norm(centre.blocks.state.position_world)
    return max(lowest - high, low - farthest(ship.rails)) > motion.load_range + REMOTE


@kernel
def coast(fleet: Fleet, active: int) -> int:
    """`advance` in rails warp. It picks the vessels that may meet something, and gives how many.

    If there are any, Python carries them and moves the clock. Kepler's equation is most of the
    cost, so for a vessel whose place nothing reads it is left to `fill_in`.
    """
    start, count = fleet.step.ut, 0
    end = start + fleet.step.dt
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        state = ship.blocks.state
        move_ground(fleet, ship)
        if ship.motion.pinned:
            continue
        in_sphere = end < ship.motion.rails_clear_until
        if in_sphere and _goes_unseen(ship, ship_at(fleet, max(active, 0)), fleet.step.dt):
            ship.motion.owed_ut, fleet.step.sketchy = end, True
            continue
        ship.motion.owed_ut = math.nan
        if in_sphere and impact_time(ship.planet, ship.rails, start, end) > end:
            state.position_world, state.velocity_world = state_at(ship.rails, end)
            if not is_in_thick_air(ship):
                continue
        fleet.picked[count] = index
        count += 1
    if count == 0:
        fleet.step.ut = end
    return count
