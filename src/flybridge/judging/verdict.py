"""From the vessels' histories to how a flight ended, and where the game would have differed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

from flybridge.core.clock import STEP
from flybridge.core.errors import InvalidOperationError
from flybridge.core.verdict import DOWN_OUTCOMES, GOOD_OUTCOMES, Verdict, VesselVerdict
from flybridge.ground.shapes import highest_peak
from flybridge.ground.terrain import GroundSource
from flybridge.host.port import Host
from flybridge.host.state import Situation
from flybridge.judging import footing
from flybridge.judging.causes.first import ProgramEnd, first_cause
from flybridge.judging.history import Loss, VesselHistory
from flybridge.judging.judge import Judge
from flybridge.ksp.bodies import Body
from flybridge.maths import vec
from flybridge.sim.physics.contact.ground import SHELTERED_BELL
from flybridge.sim.simulator import Simulator
from flybridge.sim.space.conic import Conic
from flybridge.sim.space.impact import impact_time
from flybridge.sim.vessel.vessel import SimVessel

_LONGEST_RUN_ON = 60.0  # [s] a tall lander takes half a minute to fall over on Minmus
_RUN_ON_STEPS = 5
_LAPS = 10  # of an orbit, in which a hill is looked for as the body turns under it


def run_on(judge: Judge, advance: Callable[[int], None]) -> None:
    """Let the world go on, with nobody at the controls, until no vessel is falling or settling.

    Whether a vessel that has just touched down stays up is not known until it has.
    """
    host = judge.host
    left_ut = host.ut
    for _ in range(round(_LONGEST_RUN_ON / (_RUN_ON_STEPS * STEP))):
        if host.paused or not any(_is_undecided(host, each) for each in _answered_for(judge)):
            return
        judge.left_ut = left_ut
        advance(_RUN_ON_STEPS)


def pass_verdict(
    judge: Judge, expect: str | None = None, ended: ProgramEnd | None = None, stopped: bool = False
) -> Verdict:
    """A success if the last active vessel ends as `expect`ed, and no harm came to any piloted.

    `ended` tells how a script ended by itself, and `stopped` that it had to be stopped.
    """
    flown = judge.flown()
    shared = {name for name, n in Counter(each.vessel.name for each in flown).items() if n > 1}
    verdicts = {each: _of_vessel(judge, each, each.vessel.name in shared) for each in flown}
    for each, verdict in verdicts.items():
        goal = None
        if each is judge.main and expect not in (None, verdict.outcome):
            goal = expect
        elif each is judge.main and (stopped or (ended and ended.error)):
            goal = ""
        if goal is not None or not verdict.success:
            verdicts[each] = replace(verdict, **first_cause(each, verdict.outcome, goal, ended))
    main = verdicts[judge.main]
    faults = [verdicts[each].summary for each in _answered_for(judge) if not verdicts[each].success]
    if main.success and expect not in (None, main.outcome):
        faults.insert(0, f"It was expected to end as {expect}. {main.summary}")
    # The flight's cause is the earliest of any vessel that made it fail.
    blamed = [verdicts[each] for each in _answered_for(judge) if verdicts[each].cause]
    first = min(blamed, key=lambda each: each.cause_time_s, default=main)
    whose = "" if first is main else f"{first.name}: "
    whole = replace(main, success=not faults, cause=first.cause, cause_time_s=first.cause_time_s)
    return Verdict(
        **asdict(replace(whole, cause_summary=whose + first.cause_summary)),
        reason=" ".join(faults),
        warnings=list(dict.fromkeys(_warnings(judge, verdicts))),
        vessels=list(verdicts.values()),
    )


def _answered_for(judge: Judge) -> list[VesselHistory]:
    """Not a stage that was once the active vessel, and has been left to its fate."""
    return [each for each in judge.flown() if each is judge.main or each.piloted]


def _is_undecided(host: Host, history: VesselHistory) -> bool:
    vessel = history.vessel
    if history.wrecked or host.find(vessel.persistent_id) is not vessel or vessel.packed:
        return False
    if not history.is_down:
        return history.is_bouncing or _time_to_ground(host, history) < math.inf
    at_rest = host.ut - history.seen.moved_ut >= footing.REST_TIME
    settling = not (at_rest and footing.is_still(history.state))
    return settling if history.set_out else footing.is_turning(history.state)


def _body(host: Host, history: VesselHistory) -> Body | None:
    """None for one that a mod of the game has added or changed."""
    try:
        return host.body(history.vessel.body_name)
    except InvalidOperationError:
        return None


def _time_to_ground(host: Host, history: VesselHistory) -> float:
    vessel = history.vessel
    return footing.time_to_ground(host, vessel.body_name, vessel.blocks)


def _is_falling(host: Host, history: VesselHistory) -> bool:
    """The forces on a plane do not last: they swing with its nose. So it must be aimed down too."""
    vessel = history.vessel
    surfaces = [
        *vessel.blocks.surfaces,
        *(vessel.ship.wings if isinstance(vessel, SimVessel) else ()),
    ]
    area = sum(each.lift_area for each in surfaces if not (each.airbrake or each.shielded))
    if _time_to_ground(host, history) == math.inf:
        return False
    if not footing.can_glide(history.state, area):
        return True
    return footing.time_to_ground(host, vessel.body_name, vessel.blocks, straight=True) < math.inf


def _time_to_hill(host: Host, history: VesselHistory) -> float:
    """[s] until an orbit or an open path that clears sea level meets the ground, or infinity."""
    vessel = history.vessel
    if not isinstance(vessel, SimVessel) or history.gone or not _is_in_space(host, history):
        return math.inf
    conic = vessel.conic()
    if history.state.situation == Situation.ORBITING:
        span = _LAPS * conic.period
    else:
        span = conic.time_to_radius(vessel.body.sphere_of_influence, host.ut, rising=True)
    return impact_time(vessel.ship.planet, conic, host.ut, host.ut + span) - host.ut


def _is_in_space(host: Host, history: VesselHistory) -> bool:
    """On a path that stays above the air and sea level."""
    situation = history.state.situation
    return situation == Situation.ORBITING or (
        situation == Situation.ESCAPING and not _is_plunging(host, history)
    )


def _ground(host: Host, history: VesselHistory) -> GroundSource:
    return host.terrain(history.vessel.body_name).source_at(vec.unit(history.position_fixed))


def _outcome(host: Host, history: VesselHistory) -> str:
    state = history.state
    if history.wrecked:
        return "crashed" if history.crash else "destroyed"
    if history.docked_to:
        return "docked"
    if not history.is_down:
        if not history.gone and _is_falling(host, history):
            return "falling"
        if _time_to_hill(host, history) < math.inf:
            return "flying"
        if history.is_bouncing:
            return "unsettled"
        if not _is_in_space(host, history):
            return "flying"
        return "orbit" if state.situation == Situation.ORBITING else "escaping"
    if _is_in_water(host, history):
        return "standing" if history.began_afloat and not history.flown else "splashed"
    if history.toppled:
        return "toppled"
    if history.set_out and not (history.gone or footing.is_still(state)):
        return "unsettled"
    return "landed" if history.flown else "standing"


def _is_plunging(host: Host, history: VesselHistory) -> bool:
    """The game calls every open path escaping, also one that leads into the ground or the air."""
    air = body.atmosphere if (body := _body(host, history)) else None
    return history.state.vertical_speed < 0 and _orbit(history)[0] < (air.depth if air else 0.0)


def _is_in_water(host: Host, history: VesselHistory) -> bool:
    """Of a vessel that is down: afloat, or on the sea's floor."""
    state = history.state
    if state.situation == Situation.SPLASHED:
        return True
    on_a_deck = state.parts_colliding or (
        state.situation == Situation.LANDED and state.altitude > 0
    )
    has_sea = bool((body := _body(host, history)) and body.ocean_density)
    return has_sea and state.terrain_altitude < 0 and not on_a_deck


