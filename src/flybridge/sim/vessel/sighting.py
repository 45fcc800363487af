"""Where a vessel's target is, and what is left of its next burn, from step to step."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.sights import Sighter, Sights
from flybridge.host.state import point_velocity_world, point_world
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.ksp.bodies import stock_body
from flybridge.maths.vec import add, sub
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.conic import conic_through
from flybridge.sim.space.heavens import Heavens, gravity_at, offset_between
from flybridge.sim.space.nodes import PlannedNode, left_to_burn
from flybridge.sim.space.patches import foreseen
from flybridge.sim.space.timing import state_at

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel

NONE = -1
# A target is a body's index, or else a ship with the index of a part or with NONE for the whole.
Target = tuple[int, Ship, int]


def target_of(vessel: SimVessel) -> Target | None:
    """None if it has none, or if that is gone."""
    target, world = vessel.target, vessel.world
    if target is None:
        return None
    if isinstance(target.key, str):
        return stock_body(target.key).index, vessel.ship, NONE
    if target.kind == "part":
        part = world.parts.get(target.key)
        return None if part is None else (NONE, part.vessel.ship, part.index)
    other = world.by_id.get(target.key)
    return None if other is None else (NONE, other.ship, NONE)


@compiled
def target_motion(
    heavens: Heavens, own: Ship, ut: float, body: int, other: Ship, part: int
) -> tuple[Vec3, Vec3, Vec3]:
    """Its position and velocity relative to `own`, and the pull of the body that it orbits."""
    position = velocity = gravity = ZERO
    if body == NONE:
        state, figures = other.blocks.state, other.planet.figures
        point = state.com_body if part == NONE else other.part_masses[part].origin_body
        position, velocity = point_world(state, point), point_velocity_world(state, point)
        body, gravity = figures.index, gravity_at(figures.mu, position)
    elif heavens.parents[body] != NONE:
        from_parent, _ = offset_between(heavens, body, heavens.parents[body], ut)
        gravity = gravity_at(heavens.orbits[body].mu, from_parent)
    offset, drift = offset_between(heavens, body, own.planet.figures.index, ut)
    state = own.blocks.state
    return (
        add(offset, sub(position, state.position_world)),
        add(drift, sub(velocity, state.velocity_world)),
        gravity,
    )


class Sighted(Record):
    target_gravity_world: Vec3  # [m/s²]
    node_ut: float  # [s]
    planned_velocity: Vec3  # [m/s] after the node's burn


class Sighting(Bundle):
    sights: Sights
    sighted: Sighted
    heavens: Heavens


@kernel
def sight_target(sighting: Sighting, own: Ship, body: int, other: Ship, part: int) -> None:
    motion = target_motion(sighting.heavens, own, own.blocks.state.ut, body, other, part)
    sights, sighting.sighted.target_gravity_world = sighting.sights, motion[2]
    sights.has_target, sights.target_position_world = True, motion[0]
    sights.target_velocity_world = motion[1]


@kernel
def sight_maneuver(sighting: Sighting, own: Ship) -> None:
    state, sighted, mu = own.blocks.state, sighting.sighted, own.planet.figures.mu
    present = conic_through(mu, state.position_world, state.velocity_world, state.ut)
    velocity = state_at(present, sighted.node_ut)[1]
    sighting.sights.maneuver_world = left_to_burn(sighted.planned_velocity, velocity, ZERO)


@kernel
def sight_far_maneuver(sighting: Sighting, own: Ship, node_body: int) -> None:
    """For a node about another body. It is apart since the search takes long to compile."""
    state, sighted, figures = own.blocks.state, sighting.sighted, own.planet.figures
    present = conic_through(figures.mu, state.position_world, state.velocity_world, state.ut)
    body, present = foreseen(sighting.heavens, figures.index, present, sighted.node_ut)
    _, drift = offset_between(sighting.heavens, body, node_body, sighted.node_ut)
    velocity = state_at(present, sighted.node_ut)[1]
    sighting.sights.maneuver_world = left_to_burn(sighted.planned_velocity, velocity, drift)


class SimSighter(Sighter):
    _vessel: SimVessel

    def __init__(self, vessel: SimVessel, sights: Sights | None = None) -> None:
        super().__init__(vessel, Sights.new() if sights is None else sights)
        self.sighting = Sighting(
            sights=self.sights,
            sighted=Sighted.new(),
            heavens=vessel.world.system.heavens,
        )
        self._action = lru_cache(2)(Action)
        self._node: PlannedNode | None = None

    def of_maneuver(self) -> tuple[Action, ...]:
        vessel, sighted = self._vessel, self.sighting.sighted
        if (node := next(iter(vessel.plan.nodes.values()), None)) is None:
            self._ask_maneuver()
            return ()
        if node is not self._node:
            self._node, sighted.node_ut = node, node.maneuver.ut
            sighted.planned_velocity = node.after.velocity
        if node.after.body != vessel.body_index:
            return (self._action(sight_far_maneuver, self.sighting, vessel.ship, node.after.body),)
        return (self._action(sight_maneuver, self.sighting, vessel.ship),)

    def of_target(self) -> tuple[Action, ...]:
        if (target := target_of(self._vessel)) is None:
            self._ask_target()
            return ()
        target[1].motion.followed = True
        return (self._action(sight_target, self.sighting, self._vessel.ship, *target),)
