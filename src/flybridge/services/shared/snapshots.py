"""A table of text for which steps only copy memory. Its lines are made when they are read."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record

B = TypeVar("B", bound=Bundle)


class SnapshotCount(Record):
    due: bool = True  # whoever writes the source clears it for a step that has no line
    taken: int
    room: int


class Copies(Bundle):
    count: SnapshotCount
    source: NDArray[np.uint8]
    table: NDArray[np.uint8]  # a row for each snapshot


@kernel
def take_snapshot(copies: Copies, is_last: bool) -> bool:
    """Of one record or array. Gives whether that has filled the table."""
    count, source = copies.count, copies.source
    if not count.due or count.taken == count.room:
        return False
    for index in range(len(source)):
        copies.table[count.taken, index] = source[index]
    count.taken += is_last
    return count.taken == count.room


class Snapshots(Generic[B]):
    """`actions` take one of `source` in each step, and call `on_full` once `count` has no room."""

    def __init__(
        self,
        source: B,
        line: Callable[[B], str],
        count: SnapshotCount,
        on_full: Callable[[object], object],
    ) -> None:
        self.source, self._line, self._count, self._read = source, line, count, 0
        self._copies = [
            Copies(count=count, source=each, table=np.zeros((count.room, len(each)), np.uint8))
            for each in _memories(source)
        ]
        *first, last = self._copies
        self.actions = (
            *(Action(take_snapshot, each, False) for each in first),
            Action(take_snapshot, last, True, then=on_full),
        )

    def new_lines(self) -> Iterator[str]:
        """Those that have not been given yet."""
        twin = copy.deepcopy(self.source)
        memories = list(_memories(twin))
        while self._read < self._count.taken:
            for memory, copies in zip(memories, self._copies, strict=True):
                memory[:] = copies.table[self._read]
            self._read += 1
            yield self._line(twin)


def _memories(member: Any) -> Iterator[NDArray[np.uint8]]:
    if isinstance(member, Bundle):
        for each in member.__getstate__().values():
            yield from _memories(each)
    else:
        array = member if isinstance(member, np.ndarray) else member.base
        yield array.reshape(-1).view(np.uint8)
