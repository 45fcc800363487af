"""Putting a tower up on the simulator, and measuring a catch on either host.

The simulator tells what touches what. The game does not, so there the pins' height over the rails
tells when they meet them, and whether they stay. The limits are the mission's own, in
`missions/catch.py`.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

from flybridge.app import App, Scenario
from flybridge.core.errors import InputError
from flybridge.core.geometry import Y_AXIS, ZERO, Vec3
from flybridge.flightlog.schema import CATCH_CONTACT
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.host.structures import Ground, Structures
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.judging.history import ON_SURFACE, VesselHistory
from flybridge.judging.judge import Judge
from flybridge.judging.observing import STOPPED
from flybridge.judging.offsets import east_and_north
from flybridge.ksp.craft import load_craft
from flybridge.ksp.parts.install import open_craft
from flybridge.ksp.pins import fit_pins
from flybridge.ksp.vessel import VesselDescription
from flybridge.maths import vec
from flybridge.maths.pins import BEAM_DEPTH, Lying, find_pins
from flybridge.missions.catalog import HINGED
from flybridge.missions.rails import PANEL, Rails, find_rails, mean
from flybridge.missions.scoring import Arrival, AtTheTower
from flybridge.missions.site import TOWER_SITE, LandingTarget, check_fork_site, check_tower_site
from flybridge.recording.marks import FlightMarks
from flybridge.runtime.hooks import AGAIN, Phase, Plan
from flybridge.runtime.plugin import Context, Plugin
from flybridge.runtime.runtime import Runtime

NEAR = 40.0  # [m] from the rails, within which the booster is measured in every step
RESTING = 0.5 * BEAM_DEPTH + 0.027  # [m] from a panel's middle to that of a pin that lies on it
# [m] by which the game's colliders, and its joints under load, may put a pin above or below that.
GIVE = 0.5
ON_THE_RAILS = 5.0  # [m] level, from their middle
_LATE_STEPS = 3  # for which a booster may still move after a touch


def with_pins(scenario: Scenario) -> Scenario:
    """With catch pins on its craft's booster."""
    craft = scenario.craft
    if craft is None:
        raise InputError("Pins are fitted to a craft, not to a save. Give --craft.")
    if not isinstance(craft, VesselDescription):
        craft = open_craft(craft, scenario.files()["ksp"], skip_unknown=scenario.skip_unknown)
    return replace(scenario, craft=fit_pins(craft))


def erect_tower(app: App, booster: VesselHistory, craft: str, place: LandingTarget | None) -> None:
    """With its rails pointing east, where the booster comes from."""
    place, structures = place or TOWER_SITE, app.host.structures
    body = booster.vessel.body_name

    def ground_at(latitude_deg: float, longitude_deg: float) -> Ground:
        return Ground(body, math.radians(latitude_deg), math.radians(longitude_deg))

    ground = ground_at(place.latitude_deg, place.longitude_deg)
    check_tower_site(
        structures.terrain_altitude(ground), booster.distance_to(place.direction_fixed)
    )
    if craft != HINGED:
        radius = app.host.body(body).radius
        check_fork_site(place, radius, lambda *at: structures.terrain_altitude(ground_at(*at)))
    tower = structures.erect(load_craft(craft), ground, math.radians(90))
    structures.anchor(tower, craft == HINGED)  # nothing in a stock game would hold the fork down
    app.advance()


class Hang(Record):
    """On both pins with no thrust."""

    since: float = math.nan  # [s] UT
    length: float  # [s]


class HangClock(Bundle):
    hang: Hang


