"""What the robotic parts share: a motor that moves all the parts on one side of it.

What it does in each step is in `physics/servos.py`.

Positions and efforts are in radians and N m if it turns, and in metres and newtons if it slides.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from flybridge.core.geometry import Y_AXIS
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.ksp.parts import figures
from flybridge.ksp.parts.catalog import FlowMode
from flybridge.ksp.parts.modules import Module
from flybridge.ksp.parts.settings import Number
from flybridge.ksp.topology import Tree
from flybridge.maths.vec import clamp, dot, sub
from flybridge.sim.modules.actions import Actions, calls, switches
from flybridge.sim.modules.base import InRow, SimModule
from flybridge.sim.physics import servos
from flybridge.sim.physics.fleet import Fleet
from flybridge.sim.physics.moving_parts import size_collider
from flybridge.sim.physics.rigging import Binding, Drive
from flybridge.sim.physics.ship import Ship
from flybridge.sim.saves.fields import Field, number, positive
from flybridge.sim.vessel.shapes import ShapeRows, change_shape
from flybridge.sim.vessel.tables import RowSlot

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel

USUAL_RESPONSE = 0.2  # [1/s] of its range, where the craft gives an axis group no speed

SERVO_ACTIONS: Actions = {
    **switches(
        "latched", "ToggleServoLockedAction", "ServoEngageLockAction", "ServoDisgageLockAction"
    ),
    **switches("engaged", "ToggleMotorAction", "MotorOnAction", "MotorOffAction"),
    "ResetPosition": calls("move_home"),
}


class _Arm(NamedTuple):
    tree: Tree  # in which it was found
    parts: dict[SimPart, None]
    sense: float  # -1 if it is the servo's base that moves


def _heed(servo: Servo) -> None:
    """A motor that is turned down to nothing is told of in the next step."""
    servo.part.vessel.world.upkeep.busy = True


class Servo(SimModule):
    """A craft's poses are those at its saved target."""

    slides: ClassVar[bool]  # along its axis; if not, it turns about it
    wraps: ClassVar[bool] = False  # its position is kept within half a turn
    saved_state = (
        Field("angle", "position", number),
        Field("rate", "rate", number),
        Field("step", "row.dt", positive),
        Field("pause", "row.pause", number),
        Field("stillAt", "row.still_at", number, optional=True, absent=0.0),
    )
    position, rate, speed = InRow[float](), InRow[float](), InRow[float]()
    motorized = InRow[bool](_heed)
    motor_size, effort_limit = InRow[float](_heed), InRow[float](_heed)
    locked, engaged = InRow[bool](SimModule._start), InRow[bool](SimModule._start)
    damping: float  # kept; a stiff servo needs none
    _limits: tuple[float, float]

    def __init__(self, part: SimPart, spec: Module) -> None:
        target = spec.kind.settings["target"]
        assert isinstance(target, Number)
        self.unit = target.unit  # the game's unit of position, in SI
        drive = self._drive = RowSlot(Drive, slides=self.slides, wraps=self.wraps)
        super().__init__(part, spec)
        self.slots["drives"] = drive
        self.home = self.unit * spec.number("launchPosition", self.target / self.unit)
        drive.fill(
            position=self.target,
            low=self._limits[0],
            high=self._limits[1],
            axis_part=figures.named_axis(spec, "mainAxis"),
            full_effort=1e3 * spec.number("maxMotorOutput", 0.0),
            drag=1e3 * spec.number("joint_drag", 0.0) / self.unit,
            # This gives the 2.96 a degree that the game's tower draws.
            appetite=spec.number("baseResourceConsumptionRate", 0.0)
            / (
                1e3
                * spec.number("referenceConsumptionVelocity", 180.0)
                * spec.number("efficiency", 1.0)
                * self.unit
            ),
        )
        self._bind(target.key)
        self._arm: _Arm | None = None
        self._vessel_arms: servos.ArmRows | None = None
        if self.slots["bindings"].count or self._loose:
            self._start()

    @property
    def row(self) -> Drive:
        return self._drive.row

    @property
    def index(self) -> int:
        return self._drive.start

    @property
    def max_effort(self) -> float:
        return servos.max_effort(self.row)

    @property
    def is_moving(self) -> bool:
        return abs(self.rate) > servos.AT_REST or self.part.vessel.world.ut < self.row.still_at

    @property
    def latched(self) -> bool:
        """`locked` as a player sets it: the game will not lock a servo that is moving."""
        return self.locked

    @latched.setter
    def latched(self, on: bool) -> None:
        if on and self.is_moving and not self.locked:
            self.part.vessel.world.warn(
                f"The {self.part.spec.definition.title} was not locked. As in the game, it cannot "
                "be while it moves: wait until is_moving is false."
            )
        else:
            self.locked = on

    @property
    def _loose(self) -> bool:
        return not self.locked and not (self.engaged and self.max_effort > 0.0)

    @property
    def powered(self) -> bool:
        vessel = self.part.vessel
        return servos.is_powered(vessel.world.cheats, vessel.ship, self._arms(), self.row)

    @property
    def target(self) -> float:
        return self.row.target

    @target.setter
    def target(self, position: float) -> None:
        self.row.target = clamp(position, *self.reach)
        self._start()

    @property
    def limits(self) -> tuple[float, float]:
        """Those that the player sets, within the part's own."""
        return self._limits

    @limits.setter
    def limits(self, limits: tuple[float, float]) -> None:
        least, most = self.travel
        low, high = sorted(clamp(end, least, most) for end in limits)
        self._limits = self.row.low, self.row.high = low, high
        self.target = self.target

    @property
    def travel(self) -> tuple[float, float]:
        """The part's own limits."""
        ends = self.spec.numbers("hardMinMaxLimits", (-180.0, 180.0))
        return self.unit * min(ends), self.unit * max(ends)

    @property
    def reach(self) -> tuple[float, float]:
        """Where its target can be."""
        return self._limits

    @property
    def high(self) -> bool:
        """Whether it is heading for the upper half of its limits. Set, it heads for that end."""
        return self.row.target > 0.5 * sum(self.limits)

    @high.setter
    def high(self, high: bool) -> None:
        self.target = self.limits[high]

    def move_home(self) -> None:
        self.target = self.home

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"launchPosition": self.home / self.unit}

    def link(self, layout: VesselLayout) -> None:
        row, bindings = self.row, self.slots["bindings"]
        row.part, self._vessel_arms = self.part.index, None
        row.first_binding, row.end_binding = bindings.start, bindings.start + bindings.count

    def action(self, fleet: Fleet) -> Action:
        part, ship, arms = self.part, self.part.vessel.ship, self._arms()
        if not (self.slides or part.spec.attached or part.covered()):
            return Action(servos.turn_servo, fleet, ship, arms, self.index)
        self.row.blends = part.shaper() is self
        return Action(move_with_shapes, fleet, ship, arms, part.shape(), self.index)

    def run(self, dt: float) -> bool:
        if self._loose and self.arm():
            self.part.vessel.world.warn(
                f"The {self.part.spec.definition.title} is unlocked, and no motor drives it. It "
                "holds still here. In the game it moves freely: lock it, or engage its motor."
            )
        return not servos.is_done(self.row)

    def arm(self) -> dict[SimPart, None]:
        """The parts that move, which are those away from the root, as an ordered set."""
        return self._found_arm().parts

    def moved_parts(self) -> list[SimPart]:
        """Those whose pose or shape in the body frame changes as it moves."""
        vessel = self.part.vessel
        return vessel.parts if vessel.control_part in self.arm() else [self.part, *self.arm()]

    def _holder(self, setting: str) -> object:
        return self.row if setting in Drive.declared else self

    def _bind(self, key: str) -> None:
        """Tie its target to the stick, the throttle or custom axes, as its craft does."""
        node, known = self.spec.axis_groups.get(key), servos.AXIS_GROUPS

        def listed(line: str) -> list[str]:
            return [name.strip() for name in node.text(line).split(",")] if node is not None else []

        groups, speed = listed("axisGroup"), node and node.number("axisSpeedMultiplier", 0.0)
        self._slot(
            "bindings",
            Binding,
            len(groups),
            axis=[known.index(name) if name in known else -1 for name in groups],
            incremental=[name in listed("axisIncremental") for name in groups],
            inverted=[name in listed("axisInverted") for name in groups],
            response=speed or USUAL_RESPONSE,
        )

    def _arms(self) -> servos.ArmRows:
        return self._vessel_arms or link_arms(self.part.vessel)

    def _found_arm(self) -> _Arm:
        tree = self.part.vessel.tree
        if self._arm is None or self._arm.tree is not tree:
            parts, sense = self._find_arm()
            self._arm = _Arm(tree, dict.fromkeys(parts), sense)
        return self._arm

    def _find_arm(self) -> tuple[list[SimPart], float]:
        part, tree = self.part, self.part.vessel.tree
        nodes = [name.strip() for name in self.spec.text("servoAttachNodes", "top").split(",")]
        sides = [part.spec.nodes[name].position for name in nodes if name in part.spec.nodes]
        outward = part.direction_body(sides[0] if sides else Y_AXIS)

        def on_moving_half(other: SimPart) -> bool:
            name = next((n for n, there in part.spec.attached.items() if there == other.id), None)
            if name is not None:
                return name in nodes
            if other.id == part.spec.surface_host:
                return "srfAttach" in nodes
            return dot(sub(other.position_body, part.position_body), outward) > 0.0

        # If the parent is on the moving half, it is the servo's base that moves, the other way.
        backward = part.parent is not None and on_moving_half(part.parent)
        tops = [child for child in part.children if on_moving_half(child) != backward]
        arm = [part.vessel.world.parts[spec.id] for top in tops for spec in tree.walk(top.id)]
        return ([part, *arm], -1.0) if backward else (arm, 1.0)


