"""Following a path down to the ground, a little at a time.

The air's force is asked of the host at every point, so no table can go stale or be too coarse.
The work comes in pieces, each with at most one question to the host, and can stop after any. Their
costs are fixed estimates and not clock readings, so that a flight is the same on every run.
"""

from __future__ import annotations

import math

import numpy as np

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.port import HostVessel
from flybridge.host.question import Question, new_question
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import WORD_COUNT, call_words
from flybridge.jit.records import Bundle, Ints, Record, Rows
from flybridge.ksp.bodies import Body
from flybridge.maths import vec
from flybridge.services.trajectories.forces import (
    Forces,
    acceleration,
    airflow_at,
    attitude_at,
    forces_on,
    in_air,
    take_plane,
    vertical_fixed,
)
from flybridge.services.trajectories.plan import AttitudePlan

RESTS, ASKS, HITS, MISSES = range(4)  # what `follow` gives
# The next piece of work: the first clearance, a step's length, one of its slopes, the clearance at
# its end, or one halving of the step that hit the ground.
_START, _LENGTH, _SLOPE, _END, _HALVING = range(5)

STEP_BUDGET = 450.0  # of the costs below, in one step, for all vessels together
# Of one acceleration in vacuum, in air, for each part in air, and of a ground height.
_VACUUM_COST, _AIR_COST, _PART_COST, _GROUND_COST = 10.0, 35.0, 0.3, 30.0
_TOLERANCE = 0.005  # [m/s] of error in one step
_SHORTEST = 0.05  # [s] a step this short is taken whatever its error
_LAST_STEP = 0.5  # [s] the ground shortens no step below this
_LONGEST_IN_AIR = 3600.0  # [s]
_MOST_STEPS, _HALVINGS = 10_000, 16

