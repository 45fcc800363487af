"""SpaceCenter's objects, as the other services receive them.

SpaceCenter's own classes derive from these. So a service can take a reference frame or a part and
know nothing of the host behind it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from flybridge.core.geometry import Quat, Vec3
from flybridge.host.port import HostVessel, PartInfo
from flybridge.rpc.declare import internal, remote_class


class FrameMotion(NamedTuple):
    """Where a reference frame is and how it moves, in one vessel's world frame."""

    origin_world: Vec3  # [m]
    velocity_world: Vec3  # [m/s] of the origin
    world_from_frame: Quat
    rate_world: Vec3  # [rad/s]


@remote_class("SpaceCenter", name="ReferenceFrame")
class FrameHandle(ABC):
    @internal
    @abstractmethod
    def world_from_frame(self) -> Quat:
        """Its rotation now. Raises InvalidOperationError when what defines it is gone."""

    @internal
    @abstractmethod
    def motion_for(self, vessel: HostVessel) -> FrameMotion:
        """All of its motion now, in that vessel's world frame."""


@remote_class("SpaceCenter", name="Vessel")
class VesselHandle(ABC):
    @internal
    @abstractmethod
    def host_vessel(self) -> HostVessel:
        """Raises InvalidOperationError when the vessel is gone."""


@remote_class("SpaceCenter", name="Part")
class PartHandle(ABC):
    @internal
    @abstractmethod
    def info(self) -> PartInfo:
        """Raises InvalidOperationError when the part is destroyed or unloaded."""


@remote_class("SpaceCenter", name="Orbit")
class OrbitHandle:
    """Other services only pass it on."""
