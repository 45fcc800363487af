"""The game's global constants and its aerodynamic curves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from flybridge.ksp.curves import Curve
from flybridge.ksp.tables import read_table

TIME_STEP = 0.02  # [s]
STANDARD_GRAVITY = 9.80665  # [m/s²]
GRAVITATIONAL_CONSTANT = 6.67408e-11  # [m³/(kg s²)]
GAS_CONSTANT = 8.31447  # [J/(mol K)]
ATMOSPHERE = 101_325.0  # [Pa]
RAILS_WARP_RATES = (1, 5, 10, 50, 100, 1_000, 10_000, 100_000)
PHYSICS_WARP_RATES = (1, 2, 3, 4)
KERBAL_MASS = 94.0  # [kg] with a parachute and a fuelled jetpack


@dataclass(frozen=True, slots=True)
class LiftCurves:
    lift: Curve  # against |sin(angle of attack)|
    lift_mach: Curve
    drag: Curve  # against |sin(angle of attack)|
    drag_mach: Curve


@dataclass(frozen=True, slots=True)
class VesselRanges:
    """Distances [m] from the active vessel at which another one changes state."""

    load: float
    unload: float
    pack: float
    unpack: float


@dataclass(frozen=True, slots=True)
class Physics:
    constants: Mapping[str, float]  # by the names, and in the units, of the game's Physics.cfg
    drag_curves: Mapping[str, Curve]  # DRAG_TIP, DRAG_SURFACE, DRAG_TAIL, DRAG_CD...
    lift_curves: Mapping[str, LiftCurves]  # Default, BodyLift, CapsuleBottom, SpeedBrake
    ranges: Mapping[str, VesselRanges]  # by situation: prelaunch, flying, subOrbital...


@cache
def stock_physics() -> Physics:
    table = read_table("physics")
    groups = ("aero", "general", "water", "shock_temperature")
    return Physics(
        constants={key: float(value) for group in groups for key, value in table[group].items()},
        drag_curves={name: Curve.from_rows(rows) for name, rows in table["drag_curves"].items()},
        lift_curves={
            name: LiftCurves(
                *(Curve.from_rows(curves[key]) for key in ("lift", "liftMach", "drag", "dragMach"))
            )
            for name, curves in table["lifting_surface_curves"].items()
        },
        ranges={name: VesselRanges(**row) for name, row in table["vessel_ranges_m"].items()},
    )
