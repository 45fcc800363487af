"""Python's side of `walk`: asking hooks for their plans, and what else kernels cannot do."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from flybridge.host.port import Changes
from flybridge.jit.actions import Action
from flybridge.jit.binding import bound
from flybridge.jit.records import Ints, cells
from flybridge.runtime.hooks import AGAIN, ASLEEP, IDLE, Hook, Plan
from flybridge.runtime.ticking import OpenStep
from flybridge.runtime.walk import (
    ON_CHANGES,
    ON_CLIENTS,
    ROW_WIDTH,
    TURNS,
    HookRow,
    StepTable,
    WalkPlace,
    walk,
)

_HOOK, _ACTION, _STOP, _LAST_TICK, _RESULT = range(5)  # of a `WalkPlace`
_UNTIL, _LASTS, _CHECKS, _COUNT, _SEEN, _LEAP = range(6)  # of a `HookRow`
_EMPTY = (IDLE, ASLEEP, AGAIN)


class Stepper:
    """Goes through `hooks` in their order.

    `follow_clock` is called before any Python runs in a new step, and `fill_in` before any but an
    action that is `loaded_only`. `fail` is called with a hook that has raised. Anything in
    `unposted` outdates every plan, as `changes` does.
    """

    def __init__(
        self,
        now: OpenStep,
        changes: Changes,
        unposted: Sequence[object],
        follow_clock: Callable[[], None],
        fill_in: Callable[[], None],
        fail: Callable[[Hook, Exception], None],
    ) -> None:
        self._now, self._changes, self._unposted = now, changes, unposted
        self._follow_clock, self._fail = follow_clock, fail
        self._fill_in, self._filled = fill_in, True
        self._tick, self._followed_tick = cells(now), 0
        self._position, self._counts = WalkPlace.new(), np.zeros(2, np.int64)
        self._cursor, self._upsets = cells(self._position), self._counts.data
        self.arrange([])

    def arrange(self, hooks: list[Hook]) -> None:
        """Between two runs."""
        self._hooks = hooks
        # A hook may change a plan of its own and give it again, so only the empty plans are
        # known at sight. Its actions are copied, which keeps alive what their words point to.
        self._plans: list[Plan | None] = [None] * len(hooks)
        self._actions: list[tuple[Action, ...]] = [()] * len(hooks)
        self.readers: set[int] = set()  # the hooks with a kernel that `reads_all`
        self._rows = HookRow.rows(len(hooks))
        self._row_cells = [cells(self._rows[at : at + 1]) for at in range(len(hooks))]
        for hook, row in zip(hooks, self._row_cells, strict=True):
            hook.outdate = partial(row.__setitem__, _SEEN, -1)
        self._lay_out(np.zeros((len(hooks), 4, ROW_WIDTH), np.int64))

    def outdate(self, everything: bool = False) -> None:
        """Have the hooks plan anew at their next turns, and end a run with the step under way.

        Without `everything`, plans that do not heed clients stand.
        """
        self._upsets[ON_CLIENTS] += 1
        self._upsets[ON_CHANGES] += everything
        self._cursor[_LAST_TICK] = 0

    def leap(self, hook: int, to: int) -> None:
        """In each step in which that hook's one action gives true, pass over those before `to`."""
        self._row_cells[hook][_LEAP] = to

    def _skip_to(self, hook: int) -> None:
        self._cursor[_HOOK], self._cursor[_ACTION] = hook, -1

    def run(self, first: int, stop: int, last_tick: int = 0) -> None:
        """From the hook `first` up to `stop`, and round again until `last_tick` is open."""
        cursor, tick, changes, unposted = self._cursor, self._tick, self._changes, self._unposted
        hooks, plans = self._hooks, self._plans
        if changes.pending or unposted:
            self._take_note()
        cursor[_HOOK], cursor[_ACTION] = first, -1
        cursor[_STOP], cursor[_LAST_TICK] = stop, last_tick
        while True:
            try:
                walk_on = self._walk  # called as a method, it would be looked for in the class
                turn = walk_on()
                if tick[0] != self._followed_tick:
                    self._followed_tick, self._filled = tick[0], False
                    self._follow_clock()
                if not (self._filled or (turn > 0 and self._is_loaded_only(turn))):
                    self._filled = True
                    self._fill_in()
                if turn < 0:
                    return
                index = turn // TURNS
                if turn % TURNS:
                    self._take_action(index, turn % TURNS - 1)
                else:
                    hook = hooks[index]
                    call = hook.call if hook.rest is None else hook.call_if_awake
                    if (plan := call()) is not plans[index] or plan is None:
                        self._adopt(index, plan)
            except Exception as error:
                if cursor[_HOOK] == stop:
                    raise
                self._recover(cursor[_HOOK], cursor[_ACTION] - 1, error)
            if changes.pending or unposted:
                self._take_note()

    def _recover(self, index: int, number: int, error: Exception) -> None:
        """`number` is that of the hook's last action begun."""
        hook, row, passed = self._hooks[index], self._row_cells[index], None
        self._follow_clock()  # a kernel may have raised many steps after the last Python
        if hook.rescue is not None and number >= row[_CHECKS]:
            passed = hook.rescue(self._actions[index][number], error)
        if passed is None:
            self._fail(hook, error)
            self._skip_to(index + 1)
        else:
            self._cursor[_ACTION], row[_SEEN] = number + 1 + passed, -1

    def _take_note(self) -> None:
        if self._changes.pending:
            self._changes.pending = False
            for hook in self._hooks:
                hook.rest = None
        self.outdate(everything=True)

    def _is_loaded_only(self, turn: int) -> bool:
        index, number = divmod(turn, TURNS)
        return number > 0 and self._actions[index][number - 1].loaded_only

    def _take_action(self, index: int, number: int) -> None:
        action = self._actions[index][number]
        if action.words[0]:
            (result,) = struct.unpack_from(action.result_format, self._cursor, 8 * _RESULT)
        else:
            result = action.call()
        if result and action.then is not None and action.then(result):
            self._row_cells[index][_SEEN] = -1
        if result and (to := self._row_cells[index][_LEAP]):
            self._skip_to(to)

    def _adopt(self, index: int, plan: object) -> None:
        if not isinstance(plan, Plan):  # so nothing is known of what the hook does
            self.outdate()
            plan = AGAIN
        self._plans[index] = plan if plan in _EMPTY else None
        row, actions = self._row_cells[index], (*plan.unless, *plan.actions)
        row[_UNTIL] = plan.until
        if row[_LASTS] != (lasts := ON_CLIENTS if plan.heeds_clients else ON_CHANGES):
            row[_LASTS], row[_SEEN] = lasts, -1
        if actions != self._actions[index] or len(plan.unless) != row[_CHECKS]:
            self._actions[index] = actions
            if any(each.reads_all for each in actions) != (index in self.readers):
                self.readers ^= {index}
                self.outdate(everything=True)
            if (more := len(actions) - self._words.shape[1]) > 0:
                self._lay_out(np.pad(self._words, ((0, 0), (0, more), (0, 0))))
            for number, each in enumerate(actions):
                self._words[index, number] = *each.words, each.every, each.at, each.then is not None
            row[_CHECKS] = self._cursor[_ACTION] = len(plan.unless)
            row[_COUNT] = len(actions)

    def _lay_out(self, words: Ints) -> None:
        table = StepTable(
            cursor=self._position,
            now=self._now,
            upsets=self._counts,
            hooks=self._rows,
            actions=words,
        )
        self._words, self._walk = words, bound(walk, table)
