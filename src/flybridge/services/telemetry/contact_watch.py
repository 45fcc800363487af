"""Which vessels' ground contact is watched, and the events that its edges give."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from flybridge.core.events import Event
from flybridge.host.blocks import Blocks
from flybridge.host.effectors import WheelType
from flybridge.host.port import HostVessel
from flybridge.host.state import Situation
from flybridge.jit.actions import Action
from flybridge.runtime.hooks import Phase, Plan
from flybridge.runtime.plugin import Context
from flybridge.runtime.ticking import Moment
from flybridge.services.telemetry.latches import Flags, Latches, latch
from flybridge.wire.telemetry_contact import ContactHeader, WheelContactRow

MAX_WATCHED = 8
WATCH_TICKS = 3000  # after the last call that named a vessel, or its last step as the active one


@dataclass(slots=True)
class _WatchedVessel:
    latches: Latches
    wanted_tick: int
    action: Action | None = None  # for those latches


class ContactWatch:
    def __init__(self, context: Context) -> None:
        self._host, self._clock, self._events = context.host, context.clock, context.events
        self._watches: dict[int, _WatchedVessel] = {}
        self._moment = context.runtime.moment
        self._active: _WatchedVessel | None = None  # as of the last plan
        self._hook = context.on(Phase.OBSERVE, self._plan)
        context.on(Phase.RESET, self._reset)

    def _plan(self) -> Plan:
        active, tick, watches = self._host.active, self._clock.tick, self._watches
        self._let_go_of_active()
        plan = Plan(heeds_clients=False)
        if active is not None and active.loaded:
            self._active = watches.get(active.persistent_id) or self._start(active)
            self._active.wanted_tick = tick
            plan.actions = self._actions(active, self._active)
            if len(watches) == 1:
                return plan
        for persistent_id, watch in list(watches.items()):
            vessel = self._host.find(persistent_id)
            if vessel is None or not vessel.loaded or tick - watch.wanted_tick > WATCH_TICKS:
                del watches[persistent_id]
            elif vessel is not active:
                plan.actions += self._actions(vessel, watch)
                plan.until = min(plan.until, watch.wanted_tick + WATCH_TICKS + 1)
        return plan

    def _reset(self) -> None:
        self._watches.clear()

    def latches(self, vessel: HostVessel) -> Latches:
        """The latches of a loaded vessel, which is watched from now on."""
        watch = self._watches.get(vessel.persistent_id) or self._start(vessel)
        watch.wanted_tick = self._clock.tick
        if watch is not self._active:
            self._hook.wake()
        return _refitted(watch, vessel.blocks)

    def _let_go_of_active(self) -> None:
        """It has been wanted in every step so far."""
        if (watch := self._active) is not None:
            watch.wanted_tick, self._active = max(watch.wanted_tick, self._clock.tick - 1), None

    def _start(self, vessel: HostVessel) -> _WatchedVessel:
        watches, active = self._watches, self._host.active
        if len(watches) >= MAX_WATCHED:
            self._let_go_of_active()
            others = [key for key in watches if active is None or key != active.persistent_id]
            del watches[min(others, key=lambda key: watches[key].wanted_tick)]
        latches = _latches(self._moment, vessel.blocks, Flags.new(), ContactHeader.new())
        watches[vessel.persistent_id] = _WatchedVessel(latches, self._clock.tick)
        return watches[vessel.persistent_id]

    def _actions(self, vessel: HostVessel, watch: _WatchedVessel) -> tuple[Action, ...]:
        latches = _refitted(watch, vessel.blocks)
        if watch.action is None:
            watch.action = Action(latch, latches, then=lambda _: self._post(vessel, latches))
        return () if vessel.packed else (watch.action,)

    def _post(self, vessel: HostVessel, latches: Latches) -> None:
        speed = latches.blocks.state.vertical_speed
        for kind, part, detail in _edges(latches, self._clock.tick):
            self._events.post(
                Event(f"contact.{kind}", detail, vessel.persistent_id, part_pid=part, value=speed)
            )


def _latches(moment: Moment, blocks: Blocks, flags: Flags, vessel: ContactHeader) -> Latches:
    wheels = WheelContactRow.rows(len(blocks.legs))
    wheels["grounded"][:] = np.nan
    return Latches(moment=moment, blocks=blocks, flags=flags, vessel=vessel, wheels=wheels)


def _refitted(watch: _WatchedVessel, blocks: Blocks) -> Latches:
    """The latches for these blocks. A wheel that outlives a change of topology keeps its own."""
    old = watch.latches
    if old.blocks is not blocks:
        watch.action = None
        watch.latches = new = _latches(old.moment, blocks, old.flags, old.vessel)
        before = {(leg.flight_id, leg.ordinal): row for row, leg in enumerate(old.blocks.legs)}
        for row, leg in enumerate(blocks.legs):
            if (key := (leg.flight_id, leg.ordinal)) in before:
                np.asarray(new.wheels)[row] = old.wheels[before[key]]
    return watch.latches


def _edges(latches: Latches, tick: int) -> Iterator[tuple[str, int, str]]:
    """The kind, part and detail of each edge that came in this tick, in the order of posting."""
    seen, blocks = latches.vessel, latches.blocks
    if seen.first_contact_tick == tick:
        detail = f"source={seen.first_contact_source:.0f} episode={seen.episodes:.0f}"
        yield "first", int(seen.first_contact_part_pid), detail
    for leg, wheel in zip(blocks.legs, latches.wheels, strict=True):
        if wheel.first_grounded_tick == tick:
            noun = "leg" if leg.wheel_type == WheelType.LEG else "wheel"
            yield "leg", leg.part_persistent_id, f"ordinal={leg.ordinal} {noun}"
    for kind, latched, detail in (
        ("all_legs", seen.all_legs_tick, ""),
        ("landed", seen.landed_tick, ""),
        ("situation_landed", seen.situation_landed_tick, Situation(blocks.state.situation).name),
        ("collision", seen.collision_tick, ""),
        ("lost", seen.lost_tick, ""),
    ):
        if latched == tick:
            yield kind, 0, detail
