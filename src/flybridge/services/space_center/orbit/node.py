"""Node, with the orbit that follows it and its two frames."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from flybridge.core.errors import ArgumentRangeError
from flybridge.core.geometry import Y_AXIS, ZERO, Quat, Vec3
from flybridge.host.port import HostVessel
from flybridge.jit.actions import Action
from flybridge.maths.vec import compose, norm, quat_between, unrotate
from flybridge.rpc.declare import internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.shared.following import FrameFollower
from flybridge.services.space_center.checks import finite
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.flight.motion import MovingFrame
from flybridge.services.space_center.orbit.orbit import Orbit
from flybridge.services.space_center.vessel.base import VesselView
from flybridge.services.space_center.vessel.frames import OrbitalFrame
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.nodes import Maneuver, PlannedNode, world_from_orbital

if TYPE_CHECKING:
    from flybridge.services.space_center.vessel.vessel import Vessel

MAX_NODES = 100  # on one vessel
FURTHEST_NODE = 1e9  # [s] ahead: over a century of Kerbin's


@remote_class("SpaceCenter")
@dataclass(frozen=True)
class Node(VesselView):
    """A planned burn. Speeds are in m/s."""

    node_id: int
    load_epoch: int  # as in kRPC, the object does not outlast a load, though the node does

    @property
    @internal
    def planned(self) -> PlannedNode:
        if self.load_epoch != self.game.sim.load_epoch:
            raise DestroyedError("The node is from before a load. Take it from control.nodes anew.")
        node = self.vessel.plan.nodes.get(self.node_id)
        if node is None:
            raise DestroyedError("The manoeuvre node has been removed.")
        return node

    @internal
    def plan(self, maneuver: Maneuver) -> None:
        finite(ut=maneuver.ut, delta_v=(maneuver.prograde, maneuver.normal, maneuver.radial))
        game, vessel = self.game, self.vessel
        if maneuver.ut > game.sim.ut + FURTHEST_NODE:
            raise ArgumentRangeError(f"A node can be at most {FURTHEST_NODE:g} s ahead.")
        if len(vessel.plan.nodes.keys() | {self.node_id}) > MAX_NODES:
            raise ArgumentRangeError(f"A vessel can have {MAX_NODES} nodes. Remove some first.")
        vessel.plan.set(game.system, game.conic(vessel), self.node_id, maneuver)

    def _change(self, **values: float) -> None:
        self.plan(replace(self.planned.maneuver, **values))

    @property
    def prograde(self) -> float:
        """The part of the burn along the motion."""
        return self.planned.maneuver.prograde

    @prograde.setter
    def prograde(self, value: float) -> None:
        self._change(prograde=value)

    @property
    def normal(self) -> float:
        """The part along the orbit's normal."""
        return self.planned.maneuver.normal

    @normal.setter
    def normal(self, value: float) -> None:
        self._change(normal=value)

    @property
    def radial(self) -> float:
        """The part that is outward, in the orbit's plane."""
        return self.planned.maneuver.radial

    @radial.setter
    def radial(self, value: float) -> None:
        self._change(radial=value)

    @property
    def delta_v(self) -> float:
        """The size of the whole burn. Setting it keeps the direction; prograde if there is none."""
        return norm((self.prograde, self.normal, self.radial))

    @delta_v.setter
    def delta_v(self, value: float) -> None:
        if not self.delta_v:
            self._change(prograde=value)
            return
        k = value / self.delta_v
        self._change(prograde=k * self.prograde, normal=k * self.normal, radial=k * self.radial)

    @property
    def remaining_delta_v(self) -> float:
        """What is left of the burn."""
        return norm(self._remaining_world())

    @property
    def ut(self) -> float:
        """When it is due."""
        return self.planned.maneuver.ut

    @ut.setter
    def ut(self, value: float) -> None:
        self._change(ut=value)

    @property
    def time_to(self) -> float:
        """In s; negative once it is past."""
        return self.ut - self.game.sim.ut

    @property
    def orbit(self) -> Orbit:
        """The orbit after the burn."""
        return NodeOrbit(self.game, self)

    @property
    def reference_frame(self) -> ReferenceFrame:
        """At the node, with y along the burn as it was planned."""
        return NodeFrame(self.game, self, along_burn=True)

    @property
    def orbital_reference_frame(self) -> ReferenceFrame:
        """At the node, with the anti-radial, prograde and normal of the orbit before it."""
        return NodeFrame(self.game, self, along_burn=False)

    def burn_vector(self, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """The whole burn. The default frame is the vessel's orbital frame."""
        return self._in(reference_frame, self.planned.burn_world)

    def remaining_burn_vector(self, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """What is left of it. The default frame is the vessel's orbital frame."""
        return self._in(reference_frame, self._remaining_world())

    def position(self, reference_frame: ReferenceFrame) -> Vec3:
        """Where it is, in m."""
        before = self.planned.before
        return reference_frame.motion(before.body).position(before.position)

    def direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of the burn as it was planned."""
        return self._in(reference_frame, self.reference_frame.locate()[1].direction_world(Y_AXIS))

    def rotation(self, reference_frame: ReferenceFrame) -> Quat:
        """Of the node's own frame, as (x, y, z, w)."""
        return reference_frame.locate()[1].rotation(self.reference_frame.world_from_frame())

    def remove(self) -> None:
        """Take it out of the plan. It cannot be used again."""
        _ = self.planned
        self.vessel.plan.remove(self.game.system, self.game.conic(self.vessel), self.node_id)

    def _remaining_world(self) -> Vec3:
        _, vessel = self.planned, self.vessel
        return vessel.plan.remaining_world(self.game.system, self.game.conic(vessel), self.node_id)

    def _in(self, frame: ReferenceFrame | None, vector_world: Vec3) -> Vec3:
        frame = frame or OrbitalFrame(self.game, self.pid)
        return unrotate(frame.world_from_frame(), vector_world)


@dataclass(frozen=True)
class NodeOrbit(Orbit):
    node: Node

    @property
    def conic(self) -> Conic:
        return self.node.planned.after

    @property
    def owner(self) -> Vessel:
        return self.game.handle(self.node.vessel)


@dataclass(frozen=True)
class NodeFrame(ReferenceFrame):
    node: Node
    along_burn: bool

    @cached_property
    def _last(self) -> list[tuple[PlannedNode, MovingFrame]]:
        """It stands still until the node is planned anew."""
        return []

    def locate(self) -> tuple[int, MovingFrame]:
        planned, last = self.node.planned, self._last
        before, burn = planned.before, planned.maneuver
        if not last or last[0][0] is not planned:
            rotation = world_from_orbital(before)
            if self.along_burn:
                turn = quat_between(Y_AXIS, (-burn.radial, burn.prograde, burn.normal))
                rotation = compose(rotation, turn)
            last[:] = [(planned, MovingFrame(before.position, before.velocity, rotation, ZERO))]
        return before.body, last[0][1]

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        centre, motion = self.locate()
        return follower.hold(motion.world_from_frame, ZERO, motion.origin_world, centre)
