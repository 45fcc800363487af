"""Two vessels becoming one, when their docking ports meet."""

from __future__ import annotations

from itertools import chain, combinations, product
from typing import TYPE_CHECKING

from flybridge.core.geometry import Vec3
from flybridge.jit.actions import Action
from flybridge.ksp import topology
from flybridge.ksp.vessel import RANKS
from flybridge.maths.vec import (
    add,
    add_scaled,
    apply,
    compose,
    cross,
    inverse,
    quat_between,
    rotate,
    scale,
    sub,
    unit_quat,
    unrotate,
)
from flybridge.sim.modules.docking import DockingPort, FormerVessel
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.ports import (
    MAGNET_ANGLE,
    MAGNET_DISTANCE,
    face_each_other,
    face_world,
    have_met,
    is_clear,
    may_dock,
    ports_change,
)
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.sim.world.world import World


def docking_chore(world: World, fleet: Fleet) -> Action | None:
    """For as long as the fleet and `world.crowded` stay as they are."""
    fitted = [ports for vessel in world.vessels if (ports := vessel.modules(DockingPort))]
    ports = list(chain(*fitted))
    if not ((world.crowded and len(fitted) > 1) or any(p.leaving is not None for p in ports)):
        return None
    names = sorted({name for port in ports for name in port.node_types})
    for port in ports:
        row, left = port.row, _left_by(port)
        row.leaving = port.leaving is not None
        port.part.vessel.records.motion.followed |= row.leaving
        row.free = not row.leaving and port.partner is None
        # Beyond a word's bits, types share one, and Python tells them apart.
        row.node_types = sum({1 << names.index(name) % 63 for name in port.node_types})
        row.left_ship = -1 if left is None else world.vessels.index(left.part.vessel)
        row.left_port = -1 if left is None else left.index
    return Action(ports_change, fleet, world.crowded, then=lambda _: _see_to(world, fleet, ports))


def _left_by(port: DockingPort) -> DockingPort | None:
    own = port.part.vessel
    part = None if port.leaving is None else own.world.parts.get(port.leaving)
    return part.module(DockingPort) if part and part.vessel.body_index == own.body_index else None


def _see_to(world: World, fleet: Fleet, ports: list[DockingPort]) -> None:
    for port in ports:
        if port.row.leaving and is_clear(fleet, port.part.vessel.ship, port.row):
            port.leaving, port.row.free = None, port.partner is None
            world.outdate_actions()
    fitted = [vessel for vessel in world.vessels if world.crowded and vessel.modules(DockingPort)]
    for first, second in combinations(fitted, 2):
        if may_dock(first.ship, second.ship):
            for one, other in product(first.modules(DockingPort), second.modules(DockingPort)):
                if have_met(first.ship, one.row, second.ship, other.row) and _fit(one, other):
                    _dock(*sorted((one, other), key=_rank, reverse=True))
                    return


def _rank(port: DockingPort) -> tuple[bool, int, float]:
    """The vessel of the higher rank keeps its name and its identity."""
    vessel = port.part.vessel
    kind = RANKS.index(vessel.vessel_type) if vessel.vessel_type in RANKS else 0
    return vessel.records.motion.held, kind, vessel.records.state.mass


def _facing_world(port: DockingPort) -> Vec3:
    return face_world(port.part.vessel.ship, port.row)[1]


def is_docking(port: DockingPort) -> bool:
    """Whether another vessel's port is where the game's magnets would draw it in."""
    own = port.part.vessel
    near = (v for v in own.world.vessels if v.body_index == own.body_index and not v.packed)
    others = (other for v in near if v is not own for other in v.modules(DockingPort))
    magnet = MAGNET_DISTANCE, MAGNET_ANGLE
    return any(
        face_each_other(own.ship, port.row, other.part.vessel.ship, other.row, *magnet)
        and _fit(port, other)
        for other in others
    )


def _fit(one: DockingPort, other: DockingPort) -> bool:
    return one.ready and other.ready and not one.node_types.isdisjoint(other.node_types)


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
