"""One run of a script, from building its world to the verdict."""

from __future__ import annotations

import os
import sys
from dataclasses import asdict
from functools import partial
from os import _exit
from pathlib import Path
from time import perf_counter
from time import sleep as real_sleep
from time import time as real_time
from typing import Any, NoReturn

from flybridge.app import App, Scenario
from flybridge.core.clock import STEP
from flybridge.core.console import complain
from flybridge.flightlog.folders import unless_disk_is_full
from flybridge.judging.causes.first import ProgramEnd
from flybridge.judging.judge import Judge
from flybridge.judging.offsets import miss_of
from flybridge.judging.requirements import apply_requirements, name_metrics
from flybridge.judging.verdict import pass_verdict, run_on
from flybridge.missions.site import LandingTarget
from flybridge.recording.printed import PrintedLines
from flybridge.recording.writer import BATCH_STEPS, FlightLog, find_log, start_log
from flybridge.virtual_time import signals
from flybridge.virtual_time.environment import Environment
from flybridge.virtual_time.hosting import Guest
from flybridge.virtual_time.lifetime import catch_exit, current_line, raise_time_limit, run_to_end
from flybridge.virtual_time.result import write_result
from flybridge.virtual_time.scheduler import NEVER, SECOND, Scheduler, microseconds
from flybridge.virtual_time.script import release_script
from flybridge.virtual_time.simulation import Simulation
from flybridge.virtual_time.watchdog import Watchdog

_GRACE = 10 * SECOND  # after the time limit, for `finally` blocks and the like
_PRESS_AFTER = SECOND  # a button shows this long before it is pressed
_CHECK_EVERY = SECOND // 5  # while there are buttons to press, or a person is typing
_CHECK_AT_LEAST = 2 * SECOND


