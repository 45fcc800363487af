"""What follows the per-engine allocation's solve: write it, or hand the actuators back."""

from __future__ import annotations

import math

from flybridge.jit import compiled, kernel
from flybridge.maths import vec
from flybridge.model.allocation.handover import (
    Handover,
    add_remainders,
    cover_gimbals,
    fade,
    gimbal_pace,
    hand_over,
    last_offset,
    note_remainders,
    torque_to_come,
)
from flybridge.model.attitude.allocation import PATTERN, SURFACE
from flybridge.services.control.allocation.step import JETS, Allocating, jets_to_come, may_write
from flybridge.wire.control_allocation import AllocationState, Fallback
from flybridge.wire.control_bits import Capability, Reason

_ESSENTIAL_LEVELS = 3
_UNPACED_BELOW = 0.25  # of the fade's weight


@kernel
def plan_hand_back(work: Allocating) -> None:
    """Before the plain law runs: ready it to take over, as it may have to on any step."""
    levers, handover, attempt = work.rigging.levers, work.handover, work.attempt
    kept, demand = fade(handover), work.rigging.demand
    if is_idle(handover):
        return
    taken = _anchor_columns(work, kept)
    if handover.writing:
        note_remainders(work.remainders, levers, taken)
        attempt.remainder_x, attempt.remainder_y = levers.jets[0].served, levers.jets[1].served
    else:
        _follow_scale(work)
    realized = (demand.pattern_pitch, demand.pattern_yaw)
    weight = 1.0 if handover.writing else handover.weight
    torque, arriving = torque_to_come(work.remainders, levers, realized, weight)
    torque = vec.add(torque, jets_to_come(levers))
    if not (handover.releasing or arriving) or handover.decay_steps > 2 * handover.fade_steps:
        handover.decay_steps = 0
    # `torque` includes any patterns that the lateral force has just dropped. So it replaces the
    # torque that the lateral force announced to the law, and is not added to it.
    added, sensed = vec.sub(torque, levers.hull.planned_torque), work.rigging.loop.law.sensed
    if vec.is_finite(added):
        sensed.torque_free, levers.hull.planned_torque = vec.add(sensed.torque_free, added), torque


@kernel
def has_handed_back(work: Allocating) -> bool:
    return is_idle(work.handover)


@compiled
def is_idle(handover: Handover) -> bool:
    return not handover.writing and handover.decay_steps == 0


@compiled
def _anchor_columns(work: Allocating, kept: float) -> tuple[float, float]:
    """Set the plain law's preferred position of each actuator.

    Gives the amplitudes of the pitch and yaw patterns that the law can take over.
    """
    loop, demand, writing = work.rigging.loop, work.rigging.demand, work.handover.writing
    pitch, yaw = demand.pattern_pitch, demand.pattern_yaw
    for index in range(loop.law.sensed.column_count):
        column = loop.law.columns[index]
        staying = kept * column.neutral
        if writing:
            staying = vec.clamp(column.value, column.low, column.high)
        elif kept and not loop.memory.channels.gimbals_held:
            # The gimbals were let go. Any pattern still in the throttles belongs to the fading
            # remainders, so the law must not hold it as well.
            shown = demand.pattern_yaw if column.axis else demand.pattern_pitch
            staying = column.value - shown if column.kind == PATTERN else 0.0
        column.neutral = staying if column.kind != SURFACE and math.isfinite(staying) else 0.0
        if column.kind == PATTERN:
            beyond = column.value - staying
            pitch, yaw = (pitch, yaw - beyond) if column.axis else (pitch - beyond, yaw)
    return pitch, yaw


@compiled
def _follow_scale(work: Allocating) -> None:
    """Shrink the remainders if the main throttle has left them less room between 0 and 1."""
    scale = work.rigging.levers.hull.offset_scale
    if scale < 1.0:
        for remainder in work.remainders:
            remainder.start *= scale
            remainder.reached *= scale


