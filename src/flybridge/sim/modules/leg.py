"""Landing legs and ground wheels. One class flies the game's several modules for each."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from flybridge.core.geometry import X_AXIS, ZERO, Vec3
from flybridge.host.effectors import Leg, WheelType
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.ksp.parts import figures, kinds
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.modules import Module
from flybridge.maths.vec import add, add_scaled, clamp, dot, scale, sub, vec3
from flybridge.sim.modules.actions import Actions, switches
from flybridge.sim.modules.base import RowModule, SimModule
from flybridge.sim.physics.contact.contacts import AUTO_FRICTION
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.moving_parts import wake
from flybridge.sim.physics.rigging import LEG, Brake, PartRigging
from flybridge.sim.physics.ship import LegWork, Ship
from flybridge.sim.saves.fields import Field, flag, number, share, vector
from flybridge.sim.vessel.shapes import ShapeRows, change_shape
from flybridge.sim.vessel.solids import Solid, box_of
from flybridge.sim.vessel.tables import RowSlot

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart

MOUNT = Solid(ZERO, (0.1, 0.1, 0.1))  # all that collides of a leg that is out, but for its foot
LEAST_TRAVEL = 0.02  # [m]
# Taken where the definition is silent.
USUAL = {
    "configured_radius": 0.1,
    "spring_ratio": 50.0,
    "damper_ratio": 1.0,
    "animation_length": 3.0,
}
_PIECES = (kinds.GEAR_SUSPENSIONS, kinds.GEAR_DEPLOYMENTS, kinds.GEAR_DAMAGE, kinds.GEAR_BRAKES)


def _brake_input(brakes: Module) -> float:
    return clamp(brakes.number("brakeInput", 0.0), 0.0, 1.0)


class LegModule(RowModule[Leg]):
    kinds, table, record = (kinds.GEAR,), "legs", Leg
    actions: ClassVar[Actions] = switches("work.auto_friction", "ActAutoFrictionToggle")
    saved_state = (
        Field("deploying", "row.deploying", flag),
        Field("extension", "row.extension", share),
        Field("grounded", "row.grounded", flag),
        Field("onVessel", "row.on_vessel", flag),
        Field("compression", "row.compression", number),
        Field("compressionRate", "row.compression_rate", number),
        Field("springRate", "row.spring_rate", number),
        Field("damperRate", "row.damper_rate", number),
        Field("load", "row.load", number),
        Field("hitPosition", "row.hit_position_body", vector),
        Field("hitNormal", "row.hit_normal_body", vector),
    )

    def __init__(self, part: SimPart, spec: Module) -> None:
        suspension, deployment, damage, brakes = (
            part.spec.module(*kind) or Module("", spec.part_name, {}) for kind in _PIECES
        )
        given = figures.leg(spec, suspension, deployment, damage)
        given |= {name: usual for name, usual in USUAL.items() if math.isnan(given[name])}
        radius, travel = given["configured_radius"], max(given["configured_travel"], LEAST_TRAVEL)
        kind = WheelType.__members__.get(spec.text("wheelType", "FREE"), WheelType.FREE)
        cube = part.spec.cubes.get("Deployed", part.spec.cube) if kind == WheelType.LEG else None
        self._origin, self._down, factor = figures.suspension_axis(spec, radius, travel, cube)
        deployed_at = deployment.number("deployedPosition", 1.0)
        out = abs(deployment.number("position", deployed_at) - deployed_at) <= 0.5
        self._full_brake_force = 1e3 * brakes.number("maxBrakeTorque", 0.0) / radius  # [N]
        self._work = RowSlot(LegWork)
        super().__init__(
            part,
            spec,
            **given | {"configured_travel": travel},
            wheel_type=kind,
            radius=radius * factor,
            travel=travel * factor,
            crash_tolerance=part.spec.definition.crash_tolerance,
            retractable=bool(deployment.name),
            deploying=out,
            extension=float(out),
        )
        self.work.auto_friction &= kind != WheelType.LEG
        if self.work.auto_friction and self.work.friction_factor == 1.0:  # as the editor leaves it
            self.work.friction_factor = AUTO_FRICTION
        self.slots["leg_work"] = self._work
        self._mount(LEG, self._row, point=self._origin, direction=self._down, second=X_AXIS)
        self._work.fill(
            spring=self.row.spring_ratio * max(suspension.number("springTweakable", 1.0), 0.05),
            damper=math.sqrt(1e3 * self.row.damper_ratio)
            * suspension.number("damperTweakable", 1.0),
            friction_rest=spec.number("frictionAdherent", 0.1),
            friction_peak=spec.number("frictionPeak", 1.0),
            peak_slip=spec.number("peakStart", 2.0),
            brake_force=self._full_brake_force
            * kinds.GEAR_BRAKES.settings["strength"].read(brakes),
            brakes=_brake_input(brakes),
            breaking_speed=damage.number("impactDamageVelocity", 0.0) or math.inf,
            broken=kind != WheelType.LEG and damage.flag("isDamaged", False),
        )

    @classmethod
    def keeps(cls, setting: str) -> bool:
        return setting in LegWork.declared

    @property
    def work(self) -> LegWork:
        return self._work.row

    @property
    def brakes(self) -> float:
        """The share of their strength that acts."""
        return self._work.row.brakes

    @brakes.setter
    def brakes(self, share: float) -> None:
        self._work.row.brakes = share
        self.part.vessel.wake()

    def set_brake_strength(self, strength: float) -> None:
        self._work.row.brake_force = self._full_brake_force * strength
        self.part.vessel.wake()

    def deploy(self, on: bool) -> None:
        """A leg inside a closed fairing or bay stays in."""
        if self.row.retractable and not (on and self.part.shielded):
            self.row.deploying = on
            self._start()

    def action(self, fleet: Fleet) -> Action:
        part = self.part
        blends = part.shaper() is self
        return Action(extend_leg, fleet, part.vessel.ship, part.shape(), self.index, blends)

    def run(self, dt: float) -> bool:
        self.part.place_collider()
        return self.row.extension != self.row.deploying

    def tear(self) -> str | None:
        """Why the step before has broken it, if it has. That is told once."""
        work = self.work
        if not (blow := work.blow):
            return None
        work.blow = 0.0
        load = f"{blow:,.1f} m/s; it bears {work.breaking_speed:g} m/s"
        return f"The ground broke the {self.part.spec.definition.title} at {load}."

    def blending(self) -> tuple[DragCube, DragCube, float] | None:
        cubes = self.part.spec.cubes
        if "Retracted" not in cubes or "Deployed" not in cubes:
            return None
        return cubes["Retracted"], cubes["Deployed"], self.row.extension

    def outline(self) -> Solid:
        """Its cube's box, but with the foot where the ground has pushed it to."""
        box, row = box_of(self.part.drag_cube()), self.row
        if not row.grounded:
            return box
        low, high = list(sub(box.centre, box.half)), list(add(box.centre, box.half))
        foot = add_scaled(self._origin, self._down, row.travel - row.compression)
        for axis, down in enumerate(self._down):
            end = high if down > 0.0 else low
            if abs(down) == max(map(abs, self._down)):
                end[axis] = foot[axis] + math.copysign(row.radius, down)
            else:
                end[axis] -= down * row.compression
        centre = scale(add(vec3(low), vec3(high)), 0.5)
        return Solid(centre, sub(vec3(high), centre))

    def trimmed(self, corners_body: list[Vec3]) -> list[Vec3]:
        """The box of a splayed leg has corners below its sole."""
        if not self.row.grounded:
            return corners_body
        sole, normal = self.row.hit_position_body, self.row.hit_normal_body
        return [add_scaled(c, normal, max(0.0, dot(sub(sole, c), normal))) for c in corners_body]

    def obstacle(self) -> Solid | None:
        return MOUNT if self.row.extension > 0.0 else None

    def place(self) -> None:
        self.part.collider.row.gear = True

    def saved(self) -> dict[str, Any]:
        return {} if self.row.wheel_type == WheelType.LEG else super().saved()

    def _holder(self, setting: str) -> object:
        return self.work


