"""Let the law steer with the control surfaces that have earned it.

A surface is engaged when the lag is established, no axis has tripped, its replica matches, and
every axis that it acts on is proven and is the loop's to write. Its torque then counts in M, and

    shared control state      column × gain joins the three control columns, and M_free gets the
                              torque that it still gains on the way to its target
    each surface alone        it is a column of its own, which starts from the angle reached

The second needs no guess at what is under way, so it also serves a surface that answers
late. A jammed surface keeps its torque in M and gives no column.

Proof needs the surfaces to move. If asked to, the loop waves those that lack it, each at a pace of
its own so that every axis is shaken, and too quickly to turn the vessel.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.maths import vec
from flybridge.model.actuators import fin as replica
from flybridge.model.attitude import lowpass
from flybridge.model.attitude.allocation import GIMBAL_PRIORITY, SURFACE, command, reach
from flybridge.model.attitude.channels import PITCH, ROLL, YAW
from flybridge.model.attitude.law import RESIDUAL_TIME
from flybridge.model.surfaces.fin_checks import PREVIOUS_STEP, SAME_STEP, established_lag, lag_steps
from flybridge.services.control.loop.memory import ticks_of
from flybridge.services.control.surfaces.capture import Fins, capture, jammed
from flybridge.services.control.surfaces.slope import Proof
from flybridge.services.control.surfaces.unmodelled import answered_axes
from flybridge.wire.control_bits import Capability, Reason, Write
from flybridge.wire.control_surfaces import Sanction, SurfaceMode, SurfaceReason

_ALL = PITCH | ROLL | YAW
_CONTRIBUTES = 1e-3  # of a vector's length
_STOPS_ALL = _ALL * Sanction.SCALE_TRIPPED | Sanction.LAG | Sanction.NOT_ARMED
_WEAK = 0.1  # of the surfaces' authority
_CAN_BE_PROVEN = Sanction.LAG | _ALL * (Sanction.SCALE_UNPROVEN | Sanction.SLOPE_UNPROVEN)
_FAILED = _ALL * (Sanction.SCALE_TRIPPED | Sanction.SLOPE_OUT) | Sanction.NOT_ARMED
_WAVE = math.radians(1.5)
_SLOWEST_WAVE, _WAVE_SPREAD = 7.0, 5.0  # [rad/s]


@kernel
def capture_surfaces(work: Fins) -> None:
    work.loop.memory.findings.capabilities |= Capability.SURFACE_MODEL
    capture(work)


@compiled
def axes_of(vector: Vec3) -> int:
    x, y, z = vec.absolute(vector)
    least = _CONTRIBUTES * vec.norm(vector)
    return PITCH * (x > least) + ROLL * (y > least) + YAW * (z > least)


@compiled
def _owned_axes(work: Fins) -> int:
    """The axes that the loop may write, and either wrote or could hardly move without surfaces."""
    memory, findings = work.loop.memory, work.loop.memory.findings
    allowed = memory.terms.axes & memory.terms.write_mask * memory.terms.armed
    if memory.terms.write_mask & Write.SURFACES_OUT:
        return 0
    others = vec.add(findings.rcs_authority, findings.wheel_authority)
    others = vec.add(others, reach(work.loop.law.columns, 0, len(work.loop.traces)))
    owned = memory.channels.written_axes | memory.channels.standing_axes
    for axis in range(3):
        owned |= (others[axis] < _WEAK * abs(work.summary.per_unit[axis])) << axis
    return owned & (ROLL * (allowed & 1) | (PITCH | YAW) * (allowed >> 1 & 1))


@compiled
def _sanctions(work: Fins, proof: Proof) -> int:
    summary, lag = work.summary, established_lag(work.lag)
    armed, sanctions = summary.mode & SurfaceMode.ARMED != 0, 0
    if not (lag == SAME_STEP or (lag == PREVIOUS_STEP and summary.separate)):
        sanctions |= Sanction.LAG
    for trace in work.traces:
        sanctions |= Sanction.IDENTITY.value * (trace.reasons & SurfaceReason.IDENTITY != 0)
    for axis in range(3):
        scale, slope = work.scales[axis], proof.slopes.axes[axis]
        own = Sanction.SCALE_TRIPPED.value * scale.tripped
        if armed:
            own |= Sanction.SCALE_UNPROVEN.value * (not scale.proven)
        if armed and summary.mode & SurfaceMode.SLOPE:
            own |= Sanction.SLOPE_UNPROVEN.value * (not slope.proven)
            own |= Sanction.SLOPE_OUT.value * slope.out
        sanctions |= own << axis
    if armed:
        return sanctions | Sanction.NOT_OWNED.value * (_ALL & ~_owned_axes(work))
    return sanctions | Sanction.NOT_ARMED.value


@kernel
def engage_surfaces(work: Fins, proof: Proof) -> None:
    loop, summary = work.loop, work.summary
    conditions, sensed = loop.memory.conditions, loop.law.sensed
    sanctions = summary.sanctions = _sanctions(work, proof)
    unowned = sanctions // Sanction.NOT_OWNED.value & _ALL
    unproven = (
        sanctions // Sanction.SCALE_UNPROVEN.value | sanctions // Sanction.SLOPE_UNPROVEN.value
    )
    summary.torque_free = shift = ZERO
    if summary.mode & SurfaceMode.ARMED:
        conditions.surface_axes = conditions.deployed_surface_axes = 0
    for index in range(len(work.fins)):
        surface, trace = loop.blocks.surfaces[index], work.traces[index]
        answers, acts, was = answered_axes(surface), axes_of(trace.column), trace.engaged
        trace.engaged = answers != 0 and not (
            sanctions & _STOPS_ALL or trace.reasons or trace.strikes
        )
        trace.engaged &= acts != 0 and not acts & unproven
        trace.engaged &= not (acts | axes_of(work.fins[index].mixing)) & unowned
        shift = vec.add_scaled(shift, trace.torque, summary.unit * (1.0 * trace.engaged - was))
        if trace.engaged:
            _enter(work, index)
        elif summary.mode & SurfaceMode.ARMED and answers:
            conditions.surface_axes |= answers
            conditions.deployed_surface_axes |= answers * surface.deployed
            conditions.reasons |= Reason.SURFACE_SANCTION.value * (not surface.airbrake)
    sensed.torque_free = vec.add_scaled(sensed.torque_free, summary.torque_free, summary.unit)
    # A surface that is engaged or dropped enters or leaves M, though the vessel feels no change.
    # Shift the filters by as much, or the law would answer a jump that never happened.
    lowpass.shift(loop.law.torque_filter, shift)
    lowpass.shift(work.outside, vec.scale(shift, -1.0 / summary.unit))


@compiled
def _enter(work: Fins, index: int) -> None:
    loop, summary, fin, trace = work.loop, work.summary, work.fins[index], work.traces[index]
    loop.memory.conditions.reasons |= Reason.SURFACES_ENGAGED
    loop.memory.findings.capabilities |= Capability.SURFACE_COLUMNS
    loop.law.sensed.torque = vec.add_scaled(loop.law.sensed.torque, trace.torque, summary.unit)
    if summary.separate or jammed(trace):
        return
    for axis in range(3):
        column = loop.law.columns[loop.memory.conditions.first_control + axis]
        effect = vec.scale(trace.column, summary.unit * trace.gain[axis])
        column.effect_positive = vec.add(column.effect_positive, effect)
        column.effect_negative = vec.add(column.effect_negative, effect)
    keys, starts = loop.blocks.curve_keys, loop.blocks.curve_starts
    target = replica.target_of(fin, loop.blocks.served.axes)
    there = replica.torque_at(fin, keys, starts, target)
    here = replica.torque_at(fin, keys, starts, trace.angle)
    summary.torque_free = vec.add(summary.torque_free, vec.sub(there, here))


@kernel
def add_surface_columns(work: Fins) -> None:
    law, summary, loop = work.loop.law, work.summary, work.loop
    first = law.sensed.column_count
    for index in range(len(work.fins)):
        fin, trace = work.fins[index], work.traces[index]
        if not trace.engaged:
            continue
        column = law.columns[law.sensed.column_count]
        law.sensed.column_count += 1
        column.kind, column.source, column.axis, column.priority = (
            SURFACE,
            index,
            0,
            GIMBAL_PRIORITY,
        )
        column.effect = column.effect_positive = vec.scale(trace.column, summary.unit)
        column.effect_negative, column.value = column.effect, trace.angle
        column.low = replica.within_stops(fin, fin.deploy - abs(fin.throw))
        column.high = replica.within_stops(fin, fin.deploy + abs(fin.throw))
        if jammed(trace):
            column.effect, column.low, column.high = ZERO, trace.angle, trace.angle
    if established_lag(work.lag) == PREVIOUS_STEP:
        own, others = (
            reach(law.columns, first, law.sensed.column_count),
            reach(law.columns, 0, first),
        )
        for axis in range(3):
            if own[axis] > others[axis]:
                late = lag_steps(work.lag) * loop.blocks.state.dt
                law.sensed.dead_time = vec.with_axis(law.sensed.dead_time, axis, late)


@kernel
def write_surfaces(work: Fins) -> None:
    loop, law = work.loop, work.loop.law
    orders = loop.blocks.surface_commands
    work.summary.attitude_tick, _, work.summary.master_tick = ticks_of(loop.memory.clock)
    for index in range(len(work.fins)):
        trace = work.traces[index]
        orders[index].override &= not trace.engaged
        trace.neutral = orders[index].override
        if trace.engaged and loop.memory.channels.bridging and not math.isnan(trace.told):
            orders[index].override, orders[index].deflection = True, trace.told
    if work.summary.tests_itself:
        _wave(work)
    for index in range(law.sensed.column_count):
        column = law.columns[index]
        if column.kind == SURFACE and loop.memory.channels.pitch_yaw:
            # A jammed surface is sent to neutral, so that it moves, and is seen to, once freed.
            free = not jammed(work.traces[column.source])
            orders[column.source].override = True
            orders[column.source].deflection = command(column) if free else 0.0
    for index in range(len(work.fins)):
        work.traces[index].told = orders[index].deflection if orders[index].override else math.nan
    _find_residual(work)


@compiled
def _wave(work: Fins) -> None:
    """Only in air, and with the engines off: under thrust the slope is not counted."""
    blocks, terms, sanctions = work.loop.blocks, work.loop.memory.terms, work.summary.sanctions
    allowed = terms.armed and terms.axes & terms.write_mask & Write.PITCH_YAW != 0
    if not allowed or terms.write_mask & Write.SURFACES_OUT or blocks.controls.throttle > 0.0:
        return
    if sanctions & _FAILED or not sanctions & _CAN_BE_PROVEN:
        return
    for index in range(len(work.fins)):
        surface, trace = blocks.surfaces[index], work.traces[index]
        idle = not (trace.engaged or trace.reasons or surface.deployed)
        if idle and answered_axes(surface) and surface.dynamic_pressure > 0.0:
            pace = _SLOWEST_WAVE + _WAVE_SPREAD * index / len(work.fins)
            size = min(_WAVE, abs(work.fins[index].throw))
            blocks.surface_commands[index].override, trace.neutral = True, False
            blocks.surface_commands[index].deflection = size * math.sin(pace * blocks.state.ut)


@compiled
def _find_residual(work: Fins) -> None:
    """The angular acceleration that neither the actuators nor the surfaces explain."""
    summary, sensed, worked, outside = (
        work.summary,
        work.loop.law.sensed,
        work.loop.law.worked,
        ZERO,
    )
    for trace in work.traces:
        outside = vec.add_scaled(
            outside, trace.torque, 1.0 * (not (trace.engaged or trace.reasons))
        )
    if not worked.filtered or worked.filtered_steps == 1:
        lowpass.settle(work.outside, outside)
        summary.residual = summary.residual_slow = ZERO
        return
    change = lowpass.feed(work.outside, outside, lowpass.coefficients(sensed.dt))
    summary.residual = vec.sub(worked.residual, vec.over(change, sensed.inertia))
    gap, share = (
        vec.sub(summary.residual, summary.residual_slow),
        sensed.dt / (RESIDUAL_TIME + sensed.dt),
    )
    summary.residual_slow = vec.add_scaled(summary.residual_slow, gap, share)