@compiled
def _gimbal_missing(work: Allocating) -> bool:
    """Whether the law drives a burning engine's gimbal that the solve has no column for."""
    levers, columns = work.rigging.levers, work.rigging.loop.law.columns
    for index in range(len(levers.gimbals)):
        column, own = columns[index], work.cascade.actuators[len(levers.engines) + index]
        driven = column.high > column.low and vec.norm(column.effect) > 0.0
        if driven and levers.clusters[index // 2].thrust > 0.0 and not vec.norm(own.torque) > 0.0:
            return True
    return False


@compiled
def _faults(work: Allocating) -> int:
    outcome, memory, total = work.cascade.outcome, work.rigging.loop.memory, 0.0
    for actuator in work.cascade.actuators:
        total += actuator.command + actuator.change + actuator.up + actuator.priority
    writing = memory.channels.pitch_yaw and may_write(work)
    rules = (
        (work.attempt.state != AllocationState.SOLVED or not writing, Fallback.NOT_SOLVED.value),
        (not outcome.converged, Fallback.NOT_CONVERGED.value),
        (outcome.limited & _ESSENTIAL_LEVELS != 0, Fallback.SATURATED.value),
        (memory.conditions.reasons & Reason.TICK_GAP != 0, Fallback.STALE.value),
        (not memory.turn.may_throttle, Fallback.LEASE.value),
        (_gimbal_missing(work), Fallback.GIMBAL_MISSING.value),
        (not math.isfinite(total), Fallback.EXCEPTION.value),
    )
    faults = 0
    for applies, fault in rules:
        faults |= fault * applies
    return faults


@compiled
def write_allocation(work: Allocating) -> None:
    levers, handover = work.rigging.levers, work.handover
    channels = work.rigging.loop.memory.channels
    stops = hand_over(handover, _faults(work), work.cascade.outcome.horizon)
    work.rigging.demand.allocated = handover.writing
    if stops and not (channels.pitch_yaw or channels.bridging):
        # The plain law is not writing either, so the throttles' whole offsets must fade out.
        note_remainders(work.remainders, levers, (0.0, 0.0))
        if not channels.gimbals_held:
            cover_gimbals(work.remainders, levers, work.patterns)
    if handover.writing:
        _write_throttles(work)
        _write_others(work)
    elif handover.decay_steps:
        handover.releasing = add_remainders(work.remainders, levers, handover.weight)
        handover.decay_steps += not stops
        for channel in range(2):
            remainder = work.attempt.remainder_y if channel else work.attempt.remainder_x
            if math.isnan(levers.jets[channel].command) and remainder * handover.weight != 0.0:
                levers.jets[channel].command = remainder * handover.weight


@compiled
def _write_throttles(work: Allocating) -> None:
    """While the allocation takes over, the throttles are slowed to the pace of the gimbals."""
    levers, main = work.rigging.levers, work.rigging.loop.blocks.controls.throttle
    pace, pacing = gimbal_pace(levers), min(work.handover.weight / _UNPACED_BELOW, 1.0)
    if pacing:
        pace /= 1.0 - math.pow(1.0 - pace, work.cascade.outcome.horizon)
    for index in range(len(levers.engines)):
        engine, own = levers.engines[index], work.cascade.actuators[index]
        engine.offset = own.command - main if engine.usable else math.nan
        if pacing:
            held_back = pacing * max(1.0 - pace * own.up / own.rise, 0.0)
            engine.offset -= held_back * (engine.offset - last_offset(levers, engine))


@compiled
def _write_others(work: Allocating) -> None:
    loop, levers, actuators = work.rigging.loop, work.rigging.levers, work.cascade.actuators
    controls, memory, first = loop.blocks.controls, loop.memory, len(levers.engines)
    memory.findings.capabilities |= Capability.ENGINE_ALLOCATION_WRITE
    for index in range(len(levers.clusters)):
        hold = loop.holds.gimbals[index]
        hold.target_x = actuators[first + 2 * index].command
        hold.target_y = actuators[first + 2 * index + 1].command
    for channel in range(JETS):
        jet, axis = actuators[len(actuators) - JETS + channel], channel - 2
        # Rounding must not leave a command that was snapped to the dead zone's edge inside it.
        value = jet.low if jet.low == jet.high else jet.command
        if channel < 2:
            levers.jets[channel].command = value
        elif memory.channels.written_axes >> axis & 1:
            controls.axes = vec.with_axis(controls.axes, axis, value)
            memory.counters.written_axes = vec.with_axis(memory.counters.written_axes, axis, value)
