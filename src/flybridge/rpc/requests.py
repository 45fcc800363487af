"""Running one request: decode every call, run them in order, wait for those that span ticks."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from typing import Any

from google.protobuf import message
from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import ArgumentError, FlybridgeError
from flybridge.core.waits import A_CHANGE
from flybridge.rpc.catalog import ProcedureCatalog
from flybridge.rpc.endpoint import Endpoint
from flybridge.rpc.errors import CallError, DecodeError
from flybridge.rpc.event import StreamEvent
from flybridge.rpc.limits import Limits
from flybridge.rpc.results import error_result, response, value_result
from flybridge.rpc.session import Pause, Session
from flybridge.rpc.wire import fields, sized

Running = Generator[Any, None, bytes]  # a waiting call; returns its `ProcedureResult`
_Bound = tuple[Endpoint, list[Any]] | bytes  # ready to run, or already failed

# Parsing takes some 50 bytes of memory for a field of 2, so a big request is counted first.
_SMALL_REQUEST = 1 << 18
_FIELDS_PER_CALL = 12  # on average


def parse_request(data: bytes, limits: Limits) -> schema.Request:
    try:
        if len(data) > _SMALL_REQUEST:
            _count_fields(memoryview(data), limits.calls_per_request * _FIELDS_PER_CALL)
        return schema.Request.FromString(data)
    except (message.DecodeError, UnicodeError):
        raise DecodeError("A message is no kRPC request.") from None


def _count_fields(request: memoryview, most: int) -> None:
    count = 0
    for _, call in fields(request):
        count += 1
        for _ in fields(call):
            count += 1
            if count > most:
                break
        if count > most:
            raise DecodeError(f"A request has more than {most:,} calls and arguments.")


class Requests:
    def __init__(
        self,
        catalog: ProcedureCatalog,
        limits: Limits,
        open_event: Callable[[Session, StreamEvent], schema.Event],
        overdue: Callable[[], bool],
    ) -> None:
        self._catalog = catalog
        self._limits = limits
        self._open_event = open_event
        self._overdue = overdue

    def start(
        self, session: Session, calls: Sequence[schema.ProcedureCall]
    ) -> bytes | Generator[Pause, None, bytes]:
        """The `Response`, or a generator that returns it."""
        if len(calls) != 1:
            return self._batch(session, calls)
        # Stock clients send one call a request, so that case avoids the cost of generators.
        try:
            bound = self._bind(session, calls[0])
        except Exception as error:
            return error_result(error, session.caller.old)
        outcome = self._call(session, bound)
        return b"\x12" + sized(outcome) if isinstance(outcome, bytes) else _alone(outcome)

    def _bind(self, session: Session, call: schema.ProcedureCall) -> _Bound:
        """Raises what fails the whole request: an argument that cannot be decoded."""
        try:
            return self._catalog.bind(call, session.caller.old)
        except (DecodeError, ArgumentError):
            raise
        except FlybridgeError as error:
            return error_result(error, session.caller.old)

    def _call(self, session: Session, bound: _Bound) -> bytes | Running:
        if isinstance(bound, bytes):
            return bound
        endpoint, arguments = bound
        try:
            value = endpoint.call(session.caller, arguments)
            if endpoint.waits:
                return self._wait(session, endpoint, value)
            return self._result(session, endpoint, value)
        except Exception as error:
            return error_result(error, session.caller.old)

    def _wait(self, session: Session, endpoint: Endpoint, waiting: Any) -> Running:
        try:
            return self._result(session, endpoint, (yield from waiting))
        except Exception as error:
            return error_result(error, session.caller.old)

    def _result(self, session: Session, endpoint: Endpoint, value: Any) -> bytes:
        if endpoint.returns_event and isinstance(value, StreamEvent):
            return value_result(self._open_event(session, value).SerializeToString())
        return endpoint.result(value)

    def _batch(
        self, session: Session, calls: Sequence[schema.ProcedureCall]
    ) -> Generator[Pause, None, bytes]:
        try:
            if len(calls) > self._limits.calls_per_request:
                raise CallError(
                    f"A request has {len(calls):,} calls, and the limit is "
                    f"{self._limits.calls_per_request:,}. Send several requests."
                )
            bound = []
            for call in calls:
                bound.append(self._bind(session, call))
                if self._overdue():
                    yield Pause.TURN
            return response((yield from self._run_all(session, bound)))
        except Exception as error:
            return error_result(error, session.caller.old)

    def _run_all(
        self, session: Session, bound: list[_Bound]
    ) -> Generator[Pause, None, list[bytes]]:
        # As in kRPC, a call that waits delays the reply, but not the calls after it.
        results = [b""] * len(bound)
        due: dict[int, _Bound | Running] = dict(enumerate(bound))
        room = self._limits.message_bytes
        with ExitStack() as cleanup:
            while due:
                for position, work in list(due.items()):
                    if isinstance(work, tuple):
                        work = due[position] = self._call(session, work)
                        if not isinstance(work, bytes):
                            cleanup.enter_context(closing(work))
                    result = work if isinstance(work, bytes) else _advance(work)
                    if result is not None:
                        results[position] = result
                        del due[position]
                        room -= len(result)
                    if room < 0:
                        raise CallError(
                            f"The response is over the limit of {self._limits.message_bytes:,} "
                            f"bytes at call {position + 1}; the calls after it did not run."
                        )
                    if due and self._overdue():
                        yield Pause.TURN
                if due:
                    yield Pause.TICK
        return results


def _advance(running: Running) -> bytes | None:
    try:
        next(running)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    return None


def _alone(running: Running) -> Generator[Pause, None, bytes]:
    try:
        while True:
            yield Pause.CHANGE if next(running) is A_CHANGE else Pause.TICK
    except StopIteration as end:
        return b"\x12" + sized(end.value)
    finally:
        running.close()
