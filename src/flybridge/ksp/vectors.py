"""Vectors and quaternions as tuples, in the game's axes. Quaternions are x, y, z, w."""

from __future__ import annotations

import math
from collections.abc import Sequence

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]

ZERO: Vec3 = (0.0, 0.0, 0.0)
UP: Vec3 = (0.0, 1.0, 0.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)


def vec3(values: Sequence[float]) -> Vec3:
    return (float(values[0]), float(values[1]), float(values[2]))


def add(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(a: Vec3, factor: float) -> Vec3:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec3, b: Vec3) -> Vec3:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def unit(a: Vec3) -> Vec3:
    """`a` at length 1; zero stays zero."""
    length = math.hypot(*a)
    return scale(a, 1.0 / length) if length > 1e-12 else ZERO


def rotate(q: Quat, v: Vec3) -> Vec3:
    axis = q[:3]
    twice = scale(cross(axis, v), 2.0)
    return add(add(v, scale(twice, q[3])), cross(axis, twice))


def compose(a: Quat, b: Quat) -> Quat:
    """The rotation `b` followed by `a`."""
    x, y, z = add(add(scale(b[:3], a[3]), scale(a[:3], b[3])), cross(a[:3], b[:3]))
    return (x, y, z, a[3] * b[3] - dot(a[:3], b[:3]))


def inverse(q: Quat) -> Quat:
    return (-q[0], -q[1], -q[2], q[3])


def about(axis: Vec3, angle: float) -> Quat:
    """The rotation by `angle` [rad] about the unit vector `axis`."""
    x, y, z = scale(axis, math.sin(angle / 2.0))
    return (x, y, z, math.cos(angle / 2.0))
