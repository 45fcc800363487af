"""Launching, saving, loading and ending flights, and the objects that must outlive them."""

import gc
import shutil
import sys

import pytest

from flybridge.ksp.craft import builtin_crafts
from flybridge.ksp.designs import probe
from tests.rig import Rig
from tests.shared import shared_file


@pytest.mark.parametrize("reset", ["quickload", "revert_to_launch"])
def test_no_attempt_inherits_anything_from_the_last(reset):
    with Rig("Orbiter") as rig:
        center = rig.conn.space_center
        vessel, flight = center.active_vessel, center.active_vessel.flight()
        control, pilot, engine = vessel.control, vessel.auto_pilot, vessel.parts.engines[-1]
        altitude = rig.conn.add_stream(getattr, flight, "mean_altitude")

        def reading():
            fuel = vessel.resources.amount("SolidFuel")
            own = control.current_stage, vessel.situation, control.pitch, control.nodes
            return vessel.mass, fuel, *own, engine.active, pilot.engaged, pilot.time_to_peak

        center.quicksave()
        saved, ends = reading(), []
        for _ in range(4):
            getattr(center, reset)()
            assert reading() == saved
            pilot.target_pitch_and_heading(80.0, 90.0)
            pilot.engaged, control.throttle = True, 1.0
            control.activate_next_stage()
            rig.step(1000)
            assert flight.pitch == pytest.approx(80.0, abs=1.0)
            assert altitude() == flight.mean_altitude > 1000.0
            control.activate_next_stage()
            ends.append((flight.mean_altitude, flight.rotation, vessel.mass))
            pilot.time_to_peak, control.pitch = (9.0, 9.0, 9.0), 1.0
            control.add_node(center.ut + 60.0)
        assert ends == ends[:1] * 4


def test_memory_stays_level_over_a_thousand_resets():
    with Rig("Orbiter") as rig:
        center = rig.conn.space_center
        vessel = center.active_vessel
        mass = rig.conn.add_stream(getattr, vessel, "mass")
        center.quicksave()
        saved, blocks = vessel.mass, []
        for attempt in range(1400):
            vessel.control.throttle = vessel.control.yaw = 1.0
            if attempt % 20 == 0:
                vessel.control.activate_next_stage()
            rig.step()
            center.quickload()
            assert vessel.mass == saved
            if attempt in (999, 1399):  # by the first of these, the rings of events have filled
                gc.collect()
                blocks.append(sys.getallocatedblocks())
        rig.step()
        assert mass() == saved
        assert blocks[1] - blocks[0] < 800


def test_loading_what_was_never_saved():
    with Rig() as rig:
        center = rig.conn.space_center
        rig.step(50)
        center.save("../later")
        center.quickload()
        assert center.ut == 0.0
        center.load("../later")
        assert center.ut == pytest.approx(1.0)
        with pytest.raises(ValueError, match=r"no save 'orbit'.*--save.*later"):
            center.load("orbit")


def test_saves_beside_the_first_one_are_found_and_no_others(tmp_path):
    original = min(shared_file("ksp/saves").glob("*.sfs"), key=lambda path: path.stat().st_size)
    (tmp_path / "game").mkdir()
    for name in ("game/first", "game/second", "outside"):
        shutil.copy(original, tmp_path / f"{name}.sfs")
    with Rig(save=tmp_path / "game/first.sfs", skip_unknown=True) as rig:
        center = rig.conn.space_center
        ut, name = center.ut, center.active_vessel.name
        rig.step(5)
        center.load("second")
        assert (center.ut, center.active_vessel.name) == (ut, name)
        assert not center.can_revert_to_launch()
        for name in ("../outside", str(tmp_path / "outside")):
            with pytest.raises(ValueError, match="no save"):
                center.load(name)


@pytest.fixture
def hangar(tmp_path):
    (tmp_path / "VAB").mkdir()
    shutil.copy(builtin_crafts()["Orbiter"], tmp_path / "VAB/Mine.craft")
    for name in ("VAB/Зонд", "Outside"):
        (tmp_path / f"{name}.craft").write_text(probe(), encoding="utf-8")
    (tmp_path / "VAB/Broken.craft").write_text("ship = Broken\nPART\n{", encoding="utf-8")
    with Rig(tmp_path / "VAB/Mine.craft") as rig:
        yield rig


def test_launching_finds_crafts_beside_the_first(hangar):
    center = hangar.conn.space_center
    first = center.active_vessel
    assert {"Mine", "Зонд", "Hopper"} <= set(center.launchable_vessels("VAB"))
    center.launch_vessel_from_vab("Зонд")
    assert [each.name for each in center.vessels] == [center.active_vessel.name] == ["Probe"]
    with pytest.raises(Exception, match="no longer exists"):
        _ = first.name
    center.launch_vessel("VAB", "Mine", "Runway", ["Bob Kerman"])
    vessel = center.active_vessel
    assert vessel.flight().longitude == pytest.approx(-74.7247, abs=1e-3)
    assert [(each.name, each.trait) for each in vessel.crew] == [("Bob Kerman", "Scientist")]
    assert center.get_kerbal("Bob Kerman").on_mission and center.get_kerbal("Nobody") is None
    center.launch_vessel("VAB", "Mine", "LaunchPad", [])
    assert (center.active_vessel.crew_count, center.active_vessel.crew_capacity) == (0, 1)
    assert [site.name for site in center.launch_sites] == ["LaunchPad", "Runway"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("VAB", "../Outside", "LaunchPad"), "no craft"),
        (("..", "Outside", "LaunchPad"), "VAB or SPH"),
        (("VAB", "Mine", "Moon"), "LaunchPad or Runway"),
        (("VAB", "Broken", "LaunchPad"), "Broken.craft"),
        (("VAB", "Mine", "LaunchPad", ["Bob Kerman", "Bill Kerman"]), "seat"),
    ],
)
def test_a_refused_launch_changes_nothing(hangar, arguments, message):
    center = hangar.conn.space_center
    before = center.vessels
    with pytest.raises((ValueError, RuntimeError), match=message):
        center.launch_vessel(*arguments)
    assert center.vessels == before == [center.active_vessel]


