"""Which steps come back to Python, and whether a flight depends on how it is stepped."""

from contextlib import contextmanager

import numpy as np
import pytest

from flybridge.runtime.stepper import Stepper


@contextmanager
def ticks_in_python(rig, plugin):
    """Gathers the ticks at which that plugin makes a plan, or one of its actions needs Python."""
    ticks = set()

    def noting(method):
        def noted(stepper, index, detail):
            if stepper._hooks[index].plugin == plugin:
                ticks.add(rig.runtime.clock.tick)
            method(stepper, index, detail)

        return noted

    with pytest.MonkeyPatch.context() as patch:
        for name in ("_take_action", "_adopt"):
            patch.setattr(Stepper, name, noting(getattr(Stepper, name)))
        yield ticks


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
