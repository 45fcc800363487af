"""Reaction wheels, RCS, and the deflection of control surfaces."""

from __future__ import annotations

from flybridge.core.geometry import X_AXIS, Y_AXIS, ZERO, Vec3
from flybridge.core.jit import compiled
from flybridge.core.vec import (
    across,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    norm,
    rotate,
    scale,
    sub,
    times,
    unit,
    unrotate,
)
from flybridge.host.commands import Controls
from flybridge.host.effectors import Rcs, Surface, WheelMode
from flybridge.sim.physics.delay import bounded, order_at
from flybridge.sim.physics.feed import burn
from flybridge.sim.physics.fleet import Fleet, Step
from flybridge.sim.physics.ship import Ship

SAS_ONLY, PILOT_ONLY = int(WheelMode.SAS_ONLY), int(WheelMode.PILOT_ONLY)
ON_AXIS = 1e-5  # [m] a nozzle this near the axis asked for cannot turn the vessel about it
OVERTRAVEL = 1.5  # times its range, the furthest that a surface goes


@compiled
def spin_wheels(ship: Ship, controls: Controls, powered: bool, elapsed: float) -> float:
    """Gives the charge [units/s] that the wheels draw."""
    blocks = ship.blocks
    torque, charge = ZERO, 0.0
    for index in range(len(blocks.wheels)):
        wheel, work = blocks.wheels[index], ship.wheel_work[index]
        wheel.ready = work.active and powered
        if not wheel.ready or ship.motion.packed:
            wheel.torque_body = ZERO
            continue
        axes = controls.axes
        if wheel.mode == SAS_ONLY and not blocks.switches.sas:
            axes = ZERO
        elif wheel.mode == PILOT_ONLY and blocks.switches.sas:
            axes = blocks.pilot.axes
        target = scale(times(axes, wheel.max_torque), -wheel.limiter)
        left = max(0.0, 1.0 - wheel.response_speed * elapsed)
        gap = sub(wheel.torque_body, target)
        wheel.torque_body = add_scaled(target, gap, left) if dot(gap, gap) > 1e-24 else target
        torque = add(torque, wheel.torque_body)
        charge += work.charge_rate * wheel.limiter * (abs(axes[0]) + abs(axes[1]) + abs(axes[2]))
    blocks.state.wheel_torque_body = torque
    return charge


@compiled
def _past_dead_zone(inputs: Vec3, dead_zone: float) -> Vec3:
    x, y, z = inputs
    return (
        x if abs(x) >= dead_zone else 0.0,
        y if abs(y) >= dead_zone else 0.0,
        z if abs(z) >= dead_zone else 0.0,
    )


@compiled
def open_nozzles(ship: Ship, rcs: Rcs, translation: Vec3) -> float:
    """Set each nozzle's level for `rcs.fired_axes` and `translation`, and give their sum."""
    blocks = ship.blocks
    size, total = norm(rcs.fired_axes), 0.0
    axis = scale(rcs.fired_axes, 1.0 / size) if size > 0.0 else ZERO
    exhaust_wanted = (-translation[0], -translation[1], translation[2])
    for index in range(rcs.first_nozzle, rcs.first_nozzle + rcs.nozzle_count):
        nozzle = blocks.rcs_nozzles[index]
        lever = sub(nozzle.position_body, blocks.state.com_body)
        around = cross(axis, lever)
        level = max(0.0, dot(nozzle.exhaust_body, exhaust_wanted))
        turning = dot(nozzle.exhaust_body, around)
        if turning > 0.0 and norm(around) >= ON_AXIS:
            level += size * turning / norm(around)
        if level > 1.0 or (rcs.full_thrust and level >= rcs.full_thrust_min):
            level = 1.0
        if level <= rcs.dead_zone:
            level = 0.0
        if blocks.switches.precision:
            arm = norm(across(lever, nozzle.exhaust_body))
            level = level / max(1.0, arm) if rcs.uses_lever else level * rcs.precision_factor
        nozzle.level = level
        total += level
    return total


