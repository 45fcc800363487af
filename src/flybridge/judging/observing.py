"""What is noted of a vessel in every step, by compiled code."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.state import Situation, State
from flybridge.jit import compiled, kernel
from flybridge.jit.records import Bundle, Record
from flybridge.maths import vec

# [m] above where it stood: a vessel has flown, and one that has come down has not merely bounced.
_LIFTED, _AIRBORNE = 1.0, 5.0
# [m] Up to here, what a vessel touches is the ground or stands on it, as a tower or a barge does.
NEAR_GROUND = 100.0
STOPPED = 0.05  # [m/s] up or down, under which a vessel may be resting on something already
FIRST_TOUCH, HARDER_TOUCH = 1, 2

_ON_SURFACE = int(Situation.LANDED | Situation.SPLASHED | Situation.PRELAUNCH)
_SPLASHED = int(Situation.SPLASHED)


class Observed(Record):
    flown: bool
    start_fixed: Vec3  # [m]
    apogee: float  # [m] above sea level
    downrange: float  # [m] the farthest that it got, over the ground
    sink_rate: float = math.nan  # [m/s] the hardest touch since it last flew
    moved_ut: float = -math.inf  # [s] when it was last seen to move
    propellant: float  # [kg] a step ago, with every part that it had
    rest_height: float  # [m]
    last_climb: float  # [m/s] a step ago
    moving_climb: float = math.inf  # [m/s] the last two that were not `STOPPED`
    moving_climb_before: float = math.inf

    # These are of the surveys.
    travelled: float  # [m] along the ground, before it first flew
    surveyed_ut: float  # [s]
    surveyed_speed: float  # [m/s]
    borne_by_air: bool  # on its way down, by parachutes or wings
    burn_share: float  # of a part's limit, above which its heat is news
    burn_part: int = -1  # the index of the part that reached it, while the blocks are the same
    burn_inside: bool  # or else its skin
    burn_temperature: float  # [K]
    burn_limit: float  # [K]
    left_ut: float  # [s] since when it has not been the active vessel
    levers: Vec3  # the throttle, the wheels' throttle, and the mode of SAS
    axes: Vec3
    translation: Vec3
    sas: bool
    rcs: bool
    started: Vec3  # how many engines are lit, legs lowered and parachutes armed


class Observation(Bundle):
    seen: Observed


@kernel
def observe_step(observation: Observation, blocks: Blocks, loaded: bool, simulated: bool) -> int:
    """Gives `FIRST_TOUCH` or `HARDER_TOUCH` if there was one."""
    seen, state, touch = observation.seen, blocks.state, 0
    if loaded:  # else the game does not say
        seen.propellant = state.propellant_mass
    solid = state.parts_on_ground > 0 or state.parts_colliding > 0
    if (solid and state.surface_height < NEAR_GROUND) or state.situation & _ON_SURFACE:
        first = math.isnan(seen.sink_rate)
        if first and not simulated:
            # The game tells of a hull's touch only by the situation, and some steps late.
            least = min(seen.moving_climb, seen.moving_climb_before)
            seen.last_climb = least if least < math.inf else 0.0
        # Once in the water, sinking to the depth at which it floats is no further touch.
        afloat = state.situation == _SPLASHED and not first
        if seen.flown and (solid or not afloat) and not seen.sink_rate >= -seen.last_climb:
            seen.sink_rate, seen.moved_ut = -seen.last_climb, state.ut
            touch = FIRST_TOUCH if first else HARDER_TOUCH
    elif state.surface_height > seen.rest_height + (_AIRBORNE if seen.flown else _LIFTED):
        seen.flown, seen.sink_rate = True, math.nan
    climb = state.vertical_speed
    if climb <= 0.0 < seen.last_climb:
        note_reach(seen, state)
    seen.last_climb = climb
    if abs(climb) > STOPPED:
        seen.moving_climb_before, seen.moving_climb = seen.moving_climb, climb
    return touch


@compiled
def note_reach(seen: Observed, state: State) -> None:
    seen.apogee = max(seen.apogee, state.altitude)
    seen.downrange = max(seen.downrange, ground_distance(state, seen.start_fixed))


@compiled
def ground_distance(state: State, direction_fixed: Vec3) -> float:
    """[m] from under the centre of mass."""
    position_fixed = vec.unrotate(state.world_from_fixed, state.position_world)
    ground_radius = vec.norm(state.position_world) - state.surface_height
    return ground_radius * vec.angle_between(position_fixed, direction_fixed)
