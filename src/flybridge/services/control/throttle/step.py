"""One step of a main-throttle order, after the attitude law's."""

from __future__ import annotations

import math

from flybridge.core.geometry import IDENTITY, ZERO, Quat, Vec3
from flybridge.host.blocks import Blocks
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.maths import vec
from flybridge.model.actuators.gimbal import nozzle_columns
from flybridge.model.attitude.reference_ring import THROTTLE
from flybridge.model.throttle.flip_assist import Flip, ThrottleReason
from flybridge.model.throttle.orders import (
    OrderInputs,
    OrderProgress,
    OrderState,
    ThrottleOrder,
    evaluate,
)
from flybridge.services.control.authority.overrides import gimbal_limits
from flybridge.services.control.loop.client_frames import is_lost, world_from_client
from flybridge.services.control.loop.gimbal_columns import full_thrust_of, movable
from flybridge.services.control.loop.memory import Loop
from flybridge.wire.control_bits import Reason
from flybridge.wire.control_modes import OrderKind


class OrderGeometry(Record):
    """The parts of an order that are in the client's frame, or that only the host can resolve."""

    direction: Vec3  # a crossing's a, or a flip's burn direction
    burn_axis: Vec3
    orbital: bool  # a crossing's velocity; otherwise it is the one over the surface
    rcs_authority: Vec3  # [N m]; NaN takes the loop's own
    verdict: float = math.nan


class ThrottleAccount(Record):
    """What has become of the orders."""

    sequence: int  # of the client's last; 0 until there is one
    decided_kind: int = -1  # these five are of the last step
    decided_sequence: int
    decided_tick: int = -1
    decided_ut: float = math.nan  # [s]
    mass: float = math.nan  # [kg]
    wrote: bool  # at the last step
    written: float = math.nan
    written_tick: int = -1
    client_throttle: float = math.nan  # that the last write replaced
    writes: int
    held: int


class Throttle(Bundle):
    account: ThrottleAccount
    order: ThrottleOrder
    geometry: OrderGeometry
    now: OrderInputs
    flip: Flip
    progress: OrderProgress


@kernel
def step_throttle(throttle: Throttle, loop: Loop) -> None:
    account, memory, blocks = throttle.account, loop.memory, loop.blocks
    if account.sequence == 0:
        return
    rotation, tick = world_from_client(memory.frames.throttle), memory.clock.attitude[0]
    lost, warped = is_lost(rotation), memory.conditions.reasons & Reason.WARP != 0
    permitted = memory.terms.armed and not (lost or warped)
    value = _decide(throttle, loop, IDENTITY if lost else rotation, permitted)
    if throttle.progress.reason == ThrottleReason.RING:
        memory.findings.previewed |= THROTTLE
    account.decided_kind, account.decided_sequence = throttle.order.kind, account.sequence
    account.decided_tick, account.decided_ut = tick, throttle.now.ut
    account.mass, account.wrote = blocks.state.mass, not math.isnan(value)
    if account.wrote:
        account.client_throttle = blocks.controls.throttle
        blocks.controls.throttle = account.written = value
        account.written_tick = tick
        account.writes += 1
        account.held += throttle.progress.state == OrderState.HOLDING


@kernel
def keep_cut(throttle: Throttle, blocks: Blocks) -> bool:
    """After the loop has expired. Gives whether the client has set another throttle since."""
    if blocks.controls.throttle != throttle.account.client_throttle:
        return True
    blocks.controls.throttle = 0.0
    return False


@compiled
def _decide(throttle: Throttle, loop: Loop, world_from_frame: Quat, permitted: bool) -> float:
    """The main throttle for this step, or NaN to leave the client's."""
    now, geometry, state = throttle.now, throttle.geometry, loop.blocks.state
    now.ut, now.dt, now.permitted, now.law_ran = state.ut, state.dt, permitted, loop.law.worked.ran
    now.altitude, now.vertical_speed = state.altitude, state.vertical_speed
    now.ring_throttle = loop.memory.previewed.throttle
    velocity = state.velocity_world if geometry.orbital else state.surface_velocity_world
    now.speed_along = vec.dot(vec.rotate(world_from_frame, geometry.direction), velocity)
    now.thrust, now.full_thrust, now.spool_speed = 0.0, 0.0, math.inf
    for engine in loop.blocks.engines:
        if engine.ignited:
            now.thrust += engine.thrust
            now.full_thrust += engine.full_thrust * engine.limiter
            if engine.spools and engine.spool_up > 0.0:
                now.spool_speed = min(now.spool_speed, engine.spool_up)
    if throttle.order.kind == OrderKind.FLIP:
        _gather_flip(throttle, loop, world_from_frame)
    evaluate(throttle.order, now, throttle.flip, throttle.progress)
    return throttle.progress.decided


@compiled
def _gather_flip(throttle: Throttle, loop: Loop, world_from_frame: Quat) -> None:
    flip, geometry, law, state = throttle.flip, throttle.geometry, loop.law, loop.blocks.state
    world_from_body = loop.steadier.steadied.world_from_body
    body_from_frame = vec.compose(vec.inverse(world_from_body), world_from_frame)
    flip.burn_direction = vec.unit(vec.rotate(body_from_frame, geometry.direction))
    flip.burn_axis = vec.unit(vec.rotate(body_from_frame, geometry.burn_axis))
    flip.up = vec.unit(vec.unrotate(world_from_body, state.position_world))
    flip.error = law.worked.error
    flip.wanted_torque = vec.times(law.sensed.inertia, law.worked.wanted_acceleration)
    flip.outside_torque = vec.sub(flip.wanted_torque, law.worked.wanted_torque)
    flip.full_acceleration = throttle.now.full_thrust / state.mass
    own = vec.add(loop.memory.findings.rcs_authority, loop.memory.findings.wheel_authority)
    x, _, z = geometry.rcs_authority
    flip.rcs_authority = (own[0] if math.isnan(x) else x, 0.0, own[2] if math.isnan(z) else z)
    flip.gimbal_authority = _full_gimbal_authority(loop)


@compiled
def _full_gimbal_authority(loop: Loop) -> Vec3:
    """[N m] with every lit engine at full throttle."""
    blocks, total = loop.blocks, ZERO
    for engine in blocks.engines:
        if not engine.ignited or engine.flameout or engine.gimbal < 0:
            continue
        gimbal, about_x, about_y = blocks.gimbals[engine.gimbal], ZERO, ZERO
        thrust = full_thrust_of(engine) * engine.limiter
        for index in range(engine.first_nozzle, engine.first_nozzle + engine.nozzle_count):
            if blocks.nozzles[index].pivot >= 0 and movable(gimbal):
                _, torque_x, _, torque_y = nozzle_columns(blocks, index, thrust)
                about_x, about_y = vec.add(about_x, torque_x), vec.add(about_y, torque_y)
        for axis in range(2):
            low, high = gimbal_limits(gimbal, axis)
            x, y, z = about_y if axis else about_x
            total = vec.add_scaled(total, (abs(x), abs(y), abs(z)), max(-low, high))
    return total
