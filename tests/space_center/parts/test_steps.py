"""While a client's overrides and transfers last, the steps stay out of Python."""

from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.craft import parse_craft
from tests.rig import Rig
from tests.stepping import same_however_stepped, ticks_in_python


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
