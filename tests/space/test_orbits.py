import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from flybridge.ksp.bodies import Elements, stock_body
from flybridge.maths.vec import add, norm, scale, sub
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.kepler import state_after
from flybridge.sim.space.nodes import FlightPlan, Maneuver
from flybridge.sim.space.patches import follow, next_patch, predicted_patch
from flybridge.sim.space.system import System
from flybridge.sim.space.warp import highest_rails_factor, rails_step

SUN, KERBIN, MUN, MINMUS = range(4)
MU = stock_body("Kerbin").mu
LOW = 700e3
CIRCULAR = math.sqrt(MU / LOW)

VELOCITIES = {
    "circle": (0.0, 0.0, CIRCULAR),
    "near circle": (1e-7, 1e-7, CIRCULAR),
    "inclined ellipse": (300.0, 1200.0, 2400.0),
    "retrograde": (-100.0, 0.0, -2500.0),
    "polar": (50.0, 2300.0, 0.0),
    "near radial": (2900.0, 0.0, 1e-3),
    "radial": (2900.0, 0.0, 0.0),
    "radial escape": (5000.0, 0.0, 0.0),
    "parabola": (0.0, 0.0, math.sqrt(2.0) * CIRCULAR),
    "hyperbola": (-2000.0, 900.0, 4000.0),
    "fast hyperbola": (0.0, 0.0, 90_000.0),
}


@pytest.fixture(scope="module")
def system():
    return System()


def integrate(position, velocity, duration):
    def rates(_, y):
        return [*y[3:], *(-MU * y[:3] / np.linalg.norm(y[:3]) ** 3)]

    y = solve_ivp(rates, (0, duration), [*position, *velocity], "DOP853", rtol=1e-13, atol=1e-9).y
    return y[:3, -1], y[3:, -1]


@pytest.mark.parametrize("duration", [0.02, -60.0, 1500.0, 9000.0])
@pytest.mark.parametrize("name", VELOCITIES)
def test_propagation_agrees_with_an_integrator(name, duration):
    position, velocity = state_after(MU, (LOW, 0.0, 0.0), VELOCITIES[name], duration)
    expected = integrate((LOW, 0.0, 0.0), VELOCITIES[name], duration)
    assert_allclose(position, expected[0], atol=1e-3)
    assert_allclose(velocity, expected[1], atol=1e-6)


