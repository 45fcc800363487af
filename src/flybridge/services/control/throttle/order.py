"""An arming's order for the main throttle: reading it, carrying it out, and reporting on it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from flybridge.host.blocks import Blocks
from flybridge.jit.actions import Action
from flybridge.jit.records import cells
from flybridge.model.throttle.flip_assist import Flip
from flybridge.model.throttle.orders import (
    OrderInputs,
    OrderProgress,
    ThrottleOrder,
)
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.members.checks import has_direction, unsupported
from flybridge.services.control.throttle.step import (
    OrderGeometry,
    Throttle,
    ThrottleAccount,
    keep_cut,
    step_throttle,
)
from flybridge.wire.control_modes import OrderKind

_GUARD = ("threshold", "chain_steps")  # values that make no sense here switch the guard off
PARAMETERS = {
    OrderKind.STOP: (),
    OrderKind.RAMP: ("u", "slope", *_GUARD),
    OrderKind.PULSE: ("u", "steps", *_GUARD),
    OrderKind.CROSSING: ("u", "u_after", "x", "y", "z", "c0", "velocity", *_GUARD),
    OrderKind.HEIGHT: ("u", "u_after", "h_ref", "c0", "c1", "c2", *_GUARD),
    OrderKind.FLIP: (
        *("x", "y", "z", "axis_x", "axis_y", "axis_z", "worth", "rcs_x", "rcs_z", "verdict"),
        *_GUARD,
    ),
}
NEEDS_FRAME = (OrderKind.CROSSING, OrderKind.FLIP)
_MAY_BE_NAN = ("worth", "rcs_x", "rcs_z")
_NEW_FLIP, _NEW_PROGRESS = cells(Flip.new()), cells(OrderProgress.new())
_CHOICES = {"velocity": (0.0, 1.0), "verdict": (-1.0, 0.0, 1.0)}


def read_parameters(kind: int, values: Sequence[float]) -> dict[str, float]:
    """An order's parameters by name."""
    if kind not in PARAMETERS:
        raise unsupported("kind must be between 0 and 5")
    names = PARAMETERS[OrderKind(kind)]
    if len(values) != len(names):
        raise unsupported(f"an order of kind {kind} takes {len(names)} parameters")
    named = dict(zip(names, values, strict=True))
    for index, (name, value) in enumerate(named.items()):
        finite = math.isfinite(value) or (name in _MAY_BE_NAN and math.isnan(value))
        allowed = value in _CHOICES[name] if name in _CHOICES else finite or name in _GUARD
        if not allowed or (name == "steps" and value < 1.0):
            raise unsupported(f"parameter {index} of an order of kind {kind} cannot be {value}")
    if kind == OrderKind.FLIP and not all(
        has_direction((values[at], values[at + 1], values[at + 2])) for at in (0, 3)
    ):
        raise unsupported("a flip's burn direction and burn axis must not be zero")
    return named


class MainThrottle:
    def __init__(self) -> None:
        self.account = ThrottleAccount.new()
        self._throttle = Throttle(
            account=self.account,
            order=ThrottleOrder.new(),
            geometry=OrderGeometry.new(),
            now=OrderInputs.new(),
            flip=Flip.new(),
            progress=OrderProgress.new(),
        )

    def action(self, loop: Loop) -> Action:
        return Action(step_throttle, self._throttle, loop)

    def cutting(self, blocks: Blocks, then: Callable[[object], bool]) -> Action:
        """Keeps the engines cut, and calls `then` when the client sets another throttle."""
        return Action(keep_cut, self._throttle, blocks, then=then)

    def store(
        self, sequence: int, kind: int, named: dict[str, float], times: tuple[float, float]
    ) -> None:
        def of(*names: str) -> Any:
            values = tuple(named.get(name, 0.0) for name in names)
            return values if len(values) > 1 else values[0]

        order = ThrottleOrder.new(
            kind=kind,
            stamp=times[0],
            valid_until=times[1],
            before=of("u"),
            after=of("u_after"),
            height=of("h_ref"),
            curve=of("c0", "c1", "c2"),
            **{name: of(name) for name in ("slope", "steps", *_GUARD)},
        )
        geometry = OrderGeometry.new(
            direction=of("x", "y", "z"),
            burn_axis=of("axis_x", "axis_y", "axis_z"),
            orbital=of("velocity"),
            rcs_authority=(of("rcs_x"), 0.0, of("rcs_z")),
            verdict=named.get("verdict", math.nan),
        )
        own = self._throttle
        if kind != own.order.kind:
            cells(own.flip)[:], cells(own.progress)[:] = _NEW_FLIP, _NEW_PROGRESS
        cells(own.order)[:], cells(own.geometry)[:] = cells(order), cells(geometry)
        own.flip.slope, self.account.sequence = of("worth"), sequence

    def report(self) -> tuple[float, ...]:
        """The reply's fields from `kind` to `missed`."""
        throttle, account = self._throttle, self.account
        progress, flip, now = throttle.progress, throttle.flip, throttle.now
        flipping = account.decided_kind == throttle.order.kind == OrderKind.FLIP
        return (
            *(
                throttle.order.kind,
                account.sequence,
                account.decided_kind,
                account.decided_sequence,
            ),
            *(progress.state, progress.reason, progress.decided),
            *(account.written, account.client_throttle),
            *(account.decided_tick, account.decided_ut, account.written_tick),
            *(progress.tripped, progress.episode, progress.episode_least, progress.thrust_seen),
            *(progress.fired, account.writes, account.held),
            *(flip.unrealized, flip.need, flip.cap, flip.lost, flip.outside_along, flip.rcs_along),
            *flip.gimbal_authority[::2],
            *flip.outside_torque[::2],
            *(now.full_thrust, now.thrust, account.mass),
            *(flip.burn_direction[1] if flipping else math.nan, throttle.geometry.verdict),
            0,  # a decision is written in the step that makes it, so none is missed
        )
