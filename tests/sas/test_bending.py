"""SAS and the attitude loop on vessels that bend and jitter."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.attitude.cells import Condition, cell_named
from benchmarks.attitude.controllers import AttitudeV1, Sas
from benchmarks.attitude.flight import Hangar
from benchmarks.bending import WORST, hold, unfiltered
from flybridge.client import Attitude
from flybridge.core.geometry import Y_AXIS
from flybridge.ksp.designs import probe
from flybridge.maths import vec
from flybridge.runtime.hooks import Phase
from flybridge.runtime.plugin import Plugin
from flybridge.sim.world.dispersion import Dispersion
from tests.control.flight import ASIDE, in_orbit


@pytest.fixture(scope="module")
def hangar():
    return Hangar()


@pytest.mark.parametrize("maker", [Sas, AttitudeV1])
@pytest.mark.parametrize(("hertz", "gain"), [(2.0, -3.1), (5.0, 3.1)])
def test_a_mode_that_the_bare_law_would_feed_dies_away(hangar, maker, hertz, gain):
    cell = cell_named("shuttle", "10° slew")
    dispersion = replace(WORST, bending_frequency=hertz, bending_gain=gain)
    found = hold(hangar, cell, maker, dispersion)
    assert not found.sustained and found.error < 0.2
    with unfiltered():
        assert hold(hangar, cell, maker, dispersion).sustained


def test_a_mode_above_half_the_tick_rate_needs_no_telling_from_its_alias(hangar):
    dispersion = Dispersion(bending_frequency=46.0, bending_gain=3.1)
    assert not hold(hangar, cell_named("shuttle", "10° slew"), Sas, dispersion).sustained


@pytest.mark.parametrize("condition", ["nominal", "estimate × 2", "estimate × 0.5", "warp 4"])
def test_jitter_stays_out_of_a_weak_vessels_command(hangar, condition):
    found = hold(hangar, cell_named("station", "1° slew", condition), Sas, WORST)
    assert not found.sustained and found.error < 0.05


@pytest.mark.parametrize("maker", [Sas, AttitudeV1])
@pytest.mark.parametrize(("vessel", "hertz"), [("launcher", 7.0), ("shuttle", 2.0)])
def test_a_vessel_that_answers_twice_as_strongly_as_it_should_settles(hangar, maker, vessel, hertz):
    dispersion = replace(WORST, bending_frequency=hertz, bending_gain=-3.1)
    found = hold(hangar, cell_named(vessel, "10° slew", "estimate × 0.5"), maker, dispersion)
    assert not found.sustained and found.error < 0.2


def test_a_slow_mode_that_jitter_half_hides_is_not_fed_again_and_again(hangar):
    dispersion = replace(WORST, bending_frequency=2.0, bending_gain=3.1)
    found = hold(hangar, cell_named("launcher", "10° slew"), Sas, dispersion)
    assert not found.sustained and found.error < 0.03


def test_the_loop_keeps_the_gimbals_through_ticks_that_are_lost_close_together(hangar):
    cell = cell_named("shuttle", "10° slew", "delay 4")
    assert hold(hangar, cell, AttitudeV1, Dispersion(lost_ticks=0.05)).error < 0.1


def test_the_loop_does_not_take_the_jitter_after_a_lost_tick_for_a_torque(hangar):
    slight = Dispersion(jitter=0.0008, lost_ticks=0.05)  # too little to be filtered
    found = hold(hangar, cell_named("probe", "10° slew", "delay 4"), AttitudeV1, slight)
    assert not found.sustained and found.error < 0.2


@pytest.mark.parametrize("maker", [Sas, AttitudeV1])
@pytest.mark.parametrize("manoeuvre", ["tumble", "torque step", "engine out"])
def test_a_rigid_vessel_flies_exactly_as_without_the_filter(hangar, maker, manoeuvre):
    cell = cell_named("shuttle", manoeuvre)
    filtered = hangar.fly(cell, maker, keep_trace=True).trace
    with unfiltered():
        assert np.array_equal(hangar.fly(cell, maker, keep_trace=True).trace, filtered)


@pytest.mark.parametrize("vessel", ["probe", "shuttle"])
def test_a_rigid_vessel_with_four_times_the_supposed_inertia_is_not_taken_to_bend(hangar, vessel):
    cell = replace(cell_named(vessel, "10° slew"), condition=Condition("", estimate=4.0))
    settling = hangar.fly(cell, Sas).settling
    with unfiltered():
        assert settling == hangar.fly(cell, Sas).settling < 1.5


def test_two_modes_that_the_wheels_drive_are_borne_as_well():
    """The simulator has one mode, driven by engines. This vessel is the test's own."""
    omega, gain = math.tau * np.array([[2.4], [9.0]]), np.array([[-2.0], [2.5]])
    pole, modes = omega * (-0.01 + 1j), np.zeros((2, 3), complex)

    def ring():
        state = rig.sim.active.blocks.state
        driven = gain * np.array(state.wheel_torque_body) / np.diag(state.inertia_body)
        modes[:] = modes * np.exp(0.02 * pole) + driven * np.expm1(0.02 * pole) / pole
        state.bend_body = (modes.imag / omega).sum(axis=0)
        state.bend_rate_body = ((pole * modes).imag / omega).sum(axis=0)

    def build(context):
        context.on(Phase.OBSERVE, ring)
        return []

    with in_orbit(probe(rcs=False)) as rig:
        rig.runtime.plugins.load([Plugin("Modes", "1", build)])
        with Attitude(rig.conn) as attitude:
            attitude.point(ASIDE, attitude.vessel.orbit.body.non_rotating_reference_frame)
            rig.step(25)
            rung, state = abs(modes).max(axis=1), rig.sim.active.blocks.state
            rig.step(1000)
            assert (abs(modes).max(axis=1) < 0.25 * rung).all()
            nose = vec.rotate(state.world_from_body, Y_AXIS)
            assert vec.angle_between(nose, ASIDE) < math.radians(0.05)


def test_a_script_can_ask_the_loop_for_the_rigid_bodys_motion():
    with in_orbit(probe(rcs=False)) as rig, Attitude(rig.conn) as attitude:
        rig.sim.world.scatter.jitter = 0.0055
        world, state = (
            attitude.vessel.orbit.body.non_rotating_reference_frame,
            rig.sim.active.blocks.state,
        )
        attitude.point(ASIDE, world)
        assert attitude.rigid_motion(rig.sim.ut) is None
        rig.step(150)
        attitude.point(Y_AXIS, world)
        rig.step(50)
        nose, rate = attitude.rigid_motion(rig.sim.ut)
        assert vec.norm(state.rate_body) > 0.05
        assert nose == pytest.approx(vec.rotate(state.world_from_body, Y_AXIS), abs=2e-4)
        assert rate == pytest.approx(vec.rotate(state.world_from_body, state.rate_body), abs=2e-3)
