"""The service TowerSite, through the stock client."""

import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from flybridge.ksp.bodies import launch_sites
from flybridge.ksp.craft import builtin_crafts
from flybridge.wire.tower import BUBBLE, GROUND
from tests.contract import contract_members
from tests.rig import Rig
from tests.tower.yard import NORTH, SOUTH, TOWER, Yard, named

PAD = next(site for site in launch_sites() if site.name == "LaunchPad")
PAD_DEG = math.degrees(PAD.latitude), math.degrees(PAD.longitude)
METRE = math.degrees(1.0 / 600e3)


def read(table):
    head = dict(pair.split("=") for pair in table[0].split("\t"))
    return head, [dict(zip(table[1].split("\t"), r.split("\t"), strict=True)) for r in table[2:]]


def go(rig, scene):
    rig.conn.krpc.game_scene = getattr(rig.conn.krpc.GameScene, scene)


@pytest.fixture
def center():
    with Rig() as rig:
        go(rig, "space_center")
        yield rig


def test_a_tower_is_spawned_listed_flown_and_removed(center):
    site, space_center = center.conn.tower_site, center.conn.space_center
    assert (site.ping(), site.save_folder_v1()) == ("pong", "")
    south = site.tower_spawn_v1(TOWER, SOUTH[0], SOUTH[1] + 360.0, 90.0, "")
    north = site.tower_spawn_v1(TOWER, *NORTH, 0.0, "Nord\t2")
    head, rows = read(site.towers_v1())
    assert head == {"protocol": "1", "schema": "1", "n": "2", "scene": "SPACECENTER"}
    assert [(r["persistent_id"], r["name"]) for r in rows] == [(south, TOWER), (north, "Nord 2")]
    place = [float(rows[0][key]) for key in ("lat_deg", "lon_deg", "alt_m")]
    assert place == approx([*SOUTH, 64.743 + 0.015], abs=1e-6)
    assert [rows[0][key] for key in ("situation", "loaded", "packed")] == ["LANDED", "0", ""]
    head, hinges = read(site.tower_status_v1(south))
    assert (head["source"], head["anchored"], head["ec_max"]) == ("saved", "", "4010.0")
    assert float(head["tilt_deg"]) == approx(0.0, abs=1e-6)
    assert [list(hinge.values())[2:] for hinge in hinges] == [["90.0", "90.0", "1", "1"]] * 2

    assert site.tower_remove_v1(south)
    space_center.load("persistent")
    assert [row["persistent_id"] for row in read(site.towers_v1())[1]] == [north]
    go(center, "tracking_station")
    assert site.tower_focus_v1(north)
    head, _ = read(site.tower_status_v1(north))
    assert (head["source"], head["packed"], head["anchored"]) == ("loaded", "0", "1")
    tower = space_center.active_vessel
    arms = space_center.transform_direction(
        (-1, 0, 0), tower.parts.root.reference_frame, tower.surface_reference_frame
    )
    assert tower.name == "Nord\t2" and arms == approx((0, 1, 0), abs=1e-5)


def test_a_tower_on_a_slope_clears_it_and_outlasts_a_launch(center):
    site, kerbin = center.conn.tower_site, center.conn.space_center.bodies["Kerbin"]
    latitude = PAD_DEG[0] + 60.0 * METRE
    pid = site.tower_spawn_v1(TOWER, latitude, PAD_DEG[1], 90.0, "")
    # The southern clamp reaches 7.655 m up the pad's ramp.
    under_clamp = kerbin.surface_height(latitude - 7.655 * METRE, PAD_DEG[1])
    assert float(read(site.towers_v1())[1][0]["alt_m"]) == approx(under_clamp, abs=0.005)
    center.conn.space_center.launch_vessel_from_vab("Hopper")
    assert center.conn.tower.is_anchored_v2(pid)


