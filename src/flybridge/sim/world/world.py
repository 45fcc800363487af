"""Everything that a checkpoint holds: the vessels, the time, and what is under way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from flybridge.core.events import Event
from flybridge.host.events import host_event
from flybridge.host.port import Changes, GameScene
from flybridge.host.state import Situation
from flybridge.ksp.crew import FOUNDERS, Roster
from flybridge.ksp.parts.catalog import Resource
from flybridge.ksp.physics import TIME_STEP
from flybridge.sim.modules.base import Cut
from flybridge.sim.physics.actuation import (
    NEAR_VESSEL,
    OVERHEATED,
    TEARING,
    actuate,
    forget_contacts,
)
from flybridge.sim.physics.contact.touching import (
    BROKEN,
    OVERFULL,
    SPLASHED,
    UNTOUCHED,
    Touching,
    expect,
    new_touching,
    touch,
)
from flybridge.sim.physics.exhaust import new_blasts
from flybridge.sim.physics.fleet import (
    REMEMBERED_CONTACTS,
    Cheats,
    Fleet,
    Remembered,
    Step,
    Upkeep,
    build_fleet,
)
from flybridge.sim.physics.picking import NO_FLIGHT, NO_VESSEL, pick
from flybridge.sim.physics.sensing import sense
from flybridge.sim.space.system import System
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world import splitting
from flybridge.sim.world.crashes import Crash, Wreckage, note_tears
from flybridge.sim.world.dispersion import Dispersion
from flybridge.sim.world.ids import Ids
from flybridge.sim.world.stepping import Stepping
from flybridge.sim.world.tasks import WorldTask
from flybridge.sim.world.warp import Warp


class World:
    # Python reads slots three times as fast as the attributes of an object that has been pickled.
    __slots__ = (
        "_fleet", "_touching", "blasts", "by_id", "changes", "cheats", "crowded", "delay",
        "dry_mass_factor", "events", "focus", "full_sas", "game_mode", "game_ranges", "ids",
        "impacts", "opening", "parts", "remembered", "resources", "roster", "scatter", "scene",
        "step", "stepping", "system", "tasks", "upkeep", "vessels", "warnings", "warp", "wreckage",
    )  # fmt: skip

    stepping: Stepping | None  # None while it is out of date
    _touching: Touching | None

    def __init__(
        self, system: System, dispersion: Dispersion, delay: int, game_ranges: bool, ut: float
    ) -> None:
        self.system, self.delay, self.game_ranges = system, delay, game_ranges
        self.dry_mass_factor, self.scatter = dispersion.dry_mass, dispersion.scatter()
        self.step = Step.new(ut=ut, dt=TIME_STEP, delay=delay)
        self.cheats = Cheats.new()
        self.remembered = Remembered.rows(REMEMBERED_CONTACTS)
        self.scene = GameScene.SPACECENTER
        self.game_mode = "SANDBOX"  # as its save names it. Each flies as a sandbox
        self.full_sas = False  # the game's setting "All SAS Modes on all probes"
        self.ids = Ids()
        self.resources: Mapping[str, Resource] = {}
        self.roster: Roster = {kerbal.name: kerbal for kerbal in FOUNDERS}
        self.vessels: list[SimVessel] = []
        self.by_id: dict[int, SimVessel] = {}
        self.parts: dict[int, SimPart] = {}
        self.focus: SimVessel | None = None  # the active vessel, or the one that last was
        self.warp = Warp(self)
        self.tasks: dict[WorldTask, None] = {}
        self.upkeep = Upkeep.new()
        self.opening = False  # a step is being opened, so no client reads the forces yet
        self.crowded = False  # two vessels are within reach of each other
        self.blasts = new_blasts(0)
        self.wreckage = Wreckage(self)
        self.impacts: list[Crash] = []
        self.warnings: list[str] = []
        self.events: list[Event] = []
        self.changes = Changes()
        self.fleet = None

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        names = sorted(set(self.__slots__) - {"_fleet", "_touching", "stepping"})
        anew = {"changes": Changes(), "events": [], "fleet": None}
        return None, {name: getattr(self, name) for name in names} | anew

    @property
    def fleet(self) -> Fleet | None:
        """Set it to None when it is out of date."""
        return self._fleet

    @fleet.setter
    def fleet(self, fleet: Fleet | None) -> None:
        self._fleet, self._touching = fleet, None
        self.outdate_actions()

    def outdate_actions(self) -> None:
        self.stepping, self.changes.pending = None, True

    @property
    def ut(self) -> float:
        return self.step.ut

    @property
    def active(self) -> SimVessel | None:
        return self.focus if self.scene is GameScene.FLIGHT else None

    @property
    def active_index(self) -> int:
        """In the fleet, as `picking` takes it."""
        if self.scene is not GameScene.FLIGHT:
            return NO_FLIGHT
        return NO_VESSEL if self.focus is None else self.vessels.index(self.focus)

    def build_fleet(self) -> Fleet | None:
        """The fleet; None if there is no vessel."""
        if self.fleet is None and self.vessels:
            self.fleet = self.fleet_of(self.vessels, self.step)
        return self.fleet

    def touching(self, fleet: Fleet) -> Touching:
        """Of its present fleet."""
        self._touching = self._touching or new_touching(fleet)
        return self._touching

    def fleet_of(self, vessels: Sequence[SimVessel], step: Step, least_room: int = 0) -> Fleet:
        ships = [vessel.ship for vessel in vessels]
        return build_fleet(ships, step, self.cheats, self.scatter, self.remembered, least_room)

    def pick(self, test: int) -> list[SimVessel]:
        """The vessels that may pass one of the tests of `picking`."""
        if (fleet := self.build_fleet()) is None:
            return []
        return self.picked(fleet, pick(fleet, self.system.heavens, test, self.active_index))

    def picked(self, fleet: Fleet, count: int) -> list[SimVessel]:
        return [self.vessels[index] for index in fleet.picked[:count].tolist()] if count else []

    def measure(self) -> None:
        """Fill each vessel's state anew, within the step."""
        if (fleet := self.build_fleet()) is not None:
            self.step.again = True
            sense(fleet)
            self.step.again = False

    def refresh(self) -> None:
        """Work out states and forces anew under the last commands, so that a change reads back."""
        self.measure()
        if self.fleet is not None and not self.opening:
            self.step.again = True
            self.wreckage.blows.clear()
            self.touch(actuate(self.fleet))
            sense(self.fleet)
            self.step.again = False
        self.announce_situations()

    def touch(self, near: int) -> None:
        """The rest of `actuate`, for the vessels that are near something or too hot."""
        if self.crowded != bool(near & NEAR_VESSEL):
            self.crowded = not self.crowded
            self.outdate_actions()
        if (fleet := self._fleet) is None:
            return
        touching = self.touching(fleet)
        if near & TEARING:
            near -= TEARING
            note_tears(self)
        if near & OVERHEATED:
            near -= OVERHEATED
            self.wreckage.add_burns()
        if near:
            expect(touching, near)
            self.finish_pressing(fleet, touch(touching, near))

    def finish_pressing(self, fleet: Fleet, left: int) -> None:
        """Do what `press` has left to Python."""
        if left & UNTOUCHED:
            self.touch(left - UNTOUCHED)
        if left & SPLASHED:
            self.wreckage.add_splashes()
        if left & OVERFULL:
            self._touch_with_more_room(2 * len(fleet.contacts))
        if left & BROKEN:
            self.wreckage.add_contacts(fleet)

    def _touch_with_more_room(self, room: int) -> None:
        """The list of contacts is full, and may have lost some: make it again from the start."""
        fleet = self.fleet = self.fleet_of(self.vessels, self.step, room)
        for vessel in self.vessels:
            if not vessel.ship.motion.pinned:
                forget_contacts(vessel.ship)
        again, self.step.again = self.step.again, True
        self.wreckage.blows.clear()
        near = actuate(fleet)
        self.step.again = again
        self.touch(near)

    def announce_situations(self) -> None:
        for vessel in self.vessels:
            old, new = vessel.situation, vessel.records.state.situation
            vessel.situation = new
            if old and old != new:
                detail = f"{Situation(old).name} -> {Situation(new).name}"
                self.post("vessel.situation", vessel, detail, float(new))

    def post(self, kind: str, vessel: SimVessel | None, *details: Any, **ids: Any) -> None:
        """The arguments are those of `host_event`."""
        self.events.append(host_event(kind, vessel, *details, **ids))

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def start(self, task: WorldTask) -> None:
        self.tasks[task], self.upkeep.busy = None, True

    def add(self, vessel: SimVessel) -> None:
        self.vessels.append(vessel)
        self.by_id[vessel.persistent_id] = vessel
        self.fleet = None
        self.mark_crew(vessel, "Assigned")
        self.post("vessel.create", vessel, vessel.name)

    def mark_crew(self, vessel: SimVessel, state: str) -> None:
        for name in self.roster.keys() & vessel.crew:
            self.roster[name] = replace(self.roster[name], state=state)

    def remove(self, vessel: SimVessel) -> None:
        """Take a vessel away, with the parts that are still its own."""
        self.vessels.remove(vessel)
        del self.by_id[vessel.persistent_id]
        for part in vessel.parts:
            if part.vessel is vessel:
                self.parts.pop(part.id, None)
        vessel.loaded, self.fleet = False, None
        if self.focus is vessel:
            self.focus = None
        self.post("vessel.destroy", vessel, vessel.name)

    def split(
        self, vessel: SimVessel, cuts: Sequence[Cut], kind: str = "vessel.decouple"
    ) -> list[SimVessel]:
        return splitting.split(vessel, cuts, kind)

    def destroy(self, parts: Iterable[SimPart]) -> None:
        splitting.destroy(self, parts)
