"""A servo's step: it makes the move of the step that has ended, and chooses the rate for the next.

A servo is stiff: its position follows the drive, and loads do not bend it. The motor's effort
limits how fast what it carries can be started and stopped, and a load that needs more stalls it.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Quat, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Floats, Ints, Record
from flybridge.maths.exact import remainder
from flybridge.maths.vec import (
    add,
    add_scaled,
    apply,
    clamp,
    compose,
    cross,
    dot,
    invert,
    norm,
    quat_from_turn,
    rotate,
    scale,
    sub,
    unit_quat,
)
from flybridge.sim.physics.fleet import Cheats, Fleet
from flybridge.sim.physics.mass import LEAST_TURNING_MASS
from flybridge.sim.physics.motion import pin
from flybridge.sim.physics.moving_parts import enclose, place_parts, point_body, take_frame, wake
from flybridge.sim.physics.rigging import NOZZLE, SURFACE, WING, Binding, Drive, PartRigging
from flybridge.sim.physics.ship import Ship

STALL_PAUSE = 0.25  # [s] before a stalled motor tries again
FIRST_PUSH = 0.02  # of its effort, until the contacts have shown what rests on its arm
ON_TARGET = 1e-9  # [rad] or [m]
AT_REST = math.radians(0.049)  # [rad/s] the fastest at which the game will lock a hinge
SETTLING = 0.4  # [s] over which the game averages that rate
FELT, CARRIED = 1, 2  # a servo feels a part's contacts; it also moves the part
# Those after the first seven are a vessel's `other_axes`.
AXIS_GROUPS = (
    *("MainThrottle", "Pitch", "Roll", "Yaw", "TranslateX", "TranslateY", "TranslateZ"),
    *("WheelThrottle", "WheelSteer", "Custom01", "Custom02", "Custom03", "Custom04"),
)
OTHER_AXES = len(AXIS_GROUPS) - 7


class ControlPoint(Record):
    part: int
    part_from_body: Quat


class ArmRows(Bundle):
    """What the servos of one vessel move, for as long as it keeps its rigging."""

    rigging: PartRigging
    parts: Ints  # those of one servo after those of another
    holds: Ints  # (servo, part) 0, FELT or CARRIED
    batteries: Ints  # stores
    other_axes: Floats
    control: ControlPoint


@kernel
def turn_servo(fleet: Fleet, ship: Ship, arms: ArmRows, servo: int) -> bool:
    """Gives whether it has no more to do."""
    drive = arms.rigging.drives[servo]
    if take_orders(fleet, ship, arms, drive):
        moved, bearable = carry(fleet, ship, arms, servo)
        choose_rate(fleet, ship, arms, servo, moved, bearable)
    return is_done(drive)


@compiled
def is_done(drive: Drive) -> bool:
    return not drive.going and drive.first_binding == drive.end_binding


@compiled
def max_effort(drive: Drive) -> float:
    return drive.full_effort * drive.motorized * drive.motor_size * drive.effort_limit


@compiled
def stroke_share(piston: Drive) -> float:
    return clamp(piston.position / piston.stroke, 0.0, 1.0)


@compiled
def grown(piston: Drive) -> tuple[Vec3, Vec3]:
    """[m] the centre and half the size of its solid."""
    growth = scale(piston.axis_part, 0.5 * piston.position)
    return add(piston.shut_centre, growth), add(piston.shut_half, growth)


@compiled
def is_powered(cheats: Cheats, ship: Ship, arms: ArmRows, drive: Drive) -> bool:
    charged = drive.appetite == 0.0 or cheats.infinite_electricity
    for store in arms.batteries:
        charged |= ship.stores[store].enabled and ship.stores[store].amount > 0.0
    return charged


@compiled
def take_orders(fleet: Fleet, ship: Ship, arms: ArmRows, drive: Drive) -> bool:
    """Follow the axis groups. Gives whether there is a move to make or to begin."""
    low, high = drive.low, drive.high
    for index in range(drive.first_binding, drive.end_binding):
        binding = arms.rigging.bindings[index]
        given = _input(ship, arms, binding)
        if binding.incremental:
            change = given * binding.response * (high - low) * fleet.step.dt
            drive.target = clamp(drive.target + change, low, high)
        else:
            drive.target = 0.5 * (low + high + given * (high - low))
    drive.going = drive.rate != 0.0 or drive.position != drive.target
    return drive.going


@compiled
def _input(ship: Ship, arms: ArmRows, binding: Binding) -> float:
    """After SAS, from -1 to 1. As in the game, X is to the left and Z backward."""
    controls = ship.blocks.controls
    (pitch, roll, yaw), (right, forward, up) = controls.axes, controls.translation
    throttle = controls.throttle if binding.incremental else 2.0 * controls.throttle - 1.0
    own, given = (throttle, pitch, roll, yaw, -right, up, -forward), 0.0
    if binding.axis >= len(own):
        given = arms.other_axes[binding.axis - len(own)]
    elif binding.axis >= 0:
        given = own[binding.axis]
    return -given if binding.inverted else given


@compiled
def carry(fleet: Fleet, ship: Ship, arms: ArmRows, servo: int) -> tuple[bool, float]:
    """Gives whether the arm's poses have changed, and the rate that its load allows next."""
    drive = arms.rigging.drives[servo]
    _collect_blows(ship, arms, drive)
    bearable = _bearable_rate(ship, arms, servo, fleet.step.dt)
    if drive.rate == 0.0:
        return False, bearable
    if bearable <= 0.0:
        drive.pause = STALL_PAUSE
        return False, bearable
    _move(ship, arms, drive, drive.rate * drive.dt)
    if not fleet.cheats.infinite_electricity:
        _draw(ship, arms, drive.appetite * max_effort(drive) * abs(drive.rate) * drive.dt)
    if abs(drive.rate) > AT_REST:
        drive.still_at = fleet.step.ut + SETTLING
    return True, bearable


