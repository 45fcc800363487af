"""The replies that describe the surfaces' model at the last step."""

from __future__ import annotations

import math
from itertools import chain

from flybridge.core.clock import STEP
from flybridge.maths import vec
from flybridge.model.actuators.fin import target_of, turned
from flybridge.model.surfaces import slope as estimator
from flybridge.model.surfaces.excitation import HORIZON_BATCHES
from flybridge.model.surfaces.fin_checks import SAME_STEP, established_lag
from flybridge.model.surfaces.student import FALSE_ALARM
from flybridge.services.control.loop.layer import in_order
from flybridge.services.control.surfaces.layer import SurfaceLayer
from flybridge.services.control.surfaces.unmodelled import answered_axes
from flybridge.wire.control_effectors import ModelStatus
from flybridge.wire.control_surfaces import (
    SURFACE_MODEL,
    SURFACE_SLOPE,
    ExcitationReason,
    ExcitationState,
    SurfaceMode,
    SurfaceReason,
)

_MODEL_HEADER, _SURFACE_ROW, _ = (section.fields for section in SURFACE_MODEL.sections)
_SLOPE_HEADER, _AXIS_ROW, _ = (section.fields for section in SURFACE_SLOPE.sections)
_MACH_AT_THE_LOOP = 1
_EXCITATION_STATES = (  # the first reason that is set decides
    (ExcitationReason.NO_WINDOW, ExcitationState.OFF),
    (ExcitationReason.AXIS_OUT, ExcitationState.OUT),
    (ExcitationReason.ROLL_PROVEN, ExcitationState.PROVEN),
    (~0, ExcitationState.WAITING),
)


def model_report(layer: SurfaceLayer | None, persistent_id: int, tick: int) -> list[float]:
    """In the layout surface_model_v1. `tick` is the master tick."""
    if layer is None or layer.loop is None:
        known = {"protocol": 1, "schema": 1, "enabled": 0, "mode": 0, "surface_count": 0}
        known |= {"vessel_persistent_id": persistent_id, "row_stride": len(_SURFACE_ROW)}
        return [*in_order(_MODEL_HEADER, known), tick]
    summary, traces, lag, blocks = layer.summary, layer.work.traces, layer.lag, layer.loop.blocks
    judged = [trace.identity for trace in traces if not math.isnan(trace.identity)]
    return [
        *(1, 1, 1, layer.mode, summary.attitude_tick),
        *(blocks.state.ut, blocks.state.dt, persistent_id),
        *(len(traces), len(_SURFACE_ROW), sum(_modeled(trace.reasons) for trace in traces)),
        *(traces["engaged"].sum(), traces["neutral"].sum(), lag.same, lag.previous, lag.neither),
        *(established_lag(lag) == SAME_STEP, max(judged, default=math.nan), len(judged)),
        *(summary.sanctions, *layer.scales["ratio"], *layer.scales["steps"]),
        *vec.scale(summary.torque, summary.unit),
        *vec.scale(summary.torque_free, summary.unit),
        *(*layer.loop.law.worked.residual, *summary.residual, *summary.residual_slow),
        *vec.scale(vec.absolute(summary.per_unit), summary.unit),
        *(*blocks.served.axes, summary.attitude_tick, lag.same, lag.previous),
        *chain.from_iterable(_surface_row(layer, index) for index in range(len(traces))),
        summary.master_tick,
    ]


def _modeled(reasons: int) -> bool:
    return not reasons & ~(SurfaceReason.SHIELDED | SurfaceReason.NOT_CAPTURED)


def _surface_row(layer: SurfaceLayer, index: int) -> list[float]:
    """One surface's row, from its trace: the host's own row is already a step further on."""
    blocks, unit = layer.work.loop.blocks, layer.summary.unit
    surface, fin, trace = blocks.surfaces[index], layer.work.fins[index], layer.work.traces[index]
    status = ModelStatus.EXACT if _modeled(trace.reasons) else ModelStatus.UNMODELED
    start = [surface.part_persistent_id, surface.module_index, status, trace.reasons]
    start += [answered_axes(surface), trace.engaged, trace.neutral, surface.shielded]
    if math.isnan(trace.angle):
        return [*start, *in_order(_SURFACE_ROW[len(start) :], {})]
    return [
        *(*start, trace.angle, trace.angle_before, trace.target, trace.target_same),
        *(trace.target_previous, target_of(fin, blocks.served.axes), trace.predicted_same),
        *(trace.predicted_previous, trace.outcome, surface.speed, surface.range),
        *(100.0 * surface.limiter, not trace.neutral, trace.pressure, trace.pressure, trace.mach),
        turned(trace.angle) != 0.0,
        *(*vec.scale(trace.force, unit), *vec.scale(trace.force_model, unit), trace.identity),
        *(*vec.scale(trace.torque, unit), *vec.scale(trace.column, unit), *trace.gain),
        *(trace.strikes, _MACH_AT_THE_LOOP, surface.lift_coefficient, surface.moving_share),
        *(surface.drag_area > 0.0, surface.exponential, fin.deploy),
    ]


