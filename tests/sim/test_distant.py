"""What spares distant vessels work changes nothing in their flight."""

import math

import pytest
from pytest import approx

from flybridge.ksp.bodies import LaunchSite, stock_body
from tests.rig import Rig
from tests.sim.flying import STILL, described, launched, step

HOME = 1.5e6  # [m] the radius of the active vessel's orbit


def put(sim, body, position, velocity):
    vessel = sim.spawn(described("Hopper"), LaunchSite("", "Mun", 0.0, 0.0, None, None))
    sim.place(vessel, body, position, velocity, None, STILL)
    return vessel


def circling(body, radius, share=1.0):
    return body, (radius, 0.0, 0.0), (0.0, 0.0, share * math.sqrt(stock_body(body).mu / radius))


def scatter(sim):
    body, position, velocity = circling("Kerbin", HOME)
    sim.place(sim.active, body, position, velocity, None, STILL)
    put(sim, body, (HOME + 2700.0, 0.0, 0.0), (-100.0, 0.0, velocity[2]))  # comes into range
    put(sim, "Mun", (2.4285e6, 0.0, 0.0), (200.0, 0.0, 0.0))  # leaves the sphere
    put(sim, "Mun", (2.12e5, 0.0, 0.0), (-900.0, 0.0, 0.0))  # hits the ground
    put(sim, *circling("Mun", 2e6, 0.2))  # hits it after hours
    put(sim, *circling("Kerbin", 9e5, 0.8))  # falls into thick air
    put(sim, "Kerbin", (-1.3e7, 0.0, 0.0), (0.0, 0.0, 500.0))  # meets the Mun, the other way round
    put(sim, *circling("Sun", 1.1e10))


def fly(factor, steps, thorough):
    sim, _ = launched("Hopper")
    scatter(sim)
    sim.warp.rails_factor, seen = factor, []
    for count in range(steps):
        for motion in [vessel.records.motion for vessel in sim.vessels if thorough]:
            motion.unloaded_steps, motion.ranged_situation = min(motion.unloaded_steps, 1), -1
            motion.rails_clear_until = -math.inf
        sim.events.clear()
        step(sim)
        seen += [(count, event.kind, event.vessel_pid) for event in sim.events]
    return seen, [vessel.records.state.base.tobytes() for vessel in sim.vessels]


@pytest.mark.parametrize(
    ("factor", "kinds"),
    [
        (0, {"vessel.load": 1, "vessel.soi": 1, "vessel.destroy": 1}),
        (5, {"vessel.soi": 2, "vessel.destroy": 3}),
    ],
)
def test_they_fly_the_same_bits_as_when_python_looks_at_each(factor, kinds):
    events, states = fly(factor, 1000, False)
    assert (events, states) == fly(factor, 1000, True)
    for kind, least in kinds.items():
        assert [event[1] for event in events].count(kind) >= least


def test_a_client_reads_the_ground_under_a_distant_vessel_as_it_now_is():
    with Rig() as rig:
        far = put(rig.sim, *circling("Mun", 2.2e5))
        center = rig.conn.space_center
        vessel, mun = center.vessels[-1], center.bodies["Mun"]
        for steps in (203, 1, 77):
            rig.step(steps)
            flight, position = vessel.flight(), vessel.position(mun.reference_frame)
            longitude = mun.longitude_at_position(position, mun.reference_frame)
            assert flight.longitude == approx(longitude, abs=1e-9)
            assert flight.elevation == approx(mun.surface_height(flight.latitude, longitude))
            assert flight.surface_altitude == approx(flight.mean_altitude - flight.elevation)
        assert not far.loaded


def test_a_wider_physics_range_loads_a_vessel_that_was_left_alone():
    sim, _ = launched("Hopper")
    sim.place(sim.active, *circling("Kerbin", HOME), None, STILL)
    far = put(sim, *circling("Kerbin", HOME + 50e3))
    step(sim, 200)
    assert not far.loaded
    far.physics_range = 1e5
    step(sim, 50)
    assert (far.loaded, far.packed) == (True, False)
