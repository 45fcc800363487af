"""The crafts of the measurements that come with a parts list and no file."""

from flybridge.ksp.builder import CraftBuilder
from flybridge.ksp.craft import parse_craft

HULL_RADIUS = 0.625  # [m]
LEG_HEIGHT = -0.9  # [m] from the centre of an FL-T400


def stack(*parts, fill=1.0):
    """Parts on one another, from the top down."""
    builder = CraftBuilder("Stack")
    builder.below(builder.root(parts[0]), *parts[1:])
    for piece in builder.pieces:
        piece.fill = fill
    return parse_craft(builder.text())


def lander():
    builder = CraftBuilder("Lander")
    tank = builder.below(builder.root("mk1pod.v2"), "fuelTank")
    builder.below(tank, "liquidEngine2.v2")
    builder.radial(tank, "landingLeg1-2", 3, LEG_HEIGHT)
    return parse_craft(builder.text())


def booster(legs_out=False):
    """The returning booster, under its upper stage."""
    builder = CraftBuilder("Booster")
    upper = builder.below(builder.root("mk1pod.v2"), "fuelTankSmall", "liquidEngine3.v2")
    decoupler = builder.below(upper, "Decoupler.1", stage=1)
    long_tank = builder.below(
        decoupler, "probeStackSmall", "batteryBank", "advSasModule", "fuelTank.long"
    )
    tank = builder.below(long_tank, "fuelTank")
    builder.below(tank, "liquidEngine2.v2", stage=2)
    builder.radial(long_tank, "airbrake1", 4, 1.45, radius=HULL_RADIUS)
    legs = builder.radial(tank, "landingLeg1-2", 4, LEG_HEIGHT, angle_deg=45, radius=HULL_RADIUS)
    for leg in () if legs_out else legs:
        leg.set("ModuleWheelDeployment", stateString="Retracted", position=0)
    return parse_craft(builder.text())


def mun_lander():
    """The logged lander's five engines, under a stock tank that can be drained to its mass."""
    builder = CraftBuilder("Mun lander")
    tank = builder.below(builder.root("probeStackSmall"), "fuelTank.long")
    builder.below(tank, "liquidEngine3.v2")
    builder.radial(tank, "radialEngineMini.v2", 2, -1.5, angle_deg=90)
    builder.cluster(tank, "microEngine.v2", 2, HULL_RADIUS)
    return parse_craft(builder.text())


def drain_to(vessel, mass):
    """Take fuel and oxidizer out of every tank alike, until the vessel weighs `mass` [kg]."""
    tanks = [
        tank
        for part in vessel.parts
        for tank in part.tanks
        if tank.resource.name in ("LiquidFuel", "Oxidizer")
    ]
    kept = 1.0 - (vessel.blocks.state.mass - mass) / sum(tank.mass for tank in tanks)
    for tank in tanks:
        tank.amount *= kept
    vessel.world.refresh()
