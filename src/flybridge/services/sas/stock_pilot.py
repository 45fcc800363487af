"""kRPC's law on a vessel: what it is told of the vessel, and where its output goes."""

from __future__ import annotations

import math

from flybridge.core.geometry import ZERO
from flybridge.host.blocks import Blocks
from flybridge.host.port import Delays, HostVessel
from flybridge.host.state import Situation, root_rate_body, world_from_root
from flybridge.jit import compiled, kernel
from flybridge.jit.actions import Action
from flybridge.jit.records import Bundle, Record
from flybridge.maths.vec import compose, inverse, sub, unrotate
from flybridge.model.sas.aim import attitude_error
from flybridge.model.stock.diagnostics import log_header, log_row
from flybridge.model.stock.law import StockLaw, steer, wait_to_start
from flybridge.model.stock.torque import available_torque
from flybridge.services.sas.gather import Gathered, gather, new_gathered
from flybridge.services.sas.state import LONGEST_COAST, with_input
from flybridge.services.shared.following import FrameAxes, FrameFollower
from flybridge.services.shared.pointing import Pointing
from flybridge.services.shared.snapshots import SnapshotCount
from flybridge.services.shared.steering import MANUAL, Orders

_PRELAUNCH = int(Situation.PRELAUNCH)


class LastRun(Record):
    ut: float = -math.inf  # [s] of the law's last step


class StockState(Bundle):
    frame: FrameAxes
    ran: LastRun
    logged: SnapshotCount
    law: StockLaw
    pointing: Pointing


class StockPilot:
    """Flies kRPC's law for one engagement."""

    def __init__(
        self, delays: Delays, vessel: HostVessel, pointing: Pointing, orders: Orders, law: StockLaw
    ) -> None:
        self._delays, self._orders = delays, orders
        self._follower = follower = FrameFollower(needs_rate=True)
        self._state = StockState(
            frame=follower.axes,
            ran=LastRun.new(),
            logged=SnapshotCount.new(),
            law=law,
            pointing=pointing,
        )
        self._fit(vessel.blocks)
        self._take_orders()
        _start(vessel.blocks, self._gathered, self._state)

    def actions(self, vessel: HostVessel) -> tuple[Action, ...]:
        """What writes a step's pitch, roll and yaw."""
        if vessel.blocks is not self._blocks:
            self._fit(vessel.blocks)
        if self._orders.update_mode == MANUAL:
            return (self._write,)
        return *self._law(vessel), self._write

    def update(self, vessel: HostVessel) -> None:
        """Run the law, unless it has run in this tick."""
        if vessel.blocks is not self._blocks:
            self._fit(vessel.blocks)
        for action in self._law(vessel):
            action.take()

    def _law(self, vessel: HostVessel) -> tuple[Action, ...]:
        orders = self._orders
        if orders.changed:
            self._take_orders()
        state = self._state
        logging = orders.log_actions(state.law, state.logged, log_header, log_row)
        return *orders.follow_frame(self._follower, vessel), self._run, *logging

    def _fit(self, blocks: Blocks) -> None:
        self._blocks, self._gathered = blocks, new_gathered(blocks, self._delays)
        self._run = Action(_run, blocks, self._gathered, self._state)
        self._write = Action(_write, blocks, self._state)

    def _take_orders(self) -> None:
        orders, followed = self._orders, self._state.law.followed
        if orders.retargeted:
            followed.commanded, followed.retargeted = orders.target.frame_from_target, True
            followed.holds_roll = orders.target.holds_roll
        orders.changed = orders.retargeted = False


@compiled
def _sense(blocks: Blocks, gathered: Gathered, stock: StockState) -> None:
    state, frame, sensed = blocks.state, stock.frame, stock.law.sensed
    sensed.ut, sensed.dt, sensed.on_pad = state.ut, state.dt, state.situation == _PRELAUNCH
    sensed.frame_from_body = compose(inverse(frame.world_from_frame), world_from_root(state))
    sensed.rate_body = sub(root_rate_body(state), unrotate(state.world_from_body, frame.rate_world))
    gather(blocks, gathered)
    sensed.torque = available_torque(gathered.actuators)
    sensed.inertia = state.published_inertia_body


@kernel
def _start(blocks: Blocks, gathered: Gathered, stock: StockState) -> None:
    _sense(blocks, gathered, stock)
    wait_to_start(stock.law)


@kernel
def _run(blocks: Blocks, gathered: Gathered, stock: StockState) -> None:
    """Without its frame, kRPC's law lets go."""
    law, stock.logged.due = stock.law, False
    if stock.ran.ut == blocks.state.ut or stock.frame.lost:
        return
    _sense(blocks, gathered, stock)
    steer(law)
    x, y, z = attitude_error(law.sensed.frame_from_body, law.followed.frame_from_target)
    stock.pointing.error = (x, y if law.followed.holds_roll else math.nan, z)
    stock.pointing.ut = stock.ran.ut = blocks.state.ut
    stock.logged.due = not law.sensed.on_pad


@kernel
def _write(blocks: Blocks, stock: StockState) -> None:
    fresh = blocks.state.ut - stock.ran.ut <= LONGEST_COAST
    blocks.controls.axes = with_input(
        stock.law.loop.output if fresh else ZERO, blocks.controls.axes
    )
    blocks.switches.sas = False
