"""When the per-engine allocation writes, and how it gives the actuators back.

It writes while its solve is sound, if it wrote on the last step or has had ⌈H⌉ sound solves in a
row. When it stops, the attitude law starts from where the actuators are. What the throttles and
the RCS hold beyond the lateral layer's commands is kept for that step, and then shrinks:

    remainder ← remainder·e^(−1/H)          released under 10⁻³

The law is told the torque of each such change beforehand, so the total does not jump.
"""

from __future__ import annotations

import math

from flybridge.core.jit import compiled
from flybridge.core.records import Record
from flybridge.core.wire.control_allocation import Fallback

RELEASED = 1e-3


class Handover(Record):
    writing: bool
    reasons: int  # of Fallback
    sound_steps: int  # in a row
    resume_steps: int
    writes: int
    fallbacks: int
    refusals: int  # steps without the right to the throttles
    decay_steps: int  # since it stopped, while something remains
    kept: float  # of the remainder, at each step


@compiled
def hand_over(handover: Handover, faults: int, horizon: float) -> bool:
    """Decide this step from what is wrong with it. True on the step on which it stops writing."""
    wrote = handover.writing
    handover.sound_steps = 0 if faults else handover.sound_steps + 1
    handover.resume_steps = math.ceil(horizon)
    handover.reasons = faults
    if not faults and not wrote and handover.sound_steps < handover.resume_steps:
        handover.reasons = Fallback.RESUMING.value
    handover.writing = handover.reasons == 0
    handover.writes += handover.writing
    handover.refusals += faults & Fallback.LEASE != 0
    stops = wrote and not handover.writing
    if stops:
        handover.fallbacks += 1
        handover.kept = math.exp(-1.0 / horizon)
    return stops