def _of_vessel(judge: Judge, history: VesselHistory, with_id: bool) -> VesselVerdict:
    vessel, state = history.vessel, history.state
    outcome = _outcome(judge.host, history)
    in_flight = outcome in ("orbit", "escaping", "flying", "falling")
    periapsis, apoapsis, inclination = orbit = _orbit(history) if in_flight else (math.nan,) * 3
    name = f"{vessel.name} (id {vessel.persistent_id})" if with_id else vessel.name
    ground = _ground(judge.host, history)
    success = outcome in (*GOOD_OUTCOMES, "docked") and not history.parts_lost
    words = [*_in_words(judge, history, outcome, orbit), *(() if success else history.tears)]
    return VesselVerdict(
        name=vessel.name,
        persistent_id=vessel.persistent_id,
        outcome=outcome,
        success=success,
        summary=" ".join([name, *words]),
        parts_lost=history.parts_lost,
        recovered=history.recovered,
        body=vessel.body_name,
        ut=state.ut,
        altitude_m=state.altitude,
        speed_ms=history.speed,
        latitude_deg=math.degrees(state.latitude),
        longitude_deg=math.degrees(state.longitude),
        apogee_m=max(history.seen.apogee, state.altitude),
        periapsis_m=periapsis,
        apoapsis_m=apoapsis,
        inclination_deg=inclination,
        sink_rate_ms=history.sink_rate,
        tilt_deg=math.degrees(history.tilt),
        propellant_kg=history.propellant,
        ground=ground.name,
        ground_error_m=ground.error,
    )


