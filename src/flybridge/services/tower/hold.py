"""Keeping one vessel in a pose over the turning ground."""

from __future__ import annotations

import math
from collections.abc import Sequence

from flybridge.core.errors import ArgumentError
from flybridge.core.geometry import Quat, Vec3
from flybridge.host.port import Host, HostVessel
from flybridge.host.state import State, point_world
from flybridge.host.structures import Structures
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Record
from flybridge.maths.vec import clamp, compose, inverse, norm, rotate, sub, unit_quat, unrotate

SHORTEST, LONGEST = 0.1, 120.0  # [s]
FURTHEST = 1e12  # [m] along any axis: ten times the furthest planet's distance
SLACK = 1e-4  # [m] that the root may stray before it is put back


def checked_pose(position: Sequence[float], rotation: Sequence[float]) -> tuple[Vec3, Quat]:
    if len(position) != 3 or not all(abs(value) <= FURTHEST for value in position):
        raise ArgumentError(f"position must be [x, y, z], each within {FURTHEST:g} m")
    if len(rotation) != 4 or not 1e-9 < math.hypot(*rotation) < 1e9:
        raise ArgumentError("rotation must be [x, y, z, w], finite and not zero")
    x, y, z, w = rotation
    return (position[0], position[1], position[2]), unit_quat((x, y, z, w))


class Berth(Record):
    root_fixed: Vec3  # [m]
    until: float  # [s] UT


class BerthRows(Bundle):
    berth: Berth
    state: State
    root_body: Floats  # [m]


@kernel
def is_off_berth(rows: BerthRows) -> bool:
    """Whether its time is up, or its root has strayed."""
    state, at = rows.state, rows.root_body
    wanted = rotate(state.world_from_fixed, rows.berth.root_fixed)
    strayed = norm(sub(point_world(state, (at[0], at[1], at[2])), wanted)) > SLACK
    return strayed or state.ut > rows.berth.until


class Hold:
    def __init__(
        self,
        host: Host,
        structures: Structures,
        vessel: HostVessel,
        pose_world: tuple[Vec3, Quat],
        seconds: float,
    ) -> None:
        self._host, self._structures, self._vessel = host, structures, vessel
        self._berth = Berth.new(until=host.ut + clamp(seconds, SHORTEST, LONGEST) - 1e-9)
        structures.hold(vessel, *pose_world)
        self._watch()
        # Read back, as the place may lie in the sphere of influence of another body.
        position, rotation = structures.root_pose(vessel)
        world_from_fixed = vessel.blocks.state.world_from_fixed
        self._berth.root_fixed = unrotate(world_from_fixed, position)
        self._fixed_from_root = compose(inverse(world_from_fixed), rotation)

    def keep(self) -> Action | None:
        """Gives the check that tells when to call it again, or None if the hold is over."""
        vessel = self._vessel
        if not (self._exists() and vessel.loaded) or self._host.ut > self._berth.until:
            return None
        # The host keeps it still, until it stages, its centre of mass shifts or a client moves it.
        if vessel.topology_generation != self._generation or self._check.take():
            world_from_fixed = vessel.blocks.state.world_from_fixed
            wanted = rotate(world_from_fixed, self._berth.root_fixed)
            self._structures.hold(vessel, wanted, compose(world_from_fixed, self._fixed_from_root))
            self._watch()
        return self._check

    def end(self) -> None:
        if self._exists():
            self._structures.release(self._vessel)

    def _watch(self) -> None:
        vessel, root_body = self._vessel, self._structures.live_root_body(self._vessel)
        rows = BerthRows(berth=self._berth, state=vessel.blocks.state, root_body=root_body)
        self._check, self._generation = Action(is_off_berth, rows), vessel.topology_generation

    def _exists(self) -> bool:
        return self._host.find(self._vessel.persistent_id) is self._vessel
