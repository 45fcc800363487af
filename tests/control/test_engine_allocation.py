import math

import numpy as np
import pytest

from flybridge.client.decoder import Decoder
from flybridge.core.wire.control_allocation import ALLOCATION_FRAME, Fallback
from flybridge.core.wire.control_bits import Option
from flybridge.core.wire.history import HISTORY
from flybridge.ksp.bodies import launch_sites
from flybridge.ksp.craft import load_craft
from flybridge.sim.modules.engine import EngineModule
from tests.control.flight import USUAL, refused
from tests.control.hover import Mover, hovering

WRITES = Option.ENGINE_ALLOCATION_WRITE


def outer_engine(rig):
    return max(rig.sim.active.modules(EngineModule), key=lambda e: e.part.position_body[0])


def axial(pilot):
    return pilot.blocks.state.engine_force_body[1]


@pytest.mark.parametrize("failure", ["shut down", "destroyed", "shut down, slow actuators"])
def test_eight_engines_make_up_for_an_outer_one(failure):
    with hovering(throttle=0.7) as rig:
        pilot = Mover(rig, WRITES)
        if "slow" in failure:
            engines, gimbals = pilot.blocks.engines, pilot.blocks.gimbals
            engines["spools"][:], engines["spool_up"][:], engines["spool_down"][:] = True, 2.0, 3.0
            gimbals["lags"][:], gimbals["response_speed"][:] = True, 8.0
        pilot.control.attitude_thrust_hold_v1(pilot.token)
        pilot.fly(50)
        before, engine = axial(pilot), outer_engine(rig)
        engine.part.destroy() if failure == "destroyed" else engine.shut_down()
        force, error = pilot.watch(150, lambda: axial(pilot), pilot.error_deg)
        assert error.max() < 1.0 and error[-1] < 0.1
        assert np.abs(force[49:] / before - 1).max() < 0.02
        assert pilot.control.attitude_thrust_hold_v1(pilot.token)[3:6] == [1, 9, 1]


def test_without_the_hold_or_without_room_the_attitude_is_still_kept():
    for throttle, hold in (0.7, 0), (1.0, 1):
        with hovering(throttle=throttle) as rig:
            pilot = Mover(rig, WRITES)
            pilot.control.attitude_thrust_hold_v1(pilot.token, hold)
            pilot.fly(10)
            before = axial(pilot)
            outer_engine(rig).shut_down()
            assert pilot.watch(50, pilot.error_deg)[0].max() < 1.0
            assert axial(pilot) / before == pytest.approx(8 / 9, abs=0.005)


def provoke(cause, rig, pilot):
    """Gives the reason that is to be reported."""
    work = pilot.layers.allocation._work
    if cause == "not converged":
        work.cascade.outcome.most_iterations = 0
        return Fallback.NOT_CONVERGED
    if cause == "exception":
        work.cascade.actuators[-1].rise = math.nan
        return Fallback.EXCEPTION
    if cause == "lease":
        rig.sim.switch_to(rig.sim.spawn(load_craft("Hopper"), launch_sites()[0]))
        return Fallback.LEASE
    pilot.control.attitude_options_v1(pilot.token, int(USUAL | Option.ENGINE_ALLOCATION))
    return None


@pytest.mark.parametrize("pushing", [False, True])
@pytest.mark.parametrize("cause", ["not converged", "exception", "lease", "switched off"])
def test_a_fallback_hands_over_with_no_step_in_torque(cause, pushing):
    """With an engine out, the throttles hold a large torque when the allocation lets go."""
    with hovering(throttle=0.7) as rig:
        pilot = Mover(rig, WRITES, inactive_options=1)
        outer_engine(rig).shut_down()
        if pushing:
            pilot.ask((0.0, 0.0, 0.2), 3)
        pilot.fly(150)
        assert pilot.allocation()["write_state"] == 1
        levers = pilot.layers.levers.rigging.levers.engines
        held = np.linalg.norm(np.nan_to_num(levers["offset"]) * levers["slope"] @ levers["torque"])
        assert held > 5e4
        before, reason = pilot.torque(), provoke(cause, rig, pilot)
        (torque,) = pilot.watch(30, pilot.torque)
        assert np.linalg.norm(np.diff([before, *torque], axis=0), axis=1).max() < 0.03 * held
        answer = pilot.allocation()
        assert answer["write_state"] != 1
        assert reason is None or int(answer["fallback_reasons"]) & reason
        if not pushing:
            assert not pilot.blocks.engine_commands["override"].any()


