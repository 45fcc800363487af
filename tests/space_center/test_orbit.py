import math

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

MU = 3.5316e12


def test_elements_read_back(rig, center, upper_stage):
    bop = center.bodies["Bop"]
    rig.conn.debug.set_orbit(bop, 320e3, 0.18, 0.47, 0.66, 1.95, 2.3, center.ut)
    orbit = upper_stage.orbit
    assert orbit.body == bop
    angles = orbit.inclination, orbit.longitude_of_ascending_node, orbit.argument_of_periapsis
    assert (*angles, orbit.mean_anomaly) == pytest.approx((0.47, 0.66, 1.95, 2.3))
    assert (orbit.apoapsis_altitude, orbit.periapsis_altitude) == pytest.approx((312_600, 197_400))
    assert orbit.period == pytest.approx(math.tau * (320e3**3 / bop.gravitational_parameter) ** 0.5)
    assert orbit.time_to_apoapsis == pytest.approx((math.pi - 2.3) / orbit.mean_motion)
    assert orbit.time_to_periapsis == pytest.approx(orbit.time_to_apoapsis + orbit.period / 2)
    assert orbit.semi_minor_axis == pytest.approx(320e3 * (1 - 0.18**2) ** 0.5)
    assert orbit.specific_angular_momentum == pytest.approx(
        norm(np.cross(orbit.position(), orbit.velocity()))
    )
    assert orbit.next_orbit is None and math.isnan(orbit.time_to_soi_change)


def test_an_escape(rig, center, upper_stage):
    rig.conn.debug.set_orbit(center.bodies["Minmus"], -80e3, 3.0, 0.0, 0.0, 0.0, 0.0, center.ut)
    orbit = upper_stage.orbit
    assert (orbit.apoapsis, orbit.periapsis) == pytest.approx((-320e3, 160e3))
    assert orbit.time_to_apoapsis == orbit.period == math.inf
    assert upper_stage.situation == center.VesselSituation.escaping
    leaving = center.ut + orbit.time_to_soi_change
    assert orbit.radius_at(leaving) == pytest.approx(orbit.body.sphere_of_influence)
    assert orbit.next_orbit.body.name == "Kerbin"
    with pytest.raises(ValueError, match="never reaches"):
        orbit.position_at_true_anomaly(3.0)


def test_warp_arrives_on_time_where_the_orbit_said(rig, center, upper_stage, kerbin):
    rig.conn.debug.set_orbit(kerbin, 2e6, 0.3, 0.5, 0.0, 0.0, 0.0, 0.0)
    orbit, frame = upper_stage.orbit, kerbin.non_rotating_reference_frame
    ut = orbit.ut_at_true_anomaly(2.0) + 10 * orbit.period
    expected, tick = orbit.position_at(ut, frame), rig.runtime.clock.tick
    center.warp_to(ut)
    assert rig.runtime.clock.tick - tick < 70
    assert center.ut == pytest.approx(ut, abs=0.05)
    assert_allclose(upper_stage.position(frame), expected, atol=100.0)
    assert orbit.true_anomaly == pytest.approx(2.0, abs=1e-4)
    assert (center.warp_mode, center.warp_rate) == (center.WarpMode.none, 1.0)


def test_warp_factors_are_limited(rig, center, upper_stage):
    center.rails_warp_factor = 7
    rig.step()
    assert (center.rails_warp_factor, center.warp_factor, center.warp_rate) == (3, 3.0, 50.0)
    assert center.can_rails_warp_at(3) and not center.can_rails_warp_at(4)
    center.physics_warp_factor = 9
    rig.step()
    assert (center.warp_mode, center.rails_warp_factor) == (center.WarpMode.physics, 0)
    assert center.warp_rate == 4.0


def test_a_node_is_burnt_down_to_its_orbit(rig, center, upper_stage):
    control = upper_stage.control
    node = control.add_node(center.ut + 4.0, prograde=80.0, normal=40.0, radial=-10.0)
    assert control.nodes == [node]
    assert (node.delta_v, node.time_to) == pytest.approx((90.0, 4.0))
    assert_allclose(node.burn_vector(node.orbital_reference_frame), (10.0, 80.0, 40.0))
    assert_allclose(node.burn_vector(node.reference_frame), (0.0, 90.0, 0.0), atol=1e-9)
    assert_allclose(node.position(node.reference_frame), 0.0)
    planned = node.orbit.apoapsis, node.orbit.inclination
    rig.conn.debug.set_direction((0.0, 1.0, 0.0), math.nan, node.reference_frame)
    control.throttle = 1.0
    while node.remaining_burn_vector(node.reference_frame)[1] > 0.3:
        rig.step()
    control.throttle = 0.0
    rig.step()
    assert node.remaining_delta_v < 1.0 and node.delta_v == pytest.approx(90.0)
    assert (upper_stage.orbit.apoapsis, upper_stage.orbit.inclination) == pytest.approx(
        planned, 0.01
    )
    node.remove()
    assert control.nodes == []
    with pytest.raises(Exception, match="has been removed"):
        _ = node.ut


