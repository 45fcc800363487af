"""From a part's drag cube and its neighbours' to the rows that the air and the heat act on.

Here a cube is one run of numbers: the faces' areas and coefficients, then the centre and the size.
Python gives these functions lists as a vessel is built, and a kernel gives them arrays.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from flybridge.core.geometry import Quat, Vec3
from flybridge.jit import compiled, compiled_as
from flybridge.jit.records import Bundle, Floats, Ints, Record, Rows
from flybridge.ksp.parts.cubes import DragCube, area_facing
from flybridge.ksp.physics import stock_physics
from flybridge.maths.curves import hermite
from flybridge.maths.vec import rotate, scale, times, unrotate, vec3
from flybridge.sim.physics.rigging import PartRigging
from flybridge.sim.physics.ship import Cube, PartHeat, Ship
from flybridge.sim.vessel.skins import write_skin

Numbers: TypeAlias = "list[float] | Floats"
_DRAG, _CENTRE, _SIZE, _END = 6, 12, 15, 18
LEAST_COEFFICIENT = 1e-6
_REMAP = stock_physics().drag_curves["DRAG_CD"]
_REMAP_KEYS = np.array(_REMAP.keys)
_BODY_LIFT = stock_physics().constants["bodyLiftMultiplier"]


class Blend(Record):
    part: int
    lift_multiplier: float
    first_cover: int
    end_cover: int


class ShapeRows(Bundle):
    """What a kernel needs to change a part's shape, and after it those of the parts it covers."""

    rigging: PartRigging
    blends: Rows[Blend]
    cubes: Floats  # (blend, 4, 18) the two ends; room for their blend, and for what is left of it
    materials: Floats  # (blend, 4) as `write_skin` takes it
    covers: Floats  # (cover, 4) a direction of the part, and the area [m²] that is covered there
    neighbours: Ints  # for each cover, the part that makes it, or -1 if it never changes


def numbers_of(cube: DragCube) -> list[float]:
    return [*cube.area, *cube.drag, *cube.center, *cube.size]


def blend(start: DragCube, end: DragCube, share: float) -> DragCube:
    if share <= 0.0 or share >= 1.0:
        return start if share <= 0.0 else end
    cube = numbers_of(start)
    _mix(cube, numbers_of(end), share, cube)
    area, drag = tuple(cube[:_DRAG]), tuple(cube[_DRAG:_CENTRE])
    return DragCube(area, drag, vec3(cube[_CENTRE:]), vec3(cube[_SIZE:]))


@compiled
def _mix(start: Numbers, end: Numbers, share: float, into: Numbers) -> None:
    for at in range(_END):
        into[at] = end[at] if share >= 1.0 else start[at] + share * (end[at] - start[at])


@compiled
def covered_area(
    body_from_part: Quat, direction_part: Vec3, body_from_other: Quat, areas: Sequence[float]
) -> float:
    """[m²] by the neighbour, with these faces, that is on the node in that direction."""
    back = unrotate(body_from_other, rotate(body_from_part, direction_part))
    return area_facing(areas, scale(back, -1.0))


@compiled
def occlude(cube: Numbers, covers: Sequence[Sequence[float]] | Floats) -> None:
    """Take from it what its neighbours cover, as in `ShapeRows.covers`."""
    for index in range(len(covers)):
        cover = covers[index]
        for axis in range(3):
            cosine = cover[axis]
            if abs(cosine) > 1e-4:
                face = 2 * axis + (cosine < 0.0)
                area, drag = cube[face], cube[_DRAG + face]
                cube[face] = left = max(0.0, area - cover[3] * abs(cosine))
                # What is covered counts as flat, so the rest is more pointed than the whole was.
                rest = drag * area - (area - left)
                cube[_DRAG + face] = max(0.0, rest / left) if left != 0.0 else 0.0


@compiled
def change_shape(ship: Ship, shape: ShapeRows, blends: bool, share: float) -> None:
    """A step of a module's motion. It `blends` if it is the one that decides its part's cube."""
    if blends:
        shape.rigging.points[shape.blends[0].part].share = share
    for index in range(len(shape.blends)):
        row, cubes = shape.blends[index], shape.cubes[index]
        part, whole, left = row.part, cubes[2], cubes[3]
        for at in range(row.first_cover, row.end_cover):
            cover, other = shape.covers[at], shape.neighbours[at]
            if other >= 0:
                (a, c, e), (b, d, f) = ship.heats[other].whole_plus, ship.heats[other].whole_minus
                own, theirs = ship.part_masses[part], ship.part_masses[other].body_from_part
                direction, areas = _three(cover, 0, 1), (a, b, c, d, e, f)
                cover[3] = covered_area(own.body_from_part, direction, theirs, areas)
        _mix(cubes[0], cubes[1], shape.rigging.points[part].share, whole)
        _mix(whole, whole, 1.0, left)
        occlude(left, shape.covers[row.first_cover : row.end_cover])
        material = shape.materials[index]
        write_shape(ship.cubes[part], ship.heats[part], whole, left, row.lift_multiplier, material)
    ship.motion.cube_power = 0.0


@compiled
def write_shape(
    row: Cube,
    heat: PartHeat,
    whole: Numbers,
    left: Numbers,
    lift_multiplier: float,
    material: Numbers,
) -> None:
    """`left` is what its neighbours leave of the `whole` cube."""
    heat.centre_part, heat.half = _three(whole, _CENTRE, 1), scale(_three(whole, _SIZE, 1), 0.5)
    heat.whole_plus, heat.whole_minus = _three(whole, 0, 2), _three(whole, 1, 2)
    heat.open_plus, heat.open_minus = _three(left, 0, 2), _three(left, 1, 2)
    heat.drag_plus = times(heat.whole_plus, _three(whole, _DRAG, 2))
    heat.drag_minus = times(heat.whole_minus, _three(whole, _DRAG + 1, 2))
    write_skin(heat, left[0] + left[1] + left[2] + left[3] + left[4] + left[5], material)
    if row.exposed:
        row.area_plus, row.log_plus, row.lift_plus = _side(left, 0, lift_multiplier)
        row.area_minus, row.log_minus, row.lift_minus = _side(left, 1, lift_multiplier)


@compiled
def _side(cube: Numbers, first: int, lift_multiplier: float) -> tuple[Vec3, Vec3, Vec3]:
    areas, (x, y, z) = _three(cube, first, 2), _three(cube, _DRAG + first, 2)
    lifts = scale(times(areas, (x, y, z)), lift_multiplier * _BODY_LIFT)
    beyond_one = max(x, 1.0), max(y, 1.0), max(z, 1.0)
    return times(areas, beyond_one), (_log(x), _log(y), _log(z)), lifts


@compiled
def _log(drag: float) -> float:
    return math.log(max(_remapped(drag), LEAST_COEFFICIENT)) if drag < 1.0 else 0.0


def _remapped(drag: float) -> float:
    return _REMAP(drag)


def _compiled_remapped(drag: float) -> float:
    return hermite(_REMAP_KEYS, 0, len(_REMAP_KEYS), drag)


compiled_as(_remapped, _compiled_remapped)


@compiled
def _three(values: Numbers, first: int, stride: int) -> Vec3:
    return values[first], values[first + stride], values[first + 2 * stride]
