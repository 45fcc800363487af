"""The push of an engine's exhaust on other vessels.

As in the game, each nozzle's whole thrust acts on the first part within 10 m along its axis. It is
looked for only while vessels are near enough to touch, and a vessel's own parts are not pushed.
Parts may move or stage between the two kernels, so a blast is kept in the frame of its part.
"""

from __future__ import annotations

import math

import numpy as np

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.effectors import Nozzle
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Ints, Record, Rows
from flybridge.maths.vec import (
    add,
    add_scaled,
    apply,
    clamp,
    compose,
    cross,
    dot,
    inverse,
    matrix_from_quat,
    rotate,
    scale,
    sub,
    unrotate,
)
from flybridge.sim.physics.contact.distance import ray_entry
from flybridge.sim.physics.fleet import Fleet, are_within, ship_at
from flybridge.sim.physics.ship import Ship

EXHAUST_REACH = 10.0  # [m]


class Blast(Record):
    """Where one nozzle's jet strikes."""

    distance: float  # [m] from the nozzle
    ship: int  # these four are of the vessel that is struck, as it was then
    part: int
    point_body: Vec3  # [m]
    force_body: Vec3  # [N]
    persistent_id: int  # the part's
    point_part: Vec3
    force_part: Vec3
    taken: bool


class BlastCount(Record):
    ut: float = math.nan  # [s] of the step that they are for
    count: int


class Blasts(Bundle):
    listed: BlastCount
    rows: Rows[Blast]  # with room for every nozzle
    order: Ints  # in which they are summed: by the vessel that blows, and then the nearest first


@compiled
def _in_reach(ship: Ship, other: Ship) -> bool:
    if other.motion.packed or other.motion.hollow:
        return False
    return are_within(ship, other, EXHAUST_REACH)


@compiled
def _follow_jet(blast: Blast, ship: Ship, nozzle: Nozzle, other: Ship) -> bool:
    """Note where it meets `other`, if that is nearer than what the blast has."""
    one, two = ship.blocks.state, other.blocks.state
    turn = compose(inverse(two.world_from_body), one.world_from_body)
    apart = unrotate(two.world_from_body, sub(one.position_world, two.position_world))
    origin = sub(add(two.com_body, apart), rotate(turn, one.com_body))
    axes, nearer = matrix_from_quat(turn), False
    start, jet = add(apply(axes, nozzle.position_body), origin), apply(axes, nozzle.exhaust_body)
    for part in range(len(other.colliders)):
        collider = other.colliders[part]
        centre = sub(collider.centre_body, start)
        aside = add_scaled(centre, jet, -clamp(dot(centre, jet), 0.0, EXHAUST_REACH))
        if dot(aside, aside) < collider.reach**2:
            distance = ray_entry(collider, start, jet, blast.distance)
            if distance < blast.distance and distance <= EXHAUST_REACH:
                blast.distance, blast.part, nearer = distance, part, True
                blast.point_body = add_scaled(start, jet, distance)
                thrust = ship.blocks.engines[nozzle.engine].thrust * nozzle.share
                blast.force_body = scale(jet, thrust)
    return nearer


@compiled
def _list_blasts(blasts: Blasts, fleet: Fleet, index: int) -> None:
    ship, first = ship_at(fleet, index), blasts.listed.count
    for nozzle in ship.blocks.nozzles:
        burns = ship.blocks.engines[nozzle.engine].thrust > 0.0
        if not (burns and ship.engine_work[nozzle.engine].exhaust_pushes):
            continue
        place = row = blasts.listed.count
        blast = blasts.rows[row]
        blast.distance = math.inf
        for other in range(len(fleet.addresses)):
            target = ship_at(fleet, other)
            tried = other != index and _in_reach(ship, target)
            if tried and _follow_jet(blast, ship, nozzle, target):
                blast.ship = other
        if blast.distance == math.inf:
            continue
        while place > first and blasts.rows[blasts.order[place - 1]].distance > blast.distance:
            blasts.order[place], place = blasts.order[place - 1], place - 1
        blasts.order[place], blasts.listed.count = row, row + 1


@kernel
def blow(blasts: Blasts, fleet: Fleet) -> bool:
    """List the blasts of the step that opens, with the thrust of the one before.

    Gives whether one strikes a vessel that does not take them yet.
    """
    blasts.listed.ut, blasts.listed.count, begins = fleet.step.ut, 0, False
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        if not ship.motion.packed and ship.blocks.state.engine_force_body != ZERO:
            _list_blasts(blasts, fleet, index)
    for place in range(blasts.listed.count):
        blast = blasts.rows[blasts.order[place]]
        ship = ship_at(fleet, blast.ship)
        pose, collider = ship.part_masses[blast.part], ship.colliders[blast.part]
        blast.persistent_id, blast.taken = collider.persistent_id, False
        blast.point_part = unrotate(pose.body_from_part, sub(blast.point_body, pose.origin_body))
        blast.force_part = unrotate(pose.body_from_part, blast.force_body)
        # A hinge that carries the part has to work against it.
        impulse = scale(blast.force_body, fleet.step.dt)
        collider.impulse_body = add(collider.impulse_body, impulse)
        collider.moment_body = add(collider.moment_body, cross(blast.point_body, impulse))
        begins |= not ship.motion.blown
    return begins


def new_blasts(room: int) -> Blasts:
    return Blasts(listed=BlastCount.new(), rows=Blast.rows(room), order=np.zeros(room, np.int64))
