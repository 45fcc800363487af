"""The stock client, connected to a server in the same process without sockets or threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet

from krpc.client import Client
from krpc.schema import KRPC_pb2 as schema

from flybridge.core.errors import InvalidOperationError
from flybridge.core.garbage import uncollected
from flybridge.rpc.client_codec import result_reader
from flybridge.rpc.direct import DirectCall, bind_request, direct_call
from flybridge.rpc.results import response
from flybridge.rpc.server import Run, Server
from flybridge.rpc.session import Pause
from flybridge.rpc.stock_client import (
    bind_static_methods_per_client,
    leave_out_stubs,
    let_client_own_its_classes,
    remember_names,
)
from flybridge.rpc.streams import Update, update_message

# Called with a test; returns once the test is true, having let the server update meanwhile.
Wait = Callable[[Callable[[], bool]], None]

_LONGEST_RUN = 1000  # [steps] while a call waits for a change
# A procedure that still waits after this many updates of a paused game needs the physics to move,
# and so would wait for ever.
_MOST_PAUSED_UPDATES = 500
# The helpers of `flybridge.client` send a few requests again and again, which are bound only once.
_REPEATED_REQUESTS, _LONGEST_REPEATED = 32, 4096  # a count, and [bytes]
_STOCK_INVOKE = Client._invoke


class InProcessLink:
    """Takes the place of a client's two sockets. The stock client is `client`.

    A call runs at once, inside the client's own method. One that spans ticks goes to `wait`.
    Stream updates queue in `updates` until somebody calls `deliver`: callbacks run there and may
    make calls, so it must not be called from inside a call. `on_update` tells of each one queued.

    With `direct`, most calls skip the messages (see `direct.py`). That takes a server whose
    procedures are all its own, in this process.
    """

    def __init__(
        self,
        server: Server,
        wait: Wait,
        name: str = "",
        *,
        streams: bool = True,
        use_pregenerated_stubs: bool = True,
        direct: bool = False,
        on_update: Callable[[], None] | None = None,
        after_call: Callable[[], None] | None = None,
    ) -> None:
        self.updates: deque[Update] = deque()
        self.direct = direct
        self.after_call = after_call  # runs once the client has let go of its connection's lock
        self._server = server
        self._wait = wait
        self._on_update = on_update
        self._replies: deque[bytes] = deque()
        self._severed = False
        self._calls: dict[tuple[str, str], DirectCall | None] = {}
        self._bind_request = lru_cache(_REPEATED_REQUESTS)(partial(bind_request, server))
        self._readers: dict[object, Callable[[bytes], Any]] = {}  # by the type of a stream's value
        self.session = server.connect(self._replies.append, name, "in process")
        if streams:
            self.session.send_streams = self._queue
        self.client: Client = _LinkedClient(self, streams, use_pregenerated_stubs)

    @property
    def closed(self) -> bool:
        return self._severed or not self.session.caller.connected

    def deliver(self) -> None:
        """Hand the queued stream updates to the client, as its update thread would."""
        while self.updates:
            self._hand_over(self.updates.popleft())

    def store_updates(self) -> None:
        """As `deliver`, for when no callback is set and no other thread can run or holds a lock.

        It spares the message and the client's locks, which cost more than a physics step.
        """
        manager: Any = self.client._stream_manager
        streams, readers = manager._streams, self._readers
        while self.updates:
            for news in self.updates.popleft():
                stream = streams.get(news[0])
                if stream is None or stream._condition._waiters:
                    self._hand_over([news])
                    continue
                if (read := readers.get(kind := stream._return_type)) is None:
                    read = readers[kind] = result_reader(self.client, kind)
                try:
                    stream._value = value = read(news[1])
                except Exception:  # which ends the stream
                    self._hand_over([news])
                    continue
                stream._updated = True
                stream._version += 1
                stream._fired += value is True
            if manager._condition._waiters:
                manager._notify_update(on_update_thread=True)

    def invoke(
        self, client: Any, service: str, procedure: str, values: Any, types: Any, returns: Any
    ) -> Any:
        # A script may have wrapped the stock method, to count its calls or to time them.
        if self.direct and Client._invoke is _STOCK_INVOKE:
            server, session = self._server, self.session
            try:
                call = self._calls[service, procedure]
            except KeyError:
                call = direct_call(server, client, service, procedure, types, returns)
                self._calls[service, procedure] = call
            if call is not None and call.returns is returns and call.types == types:
                with client._rpc_connection_lock:
                    if session.pause is None and session.caller.connected:
                        server.objects.held = session.objects
                        if (arguments := call.bind(values)) is not None:
                            return call.read(server.call(session, call.endpoint, arguments))
        return Client._invoke(client, service, procedure, values, types, returns)

    def send_message(self, request: schema.Request) -> None:
        if self._severed:
            raise OSError("Connection closed: its App has been closed.")
        self._settle()
        server, session = self._server, self.session
        if self.direct and len(data := request.SerializeToString()) < _LONGEST_REPEATED:
            server.objects.held = session.objects
            if (bound := self._bind_request(data)) is not None:
                self._replies.append(response([server.call(session, *each) for each in bound]))
                return
        server.submit(session, request.calls)

    def receive_message(self, kind: type[schema.Response]) -> schema.Response:
        try:
            self._settle()
        except BaseException:
            # The client will never ask for this reply, so its next call must not be given it.
            if self.session.pause is not None:
                self._server.fail(self.session, InvalidOperationError("The call was interrupted."))
            self._replies.clear()
            raise
        return kind.FromString(self._replies.popleft())

    def close(self) -> None:
        if self._severed:
            return
        self._server.disconnect(self.session)
        self.updates.clear()
        if self._on_update is not None:
            self._on_update()

    def sever(self) -> None:
        """Let go of a server that has ended: a client that outlives it must not hold its world."""
        self._severed, self.after_call, self._on_update = True, None, None
        self.direct, self._calls = False, {}
        del self._server, self._wait, self.session, self._bind_request

    def _hand_over(self, update: Update) -> None:
        message = schema.StreamUpdate.FromString(update_message(update))
        self.client._stream_manager.update(message.results)

    def _settle(self) -> None:
        session = self.session
        while session.pause is not None:
            if session.pause is Pause.TURN:
                self._server.resume(session)
            else:
                self._wait(lambda: session.pause in (None, Pause.TURN))
        if not session.caller.connected:
            raise OSError("Connection closed")

    def _queue(self, update: Update) -> None:
        self.updates.append(update)
        if self._on_update is not None:
            self._on_update()


class _LinkedClient(Client):
    def __init__(self, link: InProcessLink, streams: bool, use_pregenerated_stubs: bool) -> None:
        self._link = link
        let_client_own_its_classes(self)
        bind_static_methods_per_client()
        remember_names()
        if use_pregenerated_stubs:
            vars(self)["_invoke"] = self._get_services
        # Given a stream connection, the stock client would start a thread to read it.
        with uncollected():
            super().__init__(link, None, use_pregenerated_stubs)  # type: ignore[arg-type]
        self._stream_connection = link if streams else None  # type: ignore[assignment]

    def _get_services(self, *call: Any) -> Any:
        """Stands for the stock client's first call."""
        del self._invoke
        found: Any = self._invoke(*call)
        for service in found.services:
            if (stubs := self._services.get(service.name)) is not None:
                leave_out_stubs(service, stubs)
        return found

    def _invoke(
        self, service: str, procedure: str, values: Any, types: Any, returns: Any
    ) -> object:
        link = self._link
        try:
            return link.invoke(self, service, procedure, values, types, returns)
        finally:
            if link.after_call is not None:
                link.after_call()


