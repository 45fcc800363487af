"""An arming's lateral force: the client's request, and the reply that describes the last step."""

from __future__ import annotations

import math

from flybridge.core.geometry import Vec3
from flybridge.jit.actions import Action
from flybridge.maths import vec
from flybridge.model.side_force.evidence import MEMORY
from flybridge.model.side_force.lateral import NOT_COMPUTED, Shares, new_lateral
from flybridge.model.side_force.patterns import pattern_torque
from flybridge.services.control.loop.layer import Layer, Stages, in_order
from flybridge.services.control.loop.lever_layer import LeverLayer
from flybridge.services.control.loop.memory import Loop
from flybridge.services.control.side_force.frame import finish_and_record, frame_length, header_at
from flybridge.services.control.side_force.step import (
    Sharing,
    SideForceRequest,
    Sideways,
    prepare_lateral,
    serving,
)
from flybridge.wire.control_bits import Option
from flybridge.wire.control_lateral import (
    LATERAL_FRAME,
    LATERAL_REPLY,
    LateralMode,
    LateralReason,
)
from flybridge.wire.recorder import Recorder

_FIRST, _SECOND, _THIRD, _, _EVIDENCE, _, _FREE = (s.fields for s in LATERAL_REPLY.sections)
_SQUARE_DEGREES = math.degrees(1.0) ** 2


class LateralLayer(Layer):
    def __init__(self, levers: LeverLayer, shares: Shares) -> None:
        self.request = SideForceRequest.new()
        self.recorder = Recorder(LATERAL_FRAME)
        self._levers = levers
        self._lateral, self._sharing = new_lateral(shares), Sharing.new()

    def store(self, sequence: int, wanted: Vec3, times: tuple[float, float], mode: int) -> None:
        request = self.request
        request.sequence, request.acceleration, request.mode = sequence, wanted, mode
        request.stamp, request.valid_until = times
        request.live_mode = mode or request.live_mode

    def fit(self, loop: Loop) -> None:
        self.recorder.reserve(frame_length(len(loop.blocks.gimbals), len(loop.blocks.engines)))
        self._side = Sideways(
            rigging=self._levers.rigging,
            lateral=self._lateral,
            request=self.request,
            sharing=self._sharing,
            ring=self.recorder.ring,
        )

    def stages(self) -> Stages:
        prepare, finish = Action(prepare_lateral, self._side), Action(finish_and_record, self._side)
        return Stages(prepare=(prepare,), finish=(finish,))

    def let_go(self) -> None:
        push = self._lateral.push
        push.engaged = self.request.wrote_throttles = False
        push.ahead_pitch = push.ahead_yaw = 0.0
        push.reasons |= LateralReason.NOT_WRITING

    def report(self, accepted: bool, options: int, whole: bool) -> list[float]:
        """The reply of V2 if `whole`, and otherwise of V1, whose length varies."""
        mode, values = self.request.mode, self._values()
        version = 1 if mode <= 3 else 2 if mode <= 7 else 3
        values |= {"accepted": accepted, "layout_version": version}
        fields = (_FIRST, _FIRST + _SECOND, _FIRST + _SECOND + _THIRD)[version - 1]
        reply = in_order(fields, values)
        if whole or options & (Option.EVIDENCE_AGING | Option.FREE_AUTHORITY):
            reply += [math.nan] * (len(_FIRST + _SECOND + _THIRD) - len(reply))
            aged = values if options & Option.EVIDENCE_AGING else {}
            reply += [1, 1, len(_EVIDENCE), *in_order(_EVIDENCE, aged)]
        if options & Option.FREE_AUTHORITY and not whole:
            reply += [1, 1, len(_FREE), *in_order(_FREE, values | self._free(values))]
        return reply

    def _values(self) -> dict[str, float]:
        push, patterns = self._lateral.push, self._lateral.patterns
        evidence, sharing = self._lateral.evidence, self._sharing
        acting = serving(push.state) and not push.reasons & LateralReason.NOT_WRITING
        factor = evidence.factor if self.request.live_mode & LateralMode.MEASURED else 1.0
        served = acting * push.authority * factor
        cancelled = pattern_torque(patterns, push.ahead_pitch, push.ahead_yaw)
        last = header_at(self.recorder.newest(), 0) if len(self.recorder) else None
        return {
            "lateral_authority_ms2": served,
            "diff_authority_nm": acting * patterns.authority,
            "common_fraction_realized": 0.0 if last is None else last.fraction_realized,
            "state": push.state,
            "reasons": push.reasons,
            "wanted_ms2": vec.norm(push.wanted),
            "commanded_ms2": vec.norm(push.commanded),
            "realized_ms2": vec.norm(push.realized),
            "full_common_torque_nm": push.full_torque,
            "cancelled_torque_nm": math.hypot(cancelled[0], cancelled[2]),
            "motif_engines": patterns.engine_count,
            "main_throttle": math.nan if last is None else last.main_throttle,
            "attitude_tick": 0.0 if last is None else last.attitude_tick,
            "ut": math.nan if last is None else last.ut,
            "throttle_writes": self.request.throttle_writes,
            "diff_gimbal_authority_ms2": acting * push.authority_without_rcs,
            "lever_authority_ms2": served,
            "rcs_x": push.rcs_x,
            "rcs_y": push.rcs_y,
            "rcs_capacity_n": sharing.capacity,
            "motif_lever_m": patterns.lever,
            "residual_torque_nm": push.residual_torque,
            "frac_rcs": self._lateral.shares.rcs,
            "model_authority_ms2": acting * push.authority,
            "measured_common_share": evidence.share,
            "common_share_evidence_deg2": evidence.square * _SQUARE_DEGREES,
            "rcs_capacity_full_n": sharing.full_capacity,
            "rcs_weaker_sign_share": sharing.weaker_share,
            "rcs_held_rotation_max": sharing.most_taken,
            "rcs_shared_flags": sharing.left_out,
            "measured_share": evidence.share,
            "evidence_deg2": evidence.square * _SQUARE_DEGREES,
            "evidence_min_deg2": evidence.enough * _SQUARE_DEGREES,
            "evidence_age_s": evidence.age,
            "factor_unaged": evidence.unaged_factor,
            "factor": evidence.factor,
            "servable_authority_ms2": served,
            "aging_tau_s": MEMORY,
        }

    def _free(self, values: dict[str, float]) -> dict[str, float]:
        free = self._lateral.free
        if free.source == NOT_COMPUTED:
            return {"source": NOT_COMPUTED}
        return {
            "free_authority_ms2": values["model_authority_ms2"] * free.ratio,
            "ratio": free.ratio,
            "along_model_ms2": free.along_model,
            "along_free_ms2": free.along_free,
            "direction_x": free.direction[0],
            "direction_z": free.direction[2],
            "source": free.source,
            "gimbal_attitude_max": free.gimbal_used,
            "diff_attitude_max": free.pattern_used,
        }
