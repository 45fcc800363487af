"""Robotic pistons."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.modules import Module
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.servo import SERVO_ACTIONS, Servo
from flybridge.sim.physics.servos import grown, stroke_share
from flybridge.sim.vessel.solids import Solid

if TYPE_CHECKING:
    from flybridge.sim.vessel.part import SimPart


class Piston(Servo):
    kinds, slides = (kinds.PISTONS,), True
    actions: ClassVar[Actions] = {
        **SERVO_ACTIONS,
        **switches("high", "TogglePistonAction", "ExtendPistonAction", "RetractPistonAction"),
    }

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        solid = part.solid
        self._drive.fill(shut_centre=solid.centre, shut_half=solid.half, stroke=self.travel[1])

    def blending(self) -> tuple[DragCube, DragCube, float] | None:
        """Its cubes are named by the per cent of its travel."""
        shut, out = map(self.part.spec.cubes.get, ("0", "100"))
        return (shut, out, stroke_share(self.row)) if shut and out else None

    def outline(self) -> Solid:
        centre, half = grown(self.row)
        return replace(self.part.solid, centre=centre, half=half)

    def obstacle(self) -> Solid:
        return self.outline()
