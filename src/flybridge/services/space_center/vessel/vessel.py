"""Vessel."""

from __future__ import annotations

from typing import Any

import numpy as np

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Y_AXIS, Quat, Vec3
from flybridge.host.state import Situation, root_rate_body, world_from_root
from flybridge.maths.places import vertical_at
from flybridge.maths.vec import compose, inverse, rotate, vec3
from flybridge.rpc.declare import Float32, remote_class
from flybridge.services.shared.handles import VesselHandle
from flybridge.services.space_center.auto_pilot.vessel_members import SteeringMembers
from flybridge.services.space_center.checks import LARGEST, short, within
from flybridge.services.space_center.enums import VesselSituation, VesselType
from flybridge.services.space_center.flight.flight import Flight
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.orbit.kinds import VesselOrbit
from flybridge.services.space_center.orbit.orbit import Orbit
from flybridge.services.space_center.parts.vessel_parts import VesselParts
from flybridge.services.space_center.shapes import BoundingBox
from flybridge.services.space_center.vessel.control import Control
from flybridge.services.space_center.vessel.crew import CrewMember
from flybridge.services.space_center.vessel.frames import (
    HullFrame,
    OrbitalFrame,
    OrbitSpeedFrame,
    SurfaceFrame,
    SurfaceSpeedFrame,
    SurfaceVelocityFrame,
    TargetSpeedFrame,
)
from flybridge.sim.vessel.corners import all_corners_body
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.ranges import apply_ranges

_SITUATIONS = {Situation[each.name.replace("PRE_", "PRE")].value: each for each in VesselSituation}
_TYPE_NAMES = {
    each: each.name.title().replace("_", "").replace("Eva", "EVA") for each in VesselType
}


