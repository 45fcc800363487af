"""Patched conics: where an orbit leaves one sphere of influence for another.

A way out is found in closed form. A way into a moon's sphere is found by steps that are each too
short to reach it, given bounds on the relative speed and acceleration. So none is stepped over,
however brief the visit and however long the span.
"""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.maths.vec import add, dot, norm, sub
from flybridge.sim.space.conic import Conic, conic_through
from flybridge.sim.space.heavens import Heavens, offset_between
from flybridge.sim.space.system import System
from flybridge.sim.space.timing import (
    AnyConic,
    ConicRow,
    ConicTuple,
    as_tuple,
    farthest,
    period,
    speed_at_radius,
    state_at,
    time_to_radius,
)

SHORTEST_STEP = 1e-3  # [s] and so the most by which an entry is late
BOUNDARY = 1.0  # [m] this close to a sphere's edge, the direction of motion tells the side
SOLAR_HORIZON = 3e9  # [s] how far ahead an orbit that leaves the Sun is searched
MAX_PATCHES = 16  # changes of body that a plan looks ahead
PLANNED_TURNS = 100  # of each orbit, in which a plan looks for a change


def next_patch(system: System, conic: Conic, start: float, end: float) -> Conic | None:
    """The orbit after the first change of body between two times; its epoch is the change."""
    if lasts_for_ever(system, conic):
        return None
    span = float(start), float(end)
    owner, position, velocity, when = next_change(
        system.heavens, as_tuple(conic), conic.body, *span
    )
    return None if owner < 0 else system.conic(owner, position, velocity, when)


def predicted_patch(system: System, conic: Conic, ut: float) -> Conic | None:
    """The next patch as the map would show it: within one turn, and before any impact."""
    return next_patch(system, conic, ut, _horizon(conic, system.bodies[conic.body].radius, ut))


@compiled
def predicted(heavens: Heavens, body: int, conic: ConicTuple, ut: float) -> tuple[int, ConicTuple]:
    """`predicted_patch`, for kernels: the body or -1, and the orbit about it."""
    return _patch_until(heavens, body, conic, ut, _horizon(conic, float(heavens.radii[body]), ut))


@compiled
def _horizon(conic: AnyConic, ground: float, ut: float) -> float:
    return ut + min(period(conic), time_to_radius(conic, ground, ut, rising=False), SOLAR_HORIZON)


def follow(system: System, conic: Conic, start: float, end: float) -> Conic:
    """The patch that holds at `end`, for what is on `conic` at `start`."""
    while start < end and (patch := next_patch(system, conic, start, end)) is not None:
        conic, start = patch, max(patch.epoch, start + SHORTEST_STEP)
    return conic


def foresee(system: System, conic: Conic, ut: float) -> Conic:
    """`follow` from the epoch, for planning: its work is bounded however far off `ut` is."""
    if lasts_for_ever(system, conic):
        return conic
    body, patch = foreseen_now(system.heavens, conic.body, as_tuple(conic), float(ut))
    return system.conic(body, patch.position, patch.velocity, patch.epoch)


@compiled
def foreseen(heavens: Heavens, body: int, conic: ConicTuple, ut: float) -> tuple[int, ConicTuple]:
    """`foresee`, for kernels too: the body, and the orbit about it."""
    for _ in range(MAX_PATCHES):
        end = min(ut, conic.epoch + PLANNED_TURNS * period(conic))
        owner, conic = _patch_until(heavens, body, conic, conic.epoch, end)
        if owner < 0:
            break
        body = owner
    return body, conic


@compiled
def _patch_until(
    heavens: Heavens, body: int, conic: ConicTuple, start: float, end: float
) -> tuple[int, ConicTuple]:
    """The next body and the orbit about it, or else -1 and the same orbit."""
    owner, position, velocity, when = _next_change(heavens, conic, body, start, end)
    if owner >= 0:
        conic = conic_through(float(heavens.mus[owner]), position, velocity, when)
    return owner, conic


