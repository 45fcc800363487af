"""The simulator's side of `host/structures.py`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from flybridge.core.geometry import ZERO, Quat, Vec3
from flybridge.host.port import HostVessel
from flybridge.host.structures import Ground, PlacedPart, Structures, Touch
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Ints
from flybridge.ksp.bodies import stock_body
from flybridge.ksp.physics import VesselRanges
from flybridge.ksp.vessel import VesselDescription
from flybridge.maths.places import east_of, vertical_at
from flybridge.maths.vec import (
    add,
    add_scaled,
    apply,
    compose,
    cross,
    inverse,
    quat_from_axes,
    rotate,
    scale,
    sub,
    transpose,
    unrotate,
)
from flybridge.sim.modules.engine import EngineModule
from flybridge.sim.modules.hinge import Hinge
from flybridge.sim.modules.separation import Clamp
from flybridge.sim.modules.servo import Servo
from flybridge.sim.physics.contact.solver import SLOP
from flybridge.sim.physics.fleet import ContactRow, Fleet
from flybridge.sim.physics.motion import pin
from flybridge.sim.space.planet import ground_velocity
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world import placing
from flybridge.sim.world.ranges import apply_ranges

if TYPE_CHECKING:
    from flybridge.sim.simulator import Simulator


class SimStructures(Structures):
    def __init__(self, sim: Simulator) -> None:
        self._sim = sim

    def parts(self, vessel: HostVessel) -> list[PlacedPart]:
        own = _own(vessel)
        swinging = {part for servo in own.modules(Servo) for part in servo.arm()}
        return [
            PlacedPart(
                info=part.info,
                spec=part.live_spec(),
                position_body=part.position_body,
                body_from_part=part.body_from_part,
                corners_body=part.corners_body(),
                mass=part.mass,
                hinge=_hinge(part),
                swings=part in swinging,
            )
            for part in own.parts
        ]

    def root_pose(self, vessel: HostVessel) -> tuple[Vec3, Quat]:
        own = _own(vessel)
        rotation = compose(own.records.state.world_from_body, own.root.body_from_part)
        return own.point_world(own.root.position_body), rotation

    def live_root_body(self, vessel: HostVessel) -> Floats:
        return cast(Floats, _own(vessel).ship.part_masses["origin_body"][0])

    def owner(self, flight_id: int) -> SimVessel | None:
        part = self._part(flight_id)
        return part.vessel if part else None

    def hinge(self, flight_id: int) -> Hinge | None:
        part = self._part(flight_id)
        return _hinge(part) if part else None

    def touches(self, vessel: HostVessel) -> list[Touch]:
        own = _own(vessel)
        world, dt = own.world, own.world.step.dt
        forces: dict[tuple[SimPart, SimPart], Vec3] = {}
        for contact in _closed_contacts(own):
            first = world.vessels[contact.first].parts[contact.first_part]
            second = world.vessels[contact.second].parts[contact.second_part]
            impulse = apply(transpose(contact.directions), contact.impulses)
            for pair, sign in (((first, second), 1.0), ((second, first), -1.0)):
                if pair[0].vessel is own:
                    forces[pair] = add_scaled(forces.get(pair, ZERO), impulse, sign / dt)
        return [
            Touch(part.info, other.info, other.vessel.persistent_id, force)
            for (part, other), force in forces.items()
        ]

    def touch_checks(self, vessel: HostVessel) -> tuple[Action, ...]:
        own, world = _own(vessel), self._sim.world
        if own not in world.vessels:
            return ()
        pairs = {(c.first, c.first_part, c.second, c.second_part) for c in _closed_contacts(own)}
        known = KnownTouches(pairs=np.array([(*p, 0) for p in pairs], np.int64).reshape(-1, 5))
        return (Action(touches_differ, world.build_fleet(), known, world.vessels.index(own)),)

    def terrain_altitude(self, ground: Ground) -> float:
        up_fixed = vertical_at(ground.latitude, ground.longitude)
        return self._sim.terrain(ground.body).altitude(up_fixed)

    def erect(
        self, craft: VesselDescription, ground: Ground, heading: float, lift: float = 0.0
    ) -> SimVessel:
        up = vertical_at(ground.latitude, ground.longitude)
        east = east_of(up)
        ahead = add_scaled(scale(cross(east, up), math.cos(heading)), east, math.sin(heading))
        fixed_from_editor = quat_from_axes(ahead, up, cross(ahead, up))
        world, body = self._sim.world, stock_body(ground.body).index
        vessel = placing.erect(world, craft, body, up, fixed_from_editor, lift)
        apply_ranges(world)
        world.refresh()
        return vessel

    def anchor(self, vessel: HostVessel, anchored: bool) -> None:
        self._sim.hold(_own(vessel), anchored)

    def anchored(self, vessel: HostVessel) -> bool:
        return _own(vessel).anchored

    def hold(self, vessel: HostVessel, root_world: Vec3, world_from_root: Quat) -> None:
        own = _own(vessel)
        placing.unclamp(own)
        self._sim.refresh()
        state, root = own.records.state, own.root
        attitude = compose(world_from_root, inverse(root.body_from_part))
        position = add(root_world, rotate(attitude, sub(state.com_body, root.position_body)))
        velocity = ground_velocity(own.ship.planet, position)
        rate = unrotate(attitude, state.planet_rate_world)
        self._sim.place(own, None, position, velocity, attitude, rate)
        # Unlike an anchor, a hold does not make it landed.
        own.records.motion.held = True
        pin(own.ship)
        self._sim.refresh()

    def release(self, vessel: HostVessel) -> None:
        own = _own(vessel)
        own.fasten()
        # Or one that is packed would hang where it was held.
        motion = own.records.motion
        motion.pinned &= motion.held or motion.landed or motion.splashed

    def remove(self, vessel: HostVessel) -> None:
        self._sim.remove(_own(vessel))

    def fly(self, vessel: HostVessel) -> None:
        self._sim.switch_to(_own(vessel))

    def ranges(self, vessel: HostVessel) -> VesselRanges:
        return _own(vessel).ranges

    def set_ranges(self, vessel: HostVessel, ranges: VesselRanges | None) -> None:
        own = _own(vessel)
        own.given_ranges = ranges
        apply_ranges(own.world)

    def set_exhaust(self, vessel: HostVessel, pushes: bool | None) -> int:
        changed = 0
        for engine in _own(vessel).modules(EngineModule):
            wanted = engine.spec.flag("exhaustDamage", True) if pushes is None else pushes
            changed += engine.exhaust_pushes != wanted
            engine.exhaust_pushes = wanted
        return changed

    def reset(self) -> None:
        for vessel in self._sim.vessels:
            self.set_exhaust(vessel, None)
            vessel.given_ranges = None
            if vessel.records.motion.held and not (vessel.anchored or vessel.modules(Clamp)):
                self.release(vessel)

    def _part(self, flight_id: int) -> SimPart | None:
        return next((p for p in self._sim.world.parts.values() if p.flight_id == flight_id), None)


class KnownTouches(Bundle):
    pairs: Ints  # (pair, 5) the first vessel and part, the second, and room to tick it off


@kernel
def touches_differ(fleet: Fleet, known: KnownTouches, vessel: int) -> bool:
    pairs, found = known.pairs, 0
    for at in range(len(pairs)):
        pairs[at, 4] = 0
    for contact in fleet.contacts[: fleet.step.contact_count]:
        if _is_touch(contact, vessel):
            key = contact.first, contact.first_part, contact.second, contact.second_part
            for at in range(len(pairs)):
                if key == (pairs[at, 0], pairs[at, 1], pairs[at, 2], pairs[at, 3]):
                    found, pairs[at, 4] = found + 1 - pairs[at, 4], 1
                    break
            else:
                return True
    return found < len(pairs)


@compiled
def _is_touch(contact: ContactRow, vessel: int) -> bool:
    """Between that vessel of the fleet and another."""
    if contact.second_part < 0 or (contact.first != vessel and contact.second != vessel):
        return False
    return contact.impulses[0] > 0.0 or contact.gap < SLOP


def _closed_contacts(vessel: SimVessel) -> list[ContactRow]:
    world, fleet = vessel.world, vessel.world.fleet
    if fleet is None or not world.crowded or vessel not in world.vessels:
        return []
    index, contacts = world.vessels.index(vessel), fleet.contacts[: fleet.step.contact_count]
    return [contact for contact in contacts if _is_touch(contact, index)]


def _own(vessel: HostVessel) -> SimVessel:
    return cast(SimVessel, vessel)


def _hinge(part: SimPart) -> Hinge | None:
    return part.module(Hinge)
