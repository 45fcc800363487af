"""Two vessels becoming one, when their docking ports meet."""

from __future__ import annotations

import math
from itertools import combinations, product
from typing import TYPE_CHECKING

from flybridge.core.geometry import Vec3
from flybridge.ksp import topology
from flybridge.ksp.vessel import RANKS
from flybridge.maths.vec import (
    add,
    add_scaled,
    apply,
    compose,
    cross,
    dot,
    inverse,
    quat_between,
    rotate,
    scale,
    sub,
    unit_quat,
    unrotate,
)
from flybridge.sim.modules.docking import DockingPort, FormerVessel
from flybridge.sim.physics.picking import DOCKABLE
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

# The game's magnets pull ports together from half a metre. Here they latch at once from nearer.
MAGNET_DISTANCE = 0.5  # [m]
MAGNET_ANGLE = math.radians(45.0)
CAPTURE_DISTANCE = 0.3  # [m]
CAPTURE_ANGLE = math.radians(15.0)
CAPTURE_SPEED = 2.0  # [m/s]


def dock_if_met(world: World) -> None:
    for first, second in combinations(world.pick(DOCKABLE), 2):
        a, b = first.records, second.records
        reach = a.motion.reach + b.motion.reach + CAPTURE_DISTANCE
        near = math.dist(a.state.position_world, b.state.position_world) < reach
        if near and first.body_index == second.body_index:
            for ports in product(first.modules(DockingPort), second.modules(DockingPort)):
                if _have_met(*ports):
                    host, guest = sorted(ports, key=_rank, reverse=True)
                    _dock(host, guest)
                    return


def _rank(port: DockingPort) -> tuple[bool, int, float]:
    """The vessel of the higher rank keeps its name and its identity."""
    vessel = port.part.vessel
    kind = RANKS.index(vessel.vessel_type) if vessel.vessel_type in RANKS else 0
    return vessel.records.motion.held, kind, vessel.records.state.mass


def _facing_world(port: DockingPort) -> Vec3:
    attitude = port.part.vessel.records.state.world_from_body
    return rotate(attitude, port.part.direction_body(port.direction_part))


def is_docking(port: DockingPort) -> bool:
    """Whether another vessel's port is where the game's magnets would draw it in."""
    own = port.part.vessel
    near = (v for v in own.world.vessels if v.body_index == own.body_index and not v.packed)
    others = (other for v in near if v is not own for other in v.modules(DockingPort))
    return any(_face(port, other, MAGNET_DISTANCE, MAGNET_ANGLE) for other in others)


def _face(one: DockingPort, other: DockingPort, distance: float, angle: float) -> bool:
    if math.dist(one.position_world, other.position_world) > distance:
        return False
    aligned = -dot(_facing_world(one), _facing_world(other)) > math.cos(angle)
    return aligned and one.ready and other.ready and not one.node_types.isdisjoint(other.node_types)


def _have_met(one: DockingPort, other: DockingPort) -> bool:
    speeds = (p.part.vessel.point_velocity_world(p.part.position_body) for p in (one, other))
    return _face(one, other, CAPTURE_DISTANCE, CAPTURE_ANGLE) and math.dist(*speeds) < CAPTURE_SPEED


def _dock(port: DockingPort, guest_port: DockingPort) -> None:
    host, guest = port.part.vessel, guest_port.part.vessel
    world = host.world
    world.measure()
    position, velocity, momentum = _joint_motion(host, guest)
    guest_port.former = FormerVessel(
        guest.name, guest.vessel_type, guest.root.id, guest.control_part.id, guest.current_stage
    )
    port.docked_to, guest_port.docked_to = guest_port.part.id, port.part.id
    _seat(port, guest_port)
    ours, theirs = ([part.spec for part in vessel.parts] for vessel in (host, guest))
    host.parts = []
    for spec in topology.dock(ours, port.part.id, theirs, guest_port.part.id):
        world.parts[spec.id].spec = spec
        host.parts.append(world.parts[spec.id])
    host.current_stage = max(host.current_stage, guest.current_stage)
    was_active = world.focus is guest
    if was_active:
        world.focus = host
    host.rebuild()
    world.remove(guest)
    world.measure()
    state, motion = host.records.state, host.records.motion
    if not motion.pinned:
        state.position_world, state.velocity_world = position, velocity
        state.rate_body = apply(
            motion.inverse_inertia_body, unrotate(state.world_from_body, momentum)
        )
    world.post("vessel.part_count", host, value=float(len(host.parts)))
    if was_active:
        world.post("vessel.change", host, host.name)
        host.control_from(guest.control_part)
    world.refresh()


def _joint_motion(first: SimVessel, second: SimVessel) -> tuple[Vec3, Vec3, Vec3]:
    """Position and velocity of the two's centre of mass, and their angular momentum about it."""
    a, b = first.records.state, second.records.state
    share = b.mass / (a.mass + b.mass)
    apart, drift = sub(b.position_world, a.position_world), sub(b.velocity_world, a.velocity_world)
    momentum = scale(cross(apart, drift), a.mass * share)
    for state in (a, b):
        own = apply(state.inertia_body, state.rate_body)
        momentum = add(momentum, rotate(state.world_from_body, own))
    position = add_scaled(a.position_world, apart, share)
    return position, add_scaled(a.velocity_world, drift, share), momentum


def _seat(port: DockingPort, guest_port: DockingPort) -> None:
    """Put the guest's parts in the host's body frame, face to face and with the roll they had."""
    host, guest = port.part.vessel, guest_port.part.vessel
    square = quat_between(_facing_world(guest_port), scale(_facing_world(port), -1.0))
    world_from_guest = compose(square, guest.records.state.world_from_body)
    host_from_guest = compose(inverse(host.records.state.world_from_body), world_from_guest)
    face = port.part.point_body(port.position_part)
    guest_face = guest_port.part.point_body(guest_port.position_part)
    for part in guest.parts:
        part.position_body = add(face, rotate(host_from_guest, sub(part.position_body, guest_face)))
        part.body_from_part = unit_quat(compose(host_from_guest, part.body_from_part))
