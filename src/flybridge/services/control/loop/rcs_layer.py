"""The RCS as it really fires a mixed command: in the torque under way, and in what is written."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO, Mat3, Vec3
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle
from flybridge.maths import vec
from flybridge.model.attitude.channels import PITCH, ROLL, YAW
from flybridge.model.attitude.rcs_choice import (
    PITCH_YAW_HELD,
    ROLL_HELD,
    WHOLE,
    Choice,
    candidate,
    choose,
)
from flybridge.services.control.loop.layer import Layer, Stages
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.loop.rcs_wrench import module_wrench, rotation_wrench
from flybridge.wire.control_bits import Capability, DelayMode


class Combined(Bundle):
    loop: Loop
    choice: Choice


@compiled
def _control_columns(loop: Loop) -> Mat3:
    first, columns = loop.memory.conditions.first_control, loop.law.columns
    pitch, roll, yaw = columns[first], columns[first + 1], columns[first + 2]
    return (
        vec.scale(vec.add(pitch.effect_positive, pitch.effect_negative), 0.5),
        vec.scale(vec.add(roll.effect_positive, roll.effect_negative), 0.5),
        vec.scale(vec.add(yaw.effect_positive, yaw.effect_negative), 0.5),
    )


@compiled
def _less(a: Mat3, b: Mat3) -> Mat3:
    return vec.sub(a[0], b[0]), vec.sub(a[1], b[1]), vec.sub(a[2], b[2])


@kernel
def gather_rcs(combined: Combined) -> None:
    loop, choice = combined.loop, combined.choice
    blocks, findings, sensed = loop.blocks, loop.memory.findings, loop.law.sensed
    if blocks.switches.precision or not findings.capabilities & Capability.RCS_COLUMNS:
        return
    findings.capabilities |= Capability.RCS_COMBINED
    x, y, z = findings.wheel_authority
    wheels = ((-x, 0.0, 0.0), (0.0, -y, 0.0), (0.0, 0.0, -z))
    choice.rcs_columns = _less(_control_columns(loop), wheels)
    coming: Vec3 = ZERO
    choice.dead_zones = (1.0, 1.0, 1.0)
    for module in blocks.rcs:
        coming = vec.add(coming, module_wrench(blocks, module, blocks.served.axes)[1])
        coming = vec.sub(coming, module_wrench(blocks, module, module.fired_axes)[1])
        for axis in range(3):
            if module.ready and module.enabled_axes[axis]:
                least = min(choice.dead_zones[axis], module.dead_zone)
                choice.dead_zones = vec.with_axis(choice.dead_zones, axis, least)
    # Put the exact torque under way in place of the columns' estimate. The delay compensation
    # corrects for the same difference by a slow mean, so with it on this would count twice.
    uncompensated = loop.memory.setup.delay_mode == DelayMode.OFF
    if findings.capabilities & Capability.RCS_IN_FLIGHT and uncompensated:
        sensed.torque_free = vec.add(sensed.torque_free, vec.sub(coming, findings.rcs_in_flight))


@kernel
def choose_rcs(combined: Combined) -> None:
    loop, choice = combined.loop, combined.choice
    blocks, memory, written = loop.blocks, loop.memory, loop.memory.channels.written_axes
    if not (written & ROLL and memory.findings.capabilities & Capability.RCS_COMBINED):
        choice.held, choice.held_steps = WHOLE, 0
        return
    command, served = blocks.controls.axes, blocks.served.axes
    choice.other_columns = _less(_control_columns(loop), choice.rcs_columns)
    without_pitch_yaw = (math.nan, math.nan, math.nan)
    if written & PITCH and written & YAW:
        without_pitch_yaw = rotation_wrench(blocks, candidate(choice, command, PITCH_YAW_HELD))[1]
    fired = (
        rotation_wrench(blocks, command)[1],
        rotation_wrench(blocks, candidate(choice, command, ROLL_HELD))[1],
        without_pitch_yaw,
    )
    served_torque, inertia = rotation_wrench(blocks, served)[1], loop.law.sensed.inertia
    chosen = blocks.controls.axes = choose(choice, command, served, fired, served_torque, inertia)
    if choice.held == ROLL_HELD:
        memory.findings.capabilities |= Capability.RCS_ROLL_HELD
        memory.counters.written_axes = vec.with_axis(memory.counters.written_axes, 1, chosen[1])
    elif choice.held == PITCH_YAW_HELD:
        memory.findings.capabilities |= Capability.RCS_PITCH_YAW_HELD
        memory.counters.written_axes = chosen


class RcsLayer(Layer):
    def fit(self, loop: Loop) -> None:
        self._combined = Combined(loop=loop, choice=Choice.new())

    def stages(self) -> Stages:
        work = self._combined
        return Stages(gather=(Action(gather_rcs, work),), finish=(Action(choose_rcs, work),))
