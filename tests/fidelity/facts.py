"""Numbers that were measured in the game, and what the simulator gives for each."""

import json
from dataclasses import dataclass

import numpy as np

from tests.fidelity.readings import read
from tests.shared import shared_file


@dataclass(frozen=True)
class Fact:
    what: str
    setup: str
    value: object
    tolerance: float | list[float]  # absolute, for all components or for each
    source: str

    def measure(self, world):
        world.enter(self.setup)
        return read(world, self)

    def holds(self, measured):
        ours, theirs = np.ravel(measured), np.ravel(self.value)
        if ours.shape != theirs.shape or theirs.dtype.kind in "Ub":
            return ours.tolist() == theirs.tolist()
        return bool(np.all(np.abs(ours - theirs) <= self.tolerance))


def load_facts():
    text = shared_file("ksp/measured.json").read_text(encoding="utf-8")
    return [Fact(**entry) for entry in json.loads(text)]
