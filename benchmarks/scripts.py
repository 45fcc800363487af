"""Unmodified scripts under `flybridge run`."""

from __future__ import annotations

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, scratch_folder
from flybridge.lab.run import Order, environment

LAUNCH = Path(__file__).parents[1] / "examples" / "launch_to_orbit.py"
SLEEPER = """
import time, krpc
conn = krpc.connect()
vessel = conn.space_center.active_vessel
control, flight = vessel.control, vessel.flight(vessel.orbit.body.reference_frame)
conn.debug.infinite_propellant = True
control.sas = True
control.throttle = 1
control.activate_next_stage()
for _ in range(6000):
    control.throttle = 0.3 - 0.05 * flight.vertical_speed
    time.sleep(0.1)
"""
TRAINING = """
import time, krpc
sc = krpc.connect().space_center
sc.quicksave()
for episode in range(200):
    sc.quickload()
    control, flight = sc.active_vessel.control, sc.active_vessel.flight()
    control.activate_next_stage()
    for _ in range(500):
        control.throttle = 0.5 if flight.mean_altitude < 100 else 0.25
        time.sleep(0.02)
"""
RUNS = 3


def _speed(script: Path, craft: str, folder: Path, runs: int = RUNS) -> float:
    """Seconds on the script's clock, which warp does not hasten, per second of the wall."""
    speeds = []
    for run in range(runs):
        out = folder / f"{script.stem}-{run}"
        order = Order(script=script, out=out, scenario={"craft": craft})
        subprocess.run(order.command(), env=environment(), check=True, capture_output=True)
        result = json.loads(next(out.glob("*/result.json")).read_text(encoding="utf-8"))
        speeds.append(result["script_s"] / result["wall_s"])
    return statistics.median(speeds)


def figures() -> Iterator[Figure]:
    timing = f"From building the world to the verdict, with the log; median of {RUNS}."
    with scratch_folder() as folder:
        yield Figure(
            "A launch script with busy loops",
            _speed(LAUNCH, "Orbiter", folder),
            "× real time",
            f"`examples/launch_to_orbit.py` on Orbiter, warp left out. {timing}",
            at_least=30,
        )
        (sleeper := folder / "sleeper.py").write_text(SLEEPER, encoding="utf-8")
        yield Figure(
            "A script that sleeps 0.1 s per pass",
            _speed(sleeper, "Hopper", folder),
            "× real time",
            f"Hopper flies ten minutes through air on SAS, a read and a write per pass. {timing}",
            at_least=150,
        )
        (training := folder / "training.py").write_text(TRAINING, encoding="utf-8")
        yield Figure(
            "A training loop that resets by quickload",
            _speed(training, "Hopper", folder, runs=1),
            "× real time",
            "200 episodes of 10 s on Hopper, a read and a write per step; one run.",
            at_least=20,
        )
