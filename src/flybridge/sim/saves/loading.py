"""From a save to a flight that goes on.

The game's saves hold vessels at rest or on orbits. One of ours holds a world in the middle of a
step, with its forces found and not yet applied. The readings that follow from the state are worked
out anew, but that also moves what has a memory, and misses what a client's override did in that
step. So the saved state is put back a second time, with the accelerations that were about to act.
"""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Mapping

from flybridge.host.port import GameScene
from flybridge.ksp.bodies import BODY_NAMES, stock_body
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.files.save import Save, SavedVessel
from flybridge.ksp.files.save_format import OWN, unescaped
from flybridge.maths.vec import apply, compose, inverse, norm, scale, unrotate
from flybridge.sim.physics.motion import pin
from flybridge.sim.saves import fields, tables
from flybridge.sim.saves.fields import below, number, positive, vector
from flybridge.sim.saves.regrounding import SavedGround, keep_above_ground, reground, warn_of_shore
from flybridge.sim.saves.writing import conditions
from flybridge.sim.space.nodes import Maneuver, PlannedNode
from flybridge.sim.vessel.vessel import SimVessel, VesselTarget
from flybridge.sim.world import placing
from flybridge.sim.world.splitting import Staging
from flybridge.sim.world.world import World

OTHER_CONDITIONS = (
    "The save was made with another --seed or --delay than this run has, so the flight does not go "
    "on as it would have."
)


def populate(world: World, save: Save) -> None:
    """Fill an empty world with the vessels of a save, the game's or our own."""
    world.game_mode, world.full_sas = save.mode, save.full_sas
    world.roster = {kerbal.name: kerbal for kerbal in save.kerbals} or world.roster
    if save.own is None:
        world.focus = [placing.revive(world, saved) for saved in save.vessels][save.active]
        world.measure()
        for vessel, saved in zip(world.vessels, save.vessels, strict=True):
            if saved.orbit is not None:
                keep_above_ground(vessel, saved.height)
            else:
                warn_of_shore(vessel, saved.situation == "SPLASHED" or saved.altitude < 0.0)
        return
    vessels = {_place(world, saved): saved for saved in save.vessels}
    world.focus = world.vessels[save.active] if save.active >= 0 else None
    _restore_world(world, save.own)
    part_ids = {part.flight_id: part.id for part in world.parts.values()}
    for vessel, saved in vessels.items():
        _restore_state(vessel, _node(saved), part_ids)
        _restore_plans(vessel, _node(saved).child(OWN), part_ids)
        _settle_in(vessel)
    world.refresh()
    world.wreckage.blows.clear()
    for vessel, saved in vessels.items():
        _restore_state(vessel, _node(saved), part_ids)
        _restore_step(vessel, _node(saved))
    if reground({vessel: _ground(_node(saved).child(OWN)) for vessel, saved in vessels.items()}):
        world.refresh()


def _node(saved: SavedVessel) -> ConfigNode:
    assert saved.node is not None
    return saved.node


def _ground(own: ConfigNode) -> SavedGround:
    normal = own.value("terrainNormal")
    return SavedGround(number(own.require("terrain")), vector(normal) if normal else None)


def _restore_world(world: World, node: ConfigNode) -> None:
    scene = node.require("scene")
    if scene.text not in GameScene.__members__:
        raise scene.error(f"is none of {', '.join(GameScene.__members__)}.")
    world.scene = GameScene[scene.text]
    fields.apply(world, tables.WORLD, node)
    pace = world.warp.pace
    pace.rails_limit, pace.physics_limit = node.require("warpLimits").numbers(2)
    saved = {key: node.require(key).numbers() for key in conditions(world)}
    nominal = saved["delay"] == (0,) and set(saved["dispersion"]) == {1.0}
    if not nominal and saved != conditions(world):
        world.warn(OTHER_CONDITIONS)