@compiled
def choose_rate(
    fleet: Fleet, ship: Ship, arms: ArmRows, servo: int, moved: bool, bearable: float
) -> None:
    drive, dt = arms.rigging.drives[servo], fleet.step.dt
    if moved:
        _place_arm(ship, arms, servo)
    if abs(_left(drive)) < ON_TARGET:
        drive.position = drive.target
    drive.going = drive.engaged and not drive.locked and drive.position != drive.target
    drive.pause -= dt
    free = drive.going and drive.pause < 0.0 and not ship.motion.packed
    if free and max_effort(drive) > 0.0 and is_powered(fleet.cheats, ship, arms, drive):
        drive.rate = _next_rate(drive, _weigh_arm(ship, arms, drive)[0], bearable, dt)
    else:
        drive.rate = 0.0
    drive.dt, drive.blows = dt, 0.0
    _give_velocities(ship, arms, drive)


@compiled
def _left(drive: Drive) -> float:
    left = drive.target - drive.position
    return remainder(left, 2.0 * math.pi) if drive.full_rotation else left


@compiled
def _twist(ship: Ship, drive: Drive) -> tuple[Vec3, Vec3]:
    """At a rate of one: the arm's spin, and its velocity at the body frame's origin."""
    piece, sign = ship.part_masses[drive.part], -1.0 if drive.inverted else 1.0
    axis = scale(rotate(piece.body_from_part, drive.axis_part), drive.sense)
    spin, velocity = (ZERO, axis) if drive.slides else (axis, cross(piece.origin_body, axis))
    return scale(spin, sign), scale(velocity, sign)


