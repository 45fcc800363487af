"""The push of an engine's exhaust on other vessels.

As in the game, each nozzle's whole thrust acts on the first part within 10 m along its axis. It is
looked for only while vessels are near enough to touch, and a vessel's own parts are not pushed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from flybridge.core.geometry import Vec3
from flybridge.core.vec import add, add_scaled, cross, rotate, scale, sub, unrotate
from flybridge.sim.modules.engine import EngineModule
from flybridge.sim.probing import cast_ray
from flybridge.sim.pushes import Push
from flybridge.sim.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.sim.part import SimPart
    from flybridge.sim.world import World

EXHAUST_REACH = 10.0  # [m]


def blow_exhaust(world: World) -> None:
    """Push, in the step that is opening, with the thrust of the one before."""
    flying = [vessel for vessel in world.vessels if not vessel.packed]
    for vessel in flying:
        others = [v for v in flying if v is not vessel and v.body_index == vessel.body_index]
        for engine in vessel.modules(EngineModule):
            if engine.exhaust_pushes and engine.row.thrust > 0.0:
                for nozzle in engine.nozzles:
                    start = vessel.point_world(nozzle.position_body)
                    along = rotate(vessel.cockpit.state.world_from_body, nozzle.exhaust_body)
                    _blow(others, start, along, engine.row.thrust * nozzle.share)


def _blow(others: list[SimVessel], start_world: Vec3, along_world: Vec3, thrust: float) -> None:
    hits = [hit for other in others if (hit := _hit(other, start_world, along_world))]
    if not hits:
        return
    _, part, point_body, along_body = min(hits, key=lambda hit: hit[0])
    force_body, turn = scale(along_body, thrust), part.body_from_part
    point_part = unrotate(turn, sub(point_body, part.position_body))
    part.vessel.push(Push(part.id, unrotate(turn, force_body), point_part, once=True))
    # A hinge that carries the part has to work against it.
    collider, impulse = part.collider.row, scale(force_body, part.vessel.world.step.dt)
    collider.impulse_body = add(collider.impulse_body, impulse)
    collider.moment_body = add(collider.moment_body, cross(point_body, impulse))


def _hit(
    vessel: SimVessel, start_world: Vec3, along_world: Vec3
) -> tuple[float, SimPart, Vec3, Vec3] | None:
    """How far [m] the jet goes, the part that it meets, where, and its direction there."""
    state, colliders = vessel.cockpit.state, vessel.ship.colliders
    apart = unrotate(state.world_from_body, sub(start_world, state.position_world))
    start, along = add(state.com_body, apart), unrotate(state.world_from_body, along_world)
    centres = colliders["centre_body"] - start
    aside = centres - (centres @ along).clip(0.0, EXHAUST_REACH)[:, None] * along
    near = np.flatnonzero((aside * aside).sum(axis=1) < colliders["reach"] ** 2).tolist()
    found = cast_ray([vessel.parts[index] for index in near], start, along)
    if found is None or found[0] > EXHAUST_REACH:
        return None
    return *found, add_scaled(start, along, found[0]), along
