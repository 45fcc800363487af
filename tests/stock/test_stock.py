import math

import pytest

from flybridge.ksp import designs
from flybridge.ksp.craft import parse_craft
from tests.rig import Rig
from tests.stepping import ticks_in_python

G0 = 9.80665
BY_ID = ("state", "recalculate", "unstick", "stages", "legs_deployment")


def rows(values, width):
    return [values[start : start + width] for start in range(0, len(values), width)]


@pytest.fixture
def hopper():
    with Rig("Hopper") as rig:
        yield rig


@pytest.fixture
def orbiter():
    with Rig("Orbiter") as rig:
        yield rig


def test_the_calculator_is_always_ready(orbiter):
    stock, vessel = orbiter.conn.stock, orbiter.conn.space_center.active_vessel
    assert stock.ping() == "pong"
    assert stock.state_v1(vessel) == [1, 1, 1, 0, 1, 1, 1, 5, 1, 1, 0, 0, 0, 1]
    assert stock.recalculate_v1(vessel) and stock.unstick_v1(vessel)


def test_a_vessel_that_is_not_loaded_has_no_calculator(hopper):
    stock, vessel = hopper.conn.stock, hopper.conn.space_center.active_vessel
    hopper.sim.active.loaded = False
    state = stock.state_v1(vessel)
    assert [i for i, value in enumerate(state) if math.isnan(value)] == [1, 2, 3, 4, 7, 11, 12]
    assert (state[0], stock.stages_v1(vessel), stock.legs_deployment_v1(vessel)) == (0, [], [])
    assert not stock.recalculate_v1(vessel) and not stock.unstick_v1(vessel)


def test_stages_rise_by_number_and_are_those_of_space_center(orbiter):
    vessel = orbiter.conn.space_center.active_vessel
    table = rows(orbiter.conn.stock.stages_v1(vessel), 7)
    assert [row[0] for row in table] == [0, 1, 2, 3, 4]
    assert table[2][3:] == pytest.approx([60e3, 345, 60e3 * 85 / 345, 85])  # the Terrier
    assert table[4][1] == pytest.approx(vessel.mass)
    for row, stage in zip(table, vessel.stages, strict=True):
        assert row[:4] == pytest.approx(
            [stage.number, stage.start_mass, stage.end_mass, stage.vacuum_thrust]
        )


def test_the_table_follows_the_tanks_and_the_limiter(hopper):
    stock, vessel = hopper.conn.stock, hopper.conn.space_center.active_vessel
    before = stock.stages_v1(vessel)
    vessel.parts.engines[0].thrust_limit = 0.5
    vessel.control.throttle = 1.0
    vessel.control.activate_next_stage()
    hopper.step(50)
    after = stock.stages_v1(vessel)
    assert after[1] == pytest.approx(vessel.mass) and after[1] < before[1] - 30
    assert (after[0], after[2], after[3]) == pytest.approx((0, before[2], 107.5e3))


def test_by_id(hopper):
    stock, vessel = hopper.conn.stock, hopper.conn.space_center.active_vessel
    own = str(hopper.sim.active.persistent_id)
    for name in BY_ID:
        by_handle, by_id = getattr(stock, f"{name}_v1"), getattr(stock, f"{name}_v2")
        assert by_id(own) == by_handle(vessel)
        with pytest.raises(ValueError, match="persistentId must be a decimal uint"):
            by_id("-1")
        with pytest.raises(RuntimeError, match=r"^\[NOT_FOUND\] no vessel with persistentId 7"):
            by_id("7")
        with pytest.raises(ValueError, match="vessel may not be null"):
            by_handle(None)


def test_stagings_are_queued_and_counted_once_done(orbiter):
    stock, control = orbiter.conn.stock, orbiter.conn.space_center.active_vessel.control
    assert (stock.stage_in_frame_v1(), stock.stage_in_frame_v2()) == (0, 0)
    assert (stock.stages_activated_in_frame_v1(), control.current_stage) == (0, 5)
    seen = []
    for _ in range(40):
        orbiter.step()
        seen.append(stock.stages_activated_in_frame_v1())
        assert control.current_stage == 5 - seen[-1]
    assert (seen[0], seen[-1]) == (1, 2)
    assert seen.count(1) * 0.02 == pytest.approx(0.5625, abs=0.05)  # the game's wait between two


def test_locks_refuse_staging(hopper):
    stock, control = hopper.conn.stock, hopper.conn.space_center.active_vessel.control
    assert stock.staging_locks_v1() == []
    control.stage_lock = True
    hopper.conn.krpc.paused = True
    locks = stock.staging_locks_v1()
    assert locks == ["gamePause=0x40", "manualStageLock=0x40"]
    for stage in (stock.stage_in_frame_v1, stock.stage_in_frame_v2):
        with pytest.raises(RuntimeError, match=f"Staging is locked by: {', '.join(locks)}"):
            stage()


def test_a_lock_that_comes_later_does_not_stop_a_queued_staging(orbiter):
    stock, control = orbiter.conn.stock, orbiter.conn.space_center.active_vessel.control
    stock.stage_in_frame_v1()
    stock.stage_in_frame_v1()
    control.stage_lock = True
    orbiter.step(40)
    assert (stock.stages_activated_in_frame_v1(), control.current_stage) == (2, 3)


def test_a_load_drops_waiting_stagings_and_keeps_the_count(orbiter):
    stock, checkpoint = orbiter.conn.stock, orbiter.sim.checkpoint()
    for _ in range(3):
        stock.stage_in_frame_v1()
    orbiter.step(2)
    orbiter.sim.restore(checkpoint)
    orbiter.step(40)
    assert (stock.stages_activated_in_frame_v1(), orbiter.sim.active.current_stage) == (1, 5)