@kernel
def move_with_shapes(
    fleet: Fleet, ship: Ship, arms: servos.ArmRows, shape: ShapeRows, servo: int
) -> bool:
    """As `turn_servo`, for one that grows, or that changes what is covered at its nodes."""
    drive = arms.rigging.drives[servo]
    if servos.take_orders(fleet, ship, arms, drive):
        moved, bearable = servos.carry(fleet, ship, arms, servo)
        if moved and drive.slides:
            points = arms.rigging.points[drive.part]
            points.obstacle, half = servos.grown(drive)
            size_collider(ship.colliders[drive.part], half, points.buoyancy)
        servos.choose_rate(fleet, ship, arms, servo, moved, bearable)
        if moved:
            share = servos.stroke_share(drive) if drive.slides else 0.0
            change_shape(ship, shape, drive.blends, share)
    return servos.is_done(drive)


def link_arms(vessel: SimVessel) -> servos.ArmRows:
    every, parts = vessel.modules(Servo), list[int]()
    holds = np.zeros((len(every), len(vessel.parts)), np.int64)
    for servo in every:
        row, arm = servo.row, servo._found_arm()
        row.sense, row.first_felt = arm.sense, len(parts)
        if servo.slides and servo.part not in arm.parts:  # its rod can push with nothing on its end
            parts.append(row.part)
            holds[servo.index, row.part] = servos.FELT
        row.first_carried = len(parts)
        parts += [part.index for part in arm.parts]
        row.end = len(parts)
        holds[servo.index, parts[row.first_carried :]] = servos.CARRIED
    batteries = vessel.tanks_for(vessel.root, "ElectricCharge", FlowMode.ALL_VESSEL)
    control = {"part": vessel.control_part.index, "part_from_body": vessel.control_turn}
    arms = servos.ArmRows(
        rigging=vessel.rigging,
        parts=np.array(parts, np.int64),
        holds=holds,
        batteries=np.array([tank.slot.start for tank in batteries], np.int64),
        other_axes=vessel.other_axes,
        control=servos.ControlPoint.new(**control),
    )
    for servo in every:
        servo._vessel_arms = arms
    return arms
