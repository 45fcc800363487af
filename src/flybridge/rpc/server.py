"""The server without its I/O: clients, calls, streams and holds.

A driver owns the loop. After each physics step it calls `update`, which resumes the waiting
procedures, sends the streams and then the replies that have become due; so a client that returns
from `next_tick` has already been sent that tick's streams. Between steps it hands in requests
with `submit`, and it takes the next step when `held` is false and its own pace says so.
"""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import ArgumentError, InvalidOperationError
from flybridge.rpc.caller import Caller
from flybridge.rpc.catalog import ProcedureCatalog
from flybridge.rpc.declarations import ServiceDeclaration
from flybridge.rpc.endpoint import Endpoint, GameAccess
from flybridge.rpc.event import StreamEvent
from flybridge.rpc.functions.stdlib import StdLib
from flybridge.rpc.holds import TickHold
from flybridge.rpc.krpc_service import KRPC
from flybridge.rpc.limits import Limits
from flybridge.rpc.objects import ObjectTable
from flybridge.rpc.requests import Requests
from flybridge.rpc.results import error_result, log
from flybridge.rpc.scan import scan
from flybridge.rpc.session import Pause, Send, Session
from flybridge.rpc.statistics import Statistics
from flybridge.rpc.streams import EventStream, Stream, Streams, Update

TICK_SECONDS = 0.02  # of wall time between updates at normal speed
# Takes from one step to that many, told whether a client has acted before, and gives how many.
Run = Callable[[int, bool], int]