@compiled
def _collect_blows(ship: Ship, arms: ArmRows, drive: Drive) -> None:
    """Pass the contacts' impulses on the arm to every servo that carries the part they hit."""
    for at in range(drive.first_felt, drive.end):
        collider = ship.colliders[arms.parts[at]]
        for servo in range(len(arms.holds) if collider.impulse_body != ZERO else 0):
            other = arms.rigging.drives[servo]
            if other.rate != 0.0 and arms.holds[servo, arms.parts[at]]:
                spin, velocity = _twist(ship, other)
                other.blows += dot(spin, collider.moment_body)
                other.blows += dot(velocity, collider.impulse_body)
        collider.impulse_body = collider.moment_body = ZERO


@compiled
def _give_velocities(ship: Ship, arms: ArmRows, drive: Drive) -> None:
    """Tell the contacts how fast the arm's parts move, by all the servos that carry them."""
    for at in range(drive.first_felt, drive.end):
        collider, spin, velocity = ship.colliders[arms.parts[at]], ZERO, ZERO
        for servo in range(len(arms.holds)):
            other = arms.rigging.drives[servo]
            if other.rate != 0.0 and arms.holds[servo, arms.parts[at]]:
                unit_spin, unit_velocity = _twist(ship, other)
                spin = add_scaled(spin, unit_spin, other.rate)
                velocity = add_scaled(velocity, unit_velocity, other.rate)
        collider.spin_body = spin
        collider.velocity_body = add(velocity, cross(spin, collider.centre_body))


@compiled
def _effort(twist: tuple[Vec3, Vec3], point: Vec3, force: Vec3) -> float:
    return dot(add(twist[1], cross(twist[0], point)), force)


@compiled
def _weigh_arm(ship: Ship, arms: ArmRows, drive: Drive) -> tuple[float, float, float]:
    """The arm's inertia; the effort of its weight and of the air on its drag cubes; and the longest
    lever of a part that touches something, or 0.
    """
    spin, velocity = twist = _twist(ship, drive)
    inertia, load, lever = 1.0, 0.0, 0.0
    for at in range(drive.first_carried, drive.end):
        piece, cube = ship.part_masses[arms.parts[at]], ship.cubes[arms.parts[at]]
        path = add(velocity, cross(spin, piece.com_body))
        own = dot(spin, apply(piece.gyration_body, spin)) * max(piece.mass, LEAST_TURNING_MASS)
        inertia += own + piece.mass * dot(path, path)
        load += dot(path, scale(ship.blocks.state.felt_acceleration_body, -piece.mass))
        load += _effort(twist, cube.drag_position_body, cube.drag_body)
        load += _effort(twist, cube.lift_position_body, cube.lift_body)
    for at in range(drive.first_felt, drive.end):
        collider = ship.colliders[arms.parts[at]]
        if collider.grounded or collider.colliding:
            path = add(velocity, cross(spin, collider.centre_body))
            lever = max(lever, norm(path) + norm(spin) * collider.reach)
    return inertia, load, lever


@compiled
def _load_of_modules(ship: Ship, arms: ArmRows, servo: int) -> float:
    """The effort with which wings and engines push the arm forward."""
    twist, blocks, load = _twist(ship, arms.rigging.drives[servo]), ship.blocks, 0.0
    for mount in arms.rigging.mounts:
        if arms.holds[servo, mount.part] == CARRIED and WING <= mount.table <= SURFACE:
            wing = ship.wings[mount.row] if mount.table == WING else blocks.surfaces[mount.row]
            load += _effort(twist, ship.cubes[mount.part].drag_position_body, wing.drag_body)
            load += _effort(twist, ship.cubes[mount.part].lift_position_body, wing.lift_body)
    for mount in arms.rigging.mounts:
        if arms.holds[servo, mount.part] == CARRIED and mount.table == NOZZLE:
            nozzle = blocks.nozzles[mount.row]
            push = scale(nozzle.exhaust_body, -blocks.engines[nozzle.engine].thrust * nozzle.share)
            load += _effort(twist, nozzle.position_body, push)
    return load


