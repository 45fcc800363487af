"""The Sun on solar panels. A vessel's main body can shade them; its own parts do not."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import across, dot, norm, rotate, scale, sub, unit, unrotate
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.heat.background import HOME_DISTANCE, SUN
from flybridge.sim.physics.moving_parts import point_body
from flybridge.sim.physics.ship import PanelRow, Ship
from flybridge.sim.space.heavens import Heavens, offset_between


@compiled
def sunlight(ship: Ship, heavens: Heavens, ut: float) -> tuple[Vec3, float]:
    """The way to the Sun in the body frame, and its brightness: 1 at Kerbin, 0 in a shadow."""
    state, figures = ship.blocks.state, ship.planet.figures
    position = state.position_world
    to_sun = sub(offset_between(heavens, SUN, figures.index, ut)[0], position)
    direction, nearness = unit(to_sun), HOME_DISTANCE / norm(to_sun)
    behind = figures.index != SUN and dot(position, direction) < 0.0
    shaded = behind and norm(across(position, direction)) < figures.radius
    return unrotate(state.world_from_body, direction), 0.0 if shaded else nearness * nearness


@compiled
def output_of(
    ship: Ship, panel: PanelRow, sun_body: Vec3, brightness: float
) -> tuple[float, float]:
    """Its exposure, from 0 to 1, and its flow [units/s]."""
    if not panel.out or brightness == 0.0:
        return 0.0, 0.0
    own, parent = ship.part_masses[panel.part], ship.part_masses[panel.parent]
    inward = rotate(own.body_from_part, panel.axis_part)
    here, there = point_body(own, panel.centre_part), point_body(parent, panel.parent_centre)
    if dot(inward, sub(there, here)) < 0.0:
        inward = scale(inward, -1.0)
    cosine = -dot(inward, sun_body)
    # A tracking panel turns about the axis on which it stands out from its parent.
    exposure = math.sqrt(max(0.0, 1.0 - cosine * cosine)) if panel.tracks else max(0.0, cosine)
    return exposure, exposure * brightness * panel.charge_rate


@compiled
def light(ship: Ship, heavens: Heavens, ut: float) -> None:
    (sun_body, brightness), charge = sunlight(ship, heavens, ut), 0.0
    for panel in ship.panels:
        panel.flow = output_of(ship, panel, sun_body, brightness)[1]
        charge += panel.flow
    ship.motion.solar_charge = charge


@kernel
def light_loaded(fleet: Fleet, heavens: Heavens) -> bool:
    """A chore that never needs Python."""
    for index in range(len(fleet.addresses)):
        ship = ship_at(fleet, index)
        if len(ship.panels) > 0 and ship.motion.unloaded_steps == 0:
            light(ship, heavens, fleet.step.ut)
    return False
