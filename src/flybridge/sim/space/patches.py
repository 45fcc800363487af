"""Patched conics: where an orbit leaves one sphere of influence for another.

A way out is found in closed form. A way into a moon's sphere is found by steps that are each too
short to reach it, given bounds on the relative speed and acceleration. So none is stepped over,
however brief the visit and however long the span.
"""

from __future__ import annotations

import math

from flybridge.maths.vec import add, dot, norm, sub
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.system import System

SHORTEST_STEP = 1e-3  # [s] and so the most by which an entry is late
BOUNDARY = 1.0  # [m] this close to a sphere's edge, the direction of motion tells the side
SOLAR_HORIZON = 3e9  # [s] how far ahead an orbit that leaves the Sun is searched
MAX_PATCHES = 16  # changes of body that a plan looks ahead
PLANNED_TURNS = 100  # of each orbit, in which a plan looks for a change


def next_patch(system: System, conic: Conic, start: float, end: float) -> Conic | None:
    """The orbit after the first change of body between two times; its epoch is the change."""
    when, owner = start + _time_to_leave(system, conic, start), system.parents[conic.body]
    for moon in system.moons[conic.body]:
        entry = _entry(system, conic, moon, start, min(when, end))
        if entry < when:
            when, owner = entry, moon
    if owner is None or when > end or when == math.inf:
        return None
    position, velocity = conic.state_at(when)
    r, v = system.offset(conic.body, owner, when)
    return system.conic(owner, add(position, r), add(velocity, v), when)


def predicted_patch(system: System, conic: Conic, ut: float) -> Conic | None:
    """The next patch as the map would show it: within one turn, and before any impact."""
    impact = conic.time_to_radius(system.bodies[conic.body].radius, ut, rising=False)
    return next_patch(system, conic, ut, ut + min(conic.period, impact, SOLAR_HORIZON))


def follow(system: System, conic: Conic, start: float, end: float) -> Conic:
    """The patch that holds at `end`, for what is on `conic` at `start`."""
    while start < end and (patch := next_patch(system, conic, start, end)) is not None:
        conic, start = patch, max(patch.epoch, start + SHORTEST_STEP)
    return conic


def foresee(system: System, conic: Conic, ut: float) -> Conic:
    """`follow` from the epoch, for planning: its work is bounded however far off `ut` is."""
    for _ in range(MAX_PATCHES):
        end = min(ut, conic.epoch + PLANNED_TURNS * conic.period)
        patch = next_patch(system, conic, conic.epoch, end)
        if patch is None:
            break
        conic = patch
    return conic


def lasts_for_ever(system: System, conic: Conic) -> bool:
    """Whether its shape alone shows that it has no next patch."""
    moons = system.moons[conic.body]
    return _stays_inside(system, conic) and all(_misses(system, conic, moon) for moon in moons)


def _stays_inside(system: System, conic: Conic) -> bool:
    reach = system.bodies[conic.body].sphere_of_influence
    return conic.closed and conic.apoapsis < reach - BOUNDARY


def _ring(system: System, moon: int) -> tuple[float, float]:
    """[m] the radii between which a moon's sphere stays."""
    orbit, reach = system.orbits[moon], system.bodies[moon].sphere_of_influence
    return orbit.periapsis - reach, orbit.apoapsis + reach


def _misses(system: System, conic: Conic, moon: int) -> bool:
    inner, outer = _ring(system, moon)
    return conic.periapsis >= outer or (conic.closed and conic.apoapsis <= inner)


def _time_to_leave(system: System, conic: Conic, ut: float) -> float:
    if _stays_inside(system, conic):
        return math.inf
    reach = system.bodies[conic.body].sphere_of_influence
    position, velocity = conic.state_at(ut)
    beyond = norm(position) - reach
    if beyond > (-BOUNDARY if dot(position, velocity) > 0.0 else BOUNDARY):
        return 0.0
    return conic.time_to_radius(reach, ut, rising=True)


def _entry(system: System, conic: Conic, moon: int, start: float, end: float) -> float:
    if _misses(system, conic, moon):
        return math.inf
    orbit, reach = system.orbits[moon], system.bodies[moon].sphere_of_influence
    inner, outer = _ring(system, moon)
    # These bounds hold among the moon's radii. Time spent elsewhere is skipped in closed form.
    lowest = max(inner, conic.periapsis)
    speed = conic.speed_at_radius(lowest) + orbit.speed_at_radius(orbit.periapsis)
    pull = conic.mu * (lowest**-2 + orbit.periapsis**-2)
    ut = start
    while ut <= end and ut < math.inf:
        position, velocity = conic.state_at(ut)
        radius = norm(position)
        if not inner - BOUNDARY < radius < outer + BOUNDARY:
            below = radius < inner
            ut += max(conic.time_to_radius(inner if below else outer, ut, below), SHORTEST_STEP)
            continue
        moon_position, moon_velocity = orbit.state_at(ut)
        apart = sub(position, moon_position)
        gap = norm(apart) - reach
        opening = dot(apart, sub(velocity, moon_velocity)) / max(gap + reach, BOUNDARY)
        if gap < (0.0 if opening < 0.0 else -BOUNDARY):
            return ut
        gap = max(gap, 0.0)
        safe = max(gap / speed, (opening + math.sqrt(opening**2 + 2.0 * pull * gap)) / pull)
        ut += max(min(safe, conic.time_to_radius(inner, ut, rising=False)), SHORTEST_STEP)
    return math.inf
