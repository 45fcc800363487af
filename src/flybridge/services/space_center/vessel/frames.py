"""The frames whose origin is a vessel's centre of mass."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.host.state import State, root_rate_body, world_from_root
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.maths.places import surface_axes, surface_rate
from flybridge.maths.vec import add, cross, norm, rotate, scale, sub
from flybridge.services.shared.following import (
    FollowedAxes,
    FrameFollower,
    follow_surface,
    write_axes,
)
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.flight.motion import MovingFrame, path_axes, path_rate
from flybridge.sim.vessel.sighting import Sighting, SimSighter, target_motion, target_of
from flybridge.sim.vessel.vessel import SimVessel

LEAST_SPEED = 0.1  # [m/s] at which kRPC gives axes to a frame that follows a velocity
_HULL, _SURFACE, _ORBITAL, _SURFACE_VELOCITY, _SURFACE_SPEED = range(5)
_SINGULAR = (
    "The reference frame is singular: the velocity that it follows is under "
    f"{LEAST_SPEED:g} m/s. Use surface_reference_frame until the vessel moves."
)
_NO_TARGET = "The vessel has no target to measure its speed against."


@compiled
def acceleration_world(state: State) -> Vec3:
    return add(state.gravity_world, rotate(state.world_from_body, state.felt_acceleration_body))


@compiled
def _rotation(kind: int, state: State) -> Quat:
    if kind == _HULL:
        return world_from_root(state)
    if kind == _SURFACE:
        return surface_axes(state.position_world)
    course = state.velocity_world if kind == _ORBITAL else state.surface_velocity_world
    return path_axes(state.position_world, course, -1.0 if kind == _SURFACE_VELOCITY else 1.0)


@compiled
def _rate(kind: int, state: State) -> Vec3:
    if kind == _HULL:
        return rotate(state.world_from_body, root_rate_body(state))
    position, velocity = state.position_world, state.velocity_world
    if kind == _SURFACE:
        return surface_rate(position, velocity)
    course, change = velocity, acceleration_world(state)
    if kind != _ORBITAL:
        course = state.surface_velocity_world
        change = sub(change, cross(state.planet_rate_world, velocity))
    return path_rate(position, velocity, course, change)


@compiled
def _is_singular(kind: int, state: State) -> bool:
    """As in kRPC, a frame that follows a velocity has no axes at rest."""
    return kind >= _SURFACE_VELOCITY and norm(state.surface_velocity_world) < LEAST_SPEED


@kernel
def follow_vessel(followed: FollowedAxes, blocks: Blocks, kind: int, needs_axes: bool) -> None:
    state = blocks.state
    write_axes(followed.axes, state.position_world, _rotation(kind, state), _rate(kind, state))
    followed.axes.lost = needs_axes and _is_singular(kind, state)


@dataclass(frozen=True)
class VesselFrame(ReferenceFrame):
    KIND: ClassVar[int]

    pid: int

    def _velocity(self, state: State) -> Vec3:
        return state.velocity_world

    def locate(self) -> tuple[int, MovingFrame]:
        return self._locate(True)

    def locate_origin(self) -> tuple[int, MovingFrame]:
        return self._locate(False)

    def world_from_frame(self) -> Quat:
        state = self.game.vessel(self.pid).blocks.state
        if _is_singular(self.KIND, state):
            raise InvalidOperationError(_SINGULAR)
        return _rotation(self.KIND, state)

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        return self._follow(follower, self._followed(follower), True)

    def follow_origin(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        return self._follow(follower, self._followed(follower), False)

    def _followed(self, follower: FrameFollower) -> SimVessel:
        own = self.game.vessel(self.pid)
        own.records.motion.followed, follower.axes.centre = True, own.body_index
        return own

    def _locate(self, needs_axes: bool) -> tuple[int, MovingFrame]:
        vessel, kind = self.game.vessel(self.pid), self.KIND
        state = vessel.blocks.state
        if needs_axes and _is_singular(kind, state):
            raise InvalidOperationError(_SINGULAR)
        return vessel.body_index, MovingFrame(
            state.position_world, self._velocity(state), _rotation(kind, state), _rate(kind, state)
        )

    def _follow(
        self, follower: FrameFollower, own: SimVessel, needs_axes: bool
    ) -> tuple[Action, ...]:
        actions = follower.run(follow_vessel, own.blocks, self.KIND, needs_axes)
        if self.KIND >= _SURFACE_VELOCITY and not own.loaded:  # a step leaves that velocity out
            return self.game.sim.filling() + actions
        return actions


class HullFrame(VesselFrame):
    KIND = _HULL


class SurfaceFrame(VesselFrame):
    KIND = _SURFACE

    def is_surface_frame_of(self, vessel: HostVessel) -> bool:
        return vessel.persistent_id == self.pid

    def _follow(
        self, follower: FrameFollower, own: SimVessel, needs_axes: bool
    ) -> tuple[Action, ...]:
        """Most flights have built this kernel, and need no other."""
        return follower.run(follow_surface, own.blocks)


class OrbitalFrame(VesselFrame):
    KIND = _ORBITAL


class OrbitSpeedFrame(OrbitalFrame):
    def _velocity(self, state: State) -> Vec3:
        return ZERO


class SurfaceVelocityFrame(VesselFrame):
    KIND = _SURFACE_VELOCITY


class SurfaceSpeedFrame(VesselFrame):
    KIND = _SURFACE_SPEED

    def _velocity(self, state: State) -> Vec3:
        return sub(state.velocity_world, state.surface_velocity_world)


class TargetSpeedFrame(VesselFrame):
    def world_from_frame(self) -> Quat:
        return self.locate()[1].world_from_frame

    def _locate(self, needs_axes: bool) -> tuple[int, MovingFrame]:
        game, own = self.game, self.game.vessel(self.pid)
        if (target := target_of(own)) is None:
            raise InvalidOperationError(_NO_TARGET)
        _, velocity, gravity = target_motion(game.system.heavens, own.ship, game.sim.ut, *target)
        if needs_axes and norm(velocity) < LEAST_SPEED:
            raise InvalidOperationError(_SINGULAR)
        state = own.blocks.state
        axes = _closing_axes(state, velocity, gravity)
        velocity = add(state.velocity_world, velocity)
        return own.body_index, MovingFrame(state.position_world, velocity, *axes)

    def _follow(
        self, follower: FrameFollower, own: SimVessel, needs_axes: bool
    ) -> tuple[Action, ...]:
        sighter = follower.keep(SimSighter, own)
        if not (actions := sighter.of_target()):
            raise InvalidOperationError(_NO_TARGET)
        return actions + follower.run(follow_closing, own.blocks, sighter.sighting, needs_axes)


@compiled
def _closing_axes(state: State, target_velocity: Vec3, target_gravity: Vec3) -> tuple[Quat, Vec3]:
    """As in kRPC, both are taken to fall freely, each about the body that it orbits."""
    position, closing = state.position_world, scale(target_velocity, -1.0)
    change = sub(state.gravity_world, target_gravity)
    return path_axes(position, closing), path_rate(position, state.velocity_world, closing, change)


@kernel
def follow_closing(
    followed: FollowedAxes, blocks: Blocks, sighting: Sighting, needs_axes: bool
) -> None:
    velocity, gravity = sighting.sights.target_velocity_world, sighting.sighted.target_gravity_world
    state = blocks.state
    write_axes(followed.axes, state.position_world, *_closing_axes(state, velocity, gravity))
    followed.axes.lost = needs_axes and norm(velocity) < LEAST_SPEED
