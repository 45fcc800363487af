"""When an orbit is where, for Python's `Conic` and for the record that kernels have of one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from flybridge.core.geometry import Vec3
from flybridge.jit import compiled, compiled_as
from flybridge.jit.records import Record
from flybridge.sim.space.kepler import propagate, state_after

if TYPE_CHECKING:
    from flybridge.sim.space.conic import Conic


class ConicRow(Record):
    """The fields of a `Conic` with these names."""

    mu: float
    epoch: float
    position: Vec3
    velocity: Vec3
    semi_major_axis: float
    eccentricity: float
    periapsis: float
    mean_anomaly_at_epoch: float


class ConicTuple(NamedTuple):
    """The same, which a kernel can make, and Python reads sooner than a row."""

    mu: float
    epoch: float
    position: Vec3
    velocity: Vec3
    semi_major_axis: float
    eccentricity: float
    periapsis: float
    mean_anomaly_at_epoch: float


AnyConic: TypeAlias = "Conic | ConicRow | ConicTuple"


@compiled
def as_tuple(conic: AnyConic) -> ConicTuple:
    shape = conic.semi_major_axis, conic.eccentricity, conic.periapsis, conic.mean_anomaly_at_epoch
    return ConicTuple(conic.mu, conic.epoch, conic.position, conic.velocity, *shape)


def _moved(mu: float, position: Vec3, velocity: Vec3, duration: float) -> tuple[Vec3, Vec3]:
    return state_after(mu, position, velocity, duration)


compiled_as(_moved, propagate)


@compiled
def state_at(conic: AnyConic, ut: float) -> tuple[Vec3, Vec3]:
    if ut == conic.epoch:
        return conic.position, conic.velocity
    return _moved(conic.mu, conic.position, conic.velocity, ut - conic.epoch)


@compiled
def farthest(conic: AnyConic) -> float:
    """[m] from the centre. Infinite on an open orbit."""
    axis = conic.semi_major_axis
    return 2.0 * axis - conic.periapsis if axis > 0.0 else math.inf


@compiled
def mean_motion(conic: AnyConic) -> float:
    """[rad/s]"""
    return math.sqrt(conic.mu / abs(conic.semi_major_axis) ** 3.0)


@compiled
def period(conic: AnyConic) -> float:
    return math.tau / mean_motion(conic) if conic.semi_major_axis > 0.0 else math.inf


@compiled
def speed_at_radius(conic: AnyConic, radius: float) -> float:
    return math.sqrt(max(0.0, conic.mu * (2.0 / radius - 1.0 / conic.semi_major_axis)))


@compiled
def mean_anomaly_at(conic: AnyConic, ut: float) -> float:
    """From 0 to 2π on an ellipse; negative before the periapsis of an open orbit."""
    mean = conic.mean_anomaly_at_epoch + mean_motion(conic) * (ut - conic.epoch)
    return mean % math.tau if conic.semi_major_axis > 0.0 else mean


@compiled
def time_to_mean_anomaly(conic: AnyConic, mean: float, ut: float) -> float:
    """[s] to the next passage; negative if an open orbit has made its only one."""
    ahead = mean - mean_anomaly_at(conic, ut)
    return (ahead % math.tau if conic.semi_major_axis > 0.0 else ahead) / mean_motion(conic)


@compiled
def time_to_radius(conic: AnyConic, radius: float, ut: float, rising: bool) -> float:
    """[s] until it next rises, or falls, through `radius`. Infinite if it never does."""
    e, axis = conic.eccentricity, conic.semi_major_axis
    if not conic.periapsis < radius < farthest(conic) or e == 0.0:
        return math.inf
    cosine = (1.0 - radius / axis) / e
    if axis > 0.0:
        anomaly = math.acos(max(-1.0, min(1.0, cosine)))
        mean = anomaly - e * math.sin(anomaly)
    else:
        anomaly = math.acosh(max(1.0, cosine))
        mean = e * math.sinh(anomaly) - anomaly
    wait = time_to_mean_anomaly(conic, mean if rising else -mean, ut)
    return wait if wait >= 0.0 else math.inf
