"""The attitude loop's frame, written in place into its ring. What did not run is NaN."""

from __future__ import annotations

import math

from flybridge.jit import compiled
from flybridge.jit.records import overlay
from flybridge.maths import vec
from flybridge.model.attitude.allocation import GIMBAL, SURFACE
from flybridge.model.attitude.law import AttitudeLaw
from flybridge.services.control.loop.memory import Loop
from flybridge.wire.control_attitude import FRAME, FrameColumn, FrameHeader, FrameState
from flybridge.wire.control_bits import Write
from flybridge.wire.recorder import claim

_HEADER, _STATE, _ROW, _CLOCK = (len(section.fields) for section in FRAME.sections)
_PROTOCOL, _SCHEMA = FRAME.protocol, FRAME.schema
COST_FIELD = FRAME.fields.index("cost_us")
CAPABILITY_FIELD = FRAME.fields.index("capability_mask")

_OWN_STAGE = 1  # the wire's code for a loop that ran in its own stage, as ours always does
_NOT_ARMED, _WRITING, _FALLEN_BACK = 0, 1, 2

_header_at = overlay(FrameHeader)
_state_at = overlay(FrameState)
_column_at = overlay(FrameColumn)


@compiled
def frame_length(columns: int) -> int:
    return _HEADER + _STATE + _ROW * columns + _CLOCK


@compiled
def record(loop: Loop, ticks: tuple[int, int, int], fixed_time: float) -> int:
    """Give the slot that the frame went to. The caller fills `capability_mask` and `cost_us`."""
    count = loop.law.sensed.column_count
    length = frame_length(count)
    slot = claim(loop.ring, length)
    frame = loop.ring.frames[slot]
    for index in range(_HEADER + _STATE):
        frame[index] = math.nan
    header, state = _header_at(frame, 0), _state_at(frame, _HEADER)
    header.attitude_tick, header.pump_physics_tick, frame[length - 1] = ticks
    header.fixed_time = fixed_time
    _write_header(loop, header)
    _write_measured(loop, state)
    _write_channels(loop, state)
    if loop.law.worked.filtered:
        _write_filtered(loop.law, state)
    if loop.law.worked.ran:
        _write_law(loop.law, state)
    for index in range(count):
        _write_column(loop, index, _column_at(frame, _HEADER + _STATE + _ROW * index))
    return slot


@compiled
def _write_header(loop: Loop, header: FrameHeader) -> None:
    memory, sensed, worked = loop.memory, loop.law.sensed, loop.law.worked
    header.protocol, header.schema, header.stage = _PROTOCOL, _SCHEMA, _OWN_STAGE
    header.ut, header.physics_dt = memory.conditions.ut, sensed.dt
    header.vessel_persistent_id = memory.counters.persistent_id
    header.topology_generation = memory.counters.generation
    header.mode, header.axes_mask = memory.terms.armed, memory.terms.axes
    header.motif_mask = memory.channels.reasons
    header.n_columns = header.row_count = sensed.column_count
    header.state_stride, header.row_stride = _STATE, _ROW
    header.consumed_sequence = header.iterations = header.converged = 0.0
    if worked.ran:
        header.consumed_sequence = memory.reference.sequence
        header.consumed_ut_stamp = memory.reference.stamp
        header.transport_delay_s = memory.conditions.reference_age
        header.iterations, header.converged = worked.iterations, worked.converged


@compiled
def _write_measured(loop: Loop, out: FrameState) -> None:
    sensed, target, state = loop.law.sensed, loop.law.target, loop.blocks.state
    if target.valid:
        out.error_rad, out.reference_body = loop.law.worked.error, target.direction
    out.omega_rad_s, out.torque_nm = sensed.rate, sensed.torque
    out.inertia_kg_m2 = loop.blocks.state.published_inertia_body
    out.ctrl_served_pitch, out.ctrl_served_roll, out.ctrl_served_yaw = loop.blocks.served.axes
    out.omega_ff_body_rad_s, out.omega_max_rad_s = target.rate_ahead, target.rate_limit
    out.guard_mask = loop.law.guards.vessel_mask
    out.rcs_torque_nm = state.rcs_torque_body
    out.wheel_torque_nm = state.wheel_torque_body
    out.engine_torque_nm = state.engine_torque_body


