"""The orbits of bodies and of vessels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flybridge.services.space_center.orbit.orbit import Orbit
from flybridge.sim.space.conic import Conic, apsides
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.services.space_center.bodies.body import CelestialBody
    from flybridge.services.space_center.vessel.vessel import Vessel


@dataclass(frozen=True)
class BodyOrbit(Orbit):
    index: int

    @property
    def conic(self) -> Conic:
        return self.game.system.orbits[self.index]

    @property
    def owner(self) -> CelestialBody:
        return self.game.bodies[self.index]

    def next_conic(self) -> None:
        return None


@dataclass(frozen=True)
class VesselOrbit(Orbit):
    pid: int

    @property
    def conic(self) -> Conic:
        return self.game.conic(self.game.vessel(self.pid))

    @property
    def flown_by(self) -> SimVessel:
        return self.game.vessel(self.pid)

    @property
    def now(self) -> float:
        return self.game.sim.ut

    @property
    def owner(self) -> Vessel:
        return self.game.handle(self.game.vessel(self.pid))

    def _apsis_altitudes(self) -> tuple[float, float]:
        """With no conic made, since most launch scripts stream these."""
        vessel = self.game.vessel(self.pid)
        body, state = vessel.body, vessel.blocks.state
        highest, lowest = apsides(body.mu, state.position_world, state.velocity_world)
        return highest - body.radius, lowest - body.radius
