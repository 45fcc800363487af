"""What is kept of one vessel's flight in case it fails: its trace, and what it lost and when."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flybridge.host.effectors import Effector, WheelType
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.judging import footing
from flybridge.judging.causes.trace import (
    MOST_ROWS,
    TAPE_ROWS,
    WHOLE_ROW,
    LogClock,
    Sign,
    Spool,
    Tape,
    take_signs,
    thinned,
)
from flybridge.ksp.parts.kinds import PARACHUTES
from flybridge.maths import vec
from flybridge.runtime.plugin import Context
from flybridge.services.shared.control_status import CONTROL
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.steering import STEERING
from flybridge.sim.modules.engine import EngineModule
from flybridge.sim.physics.ship import Canopy, RigidBody
from flybridge.sim.vessel.vessel import SimVessel

SIGN_STEPS = 10
_MOST_MISHAPS = 64
_JUST_NOW = 1.0  # [s] from an event to the row of the trace that shows its effect
_LIT, _DRY, _OFF = range(3)
_DREGS = 0.005  # of the tanks' capacity
_UNSPENT = 0.5  # of the same. A booster that flies home keeps less.
_CHARGE = "ElectricCharge"


class Mishap(NamedTuple):
    """Something that may have done harm, or may have been meant."""

    ut: float  # [s]
    cause: str  # its name, if it is to blame
    words: str
    of_thrust: bool = False  # an engine stopped


@dataclass(frozen=True, slots=True)
class Touchdown:
    ut: float  # [s]
    height: float  # [m] of the centre of mass
    slope: float  # [rad] of the ground
    lean: float  # [rad] from the vertical
    legs_up: int  # that could have been lowered
    legs_bear: float  # [m/s]
    foothold: float  # [m] from under the centre of mass to the nearest edge between its feet
    stance: float  # [m] of the centre of mass above the feet


class _Means(NamedTuple):
    part: int  # persistentId
    title: str
    state: int


class CauseEvidence:
    """Every attribute is replaced, never changed, so that a copy costs nothing."""

    def __init__(self) -> None:
        self.mishaps: tuple[Mishap, ...] = ()
        self.touchdowns: tuple[Touchdown, ...] = ()
        self.dropped: tuple[tuple[float, str], ...] = ()  # when [s], and the piece's name
        self.is_plane = False  # it has wheels and control surfaces
        self.simulated = self.has_unseen_chutes = False  # the game does not say if they are out
        self.unlit = 0  # liquid engines that it has, and that have never been lit
        self._past: tuple[NDArray[Any], ...] = ()
        self._means: dict[tuple[str, int, int], _Means] = {}
        self._ever_lit: frozenset[tuple[str, int, int]] = frozenset()
        self._digest = -1  # of the means, when they were last read
        self._tape: Tape | None = None
        self._action: Action | None = None

    def __copy__(self) -> CauseEvidence:
        self._wind()
        its = CauseEvidence()
        vars(its).update(vars(self), _tape=None, _action=None)
        return its

    def signs(self) -> NDArray[Any]:
        """The rows of `Sign`, oldest first."""
        self._wind()
        return np.concatenate([np.empty(0, WHOLE_ROW), *self._past]).view(Sign.layout)

    def recorder(self, vessel: HostVessel, context: Context, clock: LogClock) -> Action:
        if self._action and self._tape and self._tape.blocks is vessel.blocks:
            return self._action
        self._wind()
        self._digest = -1
        sas, control = context.find(STEERING), context.find(CONTROL)
        ship = vessel.ship if isinstance(vessel, SimVessel) else None
        self.simulated = ship is not None
        self.has_unseen_chutes = not self.simulated and any(
            PARACHUTES.among(part.modules) for part in vessel.part_infos
        )
        self._tape = Tape(
            spool=Spool.new(),
            rows=Sign.rows(TAPE_ROWS),
            clock=clock,
            blocks=vessel.blocks,
            sas=sas.pointing(vessel) if sas else Pointing.new(),
            loop=control.holds(vessel).pointing if control else Pointing.new(),
            motion=ship.motion if ship else RigidBody.new(controllable=True),
            canopies=ship.canopies if ship else Canopy.rows(0),
        )
        self._action = Action(
            take_signs, self._tape, then=lambda _: self._look(vessel), every=SIGN_STEPS
        )
        return self._action

    def note(self, mishap: Mishap) -> None:
        self.mishaps = (*self.mishaps[1 - _MOST_MISHAPS :], mishap)

    def note_piece(self, ut: float, name: str) -> None:
        self.dropped = (*self.dropped[1 - _MOST_MISHAPS :], (ut, name))

    def note_touchdown(self, vessel: HostVessel, lean: float) -> None:
        state, legs = vessel.blocks.state, vessel.blocks.legs
        up_body = vec.unrotate(state.world_from_body, vec.unit(state.position_world))
        stowed = [leg for leg in legs if leg.retractable and leg.extension < 0.9]
        touchdown = Touchdown(
            state.ut,
            state.surface_height,
            vec.angle_between(up_body, state.terrain_normal_body),
            lean,
            len(stowed),
            min((leg.crash_tolerance for leg in stowed), default=0.0),
            *footing.foothold(state, [leg for leg in legs if leg.wheel_type == WheelType.LEG]),
        )
        self.touchdowns = (*self.touchdowns[-7:], touchdown)

    def _wind(self) -> None:
        if self._tape and (count := self._tape.spool.count):
            self._past += (np.asarray(self._tape.rows)[:count].view(WHOLE_ROW).copy(),)
            self._tape.spool.count = 0
            if sum(map(len, self._past)) > MOST_ROWS:
                self._past = (thinned(np.concatenate(self._past)),)

    def _look(self, vessel: HostVessel) -> None:
        assert self._tape is not None
        if self._tape.spool.count == TAPE_ROWS:
            self._wind()
        if not vessel.loaded or self._tape.spool.means == self._digest:
            return
        self._digest, blocks = self._tape.spool.means, vessel.blocks
        before, self._means = self._means, _means_of(vessel)
        self._ever_lit |= {key for key, each in self._means.items() if each.state != _OFF}
        liquid = (engine for engine in blocks.engines if not engine.throttle_locked)
        self.unlit = sum(_key("engine", engine) not in self._ever_lit for engine in liquid)
        wheeled = any(leg.wheel_type != WheelType.LEG for leg in blocks.legs)
        self.is_plane = wheeled and any(not each.airbrake for each in blocks.surfaces)
        lost: dict[tuple[str, str, bool], list[str]] = {}
        for key, now in (before | self._means).items():
            was, gone = before[key].state if key in before else _OFF, key not in self._means
            if (was == _LIT and (gone or now.state != _LIT)) or (was, now.state) == (_OFF, _DRY):
                cause, how = self._why(vessel, key[0], now, gone)
                lost.setdefault((cause, how, key[0] == "engine"), []).append(now.title)
        for (cause, how, is_engine), titles in lost.items():
            what = f"the {titles[0]}" + (f" and {len(titles) - 1} more") * (len(titles) > 1)
            ut = vessel.blocks.state.ut
            self.note(Mishap(ut, cause, how.replace("{}", what), is_engine))

    def _why(self, vessel: HostVessel, kind: str, means: _Means, gone: bool) -> tuple[str, str]:
        """A cause's name, and words with a place for the part."""
        sim, since = vessel if isinstance(vessel, SimVessel) else None, vessel.blocks.state.ut
        since -= max(_JUST_NOW, 2 * SIGN_STEPS * vessel.blocks.state.dt)
        recent = {each.cause for each in self.mishaps if each.ut > since}
        if gone and "broken" in recent:
            return "broken", "it lost {}"
        # A script may drop a stage between two rows of the trace, or just before it is dry.
        left, name = _scarcest(sim, means.part) if sim and kind == "engine" else (math.nan, "")
        lack = name if left <= _DREGS else ""
        if gone and left > _UNSPENT:
            return "early_staging", "a separation dropped {} with over half of its propellant"
        if gone and not lack:
            return "staging", "a separation dropped {}"
        if gone or means.state == _DRY:
            if lack in ("", "IntakeAir"):
                return "flameout", "{} flamed out"
            return "no_charge" if lack == _CHARGE else "no_fuel", f"{{}} ran out of {lack}"
        if kind == "engine" and "failed" in recent:
            return "engine_failure", "{} failed"
        done = {"engine": "shut down {}", "wheel": "switched off {}"}.get(
            kind, "locked the gimbal of {}"
        )
        group, ut = sim.group_acts.get(means.part, ("", -math.inf)) if sim else ("", -math.inf)
        if ut > since:
            return "action_group", f"the action group {group} {done}"
        if kind == "wheel" and sim and not _has_charge(sim):
            return "no_charge", "its electric charge ran out, which stopped {}"
        if not sim:  # the game does not tell who did it
            return ("engine_off" if kind == "engine" else "steering_off"), "{} stopped working"
        return ("engine_off" if kind == "engine" else "steering_off"), f"the program {done}"


