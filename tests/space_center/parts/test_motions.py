"""Python runs when a motion starts and ends, and a flight is the same however it is stepped."""

import math
import random

import numpy as np
import pytest

from flybridge.jit import kernel
from flybridge.ksp.craft import parse_craft
from flybridge.ksp.files.save import parse_save
from flybridge.maths import exact
from flybridge.sim.modules.deployable import Deployable
from flybridge.sim.modules.leg import LegModule
from flybridge.sim.modules.servo import Servo
from flybridge.sim.saves.writing import save_text
from flybridge.sim.world.tasks import Tasks
from tests.rig import Rig
from tests.sim.flying import stack
from tests.space_center.parts.test_robotics import HINGE, bound, mast
from tests.stepping import same_however_stepped


def loaded_arm():
    """Every kind of row that follows a part's pose, on three servos that carry each other."""
    craft = mast("hinge.01", "rotoServo.02", "piston.02", "fuelTank", traverseVelocity=15)
    tank = craft.pieces[-1]
    craft.stack(tank, "top", "liquidEngine3.v2", "top")
    for number, name in enumerate(("winglet3", "basicFin", "RCSBlock.v2", "roverWheel1")):
        craft.radial(tank, name, 2, angle_deg=40.0 * number)
    return craft.text()


def swing(rig, vessel):
    parts = vessel.parts
    parts.robotic_hinges[0].target_angle = 40
    parts.robotic_rotations[0].rate, parts.robotic_rotations[0].target_angle = 20, -50
    parts.robotic_pistons[0].rate, parts.robotic_pistons[0].target_extension = 0.3, 0.7
    parts.engines[0].active, vessel.control.throttle, vessel.control.sas = True, 0.2, True


def swing_the_frame(rig, vessel):
    vessel.parts.controlling = vessel.parts.with_name("fuelTank")[0]
    swing(rig, vessel)


def flap():
    craft = mast("hinge.01", "fuelTankSmall", traverseVelocity=5)
    return bound(craft, HINGE, "targetAngle", axisGroup="Pitch")


def steer(rig, vessel):
    vessel.control.pitch = 0.7


def unfolding():
    """The bays cover each other's ends."""
    craft = stack("mk2DroneCore", "mk2CargoBayS", "mk2CargoBayS", "fuelTank", "JetEngine")
    for number, name in enumerate(("landingLeg1-2", "solarPanels4", "longAntenna", "GearSmall")):
        craft.radial(craft.pieces[3], name, 2, angle_deg=40.0 * number)
    return craft.text()


def unfold(rig, vessel):
    for each in rig.sim.active.modules(Deployable):
        each.deploy(True)
    for leg in rig.sim.active.modules(LegModule):
        leg.deploy(not leg.row.deploying)
    vessel.control.brakes = True


MOTIONS = {
    "servos": (loaded_arm, swing),
    "the control part": (loaded_arm, swing_the_frame),
    "an axis group": (flap, steer),
    "legs, doors and panels": (unfolding, unfold),
}


def falling(craft, **scenario):
    rig = Rig(parse_craft(craft), **scenario)
    rig.sim.place_landed(rig.sim.active, "Kerbin", 0.0, -1.2, height=3000.0)
    rig.step(2)
    return rig


def tasks_in_python(rig, count):
    """In how many of the next so many steps Python takes the world's tasks."""
    ticks, finish = set(), Tasks._finish
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Tasks, "_finish", lambda *given: ticks.add(rig.runtime.clock.tick) or finish(*given)
        )
        rig.sim.world.outdate_actions()
        rig.step(count)
    return len(ticks)


def shapes(vessel):
    ship, blocks = vessel.ship, vessel.blocks
    tables = (ship.part_masses, ship.cubes, ship.colliders, ship.heats, ship.wings, ship.leg_work)
    tables += (blocks.nozzles, blocks.rcs_nozzles, blocks.surfaces, blocks.legs, blocks.state.base)
    return np.concatenate([rows[name].ravel() for rows in tables for name in rows.dtype.names])


@pytest.mark.parametrize("name", MOTIONS)
def test_a_motion_needs_python_only_at_its_ends(name):
    craft, start = MOTIONS[name]
    with falling(craft()) as rig:
        own = rig.sim.active
        start(rig, rig.conn.space_center.active_vessel)
        rig.step(2)

        def places():
            folds = [each.extension for each in own.modules(Deployable)]
            return [each.position for each in own.modules(Servo)] + folds

        before = places()
        assert tasks_in_python(rig, 40) <= 3 and rig.sim.world.tasks
        assert all(now != was for now, was in zip(places(), before, strict=True))


