"""From the parts' poses to the rows that follow from them.

Python calls these as a vessel is built, and a motion's kernel in each of its steps.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import IDENTITY, ZERO, Mat3, Quat, Vec3
from flybridge.host.effectors import WheelType
from flybridge.jit import compiled, kernel
from flybridge.maths.exact import hypot
from flybridge.maths.vec import (
    add,
    add_scaled,
    compose,
    cross,
    dot,
    inverse,
    matrix_from_quat,
    norm,
    quat_from_turn,
    rotate,
    scale,
    sub,
    times,
    transpose,
    unit_quat,
    unrotate,
)
from flybridge.sim.physics.rigging import LEG, NOZZLE, PIVOT, THRUSTER, WING, PartRigging, RowMount
from flybridge.sim.physics.ship import Collider, PartMass, RigidBody, Ship

# In the body frame, which way a wheel drives however it is mounted: toward the nose or, where that
# points up, toward the belly, or failing both to the right.
AHEAD = (0.1, 1.0, 0.5)
_SAME_SIDE = -0.5  # cosine between the struts of two wheels that can both be on the ground
_NO_WHEEL = int(WheelType.LEG)


@compiled
def point_body(piece: PartMass, point_part: Vec3) -> Vec3:
    return add(piece.origin_body, rotate(piece.body_from_part, point_part))


@compiled
def wake(motion: RigidBody) -> None:
    """Let a vessel move again, if it had come to rest."""
    motion.calm_time = 0.0
    if not (motion.held or motion.packed):
        motion.pinned = False


@compiled
def take_frame(ship: Ship, control_part: int, part_from_body: Quat) -> None:
    """Move the body frame to the control part. Nothing moves in the world."""
    origin = ship.part_masses[control_part].origin_body
    old_from_new = compose(ship.part_masses[control_part].body_from_part, part_from_body)
    x, y, z, w = old_from_new
    if origin == ZERO and max(abs(x), abs(y), abs(z), abs(w - IDENTITY[3])) <= 1e-14:
        return
    new_from_old = inverse(old_from_new)
    for piece in ship.part_masses:
        piece.origin_body = rotate(new_from_old, sub(piece.origin_body, origin))
        piece.body_from_part = unit_quat(compose(new_from_old, piece.body_from_part))
    state = ship.blocks.state
    state.com_body = unrotate(old_from_new, sub(state.com_body, origin))
    state.rate_body = unrotate(old_from_new, state.rate_body)
    state.world_from_body = unit_quat(compose(state.world_from_body, old_from_new))


@compiled
def size_collider(collider: Collider, half: Vec3, buoyancy: float) -> None:
    """Its radii have been written, if it is round."""
    (x, y, z), a, b = half, collider.bottom_radius, collider.top_radius
    if collider.round:
        z, volume = 0.0, 2.0 * y * math.pi * (a * a + a * b + b * b) / 3.0
    else:
        volume = 8.0 * (x * y * z)
    collider.half, collider.reach = half, hypot(x, y, z)
    collider.buoyant_volume = collider.solid * volume * buoyancy


@compiled
def place_parts(ship: Ship, rigging: PartRigging) -> None:
    """Write the pose of each part that has `moved` into every row that depends on it."""
    for mount in rigging.mounts:
        if rigging.points[mount.part].moved:
            _place_mount(ship, rigging, mount)
    for part in range(len(rigging.points)):
        points, piece = rigging.points[part], ship.part_masses[part]
        if not points.moved:
            continue
        points.moved, collider, cube = False, ship.colliders[part], ship.cubes[part]
        collider.axes_body = cube.axes_body = axes = transpose(
            matrix_from_quat(piece.body_from_part)
        )
        piece.com_body = point_body(piece, points.com)
        collider.centre_body = point_body(piece, points.obstacle)
        piece.gyration_body = _turned(points.gyration if points.carrier == part else ZERO, axes)
        piece, points = ship.part_masses[points.carrier], rigging.points[points.carrier]
        cube.drag_position_body = point_body(piece, points.drag)
        cube.lift_position_body = point_body(piece, points.lift)


@compiled
def _turned(diagonal: Vec3, axes: Mat3) -> Mat3:
    """A diagonal tensor of the part's frame, in the frame that its `axes` are given in."""
    x, y, z = transpose(axes)
    a, b, c = times(x, diagonal), times(y, diagonal), times(z, diagonal)
    xy, xz, yz = dot(a, y), dot(a, z), dot(b, z)
    return (dot(a, x), xy, xz), (xy, dot(b, y), yz), (xz, yz, dot(c, z))


