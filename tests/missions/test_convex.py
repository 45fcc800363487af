"""The convex planner, against closed forms and SciPy's integrator."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.sparse import csc_matrix

from flybridge.missions.guidance import Air, BurnLimits, DescentProblem, Gate, plan_descent
from flybridge.missions.guidance.cones import _sparse
from flybridge.missions.guidance.fix import MovingPoint

MU, RADIUS, SPIN = 3.5316e12, 6e5, 2.9e-4
G, MASS, EXHAUST, SINK = MU / RADIUS**2, 14e3, 2800.0, 10.0
DENSITY, DRAG, LIFT = 1.1, 12.0, 15.0
AIR = Air(np.array([[math.log(DENSITY), 340.0]] * 9), *(np.full((6, 16), x) for x in (DRAG, LIFT)))


def falling(aside=0.0, spin=SPIN, air=AIR, **limits):
    start = MovingPoint(100.0, (RADIUS + 2000, aside, 0.0), (-160.0, 0.0, 0.0))
    limits = replace(BurnLimits(6 * MASS, 40 * MASS, EXHAUST, 3000.0), **limits)
    gate = Gate((RADIUS, 0.0, 0.0), SINK)
    return DescentProblem(start, MASS, gate, limits, (MU, RADIUS, spin), air, (1.0, 0.0, 0.0))


def flown(problem, plan, density):
    """The states from ignition on, under the plan's thrust alone."""
    mu, _, spin = problem.planet
    turning = np.array([0.0, -spin, 0.0])  # the frame is left-handed

    def rates(ut, state, lit):
        r, v, mass, thrust = state[:3], state[3:6], state[6], lit * np.array(plan.at(ut)[2])
        speed, size = np.linalg.norm(v), np.linalg.norm(thrust)
        lean = (thrust - v * (thrust @ v) / speed**2) / max(size, 1.0)
        force = thrust - 0.5 * density * speed * (DRAG * v + LIFT * speed * lean)
        frame = -2 * np.cross(turning, v) - np.cross(turning, np.cross(turning, r))
        return [*v, *(force / mass - mu * r / np.linalg.norm(r) ** 3 + frame), -size / EXHAUST]

    start = problem.start
    state = [*start.position_fixed, *start.velocity_fixed, problem.mass]
    state = solve_ivp(rates, (start.ut, plan.ignition), state, args=(0,), rtol=1e-9).y[:, -1]
    return solve_ivp(rates, (plan.ignition, plan.arrival), state, args=(1,), rtol=1e-9).y.T


def test_a_vertical_fall_in_a_vacuum_is_braked_as_late_and_as_hard_as_can_be():
    flow = 40 * MASS / EXHAUST

    def height_left(time):
        left = 1 - flow * time / MASS
        speed = SINK - G * time - EXHAUST * math.log(left)  # at ignition
        gained = EXHAUST * (time + MASS / flow * left * math.log(left))
        return 2000 - (speed**2 - 160**2) / (2 * G) - (speed * time + G * time**2 / 2 - gained)

    plan, time = plan_descent(falling(spin=0.0, air=Air())), brentq(height_left, 1, 20)
    assert plan.fuel == approx(flow * time, rel=0.01)
    assert plan.arrival - plan.ignition == approx(time, rel=0.03)


@pytest.mark.parametrize("aside", [0.0, 60.0, 400.0])
def test_a_plan_flown_by_another_integrator_meets_the_gate_within_its_limits(aside):
    problem = falling(aside, tilt=0.3, glide_slope=0.6)
    plan = plan_descent(problem)
    states = flown(problem, plan, DENSITY)
    assert states[-1, :3] == approx(problem.gate.position_fixed, abs=2.0)
    assert states[-1, 3:6] == approx((-SINK, 0, 0), abs=0.6)
    assert MASS - states[-1, 6] == approx(plan.fuel, rel=0.002)
    sizes = np.linalg.norm(plan.thrust_fixed, axis=1)
    assert sizes.min() > 6 * MASS - 1 and sizes.max() < 40 * MASS + 1
    assert np.arccos(plan.thrust_fixed[:, 0] / sizes).max() < 0.3 * 1.05
    assert all(states[:, 0] - RADIUS + 3 > math.tan(0.6) * np.hypot(*states[:, 1:3].T))


def test_a_lander_is_brought_down_from_orbit():
    mu, radius, away = 6.5138e10, 2e5, 0.15
    out, speed = radius + 6000, math.sqrt(mu / (radius + 6000))
    place = (out * math.cos(away), 0.0, -out * math.sin(away))
    start = MovingPoint(0.0, place, (speed * math.sin(away), 0.0, speed * math.cos(away)))
    limits = BurnLimits(0.0, 8 * MASS, EXHAUST, 5000.0, tilt=1.8, glide_slope=0.05)
    problem = DescentProblem(start, MASS, Gate((radius, 0.0, 0.0), 5.0), limits, (mu, radius, 4e-5))
    plan = plan_descent(problem)
    end = flown(problem, plan, 0.0)[-1]
    assert end[:3] == approx((radius, 0, 0), abs=15) and end[3:6] == approx((-5, 0, 0), abs=0.6)
    assert speed < EXHAUST * math.log(MASS / end[6]) < 1.2 * speed


def test_a_gate_out_of_reach_gives_the_nearest_stop_on_the_fuel_there_is():
    plan = plan_descent(falling(3000.0, fuel=1500.0))
    assert 2000 < plan.miss < 2900 and plan.fuel == approx(1500, abs=6)
    assert plan.velocity_fixed[-1] == approx((-SINK, 0, 0), abs=0.6)


@pytest.mark.parametrize("lack", [{"fuel": 300.0}, {"most_thrust": 9 * MASS}])
def test_there_is_no_plan_for_a_vessel_that_cannot_stop(lack):
    assert plan_descent(falling(**lack)) is None


def test_limits_that_make_no_sense_are_named():
    with pytest.raises(ValueError, match="least_thrust"):
        BurnLimits(2.0, 1.0, EXHAUST, 1.0)
    with pytest.raises(ValueError, match="exhaust"):
        BurnLimits(0.0, 1.0, math.nan, 1.0)


@pytest.mark.parametrize("share", [0.0, 0.2, 1.0])
def test_the_solver_is_given_what_scipy_would_give_it(share):
    draw = np.random.default_rng(1)
    matrix = draw.normal(size=(5, 9)) * (draw.random((5, 9)) < share)
    for name, ours in vars(_sparse(matrix)).items():
        assert np.array_equal(ours, getattr(csc_matrix(matrix), name)), name
