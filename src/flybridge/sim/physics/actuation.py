"""The `actuate` phase, up to the contacts: from commands to each vessel's force and torque."""

from __future__ import annotations

from flybridge.core.geometry import ZERO
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import add, cross, dot, norm, scale, sub, unrotate
from flybridge.sim.physics.actuators.delay import controls_before, note_controls
from flybridge.sim.physics.actuators.driving import run_motors, steer_wheels
from flybridge.sim.physics.actuators.engines import run_engines, sum_thrust, swivel_gimbals
from flybridge.sim.physics.actuators.feed import EMPTY, close_pool, open_pool
from flybridge.sim.physics.actuators.steering import deflect_surfaces, fire_thrusters, spin_wheels
from flybridge.sim.physics.aero import air_wrench
from flybridge.sim.physics.canopies import run_canopies
from flybridge.sim.physics.contact.ground import is_by_a_building
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.folding import could_break
from flybridge.sim.physics.heat.balance import warm
from flybridge.sim.physics.motion import fall_world, ground_rate_body, step_margin
from flybridge.sim.physics.ship import Ship

# What is left to do in this step.
NEAR_GROUND, NEAR_WATER, NEAR_VESSEL = 1, 2, 4
TEARING = 8  # a canopy or a wheel has broken, or something that is folded out may break
OVERHEATED = 16  # a part is past its limit

RCS_DELAY = 1  # [steps] the game's thrusters answer the command of the step before
WAKING_FORCE = 0.01  # of the weight
WAKING_LEVER = 0.01  # [m] times the weight, a torque
WINDING_DOWN = 100  # [steps] after which the actuators of a vessel that is not loaded stand still


@compiled
def _drive(fleet: Fleet, ship: Ship) -> None:
    """Move the actuators, and pay for it in propellant and charge."""
    step, motion, cheats = fleet.step, ship.motion, fleet.cheats
    elapsed = 0.0 if step.again else step.dt
    battery = open_pool(ship, motion.charge_pool)
    supply = motion.steady_charge + motion.solar_charge
    battery.stock += max(0.0, supply) * elapsed
    powered = battery.stock > EMPTY or supply > 0.0 or cheats.infinite_electricity
    motion.controllable = motion.crewed or (motion.probe and powered)

    note_controls(ship, step.tick)
    if step.again or motion.unloaded_steps < WINDING_DOWN + step.delay:
        controls = controls_before(ship, step.tick, step.delay)
        supply += run_engines(fleet, ship, controls, elapsed)
        swivel_gimbals(ship, step, controls, elapsed)
        sum_thrust(fleet, ship)
        supply -= spin_wheels(ship, controls, powered, elapsed)
        late = controls_before(ship, step.tick, step.delay + RCS_DELAY)
        fire_thrusters(fleet, ship, late, elapsed)
        deflect_surfaces(ship, step, controls, elapsed)
    motion.driven = False
    if len(ship.motor_work) + len(ship.steering_work) > 0:
        steer_wheels(ship, elapsed)
        supply -= run_motors(ship, cheats, elapsed)

    if supply > 0.0 or not cheats.infinite_electricity:
        open_pool(ship, motion.charge_pool).taken -= supply * elapsed
    for resource in range(len(ship.open_pools)):
        if ship.open_pools[resource] >= 0:
            close_pool(ship, resource)


@compiled
def _apply_air(fleet: Fleet, ship: Ship) -> None:
    state, motion = ship.blocks.state, ship.motion
    density = 0.0 if motion.packed or motion.pinned else state.density
    # One more pass after the air has gone leaves every row at zero.
    if density == 0.0 and state.aero_force_body == ZERO and state.aero_torque_body == ZERO:
        return
    velocity = unrotate(state.world_from_body, state.surface_velocity_world)
    rate = ground_rate_body(state)
    drag, lift = fleet.scatter.drag, fleet.scatter.lift
    flow = (velocity, rate, density, state.mach, motion.smoothed_airspeed, drag, lift)
    state.aero_force_body, state.aero_torque_body = air_wrench(ship, flow, not motion.packed)


