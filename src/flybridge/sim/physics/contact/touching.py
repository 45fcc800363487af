"""The whole `actuate` phase in one call: the forces, and then the contacts that they call for.

The kernels are called by their addresses, so each is compiled once, and only when a flight first
comes near what it deals with.
"""

from __future__ import annotations

import numpy as np

from flybridge.jit import compiled, compiled_as, kernel
from flybridge.jit.actions import WORD_COUNT, Action, call_words
from flybridge.jit.records import Bundle, Ints, Record
from flybridge.sim.physics.actuation import NEAR_GROUND, NEAR_VESSEL, NEAR_WATER, actuate
from flybridge.sim.physics.contact.ground import touch_ground
from flybridge.sim.physics.contact.pairs import touch_vessels
from flybridge.sim.physics.contact.solver import solve
from flybridge.sim.physics.contact.water import float_vessels
from flybridge.sim.physics.fleet import Fleet

# What is left to Python. These bits follow those of `actuate`.
UNTOUCHED = 32  # all of the contacts, and the other bits are those that `actuate` gave
SPLASHED, BROKEN = 64, 128  # a part breaks on the sea, or on something hard
OVERFULL = 256  # the list of contacts may have lost some, and has not been solved

_KERNELS = actuate, float_vessels, touch_vessels, touch_ground, solve
_ACTUATE, _FLOAT, _VESSELS, _GROUND, _SOLVE = range(5)
_NEEDED = {
    NEAR_GROUND: (_GROUND, _SOLVE),
    NEAR_WATER: (_FLOAT,),
    NEAR_VESSEL: (_VESSELS, _GROUND, _SOLVE),
}


class Expected(Record):
    near: int  # the bits of `actuate` whose kernels are at hand
    crowded: bool  # as the world has it


class Touching(Bundle):
    fleet: Fleet
    expected: Expected
    calls: Ints  # for each kernel, the `words` of its action


def new_touching(fleet: Fleet) -> Touching:
    """Like its fleet, it is never copied or pickled."""
    calls = np.zeros((len(_KERNELS), WORD_COUNT), np.int64)
    calls[_ACTUATE] = Action(actuate, fleet).words
    return Touching(fleet=fleet, expected=Expected.new(), calls=calls)


def expect(touching: Touching, near: int) -> None:
    """Load the kernels for those bits of `actuate`."""
    for bit, kernels in _NEEDED.items():
        if near & bit & ~touching.expected.near:
            for which in kernels:
                touching.calls[which] = Action(_KERNELS[which], touching.fleet).words
            touching.expected.near |= bit


def _call(touching: Touching, which: int) -> int:
    return int(_KERNELS[which](touching.fleet) or 0)


def _compiled_call(touching: Touching, which: int) -> int:
    return call_words(touching.calls[which])  # type: ignore[no-any-return]


compiled_as(_call, _compiled_call)


@kernel
def press(touching: Touching) -> int:
    """Gives the bits of what is left to Python."""
    near, expected = _call(touching, _ACTUATE), touching.expected
    if near & ~expected.near or expected.crowded != (near & NEAR_VESSEL != 0):
        return near | UNTOUCHED
    return _touch(touching, near) if near else 0


@kernel
def touch(touching: Touching, near: int) -> int:
    """The second half of `press`, once Python has seen to the rest."""
    return _touch(touching, near)


@compiled
def _touch(touching: Touching, near: int) -> int:
    fleet = touching.fleet
    left = SPLASHED if near & NEAR_WATER and _call(touching, _FLOAT) else 0
    if near & NEAR_VESSEL:
        _call(touching, _VESSELS)
    _call(touching, _GROUND)
    if near & NEAR_VESSEL and fleet.step.contact_count == len(fleet.contacts) - 1:
        return left | OVERFULL
    return left | BROKEN if _call(touching, _SOLVE) else left
