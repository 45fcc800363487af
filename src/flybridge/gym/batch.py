"""Many episodes in compiled code: each has a world of its own, and one call steps them all.

The simulator's kernels are called by their addresses, so none is compiled twice. What they leave
to Python, and the end of an episode, make `fly` return; the next call goes on from there.
"""

from __future__ import annotations

import math
from typing import cast

import numpy as np
from numpy.typing import NDArray

from flybridge.core.geometry import Quat, Vec3
from flybridge.gym.spaces import Array
from flybridge.jit import compiled, compiled_as, kernel
from flybridge.jit.actions import call_words
from flybridge.jit.record_types import bundle_like
from flybridge.jit.records import Bundle, Floats, Ints, Record, Rows
from flybridge.judging.footing import REST_TIME, is_still
from flybridge.maths.vec import clamp, compose, inverse, matrix_from_quat, norm, over, rotate
from flybridge.sim.physics.actuation import NEAR_GROUND
from flybridge.sim.physics.fleet import Fleet, ship_at

FARTHEST = 800.0  # [m] from the target
REWARD_RANGE = 10.0  # [m] at which a hover's reward has fallen to 1/e
FALLING_OVER = math.radians(60.0)  # past saving, so the episode need not wait for it to lie still

CALLS = COLLECT, ACTUATE, TOUCH_GROUND, SOLVE, ADVANCE, OPEN, MEASURE = range(7)
# Where an episode stands. At `TOUCHING` and `OPENING`, it waits for the world's Python.
OVER, READY, STEERING, TOUCHING, OPENING = range(5)
GOES_ON, TIME_UP, CRASHED, GROUNDED, TOPPLED, AT_REST, STRAYED = range(7)


class Rules(Record):
    """What all the episodes share: the task, the site and the vehicle."""

    lands: bool  # or else it hovers
    target_height: float  # [m]
    time_limit: float  # [s]
    ticks: int  # physics steps in one step
    dt: float  # [s] of those
    site_from_fixed: Quat
    gravity: float  # [m/s²]
    base_body: float  # these four are as in `Vehicle`
    thrust: float
    steady_torque: Vec3
    gimbal_torque: Vec3


class Standing(Record):
    """Of one episode."""

    stage: int
    ending: int
    ticks_left: int
    needs_upkeep: bool  # as `Episode` has it
    near: int  # what `actuate` has left to do
    throttle: float
    broken: bool  # a part has taken a blow that destroys it. The flight stops in that step
    touchdown: float  # [m/s] at which it sank when it first touched the ground; NaN before
    start_ut: float  # [s]
    time: float  # [s] since then
    moved_at: float  # [s] of that time
    full_load: float  # [kg] of propellant at the start
    propellant: float  # [kg]
    offset: Vec3  # [m] of the base from the target, in the site frame
    speed: float  # [m/s] over the ground
    upright: float  # cosine of the tilt
    promise: float  # rises toward 0 as a lander gets nearer, slower and more upright


class Batch(Bundle):
    rules: Rules
    low: Array  # the bounds of an observation
    high: Array
    sample: Fleet  # gives the compiler the type of each world's
    standing: Rows[Standing]  # the rest have a row for each episode
    calls: Ints  # for each episode and call, the `words` of its action
    actions: Floats
    observations: Array
    rewards: NDArray[np.float64]


def _call(batch: Batch, index: int, which: int) -> int:
    return int(vars(batch)["_episodes"][index].calls[which].call() or 0)


def _compiled_call(batch: Batch, index: int, which: int) -> int:
    return call_words(batch.calls[index, which])  # type: ignore[no-any-return]


def _fleet_at(batch: Batch, index: int) -> Fleet:
    return cast(Fleet, vars(batch)["_episodes"][index].sim.world.fleet)


def _compiled_fleet_at(batch: Batch, index: int) -> Fleet:
    return bundle_like(batch.sample, batch.calls[index, COLLECT, 1])  # type: ignore[no-any-return]


compiled_as(_call, _compiled_call)
compiled_as(_fleet_at, _compiled_fleet_at)


@kernel
def begin(batch: Batch, index: int) -> None:
    """Of an episode whose vehicle has just been put at its start."""
    standing, fleet = batch.standing[index], _fleet_at(batch, index)
    standing.stage, standing.ending, standing.touchdown = READY, GOES_ON, math.nan
    standing.start_ut, standing.moved_at = fleet.step.ut, 0.0
    standing.full_load = ship_at(fleet, 0).blocks.state.propellant_mass
    _observe(batch, index)
    standing.promise, batch.rewards[index] = _promise(standing), 0.0


@kernel
def fly(batch: Batch, first: int) -> int:
    """Step the episodes from `first` on. Gives one that needs Python, or -1 when all are done."""
    for index in range(first, len(batch.standing)):
        standing, action = batch.standing[index], batch.actions[index]
        if standing.stage == OVER:
            continue
        if standing.stage == READY:
            standing.stage, standing.ticks_left = STEERING, batch.rules.ticks
            standing.throttle = clamp(0.5 * (action[0] + 1.0), 0.0, 1.0)
            ship_at(_fleet_at(batch, index), 0).blocks.pilot.axes = action[1], action[2], action[3]
        if not _steer(batch, index):
            return index
        _observe(batch, index)
        standing.ending = _ending(batch, index)
        batch.rewards[index] = _reward(batch.rules, standing)
        standing.stage = READY if standing.ending == GOES_ON else OVER
        if standing.stage == OVER:
            return index
    return -1


