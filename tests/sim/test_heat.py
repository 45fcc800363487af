import math

import numpy as np
import pytest
from pytest import approx

from flybridge.judging.heat import HEAT_ERROR, SAFE_SHARE, note_heat
from flybridge.judging.observing import Observed
from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.files.save import load_save
from flybridge.maths import vec
from flybridge.sim.physics.heat.balance import SUPERSONIC_SHARE
from flybridge.sim.simulator import Simulator
from scripts import heat_fit
from tests.saves.twins import fly_both, twin_of
from tests.shared import shared_file
from tests.sim.flying import NOSE, STILL, amount, launched, named, orbiting, run, stack, stage, step


def capsule(*below):
    craft = CraftBuilder("Capsule")
    pod = craft.root("mk1pod.v2")
    craft.above(pod, "parachuteSingle")
    craft.below(pod, *below)
    return craft


def enter(sim, vessel, altitude, speed, dive=0.0, nose_first=False, body="Kerbin"):
    """Eastward over the equator, at that orbital speed and angle [rad] below the horizon."""
    radius = next(b for b in sim.system.bodies if b.name == body).radius + altitude
    way = (-math.sin(dive), 0.0, math.cos(dive))
    attitude = vec.quat_between(NOSE, vec.scale(way, 1.0 if nose_first else -1.0))
    sim.place(vessel, body, (radius, 0.0, 0.0), vec.scale(way, speed), attitude, STILL)


def come_home(craft, apoapsis, periapsis):
    """From the top of the air until the heat is over. Gives the greatest share of a limit too."""
    sim, vessel = launched(craft)
    mu, (top, low, here) = vessel.body.mu, (600e3 + h for h in (apoapsis, periapsis, 69.9e3))
    speed, fastest = (math.sqrt(mu * (2 / r - 2 / (top + low))) for r in (here, low))
    enter(sim, vessel, 69.9e3, speed, math.acos(low * fastest / (here * speed)))
    state, peak = vessel.blocks.state, 0.0
    while not (sim.impacts or 0.0 < state.mach < 1.5):
        step(sim, 25)
        peak = max(peak, state.heat_share)
    return sim, vessel, peak


def temperatures(vessel):
    return np.array([vessel.ship.heats[key] for key in ("inner", "skin", "lee_skin")])


def test_a_pod_on_its_shield_comes_back_from_low_orbit():
    sim, vessel, peak = come_home(capsule("HeatShield1"), 80e3, 30e3)
    assert (sim.impacts, len(vessel.parts)) == ([], 3) and peak < 0.6
    assert 0.0 < 1 - amount(vessel, "Ablator") / 200 < 1 / 6


# The game's notes give a sixth to a quarter, with no periapsis.
@pytest.mark.parametrize("periapsis", [30e3, 35e3, 38e3])
def test_a_return_from_the_mun_burns_a_sixth_to_a_quarter_of_the_shield(periapsis):
    sim, vessel, peak = come_home(capsule("HeatShield1"), 11_400e3, periapsis)
    assert (sim.impacts, len(vessel.parts)) == ([], 3) and peak < 0.8
    burnt = 200 - amount(vessel, "Ablator")
    assert 1 / 6 < burnt / 200 < 1 / 4
    assert vessel.blocks.state.mass == approx(
        sum(p.spec.mass for p in vessel.parts) - burnt, abs=0.1
    )


@pytest.mark.parametrize("cheat", [False, True])
def test_a_bare_pod_at_6_km_s_burns_up_unless_the_cheat_is_on(cheat):
    sim, vessel = launched(capsule())
    sim.cheats.ignore_max_temperature = cheat
    enter(sim, vessel, 69e3, 6000.0, math.radians(20.0))
    run(sim, 40.0)
    burnt = {hit.part_name: hit.limit for hit in sim.impacts}
    assert burnt == ({} if cheat else {"mk1pod.v2": 2200.0, "parachuteSingle": 2500.0})


def test_the_nearest_burn_is_of_a_part_that_is_left():
    sim, vessel = launched(capsule("HeatShield1"))
    enter(sim, vessel, 35e3, 7000.0)
    while len(vessel.parts) == 3:
        step(sim)
    assert [hit.part_name for hit in sim.impacts] == ["HeatShield1"]
    assert vessel.records.state.heat_share > SAFE_SHARE
    assert not note_heat(Observed.new(burn_share=SAFE_SHARE), vessel.ship.heats)


def test_a_shield_shelters_only_what_is_behind_it():
    def skins(nose_first):
        sim, vessel = launched(capsule("HeatShield1"))
        enter(sim, vessel, 40e3, 2400.0, nose_first=nose_first)
        run(sim, 3.0)
        return {part.spec.name: part.heat.row.skin for part in vessel.parts}

    behind, ahead = skins(False), skins(True)
    assert behind["HeatShield1"] > 700 and max(behind["mk1pod.v2"], behind["parachuteSingle"]) < 350
    assert min(ahead["mk1pod.v2"], ahead["parachuteSingle"]) > 500 > ahead["HeatShield1"]


