"""Orbits as rows, so that kernels can tell where one body is from another."""

from __future__ import annotations

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.maths.vec import add, norm, scale, sub
from flybridge.sim.space.kepler import propagate


class OrbitRow(Record):
    """As in a `Conic`."""

    body: int = -1  # the Sun goes round none
    mu: float  # [m³/s²]
    epoch: float  # [s]
    position: Vec3  # [m]
    velocity: Vec3  # [m/s]


class Heavens(Bundle):
    orbits: Rows[OrbitRow]  # by the index of the body that is on each


@compiled
def state_on(orbit: OrbitRow, ut: float) -> tuple[Vec3, Vec3]:
    if ut == orbit.epoch:
        return orbit.position, orbit.velocity
    return propagate(orbit.mu, orbit.position, orbit.velocity, ut - orbit.epoch)


@compiled
def gravity_at(mu: float, position: Vec3) -> Vec3:
    # With a whole exponent a kernel would multiply, and round otherwise than Python does.
    return scale(position, -mu / norm(position) ** 3.0)


@compiled
def _is_or_orbits(heavens: Heavens, body: int, centre: int) -> bool:
    while body not in (centre, -1):
        body = heavens.orbits[body].body
    return body == centre


@kernel
def offset_between(heavens: Heavens, body: int, origin: int, ut: float) -> tuple[Vec3, Vec3]:
    """Position and velocity of `body` in the world frame of `origin`.

    Only the orbits between the two are summed, so no precision is lost to the Sun's distance.
    """
    position = velocity = ZERO
    while not _is_or_orbits(heavens, origin, body):
        r, v = state_on(heavens.orbits[body], ut)
        position, velocity, body = add(position, r), add(velocity, v), heavens.orbits[body].body
    while origin != body:
        r, v = state_on(heavens.orbits[origin], ut)
        position, velocity, origin = sub(position, r), sub(velocity, v), heavens.orbits[origin].body
    return position, velocity
