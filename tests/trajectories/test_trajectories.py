"""Predictions against the flights that they predict, and against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from flybridge.core.geometry import Y_AXIS
from flybridge.ksp.bodies import stock_body
from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.craft import parse_craft
from flybridge.maths import vec
from tests.rig import Rig
from tests.stepping import same_however_stepped, ticks_in_python

TRUE, FALSE = [True] * 4, [False] * 4


def capsule():
    craft = CraftBuilder("Capsule")
    craft.above(craft.root("mk1pod.v2"), "batteryBankMini")
    return parse_craft(craft.text())


def throw(rig, body, altitude, east, north=0.0, up=0.0, vessel=None):
    """Tail first, over the equator, with that inertial velocity."""
    figures = stock_body(body)
    radius = figures.radius + altitude
    airflow = (up, north, east - math.tau / figures.rotation_period * radius)
    attitude = vec.quat_between(Y_AXIS, vec.scale(airflow, -1.0))
    motion = (radius, 0.0, 0.0), (up, north, east), attitude, (0.0, 0.0, 0.0)
    rig.sim.place(vessel or rig.sim.active, body, *motion)
    rig.step(2)


def apart(body, one, other):
    def up(latitude, longitude, *_):
        latitude, longitude = math.radians(latitude), math.radians(longitude)
        level = math.cos(latitude)
        return level * math.cos(longitude), math.sin(latitude), level * math.sin(longitude)

    return stock_body(body).radius * vec.angle_between(up(*one), up(*other))


def follow(rig, retrograde=True):
    """Each second's altitude, predicted place and time; then the true place and time."""
    vessel, trajectories, log = rig.conn.space_center.active_vessel, rig.conn.trajectories, []
    if retrograde:
        vessel.control.sas = True
        vessel.control.speed_mode = rig.conn.space_center.SpeedMode.surface
        vessel.control.sas_mode = rig.conn.space_center.SASMode.retrograde
    state = rig.sim.active.blocks.state
    while state.surface_height > -3.0 * state.vertical_speed:
        log.append((state.altitude, trajectories.get_impact_geo(), trajectories.get_end_time()))
        rig.step(50)
    while rig.sim.active and not rig.sim.impacts and not state.parts_on_ground:
        rig.step(1)
    return log, (math.degrees(state.latitude), math.degrees(state.longitude)), state.ut


@pytest.fixture
def rig():
    with Rig("Hopper") as rig:
        yield rig


def test_a_capsules_impact_point_does_not_drift():
    with Rig(capsule()) as rig:
        rig.sim.cheats.infinite_electricity = True
        throw(rig, "Kerbin", 75_000.0, 2150.0, north=400.0)
        log, place, ut = follow(rig)
    errors = [(altitude, apart("Kerbin", geo, place)) for altitude, geo, _ in log]
    assert len(log) > 300
    assert max(error for _, error in errors) < 2000.0
    assert max(error for altitude, error in errors if altitude < 10_000.0) < 100.0
    assert max(abs(end - ut) for *_, end in log) < 1.0


def test_a_descent_under_canopies_in_symmetry_ends_when_predicted():
    craft = CraftBuilder("Capsule")
    tank = craft.below(craft.root("mk1pod.v2"), "fuelTank")
    for piece in craft.radial(tank, "parachuteRadial", 3, 0.8):
        piece.set("ModuleParachute", persistentState="DEPLOYED")
    with Rig(parse_craft(craft.text())) as rig:
        rig.conn.debug.set_flight(
            rig.conn.space_center.bodies["Kerbin"], -0.13, -74.56, 170, 0, 90, 90
        )
        rig.step(100)
        log, _, ut = follow(rig, retrograde=False)
    assert len(log) > 10 and max(abs(end - ut) for *_, end in log) < 1.0


def test_high_ground_on_an_airless_body_is_hit_where_predicted(tmp_path):
    hills = 4000.0 + 1500.0 * np.sin(np.linspace(0.0, 40 * math.pi, 720, endpoint=False))
    np.save(tmp_path / "Mun.npy", np.tile(hills, (3, 1)))
    with Rig(capsule(), terrain=tmp_path) as rig:
        throw(rig, "Mun", 12_000.0, 380.0, north=100.0)
        log, place, _ = follow(rig, retrograde=False)
    assert max(apart("Mun", geo, place) for _, geo, _ in log) < 15.0
    assert log[0][1][2] > 2500.0


