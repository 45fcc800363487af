"""Robotic pistons."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from flybridge.core.geometry import Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.modules import Module
from flybridge.maths.vec import add, clamp, scale
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.servo import SERVO_ACTIONS, Servo
from flybridge.sim.physics import servos
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.moving_parts import size_collider
from flybridge.sim.physics.rigging import Drive
from flybridge.sim.physics.ship import Ship
from flybridge.sim.vessel.shapes import ShapeRows, change_shape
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

    def action(self, fleet: Fleet) -> Action:
        part = self.part
        self.row.blends = part.shaper() is self
        return Action(slide_piston, fleet, part.vessel.ship, self._arms(), part.shape(), self.index)

    def blending(self) -> tuple[DragCube, DragCube, float] | None:
        """Its cubes are named by the per cent of its travel."""
        shut, out = map(self.part.spec.cubes.get, ("0", "100"))
        return (shut, out, _share(self.row)) if shut and out else None

    def outline(self) -> Solid:
        centre, half = _grown(self.row)
        return replace(self.part.solid, centre=centre, half=half)

    def obstacle(self) -> Solid:
        return self.outline()


@kernel
def slide_piston(
    fleet: Fleet, ship: Ship, arms: servos.ArmRows, shape: ShapeRows, servo: int
) -> bool:
    """As `turn_servo`, but its own shape grows."""
    drive = arms.rigging.drives[servo]
    if servos.take_orders(fleet, ship, arms, drive):
        moved, bearable = servos.carry(fleet, ship, arms, servo)
        if moved:
            change_shape(ship, shape, drive.blends, _share(drive))
            points = arms.rigging.points[drive.part]
            points.obstacle, half = _grown(drive)
            size_collider(ship.colliders[drive.part], half, points.buoyancy)
        servos.choose_rate(fleet, ship, arms, servo, moved, bearable)
    return servos.is_done(drive)


@compiled
def _share(drive: Drive) -> float:
    return clamp(drive.position / drive.stroke, 0.0, 1.0)


@compiled
def _grown(drive: Drive) -> tuple[Vec3, Vec3]:
    growth = scale(drive.axis_part, 0.5 * drive.position)
    return add(drive.shut_centre, growth), add(drive.shut_half, growth)
