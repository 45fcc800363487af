"""What clients have under way on parts. It belongs to them, not to the world that is saved."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from flybridge.core.geometry import ZERO, Vec3
from flybridge.rpc.caller import Caller
from flybridge.runtime.hooks import ASLEEP, Link, Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.space_center.parts.deploy_angles import override_angle
from flybridge.services.space_center.parts.overrides import HoldActions, hold_gimbal, hold_surface
from flybridge.services.space_center.parts.stage_tables import StageTables
from flybridge.sim.modules.attitude import RcsModule
from flybridge.sim.modules.engine import GimbalModule
from flybridge.sim.modules.surface import SurfaceModule
from flybridge.sim.simulator import Simulator

if TYPE_CHECKING:
    from flybridge.services.space_center.parts.force import Force
    from flybridge.services.space_center.parts.resource_transfer import ResourceTransfer

T = TypeVar("T")

OVERRIDE_FIRST = (
    "A part was given a command while its override was off. As in the game, the command is "
    "dropped. Switch the override on first."
)


class HeldParts(Generic[T]):
    """Parts that a client has taken over, by id, and the value last given for each.

    As in kRPC, a value goes with its hold, and one that is given without a hold is dropped.
    """

    def __init__(
        self, default: T, on_dropped: Callable[[], None], on_held: Callable[[], object] = bool
    ) -> None:
        self.clients: dict[int, Caller] = {}
        self._commands: dict[int, T] = {}
        self._default, self._on_dropped, self._on_held = default, on_dropped, on_held

    def holds(self, part_id: int) -> bool:
        return part_id in self.clients

    def hold(self, part_id: int, on: bool, caller: Caller) -> None:
        if on:
            self.clients[part_id] = caller
            caller.on_disconnect(_WorkRelease(self, caller))
            self._on_held()
        else:
            self.clients.pop(part_id, None)
            self._commands.pop(part_id, None)

    def command(self, part_id: int) -> T:
        return self._commands.get(part_id, self._default)

    def set_command(self, part_id: int, value: T) -> None:
        if self.holds(part_id):
            self._commands[part_id] = value
        else:
            self._on_dropped()

    def clear(self) -> None:
        self.clients.clear()
        self._commands.clear()


@dataclass(frozen=True)
class _WorkRelease:
    """Equal for one client, so that the server keeps only one."""

    holds: HeldParts[Any]
    caller: Caller

    def __call__(self) -> None:
        clients = self.holds.clients
        for part_id in [part_id for part_id in clients if clients[part_id] is self.caller]:
            self.holds.hold(part_id, False, self.caller)


class PartWork:
    def __init__(self, context: Context, sim: Simulator, tell: Callable[[str, str], None]) -> None:
        self._sim = sim
        # Before the chain's links, so that an armed attitude loop has the last word.
        self.wake = context.on(Phase.CONTROL, self._step, Link.AUTOPILOT - 1).wake
        dropped = partial(tell, "hint", OVERRIDE_FIRST)
        self.transfers: list[ResourceTransfer] = []
        self.forces: dict[Force, None] = {}
        self.gimbals: HeldParts[Vec3] = HeldParts(ZERO, dropped, self.wake)  # pitch, roll, yaw
        self.surfaces = HeldParts(0.0, dropped, self.wake)  # -1..1 of the deploy angle's range
        # Pitch, roll, yaw; right, forward, up.
        self.thrusters = HeldParts((ZERO, ZERO), dropped, self.wake)
        self._thrusters_held = False  # at any time, so a saved game may have an override in it
        self._driven: list[int] = []
        # The overrides of the last steps, by part: they reach a block as late as the stick does.
        self._under_way: deque[dict[int, tuple[Vec3, Vec3]]] = deque(maxlen=sim.delays.rcs + 1)
        self.highlights = HeldParts(None, dropped)
        self._overrides = HoldActions()
        self.stage_tables = StageTables()
        context.on(Phase.RESET, self._reset)

    def _step(self) -> Plan:
        sim, overrides = self._sim, self._overrides
        pumps = {transfer: transfer.pumping(sim) for transfer in self.transfers}
        self.transfers = [transfer for transfer, pump in pumps.items() if pump]
        pushes = [action for force in list(self.forces) for action in force.actions()]
        for part_id in self.gimbals.clients:
            if (part := sim.find_part(part_id)) and (gimbal := part.module(GimbalModule)):
                axes = self.gimbals.command(part_id)
                overrides.add(axes, hold_gimbal, part.vessel.ship, gimbal.index)
        for part_id in self.surfaces.clients:
            if (part := sim.find_part(part_id)) and (surface := part.module(SurfaceModule)):
                angle = override_angle(surface, self.surfaces.command(part_id))
                overrides.add((angle, 0.0, 0.0), hold_surface, part.vessel.ship, surface.index)
        actions = (*filter(None, pumps.values()), *pushes, *overrides.take())
        driving = self._driven or self.thrusters.clients or any(self._under_way)
        if driving and self._drive_thrusters():
            return Plan(actions, until=0)
        return Plan(actions) if actions or driving else ASLEEP

    def _drive_thrusters(self) -> bool:
        """This override lasts until it is taken off. Gives whether a change is under way."""
        held, under_way = self.thrusters, self._under_way
        under_way.append({part_id: held.command(part_id) for part_id in held.clients})
        due = under_way[0] if len(under_way) == under_way.maxlen else {}
        for part_id in (*self._driven, *due):
            if (part := self._sim.find_part(part_id)) and (rcs := part.module(RcsModule)):
                rcs.override = due.get(part_id)
        self._driven, self._thrusters_held = list(due), True
        return under_way.count(due) != under_way.maxlen

    def _reset(self) -> None:
        for transfer in self.transfers:
            transfer.cancel()
        self.transfers = []
        for force in list(self.forces):
            force.remove()
        for holds in (self.gimbals, self.surfaces, self.thrusters, self.highlights):
            holds.clear()
        self._under_way.clear()
        if self._thrusters_held:
            vessels = self._sim.vessels
            self._driven = [rcs.part.id for each in vessels for rcs in each.modules(RcsModule)]