def test_a_fall_in_vacuum_keeps_its_energy_and_every_member_tells_of_one_impact(rig):
    throw(rig, "Mun", 20_000.0, 200.0)
    mun, trajectories = stock_body("Mun"), rig.conn.trajectories
    assert trajectories.has_impact()
    geo, body = trajectories.get_impact_geo(), rig.conn.space_center.bodies["Mun"]
    ground = mun.radius + body.surface_height(*geo[:2])
    speed = math.sqrt(200.0**2 + 2 * mun.mu * (1 / ground - 1 / (mun.radius + 20_000.0)))
    assert math.hypot(*trajectories.get_impact_velocity()) == approx(speed, abs=0.02)
    there = body.surface_position(*geo[:2], body.non_rotating_reference_frame)
    assert trajectories.get_impact_position() == approx(there, abs=0.01)
    assert trajectories.get_time_till_impact() == approx(trajectories.get_end_time() - rig.sim.ut)
    assert trajectories.impact_geo_for_v1(trajectories.vessel_id_v1()) == geo


@pytest.mark.parametrize(
    "orbit", [None, ("Kerbin", 80e3, 2280.0), ("Mun", 10e3, 557.0), ("Mun", 10e3, 900.0)]
)
def test_what_does_not_come_down_has_no_impact(rig, orbit):
    if orbit:
        throw(rig, *orbit)
    trajectories = rig.conn.trajectories
    assert not trajectories.has_impact()
    assert (trajectories.get_time_till_impact(), trajectories.get_end_time()) == (-1, -1)
    assert trajectories.get_impact_velocity() == []
    assert trajectories.impact_geo_for_v1(trajectories.vessel_id_v1()) == []
    for read in (trajectories.get_impact_geo, trajectories.get_impact_position):
        with pytest.raises(RuntimeError, match="Trajectories: no impact prediction"):
            read()


def test_a_planned_burn_lands_where_the_flown_one_does(rig):
    throw(rig, "Mun", 15_000.0, 300.0)
    trajectories, vessel = rig.conn.trajectories, rig.conn.space_center.active_vessel
    pid, start = trajectories.vessel_id_v1(), rig.sim.ut + 10.0
    vessel.control.activate_next_stage()
    vessel.control.sas = True
    vessel.control.speed_mode = rig.conn.space_center.SpeedMode.surface
    vessel.control.sas_mode = rig.conn.space_center.SASMode.retrograde
    coasting = trajectories.get_impact_geo()
    burn = pid, start, 10.0, 0.25 * vessel.available_thrust, vessel.specific_impulse
    trajectories.plan_burn_v1(*burn, [0.0, 1.0, 0.0])
    assert trajectories.get_impact_geo()[0] > 1.0
    trajectories.plan_burn_v1(*burn, [])
    planned = trajectories.get_impact_geo()
    rig.step(round((start - rig.sim.ut) / 0.02) - 1)
    vessel.control.throttle = 0.25
    rig.step(500)
    vessel.control.throttle = 0.0
    trajectories.clear_burn_v1(pid)
    rig.step(50)
    flown = trajectories.get_impact_geo()
    assert apart("Mun", planned, flown) < 0.01 * apart("Mun", coasting, flown)


def test_any_vessel_has_its_own_prediction_and_profile():
    with Rig("Returner") as rig:
        trajectories, control = rig.conn.trajectories, rig.conn.space_center.active_vessel.control
        throw(rig, "Kerbin", 40_000.0, 900.0)
        control.activate_next_stage()
        control.activate_next_stage()
        booster = rig.sim.vessels[-1]
        pid = str(booster.persistent_id)
        throw(rig, "Kerbin", 30_000.0, 900.0, north=500.0, vessel=booster)
        latitude, _, _, ut, speed, predicted_at = plain = trajectories.impact_for_v1(pid)
        assert latitude > 1.0 > abs(trajectories.get_impact_geo()[0])
        assert predicted_at < rig.sim.ut < ut and 50.0 < speed < 900.0
        trajectories.set_descent_profile_for_v1(pid, [90.0] * 4, TRUE, FALSE)
        assert trajectories.impact_for_v1(pid)[4] < plain[4]  # broadside
        assert trajectories.get_descent_profile_angles() == [180.0] * 4


