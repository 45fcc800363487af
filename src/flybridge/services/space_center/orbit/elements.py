"""The members of Orbit that need nothing but its conic."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from flybridge.core.errors import ArgumentRangeError
from flybridge.core.geometry import Vec3
from flybridge.maths.vec import norm
from flybridge.rpc.declare import internal, member
from flybridge.services.space_center.checks import finite
from flybridge.services.space_center.game.game import Game
from flybridge.sim.space.conic import Conic


@dataclass(frozen=True)
class OrbitElements(ABC):
    game: Game

    @property
    @internal
    @abstractmethod
    def conic(self) -> Conic: ...

    @property
    @internal
    def now(self) -> float:
        """The time that "current" values are for: an orbit that begins later shows its start."""
        return max(self.game.sim.ut, self.conic.epoch)

    @internal
    def state_at(self, ut: float) -> tuple[Vec3, Vec3]:
        finite(ut=ut)
        return self.conic.state_at(ut)

    def _apsis_altitudes(self) -> tuple[float, float]:
        conic = self.conic
        radius = self.game.system.bodies[conic.body].radius
        return conic.apoapsis - radius, conic.periapsis - radius

    @property
    def apoapsis(self) -> float:
        """From the body's centre, in m. Negative on an open orbit."""
        return self.conic.apoapsis

    @property
    def periapsis(self) -> float:
        """From the body's centre, in m."""
        return self.conic.periapsis

    @property
    def apoapsis_altitude(self) -> float:
        """Above sea level, in m."""
        return self._apsis_altitudes()[0]

    @property
    def periapsis_altitude(self) -> float:
        """Above sea level, in m."""
        return self._apsis_altitudes()[1]

    @property
    def semi_major_axis(self) -> float:
        """In m. Negative on an open orbit."""
        return self.conic.semi_major_axis

    @property
    def semi_minor_axis(self) -> float:
        """In m; NaN on an open orbit."""
        squared = 1.0 - self.eccentricity * self.eccentricity
        return self.semi_major_axis * math.sqrt(squared) if squared >= 0.0 else math.nan

    @property
    def semi_latus_rectum(self) -> float:
        """In m."""
        conic = self.conic
        return conic.periapsis * (1.0 + conic.eccentricity)

    @property
    def eccentricity(self) -> float:
        """0 for a circle, over 1 for a hyperbola."""
        return self.conic.eccentricity

    @property
    def inclination(self) -> float:
        """From 0 to π."""
        return self.conic.inclination

    @property
    def longitude_of_ascending_node(self) -> float:
        """From the reference direction; 0 for an equatorial orbit."""
        return self.conic.longitude_of_ascending_node

    @property
    def argument_of_periapsis(self) -> float:
        """From the ascending node."""
        return self.conic.argument_of_periapsis

    @property
    def epoch(self) -> float:
        """The time of `mean_anomaly_at_epoch`. For a vessel it is the present."""
        return self.conic.epoch

    @property
    def mean_anomaly_at_epoch(self) -> float:
        """The mean anomaly at `epoch`."""
        return self.mean_anomaly_at_ut(self.epoch)

    @property
    def period(self) -> float:
        """In s. Infinite on an open orbit."""
        return self.conic.period

    @property
    def mean_motion(self) -> float:
        """In rad/s."""
        return self.conic.mean_motion

    @property
    def specific_energy(self) -> float:
        """In J/kg. Negative on a closed orbit."""
        conic = self.conic
        return -0.5 * conic.mu / conic.semi_major_axis

    @property
    @member(deprecated="Use Orbit.SpecificEnergy.")
    def orbital_energy(self) -> float:
        """The same as `specific_energy`."""
        return self.specific_energy

    @property
    def specific_angular_momentum(self) -> float:
        """In m²/s."""
        return math.sqrt(self.conic.mu * self.semi_latus_rectum)

    @property
    def radius(self) -> float:
        """The present distance from the body's centre, in m."""
        return self.radius_at(self.now)

    @property
    def altitude(self) -> float:
        """The present height above sea level, in m."""
        return self.radius - self.game.system.bodies[self.conic.body].radius

    @property
    def speed(self) -> float:
        """The present speed, in m/s."""
        return self.speed_at(self.now)

    @property
    @member(deprecated="Use Orbit.Speed.")
    def orbital_speed(self) -> float:
        """The same as `speed`."""
        return self.speed

    @property
    def mean_anomaly(self) -> float:
        """From 0 to 2π; on an open orbit, negative before the periapsis."""
        return self.mean_anomaly_at_ut(self.now)

    @property
    def eccentric_anomaly(self) -> float:
        """From 0 to 2π; on an open orbit, the hyperbolic anomaly."""
        return self.eccentric_anomaly_at_ut(self.now)

    @property
    def true_anomaly(self) -> float:
        """From -π to π."""
        return self.true_anomaly_at_ut(self.now)

    @property
    def time_to_apoapsis(self) -> float:
        """In s. Infinite on an open orbit."""
        conic = self.conic
        return conic.time_to_mean_anomaly(math.pi, self.now) if conic.closed else math.inf

    @property
    def time_to_periapsis(self) -> float:
        """In s. Negative once an open orbit has passed it."""
        return self.conic.time_to_mean_anomaly(0.0, self.now)

    def radius_at(self, ut: float) -> float:
        """The distance from the body's centre at that time, in m."""
        # Rounding must not take it beyond an apsis.
        farthest = self.apoapsis if self.eccentricity < 1.0 else math.inf
        return min(max(norm(self.state_at(ut)[0]), self.periapsis), farthest)

    def radius_at_true_anomaly(self, true_anomaly: float) -> float:
        """The distance from the body's centre there, in m."""
        finite(true_anomaly=true_anomaly)
        return self.conic.radius_at_true_anomaly(true_anomaly)

    def speed_at(self, ut: float) -> float:
        """The speed at that time, in m/s."""
        return norm(self.state_at(ut)[1])

    @member(deprecated="Use Orbit.SpeedAt.")
    def orbital_speed_at(self, ut: float) -> float:
        """The same as `speed_at`."""
        return self.speed_at(ut)

    def speed_at_radius(self, radius: float) -> float:
        """The speed that the orbit's energy gives at that radius, in m/s."""
        if not radius > 0.0:
            raise ArgumentRangeError(f"radius must be positive, not {radius}.")
        return self.conic.speed_at_radius(radius)

    def speed_at_true_anomaly(self, true_anomaly: float) -> float:
        """The speed there, in m/s."""
        return self.speed_at_radius(self.radius_at_true_anomaly(true_anomaly))

    def mean_anomaly_at_ut(self, ut: float) -> float:
        """The mean anomaly at that time."""
        return self.conic.mean_anomaly_at(ut)

    def eccentric_anomaly_at_ut(self, ut: float) -> float:
        """The eccentric anomaly at that time."""
        finite(ut=ut)
        return self.conic.eccentric_anomaly_at(ut)

    def true_anomaly_at_ut(self, ut: float) -> float:
        """The true anomaly at that time."""
        return self.conic.true_anomaly_toward(self.state_at(ut)[0])

    def true_anomaly_at_radius(self, radius: float) -> float:
        """Where it rises through that radius, from 0 to π; the nearer apsis if it never does."""
        return self.conic.true_anomaly_at_radius(radius)

    def ut_at_true_anomaly(self, true_anomaly: float) -> float:
        """When it next passes there. An open orbit passes once, which may be in the past."""
        finite(true_anomaly=true_anomaly)
        conic, now = self.conic, self.now
        mean = conic.mean_anomaly_at_true_anomaly(true_anomaly)
        return now + conic.time_to_mean_anomaly(mean, now)
