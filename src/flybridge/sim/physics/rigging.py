"""What kernels need to move a vessel's parts. Flights in which nothing moves compile none of it."""

from __future__ import annotations

from flybridge.core.geometry import Quat, Vec3
from flybridge.jit.records import Bundle, Record, Rows

NOZZLE, PIVOT, THRUSTER, WING, SURFACE, LEG = range(6)  # the tables that mounts are for


class PartPoints(Record):
    """In a part's own frame. Its pose is in its `PartMass`."""

    moved: bool  # the rows that follow from its pose are out of date
    carrier: int
    com: Vec3  # [m]
    drag: Vec3  # [m]
    lift: Vec3  # [m]
    obstacle: Vec3  # [m] the centre of what collides
    gyration: Vec3  # [m²]
    buoyancy: float
    share: float  # of the way between the two drag cubes that it blends


class RowMount(Record):
    """Where a module's row is on its part. `_place_mount` says what each table takes."""

    table: int
    row: int
    part: int
    point: Vec3  # [m]
    direction: Vec3
    second: Vec3
    part_from_row: Quat
    fold: int = -1  # the thrust reverser that swings a nozzle


class Drive(Record):
    """A servo, in radians and N m if it turns, and in metres and newtons if it slides."""

    slides: bool
    wraps: bool  # its position is kept within half a turn
    full_rotation: bool  # it ignores its limits, and takes the shorter way round
    inverted: bool
    axis_part: Vec3
    full_effort: float
    drag: float  # effort for each unit of rate
    appetite: float  # [units/J]

    target: float
    low: float  # the limits that the player sets
    high: float
    speed: float  # commanded
    motorized: bool
    motor_size: float
    effort_limit: float
    locked: bool
    engaged: bool

    position: float
    rate: float
    going: bool  # it has not yet done what it was told
    dt: float  # [s] of the step for which `rate` was set
    pause: float  # [s] left of a stall
    still_at: float  # [s] the universal time from which its last move no longer counts
    blows: float  # what contacts have done to the arm since it last ran: effort times time

    part: int
    sense: float  # -1 if it is the servo's base that moves
    first_felt: int  # these three are places in `ArmRows.parts`
    first_carried: int
    end: int
    first_binding: int
    end_binding: int
    blends: bool  # it decides its part's drag cube
    shut_centre: Vec3  # [m] of a piston's solid
    shut_half: Vec3  # [m]
    stroke: float  # [m]


class Binding(Record):
    """An axis group that a servo's target follows."""

    axis: int  # its place in `AXIS_GROUPS`
    incremental: bool  # the axis gives the target's rate, and not its value
    inverted: bool
    response: float  # [1/s] of the target's range, at full input


class Fold(Record):
    """A door, panel, radiator or antenna."""

    opening: bool
    extension: float  # 0..1
    before: float  # that, before its last step
    duration: float  # [s]
    animation: int = -1  # a door's row of `Blocks.animations`


class Brake(Record):
    wanted: float  # 0..1
    response: float  # [1/s]
    first_leg: int
    end_leg: int


class PartRigging(Bundle):
    points: Rows[PartPoints]  # a row for each part
    mounts: Rows[RowMount]
    drives: Rows[Drive]
    bindings: Rows[Binding]
    folds: Rows[Fold]
    brakes: Rows[Brake]
