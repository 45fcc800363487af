"""One step of one vessel's attitude loop, in compiled code."""

from __future__ import annotations

import math

from flybridge.core.clock import STEP
from flybridge.core.geometry import ZERO, Quat
from flybridge.host.state import Situation
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import read_timer
from flybridge.maths import vec
from flybridge.model.actuators import delay
from flybridge.model.attitude.allocation import command
from flybridge.model.attitude.channels import PITCH, ROLL, YAW, decide
from flybridge.model.attitude.law import steer
from flybridge.model.attitude.reference_ring import DIRECTION
from flybridge.model.attitude.signals import DAMP_ROLL
from flybridge.model.steadying import steady
from flybridge.runtime.ticking import count
from flybridge.services.control.authority.overrides import aim_gimbal
from flybridge.services.control.loop.client_frames import is_lost, world_from_client
from flybridge.services.control.loop.control_columns import close_controls, gather_controls
from flybridge.services.control.loop.frame import CAPABILITY_FIELD, COST_FIELD, record
from flybridge.services.control.loop.gimbal_columns import gather_gimbals, movable, report_gimbals
from flybridge.services.control.loop.memory import Loop, LoopClock, forget_chain, ticks_of
from flybridge.services.control.surfaces.unmodelled import gather_surfaces, hold_neutral
from flybridge.wire.control_bits import Capability, DelayMode, Option, Reason, Write

GATHER, CLOSE, FLY, END = 1, 2, 4, 8
WHOLE = GATHER | CLOSE | FLY | END

_TOUCHING = Situation.LANDED | Situation.SPLASHED
_BREAKS = Reason.WARP | Reason.TOPOLOGY_CHANGED
_SHORTEST, _LONGEST = STEP - 1e-5, STEP + 1e-5  # [s] of a step without warp
_RECENT = 0.11  # [s] four lost steps
_FREEZES = Reason.RCS_MODEL_APPROX | Reason.FLY_BY_WIRE_ORDER
# Options that a frame reports as a capability whenever they are on, used in that step or not.
_OPTION_CAPABILITIES = (
    (Option.FAMILY_BLOCKING.value, Capability.FAMILY_BLOCKING.value),
    (Option.SERVE_NOT_CONVERGED.value, Capability.SERVE_NOT_CONVERGED.value),
    (Option.EVIDENCE_AGING.value, Capability.EVIDENCE_AGING.value),
    (Option.MAIN_THROTTLE.value, Capability.MAIN_THROTTLE.value),
)


@kernel
def count_step(clock: LoopClock) -> None:
    count(clock.attitude, clock.times.now)


@kernel
def step(loop: Loop, stages: int, held: int) -> bool:
    """Measure, solve, decide, write and record: all at once, or stage by stage for the layers.

    Gives whether the loop's hold on the gimbals, 0 or 1, is other than `held`.
    """
    memory, law, turn, now = loop.memory, loop.law, loop.memory.turn, loop.memory.clock.times.now
    if stages & GATHER:
        turn.started = read_timer(turn.timer)
        memory.conditions.gimbals_available = turn.gimbals_available
        warped = not (now.warp_rate == 1.0 and _SHORTEST < now.dt < _LONGEST)
        _sense(loop, turn.reasons | Reason.WARP.value * warped, now.tick)
        _aim(loop, world_from_client(loop.memory.frames.reference))
        gather_gimbals(loop)
        gather_controls(loop)
        gather_surfaces(loop)
    if stages & CLOSE:
        _freeze(loop)
        close_controls(loop)
        if memory.setup.delay_mode != DelayMode.OFF:
            report_gimbals(loop)
            measure = memory.setup.delay_mode == DelayMode.MEASURED
            delay.follow(memory.delays, law.sensed.continuous, measure)
            delay.look_ahead(memory.delays, law.sensed)
            inertia = loop.blocks.state.inertia_body
            most = max(loop.steadier.steadied.effectiveness)
            law.sensed.products = vec.scale((inertia[1][2], inertia[2][0], inertia[0][1]), 1 / most)
    if stages & FLY:
        _fly(loop)
    if stages & END:
        used = memory.findings.capabilities | Capability.LAW.value * law.worked.ran
        loop.ring.frames[turn.slot, CAPABILITY_FIELD] = used
        cost, counters = 1e6 * (read_timer(turn.timer) - turn.started), memory.counters
        loop.ring.frames[turn.slot, COST_FIELD] = counters.cost_last_us = cost
        counters.cost_max_us = max(counters.cost_max_us, cost)
    return int(memory.channels.gimbals_held) != held


