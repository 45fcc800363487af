"""One vehicle in a world of its own, with no service in between: its start, and its Python."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from flybridge.core.geometry import Quat, Vec3
from flybridge.gym.site import Spot
from flybridge.gym.vehicle import Vehicle
from flybridge.host.port import StepActions
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.judging import footing
from flybridge.sim.modules.solar_panel import SolarPanel
from flybridge.sim.physics.actuation import actuate, forget_contacts
from flybridge.sim.physics.contact.ground import touch_ground
from flybridge.sim.physics.contact.solver import solve
from flybridge.sim.simulator import Simulator
from flybridge.sim.space.planet import Planet
from flybridge.sim.world.dispersion import Dispersion


class Start(NamedTuple):
    position: Vec3  # [m] of the base, in the site frame
    velocity: Vec3  # [m/s]
    site_from_body: Quat
    rate_body: Vec3  # [rad/s]
    dispersion: Dispersion | None


class Episode:
    """Restoring a checkpoint takes as long as a thousand steps. So a start only writes the first
    bytes back into the rows, unless Python has had a hand in the world, whose objects then differ.
    """

    def __init__(self, sim: Simulator, site: Spot, vehicle: Vehicle) -> None:
        self.sim, self._site, self._vehicle = sim, site, vehicle
        self._first_bytes: list[tuple[memoryview, bytes]] = []
        self._actions: StepActions | None = None
        self.calls: tuple[Action, ...] = ()  # in the order of `batch.CALLS`
        self._restore()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_first_bytes": [], "calls": (), "_actions": None}

    @property
    def broken(self) -> bool:
        return bool(self.sim.world.wreckage.blows)

    @property
    def needs_upkeep(self) -> bool:
        """For a lone vessel near the ground, opening a step only runs tasks and lights panels."""
        return bool(self.sim.world.tasks or self.sim.vessels[0].modules(SolarPanel))

    @property
    def toppled(self) -> bool:
        """Of a vehicle that rests on the ground."""
        blocks = self.sim.vessels[0].blocks
        return footing.is_toppled(blocks, footing.ways_up(blocks))

    def start(self, start: Start) -> None:
        if self.sim.world.tasks or not self._first_bytes:
            self._restore()
        for memory, first in self._first_bytes:
            memory[:] = first
        sim, vehicle = self.sim, self._vehicle
        if start.dispersion is not None:
            _array_of(sim.world.scatter)[:] = _array_of(start.dispersion.scatter())
        up, north, east = start.position
        centre = (up + sim.vessels[0].records.state.com_body[1] - vehicle.base_body, north, east)
        self._site.put(vehicle.persistent_id, centre, *start[1:4])
        self._take_events()

    def touch(self, near: int) -> None:
        self._first_bytes = []
        self.sim.world.touch(near)

    def keep_up(self) -> None:
        if self.sim.world.tasks:
            self._first_bytes = []
        self.sim.upkeep()
        self._take_events()

    def link(self) -> bool:
        """Bring `calls` up to date. Gives whether they were not."""
        if self.calls and self.sim.actions() is self._actions:
            return False
        own = self._actions = self.sim.actions()
        # With many worlds, going through each one's `press` costs more than it saves.
        forces = (Action(each, self.sim.world.fleet) for each in (actuate, touch_ground, solve))
        self.calls = own.collect, *forces, own.advance, own.open, own.measure
        return True

    def _take_events(self) -> None:
        if self.sim.events:
            if any(event.kind != "vessel.situation" for event in self.sim.events):
                self._first_bytes = []
            self.sim.events.clear()

    def _restore(self) -> None:
        self.sim.restore(self._vehicle.checkpoint)
        self.sim.events.clear()
        world = self.sim.world
        forget_contacts(world.vessels[0].ship)  # or else every start would, in Python
        members = world.step, world.upkeep, world.vessels[0].ship
        arrays = [array for member in members for array in _arrays_in(member) if array.size]
        memories = [array.reshape(-1).view(np.uint8).data for array in arrays]
        self._first_bytes = [(memory, bytes(memory)) for memory in memories]


def _array_of(record: Any) -> Any:
    return record.base


def _arrays_in(member: Any) -> Iterator[Any]:
    if not isinstance(member, Bundle):
        yield _array_of(member) if isinstance(member, Record) else member
    elif not isinstance(member, Planet):
        for inner in member.__getstate__().values():
            yield from _arrays_in(inner)
