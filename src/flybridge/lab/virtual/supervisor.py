"""One run of a script, from building its world to the verdict."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from time import time as real_time
from typing import Any, NoReturn

from flybridge.app import App, Scenario
from flybridge.core.files import write_atomically
from flybridge.lab.console import complain, say
from flybridge.lab.judge import Judge
from flybridge.lab.log.writer import start_log
from flybridge.lab.verdict import pass_verdict
from flybridge.lab.virtual import threads
from flybridge.lab.virtual.environment import Environment
from flybridge.lab.virtual.scheduler import NEVER, SECOND, Scheduler, microseconds
from flybridge.lab.virtual.script import run_script, script_line
from flybridge.lab.virtual.simulation import Simulation
from flybridge.lab.virtual.watchdog import Watchdog

_GRACE = 10 * SECOND  # after the time limit, for `finally` blocks and the like
_PRESS_AFTER = SECOND  # a button shows this long before it is pressed
_CHECK_EVERY = SECOND // 5


class TimeLimit(KeyboardInterrupt):
    """Ends a script as Ctrl-C would, since that is what scripts are written to clean up after."""

    quiet = True


class Run:
    def __init__(self, order: dict[str, Any]) -> None:
        self._began = perf_counter()
        self._order = order
        self._script = Path(order["script"])
        scenario = Scenario(**order["scenario"])
        self._app = App(scenario, without=order["without"], settings=order["settings"])
        self._judge = Judge(self._app.runtime)
        about = {"script": self._script.name, **scenario.describe()}
        self._log = start_log(self._app.runtime, Path(order["out"]), self._script.stem, about)
        self._folder = self._log.parent.resolve()  # the script may change its own
        self._warnings: list[str] = []
        self._stopped = ""  # why, if we ended the script
        self._limit = microseconds(order["time_limit"])
        self._presses: list[str] = list(order["press"])
        self._shown_since = NEVER

        world = Simulation(self._app)
        self._scheduler = Scheduler(world)
        shared = {
            "epoch": int(real_time()),
            "seed": scenario.seed or 0,
            "folder": str(self._folder),
            "script_folder": str(self._script.resolve().parent),
        }
        self._environment = Environment(self._scheduler, self._app.server, shared, self._warn)
        world.after_step += [self._environment.connections.after_update, self._supervise]

    def run(self) -> NoReturn:
        signal.signal(signal.SIGINT, self._interrupt)
        signal.signal(signal.SIGTERM, self._interrupt)
        Watchdog(self._scheduler, self._order["watchdog"], self._abandon).start()
        status = run_script(self._script, self._order["arguments"])
        with contextlib.suppress(KeyboardInterrupt):
            threads.finish_threads(self._scheduler)
            atexit._run_exitfuncs()
            self._scheduler.sleep(SECOND // 50)  # the script's last write acts in the next step
        self._environment.figures.finish()
        self._finish(status)

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)
            complain(text)

    def _interrupt(self, *_: object) -> None:
        scheduler = self._scheduler
        if scheduler.current is scheduler.main and not scheduler.main.inside:
            raise KeyboardInterrupt
        scheduler.interrupt(scheduler.main, KeyboardInterrupt())  # never in the middle of a step

    def _supervise(self) -> None:
        scheduler = self._scheduler
        now = scheduler.world.horizon
        if now % _CHECK_EVERY == 0:
            self._press_buttons(now)
        if now <= self._limit:
            return
        if not self._stopped:
            self._stopped = (
                f"Stopped at the time limit of {self._limit / SECOND:g} s, at {self._line()}. "
                "--time-limit sets another."
            )
            scheduler.interrupt(scheduler.main, TimeLimit())
        elif now > self._limit + _GRACE:
            self._finish(1)

    def _line(self) -> str:
        frames = sys._current_frames()
        lines = (
            script_line(frames[task.thread_id])
            for task in self._scheduler.tasks
            if task.thread_id in frames
        )
        return next((line for line in lines if "line" in line), "no line of its own")

    def _press_buttons(self, now: int) -> None:
        screen: Any = self._app.runtime.plugins.shared("UI")
        if not self._presses or screen is None or self._presses[0] not in screen.labels():
            self._shown_since = NEVER
        elif now - (since := min(self._shown_since, now)) >= _PRESS_AFTER:
            screen.press(self._presses.pop(0))
            self._shown_since = NEVER
        else:
            self._shown_since = since

    def _abandon(self, reason: str) -> NoReturn:
        self._stopped = reason
        self._finish(1)

    def _finish(self, status: int) -> NoReturn:
        """The script's threads may be anywhere, so the process ends here and does not unwind."""
        self._scheduler.current.inside += 1
        _flush_files()
        screen: Any = self._app.runtime.plugins.shared("UI")
        if self._presses:
            self._warn(f"No button {self._presses[0]!r} was shown, so it was not pressed.")
        elif self._stopped and screen is not None and screen.labels():
            self._warn(f"It shows the buttons {screen.labels()}: --press LABEL presses one.")
        verdict = pass_verdict(self._app.host, self._judge)
        self._app.close()
        status = 1 if self._stopped else status
        times = {"script_s": self._scheduler.now / SECOND, "wall_s": perf_counter() - self._began}
        result = asdict(verdict) | times | {"status": status, "stopped": self._stopped}
        result["warnings"] = [*self._warnings, *verdict.warnings]
        write_atomically(self._folder / "result.json", json.dumps({"format_version": 1, **result}))
        for line in filter(None, (self._stopped, *verdict.lines())):
            complain(line)
        say(f"flybridge: {times['script_s']:,.0f} s in {times['wall_s']:.1f} s. Log: {self._log}")
        os._exit(status)


def _flush_files() -> None:
    """Scripts often leave it to the interpreter's exit to write out their logs."""
    for kind in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
        for file in [each for each in gc.get_objects() if type(each) is kind]:
            with contextlib.suppress(Exception):
                file.flush()
