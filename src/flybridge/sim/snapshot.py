"""Checkpoints: a copy of the world that shares with it whatever never changes."""

from __future__ import annotations

import io
import pickle
from dataclasses import dataclass
from typing import Any, cast

from flybridge.host.port import PartInfo
from flybridge.ksp.catalog import Resource
from flybridge.ksp.curves import Curve
from flybridge.ksp.engines import Engine, Propellant
from flybridge.ksp.fuel import FuelNetwork
from flybridge.ksp.modules import Module
from flybridge.ksp.topology import Tree
from flybridge.ksp.vessel import Part
from flybridge.sim.crashes import Impact
from flybridge.sim.solids import Solid
from flybridge.sim.space.planet import Planet
from flybridge.sim.space.system import System
from flybridge.sim.world import World

CONSTANT = frozenset({
    Curve, Engine, FuelNetwork, Impact, Module, Part, PartInfo, Planet, Propellant, Resource, Solid,
    System, Tree,
})  # fmt: skip


@dataclass(frozen=True, slots=True)
class Checkpoint:
    ut: float  # [s]
    data: bytes
    constants: tuple[object, ...]


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.constants: list[object] = []

    def persistent_id(self, item: Any) -> int | None:
        if type(item) not in CONSTANT:
            return None
        self.constants.append(item)
        return len(self.constants) - 1


class _Reader(pickle.Unpickler):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(io.BytesIO(checkpoint.data))
        self._constants = checkpoint.constants

    def persistent_load(self, index: int) -> object:
        return self._constants[index]


def capture(world: World) -> Checkpoint:
    file = io.BytesIO()
    writer = _Writer(file)
    writer.dump(world)
    return Checkpoint(world.ut, file.getvalue(), tuple(writer.constants))


def rebuilt(checkpoint: Checkpoint) -> World:
    return cast(World, _Reader(checkpoint).load())
