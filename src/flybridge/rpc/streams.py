"""One client's streams: evaluated on each update, sent when their value has changed."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from operator import attrgetter
from time import perf_counter
from typing import Any

from flybridge.core.errors import InvalidOperationError
from flybridge.rpc.caller import Caller
from flybridge.rpc.endpoint import Endpoint
from flybridge.rpc.errors import NotLoadedError, StreamRemovedError, WrongSceneError
from flybridge.rpc.event import StreamEvent
from flybridge.rpc.limits import Limits
from flybridge.rpc.results import error_result, value_result
from flybridge.rpc.wire import sized, varint
from flybridge.rpc.wire_types import WireCode

Update = list[tuple[int, bytes]]  # of each stream that has news, its id and its `ProcedureResult`

TRUE, FALSE = value_result(b"\x01"), value_result(b"\x00")
_DUE = attrgetter("due")
_RATE_SLACK = 1e-9  # [s] so that rounding never makes a stream miss the tick it is due on
# An old client's `Event.wait` starts the stream and then takes two locks in the opposite order to
# its update thread. A value that arrived in between would deadlock it, or be overwritten.
_OLD_EVENT_DELAY = 0.05  # [s]
# With kRPC a client has a moment to set a new stream's rate and callbacks before its first value.
_FIRST_VALUE_DELAY = 0.01  # [s]


class Stream:
    """Subclasses say in `read` what the value is."""

    is_event = False
    only_reads = False  # so that an update which the client would never look at can be left out
    keeps_plans = False  # so that the hooks need not plan anew after it

    def __init__(self) -> None:
        self.id = 0
        self.due = math.inf  # [s] when it is next evaluated; never, unless it has been started
        self.period = 0.0  # [s]
        self.sent_at = -math.inf
        self.last: bytes | None = None
        self.key: bytes | None = None  # an old client gets one stream for equal calls

    def read(self) -> bytes | None:
        """The `ProcedureResult` for now, or None if there is none. An error ends the stream."""
        raise NotImplementedError

    def close(self) -> None:
        """The stream has ended, or its client has left."""


class CallStream(Stream):
    def __init__(self, endpoint: Endpoint, caller: Caller, arguments: list[Any]) -> None:
        super().__init__()
        self._endpoint = endpoint
        self._caller = caller
        self._arguments = arguments
        self.keeps_plans = endpoint.keeps_plans
        # An object gets its id when it is first sent.
        self.only_reads = endpoint.only_reads and all(
            each.code is not WireCode.CLASS for each in endpoint.procedure.returns.walk()
        )

    def read(self) -> bytes | None:
        endpoint = self._endpoint
        try:
            return endpoint.result(endpoint.call(self._caller, self._arguments))
        except (NotLoadedError, WrongSceneError):
            return None


class WaitingStream(CallStream):
    """A stream of a procedure that spans ticks: it starts again each time that it finishes."""

    _running: Generator[Any, None, Any] | None = None

    def read(self) -> bytes | None:
        running, self._running = self._running, None
        try:
            running = running or self._endpoint.call(self._caller, self._arguments)
            next(running)
        except StopIteration as end:
            return self._endpoint.result(end.value)
        except (NotLoadedError, WrongSceneError):
            return None
        self._running = running
        return None

    def close(self) -> None:
        if self._running is not None:
            self._running.close()


class FunctionStream(Stream):
    def __init__(self, evaluate: Callable[[], bytes], keeps_plans: bool) -> None:
        super().__init__()
        self._evaluate, self.keeps_plans = evaluate, keeps_plans

    def read(self) -> bytes:
        return self._evaluate()


class EventStream(Stream):
    is_event = True

    def __init__(self, event: StreamEvent) -> None:
        super().__init__()
        self._event = event
        self._seen = event.triggers if event.offered else 0
        event.offered = True
        event.listeners += 1

    def read(self) -> bytes | None:
        event = self._event
        if not event.finished and event.condition is not None and event.condition():
            self._seen = -1
        if self._seen != event.triggers:
            self._seen = event.triggers
            self.last = None  # each firing is sent, though the value stays true
            return TRUE
        if event.finished:
            raise StreamRemovedError("The event has finished.")
        return FALSE if self.last is None else None

    def close(self) -> None:
        self._event.listeners -= 1


class Streams:
    def __init__(self, limits: Limits, old: bool) -> None:
        self.by_id: dict[int, Stream] = {}
        self.fresh: list[Stream] = []  # started, and not yet evaluated
        self.next_due = math.inf  # [s] before which an update would have nothing to evaluate
        self.acting = 0  # how many of them may outdate a plan
        self._by_key: dict[bytes, Stream] = {}
        self._limits = limits
        self._old = old
        self._resume_at = 0

    def add(self, stream: Stream, number: int) -> None:
        if len(self.by_id) >= self._limits.streams:
            stream.close()
            raise InvalidOperationError(
                f"This client has {self._limits.streams:,} streams, which is the limit. Add "
                "streams once, outside the loop, or remove those that are no longer needed."
            )
        stream.id = number
        self.by_id[number] = stream
        self.acting += not stream.keeps_plans
        if stream.key is not None:
            self._by_key[stream.key] = stream

    def find(self, key: bytes) -> Stream | None:
        return self._by_key.get(key)

    def start(self, stream: Stream, now: float) -> None:
        stream.last = None
        if self._old and stream.is_event:
            stream.due = now + _OLD_EVENT_DELAY
        else:
            stream.due = now + _FIRST_VALUE_DELAY
            self.fresh.append(stream)
        self.next_due = -math.inf

    def set_rate(self, stream: Stream, rate: float) -> None:
        stream.period = 1 / rate - _RATE_SLACK if rate else 0.0
        if stream.last is not None:
            stream.due = stream.sent_at + stream.period
        self.next_due = -math.inf

    def remove(self, stream: Stream) -> None:
        if self.by_id.pop(stream.id, None) is not None:
            self.acting -= not stream.keeps_plans
            stream.due = math.inf
            self._by_key.pop(stream.key or b"", None)
            stream.close()

    def next_due_unwatched(self) -> float:
        """As `next_due`, for a client that will look only at the values of the last update."""
        needed = (s for s in self.by_id.values() if s.period or s.last is None or not s.only_reads)
        return min((stream.due for stream in needed), default=math.inf)

    def first_values(self, now: float, deadline: float | None) -> Update:
        """The streams just started, for when no tick may be coming."""
        fresh, self.fresh = [each for each in self.fresh if each.id in self.by_id], []
        for stream in fresh:
            stream.due = now
        return self._evaluate(fresh, now, deadline)[0]

    def some(self, streams: list[Stream], now: float, deadline: float | None) -> Update:
        """Those of `streams` that are due."""
        return self._evaluate(streams, now, deadline)[0]

    def update(self, now: float, deadline: float | None) -> Update:
        """What changed. Streams cut off by `deadline` go first next time."""
        if self.fresh:
            self.fresh = [each for each in self.fresh if now < each.due < math.inf]
        streams = list(self.by_id.values())
        if start := self._resume_at if self._resume_at < len(streams) else 0:
            streams = streams[start:] + streams[:start]
        update, done = self._evaluate(streams, now, deadline)
        self._resume_at = (start + done) % len(streams) if done < len(streams) else 0
        self.next_due = min(map(_DUE, streams)) if streams else math.inf
        return update

    def _evaluate(
        self, streams: list[Stream], now: float, deadline: float | None
    ) -> tuple[Update, int]:
        update, room, done = [], self._limits.message_bytes, 0
        for stream in streams:
            done += 1
            if now < stream.due:
                continue
            try:
                result = stream.read()
            except Exception as error:
                result = self._end(stream, error)
            if result is not None and result != stream.last:
                stream.last, stream.sent_at, stream.due = result, now, now + stream.period
                update.append((stream.id, result))
                room -= len(result)
            if room < 0 or (deadline is not None and perf_counter() > deadline):
                break
        return update, done

    def _end(self, stream: Stream, error: Exception) -> bytes | None:
        self.remove(stream)
        # An old client would read this error as the event firing once more.
        if self._old and isinstance(error, StreamRemovedError):
            return None
        return error_result(error, self._old)


def update_message(update: Update) -> bytes:
    """As a `StreamUpdate`."""
    return b"".join(
        [b"\n" + sized(b"\x08%b\x12%b" % (varint(id), sized(result))) for id, result in update]
    )
