"""`AutoPilot.wait`: a kernel looks at the vessel in each step, and the call only at the end."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from flybridge.core.clock import NEVER, STEP
from flybridge.core.geometry import Y_AXIS, ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.host.sights import Sights
from flybridge.host.state import State, root_rate_body, world_from_root
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import angle_between, compose, inverse, norm, rotate
from flybridge.model.sas.tracking import turn_between
from flybridge.runtime.hooks import ASLEEP, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.sas.modes import direction_world, sighting
from flybridge.services.shared.following import FrameAxes, FrameFollower
from flybridge.services.shared.steering import Orders, VesselAutoPilot

# A wait that comes no nearer for this long never will [s]. kRPC's would hang for ever.
PATIENCE = 300.0
TURNING, SETTLED, STALLED = range(3)


class Settling(Record):
    frame_from_target: Quat
    holds_roll: bool
    most_error: float  # [°]
    most_rate: float  # [rad/s]
    patience: float  # [s]
    nearest: float = math.inf  # [°] the least error so far, to within 1 %
    progress_ut: float  # [s] of that
    steady: bool


class Awaited(Bundle):
    settling: Settling
    axes: FrameAxes
    sights: Sights


@compiled
def error_from(frame_from_body: Quat, frame_from_target: Quat, holds_roll: bool) -> float:
    """[°] of the whole attitude, or else of the nose."""
    if holds_roll:
        return math.degrees(norm(turn_between(frame_from_body, frame_from_target)))
    return nose_error(frame_from_body, rotate(frame_from_target, Y_AXIS))


@compiled
def nose_error(frame_from_body: Quat, direction: Vec3) -> float:
    return math.degrees(angle_between(rotate(frame_from_body, Y_AXIS), direction))


@compiled
def _progress(settling: Settling, state: State, error: float, packed: bool) -> int:
    """Twice in one step gives the same as once."""
    settling.steady = norm(root_rate_body(state)) <= settling.most_rate
    if settling.steady and error <= settling.most_error:
        return SETTLED
    if error < 0.99 * settling.nearest or packed:
        settling.nearest, settling.progress_ut = error, state.ut
    return STALLED if state.ut - settling.progress_ut > settling.patience else TURNING


@kernel
def ends_wait(awaited: Awaited, blocks: Blocks, engaged: bool, packed: bool) -> bool:
    """True as well if there is nothing to point at, which is the call's to raise."""
    settling, state = awaited.settling, blocks.state
    if engaged:
        if awaited.axes.lost:
            return True
        attitude = compose(inverse(awaited.axes.world_from_frame), world_from_root(state))
        error = error_from(attitude, settling.frame_from_target, settling.holds_roll)
    else:
        direction = direction_world(state, blocks.switches, awaited.sights)
        if direction == ZERO or not blocks.switches.sas:
            return True
        error = nose_error(world_from_root(state), direction)
    return _progress(settling, state, error, packed) != TURNING


class Wait:
    """One call. With a negative `timeout` [s] it ends when the vessel comes no nearer."""

    def __init__(
        self, context: Context, pilot: VesselAutoPilot, vessel: HostVessel, timeout: float
    ) -> None:
        self._context, self._pilot, self._vessel = context, pilot, vessel
        self._start, self._timeout = context.clock.wall(), timeout if timeout >= 0.0 else math.inf
        self.settling = Settling.new(patience=math.inf if timeout >= 0.0 else PATIENCE)
        self._follower, self._sighter = FrameFollower(), vessel.sighter(Sights.new())
        awaited = Awaited(
            settling=self.settling, axes=self._follower.axes, sights=self._sighter.sights
        )
        self._looking = lru_cache(1)(
            partial(Action, ends_wait, awaited, then=context.runtime.replan)
        )

    @property
    def spent(self) -> float:
        return self._context.clock.wall() - self._start

    def progress(self, error: float) -> int:
        self._take_orders(self._pilot.orders)
        found = _progress(self.settling, self._vessel.blocks.state, error, self._vessel.packed)
        return STALLED if found == TURNING and self.spent >= self._timeout else found

    def plan(self) -> Plan:
        """It ends the run of steps at the one in which the call has to look."""
        context, vessel, pilot = self._context, self._vessel, self._pilot
        if context.host.find(vessel.persistent_id) is not vessel:
            return Plan()
        self._take_orders(pilot.orders)
        blocks, switches = vessel.blocks, vessel.blocks.switches
        if pilot.engaged:
            actions = pilot.orders.follow_frame(self._follower, vessel)
        else:
            actions = sighting(self._sighter, switches.sas_mode, switches.speed_mode)
        look = self._looking(blocks, pilot.engaged, vessel.packed)
        steps_left = int(min((self._timeout - self.spent) / STEP, NEVER / 2)) - 1
        if steps_left <= 0:
            context.runtime.replan()
        filling = () if vessel.loaded else context.host.filling()
        return Plan((*filling, *actions, look), until=context.clock.tick + steps_left)

    def _take_orders(self, orders: Orders) -> None:
        settling, target = self.settling, orders.target
        settling.frame_from_target = target.frame_from_target
        settling.holds_roll = target.holds_roll
        settling.most_error = orders.stopping_angle_threshold
        settling.most_rate = orders.stopping_velocity_threshold


class Waits:
    """Those that are under way."""

    def __init__(self, context: Context) -> None:
        self._pending: list[Wait] = []
        self._hook = context.on(Phase.SENSED, self._plan)

    @contextmanager
    def watching(self, wait: Wait) -> Iterator[None]:
        self._pending.append(wait)
        self._hook.wake()
        try:
            yield
        finally:
            self._pending.remove(wait)
            self._hook.wake()

    def _plan(self) -> Plan:
        if not (plans := [wait.plan() for wait in self._pending]):
            return ASLEEP
        actions = tuple(action for plan in plans for action in plan.actions)
        return Plan(actions, min(plan.until for plan in plans))
