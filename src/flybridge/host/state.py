"""A vessel's rigid body and the air around it, as sensed. Frames: docs/reference/frames.md."""

from __future__ import annotations

import math
from enum import IntEnum

from flybridge.core.geometry import ZERO, Mat3, Quat, Vec3
from flybridge.jit import compiled
from flybridge.jit.records import Record
from flybridge.maths.vec import add, compose, cross, quat_from_turn, rotate, sub


class Situation(IntEnum):
    """The game's own numbers."""

    LANDED = 1
    SPLASHED = 2
    PRELAUNCH = 4
    FLYING = 8
    SUB_ORBITAL = 16
    ORBITING = 32
    ESCAPING = 64
    DOCKED = 128


class State(Record):
    """Filled at `sense`, except the delivered wrenches and the contact, which `actuate` fills.

    So the fly-by-wire chain reads the wrenches that caused the change of rate it measures, and an
    observer reads those that are about to act.
    """

    ut: float  # [s]
    dt: float  # [s]
    mission_time: float  # [s]
    situation: int  # a Situation

    position_world: Vec3  # [m] of the centre of mass
    velocity_world: Vec3  # [m/s]
    surface_velocity_world: Vec3  # [m/s] relative to the ground and the air
    world_from_body: Quat = (0.0, 0.0, 0.0, 1.0)
    rate_body: Vec3  # [rad/s] relative to inertial space
    # What the root part adds to those two. Zero in the game, where they are the root's already.
    bend_body: Vec3  # [rad]
    bend_rate_body: Vec3  # [rad/s]
    gravity_world: Vec3  # [m/s²]
    planet_rate_world: Vec3  # [rad/s] the main body's spin
    world_from_fixed: Quat = (0.0, 0.0, 0.0, 1.0)

    mass: float  # [kg]
    propellant_mass: float  # [kg] of the resources that its engines and thrusters burn
    com_body: Vec3  # [m] a lever is a row's position less this
    inertia_body: Mat3  # [kg m²] about the centre of mass: what the motion obeys
    published_inertia_body: Vec3  # [kg m²] the game's diagonal, with masses at the part origins

    latitude: float  # [rad]
    longitude: float  # [rad]
    altitude: float  # [m] above sea level
    terrain_altitude: float  # [m] of the ground below; negative under the sea
    surface_height: float  # [m] of the centre of mass above the ground or the sea
    terrain_normal_body: Vec3
    vertical_speed: float  # [m/s]

    static_pressure: float  # [Pa]
    density: float  # [kg/m³]
    temperature: float  # [K]
    speed_of_sound: float  # [m/s]
    mach: float  # the game's, which trails the airspeed
    dynamic_pressure: float  # [Pa] from the present airspeed

    hottest_skin: float = math.nan  # [K] of any part
    heat_share: float = math.nan  # of its limit, that the skin or inside nearest to one has reached

    # Forces [N] on the vessel, and torques [N m] about its centre of mass.
    engine_force_body: Vec3
    engine_torque_body: Vec3
    rcs_force_body: Vec3
    rcs_torque_body: Vec3
    wheel_torque_body: Vec3
    aero_force_body: Vec3  # surfaces included
    aero_torque_body: Vec3
    felt_acceleration_body: Vec3  # [m/s²] from everything but gravity

    parts_on_ground: int  # legs and wheels included
    hull_on_ground: bool  # a part without a leg or wheel touches the ground
    wheel_part_on_ground: bool  # a leg or wheel touches it with its structure
    first_contact_part: int  # persistentId of the first part on the ground, or 0
    parts_colliding: int  # with another vessel


@compiled
def world_from_root(state: State) -> Quat:
    """The attitude as kRPC reads it. Clients and controllers are given no other."""
    bend = state.bend_body
    if bend == ZERO:
        return state.world_from_body
    return compose(state.world_from_body, quat_from_turn(bend))


@compiled
def root_rate_body(state: State) -> Vec3:
    """[rad/s] likewise."""
    return add(state.rate_body, state.bend_rate_body)


@compiled
def point_world(state: State, point_body: Vec3) -> Vec3:
    lever = rotate(state.world_from_body, sub(point_body, state.com_body))
    return add(state.position_world, lever)


@compiled
def point_velocity_world(state: State, point_body: Vec3) -> Vec3:
    swing = cross(state.rate_body, sub(point_body, state.com_body))
    return add(state.velocity_world, rotate(state.world_from_body, swing))
