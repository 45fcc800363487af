"""A main body as kernels see it: its figures, its spin, and the tables of its air and ground."""

from __future__ import annotations

import math

from flybridge.core.geometry import Quat, Vec3
from flybridge.ground.layers import Layers
from flybridge.jit import compiled
from flybridge.jit.records import Bundle, Floats, Ints, Record


class PlanetFigures(Record):
    index: int  # in `System.bodies`
    mu: float  # [m³/s²]
    radius: float  # [m] at sea level
    spin: float  # [rad/s] eastward, which is about -y
    initial_rotation: float  # [rad]
    sphere_of_influence: float  # [m]
    ocean_density: float  # [kg/m³] 0 without a sea
    has_terrain: bool
    surface_gravity: float  # [m/s²]

    atmosphere_depth: float  # [m] 0 without air
    gas_constant: float  # [J/(kg K)] of this air
    adiabatic_index: float
    oxygen: bool

    # The orbit about the Sun of this body, or of the planet whose moon it is.
    year_rate: float  # [rad/s]
    year_anomaly: float  # [rad] mean, at UT 0
    year_eccentricity: float
    perihelion_longitude: float  # [rad]


class Planet(Bundle):
    """Never changes once built. Keep its index in a checkpoint, and not the bundle itself."""

    figures: PlanetFigures
    air_keys: Floats  # (n, 4) x, y, tangent in, tangent out
    air_starts: Ints  # curve i has the keys from air_starts[i] up to air_starts[i + 1]
    ground: Layers
    warp_altitudes: Floats  # [m] the lowest for each rails factor, and clear of the air


@compiled
def rotation_angle(planet: Planet, ut: float) -> float:
    """[rad] of the prime meridian east of the reference direction, from 0 to 2π."""
    figures = planet.figures
    return (figures.initial_rotation + figures.spin * ut) % math.tau


@compiled
def world_from_fixed(planet: Planet, ut: float) -> Quat:
    half = 0.5 * rotation_angle(planet, ut)
    return (0.0, -math.sin(half), 0.0, math.cos(half))


@compiled
def ground_velocity(planet: Planet, position: Vec3) -> Vec3:
    """[m/s] of the ground and the air at a point, in the axes that the point is given in."""
    spin = planet.figures.spin
    return (-spin * position[2], 0.0, spin * position[0])
