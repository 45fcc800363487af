"""One connected client, and the request of its that is under way."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from enum import Enum, auto

from flybridge.rpc.caller import Caller
from flybridge.rpc.streams import Streams, Update

Send = Callable[[bytes], None]  # takes one message, without its length

_SLOW_TURN = 0.05  # [s]
_FREE_SECONDS = 1.5  # of slow turns in a row that cost no rest, as when loading crafts
_SHARE = 0.2  # of the server's time, for slow turns beyond those
_MOST_CHARGED = 0.5  # [s] counted for one turn, so that compiling a kernel costs no rest


class Pause(Enum):
    """Why a request is not finished."""

    TICK = auto()  # a procedure waits for the next update
    CHANGE = auto()  # likewise, and steps in which nothing happens need none
    TURN = auto()  # it has had its share of time; `Server.resume` goes on with it
    ANSWER = auto()  # the call has gone to the game; its answer changes this to `TURN`


@dataclass(eq=False, slots=True)
class Session:
    caller: Caller
    streams: Streams
    reply: Send
    send_streams: Callable[[Update], None] | None = None
    objects: set[int] = field(default_factory=set)
    request: Generator[Pause, None, bytes] | None = None
    pause: Pause | None = None  # None when the client may send its next request
    rest_until: float = -math.inf  # [s] on `perf_counter`

    def charge(self, seconds: float, now: float) -> None:
        """Note a turn's length. After many slow turns a client is not served for a while."""
        if seconds > _SLOW_TURN:
            earned = max(self.rest_until, now - _FREE_SECONDS / _SHARE)
            self.rest_until = earned + min(seconds, _MOST_CHARGED) / _SHARE
