"""A part in flight."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from flybridge.core.geometry import ZERO, Quat, Vec3
from flybridge.host.port import PartInfo
from flybridge.ksp.parts.catalog import Tank
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import CLAMPS, FUEL_LINES, STRUTS
from flybridge.ksp.vessel import Part
from flybridge.maths.vec import add, dot, rotate, scale, sub
from flybridge.sim.modules.base import SimModule
from flybridge.sim.modules.registry import make_modules
from flybridge.sim.physics.mass import LEAST_TURNING_MASS
from flybridge.sim.physics.moving_parts import point_body, size_collider
from flybridge.sim.physics.rigging import PartPoints
from flybridge.sim.physics.ship import Collider, Cube, PartMass, TankRow
from flybridge.sim.vessel import shapes
from flybridge.sim.vessel.skins import material_of, new_heat
from flybridge.sim.vessel.solids import Solid, estimate_solid, own_gyration
from flybridge.sim.vessel.tables import RowSlot

if TYPE_CHECKING:
    from flybridge.sim.vessel.vessel import SimVessel

M = TypeVar("M", bound=SimModule)

# They have no body to speak of, unless they are all that is left to land on.
LINES = (*STRUTS, *FUEL_LINES)


class SimTank:
    """One resource in one part. Amounts are in the game's units."""

    def __init__(self, part: SimPart, tank: Tank) -> None:
        self.part, self.resource, self.capacity = part, tank.resource, tank.capacity
        self.slot = RowSlot(
            TankRow,
            density=tank.resource.density,
            heat_capacity=tank.resource.heat_capacity,
            amount=tank.amount,
            capacity=tank.capacity,
            enabled=tank.enabled,
        )

    @property
    def amount(self) -> float:
        return self.slot.row.amount

    @amount.setter
    def amount(self, amount: float) -> None:
        self.slot.row.amount = min(max(amount, 0.0), self.capacity)
        self.part.vessel.records.motion.mass_changed = True

    @property
    def enabled(self) -> bool:
        return self.slot.row.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self.slot.row.enabled = enabled

    @property
    def mass(self) -> float:
        return self.amount * self.resource.density


