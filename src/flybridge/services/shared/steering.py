"""SAS and the AutoPilot, as the services that speak for them to clients see them."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Protocol

from flybridge.core.errors import ArgumentRangeError
from flybridge.core.geometry import Vec3
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.model.sas.target import PointingTarget
from flybridge.model.stock.law import StockLaw
from flybridge.model.stock.settings import PilotSettings
from flybridge.runtime.plugin import SharedAs
from flybridge.services.shared.following import FrameFollower, follow_surface
from flybridge.services.shared.handles import FrameHandle
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.snapshots import B, SnapshotCount, Snapshots

AFTER_CALLS, BEFORE_CALLS, MANUAL = range(3)  # when in a tick the law runs
# kRPC 0.5.4's defaults [s]. They would make every turn slow, so they bind only once they are set.
STOPPING_TIME: Vec3 = (0.5, 0.5, 0.5)
DECELERATION_TIME: Vec3 = (5.0, 5.0, 5.0)
LOG_ROWS = 3000


@dataclass(slots=True, eq=False)
class Orders:
    """What a script has told one vessel's AutoPilot."""

    own_law: bool  # flybridge's law flies in place of kRPC's
    frame: FrameHandle | None = None  # None: the vessel's surface frame
    target: PointingTarget = field(default_factory=PointingTarget)
    settings: PilotSettings = field(default_factory=PilotSettings.new)
    update_mode: int = AFTER_CALLS
    stopping_angle_threshold: float = 1.0  # [°] that a wait accepts
    stopping_velocity_threshold: float = 0.05  # [rad/s]
    show_info_ui: bool = False
    diagnostic_logging: bool = False
    log: list[str] = field(default_factory=list)  # lines of CSV, the header first
    snapshots: Snapshots[Any] | None = None  # of the steps that have no line there yet

    # For flybridge's law alone.
    stopping_time: Vec3 | None = None  # [s]
    deceleration_time: Vec3 | None = None  # [s]
    fades_in: bool = False  # the soft start has been set

    # Whoever writes sets these, and the law clears them.
    changed: bool = True
    retargeted: bool = True

    def follow_frame(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        if self.frame is None:
            return follower.run(follow_surface, vessel.blocks)
        return follower.actions(self.frame, vessel)

    def set_soft_start(self, seconds: float) -> None:
        self.settings.soft_start_time, self.fades_in, self.changed = seconds, True, True

    def set_braking(self, name: str, times: Vec3) -> None:
        """`name` is `stopping_time` or `deceleration_time`."""
        if not all(0.0 < time < math.inf for time in times):
            raise ArgumentRangeError(f"{name} must be finite and above 0, not {times}.")
        setattr(self, name, times)
        self.changed = True

    def set_logging(self, on: bool) -> None:
        self.diagnostic_logging = on
        if on:
            self.log, self.snapshots = [], None

    def log_actions(
        self, law: B, count: SnapshotCount, header: Callable[[B], str], line: Callable[[B], str]
    ) -> tuple[Action, ...]:
        """What adds a line about `law` to the log, after each of its steps."""
        if not self.diagnostic_logging:
            return ()
        if self.snapshots is None or self.snapshots.source is not law:
            self._write_lines()
            self.log = self.log if self.log[1:] else [header(law)]
            count.taken, count.room = 0, LOG_ROWS + 1 - len(self.log)
            self.snapshots = Snapshots(law, line, count, self._end_logging)
        return self.snapshots.actions

    def log_text(self) -> str:
        self._write_lines()
        return "".join(f"{line}\n" for line in self.log) if self.log[1:] else ""

    def _write_lines(self) -> None:
        if self.snapshots is not None:
            self.log += self.snapshots.new_lines()

    def _end_logging(self, _: object) -> bool:
        self.diagnostic_logging = False
        return True


class VesselAutoPilot(Protocol):
    """The errors are in degrees. They, `update` and `wait` raise unless it is engaged."""

    orders: Orders
    engaged: bool
    law: StockLaw  # kRPC's, as it last ran

    def engage(self, owner: object, refuses_sas: bool) -> None:
        """With `refuses_sas`, switching SAS on is an error; without, it is undone in silence."""

    def disengage(self) -> None: ...

    def update(self) -> None:
        """Run the law for this tick, unless it has run."""

    def followed(self) -> PointingTarget:
        """The target, or the attitude on the way to one that is being smoothed."""

    def attitude_error(self, target: PointingTarget) -> Vec3:
        """The turns still to be made about the vessel's pitch, yaw and roll axes."""

    def roll_error(self, target: PointingTarget) -> float: ...

    def whole_error(self, target: PointingTarget) -> float:
        """The error of the nose, or of the whole attitude if the target has a roll."""

    def error(self) -> float:
        """The whole error from the target. Unless it is engaged, that of the SAS mode."""

    def wait(self, timeout: float) -> Generator[object, None, None]:
        """A procedure's wait, until the vessel is steady. `timeout` is on the wall [s]."""

    def control_swing(self) -> Vec3:
        """The mean distance of each axis's output from its own mean."""


class SteeringService(Protocol):
    def auto_pilot(self, vessel: HostVessel) -> VesselAutoPilot:
        """The same one until a load or `forget`."""

    def forget(self, vessel: HostVessel) -> None:
        """Disengage the AutoPilot, and put its target and settings back to their defaults."""

    def release(self, owner: object) -> list[Orders]:
        """Disengage those that `owner` engaged, and give their orders."""

    def switch_sas(self, vessel: HostVessel, on: bool) -> None: ...

    def true_torque(self, vessel: HostVessel) -> tuple[Vec3, Vec3]:
        """[N m] The most that a command on one axis adds about that axis, each way."""

    def pointing(self, vessel: HostVessel) -> Pointing:
        """For observers. The same record until the next load."""

    def warn(self, message: str) -> None:
        """Tell the user, once."""

    def warn_unused(self, setting: str) -> None:
        """Tell the user that flybridge's law does not read this setting of kRPC's."""


STEERING = SharedAs[SteeringService]("SAS")
