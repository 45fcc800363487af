"""Control's procedures for the lateral force and the per-engine allocation."""

from __future__ import annotations

import math

from flybridge.core.errors import ArgumentRangeError, Code, InvalidOperationError, required
from flybridge.core.geometry import Vec3
from flybridge.host.ids import parse_id
from flybridge.model.side_force.lateral import LONGEST_WIND_DOWN, WOUND_DOWN
from flybridge.model.side_force.levers import LEAST_PROJECTION
from flybridge.model.side_force.patterns import LEAST_LEVER, LEAST_MARGIN
from flybridge.rpc.declare import Doubles
from flybridge.runtime.plugin import Context
from flybridge.services.control.allocation.layer import allocation_block
from flybridge.services.control.authority.armed_vessels import Armings
from flybridge.services.control.loop.client_frames import OF_SIDE_FORCE
from flybridge.services.control.members.checks import (
    check_finite,
    check_own_throttles,
    check_times,
    unsupported,
)
from flybridge.services.shared.handles import FrameHandle
from flybridge.wire.control_allocation import ALLOCATION_BLOCK, ALLOCATION_FRAME
from flybridge.wire.control_bits import Option
from flybridge.wire.control_lateral import LATERAL_FRAME, LATERAL_MODES
from flybridge.wire.recorder import Recorder

_MOST_SHARE = 0.95
_PRIORITIES = (0.1, 10.0)
_THROTTLE_LEASE = 0.25  # [s] KRPC.Bridge's. Ours lasts one step, and is written anew in each.


class ForceMembers:
    def __init__(self, context: Context, armings: Armings) -> None:
        self._host, self._armings = context.host, armings

    def attitude_translation_v1(
        self,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        ax: float,
        ay: float,
        az: float,
        ut_stamp: float,
        ut_valid_until: float,
        mode: int,
    ) -> Doubles:
        """Ask the engines for a horizontal acceleration, in m/s² in frame, without a turn.

        Mode 0 stops, 1 only adds differential thrust to the attitude loop, and 3 pushes sideways.
        Add 4 to bring in the RCS; then also 16 for nozzles shared with rotation, and 32 for a
        measured authority. The reply, attitude_translation_v1, describes the last step.
        """
        times = (ut_stamp, ut_valid_until)
        return self._translate(token, sequence, frame, (ax, ay, az), times, mode, whole=False)

    def attitude_translation_v2(
        self,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        ax: float,
        ay: float,
        az: float,
        ut_stamp: float,
        ut_valid_until: float,
        mode: int,
    ) -> Doubles:
        """As AttitudeTranslationV1. The reply always has the layout attitude_translation_v2."""
        times = (ut_stamp, ut_valid_until)
        return self._translate(token, sequence, frame, (ax, ay, az), times, mode, whole=True)

    def attitude_translation_config_v1(
        self, token: str, frac_gimbal: float, frac_diff: float, diff_priority: float
    ) -> Doubles:
        """Set the shares of the gimbals and the throttles that the lateral force may take.

        Both are 0 to 0.95. The higher diffPriority, 0.1 to 10, the later the throttles are used.
        """
        shares = self._armings.of_token(token).layers.shares
        if not (0.0 <= frac_gimbal <= _MOST_SHARE and 0.0 <= frac_diff <= _MOST_SHARE):
            raise ArgumentRangeError(f"fracGimbal and fracDiff must be between 0 and {_MOST_SHARE}")
        if not _PRIORITIES[0] <= diff_priority <= _PRIORITIES[1]:
            raise ArgumentRangeError(
                "diffPriority must be between {:g} and {:g}".format(*_PRIORITIES)
            )
        shares.gimbal, shares.differential, shares.priority = frac_gimbal, frac_diff, diff_priority
        return (
            *(frac_gimbal, frac_diff, diff_priority, LEAST_LEVER, LEAST_MARGIN, LEAST_PROJECTION),
            *(math.degrees(WOUND_DOWN), LONGEST_WIND_DOWN, _THROTTLE_LEASE),
        )

    def attitude_translation_frames_v1(
        self, persistent_id: str, since_tick: int = 0, max_frames: int = 64
    ) -> Doubles:
        """The lateral force's frames after an attitude tick; none before the first request."""
        arming = self._armings.of_vessel(parse_id(persistent_id))
        layer = None if arming is None else arming.layers.lateral
        recorder = Recorder(LATERAL_FRAME, capacity=1) if layer is None else layer.recorder
        return recorder.history(since_tick, max_frames)

    def attitude_allocation_v1(self, token: str) -> Doubles:
        """The last per-engine allocation, in the layout attitude_allocation_v1."""
        block = allocation_block(self._armings.of_token(token).layers.allocation)
        return [ALLOCATION_BLOCK.protocol, ALLOCATION_BLOCK.schema, len(block), *block]

    def attitude_allocation_frames_v1(
        self, persistent_id: str, since_tick: int = 0, max_frames: int = 64
    ) -> Doubles:
        """The per-engine allocation's frames after an attitude tick; none while it is off."""
        arming = self._armings.of_vessel(parse_id(persistent_id))
        layer = None if arming is None else arming.layers.allocation
        recorder = Recorder(ALLOCATION_FRAME, capacity=1) if layer is None else layer.recorder
        return recorder.history(since_tick, max_frames)

    def attitude_thrust_hold_v1(self, token: str, mode: int = 1) -> Doubles:
        """With mode 1, the other engines make up for any that stops burning. It needs option 8192.

        Every engine that has burnt since the hold began counts, so switch it off (mode 0) to shut
        one down or drop it on purpose. Asking for the present mode only reads. The reply has the
        layout attitude_thrust_hold_v1.
        """
        if mode not in (0, 1):
            raise unsupported("mode must be 0 (off) or 1 (hold)")
        arming = self._armings.of_token(token)
        layer = arming.layers.allocation
        if layer is None or not arming.options & Option.ENGINE_ALLOCATION_WRITE:
            message = "the thrust hold needs option 8192; set it with attitude_options_v1"
            raise InvalidOperationError(message, Code.UNSUPPORTED_MODE)
        layer.hold_thrust(bool(mode))
        return (1, 1, 1, *layer.hold_report(), self._armings.tick.value)

    def _translate(
        self,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        wanted: Vec3,
        times: tuple[float, float],
        mode: int,
        whole: bool,
    ) -> Doubles:
        arming = self._armings.of_token(token)
        frame = required(frame, "frame")
        if mode not in LATERAL_MODES:
            raise unsupported(f"mode must be one of {', '.join(map(str, LATERAL_MODES))}")
        check_finite("the acceleration", *wanted)
        check_times(*times)
        if mode:
            check_own_throttles(self._host)
        layer = arming.layers.lateral
        if layer is None:
            layer = arming.layers.start_lateral()
            self._armings.settle(arming)
        accepted = sequence > layer.request.sequence
        if accepted:
            layer.store(sequence, wanted, times, mode)
            arming.frames.handles[OF_SIDE_FORCE] = frame
        return layer.report(accepted, arming.options, whole)
