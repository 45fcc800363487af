"""The built-in missions and the start of the command, as a user meets them."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import Figure, scratch_folder

COMMAND = (sys.executable, "-m", "flybridge")
RUNS = 3


def _seconds_to(word: str, arguments: list[str], folder: Path, cache: Path | None = None) -> float:
    """From starting the command until it prints `word`."""
    environment = os.environ | ({"FLYBRIDGE_CACHE": str(cache)} if cache else {})
    start = time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        next(line for line in process.stdout or () if word in line)
        elapsed = time.perf_counter() - start
        process.kill()
    return elapsed


def _flight(mission: str, folder: Path) -> tuple[float, float]:
    """Times real time, and the peak resident memory [MB]."""
    command = [*COMMAND, "fly", mission, "--json"]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    result = json.load(process.stdout)
    return result["sim_s"] / result["wall_s"], peak / 1e6


def figures() -> Iterator[Figure]:
    with scratch_folder() as folder:
        cold = _seconds_to("Landed", ["fly", "hop"], folder, folder / "cache")
        yield Figure(
            "First `fly hop`, compiling", cold, "s", "The whole command, empty cache.", at_most=60
        )
        _flight("hop", folder)
        flights = [_flight("hop", folder) for _ in range(RUNS)]
        method = f"The command with its log, median of {RUNS}."
        speed, memory = map(statistics.median, zip(*flights, strict=True))
        yield Figure("`fly hop`", speed, "× real time", method, at_least=50)
        yield Figure("`fly hop`, peak memory", memory, "MB", method, at_most=400)
        for subject, word, arguments, limit in (
            ("Warm start", "climb", ["fly", "hop"], 2.0),
            ("`--help`", "Usage", ["--help"], 0.3),
        ):
            seconds = statistics.median(_seconds_to(word, arguments, folder) for _ in range(5))
            method = f"From starting `{' '.join(arguments)}` to its first line, median of 5."
            yield Figure(subject, seconds, "s", method, at_most=limit)
