"""The calls to the game's SpaceCenter that the sidecar has to see, or to answer itself.

Through kRPC, inputs add up. The game's SAS or AutoPilot would so fight an armed attitude loop,
which on the simulator overwrites them. While a loop is armed they are therefore switched off, and
flybridge's own stand in the chain for them. The AutoPilot's target and settings stay in the
game's, so only what depends on its being engaged is answered here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Any

from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import FlybridgeError, InvalidOperationError
from flybridge.core.geometry import Vec3
from flybridge.live.game.codec import encode
from flybridge.live.host import LiveHost
from flybridge.live.vessel.overrides import INPUTS
from flybridge.live.vessel.shared_inputs import THROTTLE
from flybridge.live.vessel.vessel import LiveVessel
from flybridge.rpc.caller import Caller
from flybridge.rpc.results import error_result
from flybridge.runtime.hooks import Link, Phase
from flybridge.runtime.plugin import Context
from flybridge.services.live.auto_pilot import READINGS, StandInPilot
from flybridge.services.shared.control_status import CONTROL
from flybridge.services.shared.steering import STEERING

Result = schema.ProcedureResult
Served = Result | Generator[None, None, Result] | None

_SETTERS = {f"Control_set_{name}": index for index, name in enumerate(INPUTS)}
_SAS = frozenset(
    f"{owner}_{way}_{name}"
    for owner in ("Control", "AutoPilot")
    for way in ("get", "set")
    for name in ("SAS", "SASMode")
)
_PILOT = frozenset(
    {"AutoPilot_get_Engaged", "AutoPilot_set_Engaged", "AutoPilot_Wait", "AutoPilot_Update"}
    | {f"AutoPilot_get_{name}" for name in READINGS}
)
_SAVES = ("Save", "Quicksave")


class Takeover:
    def __init__(self, context: Context, host: LiveHost) -> None:
        self._context, self._host = context, host
        self._signatures = {
            procedure.name: procedure
            for service in host.services.services
            if service.name == "SpaceCenter"
            for procedure in service.procedures
        }
        pilots = (name for name in self._signatures if name.startswith("AutoPilot_"))
        self.procedures = frozenset({*pilots, *_SAS, *_SETTERS, *_SAVES})
        self._pilots: dict[LiveVessel, StandInPilot] = {}  # of the vessels that are taken over
        self._engaged_by: dict[int, Caller] = {}  # by the AutoPilot's object
        self._sticks: dict[LiveVessel, set[Caller]] = {}  # the clients that have set an input
        context.on(Phase.CONTROL, self._step, Link.AUTOPILOT - 1)
        context.on(Phase.RESET, self._reset)
        host.demands.append(self._needs_ticks)

    def serves(self, call: schema.ProcedureCall) -> bool:
        """Whether `serve` answers this call itself, as things stand."""
        name = call.procedure
        return (name in _SAS or name in _PILOT) and self._pilot(_subject(call)) is not None

    def serve(self, call: schema.ProcedureCall, owner: Caller) -> Served:
        """None has the call passed on to the game. A generator is stepped once in each tick."""
        name = call.procedure
        try:
            if name in _SAVES:
                self._host.free_parts()
                return None
            arguments = self._arguments(call)
            if arguments is None:
                return None
            if name in _SETTERS:
                return self._set_input(_SETTERS[name], owner, *arguments)
            if name == "AutoPilot_set_Engaged" and arguments[1]:
                self._engaged_by[arguments[0]] = owner
            pilot = self._pilot(arguments[0])
            return None if pilot is None else self._answer(pilot, name, arguments[1:], owner)
        except FlybridgeError as error:
            return _failure(error)

    def set_braking(self, auto_pilot: int, name: str, value: Vec3) -> bool:
        """Give ours one of the two times that only kRPC 0.5 has. False without `--sas`."""
        if pilot := self._pilot(auto_pilot):
            pilot.ours.orders.set_braking(name, value)
        return pilot is not None and self._host.own_sas

    def left(self, owner: Caller) -> None:
        """A client has gone. Its AutoPilot lets go and its stick returns, as in kRPC."""
        for pilot in self._pilots.values():
            if self._engaged_by.get(pilot.object_id) is owner:
                pilot.engage(False)
        self._engaged_by = {key: who for key, who in self._engaged_by.items() if who is not owner}
        for vessel, clients in tuple(self._sticks.items()):
            clients.discard(owner)
            if not clients:
                vessel.shared_inputs.centre()
                del self._sticks[vessel]

    def _step(self) -> None:
        steering = self._context.find(STEERING)
        control = self._context.find(CONTROL)
        armed = control.armed() if control else ()
        followed = self._host.tracker.followed
        for vessel in followed:
            pilot = self._pilots.get(vessel)
            own = self._host.own_sas and steering is not None and vessel.has_command
            wanted = own or vessel.persistent_id in armed
            try:
                if pilot is None and wanted and steering is not None:
                    pilot = self._pilots[vessel] = StandInPilot(self._host, vessel, steering)
                # An AutoPilot that flies stays ours until it is disengaged, so that it never jolts.
                if pilot is not None and (wanted or pilot.engaged):
                    pilot.step()
                elif pilot is not None:
                    del self._pilots[vessel]
            except InvalidOperationError as error:  # the game is loading, or has gone
                self._context.log.debug("%s", error)
            if wanted or vessel in self._pilots:
                vessel.shared_inputs.take_sas(self._host.tracker.link)
            elif vessel.shared_inputs.owns_sas:
                vessel.shared_inputs.return_sas()
        for vessel in self._pilots.keys() - followed:
            self._pilots.pop(vessel).leave()

    def _reset(self) -> None:
        self._pilots.clear()
        self._engaged_by.clear()
        self._sticks.clear()

    def _needs_ticks(self) -> bool:
        if self._host.paused or self._host.active is None:
            return False
        control = self._context.find(CONTROL)
        flying = (p.engaged or vessel.blocks.switches.sas for vessel, p in self._pilots.items())
        return bool(control and control.busy()) or any(flying)

    def _pilot(self, subject: int) -> StandInPilot | None:
        for vessel, pilot in self._pilots.items():
            if subject in (pilot.object_id, vessel.shared_inputs.control):
                return pilot
        return None

    def _arguments(self, call: schema.ProcedureCall) -> list[Any] | None:
        """None for a call that is malformed, which the game is left to refuse."""
        if call.procedure not in self._signatures or not self._host.connected:
            return None
        given = {each.position: each.value for each in call.arguments}
        decode = self._host.tracker.link.decode_as
        try:
            return [
                decode(given.get(position) or parameter.default_value, parameter.type)
                for position, parameter in enumerate(self._signatures[call.procedure].parameters)
            ]
        except Exception:
            return None

    def _set_input(self, index: int, owner: Caller, control: int, value: float) -> Served:
        for vessel in self._host.tracker.followed:
            if vessel.shared_inputs.control == control and not math.isnan(value):
                if index != THROTTLE:
                    self._sticks.setdefault(vessel, set()).add(owner)
                return None if vessel.shared_inputs.note_input(index, value) else Result()
        return None

    def _answer(
        self, pilot: StandInPilot, name: str, arguments: list[Any], owner: Caller
    ) -> Served:
        member = name.partition("_")[2]
        if member == "Wait":
            return _waited(pilot.wait(*arguments))
        if name not in _SAS and name not in _PILOT:
            if not member.startswith("get_"):
                pilot.note_change(member, arguments)
            return None
        acts: dict[str, Callable[..., None]] = {
            "set_Engaged": partial(pilot.engage, refuses_sas=not owner.old),
            "set_SAS": pilot.switch_sas,
            "set_SASMode": pilot.set_sas_mode,
            "Update": pilot.ours.update,
        }
        if member in acts:
            acts[member](*arguments)
            return Result()
        value = pilot.read(member.removeprefix("get_"))
        return Result(value=encode(value, self._signatures[name].return_type))


def _subject(call: schema.ProcedureCall) -> int:
    data = next((each.value for each in call.arguments if each.position == 0), b"")
    return sum((byte & 127) << 7 * at for at, byte in enumerate(data[:10]))


def _waited(waiting: Generator[object, None, None]) -> Generator[None, None, Result]:
    try:
        with closing(waiting):
            yield from (None for _ in waiting)  # beside the game, every tick is a change
    except FlybridgeError as error:
        return _failure(error)
    return Result()


def _failure(error: FlybridgeError) -> Result:
    return Result.FromString(error_result(error, old=False))
