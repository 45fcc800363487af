"""Every armed vessel's loop: its token, its lease, and its turn in the step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from flybridge.core.errors import Code, InvalidOperationError
from flybridge.core.lease import TokenMemory
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.model.attitude.channels import ClientTerms
from flybridge.rpc.caller import Caller
from flybridge.runtime.hooks import ASLEEP, Hook, Link, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.runtime.ticking import cells_of
from flybridge.services.control.authority.arbiter import CommandArbiter
from flybridge.services.control.authority.arming import Arming, ArmingCarryOver
from flybridge.services.control.authority.client_lease import ClientLease
from flybridge.services.control.loop.memory import LoopClock
from flybridge.services.control.loop.step import count_step
from flybridge.services.control.throttle.order import MainThrottle
from flybridge.wire.control_bits import Reason, Write

ATTITUDE_TICK = "attitude.tick"
DEFAULT_MOST_ARMED = 2

_REMEMBERED_TOKENS = 16
_EITHER = -1  # for the kernel: tell of its hold on the gimbals, whatever that is
_OUT_OF_ORDER = Reason.FLY_BY_WIRE_ORDER.value


class Armings:
    def __init__(self, context: Context, arbiter: CommandArbiter, wake: Callable[[], None]) -> None:
        """`wake` has `plan` called in the next step."""
        self._wake = wake
        self.by_vessel: dict[int, Arming] = {}
        self.tick = context.clock.counter(ATTITUDE_TICK)
        self._context = context
        self._host = context.host
        self._clock = LoopClock(times=context.runtime.times, attitude=cells_of(self.tick))
        self._count: Action | None = None
        self._hooks = context.runtime.plugins.hooks
        self._arbiter = arbiter
        self._tokens = TokenMemory(_REMEMBERED_TOKENS)
        # Vessels whose loop expired while it set the throttle. Each one's engines stay cut until
        # the client sets a throttle other than its last, which is long out of date.
        self._cuts: dict[int, MainThrottle] = {}
        self._chain: list[Hook] | None = None
        self._order_reason = 0

    @property
    def order_verified(self) -> bool:
        return not self._order_reason

    def armed(self) -> list[int]:
        return [key for key, arming in self.by_vessel.items() if arming.armed]

    def arm(
        self, persistent_id: int, lease: ClientLease, terms: ClientTerms, inactive: int
    ) -> Arming:
        self.expire()
        old = self.by_vessel.get(persistent_id)
        if terms.armed and terms.axes & Write.PITCH_YAW:
            self._arbiter.check_may_arm(persistent_id, old, inactive)
        most = int(self._context.settings.get("max_armed_vessels", DEFAULT_MOST_ARMED))
        if old is None and len(self.by_vessel) >= most:
            message = f"{most} vessels are armed; release one, or raise max_armed_vessels"
            raise InvalidOperationError(message, Code.BUSY)
        if old is not None:
            self.disarm(old, "the vessel was armed again")
        history = ArmingCarryOver.of(persistent_id) if old is None else old.history
        arming = self.by_vessel[persistent_id] = Arming(
            history, self._clock, lease, terms, inactive
        )
        self._wake()
        self._cuts.pop(persistent_id, None)
        self._survey_chain()
        self.settle(arming)
        return arming

    def settle(self, arming: Arming) -> None:
        """After a change of options: compile the kernels that the arming now needs.

        That can take longer than a lease lasts, so the leases do not count that time.
        """
        clock, owner = self._context.clock, self._arbiter.owner
        started = clock.wall()
        self._count = self._count or Action(count_step, self._clock)
        arming.settle()
        # Any vessel's blocks will do, since all have the same type.
        if (vessel := next((each for each in self._host.vessels if each.loaded), None)) is not None:
            arming.compile(vessel.blocks, self._arbiter.control_status.holds(vessel))
        spent = clock.wall() - started
        for each in self.by_vessel.values():
            each.lease.postpone(spent)
        if owner is not None:
            owner.lease.postpone(spent)

    def find(self, token: str) -> Arming | None:
        self.expire()
        for arming in self.by_vessel.values():
            if arming.token == token:
                return arming
        return None

    def of_token(self, token: str) -> Arming:
        """Raises, with the reason why the token no longer holds, unless it is an arming's."""
        arming = self.find(token)
        if arming is None:
            raise self._tokens.refusal(token)
        return arming

    def renew(self, token: str, caller: Caller, seconds: float) -> None:
        """The server leaves the plans standing after this, which suits a lease that ends later."""
        lease = self.of_token(token).lease
        planned = lease.due
        lease.renew_for(caller, seconds)
        if lease.due < planned:
            self._context.runtime.replan()

    def of_vessel(self, persistent_id: int) -> Arming | None:
        self.expire()
        return self.by_vessel.get(persistent_id)

    def expire(self) -> None:
        for arming in tuple(self.by_vessel.values()):
            if arming.lease.over:
                arming.lease.note_end(arming.token, self._tokens)
                self.disarm(arming, None)
                self._context.runtime.replan()  # `renew` comes here too
                if arming.throttle is not None and arming.throttle.account.wrote:
                    self._cuts[arming.persistent_id] = arming.throttle

    def disarm(self, arming: Arming, reason: str | None) -> None:
        if reason is not None:
            self._tokens.revoked(arming.token, reason)
        arming.let_go()
        self._arbiter.withdraw(arming)
        del self.by_vessel[arming.persistent_id]

    def clear(self, reason: str) -> None:
        for arming in tuple(self.by_vessel.values()):
            self.disarm(arming, reason)
        self._cuts.clear()

    def plan(self) -> Plan:
        """Control's link in the fly-by-wire chain: every armed vessel's loop."""
        if self.by_vessel:
            self.expire()
        cuts = self._keep_engines_cut() if self._cuts else ()
        if not self.by_vessel or self._count is None:
            return Plan(cuts) if cuts else ASLEEP
        if self._chain is not self._hooks[Phase.CONTROL]:
            self._survey_chain()
        plan = Plan((*cuts, self._count), self._arbiter.due)
        for arming in self.by_vessel.values():
            vessel = self._host.find(arming.persistent_id)
            arming.loaded = vessel is not None and vessel.loaded and not vessel.packed
            plan.until = min(plan.until, arming.lease.due)
            if vessel is None or not arming.loaded:
                self._sit_out(arming, Reason.UNLOADED)
                continue
            try:
                self._add_loop(plan, arming, vessel)
            except Exception as error:
                self._note_failure(arming, error)
                plan.until = 0
        return plan

    def rescue(self, action: Action, error: Exception) -> int | None:
        """The loop whose action has raised sits out the rest of this step."""
        for arming in self.by_vessel.values():
            if action in arming.in_plan:
                self._note_failure(arming, error)
                return arming.in_plan[::-1].index(action)
        return None

    def _add_loop(self, plan: Plan, arming: Arming, vessel: HostVessel) -> None:
        arbiter, loop, active = self._arbiter, arming.loop, vessel is self._host.active
        reasons, offered, held = 0, False, 0
        if loop is None or loop.blocks is not vessel.blocks:
            loop = arming.fit(vessel.blocks, arbiter.control_status.holds(vessel))
            reasons, plan.until = Reason.TOPOLOGY_CHANGED.value, 0
        if arming.armed:
            reasons |= self._order_reason
            owner = active and arming is arbiter.loop  # it keeps them without asking
            offered = owner or arbiter.offers(arming, active)
            holding = owner or (not active and arbiter.holds_inactive(arming))
            held = 1 if holding else _EITHER if arming is arbiter.loop else 0
        arming.tell(reasons, offered, active or not arming.armed)
        arming.in_plan = arming.frames.follow(vessel) + arming.actions(loop, held, self._record)
        plan.actions += arming.in_plan

    def _record(self, arming: Arming) -> bool:
        """True, since the plan was made for the hold as it was."""
        active = self._host.active
        is_active = active is not None and active.persistent_id == arming.persistent_id
        self._arbiter.record(arming, is_active, arming.memory.channels.gimbals_held)
        return True

    def _note_failure(self, arming: Arming, error: Exception) -> None:
        """One vessel's trouble must not end another's loop."""
        if not arming.history.failures:
            vessel = self._host.find(arming.persistent_id)
            name = arming.persistent_id if vessel is None else vessel.name
            self._context.log.error("the attitude loop of %s raised %r", name, error)
        arming.history.failures += 1
        self._sit_out(arming, Reason.EXCEPTION)

    def _sit_out(self, arming: Arming, reason: Reason) -> None:
        arming.sit_out(reason)
        self._arbiter.withdraw(arming)

    def _keep_engines_cut(self) -> tuple[Action, ...]:
        actions = []
        for persistent_id, throttle in tuple(self._cuts.items()):
            vessel = self._host.find(persistent_id)
            if vessel is None or not vessel.loaded:
                del self._cuts[persistent_id]
            else:
                actions.append(throttle.cutting(vessel.blocks, partial(self._uncut, persistent_id)))
        return tuple(actions)

    def _uncut(self, persistent_id: int, _: object) -> bool:
        del self._cuts[persistent_id]
        return True

    def _survey_chain(self) -> None:
        """Check that the loop runs after the AutoPilot, whose output it must overwrite.

        The runtime makes a new list of hooks when a plugin stops, which is the cue to check again.
        """
        chain = self._chain = self._hooks[Phase.CONTROL]
        own = [hook.plugin for hook in chain].index(self._context.name)
        autopilot = next((at for at, hook in enumerate(chain) if hook.order == Link.AUTOPILOT), -1)
        self._order_reason = 0 if 0 <= autopilot < own else _OUT_OF_ORDER
        for arming in self.by_vessel.values():
            if arming.armed:
                setup = arming.memory.setup
                setup.own_link, setup.autopilot_link, setup.links = own, autopilot, len(chain)