class TowerWatch:
    """Watches the active vessel against the tower that stands at `place`."""

    def __init__(self, runtime: Runtime, judge: Judge, place: LandingTarget) -> None:
        self._judge, self._marks, self._place = judge, FlightMarks(runtime), place
        self._structures = runtime.host.structures
        self._tower = min(
            (each for each in runtime.host.vessels if each is not judge.main.vessel),
            key=lambda each: math.dist(_position_fixed(each), self._on_ground()),
        )
        self._pins: tuple[HostVessel, int, dict[int, Vec3]] | None = None
        self._free: deque[Arrival] = deque(maxlen=_LATE_STEPS)
        self._clock = HangClock(hang=Hang.new())
        self._tower_parts = len(self._tower.part_infos)  # none until the game has loaded it
        self._seen = AtTheTower()
        runtime.plugins.load([Plugin("TowerWatch", "1", self._build, listed=False)])

    @property
    def seen(self) -> AtTheTower:
        self._seen.hung_s = self._clock.hang.length
        return self._seen

    def note_target(self) -> None:
        """Tell the log where the middle of the rails is, and which parts the pins are."""
        more: dict[str, object] = {"tower": self._tower.persistent_id}
        more["pins"] = list(self._pins_body(self._judge.main.vessel))
        if rails := self._rails():
            state = self._tower.blocks.state
            above = vec.norm(rails.middle) - vec.norm(state.position_world)
            more["altitude_m"] = state.altitude + above
        self._marks.target(self._place, **more)

    def _on_ground(self) -> Vec3:
        radius = vec.norm(self._judge.main.state.position_world)
        return vec.scale(self._place.direction_fixed, radius)

    def _build(self, context: Context) -> list[object]:
        context.on(Phase.OBSERVE, self._observe)
        return []

    def _observe(self) -> Plan:
        booster, structures = self._judge.main, self._structures
        vessel = booster.vessel
        if structures is None:
            self._count_tower_parts()
            time_hang(self._clock, vessel.blocks, self._carrying_by_height(booster) == 2)
            return AGAIN
        if not (booster.state.parts_colliding or self._seen.arrival):
            return Plan(unless=(Action(is_colliding, vessel.blocks),), heeds_clients=False)
        hangs = self._carrying_by_touch(vessel, structures) == 2
        timing = Action(time_hang, self._clock, vessel.blocks, hangs)
        return Plan((timing,), unless=structures.touch_checks(vessel), heeds_clients=False)

    def _carrying_by_touch(self, vessel: HostVessel, structures: Structures) -> int:
        """How many pins lie on a rail."""
        carrying, pins = set(), self._pins_body(vessel)
        for touch in structures.touches(vessel):
            if touch.other_vessel != self._tower.persistent_id:
                continue
            if touch.part.persistent_id in pins and touch.other_part.name == PANEL:
                carrying.add(touch.part.persistent_id)
            else:
                self._strike(f"Its {touch.part.name} hit the tower's {touch.other_part.name}.")
        if carrying and self._seen.arrival is None and len(pins) == 2 and (rails := self._rails()):
            self._arrive(_measure(vessel, list(pins.values()), rails))
        return len(carrying)

    def _carrying_by_height(self, booster: VesselHistory) -> int:
        """How many pins are at the height of the rails, once they have come down to it."""
        vessel, state = booster.vessel, booster.state
        off = vec.angle_between(booster.position_fixed, self._place.direction_fixed)
        if off * vec.norm(state.position_world) > NEAR or not (rails := self._rails()):
            return 0
        pins = list(self._pins_body(vessel).values())
        if len(pins) != 2:
            return 0
        now, up = _measure(vessel, pins, rails), vec.unit(vec.across(rails.middle, rails.across))
        gaps = [vec.dot(vec.sub(_point_fixed(vessel, pin), rails.middle), up) for pin in pins]
        gaps = [gap - RESTING for gap in gaps]
        over, touching = now.miss_m < ON_THE_RAILS, state.situation in ON_SURFACE
        if self._seen.arrival is None:
            if over and self._free and min(gaps) < (GIVE if touching else 0.0):
                # A touch slows it, so the fastest of its last steps is one that was still free.
                self._arrive(max(self._free, key=lambda each: each.sink_rate_ms))
            elif min(gaps) > 0:
                if abs(now.sink_rate_ms) > STOPPED or not self._free:
                    self._free.append(now)
                if touching:
                    self._strike("It touched the tower before its pins met the rails.")
            else:
                self._free.clear()
        return sum(abs(gap) < GIVE for gap in gaps) if self._seen.arrival and over else 0

    def _count_tower_parts(self) -> None:
        if self._tower.loaded:
            before, self._tower_parts = self._tower_parts, len(self._tower.part_infos)
            if self._tower_parts < before:
                self._strike("The tower lost parts.")

    def _arrive(self, arrival: Arrival) -> None:
        self._seen.arrival = arrival
        self._marks.mark(CATCH_CONTACT)

    def _strike(self, sentence: str) -> None:
        if sentence not in self._seen.strikes:
            self._seen.strikes.append(sentence)

    def _pins_body(self, vessel: HostVessel) -> dict[int, Vec3]:
        """[m] by persistentId."""
        if self._pins is None or self._pins[:2] != (vessel, vessel.topology_generation):
            parts = list(zip(vessel.part_infos, vessel.outline().parts, strict=False))
            lying = [
                Lying(info.name, shape.position_body, vec.rotate(shape.body_from_part, Y_AXIS))
                for info, shape in parts
            ]
            pins = {parts[i][0].persistent_id: lying[i].position for i in find_pins(lying)}
            self._pins = vessel, vessel.topology_generation, pins
        return self._pins[2]

    def _rails(self) -> Rails | None:
        """In the fixed frame. None while the game has not loaded the tower."""
        tower = self._tower
        parts = [
            (info.name, _point_fixed(tower, shape.position_body))
            for info, shape in zip(tower.part_infos, tower.outline().parts, strict=False)
        ]
        return find_rails(parts[0], parts) if parts else None


