"""One nozzle of an engine or of an RCS block."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import cast

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Y_AXIS, Quat, Vec3
from flybridge.host.effectors import Pivot
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.maths.vec import add_scaled, compose, quat_between, rotate, scale
from flybridge.rpc.declare import Float32, internal, remote_class
from flybridge.services.shared.following import FollowedAxes, FrameFollower
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.parts.base import (
    Component,
    MountedFrame,
    Pose,
    direction_in,
    position_in,
    write_mounted,
)
from flybridge.sim.modules.attitude import RcsModule
from flybridge.sim.modules.engine import EngineModule
from flybridge.sim.physics.ship import Ship


@remote_class("SpaceCenter")
@dataclass(frozen=True)
class Thruster(Component):
    """A nozzle. Its direction is that of the push on the vessel."""

    _slot: int  # its module's place among the part's
    _index: int

    def _module(self) -> EngineModule | RcsModule:
        return cast("EngineModule | RcsModule", self._part().modules[self._slot])

    def _geometry(self, at_rest: bool = False) -> tuple[Vec3, Vec3]:
        """Position and push, in the body frame."""
        module = self._module()
        if at_rest:
            self._pivot()  # kRPC straightens the gimbal to answer, and fails where there is none
        if isinstance(module, RcsModule):
            jet = module.nozzles[self._index]
            return jet.position_body, scale(jet.exhaust_body, -1.0)
        nozzle = module.nozzles[self._index]
        if at_rest:
            return nozzle.rest_position_body, scale(nozzle.rest_exhaust_body, -1.0)
        return nozzle.position_body, scale(nozzle.exhaust_body, -1.0)

    def _pivot(self) -> Pivot:
        module = self._module()
        if isinstance(module, RcsModule) or module.nozzles[self._index].pivot < 0:
            raise InvalidOperationError("The thruster is not gimballed.")
        return module.part.vessel.blocks.pivots[module.nozzles[self._index].pivot]

    @internal
    def pose(self) -> Pose:
        part = self._part()
        position_body, push_body = self._geometry()
        return part.vessel, position_body, _body_from_thruster(part.body_from_part, push_body)

    @internal
    def follow(self, follower: FrameFollower) -> tuple[Action, ...]:
        module = self._module()
        part, nozzle = module.part, module.row.first_nozzle + self._index
        is_rcs = isinstance(module, RcsModule)
        return follower.run(follow_thruster, part.vessel.ship, part.index, nozzle, is_rcs)

    @property
    def thrust(self) -> Float32:
        """What it gives now, in newtons."""
        module = self._module()
        if isinstance(module, EngineModule):
            return module.row.thrust * module.nozzles[self._index].share
        return module.row.nozzle_thrust * module.nozzles[self._index].level

    def thrust_position(self, reference_frame: ReferenceFrame) -> Vec3:
        """Where the thrust acts now."""
        return position_in(reference_frame, self._part().vessel, self._geometry()[0])

    def thrust_direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Which way it pushes now."""
        return direction_in(reference_frame, self._part().vessel, self._geometry()[1])

    def initial_thrust_position(self, reference_frame: ReferenceFrame) -> Vec3:
        """Where the thrust acts with the gimbal straight. Raises unless `gimballed`."""
        return position_in(reference_frame, self._part().vessel, self._geometry(at_rest=True)[0])

    def initial_thrust_direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Which way it pushes with the gimbal straight. Raises unless `gimballed`."""
        return direction_in(reference_frame, self._part().vessel, self._geometry(at_rest=True)[1])

    @property
    def thrust_reference_frame(self) -> ReferenceFrame:
        """A frame at `thrust_position`, whose y is `thrust_direction`."""
        return MountedFrame(self._game, self)

    @property
    def gimballed(self) -> bool:
        """Whether it can turn."""
        module = self._module()
        return isinstance(module, EngineModule) and module.nozzles[self._index].pivot >= 0

    def gimbal_position(self, reference_frame: ReferenceFrame) -> Vec3:
        """The point that it turns about."""
        return position_in(reference_frame, self._part().vessel, self._pivot().position_body)

    @property
    def gimbal_angle(self) -> Vec3:
        """How far it has turned about the vessel's pitch, roll and yaw axes, in degrees."""
        pivot = self._pivot()
        turn = add_scaled(scale(pivot.axis_x_body, pivot.angle_x), pivot.axis_y_body, pivot.angle_y)
        return scale(turn, math.degrees(1.0))


@compiled
def _body_from_thruster(body_from_part: Quat, push_body: Vec3) -> Quat:
    return compose(quat_between(rotate(body_from_part, Y_AXIS), push_body), body_from_part)


@kernel
def follow_thruster(
    followed: FollowedAxes, ship: Ship, part: int, nozzle: int, is_rcs: bool
) -> None:
    blocks = ship.blocks
    if is_rcs:
        origin, exhaust = (
            blocks.rcs_nozzles[nozzle].position_body,
            blocks.rcs_nozzles[nozzle].exhaust_body,
        )
    else:
        origin, exhaust = blocks.nozzles[nozzle].position_body, blocks.nozzles[nozzle].exhaust_body
    turn = _body_from_thruster(ship.part_masses[part].body_from_part, scale(exhaust, -1.0))
    write_mounted(followed, ship, origin, turn)