@compiled
def _sum_forces(ship: Ship, dt: float) -> None:
    state, motion = ship.blocks.state, ship.motion
    force = add(add(state.engine_force_body, state.rcs_force_body), motion.push_force_body)
    torque = add(add(state.engine_torque_body, state.rcs_torque_body), state.wheel_torque_body)
    torque = add(
        torque, sub(motion.push_moment_body, cross(state.com_body, motion.push_force_body))
    )
    weight = state.mass * norm(state.gravity_world)
    twisted = norm(torque) > WAKING_LEVER * weight and not motion.propped
    motion.pushed = norm(force) > WAKING_FORCE * weight or twisted or motion.driven
    if motion.pushed and not motion.held:
        motion.pinned = motion.propped = False

    # Air can stop a light piece within a step, but must not throw it back.
    speed = norm(state.surface_velocity_world) + norm(state.rate_body) * motion.reach
    stopping, air = 0.5 * state.mass * speed / dt, norm(state.aero_force_body)
    share = stopping / air if air > stopping else 1.0
    motion.force_body = add(force, scale(state.aero_force_body, share))
    motion.torque_body = add(torque, scale(state.aero_torque_body, share))


@compiled
def forget_contacts(ship: Ship) -> None:
    state, motion = ship.blocks.state, ship.motion
    motion.touching = motion.landed = motion.splashed = False
    motion.deck_height = 0.0
    state.parts_on_ground = state.parts_colliding = state.first_contact_part = 0
    state.hull_on_ground = state.wheel_part_on_ground = False
    for collider in ship.colliders:
        collider.grounded = collider.colliding = False
    for leg in ship.blocks.legs:
        leg.grounded = leg.on_vessel = False
        leg.compression = leg.compression_rate = leg.load = 0.0


@compiled
def within_reach(first: Ship, second: Ship, dt: float) -> bool:
    """Whether two vessels, one of them moving, could touch in this step."""
    a, b = first.motion, second.motion
    if a.packed or b.packed or (a.pinned and b.pinned):
        return False
    one, other = first.blocks.state, second.blocks.state
    apart = sub(one.position_world, other.position_world)
    closing = norm(sub(one.velocity_world, other.velocity_world))
    reach = a.reach + b.reach + 0.5 + closing * dt
    same_body = first.planet.figures.index == second.planet.figures.index
    return same_body and dot(apart, apart) < reach * reach


@compiled
def _surroundings(ship: Ship, dt: float) -> int:
    state, motion = ship.blocks.state, ship.motion
    if motion.touching:
        forget_contacts(ship)
    near = 2.0 * (motion.reach + step_margin(ship, dt))
    motion.near_ground = state.surface_height < near or is_by_a_building(ship, near)
    if not motion.near_ground:
        return 0
    afloat = ship.planet.figures.ocean_density > 0.0 and state.terrain_altitude < 0.0
    return NEAR_GROUND | NEAR_WATER if afloat else NEAR_GROUND


@kernel
def actuate(fleet: Fleet) -> int:
    """Gives the bits of what is left to do."""
    step, near, tearing, overheated = fleet.step, 0, False, False
    step.contact_count = 0
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        state, motion = ship.blocks.state, ship.motion
        still = step.again or step.settling or motion.packed
        can_tear = not fleet.cheats.ignore_max_temperature
        tearing |= run_canopies(ship, 0.0 if still else step.dt, can_tear)
        if not step.settling and (step.again or not motion.packed or motion.crewed or motion.probe):
            _drive(fleet, ship)
            _apply_air(fleet, ship)
        if not step.settling:
            warm(ship, step)
            overheated |= state.heat_share > 1.0
        if motion.packed or step.settling:
            motion.force_body = motion.torque_body = ZERO
            motion.pushed = False
        else:
            _sum_forces(ship, step.dt)
        if motion.pinned:
            felt = unrotate(state.world_from_body, scale(fall_world(state), -1.0))
        else:
            felt = scale(motion.force_body, 1.0 / state.mass)
        state.felt_acceleration_body = felt
        if motion.packed or motion.pinned:
            continue
        near |= _surroundings(ship, step.dt)
        for other in range(len(fleet.addresses)):
            if near & NEAR_VESSEL:
                break
            if other != index and within_reach(ship, ship_at(fleet, other), step.dt):
                near |= NEAR_VESSEL
    if not near:
        step.remembered_count = 0
    if not (step.again or step.settling):
        for index in range(len(fleet.addresses)):
            ship = ship_at(fleet, index)
            if ship.motion.unloaded_steps > WINDING_DOWN:
                continue
            for wheel in ship.leg_work:
                tearing |= wheel.blow > 0.0
            if len(ship.frail_parts) > 0 and not ship.motion.packed:
                tearing |= could_break(ship, near & NEAR_VESSEL != 0)
    if overheated and not fleet.cheats.ignore_max_temperature:
        near |= OVERHEATED
    return near | TEARING if tearing else near
