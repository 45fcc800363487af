"""Orbits as rows, so that kernels can tell where one body is from another."""

from __future__ import annotations

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, compiled_as, kernel
from flybridge.jit.records import Bundle, Ints, Rows
from flybridge.maths.vec import add, norm, scale, sub
from flybridge.sim.space.timing import ConicRow, state_at


class Heavens(Bundle):
    """By the bodies' indices."""

    parents: Ints  # -1 for the Sun
    orbits: Rows[ConicRow]


@compiled
def gravity_at(mu: float, position: Vec3) -> Vec3:
    # With a whole exponent a kernel would multiply, and round otherwise than Python does.
    return scale(position, -mu / norm(position) ** 3.0)


@compiled
def _is_or_orbits(heavens: Heavens, body: int, centre: int) -> bool:
    while body not in (centre, -1):
        body = heavens.parents[body]
    return body == centre


def _sum_orbits(heavens: Heavens, body: int, origin: int, ut: float) -> tuple[Vec3, Vec3]:
    """Only those between the two are summed, so no precision is lost to the Sun's distance."""
    position = velocity = ZERO
    while not _is_or_orbits(heavens, origin, body):
        r, v = state_at(heavens.orbits[body], ut)
        position, velocity, body = add(position, r), add(velocity, v), heavens.parents[body]
    while origin != body:
        r, v = state_at(heavens.orbits[origin], ut)
        position, velocity, origin = sub(position, r), sub(velocity, v), heavens.parents[origin]
    return position, velocity


sum_orbits = kernel(_sum_orbits)


def offset_between(heavens: Heavens, body: int, origin: int, ut: float) -> tuple[Vec3, Vec3]:
    """Position and velocity of `body` in the world frame of `origin`, in kernels too."""
    return (ZERO, ZERO) if body == origin else sum_orbits(heavens, body, origin, float(ut))


compiled_as(offset_between, _sum_orbits)
