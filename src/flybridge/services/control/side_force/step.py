"""One step of the lateral force: its part ahead of the attitude law, and its part after it."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.maths import vec
from flybridge.model.actuators.rcs import answered, rotation_share
from flybridge.model.attitude.allocation import PATTERN, command
from flybridge.model.attitude.reference_ring import LATERAL
from flybridge.model.side_force.evidence import weigh
from flybridge.model.side_force.lateral import (
    NOT_COMPUTED,
    Lateral,
    conclude,
    feed_forward,
    plan,
    rate_free,
)
from flybridge.model.side_force.mix import JETS
from flybridge.model.side_force.patterns import pattern_torque
from flybridge.services.control.loop.client_frames import world_from_client
from flybridge.services.control.loop.lever_layer import Rigging
from flybridge.services.control.loop.rcs_wrench import rotation_wrench, translation_wrench
from flybridge.wire.control_bits import Capability, Option, Reason, Write
from flybridge.wire.control_lateral import LateralMode, LateralReason, LateralState
from flybridge.wire.recorder import Ring

PITCH_LEFT_OUT, YAW_LEFT_OUT, ROLL_DROPPED = 1, 2, 4
_HOLD_TIME = 0.5  # [s]
_TEST_COMMAND, _MOST_SURPLUS = 0.1, 2.0
_FOREIGN_ROLL = 0.05


class SideForceRequest(Record):
    """The client's last request, and what became of it on this step."""

    sequence: int
    mode: int
    acceleration: Vec3  # [m/s²] in the client's frame
    stamp: float = math.nan  # [s]
    valid_until: float = math.nan
    live_mode: int  # the last that was not a stop
    throttle_writes: int
    wrote_throttles: bool
    written_pitch: float = math.nan  # the patterns' amplitudes
    written_yaw: float = math.nan


class Sharing(Record):
    """How much of the RCS is left for translation beside what rotation takes."""

    capacity: float  # [N] of the weakest translation, with the rule and without it
    full_capacity: float
    weaker_share: float = math.nan  # of the two signs' mean
    most_taken: float
    left_out: int
    roll_until: float = -math.inf  # [s] someone else's roll counts until then


class Sideways(Bundle):
    rigging: Rigging
    lateral: Lateral
    request: SideForceRequest
    sharing: Sharing
    ring: Ring


@kernel
def prepare_lateral(side: Sideways) -> None:
    loop, levers, lateral = side.rigging.loop, side.rigging.levers, side.lateral
    push, mode, options = lateral.push, side.request.live_mode, loop.memory.terms.options
    reasons = _read_request(side) | _offer_jets(side, mode)
    ageing = options & Option.EVIDENCE_AGING != 0
    weigh(lateral.evidence, levers.gimbals, loop.law.sensed.dt, push.engaged, ageing)
    plan(lateral, levers, mode, side.rigging.demand.acceleration, reasons)
    lateral.free.source = NOT_COMPUTED
    if options & Option.FREE_AUTHORITY and serving(push.state):
        loop.memory.findings.capabilities |= Capability.TRANSLATION_FREE
        rate_free(lateral, levers)
    pitch_before, yaw_before = push.ahead_pitch, push.ahead_yaw
    feed_forward(lateral, levers)
    demand, patterns = side.rigging.demand, lateral.patterns
    demand.pattern_pitch = patterns.pitch if push.throttling else 0.0
    demand.pattern_yaw = patterns.yaw if push.throttling else 0.0
    if side.request.wrote_throttles and not (push.throttling or demand.allocated):
        lost = pattern_torque(patterns, -patterns.pitch, -patterns.yaw)
        loop.law.sensed.torque_free = vec.add(loop.law.sensed.torque_free, lost)
        levers.hull.planned_torque = lost
    if _in_the_law(push.state):
        _shift_gimbals(side)
        if push.throttling:
            _add_pattern(side, 0, patterns.pitch - pitch_before, push.ahead_pitch)
            _add_pattern(side, 2, patterns.yaw - yaw_before, push.ahead_yaw)
        if mode & LateralMode.SHARED_RCS:
            _spare_rcs(side)


@compiled
def serving(state: int) -> bool:
    return state == LateralState.DIFFERENTIAL.value or state == LateralState.TRANSLATING.value


@compiled
def _in_the_law(state: int) -> bool:
    return serving(state) or state == LateralState.WINDING_DOWN.value


