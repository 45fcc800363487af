"""The interface that a host implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

from flybridge.core.events import Event
from flybridge.core.geometry import Vec3
from flybridge.ground.terrain import Terrain
from flybridge.host.blocks import Blocks
from flybridge.host.outline import Outline
from flybridge.host.question import Question
from flybridge.host.sights import Sighter, Sights
from flybridge.host.structures import Structures
from flybridge.jit.actions import Action
from flybridge.jit.records import Floats, Record
from flybridge.ksp.bodies import Body, stock_body
from flybridge.ksp.staging import StageFigures


class GameScene(IntEnum):
    """The game's own names and numbers."""

    MAINMENU = 2
    SPACECENTER = 5
    EDITOR = 6
    FLIGHT = 7
    TRACKSTATION = 8


class FieldSource(StrEnum):
    """How a host comes by a field of the blocks."""

    MEASURED = "measured"
    ESTIMATED = "estimated"  # from other readings, by the game's laws or the part's definition
    ABSENT = "absent"  # NaN, or else zero or false


@dataclass(frozen=True, slots=True)
class Delays:
    """Steps from a command to its first effect, for each family of actuators. 0 is this step."""

    gimbal: int = 0
    wheel: int = 0
    rcs: int = 1
    surface: int = 0
    throttle: int = 0  # the main one; an engine's own is as late as a gimbal


@dataclass(frozen=True, slots=True)
class PartInfo:
    name: str  # as a craft file spells it
    title: str
    flight_id: int
    persistent_id: int
    modules: tuple[str, ...]  # class names, in order


class HostVessel(ABC):
    """One vessel. After a load, look it up again by its persistentId."""

    persistent_id: int
    guid: str
    name: str
    loaded: bool  # its parts are in the scene
    packed: bool  # it is on rails: its state follows the orbit, and no command acts
    current_stage: int  # the one that was last activated
    stage_locked: bool
    topology_generation: int  # rises whenever `blocks` is replaced
    blocks: Blocks
    stage_table_ready: bool = True  # otherwise the table is empty

    @property
    @abstractmethod
    def part_infos(self) -> Sequence[PartInfo]:
        """In part order."""

    @property
    @abstractmethod
    def body_name(self) -> str:
        """The main body, whose centre is the origin of the world frame."""

    @property
    @abstractmethod
    def crew(self) -> Sequence[str]:
        """The names of the kerbals aboard."""

    @property
    @abstractmethod
    def has_command(self) -> bool:
        """Whether it has a pilot or a probe core, with charge or without."""

    def outline(self) -> Outline:
        """Its parts' shapes, in part order; good while `blocks` is the same."""
        return Outline(())

    @abstractmethod
    def worth(self) -> float:
        """[funds] of its parts, with what is left in their tanks."""

    @abstractmethod
    def target_motion_world(self) -> tuple[Vec3, Vec3] | None:
        """Position [m] and velocity [m/s] of its target, relative to the vessel."""

    @abstractmethod
    def maneuver_world(self) -> Vec3 | None:
        """What is left of the next manoeuvre's burn [m/s]."""

    def sighter(self, sights: Sights) -> Sighter:
        """What keeps `sights` at those two, from step to step."""
        return Sighter(self, sights)

    @abstractmethod
    def stage_table(self, pressure: float = 0.0) -> list[StageFigures]:
        """The stages still to burn, with the tanks and settings as they are, at `pressure` [Pa]."""

    @abstractmethod
    def aero_part_counts(self) -> tuple[int, int]:
        """How many parts with physics the air reaches, and how many of those are launch clamps."""

    @abstractmethod
    def aero_wrench(
        self, states: Floats, body_name: str | None = None, without_clamps: bool = False
    ) -> Floats:
        """Force and torque about the centre of mass, (n, 6), in supposed states (n, 14).

        A state is position, velocity, world_from_body, angular velocity and UT. Everything is in
        the world frame of the body named, by default the main body.
        """

    def answering(self, question: Question) -> Action | None:
        """A kernel that answers it, if the host has one; good while `blocks` and the body last."""
        return None


@dataclass(slots=True)
class Changes:
    """How a host tells the runtime that the hooks have to plan anew.

    It sets `pending` whenever any of these may have changed: which vessels there are and which is
    active; a vessel's `blocks`, `loaded`, `packed`, `current_stage` or main body; its own
    `actions`, `dt` or `warp_rate`; or `ut`, other than by `dt` in each step.
    """

    pending: bool = True


