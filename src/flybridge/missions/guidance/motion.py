"""A vessel's motion over the turning ground, from one call of Telemetry."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from flybridge.client import Telemetry
from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Y_AXIS, Quat, Vec3
from flybridge.maths import vec
from flybridge.missions.guidance.fix import MovingPoint


@dataclass(frozen=True, slots=True)
class Motion(MovingPoint):
    fixed_from_body: Quat
    nose_fixed: Vec3
    rate_fixed: Vec3  # [rad/s]
    # [m/s²] The part of the measured acceleration that gravity and the engines do not explain.
    air_acceleration_fixed: Vec3
    mass: float  # [kg]
    inertia: float  # [kg m²] in pitch or yaw, whichever is larger
    gravity: float  # [m/s²]
    altitude: float  # [m] above sea level
    dynamic_pressure: float  # [Pa]
    mach: float
    spin_sign: float = 1.0  # -1 if the ground moves west, which `rotational_speed` does not tell
    arm: float | None = None  # [m] from the centre of mass down to the lowest nozzle
    spool: float = 0.0  # [s] by which the thrust lags behind the throttle

    @property
    def retrograde_fixed(self) -> Vec3:
        return vec.scale(vec.unit(self.velocity_fixed), -1.0)


class Navigator:
    """Reads `Motion` from Telemetry: of whichever vessel is active, or else of `vessel`.

    A named vessel's first frame comes in the next step, and it is tracked until `close`.
    """

    def __init__(self, conn: Any, vessel: Any = None) -> None:
        self._telemetry = Telemetry(conn, vessel)

    def close(self) -> None:
        self._telemetry.close()

    def read(self) -> Motion:
        frame = self._telemetry.dynamics()
        if frame is None:
            raise InvalidOperationError(
                "The vessel could not be read, as happens just after it breaks up or is staged."
            )
        state = frame.state
        position, mass = state.position_world, 1e3 * state.mass_tonnes
        turned = math.atan2(position[2], position[0]) - math.radians(state.longitude_deg)
        fixed_from_world = vec.quat_about(Y_AXIS, turned)
        fixed_from_body = vec.compose(fixed_from_world, state.rotation_world)
        air_force = vec.rotate(fixed_from_world, state.external_force_residual_world_n)
        pitch, _, yaw = state.moi_native
        ground = vec.sub(state.orbital_velocity_world, state.surface_velocity_world)
        return Motion(
            ut=frame.ut,
            position_fixed=vec.rotate(fixed_from_world, position),
            velocity_fixed=vec.rotate(fixed_from_world, state.surface_velocity_world),
            fixed_from_body=fixed_from_body,
            nose_fixed=vec.rotate(fixed_from_body, Y_AXIS),
            rate_fixed=vec.rotate(fixed_from_body, state.angular_velocity_world),
            air_acceleration_fixed=vec.scale(air_force, 1 / mass),
            mass=mass,
            inertia=1e3 * max(pitch, yaw),
            gravity=vec.norm(state.gravity_world),
            altitude=state.altitude_asl_m,
            dynamic_pressure=state.dynamic_pressure_pa,
            mach=state.mach,
            arm=-min([-0.5, *frame.nozzles["lever"][:, 1].tolist()]),
            spin_sign=math.copysign(1.0, vec.dot(ground, vec.cross(position, Y_AXIS))),
            spool=_spool(frame.engines),
        )


def _spool(engines: Any) -> float:
    """[s] the engines' mean time constant, by their thrust."""
    if True not in (spools := engines["finite_response"] > 0).tolist():
        return 0.0
    thrusts, rates = engines["max_thrust_kn"], engines["acceleration_speed"].clip(min=1e-3)
    return float((thrusts / rates)[spools].sum() / max(thrusts.sum(), 1e-9))
