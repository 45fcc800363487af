"""The judge, the log and the recorder of the scene stay out of Python, and miss nothing."""

import json
import math

import numpy as np
import pytest
from mcap.reader import make_reader

from flybridge.flightlog import topics
from flybridge.judging.judge import Judge
from flybridge.logs import read_log
from flybridge.recording.writer import BATCH_STEPS, FLUSH_STEPS, find_log, start_log
from flybridge.sim.modules.parachute import Parachute
from flybridge.sim.modules.separation import Fairing
from tests.command import flybridge
from tests.rig import Rig
from tests.sim.flying import described, toss
from tests.sim.test_heat import capsule, enter
from tests.sim.test_shielding import NOSE, fairing_on_a_tank, with_shells
from tests.stepping import same_however_stepped, steps_in_python, ticks_in_python


def separate(rig, step):
    """With the booster flying on by itself."""
    control = rig.conn.space_center.active_vessel.control
    control.throttle = 1.0
    control.activate_next_stage()
    step(700)
    control.activate_next_stage()
    step(60)


@pytest.mark.parametrize(("plugin", "most"), [("Judge", 0), ("Log", 1), ("Scene", 0)])
def test_steps_in_which_nothing_happens_stay_out_of_python(tmp_path, plugin, most):
    with Rig("Returner") as rig:
        Judge(rig.runtime)
        start_log(rig.runtime, tmp_path, "flight", {}, BATCH_STEPS)
        rig.conn.ui.stock_canvas.add_text("On the screen")
        separate(rig, rig.step)
        with ticks_in_python(rig, plugin) as ticks:
            rig.step(210)
        assert len(ticks) == most and len(rig.sim.vessels) > 1


def test_the_log_keeps_time_outside_python_once_no_vessel_is_left(tmp_path):
    with Rig("Hopper") as rig:
        start_log(rig.runtime, tmp_path, "flight", {}, BATCH_STEPS)
        rig.step(5)
        rig.sim.remove(rig.sim.active)
        rig.sim.warp.rails_factor = 3
        rig.step(50)
        log = find_log(rig.runtime)
        before = log.time
        with ticks_in_python(rig, "Log") as ticks:
            rig.step(200)
        assert not ticks and log.time - before == pytest.approx(200 * 50 * 0.02)


def test_shapes_are_looked_at_only_when_one_has_changed(tmp_path):
    craft, base = fairing_on_a_tank(isCapped=True, interstageCraftID=0)
    craft.above(base, "probeCoreOcto.v2", "parachuteSingle")
    with Rig(described(with_shells(craft, NOSE))) as rig:
        path, vessel = start_log(rig.runtime, tmp_path, "flight", {}), rig.sim.active
        rig.step(120)  # until the cameras have been restored
        toss(rig.sim, vessel, 900.0)
        rig.step(20)

        def looks(steps):
            with ticks_in_python(rig, "Scene") as ticks:
                rig.step(steps)
            return len(ticks)

        assert looks(50) == 0
        vessel.modules(Fairing)[0].jettison()
        assert looks(50) <= 2
        vessel.modules(Parachute)[0].arm()
        assert looks(600) > 20 and looks(100) == 0
    with path.open("rb") as file:
        notes = make_reader(file).iter_messages(["/scene/shapes"])
        whole, bared, *opening = (json.loads(each.data) for *_, each in notes)
    (change,) = bared["changes"]
    assert "shell" in whole["parts"][change["index"]] and "shell" not in change
    assert tuple(opening[-1]["changes"][0]["canopy"]) == vessel.modules(Parachute)[0].size


def test_a_part_that_grows_hotter_needs_no_python_and_its_peak_is_kept():
    with Rig(described(capsule())) as rig:
        judge, vessel = Judge(rig.runtime), rig.sim.active
        rig.sim.cheats.ignore_max_temperature = True
        enter(rig.sim, vessel, 69e3, 6000.0, math.radians(20.0))
        while judge.main.near_burn is None:
            rig.step(10)
        first, peaks = judge.main.near_burn, []
        with ticks_in_python(rig, "Judge") as ticks:
            for _ in range(100):
                rig.step(10)
                peaks += [(each.heat.row.skin, each.heat.row.skin_limit) for each in vessel.parts]
        burn, (skin, limit) = judge.main.near_burn, max(peaks, key=lambda p: p[0] / p[1])
        assert len(ticks) <= 2 and burn.share > first.share + 0.1
        assert (burn.temperature, burn.limit) == pytest.approx((skin, limit), rel=0.01)
        assert (burn.part_title, burn.where) == ("Mk1 Command Pod", "skin")


