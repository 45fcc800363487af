"""Starting the process that runs a user's script."""

from __future__ import annotations

import itertools
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from flybridge.core.errors import InputError

TIME_LIMIT = 21_600.0  # [s] of the script's time: one day on Kerbin
WATCHDOG = 20.0  # [s] of real time
_SIGNALS_TO_KILL = 3  # a script may swallow Ctrl-C, or be stuck in compiled code


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    """All that the script's process is told."""

    script: Path
    out: Path
    arguments: Sequence[str] = ()
    scenario: Mapping[str, object] = field(default_factory=dict)  # the fields of a Scenario
    settings: Mapping[str, object] = field(default_factory=dict)
    without: Sequence[str] = ()
    press: Sequence[str] = ()
    time_limit: float = TIME_LIMIT
    watchdog: float = WATCHDOG

    def __post_init__(self) -> None:
        if not os.path.isfile(self.script):  # noqa: PTH113 (Path's raises on a name too long)
            raise InputError(f"There is no script {self.script}. Give the path of a Python file.")
        if not self.time_limit > 0:
            raise InputError(f"--time-limit must be above 0 seconds, not {self.time_limit}.")
        if not self.watchdog >= 0:
            raise InputError(f"--watchdog must be 0 or more seconds, not {self.watchdog}.")

    def command(self) -> list[str]:
        # -P keeps the user's folder, which may hold a random.py, out of our own imports.
        order = json.dumps(asdict(self), default=os.fspath)
        return [sys.executable, "-P", "-m", "flybridge.lab.virtual", order]


def environment() -> dict[str, str]:
    """With a fixed order for sets of strings, which a script may well walk."""
    return {"PYTHONHASHSEED": "0", **os.environ}


def run_in_foreground(order: Order) -> int:
    """The script has our standard streams. Gives its exit status."""
    signals = itertools.count(1)
    with subprocess.Popen(order.command(), env=environment()) as process:
        # A terminal sends Ctrl-C to the script too. A signal for us alone is passed on.
        def pass_on(number: int, frame: object) -> None:
            if next(signals) >= _SIGNALS_TO_KILL:
                process.kill()
            elif number == signal.SIGTERM or not _shares_a_terminal():
                process.send_signal(number)

        signal.signal(signal.SIGINT, pass_on)
        signal.signal(signal.SIGTERM, pass_on)
        status = process.wait()
    return status if status >= 0 else 128 - status


def _shares_a_terminal() -> bool:
    return os.name == "nt" or any(os.isatty(stream) for stream in (0, 1, 2))
