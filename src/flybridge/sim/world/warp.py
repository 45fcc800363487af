"""Time warp: longer steps in physics, or vessels carried along their conics."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from flybridge.core.geometry import ZERO
from flybridge.ksp.physics import PHYSICS_WARP_RATES, RAILS_WARP_RATES, TIME_STEP
from flybridge.maths.vec import norm
from flybridge.sim.physics.picking import carry_clear
from flybridge.sim.space.impact import impact_time
from flybridge.sim.space.patches import follow, next_patch
from flybridge.sim.space.warp import (
    TOP_RAILS_FACTOR,
    highest_rails_factor,
    lowest_warp_altitude,
    rails_step,
)
from flybridge.sim.world.ranges import apply_ranges, enter_sphere, strike, sweep_rails

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel
    from flybridge.sim.world.world import World

AT_REST = 0.3  # [m/s] over the ground: faster than this, a landed vessel cannot go on rails
# [m/s²] of thrust that keeps a vessel off rails once its throttle is closed. It is our choice.
UNDER_ACCELERATION = 1.0
ARRIVED = 1e-6  # [s]
LOOK_AHEAD = 64  # [steps] at least, for which a conic is searched at once
SEARCH_ERROR = 1.0  # [s] more than a search from another start could find otherwise


class Warp:
    """Factors count from 0, which is no warp. A change takes effect when the next step opens."""

    __slots__ = ("_physics", "_rails", "_rate_limits", "_world", "engaged", "rate", "target_ut")

    def __init__(self, world: World) -> None:
        self._world = world
        self._rails = self._physics = 0
        self._rate_limits = (math.inf, math.inf)
        self.target_ut: float | None = None
        self.rate = 1.0  # of the step that is open
        self.engaged = False  # there is something to do at each step

    @property
    def rails_factor(self) -> int:
        return self._rails

    @rails_factor.setter
    def rails_factor(self, factor: int) -> None:
        self._request(max(0, min(factor, self.maximum_rails_factor)), 0)

    @property
    def physics_factor(self) -> int:
        return self._physics

    @physics_factor.setter
    def physics_factor(self, factor: int) -> None:
        self._request(0, max(0, min(factor, len(PHYSICS_WARP_RATES) - 1)))

    @property
    def maximum_rails_factor(self) -> int:
        world, vessel = self._world, self._world.active
        if vessel is None:
            return TOP_RAILS_FACTOR
        state, motion, engines = vessel.records.state, vessel.records.motion, vessel.blocks.engines
        if not vessel.packed:
            usable = (engines["ignited"] & ~engines["flameout"]).any()
            pushed = engines["thrust"].sum() > UNDER_ACCELERATION * state.mass
            if pushed or (usable and vessel.records.pilot.throttle > 0.0):
                return 0
        if motion.landed or motion.splashed:
            return TOP_RAILS_FACTOR if norm(state.surface_velocity_world) < AT_REST else 0
        altitude = norm(state.position_world) - vessel.body.radius
        return highest_rails_factor(world.system, vessel.body_index, altitude)

    def reconsider(self) -> None:
        """Have the next step opened in full, since something has changed that it may depend on."""
        self._world.upkeep.steady_until = -math.inf

    def to(
        self, ut: float, max_rails_rate: float = math.inf, max_physics_rate: float = 2.0
    ) -> None:
        """Run as fast as is allowed until `ut`, and then at the normal rate."""
        self._rate_limits = (max_rails_rate, max_physics_rate)
        self.target_ut = ut if ut > self._world.ut else None
        self.engaged = True
        self._world.outdate_actions()
        self.reconsider()
        if self.target_ut is None:
            self._rails = self._physics = 0

    def stop(self) -> None:
        """Back to the normal rate at once."""
        self._request(0, 0)
        self.open()

    def open(self) -> None:
        """Fix the length of the step that opens."""
        world, step = self._world, self._world.step
        left = math.inf if self.target_ut is None else self.target_ut - world.ut
        if self.target_ut is not None:
            self._choose(left)
        elif self._rails:
            self._rails = min(self._rails, self.maximum_rails_factor)
        rate = float(RAILS_WARP_RATES[self._rails] * PHYSICS_WARP_RATES[self._physics])
        if rate != self.rate:
            self.rate = rate
            world.post("warp.rate", world.active, value=rate)
        if step.on_rails != bool(self._rails):
            step.on_rails = bool(self._rails)
            world.outdate_actions()
            for vessel in world.vessels:
                vessel.rails = None
            apply_ranges(world)
        step.dt = self._rails_dt(min(rate * TIME_STEP, left)) if self._rails else rate * TIME_STEP
        self.engaged = rate != 1.0 or self.target_ut is not None
        if not self.engaged:
            world.outdate_actions()
        whole = self._rails and step.dt == rate * TIME_STEP
        world.upkeep.steady_until = self._steady_until() if whole else -math.inf

    def carry(self, start: float, end: float) -> None:
        """Move what flies along its conics, during rails warp."""
        world = self._world
        if (fleet := world.build_fleet()) is not None:
            for vessel in world.picked(fleet, carry_clear(fleet, end)):
                _carry(vessel, start, end)
        sweep_rails(world)

    def _request(self, rails: int, physics: int) -> None:
        self._rails, self._physics, self.target_ut = rails, physics, None
        self.engaged = True
        self._world.outdate_actions()
        self.reconsider()

    def _choose(self, left: float) -> None:
        """The factors for a warp that has `left` [s] to go."""
        rails_limit, physics_limit = self._rate_limits
        self._rails = self._physics = 0
        if left < ARRIVED:
            self.target_ut = None
            return
        allowed = RAILS_WARP_RATES[: self.maximum_rails_factor + 1]
        self._rails = max(0, sum(rate <= rails_limit for rate in allowed) - 1)
        if not self._rails:
            limit = min(physics_limit, left / TIME_STEP)
            self._physics = max(0, sum(rate <= limit for rate in PHYSICS_WARP_RATES) - 1)

    def _steady_until(self) -> float:
        """The UT before which nothing can cut a step on rails short, or change its factor."""
        world, vessel = self._world, self._world.active
        if vessel is None:
            return -math.inf
        world.upkeep.active, motion = world.vessels.index(vessel), vessel.records.motion
        end = math.inf if self.target_ut is None else self.target_ut - SEARCH_ERROR
        if motion.pinned:  # at rest from its first step on rails
            return end if vessel.records.state.surface_velocity_world == ZERO else -math.inf
        if (conic := vessel.rails) is None:
            return -math.inf
        # It may fall below the limit of its factor, or rise above that of the next.
        for factor in range(self._rails, min(self._rails + 1, TOP_RAILS_FACTOR) + 1):
            limit = vessel.body.radius + lowest_warp_altitude(world.system, conic.body, factor)
            before = world.ut - SEARCH_ERROR
            crossing = before + conic.time_to_radius(limit, before, rising=factor > self._rails)
            end = min(end, crossing - SEARCH_ERROR)
        return min(end, motion.rails_clear_until)

    def _rails_dt(self, dt: float) -> float:
        world, vessel = self._world, self._world.active
        if vessel is None or vessel.records.motion.pinned:
            return dt
        return rails_step(world.system, vessel.rails or vessel.conic(), world.ut, dt, self._rails)


def _carry(vessel: SimVessel, start: float, end: float) -> None:
    """Through a step in which it may change its body, or meet the air or the ground."""
    state, system = vessel.records.state, vessel.world.system
    conic = vessel.rails or system.conic(
        vessel.body_index, state.position_world, state.velocity_world, start
    )
    impact = impact_time(system, conic, start, end)
    after = follow(system, conic, start, min(end, impact))
    if after is not conic:
        after = follow(system, after, after.epoch, end)
        impact = impact_time(system, after, after.epoch, end)
    vessel.rails = after
    enter_sphere(vessel, after.body, *after.state_at(min(end, impact)))
    if impact <= end:
        strike(vessel, impact)
        return
    # Looking as far ahead as it has come makes the searches few, and wastes half of one at most.
    horizon = end + max(LOOK_AHEAD * (end - start), end - after.epoch)
    if (patch := next_patch(system, after, end, horizon)) is not None:
        horizon = patch.epoch
    air = vessel.ship.planet.figures.atmosphere_depth
    top = vessel.body.radius + max(air, system.terrains[after.body].highest) + 1.0
    low = norm(state.position_world) < top + 1.0
    descent = 0.0 if low else after.time_to_radius(top, end, rising=False)
    motion = vessel.records.motion
    motion.rails_clear_until = min(horizon, end + descent) - SEARCH_ERROR
    motion.rails_epoch = after.epoch
    motion.rails_position, motion.rails_velocity = after.position, after.velocity