@compiled
def _next_change(
    heavens: Heavens, conic: AnyConic, body: int, start: float, end: float
) -> tuple[int, Vec3, Vec3, float]:
    """The next body, or -1 for none; the position and velocity about it; and the time."""
    when = start + _time_to_leave(conic, float(heavens.spheres[body]), start)
    owner = int(heavens.parents[body])
    for moon, parent in enumerate(heavens.parents):
        if parent == body:
            reach = float(heavens.spheres[moon])
            entry = _entry(conic, heavens.orbits[moon], reach, start, min(when, end))
            if entry < when:
                when, owner = entry, moon
    if owner < 0 or when > end or when == math.inf:
        return -1, ZERO, ZERO, when
    position, velocity = state_at(conic, when)
    r, v = offset_between(heavens, body, owner, when)
    return owner, add(position, r), add(velocity, v), when


# For Python, whose first call compiles them: so an orbit that `lasts_for_ever` calls neither.
next_change, foreseen_now = kernel(_next_change), kernel(foreseen)


def lasts_for_ever(system: System, conic: Conic) -> bool:
    """Whether its shape alone shows that it has no next patch."""
    bodies = system.bodies
    return _stays_inside(conic, bodies[conic.body].sphere_of_influence) and all(
        _misses(conic, system.orbits[moon], bodies[moon].sphere_of_influence)
        for moon in system.moons[conic.body]
    )


@compiled
def _stays_inside(conic: AnyConic, reach: float) -> bool:
    return farthest(conic) < reach - BOUNDARY


@compiled
def _ring(orbit: AnyConic, reach: float) -> tuple[float, float]:
    """[m] the radii between which a moon on that orbit keeps a sphere of that reach."""
    return orbit.periapsis - reach, farthest(orbit) + reach


@compiled
def _misses(conic: AnyConic, orbit: AnyConic, reach: float) -> bool:
    inner, outer = _ring(orbit, reach)
    return conic.periapsis >= outer or farthest(conic) <= inner


@compiled
def _time_to_leave(conic: AnyConic, reach: float, ut: float) -> float:
    if _stays_inside(conic, reach):
        return math.inf
    position, velocity = state_at(conic, ut)
    beyond = norm(position) - reach
    if beyond > (-BOUNDARY if dot(position, velocity) > 0.0 else BOUNDARY):
        return 0.0
    return time_to_radius(conic, reach, ut, rising=True)


@compiled
def _entry(conic: AnyConic, moon: ConicRow, reach: float, start: float, end: float) -> float:
    """When it comes within `reach` of the moon that is on that orbit."""
    if _misses(conic, moon, reach):
        return math.inf
    orbit = as_tuple(moon)
    inner, outer = _ring(orbit, reach)
    # These bounds hold among the moon's radii. Time spent elsewhere is skipped in closed form.
    lowest = max(inner, conic.periapsis)
    speed = speed_at_radius(conic, lowest) + speed_at_radius(orbit, orbit.periapsis)
    pull = conic.mu * (lowest**-2.0 + orbit.periapsis**-2.0)
    ut = start
    while ut <= end and ut < math.inf:
        position, velocity = state_at(conic, ut)
        radius = norm(position)
        if not inner - BOUNDARY < radius < outer + BOUNDARY:
            below = radius < inner
            ut += max(time_to_radius(conic, inner if below else outer, ut, below), SHORTEST_STEP)
            continue
        moon_position, moon_velocity = state_at(orbit, ut)
        apart = sub(position, moon_position)
        gap = norm(apart) - reach
        opening = dot(apart, sub(velocity, moon_velocity)) / max(gap + reach, BOUNDARY)
        if gap < (0.0 if opening < 0.0 else -BOUNDARY):
            return ut
        gap = max(gap, 0.0)
        safe = max(gap / speed, (opening + math.sqrt(opening**2 + 2.0 * pull * gap)) / pull)
        ut += max(min(safe, time_to_radius(conic, inner, ut, rising=False)), SHORTEST_STEP)
    return math.inf
