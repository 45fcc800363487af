"""The layers that one arming has switched on, and their order."""

from __future__ import annotations

from collections.abc import Callable

from flybridge.model.side_force.lateral import Shares
from flybridge.services.control.allocation.layer import AllocationLayer
from flybridge.services.control.loop.layer import Layer, Stages
from flybridge.services.control.loop.lever_layer import LeverLayer
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.loop.rcs_layer import RcsLayer
from flybridge.services.control.side_force.layer import LateralLayer
from flybridge.services.control.surfaces.layer import SurfaceLayer
from flybridge.wire.control_bits import Option

_ALLOCATES = Option.ENGINE_ALLOCATION | Option.ENGINE_ALLOCATION_WRITE


class ActiveLayers:
    def __init__(self) -> None:
        self.running: tuple[Layer, ...] = ()
        self.shares = Shares.new()
        self.levers = LeverLayer()
        self.lateral: LateralLayer | None = None
        self.allocation: AllocationLayer | None = None
        self.surfaces: SurfaceLayer | None = None
        self._rcs: RcsLayer | None = None
        self._finishing: tuple[Layer, ...] = ()

    @property
    def surfaces_armed(self) -> bool:
        return self.surfaces is not None and self.surfaces.armed

    def set_options(self, options: int) -> None:
        self._rcs = self._rcs or RcsLayer() if options & Option.RCS_COMBINED else None
        if options & _ALLOCATES and self.allocation is None:
            self.allocation = AllocationLayer(self.levers, self.shares)
        if self.allocation is not None:
            self.allocation.wanted = options & _ALLOCATES != 0
            if not options & Option.ENGINE_ALLOCATION_WRITE:
                self.allocation.hold_thrust(False)

    def start_lateral(self) -> LateralLayer:
        self.lateral = LateralLayer(self.levers, self.shares)
        return self.lateral

    def surface_layer(self) -> SurfaceLayer:
        self.surfaces = self.surfaces or SurfaceLayer()
        return self.surfaces

    def arrange(self, pivot_mode: int) -> None:
        if self.allocation is not None and self.allocation.over:
            self.allocation = None
        pushing = self.lateral or self.allocation
        levers = self.levers if pushing or pivot_mode else None
        if levers is None:
            self.levers.let_go()
        surfaces = self.surfaces if self.surfaces is not None and self.surfaces.mode else None
        ahead = (levers, self._rcs, self.lateral, surfaces, self.allocation)
        # The lever layer writes the other layers' commands to the host, so it finishes last.
        behind = (self.lateral, self.allocation, self._rcs, surfaces, levers)
        self.running = tuple(layer for layer in ahead if layer is not None)
        self._finishing = tuple(layer for layer in behind if layer is not None)

    def fit(self, loop: Loop) -> None:
        for layer in self.running:
            if layer.loop is not loop:
                layer.fit(loop)
                layer.loop = loop

    def compile(self, loop: Loop) -> None:
        """`loop` only supplies types. It may be another vessel's, so it is not `layer.loop`."""
        for layer in self.running:
            if layer.loop is None:
                layer.fit(loop)
        self.stages(bool)

    def stages(self, rearrange: Callable[[object], bool]) -> Stages:
        """Those of all layers. The last action calls `rearrange` when a layer has run out."""
        own = {layer: layer.stages() for layer in self.running}
        ending = () if self.allocation is None else self.allocation.ending(rearrange)
        return Stages(
            gather=tuple(action for each in own.values() for action in each.gather),
            prepare=tuple(action for each in own.values() for action in each.prepare),
            finish=(*(action for each in self._finishing for action in own[each].finish), *ending),
        )

    def let_go(self) -> None:
        for layer in self.running:
            layer.let_go()
