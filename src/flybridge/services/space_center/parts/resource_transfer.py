"""Pumping a resource from one part to another."""

from __future__ import annotations

import math
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from flybridge.core.errors import ArgumentError
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import clamp
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Float32, internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.space_center.parts.part import Part
from flybridge.services.space_center.parts.resources import definition, tank_of
from flybridge.sim.physics.ship import Ship

if TYPE_CHECKING:
    from flybridge.sim.simulator import Simulator

FILL_RATE = 0.1  # [1/s] of the receiving tank's capacity, as in the game's own menu


class Flow(Record):
    most: float  # [units]
    moved: float
    dt: float  # [s]
    complete: bool


class Pump(Bundle):
    flow: Flow


@kernel
def pump(running: Pump, ship: Ship, source: int, target: int) -> bool:
    flow, giver, taker = running.flow, ship.stores[source], ship.stores[target]
    left = max(min(flow.most - flow.moved, giver.amount, taker.capacity - taker.amount), 0.0)
    units = min(left, FILL_RATE * taker.capacity * flow.dt)
    giver.amount = clamp(giver.amount - units, 0.0, giver.capacity)
    taker.amount = clamp(taker.amount + units, 0.0, taker.capacity)
    flow.moved += units
    flow.complete, ship.motion.mass_changed = units == left, True
    return flow.complete


@remote_class("SpaceCenter")
class ResourceTransfer:
    """A transfer. It ends with its client, with a load, or when the two parts separate."""

    def __init__(
        self, source: int, target: int, resource: str, most: float, caller: Caller
    ) -> None:
        self._source, self._target = source, target
        self._resource = resource
        self._flow = flow = Flow.new(most=most)
        self._pumping = lru_cache(1)(partial(Action, pump, Pump(flow=flow), then=bool))
        self._caller: Caller | None = caller
        caller.on_disconnect(self.remove)

    @staticmethod
    def start(
        caller: Caller, from_part: Part, to_part: Part, resource: str, max_amount: Float32
    ) -> ResourceTransfer:
        """Move up to `max_amount` units, at a tenth of the receiving tank a second."""
        source, target = from_part._part(), to_part._part()
        # Scripts tell these refusals apart by kRPC's words.
        if source.vessel is not target.vessel:
            raise ArgumentError("Parts are not on the same vessel. Dock the two first.")
        if source is target:
            raise ArgumentError("Source and destination parts are the same.")
        if not definition(from_part._game.sim, resource).transferable:
            raise ArgumentError(f"{resource} cannot be pumped.")
        if math.isnan(max_amount):
            raise ArgumentError("The amount to transfer is NaN.")
        if all(tank.resource.name != resource for tank in source.tanks):
            raise ArgumentError(f"Source part does not contain {resource}.")
        if all(tank.resource.name != resource for tank in target.tanks):
            raise ArgumentError(f"Destination part cannot store {resource}.")
        transfer = ResourceTransfer(source.id, target.id, resource, max_amount, caller)
        from_part._game.parts.transfers.append(transfer)
        from_part._game.parts.wake()
        return transfer

    @property
    def amount(self) -> Float32:
        """The units moved so far."""
        self._check()
        return self._flow.moved

    @property
    def complete(self) -> bool:
        """Whether it has ended, for whatever reason."""
        self._check()
        return self._flow.complete

    def cancel(self) -> None:
        """Stop here."""
        self._flow.complete = True

    def remove(self) -> None:
        """Stop, and give the object up."""
        self._check().cancel_on_disconnect(self.remove)
        self._flow.complete, self._caller = True, None

    @internal
    def pumping(self, sim: Simulator) -> Action | None:
        """What moves each step's share, and ends its plan with the last. None once that is done."""
        source, target, flow = sim.find_part(self._source), sim.find_part(self._target), self._flow
        if flow.complete or not source or not target or source.vessel is not target.vessel:
            flow.complete = True
            return None
        flow.dt = sim.dt
        giver, taker = (tank_of(part, self._resource).slot.start for part in (source, target))
        return self._pumping(source.vessel.ship, giver, taker)

    def _check(self) -> Caller:
        if self._caller is None:
            raise DestroyedError("The transfer has been removed.")
        return self._caller
