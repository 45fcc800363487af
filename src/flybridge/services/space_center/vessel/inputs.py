"""The stick that clients share, and its return to the centre when they leave."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from flybridge.maths.vec import clamp, vec3
from flybridge.rpc.caller import Caller
from flybridge.runtime.hooks import AGAIN, ASLEEP, Link, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.space_center.parts.overrides import HoldActions, hold_stick
from flybridge.sim.simulator import Simulator
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.ranges import note_order

PITCH, ROLL, YAW, RIGHT, FORWARD, UP, WHEEL_THROTTLE, WHEEL_STEERING, CUSTOM = range(9)
AXES = range(CUSTOM + 4)  # there are four custom axes


class Stick(NamedTuple):
    """Kept with its vessel, so that a save holds the trim."""

    inputs: list[float]
    trim: list[float]


def stick_of(vessel: SimVessel) -> Stick:
    keep = vessel.extras.setdefault
    return Stick(keep("stick.inputs", [0.0] * len(AXES)), keep("stick.trim", [0.0] * 3))


@dataclass(slots=True)
class _LateThrottle:
    vessel: SimVessel
    old: float  # acts once more, in the step of the call
    new: float | None = None  # known once the old one is back for that step


class Inputs:
    def __init__(self, context: Context, sim: Simulator) -> None:
        self.overriding: set[int] = set()  # vessels whose inputs replace those of SAS
        self._sim = sim
        self._pilots: dict[int, set[Caller]] = {}  # by vessel
        self._overrides = HoldActions()
        self._late: _LateThrottle | None = None
        self._keeping = context.on(Phase.CONTROL, self._keep_throttle, Link.AUTOPILOT - 2)
        # After the log, which takes a throttle that differs from the pilot's for a loop's doing.
        self._moving = context.on(Phase.OBSERVE, self._move_throttle, 1)
        self._overriding = context.on(Phase.CONTROL, self._override, Link.AUTOPILOT + 1)
        context.on(Phase.RESET, self.reset)

    def set_overriding(self, pid: int, on: bool) -> None:
        (self.overriding.add if on else self.overriding.discard)(pid)
        self._overriding.wake()

    def set(self, vessel: SimVessel, axis: int, value: float, caller: Caller) -> None:
        pilots = self._pilots.setdefault(vessel.persistent_id, set())
        if caller not in pilots:
            pilots.add(caller)
            caller.on_disconnect(_Leave(self, caller))
        if value:
            note_order(vessel)
        stick_of(vessel).inputs[axis] = value
        _apply(vessel)

    def set_throttle(self, vessel: SimVessel, value: float) -> None:
        """The active vessel's acts a step late: kRPC sets the lever after the game has read it."""
        pilot = vessel.blocks.pilot
        if vessel is self._sim.active and self._late is None and value != pilot.throttle:
            self._late = _LateThrottle(vessel, pilot.throttle)
            self._keeping.wake()
            self._moving.wake()
        if value:
            note_order(vessel)
        pilot.throttle = value

    def trim(self, vessel: SimVessel, axis: int, value: float) -> None:
        stick_of(vessel).trim[axis] = value
        _apply(vessel)

    def leave(self, caller: Caller) -> None:
        for pid in [pid for pid, pilots in self._pilots.items() if caller in pilots]:
            self._pilots[pid].remove(caller)
            if not self._pilots[pid]:
                del self._pilots[pid]
                _centre(self._sim.find(pid))

    def reset(self) -> None:
        """After a load nobody is holding any stick, whatever was so when the game was saved."""
        self._pilots.clear()
        self.overriding.clear()
        self._late = None
        for vessel in self._sim.vessels:
            _centre(vessel)

    def _keep_throttle(self) -> Plan:
        if (late := self._late) is not None:
            blocks = late.vessel.blocks
            late.new = blocks.pilot.throttle
            blocks.pilot.throttle = blocks.controls.throttle = late.old
        return ASLEEP

    def _move_throttle(self) -> Plan:
        if (late := self._late) is None:
            return ASLEEP
        if late.new is None:  # it was set after the chain's turn, or the tick was lost
            return AGAIN
        self._late = None
        if late.vessel.blocks.pilot.throttle == late.old:  # or a plugin's
            late.vessel.blocks.pilot.throttle = late.new
        return ASLEEP

    def _override(self) -> Plan:
        """A link of the fly-by-wire chain, after SAS."""
        for pid in self.overriding:
            if vessel := self._sim.find(pid):
                self._overrides.add(vec3(stick_of(vessel).inputs), hold_stick, vessel.ship)
        return Plan(actions) if (actions := self._overrides.take()) else ASLEEP


@dataclass(frozen=True)
class _Leave:
    """Equal for one client, so that the server keeps one however many loads go by."""

    inputs: Inputs
    caller: Caller

    def __call__(self) -> None:
        self.inputs.leave(self.caller)


def _centre(vessel: SimVessel | None) -> None:
    if vessel is not None and "stick.inputs" in vessel.extras:
        stick_of(vessel).inputs[:] = [0.0] * len(AXES)
        _apply(vessel)


def _apply(vessel: SimVessel) -> None:
    stick, pilot = stick_of(vessel), vessel.blocks.pilot
    inputs, trim = stick.inputs, stick.trim
    pilot.axes = (
        clamp(inputs[PITCH] + trim[PITCH], -1.0, 1.0),
        clamp(inputs[ROLL] + trim[ROLL], -1.0, 1.0),
        clamp(inputs[YAW] + trim[YAW], -1.0, 1.0),
    )
    pilot.translation = (inputs[RIGHT], inputs[FORWARD], inputs[UP])
    motion = vessel.records.motion
    motion.wheel_throttle, motion.wheel_steering = inputs[WHEEL_THROTTLE], inputs[WHEEL_STEERING]
    vessel.other_axes[:] = inputs[WHEEL_THROTTLE:]
