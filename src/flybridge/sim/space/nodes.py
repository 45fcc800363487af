"""A vessel's manoeuvre nodes.

Planning fixes the orbit that each burn should end on. What is left of the first burn is the
difference, at the node's time, between that orbit's velocity and the present orbit's. So it
shrinks as the vessel burns, and turns to make up for any error.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from flybridge.core.geometry import Quat, Vec3
from flybridge.jit import compiled
from flybridge.maths.vec import add, cross, quat_from_axes, rotate, sub, unit
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.patches import foresee
from flybridge.sim.space.system import System


@dataclass(frozen=True, slots=True)
class Maneuver:
    ut: float  # [s]
    prograde: float  # [m/s]
    normal: float  # [m/s]
    radial: float  # [m/s] outward


@dataclass(frozen=True, slots=True)
class PlannedNode:
    maneuver: Maneuver
    before: Conic  # with the node's time as its epoch
    after: Conic  # likewise

    @property
    def burn_world(self) -> Vec3:
        return sub(self.after.velocity, self.before.velocity)


@dataclass(slots=True)
class FlightPlan:
    """Methods take the vessel's present orbit, whose epoch must be the present."""

    nodes: dict[int, PlannedNode] = field(default_factory=dict)  # by id, in order of time

    def set(self, system: System, present: Conic, node_id: int, maneuver: Maneuver) -> None:
        """Add a node or change one, and plan them all afresh."""
        maneuvers = {key: node.maneuver for key, node in self.nodes.items()}
        self._plan(system, present, maneuvers | {node_id: maneuver})

    def remove(self, system: System, present: Conic, node_id: int) -> None:
        maneuvers = {key: node.maneuver for key, node in self.nodes.items() if key != node_id}
        self._plan(system, present, maneuvers)

    def remaining_world(self, system: System, present: Conic, node_id: int) -> Vec3:
        """[m/s] still to be burnt at that node."""
        node = self.nodes[node_id]
        if node_id != next(iter(self.nodes)):
            return node.burn_world
        ut, body = node.maneuver.ut, node.after.body
        if present.body != body:
            present = foresee(system, present, ut)
        drift = system.offset(present.body, body, ut)[1]
        return left_to_burn(node.after.velocity, present.state_at(ut)[1], drift)

    def next_burn_world(self, system: System, present: Conic) -> Vec3 | None:
        """What is left of the first node's burn, if there is a node."""
        return self.remaining_world(system, present, next(iter(self.nodes))) if self.nodes else None

    def _plan(self, system: System, orbit: Conic, maneuvers: dict[int, Maneuver]) -> None:
        nodes = {}
        for key, maneuver in sorted(maneuvers.items(), key=lambda item: item[1].ut):
            orbit = foresee(system, orbit, maneuver.ut)
            position, velocity = orbit.state_at(maneuver.ut)
            before = system.conic(orbit.body, position, velocity, maneuver.ut)
            burn = (-maneuver.radial, maneuver.prograde, maneuver.normal)
            velocity = add(velocity, rotate(world_from_orbital(before), burn))
            orbit = system.conic(orbit.body, position, velocity, maneuver.ut)
            nodes[key] = PlannedNode(maneuver, before, orbit)
        self.nodes = nodes


@compiled
def left_to_burn(planned: Vec3, foreseen: Vec3, body_velocity: Vec3) -> Vec3:
    """`foreseen` is relative to a body that has that velocity in the frame of `planned`."""
    return sub(planned, add(foreseen, body_velocity))


def world_from_orbital(conic: Conic) -> Quat:
    """Anti-radial, prograde and normal at the orbit's epoch."""
    normal = conic.normal
    prograde = unit(conic.velocity) if any(conic.velocity) else unit(cross(conic.position, normal))
    return quat_from_axes(cross(prograde, normal), prograde, normal)
