"""Decouplers, launch clamps, fairings and shrouds."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.parts.shapes import FAIRING_CLOSED
from flybridge.ksp.staging import shell_mass
from flybridge.maths.vec import scale, unrotate
from flybridge.sim.modules.actions import Actions, calls, switches
from flybridge.sim.modules.base import Cut, SimModule
from flybridge.sim.vessel.solids import Solid, box_of, outside_of_mount

if TYPE_CHECKING:
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel

IMPULSE_PER_FORCE = 10.0  # [N s] for each unit of a part's `ejectionForce`
TIP_SLACK = 0.01  # [m]


class Releaser(SimModule):
    """A module that lets go of joints."""

    impulse = 0.0  # [N s] on each side

    def fire(self) -> list[Cut]:
        part = self.part
        joints = part.vessel.tree.joints_cut_by(part.spec, self.spec)
        others = (part.parent if joint == part.id else part.neighbour(joint) for joint in joints)
        return [self._cut(other) for other in others if other]

    def _cut(self, other: SimPart) -> Cut:
        part, spec = self.part, self.part.spec
        name = next((name for name, there in spec.attached.items() if there == other.id), "")
        if name in spec.nodes:
            return Cut(part, other, scale(spec.nodes[name].direction, self.impulse))
        node = spec.definition.surface_node
        direction = part.toward(other, node.direction if node else Y_AXIS)
        return Cut(part, other, scale(unrotate(part.body_from_part, direction), self.impulse))

    def release(self) -> list[SimVessel]:
        """Gives the new vessels."""
        return self.part.vessel.world.split(self.part.vessel, self.fire())


class Decoupler(Releaser):
    kinds, decides_stages = (kinds.DECOUPLERS,), True
    actions: ClassVar[Actions] = {"DecoupleAction": calls("release")}
    fired: bool
    force_share: float

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.impulse = IMPULSE_PER_FORCE * spec.number("ejectionForce", 10.0) * self.force_share

    def fire(self) -> list[Cut]:
        cuts = [] if self.fired else super().fire()
        self.fired = True
        return cuts

    def obstacle(self) -> Solid | None:
        node = self.part.spec.definition.surface_node
        radial = self.spec.text("explosiveNodeID", "") == "srf"
        return outside_of_mount(self.part.solid, node.position) if node and radial else None


class Clamp(Releaser):
    kinds = (kinds.CLAMPS,)
    actions: ClassVar[Actions] = {"ReleaseClamp": calls("release")}


class CrossfeedSwitch(SimModule):
    kinds = (kinds.CROSSFEED_SWITCHES,)
    actions = switches(
        "part.spec.crossfeed",
        "ToggleAction",
        "EnableAction",
        "DisableAction",
        by="part.set_crossfeed",
    )

    def saved(self) -> dict[str, Any]:
        return {"crossfeedStatus": self.part.spec.crossfeed}


class Fairing(SimModule):
    """The shell vanishes when it opens: in the game too its panels are no vessels."""

    kinds = (kinds.FAIRINGS,)
    actions: ClassVar[Actions] = {"DeployFairingAction": calls("jettison")}
    decides_stages = True

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.jettisoned = spec.text("fsm", "") == "st_flight_deployed"
        sections = [node for node in spec.nodes if node.name == "XSECTION"]
        # [m] height and radius, from the bottom up
        self.profile = sorted((s.number("h", 0.0), abs(s.number("r", 0.0))) for s in sections)
        # An interstage shell ends wider than a tip, against the stage above.
        wide = (
            bool(self.profile) and self.profile[-1][1] > spec.number("capRadius", 0.0) + TIP_SLACK
        )
        self.interstage = spec.number("interstageCraftID", float(wide)) != 0.0
        self.plugged = False  # that stage is still there: `shield_parts` finds out

    @property
    def standing(self) -> bool:
        return not self.jettisoned and len(self.profile) > 1

    @property
    def sealed(self) -> bool:
        """The editor also allows a shell with an open end."""
        shut = self.plugged if self.interstage else self.spec.flag("isCapped", True)
        return self.standing and shut

    def jettison(self) -> None:
        if not self.jettisoned:
            self.jettisoned = True
            part, vessel = self.part, self.part.vessel
            shell = shell_mass(part.spec)
            part.own_dry_mass -= shell * vessel.world.dry_mass_factor
            part.spec = replace(part.spec, dry_mass=part.spec.dry_mass - shell)
            vessel.reshape()
            vessel.world.changes.pending = True  # for whoever shows its outline

    def fire(self) -> list[Cut]:
        self.jettison()
        return []

    def saved(self) -> dict[str, Any]:
        return {"fsm": "st_flight_deployed"} if self.jettisoned else {}

    def drag_cube(self) -> DragCube | None:
        cubes = self.part.spec.cubes
        if not self.jettisoned and FAIRING_CLOSED in cubes:
            return cubes[FAIRING_CLOSED]
        return next(cube for state, cube in cubes.items() if state != FAIRING_CLOSED)

    def lid(self) -> tuple[Vec3, float] | None:
        covered = self.standing and self.plugged
        return (Y_AXIS, math.pi * self.profile[-1][1] ** 2) if covered else None

    def outline(self) -> Solid | None:
        return None if self.jettisoned else box_of(self.part.drag_cube())


class ServiceModule(SimModule):
    """Staging throws off its wall."""

    kinds = (kinds.SERVICE_MODULES,)

    @property
    def staged(self) -> bool:
        return self.spec.flag("stagingEnabled", True)

    def fire(self) -> list[Cut]:
        for shroud in self.part.modules_of(Shroud):
            shroud.jettison()
        return []


class Shroud(SimModule):
    """The wall of a service module, or what covers an engine while something is under that."""

    kinds = (kinds.SHROUDS,)
    actions: ClassVar[Actions] = {"JettisonAction": calls("jettison")}

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self._gone = spec.flag("isJettisoned", False) or spec.flag("shroudHideOverride", False)

    @property
    def jettisoned(self) -> bool:
        node = self.spec.text("bottomNodeName", "bottom")
        falls_off = self.part.spec.module(*kinds.SERVICE_MODULES) is None
        return self._gone or (falls_off and node not in self.part.spec.attached)

    def jettison(self) -> None:
        self._gone = True
        self.part.vessel.reshape()

    def saved(self) -> dict[str, Any]:
        return {"isJettisoned": self.jettisoned}

    def drag_cube(self) -> DragCube | None:
        covered = any(not shroud.jettisoned for shroud in self.part.modules_of(Shroud))
        return self.part.spec.cubes.get("Fairing" if covered else "Clean")
