"""Robotic hinges and rotation servos."""

from __future__ import annotations

import math
from typing import ClassVar

from flybridge.jit.records import Flags, Floats
from flybridge.ksp.parts import kinds
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.base import InRow
from flybridge.sim.modules.servo import SERVO_ACTIONS, Servo


class Hinge(Servo):
    kinds, slides = (kinds.HINGES,), False
    actions: ClassVar[Actions] = {
        **SERVO_ACTIONS,
        **switches("high", "ToggleHingeAction", "MaximumAngleAction", "MinimumAngleAction"),
    }

    @property
    def live(self) -> tuple[Floats, Flags]:
        return self._drive.rows["position"], self._drive.rows["locked"]


class RotationServo(Servo):
    kinds, slides = (kinds.ROTATION_SERVOS,), False
    actions: ClassVar[Actions] = {
        **SERVO_ACTIONS,
        **switches("high", "ToggleServoAction", "MaximumAngleAction", "MinimumAngleAction"),
    }
    wraps = True
    full_rotation, inverted = InRow[bool](), InRow[bool]()

    @property
    def reach(self) -> tuple[float, float]:
        return (-math.pi, math.pi) if self.full_rotation else self.limits
