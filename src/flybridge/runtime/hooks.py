"""A plugin's turn in the step, and the plan by which it stays out of Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum

from flybridge.core.clock import NEVER, Clock
from flybridge.jit.actions import Action


class Phase(Enum):
    """Where in a step a hook runs."""

    CONTROL = "control"  # the fly-by-wire chain: write `blocks.controls` and overrides
    UPKEEP = "upkeep"  # leases end, and commands that are due take effect
    OBSERVE = "observe"  # read only: this step's commands, the state before it is integrated
    SENSED = "sensed"  # read only: the state of a step that has opened, before clients are served
    RESET = "reset"  # not every step: before the first one after a load or a change of scene
    CLOSE = "close"  # once: the runtime ends, or the plugin is switched off


class Link(IntEnum):
    """Places in the fly-by-wire chain. A later link overwrites an earlier one."""

    AUTOPILOT = 100
    ATTITUDE = 200


@dataclass(slots=True, eq=False)
class Plan:
    """What a hook returns to have `actions` taken at its turn, in this step and those that follow.

    The hook itself is next called in the first step in which one of these holds:

    - the vessels have changed (see `Changes`), or an event has been posted;
    - with `heeds_clients`: a procedure that may do more than read SpaceCenter, a job or a hook
      without a plan has run;
    - the hook has been told to `wake`;
    - the tick is `until` or later;
    - one of the kernels of `unless`, which run at the start of every turn, returns true;
    - the `then` of one of its actions has returned true.

    It may be called sooner, so the flight must not depend on how long a plan lasts.
    """

    actions: tuple[Action, ...] = ()
    until: int = NEVER
    unless: tuple[Action, ...] = ()
    heeds_clients: bool = True

    def carry_out(self) -> None:
        """Take all of its actions now, from Python."""
        for action in self.actions:
            action.take()


IDLE = Plan()  # nothing to do until something happens
ASLEEP = Plan(heeds_clients=False)  # the same, for a hook that is woken by whatever gives it work
AGAIN = Plan(until=0)  # call the hook in the next step too


@dataclass(slots=True, eq=False)
class Hook:
    """A call in every step, or in as few as the `Plan` that it returns needs."""

    phase: Phase
    order: int
    plugin: str
    call: Callable[[], Plan | None]
    clock: Clock | None = None
    rest: tuple[int, Callable[[], object] | None] | None = None
    outdate: Callable[[], object] = bool  # its plan, once the step has given it a turn
    # Called when one of its actions has raised. It gives how many of the next ones to pass over in
    # this step, or None to have the plugin switched off.
    rescue: Callable[[Action, Exception], int | None] | None = None

    def wake(self) -> None:
        """Be called at the next turn, whatever the plan."""
        self.rest = None
        self.outdate()

    # Plugins written before there were plans use these. No built-in one does.

    def sleep(self, until: int = NEVER, deputy: Callable[[], object] | None = None) -> None:
        """Be passed over until `wake`, that tick, a change of the vessels, or `deputy()`."""
        self.rest = until, deputy

    def call_if_awake(self) -> Plan | None:
        assert self.rest is not None and self.clock is not None
        until, deputy = self.rest
        if self.clock.tick < until and not (deputy and deputy()):
            return None if deputy else AGAIN
        self.rest = None
        return self.call()
