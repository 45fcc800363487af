"""What a module's definition fixes of its row, in SI and by the row's field names.

Both hosts build their rows from these, so the game's default for each key stands here alone.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from flybridge.core.geometry import IDENTITY, X_AXIS, Y_AXIS, Z_AXIS, ZERO, Quat, Vec3
from flybridge.ksp.curves import Curve
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import AIRBRAKES
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.physics import stock_physics
from flybridge.maths.vec import across, add_scaled, compose, cross, dot, rotate, scale, unit, vec3

Figures: TypeAlias = dict[str, Any]

# An airbrake's hinge runs along its part's -x, so that a positive deflection opens it.
PART_FROM_AIRBRAKE: Quat = (0.0, 1.0, 0.0, 0.0)
PART_SCALES = (1.0, 1.25)  # a leg's figures are given before its part's scale, one of these


def named_axis(spec: Module, key: str) -> Vec3:
    return {"X": X_AXIS, "Y": Y_AXIS}.get(spec.text(key, "Z"), Z_AXIS)


def engine(spec: Module, max_thrust: float) -> Figures:
    least = 1e3 * spec.number("minThrust", 0.0)
    return {
        "max_thrust": max_thrust,
        "min_thrust": least,
        "throttle_min": min(1.0, least / max_thrust) if max_thrust else 0.0,
        "spools": spec.flag("useEngineResponseTime", False),
        "spool_up": spec.number("engineAccelerationSpeed", 0.2),
        "spool_down": spec.number("engineDecelerationSpeed", 0.35),
    }


def nozzles(spec: Module, count: int) -> list[Figures]:
    weights = spec.numbers("thrustTransformMultipliers", ())
    if len(weights) != count or not any(weights):
        weights = tuple(1.0 / count for _ in range(count))
    return [{"multiplier": each, "share": each / sum(map(abs, weights))} for each in weights]


def gimbal(spec: Module, range_deg: float = 0.0) -> Figures:
    nominal = range_deg or spec.number("gimbalRange", 10.0)
    figures = {
        "range": math.radians(nominal),
        "lags": spec.flag("useGimbalResponseSpeed", False),
        "response_speed": spec.number("gimbalResponseSpeed", 10.0),
    }
    for axis in "xy":
        for way in ("negative", "positive"):
            degrees = spec.number("gimbalRange" + (axis + way[0]).upper(), -1.0)
            travel = math.radians(nominal if degrees < 0.0 else degrees)
            figures[f"range_{axis}_{way}"] = abs(spec.number(f"{axis}Mult", 1.0)) * travel
    return figures


def pivot_axes(push: Vec3, x_axis: Vec3 = X_AXIS, z_axis: Vec3 = Z_AXIS) -> tuple[Vec3, Vec3]:
    """A gimbal's x and y, from its engine's push and its part's axes, all in one frame."""
    axis_x = unit(across(x_axis if abs(dot(x_axis, push)) < 0.9 else z_axis, push))
    return axis_x, cross(axis_x, push)


def thruster(spec: Module) -> Figures:
    return {
        "dead_zone": spec.number("EPSILON", 0.05),
        "full_thrust": spec.flag("fullThrust", False),
        "full_thrust_min": spec.number("fullThrustMin", 0.2),
        "precision_factor": spec.number("precisionFactor", 0.1),
        "uses_lever": spec.flag("useLever", False),
    }


def reaction_wheel(spec: Module) -> Figures:
    return {"response_speed": spec.number("torqueResponseSpeed", 30.0)}


def wing(spec: Module) -> Figures:
    constants, coefficient = stock_physics().constants, spec.number("deflectionLiftCoeff", 1.5)
    drags = spec.flag("useInternalDragModel", True)
    return {
        "lift_coefficient": coefficient,
        "lift_area": 1e3 * coefficient * constants["liftMultiplier"],
        "drag_area": 1e3 * coefficient * constants["liftDragMultiplier"] * drags,
        "one_sided": not spec.flag("omnidirectional", True),
        "perpendicular_only": spec.flag("perpendicularOnly", False),
    }


def wing_mount(spec: Module) -> tuple[Quat, Vec3]:
    """part_from_surface, and the normal in the surface's frame."""
    normal = scale(named_axis(spec, "transformDir"), spec.number("transformSign", 1.0))
    return PART_FROM_AIRBRAKE if spec.kind is AIRBRAKES else IDENTITY, normal


def wing_pose(spec: Module, body_from_part: Quat) -> Figures:
    part_from_surface, normal = wing_mount(spec)
    turn = compose(body_from_part, part_from_surface)
    return {"body_from_surface": turn, "normal_body": rotate(turn, normal)}


def wing_curves(spec: Module) -> list[Curve]:
    sets = stock_physics().lift_curves
    stock = sets.get(spec.text("liftingSurfaceCurve", "Default"), sets["Default"])
    keys = ("liftCurve", "liftMachCurve", "dragCurve", "dragMachCurve")
    defaults = (stock.lift, stock.lift_mach, stock.drag, stock.drag_mach)
    return [spec.curve(key) or curve for key, curve in zip(keys, defaults, strict=True)]


def surface_range_deg(spec: Module) -> float:
    return spec.number("ctrlSurfaceRange", 15.0)


def control_surface(spec: Module) -> Figures:
    """Beyond what it has as a wing."""
    exponential, speed = spec.flag("useExponentialSpeed", False), spec.number("actuatorSpeed", 25.0)
    return {
        "airbrake": spec.kind is AIRBRAKES,
        "rotor_blade": spec.flag("displaceVelocity", False),
        "moving_share": spec.number("ctrlSurfaceArea", 0.5),
        "range": math.radians(surface_range_deg(spec)),
        "speed": speed if exponential else math.radians(speed),
        "exponential": exponential,
    }


def leg(base: Module, suspension: Module, deployment: Module, damage: Module) -> Figures:
    """NaN where the definition is silent and the game's default is not known."""
    return {
        "configured_radius": base.number("radius", math.nan),
        "configured_travel": suspension.number(
            "suspensionDistance", 0.0 if base.values else math.nan
        ),
        "spring_ratio": suspension.number("springRatio", math.nan),
        "damper_ratio": suspension.number("damperRatio", math.nan),
        "maximum_load": suspension.number("maximumLoad", math.nan),
        "target_position": suspension.number("targetPosition", math.nan),
        "impact_tolerance": damage.number("impactTolerance", math.nan),
        "stress_tolerance": damage.number("stressTolerance", math.nan),
        "animation_length": base.mesh.get("deploy_clip_s", math.nan),
        "extend_speed": 1.0 / (deployment.number("extendDurationFactor", 1.0) or 1.0),
        "retract_speed": 1.0 / (deployment.number("retractDuractionFactor", 1.0) or 1.0),
    }


def suspension_axis(
    base: Module, radius: float, travel: float, deployed: DragCube | None
) -> tuple[Vec3, Vec3, float]:
    """The strut's top [m] and direction in the part's frame, and the part's scale.

    The scale is the one with which the sole comes nearest to the bottom of the `deployed` cube.
    """
    top = base.mesh.get("deployed_target") or base.mesh["collider"]
    down, drop = scale(unit(vec3(top.get("up", Y_AXIS))), -1.0), -base.numbers("center", ZERO)[1]
    factor = 1.0
    if deployed:
        depth = top["pos"][1] - deployed.center[1] + 0.5 * deployed.size[1]
        factor = min(PART_SCALES, key=lambda s: abs(depth + down[1] * (drop + travel + radius) * s))
    return add_scaled(vec3(top["pos"]), down, drop * factor), down, factor
