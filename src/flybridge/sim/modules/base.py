"""What every module can be asked. A module that does nothing in flight is just this.

In a file, a setting that the game saves goes under the game's key, where the module reads it as it
is made. The rest, such as a motion under way, goes in the module's own node and is put back after.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from flybridge.core.geometry import ZERO, Vec3
from flybridge.host.effectors import Effector, Surface
from flybridge.ksp.files.config_node import ConfigNode
from flybridge.ksp.files.save_format import OWN
from flybridge.ksp.files.save_writer import node_of
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import ModuleKind
from flybridge.ksp.parts.modules import Module
from flybridge.sim.modules.actions import Actions
from flybridge.sim.physics.rigging import RowMount
from flybridge.sim.saves.fields import Field, apply, lines_of
from flybridge.sim.vessel.shapes import blend
from flybridge.sim.vessel.solids import Solid
from flybridge.sim.vessel.tables import R, RowSlot
from flybridge.sim.world.tasks import WorldTask

if TYPE_CHECKING:
    from flybridge.sim.vessel.layout import VesselLayout
    from flybridge.sim.vessel.part import SimPart

E = TypeVar("E", bound=Effector)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Cut:
    """A joint to let go, and the push that parts its two sides."""

    owner: SimPart
    other: SimPart
    impulse_part: Vec3 = ZERO  # [N s] on `other`, in the owner's axes; the owner gets the opposite


class Watched(Generic[T]):
    """A setting that calls `effect` with its module whenever it is written."""

    def __init__(self, effect: Callable[[SimModule], None]) -> None:
        self._effect = effect

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}"

    def __get__(self, module: SimModule, owner: type) -> T:
        value: T = getattr(module, self._name)
        return value

    def __set__(self, module: SimModule, value: T) -> None:
        setattr(module, self._name, value)
        self._effect(module)


class InRow(Generic[T]):
    """An attribute that kernels use too: the field of that name in its module's `row`."""

    def __init__(self, effect: Callable[[Any], None] | None = None) -> None:
        self._effect = effect

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, module: Any, owner: type) -> T:
        value: T = getattr(module.row, self._name)
        return value

    def __set__(self, module: Any, value: T) -> None:
        setattr(module.row, self._name, value)
        if self._effect is not None:
            self._effect(module)


