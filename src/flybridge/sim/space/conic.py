"""One Kepler orbit about one body, with its elements and anomalies.

The elements are the usual ones once y and z are exchanged: the reference plane is x-z, and a
prograde orbit turns from x toward z. An equatorial orbit has its ascending node at x.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Self

from flybridge.core.geometry import X_AXIS, Vec3
from flybridge.jit import compiled
from flybridge.ksp.bodies import Elements
from flybridge.maths.exact import hypot
from flybridge.maths.places import east_of
from flybridge.maths.vec import add_scaled, cross, dot, norm, scale, unit
from flybridge.sim.space import timing
from flybridge.sim.space.kepler import state_after


@dataclass(frozen=True, slots=True)
class Conic:
    body: int  # index of the body that it goes round
    mu: float  # [m³/s²]
    epoch: float  # [s]
    position: Vec3  # [m] at the epoch, in that body's world frame
    velocity: Vec3  # [m/s]
    semi_major_axis: float  # [m] negative on an open orbit
    eccentricity: float
    periapsis: float  # [m] from the centre
    inclination: float  # [rad]
    longitude_of_ascending_node: float  # [rad]
    argument_of_periapsis: float  # [rad]
    mean_anomaly_at_epoch: float  # [rad]

    @classmethod
    def from_state(cls, body: int, mu: float, position: Vec3, velocity: Vec3, ut: float) -> Self:
        axis, e, lowest, radius, climb, normal, momentum, true = _shape(mu, position, velocity)
        normal = unit(normal if momentum else cross(east_of(unit(position)), position))
        tilt = math.hypot(normal[0], normal[2])
        node = (-normal[2] / tilt, 0.0, normal[0] / tilt) if tilt > 1e-14 else X_AXIS
        from_node = math.atan2(dot(position, cross(node, normal)), dot(position, node))
        mean = _mean_anomaly(mu, axis, e, radius, climb, true)
        angles = (
            math.atan2(tilt, normal[1]),
            math.atan2(node[2], node[0]) % math.tau,
            (from_node - true) % math.tau,
        )
        return cls(body, mu, ut, position, velocity, axis, e, lowest, *angles, mean)

    @classmethod
    def from_elements(cls, body: int, mu: float, elements: Elements) -> Self:
        """The eccentricity is under 1 with a positive axis, or over 1 with a negative one."""
        axis, e = float(elements.semi_major_axis), float(elements.eccentricity)
        angles = (
            elements.inclination,
            elements.longitude_of_ascending_node,
            elements.argument_of_periapsis,
        )
        toward, ahead = _plane(*angles)
        lowest, mean = axis * (1.0 - e), elements.mean_anomaly_at_epoch
        position, velocity = state_after(
            mu,
            scale(toward, lowest),
            scale(ahead, math.sqrt(mu * (1.0 + e) / lowest)),
            mean * math.sqrt(abs(axis) ** 3 / mu),
        )
        epoch = float(elements.epoch)
        return cls(body, mu, epoch, position, velocity, axis, e, lowest, *angles, mean)

    @property
    def closed(self) -> bool:
        return self.semi_major_axis > 0.0

    @property
    def apoapsis(self) -> float:
        """[m] from the centre. Negative on an open orbit, as in the game."""
        return 2.0 * self.semi_major_axis - self.periapsis

    state_at = timing.state_at
    mean_anomaly_at = timing.mean_anomaly_at
    time_to_mean_anomaly = timing.time_to_mean_anomaly
    time_to_radius = timing.time_to_radius
    speed_at_radius = timing.speed_at_radius

    @property
    def mean_motion(self) -> float:
        return timing.mean_motion(self)

    @property
    def period(self) -> float:
        return timing.period(self)

    @property
    def plane(self) -> tuple[Vec3, Vec3]:
        """Unit vectors toward the periapsis, and along the motion there."""
        return _plane(
            self.inclination, self.longitude_of_ascending_node, self.argument_of_periapsis
        )

    @property
    def normal(self) -> Vec3:
        """The navball's: north for a prograde equatorial orbit."""
        toward, ahead = self.plane
        return cross(ahead, toward)

    def write_to(self, row: timing.ConicRow) -> None:
        for name in row.declared:
            setattr(row, name, getattr(self, name))

    def true_anomaly_toward(self, direction: Vec3) -> float:
        toward, ahead = self.plane
        return math.atan2(dot(direction, ahead), dot(direction, toward))

    def eccentric_anomaly_at(self, ut: float) -> float:
        """With the range of the mean anomaly; the hyperbolic anomaly on an open orbit."""
        sine = dot(*self.state_at(ut)) / math.sqrt(self.mu * abs(self.semi_major_axis))
        mean = self.mean_anomaly_at(ut)
        return mean + sine if self.closed else sine - mean

    def radius_at_true_anomaly(self, true: float) -> float:
        """Infinite in the directions that an open orbit never reaches."""
        share = 1.0 + self.eccentricity * math.cos(true)
        return self.periapsis * (1.0 + self.eccentricity) / share if share > 0.0 else math.inf

    def true_anomaly_at_radius(self, radius: float) -> float:
        """On the way up, from 0 to π. A radius that is never reached gives the nearest apsis."""
        e = self.eccentricity
        if radius <= self.periapsis or e == 0.0:
            return 0.0
        return math.acos(max(-1.0, min(1.0, (self.periapsis * (1.0 + e) / radius - 1.0) / e)))

    def mean_anomaly_at_true_anomaly(self, true: float) -> float:
        """Infinite in the directions that an open orbit never reaches."""
        e = self.eccentricity
        sine = math.sqrt(abs(1.0 - e * e)) * math.sin(true)
        if self.closed:
            eccentric = math.atan2(sine, e + math.cos(true))
            return eccentric - e * math.sin(eccentric)
        share = 1.0 + e * math.cos(true)
        if share <= 0.0:
            return math.copysign(math.inf, sine)
        return e * sine / share - math.asinh(sine / share)


