"""The members of Tower."""

from __future__ import annotations

import math

from flybridge.core.errors import ArgumentError, Code, InvalidOperationError, required
from flybridge.host.port import HostVessel
from flybridge.host.structures import HostHinge
from flybridge.maths.vec import add, compose, rotate
from flybridge.rpc.declare import Scene, service
from flybridge.services.shared.handles import FrameHandle, PartHandle, VesselHandle
from flybridge.services.tower import readings
from flybridge.services.tower.facts import HINGE_MODULE, in_physics, vessel_by_id
from flybridge.services.tower.hold import Hold, checked_pose
from flybridge.services.tower.lock import LockWatcher, unwatched_status
from flybridge.services.tower.works import WorksMembers


@service("Tower", scenes=[Scene.FLIGHT])
class Tower(WorksMembers):
    """Tools for a catch tower's hinges, and for setting up a catch.

    The arms are moved through SpaceCenter's RoboticHinge. The V2 procedures take a persistentId.
    """

    def ping(self) -> str:
        """Answers "pong"."""
        return "pong"

    def place_v1(
        self,
        vessel: VesselHandle | None,
        position: list[float],
        rotation: list[float],
        reference_frame: FrameHandle | None,
        hold_seconds: float,
    ) -> bool:
        """Move the vessel so that its root part has that pose, and hold it over the turning ground.

        The hold lasts from 0.1 to 120 s of game time, and takes over from any other.
        """
        found = required(vessel, "vessel").host_vessel()
        return self._place(found, position, rotation, reference_frame, hold_seconds)

    def place_v2(
        self,
        persistent_id: str,
        position: list[float],
        rotation: list[float],
        reference_frame: FrameHandle | None,
        hold_seconds: float,
    ) -> bool:
        """PlaceV1 by id."""
        found = vessel_by_id(self._host, persistent_id)
        return self._place(found, position, rotation, reference_frame, hold_seconds)

    def release_v1(self) -> None:
        """End the hold, if there is one."""
        self._works.release()

    @property
    def holding(self) -> bool:
        """Whether a vessel is being held."""
        return self._works.hold is not None

    def is_anchored(self, vessel: VesselHandle | None) -> bool:
        """Whether the vessel is a tower, in physics and fixed to the ground."""
        return self._works.is_anchored(required(vessel, "vessel").host_vessel())

    def is_anchored_v2(self, persistent_id: str) -> bool:
        """IsAnchored by id."""
        return self._works.is_anchored(vessel_by_id(self._host, persistent_id))

    def exhaust_damage_v1(self, vessel: VesselHandle | None, enabled: bool) -> int:
        """Say whether the vessel's exhaust pushes others, until its next load.

        Gives the number of engines that this changed.
        """
        return self._structures.set_exhaust(required(vessel, "vessel").host_vessel(), enabled)

    def exhaust_damage_v2(self, persistent_id: str, enabled: bool) -> int:
        """ExhaustDamageV1 by id."""
        return self._structures.set_exhaust(vessel_by_id(self._host, persistent_id), enabled)

    def hinge_drive_v1(self, part: PartHandle | None) -> list[float]:
        """16 values on a hinge's drive, in kN m, per cent and degrees.

        0 spring and 1 damper (both NaN), 2 torque cap, 3 motor output, 4 torque limit, 5 motor
        size, 6 damping, 7 the drive's angle, 8 target, 9 commanded speed, 10 and 11 the limits,
        12 it has power, 13 the motor is engaged, 14 locked, 15 the angle.
        """
        return readings.drive_values(self._hinge(_flight_id(part), None))

    def joints_v1(self, part: PartHandle | None) -> list[str]:
        """A row for each joint on the part, its cells joined by "|".

        Owner, connected, type, role, linear motion, angular motion, breaking force and torque.
        """
        info = required(part, "part").info()
        vessel = self._structures.owner(info.flight_id)
        if vessel is None or not in_physics(vessel):
            return []
        return readings.joint_rows(self._works, vessel, info)

    def hinge_lock_at_rest_v1(
        self, part: PartHandle | None, max_rate_deg_s: float, timeout_s: float
    ) -> list[float]:
        """Lock the hinge at its first step that is no faster than that. Gives the status."""
        required(part, "part")
        for name, value in (("max_rate_deg_s", max_rate_deg_s), ("timeout_s", timeout_s)):
            if not 0.0 < value < math.inf:
                raise ArgumentError(f"{name} must be finite and > 0")
        flight_id = _flight_id(part)
        hinge, vessel = self._hinge(flight_id), self._structures.owner(flight_id)
        if vessel is None or not in_physics(vessel):
            raise InvalidOperationError("the vessel is unloaded or packed", Code.NOT_LOADED)
        watcher = self._works.watchers[flight_id] = LockWatcher(
            self._works.context, self._structures, flight_id, hinge, max_rate_deg_s, timeout_s
        )
        return watcher.status()

    def hinge_lock_status_v1(self, part: PartHandle | None) -> list[float]:
        """The status of the hinge's watcher: the layout hinge_lock_at_rest_v1."""
        watcher = self._works.watchers.get(flight_id := _flight_id(part))
        return watcher.status() if watcher else unwatched_status(self._hinge(flight_id))

    def hinge_lock_cancel_v1(self, part: PartHandle | None) -> list[float]:
        """End an armed watcher, and give the status. A locked hinge stays locked."""
        if watcher := self._works.watchers.get(_flight_id(part)):
            watcher.cancel()
        return self.hinge_lock_status_v1(part)

    def _hinge(self, flight_id: int, code: Code | None = Code.NOT_FOUND) -> HostHinge:
        hinge = self._structures.hinge(flight_id)
        if hinge is None:
            raise InvalidOperationError(f"no {HINGE_MODULE} on this part", code)
        return hinge

    def _place(
        self,
        vessel: HostVessel,
        position: list[float],
        rotation: list[float],
        reference_frame: FrameHandle | None,
        seconds: float,
    ) -> bool:
        frame = required(reference_frame, "referenceFrame")
        root_frame, frame_from_root = checked_pose(position, rotation)
        if math.isnan(seconds):
            raise ArgumentError("holdSeconds must be a number")
        if not in_physics(vessel):
            raise InvalidOperationError("vessel must be loaded and unpacked")
        motion = frame.motion_for(vessel)
        root_world = add(motion.origin_world, rotate(motion.world_from_frame, root_frame))
        pose = root_world, compose(motion.world_from_frame, frame_from_root)
        self._works.release()
        self._works.hold = Hold(self._host, self._structures, vessel, pose, seconds)
        return True


def _flight_id(part: PartHandle | None) -> int:
    return required(part, "part").info().flight_id
