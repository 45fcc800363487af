"""The least time of a rest-to-rest turn about one axis."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy.optimize import brentq


@dataclass(frozen=True)
class Response:
    """How a vessel answers full input about one axis, as measured on the simulator."""

    speeding: float  # [rad/s²] toward the target
    braking: float  # [rad/s²]
    lag: float  # [s]
    delay: float  # [s]


def least_time(angle: float, response: Response) -> float:
    """T* [s]. With a first-order lag τ the input is +1, −1, +1 for t₁, t₁ + t₃ and t₃, where

    t₃ = τ·ln(2 − exp(−t₁/τ)) and θ = α·(t₁² − t₃²). Unequal torques count as their harmonic mean.
    """
    alpha = 2.0 / (1.0 / response.speeding + 1.0 / response.braking)
    lag, instant = max(response.lag, 1e-9), math.sqrt(angle / alpha)

    def last(first: float) -> float:
        return lag * math.log(2.0 - math.exp(-first / lag))

    first = brentq(lambda t: t * t - last(t) ** 2 - angle / alpha, 0.0, instant + lag + 1.0)
    return 2.0 * (first + last(first)) + response.delay
