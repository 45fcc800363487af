"""Parts that break on the ground, the sea or another vessel or burn up, and what tears off them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from flybridge.maths.vec import norm
from flybridge.sim.modules.deployable import Deployable
from flybridge.sim.modules.leg import LegModule
from flybridge.sim.modules.parachute import Parachute
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

GROUND, SEA = "the ground", "the sea"
SKIN_HEAT, INNER_HEAT = "the heat limit of its skin", "the heat limit of its inside"


@dataclass(frozen=True, slots=True)
class Crash:
    """A blow that destroyed a part."""

    ut: float  # [s]
    vessel_pid: int
    vessel_name: str
    part_name: str
    part_title: str
    what: str  # that it hit, as the end of a sentence
    speed: float  # [m/s] toward it; of a part that burnt up, through the air
    limit: float = 0.0  # [K] that a part passed which burnt up

    def __str__(self) -> str:
        if self.limit:
            passed = f"passing {self.what}, {self.limit:,.0f} K,"
            return f"{self.part_title} burnt up, {passed} at {self.speed:,.0f} m/s"
        return f"{self.part_title} hit {self.what} at {self.speed:,.1f} m/s"


class Wreckage(WorldTask):
    """The parts that break in the step that is open. They go when it has been taken."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.blows: dict[SimPart, tuple[str, float]] = {}

    def run(self, dt: float) -> bool:
        blows, self.blows = self.blows, {}
        for part, (what, speed) in blows.items():
            if part.id in self._world.parts:
                note_impact(self._world, part, what, speed)
        self._world.destroy(blows)
        return False

    def add_contacts(self, fleet: Fleet) -> None:
        vessels, contacts = self._world.vessels, fleet.contacts[: fleet.step.contact_count]
        broken = np.flatnonzero(contacts["first_breaks"] | contacts["second_breaks"]).tolist()
        for contact in sorted((contacts[i] for i in broken), key=lambda c: c.gap / c.speed):
            part = vessels[contact.first].parts[contact.first_part]
            if contact.second_part < 0:
                self._add(part, GROUND, contact.speed)
                continue
            other = vessels[contact.second].parts[contact.second_part]
            if contact.first_breaks:
                self._add(part, _named(other), contact.speed)
            if contact.second_breaks:
                self._add(other, _named(part), contact.speed)

    def add_splashes(self) -> None:
        for vessel in self._world.vessels:
            speeds = vessel.ship.colliders["splash_speed"]
            for index in np.flatnonzero(speeds).tolist():
                self._add(vessel.parts[index], SEA, float(speeds[index]))
            speeds[:] = 0.0

    def add_burns(self) -> None:
        """The game keeps no account of the heat of a vessel that is not loaded."""
        for vessel in self._world.vessels:
            state, heats = vessel.records.state, vessel.ship.heats
            if not (vessel.loaded and state.heat_share > 1.0):
                continue
            for what, key in ((SKIN_HEAT, "skin"), (INNER_HEAT, "inner")):
                for index in np.flatnonzero(heats[key] > heats[f"{key}_limit"]).tolist():
                    self._add(vessel.parts[index], what, norm(state.surface_velocity_world))

    def _add(self, part: SimPart, what: str, speed: float) -> None:
        self.blows.setdefault(part, (what, speed))
        self._world.start(self)


def note_impact(world: World, part: SimPart, what: str, speed: float) -> None:
    vessel, name, title = part.vessel, part.spec.name, part.spec.definition.title
    heat = part.heat.row
    limit = {SKIN_HEAT: heat.skin_limit, INNER_HEAT: heat.inner_limit}.get(what, 0.0)
    crash = Crash(world.ut, vessel.persistent_id, vessel.name, name, title, what, speed, limit)
    world.impacts.append(crash)
    if what in (GROUND, SEA):
        for chute in vessel.modules(Parachute):
            if reason := chute.why_waiting():
                world.warn(f"The {chute.part.info.title} of {vessel.name} stayed in: {reason}.")
    kind = "part.overheat" if limit else "part.splashdown" if what == SEA else "part.crash"
    world.post(kind, vessel, name, speed, part=part.persistent_id)


def note_tears(world: World) -> None:
    """Of canopies, panels, radiators, antennas and wheels. Their parts stay."""
    for vessel in world.vessels:
        frail: list[Parachute | Deployable | LegModule] = [*vessel.modules(Parachute)]
        for module in frail + vessel.modules(Deployable) + vessel.modules(LegModule):
            if sentence := module.tear():
                world.post("part.tear", vessel, sentence, part=module.part.persistent_id)


def _named(part: SimPart) -> str:
    return f"the {part.spec.definition.title} of {part.vessel.name}"
