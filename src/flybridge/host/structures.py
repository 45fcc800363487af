"""What a host offers for things that stand on the ground: anchors, hinges, ranges and touches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from flybridge.core.geometry import Quat, Vec3
from flybridge.jit.actions import Action
from flybridge.jit.records import Flags, Floats
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.physics import VesselRanges
from flybridge.ksp.vessel import Part, VesselDescription

if TYPE_CHECKING:
    from flybridge.host.port import HostVessel, PartInfo


class HostHinge(Protocol):
    """Good until the next load. Only `locked` may be written."""

    spec: Module
    position: float  # [rad]
    speed: float  # [rad/s] as commanded
    motor_size: float  # 0..1
    effort_limit: float  # 0..1
    damping: float  # 1 is the part's own

    @property
    def live(self) -> tuple[Floats, Flags]:
        """`position` and `locked`, each (1,), for a kernel until the vessels change."""

    @property
    def target(self) -> float: ...

    @property
    def limits(self) -> tuple[float, float]: ...

    @property
    def max_effort(self) -> float: ...

    @property
    def engaged(self) -> bool: ...

    @property
    def powered(self) -> bool: ...

    @property
    def locked(self) -> bool: ...

    @locked.setter
    def locked(self, locked: bool) -> None: ...


@dataclass(frozen=True, slots=True)
class PlacedPart:
    """A part as it is now."""

    info: PartInfo
    spec: Part  # its links and modules, and its tanks as they are
    position_body: Vec3  # [m]
    body_from_part: Quat
    corners_body: Sequence[Vec3]  # [m] of the box around it
    mass: float  # [kg] with its resources and the parts without physics that it carries
    hinge: HostHinge | None
    swings: bool  # it is on the moving side of a servo


@dataclass(frozen=True, slots=True)
class Touch:
    """A part of one vessel against a part of another, in the step that is open."""

    part: PartInfo
    other_part: PartInfo
    other_vessel: int  # its persistentId
    force_world: Vec3  # [N] on `part`


@dataclass(frozen=True, slots=True)
class Ground:
    """A spot on a body."""

    body: str
    latitude: float  # [rad]
    longitude: float  # [rad]


class Structures(ABC):
    @abstractmethod
    def parts(self, vessel: HostVessel) -> Sequence[PlacedPart]:
        """In part order. It is built at each call."""

    @abstractmethod
    def root_pose(self, vessel: HostVessel) -> tuple[Vec3, Quat]:
        """The position [m] of its root part in the world frame, and world_from_root."""

    @abstractmethod
    def live_root_body(self, vessel: HostVessel) -> Floats:
        """[m] (3,) its root part's position, for a kernel, until the vessels change."""

    @abstractmethod
    def owner(self, flight_id: int) -> HostVessel | None:
        """The vessel that has this part."""

    @abstractmethod
    def hinge(self, flight_id: int) -> HostHinge | None:
        """None if the part is gone, or is no hinge."""

    @abstractmethod
    def touches(self, vessel: HostVessel) -> list[Touch]:
        """One touch for each pair of parts in contact. Read it after `actuate`."""

    @abstractmethod
    def touch_checks(self, vessel: HostVessel) -> tuple[Action, ...]:
        """One gives true once other parts touch than do now. They hold until the vessels change."""

    @abstractmethod
    def terrain_altitude(self, ground: Ground) -> float:
        """[m] above sea level; negative under the sea."""

    @abstractmethod
    def erect(
        self, craft: VesselDescription, ground: Ground, heading: float, lift: float = 0.0
    ) -> HostVessel:
        """Add a craft, upright, landed and anchored, its root over the spot.

        Its editor's +X points to `heading` [rad], and its lowest point is `lift` [m] above the
        ground at the spot. No later launch clears it away.
        """

    @abstractmethod
    def anchor(self, vessel: HostVessel, anchored: bool) -> None:
        """Fix it to the turning ground in the pose that it has, or let it go."""

    @abstractmethod
    def anchored(self, vessel: HostVessel) -> bool: ...

    @abstractmethod
    def hold(self, vessel: HostVessel, root_world: Vec3, world_from_root: Quat) -> None:
        """Move it so that its root part has that pose, and keep it there, turning with the body."""

    @abstractmethod
    def release(self, vessel: HostVessel) -> None:
        """End a hold."""

    @abstractmethod
    def remove(self, vessel: HostVessel) -> None: ...

    @abstractmethod
    def fly(self, vessel: HostVessel) -> None:
        """Go to the flight scene, with that vessel active."""

    @abstractmethod
    def ranges(self, vessel: HostVessel) -> VesselRanges: ...

    @abstractmethod
    def set_ranges(self, vessel: HostVessel, ranges: VesselRanges | None) -> None:
        """Replace the distances at which it loads and unpacks. None gives it its own back."""

    @abstractmethod
    def set_exhaust(self, vessel: HostVessel, pushes: bool | None) -> int:
        """Say whether its exhaust pushes other vessels. Gives how many engines that changed.

        None gives each engine its own setting back.
        """

    @abstractmethod
    def reset(self) -> None:
        """End every hold, and undo every `set_ranges` and `set_exhaust`. Anchors stay."""
