"""Distances to a part's shape. Points and directions are in the collider's own frame."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.jit import compiled
from flybridge.maths.vec import add_scaled, apply, dot, norm, sub, unit
from flybridge.sim.physics.ship import Collider

BISECTIONS = 14
MARCHES = 200
ARRIVED = 1e-4  # [m]


@compiled
def _to_box(half: Vec3, point: Vec3) -> tuple[float, Vec3]:
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    distance = max(x, y, z)
    if distance > 0.0:
        outward = (max(x, 0.0), max(y, 0.0), max(z, 0.0))
        distance = norm(outward)
    else:
        outward = (1.0 * (x == distance), 1.0 * (y == distance), 1.0 * (z == distance))
    x, y, z = unit(outward)
    return distance, (
        math.copysign(x, point[0]),
        math.copysign(y, point[1]),
        math.copysign(z, point[2]),
    )


@compiled
def _to_cone(collider: Collider, point: Vec3) -> tuple[float, Vec3]:
    height, radial = collider.half[1], math.sqrt(point[0] ** 2 + point[2] ** 2)
    flare = collider.top_radius - collider.bottom_radius
    length = math.sqrt(flare * flare + 4.0 * height * height)
    out, up = 2.0 * height / length, -flare / length
    from_bottom = (radial - collider.bottom_radius, point[1] + height)
    distance = out * from_bottom[0] + up * from_bottom[1]
    along = out * from_bottom[1] - up * from_bottom[0]
    beyond_end = abs(point[1]) - height
    end_radius = collider.top_radius if point[1] > 0.0 else collider.bottom_radius
    if beyond_end > min(distance, 0.0) and radial <= end_radius:
        distance, out, up = beyond_end, 0.0, math.copysign(1.0, point[1])
    elif max(distance, beyond_end) > 0.0 and not 0.0 <= along <= length:
        out, up = from_bottom if along < 0.0 else (radial - collider.top_radius, point[1] - height)
        distance = math.sqrt(out * out + up * up)
        out, up = out / distance, up / distance
    x, z = (point[0] / radial, point[2] / radial) if radial > 0.0 else (1.0, 0.0)
    return distance, (out * x, up, out * z)


@compiled
def distance_to(collider: Collider, point: Vec3) -> tuple[float, Vec3]:
    """The signed distance [m], negative inside, and the outward normal."""
    return _to_cone(collider, point) if collider.round else _to_box(collider.half, point)


@compiled
def nearest_on_segment(collider: Collider, start: Vec3, end: Vec3) -> float:
    """How far along the segment, from 0 to 1, it is nearest or deepest. The shape is convex."""
    line = sub(end, start)
    if dot(distance_to(collider, start)[1], line) >= 0.0:
        return 0.0
    if dot(distance_to(collider, end)[1], line) <= 0.0:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(BISECTIONS):
        middle = 0.5 * (low + high)
        if dot(distance_to(collider, add_scaled(start, line, middle))[1], line) < 0.0:
            low = middle
        else:
            high = middle
    return 0.5 * (low + high)


@compiled
def ray_hit(
    collider: Collider, start: Vec3, direction: Vec3, radius: float, limit: float
) -> tuple[float, Vec3]:
    """How far [m] a ball goes before it touches, and the normal there; infinite past `limit`."""
    length = 0.0
    for _ in range(MARCHES):
        distance, normal = distance_to(collider, add_scaled(start, direction, length))
        if distance < radius + ARRIVED:
            return length, normal
        closing = -dot(normal, direction)
        if closing <= 0.0:
            break
        # The shape lies wholly behind its tangent plane, so the ray can go straight to that.
        length += (distance - radius) / closing
        if length > limit:
            break
    return math.inf, direction


@compiled
def ray_entry(collider: Collider, origin_body: Vec3, direction_body: Vec3, limit: float) -> float:
    """[m] along a ray in the body frame. Infinite if it misses the part, or starts inside it."""
    start = apply(collider.axes_body, sub(origin_body, collider.centre_body))
    direction = apply(collider.axes_body, unit(direction_body))
    distance, _ = ray_hit(collider, start, direction, 0.0, min(limit, norm(start) + collider.reach))
    return distance if collider.solid and distance > 0.0 else math.inf
