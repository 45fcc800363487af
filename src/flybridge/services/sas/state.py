"""One vessel's compiled steering: its aim for this step, then the law."""

from __future__ import annotations

import math

from flybridge.core.geometry import IDENTITY, Y_AXIS, ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.commands import SasMode, SpeedMode
from flybridge.host.sights import Sights
from flybridge.host.state import Situation, State, world_from_root
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import (
    add,
    add_scaled,
    clamp,
    compose,
    inverse,
    norm,
    quat_between,
    quat_from_turn,
    rotate,
    scale,
    sub,
    times,
    turn_from_quat,
    with_axis,
)
from flybridge.model.sas.actuators import FINS, Actuators
from flybridge.model.sas.aim import attitude_error
from flybridge.model.sas.law import PointingLaw, steer
from flybridge.model.sas.tracking import (
    FrameTracker,
    TargetTracker,
    track_frame,
    track_target,
    turn_between,
    turned,
)
from flybridge.model.steadying import HIGHEST_EDGE, Steadier, steady
from flybridge.model.stock.law import smooth_step, within_stick
from flybridge.services.sas.gather import Gathered
from flybridge.services.sas.modes import direction_world
from flybridge.services.shared.following import FrameAxes
from flybridge.services.shared.pointing import Pointing

HOLD, POINT, AUTOPILOT = range(3)

_SPEED_MODES = len(SpeedMode)
_PRELAUNCH = int(Situation.PRELAUNCH)
_GROUNDED = int(Situation.LANDED | Situation.SPLASHED | Situation.PRELAUNCH)
# In precision mode, what SAS passes on of the pilot's input.
PRECISION_INPUT = 0.25
# An attitude that changes by this much more than the rate explains has been set, not flown.
TELEPORT = math.radians(2.0)
LONGEST_GAP = 1.0  # [s] without a step of the law, as on rails, after which it starts afresh
# A vessel has stopped once less than this share of one step's full torque would stop it.
STOPPED = 0.3
# Steering by thrust pushes the vessel sideways, which at low speed swings the velocity faster than
# the nose can follow. So a velocity is followed late: by this many radii of gyration of travel.
VELOCITY_LAG = 4.0
LONGEST_VELOCITY_LAG = 1.5  # [s]
# With manual updates, how long the last output stands without an update [s].
LONGEST_COAST = 0.1 + 1e-6


class Course(Record):
    """Written before each step."""

    task: int = -1  # HOLD, POINT or AUTOPILOT
    by_switches: bool  # SAS's mode sets the task and the direction
    following: int = -1  # that mode and the speed mode, as one number; 0 while it holds
    direction_world: Vec3  # for POINT
    in_surface_frame: bool  # for AUTOPILOT: the frame is the vessel's own surface frame
    world_from_frame: Quat = IDENTITY  # as it was when that frame last had axes
    speed: float = math.inf  # [m/s] for POINT: of the velocity whose direction that is
    fresh: bool = True  # the task has just changed
    holds_roll: bool
    engaged_ut: float  # [s]
    fade_time: float  # [s] over which the output fades in from then


class Activity(Record):
    output: Vec3  # the law's last command
    written: Vec3  # with any input added
    mean: Vec3  # over about the last second
    unrest: Vec3  # mean distance from that


class SteeringState(Bundle):
    course: Course
    sights: Sights
    axes: FrameAxes  # lost unless a frame is followed
    activity: Activity
    frame: FrameTracker
    target: TargetTracker
    law: PointingLaw
    pointing: Pointing
    steadier: Steadier


@kernel
def steer_vessel(
    blocks: Blocks, gathered: Gathered, steering: SteeringState, active: Blocks
) -> None:
    """Write this step's pitch, roll and yaw. The game's one navball is `active`'s."""
    x, y, z = sub(blocks.served.axes, steering.activity.written)
    state, course, body = blocks.state, steering.course, steering.law.body
    actuators, standby = gathered.actuators, gathered.standby
    if course.by_switches:
        blocks.switches.speed_mode = active.switches.speed_mode
        _follow_switches(blocks, steering)
    steady(
        steering.steadier, state, scale(sub(steering.law.reach.most, steering.law.reach.least), 0.5)
    )
    leap = norm(turn_between(body.world_from_body, steering.steadier.steadied.world_from_body))
    gap = state.ut - body.ut
    if gap > LONGEST_GAP or leap > TELEPORT + 2.0 * gap * norm(body.rate):
        course.fresh, steering.law.estimate.samples, steering.law.estimate.disturbance = (
            True,
            0,
            ZERO,
        )
    last_rate = body.rate
    _sense(blocks, actuators, steering)
    if course.task == HOLD:
        _hold(state, steering, last_rate)
    else:
        _follow(state, steering)
    course.fresh = False
    _show_error(state, steering)
    command = steer(steering.law, actuators)
    if 0.0 <= state.ut - course.engaged_ut < course.fade_time:
        command = scale(command, smooth_step((state.ut - course.engaged_ut) / course.fade_time))
    _note_activity(steering.activity, command, state.dt)
    if course.task == AUTOPILOT:
        blocks.switches.sas, command = False, with_input(command, blocks.controls.axes)
    blocks.controls.axes = steering.activity.written = standby.written = command
    standby.overruled = standby.overruled + 1 if x != 0.0 and y != 0.0 and z != 0.0 else 0


