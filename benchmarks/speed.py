"""What users wait for, beside the release, which is measured in the same run.

`python -m benchmarks.speed [--busy] [--keep FOLDER] [WORD ...]` only prints the rows whose subject
has one of those words. A row's `before` and `goal` are figures of one machine: their ratio is the
target on any other.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import missions, scripts
from benchmarks.harness import Figure, scratch_folder
from benchmarks.peers import rocketpy_speed
from benchmarks.release import Tree, trees

Measure = Callable[[Tree, Path], float]  # the tree is in use, and the folder is for scratch

SPEED = "× real time"
_CAREER = (
    "A whole step with no client. They orbit Kerbin, its moons and the Sun, or stand on the Mun"
)
_TIMING = "From building the world to the verdict, with the log"


@dataclass(frozen=True, slots=True)
class Row:
    subject: str
    unit: str
    before: float
    goal: float
    method: str
    measure: Measure
    rounds: int = 5  # the two trees take turns
    warms_up: bool = True  # a first round compiles, and does not count
    by_the_wall: bool = True  # if not, it is a processor time or no time at all
    of_release: Measure | None = None  # where that differs


def _script(source: str, craft: str) -> Measure:
    return lambda _, folder: scripts.speed(source, craft, folder, runs=1)


def _sleeper(seconds: float, passes: int) -> Measure:
    return _script(scripts.SLEEPER.format(seconds=seconds, passes=passes), "Hopper")


def _crowd(
    subject: str, unit: str, before: float, goal: float, method: str, call: str, rounds: int = 3
) -> Row:
    def measure(tree: Tree, _: Path) -> float:
        return tree.evaluate("crowds", call, as_here=True)

    return Row(subject, unit, before, goal, method, measure, rounds, False, False)


def _first_flight(_: Tree, folder: Path) -> float:
    cache = Path(tempfile.mkdtemp(dir=folder))
    return missions.seconds_to("Caught", ["fly", "catch"], folder, cache)


CATCH = Row(
    "`fly catch`",
    SPEED,
    158,
    400,
    "`sim_s / wall_s` of the command, with its log and its report",
    lambda _, folder: missions.flight(folder, "catch", "--seed=1")[0],
)
ROWS = (
    Row(
        "Whole step, armed and logging",
        "JSBSim steps",
        5.9,
        3,
        "The first row of [step](#step)",
        lambda tree, _: tree.evaluate("step", "next(speed()).judged"),
        rounds=3,
        warms_up=False,
        by_the_wall=False,
    ),
    CATCH,
    Row(
        "A launch script with busy loops",
        SPEED,
        82,
        200,
        f"`examples/launch_to_orbit.py` on Orbiter, warp left out. {_TIMING}",
        _script(scripts.LAUNCH.read_text(encoding="utf-8"), "Orbiter"),
    ),
    Row(
        "A script that sleeps 0.1 s a pass",
        SPEED,
        220,
        700,
        f"Hopper flies 6,000 passes through air on SAS, with a read and a write in each. {_TIMING}",
        _sleeper(0.1, 6000),
    ),
    Row(
        "A script that sleeps 1 s a pass",
        SPEED,
        220,
        2000,
        "The same. The release flies as long, at 0.1 s a pass",
        _sleeper(1, 6000),
        rounds=3,
        of_release=_sleeper(0.1, 60_000),
    ),
    Row(
        "A call in virtual time",
        "µs",
        0.38,
        0.15,
        "As in [rpc](#rpc), which has it beside kRPC's TestServer",
        lambda _, folder: 1e6 * scripts.call_seconds(folder),
        rounds=3,
    ),
    Row(
        "A vector environment of 64, on one core",
        "steps/s",
        21_000,
        150_000,
        "As in [gym](#gym), which has it beside MuJoCo. The release flies 8",
        lambda tree, _: tree.evaluate("gym", "vector_speed(64)", as_here=True),
        rounds=3,
        warms_up=False,
        by_the_wall=False,
        of_release=lambda tree, _: tree.evaluate("gym", "vector_speed(8)", as_here=True),
    ),
    _crowd(
        "20 pieces of debris in physics",
        "µs",
        1000,
        200,
        "A whole step, in the 10 s after a vessel has shed them at 3 km and 200 m/s",
        "debris(3000.0, 200.0)",
    ),
    _crowd("A save with 118 vessels", "µs", 580, 40, _CAREER, "big_save(0)"),
    _crowd("A save with 118 vessels, at 100,000×", "µs", 3050, 100, _CAREER, "big_save(7)"),
    _crowd("Log of an hour's coast", "MB", 39, 5, "Hopper in low orbit", "coast()", rounds=1),
    Row(
        "`run` of an empty script",
        "s",
        2.5,
        1,
        "The whole command, with its log and its report",
        lambda _, folder: scripts.whole_seconds("", folder),
        rounds=9,
    ),
    Row(
        "First flight, compiling",
        "s",
        46,
        25,
        "`fly catch` with an empty cache, until its verdict",
        _first_flight,
        rounds=1,
        warms_up=False,
    ),
    Row(
        "Sidecar's work in a tick, p99",
        "ms",
        2.2,
        1.5,
        "The first row of [live](#live), over 12 s",
        lambda tree, _: tree.evaluate("live", "next(figures(12.0)).value"),
        rounds=7,  # it drifts by a factor of two within minutes, so the trees change often
        warms_up=False,
        by_the_wall=False,
    ),
)


def figures(
    words: Sequence[str] = (), busy: bool = False, keep: Path | None = None
) -> Iterator[Figure]:
    with scratch_folder() as folder:
        both = trees(keep.absolute() if keep else folder)
        for row in ROWS:
            if words and not any(word in row.subject for word in words):
                continue
            yield (figure := _beside_release(row, both, folder, busy))
            if row is CATCH:
                method = (
                    "The catch above. RocketPy flies a finned rocket to the ground in six degrees "
                    "of freedom, with steps of its own choice and no controller, log or report."
                )
                peer = "RocketPy", rocketpy_speed()
                yield Figure("A whole flight", figure.value, SPEED, method, *peer)


def _beside_release(row: Row, both: tuple[Tree, Tree], folder: Path, busy: bool) -> Figure:
    def take(tree: Tree, measure: Measure) -> float:
        began, used = time.perf_counter(), sum(os.times()[2:4])
        with tree.in_use():
            value = measure(tree, folder)
        if not (busy and row.by_the_wall):
            return value
        share = (sum(os.times()[2:4]) - used) / (time.perf_counter() - began)
        return value / share if row.unit == SPEED else value * share

    measures = row.measure, row.of_release or row.measure
    rounds = [list(map(take, both, measures)) for _ in range(row.warms_up + row.rounds)]
    ours, theirs = map(statistics.median, zip(*rounds[row.warms_up :], strict=True))
    target = {"at_least" if row.goal > row.before else "at_most": round(row.goal / row.before, 2)}
    method = row.method + (f"; median of {row.rounds}." if row.rounds > 1 else ".")
    return Figure(row.subject, ours, row.unit, method, "the release", theirs, **target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument(
        "--busy",
        action="store_true",
        help="scale wall times to the processor time of all processes (not on Windows)",
    )
    parser.add_argument("--keep", type=Path, help="a folder for the release and its kernels")
    missed = False
    for each in figures(**vars(parser.parse_args())):
        target, missed = each.at_least or each.at_most, missed or not each.met
        print(
            f"{each.subject}: {each.value:.4g} {each.unit}; {each.peer}: {each.peer_value:.4g}; "
            f"ratio {each.judged:.2f}" + (f", target {target}" if target else ""),
            flush=True,
        )
    sys.exit(missed)