def test_staging_needs_an_active_vessel(hopper):
    hopper.sim.remove(hopper.sim.active)
    with pytest.raises(RuntimeError, match="no active vessel"):
        hopper.conn.stock.stage_in_frame_v1()


def test_aero_force_is_space_centers_and_can_leave_out_the_clamps(orbiter):
    stock, vessel = orbiter.conn.stock, orbiter.conn.space_center.active_vessel
    kerbin, own = vessel.orbit.body, str(orbiter.sim.active.persistent_id)
    for frame in (kerbin.reference_frame, vessel.surface_reference_frame):
        state = (vessel.position(frame), (150.0, 20.0, -90.0), vessel.rotation(frame))
        *force, left_out, summed = stock.aero_force_v1(vessel, kerbin, *state, frame, False)
        expected = vessel.flight(frame).simulate_aerodynamic_force_at(kerbin, *state)
        assert (force, left_out) == (pytest.approx(expected, rel=1e-5), 0)
        free = stock.aero_force_v2(own, kerbin, *state, frame, True)
        assert free[3:] == [2, summed - 2]
        assert 0 < math.hypot(*free[:3]) < math.hypot(*force)


def test_aero_force_without_air_and_its_refusals(hopper):
    stock, center = hopper.conn.stock, hopper.conn.space_center
    vessel, mun, kerbin = center.active_vessel, center.bodies["Mun"], center.bodies["Kerbin"]
    duna = center.bodies["Duna"]

    def force(body, radius, frame, rotation=(0, 0, 0, 1)):
        return stock.aero_force_v1(vessel, body, (radius, 0, 0), (0, 99, 0), rotation, frame, True)

    assert force(mun, 201e3, mun.reference_frame) == [0] * 5
    assert force(kerbin, 671e3, kerbin.reference_frame) == [0] * 5
    thin, thick = (
        force(duna, 321e3, duna.reference_frame),
        force(kerbin, 601e3, kerbin.reference_frame),
    )
    assert 0.03 < thin[1] / thick[1] < 0.3
    for cause, arguments in {
        "body may not be null": (None, 601e3, kerbin.reference_frame),
        "referenceFrame may not be null": (kerbin, 601e3, None),
        "must be finite": (kerbin, math.nan, kerbin.reference_frame),
        "must not be zero": (kerbin, 601e3, kerbin.reference_frame, (0, 0, 0, 0)),
    }.items():
        with pytest.raises(ValueError, match=cause):
            force(*arguments)


def test_legs_take_as_long_to_deploy_as_their_rows_say(hopper):
    stock, vessel = hopper.conn.stock, hopper.conn.space_center.active_vessel
    hopper.sim.hold(hopper.sim.active, True)

    def leg():
        return rows(stock.legs_deployment_v1(vessel), 6)[0]

    assert len(stock.legs_deployment_v1(vessel)) == 4 * 6 and leg()[3:] == [1, 1, 2]
    vessel.control.legs = False
    hopper.step(5)
    assert leg()[5] == 3
    hopper.step(600)
    assert leg()[3:] == [0, 1, 0]
    vessel.control.legs = True
    hopper.step(5)
    length, speed, _, position, deployed, state = leg()
    hopper.step(round(length * abs(deployed - position) / abs(speed) / 0.02) - 2)
    assert (state, leg()[5]) == (1, 1)
    hopper.step(4)
    assert leg()[5] == 2


def test_a_vessel_without_legs():
    with Rig(parse_craft(designs.probe())) as rig:
        assert rig.conn.stock.legs_deployment_v1(rig.conn.space_center.active_vessel) == []


def test_menus_of_a_real_engine(hopper):
    stock, engine = hopper.conn.stock, hopper.conn.space_center.active_vessel.parts.engines[0]
    module = next(m for m in engine.part.modules if m.name == "ModuleEngines")
    assert stock.module_states_v1([module], True)[:3] == ["ModuleEngines", "1", "Activate Engine"]
    engine.thrust_limit = 0.5
    assert stock.module_field_v1(module, "Thrust Limiter") == "50"
    assert stock.module_field_by_id_v1(module, "thrustPercentage") == "50"
    stock.module_trigger_event_v1(module, "Activate Engine")
    assert engine.active
    for call in (stock.module_trigger_event_v1, stock.module_field_v1, stock.module_field_by_id_v1):
        with pytest.raises(RuntimeError, match="Sequence contains no matching element"):
            call(module, "Activate Engine")
        with pytest.raises(ValueError, match="module may not be null"):
            call(None, "")


def test_a_staging_waits_until_the_vessel_is_off_rails(orbiter):
    stock, space_center = orbiter.conn.stock, orbiter.conn.space_center
    space_center.rails_warp_factor = 2
    orbiter.step(5)
    stock.stage_in_frame_v1()
    orbiter.step(50)
    assert (stock.stages_activated_in_frame_v1(), len(space_center.vessels)) == (0, 1)
    space_center.rails_warp_factor = 0
    orbiter.step(60)
    assert stock.stages_activated_in_frame_v1() == 1


def test_a_queued_staging_waits_out_the_pause_without_python(orbiter):
    stock = orbiter.conn.stock
    stock.stage_in_frame_v1()
    stock.stage_in_frame_v1()
    orbiter.step(4)
    with ticks_in_python(orbiter, "Stock") as ticks:
        orbiter.step(24)
    assert len(ticks) <= 1 and stock.stages_activated_in_frame_v1() == 1
