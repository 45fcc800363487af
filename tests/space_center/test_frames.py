import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

FRAMES = {
    "turning": lambda v: v.orbit.body.reference_frame,
    "inertial": lambda v: v.orbit.body.non_rotating_reference_frame,
    "body orbital": lambda v: v.orbit.body.orbital_reference_frame,
    "moon": lambda v: v.orbit.body.satellites[0].reference_frame,
    "site": lambda v: v.orbit.body.surface_reference_frame(10.0, 20.0, 30.0),
    "hull": lambda v: v.reference_frame,
    "surface": lambda v: v.surface_reference_frame,
    "orbital": lambda v: v.orbital_reference_frame,
    "surface velocity": lambda v: v.surface_velocity_reference_frame,
    "orbit": lambda v: v.orbit.orbital_reference_frame,
    "relative": lambda v: v._client.space_center.ReferenceFrame.create_relative(
        v.surface_reference_frame, (5.0, 6.0, 7.0), (0.5, 0.5, 0.5, 0.5)
    ),
}


@pytest.fixture
def tumbling(rig, upper_stage, kerbin):
    rig.conn.debug.set_orbit(kerbin, 900e3, 0.1, 0.7, 1.0, 2.0, 3.0, 0.0)
    rig.conn.debug.set_angular_velocity((0.002, -0.001, 0.003))
    rig.step(2)
    return upper_stage


@pytest.mark.parametrize("name", FRAMES)
def test_velocities_are_the_rates_of_positions_and_rotations(rig, center, tumbling, name):
    frame, minmus = FRAMES[name](tumbling), center.bodies["Minmus"]
    before = minmus.position(frame), tumbling.rotation(frame)
    rig.step()
    velocity, rate = minmus.velocity(frame), tumbling.angular_velocity(frame)
    rig.step()
    moved = np.subtract(minmus.position(frame), before[0]) / 0.04
    turned = Rotation.from_quat(tumbling.rotation(frame)) * Rotation.from_quat(before[1]).inv()
    assert_allclose(velocity, moved, atol=1e-4 * np.linalg.norm(moved))
    assert_allclose(rate, turned.as_rotvec() / 0.04, atol=1e-6)


@pytest.mark.parametrize("name", FRAMES)
def test_transforms_agree_with_reading_in_the_other_frame(center, tumbling, name):
    a, b = FRAMES[name](tumbling), center.bodies["Minmus"].reference_frame
    position = tumbling.position(a)
    assert_allclose(center.transform_position(position, a, b), tumbling.position(b), atol=1e-4)
    velocity = center.transform_velocity(position, tumbling.velocity(a), a, b)
    assert_allclose(velocity, tumbling.velocity(b), atol=1e-6)
    assert_allclose(center.transform_direction(tumbling.direction(a), a, b), tumbling.direction(b))
    rotation = center.transform_rotation(tumbling.rotation(a), a, b)
    assert abs(np.dot(rotation, tumbling.rotation(b))) == pytest.approx(1.0)


def test_the_axes_of_a_vessels_frames(center, upper_stage, kerbin):
    def axes(frame):
        surface = upper_stage.surface_reference_frame
        return [center.transform_direction(tuple(axis), frame, surface) for axis in np.eye(3)]

    up, north, east = np.eye(3)
    assert_allclose(axes(upper_stage.orbital_reference_frame), [-up, east, north], atol=1e-9)
    assert_allclose(axes(upper_stage.surface_speed_reference_frame), [-up, east, north], atol=1e-9)
    found = axes(upper_stage.surface_velocity_reference_frame)
    assert_allclose(found, [up, east, -north], atol=1e-9)
    assert_allclose(kerbin.position(upper_stage.surface_reference_frame), -700e3 * up, atol=1e-6)
    flight = upper_stage.flight()
    assert_allclose([flight.radial, flight.normal, flight.prograde], np.eye(3), atol=1e-9)
    assert_allclose(
        [flight.anti_radial, flight.anti_normal, flight.retrograde], -np.eye(3), atol=1e-9
    )


