"""The simulator as a host, and the acts that set up a scene."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flybridge.core.errors import ArgumentError, InputError, InvalidOperationError
from flybridge.core.garbage import uncollected
from flybridge.core.geometry import Quat, Vec3
from flybridge.ground.choice import lasting_choice, open_terrains
from flybridge.ground.terrain import LayeredTerrain
from flybridge.host.port import Changes, Delays, GameScene, Host, HostVessel, StepActions
from flybridge.jit.actions import Action
from flybridge.ksp.bodies import LaunchSite, stock_body
from flybridge.ksp.files.save import Save
from flybridge.ksp.parts.catalog import Resource, stock_catalog
from flybridge.ksp.vessel import VesselDescription
from flybridge.maths.places import vertical_at
from flybridge.maths.vec import rotate, scale
from flybridge.sim.modules.solar_panel import light_panels
from flybridge.sim.physics.actuation import RCS_DELAY
from flybridge.sim.physics.fleet import Cheats
from flybridge.sim.physics.sensing import fill_in
from flybridge.sim.saves.loading import populate
from flybridge.sim.scene.failures import FittedFailure
from flybridge.sim.space.system import System
from flybridge.sim.vessel.part import SimPart
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world import placing, snapshot
from flybridge.sim.world.crashes import Crash
from flybridge.sim.world.dispersion import Dispersion
from flybridge.sim.world.ranges import apply_ranges, change_spheres
from flybridge.sim.world.splitting import Staging
from flybridge.sim.world.stepping import Stepping, do_chores
from flybridge.sim.world.structures import SimStructures
from flybridge.sim.world.warp import Warp
from flybridge.sim.world.world import World

MAX_DELAY = 100  # [steps]
SITE_RADIUS = 100.0  # [m] within which a launch clears the ground
_FLIGHT = GameScene.FLIGHT  # looking it up in its enum takes as long as a call


class Simulator(Host):
    """The built-in host. A restore or a load replaces its vessels and parts: keep their ids.

    `delay` adds steps to every actuator. Vessels go on rails at the game's distances from the
    active one; without `game_ranges`, those that can be controlled stay in physics.
    `terrain` is as `--terrain` takes it; `height_maps` replace it for their bodies.
    """

    def __init__(
        self,
        delay: int = 0,
        game_ranges: bool = True,
        height_maps: Mapping[str, NDArray[np.float32]] | None = None,
        dispersion: Dispersion | None = None,
        ut: float = 0.0,
        terrain: str | Path | None = None,
    ) -> None:
        if not 0 <= delay <= MAX_DELAY:
            raise InputError(f"The delay must be from 0 to {MAX_DELAY} ticks, not {delay}.")
        self.system = System(open_terrains(terrain, height_maps))
        self.terrain_choice = lasting_choice(terrain)
        self.dispersion = dispersion or Dispersion()
        self._delay = delay = delay + self.dispersion.delay
        self._game_ranges = game_ranges
        self.delays = Delays(delay, delay, delay + RCS_DELAY, delay, delay)
        self.paused, self.load_epoch, self.events = False, 0, []
        self.changes: Changes = Changes()
        self.launch_checkpoint: object | None = None
        self.failures: list[FittedFailure] = []  # a scenario's, which outlast the load of a file
        # What the first gives goes into each checkpoint, and is the second once that is restored.
        self.remember_past: Callable[[], object] = lambda: None
        self.restored_past: object = None
        self.structures: SimStructures = SimStructures(self)
        self._adopt(self._new_world(ut))

    def open(self) -> None:
        (self._world.stepping or self._stepping()).actions.open.take()

    def measure(self) -> None:
        (self._world.stepping or self._stepping()).actions.measure.take()
        self.fill_in()

    def fill_in(self) -> None:
        world = self._world
        if world.step.sketchy and (fleet := world.build_fleet()) is not None:
            fill_in(fleet)

    def filling(self, every: int = 1) -> tuple[Action, ...]:
        if all(vessel.loaded for vessel in self.vessels):
            return ()
        return (Action(fill_in, self._world.build_fleet(), every=every),)

    def collect(self) -> bool | None:
        return bool((self._world.stepping or self._stepping()).actions.collect.take())

    def actuate(self) -> None:
        (self._world.stepping or self._stepping()).actions.actuate.take()

    def advance(self) -> None:
        (self._world.stepping or self._stepping()).actions.advance.take()
        self.fill_in()

    def actions(self) -> StepActions:
        return (self._world.stepping or self._stepping()).actions

    @property
    def ut(self) -> float:
        return self._world.step.ut

    @ut.setter
    def ut(self, value: float) -> None:
        self._world.step.ut, self.changes.pending = value, True

    @property
    def world(self) -> World:
        return self._world

    @property
    def vessels(self) -> Sequence[SimVessel]:
        return self._world.vessels

    @property
    def active(self) -> SimVessel | None:
        return self._world.focus if self.scene is _FLIGHT else None

    @property
    def warp(self) -> Warp:
        return self._world.warp

    @property
    def cheats(self) -> Cheats:
        return self._world.cheats

    @property
    def resources(self) -> Mapping[str, Resource]:
        return self._world.resources

    @property
    def impacts(self) -> Sequence[Crash]:
        """Every blow that has destroyed a part, in order."""
        return self._world.impacts

    @property
    def warnings(self) -> Sequence[str]:
        """Where the game would have done otherwise, as sentences."""
        return self._world.warnings

    def find(self, persistent_id: int) -> SimVessel | None:
        return self._world.by_id.get(persistent_id)

    def find_part(self, part_id: int) -> SimPart | None:
        return self._world.parts.get(part_id)

    def staging_ready(self, vessel: HostVessel) -> bool:
        own = self.find(vessel.persistent_id)
        return own is None or self.ut >= own.staging_blocked_until

    def staging_wait(self, vessel: HostVessel) -> float:
        wait = self._own(vessel).staging_blocked_until - self.ut
        return wait if 0.0 < wait < math.inf else 0.0

    def stage(self, vessel: HostVessel) -> None:
        own = self._own(vessel)
        if own.stage_locked:
            raise InvalidOperationError(f"The staging of {own.name} is locked.")
        if own.staging_blocked_until != math.inf:
            self._world.start(Staging(own))

    def terrain(self, body_name: str) -> LayeredTerrain:
        return self.system.terrains[stock_body(body_name).index]

    def carry_over(self, checkpoint: object, persistent_id: int) -> None:
        snapshot.carry_over(snapshot.checked(checkpoint), persistent_id, self._world)
        self._settle_in()

    def checkpoint(self) -> object:
        return snapshot.capture(self._world, self.remember_past())

    def restore(self, checkpoint: object) -> None:
        kept = snapshot.checked(checkpoint)
        world, self.restored_past = snapshot.rebuilt(kept), kept.past
        for vessel in world.vessels:
            if former := self.find(vessel.persistent_id):
                newest = max(vessel.topology_generation, former.topology_generation)
                vessel.topology_generation = newest + 1
        self._adopt(world)
        self._enter(self.scene)

    def launch(
        self,
        description: VesselDescription,
        site: str = "LaunchPad",
        crew: bool | Sequence[str] = True,
        recover: bool = True,
    ) -> SimVessel:
        """Put a craft on a launch site and fly it. With `recover`, what stands there makes way."""
        place = placing.find_site(site)
        description = placing.seated(self._world, description, crew)
        blocking = [vessel for vessel in self.vessels if _stands_at(vessel, place)]
        if blocking and not recover:
            raise InvalidOperationError(f"{blocking[0].name} is in the way at {place.name}.")
        self._world.warp.stop()
        for vessel in blocking:
            self._recover(vessel)
        vessel = placing.spawn(self._world, description, place, None)
        self._fly(vessel)
        self.launch_checkpoint = self.checkpoint()
        return vessel

    def spawn(
        self, description: VesselDescription, site: LaunchSite, heading: float | None = None
    ) -> SimVessel:
        """Add a craft on the ground, with its editor's +Z toward `heading` [rad]."""
        vessel = placing.spawn(self._world, description, site, heading)
        self._settle_in()
        return vessel

    @uncollected()
    def load(self, save: Save) -> None:
        """Replace the world with a save's, the game's or our own. An error leaves it as it is."""
        world = self._new_world(save.ut)
        populate(world, save)
        for failure in self.failures:
            failure.arm(world)
        if save.own is None and world.focus:
            self.events.extend(world.events)
            self._adopt(world)
            self._fly(world.focus)
        else:
            self.restore(snapshot.capture(world))
        self.launch_checkpoint = None

    def start_from(self, save: Save) -> None:
        """Load it before a runtime's first step. Our own saves are made in a step that is open."""
        self.load(save)
        self.starts_open = save.own is not None

    def set_scene(self, scene: GameScene) -> None:
        if scene is GameScene.FLIGHT and self._world.focus is None:
            raise InvalidOperationError("There is no vessel to fly. Launch one, or switch to one.")
        self._world.warp.stop()
        self._enter(scene)
        self._settle_in()

    def switch_to(self, vessel: HostVessel) -> None:
        """Make it the active vessel. From another scene, that loads the flight."""
        world, own = self._world, self._own(vessel)
        if self.scene is not GameScene.FLIGHT:
            self._fly(own)
        elif own is not world.focus:
            if world.focus is not None:  # the game has one lock, whichever vessel is flown
                own.stage_locked = world.focus.stage_locked
            world.focus = own
            world.outdate_actions()
            world.post("vessel.change", own, own.name)
            self._settle_in()

    def recover(self, vessel: SimVessel) -> None:
        """Take it home. Recovering the active vessel leads to the space centre."""
        own, was_active = self._own(vessel), vessel is self.active
        if not own.recoverable:
            raise InvalidOperationError(f"{own.name} is not landed or splashed down on Kerbin.")
        self._recover(own)
        if was_active:
            self.set_scene(GameScene.SPACECENTER)

    def remove(self, vessel: HostVessel) -> None:
        """Take it away, and send its crew home."""
        own = self._own(vessel)
        self._world.mark_crew(own, "Available")
        self._world.remove(own)

    def place(
        self,
        vessel: SimVessel,
        body: str | None = None,
        position_world: Vec3 | None = None,
        velocity_world: Vec3 | None = None,
        world_from_body: Quat | None = None,
        rate_body: Vec3 | None = None,
    ) -> None:
        """Set any of a vessel's main body, centre of mass, velocity, attitude and rate."""
        own = self._own(vessel)
        state = own.records.state
        placing.move(
            own,
            own.body_index if body is None else stock_body(body).index,
            state.position_world if position_world is None else position_world,
            state.velocity_world if velocity_world is None else velocity_world,
            state.world_from_body if world_from_body is None else world_from_body,
            state.rate_body if rate_body is None else rate_body,
        )
        self._moved(own)

    def place_landed(
        self,
        vessel: SimVessel,
        body: str,
        latitude: float,
        longitude: float,
        height: float = 0.0,
        fixed_from_body: Quat | None = None,
    ) -> None:
        """Stand it upright on the surface, or at rest `height` [m] above that. Angles are [rad]."""
        own = self._own(vessel)
        placing.land(own, stock_body(body).index, latitude, longitude, height, fixed_from_body)
        self._moved(own)

    def refuel(self, vessel: SimVessel, resource: str | None = None) -> None:
        """Fill its tanks of one resource, or of all."""
        if resource is not None and resource not in self.resources:
            raise ArgumentError(f"There is no resource {resource!r}: {', '.join(self.resources)}.")
        for part in self._own(vessel).parts:
            for tank in part.tanks:
                if resource in (None, tank.resource.name):
                    tank.amount = tank.capacity
        self.refresh()

    def hold(self, vessel: SimVessel, held: bool) -> None:
        """Anchor it to the turning ground in the pose that it has, or let it go."""
        own = self._own(vessel)
        own.anchored, self.changes.pending = held, True
        own.fasten()
        self.refresh()

    def refresh(self) -> None:
        """Work out states and forces anew, so that a change reads back in the same step."""
        self._world.refresh()

    def upkeep(self, _: object = None) -> None:
        """The part of opening a step that Python does, in the steps that need it."""
        world = self._world
        world.opening = True
        self.fill_in()
        try:
            while True:
                self._stepping().finish(world.upkeep.chore)
                world.upkeep.chore += 1
                if not do_chores(self._stepping().opening):
                    break
        finally:
            world.opening, world.upkeep.chore = False, 0

    def change_pace(self, _: object = None) -> None:
        """Fix the rate and the length of the step that opens."""
        world = self._world
        world.warp.open()
        pace = world.step.dt, world.warp.rate
        self.changes.pending |= pace != (self.dt, self.warp_rate)
        self.dt, self.warp_rate = pace

    def _stepping(self) -> Stepping:
        world = self._world
        world.stepping = world.stepping or Stepping(self)
        return world.stepping

    def _new_world(self, ut: float) -> World:
        world = World(self.system, self.dispersion, self._delay, self._game_ranges, ut)
        world.resources = stock_catalog().resources
        return world

    def _adopt(self, world: World) -> None:
        self._world, world.events, world.changes = world, self.events, self.changes
        world.outdate_actions()
        world.upkeep.busy = True
        self.dt, self.warp_rate, self.scene = world.step.dt, world.warp.rate, world.scene

    def _enter(self, scene: GameScene) -> None:
        self._world.scene = scene
        self._adopt(self._world)
        self.load_epoch += 1
        self._world.post("scene.load", None, scene.name, float(scene))

    def _fly(self, vessel: SimVessel) -> None:
        self._world.focus = vessel
        self._world.warp.stop()
        self._enter(GameScene.FLIGHT)
        self._world.post("vessel.change", vessel, vessel.name)
        self._settle_in()

    def _settle_in(self) -> None:
        world, self.changes.pending = self._world, True
        world.measure()
        apply_ranges(world)
        for vessel in world.vessels:
            if vessel.loaded:
                light_panels(vessel)
        world.refresh()

    def _moved(self, vessel: SimVessel) -> None:
        if vessel is self.active and self._world.step.on_rails:
            self._world.warp.stop()
            self._adopt(self._world)
        change_spheres(self._world)
        self._settle_in()

    def _recover(self, vessel: SimVessel) -> None:
        self._world.post("vessel.recovered", vessel, vessel.name)
        self.remove(vessel)

    def _own(self, vessel: HostVessel) -> SimVessel:
        own = self.find(vessel.persistent_id)
        if own is None:
            raise InvalidOperationError(f"{vessel.name} no longer exists.")
        return own


def _stands_at(vessel: SimVessel, site: LaunchSite) -> bool:
    state = vessel.records.state
    if vessel.permanent or vessel.body_name != site.body or not vessel.records.motion.landed:
        return False
    spot = scale(vertical_at(site.latitude, site.longitude), vessel.body.radius + state.altitude)
    return math.dist(rotate(state.world_from_fixed, spot), state.position_world) < SITE_RADIUS
