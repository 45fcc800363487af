"""The members of SpaceCenter that deal in time."""

from __future__ import annotations

from flybridge.core import waits
from flybridge.core.errors import InvalidOperationError
from flybridge.rpc.declare import Float32, Waiting
from flybridge.services.space_center.checks import LARGEST, finite, within
from flybridge.services.space_center.enums import WarpMode
from flybridge.services.space_center.game.game import Game

PAUSE_TIMEOUT = 60.0  # [s] of wall time for which a warp waits on a paused game


class WarpProcedures:
    game: Game

    @property
    def ut(self) -> float:
        """The universal time, in s."""
        return self.game.sim.ut

    @property
    def warp_mode(self) -> WarpMode:
        """The kind of warp in use."""
        if self.rails_warp_factor:
            return WarpMode.RAILS
        return WarpMode.PHYSICS if self.physics_warp_factor else WarpMode.NONE

    @property
    def warp_rate(self) -> Float32:
        """Game seconds per second."""
        return self.game.sim.warp.rate

    @property
    def warp_factor(self) -> Float32:
        """The factor of whichever warp is in use; 0 without warp."""
        return self.rails_warp_factor or self.physics_warp_factor

    @property
    def rails_warp_factor(self) -> int:
        """From 0 to 7, for rates from 1 to 100,000. It is lowered to what is allowed.

        As in kRPC, setting it closes the active vessel's throttle, even if it is set to 0.
        """
        return self.game.sim.warp.rails_factor

    @rails_warp_factor.setter
    def rails_warp_factor(self, value: int) -> None:
        sim = self.game.sim
        if sim.active is not None:
            sim.active.blocks.pilot.throttle = 0.0
        sim.warp.rails_factor = value

    @property
    def physics_warp_factor(self) -> int:
        """From 0 to 3, for rates from 1 to 4. It lengthens the physics step, as in the game."""
        return self.game.sim.warp.physics_factor

    @physics_warp_factor.setter
    def physics_warp_factor(self, value: int) -> None:
        self.game.sim.warp.physics_factor = value

    @property
    def maximum_rails_warp_factor(self) -> int:
        """The highest that the active vessel's altitude and throttle allow."""
        return self.game.sim.warp.maximum_rails_factor

    def can_rails_warp_at(self, factor: int = 1) -> bool:
        """Whether that factor is allowed now."""
        return 0 <= factor <= self.maximum_rails_warp_factor

    def warp_to(
        self, ut: float, max_rails_rate: Float32 = 100000.0, max_physics_rate: Float32 = 2.0
    ) -> Waiting[None]:
        """Warp until `ut`, on rails where that is allowed, and return then."""
        finite(ut=ut)
        rates = within(max_rails_rate, 1.0, LARGEST), within(max_physics_rate, 1.0, LARGEST)
        sim, clock = self.game.sim, self.game.context.clock
        if ut <= sim.ut:
            return
        load_epoch = sim.load_epoch
        sim.warp.to(ut, *rates)
        try:
            while sim.load_epoch == load_epoch and sim.warp.target_ut is not None:
                yield waits.A_CHANGE
                yield from waits.until(clock, lambda: not sim.paused, PAUSE_TIMEOUT, "an unpause")
        finally:
            if sim.load_epoch == load_epoch and sim.warp.target_ut == ut:  # the client gave up
                sim.warp.stop()
                sim.change_pace()
        if sim.load_epoch != load_epoch:
            raise InvalidOperationError("The warp was ended by a load, or by a change of scene.")
