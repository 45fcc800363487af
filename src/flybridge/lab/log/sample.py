"""Filling one sample of the log from a vessel's blocks."""

from __future__ import annotations

import math

from flybridge.core import vec
from flybridge.core.jit import kernel
from flybridge.core.records import Bundle, Floats, Record, overlay
from flybridge.host.blocks import Blocks
from flybridge.lab.log.schema import SAMPLE_FIELDS, Sample

WIDTH = len(SAMPLE_FIELDS)
_sample_at = overlay(Sample)


class Fill(Record):
    count: int


class Batch(Bundle):
    """The samples of one vessel that are not in the file yet."""

    blocks: Blocks
    fill: Fill
    values: Floats  # (capacity, WIDTH)


@kernel
def take_sample(batch: Batch, tick: int) -> None:
    state, controls = batch.blocks.state, batch.blocks.controls
    out = _sample_at(batch.values[batch.fill.count], 0)
    batch.fill.count += 1
    out.tick = tick
    out.ut = state.ut
    out.mission_time_s = state.mission_time
    out.situation = state.situation
    out.altitude_m = state.altitude
    out.surface_height_m = state.surface_height
    out.latitude_deg = math.degrees(state.latitude)
    out.longitude_deg = math.degrees(state.longitude)
    out.position_world_m = state.position_world
    out.velocity_world_ms = state.velocity_world
    out.world_from_body = state.world_from_body
    out.rate_body_rad_s = state.rate_body
    out.surface_speed_ms = vec.norm(state.surface_velocity_world)
    out.vertical_speed_ms = state.vertical_speed
    out.dynamic_pressure_pa = state.dynamic_pressure
    out.mach = state.mach
    out.mass_kg = state.mass
    out.propellant_kg = state.propellant_mass
    out.throttle = controls.throttle
    out.pitch, out.roll, out.yaw = controls.axes
    out.right, out.forward, out.up = controls.translation
    out.engine_force_body_n = state.engine_force_body
    out.aero_force_body_n = state.aero_force_body
    out.control_torque_body_nm = vec.add(
        state.engine_torque_body, vec.add(state.rcs_torque_body, state.wheel_torque_body)
    )
