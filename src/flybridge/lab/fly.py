"""Flying a built-in mission on the simulator, in virtual time, and judging it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from flybridge.app import App
from flybridge.host.state import Situation
from flybridge.lab.catch_judge import CatchJudge, erect_tower
from flybridge.lab.judge import Judge
from flybridge.lab.log.writer import start_log
from flybridge.lab.verdict import pass_verdict
from flybridge.missions.catalog import Mission
from flybridge.missions.cockpit import Cockpit, DivertError, MissionError
from flybridge.missions.site import Target

_ENDINGS = ("landed", "orbit", "crashed")
# A vessel that leans more than this [rad] has fallen over.
_TOPPLED = math.radians(30)


@dataclass(frozen=True, slots=True)
class Result:
    """The keys of `fly --json`. What does not apply to a flight is NaN."""

    outcome: str  # landed, caught, diverted, orbit, crashed or timeout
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
    sideways_ms: float = math.nan  # these two, and the miss, sink rate and tilt: at the rails
    roll_deg: float = math.nan
    separation_altitude_m: float = math.nan  # these three: when a stage last came off
    separation_speed_ms: float = math.nan
    separation_downrange_m: float = math.nan
    upper_periapsis_m: float = math.nan  # of what the booster carried, if that is in orbit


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

    catch = None
    if mission.goal == "caught":
        catch, target = CatchJudge(app, judge, erect_tower(app, judge, target)), None
    cockpit = Cockpit(app.connect(mission.name), watch)
    program = mission.prepare(cockpit, target)
    about = {"mission": mission.name, **app.scenario.describe()}
    log = start_log(app.runtime, out, mission.name, about) if out else None
    reason, diverted = "", False
    try:
        program.fly()
    except _FlightOver:
        reason = "" if judge.wrecked else f"It was not over after {mission.time_limit:.0f} s."
    except MissionError as error:
        reason, diverted = str(error), isinstance(error, DivertError)
    except Exception:
        if not judge.wrecked:  # a call on a vessel that is gone
            raise
    if reason:
        _see_it_out(app, judge, mission)

    verdict = pass_verdict(app.host, judge)
    outcome = verdict.outcome if verdict.outcome in _ENDINGS else "timeout"
    if outcome == "landed" and judge.tilt > _TOPPLED:
        outcome, reason = "crashed", "It fell over."
    if outcome == "landed" and diverted:
        outcome = "diverted"
    if catch:
        outcome = "caught" if catch.caught else outcome
        reason = " ".join([reason, *catch.faults()]).strip()
    success = outcome == mission.goal and not reason
    orbits = outcome == "orbit"
    result = Result(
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
        separation_altitude_m=judge.separation[0],
        separation_speed_ms=judge.separation[1],
        separation_downrange_m=judge.separation[2],
        upper_periapsis_m=_other_periapsis(app),
    )
    return replace(result, **asdict(catch.arrival)) if catch and catch.arrival else result


def _other_periapsis(app: App) -> float:
    """[m] above sea level: the highest among the vessels in orbit that are not the active one."""
    host, heights = app.host, []
    for vessel in host.vessels:
        if vessel is not host.active and vessel.blocks.state.situation == Situation.ORBITING:
            heights.append(vessel.conic().periapsis - vessel.body.radius)
    return max(heights, default=math.nan)


def _see_it_out(app: App, judge: Judge, mission: Mission) -> None:
    """A mission that gave up has not decided the outcome: the fall does."""
    while (
        judge.state.situation in (Situation.FLYING, Situation.SUB_ORBITAL)
        and not judge.wrecked
        and judge.state.ut - judge.start_ut < mission.time_limit
    ):
        app.advance(50)
