"""A force that a client puts on a part."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Vec3
from flybridge.maths.vec import compose, sub, unrotate
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.space_center.checks import finite
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import Push

if TYPE_CHECKING:
    from flybridge.services.space_center.parts.part import Part


def push_once(part: SimPart, force: Vec3, position: Vec3, frame: ReferenceFrame) -> None:
    """For one physics step."""
    vessel = part.vessel
    motion = frame.motion(vessel.body.index)
    world_from_part = compose(vessel.blocks.state.world_from_body, part.body_from_part)
    offset_world = sub(motion.position_world(position), vessel.point_world(part.position_body))
    force_part = unrotate(world_from_part, motion.direction_world(force))
    vessel.push(Push(part.id, force_part, unrotate(world_from_part, offset_world), once=True))


@remote_class("SpaceCenter")
class Force:
    """A steady force. It ends with its client, its part or its frame, and at a load."""

    def __init__(
        self, part: Part, force: Vec3, position: Vec3, frame: ReferenceFrame, caller: Caller
    ) -> None:
        finite(force=force, position=position)
        self._part, self._force, self._position, self._frame = part, force, position, frame
        self._caller = caller
        self._forces = part._game.parts.forces
        part._game.parts.wake()
        self._forces[self] = None
        caller.on_disconnect(self.remove)

    def _live(self) -> Force:
        if self not in self._forces:
            raise DestroyedError("The force has been removed.")
        return self

    @internal
    def apply(self) -> None:
        try:
            push_once(self._part._part(), self._force, self._position, self._frame)
        except InvalidOperationError:
            self.remove()

    @property
    def part(self) -> Part:
        """The part that it acts on."""
        return self._live()._part

    @property
    def force_vector(self) -> Vec3:
        """In newtons."""
        return self._live()._force

    @force_vector.setter
    def force_vector(self, value: Vec3) -> None:
        finite(force_vector=value)
        self._live()._force = value

    @property
    def position(self) -> Vec3:
        """Where it acts, in metres."""
        return self._live()._position

    @position.setter
    def position(self, value: Vec3) -> None:
        finite(position=value)
        self._live()._position = value

    @property
    def reference_frame(self) -> ReferenceFrame:
        """The frame of those two vectors."""
        return self._live()._frame

    @reference_frame.setter
    def reference_frame(self, value: ReferenceFrame) -> None:
        self._live()._frame = value

    def remove(self) -> None:
        """End it."""
        del self._forces[self._live()]
        self._caller.cancel_on_disconnect(self.remove)
