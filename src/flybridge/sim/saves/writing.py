"""The text of a save: the world as it is between a step's `actuate` and its `advance`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version

from flybridge.core.garbage import uncollected
from flybridge.host.state import Situation
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.files.roster import kerbal_node
from flybridge.ksp.files.save_format import OWN, escaped, sealed
from flybridge.ksp.files.save_writer import node_of, part_node
from flybridge.ksp.parts.catalog import stock_catalog
from flybridge.ksp.parts.settings import LARGEST
from flybridge.maths.vec import apply, compose, inverse, rotate, scale, sub, unrotate
from flybridge.sim.modules.separation import Clamp
from flybridge.sim.saves import tables
from flybridge.sim.saves.fields import extras_text, lines_of
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.sighting import target_of
from flybridge.sim.vessel.vessel import GROUPS, SimVessel
from flybridge.sim.world.world import World

NOT_A_PARABOLA = 1e-9  # the least by which an eccentricity in a save differs from 1


@uncollected()
def save_text(world: World, title: str, origins: Collection[str] = ()) -> str:
    """`origins` stand for the crafts that its flight has launched or begun with."""
    active = world.vessels.index(world.focus) if world.focus else -1
    pace = world.warp.pace
    limits = min(pace.rails_limit, LARGEST), min(pace.physics_limit, LARGEST)
    lines = {"scene": world.scene.name, **lines_of(world, tables.WORLD), "warpLimits": limits}
    own = node_of(OWN, {**lines, **conditions(world)}, *map(kerbal_node, world.roster.values()))
    vessels = map(_vessel_node, world.vessels)
    flight = node_of("FLIGHTSTATE", {"UT": world.ut, "activeVessel": active}, own, *vessels)
    header = {
        "release": version("flybridge"),
        "origin": sorted(origins),
        "builtIn": _built_in(world),
    }
    advanced = node_of("AdvancedParams", {"EnableFullSASInSandbox": world.full_sas})
    names = {"Title": escaped(title), "Mode": world.game_mode}
    game = node_of("GAME", names, node_of("PARAMETERS", {}, advanced), flight)
    return sealed(game, node_of(OWN, header))


def conditions(world: World) -> dict[str, tuple[float, ...]]:
    """What the run's options decide. A file names them only so that a difference can be told."""
    scatter = world.scatter
    factors = (world.dry_mass_factor, scatter.thrust, scatter.drag, scatter.lift, scatter.spool)
    return {"delay": (world.delay,), "dispersion": factors}


def _built_in(world: World) -> list[str]:
    records = stock_catalog().records
    kinds = {part.spec.definition for part in world.parts.values()}
    modded = {kind.name for kind in kinds if kind.record is not records.get(kind.name)}
    return sorted({kind.name for kind in kinds} - modded)


def _vessel_node(vessel: SimVessel) -> ConfigNode:
    state, root = vessel.records.state, vessel.root
    world_from_root = compose(state.world_from_body, root.body_from_part)
    lines = {
        "pid": vessel.guid.replace("-", ""),
        "persistentId": vessel.persistent_id,
        "name": escaped(vessel.name),
        "type": vessel.vessel_type,
        "sit": Situation(state.situation).name,
        "met": state.mission_time,
        "root": 0,
        "lat": math.degrees(state.latitude),
        "lon": math.degrees(state.longitude),
        "alt": state.altitude,
        "hgt": state.surface_height,
        "rot": compose(inverse(state.world_from_fixed), world_from_root),
        "CoM": unrotate(root.body_from_part, sub(state.com_body, root.position_body)),
        "stg": vessel.current_stage,
        "ref": vessel.control_part.flight_id if vessel.has_control_point else 0,
    }
    index_of = {part.id: part.index for part in vessel.parts}
    return node_of(
        "VESSEL",
        lines,
        _orbit_node(vessel),
        _state_node(vessel),
        node_of("ACTIONGROUPS", {group: vessel.group(group) for group in GROUPS}),
        node_of("CTRLSTATE", {"mainThrottle": vessel.records.pilot.throttle}),
        *(_part_node(part, index_of) for part in vessel.parts),
    )


