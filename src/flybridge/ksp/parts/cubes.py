"""Drag cubes, and estimates for those that the game renders at run time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from flybridge.core.geometry import Vec3
from flybridge.jit import compiled
from flybridge.maths.vec import vec3


@dataclass(frozen=True, slots=True)
class DragCube:
    """Faces are in the order +X, -X, +Y, -Y, +Z, -Z of the part."""

    area: tuple[float, ...]  # [m²] (6,)
    drag: tuple[float, ...]  # (6,) coefficient
    center: Vec3  # [m] of the bounding box
    size: Vec3  # [m]


@compiled
def area_facing(areas: Sequence[float], direction: Vec3) -> float:
    """[m²] of the faces that look along `direction`, a unit vector of the part's frame."""
    total = 0.0
    for axis in range(3):
        cosine = direction[axis]
        if abs(cosine) > 1e-4:
            total += abs(cosine) * areas[2 * axis + (cosine < 0.0)]
    return total


def mean_cube(a: DragCube, b: DragCube) -> DragCube:
    def mean(first: Sequence[float], second: Sequence[float]) -> tuple[float, ...]:
        return tuple((x + y) / 2.0 for x, y in zip(first, second, strict=True))

    return DragCube(
        mean(a.area, b.area),
        mean(a.drag, b.drag),
        vec3(mean(a.center, b.center)),
        vec3(mean(a.size, b.size)),
    )


def turned_cube(profile: Sequence[tuple[float, float]]) -> DragCube:
    """The cube of a solid of revolution about +Y, from (height, radius) [m] by rising height.

    A face's coefficient is taken as the mean, over what that face shows, of the cosine between
    the surface's normal and the face's. That gives 0.785 for the side of a cylinder and 1 for
    its end, where the game's tanks have about 0.77, and 0.91 or more.
    """
    side = side_drag = 0.0
    for (y0, r0), (y1, r1) in pairwise(profile):
        if y1 > y0:
            strip = (r0 + r1) * (y1 - y0)
            side += strip
            side_drag += strip * math.pi / 4.0 * (y1 - y0) / math.hypot(y1 - y0, r1 - r0)
    side_drag = side_drag / side if side else 0.0
    radius = max(radius for _, radius in profile)
    end = math.pi * radius**2
    bottom, top = profile[0][0], profile[-1][0]
    return DragCube(
        area=(side, side, end, end, side, side),
        drag=(
            *(side_drag, side_drag),
            *(_end_drag(profile[::-1]), _end_drag(profile)),
            *(side_drag, side_drag),
        ),
        center=(0.0, (bottom + top) / 2.0, 0.0),
        size=(2.0 * radius, top - bottom, 2.0 * radius),
    )


def _end_drag(profile: Sequence[tuple[float, float]]) -> float:
    """The coefficient of the end at which `profile` starts."""
    seen = profile[0][1]
    weighted = seen**2
    for (y0, r0), (y1, r1) in pairwise(profile):
        if r1 > seen:
            weighted += (r1**2 - seen**2) * (r1 - r0) / math.hypot(y1 - y0, r1 - r0)
            seen = r1
    return weighted / seen**2 if seen**2 else 0.0