class SimModule(WorldTask):
    """Each setting of its kind is an attribute. Behind a property or `Watched` that is `_name`."""

    kinds: ClassVar[tuple[ModuleKind, ...]] = ()  # those that the class flies
    actions: ClassVar[Actions] = {}  # by the game's ids
    saved_state: ClassVar[tuple[Field, ...]] = ()  # what has a memory and is no setting
    decides_stages: ClassVar[bool] = False  # whether the stage table reads its settings
    _mounted: RowSlot[Any] | None = None

    def __init__(self, part: SimPart, spec: Module) -> None:
        self.part, self.spec, self.name = part, spec, spec.name
        self.slots: dict[str, RowSlot[Any]] = {}  # its rows, by the name of their table
        for name, setting in spec.kind.settings.items():
            holder = self._holder(name)
            guarded = holder is self and inspect.getattr_static(type(self), name, None)
            setattr(holder, f"_{name}" if guarded else name, setting.read(spec))

    @classmethod
    def keeps(cls, setting: str) -> bool:
        """Whether the class has a place for a setting of that name."""
        return any(setting in vars(c) or setting in inspect.get_annotations(c) for c in cls.__mro__)

    @property
    def staged(self) -> bool:
        """Whether its part's stage fires it."""
        return self.spec.staged

    def act(self, action: str, on: bool = True) -> bool:
        """Do one of the game's actions, as a group switched `on` or off does. False if unknown."""
        if action in self.actions:
            self.actions[action](self, on)
        return action in self.actions

    def fire(self) -> list[Cut]:
        """Do what staging asks. The joints are cut afterwards, all at once."""
        return []

    def is_gone(self) -> bool:
        return self.part.id not in self.part.vessel.world.parts

    def link(self, layout: VesselLayout) -> None:
        """Write into its rows the indices of other rows, of its curves and of its propellants."""

    def link_mounts(self) -> None:
        if self._mounted is not None:
            for row, mount in enumerate(self.slots["mounts"].rows, self._mounted.start):
                mount.part, mount.row = self.part.index, row

    def place(self) -> None:
        """Write into its rows what follows from the part's shielding, or from its own state."""

    def saved(self) -> dict[str, Any]:
        """Its settings as they are now, by the game's keys and in its units."""
        lines: dict[str, Any] = {}
        for name, setting in self.spec.kind.settings.items():
            lines |= setting.lines(getattr(self._holder(name), name))
        return lines

    def saved_nodes(self) -> list[ConfigNode]:
        """State that does not fit a line of `saved_state`."""
        return []

    def saved_spec(self) -> Module:
        """Its description, as if it had been read from a file with the state that it has now."""
        moving = self in self.part.vessel.world.tasks or None
        own = node_of(
            OWN, {**lines_of(self, self.saved_state), "moving": moving}, *self.saved_nodes()
        )
        nodes = [node for node in self.spec.nodes if node.name != OWN]
        # A partner is known by the joint. The game's own line for it may name one that has left.
        values = {key: value for key, value in self.spec.values.items() if key != "dockUId"}
        return replace(
            self.spec,
            values=values | {value.key: value for value in node_of("", self.saved()).values()},
            nodes=(*nodes, own) if own.entries or own.nodes else tuple(nodes),
        )

    def restore(self, own: ConfigNode, part_ids: Mapping[int, int]) -> None:
        """Put back its own node. `part_ids` gives each part's id in the world by its flight id."""
        # A module that a mod has added to the part since then starts as it is defined.
        if own.entries:
            apply(self, self.saved_state, own)
        if own.flag("moving", False):
            self._start()

    def charge_rate(self) -> float:
        """[units/s] that it makes steadily; negative if it draws."""
        return 0.0

    def blending(self) -> tuple[DragCube, DragCube, float] | None:
        """The two cubes between which it moves its part, and the share of the way."""
        return None

    def drag_cube(self) -> DragCube | None:
        """The part's cube, if this module decides it."""
        return blend(*blending) if (blending := self.blending()) else None

    def lid(self) -> tuple[Vec3, float] | None:
        """A direction of the part, and the area [m²] that is covered there without a node."""
        return None

    def outline(self) -> Solid | None:
        """The box around the part, if this module makes it larger than its solid."""
        return None

    def trimmed(self, corners_body: list[Vec3]) -> list[Vec3]:
        """The corners of that box, moved in where the part is known not to reach."""
        return corners_body

    def obstacle(self) -> Solid | None:
        """The shape that collides, if this module makes it differ from the part's solid."""
        return None

    def allows_body_lift(self) -> bool:
        return True

    def lifting_row(self) -> Surface | None:
        return None

    def _start(self) -> None:
        """Be a task of the world, until `run` gives False."""
        self.part.vessel.world.start(self)

    def _slot(self, table: str, record: type[R], count: int = 1, /, **values: Any) -> RowSlot[R]:
        """Its rows in the table of that name in `Ship`, `Blocks` or `PartRigging`."""
        self.slots[table] = slot = RowSlot(record, count, **values)
        return slot

    def _mount(self, table: int, rows: RowSlot[Any], **figures: Any) -> None:
        """Have those rows follow the part's pose. Each figure is for all, or lists one for each."""
        self._mounted = rows
        self._slot("mounts", RowMount, rows.count, table=table, **(figures if rows.count else {}))

    def _holder(self, setting: str) -> object:
        return self


class RowModule(SimModule, Generic[E]):
    """A module with an effector's row, which holds those settings that it has a field for."""

    table: ClassVar[str]
    record: type[E]

    def __init__(self, part: SimPart, spec: Module, **figures: Any) -> None:
        self._row = RowSlot(self.record, **figures)
        super().__init__(part, spec)
        self.slots[self.table] = self._row

    @classmethod
    def keeps(cls, setting: str) -> bool:
        return setting in cls.record.declared or super().keeps(setting)

    @property
    def row(self) -> E:
        return self._row.row

    @property
    def index(self) -> int:
        """The index of the module's row in its table."""
        return self._row.start

    def link(self, layout: VesselLayout) -> None:
        label(self.row, self)

    def _holder(self, setting: str) -> object:
        return self.row if setting in self.record.declared else self


def label(row: Effector, module: SimModule) -> None:
    """Say which part the row belongs to, and its rank among that part's modules of its kind."""
    part = module.part
    row.part, row.flight_id, row.part_persistent_id = part.index, part.flight_id, part.persistent_id
    row.ordinal = [m for m in part.modules if m.spec.kind is module.spec.kind].index(module)


def take_stock(module: SimModule) -> None:
    module.part.vessel.take_stock()