def test_spawn_refusals(center):
    spawn = center.conn.tower_site.tower_spawn_v1
    for name in ("", " ", ".", "..", "a/b", "a\\b", "c:", "a*", "a\0", "x" * 300):
        with pytest.raises(ValueError, match="craftName"):
            spawn(name, *SOUTH, 90.0, "")
    for place in ((91.0, 0.0, 0.0), (math.nan, 0.0, 0.0), (0.0, 361.0, 0.0), (0.0, 0.0, math.inf)):
        with pytest.raises(ValueError, match="must be"):
            spawn("Nothing", *place, "")
    spawn(TOWER, *SOUTH, 90.0, "")
    for code, name, place in [
        ("NOT_FOUND", "Nothing", SOUTH),
        ("NOT_A_TOWER", "Hopper", SOUTH),
        ("REFUSED", TOWER, (0.0, -70.0)),
        ("OCCUPIED", TOWER, (PAD_DEG[0] + 20.0 * METRE, PAD_DEG[1])),
        ("OCCUPIED", TOWER, (SOUTH[0] + 42.9 * METRE, SOUTH[1])),
    ]:
        with pytest.raises(RuntimeError, match=rf"^\[{code}\] "):
            spawn(name, *place, 90.0, "")
    spawn(TOWER, SOUTH[0] + 43.1 * METRE, SOUTH[1], 90.0, "")  # each reaches hypot(20.74, 5.649)
    assert len(center.sim.vessels) == 3


@pytest.mark.parametrize("scene", ["space_center", "flight", "tracking_station"])
def test_each_member_by_id_tests_the_scene_and_then_the_id(center, scene):
    hopper = str(center.sim.vessels[0].persistent_id)
    go(center, scene)
    for member in contract_members("TowerSite"):
        call = getattr(center.conn.tower_site, member["python"])
        rest = [{"string": "a", "double": 1.0}.get(p["type"]) for p in member["params"][1:]]
        if scene not in member["scenes"]:
            with pytest.raises(RuntimeError, match=rf"^\[WRONG_SCENE\] {member['name']} runs in "):
                call("x", *rest)
        elif member["params"] and member["params"][0]["name"] == "persistentId":
            with pytest.raises(ValueError, match="persistentId must be a decimal uint"):
                call("x", *rest)
            for code, pid in (("NOT_FOUND", "7"), ("NOT_A_TOWER", hopper)):
                with pytest.raises(RuntimeError, match=rf"^\[{code}\] "):
                    call(pid, *rest)


def test_what_is_installed(center):
    site = center.conn.tower_site
    names = site.craft_part_names_v1(TOWER)
    assert " ".join(names).replace("TG.Tower", "") == (
        "Base Core Top Truss batteryBankLarge probeCoreOcto.v2 Arm Hinge structuralPanel2 Clamp "
        "CamTop CamRailN CamRailS CamBase spotLight2.v2 navLight1 flagPartSize3"
    )
    assert site.parts_loaded_v1([*names, "x"]) == [*(f"{name}\t1" for name in names), "x\t0"]
    assert site.expansions_v1(["Serenity", "Other"]) == ["Serenity\t1", "Other\t0"]
    assert site.tower_package_v1(TOWER) == [
        "TowerCatch/Patches/TowerCatch.cfg\t0",
        "KRPC.Bridge/Patches/TowerCatch.cfg\t1",
        f"TowerCatch/Crafts/{TOWER}.craft\t0",
        f"KRPC.Bridge/Crafts/{TOWER}.craft\t1",
    ]
    assert site.tower_package_v1("Other")[3].endswith("\t0")
    for call in (site.tower_package_v1, site.craft_part_names_v1):
        with pytest.raises(ValueError, match="craftName"):
            call("../Hopper")


def test_a_players_towers_are_found_in_the_game(tmp_path):
    text = builtin_crafts()[TOWER].read_text("utf-8")
    for path, content in {
        "Ships/SPH/Mine.craft": text.replace(f"ship = {TOWER}", "ship = My tower"),
        "GameData/TowerCatch/Crafts/Modded.craft": text.replace("navLight1", "mod.lamp"),
        "GameData/TowerCatch/Patches/TowerCatch.cfg": "",
    }.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content, "utf-8")
    with Rig(ksp=tmp_path) as rig:
        go(rig, "space_center")
        site = rig.conn.tower_site
        assert rig.sim.find(int(site.tower_spawn_v1("Mine", *SOUTH, 90.0, ""))).name == "My tower"
        assert [row[-1] for row in site.tower_package_v1("Modded")] == list("1010")
        assert "mod.lamp\t0" in site.parts_loaded_v1(site.craft_part_names_v1("Modded"))
        with pytest.raises(RuntimeError, match=r"^\[NOT_FOUND\] .*mod\.lamp"):
            site.tower_spawn_v1("Modded", *NORTH, 90.0, "")


