"""The manoeuvres and the conditions that span the matrix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from benchmarks.attitude.vessels import SUBJECTS, Subject
from flybridge.core.geometry import X_AXIS, Z_AXIS, ZERO, Vec3


class Upset(Enum):
    TORQUE_STEP = auto()  # of 30 % of the pitch authority
    ENGINE_OUT = auto()
    STAGING = auto()


@dataclass(frozen=True)
class Manoeuvre:
    """Angles are in degrees, or, when `relative`, in the vessel's large turns."""

    name: str
    turn: float = 0.0
    axis: Vec3 = X_AXIS
    relative: bool = False
    roll: float = 0.0  # [deg] after the turn
    retarget: bool = False  # halfway there, the target moves as far again, in yaw
    ramp: float = 0.0  # [deg/s] for as long as `turn` takes
    rate: Vec3 = ZERO  # [rad/s] at the start
    upset: Upset | None = None
    least_time: float = 0.0  # [s] to fly for

    @property
    def rest_to_rest(self) -> bool:
        return self.turn > 0.0 and not (self.roll or self.retarget or self.ramp)

    def degrees(self, subject: Subject) -> float:
        return self.turn * subject.large_turn if self.relative else self.turn

    def suits(self, subject: Subject) -> bool:
        needs = {Upset.ENGINE_OUT: subject.burning, Upset.STAGING: subject.stages}
        return needs.get(self.upset, True) and self.degrees(subject) <= 2 * subject.large_turn


MANOEUVRES = (
    Manoeuvre("1° slew", 1.0),
    Manoeuvre("10° slew", 10.0, Z_AXIS),
    Manoeuvre("90° slew", 90.0),
    Manoeuvre("180° slew", 180.0),
    Manoeuvre("slew and roll", 0.5, (0.6, 0.0, 0.8), relative=True, roll=60.0),
    Manoeuvre("retarget", 0.6, relative=True, retarget=True),
    Manoeuvre("3°/s ramp", 0.5, relative=True, ramp=3.0),
    Manoeuvre("tumble", rate=(0.6, 0.48, 0.64)),
    Manoeuvre("torque step", upset=Upset.TORQUE_STEP),
    Manoeuvre("engine out", upset=Upset.ENGINE_OUT),
    Manoeuvre("staging", 10.0, upset=Upset.STAGING, ramp=3.0),
    Manoeuvre("60 s hold", rate=(0.004, 0.0, 0.003), least_time=60.0),
)


@dataclass(frozen=True)
class Condition:
    name: str
    delay: int = 0  # [steps]
    dropped: float = 0.0  # share of the steps in which the controller does not run
    estimate: float = 1.0  # the acceleration that a torque is believed to give, over the true one
    warp: int = 1


NOMINAL = Condition("nominal")
CONDITIONS = (
    NOMINAL,
    Condition("delay 1", delay=1),
    Condition("delay 2", delay=2),
    Condition("delay 4", delay=4),
    Condition("5 % dropped", dropped=0.05),
    Condition("estimate × 0.5", estimate=0.5),
    Condition("estimate × 2", estimate=2.0),
    Condition("warp 4", warp=4),
)


@dataclass(frozen=True)
class Cell:
    subject: Subject
    manoeuvre: Manoeuvre
    condition: Condition = NOMINAL

    def __str__(self) -> str:
        return f"{self.subject.name}, {self.manoeuvre.name}, {self.condition.name}"


def cells() -> Iterator[Cell]:
    for subject in SUBJECTS:
        for manoeuvre in MANOEUVRES:
            if manoeuvre.suits(subject):
                yield from (Cell(subject, manoeuvre, condition) for condition in CONDITIONS)


def cell_named(subject: str, manoeuvre: str, condition: str = NOMINAL.name) -> Cell:
    name = f"{subject}, {manoeuvre}, {condition}"
    return next(cell for cell in cells() if str(cell) == name)
