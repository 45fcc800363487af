"""Which vessels are loaded and which are in physics, and what becomes of those on rails."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flybridge.core.geometry import ZERO, Vec3
from flybridge.maths.vec import norm, sub, unit, unrotate
from flybridge.sim.physics.motion import pin, turn_with_ground
from flybridge.sim.physics.picking import (
    IN_ANOTHER_SPHERE,
    LOW_ON_RAILS,
    RANGE_CHANGES,
    by_range,
    is_in_thick_air,
)
from flybridge.sim.space.impact import impact_time
from flybridge.sim.space.planet import ground_velocity, world_from_fixed
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.crashes import GROUND, SEA, note_impact

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

_REMEDY = "To keep it in physics, set `vessel.physics_range = 1e6` (in m) before it is that far."


def apply_ranges(world: World) -> None:
    if (fleet := world.build_fleet()) is None:
        return
    for vessel in world.pick(RANGE_CHANGES):
        motion, index = vessel.records.motion, world.vessels.index(vessel)
        if motion.ranged_situation != vessel.records.state.situation:
            _write_ranges(vessel)
        loaded, packed, flown = by_range(fleet, index, world.active_index, vessel.loaded)
        if flown:
            _warn_of_range(vessel)
        if loaded and not vessel.loaded:
            world.post("vessel.load", vessel)
        if loaded != vessel.loaded or packed != vessel.packed:
            world.changes.pending = True
        if packed != vessel.packed:
            _pack(vessel, packed)
        if vessel.loaded and not loaded:
            world.post("vessel.unload", vessel)
        vessel.loaded = loaded
        motion.unloaded_steps = 0 if loaded else max(motion.unloaded_steps, 1)


def _write_ranges(vessel: SimVessel) -> None:
    motion, ranges = vessel.records.motion, vessel.ranges
    motion.ranged_situation = vessel.records.state.situation
    motion.load_range, motion.unload_range = ranges.load, ranges.unload
    motion.pack_range, motion.unpack_range = ranges.pack, ranges.unpack
    motion.ranges_waived = not vessel.world.game_ranges and vessel.physics_range is None


def note_order(vessel: SimVessel) -> None:
    """A client has given it a command, which does nothing if it is out of range."""
    active = vessel.world.active
    if vessel.packed and active is not None and not active.packed:
        _warn_of_range(vessel)


def _warn_of_range(vessel: SimVessel) -> None:
    vessel.records.motion.range_warned = True
    vessel.world.warn(
        f"{vessel.name} was flown beyond its physics range, where the game puts it on rails and "
        f"no control acts. {_REMEDY}"
    )


def _pack(vessel: SimVessel, packed: bool) -> None:
    state, motion = vessel.records.state, vessel.records.motion
    vessel.packed = motion.packed = packed
    if packed:
        if not motion.pinned and (motion.landed or motion.splashed):
            pin(vessel.ship)
        state.rate_body = state.rate_body if motion.pinned else ZERO
        state.engine_force_body = state.engine_torque_body = state.wheel_torque_body = ZERO
        state.rcs_force_body = state.rcs_torque_body = ZERO
        motion.force_body = motion.torque_body = ZERO
    elif not (motion.propped or motion.prelaunch):
        vessel.wake()
    vessel.world.post("vessel.on_rails" if packed else "vessel.off_rails", vessel)


def enter_sphere(vessel: SimVessel, body: int, position: Vec3, velocity: Vec3) -> None:
    """Set its position and velocity about `body`, which may be a new one."""
    state, world = vessel.records.state, vessel.world
    state.position_world, state.velocity_world = position, velocity
    if body != vessel.body_index:
        before = vessel.body_name
        vessel.set_body(body)
        turn_with_ground(vessel.ship, world.ut)
        world.post("vessel.soi", vessel, f"{before} -> {vessel.body_name}")


def change_spheres(world: World) -> None:
    """Hand each vessel that has left its sphere of influence to the next body."""
    for vessel in world.pick(IN_ANOTHER_SPHERE):
        state, system = vessel.records.state, world.system
        position, velocity = state.position_world, state.velocity_world
        enter_sphere(vessel, *system.settle(vessel.body_index, position, velocity, world.ut))


def sweep_rails(world: World) -> None:
    """Remove what has flown on rails into thick air or into the ground."""
    for vessel in world.pick(LOW_ON_RAILS):
        if is_in_thick_air(vessel.ship):
            _lose_in_air(vessel)
        else:  # not in rails warp, where the whole of each step's path is searched
            _foresee_impact(vessel)


def strike(vessel: SimVessel, ut: float) -> None:
    """End a vessel on rails, whose position and velocity are those of its impact at `ut`."""
    if is_in_thick_air(vessel.ship):
        _lose_in_air(vessel)
        return
    world, state, planet = vessel.world, vessel.records.state, vessel.ship.planet
    up_fixed = unrotate(world_from_fixed(planet, ut), unit(state.position_world))
    ground = world.system.terrains[vessel.body_index].altitude(up_fixed)
    what = SEA if ground < 0.0 < planet.figures.ocean_density else GROUND
    speed = norm(sub(state.velocity_world, ground_velocity(planet, state.position_world)))
    note_impact(world, vessel.root, what, speed)
    world.remove(vessel)


def _foresee_impact(vessel: SimVessel) -> None:
    """Bring the next round of upkeep forward to the step in which it meets the ground."""
    world = vessel.world
    span = (world.upkeep.countdown + 1) * world.step.dt
    left = impact_time(vessel.ship.planet, vessel.conic(), world.ut, world.ut + span) - world.ut
    if left < world.step.dt:
        strike(vessel, world.ut)
    elif left < span:
        world.upkeep.countdown = int(left / world.step.dt) - 1


def _lose_in_air(vessel: SimVessel) -> None:
    if vessel.has_command:
        vessel.world.warn(
            f"{vessel.name} was on rails in thick air, so it is gone, as in the game. {_REMEDY}"
        )
    vessel.world.remove(vessel)