def test_a_bubble_loads_a_distant_tower_first_and_unpacks_it_later():
    with Yard(game_ranges=True) as yard:
        site, pid = yard.conn.tower_site, yard.pid

        def status():
            return named(BUBBLE, site.tower_bubble_status_v1(pid))

        yard.hang(0.0, 3200.0)
        none = status()
        assert (none["state"], none["loaded"], none["settle_ticks"]) == (0, 0, 3)
        assert none["distance_m"] == approx(3215.0, abs=15.0) and math.isnan(none["packed"])
        for bad in (0.0, math.nan, 1e39):
            with pytest.raises(ValueError, match="rangeM"):
                site.tower_bubble_v1(pid, bad)
        assert site.tower_bubble_v1(pid, 3400.0)[1:3] == [1, 3400]
        yard.step(60)
        assert status()["state"] == 1
        site.tower_bubble_v1(pid, 5000.0)
        assert site.tower_bubble_v1(pid, 100.0)[2] == 5000
        states = []
        for _ in range(6):
            yard.step()
            states.append(status()["state"])
        assert states == [2, 2, 2, 3, 4, 4]
        held = status()
        keys = ("parts_started", "servos_ready", "loads", "unpacks", "early_unpack", "overwritten")
        assert [held[key] for key in keys] == [48, 2, 1, 1, 0, 0]
        assert held["unpacked_after_s"] - held["loaded_after_s"] == approx(0.08)
        assert yard.conn.tower.is_anchored_v2(pid)

        released = named(BUBBLE, site.tower_bubble_release_v1(pid))
        yard.step(5)
        assert (status()["state"], status()["loaded"]) == (5, 0)
        assert status()["elapsed_s"] == released["elapsed_s"]


def test_a_tower_in_physics_is_in_its_bubble_at_once_and_the_scene_ends_it():
    with Yard() as yard:
        site = yard.conn.tower_site
        assert site.tower_bubble_release_v1(yard.pid)[1] == 0
        assert site.tower_bubble_v1(yard.pid, 5000.0)[1] == 4
        yard.step()
        yard.tower.physics_range = 900.0
        yard.step()
        assert named(BUBBLE, site.tower_bubble_status_v1(yard.pid))["overwritten"] == 1
        yard.conn.space_center.quicksave()
        yard.conn.space_center.quickload()
        assert site.tower_bubble_status_v1(yard.pid)[1] == 0
        assert yard.sim.find(int(yard.pid)).given_ranges is None


def test_ground_joints_hold_the_root_and_both_hinges_while_the_tower_is_in_physics():
    with Yard(game_ranges=True) as yard:
        site, pid = yard.conn.tower_site, yard.pid

        def status(*keys):
            values = named(GROUND, site.tower_ground_status_v1(pid))
            return [values[key] for key in keys]

        assert site.tower_ground_release_v1(pid)[:3] == [1, 0, 0]
        assert site.tower_ground_v1(pid)[1] == 1
        yard.step(5)
        assert status("state") == [1] and np.isnan(status("parts_fixed", "held_after_s")).all()
        assert read(site.tower_ground_parts_v1(pid))[1] == []
        site.tower_bubble_v1(pid, 2000.0)
        yard.step(10)
        assert site.tower_ground_v1(pid)[1:11] == approx([2, 3, 3, 3, 0, 2, 2, 0, 224.8, 1])
        head, rows = read(site.tower_ground_parts_v1(pid))
        assert (head["state"], head["n"]) == ("2", "3")
        assert [list(row.values())[2:] for row in rows] == [
            ["TG.TowerBase", "160.0", "1", "0", "0", "1"],
            *[["TG.TowerHinge", "32.4", "1", "1", "0", "1"]] * 2,
        ]
        site.tower_bubble_release_v1(pid)
        yard.step()
        assert status("state", "joints", "releases") == [1, 0, 1]
        site.tower_bubble_v1(pid, 2000.0)
        yard.step(10)
        assert status("state", "makes") == [2, 2]
        assert site.tower_ground_release_v1(pid)[1:3] == [3, 0]


def test_the_pages_example_opens_the_arms():
    page = (Path(__file__).parents[2] / "docs/reference/towers.md").read_text("utf-8")
    with Rig() as rig:
        names = {"conn": rig.conn}
        exec(page.split("```python")[1].split("```")[0], names)
        rails = names["tower"].parts.with_name("structuralPanel2")
        middle = np.mean([rail.position(names["site"]) for rail in rails], axis=0)
        assert middle == approx(names["catch_point"], abs=0.03)
        rig.step(150)
        assert names["hinge"].current_angle == approx(72.338)