def test_nodes_are_edited_and_kept_in_order(center, upper_stage):
    control = upper_stage.control
    first, second = control.add_node(100.0, 3.0, 4.0), control.add_node(200.0)
    first.delta_v, second.radial, first.ut = 10.0, 2.0, 300.0
    assert (first.prograde, first.normal, second.delta_v) == (6.0, 8.0, 2.0)
    assert control.nodes == [second, first]
    for bad in (math.nan, math.inf, 1e15):
        with pytest.raises(ValueError):
            control.add_node(bad)
    center.quicksave()
    control.remove_nodes()
    center.quickload()
    assert [node.ut for node in control.nodes] == [200.0, 300.0]


def test_a_transfer_meets_the_mun_as_predicted(rig, center, upper_stage, kerbin):
    mun, orbit = center.bodies["Mun"], upper_stage.orbit
    node = upper_stage.control.add_node(center.ut, prograde=845.0)
    for _ in range(100):
        node.ut += 20.0
        if (visit := node.orbit.next_orbit) and visit.periapsis_altitude > 50e3:
            break
    assert visit.body == mun and visit.next_orbit.body == kerbin
    center.warp_to(node.ut)
    frame = kerbin.non_rotating_reference_frame
    rig.conn.debug.set_velocity(node.orbit.velocity_at(center.ut), frame)
    entry, periapsis = center.ut + orbit.time_to_soi_change, orbit.next_orbit.periapsis
    assert periapsis == pytest.approx(visit.periapsis, rel=1e-3)
    assert orbit.next_closest_approach(mun.orbit).target_body == mun
    center.warp_to(entry - 1.0)
    assert orbit.body == kerbin
    center.warp_to(entry + 1.0)
    assert orbit.body == mun
    assert orbit.periapsis == pytest.approx(periapsis, rel=1e-5)


def test_closest_approaches_agree_with_a_fine_scan(center, upper_stage, kerbin):
    own = upper_stage.orbit
    other = center.Orbit.create_from_orbital_elements(kerbin, 750e3, 0.05, 0.1, 1, 2, 3.6, 0)
    approach, later = own.closest_approaches(other, 2)
    times = center.ut + np.linspace(0.0, own.period, 400)
    gaps = [norm(np.subtract(other.position_at(ut), own.position_at(ut))) for ut in times]
    assert approach.ut == pytest.approx(times[np.argmin(gaps)], abs=5.0)
    assert 0.99 * min(gaps) < approach.distance <= min(gaps)
    assert later.time_to >= own.period - 1e-6
    assert (approach.vessel, approach.body, approach.target_vessel) == (upper_stage, None, None)
    apart = np.subtract(approach.target_position(), approach.position())
    assert_allclose(approach.relative_position(), apart)
    assert own.time_of_closest_approach(other) == approach.ut
    assert own.distance_at_closest_approach(other) == approach.distance
    assert own.list_closest_approaches(other, 1) == [[approach.ut], [approach.distance]]


def test_the_nodes_between_two_planes(center, kerbin):
    tilted = center.Orbit.create_from_orbital_elements(kerbin, 1e6, 0.1, 0.3, 1.0, 0.5, 0.0, 0.0)
    level = center.bodies["Mun"].orbit
    assert tilted.relative_inclination(level) == pytest.approx(0.3)
    assert tilted.true_anomaly_at_an(level) == pytest.approx(-0.5)
    assert tilted.true_anomaly_at_dn(level) == pytest.approx(math.pi - 0.5)
    assert tilted.position_at_true_anomaly(-0.5)[1] == pytest.approx(0.0, abs=1e-6)
    assert tilted.velocity_at_true_anomaly(-0.5)[1] > 0.0


def test_an_orbit_can_be_made_and_removed(center, kerbin):
    make = center.Orbit.create_from_position_and_velocity
    orbit = make(kerbin, (1e6, 0.0, 0.0), (0.0, 0.0, math.sqrt(MU / 1e6)), 500.0)
    assert (orbit.eccentricity, orbit.altitude, orbit.epoch) == pytest.approx((0.0, 4e5, 500.0))
    assert orbit.position() == (1e6, 0.0, 0.0)
    orbit.remove()
    with pytest.raises(Exception, match="has been removed"):
        _ = orbit.period
    with pytest.raises(ValueError, match="centre"):
        make(kerbin, (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), 0.0)
    with pytest.raises(ValueError, match="hyperbola"):
        center.Orbit.create_from_orbital_elements(kerbin, 1e6, 1.5, 0, 0, 0, 0, 0)
