"""One part."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from flybridge.core.errors import InvalidOperationError
from flybridge.core.geometry import Y_AXIS, ZERO, Quat, Vec3
from flybridge.host.port import PartInfo
from flybridge.jit.actions import Action
from flybridge.ksp.parts.kinds import FUEL_LINES
from flybridge.maths.vec import add, compose, cross, dot, rotate, sub, unrotate
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Float32, UInt32, internal, member, remote_class
from flybridge.rpc.functions.stdlib import ColorRGB
from flybridge.services.shared.following import FrameFollower
from flybridge.services.shared.handles import PartHandle
from flybridge.services.space_center.checks import finite, short
from flybridge.services.space_center.flight.frames import ReferenceFrame
from flybridge.services.space_center.game.game import Game
from flybridge.services.space_center.parts.base import (
    MountedFrame,
    OnPart,
    Pose,
    direction_in,
    follow_part,
    frame_from_body,
    position_in,
)
from flybridge.services.space_center.parts.force import Force, push_once
from flybridge.services.space_center.parts.instruments import Experiment, experiment_count
from flybridge.services.space_center.parts.kinds import PartKinds
from flybridge.services.space_center.parts.module import Module, menu_order
from flybridge.services.space_center.parts.resources import OnePart, Resources
from flybridge.services.space_center.parts.thermal import ThermalMembers
from flybridge.services.space_center.shapes import BoundingBox
from flybridge.services.space_center.vessel.crew import CrewMember
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel

if TYPE_CHECKING:
    from flybridge.services.space_center.vessel.vessel import Vessel

NO_TAGS = (
    "The script used name tags, and no part of its craft's file has one. The game refuses them "
    "without the mod KSPCommunityPartModules or kOS."
)


def note_tag_use(game: Game, vessel: SimVessel) -> None:
    if not any(part.spec.tag for part in vessel.parts):
        game.warn(NO_TAGS)


def activation_stage(part: SimPart) -> int:
    """kRPC goes by the icon, which a docking port has even while its staging is off."""
    spec = part.spec
    return spec.stage if spec.staged or "stagingIcon" in spec.definition.record else -1


@dataclass(frozen=True)
class _Mount(OnPart):
    at_centre_of_mass: bool

    def pose(self) -> Pose:
        part = self._part()
        return part.vessel, part.point_body(self._origin_part()), part.body_from_part

    def follow(self, follower: FrameFollower) -> tuple[Action, ...]:
        return follow_part(follower, self._part(), self._origin_part())

    def _origin_part(self) -> Vec3:
        centred = self.at_centre_of_mass and not (part := self._part()).massless
        return part.spec.definition.com_offset if centred else ZERO


@remote_class("SpaceCenter")
class Part(PartKinds, ThermalMembers, PartHandle):
    """A part. The object follows it from vessel to vessel, and across loads."""

    @internal
    def info(self) -> PartInfo:
        return self._part().info

    @property
    def name(self) -> str:
        """Its internal name, as craft files spell it."""
        return self._part().spec.name

    @property
    def title(self) -> str:
        """Its English title."""
        return self._part().spec.definition.title

    @property
    def tag(self) -> str:
        """Its name tag. The game has them only with a mod."""
        note_tag_use(self._game, self._part().vessel)
        return self._part().tag

    @tag.setter
    def tag(self, value: str) -> None:
        short(tag=value)
        note_tag_use(self._game, self._part().vessel)
        self._part().tag = value

    @property
    def cost(self) -> float:
        """In funds, with full tanks. As in kRPC, a variant or a fairing's shell adds nothing."""
        return self._part().spec.definition.cost

    @property
    def vessel(self) -> Vessel:
        """The vessel that it is on now."""
        return self._game.handle(self._part().vessel)

    @property
    def parent(self) -> Part | None:
        """The part that it hangs on; null for the root."""
        parent = self._part().parent
        return None if parent is None else Part(self._game, parent.id)

    @property
    def children(self) -> list[Part]:
        """The parts that hang on it."""
        return [Part(self._game, child.id) for child in self._part().children]

    @property
    def axially_attached(self) -> bool:
        """Whether it is stacked on its parent."""
        return self._part().parent is not None and not self._part().spec.surface_attached

    @property
    def radially_attached(self) -> bool:
        """Whether it is on its parent's surface."""
        return self._part().parent is not None and self._part().spec.surface_attached

    @property
    def stage(self) -> int:
        """The stage that sets it off, or -1."""
        return activation_stage(self._part())

    @property
    def decouple_stage(self) -> int:
        """The stage that drops it, or -1."""
        return self._part().vessel.decouple_stages[self._id]

    @property
    def modules(self) -> list[Module]:
        """Those of its definition, and any other that its file lists."""
        return [Module(self._game, self._id, slot) for slot in menu_order(self._part())]

    @property
    def experiments(self) -> list[Experiment] | None:
        """Its science experiments; null if it has none."""
        count = experiment_count(self._part())
        return [Experiment(self._game, self._id, index) for index in range(count)] or None

    @property
    def experiment(self) -> Experiment | None:
        """Its one science experiment; null if it has none."""
        experiments = self.experiments or []
        if len(experiments) > 1:
            raise InvalidOperationError("The part has several experiments. Use Part.experiments.")
        return experiments[0] if experiments else None

    @property
    def massless(self) -> bool:
        """Whether its parent carries its mass."""
        return self._part().massless

    @property
    def mass(self) -> float:
        """In kg, with its resources; zero if it is massless."""
        return self._part().mass

    @property
    def dry_mass(self) -> float:
        """In kg, without its resources; zero if it is massless."""
        return self._part().dry_mass

    @property
    def moment_of_inertia(self) -> Vec3:
        """In kg m², about its own centre of mass and axes."""
        return self._part().inertia

    @property
    def inertia_tensor(self) -> list[float]:
        """The same as a matrix, row by row."""
        x, y, z = self._part().inertia
        return [x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z]

    @property
    def resources(self) -> Resources:
        """Its tanks."""
        return Resources(self._game, OnePart(self._game, self._id))

    @property
    def has_real_fuels_tank(self) -> bool:
        """False: tanks follow the stock game's laws."""
        self._part()
        return False

    @property
    def crossfeed(self) -> bool:
        """Whether fuel passes through it."""
        return self._part().spec.crossfeed

    @property
    def is_fuel_line(self) -> bool:
        """Whether it is a fuel line."""
        return self._part().spec.module(*FUEL_LINES) is not None

    def _fuel_lines(self) -> list[tuple[int, int]]:
        """The ids of the source and the target of each line aboard."""
        if self.is_fuel_line:
            raise InvalidOperationError("Part is a fuel line. Ask the parts at its ends.")
        specs = (part.spec for part in self._part().vessel.parts)
        ends = ((spec.parent, spec.fuel_target) for spec in specs)
        return [(start, end) for start, end in ends if start is not None and end is not None]

    @property
    def fuel_lines_from(self) -> list[Part]:
        """The parts that feed it through a fuel line."""
        return [Part(self._game, start) for start, end in self._fuel_lines() if end == self._id]

    @property
    def fuel_lines_to(self) -> list[Part]:
        """The parts that it feeds through a fuel line."""
        return [Part(self._game, end) for start, end in self._fuel_lines() if start == self._id]

    @property
    def crew(self) -> list[CrewMember]:
        """The kerbals in it."""
        return [CrewMember(self._game, name) for name in self._part().spec.crew]

    @property
    def crew_capacity(self) -> int:
        """Its seats."""
        return self._part().spec.definition.crew_capacity

    @property
    def available_seats(self) -> UInt32:
        """Its empty seats."""
        return max(self.crew_capacity - len(self._part().spec.crew), 0)

    @property
    def impact_tolerance(self) -> float:
        """The fastest impact that it survives, in m/s."""
        return self._part().spec.definition.crash_tolerance

    @property
    def shielded(self) -> bool:
        """Whether a closed fairing or bay keeps the air off it."""
        return self._part().shielded

    @property
    def splashed(self) -> bool:
        """Whether it is in water."""
        return self._part().splashed

    @property
    def static_pressure(self) -> Float32:
        """Of the air at the vessel's centre of mass, in pascals."""
        return self._part().vessel.blocks.state.static_pressure

    @property
    def dynamic_pressure(self) -> Float32:
        """In pascals, from its own speed through the air; zero while shielded."""
        part = self._part()
        state = part.vessel.blocks.state
        spin_body = sub(state.rate_body, unrotate(state.world_from_body, state.planet_rate_world))
        swing_body = cross(spin_body, sub(part.position_body, state.com_body))
        air_world = add(state.surface_velocity_world, rotate(state.world_from_body, swing_body))
        return 0.0 if part.shielded else 0.5 * state.density * dot(air_world, air_world)

    def drag(self, reference_frame: ReferenceFrame) -> Vec3:
        """The drag on it, in newtons."""
        return direction_in(reference_frame, self._part().vessel, self._part().drag_body)

    def lift(self, reference_frame: ReferenceFrame) -> Vec3:
        """The lift on it, in newtons."""
        return direction_in(reference_frame, self._part().vessel, self._part().lift_body)

    def position(self, reference_frame: ReferenceFrame) -> Vec3:
        """The origin of its model, in metres."""
        part = self._part()
        return position_in(reference_frame, part.vessel, part.position_body)

    def center_of_mass(self, reference_frame: ReferenceFrame) -> Vec3:
        """In metres; its position, if it is massless."""
        vessel, point_body, _ = _Mount(self._game, self._id, True).pose()
        return position_in(reference_frame, vessel, point_body)

    def velocity(self, reference_frame: ReferenceFrame) -> Vec3:
        """Of its origin, in m/s."""
        part = self._part()
        vessel, point_body = part.vessel, part.position_body
        motion = reference_frame.motion(vessel.body.index)
        return motion.velocity(
            vessel.point_world(point_body), vessel.point_velocity_world(point_body)
        )

    def rotation(self, reference_frame: ReferenceFrame) -> Quat:
        """As a quaternion x, y, z, w."""
        part = self._part()
        return compose(frame_from_body(reference_frame, part.vessel), part.body_from_part)

    def direction(self, reference_frame: ReferenceFrame) -> Vec3:
        """Its y axis."""
        return rotate(self.rotation(reference_frame), Y_AXIS)

    def bounding_box(self, reference_frame: ReferenceFrame) -> BoundingBox:
        """The box along the frame's axes that holds the box of its drag cube."""
        part = self._part()
        points_world = [part.vessel.point_world(corner) for corner in part.corners_body()]
        return BoundingBox(*reference_frame.motion(part.vessel.body.index).box(points_world))

    @property
    def reference_frame(self) -> ReferenceFrame:
        """A frame at its position, with its axes."""
        return MountedFrame(self._game, _Mount(self._game, self._id, False))

    @property
    def center_of_mass_reference_frame(self) -> ReferenceFrame:
        """A frame at its centre of mass, with its axes."""
        return MountedFrame(self._game, _Mount(self._game, self._id, True))

    def add_force(
        self, caller: Caller, force: Vec3, position: Vec3, reference_frame: ReferenceFrame
    ) -> Force:
        """Push it steadily, in newtons."""
        self._part()
        return Force(self, force, position, reference_frame, caller)

    def instantaneous_force(
        self, force: Vec3, position: Vec3, reference_frame: ReferenceFrame
    ) -> None:
        """Push it for one physics step, in newtons."""
        finite(force=force, position=position)
        push_once(self._part(), force, position, reference_frame)

    @property
    def highlighted(self) -> bool:
        """Whether it is marked on the screen. The mark goes with the client that set it."""
        return self._game.parts.highlights.holds(self._part().id)

    @member("set_Highlighted")
    def set_highlighted(self, value: bool, caller: Caller) -> None:
        self._game.parts.highlights.hold(self._part().id, value, caller)

    @member("set_Glow")
    def set_glow(self, value: bool, caller: Caller) -> None:
        """The same as `highlighted`."""
        self.set_highlighted(value, caller)

    @property
    def highlight_color(self) -> ColorRGB:
        """The colour of that mark."""
        return ColorRGB(*self._part().extras.get("highlight.color", (0.0, 1.0, 0.0)))

    @highlight_color.setter
    def highlight_color(self, value: ColorRGB) -> None:
        self._part().extras["highlight.color"] = tuple(value)

    @member("get_HighlightColor", old_clients=True)
    def highlight_color_in_doubles(self) -> Vec3:
        """The colour of that mark."""
        return self.highlight_color
