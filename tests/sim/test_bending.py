"""The bending mode, jitter and lost ticks of a dispersion, as a client reads them."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from flybridge.client import Telemetry
from flybridge.core.errors import InputError
from flybridge.ksp.designs import probe
from flybridge.maths import vec
from flybridge.sim.world.dispersion import Dispersion
from tests.control.flight import in_orbit
from tests.stepping import WORLD, ticks_in_python


def dispersed(throttle=0.0, **figures):
    craft = probe(wheel=False, rcs=False)
    return in_orbit(craft, throttle=throttle, dispersion=Dispersion(**figures))


def readings(rig, steps):
    """What the client's attitude and rate add to the rigid body's, in the body frame."""
    vessel, state = rig.conn.space_center.active_vessel, rig.sim.active.blocks.state
    world, turns, rates = vessel.orbit.body.non_rotating_reference_frame, [], []
    for _ in range(steps):
        rig.step()
        body_from_world = vec.inverse(state.world_from_body)
        turns.append(vec.turn_from_quat(vec.compose(body_from_world, vessel.rotation(world))))
        rate = vec.rotate(body_from_world, vessel.angular_velocity(world))
        rates.append(vec.sub(rate, state.rate_body))
    return np.array(turns), np.array(rates)


@pytest.mark.parametrize(("hertz", "gain"), [(2.0, -3.0), (24.0, 1.5)])
def test_a_step_of_the_gimbal_rings_the_root_as_the_closed_form_says(hertz, gain):
    with dispersed(1.0, bending_frequency=hertz, bending_damping=0.02, bending_gain=gain) as rig:
        rig.sim.active.blocks.gimbals["lags"] = False
        rig.conn.space_center.active_vessel.control.pitch = 0.01
        turns, rates = readings(rig, 50)
        acceleration = rig.sim.active.blocks.state.rate_body[0]  # gained in one second
    omega, t = math.tau * hertz, 0.02 * np.arange(1, 51)
    ringing, left = omega * math.sqrt(1 - 0.02**2), np.exp(-0.02 * omega * t)
    swing = left * (np.cos(ringing * t) + 0.02 * omega / ringing * np.sin(ringing * t))
    push = gain * acceleration
    assert abs(acceleration) > 0.01
    assert_allclose(turns[:, 0] * omega**2 / push, 1 - swing, atol=1e-3)
    assert_allclose(rates[:, 0] * ringing / push, left * np.sin(ringing * t), atol=1e-3)
    assert_allclose(rates[:, 1:], 0, atol=1e-9)


def test_jitter_is_white_and_of_its_size_and_a_restored_flight_repeats_it():
    with dispersed(jitter=0.004, noise_seed=3) as rig:
        checkpoint = rig.sim.checkpoint()
        turns, rates = readings(rig, 500)
        assert rig.sim.active.blocks.state.rate_body == pytest.approx((0, 0, 0), abs=1e-12)
        frame = Telemetry(rig.conn).dynamics()
        assert frame.state.angular_velocity_world == pytest.approx(rates[-2], abs=1e-9)
        rig.sim.restore(checkpoint)
        assert_allclose(readings(rig, 5)[1], rates[:5], atol=1e-12)
    assert rates.std(axis=0) == pytest.approx([0.004] * 3, rel=0.1)
    assert_allclose(turns, 0.02 * rates, atol=1e-9)
    alike = np.corrcoef(np.hstack([rates[1:], rates[:-1]]).T)
    assert abs(alike - np.eye(6)).max() < 0.15


def test_in_a_lost_tick_the_last_commands_stand():
    with dispersed(lost_ticks=0.2) as rig:
        control, applied = rig.conn.space_center.active_vessel.control, [0.0]
        blocks = rig.sim.active.blocks
        for step in range(1, 501):
            control.pitch = step / 512
            rig.step()
            applied.append(blocks.controls.axes[0])
            assert applied[-1] in (step / 512, applied[-2])
    assert np.mean(np.diff(applied) == 0) == pytest.approx(0.2, abs=0.05)


def test_a_lost_tick_needs_no_python():
    with dispersed(lost_ticks=0.2) as rig:
        rig.step(5)
        with ticks_in_python(rig, WORLD) as ticks:
            rig.step(100)
    assert len(ticks) <= 1


def test_seeds_fill_the_ranges_and_leave_the_older_draws_as_they_were():
    drawn = [Dispersion.from_seed(seed) for seed in range(500)]
    for name, low, high in (
        ("bending_frequency", 2, 25),
        ("bending_damping", 0.01, 0.05),
        ("bending_gain", -3.1, 3.1),
        ("jitter", 0, 0.0055),
        ("lost_ticks", 0, 0.05),
    ):
        values, near = [getattr(each, name) for each in drawn], 0.03 * (high - low)
        assert low <= min(values) < low + near and high - near < max(values) <= high
    assert (drawn[1].thrust, drawn[1].delay) == (pytest.approx(0.97806185), 3)


@pytest.mark.parametrize(
    "bad",
    [{"bending_frequency": 0}, {"bending_damping": 1}, {"jitter": math.nan}, {"lost_ticks": 1}],
)
def test_impossible_figures_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Dispersion(**bad)
