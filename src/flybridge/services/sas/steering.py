"""The link of the chain: each vessel's AutoPilot if it is engaged, or else its SAS if on."""

from __future__ import annotations

from functools import partial

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.runtime.hooks import Link, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.sas.auto_pilot import AutoPilotState
from flybridge.services.sas.modes import needs_sights
from flybridge.services.sas.pilots import SasPilot, true_torque
from flybridge.services.sas.waiting import Waits
from flybridge.services.shared.control_status import CONTROL
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.steering import BEFORE_CALLS, Orders


class _Setting(Record):
    number: int  # the switches that decide who flies a vessel, and how


class _Watch(Bundle):
    blocks: Blocks
    last: _Setting


@kernel
def is_switched(watch: _Watch) -> bool:
    """Since the last call. Staging and action groups switch SAS too, and not only clients."""
    switches, before = watch.blocks.switches, watch.last.number
    watch.last.number = switches.sas + 2 * switches.speed_mode + 8 * switches.sas_mode
    return watch.last.number != before


class Steering:
    """What the plugin shares: see `SteeringService`."""

    def __init__(self, context: Context) -> None:
        self._context, self._host = context, context.host
        self._auto_pilots: dict[int, AutoPilotState] = {}
        self._holders: dict[int, SasPilot] = {}  # of the vessels that SAS flew in the last step
        self._pointings: dict[int, Pointing] = {}
        self._warnings: set[str] = set()
        self._watches: dict[Blocks, Action] = {}  # of the vessels in physics
        self._waits = Waits(context)
        self._hook = context.on(Phase.CONTROL, self._plan, Link.AUTOPILOT)
        context.on(Phase.RESET, self._reset)

    def _plan(self) -> Plan:
        holders: dict[int, SasPilot] = {}
        watches: dict[Blocks, Action] = {}
        actions: tuple[Action, ...] = ()
        heeds_clients = False  # `is_switched` sees all that they can do to SAS in most modes
        for vessel in self._host.vessels:
            if not vessel.loaded or vessel.packed:
                continue
            key, blocks = vessel.persistent_id, vessel.blocks
            watches[blocks] = self._watches.get(blocks) or Action(
                is_switched, _Watch(blocks=blocks, last=_Setting.new())
            )
            auto_pilot = self._auto_pilots.get(key)
            if auto_pilot is not None and auto_pilot.engaged:
                actions += auto_pilot.actions(vessel)
                heeds_clients = True
            elif blocks.switches.sas:
                holder = holders[key] = self._holders.get(key) or SasPilot(
                    self._host, vessel, self.pointing(vessel)
                )
                navball = (self._host.active or vessel).blocks
                actions += holder.actions(vessel, navball)
                mode, speed_mode = blocks.switches.sas_mode, blocks.switches.speed_mode
                heeds_clients |= navball is not blocks or needs_sights(mode, speed_mode)
        self._holders, self._watches = holders, watches
        return Plan(actions, unless=tuple(watches.values()), heeds_clients=heeds_clients)

    def _reset(self) -> None:
        """After a load nothing is inherited from the flight before, as in kRPC."""
        self._auto_pilots.clear()
        self._holders.clear()
        self._pointings.clear()

    def pointing(self, vessel: HostVessel) -> Pointing:
        return self._pointings.setdefault(vessel.persistent_id, Pointing.new())

    def auto_pilot(self, vessel: HostVessel) -> AutoPilotState:
        key = vessel.persistent_id
        found = self._auto_pilots.get(key)
        if found is None:
            known = self._auto_pilots.items()
            self._auto_pilots = {pid: each for pid, each in known if self._host.find(pid)}
            is_armed = partial(self._is_armed, key)
            found = self._auto_pilots[key] = AutoPilotState(
                self._context, vessel, self.pointing(vessel), self._waits, is_armed, self._hook.wake
            )
        elif found.orders.update_mode == BEFORE_CALLS and found.engaged:
            found.update()  # no call can tell this from a run at the start of the tick
        return found

    def release(self, owner: object) -> list[Orders]:
        owned = [
            each for each in self._auto_pilots.values() if each.engaged and each.owner is owner
        ]
        for each in owned:
            each.disengage()
        return [each.orders for each in owned]

    def forget(self, vessel: HostVessel) -> None:
        if forgotten := self._auto_pilots.pop(vessel.persistent_id, None):
            forgotten.disengage()

    def switch_sas(self, vessel: HostVessel, on: bool) -> None:
        auto_pilot = self._auto_pilots.get(vessel.persistent_id)
        if on and auto_pilot and auto_pilot.engaged and auto_pilot.refuses_sas:
            raise InvalidOperationError(
                "SAS cannot be switched on while the auto-pilot is engaged: disengage it first."
            )
        if on != vessel.blocks.switches.sas:
            self._holders.pop(vessel.persistent_id, None)  # so that it holds the attitude of now
            self._hook.wake()
        vessel.blocks.switches.sas = on

    def true_torque(self, vessel: HostVessel) -> tuple[Vec3, Vec3]:
        return true_torque(vessel.blocks, self._host.delays)

    def warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            self._context.log.warning("%s", message)

    def warn_unused(self, setting: str) -> None:
        self.warn(f"AutoPilot.{setting} has no effect with --sas: it belongs to kRPC's own law.")

    def _is_armed(self, persistent_id: int) -> bool:
        control = self._context.find(CONTROL)
        return control is not None and persistent_id in control.armed()
