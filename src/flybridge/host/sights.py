"""A vessel's target and next manoeuvre, as a kernel reads them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit.actions import Action
from flybridge.jit.records import Record

if TYPE_CHECKING:
    from flybridge.host.port import HostVessel


class Sights(Record):
    """Each is zero where there is none."""

    maneuver_world: Vec3  # [m/s]
    has_target: bool
    target_position_world: Vec3  # [m] these two relative to the vessel
    target_velocity_world: Vec3  # [m/s]


class Sighter:
    """Gives the actions that fill a vessel's `sights` in each step, for a plan that heeds clients.

    These ask the vessel in Python. A compiled host has a subclass that gives kernels.
    """

    def __init__(self, vessel: HostVessel, sights: Sights) -> None:
        self._vessel, self.sights = vessel, sights
        self._asking = (Action(self._ask_maneuver),), (Action(self._ask_target),)

    def of_maneuver(self) -> tuple[Action, ...]:
        return self._asking[0]

    def of_target(self) -> tuple[Action, ...]:
        return self._asking[1]

    def _ask_maneuver(self) -> None:
        self.sights.maneuver_world = self._vessel.maneuver_world() or ZERO

    def _ask_target(self) -> None:
        sights, target = self.sights, self._vessel.target_motion_world()
        sights.has_target = target is not None
        sights.target_position_world, sights.target_velocity_world = target or (ZERO, ZERO)
