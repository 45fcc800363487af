"""Leaving the main mission for a dropped stage, and bringing the outcome back."""

from __future__ import annotations

from collections.abc import Callable

from flybridge.core.errors import InvalidOperationError
from flybridge.core.events import Entry
from flybridge.host.port import GameScene, HostVessel
from flybridge.host.state import Situation
from flybridge.runtime.hooks import ASLEEP, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.fmrs.records import DroppedStage, Identity, StageState
from flybridge.services.fmrs.refund import HOME, refund
from flybridge.services.fmrs.tracker import StageTracker

_KICK_STEPS = 50
_LAST = 1_000_000  # among the observers: a kick replaces the world that they look at
_DOWN = (Situation.LANDED, Situation.SPLASHED)


class Jumps:
    def __init__(self, context: Context, tracker: StageTracker) -> None:
        self._runtime, self._host, self._tracker = context.runtime, context.host, tracker
        self._jumping = False
        # The stages of the save being flown. The game's own recovery removes one before we hear.
        self._present: dict[int, HostVessel] = {}
        self._hook = context.on(Phase.OBSERVE, self._surviving(self._observe), _LAST)
        context.on(Phase.RESET, self._surviving(self._after_load))
        context.listen(self._note)

    def to_stage(self, stage: DroppedStage, save_landed: bool) -> None:
        mission = self._tracker.mission
        from_main = mission.flying is None
        if from_main:
            mission.left_at = self._host.checkpoint()
        elif save_landed:
            self.settle()
        mission.flying, mission.kick_tick = stage, None
        self._load(stage.save.checkpoint, stage.vessel)
        if from_main:
            self._tracker.announce("fmrs.on_dropped", "flying a dropped stage")

    def to_main(self) -> None:
        mission = self._tracker.mission
        mission.kick_tick = None
        if mission.flying is None:
            return
        self.settle()
        checkpoint, outcomes = mission.left_at, mission.outcomes
        mission.flying, mission.left_at, mission.outcomes = None, None, {}
        self._load(checkpoint, mission.main)
        for persistent_id, landed in outcomes.items():
            self._bring_back(persistent_id, landed)
        self._pay_what_is_owed()
        self._runtime.catch_up()
        self._tracker.announce("fmrs.on_main", "flying the main mission")

    def to_launch(self) -> None:
        mission = self._tracker.mission
        if mission.launched_at is None:
            raise InvalidOperationError("FMRS has not seen this flight's launch")
        if mission.before_launch is None:
            raise InvalidOperationError(
                "FMRS was armed after the launch, so it has no save from before it; "
                "use SpaceCenter's revert_to_launch"
            )
        self._load(mission.before_launch, None)
        self._tracker.begin()

    def kick(self, wanted: bool) -> None:
        self._tracker.mission.kick_tick = self._runtime.clock.tick + _KICK_STEPS if wanted else None
        self._hook.wake()

    def settle(self, force: bool = False) -> None:
        """Decide what has become of each stage of the save being flown."""
        mission = self._tracker.mission
        for stage in self._companions():
            vessel = self._host.find(stage.vessel.persistent_id)
            if stage.state is StageState.RECOVERED:
                continue
            if vessel is None:
                if stage is mission.flying and stage.state is StageState.FLY:
                    stage.state = StageState.DESTROYED
            elif vessel.blocks.state.situation in _DOWN:
                if vessel.body_name == HOME and (force or self._tracker.settings.auto_recover):
                    self._recover(stage, vessel)
                else:
                    stage.state = StageState.LANDED
                    mission.outcomes[vessel.persistent_id] = self._host.checkpoint()

    def _bring_back(self, persistent_id: int, landed: object | None) -> None:
        try:
            if landed is not None:
                self._host.carry_over(landed, persistent_id)
            elif double := self._host.find(persistent_id):
                self._host.remove(double)
        except InvalidOperationError as error:
            self._tracker.mission.ledger.append(("message", "Not merged", str(error)))

    def _pay_what_is_owed(self) -> None:
        mission = self._tracker.mission
        owed, mission.owed = mission.owed, 0.0
        try:
            if owed:
                self._host.add_funds(owed)
        except InvalidOperationError as error:
            mission.ledger.append(("message", "Not paid", str(error)))

    def _surviving(self, hook: Callable[[], Plan | None]) -> Callable[[], Plan | None]:
        """The real game may refuse a save, or be lost. That ends a jump, but not the plugin."""

        def run() -> Plan | None:
            try:
                return hook()
            except InvalidOperationError as error:
                self._tracker.announce("fmrs.failed", str(error))
                return None

        return run

    def _companions(self) -> list[DroppedStage]:
        mission = self._tracker.mission
        save = mission.flying.save if mission.flying else None
        return [stage for stage in mission.stages.values() if stage.save is save]

    def _recover(self, stage: DroppedStage, vessel: HostVessel) -> None:
        mission, funds = self._tracker.mission, refund(vessel)
        stage.state, mission.outcomes[vessel.persistent_id] = StageState.RECOVERED, None
        mission.owed += funds
        lines = [vessel.name.replace("@", " "), f"{funds:.0f} funds", *vessel.crew]
        mission.ledger += [("fund", "add", funds), ("message", "Recovered", "@".join(lines))]

    def _load(self, checkpoint: object, active: Identity | None) -> None:
        self._runtime.catch_up()
        self._jumping = True
        try:
            self._host.restore(checkpoint)
            if active and (vessel := self._host.find(active.persistent_id)):
                self._host.switch_to(vessel)
            self._runtime.catch_up()
        finally:
            self._jumping = False

    def _observe(self) -> Plan:
        tracker = self._tracker
        if tracker.separations:
            tracker.register()
        due = tracker.mission.kick_tick
        if due is not None and self._runtime.clock.tick >= due:
            self.to_main()
        return ASLEEP if due is None else Plan(until=due, heeds_clients=False)

    def _after_load(self) -> None:
        host, tracker, mission = self._host, self._tracker, self._tracker.mission
        tracker.separations.clear()
        self._present = {each.persistent_id: each for each in host.vessels if mission.flying}
        if self._jumping:
            return
        active = host.active
        if active and active.blocks.state.situation == Situation.PRELAUNCH:
            tracker.begin()
        elif mission.flying and host.scene is not GameScene.FLIGHT:
            self.settle()
            self.kick(True)
        elif not mission.flying:
            # A quickload has undone the separations that came after it.
            tracker.forget(*(guid for guid, s in mission.stages.items() if s.save.ut > host.ut))

    def _note(self, entry: Entry) -> None:
        event = entry.event
        if event.kind == "vessel.recovered" and (vessel := self._present.get(event.vessel_pid)):
            for stage in self._companions():
                if stage.vessel.guid == vessel.guid and stage.state is not StageState.RECOVERED:
                    self._recover(stage, vessel)