@compiled
def _place_mount(ship: Ship, rigging: PartRigging, mount: RowMount) -> None:
    table, piece, blocks = mount.table, ship.part_masses[mount.part], ship.blocks
    if table == NOZZLE:
        place_nozzle(ship, rigging, mount)
        return
    point, turn = point_body(piece, mount.point), piece.body_from_part
    direction, second = rotate(turn, mount.direction), rotate(turn, mount.second)
    if table == PIVOT:
        pivot = blocks.pivots[mount.row]
        pivot.position_body, pivot.axis_x_body, pivot.axis_y_body = point, direction, second
    elif table == THRUSTER:
        thruster = blocks.rcs_nozzles[mount.row]
        thruster.position_body, thruster.exhaust_body = point, scale(direction, -1.0)
    elif table == LEG:
        leg = blocks.legs[mount.row]
        leg.origin_body, leg.down_body = point, direction
        if leg.wheel_type != _NO_WHEEL:
            rolling = cross(_underside(ship, rigging, direction), second)
            second = scale(second, -1.0) if dot(rolling, AHEAD) < 0.0 else second
        ship.leg_work[mount.row].axle_body = second
    else:
        wing = ship.wings[mount.row] if table == WING else blocks.surfaces[mount.row]
        wing.body_from_surface = turn = compose(turn, mount.part_from_row)
        wing.position_body, wing.normal_body = piece.origin_body, rotate(turn, mount.direction)
        wing.lift_position_body = point_body(piece, rigging.points[mount.part].lift)
        wing.drag_position_body = point_body(piece, rigging.points[mount.part].drag)


@compiled
def place_nozzle(ship: Ship, rigging: PartRigging, mount: RowMount) -> None:
    """Its `direction` is that of its push, and `second` the rotation vector that reverses that."""
    piece, nozzle = ship.part_masses[mount.part], ship.blocks.nozzles[mount.row]
    push = mount.direction
    if mount.fold >= 0:
        swing = scale(mount.second, rigging.folds[mount.fold].extension)
        push = rotate(quat_from_turn(swing), push)
    nozzle.position_body = nozzle.rest_position_body = point_body(piece, mount.point)
    nozzle.exhaust_body = nozzle.rest_exhaust_body = scale(rotate(piece.body_from_part, push), -1.0)


@compiled
def _underside(ship: Ship, rigging: PartRigging, down_body: Vec3) -> Vec3:
    """Where a wheel and those on its side point together: struts may lean fore and aft."""
    total = ZERO
    for mount in rigging.mounts:
        if mount.table == LEG and ship.blocks.legs[mount.row].wheel_type != _NO_WHEEL:
            down = rotate(ship.part_masses[mount.part].body_from_part, mount.direction)
            if dot(down, down_body) > _SAME_SIDE:
                total = add(total, down)
    return total


@kernel
def enclose(ship: Ship) -> None:
    """Find a sphere around the parts and the feet, and have them weighed."""
    motion, count = ship.motion, len(ship.colliders) + len(ship.blocks.legs)
    low, high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    for index in range(count):
        x, y, z = _sphere(ship, index)[0]
        low = (min(low[0], x), min(low[1], y), min(low[2], z))
        high = (max(high[0], x), max(high[1], y), max(high[2], z))
    motion.centre_body, motion.radius = scale(add(low, high), 0.5), 0.0
    for index in range(count):
        centre, reach = _sphere(ship, index)
        motion.radius = max(motion.radius, norm(sub(centre, motion.centre_body)) + reach)
    motion.mass_changed = motion.shape_changed = True


@compiled
def _sphere(ship: Ship, index: int) -> tuple[Vec3, float]:
    """Around a part or, after the last of those, a foot at its full travel."""
    if index < len(ship.colliders):
        return ship.colliders[index].centre_body, ship.colliders[index].reach
    leg = ship.blocks.legs[index - len(ship.colliders)]
    return add_scaled(leg.origin_body, leg.down_body, leg.travel), leg.radius
