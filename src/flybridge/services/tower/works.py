"""What the two services keep going from step to step."""

from __future__ import annotations

from flybridge.core.clock import NEVER
from flybridge.core.errors import Code, InvalidOperationError
from flybridge.core.events import Entry
from flybridge.host.port import Host, HostVessel
from flybridge.host.structures import Structures
from flybridge.runtime.hooks import Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.services.tower.bubble import Bubble
from flybridge.services.tower.facts import is_tower, stands
from flybridge.services.tower.ground import GroundJoints
from flybridge.services.tower.hold import Hold
from flybridge.services.tower.lock import LockWatcher

UNSUPPORTED = "this host cannot anchor, hold or place a vessel, so only the simulator has towers"
ROLL_CALL_KINDS = frozenset({"vessel.create", "vessel.destroy", "vessel.part_count"})


class Works:
    """All but the anchors ends with the scene."""

    def __init__(self, context: Context, structures: Structures) -> None:
        self.context, self.host, self.structures = context, context.host, structures
        self.hold: Hold | None = None
        self.watchers: dict[int, LockWatcher] = {}  # by flightID
        self.bubbles: dict[int, Bubble] = {}  # these two by persistentId
        self.grounds: dict[int, GroundJoints] = {}
        self._towers: list[HostVessel] = []
        self._stale = True
        self.hook = context.on(Phase.UPKEEP, self._upkeep)
        context.on(Phase.RESET, self._reset)
        context.on(Phase.CLOSE, self._reset)
        context.listen(self._hear)
        self._anchor_towers()  # a run's first calls come before its first upkeep

    def towers(self) -> list[HostVessel]:
        return [vessel for vessel in self.host.vessels if is_tower(vessel)]

    def is_anchored(self, vessel: HostVessel) -> bool:
        return is_tower(vessel) and stands(vessel) and self.structures.anchored(vessel)

    def release(self) -> None:
        if self.hold is not None:
            self.hold.end()
            self.hold = None

    def _upkeep(self) -> Plan:
        if (check := self.hold and self.hold.keep()) is None:
            self.release()
        self._anchor_towers()
        watching = tuple(filter(None, [watcher.plan() for watcher in self.watchers.values()]))
        settling = [bubble.step() for bubble in self.bubbles.values()]
        for ground in self.grounds.values():
            ground.step()
        until, unless = 0 if any(settling) else NEVER, (check,) if check else ()
        return Plan(watching, until, unless, heeds_clients=False)

    def _anchor_towers(self) -> None:
        if self._stale:
            self._call_roll()
        for tower in self._towers:
            if not self.structures.anchored(tower) and stands(tower):
                self.structures.anchor(tower, True)

    def _call_roll(self) -> None:
        """Find the towers, and let go of what has stopped being one by losing its base."""
        former, self._towers, self._stale = self._towers, self.towers(), False
        for vessel in (vessel for vessel in former if vessel not in self._towers):
            self.grounds.pop(vessel.persistent_id, None)
            self.bubbles.pop(vessel.persistent_id, None)
            if self.host.find(vessel.persistent_id) is vessel:
                self.structures.set_ranges(vessel, None)
                self.structures.anchor(vessel, False)

    def _hear(self, entry: Entry) -> None:
        event = entry.event
        if event.kind in ROLL_CALL_KINDS:
            self._stale = True
        elif event.kind == "vessel.load" and (vessel := self.host.find(event.vessel_pid)):
            self.structures.set_exhaust(vessel, None)

    def _reset(self) -> None:
        # A save may have been made during a hold or a bubble, so the host is cleared as well.
        self.hold, self._towers, self._stale = None, [], True
        self.watchers, self.bubbles, self.grounds = {}, {}, {}
        self.structures.reset()


class WorksMembers:
    """On a host without structures, whatever needs the works is refused."""

    def __init__(self, works: Works | None) -> None:
        self._works_if_any = works

    @property
    def _works(self) -> Works:
        if self._works_if_any is None:
            raise InvalidOperationError(UNSUPPORTED, Code.UNSUPPORTED_MODE)
        self._works_if_any.hook.wake()  # the caller may give it work
        return self._works_if_any

    @property
    def _host(self) -> Host:
        return self._works.host

    @property
    def _structures(self) -> Structures:
        return self._works.structures