def test_the_navballs_speeds(center, upper_stage):
    def velocity(frame):
        return upper_stage.flight(frame).velocity

    assert_allclose(velocity(upper_stage.orbit_speed_reference_frame), (0, 2246.14, 0), atol=0.01)
    assert_allclose(velocity(upper_stage.surface_speed_reference_frame), (0, 2042.04, 0), atol=0.01)
    with pytest.raises(RuntimeError, match="no target"):
        velocity(upper_stage.target_speed_reference_frame)
    mun = center.target_body = center.bodies["Mun"]
    speed = np.linalg.norm(upper_stage.velocity(mun.non_rotating_reference_frame))
    assert_allclose(velocity(upper_stage.target_speed_reference_frame), (0, speed, 0), atol=1e-6)


def test_speed_is_zero_in_the_default_frame_and_that_is_explained_once(rig, upper_stage, kerbin):
    rig.conn.debug.set_flight(kerbin, 0.0, 10.0, 2000.0, 100.0, 90.0, pitch=90.0)
    seen = []
    rig.runtime.events.listeners.append(lambda entry: seen.append(entry.event))
    assert upper_stage.flight().speed == upper_stage.flight().vertical_speed == 0.0
    assert upper_stage.flight(kerbin.reference_frame).speed == pytest.approx(100.0)
    ground = math.tau * 602e3 / 21549.425
    inertial = upper_stage.flight(kerbin.non_rotating_reference_frame)
    assert inertial.speed == pytest.approx(math.hypot(100.0, ground))
    assert (inertial.vertical_speed, inertial.horizontal_speed) == pytest.approx((100.0, ground))
    assert [event.kind for event in seen] == ["hint"]


def test_a_hybrid_frame_gives_surface_velocity_as_up_north_east(rig, center, upper_stage, kerbin):
    rig.conn.debug.set_flight(kerbin, 40.0, 10.0, 9000.0, 100.0, 60.0, pitch=30.0)
    frame = center.ReferenceFrame.create_hybrid(
        position=kerbin.reference_frame, rotation=upper_stage.surface_reference_frame
    )
    assert_allclose(upper_stage.flight(frame).velocity, (50.0, 25 * math.sqrt(3), 75.0))


def test_a_made_frame_lasts_until_each_making_is_removed(center, vessel):
    first, second = (center.ReferenceFrame.create_hybrid(vessel.reference_frame) for _ in "12")
    child = center.ReferenceFrame.create_relative(first, (1.0, 0.0, 0.0))
    first.remove()
    assert_allclose(vessel.position(child), (-1.0, 0.0, 0.0), atol=1e-9)
    second.remove()
    with pytest.raises(Exception, match="has been removed"):
        vessel.position(child)
    assert vessel.position(center.ReferenceFrame.create_hybrid(vessel.reference_frame)) == (0, 0, 0)
    with pytest.raises(RuntimeError, match="that a client made"):
        vessel.reference_frame.remove()


def test_frames_cannot_be_nested_without_end(center, vessel):
    frame = vessel.reference_frame
    with pytest.raises(ValueError, match="at most 200"):
        for _ in range(300):
            frame = center.ReferenceFrame.create_relative(frame, (1.0, 0.0, 0.0))
    assert vessel.position(frame)[0] == pytest.approx(-199.0)


def test_places_on_a_body(center, vessel, kerbin):
    assert_allclose(kerbin.msl_position(0, 90, kerbin.reference_frame), (0, 0, 600e3), atol=1e-6)
    frame = center.bodies["Mun"].reference_frame
    point = kerbin.position_at_altitude(-33.0, 151.0, 1234.0, frame)
    readers = kerbin.latitude_at_position, kerbin.longitude_at_position, kerbin.altitude_at_position
    assert [read(point, frame) for read in readers] == pytest.approx([-33.0, 151.0, 1234.0])
    flight = vessel.flight()
    site = kerbin.surface_reference_frame(flight.latitude, flight.longitude)
    assert_allclose(vessel.position(site), (flight.surface_altitude, 0.0, 0.0), atol=1e-6)
    assert_allclose(kerbin.surface_normal(0.0, -74.0, site), (1.0, 0.0, 0.0), atol=0.06)
    assert kerbin.surface_height(0.0, -60.0) == 0.0 > kerbin.bedrock_height(0.0, -60.0)
