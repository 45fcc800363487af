"""A force that a client puts on a part."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Quat, Vec3
from flybridge.host.state import point_world
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import add, compose, rotate, sub, unrotate
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.shared.following import FrameAxes, FrameFollower
from flybridge.services.space_center.checks import finite
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.sim.physics.pushing import PushQueue, queue_push
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.heavens import Heavens, offset_between
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import Push

if TYPE_CHECKING:
    from flybridge.services.space_center.parts.part import Part


def push_once(part: SimPart, force: Vec3, position: Vec3, frame: ReferenceFrame) -> None:
    """For one physics step."""
    vessel = part.vessel
    origin, _, rotation, _ = frame.motion(vessel.body.index)
    on_part = _on_part(vessel.ship, part.index, origin, rotation, force, position)
    vessel.push(Push(part.id, *on_part, once=True))


@compiled
def _on_part(
    ship: Ship, part: int, origin_world: Vec3, world_from_frame: Quat, force: Vec3, position: Vec3
) -> tuple[Vec3, Vec3]:
    """That force and position, from a frame into the part's."""
    state, pose = ship.blocks.state, ship.part_masses[part]
    world_from_part = compose(state.world_from_body, pose.body_from_part)
    position_world = add(origin_world, rotate(world_from_frame, position))
    offset_world = sub(position_world, point_world(state, pose.origin_body))
    force_world = rotate(world_from_frame, force)
    return unrotate(world_from_part, force_world), unrotate(world_from_part, offset_world)


class ForceOrder(Record):
    force: Vec3  # [N] these two in its frame
    position: Vec3  # [m]
    force_part: Vec3  # the same in the part's frame, in this step
    position_part: Vec3


class SteadyForce(Bundle):
    order: ForceOrder
    frame: FrameAxes
    heavens: Heavens


@kernel
def apply_force(steady: SteadyForce, ship: Ship, part: int, part_id: int, queue: PushQueue) -> bool:
    """Gives whether it has lost its frame, or Python has to queue its push."""
    order, frame, body = steady.order, steady.frame, ship.planet.figures.index
    if frame.lost:
        return True
    offset, _ = offset_between(steady.heavens, frame.centre, body, ship.blocks.state.ut)
    origin = add(frame.origin_world, offset)
    order.force_part, order.position_part = _on_part(
        ship, part, origin, frame.world_from_frame, order.force, order.position
    )
    if not queue.listed.running or queue.listed.count == len(queue.rows):
        return True
    queue_push(queue, part_id, part, order.force_part, order.position_part, True)
    return False


@remote_class("SpaceCenter")
class Force:
    """A steady force. It ends with its client, its part or its frame, and at a load."""

    def __init__(
        self, part: Part, force: Vec3, position: Vec3, frame: ReferenceFrame, caller: Caller
    ) -> None:
        finite(force=force, position=position)
        self._part, self._frame, self._caller = part, frame, caller
        self._order, self._follower = (
            ForceOrder.new(force=force, position=position),
            FrameFollower(),
        )
        heavens = part._game.system.heavens
        steady = SteadyForce(order=self._order, frame=self._follower.axes, heavens=heavens)
        self._applying = lru_cache(1)(partial(Action, apply_force, steady, then=self._finish))
        self._forces = part._game.parts.forces
        part._game.parts.wake()
        self._forces[self] = None
        caller.on_disconnect(self.remove)

    def _live(self) -> Force:
        if self not in self._forces:
            raise DestroyedError("The force has been removed.")
        return self

    @internal
    def actions(self) -> tuple[Action, ...]:
        """What applies it in each step."""
        try:
            part = self._part._part()
        except InvalidOperationError:
            self.remove()
            return ()
        vessel = part.vessel
        applying = self._applying(vessel.ship, part.index, part.id, vessel.pushes.queue)
        return *self._follower.actions(self._frame, vessel), applying

    def _finish(self, _: object) -> bool:
        """It ends the plan, as the push may have given the vessel another queue."""
        if self._follower.axes.lost:
            self.remove()
        else:
            part, order = self._part._part(), self._order
            part.vessel.push(Push(part.id, order.force_part, order.position_part, once=True))
        return True

    @property
    def part(self) -> Part:
        """The part that it acts on."""
        return self._live()._part

    @property
    def force_vector(self) -> Vec3:
        """In newtons."""
        return self._live()._order.force

    @force_vector.setter
    def force_vector(self, value: Vec3) -> None:
        finite(force_vector=value)
        self._live()._order.force = value

    @property
    def position(self) -> Vec3:
        """Where it acts, in metres."""
        return self._live()._order.position

    @position.setter
    def position(self, value: Vec3) -> None:
        finite(position=value)
        self._live()._order.position = value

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
