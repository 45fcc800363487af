"""An arming's per-engine allocation, and its hold on the axial force."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from flybridge.jit.actions import Action
from flybridge.model.allocation.cascade import new_cascade
from flybridge.model.allocation.handover import Handover, Remainder
from flybridge.model.side_force.lateral import Shares
from flybridge.model.side_force.patterns import Patterns
from flybridge.services.control.allocation.frame import (
    BLOCK_START,
    WRITING_START,
    allocate_and_record,
    frame_length,
)
from flybridge.services.control.allocation.step import (
    JETS,
    Allocating,
    Attempt,
    Share,
    ThrustHold,
)
from flybridge.services.control.allocation.write import has_handed_back, is_idle, plan_hand_back
from flybridge.services.control.loop.layer import Layer, Stages, in_order
from flybridge.services.control.loop.lever_layer import LeverLayer
from flybridge.services.control.loop.memory import Loop
from flybridge.wire.control_allocation import (
    ALLOCATION_BLOCK,
    ALLOCATION_FRAME,
    SOLUTION_FIELDS,
    WRITING_FIELDS,
)
from flybridge.wire.recorder import Recorder


class AllocationLayer(Layer):
    def __init__(self, levers: LeverLayer, shares: Shares) -> None:
        self.wanted = True  # false once its options are cleared
        self.recorder = Recorder(ALLOCATION_FRAME)
        self._levers, self._shares = levers, shares
        self._handover, self._hold = Handover.new(), ThrustHold.new()
        self._gone = 0

    @property
    def over(self) -> bool:
        """Whether its option is off and it has handed every actuator back."""
        return not self.wanted and is_idle(self._handover)

    def hold_thrust(self, on: bool) -> None:
        """Switching it on counts the engines afresh."""
        if on != self._hold.on:
            self._hold.on, self._gone = on, 0
            self._hold.gone = self._hold.lost = self._hold.made_up = 0.0
            if self.loop is not None:
                self._work.engines["counted"][:] = False

    def fit(self, loop: Loop) -> None:
        blocks = loop.blocks
        engines, count = (
            Share.rows(len(blocks.engines)),
            len(blocks.engines) + 2 * len(blocks.gimbals) + JETS,
        )
        if self.loop is not None:
            engines["counted"][:] = self._carry_over(self.loop, loop)
        self.recorder.reserve(frame_length(len(blocks.engines), len(blocks.gimbals)))
        self._work = Allocating(
            rigging=self._levers.rigging,
            shares=self._shares,
            cascade=new_cascade(count),
            attempt=Attempt.new(),
            handover=self._handover,
            hold=self._hold,
            engines=engines,
            remainders=Remainder.rows(len(engines)),
            patterns=Patterns.new(),
            found=np.zeros(count + 2),
            probe=new_cascade(count),
            reaches=np.full((6, 4), math.nan),
            block=np.full(len(SOLUTION_FIELDS + WRITING_FIELDS), math.nan),
            ring=self.recorder.ring,
        )

    def stages(self) -> Stages:
        work = self._work
        prepare, finish = Action(plan_hand_back, work), Action(allocate_and_record, work)
        return Stages(prepare=(prepare,), finish=(finish,))

    def ending(self, then: Callable[[object], bool]) -> tuple[Action, ...]:
        """Calls `then` in the step in which it is `over`."""
        watch = Action(has_handed_back, self._work, then=then)  # compiled before it is needed
        return () if self.wanted else (watch,)

    def let_go(self) -> None:
        self._handover.writing = False
        self._handover.decay_steps = self._handover.sound_steps = 0
        if self.loop is not None:
            self.loop.law.columns["neutral"][:] = 0.0

    def hold_report(self) -> tuple[float, ...]:
        """The reply's fields from `mode` to `made_up_thrust_n`."""
        counted = lost = self._gone
        if self.loop is not None:
            own = self._work.engines["counted"]
            engines = self.loop.blocks.engines
            counted += own.sum()
            lost += (own & (engines["flameout"] | ~engines["ignited"])).sum()
        return self._hold.on, counted, lost, self._hold.lost, self._hold.made_up

    def _carry_over(self, old: Loop, new: Loop) -> list[bool]:
        """Which engines of a new topology are counted. Those that have left it are lost."""
        shares = zip(old.blocks.engines, self._work.engines, strict=True)
        counted = {(each.flight_id, each.ordinal): each for each, share in shares if share.counted}
        kept = [counted.pop((e.flight_id, e.ordinal), None) is not None for e in new.blocks.engines]
        self._gone += len(counted)
        self._hold.gone += sum(each.full_thrust * each.limiter for each in counted.values())
        if not any(kept):  # a whole stage has gone, and the next owes it nothing
            self._gone, self._hold.gone = 0, 0.0
        return kept


def allocation_block(layer: AllocationLayer | None) -> list[float]:
    """The last step's allocation, in the layout attitude_allocation."""
    if layer is None or not layer.wanted or not len(layer.recorder):
        return in_order(ALLOCATION_BLOCK.fields, {"state": 0, "write_state": 0})
    frame = layer.recorder.newest().tolist()
    block = frame[BLOCK_START : BLOCK_START + WRITING_START + len(WRITING_FIELDS)]
    return [*block[:WRITING_START], *frame[2:4], *block[WRITING_START:]]
