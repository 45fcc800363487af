"""How a vessel is going to be flown: its attitude on the way down, and perhaps one burn."""

from __future__ import annotations

from dataclasses import dataclass

from flybridge.core.geometry import Vec3
from flybridge.maths.vec import clamp

# The share of the atmosphere's depth at which each node holds: entry, high, low, final approach.
NODE_HEIGHTS = (1.0, 0.5, 0.25, 0.05)


@dataclass(frozen=True, slots=True)
class PlannedBurn:
    angle_deg: float  # from nose first; positive lifts the nose
    from_airflow: bool = True  # or else from the horizon

    @classmethod
    def of(
        cls, angle_deg: float, from_airflow: bool, retrograde: bool | None = None
    ) -> PlannedBurn:
        """A grade that disagrees with the angle mirrors it."""
        angle = clamp(angle_deg, -180.0, 180.0)
        if retrograde is not None and retrograde != (abs(angle) > 90.0):
            angle = (-180.0 if angle < 0.0 else 180.0) - angle
        return cls(angle, from_airflow)

    @property
    def retrograde(self) -> bool:
        return abs(self.angle_deg) > 90.0


@dataclass(frozen=True, slots=True)
class Burn:
    start: float  # [s] UT
    end: float
    thrust: float  # [N]
    mass_flow: float  # [kg/s]
    direction_local: Vec3 | None  # east, north, up; None is against the motion over the ground


@dataclass(frozen=True, slots=True)
class AttitudePlan:
    nodes: tuple[PlannedBurn, ...] = (PlannedBurn(180.0),) * len(NODE_HEIGHTS)
    burn: Burn | None = None
