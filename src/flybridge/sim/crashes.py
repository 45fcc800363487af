"""Parts that break on the ground, the sea or another vessel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from flybridge.sim.part import SimPart
from flybridge.sim.physics.fleet import Fleet

if TYPE_CHECKING:
    from flybridge.sim.world import World

GROUND, SEA = "the ground", "the sea"


@dataclass(frozen=True, slots=True)
class Impact:
    """A blow that destroyed a part."""

    ut: float  # [s]
    vessel_pid: int
    vessel_name: str
    part_name: str
    part_title: str
    what: str  # that it hit, as the end of a sentence
    speed: float  # [m/s] toward it


class Wreckage:
    """The parts that broke in this step. They go when the next one opens."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.parts: list[SimPart] = []

    def run(self, dt: float) -> bool:
        self._world.destroy(self.parts)
        return False


def note_breakage(world: World, fleet: Fleet) -> None:
    contacts = fleet.contacts[: fleet.step.contact_count]
    broken = np.flatnonzero(contacts["first_breaks"] | contacts["second_breaks"])
    for contact in sorted((contacts[i] for i in broken.tolist()), key=lambda c: c.gap / c.speed):
        part = world.vessels[contact.first].parts[contact.first_part]
        if contact.second_part < 0:
            note_impact(world, part, GROUND, contact.speed)
            continue
        other = world.vessels[contact.second].parts[contact.second_part]
        if contact.first_breaks:
            note_impact(world, part, _named(other), contact.speed)
        if contact.second_breaks:
            note_impact(world, other, _named(part), contact.speed)


def note_splashes(world: World) -> None:
    for vessel in world.vessels:
        speeds = vessel.ship.colliders["splash_speed"]
        for index in np.flatnonzero(speeds).tolist():
            note_impact(world, vessel.parts[index], SEA, float(speeds[index]))
        speeds[:] = 0.0


def note_impact(world: World, part: SimPart, what: str, speed: float) -> None:
    wreckage = next((task for task in world.tasks if isinstance(task, Wreckage)), Wreckage(world))
    if part in wreckage.parts:
        return
    wreckage.parts.append(part)
    world.start(wreckage)
    vessel, name, title = part.vessel, part.spec.name, part.spec.definition.title
    world.impacts.append(
        Impact(world.ut, vessel.persistent_id, vessel.name, name, title, what, speed)
    )
    kind = "part.splashdown" if what == SEA else "part.crash"
    world.post(kind, vessel, name, speed, part=part.persistent_id)


def _named(part: SimPart) -> str:
    return f"the {part.spec.definition.title} of {part.vessel.name}"
