"""Solar panels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flybridge.core.geometry import Z_AXIS
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.modules import Module
from flybridge.sim.modules.deployable import Deployable
from flybridge.sim.physics.ship import PanelRow
from flybridge.sim.physics.sunlight import light, output_of, sunlight
from flybridge.sim.saves.fields import Field, positive

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel


class SolarPanel(Deployable):
    kinds = (kinds.SOLAR_PANELS,)
    saved_state = (*Deployable.saved_state, Field("flow", "panel.flow", positive))

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        node = part.spec.definition.surface_node
        self._panel = self._slot(
            "panels",
            PanelRow,
            axis_part=node.direction if node else Z_AXIS,
            centre_part=part.solid.centre,
            tracks=spec.flag("isTracking", True),
            charge_rate=spec.number("chargeRate", 0.0),
        )

    @property
    def panel(self) -> PanelRow:
        return self._panel.row

    @property
    def flow(self) -> float:
        return self.panel.flow

    def output(self) -> tuple[float, float]:
        """Its exposure, from 0 to 1, and its flow [units/s], at this instant."""
        ship, world = self.part.vessel.ship, self.part.vessel.world
        return output_of(ship, self.panel, *sunlight(ship, world.system.heavens, world.ut))

    def link(self, layout: VesselLayout) -> None:
        super().link(layout)
        panel, parent = self.panel, self.part.parent or self.part
        panel.part, panel.parent = self.part.index, parent.index
        panel.parent_centre = parent.solid.centre

    def deploy(self, on: bool) -> None:
        super().deploy(on)
        self.place()

    def place(self) -> None:
        super().place()
        self.panel.out = self.extension == 1.0 and self.opening and not self.part.shielded

    def _moved(self) -> None:
        super()._moved()
        if self.flow or self.extension == 1.0:
            light_panels(self.part.vessel)


def light_panels(vessel: SimVessel) -> None:
    if len(vessel.ship.panels):
        light(vessel.ship, vessel.world.system.heavens, vessel.world.ut)