def _place(world: World, saved: SavedVessel) -> SimVessel:
    vessel = placing.assemble(world, saved.description, stock_body(saved.body).index)
    state, own = vessel.records.state, _node(saved).child(OWN)
    state.position_world = vector(position := own.require("position"))
    if norm(state.position_world) < 1.0:
        raise position.error("is at the centre of the body.")
    state.velocity_world = vector(own.require("velocity"))
    fixed_from_body = compose(saved.description.root_rotation, inverse(vessel.root.body_from_part))
    state.world_from_body = compose(state.world_from_fixed, fixed_from_body)
    state.rate_body = unrotate(state.world_from_body, vector(own.require("spin")))
    # As it was last weighed, which is before the saved step drew on its tanks.
    state.com_body = vessel.root.point_body(saved.center_of_mass)
    pin(vessel.ship)
    with contextlib.suppress(ValueError):
        vessel.guid = str(uuid.UUID(saved.guid))
    vessel.records.pilot.throttle = saved.throttle
    for group in saved.action_groups:
        vessel.mark_group(group, True)
    world.add(vessel)
    return vessel


def _restore_state(vessel: SimVessel, node: ConfigNode, part_ids: Mapping[int, int]) -> None:
    own, records = node.child(OWN), vessel.records
    fields.apply(vessel, tables.VESSEL, own)
    vessel.extras = fields.read_extras(own)
    past = own.children("CONTROLS") or [own.child("CONTROLS")]
    ring, tick = records.past_controls, vessel.world.step.tick
    fields.apply(records.controls, tables.CONTROLS, past[0])
    for age in range(len(ring)):
        fields.apply(ring[(tick - age) % len(ring)], tables.CONTROLS, past[min(age, len(past) - 1)])
    nodes = _part_nodes(node)
    for part in vessel.parts:
        fields.apply(part, tables.PART, nodes[part.spec.flight_id])
        part.extras = fields.read_extras(nodes[part.spec.flight_id])
        for module in part.modules:
            kept = (node for node in module.spec.nodes if node.name == OWN)
            module.restore(next(kept, ConfigNode(OWN)), part_ids)


def _part_nodes(vessel: ConfigNode) -> dict[int, ConfigNode]:
    return {part.integer("uid", 0): part.child(OWN) for part in vessel.children("PART")}


def _settle_in(vessel: SimVessel) -> None:
    """Bring what follows from the restored attributes in line with them."""
    motion = vessel.records.motion
    motion.packed, motion.held = vessel.packed, motion.held or vessel.anchored
    vessel.reshape()
    vessel.take_stock()


def _restore_plans(vessel: SimVessel, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
    world = vessel.world
    if wait := own.value("stagingWait"):
        vessel.staging_blocked_until = world.ut + positive(wait)
    if own.flag("stagingAsked", False):
        world.start(Staging(vessel))
    vessel.target = _target(own, part_ids)
    # Below zero, where the id of no node that a client makes will be.
    for index, node in enumerate(own.children("MANEUVER"), start=1):
        ut, body = number(node.require("UT")), below(len(BODY_NAMES))(node.require("body"))
        position = vector(place := node.require("position"))
        if norm(position) < 1.0:
            raise place.error("is at the centre of the body.")
        before, after = (
            world.system.conic(body, position, vector(node.require(key)), ut)
            for key in ("before", "after")
        )
        maneuver = Maneuver(ut, *vector(node.require("burn")))
        vessel.plan.nodes[-index] = PlannedNode(maneuver, before, after)


def _target(own: ConfigNode, part_ids: Mapping[int, int]) -> VesselTarget | None:
    if (line := own.value("target")) is None:
        return None
    kind, _, key = (word.strip() for word in line.text.partition(","))
    if kind == "body" and key in BODY_NAMES:
        return VesselTarget("body", key)
    if kind not in ("vessel", "part"):
        raise line.error("names no body, vessel or part.")
    found = line._replace(text=key).integer()
    return (
        VesselTarget("vessel", found)
        if kind == "vessel"
        else VesselTarget("part", part_ids.get(found, -1))
    )


def _restore_step(vessel: SimVessel, node: ConfigNode) -> None:
    """What the step that is open will do when it is finished."""
    own, state, motion = node.child(OWN), vessel.records.state, vessel.records.motion
    push, turning = (
        unrotate(state.world_from_body, vector(own.require(key)))
        for key in ("acceleration", "spinAcceleration")
    )
    motion.force_body, motion.torque_body = (
        scale(push, state.mass),
        apply(state.inertia_body, turning),
    )
    nodes, wreckage = _part_nodes(node), vessel.world.wreckage
    for part in vessel.parts:
        if what := (blow := nodes[part.spec.flight_id]).value("struck"):
            wreckage.blows[part] = (unescaped(what.text), number(blow.require("struckAt")))
            vessel.world.start(wreckage)
