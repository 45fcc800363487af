"""Whatever Control is doing, the steps between a client's calls stay out of Python."""

import math

import pytest

from flybridge.wire.control_allocation import ALLOCATION_FRAME
from flybridge.wire.control_attitude import FRAME
from flybridge.wire.control_bits import Option, Write
from tests.control.fall import falling
from tests.control.flight import USUAL, Pilot, in_orbit, light
from tests.control.hover import hovering, slow_down
from tests.control.test_flying import separated, two_stages
from tests.control.test_layers import with_everything
from tests.stepping import same_however_stepped, ticks_in_python

HOLDING = Write.ROLL | Write.PITCH_YAW | Write.HOLD_REFERENCE  # so one reference lasts


def without_costs(history, layout):
    values, at = list(history), 6
    while at < len(values):
        values[at + 1 + layout.fields.index("cost_us")] = 0.0
        at += 1 + int(values[at])
    return values


def every_layer(rig, step):
    """Until the loop expires, with the engines then kept cut. Gives all that a client can read."""
    light(rig, 0.4)
    rig.sim.active.set_group("RCS", True)
    pilot, ut, seen = with_everything(rig, delay=2), rig.sim.ut, []
    control, token, vessel = pilot.control, pilot.token, rig.conn.space_center.active_vessel
    fixed = vessel.orbit.body.reference_frame

    def fly(count):
        since = int(pilot.status()["latest_tick"])
        step(count)
        seen.extend(without_costs(control.attitude_frames_v1(pilot.id, since, 128), FRAME))
        frames = control.attitude_allocation_frames_v1(pilot.id, since, 128)
        seen.extend(without_costs(frames, ALLOCATION_FRAME))
        seen.extend(control.attitude_translation_frames_v1(pilot.id, since, 128))
        seen.extend(control.attitude_throttle_v1(token, 0, 0, None, [], ut, ut))
        seen.extend(control.attitude_reference_ring_v1(token, 0, None, []))
        seen.extend(control.surface_model_v1(pilot.id) + control.surface_kappa_v1(pilot.id))

    pilot.point(mask=HOLDING)
    pilot.ask((0.3, 0.0, 0.1), 55)
    control.attitude_throttle_v1(token, 1, 1, None, [0.4, 0.02, 0, 0], ut, ut + 60.0)
    fly(40)
    samples = [ut, 0, 1, 0, 0, 0, 0, 0.3, ut + 1.4, 0.02, 1, 0, 0.2, 0, 0, 0.5]
    control.attitude_reference_ring_v1(token, 1, fixed, samples)
    fly(40)
    pilot.point()
    control.attitude_throttle_v1(token, 2, 3, fixed, [0.5, 0.3, 0, 1, 0, 0, 0, 0, 0], ut, ut + 60.0)
    control.attitude_options_v1(token, USUAL | Option.MAIN_THROTTLE | Option.REFERENCE_RING)
    fly(90)
    assert pilot.allocation()["state"] == 0 and pilot.layers.allocation is None
    step(60)
    assert pilot.status() is None and pilot.blocks.controls.throttle == 0.0
    vessel.control.throttle = 0.7
    step(5)
    assert pilot.blocks.controls.throttle == pytest.approx(0.7)
    return [*seen, *pilot.blocks.state.position_world, *pilot.blocks.state.world_from_body]


def every_lease(rig, step):
    """Single leases that a loop waits for, and then an owner's frames."""
    slow_down(rig)
    pilot, control, seen = Pilot(rig, lease_seconds=10.0), rig.conn.control, []
    part = int(pilot.blocks.gimbals[0].flight_id)

    def fly(count):
        step(count)
        seen.extend(control.control_snapshot_v2() + control.control_status_v2())

    control.lease_gimbal(str(part), 0, 1.0, -0.5, 0.9)
    control.lease_independent_throttle(str(part), 0, 70.0, 0.5)
    pilot.point(mask=HOLDING)
    fly(70)
    assert pilot.status()["gimbal_authority"]
    control.attitude_release_v1(pilot.token)
    token = control.acquire_control("test", 3.0)
    soon = int(control.control_status_v2()[1]) + 25
    control.apply_control_frame(token, 1, soon, 0, 0.8, [part, 0, 20.0], [part, 0, -1.0, 2.0])
    fly(45)
    assert pilot.blocks.pivot_commands[0].angle_y == math.radians(2.0)
    fly(120)
    return [*seen, *pilot.blocks.state.world_from_body]


FLIGHTS = pytest.mark.parametrize(
    ("new_rig", "flight"), [(falling, every_layer), (hovering, every_lease)]
)


@FLIGHTS
def test_only_beginnings_and_ends_need_python(new_rig, flight):
    with new_rig() as rig, ticks_in_python(rig, "Control") as ticks:
        start = rig.runtime.clock.tick
        flight(rig, rig.step)
        assert rig.runtime.clock.tick == start + 235 and len(ticks) < 25


@FLIGHTS
def test_a_flight_is_the_same_bits_however_it_is_stepped(new_rig, flight):
    assert same_however_stepped(new_rig, flight)


def test_a_loop_on_an_inactive_vessel_stays_out_of_python():
    with in_orbit(two_stages()) as rig:
        pilot = Pilot(rig, vessel=separated(rig)[1], inactive_options=1)
        pilot.fly(5, mask=HOLDING, valid_for=1.0)
        with ticks_in_python(rig, "Control") as ticks:
            rig.step(30)
            assert pilot.control.attitude_inactive_status_v1()[-3] == pytest.approx(0.98)
        assert len(ticks) <= 2
        rig.step(40)  # its reference runs out, so it lets go
        assert 0.0 < pilot.control.attitude_inactive_status_v1()[-3] < 0.9
