"""CelestialBody, and the frames at a body's centre."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import IDENTITY, Y_AXIS, ZERO, Quat, Vec3
from flybridge.core.vec import norm, scale
from flybridge.ksp.bodies import Body
from flybridge.rpc.declare import Float32, remote_class
from flybridge.services.body_handle import BodyHandle
from flybridge.services.handles import FrameHandle
from flybridge.services.space_center.checks import up_at_degrees
from flybridge.services.space_center.frames import ReferenceFrame
from flybridge.services.space_center.game import Game
from flybridge.services.space_center.motion import Motion, surface_axes
from flybridge.services.space_center.orbit import Orbit
from flybridge.services.space_center.orbit_kinds import BodyOrbit
from flybridge.sim.space.air import air_around, air_at, pressure_at
from flybridge.sim.space.planet import Planet, latitude_longitude, rotation_angle, world_from_fixed
from flybridge.sim.space.terrain import surface_altitude, terrain_altitude, terrain_at

AT_REST = Motion(ZERO, ZERO, IDENTITY, ZERO)


@dataclass(frozen=True)
class InertialFrame(ReferenceFrame):
    body: int

    def locate(self) -> tuple[int, Motion]:
        return self.body, AT_REST


@dataclass(frozen=True)
class FixedFrame(ReferenceFrame):
    body: int

    @cached_property
    def _at(self) -> dict[float, tuple[int, Motion]]:
        """The last answer, by its time: this is the frame that scripts read most."""
        return {}

    def locate(self) -> tuple[int, Motion]:
        ut, known = self.game.sim.ut, self._at
        if ut not in known:
            planet = self.game.system.planets[self.body]
            spin = (0.0, -planet.figures.spin, 0.0)
            known.clear()
            known[ut] = self.body, Motion(ZERO, ZERO, world_from_fixed(planet, ut), spin)
        return known[ut]


@remote_class("SpaceCenter")
@dataclass(frozen=True)
class CelestialBody(BodyHandle):
    """A star, planet or moon. Latitudes and longitudes are in degrees."""

    game: Game
    index: int

    @cached_property
    def _body(self) -> Body:
        return self.game.system.bodies[self.index]

    @cached_property
    def _planet(self) -> Planet:
        return self.game.system.planets[self.index]

    @cached_property
    def _fixed(self) -> FixedFrame:
        return FixedFrame(self.game, self.index)

    def body_name(self) -> str:
        return self.name

    def motion_of(self, frame: FrameHandle) -> Motion:
        return cast(ReferenceFrame, frame).motion(self.index)

    @property
    def name(self) -> str:
        """Such as "Kerbin"."""
        return self._body.name

    @property
    def satellites(self) -> list[CelestialBody]:
        """The bodies that orbit this one."""
        return [self.game.bodies[moon] for moon in self.game.system.moons[self.index]]

    @property
    def orbit(self) -> Orbit | None:
        """Its orbit; none for the Sun."""
        return None if self.is_star else BodyOrbit(self.game, self.index)

    @property
    def is_star(self) -> bool:
        """Whether this is the Sun."""
        return self._body.orbit is None

    @property
    def mass(self) -> float:
        """In kg."""
        return self._body.mass

    @property
    def gravitational_parameter(self) -> float:
        """In m³/s²."""
        return self._body.mu

    @property
    def surface_gravity(self) -> float:
        """At sea level, in m/s²."""
        return self._body.surface_gravity

    @property
    def equatorial_radius(self) -> float:
        """At sea level, in m."""
        return self._body.radius

    @property
    def sphere_of_influence(self) -> float:
        """Its radius in m; infinite for the Sun."""
        return self._body.sphere_of_influence

    @property
    def rotational_period(self) -> float:
        """The sidereal day, in s."""
        return self._body.rotation_period

    @property
    def rotational_speed(self) -> float:
        """In rad/s."""
        return self._planet.figures.spin

    @property
    def rotation_angle(self) -> float:
        """Of the prime meridian now, from 0 to 2π."""
        return rotation_angle(self._planet, self.game.sim.ut)

    @property
    def initial_rotation(self) -> float:
        """The rotation angle at UT 0."""
        return self._body.initial_rotation

    @property
    def has_solid_surface(self) -> bool:
        """False for the Sun and Jool."""
        return self._body.has_terrain

    @property
    def has_ocean(self) -> bool:
        """Whether ground below sea level is under water."""
        return self._body.ocean_density is not None

    @property
    def ocean_density(self) -> float:
        """In kg/m³; 0 without an ocean."""
        return self._planet.figures.ocean_density

    @property
    def has_atmosphere(self) -> bool:
        """Whether it has air."""
        return self._body.atmosphere is not None

    @property
    def has_atmospheric_oxygen(self) -> bool:
        """Whether jet engines run in its air."""
        return self._planet.figures.oxygen

    @property
    def atmosphere_depth(self) -> float:
        """In m; 0 without air."""
        return self._planet.figures.atmosphere_depth

    @property
    def flying_high_altitude_threshold(self) -> Float32:
        """Where "flying high" begins, in m."""
        return self._body.flying_high_altitude

    @property
    def space_high_altitude_threshold(self) -> Float32:
        """Where "high in space" begins, in m."""
        return self._body.space_high_altitude

    def pressure_at(self, altitude: float) -> float:
        """In Pa. Below sea level it includes the weight of any ocean."""
        water = self.ocean_density * self.surface_gravity * max(0.0, -altitude)
        return pressure_at(self._planet, altitude) + water

    def density_at(self, altitude: float) -> float:
        """Of the air in kg/m³, on the equator and halfway between its coldest and warmest."""
        return air_at(self._planet, altitude, 0.0, 0.5)[1]

    def atmospheric_density_at_position(
        self, position: Vec3, reference_frame: ReferenceFrame
    ) -> float:
        """In kg/m³, at this time of day."""
        return air_around(self._planet, self._world(position, reference_frame), self.game.sim.ut)[1]

    def temperature_at(self, position: Vec3, reference_frame: ReferenceFrame) -> float:
        """Of the air in K, at this time of day."""
        return air_around(self._planet, self._world(position, reference_frame), self.game.sim.ut)[2]

    @property
    def reference_frame(self) -> ReferenceFrame:
        """Turns with the body: x to latitude 0 and longitude 0, y north, z to 90° east."""
        return self._fixed

    @property
    def non_rotating_reference_frame(self) -> ReferenceFrame:
        """At its centre, with y north and x in the reference direction of orbits."""
        return InertialFrame(self.game, self.index)

    @property
    def orbital_reference_frame(self) -> ReferenceFrame:
        """At its centre, with its orbit's anti-radial, prograde and normal as axes."""
        if self.orbit is None:
            raise InvalidOperationError("The Sun has no orbit, and so no orbital reference frame.")
        return self.orbit.orbital_reference_frame

    def position(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of its centre, in m."""
        return reference_frame.motion(self.index).position(ZERO)

    def velocity(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of its centre, in m/s."""
        return reference_frame.motion(self.index).velocity(ZERO, ZERO)

    def rotation(self, reference_frame: ReferenceFrame) -> Quat:
        """Of the body's own frame, as (x, y, z, w)."""
        return reference_frame.locate()[1].rotation(self._fixed.world_from_frame())

    def direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Where its north pole points."""
        return reference_frame.locate()[1].direction(Y_AXIS)

    def angular_velocity(self, reference_frame: ReferenceFrame) -> Vec3:
        """In rad/s."""
        return reference_frame.locate()[1].angular_velocity(self._fixed.locate()[1].rate_world)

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
        return surface_altitude(self._planet, self._ground_at(latitude, longitude))

    def bedrock_height(self, latitude: float, longitude: float) -> float:
        """Of the ground above sea level, in m; negative under water."""
        return terrain_altitude(self._planet, self._ground_at(latitude, longitude))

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
        if self.bedrock_height(latitude, longitude) < self.surface_height(latitude, longitude):
            return self.msl_normal(latitude, longitude, reference_frame)
        return self.bedrock_normal(latitude, longitude, reference_frame)

    def bedrock_normal(
        self, latitude: float, longitude: float, reference_frame: ReferenceFrame
    ) -> Vec3:
        """At right angles to the ground, or to the sea floor."""
        _, normal = terrain_at(self._planet, self._ground_at(latitude, longitude))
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
