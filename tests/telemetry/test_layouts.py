"""Each reply, value by value, in the order and the units that KRPC.Bridge's clients expect."""

import math
from math import nan

import numpy as np
import pytest

from flybridge.client import Decoder
from tests.telemetry.bench import same

NAN3 = (nan, nan, nan)


def bits(*indices):
    return sum(1 << index for index in indices)


def test_dynamics_frame(bench):
    bench.step()
    state = bench.blocks.state
    state.velocity_world, state.rate_body = (2, 6, 9), (0.2, 0.4, 0.6)
    state.surface_velocity_world = (12, 3, -4)
    bench.step()
    frame = bench.telemetry.dynamics_snapshot_v3()

    assert len(frame) == 139 + 20 + 19 + 2 * 10
    mask = bits(*range(13), 17, *range(20, 31))
    same(frame[:22], 3, 3, 2, 100.04, 0.02, 7, 1, 0, 0, 0, 0, mask, 116, 1, 20, 1, 19, 2, 10, 1000,
         1, 0)  # fmt: skip
    state = frame[22:138]
    same(state[:15], (0, 0, 600_100), (2, 6, 9), (12, 3, -4), (0, 0, -400), (0, 150, 150))
    same(state[15:26], (0.5, 0.5, 0.5, 0.5), (0.2, 0.4, 0.6), (5, 10, 15), 2)
    same(state[26:35], (0, 0, 600_100), (4, 0.5, 8), (0, 0, -9))
    same(state[35:44], 1.1, 90, 0.093, 0.04, 100, 36, 11, -74, 0.7)
    same(state[44:67], [nan] * 12, 13, 11, 2, 8, 12.5, 0, (3, -4, 12), nan, nan)
    same(state[67:79], (1, 30, 2), (2, 1, 30), (5, 6, 7), (7, 5, 6))
    same(state[79:91], (-10, -20, -30), (-30, -10, -20), (8, 9, 10), (10, 8, 9))
    lift, drag = -9 * np.array([0, 3, 1]), -310 / 169 * np.array([3, -4, 12])
    same(state[91:100], lift, drag, (-10, -20, -30) - lift - drag)
    angles = np.degrees(np.arcsin([12 / 13, 3 / 13]))
    same(state[100:107], 93, 90_000, 1.1, 340, 13, angles)
    same(state[107:], (-2, 299_999, 317_970), (299_999, 317_970, -2), (28, 300_009, 317_990))
    same(frame[138:158], 101, 0, 1, 0.6, 0.5, 90, 200, 80, 0, 30, 1, 1.5, 2.5, 0.04, 75, 290, 2, 0,
         0, 7)  # fmt: skip
    same(frame[158:177], 101, 0, 0, 1, 90, 5, 1, 2, 3, 4, 1, 8, 0, -0.7, 0, 1, 0, 0, -0.7)
    same(frame[177:], 101, 0, 0, 3, (1, -2, 0), (0, -1, 0), 101, 0, 1, 1, (1, -2, 4), (0, 0, 1), 2)
    same(bench.telemetry.dynamics_status_v3(), 3, 2, 2, 2, 1000, mask, 0, 0, 0)


def test_the_unexplained_force_takes_the_forces_that_caused_the_acceleration(bench):
    bench.step()
    state = bench.blocks.state
    state.velocity_world = (2 - 28e-5, 3 - 9e-5, 6 + 10e-5 - 0.18)
    state.engine_force_body, state.aero_force_body, state.mass = (0, 9e4, 0), (500, 0, 0), 1990
    bench.step()
    same(bench.telemetry.dynamics_snapshot_v3()[135:138], 0, 0, 0)


@pytest.mark.parametrize("cause", ["first frame", "another main body"])
def test_differences_need_the_step_before(bench, cause):
    if cause == "another main body":
        bench.step()
        bench.blocks.state.planet_rate_world = (0, -0.5, 0)
    bench.step()
    frame = bench.telemetry.dynamics_snapshot_v3()
    assert int(frame[11]) & bits(3, 4, 7, 28, 29) == 0
    same(frame[31:37] + frame[44:47] + frame[129:138], [nan] * 18)


