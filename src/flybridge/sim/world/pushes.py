"""Forces on parts from outside: those that a client applies, and the blasts of exhaust."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from flybridge.core.geometry import Vec3
from flybridge.jit.actions import Action
from flybridge.sim.physics.exhaust import blow, new_blasts
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.pushing import (
    ELSEWHERE,
    PushCount,
    PushQueue,
    PushRow,
    queue_push,
    take_pushes,
)
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel
    from flybridge.sim.world.world import World

_NO_PART = -1


@dataclass(slots=True, eq=False)
class Push:
    part_id: int
    force_part: Vec3  # [N]
    position_part: Vec3  # [m]
    once: bool = False  # for one step only


class Pushes(WorldTask):
    """The pushes on one vessel. Each follows its part to another vessel, and ends with it."""

    def __init__(self, vessel: SimVessel) -> None:
        self._vessel = vessel

    @cached_property
    def queue(self) -> PushQueue:
        """A kernel may add to it while it is `running` and has room."""
        return PushQueue(listed=PushCount.new(), rows=PushRow.rows(1))

    def add(self, push: Push) -> None:
        if self.queue.listed.count == len(self.queue.rows):
            held, self.queue.listed.running = self._take_out(), False
            self.queue = PushQueue(listed=PushCount.new(), rows=PushRow.rows(2 * len(held)))
            for each in held:
                self._put(each)
        self._put(push)
        self.queue.listed.running = True
        self._vessel.world.start(self)

    def action(self, fleet: Fleet) -> Action:
        vessel, queue = self._vessel, self.queue
        for row in queue.rows[: queue.listed.count]:
            part = vessel.world.parts.get(row.part_id)
            row.part = part.index if part and part.vessel is vessel else ELSEWHERE
        return Action(take_pushes, queue, vessel.world.blasts, vessel.ship, fleet)

    def run(self, dt: float) -> bool:
        world = self._vessel.world
        for push in self._take_out():
            if (part := world.parts.get(push.part_id)) and part.vessel is self._vessel:
                self._put(push)
            elif part:
                part.vessel.push(push)
        return self.queue.listed.running and bool(world.vessels)

    def _put(self, push: Push) -> None:
        """`action` finds its part before the next turn."""
        force, position = push.force_part, push.position_part
        queue_push(self.queue, push.part_id, ELSEWHERE, force, position, push.once)

    def _take_out(self) -> list[Push]:
        listed = self.queue.listed
        rows, listed.count = self.queue.rows[: listed.count], 0
        return [Push(row.part_id, row.force_part, row.position_part, row.once) for row in rows]

    def keep_blasts(self) -> None:
        """The vessel is about to split. Blasts that it has yet to take will follow their parts."""
        vessel, blasts = self._vessel, self._vessel.world.blasts
        if not vessel.records.motion.blown or blasts.listed.ut != vessel.world.ut:
            return
        ids = {part.persistent_id: part.id for part in vessel.parts}
        for row in blasts.order[: blasts.listed.count]:
            if not (blast := blasts.rows[row]).taken and blast.persistent_id in ids:
                part_id, blast.persistent_id = ids[blast.persistent_id], _NO_PART
                vessel.push(Push(part_id, blast.force_part, blast.point_part, once=True))


def exhaust_chore(world: World, fleet: Fleet) -> Action | None:
    room = sum(len(vessel.blocks.nozzles) for vessel in world.vessels) if world.crowded else 0
    if room > len(world.blasts.rows):
        world.blasts = new_blasts(room)
    return Action(blow, world.blasts, fleet, then=lambda _: _begin_blasts(world)) if room else None


def _begin_blasts(world: World) -> None:
    blasts = world.blasts
    for row in blasts.order[: blasts.listed.count]:
        vessel = world.vessels[blasts.rows[row].ship]
        vessel.records.motion.blown = True
        world.start(vessel.pushes)
