"""Orbit: its place in frames and beside other orbits, and the orbits that no object owns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flybridge.core.errors import ArgumentError, ArgumentRangeError, InvalidOperationError
from flybridge.core.geometry import IDENTITY, X_AXIS, Y_AXIS, ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import angle_between, cross, norm
from flybridge.rpc.declare import internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.shared.following import FollowedAxes, FrameFollower, write_axes
from flybridge.services.shared.handles import OrbitHandle
from flybridge.services.space_center.checks import finite, orbit_elements
from flybridge.services.space_center.flight.frames import Claims, ReferenceFrame
from flybridge.services.space_center.flight.motion import MovingFrame, path_axes, path_rate
from flybridge.services.space_center.orbit.approach import ClosestApproach
from flybridge.services.space_center.orbit.elements import OrbitElements
from flybridge.sim.space.conic import Conic, conic_through
from flybridge.sim.space.heavens import Heavens, gravity_at
from flybridge.sim.space.patches import MAX_PATCHES, predicted, predicted_patch
from flybridge.sim.space.timing import ConicRow, as_tuple, state_at
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.services.space_center.bodies.body import CelestialBody
    from flybridge.services.space_center.vessel.vessel import Vessel

MAX_APPROACHES = 100


@remote_class("SpaceCenter")
class Orbit(OrbitElements, OrbitHandle):
    """A Kepler orbit about one body. Angles are in radians.

    A position at another time is relative to where that body is now, in the frame as it is now.
    """

    @property
    @internal
    def owner(self) -> Vessel | CelestialBody | None:
        return None

    @property
    @internal
    def patch_number(self) -> int:
        return 0

    @property
    @internal
    def flown_by(self) -> SimVessel | None:
        """The vessel whose flight changes this orbit from step to step."""
        return None

    @internal
    def next_conic(self) -> Conic | None:
        if self.patch_number >= MAX_PATCHES:  # so that a loop over `next_orbit` ends
            return None
        return predicted_patch(self.game.system, self.conic, self.now)

    @property
    def body(self) -> CelestialBody:
        """The body that it goes round."""
        return self.game.bodies[self.conic.body]

    @property
    def next_orbit(self) -> Orbit | None:
        """The orbit after the next change of sphere of influence, if one comes within a turn."""
        return None if self.next_conic() is None else NextOrbit(self.game, self)

    @property
    def time_to_soi_change(self) -> float:
        """In s; NaN if there is no next orbit."""
        patch = self.next_conic()
        return math.nan if patch is None else patch.epoch - self.game.sim.ut

    @property
    def reference_frame(self) -> ReferenceFrame:
        """Moves along the orbit, with the axes of the body's non-rotating frame."""
        return OrbitFrame(self.game, self, turning=False)

    @property
    def orbital_reference_frame(self) -> ReferenceFrame:
        """Moves along the orbit, with anti-radial, prograde and normal as axes."""
        return OrbitFrame(self.game, self, turning=True)

    def position(self, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """The present position. The default frame, here and below, is the non-rotating one."""
        return self.position_at(self.now, reference_frame)

    def velocity(self, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """The present velocity, in m/s."""
        return self.velocity_at(self.now, reference_frame)

    def position_at(self, ut: float, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """The position at that time, in m."""
        return self._motion(reference_frame).position(self.state_at(ut)[0])

    def velocity_at(self, ut: float, reference_frame: ReferenceFrame | None = None) -> Vec3:
        """The velocity at that time, in m/s."""
        return self._motion(reference_frame).velocity(*self.state_at(ut))

    def position_at_true_anomaly(
        self, true_anomaly: float, reference_frame: ReferenceFrame | None = None
    ) -> Vec3:
        """The position there, in m."""
        return self.position_at(self._passage(true_anomaly), reference_frame)

    def velocity_at_true_anomaly(
        self, true_anomaly: float, reference_frame: ReferenceFrame | None = None
    ) -> Vec3:
        """The velocity there, in m/s."""
        return self.velocity_at(self._passage(true_anomaly), reference_frame)

    def relative_inclination(self, target: Orbit) -> float:
        """The angle between the two planes, from 0 to π."""
        return angle_between(self.conic.normal, target.conic.normal)

    def true_anomaly_at_an(self, target: Orbit) -> float:
        """Where it rises through the target's plane, from -π to π."""
        return self.conic.true_anomaly_toward(cross(self.conic.normal, target.conic.normal))

    def true_anomaly_at_dn(self, target: Orbit) -> float:
        """Where it sinks through the target's plane, from -π to π."""
        return math.remainder(self.true_anomaly_at_an(target) + math.pi, math.tau)

    def next_closest_approach(self, target: Orbit) -> ClosestApproach:
        """Where the two come closest during the coming turn of this orbit."""
        return ClosestApproach(self, target, 0)

    def closest_approaches(self, target: Orbit, orbits: int) -> list[ClosestApproach]:
        """The closest approach during each of the coming `orbits` turns."""
        if not 0 <= orbits <= MAX_APPROACHES:
            raise ArgumentRangeError(f"orbits must be from 0 to {MAX_APPROACHES}, not {orbits}.")
        return [ClosestApproach(self, target, turn) for turn in range(orbits)]

    def time_of_closest_approach(self, target: Orbit) -> float:
        """The UT of the next closest approach. Dropped by kRPC 0.7."""
        return self.next_closest_approach(target).ut

    def distance_at_closest_approach(self, target: Orbit) -> float:
        """Its distance in m. Dropped by kRPC 0.7."""
        return self.next_closest_approach(target).distance

    def list_closest_approaches(self, target: Orbit, orbits: int) -> list[list[float]]:
        """Two lists: the UTs of the closest approaches, and their distances. Dropped by 0.7."""
        approaches = self.closest_approaches(target, orbits)
        return [[each.ut for each in approaches], [each.distance for each in approaches]]

    def remove(self) -> None:
        """Give up an orbit that a client made. It cannot be used again."""
        raise InvalidOperationError("Only an orbit that a client made can be removed.")

    @staticmethod
    def reference_plane_normal(reference_frame: ReferenceFrame) -> Vec3:
        """North: the direction that inclinations are measured from."""
        return reference_frame.locate()[1].direction(Y_AXIS)

    @staticmethod
    def reference_plane_direction(reference_frame: ReferenceFrame) -> Vec3:
        """The direction that the longitude of an ascending node is measured from."""
        return reference_frame.locate()[1].direction(X_AXIS)

    @staticmethod
    def create_from_orbital_elements(
        body: CelestialBody,
        semi_major_axis: float,
        eccentricity: float,
        inclination: float,
        longitude_of_ascending_node: float,
        argument_of_periapsis: float,
        mean_anomaly_at_epoch: float,
        epoch: float,
    ) -> Orbit:
        """A single conic, whose present is its epoch."""
        angles = inclination, longitude_of_ascending_node, argument_of_periapsis
        elements = orbit_elements(
            body.name, semi_major_axis, eccentricity, *angles, mean_anomaly_at_epoch, epoch
        )
        return MadeOrbit(body.game, body.game.system.conic_from(elements), Claims())

    @staticmethod
    def create_from_position_and_velocity(
        body: CelestialBody,
        position: Vec3,
        velocity: Vec3,
        ut: float,
        reference_frame: ReferenceFrame | None = None,
    ) -> Orbit:
        """The single conic through that state at `ut`, which is its present."""
        finite(position=position, velocity=velocity, ut=ut)
        motion = (reference_frame or body.non_rotating_reference_frame).motion(body.index)
        state = motion.position_world(position), motion.velocity_world_at(position, velocity)
        if norm(state[0]) < 1.0:
            raise ArgumentError("No orbit passes through the centre of its body.")
        return MadeOrbit(body.game, body.game.system.conic(body.index, *state, ut), Claims())

    def _motion(self, frame: ReferenceFrame | None) -> MovingFrame:
        return (frame or self.body.non_rotating_reference_frame).motion(self.conic.body)

    def _passage(self, true_anomaly: float) -> float:
        ut = self.ut_at_true_anomaly(true_anomaly)
        if math.isinf(ut):
            raise ArgumentRangeError(f"This orbit never reaches the true anomaly {true_anomaly}.")
        return ut


@dataclass(frozen=True)
class NextOrbit(Orbit):
    previous: Orbit

    @property
    def conic(self) -> Conic:
        patch = self.previous.next_conic()
        if patch is None:
            raise DestroyedError("The orbit before this one no longer leaves its body.")
        return patch

    @property
    def owner(self) -> Vessel | CelestialBody | None:
        return self.previous.owner

    @property
    def patch_number(self) -> int:
        return self.previous.patch_number + 1


@dataclass(frozen=True)
class MadeOrbit(Orbit):
    given: Conic
    claims: Claims

    @property
    def conic(self) -> Conic:
        self.claims.check("orbit")
        return self.given

    @property
    def now(self) -> float:
        return self.given.epoch

    def next_conic(self) -> None:
        return None

    def remove(self) -> None:
        self.claims.release("orbit")


@dataclass(frozen=True)
class OrbitFrame(ReferenceFrame):
    orbit: Orbit
    turning: bool

    def locate(self) -> tuple[int, MovingFrame]:
        conic = self.orbit.conic
        position, velocity = conic.state_at(self.game.sim.ut)
        axes = _orbit_axes(conic.mu, position, velocity, self.turning)
        return conic.body, MovingFrame(position, velocity, *axes)

    def follow(self, follower: FrameFollower, vessel: HostVessel) -> tuple[Action, ...]:
        first = self.orbit
        while isinstance(first, NextOrbit):
            first = first.previous
        flier = first.flown_by
        followed = follower.keep(_new_followed, self.game.system.heavens, self)
        if flier:
            flier.records.motion.followed, followed.patch.body = True, flier.body_index
        else:
            first.conic.write_to(followed.row)
            followed.patch.body = first.conic.body
        follow = follow_patch if self.orbit.patch_number else follow_orbit
        return follower.run(follow, followed, (flier or vessel).blocks, flier is not None)


class FollowedPatch(Record):
    body: int  # that the first goes round
    number: int
    turning: bool


class FollowedOrbit(Bundle):
    patch: FollowedPatch
    row: ConicRow  # of the first patch, unless it is flown
    heavens: Heavens


def _new_followed(heavens: Heavens, frame: OrbitFrame) -> FollowedOrbit:
    patch = FollowedPatch.new(number=frame.orbit.patch_number, turning=frame.turning)
    return FollowedOrbit(patch=patch, row=ConicRow.new(), heavens=heavens)


@compiled
def _orbit_axes(mu: float, position: Vec3, velocity: Vec3, turning: bool) -> tuple[Quat, Vec3]:
    if not turning:
        return IDENTITY, ZERO
    rate = path_rate(position, velocity, velocity, gravity_at(mu, position))
    return path_axes(position, velocity), rate


@compiled
def _write(
    followed: FollowedAxes, orbit: FollowedOrbit, body: int, position: Vec3, velocity: Vec3
) -> None:
    mu, followed.axes.centre = float(orbit.heavens.mus[body]), body
    write_axes(followed.axes, position, *_orbit_axes(mu, position, velocity, orbit.patch.turning))


@kernel
def follow_orbit(followed: FollowedAxes, orbit: FollowedOrbit, blocks: Blocks, flown: bool) -> None:
    state = blocks.state
    motion = (
        (state.position_world, state.velocity_world) if flown else state_at(orbit.row, state.ut)
    )
    _write(followed, orbit, orbit.patch.body, *motion)


@kernel
def follow_patch(followed: FollowedAxes, orbit: FollowedOrbit, blocks: Blocks, flown: bool) -> None:
    """A later patch. It is apart since the search takes long to compile."""
    state, body, conic = blocks.state, orbit.patch.body, as_tuple(orbit.row)
    if flown:
        mu = float(orbit.heavens.mus[body])
        conic = conic_through(mu, state.position_world, state.velocity_world, state.ut)
    for _ in range(orbit.patch.number):
        body, conic = predicted(orbit.heavens, body, conic, max(state.ut, conic.epoch))
        if body < 0:
            followed.axes.lost = True
            return
    _write(followed, orbit, body, *state_at(conic, state.ut))