def slope_report(
    layer: SurfaceLayer | None, persistent_id: int, tick: int, parts: int
) -> list[float]:
    """In the layout surface_kappa_v1. `parts` counts those that the air reaches."""
    known: dict[str, float] = {"protocol": 1, "schema": SURFACE_SLOPE.schema, "enabled": 0}
    known |= {"mode": 0 if layer is None else layer.mode, "vessel_persistent_id": persistent_id}
    known |= {"axis_count": 3, "axis_stride": len(_AXIS_ROW)}
    if layer is None or layer.loop is None or not layer.mode & SurfaceMode.SLOPE:
        blank = (x for axis in range(3) for x in in_order(_AXIS_ROW, {"axis": axis}))
        return [*in_order(_SLOPE_HEADER, known), *blank, tick]
    motion, axes = layer.proof.motion, layer.proof.slopes.axes
    known |= {
        "enabled": 1,
        "attitude_tick": layer.summary.attitude_tick,
        "ut": layer.loop.blocks.state.ut,
        "batch_steps": axes["batch_steps"].max(),
        "batch_steps_base": estimator.BATCH_STEPS,
        "batch_capacity": estimator.CAPACITY,
        "false_alarm": FALSE_ALARM,
        "band_min": estimator.LOW,
        "band_max": estimator.HIGH,
        "steps_seen": motion.seen,
        "steps_counted": motion.counted,
        "restarts": motion.restarts,
        "engine_quiet_steps": motion.quiet_steps,
        "aero_parts": parts,
        "aero_lifting_modules": len(layer.work.fins),
        "axes_now": motion.axes,
        "proven_axes": sum(each.proven << axis for axis, each in enumerate(axes)),
        "out_axes": sum(each.out << axis for axis, each in enumerate(axes)),
    }
    rows = (x for axis in range(3) for x in _axis_row(layer, axis))
    return [*in_order(_SLOPE_HEADER, known), *rows, layer.summary.master_tick]


def _axis_row(layer: SurfaceLayer, axis: int) -> list[float]:
    slope = layer.proof.slopes.axes[axis]
    kappa, error, c = slope.kappa, slope.error, slope.nuisance if slope.regressors == 2 else 0.0
    wide, wider = slope.quantile * error, slope.out_quantile * error
    dd, dn, nn, dy, ny = layer.proof.slopes.sums[axis].sum(axis=0).tolist()
    left = slope.yy + kappa * (kappa * dd + 2.0 * c * dn - 2.0 * dy) + c * (c * nn - 2.0 * ny)
    squares = (slope.yy, dd, nn, abs(left), slope.gyro_square)
    *rms, gyro = (math.sqrt(each / slope.steps) if slope.steps else math.nan for each in squares)
    return [
        *(
            axis,
            2 if slope.out else slope.proven,
            slope.proven,
            slope.out,
            abs(kappa - 1.0) <= wide,
        ),
        *(kappa, error, slope.quantile, wide, kappa - wide, kappa + wide),
        (kappa - 1.0) / error if error else math.nan,
        *(slope.nuisance, slope.nuisance_error, slope.regressors, slope.steps, slope.batches),
        *(
            slope.effective_batches,
            *rms,
            slope.dof,
            slope.out_quantile,
            kappa - wider,
            kappa + wider,
        ),
        *(gyro, layer.mode & SurfaceMode.LEAK_GATE != 0, slope.leaks, estimator.MOST_LEAK),
        layer.mode & SurfaceMode.PHYSICAL_INERTIA != 0,
        layer.proof.motion.inertia_offset[axis],
    ]


def excitation_report(layer: SurfaceLayer, ut: float, tick: int) -> list[float]:
    """In the layout attitude_surfaces_roll_v1."""
    out, wave, unit = layer.exciter.excitation, layer.exciter.wave, layer.summary.unit
    reasons = out.reasons & ~ExcitationReason.NO_WINDOW | ExcitationReason.NO_WINDOW * (
        ut > out.until
    )
    if not layer.mode & SurfaceMode.SHADOW or not layer.mode & SurfaceMode.SLOPE:
        reasons |= ExcitationReason.NOT_IN_SHADOW
    idle = ExcitationState.EXCITING if wave.amplitude else ExcitationState.WAITING
    state = next((state for reason, state in _EXCITATION_STATES if reasons & reason), idle)
    own, batch = abs(layer.summary.per_unit[1]), estimator.BATCH_STEPS * STEP
    return [
        *(1, 1, 1, state, reasons, out.until, ut, tick, out.command, wave.amplitude),
        *(unit * own * wave.amplitude, wave.plan, HORIZON_BATCHES, wave.batch_information),
        *(unit * own, out.other_per_unit, out.other_per_unit / own if own else math.nan),
        *(estimator.MOST_LEAK, wave.steps, out.episodes, wave.plans, wave.steps, out.written),
        *(out.calls, batch, batch * HORIZON_BATCHES),
    ]
