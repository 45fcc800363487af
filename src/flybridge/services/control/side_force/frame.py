"""The lateral force's frame, written in place into its ring."""

from __future__ import annotations

import math

from flybridge.jit import compiled, kernel
from flybridge.jit.records import overlay
from flybridge.model.side_force.tilt import range_used, tilt_range_used
from flybridge.services.control.loop.memory import ticks_of
from flybridge.services.control.side_force.step import Sideways, finish_lateral
from flybridge.wire.control_lateral import (
    LATERAL_FRAME,
    LateralEngine,
    LateralGimbal,
    LateralHeader,
)
from flybridge.wire.recorder import claim

_HEADER, _GIMBAL, _ENGINE, _CLOCK = (len(section.fields) for section in LATERAL_FRAME.sections)
_PROTOCOL, _SCHEMA = LATERAL_FRAME.protocol, LATERAL_FRAME.schema

header_at = overlay(LateralHeader)
_gimbal_at = overlay(LateralGimbal)
_engine_at = overlay(LateralEngine)


@compiled
def frame_length(gimbals: int, engines: int) -> int:
    return _HEADER + _GIMBAL * gimbals + _ENGINE * engines + _CLOCK


@kernel
def finish_and_record(side: Sideways) -> None:
    finish_lateral(side)
    blocks, levers = side.rigging.loop.blocks, side.rigging.levers
    length = frame_length(len(blocks.gimbals), side.lateral.patterns.engine_count)
    frame = side.ring.frames[claim(side.ring, length)]
    header, at = header_at(frame, 0), _HEADER
    header.attitude_tick, _, frame[length - 1] = ticks_of(side.rigging.loop.memory.clock)
    _write_request(side, header)
    _write_push(side, header)
    header.fraction_realized = header.throttle_leases = 0.0
    for index in range(len(blocks.gimbals)):
        x, y = levers.gimbals[2 * index], levers.gimbals[2 * index + 1]
        row = _gimbal_at(frame, at)
        row.flight_id, row.ordinal = blocks.gimbals[index].flight_id, blocks.gimbals[index].ordinal
        row.common_x_deg, row.common_y_deg = math.degrees(x.common), math.degrees(y.common)
        row.common_realized_x_deg = math.degrees(x.common_realized)
        row.common_realized_y_deg = math.degrees(y.common_realized)
        used = max(range_used(x, x.common_realized), range_used(y, y.common_realized))
        header.fraction_realized = max(header.fraction_realized, used)
        at += _GIMBAL
    for index in range(len(blocks.engines)):
        engine = levers.engines[index]
        if engine.usable:
            out = _engine_at(frame, at)
            out.flight_id, out.slope_n = blocks.engines[index].flight_id, engine.slope
            out.motif_pitch, out.motif_yaw = engine.pitch, engine.yaw
            out.centroid_x_m, _, out.centroid_z_m = engine.position
            out.command_realized, out.offset_decided = engine.realized, engine.offset
            out.pct_written_previous = 100.0 * engine.written
            out.leased = not math.isnan(engine.offset)
            header.throttle_leases += out.leased
            at += _ENGINE


@compiled
def _write_request(side: Sideways, out: LateralHeader) -> None:
    request, hull, loop = side.request, side.rigging.levers.hull, side.rigging.loop
    out.protocol, out.schema, out.ut = _PROTOCOL, _SCHEMA, loop.blocks.state.ut
    out.persistent_id = loop.memory.counters.persistent_id
    out.mode, out.sequence = request.mode, request.sequence
    out.request_age_s, out.validity_left_s = out.ut - request.stamp, request.valid_until - out.ut
    out.thrust_n, out.mass_kg, out.main_throttle = hull.thrust, hull.mass, hull.throttle
    out.demand_body, out.up_body = side.rigging.demand.acceleration, hull.up
    out.motif_written_pitch, out.motif_written_yaw = request.written_pitch, request.written_yaw
    out.fbw_tick, out.fbw_main_throttle = hull.written_tick, hull.written_throttle
    out.fbw_kappa, out.throttle_writes = hull.offset_scale, request.throttle_writes
    out.gimbal_count = len(loop.blocks.gimbals)


@compiled
def _write_push(side: Sideways, out: LateralHeader) -> None:
    push, patterns = side.lateral.push, side.lateral.patterns
    out.state, out.reasons, out.wind_down_s = push.state, push.reasons, push.wind_down
    out.wanted_x_ms2, _, out.wanted_z_ms2 = push.wanted
    out.commanded_x_ms2, _, out.commanded_z_ms2 = push.commanded
    out.realized_x_ms2, _, out.realized_z_ms2 = push.realized
    out.phi_x_deg, out.phi_z_deg = math.degrees(push.tilt[0]), math.degrees(push.tilt[2])
    out.limit_scale, out.lateral_authority_ms2 = push.limit_scale, push.authority
    out.diff_authority_nm, out.full_common_torque_nm = patterns.authority, push.full_torque
    out.fraction_commanded = tilt_range_used(side.rigging.levers.gimbals, push.tilt)
    out.common_torque_realized_x_nm = push.torque[0]
    out.common_torque_realized_y_nm = push.torque[1]
    out.common_torque_realized_z_nm = push.torque[2]
    out.feed_forward_pitch, out.feed_forward_yaw = push.ahead_pitch, push.ahead_yaw
    out.motif_realized_pitch, out.motif_realized_yaw = patterns.pitch, patterns.yaw
    out.half_width_pitch = abs(push.ahead_pitch) + push.spare
    out.half_width_yaw = abs(push.ahead_yaw) + push.spare
    out.attitude_share, out.half_width_symmetric = push.spare, patterns.half_width
    out.gimbal_range_deg, out.engine_count = math.degrees(push.range), patterns.engine_count
