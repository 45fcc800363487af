"""Hooks' plans: the rules, and that no flight or record depends on how many steps go at once."""

from __future__ import annotations

import math
import runpy
from dataclasses import asdict

import numpy as np
import pytest

from flybridge.client import Attitude, Telemetry
from flybridge.judging.judge import Judge
from flybridge.judging.verdict import pass_verdict
from flybridge.plugin import Action, Bundle, Event, Phase, Plan, Plugin, Record, kernel
from flybridge.recording.writer import start_log
from flybridge.runtime.hooks import Hook
from flybridge.runtime.stepper import Stepper
from tests.manual import ROOT, snippets
from tests.rig import Rig
from tests.stepping import steps_in_python
from tests.telemetry.flights import ignite


class Count(Record):
    steps: int


class Counting(Bundle):
    count: Count


@kernel
def count_up(counting: Counting, by: int, goal: int) -> bool:
    counting.count.steps += by
    return counting.count.steps == goal


class Planner:
    """Notes the ticks on which it is called, and gives the plan that `make` makes."""

    def __init__(self, make=lambda self: Plan()):
        self.ticks, self.make, self.counting = [], make, Counting(count=Count.new())
        self.plugin = Plugin("Planner", "1", self._build)

    def _build(self, context):
        self.clock = context.clock
        context.on(Phase.OBSERVE, self._plan)
        return []

    def _plan(self):
        self.ticks.append(self.clock.tick)
        return self.make(self)


def settled(planner):
    """With the start's events behind it, at tick 10."""
    rig = Rig(plugins=[planner.plugin])
    rig.step(10 - rig.runtime.clock.tick)
    planner.ticks.clear()
    planner.counting.count.steps = 0
    return rig


def test_a_plans_kernels_run_in_every_step_and_its_hook_in_none():
    planner = Planner(lambda self: Plan((Action(count_up, self.counting, 2, 0),)))
    with settled(planner) as rig:
        rig.step(30)
    assert (planner.ticks, planner.counting.count.steps) == ([], 60)


@pytest.mark.parametrize("heeds_clients", [True, False])
def test_what_ends_a_plan(heeds_clients):
    def make(self):
        return Plan(until=30 if self.clock.tick < 30 else 99, heeds_clients=heeds_clients)

    planner = Planner(make)
    with settled(planner) as rig:
        rig.step(5)
        rig.conn.space_center.active_vessel.control.pitch = 0.5
        rig.step(2)
        assert rig.conn.space_center.ut > 0
        rig.step(3)
        rig.runtime.events.post(Event("test.event"))
        rig.step(20)
    assert planner.ticks == [15] * heeds_clients + [20, 30]


def test_a_true_result_is_followed_in_python_within_its_step():
    followed = []

    def make(self):
        def follow(_):
            followed.append(self.clock.tick)
            return len(followed) == 2

        every_fourth = Action(bool, 1, then=follow, every=4, at=1)
        return Plan((Action(count_up, self.counting, 1, 3, then=follow), every_fourth))

    planner = Planner(make)
    with settled(planner) as rig:
        followed.clear()
        planner.ticks.clear()
        rig.step(8)
    assert (followed, planner.ticks[-1]) == ([12, 13, 17], 14)


@kernel
def give_fraction(counting: Counting) -> float:
    return -1.5


@kernel
def give_short(counting: Counting) -> np.int32:
    return np.int32(-3)


@pytest.mark.parametrize(("give", "value"), [(give_fraction, -1.5), (give_short, -3)])
def test_what_follows_a_kernel_gets_its_number(give, value):
    got = []
    with settled(Planner(lambda self: Plan((Action(give, self.counting, then=got.append),)))):
        assert set(got) == {value}


@pytest.mark.parametrize("same_plan", [True, False])
def test_a_hook_may_change_what_it_gave_before(same_plan):
    kept = Plan([])

    def make(self):
        kept.actions[:] = [Action(count_up, self.counting, 1 if self.clock.tick < 20 else 100, 0)]
        kept.until = 20 if self.clock.tick < 20 else 99
        return kept if same_plan else Plan(kept.actions, kept.until)

    planner = Planner(make)
    with settled(planner) as rig:
        rig.step(15)
    assert (planner.ticks, planner.counting.count.steps) == ([20], 510)


def test_a_check_that_fails_has_the_hook_called_in_that_step():
    planner = Planner(lambda self: Plan(unless=(Action(count_up, self.counting, 1, 7),)))
    with settled(planner) as rig:
        rig.step(30)
    assert planner.ticks == [16]