def test_predicting_changes_nothing_and_stops_when_nobody_asks():
    ends = []
    for without in (["Trajectories"], []):
        with Rig("Hopper", without=without) as rig:
            throw(rig, "Kerbin", 20_000.0, 500.0)
            start = rig.runtime.clock.tick
            rig.step(5)
            with ticks_in_python(rig, "Trajectories") as ticks:
                rig.step(40)
                assert not ticks
                assert without or (rig.conn.trajectories.has_impact() and ticks)
                rig.step(start + 900 - rig.runtime.clock.tick)
                ticks.clear()
                rig.step(50)
                assert not ticks
            ends.append(rig.sim.active.blocks.state.position_world)
    assert ends[0] == ends[1]


def test_a_prediction_needs_python_only_to_start_and_to_end():
    with Rig("Hopper") as rig:
        throw(rig, "Kerbin", 60_000.0, 2000.0)
        trajectories, start = rig.conn.trajectories, rig.runtime.clock.tick
        with ticks_in_python(rig, "Trajectories") as ticks:
            first = trajectories.impact_for_v1(pid := trajectories.vessel_id_v1())
            steps = rig.runtime.clock.tick - start
            rig.step(4 * steps)
        assert steps > 20 and len(ticks) <= 13
        assert trajectories.impact_for_v1(pid)[5] > first[5] + 2 * steps * rig.sim.dt


def test_a_waiting_read_fails_when_the_plugin_is_switched_off(monkeypatch):
    with Rig("Hopper") as rig:
        throw(rig, "Kerbin", 60_000.0, 2000.0)
        monkeypatch.setattr(type(rig.sim.active), "answering", lambda *_: 1 / 0)
        with pytest.raises(RuntimeError, match="switched off: it raised ZeroDivisionError"):
            rig.conn.trajectories.has_impact()


def test_a_waiting_read_starts_again_at_once_when_another_client_changes_the_profile():
    def ticks_to_answer(stride):
        with Rig("Hopper") as rig:
            throw(rig, "Kerbin", 60_000.0, 2000.0)
            answered = []
            session = rig.server.connect(lambda _: answered.append(rig.runtime.clock.tick))
            rig.server.submit(session, [rig.conn.get_call(rig.conn.trajectories.has_impact)])
            rig.step(5)
            rig.conn.trajectories.reset_descent_profile(170.0)
            for _ in range(0, 300, stride):
                rig.step(stride)
            return answered

    assert ticks_to_answer(300) == ticks_to_answer(1) != []


def two_predictions(rig, step):
    """The vessels take turns."""
    throw(rig, "Kerbin", 20_000.0, 500.0)
    for _ in range(3):
        rig.sim.stage(rig.sim.active)
        step(2)
    ids, seen = [str(vessel.persistent_id) for vessel in rig.sim.vessels], []
    assert len(ids) > 1
    rig.conn.trajectories.plan_burn_v1(ids[0], rig.sim.ut + 2.0, 60.0, 2e4, 300.0, [1.0, 0.0, 1.0])
    for count in (37, 61, 5):
        seen += [x for each in ids for x in rig.conn.trajectories.impact_for_v1(each)]
        step(count)
    return seen


def test_predictions_are_the_same_however_stepped_and_whoever_answers(monkeypatch):
    assert same_however_stepped(lambda: Rig("Orbiter"), two_predictions)
    with Rig("Orbiter") as rig:
        by_kernel = two_predictions(rig, rig.step)
    with Rig("Orbiter") as rig:
        monkeypatch.setattr(type(rig.sim.active), "answering", lambda *_: None)
        assert by_kernel and two_predictions(rig, rig.step) == by_kernel


def test_without_always_update_a_prediction_is_made_on_request(rig):
    throw(rig, "Mun", 5000.0, 100.0)
    trajectories, pid = rig.conn.trajectories, rig.conn.trajectories.vessel_id_v1()
    trajectories.always_update = False
    first = trajectories.impact_for_v1(pid)
    rig.step(100)
    assert trajectories.impact_for_v1(pid) == first
    trajectories.update_trajectory()
    rig.step(100)
    assert trajectories.impact_for_v1(pid)[5] > first[5]
    rig.conn.space_center.quicksave()
    rig.conn.space_center.quickload()
    assert trajectories.always_update


