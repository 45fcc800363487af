"""`measure`, from each vessel's position and velocity to the rest of its state, and `collect`."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.ground.layers import ground_at
from flybridge.host.blocks import clear_overrides
from flybridge.host.commands import Controls, SpeedMode
from flybridge.host.state import Situation
from flybridge.jit import compiled, kernel
from flybridge.maths.places import latitude_longitude
from flybridge.maths.vec import cross, dot, norm, rotate, scale, sub, unrotate
from flybridge.sim.physics.actuators.engines import rate_engines
from flybridge.sim.physics.bending import chance, shake_root
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.mass import weigh
from flybridge.sim.physics.motion import turn_with_ground
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.air import air_around, pressure_at
from flybridge.sim.space.planet import ground_velocity
from flybridge.sim.space.timing import state_at

LANDED, SPLASHED, PRELAUNCH = map(int, (Situation.LANDED, Situation.SPLASHED, Situation.PRELAUNCH))
FLYING, SUB_ORBITAL = int(Situation.FLYING), int(Situation.SUB_ORBITAL)
ORBITING, ESCAPING = int(Situation.ORBITING), int(Situation.ESCAPING)
ORBIT_SPEED, SURFACE_SPEED, TARGET_SPEED = map(int, SpeedMode)

# Altitudes, in radii of the body, at which the navball turns to orbital speed and back.
NAVBALL_UP, NAVBALL_DOWN = 0.06, 0.055
LAUNCH_SPEED = 2.5  # [m/s] over the ground, at which a vessel is no longer awaiting its launch
# The game's Mach number comes from the mean speed of 10 ticks. This lag trails by as much.
SMOOTHING = 1.0 / 5.5
REMOTE = 1000.0  # [m] above all air and ground, well beyond where the judge follows a vessel


@compiled
def _switch_navball(ship: Ship, altitude: float) -> None:
    switches, radius = ship.blocks.switches, ship.planet.figures.radius
    high = altitude > radius * (NAVBALL_DOWN if ship.motion.high else NAVBALL_UP)
    if high != ship.motion.high and switches.speed_mode != TARGET_SPEED:
        switches.speed_mode = ORBIT_SPEED if high else SURFACE_SPEED
    ship.motion.high = high


@compiled
def _survey(ship: Ship, up: Vec3, radius: float, moved: bool) -> None:
    state, planet = ship.blocks.state, ship.planet
    up_fixed = unrotate(state.world_from_fixed, up)
    state.latitude, state.longitude = latitude_longitude(up_fixed)
    state.altitude = radius - planet.figures.radius
    if moved:
        layers = planet.ground
        state.terrain_altitude, normal_fixed, _ = ground_at(layers, up_fixed, len(layers.terraces))
        normal_world = rotate(state.world_from_fixed, normal_fixed)
        state.terrain_normal_body = unrotate(state.world_from_body, normal_world)
    covered = planet.figures.ocean_density > 0.0 and state.terrain_altitude < 0.0
    state.surface_height = state.altitude - (0.0 if covered else state.terrain_altitude)
    if 0.0 < ship.motion.deck_height < state.surface_height:
        state.surface_height = ship.motion.deck_height
    ground = ground_velocity(planet, state.position_world)
    state.surface_velocity_world = sub(state.velocity_world, ground)
    state.vertical_speed = dot(state.surface_velocity_world, up)


@compiled
def _sample_air(ship: Ship, up: Vec3, again: bool) -> None:
    state, motion = ship.blocks.state, ship.motion
    pressure, density, temperature, sound = air_around(ship.planet, state.position_world, state.ut)
    state.static_pressure, state.density = pressure, density
    state.temperature, state.speed_of_sound = temperature, sound
    airspeed = norm(state.surface_velocity_world)
    if motion.smoothed_airspeed < 0.0 or motion.pinned or motion.packed:
        motion.smoothed_airspeed = airspeed
    elif not again:
        motion.smoothed_airspeed += SMOOTHING * (airspeed - motion.smoothed_airspeed)
    state.mach = motion.smoothed_airspeed / sound if sound > 0.0 else 0.0
    state.dynamic_pressure = 0.5 * density * airspeed * airspeed
    gradient = pressure_at(ship.planet, state.altitude + 1.0) - pressure
    rate_engines(ship, scale(unrotate(state.world_from_body, up), gradient))


@compiled
def _situation(ship: Ship, radius: float) -> int:
    state, motion, figures = ship.blocks.state, ship.motion, ship.planet.figures
    if motion.prelaunch:
        motion.launch_ut = state.ut
        motion.prelaunch = motion.landed and norm(state.surface_velocity_world) < LAUNCH_SPEED
    if motion.landed:
        return PRELAUNCH if motion.prelaunch else LANDED
    if motion.splashed:
        return SPLASHED
    if state.static_pressure > 0.0:
        return FLYING
    velocity = state.velocity_world
    momentum = cross(state.position_world, velocity)
    latus = dot(momentum, momentum) / figures.mu
    inverse_axis = 2.0 / radius - dot(velocity, velocity) / figures.mu
    eccentricity = max(0.0, 1.0 - latus * inverse_axis) ** 0.5
    if inverse_axis <= 0.0 or (1.0 + eccentricity) / inverse_axis > figures.sphere_of_influence:
        return ESCAPING
    low = latus / (1.0 + eccentricity) < figures.radius + figures.atmosphere_depth
    return SUB_ORBITAL if low else ORBITING


@compiled
def _copy(target: Controls, source: Controls) -> None:
    target.axes, target.translation = source.axes, source.translation
    target.throttle = source.throttle


@kernel
def collect(fleet: Fleet) -> bool:
    """Gives whether the tick is lost, so that the last one's commands stand."""
    step, scatter = fleet.step, fleet.scatter
    step.tick += 1
    lost = scatter.lost_ticks > 0.0 and chance(scatter.noise_seed, step.ut, 0) < scatter.lost_ticks
    for index in range(len(fleet.addresses)):
        blocks = ship_at(fleet, index).blocks
        _copy(blocks.served, blocks.controls)
        if not lost:
            _copy(blocks.controls, blocks.pilot)
            clear_overrides(blocks)
    return lost


