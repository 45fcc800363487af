"""The world's part of a step: its kernels, and the Python that follows each when it has to.

A step opens with the chores, in their order. One kernel calls them by their addresses, so each is
compiled only when a world first has it. A chore's Python may replace the fleet, and the chores
with it, so the rest are then taken from those that the world has by that time.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from flybridge.host.port import StepActions
from flybridge.jit import kernel
from flybridge.jit.actions import WORD_COUNT, Action, call_words
from flybridge.jit.records import Bundle, Ints
from flybridge.sim.physics.contact.touching import press
from flybridge.sim.physics.fleet import Step, Upkeep
from flybridge.sim.physics.motion import advance
from flybridge.sim.physics.picking import (
    IN_ANOTHER_SPHERE,
    LOW_ON_RAILS,
    RANGE_CHANGES,
    UPKEEP_STEPS,
    pick,
)
from flybridge.sim.physics.sensing import collect, sense
from flybridge.sim.physics.sunlight import light_loaded
from flybridge.sim.physics.warping import Pacing, coast, free_pace_changes, pace_changes
from flybridge.sim.world.joining import docking_chore
from flybridge.sim.world.pushes import exhaust_chore
from flybridge.sim.world.ranges import apply_ranges, change_spheres, sweep_rails
from flybridge.sim.world.tasks import Tasks

if TYPE_CHECKING:
    from flybridge.sim.simulator import Simulator
    from flybridge.sim.world.world import World

LONG_STEP = 1.0  # [s] after one that is longer, every step has a round


class Chores(NamedTuple):
    """Those from `round` on are for what changes slowly, and are left out of most steps."""

    pace: Action | None
    exhaust: Action | None
    tasks: Action | None
    docking: Action | None
    round: Action | None
    light: Action | None


_ROUND = Chores._fields.index("round")
_NO_CHORE, _IN_PYTHON = -1, 0  # in place of an address


class Opening(Bundle):
    step: Step
    upkeep: Upkeep
    calls: Ints  # for each chore, the `words` of its action


@kernel
def do_chores(opening: Opening) -> bool:
    """From `upkeep.chore` on. Gives whether it has stopped at one, which needs Python."""
    upkeep = opening.upkeep
    first, upkeep.chore = upkeep.chore, 0
    upkeep.countdown -= first == 0
    for chore in range(first, len(opening.calls)):
        if chore == _ROUND:
            if upkeep.countdown >= 0 and opening.step.dt <= LONG_STEP:
                break
            upkeep.countdown = UPKEEP_STEPS - 1
        words = opening.calls[chore]
        if words[0] != _NO_CHORE and (words[0] == _IN_PYTHON or call_words(words)):
            upkeep.chore = chore
            return True
    return False


@kernel
def pass_time(opening: Opening, steps: int) -> bool:
    """All that a step does in a world with no vessels. It never needs Python."""
    opening.step.ut += steps * opening.step.dt
    return False


class Stepping:
    """It holds until the world outdates its actions."""

    def __init__(self, sim: Simulator) -> None:
        world = sim.world
        self.chores = _chores(sim)
        rows = [chore.words if chore else [_NO_CHORE] * WORD_COUNT for chore in self.chores]
        calls = np.array(rows, np.int64)
        self.opening = Opening(step=world.step, upkeep=world.upkeep, calls=calls)
        self.actions = _actions(sim, self.opening)

    def finish(self, index: int) -> None:
        """What `do_chores` has stopped for."""
        chore = self.chores[index]
        assert chore is not None
        if chore.words[0] == _IN_PYTHON:  # with the compiler switched off
            chore.take()
        elif chore.then is not None:
            chore.then(True)


def _chores(sim: Simulator) -> Chores:
    world, tasks = sim.world, Tasks(sim.world).action
    if (fleet := world.build_fleet()) is None:
        return Chores(_pace_chore(sim), None, tasks, None, None, None)
    active, heavens = world.active_index, world.system.heavens
    tests = RANGE_CHANGES | (0 if world.step.on_rails else IN_ANOTHER_SPHERE | LOW_ON_RAILS)
    has_panels = any(len(vessel.ship.panels) for vessel in world.vessels)
    return Chores(
        pace=_pace_chore(sim),
        exhaust=exhaust_chore(world, fleet),
        tasks=tasks,
        docking=docking_chore(world, fleet),
        round=Action(pick, fleet, heavens, tests, active, then=lambda _: _round(world)),
        light=Action(light_loaded, fleet, heavens) if has_panels else None,
    )


def _pace_chore(sim: Simulator) -> Action | None:
    if not sim.warp.engaged:
        return None
    pacing = Pacing(pace=sim.warp.pace, step=sim.world.step)
    if sim.active is None:
        return Action(free_pace_changes, pacing, then=sim.change_pace)
    return Action(pace_changes, pacing, sim.active.ship, then=sim.change_pace)


def _round(world: World) -> None:
    if not world.step.on_rails:
        change_spheres(world)
        sweep_rails(world)
    apply_ranges(world)


def _actions(sim: Simulator, opening: Opening) -> StepActions:
    world, opens = sim.world, Action(do_chores, opening, then=sim.upkeep)
    if (fleet := world.build_fleet()) is None:
        nothing, wait = (Action(pass_time, opening, steps) for steps in (0, 1))
        return StepActions(opens, nothing, nothing, nothing, wait)
    if world.step.on_rails:
        motion = Action(coast, fleet, world.active_index, then=partial(world.warp.carry, fleet))
    else:
        motion = Action(advance, fleet)
    touching = world.touching(fleet)
    touching.expected.crowded = world.crowded
    return StepActions(
        open=opens,
        measure=Action(sense, fleet, then=lambda _: world.announce_situations()),
        collect=Action(collect, fleet),
        actuate=Action(press, touching, then=partial(world.finish_pressing, fleet)),
        advance=motion,
    )
