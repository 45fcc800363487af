"""The worlds in which the facts were measured, each made from the words of its setup."""

import math
import re

from scipy.optimize import brentq

from flybridge.core.vec import scale, unit
from flybridge.ksp.craft import load_craft
from flybridge.sim.placing import find_site
from flybridge.sim.space.air import air_at, pressure_at
from tests.fidelity import crafts, replays
from tests.rig import Rig
from tests.shared import shared_file

NUMBER = r"(-?[\d.]+)"
PAD = find_site("LaunchPad")


class World:
    """One product and one stock client. A scene is built once, and restored for each fact."""

    def __init__(self):
        self.rig = Rig(game_ranges=True)
        self.sim, self.conn = self.rig.sim, self.rig.conn
        self.center, self.debug = self.conn.space_center, self.conn.debug
        self.kerbin = self.center.bodies["Kerbin"]
        self._start, self._scenes = self.sim.checkpoint(), {}

    def enter(self, setup):
        if setup not in self._scenes:
            self._restore(self._start)
            for pattern, act in ACTS:
                if found := re.search(pattern, setup):
                    act(self, *map(_number_or_text, found.groups()))
            self._scenes[setup] = self.sim.checkpoint()
        self._restore(self._scenes[setup])

    def _restore(self, checkpoint):
        self.sim.restore(checkpoint)
        self.rig.runtime.catch_up()

    @property
    def vessel(self):
        return self.center.active_vessel

    @property
    def state(self):
        return self.sim.active.blocks.state

    def part(self, name):
        return self.vessel.parts.with_name(name)[0]

    def sim_part(self, name):
        return next(part for part in self.sim.active.parts if part.spec.name == name)

    def launch(self, craft):
        self.sim.launch(craft)
        self.rig.runtime.catch_up()
        self.rig.step()

    def wait(self, seconds):
        self.rig.step(round(seconds / self.sim.dt))

    def until(self, condition, limit=120.0):
        deadline = self.sim.ut + limit
        while not condition():
            assert self.sim.ut < deadline, "the scene did not come about"
            self.rig.step()

    def put_in_air(self, altitude, sun, speed=0.0, pitch=90.0, angle_of_attack=0.0):
        """At the pad's latitude, and a longitude that has the sun factor `sun`."""
        x, _, z = self.center.bodies["Sun"].position(self.kerbin.reference_frame)
        longitude = math.degrees(math.atan2(z, x) + math.acos(2.0 * sun - 1.0)) + 45.0
        place = (math.degrees(PAD.latitude), longitude, altitude)
        self.debug.set_flight(self.kerbin, *place, speed, 90.0, pitch, 0.0, angle_of_attack)


def _number_or_text(word):
    return float(word) if re.fullmatch(NUMBER, word) else word


def _test_craft(world, name):
    world.launch(load_craft(shared_file(f"ksp/crafts/{name}.craft")))


def _circular(world, kilometres):
    world.debug.set_circular_orbit(world.kerbin, 1e3 * kilometres)
    world.rig.step()


def _orbit(world, body, axis, eccentricity, inclination=0.0):
    shape = (axis, eccentricity, math.radians(inclination))
    world.debug.set_orbit(world.center.bodies[body], *shape, 0.0, 0.0, 0.0, world.center.ut)


def _switch_rcs(world, word):
    world.vessel.control.rcs = word == "on"
    world.rig.step()


def _light_rockets(world):
    for engine in world.vessel.parts.engines:
        if engine.can_shutdown and "IntakeAir" not in engine.propellant_names:
            engine.active = True
    world.rig.step()


def _throttle(world, seconds, throttle):
    world.vessel.control.throttle = throttle
    world.wait(seconds)


def _burn(world):
    _light_rockets(world)
    _throttle(world, 0.1, 1.0)


def _limit_thrust(world, limit):
    for engine in world.vessel.parts.engines:
        engine.thrust_limit = limit


def _limit_wheels(world, limit):
    for wheel in world.vessel.parts.reaction_wheels:
        wheel.authority_limiter = limit


def _open_parachutes(world):
    chutes = world.vessel.parts.parachutes
    for chute in chutes:
        chute.deploy_altitude = 150.0
    world.vessel.control.activate_next_stage()
    world.until(lambda: world.state.vertical_speed < 0.0 and world.state.surface_height > 20.0)
    for chute in chutes:
        chute.deploy()
    world.wait(0.5)


def _land_by_parachute(world):
    _open_parachutes(world)
    world.until(lambda: world.state.parts_on_ground and abs(world.state.vertical_speed) < 0.1)
    world.wait(0.5)


def _part_company(world):
    port = next(port for port in world.vessel.parts.docking_ports if port.docked_part)
    port.undock()
    frame = world.kerbin.non_rotating_reference_frame
    x, y, z = world.vessel.position(frame)
    world.debug.set_position((x, y + 1e3, z), frame)
    world.wait(1.0)


