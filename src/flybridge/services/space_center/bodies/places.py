"""The frames at a body's centre, and the members of CelestialBody that find places on it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.ground.terraces import Make
from flybridge.ground.terrain import LayeredTerrain
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.ksp.bodies import Body
from flybridge.maths.places import latitude_longitude, surface_axes
from flybridge.maths.vec import norm, scale
from flybridge.services.shared.following import FollowedAxes, FrameFollower, write_axes
from flybridge.services.space_center.checks import up_at_degrees
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.flight.motion import MovingFrame
from flybridge.services.space_center.game.game import Game
from flybridge.sim.space.planet import Planet, world_from_fixed

AT_REST = MovingFrame(ZERO, ZERO, IDENTITY, ZERO)


@dataclass(frozen=True)
class InertialFrame(ReferenceFrame):
    body: int

    def locate(self) -> tuple[int, MovingFrame]:
        return self.body, AT_REST

    def world_from_frame(self) -> Quat:
        return IDENTITY

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        return follower.hold(IDENTITY, centre=self.body)


@dataclass(frozen=True)
class FixedFrame(ReferenceFrame):
    body: int

    @cached_property
    def _at(self) -> dict[float, tuple[int, MovingFrame]]:
        """The last answer, by its time: this is the frame that scripts read most."""
        return {}

    def locate(self) -> tuple[int, MovingFrame]:
        ut, known = self.game.sim.ut, self._at
        if ut not in known:
            axes = _fixed_axes(self.game.system.planets[self.body], ut)
            known.clear()
            known[ut] = self.body, MovingFrame(ZERO, ZERO, *axes)
        return known[ut]

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        return follower.run(follow_fixed, self.game.system.planets[self.body], vessel.blocks)


@compiled
def _fixed_axes(planet: Planet, ut: float) -> tuple[Quat, Vec3]:
    return world_from_fixed(planet, ut), (0.0, -planet.figures.spin, 0.0)


@kernel
def follow_fixed(followed: FollowedAxes, planet: Planet, blocks: Blocks) -> None:
    followed.axes.centre = planet.figures.index
    write_axes(followed.axes, ZERO, *_fixed_axes(planet, blocks.state.ut))


@dataclass(frozen=True)
class BodyPlaces:
    game: Game
    index: int

    @cached_property
    def _body(self) -> Body:
        return self.game.system.bodies[self.index]

    @cached_property
    def _planet(self) -> Planet:
        return self.game.system.planets[self.index]

    @cached_property
    def _terrain(self) -> LayeredTerrain:
        return self.game.system.terrains[self.index]

    @cached_property
    def _fixed(self) -> FixedFrame:
        return FixedFrame(self.game, self.index)

    def latitude_at_position(self, position: Vec3, reference_frame: ReferenceFrame) -> float:
        """From -90 to 90."""
        return self._coordinates(position, reference_frame)[0]

    def longitude_at_position(self, position: Vec3, reference_frame: ReferenceFrame) -> float:
        """From -180 to 180."""
        return self._coordinates(position, reference_frame)[1]

    def altitude_at_position(self, position: Vec3, reference_frame: ReferenceFrame) -> float:
        """Above sea level, in m."""
        return norm(self._world(position, reference_frame)) - self._body.radius

    def position_at_altitude(
        self, latitude: float, longitude: float, altitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """Of the point that is `altitude` metres above sea level."""
        point = scale(up_at_degrees(latitude, longitude), self._body.radius + altitude)
        return reference_frame.motion(self.index).position(self._to_world(point))

    def surface_height(self, latitude: float, longitude: float) -> float:
        """Of the ground above sea level, in m; 0 over water."""
        return self._terrain.surface_altitude(self._ground_at(latitude, longitude))

    def bedrock_height(self, latitude: float, longitude: float) -> float:
        """Of the ground under any paving or roof, in m above sea level; negative under water."""
        return self._terrain.altitude(self._ground_at(latitude, longitude), Make.EARTH)

    @property
    def biomes(self) -> set[str]:
        """The names of all that it has."""
        return set(self._terrain.biomes.names)

    def biome_at(self, latitude: float, longitude: float) -> str:
        """Away from the space centre it needs the maps of `flybridge terrain get`."""
        return self._terrain.biomes.at(up_at_degrees(latitude, longitude))

    def msl_position(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """Of the point at sea level."""
        return self.position_at_altitude(latitude, longitude, 0.0, reference_frame)

    def surface_position(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """Of the point on the ground, or on the water above it."""
        altitude = self.surface_height(latitude, longitude)
        return self.position_at_altitude(latitude, longitude, altitude, reference_frame)

    def bedrock_position(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """Of the point on the ground, or on the sea floor."""
        altitude = self.bedrock_height(latitude, longitude)
        return self.position_at_altitude(latitude, longitude, altitude, reference_frame)

    def msl_normal(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """Straight up."""
        up = up_at_degrees(latitude, longitude)
        return reference_frame.locate()[1].direction(self._to_world(up))

    def surface_normal(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """At right angles to the ground; straight up over water."""
        _, normal = self._terrain.surface(self._ground_at(latitude, longitude))
        return reference_frame.locate()[1].direction(self._to_world(normal))

    def bedrock_normal(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """At right angles to the ground, or to the sea floor."""
        _, normal = self._terrain.ground(self._ground_at(latitude, longitude), Make.EARTH)
        return reference_frame.locate()[1].direction(self._to_world(normal))

    def surface_reference_frame(
        self, latitude: float, longitude: float, altitude: float = 0.0
    ) -> ReferenceFrame:
        """A frame fixed `altitude` metres above the surface: x up, y north, z east."""
        up = up_at_degrees(latitude, longitude)
        radius = self._body.radius + self.surface_height(latitude, longitude) + altitude
        return ReferenceFrame.create_relative(self._fixed, scale(up, radius), surface_axes(up))

    def _ground_at(self, latitude: float, longitude: float) -> Vec3:
        up = up_at_degrees(latitude, longitude)
        self.game.note_terrain_read(self.index, math.radians(latitude), math.radians(longitude))
        return up

    def _to_world(self, vector_fixed: Vec3) -> Vec3:
        return self._fixed.locate()[1].direction_world(vector_fixed)

    def _world(self, position: Vec3, frame: ReferenceFrame) -> Vec3:
        return frame.motion(self.index).position_world(position)

    def _coordinates(self, position: Vec3, frame: ReferenceFrame) -> tuple[float, float]:
        fixed = self._fixed.locate()[1].position(self._world(position, frame))
        latitude, longitude = latitude_longitude(fixed)
        return math.degrees(latitude), math.degrees(longitude)