def _orbit(history: VesselHistory) -> tuple[float, ...]:
    """The altitudes [m] of periapsis and apoapsis, and the inclination [deg]."""
    vessel, state = history.vessel, history.state
    if isinstance(vessel, SimVessel):
        mu, radius = vessel.body.mu, vessel.body.radius
    else:  # a game may have any planet
        distance = vec.norm(state.position_world)
        mu, radius = vec.norm(state.gravity_world) * distance**2, distance - state.altitude
    if not mu > 0:  # the game has said too little of a vessel that is far away
        return (math.nan,) * 3
    conic = Conic.from_state(0, mu, state.position_world, state.velocity_world, state.ut)
    top = conic.apoapsis if conic.closed else math.nan
    return conic.periapsis - radius, top - radius, math.degrees(conic.inclination)


def _in_words(
    judge: Judge, history: VesselHistory, outcome: str, orbit: tuple[float, ...]
) -> Iterator[str]:
    """The rest of a sentence that begins with its name, and any further ones."""
    if history.crash:
        yield f"crashed: {_loss(judge, history, history.crash)}"
    elif history.last_loss and history.destroyed:
        yield f"was destroyed in flight: {_loss(judge, history, history.last_loss)}"
    else:
        yield _whereabouts(judge.host, history, outcome, orbit)
        if history.damage:
            yield f"It was damaged: {_loss(judge, history, history.damage)}"
    first, told = history.damage, history.crash or history.last_loss
    if history.wrecked and first and first is not told and first.blow:
        cause = "heat" if first.blow.limit else "a blow"
        yield f"It began with {cause}: {first.blow}, {_when(judge, history, first)}."
    if history.gone and not (history.destroyed or history.docked_to):
        yield "It was recovered." if history.recovered else "It was then removed."


def _when(judge: Judge, history: VesselHistory, loss: Loss) -> str:
    if loss.ut > judge.left_ut:
        return f"{loss.ut - judge.left_ut:,.1f} s after the program ended"
    return f"{loss.ut - history.start_ut:,.1f} s after the start"


def _loss(judge: Judge, history: VesselHistory, loss: Loss) -> str:
    when = _when(judge, history, loss)
    lost = f"{history.parts_lost} part{'s' * (history.parts_lost != 1)} lost"
    if hit := loss.blow:
        return f"{hit}, {when}; {lost}."
    return f"{lost}, {when}."