def _sun_that_gives(world, altitude, column, value):
    planet = world.sim.active.ship.planet
    return brentq(lambda sun: air_at(planet, altitude, PAD.latitude, sun)[column] - value, 0, 1)


def _falling_fuselage(world, altitude, speed, density, attack, slip):
    world.launch(crafts.stack("MK1Fuselage"))
    sun = _sun_that_gives(world, altitude, 1, density)
    world.put_in_air(altitude, sun, speed, attack - 90.0, attack)
    world.debug.apply_rotation(slip, (0.0, 0.0, 1.0))


def _given_air(world, pressure, temperature):
    planet = world.sim.active.ship.planet
    altitude = brentq(lambda altitude: pressure_at(planet, altitude) - pressure, 0.0, 70e3)
    world.put_in_air(altitude, _sun_that_gives(world, altitude, 2, temperature))


def _burn_two_tanks(world, start, end):
    parts = ("probeStackLarge", "Size3LargeTank", "Size3MediumTank", "Size3EngineCluster")
    world.launch(crafts.stack(*parts, fill=start / 100.0))
    _circular(world, 100.0)
    _burn(world)
    tank = world.sim_part("Size3LargeTank").tanks[0]
    world.until(lambda: tank.amount < tank.capacity * end / 100.0)


def _stand(world, mass):
    world.launch(crafts.lander())
    crafts.drain_to(world.sim.active, mass)
    world.debug.set_landed(world.kerbin, math.degrees(PAD.latitude), math.degrees(PAD.longitude))
    world.rig.step()


def _drop(world, speed):
    """With its feet a hand above the pad, at the speed that becomes `speed` when they touch."""
    world.launch(crafts.lander())
    gap, frame = 0.1, world.kerbin.reference_frame
    world.debug.set_landed(
        world.kerbin, math.degrees(PAD.latitude), math.degrees(PAD.longitude), gap
    )
    speed = math.sqrt(speed**2 - 2.0 * world.kerbin.surface_gravity * gap)
    world.debug.set_velocity(scale(unit(world.vessel.position(frame)), -speed), frame)


def _light_apollo(world):
    world.launch(replays.apollo())
    world.vessel.control.throttle = 1.0
    while not world.vessel.available_thrust:
        world.vessel.control.activate_next_stage()
    world.rig.step()


# Each act whose words occur in a setup is done, in this order, with the numbers that they hold.
ACTS = (
    (r'test craft "(\w+)"', _test_craft),
    (r"(\d+) km circular Kerbin", _circular),
    (rf"around (\w+): a {NUMBER} m, e {NUMBER}, i {NUMBER}", _orbit),
    (
        rf"around (\w+): periapsis radius {NUMBER} m, e {NUMBER}",
        lambda world, body, low, e: _orbit(world, body, low / (1.0 - e), e),
    ),
    (r"any attitude", lambda world: (_circular(world, 100.0), world.debug.apply_rotation(57.0, (1, 2, 3)))),
    (r"RCS (on|off)", _switch_rcs),
    (r"every rocket engine", _light_rockets),
    (r"engine active at full throttle", _burn),
    (rf"thrust_limit {NUMBER}", _limit_thrust),
    (rf"authority_limiter {NUMBER}", _limit_wheels),
    (rf"{NUMBER} s after throttle {NUMBER}", _throttle),
    (r"activated at full throttle", lambda world: _throttle(world, 0.1, 1.0)),
    (r"deployed as it starts to fall", _open_parachutes),
    (r"the same flight, after landing", _land_by_parachute),
    (r"undocked into two vessels", _part_company),
    (
        rf"Kerbin at {NUMBER} m, {NUMBER} m/s, .*density {NUMBER}, .* {NUMBER} deg, .* {NUMBER} deg",
        _falling_fuselage,
    ),
    (rf"air at {NUMBER} Pa and {NUMBER} K", _given_air),
    (r"with a Mk0", lambda world: world.launch(crafts.stack("miniFuselage", "MK1Fuselage"))),
    (rf"{NUMBER} % full at the start.* {NUMBER} %", _burn_two_tanks),
    (
        r"stacked under Size3MediumTank",
        lambda world: world.launch(crafts.stack("Size3MediumTank", "Size3EngineCluster")),
    ),
    (rf"standing on the pad at {NUMBER} kg", _stand),
    (rf"dropped upright on the pad at {NUMBER} m/s", _drop),
    (r"RTLS demo craft .*, on the pad", lambda world: world.launch(crafts.booster(legs_out=True))),
    (r"Apollo 11 .* on the pad", lambda world: world.launch(replays.apollo())),
    (r"Apollo 11 .* full throttle", _light_apollo),
    (rf"centre of mass at {NUMBER} m", lambda world, height: world.put_in_air(height, 0.5)),
    (rf"Kerbin, {NUMBER} m, .* fitted at {NUMBER}", World.put_in_air),
)
