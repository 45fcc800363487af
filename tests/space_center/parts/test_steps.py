"""While a client's overrides, transfers and forces last, the steps stay out of Python."""

import pytest

from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.craft import parse_craft
from flybridge.maths import vec
from tests.rig import Rig
from tests.sas.test_steps import frames_of, parted, two_ships
from tests.stepping import WORLD, same_however_stepped, ticks_in_python


def flying():
    craft = CraftBuilder("Held")
    tank = craft.below(craft.below(craft.root("probeStackSmall"), "RCSFuelTank"), "fuelTank")
    lower = craft.below(tank, "fuelTank")
    craft.below(lower, "liquidEngine2.v2")
    craft.radial(tank, "RCSBlock.v2", 2)
    craft.radial(lower, "R8winglet", 2)
    rig = Rig(parse_craft(craft.text()), delay=2)
    rig.sim.place_landed(rig.sim.active, "Kerbin", 0.0, 0.0, height=3000.0)
    vessel = rig.conn.space_center.active_vessel
    vessel.parts.engines[0].active = vessel.control.rcs = vessel.control.sas = True
    vessel.control.throttle = 1.0
    rig.step(50)
    return rig


def hold_everything(rig, step):
    center, seen = rig.conn.space_center, []
    control, parts = center.active_vessel.control, center.active_vessel.parts
    engine, fin, block = parts.engines[0], parts.control_surfaces[0], parts.rcs[0]
    upper, lower = parts.with_name("fuelTank")
    upper.resources.with_resource("Oxidizer")[0].enabled = False

    def fly():
        step(20)
        seen.extend((*rig.sim.active.blocks.state.rate_body, upper.mass))

    control.input_mode, control.yaw = center.ControlInputMode.override, 0.2
    fly()
    engine.gimbal_override = fin.deflection_override = block.input_override = True
    for share in (0.5, -0.2):
        engine.gimbal_actuation = block.rotation_override = (share, 0.1, 0.0)
        fin.deflection = control.pitch = share
        fly()
    transfer = center.ResourceTransfer.start(upper, lower, "Oxidizer", 8.0)
    fly()
    engine.gimbal_override = fin.deflection_override = block.input_override = False
    fly()
    assert transfer.complete and transfer.amount > 4.0
    return [*seen, transfer.amount]


def test_the_steps_stay_out_of_python_and_the_flight_is_the_same_however_stepped():
    def step(count):
        rig.step(5)  # until a command has reached the thrusters
        with ticks_in_python(rig, "SpaceCenter") as ticks:
            rig.step(count - 5)
        assert len(ticks) <= 2  # the transfer ends

    with flying() as rig:
        hold_everything(rig, step)
    assert same_however_stepped(flying, hold_everything)


def push_in_every_frame(rig, step, steady=True):
    """Two forces at once. Without `steady`, the client gives each for one step, in every step."""
    parts, seen = rig.conn.space_center.active_vessel.parts, []
    for frame in frames_of(rig):
        pushes = [
            (part, (3.0, -20.0, 5.0), vec.add(part.position(frame), (0.0, 0.3, 0.1)), frame)
            for part in (parts.root, parts.engines[0].part)
        ]
        if steady:
            forces = [rig.conn.debug.add_force(*push) for push in pushes]
            step(8)
            for force in forces:
                force.remove()
        for _ in range(0 if steady else 8):
            for push in pushes:
                rig.conn.debug.instantaneous_force(*push)
            step(1)
        seen += rig.sim.active.blocks.state.rate_body
    return seen


def test_a_force_takes_no_python_and_is_an_instantaneous_one_in_every_step():
    def step(count):
        rig.step(3)
        with (
            ticks_in_python(rig, "SpaceCenter") as ticks,
            ticks_in_python(rig, WORLD) as world_ticks,
        ):
            rig.step(count - 3)
        in_python.append(len(ticks | world_ticks))

    in_python = []
    with parted() as rig:
        steady = push_in_every_frame(rig, step)
    assert sum(in_python) <= len(in_python)  # an event may come
    with parted() as rig:
        assert push_in_every_frame(rig, rig.step, steady=False) == steady


def push_until_lost(rig, step):
    """One force follows its part through an undocking, and the other ends with its node."""
    vessel = rig.conn.space_center.active_vessel
    node, tank = vessel.control.add_node(rig.sim.ut + 60.0, 1.0), vessel.parts.rcs[0].part.parent
    lasting = rig.conn.debug.add_force(
        tank, (0.0, 2000.0, 0.0), (0.0, 0.0, 0.0), tank.reference_frame
    )
    ending = rig.conn.debug.add_force(tank, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), node.reference_frame)
    for change in (vessel.parts.docking_ports[0].undock, node.remove):
        step(5)
        change()
    step(5)
    with pytest.raises(RuntimeError, match="has been removed"):
        _ = ending.force_vector
    own, other = (each.blocks.state for each in rig.sim.vessels)
    assert vec.norm(own.felt_acceleration_body) < 1e-6
    assert vec.norm(other.felt_acceleration_body) * other.mass == pytest.approx(
        lasting.force_vector[1]
    )
    return other.velocity_world


def test_a_force_follows_its_part_and_ends_with_its_frame():
    assert same_however_stepped(lambda: Rig(two_ships(), orbit=100e3), push_until_lost)
