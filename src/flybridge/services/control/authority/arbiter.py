"""Who may command a vessel's engines and gimbals. Every such decision is made in this file.

Three kinds of user want them:

- A *single lease* holds one engine or one gimbal for up to a second. Any client may take one.
- A *client owner* has called `acquire_control`. It sends command frames, each of which starts many
  single leases on one tick.
- An *attitude loop* (an `Arming`) aims the gimbals in every step on which it writes pitch and yaw.

On the active vessel they exclude each other. Its actuators are in one of four states, which
`owner` and `leases` spell out. Only a client owner takes them from another user:

    state    owner     a single lease   acquire_control     a loop that wants to write
    ------   -------   --------------   -----------------   ----------------------------
    FREE     None      -> LEASED        -> CLIENT           -> LOOP
    LEASED   None      granted          ends all, -> CLIENT waits; arming is refused
    CLIENT   a client  refused          refused             waits; arming is refused
    LOOP     a loop    refused          refused             keeps them if it is the owner

A refusal has the code BUSY. The ways back to FREE are:

- from LEASED, when the last lease is released, runs out or loses its connection;
- from CLIENT, when the same happens to the owner's lease. Its waiting frame and its single leases
  end with it;
- from LOOP, on the first step on which the loop does not hold the gimbals, and when it is
  disarmed. No clock ends it here: the arming has a lease of its own;
- from any state, when another vessel becomes active, the vessel's parts change or a save is loaded.

In FREE nothing is overridden, and the game's own law steers the gimbals.

Clients cannot lease on other vessels, so a loop there has no rival. It writes if it was armed with
inactive options, and is listed in `inactive`. When that vessel becomes active the loop lets go, and
asks again from FREE.

In a step the loops come first. Each asks `offers`, runs, and tells `record` if it has taken the
gimbals or let go of them; the owner need not ask. Then `upkeep` ends what has run out, applies the
frame that is due, and has the single leases written. Nothing changes by itself before the tick
`due`. Between steps a procedure calls `refresh` first, so that it sees what the next step would.

Whether a loop *wants* to write is the law's decision, in `model/attitude/channels.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from flybridge.core.clock import NEVER, STEP
from flybridge.core.errors import Code, InvalidOperationError
from flybridge.core.lease import Lease, TokenMemory, new_token
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.rpc.caller import Caller
from flybridge.runtime.plugin import Context
from flybridge.runtime.ticking import PUMP_TICK
from flybridge.services.control.authority.arming import Arming
from flybridge.services.control.authority.client_lease import ClientLease
from flybridge.services.control.authority.leases import Angles, Leases
from flybridge.services.shared.control_status import ControlStatus
from flybridge.wire.control import FrameResult

_REMEMBERED_TOKENS = 8
_LOOP_SECONDS = 1.0  # [s] that status replies give as the rest of a loop's hold
_WHILE_INACTIVE = 1  # the inactive option that lets pitch and yaw be written


@dataclass(frozen=True, slots=True)
class Owner:
    name: str
    token: str
    lease: ClientLease
    is_client: bool  # otherwise it is `CommandArbiter.loop`

    @property
    def remaining(self) -> float:
        """[s] A loop's is always whole: it lasts for as long as the loop writes."""
        return self.lease.remaining if self.is_client else self.lease.seconds


@dataclass(frozen=True, slots=True)
class CommandFrame:
    sequence: int
    apply_tick: int
    last_tick: int
    seconds: float  # for which each command holds
    steps: int | None
    sender: Caller
    throttles: dict[int, float]  # 0..1, by row
    angles: dict[int, Angles]