@compiled
def _read_request(side: Sideways) -> int:
    request, demand, memory = side.request, side.rigging.demand, side.rigging.loop.memory
    state, terms = side.rigging.loop.blocks.state, memory.terms
    world_from_frame = world_from_client(side.rigging.loop.memory.frames.side_force)
    wanted = vec.rotate(world_from_frame, request.acceleration)
    reasons = 0
    if request.mode == 0:
        reasons |= LateralReason.STOP_REQUESTED
    elif state.ut > request.valid_until or not vec.is_finite(wanted):
        reasons |= LateralReason.STALE
    demand.live = reasons == 0 and request.mode & LateralMode.TRANSLATE != 0
    if reasons == 0 and vec.is_finite(memory.previewed.acceleration):
        memory.findings.previewed |= LATERAL
        wanted = memory.previewed.acceleration
        memory.findings.capabilities |= Capability.REFERENCE_RING
    world_from_body = side.rigging.loop.steadier.steadied.world_from_body
    demand.acceleration = ZERO if reasons else vec.unrotate(world_from_body, wanted)
    if not (terms.armed and terms.axes & Write.PITCH_YAW):
        reasons |= LateralReason.NOT_ARMED_PITCH_YAW
    if not terms.write_mask & Write.PITCH_YAW:
        reasons |= LateralReason.PITCH_YAW_NOT_PERMITTED
    if not memory.turn.may_throttle:
        reasons |= LateralReason.NOT_ACTIVE_VESSEL
    return reasons


@compiled
def _offer_jets(side: Sideways, mode: int) -> int:
    """Fill the mix's RCS columns. Gives the bits of `LateralReason` that apply."""
    rigging, sharing, parts = side.rigging, side.sharing, side.lateral.mix.parts
    jets, blocks = rigging.levers.jets, rigging.loop.blocks
    computed = mode & LateralMode.COMPUTED_LEVERS != 0
    approximate = rigging.loop.memory.conditions.reasons & Reason.RCS_MODEL_APPROX != 0
    approximate |= blocks.switches.precision
    sharing.capacity = sharing.full_capacity = min(jets[0].capacity, jets[1].capacity)
    sharing.left_out = 0
    for channel in range(2):
        parts[JETS + channel].force = jets[channel].force if computed and not approximate else ZERO
        parts[JETS + channel].torque = (
            jets[channel].torque if computed and not approximate else ZERO
        )
    if approximate:
        return LateralReason.RCS_MODEL_APPROX.value * computed
    if not mode & LateralMode.SHARED_RCS:
        return 0
    _hold_rotation(side)
    share, sharing.weaker_share = side.lateral.shares.rcs, 1.0
    for channel in range(2):
        plus = translation_wrench(blocks, channel, 1.0, rigging.taken, share)
        minus = translation_wrench(blocks, channel, -1.0, rigging.taken, share)
        forward, back = -plus[0][2 * channel], -minus[0][2 * channel]
        parts[JETS + channel].force, parts[JETS + channel].torque = (
            plus if forward < back else minus
        )
        sharing.capacity = min(sharing.capacity, forward, back)
        if forward + back > 0.0:
            weaker = 2.0 * min(forward, back) / (forward + back)
            sharing.weaker_share = min(sharing.weaker_share, weaker)
    return LateralReason.RCS_SHARED.value * (sharing.capacity < sharing.full_capacity)


@compiled
def _hold_rotation(side: Sideways) -> None:
    """Each nozzle's share of the rotation: its peak, which fades over half a second."""
    blocks, taken = side.rigging.loop.blocks, side.rigging.taken
    side.sharing.most_taken = 0.0
    for index in range(len(taken)):
        nozzle = blocks.rcs_nozzles[index]
        lever = vec.sub(nozzle.position_body, blocks.state.com_body)
        module = blocks.rcs[nozzle.rcs]
        rotation = answered(blocks.served.axes, module.enabled_axes, module.dead_zone)
        now = vec.clamp(rotation_share(lever, nozzle.exhaust_body, rotation), 0.0, 1.0)
        taken[index] = max(now, taken[index] - blocks.state.dt / _HOLD_TIME)
        side.sharing.most_taken = max(side.sharing.most_taken, taken[index])


@compiled
def _shift_gimbals(side: Sideways) -> None:
    gimbals, columns = side.rigging.levers.gimbals, side.rigging.loop.law.columns
    for index in range(len(gimbals)):
        gimbal, column = gimbals[index], columns[index]
        if gimbal.usable:
            column.value -= gimbal.common_before
            column.low -= gimbal.common
            column.high -= gimbal.common


