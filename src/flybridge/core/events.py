"""The ordered record of what happened. kRPC's own events are latches, which merge and lose."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from flybridge.core.clock import Clock

V1_CAPACITY = 512
V2_CAPACITY = 1024


@dataclass(frozen=True, slots=True)
class Event:
    kind: str  # such as "stage.activate"
    detail: str = ""
    vessel_pid: int = 0  # persistentIds; 0 for none
    vessel_guid: str = ""
    other_pid: int = 0
    part_pid: int = 0
    value: float = math.nan  # SI
    v1: bool = False  # also goes to the first, shorter log, and fires its signals


@dataclass(frozen=True, slots=True)
class Entry:
    """An event as a ring holds it."""

    seq: int  # from 1, in its own ring
    tick: int
    ut: float  # [s]
    wall: float  # [s]
    event: Event


class EventRing:
    """The last `capacity` events. Reading consumes nothing."""

    def __init__(self, clock: Clock, capacity: int) -> None:
        self.capacity = capacity
        self.last_seq = 0
        self._clock = clock
        self._entries: deque[Entry] = deque(maxlen=capacity)

    @property
    def first_seq(self) -> int:
        return self.last_seq - len(self._entries) + 1

    def append(self, event: Event) -> Entry:
        self.last_seq += 1
        clock = self._clock
        entry = Entry(self.last_seq, clock.tick, clock.ut, clock.wall(), event)
        self._entries.append(entry)
        return entry

    def after(self, seq: int) -> list[Entry]:
        skipped = min(max(0, seq - self.first_seq + 1), len(self._entries))
        return list(islice(self._entries, skipped, None))

    def lost(self, seq: int) -> int:
        """How many events after `seq` are no longer held."""
        return max(0, self.first_seq - seq - 1)


class EventLog:
    """Both rings, and whoever wants each event as it is posted."""

    def __init__(self, clock: Clock) -> None:
        self.v1 = EventRing(clock, V1_CAPACITY)
        self.v2 = EventRing(clock, V2_CAPACITY)
        self.listeners: list[Callable[[Entry], None]] = []

    def post(self, event: Event) -> None:
        if event.v1:
            self.v1.append(event)
        entry = self.v2.append(event)
        for listener in tuple(self.listeners):
            listener(entry)
