"""Flying a built-in mission on the simulator, in virtual time, and judging it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flybridge.app import App
from flybridge.core import vec
from flybridge.host.state import Situation
from flybridge.lab.judge import ON_SURFACE, Judge
from flybridge.lab.log.writer import start_log
from flybridge.missions.catalog import Mission
from flybridge.missions.cockpit import Cockpit, MissionError
from flybridge.missions.site import Target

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
    sim_s: float
    wall_s: float
    log: str | None


class _FlightOver(Exception):  # noqa: N818 (it is how a mission is stopped, not a fault)
    pass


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
        reason = f"it was not over after {mission.time_limit:.0f} s"
    except MissionError as error:
        reason = str(error)
    except Exception:
        if not judge.wrecked:  # a call on a vessel that is gone
            raise
    if reason:
        _see_it_out(app, judge, mission)

    outcome, failure = _outcome(app, judge)
    state = judge.state
    periapsis, apoapsis = _apsides(app, judge) if outcome == "orbit" else (math.nan, math.nan)
    success = outcome == mission.goal and not reason
    return Result(
        outcome=outcome,
        success=success,
        reason="" if success else "; ".join(filter(None, (reason * (not failure), failure))),
        miss_m=judge.distance_to(program.target.direction_fixed) if program.target else math.nan,
        sink_rate_ms=judge.sink_rate,
        tilt_deg=math.degrees(judge.tilt),
        apogee_m=judge.apogee,
        downrange_m=judge.downrange,
        propellant_kg=state.propellant_mass,
        periapsis_m=periapsis,
        apoapsis_m=apoapsis,
        parts_lost=len(judge.lost_parts),
        sim_s=state.ut - judge.start_ut,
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


def _outcome(app: App, judge: Judge) -> tuple[str, str]:
    state = judge.state
    if judge.wrecked:
        hits = (hit for hit in app.host.impacts if hit.vessel_pid == judge.persistent_id)
        hit = next(hits, None)
        if hit is None:
            return "crashed", f"it lost {', '.join(judge.lost_parts) or 'every part'}"
        when = hit.ut - judge.start_ut
        return "crashed", f"{hit.part_title} hit {hit.what} at {hit.speed:.1f} m/s, at {when:.1f} s"
    if state.situation == Situation.ORBITING:
        return "orbit", ""
    if state.situation in ON_SURFACE and judge.tilt > _TOPPLED:
        return "crashed", "it fell over"
    at_rest = vec.norm(state.surface_velocity_world) < 0.5
    return "landed" if judge.flown and state.situation in ON_SURFACE and at_rest else "timeout", ""


def _apsides(app: App, judge: Judge) -> tuple[float, float]:
    """Altitudes [m]."""
    state, vessel = judge.state, app.host.find(judge.persistent_id)
    assert vessel is not None
    body = vessel.body
    index = app.host.system.bodies.index(body)
    conic = app.host.system.conic(index, state.position_world, state.velocity_world, state.ut)
    return conic.periapsis - body.radius, conic.apoapsis - body.radius
