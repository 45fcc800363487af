"""Drag, lift and shielding."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from flybridge.core.errors import ArgumentError
from flybridge.ksp import designs
from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.parts.cubes import area_facing
from flybridge.ksp.physics import stock_physics
from flybridge.maths import vec
from flybridge.sim.modules.deployable import CargoBay
from flybridge.sim.modules.parachute import ChuteState, Parachute
from flybridge.sim.modules.separation import Fairing
from flybridge.sim.modules.surface import SurfaceModule
from flybridge.sim.vessel.shapes import numbers_of, occlude
from tests.shared import shared_file
from tests.sim.flying import launched, named, run, stack, stage, step, toss

NORMALS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], float)


def cube_forces(cube, direction, state):
    """The game's laws for drag and body lift, face by face."""
    physics, mach, airspeed = stock_physics(), state.mach, vec.norm(state.surface_velocity_world)
    curves, body = physics.drag_curves, physics.lift_curves["BodyLift"]
    area, lift = 0.0, np.zeros(3)
    for normal, face, coefficient in zip(NORMALS, cube.area, cube.drag, strict=True):
        cosine, surface = normal @ direction, curves["DRAG_SURFACE"](mach)
        end = curves["DRAG_TIP" if cosine > 0 else "DRAG_TAIL"](mach)
        raised = curves["DRAG_CD"](coefficient) ** curves["DRAG_CD_POWER"](mach)
        area += face * (surface + abs(cosine) * (end - surface)) * raised
        lift -= normal * max(cosine, 0.0) * face * coefficient * body.lift(max(cosine, 0.0))
    area *= 0.8 * curves["DRAG_MULTIPLIER"](mach)
    area *= curves["DRAG_PSEUDOREYNOLDS"](state.density * airspeed)
    lift = 18.0 * body.lift_mach(mach) * (lift - (lift @ direction) * direction)
    return -state.dynamic_pressure * area * direction, state.dynamic_pressure * lift


@pytest.mark.parametrize("airspeed", [30.0, 290.0, 350.0, 900.0, 2400.0])
@pytest.mark.parametrize("tilt", [0.0, 0.2, 1.0, 2.9])
@pytest.mark.parametrize("part", ["fuelTank", "noseCone"])
def test_a_lone_parts_drag_and_lift_follow_the_laws(part, airspeed, tilt):
    sim, vessel = launched(stack(part))
    toss(sim, vessel, 5000.0, climb=airspeed, east=0.3 * airspeed, tilt=tilt)
    state = vessel.blocks.state
    direction = np.array(
        vec.unit(vec.unrotate(state.world_from_body, state.surface_velocity_world))
    )
    drag, lift = cube_forces(vessel.root.spec.cube, direction, state)
    assert_allclose(vessel.root.drag_body, drag, rtol=1e-4)
    assert_allclose(vessel.root.lift_body, lift, rtol=1e-4, atol=1e-2)


def test_a_narrow_neighbour_covers_part_of_a_face():
    _, vessel = launched(stack("miniFuselage", "MK1Fuselage"))
    small, large = (part.spec.cube for part in vessel.parts)
    up, down = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0)
    left = numbers_of(large)
    occlude(left, [(*up, area_facing(small.area, down))])
    assert (left[2], left[6 + 2]) == pytest.approx((0.91, 0.96), abs=0.005)  # the game's
    assert vessel.parts[1].cube.row.area_plus[1] == pytest.approx(left[2])
    assert vessel.root.cube.row.area_minus[1] == 0.0


def supposed(state):
    rate = vec.rotate(state.world_from_body, state.rate_body)
    return [*state.position_world, *state.velocity_world, *state.world_from_body, *rate, state.ut]


def test_the_supposed_wrench_is_the_one_that_acts_and_asking_changes_nothing():
    flights = []
    for asks in (False, True):
        sim, vessel = launched(designs.booster())
        toss(sim, vessel, 4000.0, climb=-250.0, east=40.0, tilt=0.3)
        sim.place(vessel, rate_body=(0.1, 0.3, -0.2))
        state = vessel.blocks.state
        if asks:
            faster = np.array(supposed(state))
            faster[3:6] *= 3.0
            wrench, _ = vessel.aero_wrench(np.array([supposed(state), faster]))
            acting = [state.aero_force_body, state.aero_torque_body]
            assert_allclose(
                wrench, np.ravel([vec.rotate(state.world_from_body, v) for v in acting])
            )
            assert not vessel.aero_wrench(np.array([supposed(state)]), "Mun").any()
        step(sim, 50)
        flights.append(supposed(state))
    assert flights[0] == flights[1]
    with pytest.raises(ArgumentError, match="14 values"):
        vessel.aero_wrench(np.zeros((2, 3)))


