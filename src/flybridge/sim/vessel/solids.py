"""A part's shape and own inertia, estimated from its drag cube and its attach nodes.

The game has both from the part's 3D model, which no file describes. A part whose ends look round
becomes a truncated cone, and any other a box.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from types import MappingProxyType

from flybridge.core.geometry import Vec3
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import ENGINES
from flybridge.ksp.vessel import Part
from flybridge.maths.vec import scale

# [m²] own inertia for each kg about x, y, z, as KSP 1.12.5 reported it. Logged by 155xp/ksp-sim.
MEASURED_GYRATION = MappingProxyType({
    "mk1pod.v2": (0.14346, 0.12395, 0.14346),
    "fuelTank.long": (1.272684, 0.186591, 1.272682),
    "liquidEngine2.v2": (0.246193, 0.118567, 0.252560),
    "landingLeg1-2": (0.12543, 0.01087, 0.12543),
    "airbrake1": (0.25435, 0.03116, 0.28294),
    "noseCone": (0.08501, 0.12778, 0.08501),
    "Size3LargeTank": (5.502189, 1.679311, 5.502189),
})  # fmt: skip

# The states in which a part is most compact: what unfolds from it is too frail to stand on.
_COMPACT = ("Clean", "PACKED", "RETRACTED", "Retracted", "neutral", "Default")
_THINNEST = 0.01  # [m] half of it
_NARROWEST_BELL = 0.6  # of the engine's radius
_PLATE_DEPTH = 0.25  # [m] of an engine plate, whose bottom node is at the end of its shroud


@dataclass(frozen=True, slots=True)
class Solid:
    centre: Vec3  # [m] in the part's frame
    half: Vec3  # [m] half the size of the box around it
    radii: tuple[float, float] | None = None  # [m] bottom and top, of a round shape about y

    @property
    def gyration(self) -> Vec3:
        """[m²] inertia for each kg about its own centre of mass, at uniform density."""
        x, y, z = (half * half / 3.0 for half in self.half)
        if self.radii is None:
            return (y + z, x + z, x + y)
        a, b = self.radii
        ends = a * a + a * b + b * b
        axial = 0.3 * (a**4 + a**3 * b + a * a * b * b + a * b**3 + b**4) / ends
        mean = (a * a + 2.0 * a * b + 3.0 * b * b) / (4.0 * ends)
        mean_square = (a * a + 3.0 * a * b + 6.0 * b * b) / (10.0 * ends)
        across = 0.5 * axial + 12.0 * y * (mean_square - mean * mean)
        return (across, axial, across)


def box_of(cube: DragCube) -> Solid:
    x, y, z = (max(0.5 * size, _THINNEST) for size in cube.size)
    return Solid(cube.center, (x, y, z))


def estimate_solid(part: Part) -> Solid:
    cube = _compact_cube(part)
    box = _between_nodes(part, box_of(cube))
    return _cone(part, cube, box) or (box if part.definition.has_cube_drag else _trimmed(cube, box))


def outside_of_mount(box: Solid, node: Vec3) -> Solid:
    """A radial decoupler's box, less the feet that are sunk into the hull beyond `node` along x."""
    low, high = box.centre[0] - box.half[0], box.centre[0] + box.half[0]
    if box.radii is not None or not box.centre[0] < node[0] < high:
        return box
    centre, half = 0.5 * (low + node[0]), 0.5 * (node[0] - low)
    return Solid((centre, *box.centre[1:]), (half, *box.half[1:]))


def own_gyration(part: Part, solid: Solid) -> Vec3:
    return MEASURED_GYRATION.get(part.name) or estimated_gyration(part, solid)


def estimated_gyration(part: Part, solid: Solid) -> Vec3:
    """[m²] A flat part fills its box like a rectangle or a triangle, or something between."""
    if solid.radii is not None:
        return solid.gyration
    fill = min(max(_fill(_compact_cube(part), solid), 0.5), 1.0)
    return scale(solid.gyration, (1.0 + 2.0 * fill) / 3.0)


def _compact_cube(part: Part) -> DragCube:
    cube = next((part.cubes[state] for state in _COMPACT if state in part.cubes), None)
    return cube or min(part.cubes.values(), key=lambda cube: math.prod(cube.size))


def _fill(cube: DragCube, box: Solid) -> float:
    """The share of the box's largest face that the part covers."""
    thin = box.half.index(min(box.half))
    return cube.area[2 * thin] * box.half[thin] / (4.0 * math.prod(box.half))


def _between_nodes(part: Part, box: Solid) -> Solid:
    """A stack part ends at its nodes. Trust them: some cubes are left from older models."""
    heights = {
        name.rstrip("0123456789"): node.position[1]
        for name, node in part.nodes.items()
        if name in ("top", "bottom", "top01", "bottom01") and abs(node.direction[1]) > 0.99
    }
    bottom, top = box.centre[1] - box.half[1], box.centre[1] + box.half[1]
    if len(heights) == 2:
        low, high = sorted(heights.values())
        if (plate := part.module("ModuleDecouple")) and plate.flag("isEnginePlate", False):
            low = high - _PLATE_DEPTH
        # A bare engine can be shorter than its nodes, which are spaced for its shroud.
        bottom, top = max(low, high - 2.0 * box.half[1]), high
    elif "bottom" in heights and bottom < heights["bottom"] < top:
        bottom = heights["bottom"]
    centre = (box.centre[0], 0.5 * (bottom + top), box.centre[2])
    return Solid(centre, (box.half[0], max(0.5 * (top - bottom), _THINNEST), box.half[2]))


def _cone(part: Part, cube: DragCube, box: Solid) -> Solid | None:
    narrow, wide = sorted((box.half[0], box.half[2]))
    # Pipes and brackets widen the box but hardly the end's area.
    radius = min(math.sqrt(cube.area[2] / math.pi), narrow)
    if narrow < 0.8 * wide or radius < 0.65 * narrow or cube.area[2] > 3.6 * narrow * wide:
        return None
    mean = 0.5 * min(cube.area[0], cube.area[4]) / max(cube.size[1], _THINNEST)
    if part.module(*ENGINES):
        radii = (min(max(mean, _NARROWEST_BELL * radius), radius), radius)
    else:
        small = min(max(2.0 * mean - radius, 0.1 * radius), radius)
        top_drag, bottom_drag = cube.drag[2:4]
        # The end with less drag is the pointed one, unless it is only covered by its neighbour.
        pointed_top = top_drag < bottom_drag or "top" not in part.nodes
        radii = (radius, small) if pointed_top else (small, radius)
        if small > 0.85 * radius or abs(top_drag - bottom_drag) < 0.02:
            radii = (radius, radius)
    on_axis = any(node.position[0] == node.position[2] == 0.0 for node in part.nodes.values())
    centre = (0.0, box.centre[1], 0.0) if on_axis else box.centre
    return Solid(centre, (radius, box.half[1], radius), radii)


def _trimmed(cube: DragCube, box: Solid) -> Solid:
    """A swept fin fills little of its box, so the box's corners must not stick out too far."""
    thin = box.half.index(min(box.half))
    factor = math.sqrt(min(max(2.0 * _fill(cube, box), 0.25), 1.0))
    x, y, z = (half if axis == thin else half * factor for axis, half in enumerate(box.half))
    return replace(box, half=(x, y, z))
