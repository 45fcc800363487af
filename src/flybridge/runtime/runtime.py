"""The object that owns a clock, a host and plugins, and the order of one step."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from flybridge.core.clock import NEVER, Clock
from flybridge.core.events import EventLog
from flybridge.core.jobs import Jobs
from flybridge.host.port import Changes, GameScene, Host, StepActions
from flybridge.jit.actions import Action
from flybridge.jit.records import reader
from flybridge.runtime.hooks import ASLEEP, Hook, Phase, Plan
from flybridge.runtime.loader import Plugins
from flybridge.runtime.plugin import Context
from flybridge.runtime.stepper import Stepper
from flybridge.runtime.ticking import (
    PUMP_TICK,
    ComingStep,
    Moment,
    OpenStep,
    Times,
    cells_of,
    mark_moment,
    open_step,
)
from flybridge.runtime.vessels import VesselRegistry


class Runtime:
    """Nothing is shared between two runtimes, so many can run in one process."""

    def __init__(
        self, host: Host, clock: Clock | None = None, settings: Mapping[str, Any] | None = None
    ) -> None:
        self.host = host
        self.clock = clock or Clock()
        self.settings = settings or {}
        self.moment = Moment.new()
        self.events = EventLog(self.clock)
        self.jobs = Jobs(self.clock, self._heed_jobs)
        self._finishing = _own(self._finish_jobs)
        self.vessels = VesselRegistry(host, self.clock, self.events)
        self.plugins = Plugins(lambda name: Context(name, self))
        self.times = Times(
            now=OpenStep.new(),
            coming=ComingStep.new(),
            moment=self.moment,
            fixed_updates=cells_of(self.clock.counter("core.fixed_updates")),
            pump=cells_of(self.clock.counter(PUMP_TICK)),
        )
        self._read_now = reader(self.times.now)
        self._load_epoch, self._changes = host.load_epoch, host.changes or Changes()
        self._stepper = Stepper(
            self.times.now, self._changes, host.events, self._follow_clock, host.fill_in, self._fail
        )
        self._places: dict[str, int] = {}  # in the order
        self._end = 0
        self._actions: StepActions | None = None
        self._host_plans: dict[str, Plan] = {}
        self._ticking = _only(Action(open_step, self.times))
        self._marking = [_only(Action(mark_moment, self.times, flag)) for flag in (False, True)]
        self.events.listeners.append(self.replan)
        self.plugins.on_switch_off.append(self.replan)

    def _order(self) -> list[Hook | str]:
        """One step, from `serve` to `serve`. Strings name what the host or the clock does."""
        hooks = self.plugins.hooks
        return [
            "collect",
            _own(self._catch_up),
            *hooks[Phase.CONTROL],
            "moment",
            self._finishing,
            *hooks[Phase.UPKEEP],
            "actuate",
            _own(self._post_events),
            *hooks[Phase.OBSERVE],
            "advance",
            "open",
            "measure",
            "tick",
            _own(self._catch_up),
            *hooks[Phase.SENSED],
        ]

    def step(self) -> None:
        """Finish the open step, and take the next one as far as `serve`.

        Serving is the caller's part: between two calls, procedures run and streams are sent. As in
        kRPC 0.7, a client then reads the open step's state with the last step's forces, and what it
        writes acts in the open step.
        """
        self.run(1, True)

    def run(self, steps: int, acted: bool) -> int:
        """Take up to that many steps with no serving between them, and give how many it took.

        It takes at least one, and stops after any in which something has happened. `acted` says
        whether a client may have done more than read since the last step.
        """
        host, clock, stepper = self.host, self.clock, self._stepper
        if host.paused or not (start := clock.tick):
            self._stand_or_start()
            return 1
        if self.plugins.rearranged or host.changes is None:
            self._prepare()
            steps = 1
        elif acted:
            stepper.outdate()
        stepper.run(0, self._end, start + steps)
        return clock.tick - start

    def open(self) -> None:
        """The part of a step that comes before `serve`."""
        self._prepare()
        is_open = self.host.starts_open and not self.clock.tick
        self._stepper.run(self._places["tick" if is_open else "open"], self._end)

    def act(self) -> None:
        """The part of a step from `serve` to `advance`."""
        self._prepare()
        self._stepper.run(0, self._places["advance"])

    def catch_up(self) -> None:
        """Take note of what the host has done: its events, and a load or change of scene.

        A step does this itself. A procedure that loads calls it too, so that the very next call
        finds no lease, filter or frame of the flight before.
        """
        self._post_events()
        if self.host.load_epoch != self._load_epoch:
            self._load_epoch, self._changes.pending = self.host.load_epoch, True
            self.clock.ut = self.times.now.ut = self.host.ut
            self.vessels.clear()
            for hook in self.plugins.hooks[Phase.RESET]:
                try:
                    hook.call()
                except Exception as error:
                    self._fail(hook, error)

    def replan(self, *_: object) -> None:
        """Outdate every hook's plan."""
        self._stepper.outdate(everything=True)

    def close(self) -> None:
        self.jobs.cancel_all()
        self._post_events()
        self.plugins.close()

    def _stand_or_start(self) -> None:
        if self.host.paused:
            self.host.idle()
        if self.host.paused:
            self.clock.idle()
            self.jobs.upkeep()
            self._stepper.outdate()
        else:
            self.open()

    def _prepare(self) -> None:
        """For a step before which anything may have happened."""
        if self.plugins.rearranged:
            self.plugins.rearranged, order = False, self._order()
            self._places = {each: at for at, each in enumerate(order) if isinstance(each, str)}
            self._end = len(order)
            self._stepper.arrange([*map(self._as_hook, order)])
            # In a lost tick the last step's commands stand, and the chain does not run.
            self._stepper.leap(self._places["collect"], self._places["moment"])
        self._changes.pending |= self.host.changes is None
        self.replan()

    def _as_hook(self, turn: Hook | str) -> Hook:
        if isinstance(turn, Hook):
            return turn
        clocks = {"moment": self._mark_moment, "tick": self._tick}
        return _own(clocks.get(turn) or partial(self._plan_for_host, turn))

    def _plan_for_host(self, name: str) -> Plan:
        if (actions := self.host.actions()) is not self._actions:
            self._actions = actions
            self._host_plans = {each: _only(action) for each, action in actions._asdict().items()}
        if name == "measure" and self._stepper.readers:
            return Plan((actions.measure, *self.host.filling()), heeds_clients=False)
        return self._host_plans[name]

    def _catch_up(self) -> Plan:
        self.catch_up()
        return ASLEEP

    def _mark_moment(self) -> Plan:
        self.catch_up()  # a lost tick has passed over its turn
        return self._marking[self.host.scene is GameScene.FLIGHT]

    def _heed_jobs(self) -> None:
        self._finishing.wake()
        self._stepper.outdate()

    def _finish_jobs(self) -> Plan:
        self.jobs.upkeep()
        return ASLEEP if (due := self.jobs.due) == NEVER else Plan(until=due)

    def _post_events(self) -> Plan:
        while self.host.events:
            self.events.post(self.host.events.pop(0))
        return ASLEEP

    def _tick(self) -> Plan:
        host, coming = self.host, self.times.coming
        coming.ut, coming.dt, coming.warp_rate = host.ut, host.dt, host.warp_rate
        return self._ticking

    def _follow_clock(self) -> None:
        self.clock.open(*self._read_now())

    def _fail(self, hook: Hook, error: Exception) -> None:
        if not hook.plugin:
            raise error
        self.plugins.switch_off(hook.plugin, error, f"in its {hook.phase.value} hook")


def _own(call: Callable[[], Plan]) -> Hook:
    """No plugin answers for it, so what it raises ends the step."""
    return Hook(Phase.UPKEEP, 0, "", call)


def _only(action: Action) -> Plan:
    return Plan((action,), heeds_clients=False)
