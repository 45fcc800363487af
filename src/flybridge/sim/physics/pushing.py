"""The forces from outside that wait for a vessel's next step, and their sum with the blasts."""

from __future__ import annotations

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.maths.vec import add, cross, rotate
from flybridge.sim.physics.exhaust import Blasts
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.moving_parts import point_body
from flybridge.sim.physics.ship import Ship

ELSEWHERE = -1  # in place of the index of a part that has left the vessel


class PushRow(Record):
    part_id: int
    part: int  # its index
    force_part: Vec3  # [N]
    position_part: Vec3  # [m]
    once: bool


class PushCount(Record):
    count: int
    running: bool  # `take_pushes` will be called with this queue when the next step opens


class PushQueue(Bundle):
    listed: PushCount
    rows: Rows[PushRow]


@compiled
def queue_push(
    queue: PushQueue, part_id: int, part: int, force_part: Vec3, position_part: Vec3, once: bool
) -> None:
    """There must be room."""
    row = queue.rows[queue.listed.count]
    row.part_id, row.part, row.once = part_id, part, once
    row.force_part, row.position_part = force_part, position_part
    queue.listed.count += 1


@compiled
def _add_push(ship: Ship, part: int, force_part: Vec3, point_part: Vec3) -> None:
    motion, pose = ship.motion, ship.part_masses[part]
    force = rotate(pose.body_from_part, force_part)
    point = point_body(pose, point_part)
    motion.push_force_body = add(motion.push_force_body, force)
    motion.push_moment_body = add(motion.push_moment_body, cross(point, force))


@kernel
def take_pushes(queue: PushQueue, blasts: Blasts, ship: Ship, fleet: Fleet) -> bool:
    """Gives whether there are none, or one is on a part that has left. That one stays queued."""
    motion, listed, strayed = ship.motion, queue.listed, False
    motion.push_force_body = motion.push_moment_body = ZERO
    count, listed.count, motion.blown = listed.count, 0, False
    for place in range(count):
        row = queue.rows[place]
        if row.part == ELSEWHERE:
            strayed = True
        else:
            _add_push(ship, row.part, row.force_part, row.position_part)
        if row.part == ELSEWHERE or not row.once:
            queue_push(queue, row.part_id, row.part, row.force_part, row.position_part, row.once)
    for place in range(blasts.listed.count if blasts.listed.ut == fleet.step.ut else 0):
        blast = blasts.rows[blasts.order[place]]
        for part in range(len(ship.colliders)):
            if ship.colliders[part].persistent_id == blast.persistent_id:
                _add_push(ship, part, blast.force_part, blast.point_part)
                motion.blown = blast.taken = True
    listed.running = count > 0 or motion.blown
    return strayed or not listed.running
