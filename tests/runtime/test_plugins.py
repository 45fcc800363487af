from __future__ import annotations

import sys

import pytest

from flybridge.core.errors import InputError
from flybridge.plugin import Link, Phase, Plugin, service
from tests.rig import Rig


@service("Faulty")
class Faulty:
    """Pushes the stick until it is told to fail."""

    def __init__(self, context):
        self.failing, self.closed, self._host = False, 0, context.host
        context.on(Phase.CONTROL, self._push, Link.ATTITUDE + 1)
        context.on(Phase.CLOSE, self._close)

    def fail(self) -> None:
        """From the next step."""
        self.failing = True

    def _push(self):
        self._host.active.blocks.controls.axes = (1.0, 0.0, 0.0)
        self._host.active.blocks.engine_commands[0].override = True
        if self.failing:
            raise KeyError("broken")

    def _close(self):
        self.closed += 1


def idle(name, version="1", **fields):
    return Plugin(name, version, lambda context: [], **fields)


def reports(conn):
    return {row[0]: row[4] for row in (row.split("\t") for row in conn.bridge.plugins)}


def test_plugins_load_after_what_they_need_whatever_their_order():
    plugins = [idle("C", needs=("B>=1.10",)), idle("B", "1.10", after=("A", "Absent")), idle("A")]
    with Rig(plugins=plugins) as rig:
        assert [name for name in rig.conn.bridge.available_plugins if len(name) == 1] == list("ABC")


def test_each_unmet_need_is_reported_and_the_rest_serve(caplog):
    plugins = [
        idle("Old", "1.9"),
        idle("Picky", needs=("Old>=1.10",)),
        idle("Follower", needs=("Picky",)),
        idle("Hen", needs=("Egg",)),
        idle("Egg", needs=("Hen",)),
        idle("Vague", "one", needs=("Old~1",)),
        Plugin("Unbuildable", "1", lambda context: 1 / 0),
        Plugin("Quitter", "1", lambda context: sys.exit("no licence")),
    ]
    with Rig(plugins=plugins) as rig:
        said = reports(rig.conn)
        assert rig.conn.control.ping() == "pong"
    assert said["Picky"] == "it needs Old>=1.10, and 1.9 is loaded"
    assert said["Follower"] == "it needs Picky, which is not loaded"
    assert "needs Egg" in said["Hen"] and "needs Hen" in said["Egg"]
    assert "'one'" in said["Vague"] and "'Old~1'" in said["Vague"]
    assert "ZeroDivisionError" in said["Unbuildable"]
    assert "no licence" in said["Quitter"]
    assert "Picky is left out" in caplog.text


def test_a_plugin_that_throws_is_switched_off_with_its_actuators_handed_back():
    faulty = Plugin("Faulty", "1", lambda context: [Faulty(context)], services=(Faulty,))
    with Rig(plugins=[faulty, idle("Follower", needs=("Faulty",))]) as rig:
        blocks, (instance,) = rig.sim.active.blocks, rig.runtime.plugins.slots[-2].services
        rig.step()
        assert blocks.controls.axes == (1, 0, 0)
        rig.conn.faulty.fail()
        rig.step(2)

        assert blocks.controls.axes == (0, 0, 0)
        assert not blocks.engine_commands[0].override
        assert "KeyError('broken')" in reports(rig.conn)["Faulty"]
        assert not rig.conn.bridge.has_plugin("Follower")
        with pytest.raises(RuntimeError, match="switched off"):
            rig.conn.faulty.fail()
        assert rig.conn.telemetry.dynamics_snapshot_v3()[-1] == rig.conn.bridge.ticks - 1
    assert instance.closed == 1


def test_a_listener_that_throws_is_switched_off_and_the_event_goes_on():
    heard = []

    def build(context):
        context.listen(lambda entry: heard.append(entry.event.kind))
        context.listen(lambda entry: {"stage.activate": None}.get(entry.event.kind, int)())
        return []

    with Rig("Orbiter", plugins=[Plugin("Ear", "1", build)]) as rig:
        rig.conn.space_center.active_vessel.control.activate_next_stage()
        assert reports(rig.conn)["Ear"].endswith("at stage.activate")
        assert heard[-1] == "stage.activate"
        assert any("vessel.decouple" in row for row in rig.conn.bridge.poll_events_v2(0, 0))


def test_hooks_run_in_the_steps_order():
    seen = []

    def build(context):
        for phase in reversed(Phase):
            context.on(phase, lambda phase=phase: seen.append(phase.value))
        return []

    with Rig(plugins=[Plugin("Watcher", "1", build)]) as rig:
        rig.step()
        rig.sim.restore(rig.sim.checkpoint())
        rig.step()
    step = ["control", "upkeep", "observe"]
    assert seen == ["sensed", *step, "sensed", "reset", *step, "sensed", "close"]


@pytest.mark.parametrize(
    "name", ["Bridge", "Control", "Discovery", "Ident", "SAS", "space_center", "Stock", "telemetry"]
)
def test_any_plugin_can_be_declined(name):
    with Rig(without=[name]) as rig:
        rig.step(3)
        served = {each.name.lower() for each in rig.conn.krpc.get_services().services}
        assert name.lower().replace("_", "") not in served
        assert served & {"bridge", "discovery"}
        assert rig.runtime.clock.tick == 4


def test_declining_an_unknown_plugin_names_those_there_are():
    with pytest.raises(InputError, match=r"no plugin named 'Towr'.*Telemetry"):
        Rig(without=["Towr"])


def test_two_runtimes_in_one_process_share_nothing():
    with Rig() as first, Rig() as second:
        first.conn.bridge.mark("mine", "")
        first.step(5)
        assert second.conn.bridge.ticks == 1
        assert not any("mine" in row for row in second.conn.bridge.poll_events(0))
