"""flybridge's AutoPilot and SAS in place of the game's, for one vessel."""

from __future__ import annotations

import math
from collections.abc import Generator
from typing import Any

from krpc.utils import snake_case

from flybridge.core.errors import ArgumentError
from flybridge.host.commands import SasMode
from flybridge.live.host import LiveHost
from flybridge.live.vessel.vessel import LiveVessel
from flybridge.services.live.handles import GameObject
from flybridge.services.shared.steering import BEFORE_CALLS, SteeringService, VesselAutoPilot

_ERRORS = ("Error", "AttitudeError", "PitchError", "HeadingError", "RollError")
_TARGETS = ("Pitch", "Heading", "Roll", "Direction", "Rotation")
READINGS = (
    *_ERRORS,
    *(f"Current{name}" for name in _ERRORS),
    *(f"CurrentTarget{name}" for name in _TARGETS),
    *("DiagnosticLogging", "DiagnosticLog"),
)
_SETTINGS = (
    *("ReferenceFrame", "TargetRotation", "TargetRoll", "TargetSmoothingTime"),
    *("MaxAngularVelocity", "RollStartAngle", "RollEngageAngle"),
    *("StoppingAngleThreshold", "StoppingVelocityThreshold"),
)
_IN_EFFECT = {*_SETTINGS, *(f"Target{name}" for name in _TARGETS), "UpReference", "ShowInfoUI"}


class StandInPilot:
    def __init__(self, host: LiveHost, vessel: LiveVessel, steering: SteeringService) -> None:
        self._host, self._vessel, self._steering = host, vessel, steering
        link = host.tracker.link
        pilot = link.call("Vessel_get_AutoPilot", vessel.object_id)
        surface = link.call("Vessel_get_SurfaceReferenceFrame", vessel.object_id)
        self.object_id: int = pilot.value
        self._surface: int = surface.value
        self._calls = [(f"AutoPilot_get_{name}", self.object_id) for name in _SETTINGS]
        self._settings: list[Any] = []
        self._changed = True  # by a client, since the tick was read
        self._is_engaged = "AutoPilot_get_Engaged", self.object_id
        host.tracker.scene.watches.values([self._is_engaged], fresh=True)
        steering.forget(vessel)

    @property
    def ours(self) -> VesselAutoPilot:
        """Asked for anew each time, since that is what wakes the steering's link."""
        ours = self._steering.auto_pilot(self._vessel)
        ours.orders.own_law = True
        return ours

    @property
    def engaged(self) -> bool:
        return self.ours.engaged

    def step(self) -> None:
        """Relieve the game's AutoPilot whenever that is found engaged."""
        if self._host.tracker.scene.watches.value(*self._is_engaged):
            self._vessel.shared_inputs.orders.append(
                ("AutoPilot_set_Engaged", self.object_id, False)
            )
            self.engage(True)
        if self.engaged:
            self.follow_target()

    def engage(self, on: bool, refuses_sas: bool = False) -> None:
        if on:
            self.ours.engage(None, refuses_sas)
        else:
            self.ours.disengage()

    def leave(self) -> None:
        self._steering.forget(self._vessel)

    def note_change(self, member: str, arguments: list[Any]) -> None:
        """A client is calling that member of the game's AutoPilot, which changes it."""
        self._changed = True
        setting, orders = member.removeprefix("set_"), self.ours.orders
        if member == "Reset":
            self.leave()
            self._settings = []
        elif setting == "SoftStartTime":
            orders.set_soft_start(*arguments)
        elif setting == "DiagnosticLogging":
            orders.set_logging(*arguments)
        elif setting == "UpdateMode":
            orders.update_mode = int(*arguments)
            if self._host.own_sas and orders.update_mode == BEFORE_CALLS:
                self._steering.warn_unused("update_mode = before_calls")
        elif self._host.own_sas and setting != member and setting not in _IN_EFFECT:
            self._steering.warn_unused(snake_case(setting))

    def switch_sas(self, on: bool) -> None:
        self._steering.switch_sas(self._vessel, on)

    def set_sas_mode(self, mode: int) -> None:
        if not 0 <= mode < len(SasMode):
            raise ArgumentError(f"{mode} is not a SAS mode.")
        self._vessel.blocks.switches.sas_mode = mode

    def follow_target(self) -> None:
        """Take the target and the settings from the game's AutoPilot."""
        settings = self._host.tracker.scene.watches.values(self._calls, fresh=self._changed)
        self._changed = False
        if settings == self._settings:
            return
        self._settings, orders, own = settings, self.ours.orders, self.ours.orders.settings
        frame, rotation, roll, own.target_smoothing_time, own.max_angular_velocity = settings[:5]
        own.roll_start_angle, own.roll_engage_angle = settings[5:7]
        orders.stopping_angle_threshold, orders.stopping_velocity_threshold = settings[7:]
        orders.frame = None if frame == self._surface else GameObject(frame, self._host)
        orders.target.set_rotation(rotation)
        orders.target.roll = math.radians(roll)
        orders.changed = True

    def wait(self, timeout: float) -> Generator[object, None, None]:
        self.follow_target()
        return self.ours.wait(timeout)

    def read(self, name: str) -> Any:
        """A property by its name on the wire."""
        switches, ours = self._vessel.blocks.switches, self.ours
        plain = {
            "Engaged": ours.engaged,
            "SAS": switches.sas,
            "SASMode": switches.sas_mode,
            "DiagnosticLogging": ours.orders.diagnostic_logging,
        }
        if name in plain:
            return plain[name]
        if name == "DiagnosticLog":
            return ours.orders.log_text()
        self.follow_target()
        if name == "Error":
            return ours.error()
        target = ours.followed() if name.startswith("Current") else ours.orders.target
        if name.startswith("CurrentTarget"):
            angles = map(math.degrees, (target.pitch, target.heading, target.roll))
            values = (*angles, target.direction, target.frame_from_target)
            return values[_TARGETS.index(name.removeprefix("CurrentTarget"))]
        if name.endswith("RollError"):
            return ours.roll_error(target)
        errors = ours.attitude_error(target)
        sizes = (ours.whole_error(target), errors, *map(abs, errors))
        return sizes[_ERRORS.index(name.removeprefix("Current"))]