def test_a_fin_gives_the_lift_of_its_curves():
    sim, vessel = launched(stack("basicFin"))
    toss(sim, vessel, 3000.0, climb=200.0, tilt=0.1)
    state, curves = vessel.blocks.state, stock_physics().lift_curves["Default"]
    incidence = vec.unit(vec.unrotate(state.world_from_body, state.surface_velocity_world))[2]
    size = curves.lift(abs(incidence)) * curves.lift_mach(state.mach) * 0.12 * 36.0
    assert vec.norm(vessel.root.lift_body) == pytest.approx(size * state.dynamic_pressure)
    assert vessel.root.lift_body[2] > 0.0


def test_the_air_damps_a_spin():
    sim, vessel = launched(stack("fuelTank"))
    toss(sim, vessel, 3000.0, climb=200.0)
    sim.place(vessel, rate_body=(0.0, 5.0, 0.0))
    state = vessel.blocks.state
    damping = 2.0 * 2.0 * state.dynamic_pressure / 101_325.0
    expected = -damping * state.inertia_body[1][1] * 5.0
    assert state.aero_torque_body[1] == pytest.approx(expected, rel=1e-3)


def test_airbrakes_open_outward_at_their_speed_and_slow_a_fall():
    sim, vessel = launched(designs.finned_booster())
    toss(sim, vessel, 8000.0, climb=-150.0)
    state = vessel.blocks.state
    shut = state.aero_force_body[1] / state.dynamic_pressure
    brakes = [module for module in vessel.modules(SurfaceModule) if module.row.airbrake]
    vessel.set_group("Brakes", True)
    run(sim, 1.0)
    assert [brake.row.deflection for brake in brakes] == pytest.approx([math.radians(20)] * 4)
    run(sim, 3.0)
    assert state.aero_force_body[1] / state.dynamic_pressure > 2.0 * shut
    row = brakes[0].row
    hinge = vec.rotate(row.body_from_surface, (1.0, 0.0, 0.0))
    panel = vec.rotate(vec.quat_about(hinge, row.deflection), (0.0, -1.0, 0.0))
    assert panel[0] * row.position_body[0] + panel[2] * row.position_body[2] > 0.0


def test_a_closed_bay_keeps_the_air_off_what_is_inside():
    craft = CraftBuilder("Bay")
    bay = craft.below(craft.root("mk1pod.v2"), "ServiceBay.125.v2")
    craft.stack(bay, "bottom2", "probeCoreOcto.v2", "bottom")
    craft.radial(bay, "batteryPack", 1, radius=0.63)
    sim, vessel = launched(craft)
    toss(sim, vessel, 3000.0, climb=200.0)
    (inside,) = named(vessel, "probeCoreOcto.v2")
    assert [part for part in vessel.parts if part.shielded] == [inside]
    assert not any(inside.drag_body)
    vessel.modules(CargoBay)[0].door.deploy(True)
    step(sim, 2)
    assert any(inside.drag_body)


def test_opening_a_fairing_sheds_its_shell_and_bares_the_payload():
    sim, vessel = launched(shared_file("ksp/crafts/WorksFinewpayload.craft"))
    (fairing,) = vessel.modules(Fairing)
    mass, shell = vessel.blocks.state.mass, fairing.part.spec.dry_mass
    shielded = sum(part.shielded for part in vessel.parts)
    fairing.jettison()
    sim.refresh()
    assert sum(part.shielded for part in vessel.parts) < shielded - 3
    assert mass - vessel.blocks.state.mass == pytest.approx(
        shell - fairing.part.spec.definition.mass
    )


def test_staging_opens_a_service_module_for_the_parachute_inside():
    craft = stack("mk1pod.v2")
    wall = craft.above(craft.pieces[0], "ServiceModule18", stage=0)
    craft.radial(wall, "parachuteRadial", 1, radius=0.1)
    sim, vessel = launched(craft)
    toss(sim, vessel, 3000.0)
    (chute,) = vessel.modules(Parachute)
    chute.arm()
    run(sim, 1.0)
    assert (chute.part.shielded, chute.state) == (True, ChuteState.ARMED)
    stage(sim, vessel)
    run(sim, 1.0)
    assert chute.state == ChuteState.SEMI_DEPLOYED


def test_the_stage_above_covers_the_top_of_an_interstage_fairing():
    _, vessel = launched(shared_file("ksp/flights/apollo11.craft.gz"))
    closed = [fairing for fairing in vessel.modules(Fairing) if fairing.lid()]
    assert closed
    for fairing in closed:
        left = fairing.drag_cube().area[2] - math.pi * fairing.profile[-1][1] ** 2
        assert fairing.part.cube.row.area_plus[1] <= max(left, 0.0) + 1e-9
