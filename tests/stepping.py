"""Which steps come back to Python, and whether a flight depends on how it is stepped."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from flybridge.runtime.stepper import Stepper

WORLD = ""  # in place of a plugin's name, for the turns of the host and the clock


@contextmanager
def ticks_in_python(rig, plugin):
    """Gathers the ticks at which that plugin makes a plan, or one of its actions needs Python."""
    ticks = set()

    def note(hook):
        if hook.plugin == plugin:
            ticks.add(rig.runtime.clock.tick)

    def take_action(stepper, index, number):
        note(stepper._hooks[index])
        take(stepper, index, number)

    take = Stepper._take_action
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stepper, "_take_action", take_action)
        for hook in rig.runtime._stepper._hooks:
            noted = partial(lambda hook, call: note(hook) or call(), hook, hook.call)
            noted.__self__ = getattr(hook.call, "__self__", None)  # tests find a service by it
            patch.setattr(hook, "call", noted)
        yield ticks


def steps_in_python(rig, count, plugin=WORLD):
    """Takes that many steps, and gives how many of them have such a tick."""
    with ticks_in_python(rig, plugin) as ticks:
        rig.step(count)
    return len(ticks)


def same_however_stepped(new_rig, flight):
    """`flight(rig, step)` gives numbers: in long runs, step by step, and with no plan kept."""

    def flown(stride, keeps_plans=True):
        def step(count):
            for done in range(0, count, stride):
                if not keeps_plans:
                    rig.runtime.replan()
                rig.step(min(stride, count - done))

        with new_rig() as rig:
            return np.array(flight(rig, step)).tobytes()

    return flown(1000) == flown(1) == flown(1, keeps_plans=False)
