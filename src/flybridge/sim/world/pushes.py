"""Forces on parts from outside: those that a client applies, and the blasts of exhaust."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit.actions import Action
from flybridge.sim.physics.exhaust import add_push, blow, new_blasts, take_blasts
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel
    from flybridge.sim.world.world import World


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
        self.active: list[Push] = []

    def action(self, fleet: Fleet) -> Action | None:
        vessel = self._vessel
        return (
            None
            if self.active
            else Action(take_blasts, vessel.world.blasts, vessel.ship, fleet, True)
        )

    def run(self, dt: float) -> bool:
        vessel, world, motion = self._vessel, self._vessel.world, self._vessel.records.motion
        pushes, self.active[:] = list(self.active), []
        motion.push_force_body = motion.push_moment_body = ZERO
        for push in pushes:
            part = world.parts.get(push.part_id)
            if part is not None and part.vessel is not vessel:
                part.vessel.push(push)
            elif part is not None:
                add_push(vessel.ship, part.index, push.force_part, push.position_part)
                if not push.once:
                    self.active.append(push)
        if motion.blown and (fleet := world.build_fleet()) is not None:
            return not take_blasts(world.blasts, vessel.ship, fleet, False) or bool(pushes)
        return bool(pushes)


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
