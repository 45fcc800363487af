"""Hold the replica of each control surface against what the surface did on the step that ended."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.effectors import Surface
from flybridge.jit import compiled
from flybridge.jit.records import Bundle, Floats, Record, Rows
from flybridge.maths import vec
from flybridge.model.actuators import fin as replica
from flybridge.model.actuators.fin import Fin
from flybridge.model.attitude.lowpass import Lowpass
from flybridge.model.surfaces.fin_checks import (
    CANNOT_TELL,
    JAMMED_AFTER,
    Lag,
    Scale,
    choose_lateness,
    matches,
    note_lag,
    note_scale,
    refitted,
    stuck_steps,
)
from flybridge.services.control.loop.memory import Loop
from flybridge.wire.control_surfaces import SurfaceReason

LEAST_FORCE = 1.0  # [N] under it the replica is not judged
_MOST_MISMATCH, _MOST_STRIKES = 1e-3, 5
_RESOLUTION = 1e-7  # [rad] of the game's 32-bit angle


class SurfaceTrace(Record):
    """One surface at the last step. Forces and torques are in SI."""

    reasons: int = SurfaceReason.NOT_CAPTURED.value
    told: float = math.nan  # [rad] what overrode the game's mixing, if anything did
    angle: float = math.nan  # [rad]
    angle_before: float = math.nan
    target_same: float = math.nan  # [rad] from that step's command, and from the one before
    target_previous: float = math.nan
    predicted_same: float = math.nan
    predicted_previous: float = math.nan
    outcome: int = CANNOT_TELL
    target: float  # [rad] the game's own
    pressure: float  # [Pa]
    mach: float
    force: Vec3
    force_model: Vec3
    identity: float = math.nan
    lift_factor: float = 1.0  # on the replica's forces, as last measured
    drag_factor: float = 1.0
    strikes: int
    stuck_steps: int
    torque: Vec3
    column: Vec3  # [N m/rad]
    gain: Vec3  # [rad] per unit of pitch, roll and yaw
    engaged: bool
    neutral: bool


class SurfaceTotals(Record):
    """Sums over the surfaces that the replica describes."""

    mode: int  # of SurfaceMode
    unit: float = 1.0  # of the torques that the law is given: 10⁻³ without the flag for newtons
    separate: bool  # each is a column of its own
    tests_itself: bool  # those that are not proven yet are waved
    ut: float  # [s] of the last capture
    attitude_tick: int  # of the last step
    master_tick: int
    sanctions: int
    torque: Vec3  # [N m]
    deflected: Vec3  # [N m] what the last step's deflection changed of it
    torque_free: Vec3
    per_unit: Vec3  # [N m] on each axis, per unit of its own command
    residual: Vec3  # [rad/s²] the law's, less what the surfaces explain
    residual_slow: Vec3


class Fins(Bundle):
    loop: Loop
    fins: Rows[Fin]
    traces: Rows[SurfaceTrace]
    summary: SurfaceTotals
    targets: Floats  # (surface, age) [rad] what each was told, so many steps ago
    lag: Lag
    lag_scores: Floats  # by age
    scales: Rows[Scale]
    outside: Lowpass  # of the torque of those that are not engaged


@compiled
def unmodeled_reasons(surface: Surface) -> int:
    reasons = SurfaceReason.SUBCLASS.value * surface.airbrake
    return reasons | SurfaceReason.ROTOR.value * surface.rotor_blade


@compiled
def jammed(trace: SurfaceTrace) -> bool:
    return trace.stuck_steps >= JAMMED_AFTER


@compiled
def capture(work: Fins) -> None:
    blocks, summary, late = work.loop.blocks, work.summary, work.lag.previous > work.lag.same
    torque = real = predicted = uncertainty = summary.per_unit = ZERO
    steps, summary.ut = round((blocks.state.ut - summary.ut) / blocks.state.dt), blocks.state.ut
    followed = True
    for index in range(len(work.fins)):
        surface, fin, trace = blocks.surfaces[index], work.fins[index], work.traces[index]
        trace.reasons = unmodeled_reasons(surface) | trace.reasons & SurfaceReason.IDENTITY
        if trace.reasons:
            continue
        replica.describe(fin, surface, blocks)
        fin.lift, fin.drag = fin.lift * trace.lift_factor, fin.drag * trace.drag_factor
        _note_target(work, index, steps)
        _follow(work, surface, fin, trace)
        followed &= matches(surface.target, trace.target_previous if late else trace.target_same)
        mismatch = _compare(blocks, surface, fin, trace)
        if trace.reasons:
            continue
        keys, starts = blocks.curve_keys, blocks.curve_starts
        before = replica.torque_at(fin, keys, starts, replica.turned(trace.angle_before))
        angle = trace.predicted_previous if late else trace.predicted_same
        # A jammed surface says nothing about the scale of the others.
        angle = trace.angle if trace.stuck_steps else angle
        expected = replica.torque_at(fin, keys, starts, replica.turned(angle))
        torque, real = vec.add(torque, trace.torque), vec.add(real, vec.sub(trace.torque, before))
        predicted = vec.add(predicted, vec.sub(expected, before))
        mismatch = vec.add_scaled(mismatch, vec.absolute(trace.column), _RESOLUTION)
        uncertainty = vec.add(uncertainty, mismatch)
        own = vec.times(trace.column, fin.mixing)
        summary.per_unit = vec.add_scaled(summary.per_unit, own, fin.throw)
    summary.torque, summary.deflected = torque, real
    choose_lateness(work.lag, work.lag_scores)
    if followed:  # or the prediction is from the wrong command
        for axis in range(3):
            note_scale(work.scales[axis], real[axis], predicted[axis], uncertainty[axis])


@compiled
def _note_target(work: Fins, index: int, steps: int) -> None:
    """Age a surface's targets by `steps`. In those that were lost, its last command stood."""
    blocks, sensed = work.loop.blocks, work.loop.law.sensed
    fin, trace, targets = work.fins[index], work.traces[index], work.targets[index]
    target = replica.target_of(fin, blocks.served.axes)
    if not math.isnan(trace.told):
        target = replica.within_stops(fin, trace.told)
    if not (sensed.continuous or sensed.recent):
        trace.angle = math.nan
    for age in range(len(targets) - 1, 0, -1):
        older = target if age < steps else targets[age - steps]
        targets[age] = math.nan if math.isnan(trace.angle) else older
    targets[0] = target
    trace.target_same, trace.target_previous = target, targets[work.lag.late_steps]
    if not math.isnan(targets[-1]):
        for age in range(len(targets)):
            work.lag_scores[age] += (blocks.surfaces[index].target - targets[age]) ** 2


