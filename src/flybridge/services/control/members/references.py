"""Control's procedures that tell an armed loop what to do."""

from __future__ import annotations

from dataclasses import dataclass

from flybridge.core.errors import ArgumentRangeError, Code, InvalidOperationError, required
from flybridge.core.geometry import ZERO, Vec3
from flybridge.model.attitude.signals import DAMP_ROLL, DEFAULT_RATE_LIMIT, REPORT_ROLL
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Doubles
from flybridge.services.control.authority.armed_vessels import Armings
from flybridge.services.control.authority.arming import Arming, allowed_write_mask
from flybridge.services.control.loop.client_frames import OF_REFERENCE, OF_RING, OF_THROTTLE
from flybridge.services.control.members.checks import (
    check_direction,
    check_finite,
    check_times,
    unsupported,
)
from flybridge.services.control.throttle.order import NEEDS_FRAME, read_parameters
from flybridge.services.shared.handles import FrameHandle
from flybridge.wire.control_bits import Option


@dataclass(slots=True)
class _ReferenceRequest:
    """What all three versions of a reference have."""

    sequence: int
    frame: FrameHandle | None
    direction: Vec3
    roll_mode: int
    up: Vec3 | None  # None before the third version
    rate_ahead: Vec3
    stamp: float
    valid_until: float
    limits: Vec3
    write_mask: int


class ReferenceMembers:
    def __init__(self, armings: Armings) -> None:
        self._armings = armings

    def attitude_reference_v1(
        self,
        caller: Caller,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        dir_x: float,
        dir_y: float,
        dir_z: float,
        roll_mode: int,
        omega_ff_x: float,
        omega_ff_y: float,
        omega_ff_z: float,
        ut_stamp: float,
        ut_valid_until: float,
        omega_max: float,
    ) -> int:
        """Give the nose a direction, with no permission to write. 1 if accepted, else 0."""
        direction, rate = (dir_x, dir_y, dir_z), (omega_ff_x, omega_ff_y, omega_ff_z)
        times, limits = (ut_stamp, ut_valid_until), (omega_max, omega_max, omega_max)
        request = _ReferenceRequest(
            sequence, frame, direction, roll_mode, None, rate, *times, limits, 0
        )
        return min(_accept(self._armings.of_token(token), request, caller), 1)

    def attitude_reference_v2(
        self,
        caller: Caller,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        dir_x: float,
        dir_y: float,
        dir_z: float,
        roll_mode: int,
        omega_ff_x: float,
        omega_ff_y: float,
        omega_ff_z: float,
        ut_stamp: float,
        ut_valid_until: float,
        omega_max_x: float,
        omega_max_y: float,
        omega_max_z: float,
        write_mask: int,
    ) -> int:
        """Give the nose a direction, rate limits and the permission to write; renews the arming.

        Gives 0 for an old sequence. Otherwise 1, plus 2 if pitch and yaw were written at the last
        step, plus 4 if roll was.
        """
        direction, rate = (dir_x, dir_y, dir_z), (omega_ff_x, omega_ff_y, omega_ff_z)
        rest = (ut_stamp, ut_valid_until, (omega_max_x, omega_max_y, omega_max_z), write_mask)
        request = _ReferenceRequest(sequence, frame, direction, roll_mode, None, rate, *rest)
        return self._permitting(token, request, caller)

    def attitude_reference_v3(
        self,
        caller: Caller,
        token: str,
        sequence: int,
        frame: FrameHandle | None,
        dir_x: float,
        dir_y: float,
        dir_z: float,
        roll_mode: int,
        up_x: float,
        up_y: float,
        up_z: float,
        omega_ff_x: float,
        omega_ff_y: float,
        omega_ff_z: float,
        ut_stamp: float,
        ut_valid_until: float,
        omega_max_x: float,
        omega_max_y: float,
        omega_max_z: float,
        write_mask: int,
    ) -> int:
        """As AttitudeReferenceV2, with a direction for the roof.

        Roll mode 1 turns the roof toward it, and 2 only publishes the error. Both need option 1024.
        """
        direction, rate = (dir_x, dir_y, dir_z), (omega_ff_x, omega_ff_y, omega_ff_z)
        rest = (ut_stamp, ut_valid_until, (omega_max_x, omega_max_y, omega_max_z), write_mask)
        request = _ReferenceRequest(
            sequence, frame, direction, roll_mode, (up_x, up_y, up_z), rate, *rest
        )
        return self._permitting(token, request, caller)

    def attitude_throttle_v1(
        self,
        token: str,
        sequence: int,
        kind: int,
        frame: FrameHandle | None,
        parameters: list[float],
        ut_stamp: float,
        ut_valid_until: float,
    ) -> Doubles:
        """Have the loop set the main throttle on every step. It needs option 512.

        The kinds are 0 stop, 1 ramp, 2 pulse, 3 velocity crossing, 4 height trigger and 5 flip
        assist. An old sequence only reads. The reply has the layout attitude_throttle_v1.
        """
        arming = self._armings.of_token(token)
        if (throttle := arming.throttle) is None:
            raise _option_off(Option.MAIN_THROTTLE)
        named = read_parameters(kind, parameters)
        check_times(ut_stamp, ut_valid_until)
        frame = required(frame, "frame") if kind in NEEDS_FRAME else None
        accepted = sequence > throttle.account.sequence
        if accepted:
            throttle.store(sequence, kind, named, (ut_stamp, ut_valid_until))
            arming.frames.handles[OF_THROTTLE] = frame
        return (accepted, 1, 1, *throttle.report(), self._armings.tick.value)

    def attitude_reference_ring_v1(
        self, token: str, sequence: int, frame: FrameHandle | None, samples: list[float]
    ) -> Doubles:
        """Send 2 to 64 references ahead of time, or none to clear them. It needs option 2048.

        A sample is UT, a direction, a lateral acceleration and a throttle; a channel that is not
        sent is NaN. An old sequence only reads. The reply's layout has this name too.
        """
        arming = self._armings.of_token(token)
        if (ring := arming.ring) is None:
            raise _option_off(Option.REFERENCE_RING)
        accepted = sequence > ring.sequence
        if accepted:
            frame = required(frame, "frame") if samples else None
            ring.store(sequence, samples)
            arming.frames.handles[OF_RING] = frame
        return (accepted, 1, 1, *ring.report(), self._armings.tick.value)

    def _permitting(self, token: str, request: _ReferenceRequest, caller: Caller) -> int:
        arming = self._armings.find(token)
        options = 0 if arming is None else arming.memory.terms.options
        if request.up is not None and request.roll_mode != DAMP_ROLL:
            if not (DAMP_ROLL < request.roll_mode <= REPORT_ROLL and options & Option.ROLL_TARGET):
                raise unsupported("rollMode must be 0, or 1 or 2 with option 1024")
            check_direction("up", request.up)
        check_finite("omegaMax", *request.limits)
        if min(request.limits) < 0.0:
            raise ArgumentRangeError("omegaMax must not be negative")
        if request.write_mask & ~(allowed := allowed_write_mask(options)):
            raise unsupported(
                f"with these options, writeMask must be made of the bits of {allowed}"
            )
        return _accept(arming or self._armings.of_token(token), request, caller)


