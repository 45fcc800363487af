"""Where an orbit meets the ground."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.ground.layers import Layers, ground_at, probe
from flybridge.jit import compiled, compiled_as
from flybridge.maths.vec import norm, sub, unit, unrotate
from flybridge.sim.space.planet import Planet, ground_velocity, world_from_fixed
from flybridge.sim.space.timing import AnyConic, state_at, time_to_radius

SHORTEST_STEP = 0.02  # [s] and so the most by which an impact is late
STEEPEST = 1.5  # rise over run: no hill that is gentler is stepped through
_SLANT = math.hypot(1.0, STEEPEST)


def _ground_at(layers: Layers, up_fixed: Vec3, terraces: int) -> tuple[float, Vec3, int]:
    return probe(layers, up_fixed, terraces)


compiled_as(_ground_at, ground_at)


@compiled
def impact_time(planet: Planet, conic: AnyConic, start: float, end: float) -> float:
    """The first UT between two at which it is under the ground or the sea, or else infinity."""
    figures, layers = planet.figures, planet.ground
    top, ut = figures.radius + layers.figures.highest, start
    if not figures.has_terrain or conic.periapsis >= top:
        return math.inf
    while ut <= end:
        position, velocity = state_at(conic, ut)
        distance = norm(position)
        if distance > top + 1.0:
            ut += max(time_to_radius(conic, top, ut, False), SHORTEST_STEP)
            continue
        up_fixed = unrotate(world_from_fixed(planet, ut), unit(position))
        ground = _ground_at(layers, up_fixed, len(layers.terraces))[0]
        surface = max(ground, 0.0) if figures.ocean_density > 0.0 else ground
        clearance = distance - figures.radius - surface
        if clearance <= 0.0:
            return ut
        speed = norm(sub(velocity, ground_velocity(planet, position)))
        closing = _SLANT * speed + math.sqrt(figures.surface_gravity * clearance)
        ut += max(clearance / closing, SHORTEST_STEP)
    return math.inf