@compiled
def _add_pattern(side: Sideways, axis: int, value: float, ahead: float) -> None:
    law, push, patterns = side.rigging.loop.law, side.lateral.push, side.lateral.patterns
    column = law.columns[law.sensed.column_count]
    law.sensed.column_count += 1
    column.kind, column.axis, column.priority = PATTERN, axis, side.lateral.shares.priority
    column.effect = patterns.yaw_torque if axis else patterns.pitch_torque
    column.effect_positive = column.effect_negative = column.effect
    half = abs(ahead) + push.spare
    column.value, column.low, column.high = value, -half - ahead, half - ahead
    if push.state == LateralState.WINDING_DOWN:
        column.low = column.high = 0.0


@compiled
def _spare_rcs(side: Sideways) -> None:
    """Keep the law off an RCS axis that overreacts, and from fighting someone else's roll."""
    loop, sharing = side.rigging.loop, side.sharing
    blocks, memory, columns = loop.blocks, loop.memory, loop.law.columns
    first, served = memory.conditions.first_control, blocks.served.axes
    for axis in range(0, 3, 2):
        without = rotation_wrench(blocks, vec.with_axis(served, axis, 0.0))[1]
        tested = rotation_wrench(blocks, vec.with_axis(served, axis, _TEST_COMMAND))[1]
        predicted = _TEST_COMMAND * abs(memory.findings.rcs_authority[axis])
        if abs(tested[axis] - without[axis]) > _MOST_SURPLUS * predicted > 0.0:
            columns[first + axis].low = columns[first + axis].high = 0.0
            sharing.left_out |= YAW_LEFT_OUT if axis else PITCH_LEFT_OUT
    if abs(blocks.controls.axes[1]) > _FOREIGN_ROLL:
        sharing.roll_until = blocks.state.ut + _HOLD_TIME
    if blocks.state.ut < sharing.roll_until and not memory.channels.roll:
        sharing.left_out |= ROLL_DROPPED
        for index in range(loop.law.sensed.column_count):
            if not first <= index < first + 3:
                columns[index].effect = vec.with_axis(columns[index].effect, 1, 0.0)


@compiled
def finish_lateral(side: Sideways) -> None:
    loop, levers, request = side.rigging.loop, side.rigging.levers, side.request
    push = side.lateral.push
    written = loop.memory.channels.pitch_yaw and _in_the_law(push.state)
    if not loop.memory.channels.pitch_yaw:
        push.reasons |= LateralReason.NOT_WRITING
    elif side.rigging.demand.allocated:
        push.reasons |= LateralReason.SERVED_BY_ALLOCATION
    if loop.memory.channels.bridging and push.engaged:
        _repeat(side)
        return
    request.written_pitch = request.written_yaw = math.nan
    request.wrote_throttles = written and push.throttling
    if request.wrote_throttles:
        first = loop.memory.conditions.first_control + 3
        request.written_pitch = push.ahead_pitch + command(loop.law.columns[first])
        request.written_yaw = push.ahead_yaw + command(loop.law.columns[first + 1])
        _write_patterns(side)
    if written:
        for index in range(len(levers.clusters)):
            hold = loop.holds.gimbals[index]
            hold.target_x += levers.gimbals[2 * index].common
            hold.target_y += levers.gimbals[2 * index + 1].common
        _write_jets(side)
    conclude(side.lateral, levers, request.live_mode, written, loop.law.sensed.dt)


@compiled
def _repeat(side: Sideways) -> None:
    """Over a lost step the gimbals keep their tilt, so what cancels its torque stays too."""
    if side.request.wrote_throttles:
        _write_patterns(side)
    _write_jets(side)


@compiled
def _write_patterns(side: Sideways) -> None:
    pitch, yaw = side.request.written_pitch, side.request.written_yaw
    side.request.throttle_writes += 1
    for engine in side.rigging.levers.engines:
        engine.offset = pitch * engine.pitch + yaw * engine.yaw if engine.usable else math.nan


@compiled
def _write_jets(side: Sideways) -> None:
    push, jets = side.lateral.push, side.rigging.levers.jets
    if push.state == LateralState.TRANSLATING and side.request.mode & LateralMode.COMPUTED_LEVERS:
        jets[0].command, jets[1].command = push.rcs_x, push.rcs_y