class Server:
    def __init__(
        self,
        services: Iterable[object],
        game: GameAccess,
        *,
        clock: Callable[[], float] = time.perf_counter,
        limits: Limits | None = None,
        declarations: Mapping[type, ServiceDeclaration] | None = None,
        absent: Mapping[str, str] | None = None,
        objects: ObjectTable | None = None,
    ) -> None:
        """Serve the instances in `services`, beside KRPC and StdLib.

        `clock` [s] times holds and stream rates. `declarations` are scans already made, by class.
        `absent` gives the reason why a service is not there, for the clients that call it.
        """
        self.game = game
        self.limits = limits or Limits()
        self.lockstep = False  # set by a driver: only clients move the clock, and holds never end
        self.turn_seconds: float | None = None  # set by a driver: the longest turn of a client
        self.sessions: dict[Caller, Session] = {}
        self.hold = TickHold()
        self.statistics = Statistics()
        self.objects = ObjectTable(self.limits) if objects is None else objects
        self.catalog = ProcedureCatalog(game, self.objects, self.limits, absent or {})
        self._clock = clock
        self._requests = Requests(self.catalog, self.limits, self._open_event, self._overdue)
        self._waiting: dict[Session, None] = {}
        self._next_stream_id = 0
        self._turn_began = 0.0
        self._acted = True  # since the last `take_steps`, a client may have done more than read
        for instance in (KRPC(self), StdLib(), *services):
            kind: type = type(instance)
            self.catalog.add(instance, (declarations or {}).get(kind) or scan(kind))

    def now(self) -> float:
        return self.statistics.updates * TICK_SECONDS if self.lockstep else self._clock()

    @property
    def held(self) -> bool:
        """Whether a client keeps the clock from moving. Ends a hold that has run out."""
        hold = self.hold
        if hold.holder is None:
            return False
        if self.lockstep or self._clock() - hold.since < self.limits.hold_seconds:
            return True
        hold.release(hold.holder)
        return False

    @property
    def waiting(self) -> bool:
        """Whether any client waits for an update."""
        return bool(self._waiting)

    def resting(self, session: Session) -> bool:
        """Whether some client has been so slow that it must wait (see `Session.charge`)."""
        if session.rest_until < perf_counter() or self.turn_seconds is None:
            return False
        alone = self.lockstep and len(self.sessions) == 1
        return not alone and self.hold.holder is not session.caller

    def withdraw(self, instance: object, reason: str) -> None:
        """From now on every member of this service fails with `reason`, in streams too."""
        self.catalog.withdraw(instance, reason)

    def connect(self, reply: Send, name: str = "", address: str = "", old: bool = False) -> Session:
        """Admit a client. The transport sets the session's `send_streams` if it has streams."""
        if len(self.sessions) >= self.limits.clients:
            raise InvalidOperationError(
                f"The server has {self.limits.clients} clients, which is its limit. Close some."
            )
        caller = Caller(
            name, address, secrets.token_bytes(16), old, services=self.catalog.instances
        )
        session = self.sessions[caller] = Session(caller, Streams(self.limits, old), reply)
        return session

    def disconnect(self, session: Session) -> None:
        """End what the client had under way, and run its cleanups."""
        caller = session.caller
        if self.sessions.pop(caller, None) is None:
            return
        caller.connected = False
        self._acted = True
        self._waiting.pop(session, None)
        self.hold.forget(caller)
        self.close_streams(session)
        request, session.request, session.pause = session.request, None, None
        if request is not None:
            _clean_up(request.close)
        while caller.cleanups:
            _clean_up(caller.cleanups.popitem()[0])
        self.objects.release(session.objects)

    def close_streams(self, session: Session) -> None:
        session.send_streams = None
        for stream in list(session.streams.by_id.values()):
            _clean_up(partial(session.streams.remove, stream))

    def submit(self, session: Session, calls: Sequence[schema.ProcedureCall]) -> None:
        """Start the request of a client whose `pause` is None. The reply goes to its `reply`."""
        began = self._turn_began = perf_counter()
        self.objects.held = session.objects
        self.statistics.calls += len(calls)
        self._acted = True
        outcome = self._requests.start(session, calls)
        self.statistics.call_seconds += _charge(session, began)
        if isinstance(outcome, bytes):
            self._finish(session, outcome)
        else:
            session.request = outcome
            self.resume(session)

    def call(self, session: Session, endpoint: Endpoint, arguments: list[Any]) -> bytes:
        """As `submit`, for one bound call that neither waits nor opens a stream.

        Gives its `ProcedureResult`.
        """
        began, statistics = perf_counter(), self.statistics
        statistics.calls += 1
        self._acted |= not endpoint.keeps_plans
        try:
            result = endpoint.result(endpoint.call(session.caller, arguments))
        except Exception as error:
            result = error_result(error, session.caller.old)
        statistics.call_seconds += perf_counter() - began
        statistics.bytes_written += len(result)
        return result

    def resume(self, session: Session) -> None:
        """Give another turn to a client whose `pause` is `TURN`."""
        if (response := self._advance(session)) is not None:
            self._finish(session, response)

    def fail(self, session: Session, error: Exception) -> None:
        """End a waiting request with an error."""
        assert session.request is not None
        self._acted = True
        _clean_up(session.request.close)
        session.request = session.pause = None
        self._waiting.pop(session, None)
        self._finish(session, error_result(error, session.caller.old))

    def take_steps(self, run: Run, most: int, unwatched: Container[Session] = ()) -> int:
        """Up to `most` steps, as many as no client needs, and then `update`. Gives their number.

        The `unwatched` clients look at their streams only after that.
        """
        acted, self._acted, waiting = self._acted, False, self._waiting
        if most > 1:
            # What a client has done may end a wait for a change.
            polled = waiting and (acted or any(each.pause is Pause.TICK for each in waiting))
            most = 1 if polled or self.hold.holder else self._until_streams(most, unwatched)
        steps = run(most, acted or bool(waiting))  # those have had a turn since the last step
        self.statistics.updates += steps - 1
        self.update()
        return steps

    def update(self) -> None:
        """Serve the clients at the start of a tick. Updates go on while the game is paused."""
        statistics = self.statistics
        statistics.updates += 1
        now = self.now()
        if now >= statistics.window_end:
            statistics.sample(now)
        self.hold.open_tick(now)
        finished = []
        if self._waiting:
            waiting, self._waiting = self._waiting, {}
            finished = [(session, self._advance(session)) for session in waiting]
        for session in tuple(self.sessions.values()):
            if now >= session.streams.next_due and (self.lockstep or not self.resting(session)):
                self._send_streams(session, session.streams.update, len(session.streams.by_id))
        for session, response in finished:
            if response is not None:
                self._finish(session, response)

    def add_stream(self, caller: Caller, stream: Stream, start: bool) -> schema.Stream:
        session = self.sessions[caller]
        if session.send_streams is None:
            stream.close()
            raise InvalidOperationError("No stream connection exists for the current client.")
        session.streams.add(stream, self._next_stream_id)
        self._next_stream_id += 1
        if start:
            session.streams.start(stream, self.now())
        return schema.Stream(id=stream.id)

    def send_early(self, session: Session, streams: list[Stream]) -> None:
        """Send these streams of a client now, without waiting for the next update."""
        self._send_streams(session, partial(session.streams.some, streams), len(streams))

    def find_stream(self, caller: Caller, number: int) -> Stream | None:
        """The client's stream, or None if it has ended."""
        if number >= self._next_stream_id:
            raise ArgumentError(f"No stream has ever had the id {number}.")
        return self.sessions[caller].streams.by_id.get(number)

    def _until_streams(self, most: int, unwatched: Container[Session]) -> int:
        """The updates to the next in which a stream may be due, or fewer."""
        due = math.inf
        for session in self.sessions.values():
            own = session.streams
            due = min(due, own.next_due_unwatched() if session in unwatched else own.next_due)
        # A stream with a rate is due a hair before its tick, which must not cost an update more.
        return int(max(1, min(most, (due - self.now()) / TICK_SECONDS + 1e-6)))

    def _open_event(self, session: Session, event: StreamEvent) -> schema.Event:
        caller = session.caller
        return schema.Event(stream=self.add_stream(caller, EventStream(event), not caller.old))

    def _runs_free(self) -> bool:
        """Whether a loop over sockets will take the next tick by itself, and soon."""
        return self.turn_seconds is not None and not self.lockstep and not self.held

    def _overdue(self) -> bool:
        return self.turn_seconds is not None and (
            perf_counter() - self._turn_began > self.turn_seconds
        )

    def _advance(self, session: Session) -> bytes | None:
        assert session.request is not None
        began = self._turn_began = perf_counter()
        self.objects.held = session.objects
        try:
            session.pause = next(session.request)
        except StopIteration as end:
            session.request = session.pause = None
            return end.value  # type: ignore[no-any-return]
        finally:
            self._acted |= session.pause is not Pause.CHANGE
            self.statistics.call_seconds += _charge(session, began)
        if session.pause is Pause.TICK or session.pause is Pause.CHANGE:
            self._waiting[session] = None
            self.hold.release(session.caller)  # or it would wait for a tick that it holds back
        return None

    def _finish(self, session: Session, response: bytes) -> None:
        if session.streams.fresh and not self._runs_free():
            self._send_streams(session, session.streams.first_values, len(session.streams.fresh))
        self.statistics.bytes_written += len(response)
        session.reply(response)

    def _send_streams(
        self, session: Session, evaluate: Callable[[float, float | None], Update], count: int
    ) -> None:
        began, acting = perf_counter(), session.streams.acting > 0
        self.objects.held = session.objects
        # In lockstep every stream belongs to every tick, however long that takes.
        share = None if self.lockstep else self.turn_seconds
        update = evaluate(self.now(), None if share is None else began + share)
        self.statistics.stream_calls += count
        self._acted |= acting
        self.statistics.stream_seconds += _charge(session, began)
        if update and session.send_streams is not None:
            session.send_streams(update)


def _charge(session: Session, began: float) -> float:
    now = perf_counter()
    session.charge(now - began, now)
    return now - began


def _clean_up(action: Callable[[], object]) -> None:
    try:
        action()
    except Exception:
        log.exception("Cleaning up after a client failed.")
