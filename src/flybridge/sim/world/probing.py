"""Questions about a vessel that change nothing: rays, and the air's force in supposed states."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from flybridge.core.errors import ArgumentError
from flybridge.core.geometry import Vec3
from flybridge.ground.layers import ground_at
from flybridge.host.question import STATE_LENGTH, Question
from flybridge.jit import kernel
from flybridge.jit.records import Floats
from flybridge.sim.physics.aero import suppose
from flybridge.sim.physics.contact.distance import ray_entry
from flybridge.sim.physics.ship import Ship
from flybridge.sim.space.planet import Planet
from flybridge.sim.vessel.part import SimPart


def cast_ray(
    parts: Sequence[SimPart], origin_body: Vec3, direction_body: Vec3
) -> tuple[float, SimPart] | None:
    """The first part that the ray enters, and how far [m] along it. It leaves any it starts in."""
    nearest, hit = math.inf, None
    for part in parts:
        distance = ray_entry(part.collider.row, origin_body, direction_body, nearest)
        if distance < nearest:
            nearest, hit = distance, part
    return None if hit is None else (nearest, hit)


def supposed_wrenches(ship: Ship, planet: Planet, left_out: list[int], states: Floats) -> Floats:
    """The port's `aero_wrench`, in the air of `planet` and without the cubes of some parts."""
    states = np.require(states, np.float64, ("C", "W"))
    if states.ndim != 2 or states.shape[1] != STATE_LENGTH:
        raise ArgumentError(f"Each state must have {STATE_LENGTH} values.")
    if planet is not ship.planet:
        ship = ship.about(planet)
    wrenches, before = np.zeros((len(states), 6)), ship.cubes["exposed"][left_out]
    _expose(ship, left_out, False)
    try:
        suppose(ship, states, wrenches)
    finally:
        _expose(ship, left_out, before)
    return wrenches


@kernel
def answer(ship: Ship, question: Question) -> None:
    topic, planet = question.topic, ship.planet
    if topic.is_air:
        for index in range(6):
            question.wrenches[0, index] = 0.0
        suppose(ship, question.states, question.wrenches)
    else:
        ground = ground_at(planet.ground, topic.up_fixed, len(planet.ground.terraces))[0]
        topic.altitude = max(ground, 0.0) if planet.figures.ocean_density else ground


def _expose(ship: Ship, parts: list[int], exposed: ArrayLike) -> None:
    if parts:
        ship.cubes["exposed"][parts], ship.motion.cube_power = exposed, 0.0
