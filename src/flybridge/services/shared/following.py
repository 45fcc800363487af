"""Following a reference frame from step to step, without Python where the host allows it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from flybridge.core.errors import FlybridgeError
from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.places import surface_axes, surface_rate
from flybridge.rpc.declare import internal
from flybridge.services.shared.handles import FrameHandle

T = TypeVar("T")


class FrameAxes(Record):
    world_from_frame: Quat = IDENTITY
    rate_world: Vec3  # [rad/s]
    centre: int  # a body's index. Only a `CompiledFrame` gives these two
    origin_world: Vec3  # [m] in that body's world frame
    lost: bool  # what defines the frame is gone, or it has no axes now: the rest means nothing


class FollowedAxes(Bundle):
    axes: FrameAxes


class CompiledFrame(FrameHandle):
    """A frame that kernels can follow. Any other is asked in Python in each step."""

    @internal
    @abstractmethod
    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        """What writes `follower.axes` in each step. Raises if what defines the frame is gone."""

    @internal
    def is_surface_frame_of(self, vessel: HostVessel) -> bool:
        return False


class FrameFollower:
    """Keeps `axes` up to date for one user of a frame.

    Without `needs_rate` the rate may be left out, as beside the game it takes four more readings.
    """

    def __init__(self, axes: FrameAxes | None = None, needs_rate: bool = False) -> None:
        self.axes = FrameAxes.new() if axes is None else axes
        self.followed, self.needs_rate = FollowedAxes(axes=self.axes), needs_rate
        self._held: tuple[Quat, Vec3, Vec3, int] | None = None
        # A script that writes in every step has the plans made anew in every step.
        self._kept = lru_cache(16, typed=True)(lambda make, *arguments: make(*arguments))

    def actions(self, frame: FrameHandle | None, vessel: HostVessel) -> tuple[Action, ...]:
        """For a plan of that vessel's that heeds clients. None stands for the world's axes."""
        if frame is None:
            return self.hold(IDENTITY)
        if not isinstance(frame, CompiledFrame):
            return self.run(_ask, frame, vessel, self.needs_rate)
        try:
            return frame.follow(self, vessel)
        except FlybridgeError:
            self._held, self.axes.lost = None, True
            return ()

    def hold(
        self, world_from_frame: Quat, rate_world: Vec3 = ZERO, origin: Vec3 = ZERO, centre: int = 0
    ) -> tuple[Action, ...]:
        """For a frame that stays as it is until a client acts."""
        if self._held != (held := (world_from_frame, rate_world, origin, centre)):
            self._held, self.axes.centre = held, centre
            write_axes(self.axes, origin, world_from_frame, rate_world)
        return ()

    def run(self, function: Callable[..., None], *arguments: Hashable) -> tuple[Action, ...]:
        """For a frame that `function(self.followed, *arguments)` follows."""
        self._held = None
        return (self._kept(Action, function, self.followed, *arguments),)

    def inner(self, number: int) -> FrameFollower:
        """For one of the frames that the followed one is made of."""
        return self.keep(_new_inner, number, self.needs_rate)

    def keep(self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(*arguments)`, or what that gave for a recent plan."""
        return self._kept(make, *arguments)  # type: ignore[no-any-return]


def _new_inner(number: int, needs_rate: bool) -> FrameFollower:
    return FrameFollower(needs_rate=needs_rate)


def _ask(followed: FollowedAxes, frame: FrameHandle, vessel: HostVessel, needs_rate: bool) -> None:
    try:
        if needs_rate:
            write_axes(followed.axes, ZERO, *frame.motion_for(vessel)[2:])
        else:
            write_axes(followed.axes, ZERO, frame.world_from_frame(), ZERO)
    except FlybridgeError:
        followed.axes.lost = True


@compiled
def write_axes(axes: FrameAxes, origin: Vec3, world_from_frame: Quat, rate_world: Vec3) -> None:
    axes.origin_world = origin
    axes.world_from_frame, axes.rate_world, axes.lost = world_from_frame, rate_world, False


@kernel
def follow_surface(followed: FollowedAxes, blocks: Blocks) -> None:
    position, velocity = blocks.state.position_world, blocks.state.velocity_world
    write_axes(followed.axes, position, surface_axes(position), surface_rate(position, velocity))
