"""Docking ports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.files.save_format import escaped, unescaped
from flybridge.ksp.files.save_writer import node_of
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.modules import Module
from flybridge.maths.vec import add_scaled, dot, scale
from flybridge.sim.modules.actions import Actions, calls, switches
from flybridge.sim.modules.base import Cut
from flybridge.sim.modules.deployable import Door
from flybridge.sim.modules.separation import IMPULSE_PER_FORCE, Releaser
from flybridge.sim.physics.ports import face_world
from flybridge.sim.physics.ship import PortRow
from flybridge.sim.saves.fields import whole

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel

SIDEWAYS: Vec3 = (0.0, 0.0, -1.0)  # where a port in the side of a hull looks
GONE = -1  # the id of a part that is no more


@dataclass(frozen=True, slots=True)
class FormerVessel:
    """What a vessel was before it docked, and is again when it undocks."""

    name: str
    vessel_type: str
    root: int  # part ids
    control_part: int
    current_stage: int


class DockingPort(Releaser):
    kinds = (kinds.DOCKING_PORTS,)
    actions: ClassVar[Actions] = {
        **switches(
            "part.spec.crossfeed",
            "ToggleXFeedAction",
            "EnableXFeedAction",
            "DisableXFeedAction",
            by="part.set_crossfeed",
        ),
        **dict.fromkeys(("UndockAction", "DecoupleAction"), calls("undock")),
        "MakeReferenceToggle": lambda m, _: m.part.vessel.control_from(m.part),
    }

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.impulse = IMPULSE_PER_FORCE * spec.number("undockEjectionForce", 10.0)
        self.node_types = frozenset(map(str.strip, spec.text("nodeType", "size1").split(",")))
        self.former: FormerVessel | None = None
        self.leaving: int | None = None  # the port it has let go, until they are clear
        self.docked_to: int | None = None
        self._node = spec.text("referenceAttachNode", "")
        if self._node in part.spec.nodes:
            node = part.spec.nodes[self._node]
            self.position_part, self.direction_part = node.position, node.direction
        else:
            self.direction_part = SIDEWAYS if "top" in part.spec.nodes else Y_AXIS
            extent = abs(dot(part.solid.half, self.direction_part))
            self.position_part = add_scaled(part.solid.centre, self.direction_part, extent)
        self._row = self._slot(
            "ports",
            PortRow,
            position_part=self.position_part,
            direction_part=self.direction_part,
            reengage_distance=spec.number("minDistanceToReEngage", 1.0),
        )

    @property
    def row(self) -> PortRow:
        return self._row.row

    @property
    def index(self) -> int:
        """Of its row."""
        return self._row.start

    def link(self, layout: VesselLayout) -> None:
        shield = self.shield
        self.row.part = self.part.index
        self.row.shield = -1 if shield is None else shield.slots["animations"].start

    @property
    def partner(self) -> SimPart | None:
        """The part on its face: another port, or whatever was put there in the editor."""
        part, tree = self.part, self.part.vessel.tree
        if self._node:
            return part.neighbour(part.spec.attached.get(self._node))
        if tree.joint(part.id, self.docked_to) is not None:
            return part.neighbour(self.docked_to)
        if not self.spec.text("state", "").startswith("Docked") or self.docked_to is not None:
            return None
        beside = (other for other in (part.parent, *part.children) if other)
        return next((other for other in beside if other.module(DockingPort)), None)

    @property
    def shield(self) -> Door | None:
        return self.part.module(Door)

    @property
    def ready(self) -> bool:
        shield = self.shield
        uncovered = (shield is None or shield.extension == 1.0) and not self.part.shielded
        return uncovered and self.partner is None and self.leaving is None

    def undock(self) -> list[SimVessel]:
        """Gives the new vessel, or none if nothing was on the port."""
        return self.part.vessel.world.split(self.part.vessel, self.fire(), "vessel.undock")

    def fire(self) -> list[Cut]:
        if (partner := self.partner) is None:
            return []
        if other := partner.module(DockingPort):
            self.leaving, other.leaving = partner.id, self.part.id
        return [Cut(self.part, partner, scale(self.direction_part, self.impulse))]

    @property
    def position_world(self) -> Vec3:
        return face_world(self.part.vessel.ship, self.row)[0]

    def saved(self) -> dict[str, Any]:
        docked = (partner := self.partner) and partner.module(DockingPort)
        return {"state": "Docked" if docked else "Ready", "crossfeed": self.part.spec.crossfeed}

    def saved_nodes(self) -> list[ConfigNode]:
        parts = self.part.vessel.world.parts

        def uid(part_id: int | None) -> int | None:
            return None if part_id is None else parts[part_id].flight_id if part_id in parts else 0

        lines: dict[str, object] = {"dockedTo": uid(self.docked_to), "leaving": uid(self.leaving)}
        if former := self.former:
            lines |= {"formerName": escaped(former.name), "formerType": former.vessel_type}
            lines |= {"formerRoot": uid(former.root), "formerStage": former.current_stage}
            lines["formerControl"] = uid(former.control_part)
        return [node_of("DOCKING", lines)]

    def restore(self, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
        super().restore(own, part_ids)
        node = own.child("DOCKING")

        def part_id(key: str) -> int:
            return part_ids.get(whole(node.require(key)), GONE)

        self.docked_to = part_id("dockedTo") if node.value("dockedTo") else None
        self.leaving = part_id("leaving") if node.value("leaving") else None
        if name := node.value("formerName"):
            self.former = FormerVessel(
                name=unescaped(name.text),
                vessel_type=node.require("formerType").text,
                root=part_id("formerRoot"),
                control_part=part_id("formerControl"),
                current_stage=whole(node.require("formerStage")),
            )