@remote_class("SpaceCenter")
class Vessel(VesselParts, SteeringMembers, VesselHandle):
    """A craft in flight, or a piece of one. The object stays valid across staging and loads."""

    def host_vessel(self) -> SimVessel:
        return self.vessel

    @property
    def name(self) -> str:
        """As the map shows it."""
        return self.vessel.name

    @name.setter
    def name(self, value: str) -> None:
        short(name=value)
        self.vessel.name = value
        self.game.context.runtime.replan()  # for the log

    @property
    def type(self) -> VesselType:
        """Its icon on the map."""
        name = self.vessel.vessel_type
        return next((k for k, v in _TYPE_NAMES.items() if v == name), VesselType.UNKNOWN)

    @type.setter
    def type(self, value: VesselType) -> None:
        self.vessel.vessel_type = _TYPE_NAMES[value]

    @property
    def situation(self) -> VesselSituation:
        """Where it is, and what path it is on."""
        return _SITUATIONS[self.sensed.situation]

    @property
    def biome(self) -> str:
        """The map's, which is `Shores` on the pad. An experiment has the space centre's own."""
        terrain, state = self.game.system.terrains[self.vessel.body_index], self.sensed
        if not terrain.biomes.names:
            return ""
        return terrain.biomes.at(vertical_at(state.latitude, state.longitude))

    @property
    def met(self) -> float:
        """The time since its launch, in s."""
        return self.sensed.mission_time

    @property
    def loaded(self) -> bool:
        """Whether its parts are in the scene."""
        return self.vessel.loaded

    @property
    def packed(self) -> bool:
        """Whether it is on rails, where no force or command acts on it."""
        return self.vessel.packed

    @property
    def physics_range(self) -> Float32:
        """How far from the active vessel the game would put it on rails, in m. 0 resets it."""
        ranges = self.vessel.ranges
        return min(ranges.pack, ranges.unload)  # what is unloaded is on rails too

    @physics_range.setter
    def physics_range(self, value: Float32) -> None:
        self.vessel.physics_range = within(value, 0.0, LARGEST) or None
        self.vessel.given_ranges = None  # as in the game, the last to set the ranges wins
        self.vessel.world.changes.pending = True  # for whoever had given them
        apply_ranges(self.vessel.world)

    @property
    def recoverable(self) -> bool:
        """Whether it is landed or splashed down on Kerbin."""
        return self.vessel.recoverable

    def recover(self) -> None:
        """Take it out of the world. For the active vessel, that ends the flight."""
        self.game.sim.recover(self.vessel)
        self.game.context.runtime.catch_up()

    def terminate(self) -> None:
        """Remove it from the world, wherever it is. Its crew go missing."""
        if self.vessel is self.game.sim.active:
            raise InvalidOperationError("Switch to another vessel before terminating this one.")
        self.game.sim.world.remove(self.vessel)

    @property
    def control(self) -> Control:
        """Its throttle, stick, switches, staging and nodes."""
        return Control(self.game, self.pid)

    @property
    def orbit(self) -> Orbit:
        """Its orbit, which follows it."""
        return VesselOrbit(self.game, self.pid)

    def flight(self, reference_frame: ReferenceFrame | None = None) -> Flight:
        """Its flight data. The default is its surface frame, in which its speed is zero."""
        return Flight(self.game, self.pid, reference_frame or self.surface_reference_frame)

    @property
    def crew(self) -> list[CrewMember]:
        """The kerbals aboard."""
        return [CrewMember(self.game, name) for name in self.vessel.crew]

    @property
    def crew_count(self) -> int:
        """How many kerbals are aboard."""
        return len(self.vessel.crew)

    @property
    def crew_capacity(self) -> int:
        """How many seats it has."""
        return sum(part.spec.definition.crew_capacity for part in self.vessel.parts)

    @property
    def mass(self) -> Float32:
        """In kg, with resources and without launch clamps."""
        return self.sensed.mass

    @property
    def dry_mass(self) -> Float32:
        """In kg, without resources."""
        return sum(part.dry_mass for part in self.vessel.parts)

    @property
    def moment_of_inertia(self) -> Vec3:
        """In pitch, roll and yaw, in kg m². As in kRPC, each part counts at its origin."""
        return self.sensed.published_inertia_body

    @property
    def inertia_tensor(self) -> list[float]:
        """Row by row, in the vessel's frame, in kg m². Its diagonal is `moment_of_inertia`."""
        state = self.sensed
        tensor = [value for row in state.inertia_body for value in row]
        tensor[::4] = state.published_inertia_body
        return tensor

    @property
    def reference_frame(self) -> ReferenceFrame:
        """At the centre of mass, turning with the vessel: x right, y nose, z belly."""
        return HullFrame(self.game, self.pid)

    @property
    def surface_reference_frame(self) -> ReferenceFrame:
        """At the centre of mass: x up, y north, z east."""
        return SurfaceFrame(self.game, self.pid)

    @property
    def orbital_reference_frame(self) -> ReferenceFrame:
        """At the centre of mass: x anti-radial, y prograde, z normal."""
        return OrbitalFrame(self.game, self.pid)

    @property
    def surface_velocity_reference_frame(self) -> ReferenceFrame:
        """At the centre of mass: y along the velocity over the ground, z level. Not at rest."""
        return SurfaceVelocityFrame(self.game, self.pid)

    @property
    def orbit_speed_reference_frame(self) -> ReferenceFrame:
        """The frame in which the vessel has the navball's orbital speed, along y."""
        return OrbitSpeedFrame(self.game, self.pid)

    @property
    def surface_speed_reference_frame(self) -> ReferenceFrame:
        """The frame in which the vessel has the navball's surface speed, along y."""
        return SurfaceSpeedFrame(self.game, self.pid)

    @property
    def target_speed_reference_frame(self) -> ReferenceFrame:
        """The frame in which the vessel has its speed relative to its target, along y."""
        return TargetSpeedFrame(self.game, self.pid)

    def position(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of the centre of mass, in m."""
        vessel = self.vessel
        motion = reference_frame.motion(vessel.body.index)
        return motion.position(vessel.blocks.state.position_world)

    def velocity(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of the centre of mass, in m/s."""
        vessel = self.vessel
        state, motion = vessel.blocks.state, reference_frame.motion(vessel.body.index)
        return motion.velocity(state.position_world, state.velocity_world)

    def rotation(self, reference_frame: ReferenceFrame) -> Quat:
        """As (x, y, z, w)."""
        return compose(inverse(reference_frame.world_from_frame()), world_from_root(self.sensed))

    def direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Where the nose points."""
        return rotate(self.rotation(reference_frame), Y_AXIS)

    def angular_velocity(self, reference_frame: ReferenceFrame) -> Vec3:
        """Relative to the frame, in rad/s."""
        state = self.sensed
        rate_world = rotate(state.world_from_body, root_rate_body(state))
        return reference_frame.locate()[1].angular_velocity(rate_world)

    def bounding_box(self, reference_frame: ReferenceFrame) -> BoundingBox:
        """The box around all its parts whose edges follow the frame's axes."""
        vessel = self.vessel
        corners_body: Any = all_corners_body(vessel)  # an array for each component
        frame = reference_frame.motion(vessel.body.index)
        corners = np.reshape(frame.position(vessel.point_world(corners_body)), (3, -1))
        return BoundingBox(vec3(corners.min(axis=1)), vec3(corners.max(axis=1)))