@compiled
def _follow_switches(blocks: Blocks, steering: SteeringState) -> None:
    switches, course = blocks.switches, steering.course
    mode, direction = switches.sas_mode, direction_world(blocks.state, switches, steering.sights)
    points, asked = direction != ZERO, _SPEED_MODES * mode + switches.speed_mode
    follows_a_velocity = SasMode.MANEUVER.value <= mode <= SasMode.RETROGRADE.value
    if (asked if points else 0) != course.following:
        over_ground = (
            mode != SasMode.MANEUVER.value and switches.speed_mode == SpeedMode.SURFACE.value
        )
        if asked == course.following and follows_a_velocity and over_ground:
            # A lander that has stopped must not turn over when it starts to rise.
            switches.sas_mode = SasMode.STABILITY_ASSIST.value
        course.following = asked if points else 0
        course.task, course.fresh, course.speed = POINT if points else HOLD, True, math.inf
    if points:
        course.direction_world = direction
        if follows_a_velocity:
            course.speed = norm(direction)


@compiled
def with_input(command: Vec3, pilot_axes: Vec3) -> Vec3:
    """kRPC adds a client's input to its autopilot's."""
    return within_stick(add(command, pilot_axes))


@kernel
def coast_on(blocks: Blocks, steering: SteeringState) -> None:
    """With manual updates, a step that has had none."""
    blocks.switches.sas = False
    if blocks.state.ut - steering.law.body.ut <= LONGEST_COAST:
        blocks.controls.axes = with_input(steering.activity.output, blocks.controls.axes)


@compiled
def _show_error(state: State, steering: SteeringState) -> None:
    aim = steering.law.aim
    x, y, z = attitude_error(world_from_root(state), aim.world_from_target)
    pitch, roll, yaw = aim.steered
    steering.pointing.ut = state.ut
    steering.pointing.error = (
        x if pitch else math.nan,
        y if roll else math.nan,
        z if yaw else math.nan,
    )


@compiled
def _note_activity(activity: Activity, command: Vec3, dt: float) -> None:
    x, y, z = swing = sub(command, activity.mean)
    activity.output, activity.mean = command, add_scaled(activity.mean, swing, dt)
    activity.unrest = add_scaled(
        activity.unrest, sub((abs(x), abs(y), abs(z)), activity.unrest), dt
    )


@compiled
def _sense(blocks: Blocks, actuators: Actuators, steering: SteeringState) -> None:
    state, body, fins = blocks.state, steering.law.body, actuators.families[FINS].reached
    body.ut, body.dt, body.inertia = state.ut, state.dt, state.inertia_body
    steadied = steering.steadier.steadied
    body.world_from_body, body.rate = steadied.world_from_body, steadied.rate_body
    body.filtered, body.unknown = steadied.filtered, steadied.disturbance
    body.effectiveness, body.stiffness = steadied.effectiveness, steadied.edge / HIGHEST_EDGE
    jets_and_wheels = add(state.rcs_torque_body, state.wheel_torque_body)
    body.actuator_torque = add(add(state.engine_torque_body, fins), jets_and_wheels)
    body.air_torque = sub(state.aero_torque_body, fins)
    body.grounded = state.situation & _GROUNDED != 0 or state.parts_on_ground > 0
    body.served = blocks.served.axes
    passed_on = PRECISION_INPUT if blocks.switches.precision else 1.0
    body.pilot_axes = scale(
        blocks.controls.axes, 0.0 if steering.course.task == AUTOPILOT else passed_on
    )


@compiled
def _hold(state: State, steering: SteeringState, last_rate: Vec3) -> None:
    """Stability assist. An axis that turns is first stopped, and held where it stops."""
    aim, body, reach = steering.law.aim, steering.law.body, steering.law.reach
    if steering.course.fresh or state.situation == _PRELAUNCH:
        aim.world_from_target, aim.steered, last_rate = body.world_from_body, ZERO, body.rate
    aim.rate_world = state.planet_rate_world if body.grounded else ZERO
    hold = turned(aim.world_from_target, scale(aim.rate_world, body.dt))
    error = times(turn_from_quat(compose(inverse(body.world_from_body), hold)), aim.steered)
    aim.world_from_target = compose(body.world_from_body, quat_from_turn(error))
    for axis in range(3):
        still = 0.5 * STOPPED * (reach.most[axis] - reach.least[axis]) * body.dt
        if body.pilot_axes[axis] != 0.0 or still == 0.0:
            aim.steered = with_axis(aim.steered, axis, 0.0)
        elif abs(body.rate[axis]) < still or body.rate[axis] * last_rate[axis] < 0.0:
            aim.steered = with_axis(aim.steered, axis, 1.0)


@compiled
def _follow(state: State, steering: SteeringState) -> None:
    """Aim at a target in a frame that moves. A SAS mode's frame has its direction for y axis."""
    course, frame, target, aim = steering.course, steering.frame, steering.target, steering.law.aim
    if not steering.axes.lost:
        course.world_from_frame = steering.axes.world_from_frame
    world_from_frame, speed = course.world_from_frame, course.speed
    if course.task == POINT:
        world_from_frame = quat_between(Y_AXIS, course.direction_world)
    elif not course.in_surface_frame:
        speed = norm(state.surface_velocity_world)  # the frame may be that of the velocity
    if course.task == AUTOPILOT:
        track_target(target, state.dt)
    lag = 0.0
    if norm(state.engine_force_body) > 0.0:
        gyration = math.sqrt(state.inertia_body[0][0] / state.mass)
        lag = clamp(VELOCITY_LAG * gyration / speed, 0.0, LONGEST_VELOCITY_LAG)
    frame.started = frame.started and not course.fresh
    free_axis = ZERO if course.holds_roll else rotate(target.frame_from_target, Y_AXIS)
    followed = track_frame(frame, world_from_frame, free_axis, state.dt, lag)
    aim.world_from_target = compose(followed, target.frame_from_target)
    aim.rate_world = add(frame.rate_world, rotate(followed, target.rate_frame))
    aim.steered = (1.0, 1.0 * course.holds_roll, 1.0)
