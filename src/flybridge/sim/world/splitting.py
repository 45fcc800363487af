"""One vessel becoming several: staging, decoupling, undocking, and the loss of parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from flybridge.ksp import topology
from flybridge.ksp.physics import stock_physics
from flybridge.ksp.vessel import Part, default_type
from flybridge.maths.vec import add, add_scaled, apply, cross, rotate, scale, sub, unrotate
from flybridge.sim.modules.base import Cut
from flybridge.sim.modules.command import Command
from flybridge.sim.modules.docking import DockingPort, FormerVessel
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

STAGING_PAUSE = stock_physics().constants["stagingCooldownTimer"]  # [s]
# [s] A light ring between two decouplers is thrown at hundreds of m/s, and its neighbours catch it.
PARTING_TIME = 0.1


class Staging(WorldTask):
    """A staging that has been asked for."""

    def __init__(self, vessel: SimVessel) -> None:
        self._vessel = vessel
        vessel.staging_blocked_until, vessel.dropped = float("inf"), []

    def run(self, dt: float) -> bool:
        vessel, world = self._vessel, self._vessel.world
        vessel.staging_blocked_until = world.ut + STAGING_PAUSE
        if vessel.persistent_id not in world.by_id or vessel.current_stage <= 0:
            return False
        vessel.current_stage = stage = vessel.current_stage - 1
        vessel.world.changes.pending = True
        world.post("stage.activate", vessel, str(stage), float(stage))
        due = [m for p in vessel.parts if p.spec.stage == stage for m in p.modules if m.staged]
        cuts = [cut for module in due for cut in module.fire()]
        vessel.dropped = [piece.persistent_id for piece in split(vessel, cuts, "vessel.decouple")]
        vessel.run_group("Stage", True)
        return False


def split(vessel: SimVessel, cuts: Sequence[Cut], kind: str) -> list[SimVessel]:
    """Cut the joints and push the sides apart. Gives the vessels that leave the root."""
    if not cuts:
        return []
    world = vessel.world
    joints = (vessel.tree.joint(cut.owner.id, cut.other.id) for cut in cuts)
    specs = (part.spec for part in vessel.parts)
    pieces = topology.split(specs, [joint for joint in joints if joint is not None])
    new = _divide(vessel, pieces, kind)
    for piece in (vessel, *new):
        piece.records.motion.parting_until = world.ut + PARTING_TIME
    world.measure()
    for cut in cuts:
        _push_apart(cut)
    world.refresh()
    return new


def destroy(world: World, parts: Iterable[SimPart], *, quietly: bool = False) -> None:
    lost: dict[SimVessel, set[int]] = {}
    for part in parts:
        if world.parts.pop(part.id, None) is not None:
            lost.setdefault(part.vessel, set()).add(part.id)
            if not quietly:
                world.post("part.die", part.vessel, part.spec.name, part=part.persistent_id)
    for vessel, ids in lost.items():
        pieces = topology.split(part.spec for part in vessel.parts if part.id not in ids)
        if not pieces:
            world.remove(vessel)
            continue
        control = vessel.control_part.id
        if vessel.root.id in ids:
            pieces.sort(key=lambda piece: (all(spec.id != control for spec in piece), -len(piece)))
        _divide(vessel, pieces, "vessel.decouple")
    world.refresh()


def _divide(vessel: SimVessel, pieces: Sequence[Sequence[Part]], kind: str) -> list[SimVessel]:
    """The first piece stays the vessel, and each of the others becomes one."""
    world, new = vessel.world, []
    vessel.pushes.keep_blasts()
    for piece in pieces:
        for spec in piece:
            world.parts[spec.id].spec = spec
    for piece in pieces[1:]:
        new.append(_offspring(vessel, [world.parts[spec.id] for spec in piece]))
        world.add(new[-1])
        world.post(kind, vessel, new[-1].name, other=new[-1].persistent_id)
    control = vessel.control_part.id if vessel.has_control_point else None
    _give_parts(vessel, [world.parts[spec.id] for spec in pieces[0]], control)
    world.post("vessel.part_count", vessel, value=float(len(vessel.parts)))
    return new


def _offspring(parent: SimVessel, parts: list[SimPart]) -> SimVessel:
    world = parent.world
    vessel = SimVessel(world, parent.name, world.ids.number(), parent.records.inherited())
    vessel.body_index, vessel.current_stage = parent.body_index, parent.current_stage
    vessel.loaded, vessel.packed = parent.loaded, parent.packed
    vessel.groups_on = set(parent.groups_on)
    port = parts[0].module(DockingPort)
    former = port.former if port else None
    if port and former:
        port.former = None
        vessel.name, vessel.vessel_type = former.name, former.vessel_type
        vessel.current_stage = former.current_stage
        _give_parts(vessel, _as_before(parts, former), former.control_part)
        return vessel
    _give_parts(vessel, parts, None)
    vessel.vessel_type = default_type(part.spec for part in parts)
    vessel.name = f"{parent.name.removesuffix(' Debris')} {vessel.vessel_type}"
    return vessel


def _as_before(parts: list[SimPart], former: FormerVessel) -> list[SimPart]:
    """The parts of a vessel that undocks, hung from the root that it had."""
    by_id = {part.id: part for part in parts}
    if former.root not in by_id:
        return parts
    above: int | None = None
    turning: int | None = former.root
    on_surface = False
    while turning is not None:
        spec = by_id[turning].spec
        by_id[turning].spec = replace(spec, parent=above, surface_attached=on_surface)
        above, on_surface, turning = spec.id, spec.surface_attached, spec.parent
    return [by_id[spec.id] for spec in topology.Tree(p.spec for p in parts).walk(former.root)]


def _give_parts(vessel: SimVessel, parts: list[SimPart], control: int | None) -> None:
    """Failing the part `control`, only a crewed pod becomes the control point, as in the game."""
    choices = [part for part in parts if part.id == control]
    choices += [part for part in parts if part.module(Command) and part.spec.crew]
    vessel.parts, vessel.control_part = parts, (choices or parts)[0]
    vessel.has_control_point = bool(choices)
    vessel.rails = None
    vessel.rebuild()


def _push_apart(cut: Cut) -> None:
    owner = cut.owner.vessel
    point = owner.point_world(cut.owner.position_body)
    impulse = rotate(
        owner.records.state.world_from_body, cut.owner.direction_body(cut.impulse_part)
    )
    for vessel, share in ((cut.other.vessel, impulse), (owner, scale(impulse, -1.0))):
        state, motion = vessel.records.state, vessel.records.motion
        if not (motion.pinned or motion.packed):
            moment = unrotate(state.world_from_body, cross(sub(point, state.position_world), share))
            state.velocity_world = add_scaled(state.velocity_world, share, 1.0 / state.mass)
            state.rate_body = add(state.rate_body, apply(motion.inverse_inertia_body, moment))
