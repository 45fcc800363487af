"""Rotations by the small angles of one step, for which a series is exact and much the faster."""

from __future__ import annotations

import math

from flybridge.core.geometry import Quat, Vec3
from flybridge.core.jit import compiled

SMALL = 0.01  # [rad²] up to this, the terms left out are below the rounding of a double


@compiled
def sinc_cos(square: float) -> tuple[float, float]:
    """sin(x)/x and cos(x), given x²."""
    if square > SMALL:
        angle = math.sqrt(square)
        return math.sin(angle) / angle, math.cos(angle)
    s = square
    sinc = 1.0 + s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))))
    cosine = 1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0 - s * (1.0 / 3628800.0)))
    return sinc, 1.0 + s * (-0.5 + s * cosine)


@compiled
def small_turn(axis: Vec3, factor: float) -> Quat:
    """The rotation about `axis`, by its length times `factor` [rad]."""
    x, y, z = 0.5 * factor * axis[0], 0.5 * factor * axis[1], 0.5 * factor * axis[2]
    sinc, cosine = sinc_cos(x * x + y * y + z * z)
    return (x * sinc, y * sinc, z * sinc, cosine)
