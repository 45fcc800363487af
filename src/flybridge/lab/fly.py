"""Flying a built-in mission on the simulator, in virtual time, and judging it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flybridge.app import App
from flybridge.host.state import Situation
from flybridge.lab.judge import Judge
from flybridge.lab.log.writer import start_log
from flybridge.lab.verdict import pass_verdict
from flybridge.missions.catalog import Mission
from flybridge.missions.cockpit import Cockpit, MissionError
from flybridge.missions.site import Target

_ENDINGS = ("landed", "orbit", "crashed")
# A vessel that leans more than this [rad] has fallen over.
_TOPPLED = math.radians(30)


@dataclass(frozen=True, slots=True)
class Result:
    """The keys of `fly --json`. What does not apply to a flight is NaN."""

    outcome: str  # landed, orbit, crashed or timeout
    success: bool
    reason: str  # why not
    miss_m: float
    sink_rate_ms: float
    tilt_deg: float
    apogee_m: float
    downrange_m: float
    propellant_kg: float  # left
    periapsis_m: float
    apoapsis_m: float
    parts_lost: int
    warnings: list[str]  # where the game would differ
    sim_s: float
    wall_s: float
    log: str | None


class _FlightOver(Exception):
    """Stops a mission from outside."""


def fly(
    app: App,
    mission: Mission,
    target: Target | None = None,
    out: Path | None = None,
    progress: Callable[[str, Judge], None] = lambda phase, judge: None,
) -> Result:
    """Raises InputError, before anything flies, for a craft that cannot do the mission."""
    began = time.perf_counter()
    judge = Judge(app.runtime)

    def watch(phase: str) -> None:
        progress(phase, judge)
        if judge.wrecked or judge.state.ut - judge.start_ut > mission.time_limit:
            raise _FlightOver

    cockpit = Cockpit(app.connect(mission.name), watch)
    program = mission.prepare(cockpit, target)
    about = {"mission": mission.name, **app.scenario.describe()}
    log = start_log(app.runtime, out, mission.name, about) if out else None
    reason = ""
    try:
        program.fly()
    except _FlightOver:
        reason = "" if judge.wrecked else f"It was not over after {mission.time_limit:.0f} s."
    except MissionError as error:
        reason = str(error)
    except Exception:
        if not judge.wrecked:  # a call on a vessel that is gone
            raise
    if reason:
        _see_it_out(app, judge, mission)

    verdict = pass_verdict(app.host, judge)
    outcome = verdict.outcome if verdict.outcome in _ENDINGS else "timeout"
    if outcome == "landed" and judge.tilt > _TOPPLED:
        outcome, reason = "crashed", "It fell over."
    success = outcome == mission.goal and not reason
    orbits = outcome == "orbit"
    return Result(
        outcome=outcome,
        success=success,
        reason="" if success else f"{reason} {verdict.summary}".strip(),
        miss_m=judge.distance_to(program.target.direction_fixed) if program.target else math.nan,
        sink_rate_ms=judge.sink_rate,
        tilt_deg=math.degrees(judge.tilt),
        apogee_m=verdict.apogee_m,
        downrange_m=judge.downrange,
        propellant_kg=verdict.propellant_kg,
        periapsis_m=verdict.periapsis_m if orbits else math.nan,
        apoapsis_m=verdict.apoapsis_m if orbits else math.nan,
        parts_lost=len(judge.lost_parts),
        warnings=verdict.warnings,
        sim_s=app.host.ut - judge.start_ut,
        wall_s=time.perf_counter() - began,
        log=str(log) if log else None,
    )


def _see_it_out(app: App, judge: Judge, mission: Mission) -> None:
    """A mission that gave up has not decided the outcome: the fall does."""
    while (
        judge.state.situation in (Situation.FLYING, Situation.SUB_ORBITAL)
        and not judge.wrecked
        and judge.state.ut - judge.start_ut < mission.time_limit
    ):
        app.advance(50)
