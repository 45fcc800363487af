"""The service Control, and its hooks in the step."""

from __future__ import annotations

from flybridge.core.clock import NEVER
from flybridge.core.errors import ArgumentRangeError
from flybridge.jit.actions import Action
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Float32, Scene, service
from flybridge.runtime.hooks import ASLEEP, Link, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.control.authority.arbiter import CommandArbiter
from flybridge.services.control.authority.armed_vessels import Armings
from flybridge.services.control.members.actuators import ActuatorMembers
from flybridge.services.control.members.attitude import AttitudeMembers
from flybridge.services.control.members.checks import check_seconds
from flybridge.services.control.members.effectors import EffectorMembers
from flybridge.services.control.members.forces import ForceMembers
from flybridge.services.control.members.references import ReferenceMembers
from flybridge.services.control.members.surfaces import SurfaceMembers
from flybridge.services.control.order_probe import BEFORE_CHAIN, OrderProbe, StepStage
from flybridge.services.shared.control_status import CONTROL, ControlStatus

_MOST_STEPS = 500
_GUARD_SECONDS = (0.1, 60.0)


@service("Control", scenes=[Scene.FLIGHT])
class Control(
    ActuatorMembers,
    AttitudeMembers,
    ReferenceMembers,
    ForceMembers,
    EffectorMembers,
    SurfaceMembers,
):
    """Writes the actuators: leases, atomic command frames, and an attitude loop in every step."""

    def __init__(self, context: Context) -> None:
        control_status = ControlStatus()
        CONTROL.share(context, control_status)
        upkeep = context.on(Phase.UPKEEP, self._upkeep)
        link = context.on(Phase.CONTROL, self._fly_by_wire, Link.ATTITUDE)
        arbiter = CommandArbiter(context, control_status, upkeep.wake)
        armings = Armings(context, arbiter, link.wake)
        link.rescue = armings.rescue
        ActuatorMembers.__init__(self, context, arbiter)
        AttitudeMembers.__init__(self, context, arbiter, armings, OrderProbe(context))
        ReferenceMembers.__init__(self, armings)
        ForceMembers.__init__(self, context, armings)
        EffectorMembers.__init__(self, context, armings)
        SurfaceMembers.__init__(self, context, armings)
        control_status.armed, control_status.busy = armings.armed, self._busy
        context.on(Phase.RESET, self._reset)
        context.on(Phase.CLOSE, self._reset)

    @property
    def available(self) -> bool:
        """Always true: the service needs nothing that could be missing."""
        return True

    def ping(self) -> str:
        """Answers pong."""
        return "pong"

    def renew_steps_v1(
        self, caller: Caller, token: str, steps: int, guard_seconds: Float32 = 10.0
    ) -> bool:
        """Renew an authority or an arming for 1 to 500 physics steps, as every renewal then does.

        It also ends after guardSeconds on the wall, 0.1 to 60, in case the steps stop coming.
        """
        if not 1 <= steps <= _MOST_STEPS:
            raise ArgumentRangeError(f"steps must be between 1 and {_MOST_STEPS}")
        check_seconds(guard_seconds, *_GUARD_SECONDS, name="guardSeconds")
        self._arbiter.refresh()
        if self._arbiter.knows(token):
            lease = self._arbiter.owner_of(token).lease
        else:
            lease = self._armings.of_token(token).lease
        lease.steps = steps
        lease.renew_for(caller, guard_seconds)
        return True

    def _busy(self) -> bool:
        arbiter = self._arbiter
        return bool(
            self._armings.by_vessel or arbiter.owner or arbiter.leases or self._probe.steps_left
        )

    def _fly_by_wire(self) -> Plan:
        if not self._probe.steps_left:
            return self._armings.plan()
        self._probe.stamp(*BEFORE_CHAIN)
        stamp = Action(self._probe.stamp, StepStage.FLY_BY_WIRE)
        return Plan((*self._armings.plan().actions, stamp), until=0)

    def _upkeep(self) -> Plan:
        loop = self._arbiter.loop
        actions = self._arbiter.upkeep()
        if self._arbiter.loop is not loop:  # the link has planned on its being the owner
            self._context.runtime.replan()
        if self._probe.steps_left:
            self._probe.stamp(StepStage.PUMP)
        due = 0 if self._probe.steps_left else self._arbiter.due
        return Plan(actions, due) if due < NEVER else ASLEEP

    def _reset(self) -> None:
        reason = "the flight ended or another was loaded"
        self._armings.clear(reason)
        self._arbiter.drop(reason)
