"""A part in flight."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

from flybridge.core.geometry import ZERO, Mat3, Quat, Vec3
from flybridge.host.port import PartInfo
from flybridge.ksp.parts.catalog import Tank
from flybridge.ksp.parts.cubes import DragCube
from flybridge.ksp.parts.kinds import CLAMPS, FUEL_LINES, STRUTS
from flybridge.ksp.vessel import Part
from flybridge.maths.vec import (
    add,
    dot,
    matrix_from_quat,
    rotate,
    scale,
    sub,
    times,
    transpose,
    unrotate,
)
from flybridge.sim.modules.base import SimModule
from flybridge.sim.modules.registry import make_modules
from flybridge.sim.physics.mass import LEAST_TURNING_MASS
from flybridge.sim.physics.ship import Collider, Cube, PartMass, TankRow
from flybridge.sim.vessel.occlusion import area_facing, occluded, write_cube
from flybridge.sim.vessel.skins import new_heat, write_skin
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
        self.position_body: Vec3 = spec.position
        self.body_from_part: Quat = spec.rotation
        self.own_dry_mass = spec.dry_mass * vessel.world.dry_mass_factor + spec.crew_mass  # [kg]
        self.carrier = self  # the nearest part with physics, which bears its mass and drag
        self.shielded = False
        self.solid = estimate_solid(spec)
        self._obstacle_centre = self.solid.centre
        self.gyration = own_gyration(spec, self.solid)
        self.masses, self.cube, self.collider = RowSlot(PartMass), RowSlot(Cube), RowSlot(Collider)
        self.heat = new_heat(spec)
        self._shape_written: tuple[object, ...] = ()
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
        shapes = (module.outline() for module in self.modules)
        box = next((shape for shape in shapes if shape), self.solid)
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
        return add(self.position_body, rotate(self.body_from_part, point_part))

    def direction_body(self, direction_part: Vec3) -> Vec3:
        return rotate(self.body_from_part, direction_part)

    def toward(self, other: SimPart, axis_part: Vec3) -> Vec3:
        """An axis of this part in the body frame, with the sign that points at `other`."""
        axis = self.direction_body(axis_part)
        apart = sub(other.point_body(other.solid.centre), self.point_body(self.solid.centre))
        return axis if dot(axis, apart) >= 0.0 else scale(axis, -1.0)

    def corners_body(self) -> list[Vec3]:
        box = product(*zip(*self.bounds, strict=True))
        corners = [self.point_body((x, y, z)) for x, y, z in box]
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

    def place(self) -> None:
        """Write its shape and its pose into the rows."""
        self.masses.row.angular_drag = 0.0 if self.shielded else self.spec.definition.angular_drag
        self.place_collider()
        self.move()

    def move(self) -> None:
        """Write its pose into every row that depends on it."""
        axes = transpose(matrix_from_quat(self.body_from_part))
        piece, collider = self.masses.row, self.collider.row
        piece.origin_body, piece.com_body = self.position_body, self.com_body
        piece.body_from_part = self.body_from_part
        collider.centre_body, collider.axes_body = self.point_body(self._obstacle_centre), axes
        piece.gyration_body = _turned(self.gyration if self.carrier is self else ZERO, axes)
        cube = self.cube.row
        cube.axes_body = axes
        cube.drag_position_body = self.carrier.point_body(self.carrier.spec.definition.cop_offset)
        cube.lift_position_body = self.carrier.point_body(self.carrier.spec.definition.col_offset)
        for module in self.modules:
            module.place()

    def expose(self) -> None:
        """Write its drag cube as it is now, less what its neighbours cover."""
        row, definition = self.cube.row, self.spec.definition
        row.exposed = definition.has_cube_drag and not self.shielded
        row.drag_body = row.lift_body = ZERO
        self.vessel.records.motion.cube_power = 0.0
        whole, covers = self.drag_cube(), self._covers()
        lifts = all(module.allows_body_lift() for module in self.modules)
        # When a vessel is rebuilt, most of its parts meet the air as they did.
        built = (self.spec.dry_mass, self.spec.crew_mass, tuple(self.spec.attached))
        shape = (built, whole, covers, lifts, self.shielded, self.collider.row.solid)
        if shape == self._shape_written:
            return
        self._shape_written, cube = shape, occluded(whole, covers)
        write_skin(self, whole, cube)
        if row.exposed:
            write_cube(row, cube, definition.body_lift_multiplier if lifts else 0.0)

    def _covers(self) -> list[tuple[Vec3, float]]:
        covers = []
        for name, other_id in self.spec.attached.items():
            other, node = self.vessel.world.parts[other_id], self.spec.nodes.get(name)
            if node is not None and other.spec.definition.has_cube_drag:
                back = unrotate(other.body_from_part, self.direction_body(node.direction))
                covers.append((node.direction, area_facing(other.drag_cube(), scale(back, -1.0))))
        for direction, area in filter(None, (module.lid() for module in self.modules)):
            already = sum(max(0.0, dot(direction, there)) * size for there, size in covers)
            covers.append((direction, max(0.0, area - already)))
        return covers

    def place_collider(self) -> None:
        shapes = (module.obstacle() for module in self.modules)
        solid: Solid = next((shape for shape in shapes if shape), self.solid)
        row, definition = self.collider.row, self.spec.definition
        line = self.spec.module(*LINES) is not None and self.spec.parent is not None
        row.solid = not line and self.spec.module(*CLAMPS) is None
        row.round, row.half, row.reach = solid.radii is not None, solid.half, solid.reach
        row.centre_body, self._obstacle_centre = self.point_body(solid.centre), solid.centre
        row.bottom_radius, row.top_radius = solid.radii or (0.0, 0.0)
        row.buoyant_volume = row.solid * solid.volume * definition.record.get("buoyancy", 1.0)
        row.tolerance, row.persistent_id = definition.crash_tolerance, self.persistent_id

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


def _turned(diagonal: Vec3, axes: Mat3) -> Mat3:
    """A diagonal tensor of the part's frame, in the frame that its `axes` are given in."""
    x, y, z = transpose(axes)
    a, b, c = times(x, diagonal), times(y, diagonal), times(z, diagonal)
    xy, xz, yz = dot(a, y), dot(a, z), dot(b, z)
    return (dot(a, x), xy, xz), (xy, dot(b, y), yz), (xz, yz, dot(c, z))
