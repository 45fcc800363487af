"""Fins, flaps and airbrakes that move."""

from __future__ import annotations

import math

from flybridge.core.errors import InvalidOperationError
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Float32, member, remote_class
from flybridge.services.space_center.checks import within
from flybridge.services.space_center.parts import authority
from flybridge.services.space_center.parts.attitude import AxisSwitches
from flybridge.services.space_center.parts.base import Modelled
from flybridge.services.space_center.parts.ranges import AxisRange
from flybridge.sim.modules.surface import SurfaceModule

MAX_AUTHORITY = 1.5  # times its range, either way


def _deploy_sign(surface: SurfaceModule) -> float:
    """The row's angle has the part's mirroring and the player's inversion in it."""
    spec = surface.spec
    mirrored = spec.flag("usesMirrorDeploy", False) and spec.flag("mirrorDeploy", False)
    flipped = surface.inverted ^ mirrored ^ spec.flag("partDeployInvert", False)
    return -1.0 if flipped and not surface.row.airbrake else 1.0


def deploy_limits_deg(surface: SurfaceModule) -> tuple[float, float]:
    most = abs(math.degrees(surface.row.range))
    return (0.0, most) if surface.row.airbrake else (-MAX_AUTHORITY * most, MAX_AUTHORITY * most)


def deploy_angle_deg(surface: SurfaceModule) -> float:
    return _deploy_sign(surface) * math.degrees(surface.row.deploy_angle)


def set_deploy_angle_deg(surface: SurfaceModule, degrees: float) -> None:
    degrees = within(degrees, *deploy_limits_deg(surface))
    surface.row.deploy_angle = _deploy_sign(surface) * math.radians(degrees)


@remote_class("SpaceCenter")
class ControlSurface(Modelled[SurfaceModule], AxisSwitches):
    """A fin, flap or airbrake that moves."""

    MODULES = ("ModuleControlSurface", "ModuleAeroSurface")

    @property
    def authority_limiter(self) -> Float32:
        """The share of its range in use: in per cent, unlike kRPC's other limiters."""
        return 100.0 * self._module().row.limiter

    @authority_limiter.setter
    def authority_limiter(self, value: Float32) -> None:
        self._module().row.limiter = within(value / 100.0, -MAX_AUTHORITY, MAX_AUTHORITY)

    @property
    def inverted(self) -> bool:
        """Whether it deploys the other way."""
        return self._module().inverted

    @inverted.setter
    def inverted(self, value: bool) -> None:
        self._module().inverted = value

    @property
    def deployed(self) -> bool:
        """Whether it is held out at `deploy_angle`."""
        return self._module().row.deployed or self.deflection_override

    @deployed.setter
    def deployed(self, value: bool) -> None:
        if self.deflection_override:
            raise InvalidOperationError("Switch deflection_override off before setting deployed.")
        self._module().row.deployed = value

    @property
    def deploy_angle(self) -> Float32:
        """In degrees, before `inverted`."""
        return deploy_angle_deg(self._module())

    @deploy_angle.setter
    def deploy_angle(self, value: Float32) -> None:
        set_deploy_angle_deg(self._module(), value)

    @property
    def min_deploy_angle(self) -> Float32:
        """In degrees."""
        return deploy_limits_deg(self._module())[0]

    @property
    def max_deploy_angle(self) -> Float32:
        """In degrees."""
        return deploy_limits_deg(self._module())[1]

    @property
    def deflection_override(self) -> bool:
        """Whether it obeys `deflection`. That ends with the client, and at a load."""
        return self._game.parts.surfaces.holds(self._part().id)

    @member("set_DeflectionOverride")
    def set_deflection_override(self, value: bool, caller: Caller) -> None:
        self._game.parts.surfaces.hold(self._part().id, value, caller)

    @property
    def deflection(self) -> Float32:
        """The command under that override: -1 is `min_deploy_angle` and 1 `max_deploy_angle`."""
        low, high = self.min_deploy_angle, self.max_deploy_angle
        degrees = math.degrees(self._game.parts.surfaces.command(self._id))
        return (2.0 * degrees - low - high) / (high - low) if high > low else 0.0

    @deflection.setter
    def deflection(self, value: Float32) -> None:
        low, high = self.min_deploy_angle, self.max_deploy_angle
        degrees = 0.5 * (low + high + within(value, -1.0) * (high - low))
        self._game.parts.surfaces.set_command(self._id, math.radians(degrees))

    @property
    def surface_area(self) -> Float32:
        """The share of it that moves, which kRPC gives as an area."""
        return self._module().row.moving_share

    @property
    def available_torque(self) -> AxisRange:
        """In N m about pitch, roll and yaw, from full deflection in the present airflow."""
        return authority.surface_torque(self._module())
