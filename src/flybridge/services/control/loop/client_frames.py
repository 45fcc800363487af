"""The reference frames in which a client has given an arming its vectors."""

from __future__ import annotations

import math

from flybridge.core.geometry import Quat
from flybridge.host.port import HostVessel
from flybridge.jit import compiled
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle
from flybridge.services.shared.following import FrameAxes, FrameFollower
from flybridge.services.shared.handles import FrameHandle

OF_REFERENCE, OF_RING, OF_THROTTLE, OF_SIDE_FORCE = _USES = range(4)


class ClientAxes(Bundle):
    reference: FrameAxes
    ring: FrameAxes
    throttle: FrameAxes
    side_force: FrameAxes


@compiled
def world_from_client(axes: FrameAxes) -> Quat:
    """NaN once what defines that frame is gone."""
    return (math.nan, math.nan, math.nan, math.nan) if axes.lost else axes.world_from_frame


@compiled
def is_lost(world_from_frame: Quat) -> bool:
    x, y, z, w = world_from_frame
    return not math.isfinite(x + y + z + w)


class ClientFrames:
    def __init__(self) -> None:
        self.handles: list[FrameHandle | None] = [None] * len(_USES)
        self._followers = [FrameFollower() for _ in _USES]
        reference, ring, throttle, side_force = (each.axes for each in self._followers)
        self.axes = ClientAxes(
            reference=reference, ring=ring, throttle=throttle, side_force=side_force
        )

    def follow(self, vessel: HostVessel) -> tuple[Action, ...]:
        """What has to come before each of the loop's steps."""
        actions: tuple[Action, ...] = ()
        for follower, handle in zip(self._followers, self.handles, strict=True):
            actions += follower.actions(handle, vessel)
        return actions
