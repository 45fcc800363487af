"""The leases that clients hold on one vessel's engines and gimbals.

A lease changes no setting of the part. It lies over the settings for as long as it lasts, so they
are back as soon as it ends, however it ends.
"""

from __future__ import annotations

from flybridge.core.clock import NEVER
from flybridge.core.errors import Code, InvalidOperationError
from flybridge.host.blocks import Blocks
from flybridge.host.effectors import Effector
from flybridge.jit.actions import Action
from flybridge.jit.records import Rows
from flybridge.services.control.authority.client_lease import ClientLease
from flybridge.services.control.authority.overrides import aim_gimbal, within_limits, write_holds
from flybridge.services.shared.control_status import LeasedRows

Angles = tuple[float, float]  # [rad]


class Leases:
    """Good for one topology. Engines and gimbals are named by their row."""

    def __init__(self, blocks: Blocks, holds: LeasedRows) -> None:
        self.blocks = blocks
        self.holds = holds
        self._engine_rows = _rows_by_address(blocks.engines)
        self._gimbal_rows = _rows_by_address(blocks.gimbals)
        self._throttles: dict[int, ClientLease] = {}
        self._gimbals: dict[int, ClientLease] = {}
        self._saved: dict[int, dict[int, Angles]] = {}  # by gimbal and pivot, from before the lease
        self._late: dict[int, Angles] = {}  # where a gimbal still heads for this step
        self._writing: tuple[Action, ...] = ()

    def __len__(self) -> int:
        return len(self._throttles) + len(self._gimbals)

    def engine_row(self, flight_id: int, ordinal: int) -> int:
        return _find(self._engine_rows, "engine", flight_id, ordinal)

    def gimbal_row(self, flight_id: int, ordinal: int) -> int:
        return _find(self._gimbal_rows, "gimbal", flight_id, ordinal)

    def check_movable(self, row: int) -> None:
        gimbal = self.blocks.gimbals[row]
        if gimbal.pivot_count == 0:
            raise InvalidOperationError("the gimbal's pivots are not ready", Code.TRANSIENT)
        if gimbal.locked:
            raise InvalidOperationError(f"the gimbal of part {gimbal.flight_id} is locked; free it")

    def hold_throttle(self, row: int, throttle: float, lease: ClientLease) -> None:
        hold = self.holds.engines[row]
        hold.leased, hold.throttle = True, throttle
        self._throttles[row] = lease

    def hold_gimbal(
        self, row: int, angles: Angles, lease: ClientLease, in_step: bool = False
    ) -> None:
        """`in_step` is for a command given while a step is under way.

        A gimbal that lags has already set out for its old target then, and turns on the next.
        """
        gimbal, hold = self.blocks.gimbals[row], self.holds.gimbals[row]
        if row not in self._gimbals:
            pivots = range(gimbal.first_pivot, gimbal.first_pivot + gimbal.pivot_count)
            self._saved.setdefault(row, {pivot: self._angles(pivot) for pivot in pivots})
            hold.leased = True
            hold.target_x, hold.target_y = self._angles(gimbal.first_pivot)
        if in_step and gimbal.lags:
            self._late[row] = (hold.target_x, hold.target_y)
        hold.target_x = within_limits(gimbal, 0, angles[0])
        hold.target_y = within_limits(gimbal, 1, angles[1])
        self._gimbals[row] = lease

    def release_throttle(self, row: int) -> bool:
        self.holds.engines[row].leased = False
        return self._throttles.pop(row, None) is not None

    def release_gimbal(self, row: int) -> bool:
        self.holds.gimbals[row].leased = False
        self._late.pop(row, None)
        return self._gimbals.pop(row, None) is not None

    def release_all(self) -> int:
        throttles = sum(map(self.release_throttle, tuple(self._throttles)))
        return throttles + sum(map(self.release_gimbal, tuple(self._gimbals)))

    def expire(self) -> None:
        for row in [row for row, lease in self._throttles.items() if lease.over]:
            self.release_throttle(row)
        for row in [row for row, lease in self._gimbals.items() if lease.over]:
            self.release_gimbal(row)

    @property
    def due(self) -> int:
        """A tick before which none will run out."""
        held = {*self._throttles.values(), *self._gimbals.values()}
        return min(lease.due for lease in held) if held else NEVER

    def upkeep(self, tick: int) -> tuple[Action, ...]:
        """End what is over. The actions command the rest, from this tick on."""
        if not (self._throttles or self._saved):
            return ()
        self.expire()
        for row in self._saved.keys() - self._gimbals.keys():
            self._put_back(row, self._saved.pop(row))
        if not len(self):
            return ()
        self._writing = self._writing or (Action(write_holds, self.blocks, self.holds),)
        if self._late:
            return (*self._writing, Action(self._aim_late, every=NEVER, at=tick))
        return self._writing

    def _aim_late(self) -> None:
        while self._late:
            row, angles = self._late.popitem()
            aim_gimbal(self.blocks, row, *angles)

    def _put_back(self, row: int, saved: dict[int, Angles]) -> None:
        if self.holds.gimbals[row].leased:  # the attitude loop has taken it since
            return
        for pivot, angles in saved.items():
            order = self.blocks.pivot_commands[pivot]
            order.override = order.jump = True
            order.angle_x, order.angle_y = angles

    def _angles(self, pivot: int) -> Angles:
        return self.blocks.pivots[pivot].angle_x, self.blocks.pivots[pivot].angle_y


def _rows_by_address(rows: Rows[Effector]) -> dict[tuple[int, int], int]:
    return {(row.flight_id, row.ordinal): index for index, row in enumerate(rows)}


def _find(rows: dict[tuple[int, int], int], kind: str, flight_id: int, ordinal: int) -> int:
    if (flight_id, ordinal) not in rows:
        message = f"the active vessel has no {kind} {ordinal} on a part with flightId {flight_id}"
        raise InvalidOperationError(message, Code.NOT_FOUND)
    return rows[flight_id, ordinal]
