"""Control's procedures that arm the attitude loop, set it up and read it."""

from __future__ import annotations

import math

from flybridge.core.errors import ArgumentError, ArgumentRangeError, Code
from flybridge.host.ids import parse_id
from flybridge.model.attitude.channels import ClientTerms
from flybridge.rpc.caller import Caller
from flybridge.rpc.declare import Doubles, Float32
from flybridge.runtime.plugin import Context
from flybridge.services.control.authority.arbiter import CommandArbiter
from flybridge.services.control.authority.armed_vessels import Armings
from flybridge.services.control.authority.arming import Arming
from flybridge.services.control.authority.client_lease import ClientLease
from flybridge.services.control.members.checks import (
    check_own_throttles,
    check_owner,
    check_seconds,
    unsupported,
)
from flybridge.services.control.order_probe import MOST_STEPS, OrderProbe
from flybridge.services.control.surfaces.unmodelled import answered_axes
from flybridge.wire.control import INACTIVE_STATUS
from flybridge.wire.control_attitude import FRAME, STATUS
from flybridge.wire.control_bits import DelayMode, Option, Write
from flybridge.wire.recorder import Recorder

SUPPORTED_OPTIONS = sum(Option)
_ARMING_SECONDS = (0.2, 10.0)
_EVIDENCE_BLOCK = (1, 1, 11)  # protocol, schema, fields