@kernel
def extend_leg(fleet: Fleet, ship: Ship, shape: ShapeRows, row: int, blends: bool) -> bool:
    """Gives whether it has arrived."""
    leg = ship.blocks.legs[row]
    speed = leg.extend_speed if leg.deploying else -leg.retract_speed
    leg.extension = clamp(leg.extension + speed * fleet.step.dt / leg.animation_length, 0.0, 1.0)
    change_shape(ship, shape, blends, leg.extension)
    wake(ship.motion)
    return leg.extension == leg.deploying


class Brakes(SimModule):
    kinds = (kinds.GEAR_BRAKES,)
    actions: ClassVar[Actions] = {"BrakeAction": lambda m, on: m.apply(float(on))}
    saved_state = (Field("lack", "lack", share, optional=True, absent=0.0),)
    _strength: float

    def __init__(self, part: SimPart, spec: Module) -> None:
        super().__init__(part, spec)
        response = max(spec.number("brakeResponse", 1.0), 0.1)
        self._brake = self._slot("brakes", Brake, wanted=_brake_input(spec), response=response)

    @property
    def strength(self) -> float:
        """1 is the part's own."""
        return self._strength

    @strength.setter
    def strength(self, strength: float) -> None:
        self._strength = strength
        for leg in self._legs():
            leg.set_brake_strength(strength)

    @property
    def lack(self) -> float:
        """The share that has been asked for, and does not act yet."""
        return max((self._brake.row.wanted - leg.brakes for leg in self._legs()), default=0.0)

    @lack.setter
    def lack(self, lack: float) -> None:
        for leg in self._legs():
            leg.work.brakes = max(0.0, self._brake.row.wanted - lack)

    def apply(self, share: float) -> None:
        """They let go at once, and close at the part's own pace."""
        self._brake.row.wanted = share
        if not _close(self.part.vessel.ship, self._brake.row, 0.0):
            self._start()

    def action(self, fleet: Fleet) -> Action:
        vessel = self.part.vessel
        return Action(close_brakes, fleet, vessel.ship, vessel.rigging, self._brake.start)

    def run(self, dt: float) -> bool:
        return self.lack > 0.0

    def link(self, layout: VesselLayout) -> None:
        if legs := self._legs():
            self._brake.fill(first_leg=legs[0].index, end_leg=legs[-1].index + 1)

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"brakeInput": self._brake.row.wanted}

    def _legs(self) -> list[LegModule]:
        return self.part.modules_of(LegModule)


