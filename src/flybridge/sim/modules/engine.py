"""Engines, their gimbals, their modes and their intakes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.host.commands import EngineCommand, PivotCommand
from flybridge.host.effectors import Engine, Gimbal, Nozzle, Pivot
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Rows
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.files.save_writer import node_of
from flybridge.ksp.parts import figures, kinds
from flybridge.ksp.parts.engines import Propellant, engines
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.physics import STANDARD_GRAVITY
from flybridge.maths.vec import clamp, vec3
from flybridge.sim.modules.actions import Actions, axis_switches, switches
from flybridge.sim.modules.base import (
    Cut,
    E,
    RowModule,
    SimModule,
    Watched,
    take_stock,
)
from flybridge.sim.modules.deployable import Door
from flybridge.sim.physics import rigging
from flybridge.sim.physics.actuators.feed import EMPTY
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.ship import DelayedOverride, EngineWork, Ship
from flybridge.sim.saves.fields import (
    Field,
    apply,
    between,
    flag,
    lines_of,
    positive,
)

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart, SimTank

INTAKE_AIR = "IntakeAir"
# Engines that 155xp/ksp-sim dropped on their bells in KSP 1.12.5, and did not lose: the Swivel.
PROVEN_BELLS = ("liquidEngine2.v2",)
FLAMEOUT_FLOW = 0.07  # of a jet's rated flow, unless its part says otherwise
PIVOT = tuple(Field(axis, f"angle_{axis}", between(-math.pi, math.pi)) for axis in "xy")


class Consumer(RowModule[E]):
    """A module that burns propellants."""

    propellants: tuple[Propellant, ...]

    def available(self, propellant: Propellant) -> tuple[float, float]:
        """The amount and the capacity [units] of the open tanks that it can draw on."""
        tanks = [tank for tank in self._tanks(propellant) if tank.enabled]
        return sum(tank.amount for tank in tanks), sum(tank.capacity for tank in tanks)

    @property
    def has_fuel(self) -> bool:
        return all(
            any(tank.amount > EMPTY and tank.enabled for tank in self._tanks(propellant))
            for propellant in self.propellants
        )

    def _tanks(self, propellant: Propellant) -> list[SimTank]:
        return self.part.vessel.tanks_for(self.part, propellant.resource.name, propellant.flow_mode)


class EngineModule(Consumer[Engine]):
    kinds, table, record, decides_stages = (kinds.ENGINES,), "engines", Engine, True
    actions: ClassVar[Actions] = {
        **switches("row.ignited", "OnAction", "ActivateAction", "ShutdownAction", by="set_active"),
        **switches("row.independent", "ToggleThrottle"),
    }
    saved_state = (
        Field("flameout", "row.flameout", flag),
        Field("propellantMet", "row.propellant_met", positive),
    )
    was_shut_down: bool
    failed = False

    def __init__(self, part: SimPart, spec: Module) -> None:
        world, count = part.vessel.world, len(spec.nozzles)
        self.figures = next(e for e in engines(part.spec, world.resources) if e.module is spec)
        super().__init__(part, spec, **figures.engine(spec, self.figures.max_thrust))
        self.selected, self.propellants = self.figures.selected, self.figures.propellants
        row = self.row
        row.nozzle_count, row.throttle_locked = count, self.figures.throttle_locked
        row.ignited, row.propellant_met = row.ignited and self.selected, 1.0
        row.current_throttle = clamp(row.current_throttle, 0.0, 1.0) * row.ignited
        alternator = part.spec.module(*kinds.ALTERNATORS)
        self._work = self._slot(
            "engine_work",
            EngineWork,
            full_flow=row.max_thrust / (self.figures.isp(0.0) * STANDARD_GRAVITY),
            ignition_threshold=spec.number("ignitionThreshold", 0.1),
            breathes=self.figures.breathes_air,
            follows_density=spec.flag("atmChangeFlow", False),
            flow_cap=spec.number("flowMultCap", math.inf),
            cap_sharpness=spec.number("flowMultCapSharpness", 2.0),
            flameout_flow=spec.number("flameoutBar", FLAMEOUT_FLOW),
            exhaust_pushes=spec.flag("exhaustDamage", True),
            alternator=alternator.rates.get("ElectricCharge", 0.0) if alternator else 0.0,
        )
        self._slot("engine_commands", EngineCommand)
        self._orders = self._slot("engine_orders", DelayedOverride, world.delay + 1)
        self._nozzles = self._slot("nozzles", Nozzle, count)
        for nozzle, given in zip(self.nozzles, figures.nozzles(spec, count), strict=True):
            nozzle.multiplier, nozzle.share = given["multiplier"], given["share"]
        points = [shape.position for shape in spec.nozzles]
        pushes = [shape.force_direction for shape in spec.nozzles]
        self._mount(rigging.NOZZLE, self._nozzles, point=points, direction=pushes)

    @property
    def exhaust_pushes(self) -> bool:
        return self._work.row.exhaust_pushes

    @exhaust_pushes.setter
    def exhaust_pushes(self, pushes: bool) -> None:
        self._work.row.exhaust_pushes = pushes

    @property
    def nozzles(self) -> Rows[Nozzle]:
        return self._nozzles.rows

    @property
    def gimbal(self) -> GimbalModule | None:
        return self.part.module(GimbalModule)

    @property
    def reverser(self) -> Door | None:
        return next((door for door in self.part.modules_of(Door) if door.nozzle_turns), None)

    @property
    def can_shut_down(self) -> bool:
        return self.spec.flag("allowShutdown", True)

    @property
    def can_restart(self) -> bool:
        return self.can_shut_down and self.spec.flag("allowRestart", True)

    def ignite(self) -> None:
        if self.selected and not self.failed and (self.can_restart or not self.was_shut_down):
            self.row.ignited = True

    def fail(self) -> None:
        """It goes out, and nothing lights it again."""
        self.failed, self.row.ignited, self.row.flameout = True, False, False

    def shut_down(self) -> None:
        if self.can_shut_down and self.row.ignited:
            self.row.ignited = self.row.flameout = False
            self.was_shut_down = True

    def set_active(self, on: bool) -> None:
        (self.ignite if on else self.shut_down)()

    def thrust_at(
        self, pressure: float, throttle: float = 1.0, limiter: float | None = None
    ) -> float:
        """[N] at `pressure` [Pa], once spooled. A jet's is for the flow that it has now."""
        row, work = self.row, self._work.row
        opening = throttle * (row.limiter if limiter is None else limiter)
        flow = (
            work.full_flow
            * work.flow_factor
            * (row.throttle_min + (1.0 - row.throttle_min) * opening)
        )
        return flow * self.figures.isp(pressure) * STANDARD_GRAVITY

    def fire(self) -> list[Cut]:
        self.ignite()
        return []

    def restore(self, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
        super().restore(own, part_ids)
        self._orders.fill(override=self.row.independent, first=self.row.independent_throttle)

    def link(self, layout: VesselLayout) -> None:
        super().link(layout)
        row, work, spec = self.row, self._work.row, self.spec
        row.first_nozzle = self._nozzles.start
        burnt = [p for p in self.propellants if p.resource.name != INTAKE_AIR]
        layout.plumbing.connect(work, self.part.id, burnt)
        work.isp_curve = layout.curves.add(self.figures.isp)
        if spec.flag("useAtmCurve", False) and (curve := spec.curve("atmCurve")):
            work.density_curve = layout.curves.add(curve)
        if spec.flag("useVelCurve", False) and (curve := spec.curve("velCurve")):
            work.mach_curve = layout.curves.add(curve)
        gimbal = self.gimbal
        if gimbal:
            row.gimbal = gimbal.index
        for nozzle, shape in zip(self.nozzles, spec.nozzles, strict=True):
            nozzle.engine = self.index
            nozzle.pivot = gimbal.pivot_nearest(shape.position) if gimbal else -1
        if reverser := self.reverser:
            turns = reverser.nozzle_turns[: row.nozzle_count]
            self.slots["mounts"].fill(fold=reverser.index, second=turns)

    def place(self) -> None:
        collider = self.part.collider.row
        collider.bell, collider.proven_bell = True, self.part.spec.name in PROVEN_BELLS


class GimbalModule(RowModule[Gimbal]):
    kinds, table, record = (kinds.GIMBALS,), "gimbals", Gimbal
    actions = switches("row.locked", "ToggleAction", "LockAction", "FreeAction") | axis_switches(
        "Toggle{}Action"
    )

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec, **figures.gimbal(spec))
        every = spec.mesh["pivots"]
        shown = [p for p in every if part.spec.variant in p.get("variants", (part.spec.variant,))]
        self._points = [vec3(pivot["pos"]) for pivot in shown or every]
        self.row.pivot_count = count = len(self._points)
        self._pivots = self._slot("pivots", Pivot, count)
        self._slot("pivot_commands", PivotCommand, count)
        self._slot("pivot_orders", DelayedOverride, count * (part.vessel.world.delay + 1))
        engine = part.spec.module(*kinds.ENGINES)
        axis_x, axis_y = figures.pivot_axes(engine.nozzles[0].force_direction if engine else Y_AXIS)
        self._mount(
            rigging.PIVOT, self._pivots, point=self._points, direction=axis_x, second=axis_y
        )

    @property
    def pivots(self) -> Rows[Pivot]:
        return self._pivots.rows

    def saved_nodes(self) -> list[ConfigNode]:
        return [node_of("PIVOT", lines_of(pivot, PIVOT)) for pivot in self.pivots]

    def restore(self, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
        for pivot, node in zip(self.pivots, own.children("PIVOT"), strict=False):
            apply(pivot, PIVOT, node)

    def link(self, layout: VesselLayout) -> None:
        super().link(layout)
        self.row.first_pivot = self._pivots.start
        self._pivots.fill(gimbal=self.index)

    def pivot_nearest(self, point_part: Vec3) -> int:
        distances = [math.dist(point_part, point) for point in self._points]
        return self._pivots.start + distances.index(min(distances))


class ModeSwitch(SimModule):
    """Picks one of a part's two engines."""

    kinds, decides_stages = (kinds.ENGINE_MODES,), True
    auto_switch = Watched[bool](SimModule._start)

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        self.auto_switch &= spec.flag("autoSwitchAvailable", True)

    @property
    def engines(self) -> list[EngineModule]:
        """The primary one first."""
        primary = self.spec.text("primaryEngineID")
        found = self.part.modules_of(EngineModule)
        return sorted(found, key=lambda engine: engine.spec.text("engineID", "") != primary)

    @property
    def current(self) -> EngineModule:
        return next((engine for engine in self.engines if engine.selected), self.engines[0])

    def toggle(self) -> None:
        old = self.current
        new = next((engine for engine in self.engines if engine is not old), old)
        lit, throttle = old.row.ignited, old.row.current_throttle
        old.selected = old.row.ignited = old.row.flameout = False
        new.selected, new.row.ignited, new.row.limiter = True, lit, old.row.limiter
        if self.spec.flag("carryOverThrottle", False):
            new.row.current_throttle = throttle
        self._start()

    def act(self, action: str, on: bool = True) -> bool:
        if action == "ModeAction":
            self.toggle()
            return True
        return self.current.act(action, on)

    def action(self, fleet: Fleet) -> Action:
        return Action(has_flamed_out, self.part.vessel.ship, self._watched_jet())

    def run(self, dt: float) -> bool:
        """A jet that flames out goes over to its rocket."""
        if has_flamed_out(self.part.vessel.ship, self._watched_jet()):
            self.toggle()
        return self.spec.flag("autoSwitchAvailable", True)

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"runningPrimary": self.current is self.engines[0]}

    def _watched_jet(self) -> int:
        """Its row, or -1."""
        engine = self.current if self.auto_switch else None
        return engine.index if engine and engine.figures.breathes_air else -1


@kernel
def has_flamed_out(ship: Ship, engine: int) -> bool:
    return engine >= 0 and ship.blocks.engines[engine].flameout


class IntakeModule(SimModule):
    """One open intake feeds every jet of its vessel."""

    kinds = (kinds.INTAKES,)
    actions = switches("open", "ToggleAction")
    open = Watched[bool](take_stock)
