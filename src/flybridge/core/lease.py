"""A right that ends by itself, and the memory of the tokens that stood for it."""

from __future__ import annotations

import secrets

from flybridge.core.clock import STEP, Clock
from flybridge.core.errors import Code, InvalidOperationError

# Wall times are sums of binary fractions, and a duration often comes as a 32-bit float:
# without this, 0.2 s would last 11 simulated steps.
_ROUNDING = 1e-6


class Lease:
    """Ends after `seconds` of wall time, or after `steps` physics steps if that is sooner."""

    __slots__ = ("_clock", "_deadline", "_last_tick", "seconds", "steps")

    def __init__(self, clock: Clock, seconds: float, steps: int | None = None) -> None:
        self._clock = clock
        self.seconds = seconds
        self.steps = steps
        self.renew()

    def renew(self, seconds: float | None = None) -> None:
        """Start both timers again; a new duration also holds for later renewals."""
        if seconds is not None:
            self.seconds = seconds
        self._deadline = self._clock.wall() + self.seconds
        self._last_tick = None if self.steps is None else self._clock.tick + self.steps

    def postpone(self, seconds: float) -> None:
        self._deadline += seconds

    @property
    def expired(self) -> bool:
        if self._last_tick is not None and self._clock.tick > self._last_tick:
            return True
        return self._clock.wall() + _ROUNDING >= self._deadline

    @property
    def due(self) -> int:
        """A tick before which it will not expire, unless the game is paused or held meanwhile."""
        clock = self._clock
        if not clock.simulated:
            return 0
        last = clock.tick + int((self._deadline - clock.wall()) / STEP) - 1
        return last if self._last_tick is None else min(last, self._last_tick)

    @property
    def remaining(self) -> float:
        """[s] of wall time."""
        return max(0.0, self._deadline - self._clock.wall())


def new_token() -> str:
    return secrets.token_hex(16)


class TokenMemory:
    """Why each of the last `capacity` tokens ended, so that a refusal can say."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._fates: dict[str, tuple[Code, str]] = {}

    def expired(self, token: str) -> None:
        self._remember(token, Code.TOKEN_EXPIRED, "its lease ran out; renew it sooner")

    def revoked(self, token: str, reason: str) -> None:
        self._remember(token, Code.TOKEN_INVALID, reason)

    def refusal(self, token: str) -> InvalidOperationError:
        """The error for a token that is not the live one."""
        code, reason = self._fates.get(token, (Code.TOKEN_INVALID, "it is not known"))
        return InvalidOperationError(f"the token no longer holds: {reason}", code)

    def _remember(self, token: str, code: Code, reason: str) -> None:
        self._fates[token] = (code, reason)
        if len(self._fates) > self._capacity:
            del self._fates[next(iter(self._fates))]