@compiled
def fire_thrusters(fleet: Fleet, ship: Ship, controls: Controls, elapsed: float) -> None:
    blocks, state = ship.blocks, ship.blocks.state
    switched_on = blocks.switches.rcs and not ship.motion.packed
    state.rcs_force_body = state.rcs_torque_body = ZERO
    for index in range(len(blocks.rcs)):
        rcs, work = blocks.rcs[index], ship.rcs_work[index]
        if not (switched_on or rcs.ready):
            continue
        share = 0.0
        if switched_on and rcs.enabled and not work.shielded:
            axes = work.axes if work.override else controls.axes
            right, forward, up = work.translation if work.override else controls.translation
            if work.uses_throttle:
                forward = min(1.0, forward + controls.throttle)
            translation = times((right, forward, up), rcs.enabled_translation)
            rcs.fired_axes = _past_dead_zone(times(axes, rcs.enabled_axes), rcs.dead_zone)
            total = open_nozzles(ship, rcs, _past_dead_zone(translation, rcs.dead_zone))
            mass, threshold = (
                total * work.full_flow * rcs.limiter * elapsed,
                work.ignition_threshold,
            )
            share = burn(ship, fleet.cheats, work.first_draw, work.end_draw, mass, threshold)
        rcs.ready = share > 0.0
        if not rcs.ready:
            rcs.fired_axes = ZERO
        force = torque = ZERO
        for number in range(rcs.first_nozzle, rcs.first_nozzle + rcs.nozzle_count):
            nozzle = blocks.rcs_nozzles[number]
            nozzle.level *= share
            push = scale(nozzle.exhaust_body, -rcs.nozzle_thrust * nozzle.level)
            force = add(force, push)
            torque = add(torque, cross(sub(nozzle.position_body, state.com_body), push))
        rcs.force_body, rcs.torque_body = force, torque
        state.rcs_force_body = add(state.rcs_force_body, force)
        state.rcs_torque_body = add(state.rcs_torque_body, torque)


@compiled
def mix(surface: Surface, com_body: Vec3, axes: Vec3) -> float:
    """The game's law. It knows nothing of the airflow, so it is backwards when tail first."""
    pitch, roll, yaw = times(axes, surface.enabled_axes)
    com = unrotate(surface.body_from_surface, sub(com_body, surface.position_body))
    nose = unrotate(surface.body_from_surface, Y_AXIS)
    action = dot((pitch, 0.0, yaw), rotate(surface.body_from_surface, X_AXIS))
    if com[1] < 0.0:
        action = -action
    roll_gain = 0.5 * com[0] * (1.0 - abs(dot(unit((com[0], 0.0, com[2])), nose)))
    if (nose[1] < 0.0) != (surface.range < 0.0):
        roll_gain = -roll_gain
    steered = clamp(action - roll_gain * roll, -1.0, 1.0) * surface.range * surface.limiter
    return steered + surface.deploy_angle if surface.deployed else steered


@compiled
def deflect_surfaces(ship: Ship, step: Step, controls: Controls, elapsed: float) -> None:
    blocks = ship.blocks
    for index in range(len(blocks.surfaces)):
        surface, command = blocks.surfaces[index], blocks.surface_commands[index]
        order = order_at(ship.surface_orders, index, step, False)
        order.override, order.first = command.override, command.deflection
        order = order_at(ship.surface_orders, index, step, True)
        if order.override:
            target = order.first
        else:
            target = mix(surface, blocks.state.com_body, controls.axes)
        target = bounded(target, OVERTRAVEL * abs(surface.range))
        if surface.airbrake:  # it lies on the hull, so it opens one way only
            target = clamp(target, min(0.0, surface.deploy_angle), max(0.0, surface.deploy_angle))
        surface.target = target
        gap, travel = target - surface.deflection, surface.speed * elapsed
        if surface.exponential:
            surface.deflection += gap * min(1.0, travel)
        else:
            surface.deflection = target - (gap - clamp(gap, -travel, travel))
