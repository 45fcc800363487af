"""Control surfaces as vanes. Their torque comes from the airflow, so it holds in reverse."""

from __future__ import annotations

import math

from flybridge.core.curves import hermite
from flybridge.core.geometry import X_AXIS, Y_AXIS, ZERO, Vec3
from flybridge.core.jit import compiled
from flybridge.core.vec import (
    across,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    norm,
    rotate,
    scale,
    sub,
    times,
    unit,
    unrotate,
)
from flybridge.host.blocks import Blocks
from flybridge.host.effectors import Surface
from flybridge.model.sas.actuators import FINS, GIMBALS, Actuators

# Steering and deployment together may take a surface this far past its range.
OVERTRAVEL = 1.5


@compiled
def gather_fins(blocks: Blocks, actuators: Actuators) -> None:
    family = actuators.families[FINS]
    row = family.first = actuators.families[GIMBALS].end
    reached, weight, travel_time, steps_late = ZERO, 1e-30, 0.0, 0.0
    for surface in blocks.surfaces:
        if surface.dynamic_pressure <= 0.0 or surface.shielded or norm(surface.enabled_axes) == 0.0:
            continue
        vane = actuators.vanes[row]
        row += 1
        vane.mix = times(_mix(surface, blocks.state.com_body), surface.enabled_axes)
        rest = surface.deploy_angle if surface.deployed else 0.0
        throw = surface.range * surface.limiter
        neutral = _torque(blocks, surface, _stopped(surface, rest))
        vane.full_back = sub(_torque(blocks, surface, _stopped(surface, rest - throw)), neutral)
        vane.half_back = sub(_torque(blocks, surface, _stopped(surface, rest - throw / 2)), neutral)
        vane.half = sub(_torque(blocks, surface, _stopped(surface, rest + throw / 2)), neutral)
        vane.full = sub(_torque(blocks, surface, _stopped(surface, rest + throw)), neutral)
        reached = add(reached, sub(_torque(blocks, surface, surface.deflection), neutral))

        share = norm(sub(vane.full, vane.full_back))
        weight += share
        if surface.exponential:
            follow = clamp(surface.speed * blocks.state.dt, 1e-3, 1.0)
            steps_late += share * (1.0 - follow) / follow
        else:
            travel_time += share * abs(throw) / max(surface.speed, 1e-3)
    family.end, family.reached = row, reached
    family.follow, family.travel_time = 1.0 / (1.0 + steps_late / weight), travel_time / weight


@compiled
def _stopped(surface: Surface, target: float) -> float:
    if surface.airbrake:
        return clamp(target, min(0.0, surface.deploy_angle), max(0.0, surface.deploy_angle))
    return clamp(target, -OVERTRAVEL * abs(surface.range), OVERTRAVEL * abs(surface.range))


@compiled
def _mix(surface: Surface, com: Vec3) -> Vec3:
    """The game's mixing goes by where the surface sits, whichever way the air flows."""
    hinge = rotate(surface.body_from_surface, X_AXIS)
    centre = unrotate(surface.body_from_surface, sub(com, surface.position_body))
    nose = unrotate(surface.body_from_surface, Y_AXIS)
    behind = -1.0 if centre[1] < 0.0 else 1.0
    squareness = 0.5 - 0.5 * abs(dot(unit((centre[0], 0.0, centre[2])), nose))
    roll = -centre[0] * squareness * math.copysign(1.0, nose[1]) * math.copysign(1.0, surface.range)
    return (behind * hinge[0], roll, behind * hinge[2])


@compiled
def _torque(blocks: Blocks, surface: Surface, deflection: float) -> Vec3:
    """[N m] of the moving part alone, in the last step's airflow."""
    hinge = rotate(surface.body_from_surface, X_AXIS)
    sine, cosine = math.sin(deflection), math.cos(deflection)
    normal = add_scaled(scale(surface.normal_body, cosine), cross(hinge, surface.normal_body), sine)
    normal = add_scaled(normal, hinge, dot(hinge, surface.normal_body) * (1.0 - cosine))
    flow = unit(surface.air_velocity_body)
    incidence = dot(flow, normal)
    pressure = surface.dynamic_pressure * surface.moving_share

    size = _coefficient(blocks, surface, surface.curves, incidence) * pressure * surface.lift_area
    lift = scale(normal, -math.copysign(1.0, incidence) * size)
    if surface.perpendicular_only:
        lift = across(lift, flow)
    size = (
        _coefficient(blocks, surface, surface.curves + 2, incidence) * pressure * surface.drag_area
    )
    com = blocks.state.com_body
    torque = cross(sub(surface.lift_position_body, com), lift)
    return add_scaled(torque, cross(sub(surface.drag_position_body, com), flow), -size)


@compiled
def _coefficient(blocks: Blocks, surface: Surface, curve: int, incidence: float) -> float:
    keys, starts = blocks.curve_keys, blocks.curve_starts
    by_angle = hermite(keys, starts[curve], starts[curve + 1], abs(incidence))
    return by_angle * hermite(keys, starts[curve + 1], starts[curve + 2], surface.mach)
