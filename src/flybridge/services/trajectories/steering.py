"""The target, and the two directions of the navball."""

from __future__ import annotations

import math
from dataclasses import dataclass

from flybridge.core.geometry import Vec3
from flybridge.host.port import HostVessel
from flybridge.ksp.bodies import Body
from flybridge.maths import vec
from flybridge.maths.places import vertical_at
from flybridge.services.trajectories.forces import airflow_at, forces_on, planned_nose
from flybridge.services.trajectories.plan import AttitudePlan
from flybridge.services.trajectories.predictions import PredictedImpact

FULL_CORRECTION = 20_000.0  # [m] of miss


@dataclass(frozen=True, slots=True)
class AimPoint:
    body_name: str
    latitude_deg: float
    longitude_deg: float
    altitude: float  # [m] above sea level

    @property
    def up_fixed(self) -> Vec3:
        return vertical_at(math.radians(self.latitude_deg), math.radians(self.longitude_deg))


def direction(
    vessel: HostVessel,
    body: Body,
    plan: AttitudePlan,
    target: AimPoint,
    impact: PredictedImpact | None,
) -> Vec3:
    """The nose that the profile wants, bent toward the target if there is an impact through air."""
    state, forces = vessel.blocks.state, forces_on(vessel, body, plan)
    airflow = airflow_at(forces.outset, state.position_world, state.velocity_world)
    planned, side = planned_nose(forces, state.position_world, airflow), forces.plane.side
    if impact is None or not impact.through_air or target.body_name != vessel.body_name:
        return planned
    aim_fixed = vec.scale(target.up_fixed, vec.norm(impact.position_fixed))
    miss = vec.rotate(state.world_from_fixed, vec.sub(aim_fixed, impact.position_fixed))
    onward = vec.unit(vec.cross(vec.rotate(state.world_from_fixed, aim_fixed), side))
    along, across = (
        vec.clamp(vec.dot(miss, axis) / FULL_CORRECTION, -1.0, 1.0) for axis in (onward, side)
    )
    above = vec.unit(vec.cross(side, airflow))
    lift = vec.add_scaled(vec.scale(above, along), side, across)
    # A body is lifted toward the side to which its leading end points.
    leading = math.copysign(1.0, vec.dot(planned, airflow))
    return vec.unit(vec.add_scaled(planned, lift, leading))
