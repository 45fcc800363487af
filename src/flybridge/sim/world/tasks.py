"""What goes on from step to step: motions, watches, and what is put off until a step opens.

Each task takes its turn in the order of `World.tasks`. While all have kernels, one loop calls those
by their addresses. Python takes over at the first that asks for it, and sees to the rest.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from flybridge.jit import kernel
from flybridge.jit.actions import WORD_COUNT, Action, call_words
from flybridge.jit.records import Bundle, Ints, Record
from flybridge.sim.physics.fleet import Fleet, Upkeep

if TYPE_CHECKING:
    from flybridge.sim.world.world import World

_SPARE_ROOM = 32  # tasks that may start before the world's actions have to be made anew


class WorldTask:
    def action(self, fleet: Fleet) -> Action | None:
        """Its kernel for each step, which gives true when `run` is needed. None if it always is.

        It is asked again after any step in which Python has taken the tasks.
        """
        return None

    def run(self, dt: float) -> bool:
        """Follows the kernel, also in some steps that do not need it. False ends the task."""
        return False

    def is_gone(self) -> bool:
        return False


class TaskPlace(Record):
    count: int
    taken: int  # how many kernels have been called in this step


class TaskTable(Bundle):
    upkeep: Upkeep
    place: TaskPlace
    calls: Ints  # for each task, the `words` of its action


@kernel
def take_tasks(table: TaskTable) -> bool:
    """Gives whether Python has to go on."""
    table.place.taken = 0
    for task in range(0 if table.upkeep.busy else table.place.count):
        table.place.taken = task + 1
        if call_words(table.calls[task]):
            return True
    return table.upkeep.busy


class Tasks:
    """It holds until the world outdates its actions."""

    def __init__(self, world: World) -> None:
        calls = np.zeros((len(world.tasks) + _SPARE_ROOM, WORD_COUNT), np.int64)
        self._table = TaskTable(upkeep=world.upkeep, place=TaskPlace.new(), calls=calls)
        self._world, world.upkeep.busy = world, bool(world.tasks)
        self._listed: list[Action] = []  # which keeps alive what their words point to
        self.action = Action(take_tasks, self._table, then=self._finish)

    def _finish(self, _: object) -> None:
        world, taken = self._world, self._table.place.taken
        for number, task in list(enumerate(world.tasks, 1))[max(taken - 1, 0) :]:
            # Taken out first, so that one which starts itself again is kept.
            del world.tasks[task]
            if task.is_gone():
                continue
            if number > taken and (action := self._action_of(task)):
                action.call()
            if task.run(world.step.dt):
                world.start(task)
        world.upkeep.busy = not self._list()

    def _action_of(self, task: WorldTask) -> Action | None:
        fleet = self._world.build_fleet()
        return None if fleet is None or task.is_gone() else task.action(fleet)

    def _list(self) -> bool:
        """Gives whether all have kernels."""
        calls, self._listed = self._table.calls, []
        if len(self._world.tasks) > len(calls):
            self._world.outdate_actions()
            return False
        for row, task in zip(calls, self._world.tasks, strict=False):
            if (action := self._action_of(task)) is None or not action.words[0]:
                return False
            row[:] = action.words
            self._listed.append(action)
        self._table.place.count = len(self._listed)
        return True
