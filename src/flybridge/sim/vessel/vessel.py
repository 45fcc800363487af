"""A vessel in flight: its parts, and the rows that the kernels fly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flybridge.core.errors import ArgumentError
from flybridge.core.geometry import IDENTITY, Y_AXIS, Quat, Vec3
from flybridge.host.port import HostVessel, PartInfo
from flybridge.host.question import Question
from flybridge.host.sights import Sights
from flybridge.host.state import Situation, point_velocity_world, point_world
from flybridge.jit.actions import Action
from flybridge.jit.records import Floats
from flybridge.ksp.bodies import Body, stock_body
from flybridge.ksp.fuel import FuelNetwork
from flybridge.ksp.parts.catalog import FlowMode
from flybridge.ksp.parts.kinds import DECOUPLERS
from flybridge.ksp.physics import VesselRanges, stock_physics
from flybridge.ksp.staging import StageFigures, stage_table
from flybridge.ksp.topology import Tree, decouple_stages
from flybridge.ksp.vessel import Part
from flybridge.maths.vec import quat_between
from flybridge.sim.modules.command import Command
from flybridge.sim.modules.docking import DockingPort
from flybridge.sim.modules.engine import EngineModule, IntakeModule
from flybridge.sim.modules.separation import Clamp
from flybridge.sim.physics.motion import pin
from flybridge.sim.physics.moving_parts import enclose, place_parts, take_frame, wake
from flybridge.sim.physics.rigging import PartRigging
from flybridge.sim.physics.servos import OTHER_AXES
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.nodes import FlightPlan
from flybridge.sim.vessel.layout import PoolKey, VesselLayout, pool_key
from flybridge.sim.vessel.part import M, SimPart, SimTank
from flybridge.sim.vessel.records import VesselRecords
from flybridge.sim.vessel.shielding import shield_parts
from flybridge.sim.vessel.sighting import SimSighter, target_motion, target_of
from flybridge.sim.vessel.skins import join_skins
from flybridge.sim.world.outline import SimOutline
from flybridge.sim.world.probing import answer, cast_ray, supposed_wrenches
from flybridge.sim.world.pushes import Push, Pushes

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

__all__ = ["Push", "SimVessel", "VesselTarget"]

GROUPS = (
    "Stage",
    "Gear",
    "Light",
    "Brakes",
    "Abort",
    "SAS",
    "RCS",
    *(f"Custom{n:02}" for n in range(1, 11)),
)
LEAST_MASS = stock_physics().constants["partRBMassMin"] * 1e3  # [kg] of a part with physics
_RANGE_NAMES: dict[int, str] = {each: each.name.lower() for each in Situation}
_RANGE_NAMES |= {Situation.SUB_ORBITAL: "subOrbital", Situation.ORBITING: "orbit"}


@dataclass(frozen=True, slots=True)
class VesselTarget:
    kind: Literal["body", "vessel", "part"]
    key: str | int  # the body's name, the vessel's persistentId or the part's id


class SimVessel(HostVessel):
    # What every step reads, in slots for the same reason as the world's.
    __slots__ = ("blocks", "loaded", "packed", "persistent_id", "records", "topology_generation")

    parts: list[SimPart]  # depth first, so the root is first
    control_part: SimPart
    ship: Ship
    rigging: PartRigging
    tree: Tree
    fuel: FuelNetwork

    def __init__(self, world: World, name: str, persistent_id: int, records: VesselRecords) -> None:
        """It has no parts yet: set them and the control part, then `rebuild`."""
        self.world, self.records = world, records
        self.name, self.vessel_type = name, "Ship"
        self.persistent_id = records.motion.key = persistent_id
        self.guid = world.ids.guid(persistent_id)
        self.loaded, self.packed, self.topology_generation = True, False, 0
        self.has_control_point = True  # without one it has the root's axes
        self.body_index = 0
        self.situation = 0  # as last announced
        self.current_stage, self.stage_locked = 0, False
        self.staging_blocked_until = -np.inf  # [s] UT
        self.dropped: list[int] = []  # persistentIds of the vessels that its last staging made
        self.groups_on: set[str] = set()
        # By a part's persistentId, the action group that last acted on it, and the UT [s].
        self.group_acts: dict[int, tuple[str, float]] = {}
        self.other_axes = np.zeros(OTHER_AXES)  # the inputs of the wheels, and the custom ones
        self.anchored = False
        self.permanent = False  # no launch clears it away
        self._given_ranges: VesselRanges | None = None
        self.physics_range, self.rails = None, None
        self.target: VesselTarget | None = None
        self.plan = FlightPlan()
        self.notes: tuple[str, ...] = ()
        self.extras: dict[str, Any] = {}  # for services, kept through checkpoints
        self.pushes = Pushes(self)
        self._by_kind: dict[type, list[Any]] = {}
        self._tanks: dict[PoolKey, list[SimTank]] = {}
        self._decouple_stages: dict[int, int] | None = None

    @property
    def root(self) -> SimPart:
        return self.parts[0]

    @property
    def part_infos(self) -> Sequence[PartInfo]:
        return [part.info for part in self.parts]

    @property
    def body(self) -> Body:
        return self.world.system.bodies[self.body_index]

    @property
    def body_name(self) -> str:
        return self.body.name

    @property
    def launch_ut(self) -> float:
        return self.records.motion.launch_ut

    @property
    def crew(self) -> list[str]:
        return [name for part in self.parts for name in part.spec.crew]

    @property
    def has_command(self) -> bool:
        """Whether it has a pilot or a probe core, with charge or without."""
        return self.records.motion.crewed or self.records.motion.probe

    @property
    def controllable(self) -> bool:
        return self.records.motion.controllable

    @property
    def recoverable(self) -> bool:
        motion = self.records.motion
        return self.body_name == "Kerbin" and (motion.landed or motion.splashed)

    @property
    def control_turn(self) -> Quat:
        """part_from_body, of the control part."""
        if not self.has_control_point:
            return IDENTITY
        if command := self.control_part.module(Command):
            return command.part_from_point
        port = self.control_part.module(DockingPort)
        return quat_between(Y_AXIS, port.direction_part) if port else IDENTITY

    @property
    def decouple_stages(self) -> dict[int, int]:
        """For each part's id, the stage that drops it, or -1."""
        if self._decouple_stages is None:
            self._decouple_stages = decouple_stages(self.specs())
        return self._decouple_stages

    @property
    def given_ranges(self) -> VesselRanges | None:
        """In place of the game's distances."""
        return self._given_ranges

    @given_ranges.setter
    def given_ranges(self, ranges: VesselRanges | None) -> None:
        self._given_ranges, self.records.motion.ranged_situation = ranges, -1

    @property
    def physics_range(self) -> float | None:
        """[m] in place of the game's distances."""
        return self._physics_range

    @physics_range.setter
    def physics_range(self, reach: float | None) -> None:
        self._physics_range, self.records.motion.ranged_situation = reach, -1

    @property
    def rails(self) -> Conic | None:
        """During rails warp."""
        return self._rails

    @rails.setter
    def rails(self, conic: Conic | None) -> None:
        self._rails, self.records.motion.rails_clear_until = conic, -np.inf

    @property
    def ranges(self) -> VesselRanges:
        """The game's distances for its present situation."""
        if self.given_ranges is not None:
            return self.given_ranges
        if (reach := self.physics_range) is not None:
            return VesselRanges(load=0.9 * reach, unload=reach, pack=reach, unpack=0.9 * reach)
        return stock_physics().ranges[_RANGE_NAMES[self.records.state.situation]]

    def push(self, push: Push) -> None:
        self.pushes.add(push)

    def modules(self, kind: type[M]) -> list[M]:
        if kind not in self._by_kind:
            self._by_kind[kind] = [m for part in self.parts for m in part.modules_of(kind)]
        return self._by_kind[kind]

    def tanks_for(self, part: SimPart, resource: str, mode: FlowMode) -> list[SimTank]:
        """The tanks that `part` draws on, empty and locked ones included."""
        key = pool_key(self.fuel, part.id, resource, mode)
        if key not in self._tanks:
            tiers = self.fuel.sources(part.id, resource, mode)
            tanks = (t for tier in tiers for source in tier for t in self.world.parts[source].tanks)
            self._tanks[key] = [tank for tank in tanks if tank.resource.name == resource]
        return self._tanks[key]

    def specs(self) -> list[Part]:
        return [part.live_spec() for part in self.parts]

    def stage_table(self, pressure: float = 0.0) -> list[StageFigures]:
        burning = {engine.part.id for engine in self.modules(EngineModule) if engine.row.ignited}
        return stage_table(
            self.specs(), self.world.resources, self.current_stage, burning, pressure
        )

    def worth(self) -> float:
        tanks = (tank for part in self.parts for tank in part.tanks)
        spent = sum((tank.capacity - tank.amount) * tank.resource.unit_cost for tank in tanks)
        return sum(part.spec.cost for part in self.parts) - spent

    def conic(self) -> Conic:
        """Its orbit, with the present as the epoch."""
        state, world = self.records.state, self.world
        return world.system.conic(
            self.body_index, state.position_world, state.velocity_world, world.ut
        )

    def point_world(self, point_body: Vec3) -> Vec3:
        return point_world(self.records.state, point_body)

    def point_velocity_world(self, point_body: Vec3) -> Vec3:
        return point_velocity_world(self.records.state, point_body)

    def outline(self) -> SimOutline:
        return SimOutline(self.parts, self.rigging, self.ship.canopies)

    def raycast(self, origin_body: Vec3, direction_body: Vec3) -> tuple[float, SimPart] | None:
        return cast_ray(self.parts, origin_body, direction_body)

    def target_motion_world(self) -> tuple[Vec3, Vec3] | None:
        if (target := target_of(self)) is None:
            return None
        return target_motion(self.world.system.heavens, self.ship, self.world.ut, *target)[:2]

    def sighter(self, sights: Sights) -> SimSighter:
        return SimSighter(self, sights)

    def maneuver_world(self) -> Vec3 | None:
        return (
            self.plan.next_burn_world(self.world.system, self.conic()) if self.plan.nodes else None
        )

    def aero_wrench(
        self, states: Floats, body_name: str | None = None, without_clamps: bool = False
    ) -> Floats:
        body = self.body_index if body_name is None else stock_body(body_name).index
        left_out = [clamp.part.index for clamp in self.modules(Clamp) if without_clamps]
        return supposed_wrenches(self.ship, self.world.system.planets[body], left_out, states)

    def answering(self, question: Question) -> Action:
        return Action(answer, self.ship, question)

    def aero_part_counts(self) -> tuple[int, int]:
        summed = [part for part in self.parts if part.carrier is part and not part.shielded]
        return len(summed), sum(part.module(Clamp) is not None for part in summed)

    def group(self, name: str) -> bool:
        switches = self.records.switches
        return {"SAS": switches.sas, "RCS": switches.rcs}.get(name, name in self.groups_on)

    def set_group(self, name: str, on: bool) -> None:
        """Switch an action group. Its actions run only if that changes it, as in the game."""
        if name not in GROUPS:
            raise ArgumentError(f"There is no action group {name!r}: {', '.join(GROUPS)}.")
        if on != self.group(name):
            self.mark_group(name, on)
            self.run_group(name, on)

    def mark_group(self, name: str, on: bool) -> None:
        if name in ("SAS", "RCS"):
            setattr(self.records.switches, name.lower(), on)
        else:
            (self.groups_on.add if on else self.groups_on.discard)(name)

    def run_group(self, name: str, on: bool) -> None:
        for module in [module for part in self.parts for module in part.modules]:
            for action, groups in module.spec.actions.items():
                if name in groups:
                    self.group_acts[module.part.persistent_id] = name, self.world.ut
                    module.act(action, on)

    def control_from(self, part: SimPart, point: str = "") -> None:
        """Take the body frame from `part`, or from one of its named control points."""
        if part.vessel is not self:
            raise ArgumentError(f"{part.spec.definition.title} is not a part of {self.name}.")
        command = part.module(Command)
        if point:
            if command is None or point not in command.points:
                raise ArgumentError(f"{part.spec.definition.title} has no control point {point!r}.")
            command.point = point
        self.control_part, self.has_control_point = part, True
        self.rebuild()
        self.world.refresh()

    def wake(self) -> None:
        """Let it move again, if it had come to rest."""
        wake(self.records.motion)

    def set_body(self, body: int) -> None:
        self.body_index = body
        self.ship = self.ship.about(self.world.system.planets[body])
        self.world.fleet = None

    def rebuild(self) -> None:
        """Make the rows anew, after its parts, their links or its control part have changed."""
        specs = [part.spec for part in self.parts]
        self.tree, self.fuel, self._by_kind = Tree(specs), FuelNetwork(specs), {}
        self._decouple_stages, self._tanks = None, {}
        for index, part in enumerate(self.parts):
            part.vessel, part.index, parent = self, index, part.parent
            part.carrier = parent.carrier if parent and part.spec.definition.physicsless else part
        layout = VesselLayout(self.parts, self.fuel)
        self.ship, self.rigging = layout.ship(self), layout.rigging
        take_frame(self.ship, self.control_part.index, self.control_turn)
        self.blocks = self.ship.blocks
        self.topology_generation += 1
        self.world.fleet = None
        self.reshape()
        self.take_stock()
        self.fasten()

    def reshape(self) -> None:
        """Write the parts' masses, poses and shapes into the rows that there are."""
        shield_parts(self.parts)
        dry = np.zeros(len(self.parts))
        # What clamps weigh rests on the ground, not on the vessel.
        for part in self.parts:
            dry[part.carrier.index] += 0.0 if part.module(Clamp) else part.own_dry_mass
            part.place()
            part.expose()
        place_parts(self.ship, self.rigging)
        join_skins(self.parts)
        self.records.motion.shelter_due = 0.0
        dry[0] = max(dry[0], LEAST_MASS)
        self.ship.part_masses["dry_mass"][:] = dry.clip(0.0)
        enclose(self.ship)

    def take_stock(self) -> None:
        """Sum up what its modules do for the vessel as a whole."""
        motion, commands = self.records.motion, self.modules(Command)
        motion.crewed = any(command.is_crewed for command in commands)
        motion.probe = any(command.is_probe for command in commands)
        motion.has_air_intake = any(intake.open for intake in self.modules(IntakeModule))
        # A loose separator is a ring. Taken as a disc, it would be shot into the stage behind it.
        separator = self.root.spec.module(*DECOUPLERS) if len(self.parts) == 1 else None
        motion.hollow = separator is not None and separator.flag("isOmniDecoupler", False)
        motion.solar_charge = sum(panel.flow for panel in self.ship.panels)
        motion.steady_charge = sum(m.charge_rate() for part in self.parts for m in part.modules)

    def fasten(self) -> None:
        """Hold it where it is if it has clamps or an anchor, and otherwise let it go."""
        motion = self.records.motion
        motion.held = self.anchored or bool(self.modules(Clamp))
        if motion.held or (motion.pinned and motion.packed):
            pin(self.ship)
            motion.landed |= motion.held
            motion.touching = True
        else:
            motion.pinned = motion.propped = False
