"""Following every vessel of a flight, from the host's own state and never from a client's word."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from typing import cast

from flybridge.core.clock import NEVER, STEP
from flybridge.core.events import Entry, Event
from flybridge.host.port import HostVessel
from flybridge.host.state import Situation
from flybridge.jit.actions import Action
from flybridge.judging.causes.evidence import Mishap
from flybridge.judging.causes.trace import LogClock
from flybridge.judging.history import VesselHistory
from flybridge.judging.surveying import SURVEY_STEPS, LastSurvey, SurveyClock, date_survey
from flybridge.runtime.hooks import Phase, Plan
from flybridge.runtime.plugin import Context, Plugin
from flybridge.runtime.runtime import Runtime
from flybridge.sim.simulator import Simulator
from flybridge.sim.world.crashes import Crash

_DEADLY_SPEED = 5.0  # [m/s] the game lets no vessel be recovered that moves this fast
_NEW_VESSEL = ("vessel.create", "vessel.load", "vessel.off_rails")


class Judge:
    """Keeps a history of each vessel that can be flown. `pass_verdict` reads them."""

    def __init__(self, runtime: Runtime) -> None:
        self.host, self._clock = runtime.host, runtime.clock
        self.warnings: list[str] = []  # where a service saw that the game would differ
        self.start_ut = self.host.ut  # of the flight, or of its last load or launch
        self.left_ut = math.inf  # when its clients let go, if the world has run on since
        self._main: VesselHistory | None = None
        self._histories: dict[int, VesselHistory] = {}  # by persistentId
        self._before_load: dict[int, VesselHistory] = {}  # of vessels that had come down by then
        self._new_vessels, self._log_clock = True, LogClock.new(ahead=math.nan)
        self._seen = LastSurvey.new(tick=self._clock.tick, ut=self.host.ut)
        survey_clock = SurveyClock(moment=runtime.moment, last=self._seen)
        self._dating = Action(date_survey, survey_clock, every=SURVEY_STEPS)
        self._follow(self.host.active)
        if isinstance(self.host, Simulator):
            self.host.remember_past = self._remember
        runtime.events.listeners.append(self._note)
        runtime.plugins.load([Plugin("Judge", "1", self._build, listed=False)])

    @property
    def has_flight(self) -> bool:
        return self._main is not None

    @property
    def main(self) -> VesselHistory:
        """The history of the last active vessel. There is one only if `has_flight`."""
        assert self._main is not None
        return self._main

    def flown(self) -> list[VesselHistory]:
        """The last active vessel, and each other that a client flew."""
        now = {
            pid: each for pid, each in self._histories.items() if each.was_active or each.piloted
        }
        others = (each for each in (self._before_load | now).values() if each is not self.main)
        return [self.main, *(each for each in others if each.set_out or each.parts_lost)]

    def _build(self, context: Context) -> list[object]:
        self._context = context
        context.on(Phase.OBSERVE, self._plan)
        context.on(Phase.RESET, self._after_load)
        return []

    def _plan(self) -> Plan:
        active, main = self.host.active, self._main
        if main is None or active is not main.vessel:
            main = self._follow(active)
        if math.isnan(self._log_clock.ahead):  # a log begins with the first step
            self._log_clock.ahead = -self.host.ut
        until = self._find_new_vessels()
        others = [each for each in self._histories.values() if each is not main and not each.gone]
        actions = [main.observer(True)] if main else []
        actions += [history.observer(False) for history in others if history.is_close]
        if main and not main.wrecked:
            actions.append(self._recorder(main))
        actions += self._dating, *self._surveys(others)
        if main:
            actions.append(main.surveyor(True, self._record_again))
        return Plan(tuple(actions), until, heeds_clients=False)

    def _find_new_vessels(self) -> int:
        """In the step of a survey. Gives the tick for which it waits."""
        if not self._new_vessels:
            return NEVER
        if wait := -self._clock.tick % SURVEY_STEPS:
            return self._clock.tick + wait
        self._new_vessels = False
        for vessel in self.host.vessels:
            if vessel.loaded and vessel.has_command:
                self._history(vessel)
        return NEVER

    def _surveys(self, others: list[VesselHistory]) -> Iterator[Action]:
        if not all(each.vessel.loaded for each in others):
            yield from self.host.filling(SURVEY_STEPS)
        for history in others:
            yield history.observer(False, SURVEY_STEPS)
            yield history.surveyor(False, self._record_again)
            if history.vessel.loaded and not history.wrecked:
                yield self._recorder(history)

    def _recorder(self, history: VesselHistory) -> Action:
        return history.evidence.recorder(history.vessel, self._context, self._log_clock)

    def _record_again(self, history: VesselHistory) -> None:
        """A wreck has flown on. The active vessel's turn to be recorded has passed in this step."""
        if history.vessel.loaded and history.vessel is not self.host.active:
            self._recorder(history).take()

    def _follow(self, active: HostVessel | None) -> VesselHistory | None:
        if active is None:
            return None
        if self._main is not None:
            self._main.leave_alone(self.host.ut)
        self._main = self._history(active)
        self._main.vessel, self._main.was_active = active, True
        self._forget_closeness()
        return self._main

    def _forget_closeness(self) -> None:
        for history in self._histories.values():
            history.is_close = False

    def _history(self, vessel: HostVessel) -> VesselHistory:
        if vessel.persistent_id not in self._histories:
            self._histories[vessel.persistent_id] = VesselHistory(vessel, self.host.ut)
        return self._histories[vessel.persistent_id]

    def _after_load(self) -> None:
        """A launch or a change of scene leaves the flight so far as it was. A load takes it back.

        What outlasts a load of the same flight is the end of a vessel that the save has too: that
        is how one booster after another is flown home, by hand or with FMRS.
        """
        host, active = self.host, self.host.active
        if host.ut != self._seen.ut:  # the log's clock runs on through a load
            unseen = (self._clock.tick - self._seen.tick) * STEP
            self._log_clock.ahead += self._seen.ut + unseen - host.ut
        self._seen.tick = self._clock.tick
        if active is None:  # after a recovery, the flight is still the one to judge
            return
        known = self._histories
        same_vessels = all(
            host.find(pid) is (None if each.gone else each.vessel) for pid, each in known.items()
        )
        if not same_vessels or host.ut < self._seen.ut:
            ended = {
                pid: each
                for pid, each in (self._before_load | known).items()
                if each.piloted and (each.is_down or each.wrecked) and each.born_ut <= host.ut
            }
            ended.pop(active.persistent_id, None)
            self._before_load = ended if active.persistent_id in known else {}
            self._histories, self._main = dict(self._recall()), None
            for pid in self._before_load.keys() & self._histories.keys():
                self._histories[pid].was_active = self._histories[pid].piloted = False
        self.start_ut = self._seen.ut = host.ut
        self._new_vessels = True
        self._follow(active)

    def _remember(self) -> dict[int, VesselHistory]:
        return {pid: each.remembered() for pid, each in self._histories.items()}

    def _recall(self) -> Iterator[tuple[int, VesselHistory]]:
        """What had happened by the time of the save that is loaded, if this run has made it."""
        if not isinstance(sim := self.host, Simulator):
            return
        past, sim.restored_past = cast(dict[int, VesselHistory], sim.restored_past or {}), None
        for pid, each in past.items():
            if each.gone:
                yield pid, copy.copy(each)
            elif vessel := sim.find(pid):
                yield pid, each.resumed(vessel, sim.ut)

    def _note(self, entry: Entry) -> None:
        event = entry.event
        if event.kind == "warning":
            self.warnings.append(event.detail)
        self._new_vessels |= event.kind in _NEW_VESSEL
        if (history := self._histories.get(event.vessel_pid)) is None or history.gone:
            return
        if event.kind == "part.die":
            self._lose(history, self._blow(history))
            history.destroyed |= not history.vessel.has_command and history.crash is None
        elif event.kind == "part.tear" and event.detail not in history.tears:
            history.tears += (event.detail,)
            if "canopy" in (words := event.detail):
                history.evidence.note(
                    Mishap(entry.ut, "parachute_torn", words[0].lower() + words[1:])
                )
        elif event.kind == "part.failure":
            history.evidence.note(_failure(history.vessel, entry))
        elif event.kind in ("vessel.decouple", "vessel.undock"):
            self._separate(history, event)
        elif event.kind == "stage.activate":
            history.piloted |= history is not self._main
        elif event.kind == "vessel.recovered":
            history.recovered = history.piloted = True
        elif event.kind == "vessel.destroy":
            self._remove(history)

    def _lose(self, history: VesselHistory, blow: Crash | None, parts: int = 1) -> None:
        if not history.lost_parts_at(self.host.ut):
            history.evidence.note(Mishap(self.host.ut, "broken", "it lost a part"))
        history.note_loss(self.host.ut, blow, parts)
        history.piloted |= history is self._main

    def _blow(self, history: VesselHistory) -> Crash | None:
        """The first that the vessel has taken in the step just gone."""
        impacts = self.host.impacts if isinstance(self.host, Simulator) else ()
        pid, since = history.vessel.persistent_id, self.host.ut - 1.5 * self.host.dt
        return next((hit for hit in impacts if hit.ut >= since and hit.vessel_pid == pid), None)

    def _separate(self, history: VesselHistory, event: Event) -> None:
        ut, state = self.host.ut, history.state
        if event.kind == "vessel.decouple" and not (history.lost_parts_at(ut) or history.wrecked):
            downrange = history.distance_to(history.seen.start_fixed)
            history.separation = state.altitude, history.speed, downrange
        # The game's pieces are read only later, so that one cannot yet tell which has a pilot.
        if (piece := self.host.find(event.other_pid)) and (piece.has_command or self.host.remote):
            self._histories[piece.persistent_id] = its = history.of_piece(piece, ut)
            its.evidence.note_piece(ut, history.vessel.name)
        history.evidence.note_piece(ut, event.detail)

    def _remove(self, history: VesselHistory) -> None:
        history.gone = True
        self._forget_closeness()
        vessel, blow = history.vessel, self._blow(history)
        if history.recovered:
            return
        parts = {part.persistent_id for part in vessel.part_infos}
        owners = (
            other.name
            for other in self.host.vessels
            if other.loaded and not parts.isdisjoint(p.persistent_id for p in other.part_infos)
        )
        in_flight = history.state.situation in (Situation.FLYING, Situation.SUB_ORBITAL)
        if history.lost_parts_at(self.host.ut):
            history.destroyed = True
        elif owner := next(owners, ""):
            history.docked_to = owner
        elif blow or in_flight or (history.is_down and history.speed > _DEADLY_SPEED):
            self._lose(history, blow, len(parts))
            history.destroyed = True


def _failure(vessel: HostVessel, entry: Entry) -> Mishap:
    """An engine's is told when the engine stops. A fin that jams straight may do no harm."""
    part, title = entry.event.part_pid, entry.event.detail.partition(": ")[2]
    fins = (each for each in vessel.blocks.surfaces if each.part_persistent_id == part)
    if (angle := max((abs(math.degrees(each.deflection)) for each in fins), default=-1.0)) < 0:
        return Mishap(entry.ut, "failed", "")
    return Mishap(entry.ut, "jammed_fin" * (angle > 2), f"the {title} jammed at {angle:.0f} deg")
