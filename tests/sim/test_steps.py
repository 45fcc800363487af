"""Warp, exhaust, docking ports and the periodic round keep the world's steps out of Python."""

from __future__ import annotations

import math

import pytest

from flybridge.core.geometry import IDENTITY
from flybridge.ksp.bodies import LaunchSite
from flybridge.maths import vec
from flybridge.plugin import Action, Blocks, Bundle, Phase, Plan, Plugin, Record, kernel
from flybridge.sim.modules.docking import DockingPort
from flybridge.sim.vessel.vessel import VesselTarget
from tests.rig import Rig
from tests.sim.flying import STILL, described, stack
from tests.sim.test_distant import HOME, circling, put, scatter
from tests.sim.test_separation import FLIP, ported
from tests.stepping import WORLD, same_however_stepped, ticks_in_python

FIELD = LaunchSite("", "Mun", 0.0, 0.0, None, None)


def fly_at(sim, *orbit):
    sim.place(sim.active, *orbit, IDENTITY, STILL)


def ahead(sim, craft, offset, turn=None):
    """Another vessel beside the active one, which is in a high orbit."""
    body, position, velocity = circling("Kerbin", HOME)
    fly_at(sim, body, position, velocity)
    other = sim.spawn(described(craft), FIELD)
    sim.place(other, body, vec.add(position, offset), velocity, turn, STILL)
    return other


def physics_warp(sim):
    fly_at(sim, *circling("Kerbin", 6.6e5))
    sim.warp.physics_factor = 3


def physics_warp_to_a_time(sim):
    fly_at(sim, *circling("Kerbin", 6.6e5))
    sim.warp.to(sim.ut + 1000.0, max_physics_rate=3.0)


def past_the_limits_of_factors(sim):
    fly_at(sim, "Kerbin", (8.6e5, 0.0, 0.0), (-300.0, 0.0, 1900.0))
    sim.warp.to(sim.ut + 1e5)


def among_the_hills(sim):
    radius = sim.body("Mun").radius + sim.terrain("Mun").highest - 50.0
    fly_at(sim, *circling("Mun", radius))
    sim.warp.rails_factor = 2


def debris_in_thin_air(sim):
    fly_at(sim, *circling("Kerbin", HOME))
    put(sim, *circling("Kerbin", 6.5e5))
    sim.warp.rails_factor = 5


def with_panels_and_a_neighbour(sim):
    craft = stack("probeStackSmall", "fuelTank")
    for panel in craft.radial(craft.pieces[1], "solarPanels2", 2):
        panel.set("ModuleDeployableSolarPanel", deployState="EXTENDED")
    craft.radial(craft.pieces[1], "solarPanels5", 3, angle_deg=40)
    ahead(sim, craft, (0.0, 50.0, 0.0))
    sim.warp.rails_factor = 5


def in_the_muns_ring(sim):
    fly_at(sim, *circling("Kerbin", 1.2e7))


def exhaust_on_a_tank(sim):
    ahead(sim, stack("Size3LargeTank"), (0.0, -7.5, 0.0), turn=IDENTITY)
    sim.active.blocks.pilot.throttle = 0.003
    sim.stage(sim.active)


def ports_side_by_side(sim):
    ahead(sim, ported("Station", "fuelTank"), (50.0, 0.0, 0.0), turn=IDENTITY)
    ahead(sim, ported("Tug", "fuelTank"), (52.0, 0.0, 0.0), turn=IDENTITY)


def ports_that_part_slowly(sim):
    station = ahead(sim, ported("Station", "fuelTank"), (50.0, 0.0, 0.0), turn=IDENTITY)
    tug = ahead(sim, ported("Tug", "fuelTank"), (50.0, 9.0, 0.0), turn=FLIP)
    (port,), (other,) = station.modules(DockingPort), tug.modules(DockingPort)
    gap = vec.sub(vec.add(port.position_world, (0.0, 0.1, 0.0)), other.position_world)
    sim.place(tug, position_world=vec.add(tug.records.state.position_world, gap))
    sim.open()
    assert port.undock()


def nobody_left(sim):
    sim.remove(sim.active)


def nobody_left_in_warp(sim):
    nobody_left(sim)
    sim.warp.to(sim.ut + 1e4, max_rails_rate=100.0)


# Each with the most steps that its events may take to Python, and what shows that it still lasts.
CASES = [
    (physics_warp, 0, lambda sim: sim.dt == 0.08),
    (physics_warp_to_a_time, 0, lambda sim: sim.dt == 0.06),
    (past_the_limits_of_factors, 12, lambda sim: sim.warp_rate < 1000),
    (among_the_hills, 0, lambda sim: sim.warp_rate == 10),
    (debris_in_thin_air, 0, lambda sim: sim.vessels[1].records.state.static_pressure > 0),
    (with_panels_and_a_neighbour, 0, lambda sim: sim.vessels[1].loaded and sim.dt == 20),
    (in_the_muns_ring, 0, lambda sim: sim.active.body_name == "Kerbin"),
    (exhaust_on_a_tank, 0, lambda sim: any(sim.vessels[1].records.motion.push_force_body)),
    (ports_side_by_side, 0, lambda sim: sim.world.crowded and len(sim.vessels) == 3),
    (ports_that_part_slowly, 0, lambda sim: sim.vessels[1].modules(DockingPort)[0].leaving),
    (nobody_left, 0, lambda sim: sim.ut == pytest.approx(175 * 0.02)),
    (nobody_left_in_warp, 0, lambda sim: sim.ut == pytest.approx(0.02 + 174 * 2.0)),
]