@compiled
def _bearable_rate(ship: Ship, arms: ArmRows, servo: int, dt: float) -> float:
    """The fastest that its load allows in the next step. At zero or less it stalls."""
    drive = arms.rigging.drives[servo]
    (_, load, lever), spare = _weigh_arm(ship, arms, drive), max_effort(drive)
    if drive.rate != 0.0:
        load = load + _load_of_modules(ship, arms, servo) + drive.blows / drive.dt
        spare += math.copysign(1.0, drive.rate) * load
    # The vessel's mass as the motor feels it, if the arm rests on something.
    braced = 0.0 if ship.motion.held else ship.blocks.state.mass * (lever * lever)
    if braced == 0.0:
        return math.inf if spare >= 0.0 else 0.0
    if drive.rate == 0.0 or drive.blows == 0.0:
        spare = FIRST_PUSH * max_effort(drive)
    return abs(drive.rate) + spare / braced * dt


@compiled
def _next_rate(drive: Drive, inertia: float, bearable: float, dt: float) -> float:
    left, effort = _left(drive), max_effort(drive)
    change = effort / inertia * dt
    # The fastest rate from which whole steps of braking still stop on the target.
    stoppable = math.sqrt(0.25 * change * change + 2.0 * change * abs(left) / dt) - 0.5 * change
    fastest = drive.speed if drive.drag == 0.0 else min(drive.speed, effort / drive.drag)
    wanted = math.copysign(min(fastest, bearable, stoppable, abs(left) / dt), left)
    return clamp(wanted, drive.rate - change, drive.rate + change)


@compiled
def _move(ship: Ship, arms: ArmRows, drive: Drive, step: float) -> None:
    state, (spin, velocity) = ship.blocks.state, _twist(ship, drive)
    pivot, turn = ship.part_masses[drive.part].origin_body, quat_from_turn(scale(spin, step))
    new_pivot = add_scaled(pivot, velocity, step) if drive.slides else pivot
    shift = swept = ZERO
    for at in range(drive.first_carried, drive.end):
        piece, points = ship.part_masses[arms.parts[at]], arms.rigging.points[arms.parts[at]]
        piece.origin_body = add(new_pivot, rotate(turn, sub(piece.origin_body, pivot)))
        piece.body_from_part = unit_quat(compose(turn, piece.body_from_part))
        moved = scale(sub(point_body(piece, points.com), piece.com_body), piece.mass)
        own = scale(apply(piece.gyration_body, spin), max(piece.mass, LEAST_TURNING_MASS) * step)
        shift = add(shift, moved)
        swept = add(swept, add(own, cross(sub(piece.com_body, state.com_body), moved)))
    drive.position += step
    if drive.wraps:
        drive.position = remainder(drive.position, 2.0 * math.pi)
    wake(ship.motion)
    if not ship.motion.pinned:
        # Nothing outside pushes, so the rest of the vessel recoils.
        state.com_body = add_scaled(state.com_body, shift, 1.0 / state.mass)
        recoil = quat_from_turn(scale(apply(invert(state.inertia_body), swept), -1.0))
        state.world_from_body = unit_quat(compose(state.world_from_body, recoil))


@compiled
def _place_arm(ship: Ship, arms: ArmRows, servo: int) -> None:
    """The body frame stays with the control part, so if that is carried, all the rest move."""
    rigging, control, own = arms.rigging, arms.control, arms.rigging.drives[servo].part
    everything = arms.holds[servo, control.part] == CARRIED
    if everything or control.part == own:
        take_frame(ship, control.part, control.part_from_body)
        if ship.motion.pinned:
            pin(ship)
    for part in range(len(rigging.points)):
        rigging.points[part].moved = everything or part == own or arms.holds[servo, part] != 0
    place_parts(ship, rigging)
    enclose(ship)


@compiled
def _draw(ship: Ship, arms: ArmRows, charge: float) -> None:
    for index in arms.batteries:
        store = ship.stores[index]
        if store.enabled:
            taken = min(store.amount, charge)
            store.amount, charge = clamp(store.amount - taken, 0.0, store.capacity), charge - taken
