"""The Sun and its sixteen bodies: where each is, and whose sphere of influence holds a point."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from flybridge.core.geometry import ZERO, Vec3
from flybridge.ground.choice import open_terrains
from flybridge.ground.terrain import LayeredTerrain
from flybridge.ksp.bodies import Body, Elements, stock_bodies, stock_body
from flybridge.ksp.curves import Curve
from flybridge.ksp.physics import GAS_CONSTANT
from flybridge.maths.vec import add
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.heavens import Heavens, next_owner, offset_between
from flybridge.sim.space.planet import Planet, PlanetFigures
from flybridge.sim.space.timing import ConicRow


class _Planets(dict[int, Planet]):
    """By index. Each is built when it is first asked for, as its ground takes some milliseconds."""

    def __init__(self, build: Callable[[int], Planet]) -> None:
        self._build = build

    def __missing__(self, index: int) -> Planet:
        return self.setdefault(index, self._build(index))


class System:
    """Constant, so it stays out of checkpoints. Bodies go by their index in `bodies`."""

    def __init__(self, terrains: Sequence[LayeredTerrain] | None = None) -> None:
        self.bodies, self.terrains = stock_bodies(), terrains or open_terrains()
        self.parents = tuple(
            None if body.orbit is None else stock_body(body.orbit.parent).index
            for body in self.bodies
        )
        self.moons = tuple(
            tuple(moon for moon, parent in enumerate(self.parents) if parent == body.index)
            for body in self.bodies
        )
        self.planets = _Planets(self._planet)

    @cached_property
    def orbits(self) -> Mapping[int, Conic]:
        """The orbit of every body but the Sun."""
        return {b.index: self.conic_from(b.orbit) for b in self.bodies if b.orbit is not None}

    @cached_property
    def heavens(self) -> Heavens:
        rows = ConicRow.rows(len(self.bodies))
        for index, orbit in self.orbits.items():
            orbit.write_to(rows[index])
        parents = [-1 if parent is None else parent for parent in self.parents]
        return Heavens(
            parents=np.array(parents, np.int64),
            orbits=rows,
            mus=np.array([body.mu for body in self.bodies], float),
            radii=np.array([body.radius for body in self.bodies], float),
            spheres=np.array([body.sphere_of_influence for body in self.bodies]),
        )

    def conic(self, body: int, position: Vec3, velocity: Vec3, ut: float) -> Conic:
        return Conic.from_state(body, self.bodies[body].mu, position, velocity, ut)

    def conic_from(self, elements: Elements) -> Conic:
        parent = stock_body(elements.parent)
        return Conic.from_elements(parent.index, parent.mu, elements)

    def offset(self, body: int, origin: int, ut: float) -> tuple[Vec3, Vec3]:
        """Position and velocity of `body` in the world frame of `origin`."""
        if body == origin:
            return ZERO, ZERO
        return offset_between(self.heavens, body, origin, ut)

    def settle(
        self, body: int, position: Vec3, velocity: Vec3, ut: float
    ) -> tuple[int, Vec3, Vec3]:
        """The same motion, about the body whose sphere of influence holds it."""
        while (owner := next_owner(self.heavens, body, position, ut)) != body:
            r, v = self.offset(body, owner, ut)
            body, position, velocity = owner, add(position, r), add(velocity, v)
        return body, position, velocity

    def _lineage(self, body: int) -> list[int]:
        parent = self.parents[body]
        return [] if parent is None else [body, *self._lineage(parent)]

    def _planet(self, index: int) -> Planet:
        body = self.bodies[index]
        figures = PlanetFigures.new(
            index=body.index,
            mu=body.mu,
            radius=body.radius,
            spin=math.tau / body.rotation_period,
            initial_rotation=body.initial_rotation,
            sphere_of_influence=body.sphere_of_influence,
            ocean_density=body.ocean_density or 0.0,
            has_terrain=body.has_terrain,
            surface_gravity=body.surface_gravity,
        )
        lineage = self._lineage(body.index)
        if lineage and (year := self.bodies[lineage[-1]].orbit):
            figures.year_rate = math.sqrt(stock_body(year.parent).mu / year.semi_major_axis**3)
            figures.year_anomaly = year.mean_anomaly_at_epoch - figures.year_rate * year.epoch
            figures.year_eccentricity = year.eccentricity
            figures.perihelion_longitude = (
                year.longitude_of_ascending_node + year.argument_of_periapsis
            )
        curves = _air_curves(body, figures)
        return Planet(
            figures=figures,
            air_keys=np.array([key for c in curves for key in c.keys], float).reshape(-1, 4),
            air_starts=np.cumsum([0, *(len(curve.keys) for curve in curves)], dtype=np.int64),
            ground=self.terrains[index].layers,
            warp_altitudes=np.maximum(body.rails_warp_altitudes, figures.atmosphere_depth),
        )


def _air_curves(body: Body, figures: PlanetFigures) -> tuple[Curve, ...]:
    """Fills in the air's figures, and gives its curves in the order that `air` numbers them."""
    air = body.atmosphere
    if air is None:
        return ()
    figures.atmosphere_depth = air.depth
    figures.gas_constant = GAS_CONSTANT / air.molar_mass
    figures.adiabatic_index = air.adiabatic_index
    figures.oxygen = air.oxygen
    return (
        air.pressure,
        air.temperature,
        air.temperature_sun_mult,
        air.latitude_bias,
        air.latitude_sun_mult,
    )
