"""What opens, unfolds or lights up: doors and bays, antennas, radiators, lamps."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.host.effectors import Animation
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.ksp.parts import kinds
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import ModuleKind
from flybridge.ksp.parts.modules import Module
from flybridge.maths.vec import clamp, scale, vec3
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.base import InRow, SimModule, Watched, label, take_stock
from flybridge.sim.modules.breaking import why_broken
from flybridge.sim.modules.separation import Fairing, Shroud
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.moving_parts import place_nozzle
from flybridge.sim.physics.rigging import Fold
from flybridge.sim.physics.ship import FrailPart, Ship
from flybridge.sim.saves.fields import Field, flag, share
from flybridge.sim.vessel.shapes import ShapeRows, change_shape
from flybridge.sim.vessel.solids import Solid, box_of

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart

USUAL_DURATION = 4.0  # [s] of an animation whose length is not in the table
USUAL_WIND_RESISTANCE = 3.0  # [kPa]
USUAL_IMPACT_RESISTANCE = 2.0  # [m/s]


class Deployable(SimModule):
    """An antenna, radiator or panel. One with no stowed shape is always out."""

    kinds: ClassVar[tuple[ModuleKind, ...]] = (kinds.ANTENNAS, kinds.RADIATORS)
    actions: ClassVar[Actions] = switches(
        "opening", "ExtendPanelsAction", "ExtendAction", "RetractAction", by="deploy"
    )
    saved_state: ClassVar[tuple[Field, ...]] = (
        Field("opening", "opening", flag),
        Field("extension", "extension", share),
    )
    cube_states = ("RETRACTED", "EXTENDED_A")
    frail: ClassVar[bool] = True
    opening, extension = InRow[bool](), InRow[float]()

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self._fold = self._slot("folds", Fold, duration=spec.mesh.get("clip_s", USUAL_DURATION))
        self.deployable = "RETRACTED" in part.spec.cubes or spec.flag("isTracking", True)
        self.retractable = self.deployable and spec.flag("retractable", True)
        self.opening = spec.text("deployState", "").startswith("EXTEND") or not self.deployable
        self.extension = float(self.opening)
        self.broken = spec.text("deployState", "") == "BROKEN"
        self._limits = self._slot(
            "frail_parts",
            FrailPart,
            int(self.frail and self.deployable and spec.flag("isBreakable", True)),
            most_pressure=1e3 * spec.number("windResistance", USUAL_WIND_RESISTANCE),
            most_speed=spec.number("impactResistance", USUAL_IMPACT_RESISTANCE),
        )

    @property
    def row(self) -> Fold:
        return self._fold.row

    @property
    def index(self) -> int:
        return self._fold.start

    def deploy(self, on: bool) -> None:
        if self.deployable and not self.broken and (self._can_open() if on else self.retractable):
            self.opening = on
            self._start()

    def action(self, fleet: Fleet) -> Action:
        part = self.part
        blends = part.shaper() is self
        return Action(unfold, fleet, part.vessel.ship, part.shape(), self.index, blends)

    def run(self, dt: float) -> bool:
        if self.extension != self.row.before:
            self._moved()
        return self.extension != self.opening

    def tear(self) -> str | None:
        """Break it if this step does, and say why."""
        exposed = self._limits.count and self._limits.row.exposed and not self.part.vessel.packed
        sentence = why_broken(self, self._limits.row) if exposed else None
        if sentence:
            self.broken, self.opening, self.extension = True, False, 0.0
            for part in (self.part, *self.part.covered()):
                part.expose()
            self._moved()
        return sentence

    def place(self) -> None:
        self._limits.fill(exposed=self.extension > 0.0 and not self.part.shielded)

    def saved(self) -> dict[str, Any]:
        state = "EXTENDED" if self.opening else "RETRACTED"
        return {"deployState": "BROKEN" if self.broken else state}

    def blending(self) -> tuple[DragCube, DragCube, float] | None:
        stowed, out = map(self.part.spec.cubes.get, self.cube_states)
        return (stowed, out, self.extension) if stowed and out else None

    def outline(self) -> Solid | None:
        cube = self.drag_cube()
        return box_of(cube) if cube and self.extension > 0.0 else None

    def _can_open(self) -> bool:
        return not self.part.shielded

    def _moved(self) -> None:
        """Called at least for the first and the last step of a motion."""
        self.place()


@kernel
def unfold(fleet: Fleet, ship: Ship, shape: ShapeRows, row: int, blends: bool) -> bool:
    """Gives whether it has arrived."""
    rigging, fold = shape.rigging, shape.rigging.folds[row]
    fold.before = fold.extension
    if fold.extension != fold.opening:
        step = fleet.step.dt / fold.duration
        fold.extension = clamp(fold.extension + (step if fold.opening else -step), 0.0, 1.0)
        change_shape(ship, shape, blends, fold.extension)
    if fold.animation >= 0:
        animation = ship.blocks.animations[fold.animation]
        animation.opening, animation.extension = fold.opening, fold.extension
        for mount in rigging.mounts:
            if mount.fold == row:
                place_nozzle(ship, rigging, mount)
    return fold.extension == fold.opening


class Door(Deployable):
    """The game's generic animation. Some run backward, so `extension` is not always its time."""

    kinds = (kinds.DOORS,)
    actions = switches("opening", "ToggleAction", by="deploy")
    frail = False

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.deployable, self.retractable = True, not spec.flag("isOneShot", False)
        bay = part.spec.module(*kinds.CARGO_BAYS)
        self.is_bay_door = bay is not None and bay.number("DeployModuleIndex", -1.0) == spec.number(
            "index", 0.0
        )
        closed_at = bay.number("closedPosition", 0.0) if bay and self.is_bay_door else 0.0
        self.cube_states = ("A", "B") if closed_at else ("B", "A")
        self.opening = abs(spec.number("animTime", closed_at) - closed_at) > 0.5
        self.extension = float(self.opening)
        self._row = self._slot("animations", Animation)
        # [rad] A thrust reverser swings each nozzle of its engine by one of these rotation vectors.
        turns_deg = spec.mesh.get("nozzle_turns", ())
        self.nozzle_turns = [scale(vec3(turn), math.radians(1.0)) for turn in turns_deg]

    def saved(self) -> dict[str, Any]:
        backward = self.cube_states[0] == "A"
        return {"animTime": abs(backward - self.extension)}

    def link(self, layout: VesselLayout) -> None:
        label(self._row.row, self)
        self.row.animation = self._row.start

    def place(self) -> None:
        self._row.row.opening, self._row.row.extension = self.opening, self.extension

    def _can_open(self) -> bool:
        return True

    def _moved(self) -> None:
        if self.is_bay_door and 0.0 in (self.row.before, self.extension):
            self.part.vessel.reshape()


class CargoBay(SimModule):
    kinds = (kinds.CARGO_BAYS,)

    @property
    def door(self) -> Door | None:
        return next((door for door in self.part.modules_of(Door) if door.is_bay_door), None)

    @property
    def open_ends(self) -> list[tuple[str, str]]:
        """The outer and the inner node of each end that has no wall of its own."""
        return [
            (outer, self.spec.text(f"nodeInner{end}ID", ""))
            for end in ("Fore", "Aft")
            if (outer := self.spec.text(f"nodeOuter{end}ID", ""))
        ]

    @property
    def closed(self) -> bool:
        """A fairing has this module too, but no door: its own module says what it covers."""
        if (door := self.door) is not None:
            return door.extension == 0.0
        if self.part.module(Fairing):
            return False
        return not any(wall.jettisoned for wall in self.part.modules_of(Shroud))


class Light(SimModule):
    kinds = (kinds.LIGHTS,)
    actions: ClassVar[Actions] = {
        **switches("on", "", "LightOnAction", "LightOffAction"),
        "ToggleLightAction": lambda light, on: setattr(light, "on", on),
    }
    on = Watched[bool](take_stock)

    def charge_rate(self) -> float:
        return -self.spec.number("resourceAmount", 0.0) * self.on
