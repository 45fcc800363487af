"""Docking ports."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Y_AXIS, Quat, Vec3
from flybridge.jit.actions import Action
from flybridge.ksp.parts.kinds import DOCKING_PORTS
from flybridge.maths.vec import compose, quat_between, rotate
from flybridge.rpc.declare import Float32, enumeration, internal, remote_class
from flybridge.services.shared.following import FrameFollower
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.parts.base import (
    Modelled,
    MountedFrame,
    Pose,
    follow_part,
    frame_from_body,
    position_in,
)
from flybridge.sim.modules import docking
from flybridge.sim.world.joining import is_docking

if TYPE_CHECKING:
    from flybridge.services.space_center.parts.part import Part
    from flybridge.services.space_center.vessel.vessel import Vessel


@enumeration("SpaceCenter")
class DockingPortState(IntEnum):
    """What a port is doing."""

    READY = 0
    DOCKED = 1
    DOCKING = 2
    UNDOCKING = 3
    SHIELDED = 4
    MOVING = 5


@remote_class("SpaceCenter")
class DockingPort(Modelled[docking.DockingPort]):
    """A docking port."""

    MODULES = DOCKING_PORTS

    @internal
    def pose(self) -> Pose:
        port = self._module()
        part = port.part
        position_body = part.point_body(port.position_part)
        part_from_port = quat_between(Y_AXIS, port.direction_part)
        return part.vessel, position_body, compose(part.body_from_part, part_from_port)

    @internal
    def follow(self, follower: FrameFollower) -> tuple[Action, ...]:
        port = self._module()
        part_from_port = quat_between(Y_AXIS, port.direction_part)
        return follow_part(follower, port.part, port.position_part, part_from_port)

    @property
    def state(self) -> DockingPortState:
        """What it is doing."""
        port = self._module()
        if port.partner is not None:
            return DockingPortState.DOCKED
        if port.shield is not None and port.shield.extension != float(port.shield.opening):
            return DockingPortState.MOVING
        if self.shielded:
            return DockingPortState.SHIELDED
        if is_docking(port):
            return DockingPortState.DOCKING
        return DockingPortState.READY if port.leaving is None else DockingPortState.UNDOCKING

    @property
    def docked_part(self) -> Part | None:
        """The part that it is joined to."""
        partner = self._module().partner
        return None if partner is None else self._part_handle(partner.id)

    def undock(self) -> Vessel:
        """Let go, and return the new vessel. Either port of a pair will do."""
        if self._module().partner is None:
            raise InvalidOperationError("The docking port is not docked")
        return self._game.handle(self._module().undock()[0])

    @property
    def reengage_distance(self) -> Float32:
        """How far it must back away before it can dock again, in metres."""
        return self._module().row.reengage_distance

    @property
    def has_shield(self) -> bool:
        """Whether it has a cover."""
        return self._module().shield is not None

    @property
    def shielded(self) -> bool:
        """Whether that cover is shut. Setting it does nothing without one, or while docked."""
        shield = self._module().shield
        return shield is not None and shield.extension <= 0.0 and not shield.opening

    @shielded.setter
    def shielded(self, value: bool) -> None:
        port = self._module()
        if port.shield is not None and port.partner is None:
            port.shield.deploy(not value)

    def position(self, reference_frame: ReferenceFrame) -> Vec3:
        """The middle of its face, in metres."""
        vessel, position_body, _ = self.pose()
        return position_in(reference_frame, vessel, position_body)

    def rotation(self, reference_frame: ReferenceFrame) -> Quat:
        """As a quaternion x, y, z, w."""
        vessel, _, body_from_port = self.pose()
        return compose(frame_from_body(reference_frame, vessel), body_from_port)

    def direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Which way it faces."""
        return rotate(self.rotation(reference_frame), Y_AXIS)

    @property
    def reference_frame(self) -> ReferenceFrame:
        """A frame at its position, whose y is its direction."""
        return MountedFrame(self._game, self)