def test_the_descent_profile(rig):
    trajectories = rig.conn.trajectories
    assert (trajectories.retrograde_entry, trajectories.prograde_entry) == (True, False)
    modes, grades = [True, False, True, True], [True, True, False, True]
    trajectories.set_descent_profile([10.0, -10.0, 170.0, 400.0], modes, grades)
    assert trajectories.get_descent_profile_angles() == [170.0, -170.0, 10.0, 180.0]
    assert trajectories.get_descent_profile_modes() == modes
    assert trajectories.get_descent_profile_grades() == grades
    assert not (trajectories.retrograde_entry or trajectories.prograde_entry)
    trajectories.prograde_entry = True
    assert trajectories.get_descent_profile_angles() == [0.0] * 4
    trajectories.retrograde_entry = True
    assert trajectories.get_descent_profile_grades() == TRUE


@pytest.mark.parametrize("angle", [0.0, 180.0])
def test_the_corrected_direction_leans_the_leading_end_to_the_target(rig, angle):
    throw(rig, "Kerbin", 30_000.0, 900.0)
    trajectories, leading = rig.conn.trajectories, math.cos(math.radians(angle))
    assert not trajectories.has_target() and trajectories.get_target() == []
    assert trajectories.get_planned_direction() == trajectories.get_corrected_direction() == []
    trajectories.reset_descent_profile(angle)
    latitude, longitude, ground = trajectories.get_impact_geo()
    target = (latitude + 0.2, longitude + 0.1)
    trajectories.set_target(*target, math.nan)
    there = rig.conn.space_center.bodies["Kerbin"].surface_height(*target)
    assert trajectories.get_target() == approx([*target, there])
    trajectories.set_target(*target, ground)
    planned = trajectories.get_planned_direction()
    airflow = vec.unit(rig.sim.active.blocks.state.surface_velocity_world)
    assert planned == approx(vec.scale(airflow, leading), abs=1e-6)
    up, north, _ = leading * (np.array(trajectories.get_corrected_direction()) - planned)
    assert (up, north) == approx((1047 / 20e3, 2094 / 20e3), rel=0.1)
    trajectories.set_descent_profile([0.0] * 4, FALSE, FALSE)
    position = vec.unit(rig.sim.active.blocks.state.position_world)
    assert vec.dot(trajectories.get_planned_direction(), position) == approx(0.0, abs=1e-6)
    trajectories.clear_target()
    assert not trajectories.has_target()


def test_constants_and_refusals(rig):
    trajectories, pid = rig.conn.trajectories, rig.conn.trajectories.vessel_id_v1()
    assert trajectories.available() and trajectories.invalidate_aerodynamic_model_v1()
    assert (trajectories.ping(), trajectories.api_version) == ("pong", "2.4.5")
    assert trajectories.mod_version == "2.4.5.4" and "resolved" in trajectories.diagnostics
    for member, *arguments in [
        ("impact_geo_for_v1", "-1"),
        ("set_target", math.inf, 0.0, 0.0),
        ("set_descent_profile", [0.0] * 3, TRUE, TRUE),
        ("set_descent_profile", [0.0, 0.0, 0.0, math.nan], TRUE, TRUE),
        ("reset_descent_profile", math.inf),
        ("plan_burn_v1", pid, 0.0, 1.0, 0.0, 300.0, []),
        ("plan_burn_v1", pid, 0.0, 1.0, 1.0, 300.0, [0.0, 0.0, 0.0]),
    ]:
        with pytest.raises(ValueError):
            getattr(trajectories, member)(*arguments)
    assert trajectories.get_descent_profile_angles() == [180.0] * 4
    with pytest.raises(RuntimeError, match=r"\[UNSUPPORTED_MODE\]"):
        trajectories.impact_geo_for_v1("7")
    rig.sim.remove(rig.sim.active)
    assert (trajectories.vessel_id_v1(), trajectories.has_impact()) == ("", False)
    assert trajectories.get_descent_profile_angles() == [] and not trajectories.retrograde_entry
    with pytest.raises(RuntimeError, match="no active vessel"):
        trajectories.set_target(0.0, 0.0, 0.0)
