"""All vessels together, so that a phase of the step is one call however many there are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from flybridge.core.geometry import Mat3, Quat, Vec3
from flybridge.jit import compiled, compiled_as
from flybridge.jit.record_types import address_of, bundle_like
from flybridge.jit.records import Bundle, Ints, Record, Rows
from flybridge.maths.vec import norm, sub
from flybridge.sim.physics.ship import Ship

# A hull and a leg make at most 20 with the ground. Against other vessels there is no such bound.
CONTACTS_PER_PART = 20
REMEMBERED_CONTACTS = 1024


class Step(Record):
    ut: float  # [s]
    dt: float  # [s]
    tick: int  # counts the steps whose inputs have been collected
    # Set while a step's state and forces are worked out anew: actuators stay where they are.
    again: bool
    settling: bool  # a vessel is being stood on the ground, so only its weight acts
    on_rails: bool  # rails warp: what flies is moved along its conic, outside the kernels
    delay: int  # extra steps on every actuator
    sketchy: bool  # some figures of distant vessels have been left to `fill_in`
    contact_count: int
    remembered_count: int


class Upkeep(Record):
    """Where the opening of steps stands."""

    countdown: int  # steps to the next round of what changes slowly
    chore: int  # the one that needs Python
    busy: bool  # there may be tasks


class Cheats(Record):
    infinite_propellant: bool
    infinite_electricity: bool
    no_crash_damage: bool
    ignore_max_temperature: bool
    gravity_factor: float = 1.0


class Scatter(Record):
    """Factors on what the parts really do, which their rows do not show."""

    thrust: float = 1.0
    drag: float = 1.0
    lift: float = 1.0
    spool: float = 1.0
    misalignment: Quat = (0.0, 0.0, 0.0, 1.0)  # turns the thrust, in the body frame
    bending_rate: float = 1.0  # [rad/s] the rest are as in `Dispersion`
    bending_damping: float
    bending_gain: float
    jitter: float
    lost_ticks: float
    noise_seed: int


class GroundTurn(Record):
    """How a main body stands, worked out once for all the vessels about it."""

    ut: float = math.nan  # [s]
    world_from_fixed: Quat


class Mover(Record):
    """A vessel in the contact solver. Velocities are in world axes, relative to the ground."""

    inverse_mass: float
    inverse_inertia: Mat3
    velocity: Vec3
    spin: Vec3


class Remembered(Record):
    """A contact's identity and impulse: the solver starts from those of the step before."""

    first_key: int
    second_key: int
    feature: int
    impulse: Vec3  # [N s] on the first vessel, in world axes


class ContactRow(Record):
    first: int  # index in the fleet
    second: int  # likewise; the fleet's size stands for the ground
    first_part: int
    second_part: int
    feature: int
    leg: int  # its row, for the spring of a leg; otherwise -1
    first_lever: Vec3  # [m] in world axes
    second_lever: Vec3
    normal: Vec3  # toward the first
    gap: float  # [m]
    skin: float  # [m] the gap at which a blow counts
    drift: Vec3  # [m/s] of the first surface past the second, from moving hinges
    friction: float
    rolling: Vec3  # the direction in which a wheel rolls, or zero
    rolling_limit: float  # [N s] that its brake can give
    drive: float  # [N s] that its motor gives
    side_friction: float  # across the direction of rolling, if that is less than `friction`
    first_tolerance: float  # [m/s]
    second_tolerance: float
    escape_speed: float  # [m/s] at most, out of an overlap

    target: float  # [m/s] the least speed apart
    softness: float  # [m/s for each N s]
    speed: float  # [m/s] of approach
    first_breaks: bool
    second_breaks: bool
    directions: Mat3  # the normal and two tangents
    masses: Vec3  # [kg] felt along each; along the tangents, 0 until it has been pressed
    impulses: Vec3  # [N s] along each
    change: Vec3  # [N s] of those in the last sweep
    heading: Vec3  # [N s] the conjugate direction


class Fleet(Bundle):
    step: Step
    cheats: Cheats
    scatter: Scatter
    remembered: Rows[Remembered]
    sample: Ship  # gives the compiler the type of what `addresses` point to
    addresses: Ints
    picked: Ints  # it starts with the indices that `picking` last gave
    turns: Rows[GroundTurn]  # by the body's index
    movers: Rows[Mover]  # one for each vessel, then the ground
    contacts: Rows[ContactRow]  # the last takes what does not fit, and `World.touch` makes room


def build_fleet(
    ships: Sequence[Ship],
    step: Step,
    cheats: Cheats,
    scatter: Scatter,
    remembered: Rows[Remembered],
    least_room: int = 0,
) -> Fleet:
    """A fleet of one ship or more. It holds addresses, so it is never copied or pickled."""
    room = max(least_room, 2 + CONTACTS_PER_PART * sum(len(ship.colliders) for ship in ships))
    fleet = Fleet(
        step=step,
        cheats=cheats,
        scatter=scatter,
        remembered=remembered,
        sample=ships[0],
        addresses=np.array([address_of(ship) for ship in ships], np.int64),
        picked=np.zeros(len(ships), np.int64),
        turns=GroundTurn.rows(1 + max(ship.planet.figures.index for ship in ships)),
        movers=Mover.rows(len(ships) + 1),
        contacts=ContactRow.rows(room),
    )
    vars(fleet)["_ships"] = tuple(ships)
    return fleet


def ship_at(fleet: Fleet, index: int) -> Ship:
    return cast(Ship, vars(fleet)["_ships"][index])


def _compiled_ship_at(fleet: Fleet, index: int) -> Ship:
    return bundle_like(fleet.sample, fleet.addresses[index])  # type: ignore[no-any-return]


compiled_as(ship_at, _compiled_ship_at)


@compiled
def are_within(ship: Ship, other: Ship, gap: float) -> bool:
    """Whether any of their parts may be less than `gap` [m] apart."""
    apart = norm(sub(ship.blocks.state.position_world, other.blocks.state.position_world))
    near = apart < ship.motion.reach + other.motion.reach + gap
    return near and ship.planet.figures.index == other.planet.figures.index
