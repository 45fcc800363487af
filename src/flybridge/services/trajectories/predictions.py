"""Keeping a prediction fresh for each vessel that a client is asking about."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter

from flybridge.core.clock import NEVER
from flybridge.core.errors import Code, InvalidOperationError
from flybridge.core.geometry import Vec3
from flybridge.core.waits import A_CHANGE
from flybridge.host.port import HostVessel
from flybridge.host.state import Situation
from flybridge.jit.actions import Action
from flybridge.maths import vec
from flybridge.rpc.declare import Waiting
from flybridge.runtime.hooks import ASLEEP, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.trajectories.fall import ASKS, HITS, RESTS, Fall, follow, new_fall
from flybridge.services.trajectories.forces import airflow_at
from flybridge.services.trajectories.plan import AttitudePlan

REMOTE_BUDGET = 0.004  # [s] in one step, where each evaluation is a trip to the game
REFRESH_STEPS = 10  # at least, from the start of one prediction to that of the next
INTEREST_STEPS = 500  # after the last read, a vessel's prediction is dropped
_DOWN = (Situation.LANDED, Situation.SPLASHED, Situation.PRELAUNCH)


@dataclass(frozen=True, slots=True)
class PredictedImpact:
    ut: float  # [s]
    position_fixed: Vec3  # [m]
    altitude: float  # [m] of the ground or the sea there
    velocity_world: Vec3  # [m/s] inertial
    ground_speed: float  # [m/s]
    through_air: bool
    predicted_at: float  # [s] UT of the state that it starts from

    @classmethod
    def of(cls, fall: Fall) -> PredictedImpact:
        outset, point, ground = fall.forces.outset, fall.point, fall.question.topic
        return cls(
            ut=point.ut,
            position_fixed=vec.scale(ground.up_fixed, outset.radius + ground.altitude),
            altitude=ground.altitude,
            velocity_world=point.velocity,
            ground_speed=vec.norm(airflow_at(outset, point.position, point.velocity)),
            through_air=outset.depth > 0.0,
            predicted_at=outset.ut,
        )

    @property
    def geo(self) -> list[float]:
        x, y, z = self.position_fixed
        angles = math.atan2(y, math.hypot(x, z)), math.atan2(z, x)
        return [*map(math.degrees, angles), self.altitude]


@dataclass(slots=True)
class _PredictedVessel:
    body_name: str
    asked_tick: int
    started_tick: int = 0
    wanted: bool = True  # a new prediction, even without `always_update`
    awaited: bool = False  # a read waits for it, so it does not lapse
    known: bool = False  # `impact` is an answer
    impact: PredictedImpact | None = None
    fall: Fall | None = None  # the prediction that is under way
    answering: Action | None = None  # keeps alive what that calls
    refusal: InvalidOperationError | None = None  # the host's, in place of an answer


class Predictions:
    def __init__(self, context: Context) -> None:
        self._host, self._clock = context.host, context.clock
        self._replan = context.runtime.replan
        self._plans: dict[int, AttitudePlan] = {}  # by persistentId, like the watches
        self._watches: dict[int, _PredictedVessel] = {}
        self.always_update = True
        self.on_news: Callable[[], None] = lambda: None  # a step has changed what `latest` gives
        self._hook = context.on(Phase.OBSERVE, self._work)
        context.on(Phase.RESET, self._reset)

    def plan(self, vessel: HostVessel) -> AttitudePlan:
        return self._plans.get(vessel.persistent_id) or AttitudePlan()

    def set_plan(self, vessel: HostVessel, plan: AttitudePlan) -> None:
        if plan != self.plan(vessel):
            self._plans[vessel.persistent_id] = plan
            self._watches.pop(vessel.persistent_id, None)

    def ask_again(self, vessel: HostVessel) -> None:
        self._watch(vessel).wanted = True

    def latest(self, persistent_id: int) -> PredictedImpact | None:
        """Without starting a prediction, or keeping one alive."""
        watch = self._watches.get(persistent_id)
        return watch.impact if watch else None

    def impact(self, vessel: HostVessel | None) -> Waiting[PredictedImpact | None]:
        """The latest prediction. Only when there is none yet does it wait, for the first."""
        while vessel is not None and vessel.blocks.state.situation not in _DOWN:
            if self._host.remote and not vessel.loaded:
                raise InvalidOperationError(f"{vessel.name} is not loaded", Code.NOT_LOADED)
            watch = self._watch(vessel)
            if watch.refusal is not None:
                del self._watches[vessel.persistent_id]
                raise watch.refusal
            if watch.known:
                return watch.impact
            watch.awaited = True
            if self._host.paused:  # no step will do the work
                Plan(self._working(vessel, watch, 1, 0)).carry_out()
            yield A_CHANGE
            vessel = self._host.find(vessel.persistent_id)
        return None

    def _watch(self, vessel: HostVessel) -> _PredictedVessel:
        watch = self._watches.get(vessel.persistent_id)
        if watch is None or watch.body_name != vessel.body_name:
            watch = self._watches[vessel.persistent_id] = _PredictedVessel(vessel.body_name, 0)
            self._hook.wake()
        watch.asked_tick = self._clock.tick
        return watch

    def _work(self) -> Plan:
        if not self._watches:
            return ASLEEP
        tick, due, plan = self._clock.tick, [], Plan()
        for pid, watch in list(self._watches.items()):
            vessel = self._host.find(pid)
            can_lapse = self.always_update and not watch.awaited
            lapsed = can_lapse and tick - watch.asked_tick > INTEREST_STEPS
            moved = vessel is None or vessel.body_name != watch.body_name
            if vessel is None or moved or lapsed or vessel.blocks.state.situation in _DOWN:
                del self._watches[pid]
                self.on_news()
                continue
            if can_lapse:
                plan.until = min(plan.until, watch.asked_tick + INTEREST_STEPS + 1)
            old = watch.started_tick + REFRESH_STEPS if self.always_update else NEVER
            if watch.fall or watch.wanted or tick >= old:
                due.append((vessel, watch))
            else:
                plan.until = min(plan.until, old)
        for turn, (vessel, watch) in enumerate(due):
            wait = (turn - tick) % len(due)
            if watch.fall or not wait:
                plan.actions += self._working(vessel, watch, len(due), turn)
            if watch.fall is None:
                plan.until = min(plan.until, tick + wait)
        return plan

    def _working(
        self, vessel: HostVessel, watch: _PredictedVessel, every: int, at: int
    ) -> tuple[Action, ...]:
        """The work on its prediction, which starts now if none is under way."""
        if watch.fall is None:
            watch.started_tick, watch.wanted = self._clock.tick, False
            try:
                watch.fall = new_fall(vessel, self._host.body(vessel.body_name), self.plan(vessel))
            except InvalidOperationError as error:
                self._end(watch, None, error)
                return ()
        fall = watch.fall
        if answering := vessel.answering(fall.question):
            watch.answering, fall.answerer[:] = answering, answering.words
        then = partial(self._go_on, vessel, watch, fall)
        return (Action(follow, fall, then=then, every=every, at=at),)

    def _go_on(self, vessel: HostVessel, watch: _PredictedVessel, fall: Fall, outcome: int) -> bool:
        """Answer what the host has no kernel for. Gives whether the prediction has ended."""
        deadline = perf_counter() + REMOTE_BUDGET if self._host.remote else math.inf
        question, topic = fall.question, fall.question.topic
        try:
            while outcome == ASKS:
                if topic.is_air:
                    question.wrenches[:] = vessel.aero_wrench(question.states)
                else:
                    topic.altitude = self._host.surface_altitude(watch.body_name, topic.up_fixed)
                if perf_counter() >= deadline:
                    fall.progress.spent = 0.0
                    return False
                outcome = follow(fall)
        except InvalidOperationError as error:
            self._end(watch, None, error)
            return True
        if outcome != RESTS:
            self._end(watch, PredictedImpact.of(fall) if outcome == HITS else None, None)
        return outcome != RESTS

    def _end(
        self,
        watch: _PredictedVessel,
        impact: PredictedImpact | None,
        refusal: InvalidOperationError | None,
    ) -> None:
        watch.impact, watch.fall, watch.refusal = impact, None, refusal
        watch.known |= refusal is None
        if watch.awaited:
            watch.awaited = False
            self._replan()  # which ends the run of steps, so that the read has its turn
        self.on_news()

    def _reset(self) -> None:
        self._watches.clear()
        self._plans = {pid: replace(plan, burn=None) for pid, plan in self._plans.items()}
        self.always_update = True
