"""Orbits as rows, so that kernels can tell where one body is from another."""

from __future__ import annotations

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, compiled_as, kernel
from flybridge.jit.records import Bundle, Floats, Ints, Rows
from flybridge.maths.vec import add, norm, scale, sub
from flybridge.sim.space.timing import ConicRow, farthest, state_at


class Heavens(Bundle):
    """By the bodies' indices."""

    parents: Ints  # -1 for the Sun
    orbits: Rows[ConicRow]
    mus: Floats  # [m³/s²]
    radii: Floats  # [m]
    spheres: Floats  # [m] the radii of their spheres of influence


@compiled
def gravity_at(mu: float, position: Vec3) -> Vec3:
    # With a whole exponent a kernel would multiply, and round otherwise than Python does.
    return scale(position, -mu / norm(position) ** 3.0)


@compiled
def _is_or_orbits(heavens: Heavens, body: int, centre: int) -> bool:
    while body not in (centre, -1):
        body = heavens.parents[body]
    return body == centre


@compiled
def next_owner(heavens: Heavens, body: int, position: Vec3, ut: float) -> int:
    """Its parent or a moon, if that holds a point of its world frame, and otherwise `body`."""
    radius = norm(position)
    # Leaving takes a millimetre more than entering, lest rounding pass a point to and fro.
    if heavens.parents[body] >= 0 and radius > heavens.spheres[body] + 1e-3:
        return int(heavens.parents[body])
    for moon in range(len(heavens.parents)):
        if heavens.parents[moon] == body:
            orbit, reach = heavens.orbits[moon], heavens.spheres[moon]
            near = orbit.periapsis - reach < radius < farthest(orbit) + reach
            if near and norm(sub(position, state_at(orbit, ut)[0])) < reach:
                return moon
    return body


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