@compiled
def _fly(loop: Loop) -> None:
    memory, ticks = loop.memory, ticks_of(loop.memory.clock)
    held_before = memory.channels.gimbals_held
    steer(loop.law)
    decide(memory.channels, memory.terms, memory.conditions, loop.law)

    if held_before or memory.channels.gimbals_held:
        _lease_gimbals(loop)
    # Record first: a frame reports the control axes that the previous step wrote.
    memory.turn.slot = record(loop, ticks, memory.clock.times.now.fixed_time)
    _write_controls(loop, ticks[0])
    _show_error(loop)


@compiled
def _sense(loop: Loop, reasons: int, master_tick: int) -> None:
    state, sensed = loop.blocks.state, loop.law.sensed
    conditions, findings = loop.memory.conditions, loop.memory.findings
    # A live host can lose steps without noticing, but UT still shows them.
    in_turn = master_tick == findings.last_tick + 1 and state.ut - findings.last_ut < 1.5 * state.dt
    sensed.continuous = in_turn and not reasons & _BREAKS
    sensed.recent = 0.0 < state.ut - findings.last_ut < _RECENT and not reasons & _BREAKS
    if not reasons & Reason.WARP:
        findings.last_tick, findings.last_ut = master_tick, state.ut
    steady(loop.steadier, state, loop.law.worked.authority)
    sensed.dt, sensed.rate = state.dt, loop.steadier.steadied.rate_body
    sensed.inertia = vec.over(state.published_inertia_body, loop.steadier.steadied.effectiveness)
    jets = vec.add(state.engine_torque_body, state.rcs_torque_body)
    sensed.torque = vec.add(jets, state.wheel_torque_body)
    sensed.torque_free = sensed.dead_time = sensed.impulse_ahead = sensed.extra_authority = ZERO
    sensed.products, sensed.column_count = ZERO, len(loop.traces) + 3

    conditions.ut, conditions.reasons, conditions.first_control = (
        state.ut,
        reasons,
        len(loop.traces),
    )
    conditions.touching = state.situation & _TOUCHING != 0
    if not sensed.continuous:
        conditions.reasons |= Reason.TICK_GAP
    findings.previewed = 0
    findings.capabilities = Capability.ENGINE_TORQUE | Capability.RCS_TORQUE
    for option, capability in _OPTION_CAPABILITIES:
        findings.capabilities |= capability if loop.memory.terms.options & option else 0


@compiled
def _aim(loop: Loop, world_from_frame: Quat) -> None:
    """Bring the reference into the body frame."""
    memory, target, state = loop.memory, loop.law.target, loop.blocks.state
    reference, conditions, findings = memory.reference, memory.conditions, memory.findings
    conditions.reference_age = state.ut - reference.stamp
    target.rate_limit, target.axis_rate_limits = reference.rate_limit, reference.axis_rate_limits
    target.valid, target.rate_ahead, target.roll_mode = False, ZERO, reference.roll_mode
    if is_lost(world_from_frame):
        conditions.reasons |= Reason.FRAME_CONVERSION
    if reference.sequence == 0:
        conditions.reasons |= Reason.NO_REFERENCE
    elif state.ut > reference.valid_until:
        conditions.reasons |= Reason.REFERENCE_STALE
    elif not conditions.reasons & Reason.FRAME_CONVERSION:
        target.valid = True
        findings.capabilities |= Capability.REFERENCE
        world_from_body = loop.steadier.steadied.world_from_body
        body_from_frame = vec.compose(vec.inverse(world_from_body), world_from_frame)
        target.up = vec.rotate(body_from_frame, reference.up)
        if reference.roll_mode != DAMP_ROLL:
            findings.capabilities |= Capability.ROLL_TARGET
        if vec.is_finite(memory.previewed.direction):
            target.direction = vec.unrotate(world_from_body, memory.previewed.direction)
            findings.capabilities |= Capability.REFERENCE_RING
            findings.previewed |= DIRECTION
        else:
            target.direction = vec.rotate(body_from_frame, reference.direction)
            target.rate_ahead = vec.rotate(body_from_frame, reference.rate_ahead)


