"""One connected client, and the request of its that is under way."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from enum import Enum, auto

from flybridge.rpc.caller import Caller
from flybridge.rpc.streams import Streams

Send = Callable[[bytes], None]  # takes one message, without its length


class Pause(Enum):
    """Why a request is not finished."""

    TICK = auto()  # a procedure waits for the next update
    TURN = auto()  # it has had its share of time; `Server.resume` goes on with it


@dataclass(eq=False, slots=True)
class Session:
    caller: Caller
    streams: Streams
    reply: Send
    send_streams: Send | None = None
    objects: set[int] = field(default_factory=set)
    request: Generator[Pause, None, bytes] | None = None
    pause: Pause | None = None  # None when the client may send its next request