@kernel
def is_colliding(blocks: Blocks) -> bool:
    return blocks.state.parts_colliding > 0


@kernel
def time_hang(clock: HangClock, blocks: Blocks, on_both_pins: bool) -> None:
    hang, state = clock.hang, blocks.state
    if not on_both_pins or state.engine_force_body != ZERO:
        hang.since = math.nan
    elif math.isnan(hang.since):
        hang.since = state.ut
    hang.length = 0.0 if math.isnan(hang.since) else state.ut - hang.since


def _measure(vessel: HostVessel, pins_body: list[Vec3], rails: Rails) -> Arrival:
    state, up = vessel.blocks.state, vec.unit(rails.middle)
    first, second = (_point_fixed(vessel, pin) for pin in pins_body)
    middle = mean([first, second])
    turning = vec.sub(vec.rotate(state.world_from_body, state.rate_body), state.planet_rate_world)
    lever = vec.rotate(state.world_from_body, vec.sub(mean(pins_body), state.com_body))
    velocity_world = vec.add(state.surface_velocity_world, vec.cross(turning, lever))
    velocity = vec.unrotate(state.world_from_fixed, velocity_world)
    nose = vec.unrotate(state.world_from_fixed, vec.rotate(state.world_from_body, Y_AXIS))
    line, square = vec.across(vec.sub(first, second), up), vec.across(rails.across, up)
    roll = math.degrees(vec.angle_between(line, square))
    east, north = east_and_north(middle, rails.middle)
    return Arrival(
        miss_m=vec.norm(vec.across(vec.sub(middle, rails.middle), up)),
        sink_rate_ms=-vec.dot(velocity, up),
        sideways_ms=vec.norm(vec.across(velocity, up)),
        tilt_deg=math.degrees(vec.angle_between(nose, up)),
        roll_deg=min(roll, 180 - roll),
        miss_east_m=east,
        miss_north_m=north,
    )


def _position_fixed(vessel: HostVessel) -> Vec3:
    state = vessel.blocks.state
    return vec.unrotate(state.world_from_fixed, state.position_world)


def _point_fixed(vessel: HostVessel, point_body: Vec3) -> Vec3:
    state = vessel.blocks.state
    lever_world = vec.rotate(state.world_from_body, vec.sub(point_body, state.com_body))
    return vec.unrotate(state.world_from_fixed, vec.add(state.position_world, lever_world))
