"""Time warp: longer steps in physics, or vessels carried along their conics."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from flybridge.ksp.physics import PHYSICS_WARP_RATES, TIME_STEP
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.sensing import fill_in
from flybridge.sim.physics.warping import ARRIVED, Pace, factors_for, most_rails_factor, rate_of
from flybridge.sim.space.impact import impact_time
from flybridge.sim.space.patches import follow, lasts_for_ever, next_patch
from flybridge.sim.space.warp import TOP_RAILS_FACTOR, rails_step
from flybridge.sim.world.ranges import apply_ranges, enter_sphere, strike, sweep_rails

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel
    from flybridge.sim.world.world import World

LOOK_AHEAD = 64  # [steps] at least, for which a conic is searched at once
SEARCH_ERROR = 1.0  # [s] more than a search from another start could find otherwise


class Warp:
    """Factors count from 0, which is no warp. A change takes effect when the next step opens."""

    __slots__ = ("_world", "engaged", "pace")

    def __init__(self, world: World) -> None:
        self._world, self.pace = world, Pace.new()
        self.engaged = False  # the pace may change as a step opens

    @property
    def rate(self) -> float:
        """Of the step that is open."""
        return self.pace.rate

    @property
    def target_ut(self) -> float | None:
        return None if self.pace.target_ut == math.inf else self.pace.target_ut

    @target_ut.setter
    def target_ut(self, ut: float | None) -> None:
        self.pace.target_ut = math.inf if ut is None else ut

    @property
    def rails_factor(self) -> int:
        return self.pace.rails

    @rails_factor.setter
    def rails_factor(self, factor: int) -> None:
        self._request(max(0, min(factor, self.maximum_rails_factor)), 0)

    @property
    def physics_factor(self) -> int:
        return self.pace.physics

    @physics_factor.setter
    def physics_factor(self, factor: int) -> None:
        self._request(0, max(0, min(factor, len(PHYSICS_WARP_RATES) - 1)))

    @property
    def maximum_rails_factor(self) -> int:
        vessel = self._world.active
        return TOP_RAILS_FACTOR if vessel is None else most_rails_factor(vessel.ship)

    def to(
        self, ut: float, max_rails_rate: float = math.inf, max_physics_rate: float = 2.0
    ) -> None:
        """Run as fast as is allowed until `ut`, and then at the normal rate."""
        pace = self.pace
        pace.rails_limit, pace.physics_limit = max_rails_rate, max_physics_rate
        if ut > self._world.ut:
            self._request(pace.rails, pace.physics, ut)
        else:
            self._request(0, 0)

    def stop(self) -> None:
        """Back to the normal rate at once."""
        self._request(0, 0)
        self.open()

    def open(self) -> None:
        """Fix the length of the step that opens."""
        world, step, pace = self._world, self._world.step, self.pace
        left = pace.target_ut - world.ut
        pace.rails, pace.physics = factors_for(pace, left, self.maximum_rails_factor)
        if left < ARRIVED:
            self.target_ut = None
        if (rate := rate_of(pace)) != pace.rate:
            pace.rate = rate
            world.post("warp.rate", world.active, value=rate)
        if step.on_rails != bool(pace.rails):
            step.on_rails = bool(pace.rails)
            world.outdate_actions()
            for vessel in world.vessels:
                vessel.rails = None
            apply_ranges(world)
        step.dt = self._rails_dt(min(rate * TIME_STEP, left)) if pace.rails else rate * TIME_STEP
        self.engaged = rate != 1.0 or self.target_ut is not None
        if not self.engaged:
            world.outdate_actions()

    def carry(self, fleet: Fleet, count: int) -> None:
        """The rest of a step on rails, for the vessels that `coast` has picked."""
        world, start = self._world, self._world.ut
        if world.step.sketchy:
            fill_in(fleet)
        end = world.step.ut = start + world.step.dt
        for vessel in world.picked(fleet, count):
            _carry(vessel, start, end)
        sweep_rails(world)

    def _request(self, rails: int, physics: int, ut: float | None = None) -> None:
        self.pace.rails, self.pace.physics, self.target_ut = rails, physics, ut
        if not self.engaged:
            self.engaged = True
            self._world.outdate_actions()

    def _rails_dt(self, dt: float) -> float:
        world, vessel = self._world, self._world.active
        if vessel is None or vessel.records.motion.pinned:
            return dt
        conic = vessel.rails or vessel.conic()
        return rails_step(world.system, conic, world.ut, dt, self.pace.rails)


def _carry(vessel: SimVessel, start: float, end: float) -> None:
    """Through a step in which it may change its body, or meet the air or the ground."""
    state, system = vessel.records.state, vessel.world.system
    conic = vessel.rails or system.conic(
        vessel.body_index, state.position_world, state.velocity_world, start
    )
    impact = impact_time(system.planets[conic.body], conic, start, end)
    after = follow(system, conic, start, min(end, impact))
    if after is not conic:
        after = follow(system, after, after.epoch, end)
        impact = impact_time(system.planets[after.body], after, after.epoch, end)
    vessel.rails = after
    enter_sphere(vessel, after.body, *after.state_at(min(end, impact)))
    if impact <= end:
        strike(vessel, impact)
        return
    # Looking as far ahead as it has come makes the searches few, and wastes half of one at most.
    horizon = end + max(LOOK_AHEAD * (end - start), end - after.epoch)
    if lasts_for_ever(system, after):
        horizon = math.inf
    elif (patch := next_patch(system, after, end, horizon)) is not None:
        horizon = patch.epoch
    vessel.records.motion.rails_clear_until = horizon - SEARCH_ERROR
    after.write_to(vessel.records.rails)
