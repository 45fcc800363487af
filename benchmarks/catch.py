"""A whole catch, from the pad until the booster has hung for ten seconds."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator

from benchmarks.harness import Figure
from flybridge.app import App, Scenario
from flybridge.core.errors import FlybridgeError
from flybridge.lab.fly import fly
from flybridge.missions.catalog import find_mission

SEEDS = (1, 2, 3)


def _times_real_time(name: str, seed: int) -> float:
    mission = find_mission(name)
    start = time.process_time()
    with App(Scenario(craft=mission.default_craft, seed=seed)) as app:
        result = fly(app, mission)
    if not result.success:
        raise FlybridgeError(f"`fly {name} --seed {seed}` failed: {result.reason}")
    return result.sim_s / (time.process_time() - start)


def figures() -> Iterator[Figure]:
    _times_real_time("catch", 0)  # loads the kernels
    method = (
        f"Both stages, set-up included and no log; processor time, median of {len(SEEDS)} seeds."
    )
    for name in ("catch", "land"):
        speed = statistics.median(_times_real_time(name, seed) for seed in SEEDS)
        yield Figure(f"`fly {name}`", speed, "× real time", method, at_least=50)
