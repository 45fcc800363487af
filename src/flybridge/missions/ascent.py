"""Choosing on the pad a climb that the booster can come home from, and flying it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flybridge.core.geometry import Y_AXIS, Vec3
from flybridge.maths import vec
from flybridge.missions.booster import Booster, read_engine, thruster_torque
from flybridge.missions.downrange import aim
from flybridge.missions.findings import Finding
from flybridge.missions.guidance.booster import BoosterDemand
from flybridge.missions.guidance.downrange import Throw
from flybridge.missions.guidance.engines import Throttling
from flybridge.missions.guidance.lofting import (
    FULL,
    HOLD,
    STEEP,
    AscentProfile,
    Lofting,
    LoftState,
)
from flybridge.missions.guidance.motion import Motion, Navigator
from flybridge.missions.guidance.phases import DONE, Demand, Phase, Phases
from flybridge.missions.guidance.return_trial import ReturnTrial, Upset, try_return
from flybridge.missions.guidance.rocket import Rocket
from flybridge.missions.link import MissionError, MissionLink
from flybridge.missions.preflight import Preflight
from flybridge.missions.survey import gimbal_torque

LEAST_THRUST_TO_WEIGHT = 1.3  # when the braking begins
LEAST_AGILITY = 0.02  # [rad/s²] in a hover; with less, the steering onto the target swings
CROOKED = math.radians(0.5)  # that the thrust of a craft that flexes may be out of line
BEYOND = 500.0  # [m] past the target, where a steep climb throws its load
SHUT = 0.2  # the throttle below which engines with a least thrust are shut down
MAX_LEAN = math.radians(25)  # of a steep climb
SAG = math.radians(15)  # more than planned, at which a steep climb is cut short
LEANING_HOLD = 3 * HOLD  # of attack, with which the full climb is kept from sagging
PRESSING = 1.5  # the air's slowing of a load over that of its booster, from which they collide
STILL_AIR = 1000.0  # [Pa] of dynamic pressure, for stages that thicker air would upset


@dataclass(frozen=True, slots=True)
class Climb:
    profile: AscentProfile
    rocket: Rocket  # until separation, with its thrusters' torque if it needs them
    gimbal_torque: float  # [N m] of the rocket's, at full thrust
    uses_rcs: bool
    trial: ReturnTrial
    findings: tuple[Finding, ...]
    throw: Throw | None = None  # at a target that is too far to turn back to


def choose_climb(
    link: MissionLink, checks: Preflight, booster: Booster, target_fixed: Vec3, is_far: bool
) -> Climb | None:
    """The highest that it can return from; else the lowest, with findings that refuse it.

    None if the game's table of stages has no burn before separation.
    """
    last = -1 if booster.separation is None else booster.separation
    if not (burns := tuple(burn for burn in checks.burns if burn.number > last)):
        return None
    gimbals = sum(gimbal_torque(link, each) for each in checks.stager.first_engines)
    rcs = 0.0 if gimbals else thruster_torque(link.vessel, link.vessel.parts.all)
    rocket = replace(checks.rocket, burns=burns, torque=checks.rocket.torque + rcs)
    estimate, pad = booster.estimate(burns[-1].end_mass), link.fix().position_fixed
    if booster.is_side:  # it burns all the way, beside a core
        time = sum((burn.start_mass - burn.end_mass) / burn.flow for burn in burns)
        estimate = replace(estimate, share=(estimate.full - estimate.dry) / time / burns[-1].flow)
    up, altitude = vec.unit(pad), vec.norm(pad) - link.radius
    away = link.radius * vec.angle_between(up, target_fixed)
    east, north = vec.unit(vec.cross(up, Y_AXIS)), vec.unit(vec.across(Y_AXIS, up))
    heading = math.atan2(vec.dot(target_fixed, east), vec.dot(target_fixed, north))

    most, crooked = (1.0, ()) if gimbals else _without_gimbals(link, checks, rocket.torque)
    if is_far:
        throw = aim(link, booster, checks.planet, away, heading)
        profile = replace(throw.profile, most_throttle=most)
        trial = try_return(profile, rocket, checks.planet, estimate, altitude, -away, throw)
        lacking = tuple(_for_a_throw(each, away) for each in _lacks(trial))
        return Climb(profile, rocket, gimbals, rcs > 0, trial, (*lacking, *crooked), throw)

    def attempt(profile: AscentProfile, away: float) -> ReturnTrial:
        return try_return(profile, rocket, checks.planet, estimate, altitude, away)

    def aimed(profile: AscentProfile) -> AscentProfile:
        reach = attempt(replace(profile, lean=0.1), -away).reach
        lean = 0.1 * (away + BEYOND * (booster.separation is not None)) / max(reach, 1.0)
        lean = min(lean, MAX_LEAN)
        return replace(profile, lean=lean, most_lean=lean + SAG, heading=heading)

    full = replace(FULL, most_throttle=most)

    def lacks(profile: AscentProfile, trial: ReturnTrial, hold: float = HOLD) -> list[Finding]:
        sags = profile is full and not gimbals
        return [*_lacks(trial, hold), *_upset(trial.climbing, LEANING_HOLD * sags, "Leaning over")]

    tried = [(full, attempt(full, away))]
    for steep in STEEP:
        if not lacks(*tried[-1]):
            break
        profile = aimed(replace(steep, most_throttle=most))
        trial = attempt(profile, -away)
        tried.append((replace(profile, calm=_calm(booster, rocket, trial, steep.calm)), trial))
    # Gimbals gain torque with thrust, so where no climb leaves them a full margin, half will do.
    holds = (HOLD, HOLD / 2) if gimbals and estimate.gimbal_lever else (HOLD,)
    able = (each for hold in holds for each in tried if not lacks(*each, hold))
    profile, trial = next(able, tried[-1])
    found = [*_lacks(trial, holds[-1]), *crooked]
    if profile is not full and not found:
        why = f"The full climb is too much. {lacks(*tried[0])[0].fact}"
        instead = f"It climbs to about {trial.top / 1e3:,.0f} km instead, and more steeply."
        found.append(Finding("climb", why, instead, refuses=False))
    return Climb(profile, rocket, gimbals, rcs > 0, trial, tuple(found))


def _calm(booster: Booster, rocket: Rocket, trial: ReturnTrial, usual: float) -> float:
    """[Pa] of dynamic pressure, below which the stages of a steep climb may part."""
    own = trial.booster
    slope = own.moment_slope.at(0.0)  # stable tail first is unstable nose first
    parts = booster.separation is not None and not booster.is_side
    # Air that slows the load more than the booster presses it back onto the booster.
    slowing, load = own.drag_area.at(0.0) / trial.landing_mass, own.empty - own.dry
    is_pressed = parts and booster.load_drag_area() > PRESSING * slowing * load
    if slope < 0 < rocket.moment_slope.at(0.0):
        # Tail fins keep it straight in thick air, and it needs the time to turn round.
        return usual if is_pressed else FULL.calm
    tumbles = parts and slope * usual * HOLD > own.torque  # its gimbals need thrust
    return STILL_AIR if is_pressed or tumbles else usual


def _without_gimbals(
    link: MissionLink, checks: Preflight, torque: float
) -> tuple[float, tuple[Finding, ...]]:
    """The most throttle at which `torque` [N m] holds it, should its thrust be a little crooked."""
    engines, vessel = checks.stager.first_engines, link.vessel
    thrust, weight = checks.stager.lift(engines, vessel.mass)
    arm = max(-each.thrusters[0].thrust_position(vessel.reference_frame)[1] for each in engines)
    least, lever = min(LEAST_THRUST_TO_WEIGHT * weight, thrust), max(arm, 0.1) * CROOKED
    if least * lever <= torque:
        return min(max(0.7 * torque / lever, least) / thrust, 1.0), ()
    fact = (
        f"It has no gimbal, and a thrust {math.degrees(CROOKED):g} degrees out of line would turn "
        f"it with {least * lever / 1e3:,.1f} kN m; its controls have {torque / 1e3:,.1f} kN m."
    )
    return 1.0, (Finding("torque", fact, "Add a gimbal or reaction wheels."),)


def _lacks(trial: ReturnTrial, hold: float = HOLD) -> Iterator[Finding]:
    """`hold` [rad] is the angle of attack that its controls must hold against the air."""
    booster, after = trial.booster, f"After a climb to {trial.top / 1e3:,.0f} km"
    if trial.has < trial.needs:
        yield Finding(
            "delta-v",
            f"{after} its booster would have {trial.has:,.0f} m/s left, and the way back takes "
            f"about {trial.needs:,.0f} m/s.",
            "Give its first stage more fuel or less to carry.",
        )
    if booster.thrust < LEAST_THRUST_TO_WEIGHT * trial.weight:
        yield Finding(
            "thrust",
            f"{after} its booster would weigh {trial.weight / 1e3:,.0f} kN, and needs "
            f"{LEAST_THRUST_TO_WEIGHT:g} times that to brake, but has "
            f"{booster.thrust / 1e3:,.0f} kN.",
            "Give its first stage more thrust.",
        )
    yield from _upset(trial.climbing, hold, "Climbing")
    yield from _upset(trial.falling, hold, "Falling tail first")
    hovering = booster.torque + trial.weight * booster.gimbal_lever
    if (agility := hovering / (trial.landing_mass * booster.gyration**2)) < LEAST_AGILITY:
        yield Finding(
            "torque",
            f"In a hover its booster's controls turn it at {math.degrees(agility):.2f} deg/s², "
            f"and steering to a target takes {math.degrees(LEAST_AGILITY):.2f}.",
            "Add a gimbal or reaction wheels.",
        )


def _for_a_throw(lack: Finding, away: float) -> Finding:
    fact = f"The target is {away / 1e3:,.0f} km away. {lack.fact}"
    return replace(lack, fact=fact, remedy=f"{lack.remedy} Or give a nearer --target.")


def _upset(upset: Upset, hold: float, when: str) -> Iterator[Finding]:
    if upset.hold < hold:
        yield Finding(
            "torque",
            f"{when} at {upset.speed:,.0f} m/s, the air turns it over with "
            f"{upset.moment * hold / 1e3:,.1f} kN m at {math.degrees(hold):g} degrees of attack, "
            f"and its controls have {upset.torque / 1e3:,.1f} kN m.",
            "Add a gimbal or reaction wheels, or move its fins toward the trailing end.",
        )


def ascend(
    link: MissionLink, checks: Preflight, climb: Climb, boosters: Sequence[Booster] = ()
) -> None:
    """From the pad until the engines are off and the air is calm.

    If the engines of the `boosters` have a least thrust, only as many burn as the throttle needs.
    """
    navigator, stager, pad = Navigator(link.conn), checks.stager, link.fix().position_fixed
    pilot, control = link.vessel.auto_pilot, link.control
    shed_at, throttle = -math.inf, climb.profile.most_throttle
    own = [pair for each in boosters for pair in zip(each.engines, each.least, strict=True)]
    throttling, frame = None, link.vessel.reference_frame
    if any(least for _, least in own):
        throttling = Throttling([read_engine(engine, frame, 1.0, least) for engine, least in own])

    def at_reserve(motion: Motion, downrange: float) -> bool:
        high = vec.norm(motion.position_fixed) - vec.norm(pad) > climb.profile.altitude / 3
        if high and climb.throw:
            booster, mass = climb.trial.booster, motion.mass
            spare = booster.delta_v(mass) - climb.trial.rest
            return climb.throw.must_stop(motion, downrange, booster.mass_in(mass), spare)
        return high and climb.trial.is_at_reserve(motion, downrange)

    def read() -> LoftState:
        nonlocal shed_at
        motion = navigator.read()
        if stager.drop_spent():
            shed_at = motion.ut
        elif not stager.had_thrust:
            raise MissionError(f"It ran out of fuel on the way up, at {motion.altitude:,.0f} m.")
        return LoftState(motion, motion.ut - shed_at, stager.on_solids)

    def send(demand: Demand) -> None:
        nonlocal throttle
        pilot.target_direction = demand.nose_fixed
        if throttling:
            wanted = max(demand.throttle, throttling.least_throttle) * (demand.throttle >= SHUT)
            demand = throttling.share_out(BoosterDemand(demand.nose_fixed, wanted))
            for index, (engine, _) in enumerate(own):
                engine.active = index in (demand.engines or ())
        if demand.throttle != throttle:
            control.throttle = throttle = demand.throttle

    pilot.reference_frame, pilot.target_direction = link.fixed, vec.unit(pad)
    pilot.engaged = True
    if climb.uses_rcs:
        checks.set_group("rcs", True)
    control.throttle = throttle
    stager.lift_off()
    link.wait("ascent", 5)  # staging empties Telemetry's frames
    law = Lofting(climb.profile, climb.rocket, climb.gimbal_torque, pad, at_reserve)
    link.fly(Phases({"ascent": Phase(law.step, {DONE: None})}), read, send)
    send(Demand(pilot.target_direction, 0.0))
