"""The reference frames in which a client has given an arming its vectors."""

from __future__ import annotations

import math

from flybridge.core.errors import FlybridgeError
from flybridge.core.geometry import Quat
from flybridge.host.port import HostVessel
from flybridge.jit import compiled
from flybridge.jit.actions import Action
from flybridge.services.control.loop.memory import FrameAxes, Loop
from flybridge.services.shared.axes import OTHER_AXES, WORLD_AXES, world_from_axes
from flybridge.services.shared.handles import FrameHandle

OF_REFERENCE, OF_RING, OF_THROTTLE, OF_SIDE_FORCE = _USES = range(4)


@compiled
def world_from_client(loop: Loop, use: int) -> Quat:
    """NaN once what defines that frame is gone."""
    frame = loop.memory.frames[use]
    return world_from_axes(frame.axes, loop.blocks.state, frame.world_from_frame)


@compiled
def is_lost(world_from_frame: Quat) -> bool:
    x, y, z, w = world_from_frame
    return not math.isfinite(x + y + z + w)


class ClientFrames:
    def __init__(self) -> None:
        self.handles: list[FrameHandle | None] = [None] * len(_USES)
        self.rows = FrameAxes.rows(len(_USES))
        self._axes: list[int] = []
        self._asking = (Action(self._ask),)

    def follow(self, vessel: HostVessel) -> tuple[Action, ...]:
        """What has to come before each of the loop's steps."""
        axes = [WORLD_AXES if each is None else each.axes_for(vessel) for each in self.handles]
        if axes != self._axes:
            self.rows["axes"][:] = self._axes = axes
        return self._asking if OTHER_AXES in axes else ()

    def _ask(self) -> None:
        for use, handle in enumerate(self.handles):
            if handle is not None and self._axes[use] == OTHER_AXES:
                try:
                    self.rows[use].world_from_frame = handle.world_from_frame()
                except FlybridgeError:
                    self.rows[use].world_from_frame = (math.nan, math.nan, math.nan, math.nan)
