"""A few figures of one vessel, five times a second: the evidence from which a cause is found.

Compiled code fills a short tape. Python is called only when the tape is full, or when an engine or
a means of steering has come or gone. A long flight's older rows are thinned.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flybridge.core.geometry import Y_AXIS, ZERO, Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.state import Situation
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record, Rows
from flybridge.maths import vec
from flybridge.services.shared.pointing import Pointing
from flybridge.sim.physics.canopies import ChuteState
from flybridge.sim.physics.ship import Canopy, RigidBody

TAPE_ROWS = 128
MOST_ROWS = 4096  # 14 minutes, before any is thinned

_ON_SURFACE = int(Situation.LANDED | Situation.SPLASHED | Situation.PRELAUNCH)
_ARMED, _OPEN, _CUT = int(ChuteState.ARMED), int(ChuteState.DEPLOYED), int(ChuteState.CUT)


class Sign(Record):
    ut: float  # [s]
    time: float  # [s] on the log's clock
    down: bool
    altitude: float  # [m] above sea level
    height: float  # [m] above the ground
    climb: float  # [m/s]
    speed: float  # [m/s] over the ground
    mass: float  # [kg]
    gravity: float  # [m/s²]
    air_pressure: float  # [Pa] static
    dynamic_pressure: float  # [Pa]
    air_lift: float  # [N] the air's force, upward

    throttle: float  # the main one, or the most that an engine is asked for
    thrust: float  # [N]
    full_thrust: float  # [N] that the working engines could give here, within their limiters
    working: int  # engines that are lit and fed
    thrust_up: float  # the cosine between those engines' line of thrust and the vertical
    thrust_ahead: float  # and between that and the motion over the ground
    thrust_on_nose: float  # and between that and the way that the control point faces

    # All of these leave out roll, which does not turn the thrust or the nose.
    error: float  # [rad] from the target of SAS, the AutoPilot or the attitude loop; else NaN
    target_up: float  # the cosine between that target and the vertical; else NaN
    steered: bool  # by one of those
    pitch: float  # the inputs, -1..1
    yaw: float
    turn_rate: float  # [rad/s]
    control_torque: float  # [N m] of reaction wheels, thrusters and the gimbals' turn
    air_torque: float  # [N m]
    thrust_torque: float  # [N m] that the engines would give with their gimbals centred
    air_opposes: bool  # the control torque

    obeys: bool  # it has a crew, or a probe core with charge
    chutes_packed: int  # stowed or armed
    chutes_armed: int
    chutes_out: int
    chutes_full: int


# A `Sign` as bytes, since NumPy would copy each record field by field.
WHOLE_ROW = np.dtype((np.void, Sign.layout.itemsize))


class Spool(Record):
    count: int  # of the tape's rows that are filled
    means: int = -1  # changes whenever an engine or a means of steering comes or goes


class LogClock(Record):
    ahead: float  # [s] of UT


class Tape(Bundle):
    spool: Spool
    rows: Rows[Sign]
    clock: LogClock
    blocks: Blocks
    sas: Pointing
    loop: Pointing
    motion: RigidBody  # beside the game, these two tell nothing
    canopies: Rows[Canopy]


@kernel
def take_signs(tape: Tape) -> bool:
    """Gives whether the tape is full, or the vessel's means have changed."""
    spool, state = tape.spool, tape.blocks.state
    spool.count = min(spool.count + 1, len(tape.rows))
    sign = tape.rows[spool.count - 1]
    up_body = vec.unrotate(state.world_from_body, vec.unit(state.position_world))
    sign.ut, sign.time = state.ut, state.ut + tape.clock.ahead
    sign.down = state.situation & _ON_SURFACE != 0 or state.parts_on_ground > 0
    sign.altitude, sign.height = state.altitude, state.surface_height
    sign.climb, sign.speed = state.vertical_speed, vec.norm(state.surface_velocity_world)
    sign.mass, sign.gravity = state.mass, vec.norm(state.gravity_world)
    sign.air_pressure, sign.dynamic_pressure = state.static_pressure, state.dynamic_pressure
    sign.air_lift = vec.dot(state.aero_force_body, up_body)
    _note_steering(sign, tape, up_body, _note_engines(sign, tape.blocks, up_body))
    sign.obeys = tape.motion.controllable
    sign.chutes_packed = sign.chutes_armed = sign.chutes_out = sign.chutes_full = 0
    for canopy in tape.canopies:
        sign.chutes_packed += canopy.state <= _ARMED
        sign.chutes_armed += canopy.state == _ARMED
        sign.chutes_out += _ARMED < canopy.state < _CUT
        sign.chutes_full += canopy.state == _OPEN
    if spool.count > 2 and _is_idle(sign, sign) and _is_idle(tape.rows[spool.count - 2], sign):
        spool.count -= 1  # or a long wait on the ground would crowd out the flight
    before, spool.means = spool.means, _means(tape.blocks)
    return spool.means != before or spool.count == len(tape.rows)


