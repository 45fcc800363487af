"""Structures that several classes return."""

from __future__ import annotations

from typing import NamedTuple

from flybridge.core.geometry import Vec3
from flybridge.rpc.declare import struct


@struct("SpaceCenter")
class BoundingBox(NamedTuple):
    """Opposite corners [m] of a box whose edges follow a frame's axes."""

    min: Vec3
    max: Vec3


@struct("SpaceCenter")
class Wrench(NamedTuple):
    """A force [N], and a torque [N m] about the centre of mass."""

    force: Vec3
    torque: Vec3
