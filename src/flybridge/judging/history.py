"""What has happened to one vessel, gathered from the host's state as it flies."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from flybridge.core.geometry import Vec3
from flybridge.host.blocks import Blocks
from flybridge.host.port import HostVessel
from flybridge.host.state import Situation
from flybridge.jit.actions import Action
from flybridge.judging import footing, surveying
from flybridge.judging.causes.evidence import CauseEvidence
from flybridge.judging.heat import SAFE_SHARE, NearBurn
from flybridge.judging.observing import (
    FIRST_TOUCH,
    NEAR_GROUND,
    Observation,
    Observed,
    ground_distance,
    observe_step,
)
from flybridge.maths import vec
from flybridge.sim.physics.ship import Canopy, PartHeat, RigidBody
from flybridge.sim.vessel.vessel import SimVessel
from flybridge.sim.world.crashes import Crash

ON_SURFACE = (Situation.LANDED, Situation.SPLASHED, Situation.PRELAUNCH)
_TRAVELLED = 10.0  # [m] over the ground: further than a vessel shifts as it settles or lifts off


@dataclass(frozen=True, slots=True)
class Loss:
    """A step in which a vessel lost parts, and the vessel as it was then."""

    ut: float  # [s]
    blow: Crash | None  # the game does not tell what hit what
    tilt: float  # [rad]
    propellant: float  # [kg]


class VesselHistory:
    def __init__(self, vessel: HostVessel, ut: float) -> None:
        self.vessel = vessel
        state = self.state = vessel.blocks.state  # its last
        self.born_ut = self.start_ut = ut  # a piece has the start of the vessel that it left
        seen = Observed.new(start_fixed=self.position_fixed, apogee=state.altitude)
        seen.flown, seen.propellant = state.situation not in ON_SURFACE, state.propellant_mass
        seen.rest_height = 0.0 if seen.flown else state.surface_height
        seen.surveyed_ut, seen.burn_share = ut, SAFE_SHARE
        self._observation = Observation(seen=seen)
        self._actions: dict[object, Action] = {}  # for `_blocks`, by what else each was made for
        self._blocks: Blocks | None = None
        self.is_close = False  # to the ground: though not active, it is observed in every step
        self.evidence = CauseEvidence()
        self.was_active = False
        self.piloted = False  # a client answers for how it ends
        self.began_afloat = state.situation == Situation.SPLASHED
        self._hot_part: str | None = None  # the title of the one that came nearest to burning
        # The altitude [m], speed [m/s] and distance downrange [m] at which a stage last came off.
        self.separation = (math.nan, math.nan, math.nan)

        self.parts_lost = 0
        self.crash: Loss | None = None  # at the ground, unless it flew on
        self.damage: Loss | None = None  # anywhere else
        self.last_loss: Loss | None = None
        self.tears: tuple[str, ...] = ()  # a sentence for each canopy or panel, each said once
        self.destroyed = False  # nothing is left of it that can be flown
        self.gone = self.recovered = False
        self.docked_to = ""  # the name of the vessel that it has become part of

        self._read_shape()
        self._began_toppled = not self.flown and footing.is_toppled(vessel.blocks, self._ways_up)
        self.leave_alone(ut)

    def __copy__(self) -> VesselHistory:
        its = VesselHistory.__new__(VesselHistory)
        vars(its).update(vars(self), _observation=copy.deepcopy(self._observation))
        its._actions, its._blocks, its.is_close = {}, None, False
        its.evidence = copy.copy(self.evidence)
        return its

    @property
    def seen(self) -> Observed:
        return self._observation.seen

    @property
    def flown(self) -> bool:
        return self.seen.flown

    @property
    def travelled(self) -> float:
        return self.seen.travelled

    @property
    def sink_rate(self) -> float:
        return self.seen.sink_rate

    @property
    def near_burn(self) -> NearBurn | None:
        """None unless a part has come within the heat model's error of its limit."""
        if self._hot_part is None:
            return None
        seen, where = self.seen, "inside" if self.seen.burn_inside else "skin"
        return NearBurn(self._hot_part, where, seen.burn_temperature, seen.burn_limit)

    @property
    def position_fixed(self) -> Vec3:
        return vec.unrotate(self.state.world_from_fixed, self.state.position_world)

    @property
    def speed(self) -> float:
        """[m/s] over the ground."""
        return vec.norm(self.state.surface_velocity_world)

    @property
    def tilt(self) -> float:
        """[rad] of its way up from the vertical; of a wreck, as it crashed."""
        return self.crash.tilt if self.crash else footing.tilt(self.state, self._ways_up)

    @property
    def propellant(self) -> float:
        """[kg] left; of a wreck, as it crashed."""
        loss = self.crash or (self.last_loss if self.destroyed else None)
        if loss:
            return loss.propellant
        return self.state.propellant_mass if self.vessel.loaded else self.seen.propellant

    @property
    def set_out(self) -> bool:
        """Whether it has left its place, through the air or over the ground."""
        return self.flown or self.travelled > _TRAVELLED

    @property
    def wrecked(self) -> bool:
        return self.destroyed or self.crash is not None

    @property
    def is_down(self) -> bool:
        """The situation tells of a touch one step late, and not of a deck that floats."""
        state = self.state
        if state.situation in ON_SURFACE or state.parts_on_ground or self.recovered:
            return True
        return bool(state.parts_colliding) and state.surface_height < NEAR_GROUND

    @property
    def is_bouncing(self) -> bool:
        """Of a vessel that is not down. On a small moon one bounce lasts half a minute."""
        return not (math.isnan(self.sink_rate) or any(self.state.engine_force_body))

    @property
    def toppled(self) -> bool:
        """Whatever way up it has, what the air sets down with no gear out may lie as it falls."""
        if self._began_toppled and not self.flown:
            return False
        blocks = self.vessel.blocks
        gear_out = any(leg.extension > 0.5 for leg in blocks.legs)
        may_lie = self.seen.borne_by_air and not gear_out
        return not may_lie and footing.is_toppled(blocks, self._ways_up)

    def distance_to(self, direction_fixed: Vec3) -> float:
        """[m] over the ground, from under the centre of mass."""
        return ground_distance(self.state, direction_fixed)

    def of_piece(self, piece: HostVessel, ut: float) -> VesselHistory:
        """For what has just come off. It shares the flight so far, and a loss that broke it off."""
        its = copy.copy(self)
        its.vessel, its.state, its.born_ut = piece, piece.blocks.state, ut
        its.was_active = its.piloted = its.destroyed = False
        its.tears = ()
        if not self.lost_parts_at(ut):
            its.parts_lost, its.crash, its.damage, its.last_loss = 0, None, None, None
        its.leave_alone(ut)
        return its

    def remembered(self) -> VesselHistory:
        """A copy to keep with a save. Without its vessel, it does not keep this world in memory."""
        past = copy.copy(self)
        if not self.gone:
            del past.vessel, past.state
        return past

    def resumed(self, vessel: HostVessel, ut: float) -> VesselHistory:
        """Of one that was `remembered`, for the same vessel in a loaded save."""
        its = copy.copy(self)
        its.vessel, its.state = vessel, vessel.blocks.state
        its.leave_alone(ut)
        return its

    def leave_alone(self, ut: float) -> None:
        """From here on, any new order is a client's that flies it from another vessel."""
        self.seen.left_ut = ut
        surveying.has_new_orders(self._surveyed())

    def note_loss(self, ut: float, blow: Crash | None, parts: int = 1) -> None:
        state = self.state
        loss = Loss(ut, blow, self.tilt, self.seen.propellant)
        # The game's last reading of a vessel that is gone may be some steps old.
        if state.surface_height < NEAR_GROUND + 0.2 * self.speed and not (blow and blow.limit):
            self.crash = self.crash or loss
        else:
            self.damage = self.damage or loss
        self.parts_lost += parts
        if not self.lost_parts_at(ut):
            self.last_loss = loss

    def lost_parts_at(self, ut: float) -> bool:
        return self.last_loss is not None and self.last_loss.ut == ut

    def observer(self, active: bool, every: int = 1) -> Action:
        """For every step near the ground, so that no touch is missed, while its blocks stay."""
        vessel, actions = self.vessel, self._follow_blocks()
        if (key := (vessel.loaded, active, every)) not in actions:
            facts = vessel.blocks, vessel.loaded, isinstance(vessel, SimVessel)
            touch = partial(self._touch, active)
            actions[key] = Action(observe_step, self._observation, *facts, then=touch, every=every)
        return actions[key]

    def surveyor(self, active: bool, on_flying_on: Callable[[VesselHistory], object]) -> Action:
        """It follows the `observer`, and holds until an event or its own `then` outdates it."""
        vessel, actions = self.vessel, self._follow_blocks()
        wanted = surveying.ANYTHING * self._is_reshaped()
        wanted |= surveying.HOT_PART * (vessel.loaded and isinstance(vessel, SimVessel))
        wanted |= surveying.UNDER_POWER * bool(self.crash and not self.destroyed)
        if not active:
            wanted |= surveying.NOT_CLOSE if self.is_close else surveying.CLOSE
            wanted |= surveying.NEW_ORDERS * (not self.piloted)
        if wanted not in actions:
            decide, every = partial(self._decide, on_flying_on), surveying.SURVEY_STEPS
            actions[wanted] = Action(
                surveying.survey, self._surveyed(), wanted, then=decide, every=every
            )
        return actions[wanted]

    def _follow_blocks(self) -> dict[object, Action]:
        if self._blocks is not (blocks := self.vessel.blocks):
            self._actions, self._blocks, self.state = {}, blocks, blocks.state
            self.seen.burn_part = -1
        return self._actions

    def _surveyed(self) -> surveying.Surveyed:
        ship = self.vessel.ship if isinstance(self.vessel, SimVessel) else None
        return surveying.Surveyed(
            seen=self.seen,
            blocks=self.vessel.blocks,
            motion=ship.motion if ship else RigidBody.new(),
            canopies=ship.canopies if ship else Canopy.rows(0),
            heats=ship.heats if ship else PartHeat.rows(0),
        )

    def _decide(self, on_flying_on: Callable[[VesselHistory], object], found: int) -> bool:
        """Gives whether the `surveyor` is outdated."""
        if self._is_reshaped():
            self._read_shape()
        if found & surveying.HOT_PART and isinstance(self.vessel, SimVessel):
            self._hot_part = self.vessel.parts[self.seen.burn_part].spec.definition.title
        if found & surveying.UNDER_POWER:
            self.crash, self.damage = None, self.damage or self.crash
            on_flying_on(self)
        self.piloted |= bool(found & surveying.NEW_ORDERS)
        self.is_close ^= bool(found & (surveying.CLOSE | surveying.NOT_CLOSE))
        return found != surveying.HOT_PART

    def _is_reshaped(self) -> bool:
        return self.vessel.topology_generation != self._topology and not self.wrecked

    def _touch(self, active: bool, kind: int) -> None:
        if kind == FIRST_TOUCH and not self.wrecked:
            self._read_shape()
            self.evidence.note_touchdown(self.vessel, self.tilt)
        self.piloted |= active

    def _read_shape(self) -> None:
        self._topology = self.vessel.topology_generation
        self._ways_up = footing.ways_up(self.vessel.blocks)