@pytest.mark.parametrize("duration", [1e6, -1e9])
@pytest.mark.parametrize("name", VELOCITIES)
def test_energy_is_kept_over_a_long_coast(name, duration):
    def energy(position, velocity):
        return 0.5 * norm(velocity) ** 2 - MU / norm(position)

    start = (LOW, 0.0, 0.0), VELOCITIES[name]
    end = state_after(MU, *start, duration)
    assert energy(*end) == pytest.approx(energy(*start), rel=1e-9, abs=1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_elements_survive_the_way_through_a_state(system, seed):
    random = np.random.default_rng(seed)
    e = random.uniform(0.01, 0.95) if seed % 2 else random.uniform(1.05, 4.0)
    angles = random.uniform(0.1, 3.0), *random.uniform(0.1, 6.2, 2)
    mean = random.uniform(-3.0, 3.0)
    given = system.conic_from(Elements("Kerbin", LOW / (1 - e), e, *angles, mean, 10.0))
    found = system.conic(KERBIN, *given.state_at(500.0), 500.0)
    assert found.eccentricity == pytest.approx(e)
    assert found.periapsis == pytest.approx(LOW)
    assert_allclose(
        (found.inclination, found.longitude_of_ascending_node, found.argument_of_periapsis), angles
    )
    assert found.mean_anomaly_at(900.0) == pytest.approx(given.mean_anomaly_at(900.0))
    position = found.state_at(900.0)[0]
    true, radius = found.true_anomaly_toward(position), norm(position)
    assert found.radius_at_true_anomaly(true) == pytest.approx(radius)
    assert found.true_anomaly_at_radius(radius) == pytest.approx(abs(true))
    wait = found.time_to_mean_anomaly(found.mean_anomaly_at_true_anomaly(true), 800.0)
    assert wait == pytest.approx(100.0)
    assert found.time_to_radius(radius, 800.0, rising=true > 0) == pytest.approx(100.0)
    anomaly = found.eccentric_anomaly_at(900.0)
    cosine = math.cos(anomaly) if found.closed else math.cosh(anomaly)
    assert found.semi_major_axis * (1 - e * cosine) == pytest.approx(radius)


def test_an_orbit_rises_north_at_its_ascending_node(system):
    conic = system.conic_from(Elements("Kerbin", LOW, 0.0, 0.5, math.pi / 2, 0.0, 0.0, 0.0))
    assert_allclose(conic.position, (0.0, 0.0, LOW), atol=1e-6)
    expected = (-CIRCULAR * math.cos(0.5), CIRCULAR * math.sin(0.5), 0.0)
    assert_allclose(conic.velocity, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["radial", "near radial"])
def test_a_vertical_climb_stops_at_its_apoapsis(name):
    conic = Conic.from_state(KERBIN, MU, (LOW, 0.0, 0.0), VELOCITIES[name], 0.0)
    position, velocity = integrate(
        conic.position, conic.velocity, conic.time_to_mean_anomaly(math.pi, 0.0)
    )
    assert position[0] == pytest.approx(conic.apoapsis)
    assert velocity[0] == pytest.approx(0.0, abs=1e-5)


def test_bodies_keep_their_published_periods(system):
    assert system.orbits[KERBIN].period == pytest.approx(9_203_544.6175)
    assert system.orbits[MUN].period == pytest.approx(138_984.3766)
    position, _ = system.offset(MUN, KERBIN, 0.0)
    assert math.atan2(position[2], position[0]) == pytest.approx(1.7)
    there, back = system.offset(MUN, 9, 1e6)[0], system.offset(9, MUN, 1e6)[0]
    assert_allclose(add(there, back), 0.0, atol=1e-3)


def past_minmus(system, miss, speed=3000.0):
    """An orbit of Kerbin that is `miss` from Minmus at UT 100,000."""
    position, velocity = system.orbits[MINMUS].state_at(1e5)
    aside = scale(system.orbits[MINMUS].normal, miss)
    outward = scale(position, speed / norm(position))
    return system.conic(KERBIN, add(position, aside), add(velocity, outward), 1e5)


@pytest.mark.parametrize(("margin", "enters"), [(-100.0, True), (100.0, False)])
def test_a_graze_of_seconds_is_found_in_one_step_of_the_highest_warp(system, margin, enters):
    reach = system.bodies[MINMUS].sphere_of_influence
    patch = next_patch(system, past_minmus(system, reach + margin), 99_000.0, 101_000.0)
    assert (patch is not None) == enters
    if enters:
        assert patch.body == MINMUS
        assert patch.epoch == pytest.approx(1e5 - math.sqrt(2 * reach * 100.0) / 3000.0, abs=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_encounters_agree_with_a_fine_scan(system, seed):
    random = np.random.default_rng(seed)
    angle = random.uniform(-0.9, 0.5)
    up, east = (math.cos(angle), 0.0, math.sin(angle)), (-math.sin(angle), 0.0, math.cos(angle))
    conic = system.conic(KERBIN, scale(up, LOW), scale(east, random.uniform(3070, 3120)), 0.0)
    reach = system.bodies[MUN].sphere_of_influence
    inside = (
        ut
        for ut in np.arange(0.0, 1.5e5, 50.0).tolist()
        if norm(sub(conic.state_at(ut)[0], system.orbits[MUN].state_at(ut)[0])) < reach
    )
    expected, patch = next(inside, None), next_patch(system, conic, 0.0, 1.5e5)
    assert (patch and patch.epoch) == (expected and pytest.approx(expected - 25.0, abs=25.0))


def test_one_long_coast_ends_where_many_short_ones_do(system):
    start = past_minmus(system, 5e5, speed=400.0)
    once = follow(system, start, 8e4, 5e5)
    stepped = start
    for ut in range(80_000, 500_000, 2000):
        stepped = follow(system, stepped, float(ut), ut + 2000.0)
    assert once.body == stepped.body == SUN
    assert norm(sub(once.state_at(5e5)[0], stepped.state_at(5e5)[0])) < 100.0


def test_an_escape_is_predicted_at_the_edge_of_the_sphere(system):
    conic = system.conic(KERBIN, (LOW, 0.0, 0.0), (0.0, 3500.0, 0.0), 0.0)
    patch = predicted_patch(system, conic, 0.0)
    position, _ = integrate(conic.position, conic.velocity, patch.epoch)
    assert patch.body == SUN
    assert norm(position) == pytest.approx(system.bodies[KERBIN].sphere_of_influence)


def test_a_point_settles_into_the_innermost_sphere(system):
    position, velocity = system.offset(MUN, SUN, 50.0)
    body, near, _ = system.settle(SUN, add(position, (3e5, 0.0, 0.0)), velocity, 50.0)
    assert body == MUN
    assert_allclose(near, (3e5, 0.0, 0.0), atol=1e-4)


@pytest.mark.parametrize(
    ("body", "altitude", "factor"),
    [(KERBIN, 69e3, 0), (KERBIN, 71e3, 3), (KERBIN, 130e3, 4), (KERBIN, 1e6, 7), (MUN, 6e3, 2)],
)
def test_warp_limits(system, body, altitude, factor):
    assert highest_rails_factor(system.planets[body], altitude) == factor


def test_a_warp_step_stops_where_its_rate_is_no_longer_allowed(system):
    conic = system.conic(KERBIN, (1.5e6, 0.0, 0.0), (-500.0, 0.0, 1100.0), 0.0)
    dt = rails_step(system, conic, 0.0, 2000.0, 7)
    assert 1.2e6 - 5.0 < norm(conic.state_at(dt)[0]) < 1.2e6


def test_two_nodes_make_a_hohmann_transfer(system):
    high, axis = 2e6, 0.5 * (LOW + 2e6)
    first = math.sqrt(MU * (2 / LOW - 1 / axis)) - CIRCULAR
    second = math.sqrt(MU / high) - math.sqrt(MU * (2 / high - 1 / axis))
    present = system.conic(KERBIN, (LOW, 0.0, 0.0), VELOCITIES["circle"], 0.0)
    plan = FlightPlan()
    plan.set(system, present, 2, Maneuver(100 + math.pi * math.sqrt(axis**3 / MU), second, 0, 0))
    plan.set(system, present, 1, Maneuver(100.0, first, 0.0, 0.0))
    plan = pickle.loads(pickle.dumps(plan))
    assert list(plan.nodes) == [1, 2]
    assert plan.nodes[2].after.periapsis == pytest.approx(high)
    assert plan.nodes[2].after.apoapsis == pytest.approx(high)
    assert norm(plan.next_burn_world(system, present)) == pytest.approx(first)
    assert norm(plan.next_burn_world(system, plan.nodes[1].after)) == 0.0


def test_normal_is_north_and_radial_is_outward(system):
    present = system.conic(KERBIN, (LOW, 0.0, 0.0), VELOCITIES["circle"], 0.0)
    plan = FlightPlan()
    plan.set(system, present, 1, Maneuver(0.0, 1.0, 2.0, 3.0))
    assert_allclose(plan.nodes[1].burn_world, (3.0, 2.0, 1.0))
