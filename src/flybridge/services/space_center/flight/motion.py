"""The arithmetic of reference frames: into one, and out of one."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

from flybridge.core.geometry import ZERO, Quat, Vec3
from flybridge.jit import compiled
from flybridge.maths.places import east_of
from flybridge.maths.vec import (
    add,
    add_scaled,
    compose,
    cross,
    dot,
    inverse,
    norm,
    quat_from_axes,
    rotate,
    scale,
    sub,
    unit,
    unrotate,
)
from flybridge.services.shared.handles import FrameMotion
from flybridge.services.space_center.shapes import BoundingBox

STILL = 1e-6  # [m/s] a slower motion has no direction


class MovingFrame(FrameMotion):
    """Plain names convert from the world into the frame; `_world` ones convert back."""

    __slots__ = ()

    def position(self, position_world: Vec3) -> Vec3:
        return unrotate(self.world_from_frame, sub(position_world, self.origin_world))

    def direction(self, direction_world: Vec3) -> Vec3:
        return unrotate(self.world_from_frame, direction_world)

    def rotation(self, world_from_thing: Quat) -> Quat:
        return compose(inverse(self.world_from_frame), world_from_thing)

    def velocity(self, position_world: Vec3, velocity_world: Vec3) -> Vec3:
        return unrotate(self.world_from_frame, self.drift_world(position_world, velocity_world))

    def drift_world(self, position_world: Vec3, velocity_world: Vec3) -> Vec3:
        """The velocity relative to the frame, still in the world's axes."""
        return sub(velocity_world, self._carried(position_world))

    def angular_velocity(self, rate_world: Vec3) -> Vec3:
        return unrotate(self.world_from_frame, sub(rate_world, self.rate_world))

    def box(self, points_world: Iterable[Vec3]) -> BoundingBox:
        x, y, z = zip(*map(self.position, points_world), strict=True)
        return BoundingBox((min(x), min(y), min(z)), (max(x), max(y), max(z)))

    def position_world(self, position: Vec3) -> Vec3:
        return add(self.origin_world, rotate(self.world_from_frame, position))

    def direction_world(self, direction: Vec3) -> Vec3:
        return rotate(self.world_from_frame, direction)

    def rotation_world(self, frame_from_thing: Quat) -> Quat:
        return compose(self.world_from_frame, frame_from_thing)

    def velocity_world_at(self, position: Vec3, velocity: Vec3) -> Vec3:
        carried = self._carried(self.position_world(position))
        return add(carried, rotate(self.world_from_frame, velocity))

    def angular_velocity_world(self, rate: Vec3) -> Vec3:
        return add(self.rate_world, rotate(self.world_from_frame, rate))

    def _carried(self, position_world: Vec3) -> Vec3:
        lever = sub(position_world, self.origin_world)
        return add(self.velocity_world, cross(self.rate_world, lever))


def corners(low: Vec3, high: Vec3) -> Iterable[Vec3]:
    return product((low[0], high[0]), (low[1], high[1]), (low[2], high[2]))


@compiled
def path_axes(position: Vec3, velocity: Vec3, side: float = 1.0) -> Quat:
    """Anti-radial, prograde and normal; with `side` -1, the first and last are reversed.

    What is at rest counts as rising, and what moves vertically as leaning east.
    """
    up = unit(position)
    ahead = unit(velocity) if norm(velocity) > STILL else up
    normal = cross(ahead, up)
    if norm(normal) < 1e-9:
        normal = cross(east_of(up), ahead if dot(ahead, up) > 0.0 else scale(ahead, -1.0))
    normal = scale(unit(normal), side)
    return quat_from_axes(cross(ahead, normal), ahead, normal)


@compiled
def path_rate(position: Vec3, position_rate: Vec3, velocity: Vec3, velocity_rate: Vec3) -> Vec3:
    """[rad/s] of `path_axes`."""
    speed, normal = norm(velocity), cross(velocity, position)
    if speed <= STILL:
        return ZERO
    # With a whole exponent a kernel would multiply, and round otherwise than Python does.
    turn = scale(cross(velocity, velocity_rate), speed**-2.0)
    if norm(normal) < 1e-9 * speed * norm(position):
        return turn
    normal_rate = add(cross(velocity_rate, position), cross(velocity, position_rate))
    twist = dot(normal_rate, cross(velocity, normal)) / (speed * dot(normal, normal))
    return add_scaled(turn, velocity, twist / speed)
