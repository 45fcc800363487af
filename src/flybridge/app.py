"""Putting a host, the plugins and a server together."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from flybridge.core.clock import Clock
from flybridge.core.errors import InputError, NotModelledError
from flybridge.host.port import GameScene, Host
from flybridge.ksp.parts.install import open_craft, open_save
from flybridge.ksp.vessel import VesselDescription
from flybridge.rpc.declare import Scene
from flybridge.rpc.in_process import InlineDriver
from flybridge.rpc.server import Server
from flybridge.runtime.discovery import find_plugins, installed_names
from flybridge.runtime.loader import PluginOutcome
from flybridge.runtime.plugin import Plugin
from flybridge.runtime.runtime import Runtime
from flybridge.sim.scene.reader import OPTIONS, SceneSetup, read_setup
from flybridge.sim.scene.setting import set_up
from flybridge.sim.simulator import Simulator
from flybridge.sim.world.dispersion import Dispersion

if TYPE_CHECKING:
    from krpc.client import Client

__all__ = ["App", "Scenario"]

log = logging.getLogger("flybridge")

DEFAULT_CRAFT = "Hopper"

S = TypeVar("S", bound=Server)


@dataclass(frozen=True, slots=True, kw_only=True)
class Scenario:
    """The world that the simulator starts with."""

    craft: str | Path | VesselDescription | None = None  # a file, or a built-in craft's name
    save: str | Path | None = None  # an .sfs file, in place of a craft
    ksp: str | Path | None = None  # a game install; by default Steam's, if there is one
    skip_unknown: bool = False  # drop unknown parts that carry nothing known
    delay: int = 0  # steps added to the delay of every actuator
    seed: int | None = None  # of the hidden dispersions; None flies the craft as designed
    dispersion: Dispersion | None = None  # chosen figures, in place of a seed's
    game_ranges: bool = True  # put distant vessels on rails, or delete them, as the game does
    terrain: str | Path | None = None  # "relief", "flat" or a folder; by default, installed maps
    sas: bool = False  # the AutoPilot flies flybridge's law in place of kRPC's
    # The start. Several numbers are a sequence, or text with commas as on the command line.
    body: str | None = None
    orbit: float | str | Sequence[float] | None = None  # [m] an altitude, or two and [deg] a tilt
    at: str | Sequence[float] | None = None  # [deg] latitude and longitude, and [m] a height
    velocity: str | Sequence[float] | None = None  # [m/s] up, north and east
    site: str | None = None
    staged: int | None = None  # how many stages have been fired
    fuel: float | None = None  # share of the propellants
    scenario: str | Path | None = None  # a TOML file. The fields given here go before its own
    setup: SceneSetup = field(init=False, repr=False, compare=False)  # those, read and checked

    def __post_init__(self) -> None:
        setup = read_setup({name: getattr(self, name) for name in (*OPTIONS, "scenario")})
        object.__setattr__(self, "setup", setup)
        if self.craft is None and self.save is None:
            object.__setattr__(self, "craft", setup.craft)
            object.__setattr__(self, "save", setup.save)
        if self.save is not None and setup.start.site:
            raise InputError(
                "A site is where a craft is launched. To move a save's vessel, give at."
            )
        if self.craft is not None and self.save is not None:
            raise InputError("A flight starts from a craft or from a save: give only one of them.")
        if self.seed is not None and self.dispersion is not None:
            raise InputError("A seed draws a whole dispersion: give only one of the two.")

    @property
    def starts_in_flight(self) -> bool:
        """By its options or its file. A save's vessel may do so without them."""
        start = self.setup.start
        return bool(start.orbit) or start.is_aloft

    def or_craft(self, craft: str) -> Scenario:
        """With that craft, unless it has a craft or a save."""
        return self if self.craft or self.save else replace(self, craft=craft)

    def files(self) -> dict[str, Any]:
        """Where its craft, save and game are."""
        return {
            "craft": None if isinstance(self.craft, VesselDescription) else self.craft,
            "save": Path(self.save) if self.save else None,
            "ksp": Path(self.ksp) if self.ksp else None,
            "skip_unknown": self.skip_unknown,
        }

    def describe(self) -> dict[str, object]:
        """What a log needs to say of it, so that it can be built again from any folder."""
        craft = self.craft.name if isinstance(self.craft, VesselDescription) else self.craft
        if isinstance(self.craft, str | Path) and Path(self.craft).is_file():
            craft = Path(self.craft).absolute()
        start = {"save": Path(self.save).absolute()} if self.save else {"craft": craft}
        chosen = {
            "ksp": self.ksp and Path(self.ksp).absolute(),
            "skip_unknown": self.skip_unknown,
            "game_ranges": self.game_ranges,
            "sas": self.sas,
            "dispersion": self.dispersion and repr(self.dispersion),
            "scenario": self.scenario and Path(self.scenario).absolute(),
        }
        placed = {name: getattr(self.setup.start, name) for name in OPTIONS}
        return {
            **{key: value or DEFAULT_CRAFT for key, value in start.items()},
            "seed": "" if self.seed is None else self.seed,
            "delay": self.delay,
            **{key: value for key, value in chosen.items() if value},
            **{
                key: ",".join(map(repr, value)) if isinstance(value, tuple) else value
                for key, value in placed.items()
                if value is not None
            },
        }


