"""One vessel's attitude loop, from its arming to its end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flybridge.core.lease import new_token
from flybridge.host.blocks import Blocks
from flybridge.host.port import Delays as DeclaredDelays
from flybridge.jit.actions import TIMER, Action
from flybridge.model.actuators import delay
from flybridge.model.attitude.channels import ClientTerms, StepConditions, WriteDecision
from flybridge.model.attitude.reference_ring import ReferenceSample
from flybridge.model.attitude.signals import DAMP_ROLL
from flybridge.model.steadying import new_steadier
from flybridge.services.control.authority.client_lease import ClientLease
from flybridge.services.control.loop.active_layers import ActiveLayers
from flybridge.services.control.loop.client_frames import OF_RING, OF_THROTTLE, ClientFrames
from flybridge.services.control.loop.frame import frame_length
from flybridge.services.control.loop.memory import (
    ArmingMemory,
    GimbalTrace,
    Loop,
    LoopClock,
    Reference,
    Setup,
    StepFindings,
    Turn,
    VesselCounters,
    forget_chain,
    law_for,
)
from flybridge.services.control.loop.ring import ReferenceRing
from flybridge.services.control.loop.step import CLOSE, END, FLY, GATHER, WHOLE, step
from flybridge.services.control.throttle.order import MainThrottle
from flybridge.services.shared.control_status import LeasedRows
from flybridge.wire.control_attitude import FRAME
from flybridge.wire.control_bits import DelayMode, Option, Reason, Write
from flybridge.wire.recorder import Recorder

_LATERAL_WHILE_INACTIVE = 2


@dataclass(slots=True)
class ArmingCarryOver:
    """What a new arming of the same vessel takes over."""

    counters: VesselCounters
    recorder: Recorder
    blocks: Blocks | None = None  # those that `tally.generation` counts
    references: int = 0
    failures: int = 0

    @staticmethod
    def of(persistent_id: int) -> ArmingCarryOver:
        return ArmingCarryOver(VesselCounters.new(persistent_id=persistent_id), Recorder(FRAME))


class Arming:
    def __init__(
        self,
        history: ArmingCarryOver,
        clock: LoopClock,
        lease: ClientLease,
        terms: ClientTerms,
        inactive: int,
    ) -> None:
        self.token = new_token()
        self.persistent_id = history.counters.persistent_id
        self.history = history
        self.lease = lease
        self.armed = terms.armed
        self.inactive_options = inactive
        self.frames = ClientFrames()
        self.memory = ArmingMemory(
            clock=clock,
            turn=Turn.new(timer=TIMER),
            frames=self.frames.axes,
            terms=terms,
            setup=Setup.new(),
            reference=Reference.new(),
            previewed=ReferenceSample.new(),
            conditions=StepConditions.new(),
            findings=StepFindings.new(),
            channels=WriteDecision.new(),
            delays=delay.new_delays(),
            counters=history.counters,
        )
        self.loop: Loop | None = None
        self.loaded = False
        self.throttle: MainThrottle | None = None
        self.ring: ReferenceRing | None = None
        self.options = 0  # as asked for; the terms also hold those that are implied
        self.layers = ActiveLayers()
        self.in_plan: tuple[Action, ...] = ()  # its part of the last plan that it had one in
        self._planned: tuple[object, tuple[Action, ...]] = None, ()  # for what, and its step
        self._told: tuple[int, bool, bool] | None = None  # what the kernel last was

    def set_options(self, options: int) -> None:
        """An option that is cleared takes with it what it stored."""
        memory = self.memory
        self.options = options
        self.layers.set_options(options)
        memory.terms.write_mask &= allowed_write_mask(options)
        if not options & Option.ROLL_TARGET:
            memory.reference.roll_mode = DAMP_ROLL
        if options & Option.MAIN_THROTTLE:
            self.throttle = self.throttle or MainThrottle()
        else:
            self.throttle = self.frames.handles[OF_THROTTLE] = None
        if options & Option.REFERENCE_RING:
            self.ring = self.ring or ReferenceRing(memory)
        elif self.ring is not None:
            self.ring.close()
            self.ring = self.frames.handles[OF_RING] = None

    def settle(self) -> None:
        """Bring the implied options and the layers' order up to date, after either has changed."""
        implied = self.memory.setup.registry or self.layers.surfaces_armed
        self.memory.terms.options = self.options | Option.FAMILY_BLOCKING * implied
        self.layers.arrange(self.memory.setup.pivot_mode)
        if self.loop is not None:
            self.layers.fit(self.loop)
        self._planned = None, ()

    def set_delays(self, mode: DelayMode, declared: DeclaredDelays) -> None:
        """Asking again for the same mode keeps what has been measured."""
        if mode == self.memory.setup.delay_mode:
            return
        self.memory.setup.delay_mode = mode
        delays = self.memory.delays
        delays.told[:] = delays.scores[:] = 0.0
        steps = {
            delay.GIMBALS: declared.gimbal,
            delay.WHEELS: declared.wheel,
            delay.RCS: declared.rcs,
        }
        for index, count in steps.items():
            family = delays.families[index]
            family.steps = 0 if mode is DelayMode.OFF else min(count, delay.MAX_DELAY)
            family.measured, family.known_steps = False, 0

    def compile(self, blocks: Blocks, holds: LeasedRows) -> None:
        """Have the kernels ready. Making an action builds its kernel."""
        loop = self.loop or self._loop_over(blocks, holds)
        Action(step, loop, WHOLE, 0)
        self.layers.compile(loop)
        if self.ring is not None:
            self.ring.action(loop)
        if self.throttle is not None:
            self.throttle.action(loop)
            self.throttle.cutting(blocks, bool)

    def fit(self, blocks: Blocks, holds: LeasedRows) -> Loop:
        """Make the loop's memory anew, for a vessel whose parts have changed or are new to it."""
        self.let_go()
        old, history = self.loop, self.history
        self.loop = self._loop_over(blocks, holds)
        self.layers.fit(self.loop)
        if old is not None:
            self.loop.law.worked.hedge = old.law.worked.hedge
        if history.blocks is not blocks:
            history.blocks = blocks
            history.counters.generation += 1
        return self.loop

    def tell(self, reasons: int, available: bool, active: bool) -> None:
        """What holds for its steps from now on."""
        may_throttle = active or self.inactive_options & _LATERAL_WHILE_INACTIVE != 0
        if self._told != (told := (reasons, available, may_throttle)):
            turn = self.memory.turn
            turn.reasons, turn.gimbals_available, turn.may_throttle = self._told = told

    def actions(
        self, loop: Loop, held: int, record: Callable[[Arming], bool]
    ) -> tuple[Action, ...]:
        """One step. If it is armed, `record` follows when its hold on the gimbals is not `held`."""
        if self._planned[0] == (loop, held):
            return self._planned[1]
        gather, prepare, finish = self.layers.stages(self._rearrange)
        if self.throttle is not None:
            finish = (self.throttle.action(loop), *finish)
        actions, stages = [] if self.ring is None else [self.ring.action(loop)], 0
        for stage, after in ((GATHER, gather), (CLOSE, prepare), (FLY, finish)):
            stages |= stage  # those with nothing between them are one call
            if after:
                actions += (Action(step, loop, stages, 0), *after)
                stages = 0
        then = (lambda _: record(self)) if self.armed else None
        self._planned = (loop, held), (*actions, Action(step, loop, stages | END, held, then=then))
        return self._planned[1]

    def sit_out(self, reason: Reason) -> None:
        """Note a step on which the loop could not run, and stop writing."""
        self.let_go()
        self.memory.channels.reasons = reason
        forget_chain(self.history.counters)
        if self.throttle is not None:
            self.throttle.account.wrote = False

    def let_go(self) -> None:
        """Stop writing. The gimbals go on from where they are, under the game's own law."""
        channels = self.memory.channels
        if channels.gimbals_held and self.loop is not None:
            self.loop.holds.gimbals["leased"][:] = False
        self.layers.let_go()
        channels.gimbals_held = channels.pitch_yaw = channels.roll = channels.bridging = False
        channels.written_axes = channels.standing_axes = 0

    def _rearrange(self, _: object) -> bool:
        self.settle()
        return True

    def _loop_over(self, blocks: Blocks, holds: LeasedRows) -> Loop:
        law, recorder = law_for(blocks), self.history.recorder
        recorder.reserve(frame_length(len(law.columns)))
        traces = GimbalTrace.rows(2 * len(blocks.gimbals))
        return Loop(
            memory=self.memory,
            blocks=blocks,
            holds=holds,
            law=law,
            steadier=new_steadier(),
            traces=traces,
            thrusts=np.zeros(len(blocks.gimbals)),
            ring=recorder.ring,
        )


def allowed_write_mask(options: int) -> int:
    mask = Write.ROLL | Write.PITCH_YAW
    if options & Option.COAST_WRITE:
        mask |= Write.SURFACES_OUT | Write.HOLD_REFERENCE
    if options & Option.BOOSTBACK_WRITE:
        mask |= Write.GIMBALS_LEAD
    return mask