def _accept(arming: Arming, request: _ReferenceRequest, caller: Caller) -> int:
    frame = required(request.frame, "frame")
    check_direction("the direction", request.direction)
    if request.up is None and request.roll_mode != DAMP_ROLL:
        raise unsupported("rollMode must be 0 here; AttitudeReferenceV3 takes a roll target")
    check_finite("omegaFf and omegaMax", *request.rate_ahead, *request.limits)
    check_times(request.stamp, request.valid_until)
    reference, channels = arming.memory.reference, arming.memory.channels
    if request.sequence <= reference.sequence:
        return 0
    x, y, z = request.limits
    limit = max(x, z) if max(x, z) > 0.0 else DEFAULT_RATE_LIMIT
    reference.sequence, reference.direction = request.sequence, request.direction
    reference.roll_mode = request.roll_mode
    reference.up = ZERO if request.up is None or request.roll_mode == DAMP_ROLL else request.up
    reference.rate_ahead, reference.rate_limit = request.rate_ahead, limit
    reference.axis_rate_limits = (
        x if x > 0 else limit,
        y if y > 0 else limit,
        z if z > 0 else limit,
    )
    reference.stamp, reference.valid_until = request.stamp, request.valid_until
    arming.frames.handles[OF_REFERENCE], arming.memory.terms.write_mask = frame, request.write_mask
    arming.history.references += 1
    arming.lease.renew_for(caller)
    return 1 + 2 * channels.pitch_yaw + 4 * channels.roll


def _option_off(option: Option) -> InvalidOperationError:
    message = f"set option {option.value} ({option.name.lower()}) with AttitudeOptionsV1 first"
    return InvalidOperationError(message, Code.UNSUPPORTED_MODE)
