"""What all handles of parts share. They hold ids alone, so they outlast staging and loads."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, Protocol, Self, TypeVar, cast

from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.host.port import HostVessel
from flybridge.host.state import State, point_world, root_rate_body, world_from_root
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.maths.vec import compose, inverse, rotate
from flybridge.rpc.declare import internal
from flybridge.rpc.errors import DestroyedError, NotLoadedError
from flybridge.services.shared.following import FollowedAxes, FrameFollower, write_axes
from flybridge.services.space_center.checks import within
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.flight.motion import MovingFrame
from flybridge.sim.modules.base import SimModule
from flybridge.sim.physics.moving_parts import point_body
from flybridge.sim.physics.ship import Ship
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.services.space_center.game.game import Game
    from flybridge.services.space_center.parts.part import Part

M = TypeVar("M", bound=SimModule)

Pose = tuple[SimVessel, Vec3, Quat]  # a vessel, a position in its body frame, body_from_thing


def find_vessel(game: Game, persistent_id: int) -> SimVessel:
    vessel = game.vessel(persistent_id)
    if not vessel.loaded:
        raise NotLoadedError(f"The parts of {vessel.name} are out of range, and not loaded.")
    return vessel


@dataclass(frozen=True)
class OnVessel:
    _game: Game
    _id: int  # persistentId

    def _vessel(self) -> SimVessel:
        return find_vessel(self._game, self._id)


@dataclass(frozen=True)
class OnPart:
    _game: Game
    _id: int  # the simulator's id of the part

    def _part(self) -> SimPart:
        part = self._game.sim.find_part(self._id)
        if part is None:
            raise DestroyedError("The part no longer exists.")
        if not part.vessel.loaded:
            raise NotLoadedError(
                f"{part.vessel.name} is out of range, so its parts are not loaded."
            )
        return part

    def _changed(self) -> None:
        """Let a setting's effect be read back in the same tick."""
        self._game.sim.refresh()


class Component(OnPart):
    """Something that a part is or has."""

    @property
    def part(self) -> Part:
        """The part that it belongs to."""
        return self._part_handle(self._part().id)

    def _part_handle(self, part_id: int) -> Part:
        # Part leads to every component, so it cannot be imported before they are defined.
        from flybridge.services.space_center.parts.part import Part

        return Part(self._game, part_id)


class PartKind(Component):
    """One of kRPC's kinds of part."""

    MODULES: ClassVar[Iterable[str]]  # a part with any of these is of the kind

    @classmethod
    @internal
    def fits(cls, part: SimPart) -> bool:
        spec = part.spec
        return any(module.name in cls.MODULES for module in (*spec.modules, *spec.other_modules))

    @classmethod
    @internal
    def of(cls, game: Game, part: SimPart) -> Self | None:
        return cls(game, part.id) if cls.fits(part) else None


class Modelled(PartKind, Generic[M]):
    """A kind that one module of the simulator stands behind."""

    def _module(self) -> M:
        for module in self._part().modules:
            if module.name in self.MODULES:
                return cast(M, module)
        raise DestroyedError(f"The part is no longer a {type(self).__name__}.")


def inputs(values: Vec3) -> Vec3:
    x, y, z = (within(value, -1.0) for value in values)
    return x, y, z


def position_in(frame: ReferenceFrame, vessel: SimVessel, point_body: Vec3) -> Vec3:
    return frame.motion(vessel.body.index).position(vessel.point_world(point_body))


def frame_from_body(frame: ReferenceFrame, vessel: SimVessel) -> Quat:
    return compose(inverse(frame.world_from_frame()), world_from_root(vessel.blocks.state))


def direction_in(frame: ReferenceFrame, vessel: SimVessel, vector_body: Vec3) -> Vec3:
    return rotate(frame_from_body(frame, vessel), vector_body)


class Mounted(Protocol):
    """Something hashable that sits on a vessel."""

    def pose(self) -> Pose: ...

    def follow(self, follower: FrameFollower) -> tuple[Action, ...]: ...


@dataclass(frozen=True)
class MountedFrame(ReferenceFrame):
    mount: Mounted

    def locate(self) -> tuple[int, MovingFrame]:
        vessel, position_body, body_from_frame = self.mount.pose()
        return vessel.body.index, MovingFrame(
            vessel.point_world(position_body),
            vessel.point_velocity_world(position_body),
            *_mounted_axes(vessel.blocks.state, body_from_frame),
        )

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        return self.mount.follow(follower)


@compiled
def _mounted_axes(state: State, body_from_frame: Quat) -> tuple[Quat, Vec3]:
    """The rotation and the rate of a frame that is fixed in a vessel."""
    rate_world = rotate(state.world_from_body, root_rate_body(state))
    return compose(world_from_root(state), body_from_frame), rate_world


def follow_part(
    follower: FrameFollower, part: SimPart, origin_part: Vec3, part_from_frame: Quat = IDENTITY
) -> tuple[Action, ...]:
    turn = follower.inner(0)
    turn.hold(part_from_frame, ZERO, origin_part)
    return follower.run(follow_mounted, part.vessel.ship, part.index, turn.followed)


@compiled
def write_mounted(
    followed: FollowedAxes, ship: Ship, origin_body: Vec3, body_from_frame: Quat
) -> None:
    state, followed.axes.centre = ship.blocks.state, ship.planet.figures.index
    write_axes(
        followed.axes, point_world(state, origin_body), *_mounted_axes(state, body_from_frame)
    )


@kernel
def follow_mounted(followed: FollowedAxes, ship: Ship, part: int, turn: FollowedAxes) -> None:
    pose = ship.part_masses[part]
    body_from_frame = compose(pose.body_from_part, turn.axes.world_from_frame)
    write_mounted(followed, ship, point_body(pose, turn.axes.origin_world), body_from_frame)