class AttitudeMembers:
    def __init__(
        self, context: Context, arbiter: CommandArbiter, armings: Armings, probe: OrderProbe
    ) -> None:
        self._context, self._arbiter = context, arbiter
        self._armings = armings
        self._probe = probe
        self._no_frames = Recorder(FRAME, capacity=1)

    @property
    def attitude_protocol_version(self) -> int:
        """The version of the attitude loop's protocol."""
        return FRAME.protocol

    def attitude_arm_v1(
        self,
        caller: Caller,
        persistent_id: str,
        owner: str,
        lease_seconds: Float32 = 1.0,
        mode: int = 0,
        axes_mask: int = 3,
    ) -> str:
        """Start a vessel's attitude loop for 0.2 to 10 s, and get its token.

        Mode 0 only computes and records; mode 1 writes. In axesMask, 1 is roll and 2 pitch and yaw.
        """
        return self.attitude_arm_v2(caller, persistent_id, owner, lease_seconds, mode, axes_mask)

    def attitude_arm_v2(
        self,
        caller: Caller,
        persistent_id: str,
        owner: str,
        lease_seconds: Float32 = 1.0,
        mode: int = 0,
        axes_mask: int = 3,
        inactive_options: int = 0,
    ) -> str:
        """As AttitudeArmV1, with rights for while the vessel is not the active one.

        With inactiveOptions 1, pitch and yaw are written then too; with 3, also the lateral force.
        """
        vessel = parse_id(persistent_id)
        check_owner(owner)
        check_seconds(lease_seconds, *_ARMING_SECONDS)
        if mode not in (0, 1):
            raise unsupported("mode must be 0 (shadow) or 1 (armed)")
        if not mode <= axes_mask <= 3:
            raise unsupported("axesMask must be 1 (roll), 2 (pitch and yaw), 3, or 0 in shadow")
        if inactive_options not in (0, 1, 3):
            raise unsupported("inactiveOptions must be 0, 1 or 3")
        if inactive_options and not (mode and axes_mask & Write.PITCH_YAW):
            raise unsupported("inactiveOptions needs mode 1, with pitch and yaw in axesMask")
        lease = ClientLease(self._context.clock, lease_seconds, caller)
        terms = ClientTerms.new(armed=mode, axes=axes_mask)
        return self._armings.arm(vessel, lease, terms, inactive_options).token

    def attitude_renew_v1(self, caller: Caller, token: str, lease_seconds: Float32 = 1.0) -> bool:
        """Keep the arming for another 0.2 to 10 s. Later references renew it for as long."""
        check_seconds(lease_seconds, *_ARMING_SECONDS)
        self._armings.renew(token, caller, lease_seconds)
        return True

    def attitude_release_v1(self, token: str) -> bool:
        """Disarm: the actuators go back to the AutoPilot, and the frames are discarded."""
        self._armings.disarm(self._armings.of_token(token), "it was released")
        return True

    def attitude_options_v1(self, token: str, options: int) -> Doubles:
        """Replace the arming's options. The reply has the layout attitude_options_v1."""
        if options < 0 or options & ~SUPPORTED_OPTIONS:
            raise unsupported(f"options must be made of the bits of {SUPPORTED_OPTIONS}")
        arming = self._armings.of_token(token)
        if options & Option.ENGINE_ALLOCATION_WRITE:
            check_own_throttles(self._context.host)
        arming.set_options(options)
        self._armings.settle(arming)
        surfaces = self._surface_counts(arming)
        return (1, 1, options, SUPPORTED_OPTIONS, *surfaces, self._armings.tick.value)

    def attitude_delay_v1(self, token: str, mode: int = 1) -> Doubles:
        """Compensate the delay of the gimbals, the wheels and the RCS.

        Mode 0 is off, 1 takes the delays that the host declares, and 2 starts from those and
        measures them in flight. Asking for the present mode only reads. The reply has the layout
        attitude_delay_v1.
        """
        if mode not in tuple(DelayMode):
            raise unsupported("mode must be 0 (off), 1 (declared) or 2 (measured)")
        arming = self._armings.of_token(token)
        arming.set_delays(DelayMode(mode), self._context.host.delays)
        families = arming.memory.delays.families
        steps, measured = families["steps"].tolist(), families["measured"].tolist()
        return (1, 1, 1, mode, *steps, *measured, self._armings.tick.value)

    def attitude_capabilities_v1(self) -> Doubles:
        """What this server supports, in the layout attitude_capabilities_v1."""
        return (1, SUPPORTED_OPTIONS, *_EVIDENCE_BLOCK, 1)

    def attitude_layout_v1(self, name: str) -> list[str]:
        """The field names of a layout, one section after the other."""
        layouts = self._context.runtime.plugins.layouts.by_name
        if name not in layouts:
            known = ", ".join(sorted(layouts))
            raise ArgumentError(f"there is no such layout (known: {known})", Code.NOT_FOUND)
        return list(layouts[name].fields)

    def attitude_status_v1(self) -> Doubles:
        """One row for each armed vessel, in the layout attitude_status_v1."""
        armings = self._armings
        armings.expire()
        count, tick = len(armings.by_vessel), armings.tick.value
        values = [STATUS.protocol, STATUS.schema, count, len(STATUS.sections[1].fields)]
        header = (*values, count > 0, tick, 0, tick, self._context.clock.ut)
        return [*header, *(x for arming in armings.by_vessel.values() for x in self._row(arming))]

    def attitude_frames_v1(
        self, persistent_id: str, since_tick: int = 0, max_frames: int = 64
    ) -> Doubles:
        """The vessel's frames after an attitude tick, oldest first; none if it is not armed."""
        arming = self._armings.of_vessel(parse_id(persistent_id))
        recorder = self._no_frames if arming is None else arming.history.recorder
        return recorder.history(since_tick, max_frames)

    def attitude_inactive_status_v1(self) -> Doubles:
        """The authorities on vessels other than the active one, as inactive_status_v1."""
        self._armings.expire()
        active, rows = self._context.host.active, []
        for arming, ending in self._arbiter.inactive.items():
            vessel, loop = arming.persistent_id, arming.loop
            lease = ending or self._arbiter.since_last_step()
            if loop is not None and not lease.expired:
                gimbals, engines = loop.holds.gimbals["leased"], loop.holds.engines["leased"]
                now_active = active is not None and active.persistent_id == vessel
                rows.append((vessel, gimbals.sum(), engines.sum(), lease.remaining, now_active, 1))
        stride = len(INACTIVE_STATUS.sections[1].fields)
        return [INACTIVE_STATUS.protocol, len(rows), stride, *(x for row in rows for x in row)]

    def attitude_order_probe_v1(self, frames: int = 50) -> bool:
        """Record the order of the stages of the next 1 to 300 steps."""
        if not 1 <= frames <= MOST_STEPS:
            raise ArgumentRangeError(f"frames must be between 1 and {MOST_STEPS}")
        self._probe.start(frames)
        return True

    def attitude_order_probe_read_v1(self) -> Doubles:
        """That record, in the layout attitude_order_probe_v1."""
        return self._probe.report()

    def _surface_counts(self, arming: Arming) -> tuple[float, float, float]:
        """The surfaces that answer, those that can be held neutral, and the axes answered."""
        vessel = self._context.host.find(arming.persistent_id)
        if vessel is None or not vessel.loaded:
            return math.nan, math.nan, math.nan
        answering = [surface for surface in vessel.blocks.surfaces if answered_axes(surface)]
        axes = 0
        for surface in answering:
            axes |= answered_axes(surface)
        return len(answering), sum(not surface.deployed for surface in answering), axes

    def _row(self, arming: Arming) -> tuple[float, ...]:
        history, memory = arming.history, arming.memory
        terms, reference, counters = memory.terms, memory.reference, history.counters
        return (
            *(arming.persistent_id, terms.armed, terms.axes, arming.lease.remaining),
            *(arming.loaded, memory.channels.reasons),
            *(reference.sequence, reference.consumed_sequence),
            self._context.clock.ut - reference.stamp,
            *(history.recorder.newest_tick, len(history.recorder)),
            *(
                counters.computed_steps,
                history.failures,
                counters.cost_last_us,
                counters.cost_max_us,
            ),
            *(history.references, terms.write_mask, terms.armed and self._armings.order_verified),
            *(counters.roll_writes, counters.chain_calls, 0, counters.roll_fallbacks),
            *(
                counters.pitch_yaw_writes,
                memory.channels.gimbals_held,
                counters.pitch_yaw_fallbacks,
            ),
        )
