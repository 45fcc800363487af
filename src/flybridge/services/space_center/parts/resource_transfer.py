"""Pumping a resource from one part to another."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from flybridge.core.errors import ArgumentError
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Float32, internal, remote_class
from flybridge.rpc.errors import DestroyedError
from flybridge.services.space_center.parts.part import Part
from flybridge.services.space_center.parts.resources import definition, tank_of

if TYPE_CHECKING:
    from flybridge.sim.simulator import Simulator

FILL_RATE = 0.1  # [1/s] of the receiving tank's capacity, as in the game's own menu


@remote_class("SpaceCenter")
class ResourceTransfer:
    """A transfer. It ends with its client, with a load, or when the two parts separate."""

    def __init__(
        self, source: int, target: int, resource: str, most: float, caller: Caller
    ) -> None:
        self._source, self._target = source, target
        self._resource = resource
        self._most = most  # [units]
        self._moved = 0.0
        self._complete = False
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
        return self._moved

    @property
    def complete(self) -> bool:
        """Whether it has ended, for whatever reason."""
        self._check()
        return self._complete

    def cancel(self) -> None:
        """Stop here."""
        self._complete = True

    def remove(self) -> None:
        """Stop, and give the object up."""
        self._check().cancel_on_disconnect(self.remove)
        self._complete, self._caller = True, None

    @internal
    def pump(self, sim: Simulator) -> bool:
        """Move one step's share. False once there is no more to do."""
        source, target = sim.find_part(self._source), sim.find_part(self._target)
        if self._complete or not source or not target or source.vessel is not target.vessel:
            self._complete = True
            return False
        giver, taker = tank_of(source, self._resource), tank_of(target, self._resource)
        left = max(min(self._most - self._moved, giver.amount, taker.capacity - taker.amount), 0.0)
        units = min(left, FILL_RATE * taker.capacity * sim.dt)
        giver.amount -= units
        taker.amount += units
        self._moved += units
        self._complete = units == left
        return not self._complete

    def _check(self) -> Caller:
        if self._caller is None:
            raise DestroyedError("The transfer has been removed.")
        return self._caller