# Cash and Karp's Runge-Kutta pair, of orders 5 and 4.
_TIMES = (0.0, 1 / 5, 3 / 10, 3 / 5, 1.0, 7 / 8)
_STAGES = (
    (0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    (1 / 5, 0.0, 0.0, 0.0, 0.0, 0.0),
    (3 / 40, 9 / 40, 0.0, 0.0, 0.0, 0.0),
    (3 / 10, -9 / 10, 6 / 5, 0.0, 0.0, 0.0),
    (-11 / 54, 5 / 2, -70 / 27, 35 / 27, 0.0, 0.0),
    (1631 / 55296, 175 / 512, 575 / 13824, 44275 / 110592, 253 / 4096, 0.0),
)
_FIFTH = (37 / 378, 0.0, 250 / 621, 125 / 594, 0.0, 512 / 1771)
_FOURTH = (2825 / 27648, 0.0, 18575 / 48384, 13525 / 55296, 277 / 14336, 1 / 4)
_ERROR = tuple(a - b for a, b in zip(_FIFTH, _FOURTH, strict=True))


class PathPoint(Record):
    ut: float  # [s]
    position: Vec3  # [m]
    velocity: Vec3  # [m/s]


class PathSlope(Record):
    velocity: Vec3  # [m/s]
    acceleration: Vec3  # [m/s²]


class FallProgress(Record):
    piece: int
    number: int  # of the slope or the halving
    asked: bool  # the piece's question has been put
    spent: float = STEP_BUDGET / 3  # in this step, where the first also pays for the start
    air_cost: float
    steps: int
    step: float = 2.0  # [s]
    error: float  # [m/s] of that step
    burning: bool  # in it
    clearance: float  # [m]
    time_in_air: float  # [s]
    swept: float  # [rad] about the body, since the last air or thrust
    above: float  # shares of the last step, between which it meets the ground
    below: float = 1.0


class Fall(Bundle):
    forces: Forces
    progress: FallProgress
    reached: PathPoint
    ahead: PathPoint  # one step later
    point: PathPoint  # that the next piece is about; in the end, the impact
    slopes: Rows[PathSlope]
    question: Question
    answerer: Ints  # the words of the host's `answering`, or 0


def new_fall(vessel: HostVessel, body: Body, plan: AttitudePlan) -> Fall:
    state = vessel.blocks.state
    start = {"ut": state.ut, "position": state.position_world, "velocity": state.velocity_world}
    return Fall(
        forces=forces_on(vessel, body, plan),
        progress=FallProgress.new(air_cost=_AIR_COST + _PART_COST * vessel.aero_part_counts()[0]),
        reached=PathPoint.new(**start),
        ahead=PathPoint.new(),
        point=PathPoint.new(**start),
        slopes=PathSlope.rows(len(_TIMES)),
        question=new_question(),
        answerer=np.zeros(WORD_COUNT, np.int64),
    )


@kernel
def follow(fall: Fall) -> int:
    """One step's work. After `ASKS`, answer its question and call again.

    It misses if it stays up, leaves the body, or is still in the air after an hour.
    """
    progress, words = fall.progress, fall.answerer
    while progress.spent < STEP_BUDGET:
        if not progress.asked and _ask(fall):
            progress.asked = True
            if words[0] == 0:
                return ASKS
            call_words(words)
        progress.asked = False
        outcome = _work_piece(fall)
        if outcome != RESTS:
            return outcome
    progress.spent = 0.0
    return RESTS


@compiled
def _ask(fall: Fall) -> bool:
    """Put the next piece's question, if it has one."""
    forces, progress, point, topic = fall.forces, fall.progress, fall.point, fall.question.topic
    topic.is_air = progress.piece == _SLOPE
    if progress.piece == _LENGTH or (topic.is_air and not in_air(forces.outset, point.position)):
        return False
    if topic.is_air:
        attitude = attitude_at(forces, point.position, point.velocity, progress.burning)
        state = point.position + point.velocity + attitude + (0.0, 0.0, 0.0, point.ut)
        for index in range(len(state)):
            fall.question.states[0, index] = state[index]
    else:
        topic.up_fixed = vertical_fixed(forces.outset, point.position, point.ut)
    return True


@compiled
def _work_piece(fall: Fall) -> int:
    progress, point = fall.progress, fall.point
    if progress.piece == _SLOPE:
        return _take_slope(fall)
    if progress.piece == _LENGTH:
        if progress.steps == _MOST_STEPS or _stays_up(fall):
            return MISSES
        burn, step = fall.forces.burn, min(progress.step, _room(fall))
        progress.burning = burn.start < fall.reached.ut + 0.5 * step < burn.end
        progress.step, progress.steps = step, progress.steps + 1
        _go_to_slope(fall, 0)
        return RESTS
    clearance = vec.norm(point.position) - fall.forces.outset.radius - fall.question.topic.altitude
    if progress.piece == _START:
        progress.clearance, progress.piece = clearance, _LENGTH
        progress.spent += _GROUND_COST
    elif progress.piece == _END and not clearance <= 0.0:
        _accept(fall, clearance)
    else:
        return _halve(fall, clearance)
    return RESTS


@compiled
def _mixed(fall: Fall, weights: tuple[float, ...]) -> tuple[Vec3, Vec3]:
    """What the slopes add in one step to the position and the velocity, with those weights."""
    moved = gained = ZERO
    for index in range(len(weights)):
        slope, weight = fall.slopes[index], fall.progress.step * weights[index]
        moved = vec.add_scaled(moved, slope.velocity, weight)
        gained = vec.add_scaled(gained, slope.acceleration, weight)
    return moved, gained


@compiled
def _move_point(fall: Fall, share: float, weights: tuple[float, ...]) -> None:
    point, reached, (moved, gained) = fall.point, fall.reached, _mixed(fall, weights)
    point.ut = reached.ut + share * fall.progress.step
    point.position = vec.add(reached.position, moved)
    point.velocity = vec.add(reached.velocity, gained)


@compiled
def _go_to_slope(fall: Fall, number: int) -> None:
    progress = fall.progress
    _move_point(fall, _TIMES[number], _STAGES[number])
    costly = progress.burning or in_air(fall.forces.outset, fall.point.position)
    progress.piece, progress.number = _SLOPE, number
    progress.spent += progress.air_cost if costly else _VACUUM_COST


@compiled
def _take_slope(fall: Fall) -> int:
    progress, point, wrenches, air = fall.progress, fall.point, fall.question.wrenches, ZERO
    if in_air(fall.forces.outset, point.position):
        air = (wrenches[0, 0], wrenches[0, 1], wrenches[0, 2])
    slope = fall.slopes[progress.number]
    slope.velocity = point.velocity
    slope.acceleration = acceleration(
        fall.forces, point.ut, point.position, point.velocity, progress.burning, air
    )
    if progress.number + 1 < len(_TIMES):
        _go_to_slope(fall, progress.number + 1)
        return RESTS
    progress.error = vec.norm(_mixed(fall, _ERROR)[1])
    if not math.isfinite(progress.error):
        return MISSES
    if progress.error < _TOLERANCE or progress.step <= _SHORTEST:
        _move_point(fall, 1.0, _FIFTH)
        progress.piece = _END
    else:
        _resize(progress)
    return RESTS


@compiled
def _resize(progress: FallProgress) -> None:
    growth = 0.85 * (_TOLERANCE / max(progress.error, 1e-12)) ** 0.2
    progress.step = max(_SHORTEST, progress.step * vec.clamp(growth, 0.2, 4.0))
    progress.piece = _LENGTH
    progress.spent += _GROUND_COST


@compiled
def _room(fall: Fall) -> float:
    """[s] of the longest step that crosses no hill under 45°, and neither end of the burn."""
    outset, burn, reached = fall.forces.outset, fall.forces.burn, fall.reached
    speed = vec.norm(airflow_at(outset, reached.position, reached.velocity))
    height = max(fall.progress.clearance, 0.0)
    free_fall = math.sqrt(2.0 * outset.surface_gravity * height)
    room = max(_LAST_STEP, height / (speed + 0.5 * free_fall + 1.0))
    for end in (burn.start, burn.end):
        if end > reached.ut + 1e-6:
            room = min(room, end - reached.ut)
    return room


@compiled
def _accept(fall: Fall, clearance: float) -> None:
    progress, reached, point = fall.progress, fall.reached, fall.point
    flying = in_air(fall.forces.outset, point.position)
    coasting = not flying and reached.ut >= fall.forces.burn.end
    turn = vec.angle_between(reached.position, point.position)
    progress.swept, progress.clearance = progress.swept + turn if coasting else 0.0, clearance
    progress.time_in_air += progress.step * flying
    reached.ut, reached.position, reached.velocity = point.ut, point.position, point.velocity
    take_plane(fall.forces, point.position, point.velocity)
    _resize(progress)


@compiled
def _stays_up(fall: Fall) -> bool:
    outset, progress = fall.forces.outset, fall.progress
    position, velocity = fall.reached.position, fall.reached.velocity
    radius = vec.norm(position)
    gone = radius > outset.sphere_of_influence or progress.swept > math.tau
    if gone or progress.time_in_air > _LONGEST_IN_AIR:
        return True
    if progress.swept == 0.0 or outset.depth == 0.0:
        return False  # without air, only a lap shows that no hill is hit
    latus = vec.norm(vec.cross(position, velocity)) ** 2 / outset.mu
    energy = vec.dot(velocity, velocity) / outset.mu - 2.0 / radius
    periapsis = latus / (1.0 + math.sqrt(max(0.0, 1.0 + latus * energy)))
    return periapsis > outset.radius + outset.depth


@compiled
def _halve(fall: Fall, clearance: float) -> int:
    """Find the ground within the last step, by halving on the cubic between its ends."""
    progress, before, after, point = fall.progress, fall.reached, fall.ahead, fall.point
    if progress.piece == _END:
        after.position, after.velocity = point.position, point.velocity
        progress.piece, progress.number = _HALVING, 0
    elif clearance > 0.0:
        progress.above = 0.5 * (progress.above + progress.below)
    else:
        progress.below = 0.5 * (progress.above + progress.below)
    if progress.number == _HALVINGS:
        return HITS
    share, step = 0.5 * (progress.above + progress.below), progress.step
    chord, rest = vec.sub(after.position, before.position), 1.0 - share
    bow = vec.scale(vec.sub(vec.scale(before.velocity, step), chord), rest)
    bow = vec.add_scaled(bow, vec.sub(vec.scale(after.velocity, step), chord), -share)
    straight = vec.add_scaled(before.position, chord, share)
    gain = vec.sub(after.velocity, before.velocity)
    point.ut, point.position = before.ut + share * step, vec.add_scaled(straight, bow, share * rest)
    point.velocity = vec.add_scaled(before.velocity, gain, share)
    progress.number += 1
    progress.spent += _GROUND_COST
    return RESTS