@kernel
def close_brakes(fleet: Fleet, ship: Ship, rigging: PartRigging, row: int) -> bool:
    return _close(ship, rigging.brakes[row], fleet.step.dt)


@compiled
def _close(ship: Ship, brake: Brake, dt: float) -> bool:
    """Gives whether they act as they are asked to."""
    closed = True
    for leg in range(brake.first_leg, brake.end_leg):
        work = ship.leg_work[leg]
        work.brakes = min(brake.wanted, work.brakes + brake.response * dt)
        closed &= work.brakes == brake.wanted
        wake(ship.motion)
    return closed


class Damage(SimModule):
    """Holds the saved line of a wheel that has broken."""

    kinds = (kinds.GEAR_DAMAGE,)

    def saved(self) -> dict[str, Any]:
        broken = any(leg.work.broken for leg in self.part.modules_of(LegModule))
        return {"isDamaged": True} if broken else {}


class Deployment(SimModule):
    """Holds the action and the saved lines of a leg that retracts."""

    kinds = (kinds.GEAR_DEPLOYMENTS,)
    actions: ClassVar[Actions] = {
        "ActionToggle": lambda m, on: [leg.deploy(on) for leg in m.part.modules_of(LegModule)]
    }

    def saved(self) -> dict[str, Any]:
        if (leg := self.part.module(LegModule)) is None:
            return {}
        return {
            "position": abs(self.spec.number("deployedPosition", 1.0) - 1.0 + leg.row.extension),
            "stateString": "Deployed" if leg.row.deploying else "Retracted",
        }