def test_an_action_that_raises_switches_its_plugin_off(caplog):
    def make(self):
        return Plan((Action(lambda: 1 / 0, every=20), Action(count_up, self.counting, 1, 0)))

    planner = Planner(make)
    with settled(planner) as rig:
        rig.step(50)
        assert "Planner" not in rig.conn.bridge.available_plugins
    assert caplog.text.count("ZeroDivisionError") == 1 and planner.counting.count.steps == 10


def test_a_job_that_an_action_starts_ends_on_its_tick():
    ends = []

    def start():
        rig.runtime.jobs.start(
            lambda *_: (), None, lambda _: ends.append(rig.runtime.clock.tick), 3
        )

    with settled(Planner(lambda _: Plan((Action(start, every=20),)))) as rig:
        rig.step(35)
    assert ends == [23, 43]


def test_the_manuals_plan_tells_once_of_its_limit(tmp_path):
    source = tmp_path / "gauge.py"
    source.write_text(snippets(ROOT / "docs/plugins.md")[0], encoding="utf-8")
    with Rig(plugins=[Plugin("Gauge", "1", runpy.run_path(str(source))["build"])]) as rig:
        ignite(rig, 1.0)
        rig.step(400)
        events = [each.event for each in rig.runtime.events.v2.after(0)]
    (told,) = [event.value for event in events if event.kind == "gauge.limit"]
    assert 500 < told < 520


def test_a_kernel_of_an_action_takes_no_float():
    with pytest.raises(TypeError, match="bundles, ints and bools"):
        Action(count_up, Counting(count=Count.new()), 1.0, 0)


def test_steps_in_which_no_client_acts_stay_out_of_python(tmp_path, monkeypatch):
    with Rig("Returner") as rig, Attitude(rig.conn, lease=10.0) as attitude:
        Judge(rig.runtime)
        start_log(rig.runtime, tmp_path, "flight", {})
        attitude.vessel.control.throttle = 1.0
        attitude.vessel.control.activate_next_stage()
        attitude.point((1.0, 0.0, 0.0))
        rig.step(150)
        start, ticks, clock = rig.runtime.clock.tick, set(), rig.runtime.clock
        follow = clock.open
        monkeypatch.setattr(
            clock, "open", lambda tick, *rest: ticks.add(tick) or follow(tick, *rest)
        )
        rig.step(200)
        assert clock.tick == start + 200 and len(ticks) < 60
        assert attitude.history().read()[-1].state.write_state_pitch_yaw == 1


def test_renewals_leave_the_plans_standing_and_a_shortened_lease_ends_on_time():
    with settled(planner := Planner()) as rig:
        with Attitude(rig.conn, lease=0.4) as attitude:
            rig.step(10)
            planner.ticks.clear()
            rig.step(100)
            assert not planner.ticks and attitude.history().read()
        with Attitude(rig.conn, lease=10.0, keep_alive=False) as attitude:
            rig.step(10)
            rig.conn.control.attitude_renew_v1(attitude.token, 0.2)
            start = rig.runtime.clock.tick
            planner.ticks.clear()
            rig.step(30)
            assert start + 10 in planner.ticks


def test_a_function_stream_ends_plans_only_if_it_can_write():
    with settled(planner := Planner()) as rig:
        conn, control = rig.conn, rig.conn.space_center.active_vessel.control
        call, block = conn.krpc.Expression.call, conn.krpc.Expression.block
        read = call(conn.get_call(getattr, control, "throttle"))
        write = call(conn.get_call(control.toggle_action_group, 3))
        for function, plans in ((read, 0), (block([write, read]), 10)):
            conn.add_stream(function)()
            rig.step(2)
            planner.ticks.clear()
            rig.step(10)
            assert len(planner.ticks) == plans


def test_contacts_and_steady_warp_stay_out_of_python():
    with Rig("Hopper") as rig:
        sim, mun = rig.sim, rig.sim.body("Mun")
        sim.place_landed(sim.active, "Mun", 0.0, 0.0, height=0.05)
        rig.step(25)
        assert steps_in_python(rig, 20) <= 1 and sim.world.step.contact_count > 0
        sim.place(sim.active, "Mun", (1e6, 0.0, 0.0), (0.0, 0.0, math.sqrt(mun.mu / 1e6)))
        rig.step(2)
        sim.warp.rails_factor = 6
        rig.step(3)
        assert steps_in_python(rig, 200) < 20 and sim.warp_rate == 10_000


