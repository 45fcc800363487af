"""One vessel's AutoPilot: which law flies it, and how far it is from its target."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator

from flybridge.core.errors import ArgumentError, InvalidOperationError
from flybridge.core.geometry import Quat, Vec3
from flybridge.core.waits import A_CHANGE
from flybridge.host.port import HostVessel
from flybridge.host.state import Situation, world_from_root
from flybridge.jit.actions import Action
from flybridge.maths import vec
from flybridge.maths.places import surface_axes
from flybridge.model.sas.aim import attitude_error
from flybridge.model.sas.target import PointingTarget
from flybridge.model.stock.law import new_law
from flybridge.runtime.plugin import Context
from flybridge.services.sas.modes import direction_of
from flybridge.services.sas.pilots import TargetPilot, true_torque
from flybridge.services.sas.stock_pilot import StockPilot
from flybridge.services.sas.waiting import SETTLED, STALLED, Wait, Waits, error_from, nose_error
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.steering import MANUAL, Orders


class AutoPilotState:
    """See `VesselAutoPilot`."""

    def __init__(
        self,
        context: Context,
        vessel: HostVessel,
        pointing: Pointing,
        waits: Waits,
        is_armed: Callable[[], bool],
        on_engage: Callable[[], None],
    ) -> None:
        self._context, self._host, self._pid = context, context.host, vessel.persistent_id
        self._pointing, self._waits = pointing, waits
        self._is_armed, self._on_engage = is_armed, on_engage
        self.orders = Orders(own_law=bool(context.settings.get("sas")))
        self.engaged = self.refuses_sas = False
        self.owner: object = None
        self.law = new_law(self.orders.settings)
        self._pilot: StockPilot | TargetPilot = self._start_stock(vessel)

    def engage(self, owner: object, refuses_sas: bool) -> None:
        vessel = self._vessel
        # kRPC's law starts afresh, its fade included, even if it is flying.
        if not (self.engaged and isinstance(self._pilot, TargetPilot)):
            self._pilot = self._start_stock(vessel)
        self.engaged, self.owner, self.refuses_sas = True, owner, refuses_sas
        vessel.blocks.switches.sas = False
        self._on_engage()

    def disengage(self) -> None:
        self.engaged = False

    def actions(self, vessel: HostVessel) -> tuple[Action, ...]:
        return self._chosen(vessel).actions(vessel)

    def update(self) -> None:
        self._require_engaged()
        vessel = self._vessel
        if not vessel.packed:
            self._chosen(vessel).update(vessel)

    def followed(self) -> PointingTarget:
        target, pilot = self.orders.target, self._pilot
        if not self.engaged or self.orders.settings.target_smoothing_time == 0.0:
            return target
        if isinstance(pilot, StockPilot):
            return target.moved_to(self.law.followed.frame_from_target)
        tracker = pilot.steering.target
        return target.moved_to(tracker.frame_from_target) if tracker.started else target

    def attitude_error(self, target: PointingTarget) -> Vec3:
        x, roll, z = attitude_error(self._frame_from_body(), target.frame_from_target)
        # kRPC takes the roll about the target's nose, and then its share about the vessel's.
        return math.degrees(x), math.degrees(z), math.degrees(roll) * math.cos(math.hypot(x, z))

    def roll_error(self, target: PointingTarget) -> float:
        error = self.attitude_error(target)[2]
        if not target.holds_roll:
            raise InvalidOperationError("There is no roll error while target_roll is not set.")
        return abs(error)

    def whole_error(self, target: PointingTarget) -> float:
        return error_from(self._frame_from_body(), target.frame_from_target, target.holds_roll)

    def error(self) -> float:
        vessel = self._vessel
        if self.engaged or not vessel.blocks.switches.sas:
            return self.whole_error(self.orders.target)
        if direction := direction_of(vessel):
            return nose_error(world_from_root(vessel.blocks.state), direction)
        raise InvalidOperationError(
            "The auto-pilot is not engaged, and the SAS mode has no direction to point in."
        )

    def wait(self, timeout: float) -> Generator[object, None, None]:
        orders, epoch = self.orders, self._host.load_epoch
        if math.isnan(timeout):
            raise ArgumentError("The timeout must be a number.")
        if self.engaged and orders.update_mode == MANUAL:
            raise InvalidOperationError(
                "The auto-pilot cannot be waited for in the manual update mode, where only "
                "calls of update() run it."
            )
        vessel = self._vessel
        with self._waits.watching(wait := Wait(self._context, self, vessel, timeout)):
            while self._host.load_epoch == epoch and self._host.find(self._pid) is vessel:
                progress = wait.progress(error := self.error())
                if progress == SETTLED:
                    return
                if progress == STALLED:
                    obstacle = self._obstacle(vessel, error, wait.settling.steady)
                    raise InvalidOperationError(
                        f"The auto-pilot timed out after {wait.spent:.0f} s, {error:.1f} degrees "
                        f"from its target{obstacle}."
                    )
                yield A_CHANGE
        raise InvalidOperationError("The flight ended while the auto-pilot was turning.")

    def control_swing(self) -> Vec3:
        if isinstance(self._pilot, TargetPilot):
            return self._pilot.steering.activity.unrest
        return self.law.oscillation.gates.swing

    @property
    def _vessel(self) -> HostVessel:
        if vessel := self._host.find(self._pid):
            return vessel
        raise InvalidOperationError("The vessel no longer exists.")

    def _start_stock(self, vessel: HostVessel) -> StockPilot:
        self.law, self.orders.retargeted = new_law(self.orders.settings, self.law), True
        return StockPilot(self._host.delays, vessel, self._pointing, self.orders, self.law)

    def _chosen(self, vessel: HostVessel) -> StockPilot | TargetPilot:
        """Once flybridge's law flies, it does so until the AutoPilot is disengaged: no jolt."""
        if type(self._pilot) is StockPilot and (self.orders.own_law or self._is_armed()):
            self._pilot = TargetPilot(self._host, vessel, self._pointing, self.orders)
        return self._pilot

    def _require_engaged(self) -> None:
        if not self.engaged:
            raise InvalidOperationError("The auto-pilot is not engaged.")

    def _frame_from_body(self) -> Quat:
        self._require_engaged()
        state, frame = self._vessel.blocks.state, self.orders.frame
        world_from_frame = frame.world_from_frame() if frame else surface_axes(state.position_world)
        return vec.compose(vec.inverse(world_from_frame), world_from_root(state))

    def _obstacle(self, vessel: HostVessel, error: float, steady: bool) -> str:
        if not vessel.has_command:
            return ": the vessel has no command part"
        if vessel.blocks.state.situation in (Situation.PRELAUNCH, Situation.LANDED):
            return ": the vessel stands on the ground"
        torques = true_torque(vessel.blocks, self._host.delays)[0]
        if not (torques[0] and torques[2]):
            return ": nothing turns the vessel, so it needs a powered wheel, RCS or a lit gimbal"
        settings = self.orders.settings
        roll_band = settings.roll_attenuation_angle * self.orders.target.holds_roll
        band = math.hypot(settings.pitch_yaw_attenuation_angle, roll_band)
        stock = self.engaged and isinstance(self._pilot, StockPilot)
        if stock and steady and self.orders.stopping_angle_threshold < error < band:
            return ": that is within its dead band, so lower its attenuation angles"
        return ""