class CommandArbiter:
    def __init__(
        self, context: Context, control_status: ControlStatus, wake: Callable[[], None]
    ) -> None:
        """`wake` has `upkeep` called in the next step."""
        self._wake = wake
        self.control_status = control_status
        self.status = control_status.status
        self.tick = context.clock.counter(PUMP_TICK)
        self.vessel: HostVessel | None = None  # the active one, as last seen
        self.leases: Leases | None = None  # of that vessel
        self.owner: Owner | None = None
        self.waiting: CommandFrame | None = None
        self.loop: Arming | None = None  # the attitude loop that is the owner
        # Loops that hold another vessel's gimbals. One that has let go is listed for its lease.
        self.inactive: dict[Arming, Lease | None] = {}
        self._host = context.host
        self._clock = context.clock
        self._tokens = TokenMemory(_REMEMBERED_TOKENS)

    @property
    def due(self) -> int:
        """A tick before which nothing runs out and no frame is due, if no client acts."""
        due = NEVER if self.leases is None else self.leases.due
        if self.owner is not None and self.owner.is_client:
            due = min(due, self.owner.lease.due)
        if self.waiting is not None:
            due = min(due, self.tick.last_tick + self.waiting.apply_tick - self.tick.value)
        return due

    def upkeep(self) -> tuple[Action, ...]:
        """End what has run out, and apply the frame that is due. The actions write the leases."""
        vessel, leases = self._host.active, self.leases
        if (
            vessel is None
            or leases is None
            or not (leases.blocks is vessel.blocks and vessel.loaded)
        ):
            self.notice()
        if self.leases is None:
            return ()
        if self.owner is not None and self.owner.is_client:
            self._expire_owner()
            if self.waiting is not None and self.waiting.apply_tick <= self.tick.value:
                self._apply(self.waiting, self.leases)
        return self.leases.upkeep(self._clock.tick)

    def notice(self) -> bool:
        """Drop everything if the active vessel or its topology has changed, and say so."""
        vessel = self._host.active
        if vessel is not None and not vessel.loaded:
            vessel = None
        if vessel is self.vessel and (
            vessel is None or (self.leases is not None and self.leases.blocks is vessel.blocks)
        ):
            return False
        self.drop("the active vessel or its parts changed")
        if vessel is not None:
            self.vessel, self.leases = (
                vessel,
                Leases(vessel.blocks, self.control_status.holds(vessel)),
            )
            self.status.topology_generation += 1
            for arming in tuple(self.inactive):
                if arming.persistent_id == vessel.persistent_id:
                    del self.inactive[arming]
                    arming.let_go()
        self.control_status.keep_only({each.persistent_id for each in self._host.vessels})
        return True

    def drop(self, reason: str) -> None:
        """End every hold on the active vessel, and forget it."""
        if self.vessel is not None:
            self.release(reason)
            self.status.result = FrameResult.TOPOLOGY_CHANGED
        self.vessel = self.leases = None

    def refresh(self) -> None:
        """Between two steps: end now whatever the next step would end."""
        self.notice()
        self._expire_owner()
        if self.leases is not None:
            self.leases.expire()

    def loaded(self) -> Leases:
        """The active vessel's leases, for a caller that may add one. Raises if none is loaded."""
        if self.leases is None:
            raise InvalidOperationError("there is no loaded active vessel", Code.NOT_LOADED)
        self._wake()
        return self.leases

    def check_unowned(self) -> None:
        if self.owner is not None:
            message = f"{self.owner.name!r} holds the actuators; wait until it releases them"
            raise InvalidOperationError(message, Code.BUSY)

    def acquire(self, name: str, lease: ClientLease) -> Owner:
        leases, status = self.loaded(), self.status
        self.check_unowned()
        leases.release_all()
        status.accepted_sequence = status.applied_sequence = status.applied_tick = 0
        status.result = FrameResult.NONE
        status.vessel = self.vessel.persistent_id if self.vessel else 0
        self.owner = Owner(name, new_token(), lease, is_client=lease.holder is not None)
        return self.owner

    def holds(self, token: str) -> bool:
        self._expire_owner()
        return self.owner is not None and self.owner.token == token

    def knows(self, token: str) -> bool:
        """Whether the token is the authority's, or was until its lease ran out."""
        return self.holds(token) or self._tokens.refusal(token).code is Code.TOKEN_EXPIRED

    def owner_of(self, token: str) -> Owner:
        """Raises, with the reason why the token no longer holds, unless it is the owner's."""
        if not self.holds(token) or self.owner is None:
            raise self._tokens.refusal(token)
        return self.owner

    def release(self, reason: str | None) -> int:
        """End the authority and every lease, and give the number of leases."""
        if self.owner is not None and self.owner.is_client and reason is not None:
            self._tokens.revoked(self.owner.token, reason)
        self.owner = self.waiting = self.loop = None
        self.status.vessel, self.status.result = 0, FrameResult.RELEASED
        return 0 if self.leases is None else self.leases.release_all()

    def check_may_arm(self, persistent_id: int, old: Arming | None, inactive_options: int) -> None:
        """Refuse a loop for pitch and yaw that would only wait. It replaces the arming `old`."""
        vessel = self._host.find(persistent_id)
        self.refresh()
        flying = vessel is not None and vessel.loaded and not vessel.packed
        if inactive_options & _WHILE_INACTIVE and flying and vessel is not self._host.active:
            return
        if old is None or old is not self.loop:
            self.check_unowned()
        if self.leases:
            message = "single leases hold some of the actuators; call release_all first"
            raise InvalidOperationError(message, Code.BUSY)

    def offers(self, arming: Arming, active: bool) -> bool:
        """Whether a loop may take the gimbals now. `active` says whether its vessel is."""
        if not active:
            return arming.inactive_options != 0
        self.refresh()
        return self.owner is None and not self.leases

    def record(self, arming: Arming, active: bool, holding: bool) -> None:
        """After a step in which a loop has taken the gimbals, or let go of them."""
        if holding and active:
            lease = ClientLease(self._clock, _LOOP_SECONDS, None)
            self.acquire(f"AttitudeV1:{arming.persistent_id}", lease)
            self.loop = arming
            return
        if arming is self.loop:
            self.release(None)
        if holding:
            self.inactive[arming] = None
        elif self.holds_inactive(arming):
            self.inactive[arming] = self.since_last_step()

    def holds_inactive(self, arming: Arming) -> bool:
        return arming in self.inactive and self.inactive[arming] is None

    def since_last_step(self) -> Lease:
        """That of a loop which held an inactive vessel's gimbals in the step before this one."""
        return Lease(self._clock, _LOOP_SECONDS - STEP)

    def withdraw(self, arming: Arming) -> None:
        """A loop has ended, or could not run in this step."""
        if arming is self.loop:
            self.release(None)
        self.inactive.pop(arming, None)

    def queue(self, frame: CommandFrame) -> None:
        self.status.result = FrameResult.QUEUED if self.waiting is None else FrameResult.REPLACED
        self.status.accepted_sequence = frame.sequence
        self.waiting = frame

    def _expire_owner(self) -> None:
        if self.owner is not None and self.owner.is_client and self.owner.lease.over:
            self.owner.lease.note_end(self.owner.token, self._tokens)
            self.release(None)

    def _apply(self, frame: CommandFrame, leases: Leases) -> None:
        """All of the frame or none of it."""
        status, self.waiting = self.status, None
        if self.tick.value > frame.last_tick:
            status.result = FrameResult.LATE
            return
        try:
            for row in frame.angles:
                leases.check_movable(row)
        except InvalidOperationError:  # it was locked while the frame waited
            leases.release_all()
            status.result = FrameResult.FAILED
            return
        more_steps = None if frame.steps is None else frame.steps - 1  # this one is the first
        lease = ClientLease(self._clock, frame.seconds, frame.sender, more_steps)
        for row, throttle in frame.throttles.items():
            leases.hold_throttle(row, throttle, lease)
            leases.holds.engines[row].frame_tick = self.tick.value
        for row, angles in frame.angles.items():
            leases.hold_gimbal(row, angles, lease, in_step=True)
            leases.holds.gimbals[row].frame_tick = self.tick.value
        status.applied_sequence, status.applied_tick = frame.sequence, self.tick.value
        status.result = FrameResult.APPLIED
