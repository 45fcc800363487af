"""The stage table against flying each stage to burnout, far from any body's pull."""

import math

import pytest

from flybridge.ksp.craft import load_craft
from tests.rig import Rig
from tests.shared import shared_file

G0 = 9.80665


def fly_stage(rig, vessel, next_number):
    """Speed gained [m/s] until a pilot would stage: all engines out, or those next to go."""
    flown = rig.sim.active
    engines = [e for e in vessel.parts.engines if e.active]
    leaving = [e for e in engines if e.part.decouple_stage == next_number]
    watched = leaving or engines
    gained = 0.0
    while any(engine.has_fuel for engine in watched):
        before = flown.blocks.state.velocity_world
        rig.step()
        gained += math.dist(flown.blocks.state.velocity_world, before)
    return gained