class ScriptRun:
    def __init__(self, order: dict[str, Any]) -> None:
        self._began = perf_counter()
        self._order = order
        self._encoding = sys.stderr.encoding
        self._script = Path(order["script"])
        self._target = order["target"] and LandingTarget.parse(order["target"])
        scenario = Scenario(**order["scenario"])
        self._app = App(scenario, without=order["without"], settings=order["settings"])
        self._judge = Judge(self._app.runtime)
        self._log, self._folder = None, Path(order["folder"]).resolve()  # the script may move
        if order["logged"]:
            about = {"script": self._script.name, **scenario.describe()}
            out, label = Path(order["out"]), self._script.stem
            with unless_disk_is_full():
                self._log = start_log(
                    self._app.runtime, out, label, about, BATCH_STEPS, order["folder"]
                )
        if order["directory"]:
            os.chdir(order["directory"])
        self._warnings: list[str] = []
        self._stopped = ""  # why, if we ended the script
        self._errors: list[str] = []  # the exception that ended the script, if one did
        self._limit = microseconds(order["time_limit"])
        self._presses: list[str] = list(order["press"])
        self._shown_since = NEVER

        world = self._world = Simulation(self._app)
        self._scheduler = Scheduler(world)
        shared = {
            "epoch": int(real_time()),
            "seed": scenario.seed or 0,
            "folder": str(self._folder),
            "script_folder": str(self._script.resolve().parent),
        }
        self._guest, printed = None, PrintedLines(self._app.runtime)
        if order["python"]:
            told = self._warn, self._abandon, printed.add
            self._guest = Guest(self._scheduler, self._app.server, order, shared, *told)
        self._environment = Environment(self._scheduler, self._app.server, shared, self._warn)
        self._environment.metrics.on_line = printed.add if self._log else None
        world.after_steps += [self._environment.connections.after_update, self._supervise]
        if log := find_log(self._app.runtime):
            world.after_steps.append(partial(self._save_log, log))
        world.unwatched = self._environment.connections.unwatched
        self._watchdog = Watchdog(self._scheduler, order["watchdog"], self._abandon)

    def run(self) -> NoReturn:
        if guest := self._guest:
            status = guest.run()
            self._errors += guest.ending["errors"]
            self._stopped = self._stopped or guest.ending["stopped"]
            self._finish(status)
        signals.install(self._scheduler)
        catch_exit(self._scheduler, self._finish)
        self._watchdog.start()
        arguments = self._order["arguments"]
        status = run_to_end(self._scheduler, self._script, arguments, self._errors.append)
        self._environment.figures.finish()
        self._finish(status)

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)
            complain(text)

    def _supervise(self) -> None:
        world, scheduler = self._world, self._scheduler
        if (now := world.horizon) < world.look_at:
            return
        typing = self._watchdog.person_is_typing
        if now % _CHECK_EVERY == 0:
            self._press_buttons(now)
            # However long it lasts, a wait for the world or the clock is not a hang.
            scheduler.progress += (
                scheduler.has_sleepers or self._environment.connections.are_awaited
            )
            if typing:  # the flight must not race on meanwhile
                real_sleep(_CHECK_EVERY / SECOND)
        period = _CHECK_EVERY if self._presses or typing else _CHECK_AT_LEAST
        world.look_at = min(now - now % period + period, self._limit)
        if now <= self._limit:
            return
        if not self._stopped:
            self._stopped = (
                f"Stopped at the time limit of {self._limit / SECOND:g} s, at {self._line()}. "
                "--time-limit sets another."
            )
            scheduler.interrupt(scheduler.main, raise_time_limit)
        elif now > self._limit + _GRACE:
            self._finish(1)

    def _save_log(self, log: FlightLog) -> None:
        """Before the script goes on, since it may stall or crash."""
        for task in self._scheduler.tasks:
            if task.wake < self._world.horizon:
                log.catch_up()

    def _line(self) -> str:
        return self._guest.line() if self._guest else current_line(self._scheduler)

    def _press_buttons(self, now: int) -> None:
        screen: Any = self._app.runtime.plugins.shared("UI")
        if not self._presses or screen is None or self._presses[0] not in screen.labels():
            self._shown_since = NEVER
        elif now - (since := min(self._shown_since, now)) >= _PRESS_AFTER:
            screen.press(self._presses.pop(0))
            self._app.runtime.replan()  # for the log, which shows the screen
            self._shown_since = NEVER
        else:
            self._shown_since = since

    def _abandon(self, reason: str) -> NoReturn:
        self._world.halt()
        self._stopped = reason
        self._finish(1)

    def _finish(self, status: int) -> NoReturn:
        """The script's threads may be anywhere, so the process ends here and does not unwind."""
        status = 1 if self._stopped else status
        self._scheduler.current.inside += 1
        try:
            self._environment.children.end()
            if not self._guest:
                release_script()
            # The script may have replaced or closed it.
            sys.stderr = open(2, "w", encoding=self._encoding, errors="replace", closefd=False)  # noqa: SIM115
            status = self._report(status)
        except Exception as error:
            complain(f"The run could not be summed up: {error}")
            status = status or 1
        finally:
            _exit(status)

    def _let_go(self) -> None:
        """As when a script's process ends: its connections close, and the game goes on."""
        server, runtime = self._app.server, self._app.runtime
        for session in list(server.sessions.values()):
            server.disconnect(session)

        def advance(steps: int) -> None:
            while steps > 0:
                steps -= runtime.run(steps, True)
                self._scheduler.progress += 1  # for the watchdog

        run_on(self._judge, advance)

    def _report(self, status: int) -> int:
        """Gives the status to exit with."""
        screen: Any = self._app.runtime.plugins.shared("UI")
        if self._presses:
            self._warn(f"No button {self._presses[0]!r} was shown, so it was not pressed.")
        elif self._stopped and screen is not None and screen.labels():
            self._warn(f"It shows the buttons {screen.labels()}: --press LABEL presses one.")
        ended = None
        if not self._stopped:
            error = "".join(self._errors) or f"exit status {status}"
            ended = ProgramEnd(self._app.host.ut, error if status else "")
            self._let_go()
        expect = self._order["expect"]
        verdict = pass_verdict(self._judge, expect, ended, bool(self._stopped))
        times = {"script_s": self._scheduler.now / SECOND, "wall_s": perf_counter() - self._began}
        result = asdict(verdict) | times | {"status": status, "stopped": self._stopped}
        if status:
            trouble = self._stopped or f"Exit status {status}. {''.join(self._errors)}".strip()
            result |= {"success": False, "reason": f"{trouble} {verdict.reason or verdict.summary}"}
        result |= miss_of(result, self._target) if self._target else {}
        heard = self._environment.metrics.finish()
        heard |= self._guest.ending.get("metrics", {}) if self._guest else {}
        metrics = name_metrics(heard, bool(self._target), self._warn)
        result["metrics"] = metrics
        result |= apply_requirements(self._order["require"], result | metrics)
        result["warnings"] = [*self._warnings, *verdict.warnings]
        flown, warped = times["script_s"], False
        if log := find_log(self._app.runtime):
            flown = log.time - (self._app.host.ut - verdict.ut)  # a wreck's flight ended earlier
            warped = log.time > self._app.runtime.clock.tick * STEP + 1.0
            log.conclude(result | {"error": "".join(self._errors)})
        self._app.close()
        write_result(self._folder, result)
        for line in filter(None, (self._stopped, *verdict.lines())):
            complain(line)
        if self._log:
            complain(f"{_times_in_words(flown, warped, **times)} Log: {self._log}")
        if expect and not verdict.success:
            complain(f"The flight is no success: --expect {expect} is not met.")
        elif self._order["require"] and not result["success"]:
            complain(f"The flight is no success. {result['reason']}")
        return status or int(bool(expect or self._order["require"]) and not result["success"])


def _times_in_words(flown: float, warped: bool, script_s: float, wall_s: float) -> str:
    """`flown` [s] is the time of the log, and so of the report and the view."""
    own = f" On its own clock, which ignores warp, the script ran for {script_s:,.0f} s."
    return f"{flown:,.0f} s flown in {wall_s:.1f} s.{own * warped}"