def _whereabouts(host: Host, history: VesselHistory, outcome: str, orbit: tuple[float, ...]) -> str:
    state, body = history.state, history.vessel.body_name
    periapsis, apoapsis = (f"{altitude / 1e3:,.1f} km" for altitude in orbit[:2])
    place = f"on {body} at {math.degrees(state.latitude):.4f}, {math.degrees(state.longitude):.4f}"
    touch = f"{place}, sinking at {history.sink_rate:.1f} m/s" if history.sink_rate >= 0 else place
    lean = f"It leans {math.degrees(history.tilt):.1f} deg"
    match outcome:
        case "orbit":
            return f"is in orbit of {body}: {periapsis} by {apoapsis}, inclined {orbit[2]:.1f} deg."
        case "escaping":
            return f"is on a path that leaves {body}; its periapsis is at {periapsis}."
        case "docked":
            return f"has docked with {history.docked_to}."
        case "standing" if history.set_out:
            return f"never left the ground, and stands {place} after {history.travelled:,.0f} m."
        case "standing":
            return "never left the ground."
        case "flying" if (left := _time_to_hill(host, history)) < math.inf:
            path = f"an orbit of {body}, {periapsis} by {apoapsis},"
            if state.situation == Situation.ESCAPING:
                path = f"a path past {body}, with its periapsis at {periapsis},"
            return f"is on {path} that meets the ground in {left:,.0f} s."
        case "flying":
            way = "climbing" if state.vertical_speed > 0 else "falling"
            motion = f"{history.speed:,.0f} m/s, {way} at {abs(state.vertical_speed):,.0f} m/s"
            return f"is still in flight, {state.altitude:,.0f} m over {body} at {motion}."
        case "falling":
            return (
                f"is {_time_to_ground(host, history):.1f} s from hitting {body}: "
                f"{state.surface_height:,.0f} m up, at {history.speed:,.0f} m/s."
            )
        case "splashed":
            return f"splashed down {touch}."
        case "toppled":
            return f"{'came down and ' * history.flown}fell over {touch}. {lean}."
        case "unsettled":
            rate = math.degrees(vec.norm(state.rate_body))
            motion = f"moves at {history.speed:.1f} m/s and turns at {rate:.1f} deg/s"
            arrival = f"came down {touch}" if history.flown else "never left the ground"
            return f"{arrival}, but is not at rest. {lean}, {motion}."
    vessel = history.vessel
    if (
        isinstance(vessel, SimVessel)
        and vessel.records.motion.deck_height
        and not state.parts_on_ground
    ):
        lean += f", and its centre is {state.surface_height:.1f} m above the deck of another vessel"
    return f"landed {touch}. {lean}."


def _bell_rating(history: VesselHistory) -> float:
    """[m/s] of an engine that is spared far more on the strength of one lander's drops."""
    colliders = history.vessel.ship.colliders if isinstance(history.vessel, SimVessel) else ()
    return min((each.tolerance for each in colliders if each.proven_bell), default=math.inf)


def _warnings(judge: Judge, verdicts: dict[VesselHistory, VesselVerdict]) -> Iterator[str]:
    yield from judge.warnings
    for history in _answered_for(judge):
        who = "It" if len(verdicts) == 1 else history.vessel.name
        yield from (f"{who} {each}." for each in _cautions(judge.host, history, verdicts[history]))
    if not isinstance(sim := judge.host, Simulator):
        return
    for history in _answered_for(judge):
        who = "It" if len(verdicts) == 1 else history.vessel.name
        if verdicts[history].success:  # otherwise its summary has them
            yield from history.tears
        landed = verdicts[history].outcome == "landed" and not history.parts_lost
        if landed and history.sink_rate > SHELTERED_BELL * (rated := _bell_rating(history)):
            yield (
                f"{who} came down at {history.sink_rate:.1f} m/s, with an engine rated for "
                f"{rated:g} m/s. In the game one lander survived 10 of 11 such drops on its bell, "
                "and another may not."
            )
        pid = history.vessel.persistent_id
        if history.near_burn and not any(h.limit and h.vessel_pid == pid for h in sim.impacts):
            yield f"{who} ran hot: {history.near_burn}"
    yield from sim.warnings


def _cautions(host: Host, history: VesselHistory, verdict: VesselVerdict) -> Iterator[str]:
    """What is not known of the game's ground. Beside the game, no hill ahead is looked for."""
    caution = _ground(host, history).caution
    if history.flown and verdict.outcome in DOWN_OUTCOMES and caution:
        yield f"came down {caution}"
    nearing = verdict.outcome == "escaping" and history.state.vertical_speed < 0
    body = _body(host, history) if nearing or verdict.outcome == "orbit" else None
    if body and body.has_terrain and verdict.periapsis_m < (peak := highest_peak(body.name)):
        yield (
            f"is on an orbit that dips below the highest ground of {body.name} in the game, which "
            f"is at {peak:,.0f} m"
        )