@compiled
def _write_channels(loop: Loop, out: FrameState) -> None:
    memory = loop.memory
    channels, terms, counters, setup = (
        memory.channels,
        memory.terms,
        memory.counters,
        memory.setup,
    )
    out.roll_coupling, out.roll_command = channels.roll_coupling, channels.roll_command
    out.write_state = out.write_state_pitch_yaw = _NOT_ARMED
    if terms.armed and terms.axes & Write.ROLL:
        out.write_state = _WRITING if channels.roll else _FALLEN_BACK
    if terms.armed and terms.axes & Write.PITCH_YAW:
        out.write_state_pitch_yaw = _WRITING if channels.pitch_yaw else _FALLEN_BACK
    out.fbw_tick = counters.chain_tick
    out.fbw_ap_pitch, out.fbw_ap_roll, out.fbw_ap_yaw = counters.found_axes
    out.fbw_written_pitch, out.fbw_written_roll, out.fbw_written_yaw = counters.written_axes
    out.chain_own_index, out.chain_krpc_index = setup.own_link, setup.autopilot_link
    out.chain_length, out.chain_reorders, out.writes = setup.links, 0.0, counters.roll_writes
    out.reference_write_mask, out.reference_age_s = (
        terms.write_mask,
        memory.conditions.reference_age,
    )
    out.gimbal_authority, out.contact = channels.gimbals_held, channels.contact
    out.gimbals_leased = 0.0
    for hold in loop.holds.gimbals:
        out.gimbals_leased += hold.leased and channels.gimbals_held


@compiled
def _write_filtered(law: AttitudeLaw, out: FrameState) -> None:
    worked, guards = law.worked, law.axis_guards
    out.omega_dot_measured_rad_s2 = worked.acceleration
    out.omega_dot_f_rad_s2 = law.acceleration_filter.output
    out.torque_f_nm = law.torque_filter.output
    out.alpha_rad_s2 = worked.authority
    out.residual_rad_s2, out.residual_f_rad_s2 = worked.residual, worked.residual_slow
    out.omega_max_axis_rad_s = law.target.axis_rate_limits
    out.axis_guard_mask = law.guards.axis_mask
    out.omega_guard_limit_rad_s = (guards[0].rate_limit, guards[1].rate_limit, guards[2].rate_limit)


@compiled
def _write_law(law: AttitudeLaw, out: FrameState) -> None:
    worked = law.worked
    out.omega_sqrt_rad_s, out.omega_ref_rad_s = worked.closing_rate, worked.wanted_rate
    out.omega_pch_rad_s, out.nu_rad_s2 = worked.hedge, worked.wanted_acceleration
    out.delta_torque_desired_nm = vec.sub(worked.wanted_torque, law.torque_filter.output)
    out.torque_desired_nm = worked.wanted_torque
    out.torque_alloc_target_nm = worked.asked_torque
    out.torque_allocated_nm = worked.allocated_torque
    out.nu_hedge_rad_s2, out.unrealized = worked.shortfall, worked.unrealized
    out.active_count = worked.at_bound
    out.saturation_fraction = worked.at_bound / law.sensed.column_count


@compiled
def _write_column(loop: Loop, index: int, out: FrameColumn) -> None:
    column, unit = loop.law.columns[index], 1.0
    out.flight_id = out.ordinal = 0.0
    if column.kind == GIMBAL:
        gimbal, unit = loop.blocks.gimbals[column.source], math.pi / 180.0
        out.flight_id, out.ordinal = gimbal.flight_id, gimbal.ordinal
    elif column.kind == SURFACE:
        surface, unit = loop.blocks.surfaces[column.source], math.pi / 180.0
        out.flight_id, out.ordinal = surface.flight_id, surface.ordinal
    out.kind, out.axis, out.priority = column.kind, column.axis, column.priority
    out.u0, out.u_min, out.u_max = column.value / unit, column.low / unit, column.high / unit
    out.b_pos = vec.scale(column.effect_positive, unit)
    out.b_neg = vec.scale(column.effect_negative, unit)
    out.du = out.active_set = math.nan
    if loop.law.worked.ran:
        out.du, out.active_set = column.change / unit, loop.law.problem.variables[index].side