@compiled
def _steer(batch: Batch, index: int) -> bool:
    """Gives whether the step is complete. As for a client, the throttle acts a tick late."""
    standing, ship = batch.standing[index], ship_at(_fleet_at(batch, index), 0)
    while standing.ticks_left > 0:
        if standing.stage == STEERING:
            _call(batch, index, COLLECT)
            ship.blocks.pilot.throttle = standing.throttle
            standing.near = _call(batch, index, ACTUATE)
            if standing.near == NEAR_GROUND:
                _call(batch, index, TOUCH_GROUND)
                standing.broken |= _call(batch, index, SOLVE) != 0
            elif standing.near:
                standing.stage = TOUCHING
                return False
        if standing.stage != OPENING:
            if math.isnan(standing.touchdown) and (ship.motion.landed or standing.broken):
                standing.touchdown = -ship.blocks.state.vertical_speed
            if standing.broken:
                break
            _call(batch, index, ADVANCE)
            if standing.needs_upkeep and _call(batch, index, OPEN):
                standing.stage = OPENING
                return False
        _call(batch, index, MEASURE)
        standing.stage, standing.ticks_left = STEERING, standing.ticks_left - 1
    return True


@compiled
def _observe(batch: Batch, index: int) -> None:
    rules, standing, fleet = batch.rules, batch.standing[index], _fleet_at(batch, index)
    ship = ship_at(fleet, 0)
    state, out = ship.blocks.state, batch.observations[index]
    site_from_world = compose(rules.site_from_fixed, inverse(state.world_from_fixed))
    _, north, east = rotate(site_from_world, state.position_world)
    up = state.surface_height - (state.com_body[1] - rules.base_body)
    ups, norths, easts = matrix_from_quat(compose(site_from_world, state.world_from_body))
    velocity = rotate(site_from_world, state.surface_velocity_world)
    (pitch, _, _), (_, roll, _), (_, _, yaw) = state.inertia_body
    standing.offset, standing.upright = (up - rules.target_height, north, east), ups[1]
    standing.speed, standing.propellant = norm(velocity), state.propellant_mass
    standing.time = fleet.step.ut - standing.start_ut
    left = state.propellant_mass / standing.full_load if standing.full_load else 1.0
    # In the order of `OBSERVATION`, by threes, of which the last is cut short.
    values = (
        standing.offset,
        velocity,
        (ups[0], norths[0], easts[0]),
        (ups[1], norths[1], easts[1]),
        (ups[2], norths[2], easts[2]),
        state.rate_body,
        over(rules.steady_torque, (pitch, roll, yaw)),
        over(rules.gimbal_torque, (pitch, roll, yaw)),
        (rules.thrust / state.mass, norm(state.engine_force_body) / state.mass, rules.gravity),
        (left, 1.0 * ship.motion.landed, 0.0),
    )
    for three in range(len(values)):
        for at, value in enumerate(values[three], 3 * three):
            if at < len(out):
                out[at] = clamp(value, batch.low[at], batch.high[at])


@compiled
def _ending(batch: Batch, index: int) -> int:
    rules, standing = batch.rules, batch.standing[index]
    ship = ship_at(_fleet_at(batch, index), 0)
    if standing.broken:
        return CRASHED
    if not rules.lands:
        if not math.isnan(standing.touchdown):
            return GROUNDED
    elif ship.motion.landed and tilt(standing) > FALLING_OVER:
        return TOPPLED
    elif not (ship.motion.landed and is_still(ship.blocks.state)):
        standing.moved_at = standing.time
    elif standing.time - standing.moved_at > REST_TIME - 1e-6:
        return AT_REST
    if norm(standing.offset) > FARTHEST:
        return STRAYED
    return TIME_UP if standing.time > rules.time_limit - 1e-6 else GOES_ON


@compiled
def _reward(rules: Rules, standing: Standing) -> float:
    """Without a landing's prize or penalty, which Python adds."""
    if rules.lands:
        before, standing.promise = standing.promise, _promise(standing)
        return standing.promise - before - standing.throttle * rules.dt
    if standing.ending > TIME_UP:
        return 0.0
    # Never negative, so that ending an episode early gains nothing.
    nearness = math.exp(-norm(standing.offset) / REWARD_RANGE)
    return rules.dt * nearness * max(standing.upright, 0.0)


@compiled
def _promise(standing: Standing) -> float:
    return -0.2 * norm(standing.offset) - standing.speed - 20.0 * tilt(standing)


@compiled
def tilt(standing: Standing) -> float:
    """[rad]"""
    return math.acos(clamp(standing.upright, -1.0, 1.0))