def test_recovery_ends_the_flight(rig, center, vessel, kerbin):
    rig.conn.debug.set_circular_orbit(kerbin, 1e5)
    with pytest.raises(RuntimeError, match="not landed"):
        vessel.recover()
    center.launch_vessel_from_vab("Hopper")
    center.active_vessel.recover()
    assert center.active_vessel is None and center.vessels == [vessel]
    center.active_vessel = vessel
    rig.step()
    assert center.active_vessel.situation == center.VesselSituation.orbiting


def test_a_crashed_vessel_says_what_happened(rig, upper_stage, kerbin):
    altitude = kerbin.surface_height(20.0, 20.0) + 30.0
    rig.conn.debug.set_flight(kerbin, 20.0, 20.0, altitude, 300.0, 90.0, pitch=-90.0)
    rig.step(100)
    with pytest.raises(Exception, match=r"Orbiter was destroyed .* hit .* m/s"):
        _ = upper_stage.flight().mean_altitude


def test_targets(rig, center, vessel, kerbin):
    rig.conn.debug.set_circular_orbit(kerbin, 1e5)
    center.launch_vessel_from_vab("Hopper")
    center.target_vessel = vessel
    assert (center.target_vessel, center.target_body) == (vessel, None)
    center.target_body = center.bodies["Mun"]
    assert (center.target_vessel, center.target_body.name) == (None, "Mun")
    center.clear_target()
    assert center.target_body is None
    with pytest.raises(ValueError, match="own target"):
        center.target_vessel = center.active_vessel


def test_debug_lands_and_refuels(rig, center):
    center.launch_vessel_from_vab("Hopper")
    vessel, debug = center.active_vessel, rig.conn.debug
    full = vessel.mass
    debug.set_landed(center.bodies["Mun"], 10.0, 20.0)
    rig.step(50)
    flight = vessel.flight(vessel.orbit.body.reference_frame)
    assert vessel.situation == center.VesselSituation.landed and flight.speed < 0.05
    assert (flight.latitude, flight.longitude) == pytest.approx((10.0, 20.0), abs=1e-3)
    vessel.control.throttle = 1.0
    vessel.control.activate_next_stage()
    assert vessel.mass < full
    debug.fill_all_resources()
    debug.infinite_propellant = True
    rig.step(10)
    assert vessel.mass == full


def test_waypoints_and_the_camera_keep_their_state(center, vessel, kerbin):
    manager, camera = center.waypoint_manager, center.camera
    stock = manager.waypoints
    assert [each.name for each in stock] == ["KSC", "Island Airfield"]
    assert manager.add_waypoint_at_altitude(-0.1, -74.6, 90.0, kerbin, "Up").mean_altitude == 90
    for each in manager.waypoints:
        each.remove()
    buoy = manager.add_waypoint_at_altitude(0.0, -60.0, 10.0, kerbin, "Buoy")
    assert (buoy.mean_altitude, buoy.surface_altitude, round(buoy.bedrock_altitude)) == (
        10,
        10,
        1060,
    )
    assert (buoy.color, buoy.icon in manager.icons) == (manager.colors["blue"], True)
    buoy.mean_altitude, buoy.name = 25.0, "Ship"
    assert [(each.name, each.surface_altitude) for each in manager.waypoints] == [("Ship", 25.0)]
    buoy.remove()
    assert manager.waypoints == []
    camera.mode, camera.distance = center.CameraMode.map, 80.0
    assert (camera.focussed_vessel, camera.distance) == (vessel, 80.0)
    camera.focussed_body = kerbin
    assert (camera.focussed_vessel, camera.focussed_body) == (None, kerbin)


def test_what_is_not_modelled_fails_by_name(center, vessel):
    with pytest.raises(RuntimeError, match=r"Vessel_get_Comms is not served: radio links"):
        _ = vessel.comms
    with pytest.raises(RuntimeError, match=r"get_Funds is not served: funds.*not modelled"):
        _ = center.funds


def test_an_old_client_launches_with_recover_before_crew(hangar):
    conn = hangar.conn
    types = conn._types
    (caller,) = hangar.server.sessions
    caller.old = True
    conn._invoke(
        "SpaceCenter",
        "LaunchVessel",
        ["VAB", "Mine", "LaunchPad", True, ["Bill Kerman"]],
        [*[types.string_type] * 3, types.bool_type, types.list_type(types.string_type)],
        None,
    )
    assert [vessel.crew for vessel in hangar.sim.vessels] == [["Bill Kerman"]]


def test_a_warp_in_a_paused_game_ends_with_an_error(rig, center):
    rig.conn.krpc.paused = True
    with pytest.raises(RuntimeError, match="paused"):
        center.warp_to(center.ut + 1e6)
    rig.conn.krpc.paused = False
    rig.step(2)
    assert center.ut < 1.0 and center.warp_rate == 1.0
