"""The per-engine allocation's block, and its frame, written in place into its ring."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import read_timer
from flybridge.jit.records import Floats, overlay
from flybridge.maths import vec
from flybridge.model.allocation.cascade import Cascade
from flybridge.model.side_force.tilt import range_used
from flybridge.services.control.allocation.reach import refresh_reaches
from flybridge.services.control.allocation.step import JETS, Allocating, solve_allocation
from flybridge.services.control.allocation.write import write_allocation
from flybridge.services.control.loop.memory import ticks_of
from flybridge.wire.control_allocation import (
    ALLOCATION_FRAME,
    SOLUTION_FIELDS,
    AllocationEngine,
    AllocationGimbal,
    Solution,
    Writing,
)
from flybridge.wire.control_bits import Option
from flybridge.wire.recorder import claim

_HEADER, _ENGINE, _GIMBAL, _CONTROLS, _CLOCK = (len(s.fields) for s in ALLOCATION_FRAME.sections)
_PROTOCOL, _SCHEMA = ALLOCATION_FRAME.protocol, ALLOCATION_FRAME.schema
BLOCK_START, WRITING_START = ALLOCATION_FRAME.fields.index("state"), len(SOLUTION_FIELDS)
_COST_FIELD = ALLOCATION_FRAME.fields.index("cost_us")
_TARGETS = SOLUTION_FIELDS.index("target_fx_n")
_OFF, _WRITING, _FALLEN_BACK = range(3)

_solution_at, _writing_at = overlay(Solution), overlay(Writing)
_engine_at, _gimbal_at = overlay(AllocationEngine), overlay(AllocationGimbal)


@compiled
def frame_length(engines: int, gimbals: int) -> int:
    return _HEADER + _ENGINE * engines + _GIMBAL * gimbals + _CONTROLS + _CLOCK


@kernel
def allocate_and_record(work: Allocating) -> None:
    loop = work.rigging.loop
    started, ticks = read_timer(loop.memory.turn.timer), ticks_of(loop.memory.clock)
    solve_allocation(work)
    solution, writing = _solution_at(work.block, 0), _writing_at(work.block, WRITING_START)
    refresh_reaches(work, solution, writing, work.ring.cursor.written)
    write_allocation(work)
    _write_solution(work, solution)
    _write_families(work, solution)
    _write_handover(work, writing)

    length = frame_length(int(solution.engine_count), len(loop.blocks.gimbals))
    frame = work.ring.frames[claim(work.ring, length)]
    frame[0], frame[1], frame[2], frame[length - 1] = _PROTOCOL, _SCHEMA, ticks[0], ticks[2]
    frame[3], frame[4] = loop.blocks.state.ut, loop.memory.counters.persistent_id
    for index in range(len(work.block)):
        frame[BLOCK_START + index] = work.block[index]
    _write_rows(work, frame)
    frame[_COST_FIELD] = 1e6 * (read_timer(loop.memory.turn.timer) - started)


@compiled
def _write_solution(work: Allocating, out: Solution) -> None:
    attempt, outcome, hull = work.attempt, work.cascade.outcome, work.rigging.levers.hull
    out.state, out.reasons, out.rcs_dead_zone = attempt.state, attempt.reasons, attempt.inside
    out.stages, out.iterations, out.converged = (
        outcome.stages,
        outcome.iterations,
        outcome.converged,
    )
    out.variables, out.horizon_steps = outcome.variables, outcome.horizon
    out.main_throttle = work.rigging.loop.blocks.controls.throttle
    out.thrust_n, out.mass_kg, out.lateral_demand = hull.thrust, hull.mass, work.rigging.demand.live
    out.want_x_ms2, out.want_z_ms2 = attempt.want_x, attempt.want_z
    out.lateral_now_x_ms2, _, out.lateral_now_z_ms2 = vec.scale(hull.lateral_force, 1.0 / hull.mass)
    for index in range(6):
        row, at = work.cascade.demands[index], _TARGETS + index
        work.block[at], work.block[at + 6], work.block[at + 12] = (
            row.target,
            row.achieved,
            row.authority,
        )


@compiled
def _family(cascade: Cascade, first: int, end: int) -> tuple[float, float, float]:
    """What those actuators add: force along x and z, and the size of the pitch and yaw torque."""
    force: Vec3 = ZERO
    torque: Vec3 = ZERO
    for index in range(first, end):
        actuator = cascade.actuators[index]
        force = vec.add_scaled(force, actuator.force, actuator.change)
        torque = vec.add_scaled(torque, actuator.torque, actuator.change)
    return force[0], force[2], math.hypot(torque[0], torque[2])


@compiled
def _write_families(work: Allocating, out: Solution) -> None:
    levers, cascade, actuators = work.rigging.levers, work.cascade, work.cascade.actuators
    gimbals, jets = len(levers.engines), len(actuators) - JETS
    out.lateral_throttles_x_n, out.lateral_throttles_z_n, out.pitch_yaw_throttles_nm = _family(
        cascade, 0, gimbals
    )
    out.lateral_gimbals_x_n, out.lateral_gimbals_z_n, out.pitch_yaw_gimbals_nm = _family(
        cascade, gimbals, jets
    )
    out.lateral_rcs_x_n, out.lateral_rcs_z_n, out.pitch_yaw_rcs_nm = _family(
        cascade, jets, jets + JETS
    )
    out.throttle_min = out.throttle_max = math.nan
    out.engine_count = out.gimbal_fraction_max = out.rcs_max = 0.0
    out.gimbal_count = len(levers.clusters)
    for index in range(len(actuators)):
        command = actuators[index].command
        if index >= jets:
            out.rcs_max = max(out.rcs_max, abs(command))
        elif index >= gimbals:
            used = range_used(levers.gimbals[index - gimbals], command)
            out.gimbal_fraction_max = max(out.gimbal_fraction_max, used)
        elif levers.engines[index].usable:
            out.throttle_min = min(out.throttle_min, command) if out.engine_count else command
            out.throttle_max = max(out.throttle_max, command) if out.engine_count else command
            out.engine_count += 1.0


@compiled
def _write_handover(work: Allocating, out: Writing) -> None:
    handover = work.handover
    if not work.rigging.loop.memory.terms.options & Option.ENGINE_ALLOCATION_WRITE:
        for index in range(WRITING_START, len(work.block)):
            work.block[index] = math.nan
        out.write_state = _OFF
        return
    out.write_state = _WRITING if handover.writing else _FALLEN_BACK
    out.fallback_reasons, out.write_streak = handover.reasons, handover.sound_steps
    out.resume_steps, out.write_count = handover.resume_steps, handover.writes
    out.fallback_count, out.dead_zone_snapped = handover.fallbacks, work.attempt.snapped
    out.fbw_kappa, out.lease_failures = work.rigging.levers.hull.offset_scale, handover.refusals
    out.decay_steps, out.missed_writes = handover.decay_steps, 0.0


@compiled
def _write_rows(work: Allocating, frame: Floats) -> None:
    blocks, levers, actuators = (
        work.rigging.loop.blocks,
        work.rigging.levers,
        work.cascade.actuators,
    )
    at, first = _HEADER, len(levers.engines)
    for index in range(first):
        if levers.engines[index].usable:
            out, own = _engine_at(frame, at), actuators[index]
            out.flight_id, out.slope_n = (
                blocks.engines[index].flight_id,
                levers.engines[index].slope,
            )
            out.command_realized, out.command, out.realized_change = (
                own.value,
                own.command,
                own.change,
            )
            out.phi = own.up if own.change > 0.0 else own.down
            at += _ENGINE
    for index in range(len(blocks.gimbals)):
        row, x, y = (
            _gimbal_at(frame, at),
            actuators[first + 2 * index],
            actuators[first + 2 * index + 1],
        )
        row.flight_id, row.ordinal = blocks.gimbals[index].flight_id, blocks.gimbals[index].ordinal
        row.realized_x_deg, row.realized_y_deg = math.degrees(x.value), math.degrees(y.value)
        row.command_x_deg, row.command_y_deg = math.degrees(x.command), math.degrees(y.command)
        row.phi, row.force_per_deg_n = x.up, math.radians(vec.norm(x.force))
        at += _GIMBAL
    for index in range(JETS):
        channel = (index + 2) % JETS  # the wire has the rotations first
        frame[at + index] = levers.jets[channel].served
        frame[at + JETS + index] = actuators[len(actuators) - JETS + channel].command
