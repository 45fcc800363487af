"""Functions of `math` that kernels lack, with the bits that Python gives."""

from __future__ import annotations

import math

import numpy as np

from flybridge.jit import compiled, compiled_as

_SPLITTER = 2.0**27 + 1.0


def hypot(x: float, y: float, z: float) -> float:
    """Correctly rounded, which the root of a sum of squares is not."""
    return math.hypot(x, y, z)


def _compiled_hypot(x: float, y: float, z: float) -> float:
    total, lost = 0.0, 0.0
    for value in (x, y, z):
        square, error = _square(value)
        larger, smaller = max(total, square), min(total, square)
        total = larger + smaller
        lost += error + ((larger - total) + smaller)
    root = math.sqrt(total)
    square, error = _square(root)
    return root + ((total - square) - error + lost) / (2.0 * root) if root > 0.0 else root


compiled_as(hypot, _compiled_hypot)


@compiled
def _square(x: float) -> tuple[float, float]:
    """Rounded, and what that has lost (Dekker's product)."""
    high = _SPLITTER * x - (_SPLITTER * x - x)
    low = x - high
    return x * x, ((high * high - x * x) + 2.0 * high * low) + low * low


@compiled
def remainder(x: float, period: float) -> float:
    """`x` less its nearest multiple of `period`. A tie goes toward zero."""
    rest = float(np.fmod(x, period))
    return rest - math.copysign(period, rest) if abs(rest) > 0.5 * period else rest
