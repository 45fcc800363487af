"""Where docking ports are, and whether two have met or parted."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.host.state import point_velocity_world, point_world
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import dot, norm, rotate, sub
from flybridge.sim.physics.fleet import Fleet, are_within, ship_at
from flybridge.sim.physics.moving_parts import point_body
from flybridge.sim.physics.ship import PortRow, Ship

# The game's magnets pull ports together from half a metre. Here they latch at once from nearer.
MAGNET_DISTANCE = 0.5  # [m]
MAGNET_ANGLE = math.radians(45.0)
CAPTURE_DISTANCE = 0.3  # [m]
CAPTURE_ANGLE = math.radians(15.0)
CAPTURE_SPEED = 2.0  # [m/s]


@compiled
def face_world(ship: Ship, port: PortRow) -> tuple[Vec3, Vec3]:
    """The middle of its face, and the way that it looks."""
    state, pose = ship.blocks.state, ship.part_masses[port.part]
    return (
        point_world(state, point_body(pose, port.position_part)),
        rotate(state.world_from_body, rotate(pose.body_from_part, port.direction_part)),
    )


@compiled
def face_each_other(
    ship: Ship, port: PortRow, other: Ship, other_port: PortRow, distance: float, angle: float
) -> bool:
    (here, facing), (there, back) = face_world(ship, port), face_world(other, other_port)
    return norm(sub(here, there)) <= distance and -dot(facing, back) > math.cos(angle)


@compiled
def _velocity_world(ship: Ship, port: PortRow) -> Vec3:
    return point_velocity_world(ship.blocks.state, ship.part_masses[port.part].origin_body)


@compiled
def _is_ready(ship: Ship, port: PortRow) -> bool:
    return port.free and (port.shield < 0 or ship.blocks.animations[port.shield].extension == 1.0)


@compiled
def have_met(ship: Ship, port: PortRow, other: Ship, other_port: PortRow) -> bool:
    """As far as their rows tell."""
    fit = port.node_types & other_port.node_types != 0
    if not (fit and _is_ready(ship, port) and _is_ready(other, other_port)):
        return False
    speed = norm(sub(_velocity_world(ship, port), _velocity_world(other, other_port)))
    return speed < CAPTURE_SPEED and face_each_other(
        ship, port, other, other_port, CAPTURE_DISTANCE, CAPTURE_ANGLE
    )


@compiled
def may_dock(ship: Ship, other: Ship) -> bool:
    if ship.motion.packed or other.motion.packed:
        return False
    return are_within(ship, other, CAPTURE_DISTANCE)


@compiled
def is_clear(fleet: Fleet, ship: Ship, port: PortRow) -> bool:
    """Whether a port that is leaving another has left it."""
    if port.left_ship < 0:
        return True
    other = ship_at(fleet, port.left_ship)
    there = face_world(other, other.ports[port.left_port])[0]
    return not norm(sub(there, face_world(ship, port)[0])) < port.reengage_distance


@kernel
def ports_change(fleet: Fleet, crowded: bool) -> bool:
    """Whether two ports meet, or one is clear of the one that it has let go."""
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        for port in ship.ports:
            if port.leaving and is_clear(fleet, ship, port):
                return True
        for other_index in range(index if crowded and len(ship.ports) > 0 else 0):
            other = ship_at(fleet, other_index)
            for port in ship.ports[: len(ship.ports) if may_dock(ship, other) else 0]:
                for other_port in other.ports:
                    if have_met(ship, port, other, other_port):
                        return True
    return False