def test_a_restore_of_the_cameras_waits_outside_python_and_its_overlay_is_logged(tmp_path):
    with Rig("Hopper") as rig:
        path, conn = start_log(rig.runtime, tmp_path, "flight", {}), rig.conn
        conn.space_center.active_vessel.parts.root.tag = "Camera: Side"
        conn.ocisly.rearm()
        conn.space_center.quicksave()
        conn.space_center.quickload()
        conn.bridge.hide_ui()
        rig.step(20)
        with ticks_in_python(rig, "OCISLY") as ticks:
            rig.step(70)
        rig.step(60)
        assert len(ticks) <= 1 and "streaming=1" in conn.ocisly.last_restore
    with path.open("rb") as file:
        notes = make_reader(file).iter_messages([topics.OVERLAY])
        assert [json.loads(each.data)["hidden"] for *_, each in notes] == [True, False, True]


def test_a_restore_of_the_cameras_waits_for_an_active_vessel_outside_python():
    with Rig("Hopper") as rig:
        sim, ocisly = rig.sim, rig.conn.ocisly
        rig.conn.space_center.quicksave()
        rig.conn.space_center.quickload()
        vessel, sim.world.focus = sim.active, None
        sim.world.outdate_actions()
        rig.step(2)
        assert steps_in_python(rig, 150, "OCISLY") == 0 and ocisly.last_restore == "nothing yet"
        sim.switch_to(vessel)
        rig.step(110)
        assert "rearm[" in ocisly.last_restore


def test_the_judges_figures_are_the_same_however_the_flight_is_stepped():
    def flight(rig, step):
        judge, space_center = Judge(rig.runtime), rig.conn.space_center
        separate(rig, step)
        assert len(judge.flown()) == 1
        other = next(each for each in space_center.vessels if each != space_center.active_vessel)
        other.control.pitch = 0.5
        step(25)
        assert len(judge.flown()) == 2
        return [np.hstack(each.seen.item()) for each in judge.flown()]

    assert same_however_stepped(lambda: Rig("Returner"), flight)


def test_a_log_in_batches_has_the_messages_of_one_that_is_written_every_second(tmp_path):
    def logged(flush_steps, stride):
        def step(count):
            for done in range(0, count, stride):
                rig.step(min(stride, count - done))

        with Rig("Returner") as rig:
            path = start_log(rig.runtime, tmp_path, "flight", {}, flush_steps)
            step(420)  # until it is quiet, and its samples are held back
            rig.conn.space_center.active_vessel.name = "Renamed"
            text = rig.conn.ui.stock_canvas.add_text("Before")
            step(70)
            find_log(rig.runtime).catch_up()
            assert read_log(path).main.time_s[-1] > 0.02 * (490 - FLUSH_STEPS - 1)
            text.content = "After"
            separate(rig, step)
        with path.open("rb") as file:
            messages = make_reader(file).iter_messages()
            found = sorted(
                (channel.topic, each.log_time, each.data) for _, channel, each in messages
            )
        return found, path.read_bytes()

    messages, content = logged(BATCH_STEPS, 1000)
    assert content == logged(BATCH_STEPS, 1)[1] and messages == logged(FLUSH_STEPS, 1000)[0]
    notes = b"".join(data for topic, _, data in messages if not topic.startswith("/vessel"))
    assert all(word in notes for word in (b"Renamed", b"Before", b"After"))


def test_a_script_that_dies_after_a_long_sleep_has_its_last_second_in_the_log(tmp_path):
    (tmp_path / "my.py").write_text(
        "import os, time, krpc\nkrpc.connect()\ntime.sleep(17.5)\nos.kill(os.getpid(), 9)\n"
    )
    flybridge("run", "my.py", cwd=tmp_path)
    flight = read_log(tmp_path / "flights/my-001/flight.mcap")
    assert not flight.complete and flight.main.time_s[-1] > 16.5


def test_a_write_leaves_the_hooks_asleep_that_it_gives_no_work(tmp_path):
    with Rig("Hopper") as rig:
        start_log(rig.runtime, tmp_path, "flight", {})
        control, asked = rig.conn.space_center.active_vessel.control, []
        control.sas = True
        rig.step(150)
        for plugin in ("SAS", "Telemetry", "OCISLY", "FMRS", "SpaceCenter", "Control", "Scene"):
            with ticks_in_python(rig, plugin) as ticks:
                control.pitch = 0.5
                rig.step(2)
            asked += [plugin] * len(ticks)
    assert asked == ["Scene"]  # any client may have begun to draw