def _key(kind: str, row: Effector) -> tuple[str, int, int]:
    return kind, row.part_persistent_id, row.ordinal


def _scarcest(vessel: SimVessel, part: int) -> tuple[float, str]:
    """The share that is left of an engine's scarcest propellant, and its name. NaN if unknown."""
    parts = (each for each in vessel.world.parts.values() if each.persistent_id == part)
    shares = []
    for engine in (e for each in parts for e in each.modules_of(EngineModule) if e.selected):
        for need in engine.propellants:
            amount, capacity = engine.available(need)
            if capacity or engine.row.flameout:
                shares.append((amount / capacity if capacity else 0.0, need.resource.name))
    return min(shares, key=lambda each: max(each[0], _DREGS), default=(math.nan, ""))


def _has_charge(vessel: SimVessel) -> bool:
    tanks = (tank for part in vessel.parts for tank in part.tanks if tank.enabled)
    return sum(each.amount for each in tanks if each.resource.name == _CHARGE) > 0.1


def _means_of(vessel: HostVessel) -> dict[tuple[str, int, int], _Means]:
    blocks, parts = vessel.blocks, vessel.part_infos
    states: list[tuple[str, Effector, int]] = [
        *(("engine", e, _OFF if not e.ignited else _DRY * e.flameout) for e in blocks.engines),
        *(("wheel", wheel, _LIT if wheel.ready else _OFF) for wheel in blocks.wheels),
        *(("gimbal", gimbal, _OFF if gimbal.locked else _LIT) for gimbal in blocks.gimbals),
    ]
    return {
        _key(kind, row): _Means(row.part_persistent_id, parts[row.part].title, state)
        for kind, row, state in states
    }