@pytest.mark.parametrize("name", MOTIONS)
def test_a_motion_is_the_same_bits_however_it_is_stepped(name):
    craft, start = MOTIONS[name]

    def flight(rig, step):
        start(rig, rig.conn.space_center.active_vessel)
        step(30)
        midway = shapes(rig.sim.active)
        step(100)
        return np.concatenate([midway, shapes(rig.sim.active)])

    assert same_however_stepped(lambda: falling(craft()), flight)
    with falling(craft()) as compiled, falling(craft()) as taken:

        def through_python(count):
            for _ in range(count):
                taken.sim.world.upkeep.busy = True
                taken.step()

        assert flight(compiled, compiled.step).tobytes() == flight(taken, through_python).tobytes()


@pytest.mark.parametrize("name", ["servos", "legs, doors and panels"])
def test_a_kernel_leaves_the_rows_as_python_builds_them(name):
    craft, start = MOTIONS[name]
    with falling(craft()) as rig:
        start(rig, rig.conn.space_center.active_vessel)
        rig.step(20)
        own = rig.sim.active

        def built():
            ship = own.ship
            air = [ship.cubes[key] for key in ("area_plus", "area_minus", "log_minus", "lift_plus")]
            solid = [ship.colliders[key] for key in ("centre_body", "reach", "buoyant_volume")]
            rest = [ship.heats["area"], own.blocks.nozzles["rest_exhaust_body"]]
            return np.concatenate([each.ravel() for each in (*air, *solid, *rest)])

        moved = built()
        own.reshape()
        assert built() == pytest.approx(moved, abs=1e-12)


@pytest.mark.parametrize("name", ["servos", "legs, doors and panels"])
def test_a_save_in_mid_motion_loads_with_the_same_drag(name):
    craft, start = MOTIONS[name]
    with falling(craft()) as rig:
        start(rig, rig.conn.space_center.active_vessel)
        rig.step(40)

        def areas():
            return np.array([rig.sim.active.ship.cubes[key] for key in ("area_plus", "area_minus")])

        moved = areas()
        rig.sim.load(parse_save(save_text(rig.sim.world, "moving")))
        assert areas() == pytest.approx(moved, abs=1e-9)


def test_a_failure_waits_on_a_distant_vessel_without_python(tmp_path):
    scenario = tmp_path / "out.toml"
    scenario.write_text("[[failure]]\nkind = 'engine_out'\nwhen = 'altitude_m >= 300100'")
    with Rig("Hopper", orbit=3e5, scenario=scenario) as rig:
        distant, state = rig.sim.active, rig.sim.active.records.state
        upward = np.array(state.position_world) * 50.0 / 9e5
        rig.sim.place(distant, velocity_world=tuple(state.velocity_world + upward))
        rig.conn.space_center.launch_vessel("VAB", "Hopper", "LaunchPad", [])
        rig.step(5)
        left = (300100.0 - state.altitude) / 50.0 / 0.02
        assert not distant.loaded and tasks_in_python(rig, int(left) - 1) == 1 and rig.sim.warnings
        rig.step(3)
        assert not rig.sim.warnings


def test_waiting_for_a_flameout_or_a_failure_needs_no_python(tmp_path):
    scenario = tmp_path / "out.toml"
    scenario.write_text("[[failure]]\nkind = 'engine_out'\ntime_s = 0.5\nwhen = 'height_m <= 2985'")
    craft = stack("mk1pod.v2", "fuelTank", "RAPIER").text()
    with falling(craft, scenario=scenario) as rig:
        own, world = rig.sim.active, rig.sim.world
        assert tasks_in_python(rig, 60) == 1 and len(world.tasks) == 2
        assert tasks_in_python(rig, 80) == 2 and len(world.tasks) == 1
        assert own.records.state.surface_height < 2985 and not world.warnings


def test_the_exact_functions_give_pythons_bits():
    both = kernel(lambda x, y, z: (exact.hypot(x, y, z), exact.remainder(x, math.tau)))
    draw = random.Random(1).uniform
    for x, y, z in [(0.0, 0.0, 0.0), (math.pi, 4.0, 0.0)] + [
        (draw(-9, 9), draw(0, 1), draw(0, 30)) for _ in range(5000)
    ]:
        assert both(x, y, z) == (math.hypot(x, y, z), math.remainder(x, math.tau))
