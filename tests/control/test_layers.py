"""All the laws at once, on crafts that have little use for them."""

from types import SimpleNamespace

import pytest

from flybridge.app import App, Scenario
from flybridge.jit import actions
from flybridge.jit.actions import Action
from flybridge.ksp.designs import booster, probe
from flybridge.services.control.loop.layer import Stages
from flybridge.services.control.loop.rcs_layer import RcsLayer
from flybridge.wire.control_bits import Option, Reason
from tests.control.flight import ASIDE, Pilot, in_orbit, writes
from tests.control.hover import Mover
from tests.control.test_flying import separated, two_stages


def with_everything(rig, delay=0):
    pilot = Mover(rig, sum(Option), delay=delay)
    control, token = pilot.control, pilot.token
    control.attitude_gimbal_pivots_v1(token, 2)
    control.attitude_effectors_v1(token, 1)
    control.attitude_surfaces_v1(token, 62)
    control.attitude_each_surface_v1(token, 1)
    control.attitude_surfaces_roll_v1(token, 1e9)
    control.attitude_thrust_hold_v1(token, 1)
    pilot.ask((0, 0, 0), 53)
    return pilot


def read_everything(pilot):
    assert pilot.status()["exceptions"] == 0
    assert len(pilot.control.surface_kappa_v1(pilot.id)) == 26 + 3 * 32 + 1
    assert len(pilot.control.surface_model_v1(pilot.id)) == 51 + 48 * len(pilot.blocks.surfaces)
    assert pilot.control.attitude_effectors_read_v1(pilot.id)[2] == 1
    assert pilot.allocation()["state"] and pilot.lateral()["layout_version"] == 3


@pytest.mark.parametrize(
    ("craft", "throttle", "delay"),
    [
        (probe(engine=False, rcs=False), 0.0, 0),
        (probe(wheel=False), 0.0, 0),
        ("Hopper", 0.5, 0),
        ("Heavy Hopper", 0.5, 2),
        (booster(), 0.5, 2),
    ],
    ids=["wheels", "rcs", "hopper", "heavy hopper late", "booster late"],
)
def test_a_turn_ends_on_target(craft, throttle, delay):
    with in_orbit(craft, throttle=throttle, rcs=True, delay=delay) as rig:
        pilot = with_everything(rig, delay=1 if delay else 0)
        pilot.fly(450, direction=ASIDE)
        assert pilot.watch(20, pilot.error_deg)[0].max() < 0.15
        read_everything(pilot)


def test_staging_keeps_the_loop_flying():
    with in_orbit("Orbiter") as rig:
        pilot = with_everything(rig)
        rig.conn.space_center.active_vessel.control.throttle = 0.6
        for _ in range(3):
            rig.sim.stage(rig.sim.active)
            pilot.fly(80)
            read_everything(pilot)
        assert pilot.status()["gimbal_authority"] and pilot.error_deg() < 2.0
        assert pilot.control.attitude_thrust_hold_v1(pilot.token)[5] == 0


def test_a_vessel_that_is_not_there_reports_nothing_of_another():
    with in_orbit("Orbiter") as rig:
        control = rig.conn.control
        token = control.attitude_arm_v1("7", "test", 5.0, 1, 3)
        control.attitude_surfaces_v1(token, 13)
        rig.step(2)
        assert len(control.surface_model_v1("7")) == 51


def test_compiling_a_law_costs_no_arming_its_lease(monkeypatch):
    built, build = set(), actions._built

    def slowly(kernel, types):
        built.add(kernel)
        return build(kernel, types)

    with App(Scenario(craft="Hopper"), wall=lambda: 30.0 * len(built)) as app:
        app.advance(2)
        app.advance(2)
        conn = app.connect()
        monkeypatch.setattr(actions, "_built", slowly)
        other = conn.control.attitude_arm_v1("7", "test")
        pilot = with_everything(SimpleNamespace(conn=conn, sim=app.host))
        assert all(map(conn.control.attitude_renew_v1, (other, pilot.token)))
        app.advance(2)
        assert pilot.status()["history_count"] == 2


def test_a_loop_that_fails_sits_out_the_step_and_spares_the_other(monkeypatch, caplog):
    broken = [True]

    def gather():
        if broken[0]:
            raise ZeroDivisionError

    monkeypatch.setattr(RcsLayer, "stages", lambda _: Stages(gather=(Action(gather),)))
    with in_orbit(two_stages()) as rig:
        upper, lower = separated(rig)
        pilots = Pilot(rig, sum(Option), vessel=upper), Pilot(rig, vessel=lower, inactive_options=1)
        for pilot in pilots:
            pilot.point()
        rig.step(4)
        failed, spared = (pilot.status() for pilot in pilots)
        assert (failed["exceptions"], failed["last_motif"]) == (4, Reason.EXCEPTION)
        assert (failed["history_count"], spared["history_count"], spared["exceptions"]) == (0, 4, 0)
        assert caplog.text.count("ZeroDivisionError") == 1
        broken[0] = False
        assert writes(pilots[0].fly(5)) == (True, True)
