"""Picking out the few vessels that Python has to look at, so that the rest cost it nothing.

Each test may pick too many, and never too few: what is done with a vessel is decided in Python.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import norm, sub
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.air import pressure_at
from flybridge.sim.space.heavens import Heavens, next_owner

RANGE_CHANGES, IN_ANOTHER_SPHERE, LOW_ON_RAILS = 1, 2, 4
# In place of the active vessel's index: it has been destroyed, or the scene is another.
NO_VESSEL, NO_FLIGHT = -1, -2
UPKEEP_STEPS = 50  # between two rounds of what changes slowly: ranges, spheres, sunlight
DELETING_PRESSURE = 1000.0  # [Pa] the game removes what flies on rails through thicker air


@kernel
def pick(fleet: Fleet, heavens: Heavens, tests: int, active: int) -> int:
    """Fills `fleet.picked` with those that pass any of the tests, and gives how many."""
    count = 0
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        motion, state = ship.motion, ship.blocks.state
        picked = tests & RANGE_CHANGES != 0 and _range_changes(fleet, index, active)
        if tests & IN_ANOTHER_SPHERE:
            body = ship.planet.figures.index
            picked |= next_owner(heavens, body, state.position_world, fleet.step.ut) != body
        if tests & LOW_ON_RAILS and motion.packed and not motion.pinned:
            picked |= is_in_thick_air(ship) or (not fleet.step.on_rails and _is_low(fleet, ship))
        fleet.picked[count] = index
        count += picked
    return count


@compiled
def by_range(fleet: Fleet, index: int, active: int, loaded: bool) -> tuple[bool, bool, bool]:
    """Whether it is to be loaded, whether packed, and whether it is flown beyond its range."""
    on_rails = fleet.step.on_rails
    if active == NO_FLIGHT:
        return False, True, False
    if active == NO_VESSEL:  # the flight goes on around its wreck
        return loaded, on_rails or not loaded, False
    if index == active:
        return True, on_rails, False
    ship, centre, distance = ship_at(fleet, index), ship_at(fleet, active), math.inf
    motion = ship.motion
    if ship.planet.figures.index == centre.planet.figures.index:
        distance = norm(sub(ship.blocks.state.position_world, centre.blocks.state.position_world))
    near = distance < (motion.unload_range if loaded else motion.load_range)
    packed = not near or distance > (motion.unpack_range if motion.packed else motion.pack_range)
    has_command = motion.crewed or motion.probe
    flown = packed and has_command and _is_flown(ship)
    if has_command and motion.ranges_waived:
        return True, on_rails, flown
    return near, on_rails or packed, flown


@compiled
def _is_flown(ship: Ship) -> bool:
    """SAS that merely holds it does not count."""
    blocks = ship.blocks
    steered = not blocks.switches.sas and blocks.controls.axes != ZERO
    return steered or ship.motion.driven or blocks.state.engine_force_body != ZERO


@compiled
def _range_changes(fleet: Fleet, index: int, active: int) -> bool:
    ship = ship_at(fleet, index)
    motion, was_loaded = ship.motion, ship.motion.unloaded_steps == 0
    if motion.ranged_situation != ship.blocks.state.situation:
        return True
    loaded, packed, flown = by_range(fleet, index, active, was_loaded)
    return loaded != was_loaded or packed != motion.packed or (flown and not motion.range_warned)


@compiled
def is_in_thick_air(ship: Ship) -> bool:
    altitude = norm(ship.blocks.state.position_world) - ship.planet.figures.radius
    return pressure_at(ship.planet, altitude) > DELETING_PRESSURE


@compiled
def _is_low(fleet: Fleet, ship: Ship) -> bool:
    """Whether it could be down among the hills before the next round."""
    state, span = ship.blocks.state, UPKEEP_STEPS * fleet.step.dt
    reach = (norm(state.velocity_world) + norm(state.gravity_world) * span) * span
    altitude = norm(state.position_world) - ship.planet.figures.radius
    return altitude - reach < ship.planet.ground.figures.highest