class StepActions(NamedTuple):
    """A host's methods of these names, as the runtime calls them."""

    open: Action
    measure: Action
    collect: Action
    actuate: Action
    advance: Action


class Host(ABC):
    """A step is `open`, `measure`, `collect`, `actuate` and `advance`.

    Clients are served between `measure` and `collect`.
    """

    ut: float  # [s] of the step that is open
    dt: float  # [s] game time that it covers
    warp_rate: float
    scene: GameScene
    paused: bool
    delays: Delays
    load_epoch: int  # rises at each restore or change of scene
    events: list[Event]  # the host appends; the runtime posts them and empties this one list
    changes: Changes | None = None  # one object for good; with None, any step may change anything
    structures: Structures | None = None  # None where the host cannot anchor or place vessels
    throttle_refusal: str | None = None  # why one engine's throttle cannot be commanded
    starts_open: bool = False  # its first step has been opened and measured, as a save's has
    remote: bool = False  # each question about the air or the ground is a round trip

    @abstractmethod
    def open(self) -> None:
        """Fix `dt` and the warp for this step, and carry out the acts that were asked for."""

    @abstractmethod
    def measure(self) -> None:
        """Fill each loaded vessel's state. Its forces and commands stay the last step's."""

    @abstractmethod
    def collect(self) -> bool | None:
        """Reset each loaded vessel's commands to the pilot's input.

        True for a lost tick instead: the last commands stand, and the chain does not run.
        """

    def sense(self) -> None:
        """`measure` and `collect`, where there is no client to serve between them."""
        self.measure()
        self.collect()

    @abstractmethod
    def actuate(self) -> None:
        """Turn the commands into force and torque."""

    @abstractmethod
    def advance(self) -> None:
        """Move the world on by `dt`."""

    def fill_in(self) -> None:  # noqa: B027
        """Before Python reads a state: work out the figures that `actions` had no need of."""

    def filling(self, every: int = 1) -> tuple[Action, ...]:
        """`fill_in` for a plan, to go before kernels that read a vessel which is not loaded."""
        return ()

    def actions(self) -> StepActions:
        """The same object for as long as they hold. A compiled host gives its kernels."""
        return self._method_actions

    @cached_property
    def _method_actions(self) -> StepActions:
        return StepActions(*(Action(getattr(self, name)) for name in StepActions._fields))

    def idle(self) -> None:  # noqa: B027
        """Called in place of a step while the game is paused. If the pause ends, a step is due."""

    def source(self, record: type[Record], field: str) -> FieldSource:
        """How the host comes by a field, such as `source(Wheel, "torque_body")`."""
        return FieldSource.MEASURED

    def add_funds(self, funds: float) -> None:  # noqa: B027
        """Pay them to the player, in a game that has funds."""

    def body(self, name: str) -> Body:
        """The figures of a planet or moon."""
        return stock_body(name)

    @property
    @abstractmethod
    def vessels(self) -> Sequence[HostVessel]:
        """All of them, loaded or not, oldest first."""

    @property
    @abstractmethod
    def active(self) -> HostVessel | None:
        """None outside the flight scene."""

    @abstractmethod
    def find(self, persistent_id: int) -> HostVessel | None: ...

    @abstractmethod
    def staging_ready(self, vessel: HostVessel) -> bool:
        """False while a staging is waiting, and for a moment after one."""

    def staging_wait(self, vessel: HostVessel) -> float:
        """[s] for which it is known not to be ready."""
        return 0.0

    @abstractmethod
    def stage(self, vessel: HostVessel) -> None:
        """Fire the vessel's next stage when the next step opens."""

    @abstractmethod
    def switch_to(self, vessel: HostVessel) -> None:
        """Make it the active vessel. From another scene, that loads the flight."""

    @abstractmethod
    def remove(self, vessel: HostVessel) -> None:
        """Take it out of the world."""

    @abstractmethod
    def terrain(self, body_name: str) -> Terrain:
        """The ground of a planet or moon."""

    def surface_altitude(self, body_name: str, up_fixed: Vec3) -> float:
        """[m] of the ground under that unit vector, or of the sea where it covers the ground."""
        return self.terrain(body_name).surface_altitude(up_fixed)

    @abstractmethod
    def carry_over(self, checkpoint: object, persistent_id: int) -> None:
        """Bring in a checkpoint's landed vessel, in place of whatever has its parts here."""

    @abstractmethod
    def checkpoint(self) -> object:
        """The whole world, for `restore`. It can be restored any number of times."""

    @abstractmethod
    def restore(self, checkpoint: object) -> None:
        """Go back to a checkpoint, in a new load epoch. Reads show it at once."""