@compiled
def _freeze(loop: Loop) -> None:
    """Forbid the law each control axis that also moves a part whose torque it cannot predict."""
    conditions, findings, freezes = loop.memory.conditions, loop.memory.findings, _FREEZES
    conditions.frozen_axes = conditions.deployed_surface_axes | findings.unmodeled_axes
    if loop.memory.setup.registry:
        findings.capabilities |= Capability.EFFECTOR_REGISTRY
        freezes = Reason.FLY_BY_WIRE_ORDER.value
    if loop.memory.terms.options & Option.FAMILY_BLOCKING and conditions.reasons & freezes:
        conditions.frozen_axes = PITCH | ROLL | YAW


@compiled
def _lease_gimbals(loop: Loop) -> None:
    """Aim the gimbals as allocated, keep their last command, or give them back to the game."""
    channels, columns = loop.memory.channels, loop.law.columns
    for index in range(len(loop.blocks.gimbals)):
        hold = loop.holds.gimbals[index]
        wanted = channels.pitch_yaw or (channels.gimbals_held and hold.leased)
        hold.leased = wanted and movable(loop.blocks.gimbals[index])
        if channels.pitch_yaw:
            hold.target_x = command(columns[2 * index])
            hold.target_y = command(columns[2 * index + 1])
        if hold.leased:
            aim_gimbal(loop.blocks, index, hold.target_x, hold.target_y)


@compiled
def _show_error(loop: Loop) -> None:
    target, shown = loop.law.target, loop.holds.pointing
    if loop.memory.terms.armed and target.valid:
        pitch, roll, yaw = loop.law.worked.error
        shown.ut = loop.blocks.state.ut
        shown.error = (pitch, math.nan if target.roll_mode == DAMP_ROLL else roll, yaw)


@compiled
def _write_controls(loop: Loop, tick: int) -> None:
    memory, controls = loop.memory, loop.blocks.controls
    channels, terms, counters = memory.channels, memory.terms, memory.counters
    if loop.law.worked.ran:
        counters.computed_steps += 1
        memory.reference.consumed_sequence = memory.reference.sequence
    forget_chain(counters)
    if not terms.armed:
        return
    counters.chain_tick, counters.found_axes = tick, controls.axes
    for axis in range(3):
        if channels.written_axes >> axis & 1:
            column = loop.law.columns[memory.conditions.first_control + axis]
            value = channels.roll_command if axis == 1 else command(column)
            controls.axes = vec.with_axis(controls.axes, axis, value)
            counters.written_axes = vec.with_axis(counters.written_axes, axis, value)
        elif channels.standing_axes >> axis & 1:
            controls.axes = vec.with_axis(controls.axes, axis, loop.blocks.served.axes[axis])
    if channels.neutral_axes & memory.conditions.surface_axes:
        hold_neutral(loop.blocks, channels.neutral_axes)
    counters.chain_calls += 1
    counters.roll_writes += channels.roll
    counters.pitch_yaw_writes += channels.pitch_yaw
    counters.roll_fallbacks += terms.axes & Write.ROLL != 0 and not channels.roll
    counters.pitch_yaw_fallbacks += terms.axes & Write.PITCH_YAW != 0 and not channels.pitch_yaw
