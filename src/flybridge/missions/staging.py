"""Working out from the parts how to lift off and when to stage, for any craft."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from flybridge.client.link import together
from flybridge.core.geometry import Y_AXIS, ZERO, Vec3
from flybridge.maths import vec
from flybridge.missions.findings import Finding, accept
from flybridge.missions.guidance.rocket import ATMOSPHERE
from flybridge.missions.link import MissionLink

# With less thrust than this over its weight, a craft burns its fuel without climbing.
MIN_THRUST_TO_WEIGHT = 1.02
MAX_CANT = math.radians(20)  # of the thrust from the control point's nose, or from the vertical


class Stager:
    def __init__(self, link: MissionLink, refuse: bool = True, in_flight: bool = False) -> None:
        """Refuses a craft that cannot lift off, or else leaves that to a reader of `findings`."""
        self._link = link
        self.on_solids = False  # as of the last staging
        self._burning: list[tuple[Any, int]] = []  # each lit engine, and the stage that drops it
        self._read_fuel = together(link.conn)
        self.had_thrust = False  # as of the last `spent_stage`
        parts = link.vessel.parts
        self._engines = [(each, each.part.stage) for each in parts.engines if each.has_fuel]
        clamp_stages = [clamp.part.stage for clamp in parts.launch_clamps]
        self.liftoff_stage: int = self._find_liftoff(clamp_stages)
        self.first_engines = self._lit_by(self.liftoff_stage)
        self.late_clamps = [stage for stage in clamp_stages if stage < self.liftoff_stage]
        self.findings = tuple(self._control_point() if in_flight else self._findings())
        if refuse:
            accept(link.vessel.name, "lift off", self.findings)

    def lift(self, engines: list[Any], mass: float) -> tuple[float, float]:
        """The thrust of `engines` and the weight of `mass` [kg] where the craft stands, in N."""
        link = self._link
        pressure = link.flight.static_pressure / ATMOSPHERE
        thrust = sum(engine.available_thrust_at(pressure) for engine in engines)
        return thrust, mass * link.gravity(link.fix())

    def lift_off(self) -> None:
        control = self._link.control
        while control.current_stage > self.liftoff_stage:
            control.activate_next_stage()
        for clamp in self._link.vessel.parts.launch_clamps:  # one that no stage has released
            clamp.release()
        self.look()

    def drop_spent(self) -> bool:
        """Stage if that sheds engines that have burnt out, and none that still burn."""
        stage = self.spent_stage()
        return stage is not None and self.had_thrust and self.stage_to(stage)

    def spent_stage(self) -> int | None:
        """The stage that would shed engines that have burnt out, and none that still burn."""
        fuelled = list(zip(self._burning, self._read_fuel(), strict=True))
        self.had_thrust = any(has_fuel for _, has_fuel in fuelled)
        spent = max((stage for (_, stage), has_fuel in fuelled if not has_fuel), default=-1)
        kept = max((stage for (_, stage), has_fuel in fuelled if has_fuel), default=-1)
        return spent if spent > kept else None

    def stage_to(self, stage: int) -> bool:
        """Fire the stages down to `stage`, unless that would drop an engine that burns."""
        control = self._link.control
        fuelled = zip(self._burning, self._read_fuel(), strict=True)
        if any(has_fuel and dropped_in >= stage for (_, dropped_in), has_fuel in fuelled):
            return False
        while control.current_stage > stage:
            control.activate_next_stage()
        self.look()
        return True

    def light_next(self) -> bool:
        """With no thrust left, stage until some engine burns. False if none ever would."""
        vessel, stage = self._link.vessel, self._link.control.current_stage
        waiting = [engine.part.stage for engine in vessel.parts.engines if engine.has_fuel]
        lighting = max((each for each in waiting if 0 <= each < stage), default=None)
        return lighting is not None and self.stage_to(lighting)

    def light_early(self, stage: int) -> None:
        """Light the engines that `stage` would, or else the next after it, and drop nothing."""
        parts, current = self._link.vessel.parts, self._link.control.current_stage
        waiting = [(e, e.part.stage) for e in parts.engines if e.has_fuel and not e.active]
        lighting = stage if self.has_thrust else max((n for _, n in waiting), default=stage)
        stacked = (each.part for each in parts.decouplers if not each.part.radially_attached)
        if any(lighting <= part.stage < current for part in stacked):
            return  # they may still be buried
        for engine, lit_in in waiting:
            if lit_in >= lighting > engine.part.decouple_stage:
                engine.active = True
        self.look()

    @property
    def has_thrust(self) -> bool:
        return any(self._read_fuel())

    def look(self) -> None:
        """Note which engines are lit, and steer by a part that faces their way."""
        link = self._link
        lit = [each for each in link.vessel.parts.engines if each.active]
        self._burning = [(each, each.part.decouple_stage) for each in lit]
        self._read_fuel = together(link.conn, *((getattr, each, "has_fuel") for each in lit))
        fuelled = [each for each, has_fuel in zip(lit, self._read_fuel(), strict=True) if has_fuel]
        self.on_solids = any(each.throttle_locked for each in fuelled)
        self._face(self._thrust_axis(fuelled))

    def _lit_by(self, stage: int) -> list[Any]:
        return [engine for engine, lit_in in self._engines if lit_in >= max(stage, 0)]

    def _find_liftoff(self, clamp_stages: list[int]) -> int:
        """From the first ignition, on through the stages that free a clamp or add needed thrust."""
        stage = max((lit_in for _, lit_in in self._engines), default=-1)
        used = {part.stage for part in self._link.vessel.parts.all}
        for following in sorted((each for each in used if 0 <= each < stage), reverse=True):
            lit = self._lit_by(stage)
            if any(engine.part.decouple_stage >= following for engine in lit):
                break
            thrust, weight = self.lift(lit, self._link.vessel.mass)
            helps = thrust < MIN_THRUST_TO_WEIGHT * weight and self._lit_by(following) != lit
            if not (helps or following in clamp_stages):
                break
            stage = following
        return stage

    def _findings(self) -> Iterator[Finding]:
        link = self._link
        if not self.first_engines:
            fact = "It cannot lift off: no stage lights an engine that has fuel."
            yield Finding("thrust", fact, "Give it one in the editor, or choose another craft.")
            return
        thrust, weight = self.lift(self.first_engines, link.vessel.mass)
        if thrust < MIN_THRUST_TO_WEIGHT * weight:
            yield Finding(
                "thrust",
                f"It cannot lift off: its engines give {thrust / 1e3:,.0f} kN on the pad, and it "
                f"weighs {weight / 1e3:,.0f} kN.",
                "Add thrust, raise the thrust limiters or take off mass.",
            )
        if self.late_clamps:
            yield Finding(
                "clamps",
                f"It lifts off in stage {self.liftoff_stage}, when {len(self.late_clamps)} of its "
                "launch clamps still hold.",
                "They are released with it.",
                refuses=False,
            )
        yield from self._direction_findings()

    def _direction_findings(self) -> Iterator[Finding]:
        link, axis = self._link, self._thrust_axis(self.first_engines)
        up = vec.unrotate(link.vessel.rotation(link.fixed), link.fix().up_fixed)
        if (tilt := vec.angle_between(axis, up)) > MAX_CANT:
            fact = f"Its engines push {math.degrees(tilt):.0f} degrees from straight up."
            yield Finding("thrust", fact, "Stand it on its engines in the editor.")
        else:
            yield from self._control_point()

    def _control_point(self) -> Iterator[Finding]:
        axis = self._thrust_axis(self.first_engines)
        if (cant := vec.angle_between(axis, Y_AXIS)) > MAX_CANT:
            fact = f"Its control point faces {math.degrees(cant):.0f} degrees from its thrust."
            if part := self._face(axis):
                yield Finding("control point", fact, f"It is flown from its {part.title}.", False)
            else:
                yield Finding("control point", fact, "Turn its pod or probe core to face upward.")

    def _thrust_axis(self, engines: list[Any]) -> Vec3:
        """In the vessel's frame."""
        frame, total = self._link.vessel.reference_frame, ZERO
        for engine in engines:
            nozzles = engine.thrusters
            share = engine.max_vacuum_thrust * engine.thrust_limit / len(nozzles)
            for nozzle in nozzles:
                total = vec.add_scaled(total, nozzle.thrust_direction(frame), share)
        return vec.unit(total) if vec.norm(total) > 1.0 else Y_AXIS

    def _face(self, axis: Vec3) -> Any:
        """If the nose is far from `axis`, the part along it that is now the control point."""
        if vec.angle_between(axis, Y_AXIS) <= MAX_CANT:
            return None
        parts, frame = self._link.vessel.parts, self._link.vessel.reference_frame
        for choice in (parts.with_module("ModuleCommand"), parts.all):
            along = [
                p for p in choice if vec.angle_between(p.direction(frame), axis) < MAX_CANT / 4
            ]
            if along:
                parts.controlling = chosen = min(along, key=lambda part: part.decouple_stage)
                return chosen
        return None