class App:
    """A simulated world with every installed plugin, served in this process.

    The wall clock is simulated unless `wall` is given, so the same calls give the same flight.
    `plugins` are loaded beside the installed ones, and `without` declines any by name.
    """

    def __init__(
        self,
        scenario: Scenario | None = None,
        *,
        without: Collection[str] = (),
        plugins: Iterable[Plugin] = (),
        wall: Callable[[], float] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.scenario = scenario = scenario or Scenario()
        declined = check_plugin_names(without)
        self.host = Simulator(
            delay=scenario.delay,
            game_ranges=scenario.game_ranges,
            terrain=scenario.terrain,
            dispersion=scenario.dispersion or scenario.setup.spread.dispersion(scenario.seed),
        )
        for note in _populate(self.host, scenario):
            log.info("%s", note)

        # SpaceCenter looks for other crafts and saves beside the scenario's.
        shared = {**scenario.files(), "sas": scenario.sas, **(settings or {})}
        shared["waypoints"] = scenario.setup.waypoints
        self.runtime = Runtime(self.host, Clock(wall), shared)
        wanted = [name for name in installed_names() if name not in declined]
        self.runtime.plugins.load([*find_plugins(wanted), *plugins])
        game = _SimulatedGame(self.runtime, self.host)
        self.server = serve_plugins(self.runtime, declined, partial(Server, game=game))
        self._driver: InlineDriver | None = None
        self.runtime.step()

    def connect(self, name: str = "") -> Client:
        """The stock kRPC client, with no socket or thread.

        Only `conn.krpc.next_tick()`, calls that span ticks, and `advance` move the clock.
        """
        return self._inline().connect(name)

    def advance(self, steps: int = 1) -> None:
        """Take physics steps, and send the streams."""
        (self._driver or self._inline()).advance(steps)

    def describe(self) -> dict[str, object]:
        """What a log needs to say of the flight's start."""
        return self.scenario.describe()

    def close(self) -> None:
        """Stop the product, and close the connections that it made."""
        self.runtime.close()
        if self._driver is not None:
            self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _inline(self) -> InlineDriver:
        self._driver = self._driver or InlineDriver(self.server, self.runtime.run)
        return self._driver


def check_plugin_names(names: Iterable[str]) -> set[str]:
    """The installed plugins of those names. `space_center` stands for `SpaceCenter` too."""

    def folded(name: str) -> str:
        return name.replace("_", "").replace("-", "").casefold()

    if not (names := list(names)):
        return set()  # with no search of the installed packages
    installed = {folded(name): name for name in installed_names()}
    if unknown := [name for name in names if folded(name) not in installed]:
        known = ", ".join(installed.values())
        raise InputError(f"There is no plugin named {unknown[0]!r}. Installed: {known}.")
    return {installed[folded(name)] for name in names}


def _populate(host: Simulator, scenario: Scenario) -> Iterable[str]:
    """Put the scenario's vessels in the world, and give what had to be estimated for them."""
    ksp, skip_unknown = Path(scenario.ksp) if scenario.ksp else None, scenario.skip_unknown
    setup, open_named = scenario.setup, partial(open_craft, ksp=ksp, skip_unknown=skip_unknown)
    if scenario.save is not None:
        save = open_save(Path(scenario.save), ksp, skip_unknown=skip_unknown)
        host.start_from(save)
        notes = (*save.notes, *(host.active.notes if host.active else ()))
        is_plane = host.active is not None and host.active.vessel_type == "Plane"
    else:
        craft = DEFAULT_CRAFT if scenario.craft is None else scenario.craft
        if not isinstance(craft, VesselDescription):
            craft = open_named(craft)
        is_plane = craft.facility == "SPH"
        notes = host.launch(
            craft, setup.start.site or ("Runway" if is_plane else "LaunchPad")
        ).notes
    return (*notes, *set_up(host, setup, scenario.seed, open_named, is_plane))


def serve_plugins(runtime: Runtime, declined: Iterable[str], make: Callable[..., S]) -> S:
    """`make` takes the services, and the keywords of `Server`."""
    plugins = runtime.plugins
    absent = dict.fromkeys(declined, "the server was started without it")
    absent |= {slot.name: slot.reason for slot in plugins.slots if slot.faults}
    server = make(
        [service for slot in plugins.working for service in slot.services],
        clock=runtime.clock.wall,
        declarations={
            kind: found for slot in plugins.working for kind, found in slot.declarations.items()
        },
        absent=absent,
    )

    def withdraw(slot: PluginOutcome) -> None:
        for service in slot.services:
            server.withdraw(service, f"The plugin {slot.name} is {slot.reason}")

    plugins.on_switch_off.append(withdraw)
    return server


class HostGame:
    """A host as the service KRPC sees it, but for its scene."""

    def __init__(self, host: Host) -> None:
        self._host = host

    @property
    def paused(self) -> bool:
        return self._host.paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._host.paused = value

    @property
    def loads(self) -> int:
        return self._host.load_epoch


class _SimulatedGame(HostGame):
    _host: Simulator

    def __init__(self, runtime: Runtime, host: Simulator) -> None:
        super().__init__(host)
        self._runtime = runtime
        self._scenes = {
            GameScene.SPACECENTER: Scene.SPACE_CENTER,
            GameScene.FLIGHT: Scene.FLIGHT,
            GameScene.TRACKSTATION: Scene.TRACKING_STATION,
        }

    @property
    def scene(self) -> Scene:
        return self._scenes[self._host.scene]

    @scene.setter
    def scene(self, value: Scene) -> None:
        wanted = next((ours for ours, theirs in self._scenes.items() if theirs == value), None)
        if wanted is None:
            raise NotModelledError(f"The scene {Scene(value).name.lower()} is not modelled.")
        self._host.set_scene(wanted)
        self._runtime.catch_up()