def test_a_closed_bay_keeps_its_contents_cool():
    craft = CraftBuilder("Bay")
    bay = craft.root("ServiceBay.125.v2")
    craft.stack(bay, "top2", "probeCoreOcto2.v2", "top")
    sim, vessel = launched(craft)
    enter(sim, vessel, 40e3, 2400.0)
    run(sim, 10.0)
    outer, inner = (part.heat.row for part in vessel.parts)
    assert outer.skin > 800 and inner.skin < 320


def test_a_part_in_sunlight_comes_to_the_temperature_of_a_grey_body_under_any_warp():
    sim, vessel = launched(stack("probeStackSmall"))
    home = sim.system.orbits[1].semi_major_axis
    for distance in (home, 0.25 * home):
        speed = math.sqrt(sim.system.bodies[0].mu / distance)
        sim.place(vessel, sim.system.bodies[0].name, (distance, 0, 0), (0, 0, speed))
        sim.warp.rails_factor = 7
        step(sim, 200)
        expected = (1360.0 * (home / distance) ** 2 / (4 * 5.670e-8)) ** 0.25
        assert (sim.dt, temperatures(vessel)) == (2000.0, approx(expected, rel=1e-3))


def test_conduction_keeps_the_heat():
    sim, vessel = orbiting(stack("probeStackSmall", "fuelTank", "liquidEngine2.v2"))
    heats = vessel.ship.heats
    heats["emissivity"][:], heats["inner"][2] = 0.0, 1500.0
    run(sim, 2.0)

    def energy():
        inner = heats["dry_capacity"] + heats["resource_capacity"]
        return inner @ heats["inner"] + heats["skin_capacity"] @ heats["skin"]

    before, tank = energy(), heats["inner"][1]
    run(sim, 100.0)
    assert heats["inner"][1] > tank + 10 and energy() == approx(before, rel=1e-3)


def test_an_engine_warms_as_those_in_players_saves_have():
    sim, vessel = orbiting(stack("probeStackSmall", "Rockomax64.BW", "liquidEngine2.v2"))
    vessel.blocks.pilot.throttle = 1.0
    stage(sim, vessel)
    heat = named(vessel, "liquidEngine2.v2")[0].heat.row
    before = heat.inner
    run(sim, 120.0)
    assert 30.0 < heat.inner - before < 60.0


def test_physics_warp_gives_the_same_temperatures():
    def after(factor):
        sim, vessel = launched(capsule("HeatShield1"))
        enter(sim, vessel, 45e3, 3000.0, 0.05)
        sim.warp.physics_factor = factor
        run(sim, 20.0)
        return named(vessel, "HeatShield1")[0].heat.row.skin, 200 - amount(vessel, "Ablator")

    assert after(3) == approx(after(0), rel=0.02)


def test_a_save_in_the_middle_of_an_entry_goes_on_alike():
    sim, vessel = launched(capsule("HeatShield1"))
    enter(sim, vessel, 40e3, 3000.0, 0.1)
    run(sim, 5.06)
    twin = twin_of(sim)
    assert temperatures(twin.active) == approx(temperatures(vessel))
    fly_both(sim, twin, 250)
    assert temperatures(twin.active) == approx(temperatures(vessel), rel=1e-5)


def test_a_save_made_as_a_part_burns_loses_that_part():
    sim, vessel = launched(capsule())
    enter(sim, vessel, 35e3, 6000.0)
    run(sim, 10.0, lambda: sim.world.wreckage.blows)
    twin = twin_of(sim)
    step(sim), step(twin)
    assert twin.impacts == sim.impacts != []


def test_the_temperatures_of_the_games_save_are_read():
    path = shared_file("ksp/saves/rocket_charles.sfs")
    lines = [line.split(" = ") for line in map(str.strip, path.read_text("utf8").splitlines())]
    sim = Simulator()
    sim.load(load_save(path))
    for key, row in (("temp", 0), ("tempExt", 1)):
        written = {float(line[1]) for line in lines if line[0] == key}
        assert set(temperatures(sim.active)[row]) <= written


def test_the_hottest_skins_of_real_entries_are_met_when_left_out_of_the_fit():
    every = list(heat_fit.cases(shared_file(heat_fit.SNAPSHOTS)))
    (share, _), left_out = heat_fit.fit(every)
    ratios = np.concatenate(left_out) / np.concatenate([case.game for case in every])
    assert len(ratios) == 25 and np.median(abs(ratios - 1)) < 0.12
    assert np.mean(1 / ratios < 1 + HEAT_ERROR) > 0.9
    assert share == approx(SUPERSONIC_SHARE, abs=0.05)