@compiled
def is_remote(ship: Ship, radius: float) -> bool:
    """Unloaded and out in space, where nothing in a step reads the ground or the air under it."""
    motion, planet = ship.motion, ship.planet
    if not motion.unloaded_steps or motion.pinned or ship.blocks.state.static_pressure > 0.0:
        return False
    top = max(planet.figures.atmosphere_depth, planet.ground.figures.highest)
    return radius > planet.figures.radius + top + REMOTE


@compiled
def _gravitate(fleet: Fleet, ship: Ship) -> tuple[Vec3, float]:
    """Gives the way up, and the radius [m]."""
    state, mu = ship.blocks.state, ship.planet.figures.mu
    radius = norm(state.position_world)
    up = scale(state.position_world, 1.0 / radius)
    state.gravity_world = scale(up, -fleet.cheats.gravity_factor * mu / radius**2)
    return up, radius


@kernel
def fill_in(fleet: Fleet) -> None:
    """What `sense` and `coast` have left out. The flight is the same with this and without."""
    fleet.step.sketchy = False
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        state, motion = ship.blocks.state, ship.motion
        if not math.isnan(motion.owed_ut):
            state.position_world, state.velocity_world = state_at(ship.rails, motion.owed_ut)
            motion.owed_ut = math.nan
        if is_remote(ship, norm(state.position_world)):
            up, radius = _gravitate(fleet, ship)
            _survey(ship, up, radius, True)
            _sample_air(ship, up, False)


@kernel
def sense(fleet: Fleet) -> bool:
    """Gives whether some vessel's situation has changed."""
    step, changed = fleet.step, False
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        state, motion, figures = ship.blocks.state, ship.motion, ship.planet.figures
        state.ut, state.dt = step.ut, step.dt
        motion.unloaded_steps += motion.unloaded_steps > 0 and not step.again
        if motion.mass_changed:
            weigh(ship)
        if step.again:
            turn_with_ground(ship, step.ut)
        if fleet.scatter.bending_gain != 0.0 or fleet.scatter.jitter > 0.0:
            shake_root(ship, fleet.scatter, step.ut)
        up, radius = _gravitate(fleet, ship)
        moved = step.again or not (motion.pinned and motion.surveyed)
        _switch_navball(ship, radius - figures.radius)
        if not step.again and is_remote(ship, radius):
            step.sketchy = True
        elif moved or not motion.packed:
            _survey(ship, up, radius, moved)
            _sample_air(ship, up, step.again)
            motion.surveyed = motion.pinned
        situation = _situation(ship, radius)
        changed |= situation != state.situation
        state.situation, state.mission_time = situation, step.ut - motion.launch_ut
    return changed
