"""Members of KRPC.Bridge's Control that this server declares, and refuses."""

from __future__ import annotations

from flybridge.core.errors import Code, InvalidOperationError
from flybridge.rpc.declare import Doubles
from flybridge.services.handles import FrameHandle


def _absent(feature: str) -> InvalidOperationError:
    return InvalidOperationError(f"this server has no {feature}", Code.UNSUPPORTED_MODE)


class UnsupportedMembers:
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
        """Refused: this server has no lateral force."""
        raise _absent("lateral force")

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
        """Refused: this server has no lateral force."""
        raise _absent("lateral force")

    def attitude_translation_config_v1(
        self, token: str, frac_gimbal: float, frac_diff: float, diff_priority: float
    ) -> Doubles:
        """Refused: this server has no lateral force."""
        raise _absent("lateral force")

    def attitude_translation_frames_v1(
        self, persistent_id: str, since_tick: int = 0, max_frames: int = 64
    ) -> Doubles:
        """Refused: this server has no lateral force."""
        raise _absent("lateral force")

    def attitude_allocation_v1(self, token: str) -> Doubles:
        """Refused: this server has no per-engine allocation."""
        raise _absent("per-engine allocation")

    def attitude_allocation_frames_v1(
        self, persistent_id: str, since_tick: int = 0, max_frames: int = 64
    ) -> Doubles:
        """Refused: this server has no per-engine allocation."""
        raise _absent("per-engine allocation")

    def attitude_gimbal_pivots_v1(self, token: str, mode: int) -> Doubles:
        """Refused: this server has no mapping of gimbal pivots."""
        raise _absent("mapping of gimbal pivots")

    def gimbal_authority_v1(self, persistent_id: str) -> Doubles:
        """Refused: this server has no mapping of gimbal pivots."""
        raise _absent("mapping of gimbal pivots")

    def attitude_effectors_v1(self, token: str, mode: int) -> Doubles:
        """Refused: this server has no effector registry."""
        raise _absent("effector registry")

    def attitude_effectors_read_v1(self, persistent_id: str) -> Doubles:
        """Refused: this server has no effector registry."""
        raise _absent("effector registry")

    def attitude_surfaces_v1(self, token: str, mode: int) -> Doubles:
        """Refused: this server has no model of control surfaces."""
        raise _absent("model of control surfaces")

    def surface_model_v1(self, persistent_id: str) -> Doubles:
        """Refused: this server has no model of control surfaces."""
        raise _absent("model of control surfaces")

    def surface_kappa_v1(self, persistent_id: str) -> Doubles:
        """Refused: this server has no model of control surfaces."""
        raise _absent("model of control surfaces")

    def attitude_surfaces_roll_v1(self, token: str, ut_until: float) -> Doubles:
        """Refused: this server has no model of control surfaces."""
        raise _absent("model of control surfaces")