def test_ext_frame(bench):
    same(bench.telemetry.dynamics_ext_enable_v1(True, 2.0), 1, 1, 1, 2, 0, 0, 1000, 0)
    bench.step(2)
    state = bench.blocks.state
    state.wheel_torque_body, state.engine_torque_body = (57, 18, 19), (5, 16, 7)
    state.aero_torque_body = (8, 9, 90)
    bench.blocks.pivots[0].angle_y = math.radians(0.3)
    bench.step()
    state.rate_body = (0.1, 0.2, 0.32)
    before = bench.telemetry.dynamics_ext_snapshot_v1()[19:71]
    bench.step()
    frame = bench.telemetry.dynamics_ext_snapshot_v1()

    # Turning the first nozzle's 67.5 kN by a degree, 2 m below the centre of mass and 1 m aside.
    side = 67_500 * math.pi / 180
    b_x, b_y = (-2 * side, -side, 0), (0, 0, -2 * side)
    pred_b, pred_m = np.array([0.01, 0, -2 * side / 8000]), np.array([0.01, 0.02, 0])
    same(before[28:40], (0, 0, 0), pred_b, pred_m, (0, 0, 0.01))
    mask = bits(*range(14))
    same(frame[:19], 1, 2, 4, 100.08, 0.02, 7, 1, mask, 52, 1, 9, 2, 13, 1, 16, 3, 9, 0, 12)
    state = frame[19:71]
    same(state[:15], (0.1, 0.2, 0.32), (0, 0, 1), (4000, 500, 8000), (11, 12, 13), (13, 11, 12))
    same(state[15:28], (14, 15, 16), (57, 18, 19), (76, 49, 42), 144, 180, 30, 40)
    residual = (0, 0, 1) - pred_b
    same(state[28:], (0, 0, 1), [0] * 9, residual, (0, 0, 1) - pred_m, residual / 6, 0.1, 1, 2)
    same(frame[71:80], 101, 0, 144, 180, 180, 30, 40, 290, 0.5)
    same(frame[80:93], 103, 1, 0, 33, 55, 70, 120, 1, 60, 60, 20, 0, 4)
    same(frame[93:106], 103, 2, [0] * 10, 7)
    same(frame[106:122], 102, 0, 1, 1, 1, 0, 2, 0.6, 1, 120, (11, 12, 13), (14, 15, 16))
    same(frame[122:140], 101, 0, 1, 0, b_x, 0, 0, 101, 0, 1, 1, b_y, 0.3, 0)
    same(frame[140:], 101, 0, 2, 0, (500, 250, 750), 90, 0, 4)
    same(bench.telemetry.dynamics_ext_status_v1(), 1, 1, 1, 1.92, 4, 4, 1000, mask)


def test_aero_actuator_frame_lists_exact_classes_in_module_order(bench):
    bench.step(3)
    same(
        bench.telemetry.aero_actuator_snapshot_v1(),
        (1, 2, 3, 100.06, 2, 9),
        (103, 3, 0, nan, 0.25, nan, nan, 1, 1),
        (103, 1, 0, 1, nan, 120, 60, nan, 1),
        (3, 7),
    )
    same(bench.telemetry.aero_actuator_status_v1(), 1, 1, 3, 3, 1000)
    same(bench.telemetry.aero_actuator_frames_v1(1, 1)[:10], 1, 2, 1, 1, 3, 0, 26, 1, 2, 2)


def test_samples_are_read_during_the_call(bench):
    bench.step()
    bench.blocks.engines[0].limiter = 0.45
    telemetry = bench.telemetry
    same(telemetry.engine_sample(), 101, 0, 1, 0.5, 90, 200, 45, 0, 30)
    same(telemetry.gimbal_sample(), 101, 0, 0, 90, 5, 0, -0.7, 0)
    same(telemetry.thrust_direction_sample(), 101, 0, np.array([0, -3, 1]) / math.sqrt(10))
    same(telemetry.thrust_position_sample(), 101, 0, (1, -2, 1))
    check = telemetry.dynamics_reflection_check_v1()
    same(check[:7], 1, 198, 0, -1, 18, 0, -1)
    assert len(check) == 9 and min(check[7:]) > 0
    assert telemetry.dynamics_status_v3()[3] == 1


def test_wrench_batch(bench):
    state = [600e3, 0, 0, 1, 2, 3, 0, 0, 0, 2, 4, 5, 6, 100]
    unrotated, infinite = [*state[:9], 0, *state[10:]], [*state[:13], math.inf]
    batch = bench.telemetry.simulate_aerodynamic_wrench_batch_v1
    same(batch([]), 1, 0, 7, 1)
    failed = (0, *NAN3, *NAN3)
    same(batch(unrotated + state + infinite), 1, 3, 7, 1, failed, (1, 1, 2, 3, 4, 5, 6), failed)

    other = bench.vessels[1]
    other.blocks.state.world_from_fixed = (0, math.sqrt(0.5), 0, math.sqrt(0.5))
    same(batch(state, False, "8"), 1, 1, 7, 0, 1, (1, 2, 603), (4, 4.999, 6))
    same(other.supposed[0, :10], (0, 0, -600e3), (603, 2, -1), other.blocks.state.world_from_fixed)