def apsides(mu: float, position: Vec3, velocity: Vec3) -> tuple[float, float]:
    """The `Conic`'s apoapsis and periapsis, in a third of the time of making it."""
    axis, _, lowest = _shape(mu, position, velocity)[:3]
    return 2.0 * axis - lowest, lowest


@compiled
def conic_through(mu: float, position: Vec3, velocity: Vec3, ut: float) -> timing.ConicTuple:
    """`Conic.from_state`, for kernels."""
    axis, e, lowest, radius, climb, _normal, _momentum, true = _shape(mu, position, velocity)
    mean = _mean_anomaly(mu, axis, e, radius, climb, true)
    return timing.ConicTuple(mu, ut, position, velocity, axis, e, lowest, mean)


@compiled
def _mean_anomaly(
    mu: float, axis: float, e: float, radius: float, climb: float, true: float
) -> float:
    # The true anomaly says nothing of a plunge, and the radius nothing of a circle.
    sine = climb / math.sqrt(mu * abs(axis))
    if axis < 0.0:
        return sine - math.asinh(sine / e)
    if e > 0.5:
        return math.atan2(sine, 1.0 - radius / axis) - sine
    eccentric = math.atan2(math.sqrt(1.0 - e * e) * math.sin(true), e + math.cos(true))
    return eccentric - e * math.sin(eccentric)


@compiled
def _shape(
    mu: float, position: Vec3, velocity: Vec3
) -> tuple[float, float, float, float, float, Vec3, float, float]:
    """The axis, eccentricity and periapsis, and then what the other elements are made from."""
    radius, climb = norm(position), dot(position, velocity)
    # An exact parabola has no axis; the next orbit up behaves the same.
    axis = 1.0 / ((2.0 / radius - dot(velocity, velocity) / mu) or -1e-16 / radius)
    normal = cross(velocity, position)
    momentum = norm(normal)
    latus = momentum * momentum / mu
    e_cos, e_sin = latus / radius - 1.0, momentum * climb / (mu * radius)
    e, true = hypot(e_cos, e_sin, 0.0), math.atan2(e_sin, e_cos)
    return axis, e, latus / (1.0 + e), radius, climb, normal, momentum, true


def _plane(inclination: float, node_longitude: float, argument: float) -> tuple[Vec3, Vec3]:
    node = (math.cos(node_longitude), 0.0, math.sin(node_longitude))
    level = math.cos(inclination)
    beyond = (-node[2] * level, math.sin(inclination), node[0] * level)
    cosine, sine = math.cos(argument), math.sin(argument)
    return (
        add_scaled(scale(node, cosine), beyond, sine),
        add_scaled(scale(node, -sine), beyond, cosine),
    )
