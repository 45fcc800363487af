"""How fast time may run on rails, and for how long."""

from __future__ import annotations

from flybridge.jit import compiled
from flybridge.ksp.physics import RAILS_WARP_RATES
from flybridge.maths.vec import norm
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.impact import impact_time
from flybridge.sim.space.patches import SHORTEST_STEP, next_patch
from flybridge.sim.space.planet import Planet
from flybridge.sim.space.system import System
from flybridge.sim.space.timing import AnyConic, state_at, time_to_radius

TOP_RAILS_FACTOR = len(RAILS_WARP_RATES) - 1


@compiled
def highest_rails_factor(planet: Planet, altitude: float) -> int:
    """For a vessel in flight with its throttle closed. At rest on the ground, all are allowed."""
    factor = TOP_RAILS_FACTOR
    while factor > 0 and altitude < planet.warp_altitudes[factor]:
        factor -= 1
    return factor


@compiled
def step_above(planet: Planet, conic: AnyConic, ut: float, dt: float, factor: int) -> float:
    """`dt`, cut short at the factor's lowest altitude or at the ground."""
    floor = planet.figures.radius + float(planet.warp_altitudes[factor])
    if conic.periapsis < floor <= norm(state_at(conic, ut)[0]):
        dt = min(dt, time_to_radius(conic, floor, ut, False) + SHORTEST_STEP)
    return min(dt, impact_time(planet, conic, ut, ut + dt) - ut + SHORTEST_STEP)


def rails_step(system: System, conic: Conic, ut: float, dt: float, factor: int) -> float:
    """`step_above`, cut short at a change of body too."""
    dt = step_above(system.planets[conic.body], conic, ut, dt, factor)
    patch = next_patch(system, conic, ut, ut + dt)
    return dt if patch is None else min(dt, patch.epoch - ut + SHORTEST_STEP)
