"""Wings, control surfaces and airbrakes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.host.commands import SurfaceCommand
from flybridge.host.effectors import Surface
from flybridge.ksp.parts import figures, kinds
from flybridge.ksp.parts.modules import Module
from flybridge.sim.modules.actions import Actions, axis_switches, switches
from flybridge.sim.modules.base import RowModule
from flybridge.sim.physics.rigging import SURFACE, WING
from flybridge.sim.physics.ship import DelayedOverride
from flybridge.sim.saves.fields import Field, number

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart


class LiftingModule(RowModule[Surface]):
    record = Surface

    def __init__(self, part: SimPart, spec: Module) -> None:
        index = int(spec.number("index", 0.0))
        super().__init__(part, spec, **figures.wing(spec), module_index=index)
        turn, normal = figures.wing_mount(spec)
        table = WING if self.table == "wings" else SURFACE
        self._mount(table, self._row, direction=normal, part_from_row=turn)

    @property
    def covered(self) -> bool:
        """Whether it is the base of a pod or a heat shield, with a part attached there."""
        node = self.spec.text("attachNodeName", "")
        return self.spec.flag("nodeEnabled", False) and node in self.part.spec.attached

    def lifting_row(self) -> Surface:
        return self.row

    def allows_body_lift(self) -> bool:
        if self.spec.flag("disableBodyLift", True):
            return False
        record = self.part.spec.definition.record
        below = self.part.neighbour(
            self.part.spec.attached.get(record.get("bodyLiftOnlyAttachName", ""))
        )
        shield = below.module(LiftingModule) if below else None
        return shield is None or shield.covered

    def link(self, layout: VesselLayout) -> None:
        super().link(layout)
        self.row.curves = layout.curves.add(*figures.wing_curves(self.spec))

    def place(self) -> None:
        self.row.shielded = self.part.shielded or self.covered


class WingModule(LiftingModule):
    kinds, table = (kinds.WINGS,), "wings"


class SurfaceModule(LiftingModule):
    kinds, table = (kinds.CONTROL_SURFACES, kinds.AIRBRAKES), "surfaces"
    actions: ClassVar[Actions] = {
        **switches("row.deployed", "ActionToggle", "ActionExtend", "ActionRetract"),
        **axis_switches("{}Active", True) | axis_switches("{}Inactive", False),
        **axis_switches("Toggle{}"),
        "ActionToggleBrakes": lambda m, on: setattr(m.row, "deployed", on),
        "ActivateAllControls": lambda m, _: setattr(m.row, "enabled_axes", (1.0, 1.0, 1.0)),
        "DeactivateAllControls": lambda m, _: setattr(m.row, "enabled_axes", (0.0, 0.0, 0.0)),
    }
    saved_state = (Field("deflection", "row.deflection", number),)
    _inverted: bool

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self._row.fill(**figures.control_surface(spec))
        row = self.row
        self._angle_key = "aeroDeployAngle" if row.airbrake else "deployAngle"
        # Before the game had a deploy angle, the limiter set it.
        degrees = spec.number(self._angle_key, figures.surface_range_deg(spec) * row.limiter)
        angle = math.radians(degrees)
        row.deploy_angle = abs(angle) if row.airbrake else self.deploy_sign * angle
        row.target = row.deflection = row.deploy_angle * row.deployed
        self._slot("surface_commands", SurfaceCommand)
        self._slot("surface_orders", DelayedOverride, part.vessel.world.delay + 1)

    @property
    def deploy_sign(self) -> float:
        """-1 if mirroring or inversion turns the row's deploy angle against the player's."""
        spec = self.spec
        mirrored = spec.flag("usesMirrorDeploy", False) and spec.flag("mirrorDeploy", False)
        flipped = self._inverted ^ mirrored ^ spec.flag("partDeployInvert", False)
        return -1.0 if flipped and not self.row.airbrake else 1.0

    @property
    def inverted(self) -> bool:
        return self._inverted

    @inverted.setter
    def inverted(self, inverted: bool) -> None:
        if inverted != self._inverted and not self.row.airbrake:
            self.row.deploy_angle = -self.row.deploy_angle
        self._inverted = inverted

    def jam(self, angle: float | None) -> None:
        """It stays at that deflection [rad], or where it is."""
        self.row.speed = 0.0
        if angle is not None:
            self.row.deflection = angle

    def saved(self) -> dict[str, Any]:
        degrees = self.deploy_sign * math.degrees(self.row.deploy_angle)
        return super().saved() | {self._angle_key: degrees}
