"""The compiled loop that goes through a step's hooks, step after step, until Python is needed.

It knows nothing of flight. Each hook has a row, which says when its plan has to be made anew, and
the plan's actions. `walk` calls the kernels among them by their addresses, so each is compiled once
and on its own. For anything else it returns, and the next call goes on from there.
"""

from __future__ import annotations

from flybridge.jit import kernel
from flybridge.jit.actions import WORD_COUNT, call_words
from flybridge.jit.records import Bundle, Ints, Record, Rows
from flybridge.runtime.ticking import OpenStep

ON_CHANGES, ON_CLIENTS = range(2)  # what a plan lasts until
DONE = -1
# Otherwise `walk` gives the hook's index, times this, plus what it needs of Python: its plan (0),
# or the function or `then` of its action number n (n + 1).
TURNS = 2**20
# An action's row has its words, and then these. It is `_FOLLOWED` if it has a `then`.
_EVERY, _AT, _FOLLOWED, ROW_WIDTH = range(WORD_COUNT, WORD_COUNT + 4)


class WalkPlace(Record):
    hook: int
    action: int  # the next one of that hook; -1 before its turn has begun
    stop: int  # the hook before which a pass ends
    last_tick: int  # another pass begins unless this step is open
    result: int  # of the kernel whose `then` is due


class HookRow(Record):
    until: int  # the tick from which its plan no longer holds
    lasts: int  # ON_CHANGES or ON_CLIENTS
    checks: int  # how many of its actions, the first, only check that the plan still holds
    count: int
    seen: int = -1  # that count of upsets when its plan was made
    leap: int  # if not 0, the hook at which the walk goes on when one of its actions gives true


class StepTable(Bundle):
    cursor: WalkPlace
    now: OpenStep
    upsets: Ints  # how often something has outdated each kind of plan
    hooks: Rows[HookRow]
    actions: Ints  # (hook, action, ROW_WIDTH)


@kernel
def walk(table: StepTable) -> int:
    cursor, now, actions = table.cursor, table.now, table.actions
    while True:
        if cursor.hook == cursor.stop:
            if now.tick >= cursor.last_tick:
                return DONE
            cursor.hook = 0
        index = cursor.hook
        hook, following = table.hooks[index], index + 1
        if cursor.action < 0:
            outdated = hook.until <= now.tick or hook.seen != table.upsets[hook.lasts]
            for number in range(hook.checks):
                check = actions[index, number]
                outdated |= check[0] == 0 or call_words(check) != 0
            cursor.action = hook.checks
            if outdated:
                hook.seen = table.upsets[hook.lasts]
                return index * TURNS
        while cursor.action < hook.count:
            action = actions[index, cursor.action]
            cursor.action += 1
            if action[_EVERY] == 1 or now.tick % action[_EVERY] == action[_AT]:
                cursor.result = 1 if action[0] == 0 else call_words(action)
                if cursor.result and (action[0] == 0 or action[_FOLLOWED]):
                    return index * TURNS + cursor.action
                if cursor.result and hook.leap:
                    following = hook.leap
        cursor.hook, cursor.action = following, -1
