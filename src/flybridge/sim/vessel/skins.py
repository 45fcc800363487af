"""From a part's figures, shape and joints to its row of heat."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from flybridge.jit import compiled
from flybridge.jit.records import Floats
from flybridge.ksp.parts.cubes import area_facing
from flybridge.ksp.parts.kinds import ABLATORS, ENGINES
from flybridge.ksp.vessel import Part
from flybridge.sim.physics.heat.balance import SKIN_CONDUCTANCE
from flybridge.sim.physics.ship import PartHeat
from flybridge.sim.vessel.tables import RowSlot

if TYPE_CHECKING:
    from flybridge.sim.vessel.part import SimPart

# What a part has in the game where its cfg is silent.
MAX_TEMPERATURE, EMISSIVITY, CONDUCTIVITY = 2000.0, 0.4, 0.12
SPECIFIC_HEAT = 800.0  # [J/(kg K)]
# [W/(m² K)] Products of the factors in Physics.cfg. The first goes with the part's conductivity,
# and the second with those of both parts.
INWARD_CONDUCTANCE, JOINT_CONDUCTANCE = 600.0, 120e3
SHIELDED_CONDUCTION = 0.01  # through a joint into a fairing or bay
# [K/s] by which a dry engine warms, for each unit of `heatProduction`. It is an estimate: in
# players' saves a Swivel or Mainsail (200) has gained some 45 K after two minutes of an ascent.
ENGINE_WARMING = 0.002
LEAST_AREA = 0.01  # [m²] of a part whose neighbours cover all of it


def new_heat(spec: Part) -> RowSlot[PartHeat]:
    record, slot = spec.definition.record, RowSlot(PartHeat)
    heat = slot.row
    heat.inner_limit = record.get("maxTemp", MAX_TEMPERATURE)
    heat.skin_limit = max(record.get("skinMaxTemp", 0.0), 0.0) or heat.inner_limit
    heat.emissivity = record.get("emissiveConstant", EMISSIVITY)
    production = (engine.number("heatProduction", 0.0) for engine in spec.modules_named(*ENGINES))
    heat.full_engine_flux = ENGINE_WARMING * max(production, default=0.0) * _capacity(spec)
    if spec.temperatures:
        heat.inner, heat.skin, heat.lee_skin = spec.temperatures
    return slot


def material_of(spec: Part) -> list[float]:
    record = spec.definition.record
    per_area, inward = (
        record.get(key, 1.0) for key in ("skinMassPerArea", "skinInternalConductionMult")
    )
    return [_capacity(spec), per_area, _conductivity(spec), inward]


@compiled
def write_skin(heat: PartHeat, open_area: float, material: list[float] | Floats) -> None:
    capacity, per_area, conductivity, inward = material[0], material[1], material[2], material[3]
    heat.area = area = max(open_area, LEAST_AREA)
    heat.skin_capacity = min(SPECIFIC_HEAT * area * per_area, 0.5 * capacity)
    heat.dry_capacity = capacity - heat.skin_capacity
    heat.inward = INWARD_CONDUCTANCE * area * conductivity * inward


def join_skins(parts: Sequence[SimPart]) -> None:
    """Write what refers to other rows: each part's joint to its parent, its tanks, its ablator."""
    conductivities = [_conductivity(part.spec) for part in parts]
    for part, own in zip(parts, conductivities, strict=True):
        heat = part.heat.row
        for tank in part.tanks:
            tank.slot.row.part = part.index
        _link_ablator(part)
        if (parent := part.parent) is None:
            continue
        area = min(_contact(part, parent), _contact(parent, part))
        area *= SHIELDED_CONDUCTION if part.shielded != parent.shielded else 1.0
        other = conductivities[parent.index]
        heat.parent, heat.inner_joint = parent.index, JOINT_CONDUCTANCE * area * own * other
        heat.skin_joint = SKIN_CONDUCTANCE * area * min(own, other) / CONDUCTIVITY


def _link_ablator(part: SimPart) -> None:
    if not part.tanks or (module := part.spec.module(*ABLATORS)) is None:
        return
    heat, name = part.heat.row, module.text("ablativeResource", "")
    for tank in (tank for tank in part.tanks if tank.resource.name == name):
        heat.ablator, heat.ablation_start = tank.slot.start, module.number("ablationTempThresh", 0)
        heat.ablation_rate = module.number("lossConst", 0.0)
        heat.ablation_exponent = min(module.number("lossExp", 0.0), 0.0)
        heat.ablation_heat = tank.resource.heat_capacity * module.number("pyrolysisLossFactor", 0.0)


def _capacity(spec: Part) -> float:
    """[J/K] of the dry part, skin and all."""
    modifier: float = spec.definition.record.get("thermalMassModifier", 1.0)
    return SPECIFIC_HEAT * max((spec.dry_mass + spec.crew_mass) * modifier, 0.1)


def _conductivity(spec: Part) -> float:
    own: float = spec.definition.record.get("heatConductivity", CONDUCTIVITY)
    ablator = spec.module(*ABLATORS)
    bare = ablator is not None and "bottom" not in spec.attached
    return ablator.number("reentryConductivity", own) if ablator and bare else own


def _contact(part: SimPart, other: SimPart) -> float:
    """[m²] the face at the node that `other` is on; on a surface, a mean face."""
    spec = part.spec
    cube = spec.cubes.get("PACKED") or spec.cube
    for name, attached in spec.attached.items():
        if attached == other.id and name in spec.nodes:
            return area_facing(cube.area, spec.nodes[name].direction)
    return sum(cube.area) / 6.0