def touch_down(bench):
    bench.step(2)
    leg = bench.blocks.legs[1]
    leg.grounded, leg.load, leg.compression, leg.compression_rate = True, 9000, 0.1, 1.7
    leg.hit_normal_body, leg.hit_position_body = (0.6, 0.8, 0), (1.2, -4.3, 0)
    bench.blocks.state.parts_on_ground = 1
    bench.step(2)


def test_contact(bench):
    touch_down(bench)
    reply = bench.telemetry.contact_v1("")
    sideways = math.hypot(12, 3)
    same(reply[:20], 1, 1, 7, 1, 4, 100.08, 1, 1, 4, 0, 1, 0, 0, 8, 1, 1, 0, 1, 2, 2)
    same(reply[20:35], 1, 3, 1, 3, 100.06, 1, 205, 4, sideways, 0, [-1] * 5)
    same(reply[35:45], 37, (0.6, 0.8, 0), math.acos(0.8), 0, 4, sideways, 2, 25)
    same(reply[45:70], 204, 104, 0, 2, 1, 1, 1, [0] * 9, NAN3, -1, -1, nan, nan, 0, -1)
    same(reply[70:], 205, 105, 0, 2, [1] * 6, 9000, 9000, 0.25, 0.1, 1.7, 0.5, (0.6, 0.8, 0), 15,
         3, 100.06, 1.7, 1, 3)  # fmt: skip


def test_contact_of_a_vessel_that_is_not_loaded(bench):
    bench.step()
    same(
        bench.telemetry.contact_v1("99"),
        (1, 1, 99, 0, 1, 100.02, 0, -1, -1),
        [nan] * 11,
        (0, -1, -1, -1, nan, 0, 0, nan, nan, nan),
        [-1] * 5,
        [nan] * 8,
        (0, 25),
    )
    same(bench.telemetry.legs_geometry_v1("99"), 1, 1, 99, 0, 100.02, 0, 42, [nan] * 7)


def test_legs_geometry(bench):
    touch_down(bench)
    reply = bench.telemetry.legs_geometry_v1("7")
    same(reply[:14], 1, 1, 7, 1, 100.08, 2, 42, 2, 2, 1, 3.4, 3.4, 3.3, 37)
    row = reply[56:]
    same(row[:21], 205, 105, 0, 2, 1, 1, 1, (1, -3, 0), (0.6, -0.8, 0), [0] * 3, 0.1, 0.4, 1, 60, 7)
    same(row[21:31], (1.3, -3.4, 0), (1.24, -3.32, 0), 1, (1.2, -3.3, 0))
    same(row[31:], 0.1, 0.32, 12, 1.1, 13, 0.9, 500, 5000, 0, 14, 0.08)


@pytest.mark.parametrize(
    ("layout", "call", "arguments"),
    [
        ("dynamics_v3", "dynamics_snapshot_v3", ()),
        ("dynamics_status_v3", "dynamics_status_v3", ()),
        ("dynamics_ext_v1", "dynamics_ext_snapshot_v1", ()),
        ("dynamics_ext_status_v1", "dynamics_ext_status_v1", ()),
        ("dynamics_tracked_v3", "tracked_vessels_v3", ()),
        ("aero_actuator_v1", "aero_actuator_snapshot_v1", ()),
        ("aero_actuator_status_v1", "aero_actuator_status_v1", ()),
        ("aero_wrench_batch_v1", "simulate_aerodynamic_wrench_batch_v1", ([1.0] * 28,)),
        ("engine_sample", "engine_sample", ()),
        ("gimbal_sample", "gimbal_sample", ()),
        ("thrust_direction_sample", "thrust_direction_sample", ()),
        ("thrust_position_sample", "thrust_position_sample", ()),
        ("contact_v1", "contact_v1", ("",)),
        ("legs_geometry_v1", "legs_geometry_v1", ("",)),
    ],
)
def test_served_layout_names_every_value_of_its_reply(bench, layout, call, arguments):
    bench.telemetry.dynamics_ext_enable_v1(True)
    bench.telemetry.track_vessel_v3("8")
    bench.step(3)
    reply = getattr(bench.telemetry, call)(*arguments)
    sections = Decoder.from_server(bench.conn, layout)(reply).values()
    rows = [row for each in sections for row in (each if isinstance(each, list) else [each])]
    same(reply, *(list(row.values()) for row in rows))
