"""The members of Trajectories."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from flybridge.core.errors import ArgumentError, Code, InvalidOperationError
from flybridge.host.ids import parse_id
from flybridge.host.port import HostVessel
from flybridge.ksp.physics import STANDARD_GRAVITY
from flybridge.maths import vec
from flybridge.rpc.declare import Scene, Waiting, service
from flybridge.runtime.plugin import Context
from flybridge.services.trajectories.plan import NODE_HEIGHTS, Burn, PlannedBurn
from flybridge.services.trajectories.predictions import PredictedImpact, Predictions
from flybridge.services.trajectories.steering import AimPoint, direction

MOD_VERSION = "2.4.5.4"
_LARGEST = 1e12  # of any figure of a burn


@service("Trajectories", scenes=[Scene.FLIGHT])
class Trajectories:
    """Where a vessel comes down, through the air and on the turning ground.

    The first read waits for the first prediction; later ones give the latest at once. Vectors are
    in the main body's non-rotating reference frame.
    """

    def __init__(self, context: Context) -> None:
        self._host = context.host
        self._predictions = context.shared = Predictions(context)
        self._targets: dict[int, AimPoint] = {}  # by persistentId

    def available(self) -> bool:
        """True: the predictor is built in."""
        return True

    def ping(self) -> str:
        """Answers "pong"."""
        return "pong"

    @property
    def diagnostics(self) -> str:
        """A line on the state of the service."""
        return "resolved, every member present"

    @property
    def mod_version(self) -> str:
        """The version of the mod whose interface this is."""
        return MOD_VERSION

    @property
    def api_version(self) -> str:
        """The same, without its last part."""
        return MOD_VERSION.rpartition(".")[0]

    def has_impact(self) -> Waiting[bool]:
        """Whether the active vessel's path ends on the ground or the sea."""
        return (yield from self._predictions.impact(self._host.active)) is not None

    def get_impact_geo(self) -> Waiting[list[float]]:
        """Latitude and longitude [deg], and the surface's altitude [m]. Raises with no impact."""
        return (yield from self._certain_impact()).geo

    def get_impact_position(self) -> Waiting[list[float]]:
        """[m] where the point that will be hit is now. Raises with no impact."""
        impact = yield from self._certain_impact()
        return list(vec.rotate(self._active().blocks.state.world_from_fixed, impact.position_fixed))

    def get_time_till_impact(self) -> Waiting[float]:
        """[s]; -1 with no impact."""
        impact = yield from self._predictions.impact(self._host.active)
        return max(0.0, impact.ut - self._host.ut) if impact else -1.0

    def get_end_time(self) -> Waiting[float]:
        """The impact's UT [s]; -1 with no impact."""
        impact = yield from self._predictions.impact(self._host.active)
        return impact.ut if impact else -1.0

    def get_impact_velocity(self) -> Waiting[list[float]]:
        """[m/s] inertial, not over the ground; empty with no impact."""
        impact = yield from self._predictions.impact(self._host.active)
        return list(impact.velocity_world) if impact else []

    def vessel_id_v1(self) -> str:
        """The active vessel's persistentId; empty without one."""
        return str(self._host.active.persistent_id) if self._host.active else ""

    def impact_geo_for_v1(self, persistent_id: str) -> Waiting[list[float]]:
        """`get_impact_geo` for any vessel, but empty with no impact."""
        return (yield from self.impact_for_v1(persistent_id))[:3]

    def impact_for_v1(self, persistent_id: str) -> Waiting[list[float]]:
        """6 values of one prediction for any vessel; empty with no impact.

        Latitude and longitude [deg], the surface's altitude [m], the impact's UT [s], its speed
        over the ground [m/s], and the UT [s] of the state that was predicted from.
        """
        impact = yield from self._predictions.impact(self._find(persistent_id))
        return [*impact.geo, impact.ut, impact.ground_speed, impact.predicted_at] if impact else []

    def plan_burn_v1(
        self,
        persistent_id: str,
        ut: float,
        duration: float,
        thrust: float,
        isp: float,
        direction: list[float],
    ) -> None:
        """Include a burn of `thrust` [N] and `isp` [s] in that vessel's predictions.

        `direction` is east, north, up; an empty one is against the motion over the ground. The burn
        ends early if the propellant does.
        """
        if not (abs(ut) < _LARGEST and all(1e-9 < x < _LARGEST for x in (duration, thrust, isp))):
            raise ArgumentError("ut must be finite, and duration, thrust and isp positive")
        local = None
        if direction:
            if len(direction) != 3 or not 1e-9 < math.hypot(*direction) < _LARGEST:
                raise ArgumentError("direction must be empty, or 3 finite values, not all 0")
            local = vec.unit((direction[0], direction[1], direction[2]))
        self._set_burn(
            persistent_id, Burn(ut, ut + duration, thrust, thrust / (isp * STANDARD_GRAVITY), local)
        )

    def clear_burn_v1(self, persistent_id: str) -> None:
        """Predict that vessel's fall with no thrust again."""
        self._set_burn(persistent_id, None)

    def set_descent_profile_for_v1(
        self, persistent_id: str, angles_degrees: list[float], modes: list[bool], grades: list[bool]
    ) -> None:
        """`set_descent_profile` for any vessel."""
        self._set_profile(self._find(persistent_id), angles_degrees, modes, grades)

    def update_trajectory(self) -> None:
        """Ask for a new prediction. It comes on a later step."""
        if self._host.active:
            self._predictions.ask_again(self._host.active)

    def invalidate_aerodynamic_model_v1(self) -> bool:
        """True. There is no cached model: each prediction sees the vessel as it is."""
        return True

    @property
    def always_update(self) -> bool:
        """Predict again and again, not only at `update_trajectory`. True after each load."""
        return self._predictions.always_update

    @always_update.setter
    def always_update(self, value: bool) -> None:
        self._predictions.always_update = value

    def has_target(self) -> bool:
        """Whether the active vessel has a target."""
        return self._target() is not None

    def set_target(self, latitude: float, longitude: float, altitude: float) -> None:
        """Degrees, and metres above sea level, on the main body. A NaN altitude is the ground's."""
        if not (math.isfinite(latitude) and math.isfinite(longitude)) or math.isinf(altitude):
            raise ArgumentError("latitude and longitude must be finite, and altitude finite or NaN")
        vessel = self._active()
        target = AimPoint(vessel.body_name, latitude, longitude, altitude)
        if math.isnan(altitude):
            ground = self._host.surface_altitude(vessel.body_name, target.up_fixed)
            target = replace(target, altitude=ground)
        self._targets[vessel.persistent_id] = target

    def clear_target(self) -> None:
        """Remove the target."""
        if self._host.active:
            self._targets.pop(self._host.active.persistent_id, None)

    def get_target(self) -> list[float]:
        """Latitude and longitude [deg] and altitude [m]; empty without a target."""
        target = self._target()
        return [target.latitude_deg, target.longitude_deg, target.altitude] if target else []

    def get_planned_direction(self) -> list[float]:
        """Where the descent profile wants the nose now; empty without a target."""
        return self._direction(None)

    def get_corrected_direction(self) -> Waiting[list[float]]:
        """That direction, bent so that lift moves the impact toward the target."""
        if self._target() is None:
            return []
        return self._direction((yield from self._predictions.impact(self._host.active)))

    def get_descent_profile_angles(self) -> list[float]:
        """[deg] from nose first, at entry, high altitude, low altitude and final approach."""
        return [node.angle_deg for node in self._nodes()]

    def get_descent_profile_modes(self) -> list[bool]:
        """For each node: true for an angle of attack, false for one from the horizon."""
        return [node.from_airflow for node in self._nodes()]

    def get_descent_profile_grades(self) -> list[bool]:
        """For each node: true for retrograde."""
        return [node.retrograde for node in self._nodes()]

    def set_descent_profile(
        self, angles_degrees: list[float], modes: list[bool], grades: list[bool]
    ) -> None:
        """Four values each. A grade that disagrees with its angle mirrors it: 10 becomes 170."""
        self._set_profile(self._active(), angles_degrees, modes, grades)

    def reset_descent_profile(self, aoa_degrees: float) -> None:
        """One angle of attack for all four nodes: 0 is nose first, and 180 tail first."""
        self._set_profile(self._active(), [aoa_degrees] * 4, [True] * 4, [None] * 4)

    @property
    def retrograde_entry(self) -> bool:
        """Whether every node is retrograde. Writing resets the profile, to 180 or to 0."""
        return set(self.get_descent_profile_grades()) == {True}

    @retrograde_entry.setter
    def retrograde_entry(self, value: bool) -> None:
        self.reset_descent_profile(180.0 * value)

    @property
    def prograde_entry(self) -> bool:
        """Whether every node is prograde. Writing resets the profile, to 0 or to 180."""
        return set(self.get_descent_profile_grades()) == {False}

    @prograde_entry.setter
    def prograde_entry(self, value: bool) -> None:
        self.retrograde_entry = not value

    def _active(self) -> HostVessel:
        if self._host.active is None:
            raise InvalidOperationError("Trajectories: there is no active vessel")
        return self._host.active

    def _find(self, persistent_id: str) -> HostVessel:
        vessel = self._host.find(parse_id(persistent_id))
        if vessel is None:
            message = f"no vessel has the persistentId {persistent_id}"
            raise InvalidOperationError(message, Code.UNSUPPORTED_MODE)
        return vessel

    def _certain_impact(self) -> Waiting[PredictedImpact]:
        impact = yield from self._predictions.impact(self._host.active)
        if impact is None:
            raise InvalidOperationError("Trajectories: no impact prediction")
        return impact

    def _target(self) -> AimPoint | None:
        return self._targets.get(self._host.active.persistent_id) if self._host.active else None

    def _direction(self, impact: PredictedImpact | None) -> list[float]:
        vessel, target = self._host.active, self._target()
        if vessel is None or target is None:
            return []
        body, plan = self._host.body(vessel.body_name), self._predictions.plan(vessel)
        return list(direction(vessel, body, plan, target, impact))

    def _nodes(self) -> Sequence[PlannedBurn]:
        return self._predictions.plan(self._host.active).nodes if self._host.active else ()

    def _set_profile(
        self,
        vessel: HostVessel,
        angles: Sequence[float],
        modes: Sequence[bool],
        grades: Sequence[bool | None],
    ) -> None:
        if {len(angles), len(modes), len(grades)} != {len(NODE_HEIGHTS)}:
            raise ArgumentError("angles, modes and grades must each hold exactly 4 values")
        if not all(map(math.isfinite, angles)):
            raise ArgumentError("an angle must be finite")
        nodes = tuple(map(PlannedBurn.of, angles, modes, grades))
        self._predictions.set_plan(vessel, replace(self._predictions.plan(vessel), nodes=nodes))

    def _set_burn(self, persistent_id: str, burn: Burn | None) -> None:
        vessel = self._find(persistent_id)
        self._predictions.set_plan(vessel, replace(self._predictions.plan(vessel), burn=burn))
