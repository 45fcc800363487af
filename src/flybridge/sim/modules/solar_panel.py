"""Solar panels. A vessel's main body can shade it; its own parts do not."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from flybridge.core.geometry import Z_AXIS, Vec3
from flybridge.ksp.bodies import stock_body
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.modules import Module
from flybridge.maths.vec import across, dot, norm, sub, unit, unrotate
from flybridge.sim.modules.deployable import Deployable
from flybridge.sim.saves.fields import Field, positive

if TYPE_CHECKING:
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel
    from flybridge.sim.world.world import World

SUN = 0


class SolarPanel(Deployable):
    kinds = (kinds.SOLAR_PANELS,)
    saved_state = (*Deployable.saved_state, Field("flow", "flow", positive))

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.flow = 0.0  # [units/s] that it adds to its vessel's charge, as last worked out

    def output(self) -> tuple[float, float]:
        """Its exposure, from 0 to 1, and its flow [units/s], at this instant."""
        return self.output_in(*_sunlight(self.part.vessel))

    def output_in(self, sun_body: Vec3, brightness: float) -> tuple[float, float]:
        part, node = self.part, self.part.spec.definition.surface_node
        if self.extension < 1.0 or not self.opening or brightness == 0.0 or part.shielded:
            return 0.0, 0.0
        axis = node.direction if node else Z_AXIS
        inward = part.toward(part.parent, axis) if part.parent else part.direction_body(axis)
        cosine = -dot(inward, sun_body)
        # A tracking panel turns about the axis on which it stands out from its parent.
        tracking = self.spec.flag("isTracking", True)
        exposure = math.sqrt(max(0.0, 1.0 - cosine**2)) if tracking else max(0.0, cosine)
        return exposure, exposure * brightness * self.spec.number("chargeRate", 0.0)

    def _moved(self) -> None:
        super()._moved()
        if self.flow or self.extension == 1.0:
            _light(self.part.vessel)


def light_panels(world: World) -> None:
    for vessel in world.vessels:
        if vessel.loaded and vessel.modules(SolarPanel):
            _light(vessel)


def _light(vessel: SimVessel) -> None:
    light, panels = _sunlight(vessel), vessel.modules(SolarPanel)
    for panel in panels:
        _, panel.flow = panel.output_in(*light)
    vessel.records.motion.solar_charge = sum(panel.flow for panel in panels)


def _sunlight(vessel: SimVessel) -> tuple[Vec3, float]:
    """The way to the Sun in the body frame, and its brightness: 1 at Kerbin, 0 in a shadow."""
    state, world = vessel.records.state, vessel.world
    position, home = state.position_world, world.system.orbits[stock_body("Kerbin").index]
    to_sun = sub(world.system.offset(SUN, vessel.body_index, world.ut)[0], position)
    direction = unit(to_sun)
    behind = vessel.body_index != SUN and dot(position, direction) < 0.0
    shaded = behind and norm(across(position, direction)) < vessel.body.radius
    brightness = 0.0 if shaded else (home.semi_major_axis / norm(to_sun)) ** 2
    return unrotate(state.world_from_body, direction), brightness