class SimPart:
    """`spec` holds its links, stage and crossfeed. Its pose, tanks and modules are live here."""

    def __init__(self, vessel: SimVessel, spec: Part, persistent_id: int, flight_id: int) -> None:
        self.vessel, self.spec, self.index = vessel, spec, 0
        self.id, self.persistent_id, self.flight_id = spec.id, persistent_id, flight_id
        self.tag = spec.tag
        self.extras: dict[str, Any] = {}  # for services, kept through staging and checkpoints
        self.own_dry_mass = spec.dry_mass * vessel.world.dry_mass_factor + spec.crew_mass  # [kg]
        self.carrier = self  # the nearest part with physics, which bears its mass and drag
        self.shielded = False
        self.solid = estimate_solid(spec)
        self.gyration = own_gyration(spec, self.solid)
        self.masses = RowSlot(PartMass, origin_body=spec.position, body_from_part=spec.rotation)
        self.cube, self.collider, definition = RowSlot(Cube), RowSlot(Collider), spec.definition
        self.points = RowSlot(
            PartPoints,
            com=definition.com_offset,
            drag=definition.cop_offset,
            lift=definition.col_offset,
            gyration=self.gyration,
            buoyancy=definition.record.get("buoyancy", 1.0),
        )
        self.heat = new_heat(spec)
        self._shape_written: tuple[object, ...] = ()
        self._shape: shapes.ShapeRows | None = None
        self.tanks = [SimTank(self, tank) for tank in spec.tanks]
        self.modules = make_modules(self)
        names = tuple(module.name for module in (*spec.modules, *spec.other_modules))
        self.info = PartInfo(spec.name, spec.definition.title, flight_id, persistent_id, names)

    def module(self, kind: type[M]) -> M | None:
        return next((module for module in self.modules if isinstance(module, kind)), None)

    def modules_of(self, kind: type[M]) -> list[M]:
        return [module for module in self.modules if isinstance(module, kind)]

    def neighbour(self, part_id: int | None) -> SimPart | None:
        return None if part_id is None else self.vessel.world.parts[part_id]

    @property
    def position_body(self) -> Vec3:
        return self.masses.row.origin_body

    @position_body.setter
    def position_body(self, position: Vec3) -> None:
        self.masses.row.origin_body = position

    @property
    def body_from_part(self) -> Quat:
        return self.masses.row.body_from_part

    @body_from_part.setter
    def body_from_part(self, rotation: Quat) -> None:
        self.masses.row.body_from_part = rotation

    @property
    def parent(self) -> SimPart | None:
        return self.neighbour(self.spec.parent)

    @property
    def children(self) -> list[SimPart]:
        return [self.vessel.world.parts[child] for child in self.vessel.tree.children[self.id]]

    @property
    def massless(self) -> bool:
        return self.carrier is not self or self.spec.module(*CLAMPS) is not None

    @property
    def dry_mass(self) -> float:
        """[kg] with its crew, and the physicsless parts that it carries."""
        return 0.0 if self.massless else self.masses.row.dry_mass

    @property
    def mass(self) -> float:
        """[kg] likewise, with resources."""
        return 0.0 if self.massless else self.dry_mass + self._resource_mass()

    @property
    def inertia(self) -> Vec3:
        """[kg m²] about its own centre of mass, along its axes."""
        return ZERO if self.massless else scale(self.gyration, max(self.mass, LEAST_TURNING_MASS))

    @property
    def com_body(self) -> Vec3:
        return self.point_body(self.spec.definition.com_offset)

    @property
    def bounds(self) -> tuple[Vec3, Vec3]:
        """The least and the greatest corner [m] of the box around it, in its own frame."""
        box = next(filter(None, (module.outline() for module in self.modules)), self.solid)
        return sub(box.centre, box.half), add(box.centre, box.half)

    @property
    def drag_body(self) -> Vec3:
        return self._air_force("drag_body")

    @property
    def lift_body(self) -> Vec3:
        return self._air_force("lift_body")

    @property
    def splashed(self) -> bool:
        return self.vessel.records.motion.splashed and self.collider.row.wet

    def point_body(self, point_part: Vec3) -> Vec3:
        return point_body(self.masses.row, point_part)

    def direction_body(self, direction_part: Vec3) -> Vec3:
        return rotate(self.body_from_part, direction_part)

    def toward(self, other: SimPart, axis_part: Vec3) -> Vec3:
        """An axis of this part in the body frame, with the sign that points at `other`."""
        axis = self.direction_body(axis_part)
        apart = sub(other.point_body(other.solid.centre), self.point_body(self.solid.centre))
        return axis if dot(axis, apart) >= 0.0 else scale(axis, -1.0)

    def corners_body(self) -> list[Vec3]:
        box, origin = product(*zip(*self.bounds, strict=True)), self.position_body
        turn = self.body_from_part
        corners = [add(origin, rotate(turn, (x, y, z))) for x, y, z in box]
        for module in self.modules:
            corners = module.trimmed(corners)
        return corners

    def set_crossfeed(self, on: bool) -> None:
        self._respecify(replace(self.spec, crossfeed=on))

    def destroy(self) -> None:
        self.vessel.world.destroy([self])

    def live_tanks(self) -> tuple[Tank, ...]:
        return tuple(Tank(t.resource, t.amount, t.capacity, t.enabled) for t in self.tanks)

    def live_spec(self) -> Part:
        """`spec` with the tanks, the mass and the settings that decide stages as they are now."""
        return replace(
            self.spec,
            dry_mass=self.own_dry_mass - self.spec.crew_mass,
            tanks=self.live_tanks(),
            modules=tuple(
                replace(m.spec, values={**m.spec.values, **m.saved()})
                if m.decides_stages
                else m.spec
                for m in self.modules
            ),
        )

    def drag_cube(self) -> DragCube:
        """As it is now, before occlusion."""
        cubes = (module.drag_cube() for module in self.modules)
        return next((cube for cube in cubes if cube), self.spec.cube)

    def shaper(self) -> SimModule | None:
        """The module that decides its cube."""
        return next((module for module in self.modules if module.drag_cube()), None)

    def place(self) -> None:
        """Write its shape and its shielding into the rows. `place_parts` has to follow."""
        self.masses.row.angular_drag = 0.0 if self.shielded else self.spec.definition.angular_drag
        self.place_collider()
        points = self.points.row
        points.moved, points.carrier = True, self.carrier.index
        for module in self.modules:
            module.place()

    def expose(self) -> None:
        """Write its drag cube as it is now, less what its neighbours cover."""
        if self._shape is not None:
            self._shape, self.vessel.world.upkeep.busy = None, True
        row, heat, solid = self.cube.row, self.heat.row, self.collider.row.solid
        row.exposed = self.spec.definition.has_cube_drag and not self.shielded
        row.drag_body = row.lift_body = ZERO
        self.vessel.records.motion.cube_power = 0.0
        whole, covers, lift = self.drag_cube(), self._covers()[0], self._lift_multiplier()
        # When a vessel is rebuilt, most of its parts meet the air as they did.
        built = (self.spec.dry_mass, self.spec.crew_mass, tuple(self.spec.attached))
        shape = (built, whole, covers, lift, self.shielded, solid)
        if shape != self._shape_written:
            self._shape_written, heat.in_flow = shape, solid and not self.shielded
            numbers, left = shapes.numbers_of(whole), shapes.numbers_of(whole)
            shapes.occlude(left, covers)
            shapes.write_shape(row, heat, numbers, left, lift, material_of(self.spec))

    def covered(self) -> list[SimPart]:
        """The parts that have it on one of their nodes."""
        joined = filter(None, (self.parent, *self.children))
        return [other for other in joined if self.id in other.spec.attached.values()]

    def shape(self) -> shapes.ShapeRows:
        """For a kernel that changes its drag cube. It holds until the next `expose`."""
        if self._shape is None:
            group, cubes, neighbours = [self, *self.covered()], [], []
            covers: list[tuple[float, float, float, float]] = []
            blends = shapes.Blend.rows(len(group))
            for part, row in zip(group, blends, strict=True):
                shaper, cube, (own, others) = part.shaper(), part.drag_cube(), part._covers()
                *ends, part.points.row.share = (shaper and shaper.blending()) or (cube, cube, 0.0)
                row.part, row.lift_multiplier = part.index, part._lift_multiplier()
                row.first_cover, row.end_cover = len(covers), len(covers) + len(own)
                cubes.append([*map(shapes.numbers_of, (*ends, cube, cube))])
                covers += own
                neighbours += others + [-1] * (len(own) - len(others))
                part._shape_written = ()
            self._shape = shapes.ShapeRows(
                rigging=self.vessel.rigging,
                blends=blends,
                cubes=np.array(cubes, float),
                materials=np.array([material_of(part.spec) for part in group], float),
                covers=np.array(covers, float).reshape(-1, 4),
                neighbours=np.array(neighbours, np.int64),
            )
        return self._shape

    def _lift_multiplier(self) -> float:
        lifts = all(module.allows_body_lift() for module in self.modules)
        return self.spec.definition.body_lift_multiplier if lifts else 0.0

    def _covers(self) -> tuple[list[tuple[float, float, float, float]], list[int]]:
        """As in `ShapeRows.covers`, and the neighbours that make the first of them."""
        covers, others, own = [], [], self.body_from_part
        for name, other_id in self.spec.attached.items():
            other, node = self.vessel.world.parts[other_id], self.spec.nodes.get(name)
            if node is not None and other.spec.definition.has_cube_drag:
                theirs = other.body_from_part, other.drag_cube().area
                covers.append((*node.direction, shapes.covered_area(own, node.direction, *theirs)))
                others.append(other.index)
        for direction, area in filter(None, (module.lid() for module in self.modules)):
            already = sum(max(0.0, dot(direction, cover[:3])) * cover[3] for cover in covers)
            covers.append((*direction, max(0.0, area - already)))
        return covers, others

    def place_collider(self) -> None:
        solid: Solid = next(filter(None, (m.obstacle() for m in self.modules)), self.solid)
        row, points = self.collider.row, self.points.row
        line = self.spec.module(*LINES) is not None and self.spec.parent is not None
        row.solid = not line and self.spec.module(*CLAMPS) is None
        row.round = solid.radii is not None
        row.centre_body, points.obstacle = self.point_body(solid.centre), solid.centre
        row.bottom_radius, row.top_radius = solid.radii or (0.0, 0.0)
        size_collider(row, solid.half, points.buoyancy)
        row.tolerance, row.persistent_id = self.spec.definition.crash_tolerance, self.persistent_id

    def _resource_mass(self) -> float:
        carried = (child._resource_mass() for child in self.children if child.carrier is not child)
        return sum(tank.mass for tank in self.tanks) + sum(carried)

    def _air_force(self, field: str) -> Vec3:
        force: Vec3 = getattr(self.cube.row, field)
        for module in self.modules:
            if (surface := module.lifting_row()) is not None:
                force = add(force, getattr(surface, field))
        return force

    def _respecify(self, spec: Part) -> None:
        self.spec = spec
        self.vessel.rebuild()
        self.vessel.world.refresh()
