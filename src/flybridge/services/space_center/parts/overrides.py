"""The kernels that give a client's command to a gimbal, a surface or a vessel in each step."""

from __future__ import annotations

from collections.abc import Callable

from flybridge.core.geometry import Vec3
from flybridge.jit import kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.sim.physics.actuators.engines import steer
from flybridge.sim.physics.ship import Ship


class HeldAxes(Record):
    axes: Vec3


class Held(Bundle):
    command: HeldAxes


@kernel
def hold_gimbal(held: Held, ship: Ship, gimbal: int) -> None:
    blocks = ship.blocks
    row, com_body = blocks.gimbals[gimbal], blocks.state.com_body
    for index in range(row.first_pivot, row.first_pivot + row.pivot_count):
        command, pivot = blocks.pivot_commands[index], blocks.pivots[index]
        command.override = True
        command.angle_x, command.angle_y = steer(row, pivot, com_body, held.command.axes)


@kernel
def hold_surface(held: Held, ship: Ship, surface: int) -> None:
    """The first axis is its deflection [rad]."""
    command = ship.blocks.surface_commands[surface]
    command.override, command.deflection = True, held.command.axes[0]


@kernel
def hold_stick(held: Held, ship: Ship) -> None:
    """An axis at zero is left to the links before."""
    if ship.motion.controllable:
        (pitch, roll, yaw), (x, y, z) = held.command.axes, ship.blocks.controls.axes
        ship.blocks.controls.axes = (pitch if pitch else x, roll if roll else y, yaw if yaw else z)


class HoldActions:
    """The actions of one hook. Those of a plan are kept for the next, which may be a step later."""

    def __init__(self) -> None:
        self._last: dict[object, tuple[HeldAxes, Action]] = {}
        self._added: dict[object, tuple[HeldAxes, Action]] = {}

    def add(self, axes: Vec3, hold: Callable[..., None], ship: Ship, *row: int) -> None:
        if (found := self._last.get(key := (hold, ship, row))) is None:
            command = HeldAxes.new()
            found = command, Action(hold, Held(command=command), ship, *row)
        self._added[key], found[0].axes = found, axes

    def take(self) -> tuple[Action, ...]:
        """Those that have been added since the last call."""
        self._last, self._added = self._added, {}
        return tuple(action for _, action in self._last.values())