@compiled
def _is_idle(sign: Sign, now: Sign) -> bool:
    same = sign.throttle == now.throttle and sign.working == now.working
    return same and sign.down and sign.speed < 1e-6 and sign.thrust == 0.0


@compiled
def _note_engines(sign: Sign, blocks: Blocks, up_body: Vec3) -> Vec3:
    """Gives the torque [N m] that the gimbals add."""
    state = blocks.state
    sign.throttle, sign.thrust = blocks.controls.throttle, vec.norm(state.engine_force_body)
    sign.full_thrust, sign.working = 0.0, 0
    line = torque = ZERO
    for engine in blocks.engines:
        if not engine.ignited or engine.flameout:
            continue
        sign.working += 1
        sign.full_thrust += engine.full_thrust * engine.limiter
        for index in range(engine.first_nozzle, engine.first_nozzle + engine.nozzle_count):
            nozzle = blocks.nozzles[index]
            push = vec.scale(nozzle.rest_exhaust_body, -nozzle.share)
            lever = vec.sub(nozzle.rest_position_body, state.com_body)
            line = vec.add_scaled(line, push, engine.max_thrust)
            swung = vec.add_scaled(vec.scale(push, -1.0), nozzle.exhaust_body, -nozzle.share)
            torque = vec.add_scaled(torque, vec.cross(lever, swung), engine.thrust)
    if sign.full_thrust > 0.0:
        sign.throttle = max(sign.throttle, min(sign.thrust / sign.full_thrust, 1.0))
    length = vec.norm(line)
    line = vec.scale(line, 1.0 / length if length > 0.0 else math.nan)
    velocity_body = vec.unrotate(state.world_from_body, state.surface_velocity_world)
    sign.thrust_up, sign.thrust_on_nose = vec.dot(line, up_body), line[1]
    sign.thrust_ahead = vec.dot(line, velocity_body) / max(sign.speed, 1e-9)
    return torque


@compiled
def _note_steering(sign: Sign, tape: Tape, up_body: Vec3, gimbal_torque_body: Vec3) -> None:
    state = tape.blocks.state
    # The attitude loop overrules SAS. Beside the game, a law may have missed the last step.
    law = tape.loop if abs(tape.loop.ut - state.ut) < 3 * state.dt else tape.sas
    steered = abs(law.ut - state.ut) < 3 * state.dt
    sign.error = _without_roll(law.error) if steered else math.nan
    target_body = vec.rotate(vec.quat_from_turn((law.error[0], 0.0, law.error[2])), Y_AXIS)
    sign.target_up = vec.dot(target_body, up_body) if math.isfinite(sign.error) else math.nan
    sign.steered = steered or tape.blocks.switches.sas
    sign.pitch, _, sign.yaw = tape.blocks.controls.axes
    sign.turn_rate = _without_roll(state.rate_body)
    control = vec.add(state.rcs_torque_body, state.wheel_torque_body)
    control = vec.add(control, gimbal_torque_body)
    air = state.aero_torque_body
    sign.control_torque, sign.air_torque = _without_roll(control), _without_roll(air)
    sign.thrust_torque = _without_roll(vec.sub(state.engine_torque_body, gimbal_torque_body))
    sign.air_opposes = control[0] * air[0] + control[2] * air[2] <= 0.0


@compiled
def _without_roll(about_body: Vec3) -> float:
    return math.hypot(about_body[0], about_body[2])


@compiled
def _means(blocks: Blocks) -> int:
    digest = 0
    for engine in blocks.engines:
        digest = (3 * digest + engine.ignited * (1 + engine.flameout)) % 1_000_000_007
    for wheel in blocks.wheels:
        digest = (3 * digest + wheel.ready) % 1_000_000_007
    for gimbal in blocks.gimbals:
        digest = (3 * digest + gimbal.locked) % 1_000_000_007
    return digest


def thinned(signs: NDArray[Any]) -> NDArray[Any]:
    """At most three quarters of `MOST_ROWS`. The newest stay, and of the rest those at a change."""
    old, new = signs[: -MOST_ROWS // 2], signs[-MOST_ROWS // 2 :]
    fields = old.view(Sign.layout)
    states = [fields[name] for name in ("down", "working", "steered", "obeys", "chutes_out")]
    changed = np.any([np.diff(each) != 0 for each in (*states, fields["thrust"] > 0)], axis=0)
    at_changes = np.flatnonzero(np.append(changed, True) | np.append(True, changed))
    evenly = np.linspace(0, len(old) - 1, MOST_ROWS // 8).astype(int)
    return np.concatenate([old[np.union1d(at_changes[-MOST_ROWS // 8 :], evenly)], new])
