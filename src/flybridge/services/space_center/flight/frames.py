"""ReferenceFrame, and the frames that clients make out of others."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import cast

from flybridge.core.errors import ArgumentError, InvalidOperationError
from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.host.port import HostVessel
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.maths.vec import add, compose, rotate
from flybridge.rpc.declare import internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.shared.following import CompiledFrame, FollowedAxes, FrameFollower
from flybridge.services.space_center.checks import finite, unit_rotation
from flybridge.services.space_center.flight.motion import MovingFrame
from flybridge.services.space_center.game.game import Game
from flybridge.sim.vessel.vessel import SimVessel

MAX_INGREDIENTS = 200  # frames that one made frame may be evaluated from


@remote_class("SpaceCenter")
@dataclass(frozen=True)
class ReferenceFrame(CompiledFrame):
    """An origin and three left-handed axes, with their velocity and angular velocity."""

    game: Game

    @internal
    @abstractmethod
    def locate(self) -> tuple[int, MovingFrame]:
        """A body that is near, and the frame's motion in that body's world frame."""

    @internal
    def locate_origin(self) -> tuple[int, MovingFrame]:
        """As `locate`, for a caller that needs no axes: a frame may have none, and an origin."""
        return self.locate()

    @internal
    def follow_origin(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        """As `follow`, but the frame is not lost while it only lacks axes."""
        return self.follow(follower, vessel)

    @internal
    def motion(self, body: int, axes: bool = True) -> MovingFrame:
        """Its motion in the world frame of `body`."""
        centre, motion = self.locate() if axes else self.locate_origin()
        if centre == body:
            return motion
        position, velocity = self.game.system.offset(centre, body, self.game.sim.ut)
        origin, drift, rotation, rate = motion
        return MovingFrame(add(origin, position), add(drift, velocity), rotation, rate)

    def motion_for(self, vessel: HostVessel) -> MovingFrame:
        return self.motion(cast(SimVessel, vessel).body.index)

    def world_from_frame(self) -> Quat:
        return self.locate()[1].world_from_frame

    def remove(self) -> None:
        """Give up a frame that this client made. It, and those built on it, can't be used again."""
        raise InvalidOperationError("Only a reference frame that a client made can be removed.")

    @staticmethod
    def create_relative(
        reference_frame: ReferenceFrame,
        position: Vec3 = ZERO,
        rotation: Quat = IDENTITY,
        velocity: Vec3 = ZERO,
        angular_velocity: Vec3 = ZERO,
    ) -> ReferenceFrame:
        """A frame offset from another. All four offsets are given in that other frame."""
        finite(position=position, velocity=velocity, angular_velocity=angular_velocity)
        offset = MovingFrame(position, velocity, unit_rotation(rotation), angular_velocity)
        return _make(RelativeFrame, (reference_frame,), offset)

    @staticmethod
    def create_hybrid(
        position: ReferenceFrame,
        rotation: ReferenceFrame | None = None,
        velocity: ReferenceFrame | None = None,
        angular_velocity: ReferenceFrame | None = None,
    ) -> ReferenceFrame:
        """A frame that takes each of its four parts from another; by default, from the first."""
        others = (frame or position for frame in (rotation, velocity, angular_velocity))
        return _make(HybridFrame, (position, *others), None)


@dataclass(eq=False)
class Claims:
    """How often a client asked for something and has not removed it."""

    count: int = 1

    def check(self, what: str) -> None:
        if not self.count:
            raise DestroyedError(f"The {what} has been removed.")

    def release(self, what: str) -> None:
        self.check(what)
        self.count -= 1


@dataclass(frozen=True)
class MadeFrame(ReferenceFrame):
    parents: tuple[ReferenceFrame, ...]
    offset: MovingFrame | None
    ingredients: int
    claims: Claims

    def remove(self) -> None:
        self.claims.release("reference frame")