@compiled
def _follow(work: Fins, surface: Surface, fin: Fin, trace: SurfaceTrace) -> None:
    """Note whether the surface answered this step's command or the last, and whether it moved."""
    served = work.loop.blocks.served.axes
    trace.angle_before, trace.angle = trace.angle, surface.deflection
    trace.predicted_same = replica.moved(fin, trace.angle_before, trace.target_same)
    trace.predicted_previous = replica.moved(fin, trace.angle_before, trace.target_previous)
    trace.outcome = note_lag(work.lag, surface.target, trace.target_same, trace.target_previous)
    trace.gain = replica.gain_at(fin, served)
    if math.isnan(trace.angle_before):
        trace.reasons |= SurfaceReason.NOT_CAPTURED
    elif not work.loop.law.sensed.continuous:  # its way through the lost steps proves nothing
        trace.angle_before = trace.predicted_same = trace.predicted_previous = trace.angle
    else:
        steps = trace.stuck_steps
        trace.stuck_steps = stuck_steps(steps, trace.angle_before, trace.angle, surface.target)
    if surface.shielded:
        trace.reasons |= SurfaceReason.SHIELDED


@compiled
def _compare(blocks: Blocks, surface: Surface, fin: Fin, trace: SurfaceTrace) -> Vec3:
    """Judge the replica's forces. Gives its torque's mismatch [N m] on each axis."""
    keys, starts = blocks.curve_keys, blocks.curve_starts
    lift, drag = replica.forces(fin, keys, starts, replica.turned(trace.angle))
    trace.target, trace.pressure, trace.mach = (
        surface.target,
        surface.dynamic_pressure,
        surface.mach,
    )
    trace.force = vec.add(surface.lift_body, surface.drag_body)
    trace.force_model, trace.identity = vec.add(lift, drag), math.nan
    trace.torque = replica.torque_of(fin, surface.lift_body, surface.drag_body)
    trace.column = replica.column_at(fin, keys, starts, trace.angle)
    size = vec.norm(surface.lift_body) + vec.norm(surface.drag_body)
    if size > LEAST_FORCE:
        miss = vec.norm(vec.sub(lift, surface.lift_body)) + vec.norm(
            vec.sub(drag, surface.drag_body)
        )
        trace.identity = miss / size
        trace.strikes = trace.strikes + 1 if trace.identity > _MOST_MISMATCH else 0
        least = 0.1 * _MOST_MISMATCH * size
        trace.lift_factor = refitted(trace.lift_factor, surface.lift_body, lift, least)
        trace.drag_factor = refitted(trace.drag_factor, surface.drag_body, drag, least)
    if trace.strikes >= _MOST_STRIKES:
        trace.reasons |= SurfaceReason.IDENTITY
    return vec.absolute(vec.sub(replica.torque_of(fin, lift, drag), trace.torque))