def figures(sim):
    numbers = [sim.ut]
    for vessel in sim.vessels:
        state = vessel.records.state
        numbers += *state.position_world, *state.velocity_world, *state.rate_body
        numbers += *state.gravity_world, vessel.records.motion.solar_charge
        numbers += *vessel.ship.stores["amount"], *vessel.ship.heats["skin"]
    return numbers


@pytest.mark.parametrize(("begin", "most", "lasts"), CASES, ids=[c[0].__name__ for c in CASES])
def test_steps_stay_out_of_python_and_are_the_same_bits_however_taken(begin, most, lasts):
    counts = []

    def flight(rig, step):
        begin(rig.sim)
        step(55)
        with ticks_in_python(rig, WORLD) as ticks:
            step(120)
        counts.append(len(ticks))
        assert lasts(rig.sim)
        return figures(rig.sim)

    assert same_however_stepped(lambda: Rig("Hopper"), flight)
    assert counts[0] <= most


def test_warp_to_is_not_asked_in_each_step_and_returns_in_the_step_that_arrives():
    with Rig("Hopper") as rig:
        fly_at(rig.sim, *circling("Kerbin", HOME))
        end, start = rig.sim.ut + 1000.5, rig.runtime.clock.tick
        with ticks_in_python(rig, WORLD) as ticks:
            rig.conn.space_center.warp_to(end, max_rails_rate=100.0)
        assert rig.sim.ut == pytest.approx(end, abs=1e-6)
        assert rig.runtime.clock.tick - start == 502 and len(ticks) < 12


def test_a_warp_that_its_client_gives_up_leaves_the_normal_step():
    with Rig("Hopper") as rig:
        fly_at(rig.sim, *circling("Kerbin", HOME))
        waiting = rig.server.catalog.instances["SpaceCenter"].warp_to(rig.sim.ut + 1e6)
        next(waiting)
        rig.step(3)
        waiting.close()
        rig.step(2)
        assert (rig.runtime.clock.dt, rig.runtime.clock.ut) == (0.02, rig.sim.ut)


def test_vessels_that_nothing_reads_are_where_they_would_be():
    def flight(rig, step):
        sim = rig.sim
        scatter(sim)
        put(sim, *circling("Mun", 5e5))
        sim.active.target = VesselTarget("vessel", put(sim, *circling("Kerbin", 3e6)).persistent_id)
        sim.warp.rails_factor = 5
        step(600)
        frames = rig.conn.telemetry.dynamics_frames_v3(rig.runtime.clock.tick - 20, 20)
        return figures(sim) + [0.0 if math.isnan(each) else each for each in frames]

    assert same_however_stepped(lambda: Rig("Hopper"), flight)


class Sums(Record):
    x: float
    latitude: float


class Summing(Bundle):
    sums: Sums


@kernel
def add_up(summing: Summing, blocks: Blocks) -> bool:
    summing.sums.x += blocks.state.position_world[0]
    summing.sums.latitude += blocks.state.latitude
    return False


@pytest.mark.parametrize(("place", "factor"), [("actions", 0), ("actions", 5), ("unless", 5)])
def test_a_plugins_kernel_reads_of_a_distant_vessel_what_python_does(place, factor):
    def summed(function, place):
        summing = Summing(sums=Sums.new())

        def build(context):
            def plan():
                far = context.host.vessels[1:]
                return Plan(**{place: tuple(Action(function, summing, v.blocks) for v in far)})

            context.on(Phase.OBSERVE, plan)
            return []

        with Rig("Hopper", plugins=[Plugin("Summer", "1", build)]) as rig:
            fly_at(rig.sim, *circling("Kerbin", HOME))
            put(rig.sim, "Mun", (5e5, 0.0, 0.0), (0.0, 200.0, 300.0))
            rig.sim.warp.rails_factor = factor
            rig.step(5)
            summing.sums.x = summing.sums.latitude = 0.0
            with ticks_in_python(rig, "Summer") as ticks:
                rig.step(100)
        return summing.sums.x, summing.sums.latitude, len(ticks)

    *compiled, ticks = summed(add_up, place)
    *plain, _ = summed(lambda *rows: add_up(*rows), "actions")
    assert compiled == plain and ticks == 0


def test_exhaust_follows_a_part_that_is_staged_away_as_it_is_first_struck():
    with Rig("Hopper") as rig:
        sim, craft = rig.sim, stack("Size3LargeTank")
        craft.above(craft.above(craft.pieces[0], "Decoupler.3", stage=0), "Size3SmallTank")
        other = ahead(sim, craft, (0.0, -9.0, 0.0), turn=IDENTITY)
        sim.active.blocks.pilot.throttle = 0.01
        sim.stage(sim.active)
        rig.step(1)
        sim.stage(other)  # as the step opens that feels the first thrust
        rig.step(1)
        thrust = sim.active.records.state.engine_force_body[1]
        assert len(sim.vessels) == 3 and thrust > 0.0
        fly_at(sim, *circling("Kerbin", 2 * HOME))
        rig.step(1)
        pushes = [vessel.records.motion.push_force_body[1] for vessel in sim.vessels[1:]]
        assert pushes == [0.0, pytest.approx(-thrust)]
