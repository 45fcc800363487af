"""Parts that fail at a time, or on a condition."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from flybridge.core.conditions import Condition, parse_conditions
from flybridge.core.errors import InputError
from flybridge.host.state import State
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Floats, Ints, Record, Rows
from flybridge.maths.vec import norm
from flybridge.sim.modules.base import SimModule
from flybridge.sim.modules.engine import EngineModule
from flybridge.sim.modules.surface import SurfaceModule
from flybridge.sim.physics.fleet import Fleet, ship_at
from flybridge.sim.physics.sensing import fill_in
from flybridge.sim.scene import values
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

ENGINE_OUT, JAMMED_FIN = "engine_out", "jammed_fin"
_KINDS: dict[str, tuple[str, type[SimModule]]] = {
    ENGINE_OUT: ("engine", EngineModule),
    JAMMED_FIN: ("control surface", SurfaceModule),
}
_KEYS = ("kind", "part", "index", "vessel", "time_s", "when", "angle_deg")
# Of the vessel that has the part, in the order of `_meets`.
FIGURES = (
    *("altitude_m", "height_m", "speed_ms", "vertical_speed_ms", "mach", "dynamic_pressure_pa"),
    *("propellant_kg", "stage"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class PartFailure:
    """As a scenario states it."""

    kind: str
    part: str | None  # a tag, a name or a title; None for every part of the kind
    index: int | None  # among those
    vessel: str | None  # None for the active one
    time: values.Between  # [s] from the start, before which it does not come
    when: tuple[Condition, ...]
    angle: float | None  # [rad] at which a fin jams; None for where it is

    def fitted(self, vessel: SimVessel, seed: int | None, number: int) -> FittedFailure:
        """`number` is its place among the scenario's, so that each has a draw of its own."""
        noun, module = _KINDS[self.kind]
        parts = [part for part in vessel.parts if part.modules_of(module)]
        if not parts:
            raise InputError(f"{vessel.name} has no {noun} for the failure {self.kind}.")
        if self.part is not None:
            name = values.one_of(noun, self.part, (n for part in parts for n in _names(part)))
            parts = [p for p in parts if name.casefold() in map(str.casefold, _names(p))]
        if self.index is not None:
            if self.index >= len(parts):
                last = len(parts) - 1
                raise InputError(
                    f"The index of {self.kind} runs from 0 to {last}, not {self.index}."
                )
            parts = [parts[self.index]]
        for surface in (each for part in parts for each in part.modules_of(SurfaceModule)):
            most = max(abs(surface.row.range), abs(surface.row.deploy_angle))
            if self.angle is not None and abs(self.angle) > most + 1e-6:
                raise InputError(f"angle_deg is beyond the fin's {math.degrees(most):.4g} degrees.")
        time = self.time.draw(seed, f"failure {number}")
        ids = tuple(part.persistent_id for part in parts)
        return FittedFailure(replace(self, time=values.Between(time, time)), ids, vessel.world.ut)


@dataclass(frozen=True, slots=True)
class FittedFailure:
    """With its parts and its time chosen."""

    failure: PartFailure
    parts: tuple[int, ...]  # persistentIds, which outlast a save
    start_ut: float  # [s]

    def arm(self, world: World) -> None:
        if ids := [part.id for part in world.parts.values() if part.persistent_id in self.parts]:
            world.start(_FailureWatch(world, self.failure, ids, self.start_ut))


class Threshold(Record):
    """A condition, by whether it holds on each side of its limit."""

    figure: int
    limit: float
    below: bool
    at_limit: bool
    above: bool


class Trigger(Bundle):
    due_ut: Floats  # [s] (1,)
    thresholds: Rows[Threshold]
    vessels: Ints  # (vessel, 2) the place in the fleet, and the stage, of those that have the parts


def new_trigger(
    due_ut: float, thresholds: Rows[Threshold], vessels: list[tuple[int, int]]
) -> Trigger:
    places = np.array(vessels, np.int64).reshape(-1, 2)
    return Trigger(due_ut=np.array([due_ut]), thresholds=thresholds, vessels=places)


@kernel
def may_fail(fleet: Fleet, trigger: Trigger) -> bool:
    for index in range(0 if fleet.step.ut < trigger.due_ut[0] else len(trigger.vessels)):
        ship, stage = ship_at(fleet, trigger.vessels[index, 0]), trigger.vessels[index, 1]
        if ship.motion.unloaded_steps > 0 and fleet.step.sketchy:
            fill_in(fleet)
        if _meets(ship.blocks.state, stage, trigger.thresholds):
            return True
    return False


