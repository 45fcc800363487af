"""Picking out the few vessels that Python has to look at, so that the rest cost it nothing.

Each test may pick too many, and never too few: what is done with a vessel is decided in Python.
"""

from __future__ import annotations

from flybridge.core.geometry import ZERO
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import add, add_scaled, clamp, dot, norm, rotate, sub, unrotate
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.motion import move_ground
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.kepler import propagate

IN_RANGE, BY_A_SPHERE, LOW_ON_RAILS, BURNING, DOCKABLE = range(5)
UPKEEP_STEPS = 50  # between two rounds of what changes slowly: ranges, spheres, sunlight
EXHAUST_REACH = 10.0  # [m]
_ROUNDING = 1e-3  # [m]


@kernel
def pick(fleet: Fleet, test: int, active: int) -> int:
    """`picks`, for Python."""
    return picks(fleet, test, active)


@compiled
def picks(fleet: Fleet, test: int, active: int) -> int:
    """Fills `fleet.picked`, and gives how many. Only `IN_RANGE` needs the `active` one's index."""
    count = 0
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        motion, state = ship.motion, ship.blocks.state
        if test == IN_RANGE:
            picked = _in_range(ship, ship_at(fleet, active))
        elif test == BY_A_SPHERE:
            picked = not motion.lowest_clear < norm(state.position_world) < motion.highest_clear
        elif test == LOW_ON_RAILS:
            picked = motion.packed and not motion.pinned and _is_low(fleet, ship)
        elif test == BURNING:
            picked = not motion.packed and state.engine_force_body != ZERO
        else:
            picked = not motion.packed and motion.has_docking_port
        fleet.picked[count] = index
        count += picked
    return count


@compiled
def _in_range(ship: Ship, active: Ship) -> bool:
    """Or else flown, which out of range calls for a warning."""
    state, blocks = ship.blocks.state, ship.blocks
    if state.engine_force_body != ZERO or blocks.controls.axes != ZERO or ship.motion.driven:
        return True
    apart = 1e300
    if ship.planet.figures.index == active.planet.figures.index:
        apart = norm(sub(state.position_world, active.blocks.state.position_world))
    return not apart > ship.motion.unloaded_beyond


@compiled
def _is_low(fleet: Fleet, ship: Ship) -> bool:
    state, figures = ship.blocks.state, ship.planet.figures
    span = 0.0 if fleet.step.on_rails else UPKEEP_STEPS * fleet.step.dt
    reach = (norm(state.velocity_world) + norm(state.gravity_world) * span) * span
    altitude = norm(state.position_world) - figures.radius
    top = ship.planet.ground.figures.highest + reach
    return altitude < max(figures.atmosphere_depth, top) + 1.0


@kernel
def may_blow(fleet: Fleet) -> bool:
    """Whether the exhaust of one vessel may strike another."""
    for index in range(picks(fleet, BURNING, 0)):
        ship = ship_at(fleet, fleet.picked[index])
        for other in range(len(fleet.addresses)):
            if other != fleet.picked[index] and _jets_cross(ship, ship_at(fleet, other)):
                return True
    return False


@compiled
def _jets_cross(ship: Ship, other: Ship) -> bool:
    """Whether the line of a nozzle meets the sphere around one of the other's parts."""
    one, two = ship.blocks.state, other.blocks.state
    apart = sub(one.position_world, two.position_world)
    reach = ship.motion.reach + other.motion.reach + EXHAUST_REACH
    if other.motion.packed or norm(apart) > reach + _ROUNDING:
        return False
    for nozzle in ship.blocks.nozzles:
        lever = rotate(one.world_from_body, sub(nozzle.position_body, one.com_body))
        start = add(two.com_body, unrotate(two.world_from_body, add(apart, lever)))
        jet = unrotate(two.world_from_body, rotate(one.world_from_body, nozzle.exhaust_body))
        for collider in other.colliders:
            centre = sub(collider.centre_body, start)
            aside = add_scaled(centre, jet, -clamp(dot(centre, jet), 0.0, EXHAUST_REACH))
            if norm(aside) < collider.reach + _ROUNDING:
                return True
    return False


@kernel
def coast(fleet: Fleet) -> bool:
    """`advance` in rails warp. If a vessel may meet something, it does nothing and gives True."""
    end = fleet.step.ut + fleet.step.dt
    for index in range(len(fleet.addresses)):
        motion = ship_at(fleet, index).motion
        if not (motion.packed and (motion.pinned or end < motion.rails_clear_until)):
            return True
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        move_ground(fleet, ship)
        if not ship.motion.pinned:
            _follow_conic(ship, end)
    fleet.step.ut = end
    return False


@kernel
def carry_clear(fleet: Fleet, end: float) -> int:
    """Move along their conics those that meet nothing before UT `end`, and pick the others."""
    count = 0
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        if ship.motion.pinned:
            continue
        if end < ship.motion.rails_clear_until:
            _follow_conic(ship, end)
        else:
            fleet.picked[count] = index
            count += 1
    return count


@compiled
def _follow_conic(ship: Ship, ut: float) -> None:
    motion, state, mu = ship.motion, ship.blocks.state, ship.planet.figures.mu
    moved = propagate(mu, motion.rails_position, motion.rails_velocity, ut - motion.rails_epoch)
    state.position_world, state.velocity_world = moved
