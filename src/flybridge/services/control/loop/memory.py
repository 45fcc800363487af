"""The memory of one vessel's attitude loop, as its kernel sees it."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.host.blocks import Blocks
from flybridge.jit import compiled
from flybridge.jit.records import Bundle, Floats, Ints, Record, Rows
from flybridge.model.actuators.delay import DelayLine
from flybridge.model.attitude.allocation import CONTROL, CONTROL_PRIORITY, GIMBAL, GIMBAL_PRIORITY
from flybridge.model.attitude.channels import ClientTerms, StepConditions, WriteDecision
from flybridge.model.attitude.law import AttitudeLaw, new_law
from flybridge.model.attitude.reference_ring import ReferenceSample
from flybridge.model.attitude.signals import DEFAULT_RATE_LIMIT
from flybridge.model.steadying import Steadier
from flybridge.runtime.ticking import Times
from flybridge.services.control.loop.client_frames import ClientAxes
from flybridge.services.shared.control_status import LeasedRows
from flybridge.wire.recorder import Ring

Ticks = tuple[int, int, int]  # the attitude loop's, the flight scene's (pump tick), the clock's

_PATTERNS = 2


class Reference(Record):
    """The client's last reference. Its vectors are in the client's frame."""

    sequence: int  # 0 until there is one
    direction: Vec3
    up: Vec3
    roll_mode: int
    rate_ahead: Vec3  # [rad/s]
    stamp: float = math.nan  # [s]
    valid_until: float  # [s]
    rate_limit: float = DEFAULT_RATE_LIMIT  # [rad/s]
    axis_rate_limits: Vec3 = (DEFAULT_RATE_LIMIT,) * 3
    consumed_sequence: int  # the last that the law used


class Setup(Record):
    """The client's settings that the service uses and the law does not."""

    delay_mode: int  # a DelayMode
    registry: bool  # sanctions fall on single columns
    pivot_mode: int  # a PivotMode
    own_link: int = -1  # places in the fly-by-wire chain
    autopilot_link: int = -1
    links: int


class StepFindings(Record):
    """What this step's look at the vessel found, beside the law's inputs."""

    capabilities: int
    rcs_authority: Vec3  # [N m]
    wheel_authority: Vec3  # [N m]
    rcs_told: Vec3  # [N m] what each family's last command comes to
    wheel_told: Vec3
    wheel_answering: Vec3  # [N m] the command that the wheels' torque is moving toward
    wheel_torque: Vec3  # [N m]
    rcs_torque: Vec3  # [N m]
    rcs_surplus: Vec3  # [N m] the mean of what it delivers beyond its columns
    rcs_in_flight: Vec3  # [N m] its part of M_free, by its columns
    previewed: int  # the reference ring's channels that replaced a live value
    unmodeled_axes: int  # answered by an RCS that the registry has no model of
    last_tick: int = -2  # master tick of the last step without warp
    last_ut: float  # [s]


class GimbalTrace(Record):
    """One axis of a gimbal, at the last step [rad]."""

    angle: float
    told: float
    answering: float


class VesselCounters(Record):
    """What outlasts a new arming of the same vessel."""

    persistent_id: int
    generation: int
    computed_steps: int
    cost_last_us: float
    cost_max_us: float
    chain_calls: int
    roll_writes: int
    roll_fallbacks: int
    pitch_yaw_writes: int
    pitch_yaw_fallbacks: int
    chain_tick: float = math.nan  # the last step in the chain, which the next two describe
    found_axes: Vec3 = (math.nan,) * 3
    written_axes: Vec3 = (math.nan,) * 3


class Turn(Record):
    """What the kernel is told of its steps, and what it keeps between the stages of one."""

    reasons: int  # the bits of `Reason` that only the caller can know
    gimbals_available: bool
    may_throttle: bool  # single engines
    timer: int
    started: float  # [s] on that timer
    slot: int  # of this step's frame in the ring


class LoopClock(Bundle):
    times: Times
    attitude: Ints  # the counter of the steps in which some vessel was armed


class ArmingMemory(Bundle):
    """What lasts for one arming, whatever happens to the vessel's parts."""

    clock: LoopClock
    turn: Turn
    frames: ClientAxes
    terms: ClientTerms
    setup: Setup
    reference: Reference
    previewed: ReferenceSample  # what the reference ring serves on this step, in the world frame
    conditions: StepConditions
    findings: StepFindings
    channels: WriteDecision
    delays: DelayLine
    counters: VesselCounters


class Loop(Bundle):
    """All that the loop's kernel reads and writes. Made anew when the vessel's parts change."""

    memory: ArmingMemory
    blocks: Blocks
    holds: LeasedRows
    law: AttitudeLaw
    steadier: Steadier
    traces: Rows[GimbalTrace]  # row for row with the gimbals' columns
    thrusts: Floats  # [N] at which each gimbal's columns were taken
    ring: Ring


@compiled
def ticks_of(clock: LoopClock) -> Ticks:
    return int(clock.attitude[0]), int(clock.times.pump[0]), clock.times.now.tick


@compiled
def forget_chain(counters: VesselCounters) -> None:
    counters.chain_tick = math.nan
    counters.found_axes = counters.written_axes = (math.nan, math.nan, math.nan)


def law_for(blocks: Blocks) -> AttitudeLaw:
    """Two columns for each gimbal, then pitch, roll and yaw, and room for what layers add."""
    first_control = 2 * len(blocks.gimbals)
    law = new_law(first_control + 3 + _PATTERNS + len(blocks.surfaces))
    for index, column in enumerate(law.columns[: first_control + 3]):
        if index < first_control:
            column.kind, column.priority = GIMBAL, GIMBAL_PRIORITY
            column.source, column.axis = divmod(index, 2)
        else:
            column.kind, column.priority = CONTROL, CONTROL_PRIORITY
            column.axis = index - first_control
    return law