class RelativeFrame(MadeFrame):
    def locate(self) -> tuple[int, MovingFrame]:
        self.claims.check("reference frame")
        assert self.offset is not None
        centre, parent = self.parents[0].locate()
        position, velocity, rotation, rate = self.offset
        return centre, MovingFrame(
            parent.position_world(position),
            parent.velocity_world_at(position, velocity),
            *_turned(parent.world_from_frame, parent.rate_world, rotation, rate),
        )

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        self.claims.check("reference frame")
        assert self.offset is not None
        parent, offset = follower.inner(0), follower.inner(1)
        offset.hold(*self.offset[2:], self.offset.origin_world)
        actions = self.parents[0].follow(parent, vessel)
        return actions + follower.run(follow_relative, parent.followed, offset.followed)


@compiled
def _turned(
    world_from_parent: Quat, rate_world: Vec3, parent_from_frame: Quat, rate_parent: Vec3
) -> tuple[Quat, Vec3]:
    rate_world = add(rate_world, rotate(world_from_parent, rate_parent))
    return compose(world_from_parent, parent_from_frame), rate_world


@kernel
def follow_relative(followed: FollowedAxes, parent: FollowedAxes, offset: FollowedAxes) -> None:
    axes, base, turn = followed.axes, parent.axes, offset.axes
    axes.world_from_frame, axes.rate_world = _turned(
        base.world_from_frame, base.rate_world, turn.world_from_frame, turn.rate_world
    )
    axes.origin_world = add(base.origin_world, rotate(base.world_from_frame, turn.origin_world))
    axes.centre, axes.lost = base.centre, base.lost


class HybridFrame(MadeFrame):
    def locate(self) -> tuple[int, MovingFrame]:
        self.claims.check("reference frame")
        position, rotation, velocity, rate = self.parents
        centre, motion = position.locate() if rotation is position else position.locate_origin()
        return centre, MovingFrame(
            motion.origin_world,
            (motion if velocity is position else velocity.motion(centre, False)).velocity_world,
            motion.world_from_frame if rotation is position else rotation.world_from_frame(),
            (motion if rate is position else rate.locate_origin()[1]).rate_world,
        )

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        self.claims.check("reference frame")
        position, rotation, *_ = self.parents
        first = follower.inner(0)
        actions = (position.follow if rotation is position else position.follow_origin)(
            first, vessel
        )
        parts = [first.followed]
        for number, parent in enumerate(self.parents[1:], 1):
            inner = first
            if parent is not position:
                inner = follower.inner(number)
                actions += (parent.follow if number == 1 else parent.follow_origin)(inner, vessel)
            parts.append(inner.followed)
        return actions + follower.run(follow_hybrid, *parts)


@kernel
def follow_hybrid(
    followed: FollowedAxes,
    position: FollowedAxes,
    rotation: FollowedAxes,
    velocity: FollowedAxes,
    rate: FollowedAxes,
) -> None:
    axes = followed.axes
    axes.world_from_frame, axes.rate_world = rotation.axes.world_from_frame, rate.axes.rate_world
    axes.centre, axes.origin_world = position.axes.centre, position.axes.origin_world
    axes.lost = position.axes.lost or rotation.axes.lost or velocity.axes.lost or rate.axes.lost


def _make(
    kind: type[MadeFrame], parents: tuple[ReferenceFrame, ...], offset: MovingFrame | None
) -> ReferenceFrame:
    # Many scripts make the same frame at each pass of a loop and never remove it. They are given
    # one object again and again, which lasts until it has been removed as often.
    game, key = parents[0].game, (parents, offset)
    frame = game.made_frames.get(key)
    if frame is not None and frame.claims.count:
        frame.claims.count += 1
        return frame
    used = (parents[0], *(parent for parent in parents if parent is not parents[0]))
    ingredients = 1 + sum(p.ingredients if isinstance(p, MadeFrame) else 1 for p in used)
    if ingredients > MAX_INGREDIENTS:
        raise ArgumentError(
            f"A reference frame can be built from at most {MAX_INGREDIENTS} others. "
            "Build it on a frame of a body or a vessel, not on the last one made."
        )
    frame = game.made_frames[key] = kind(game, parents, offset, ingredients, Claims())
    return frame