@pytest.mark.parametrize("to_a_time", [False, True])
def test_a_warp_is_the_same_bits_if_every_step_is_opened_in_full(to_a_time):
    """On an orbit that passes the limits of several factors, down and up."""

    def warp(in_full):
        with Rig("Hopper") as rig:
            sim, seen = rig.sim, []
            sim.place(sim.active, "Kerbin", (2e6, 0.0, 0.0), (0.0, 0.0, 960.0))
            rig.step(2)
            if to_a_time:
                sim.warp.to(sim.ut + 5500.0)
            else:
                sim.warp.rails_factor = 7
            for _ in range(1500):
                if in_full:
                    sim.active.records.motion.rails_clear_until = -math.inf
                rig.step(1)
                seen.append((sim.ut, sim.warp_rate, sim.active.records.state.position_world))
            return seen

    steady = warp(False)
    assert steady == warp(True) and len({rate for _, rate, _ in steady}) >= 3


def eventful_flight(rig, step):
    """Quiet stretches, between all that a plan could miss."""
    space_center, sim = rig.conn.space_center, rig.sim
    vessel = space_center.active_vessel
    step(7)
    vessel.control.throttle = 1.0
    vessel.control.activate_next_stage()
    step(70)
    vessel.control.sas = True
    step(13)
    vessel.control.sas_mode = space_center.SASMode.prograde
    step(13)
    vessel.control.sas = False
    step(4)
    sim.active.blocks.switches.sas = True  # as an action group does
    step(9)
    pilot, body = vessel.auto_pilot, vessel.orbit.body
    for frame in (body.reference_frame, vessel.orbital_reference_frame):
        pilot.reference_frame, pilot.engaged = frame, True
        pilot.target_direction = vessel.direction(frame)
        step(12)
    pilot.engaged = False
    rig.conn.telemetry.dynamics_ext_enable_v1(True, 0.5)
    with Attitude(rig.conn, lease=0.5, keep_alive=False) as attitude:
        attitude.point(vessel.direction(body.reference_frame), body.reference_frame)
        step(40)  # both leases run out
    with Attitude(rig.conn) as attitude:
        attitude.point((1.0, 0.0, 0.1))
        step(60)
        attitude.point((1.0, 0.1, 0.0))
        step(11)
        vessel.control.activate_next_stage()
        step(60)
    step(9)
    checkpoint = sim.checkpoint()
    sim.switch_to(sim.vessels[-1])
    step(33)
    sim.restore(checkpoint)
    step(21)
    mun = sim.body("Mun")
    radius = mun.radius + 50e3
    sim.place(sim.active, "Mun", (radius, 0.0, 0.0), (0.0, 0.0, math.sqrt(mun.mu / radius)))
    space_center.active_vessel.control.throttle = 0.0
    step(60)
    space_center.rails_warp_factor = 2
    step(80)
    space_center.rails_warp_factor = 0
    step(120)
    sim.place_landed(sim.active, "Mun", 0.0, 0.0, height=0.3)
    step(130)


def test_a_hook_is_called_at_every_change_of_the_vessels():
    planner, seen = Planner(lambda _: Plan(heeds_clients=False)), {}

    def look():
        fields = ("blocks", "loaded", "packed", "current_stage", "body_name")
        vessels = [[getattr(vessel, name) for name in fields] for vessel in host.vessels]
        seen[planner.clock.tick] = host.active, vessels

    with Rig("Orbiter", plugins=[planner.plugin]) as rig:
        host = rig.sim
        rig.runtime.plugins.add_hook(Hook(Phase.OBSERVE, 0, "", look))
        eventful_flight(rig, rig.step)
    changed = {tick for tick in seen if seen[tick] != seen.get(tick - 1, seen[tick])}
    assert len(changed) >= 7 and changed <= set(planner.ticks)
    assert len(planner.ticks) < len(seen) / 10


def recorded(folder, stride):
    with Rig("Orbiter") as rig:
        judge, path = Judge(rig.runtime), start_log(rig.runtime, folder, "flight", {})
        telemetry, frames, clocks = rig.conn.telemetry, [], []

        def step(count):
            for done in range(0, count, stride):
                rig.step(min(stride, count - done))
            since = rig.runtime.clock.tick - count
            frames.extend(telemetry.dynamics_frames_v3(since, 128))
            frames.extend(Telemetry(rig.conn).contact().values)
            clocks.append(rig.conn.bridge.clock_v1())

        eventful_flight(rig, step)
        verdict = repr(asdict(pass_verdict(judge)))
    return path.read_bytes(), np.array(frames).tobytes(), clocks, verdict


def test_the_flight_and_its_records_are_the_same_bits_however_it_is_stepped(tmp_path):
    at_once, one_by_one = recorded(tmp_path, 1000), recorded(tmp_path, 1)
    run = Stepper.run

    def with_no_plan_kept(stepper, *span):
        stepper.outdate(everything=True)
        run(stepper, *span)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stepper, "run", with_no_plan_kept)
        planned_anew = recorded(tmp_path, 1)
    assert at_once == one_by_one == planned_anew and b"contact.first" in at_once[0]