def _orbit_node(vessel: SimVessel) -> ConfigNode:
    conic = vessel.conic()
    side = math.copysign(1.0, conic.semi_major_axis)
    lines = {
        "SMA": conic.semi_major_axis,
        "ECC": 1.0 - side * max(side * (1.0 - conic.eccentricity), NOT_A_PARABOLA),
        "INC": math.degrees(conic.inclination),
        "LPE": math.degrees(conic.argument_of_periapsis),
        "LAN": math.degrees(conic.longitude_of_ascending_node),
        "MNA": conic.mean_anomaly_at_epoch,
        "EPH": conic.epoch,
        "REF": vessel.body_index,
    }
    return node_of("ORBIT", lines)


def _state_node(vessel: SimVessel) -> ConfigNode:
    state, motion, world = vessel.records.state, vessel.records.motion, vessel.world
    turning = apply(motion.inverse_inertia_body, motion.torque_body)
    normal_world = rotate(state.world_from_body, state.terrain_normal_body)
    wait = vessel.staging_blocked_until - world.ut
    lines = {
        "position": state.position_world,
        "velocity": state.velocity_world,
        "spin": rotate(state.world_from_body, state.rate_body),
        "acceleration": rotate(state.world_from_body, scale(motion.force_body, 1.0 / state.mass)),
        "spinAcceleration": rotate(state.world_from_body, turning),
        "terrain": state.terrain_altitude,
        "terrainNormal": unrotate(state.world_from_fixed, normal_world),
        **lines_of(vessel, tables.VESSEL),
        "stagingAsked": wait == math.inf or None,
        "stagingWait": wait if 0.0 < wait < math.inf else None,
        "target": _target(vessel),
        "extras": extras_text(vessel.extras, vessel.name),
    }
    if motion.held and not (vessel.anchored or vessel.modules(Clamp)):
        del lines["asleep"]  # a client's hold, which ends at any load
    return node_of(OWN, lines, *_controls_nodes(vessel), *_maneuver_nodes(vessel))


def _target(vessel: SimVessel) -> tuple[str, object] | None:
    target, world = vessel.target, vessel.world
    if target is None or target_of(vessel) is None:
        return None
    is_part = target.kind == "part"
    return target.kind, world.parts[int(target.key)].flight_id if is_part else target.key


def _controls_nodes(vessel: SimVessel) -> Iterator[ConfigNode]:
    """This step's, and then those before it that are still on their way to the actuators."""
    ring, tick = vessel.records.past_controls, vessel.world.step.tick
    for age in range(len(ring)):
        yield node_of("CONTROLS", lines_of(ring[(tick - age) % len(ring)], tables.CONTROLS))


def _maneuver_nodes(vessel: SimVessel) -> Iterator[ConfigNode]:
    for node in vessel.plan.nodes.values():
        burn = node.maneuver
        lines = {"UT": burn.ut, "burn": (burn.prograde, burn.normal, burn.radial)}
        place = {"body": node.before.body, "position": node.before.position}
        velocities = {"before": node.before.velocity, "after": node.after.velocity}
        yield node_of("MANEUVER", {**lines, **place, **velocities})


def _part_node(part: SimPart, index_of: Mapping[int, int]) -> ConfigNode:
    root, title, heat = part.vessel.root, part.spec.definition.title, part.heat.row
    spec = replace(
        part.live_spec(),
        position=unrotate(root.body_from_part, sub(part.position_body, root.position_body)),
        rotation=compose(inverse(root.body_from_part), part.body_from_part),
        dry_mass=part.spec.dry_mass,  # without the run's dispersion
        modules=tuple(module.saved_spec() for module in part.modules),
        temperatures=(heat.inner, heat.skin, heat.lee_skin),
        tag=part.tag,
        flight_id=part.flight_id,
        persistent_id=part.persistent_id,
    )
    lines = {**lines_of(part, tables.PART), "extras": extras_text(part.extras, title)}
    if blow := part.vessel.world.wreckage.blows.get(part):
        lines |= {"struck": escaped(blow[0]), "struckAt": blow[1]}
    return part_node(spec, index_of, node_of(OWN, lines))