@compiled
def _meets(state: State, stage: int, thresholds: Rows[Threshold]) -> bool:
    figures = (
        state.altitude,
        state.surface_height,
        norm(state.surface_velocity_world),
        state.vertical_speed,
        state.mach,
        state.dynamic_pressure,
        state.propellant_mass,
        float(stage),
    )
    met = True
    for each in thresholds:
        value, limit = figures[each.figure], each.limit
        beside = (each.below and value < limit) or (each.above and value > limit)
        met &= beside or (each.at_limit and value == limit)
    return met


class _FailureWatch(WorldTask):
    """A task of the world, so that a checkpoint holds it. Once it has acted it costs nothing."""

    def __init__(
        self, world: World, failure: PartFailure, parts: list[int], start_ut: float
    ) -> None:
        self._world, self._failure, self._parts = world, failure, parts
        self._due_ut = start_ut + failure.time.low - 1e-6
        self._thresholds = Threshold.rows(len(failure.when))
        for row, each in zip(self._thresholds, failure.when, strict=True):
            row.figure, row.limit = FIGURES.index(each.name), each.limit
            row.below, row.at_limit, row.above = map(each.holds, (-math.inf, each.limit, math.inf))
        moment = [f"{failure.time.low:g} s"] * bool(failure.time.low) + [*map(str, failure.when)]
        # A flight that ends before its failure has not shown that it survives one.
        self._warning = f"The failure {failure.kind} ({', '.join(moment)}) did not come about."
        world.warnings.append(self._warning)

    def action(self, fleet: Fleet) -> Action | None:
        world = self._world
        owners = {world.parts[each].vessel for each in self._parts if each in world.parts}
        if not owners:
            return None
        vessels = [(world.vessels.index(vessel), vessel.current_stage) for vessel in owners]
        return Action(may_fail, fleet, new_trigger(self._due_ut, self._thresholds, vessels))

    def run(self, dt: float) -> bool:
        world = self._world
        parts = [world.parts[each] for each in self._parts if each in world.parts]
        if world.ut < self._due_ut:
            return bool(parts)
        due = [
            part
            for part in parts
            if _meets(part.vessel.records.state, part.vessel.current_stage, self._thresholds)
        ]
        for part in due:
            self._fail(part)
        self._parts = [part.id for part in parts if part not in due]
        return bool(self._parts)

    def _fail(self, part: SimPart) -> None:
        world, failure = self._world, self._failure
        if failure.kind == ENGINE_OUT:
            for engine in part.modules_of(EngineModule):
                engine.fail()
        else:
            for surface in part.modules_of(SurfaceModule):
                surface.jam(failure.angle)
        if self._warning:
            world.warnings.remove(self._warning)
            self._warning = ""
        world.changes.pending = True
        what = f"{failure.kind.replace('_', ' ')}: {part.spec.definition.title}"
        world.post("part.failure", part.vessel, what, part=part.persistent_id)


def read_failure(table: Mapping[str, Any]) -> PartFailure:
    values.check_keys(table, _KEYS, needed=("kind",))
    kind = values.one_of("kind of failure", table["kind"], _KINDS)
    if "time_s" not in table and "when" not in table:
        raise InputError("Say when it fails: give time_s, when, or both.")
    if "angle_deg" in table and kind != JAMMED_FIN:
        raise InputError(f"angle_deg is for {JAMMED_FIN}.")
    texts = {
        key: values.text(key, table[key]) for key in ("part", "vessel", "when") if key in table
    }
    conditions = parse_conditions(texts["when"]) if "when" in texts else ()
    angle = table.get("angle_deg")
    return PartFailure(
        kind=kind,
        part=texts.get("part"),
        index=values.whole("index", table["index"]) if "index" in table else None,
        vessel=texts.get("vessel"),
        time=values.span("time_s", table.get("time_s", 0.0), 0.0),
        when=tuple(replace(c, name=values.one_of("figure", c.name, FIGURES)) for c in conditions),
        angle=None if angle is None else math.radians(values.number("angle_deg", angle)),
    )


def _names(part: SimPart) -> list[str]:
    return [name for name in (part.spec.tag, part.spec.name, part.spec.definition.title) if name]