@pytest.mark.parametrize("lagging", [False, True])
def test_saturation_hands_the_demand_to_the_law_and_the_allocation_resumes(lagging):
    """The demand itself jumps here. The torque must change by what the law allocated, no more."""
    with hovering(throttle=0.95, rcs=False) as rig:
        pilot, gimbals = Mover(rig, WRITES), rig.sim.active.blocks.gimbals
        gimbals["lags"][:], gimbals["response_speed"][:] = lagging, 8.0
        outer_engine(rig).shut_down()
        pilot.fly(50)
        before = pilot.torque()
        pilot.point(rate=(2.0, 0.0, 2.0))
        rig.step(1)
        assert pilot.allocation()["fallback_reasons"] == Fallback.SATURATED
        allocated = pilot.last().state.torque_allocated_nm
        if not lagging:
            surprise = pilot.torque() - before - allocated
            assert np.linalg.norm(surprise) < 0.03 * np.linalg.norm(allocated)
        pilot.target["rate"] = (0.0, 0.0, 0.0)
        (reasons,) = pilot.watch(80, lambda: pilot.allocation()["fallback_reasons"])
        assert reasons[-1] == 0 and (Fallback.RESUMING in reasons) == lagging


@pytest.mark.xfail(strict=True, reason="with lagging gimbals, the torque jumps as it resumes")
def test_the_allocation_resumes_with_no_step_in_torque():
    with hovering(throttle=0.95, rcs=False) as rig:
        pilot, gimbals = Mover(rig, WRITES), rig.sim.active.blocks.gimbals
        gimbals["lags"][:], gimbals["response_speed"][:] = True, 8.0
        outer_engine(rig).shut_down()
        pilot.fly(50)
        pilot.point(rate=(2.0, 0.0, 2.0))
        rig.step(1)
        pilot.target["rate"] = (0.0, 0.0, 0.0)
        reasons, torque = pilot.watch(
            20, lambda: pilot.allocation()["fallback_reasons"], pilot.torque
        )
        resumed = np.flatnonzero(reasons == 0)[0]
        changes = np.linalg.norm(np.diff(torque, axis=0), axis=1)
        # The gimbals are still swinging back, so the step before sets the scale.
        assert changes[resumed - 1] < 1.5 * changes[resumed - 2]


def test_it_serves_the_side_force_up_to_what_it_announces():
    with hovering() as rig:
        pilot = Mover(rig, WRITES)
        pilot.fly(90)
        free, model = pilot.allocation()["free_px_ms2"], pilot.allocation()["model_now_ms2"]
        pilot.ask((0.2, 0, 0), 7)
        pushed, error = pilot.watch(50, pilot.pushed, pilot.error_deg)
        assert pushed[5:, 0].min() > 0.193 and error.max() < 0.01
        pilot.ask((5, 0, 0), 7)
        pilot.fly(30)
        assert pilot.pushed()[0] == pytest.approx(free, rel=0.05) == pytest.approx(model, rel=0.05)


def test_in_shadow_it_publishes_and_changes_nothing():
    states = []
    for option in 0, Option.ENGINE_ALLOCATION:
        with hovering() as rig:
            pilot = Mover(rig, option)
            pilot.fly(20, direction=(0.02, 1, 0))
            states.append((pilot.blocks.state.rate_body, pilot.blocks.state.velocity_world))
            answer = pilot.allocation()
            assert (answer["state"], answer["write_state"]) == (option != 0, 0)
            with refused(RuntimeError, "UNSUPPORTED_MODE"):
                pilot.control.attitude_thrust_hold_v1(pilot.token)
            page = Decoder(HISTORY)(pilot.control.attitude_allocation_frames_v1(pilot.id))
    assert states[0] == states[1]
    frame = Decoder(ALLOCATION_FRAME)(page["frames"][-1])
    assert frame["header"]["achieved_mz_nm"] == pytest.approx(answer["target_mz_nm"], rel=1e-3)
    assert (len(frame["engines"]), len(frame["gimbals"]), frame["clock"]["master_tick"]) == (
        9,
        9,
        23,
    )
