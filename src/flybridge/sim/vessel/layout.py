"""Building a vessel's arrays from its parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np

from flybridge.host.blocks import Blocks
from flybridge.jit.records import Rows
from flybridge.ksp.fuel import FuelNetwork
from flybridge.ksp.parts.catalog import FlowMode
from flybridge.ksp.parts.engines import Propellant
from flybridge.sim.physics import ship
from flybridge.sim.physics.curves import CurveTable
from flybridge.sim.physics.rigging import PartRigging
from flybridge.sim.vessel.tables import RowSlot, gather, rows_of

if TYPE_CHECKING:
    from flybridge.sim.vessel.part import SimPart
    from flybridge.sim.vessel.vessel import SimVessel

CHARGE = "ElectricCharge"
# The record of each table that the kernels see, by the table's name.
TABLES = {
    name: get_args(hint)[0]
    for bundle in (Blocks, ship.Ship, PartRigging)
    for name, hint in get_type_hints(bundle).items()
    if get_origin(hint) is Rows
}


PoolKey: TypeAlias = tuple[str, FlowMode, int]


def pool_key(network: FuelNetwork, part_id: int, resource: str, mode: FlowMode) -> PoolKey:
    """The same for all consumers that draw on the same tanks."""
    if mode is FlowMode.STACK_PRIORITY_SEARCH:
        return resource, mode, network.group[part_id]
    return resource, mode, part_id if mode is FlowMode.NO_FLOW else -1


class Plumbing:
    """The pools that a vessel's consumers draw on. Those with the same sources share one."""

    def __init__(self, network: FuelNetwork, parts: Sequence[SimPart]) -> None:
        self.sources: list[tuple[int, int]] = []
        self.pools: list[tuple[int, bool, int, int, float, float]] = []
        self.draws: list[tuple[int, float]] = []
        self.resources: dict[str, int] = {}
        self.burnt: set[str] = set()
        self._network = network
        self._store_of = {(p.id, t.resource.name): t.slot.start for p in parts for t in p.tanks}
        self._pool_of: dict[PoolKey, int] = {}

    def pool(self, part_id: int, resource: str, mode: FlowMode) -> int:
        key = pool_key(self._network, part_id, resource, mode)
        if key not in self._pool_of:
            self._pool_of[key], first = len(self.pools), len(self.sources)
            for tier in self._network.sources(part_id, resource, mode):
                end = len(self.sources) + len(tier)
                self.sources += [(self._store_of[source, resource], end) for source in tier]
            number = self.resources.setdefault(resource, len(self.resources))
            self.pools.append((number, resource == CHARGE, first, len(self.sources), 0.0, 0.0))
        return self._pool_of[key]

    def connect(self, burner: ship.Burner, part_id: int, mixture: Iterable[Propellant]) -> None:
        burner.first_draw = len(self.draws)
        for propellant in mixture:
            self.burnt.add(propellant.resource.name)
            pool = self.pool(part_id, propellant.resource.name, propellant.flow_mode)
            self.draws.append((pool, propellant.units_per_kg))
        burner.end_draw = len(self.draws)


class VesselLayout:
    """Gathers the rows of all parts in part order, then lets the modules link theirs up."""

    def __init__(self, parts: Sequence[SimPart], network: FuelNetwork) -> None:
        slots: dict[str, list[RowSlot[Any]]] = {name: [] for name in TABLES}
        for part in parts:
            slots["part_masses"].append(part.masses)
            slots["points"].append(part.points)
            slots["cubes"].append(part.cube)
            slots["colliders"].append(part.collider)
            slots["heats"].append(part.heat)
            slots["stores"] += [tank.slot for tank in part.tanks]
            for module in part.modules:
                for table, slot in module.slots.items():
                    if table not in slots:
                        raise TypeError(
                            f"None of Ship, Blocks and PartRigging has a table `{table}`."
                        )
                    slots[table].append(slot)
        self._tables = {name: gather(TABLES[name], slots[name]) for name in TABLES}
        self.rigging = PartRigging(
            **{name: self._tables.pop(name) for name in PartRigging.__annotations__}
        )
        self.curves, self.plumbing = CurveTable(), Plumbing(network, parts)
        for part in parts:
            for module in part.modules:
                module.link(self)
                module.link_mounts()
        for part in parts:
            for tank in part.tanks:
                store = tank.slot.row
                store.carrier = part.carrier.index
                store.burnable = tank.resource.name in self.plumbing.burnt

    def ship(self, vessel: SimVessel) -> ship.Ship:
        plumbing, records, stores = self.plumbing, vessel.records, self._tables["stores"]
        records.motion.charge_pool = plumbing.pool(
            vessel.root.id, CHARGE, FlowMode.STAGE_PRIORITY_FLOW
        )
        varies = np.isin(np.arange(len(vessel.parts)), stores["carrier"][stores["density"] != 0.0])
        keys, starts = self.curves.arrays()
        members: dict[str, Any] = self._tables | {
            **{field.name: getattr(records, field.name) for field in fields(records)},
            "curve_keys": keys,
            "curve_starts": starts,
            "planet": vessel.world.system.planets[vessel.body_index],
            "exposed": np.zeros(len(vessel.parts), np.int64),
            "varying": np.flatnonzero(varies).astype(np.int64),
            "steady": np.flatnonzero(~varies).astype(np.int64),
            "silhouettes": ship.Silhouette.rows(len(vessel.parts)),
            "sums": ship.MassSums.rows(3),
            "sources": rows_of(ship.FeedSource, plumbing.sources),
            "pools": rows_of(ship.Pool, plumbing.pools),
            "draws": rows_of(ship.Draw, plumbing.draws),
            "open_pools": np.full(len(plumbing.resources), -1, np.int64),
        }
        blocks = Blocks(**{name: members.pop(name) for name in Blocks.__annotations__})
        return ship.Ship(blocks=blocks, **members)