class InlineDriver:
    """Lockstep for clients in this thread: `next_tick` and waiting procedures step inline.

    Streams are brought up to date, and their callbacks run, as each call returns. Nothing else
    moves the clock, so a client must not sleep or wait on a stream or an event.
    """

    def __init__(self, server: Server, run: Run) -> None:
        server.lockstep = True
        self._server = server
        self._run = run
        self._links: list[InProcessLink] = []  # those that were open when the last one was made
        self._every_link: WeakSet[InProcessLink] = WeakSet()
        self._undelivered = self._delivering = False

    def connect(self, name: str = "", *, use_pregenerated_stubs: bool = True) -> Client:
        link = InProcessLink(
            self._server,
            self._wait,
            name,
            use_pregenerated_stubs=use_pregenerated_stubs,
            direct=True,
            on_update=self._note_update,
            after_call=self._deliver,
        )
        self._links = [*(each for each in self._links if not each.closed), link]
        self._every_link.add(link)
        return link.client

    def close(self) -> None:
        while self._every_link:
            self._every_link.pop().sever()

    def advance(self, ticks: int = 1) -> None:
        """Move the clock from outside any client, whatever hold there is."""
        while ticks > 0:
            ticks -= self._server.take_steps(self._run, ticks)
            if self._undelivered:
                self._deliver()

    def _wait(self, done: Callable[[], bool]) -> None:
        # Another client's hold is ignored: in one thread, nobody could ever release it.
        paused_updates = 0
        while not done():
            paused_updates += self._server.game.paused
            if paused_updates > _MOST_PAUSED_UPDATES:
                raise InvalidOperationError("The call cannot finish while the game is paused.")
            self._server.take_steps(self._run, _LONGEST_RUN)

    def _note_update(self) -> None:
        self._undelivered = True

    def _deliver(self) -> None:
        if self._delivering or not self._undelivered:
            return
        self._delivering = True
        try:
            for link in self._links:
                link.deliver()
            # A callback's own calls may have queued more for a link that has had its turn.
            self._undelivered = any(link.updates for link in self._links)
        finally:
            self._delivering = False
