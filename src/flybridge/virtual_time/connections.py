"""`krpc.connect` for a script: it reaches the simulator whatever it names, and dials nothing."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any

import krpc
import krpc.stream

from flybridge.rpc.in_process import InProcessLink
from flybridge.rpc.server import Server
from flybridge.rpc.session import Session
from flybridge.virtual_time.scheduler import CALL, READ, Scheduler, Task


class Connections:
    """`server` is the real one, or in a child process the `Parent` that leads to it."""

    def __init__(self, scheduler: Scheduler, server: Any) -> None:
        self.server = server
        self._scheduler = scheduler
        self._links: dict[InProcessLink, _UpdateThread | None] = {}
        self._waiting: list[tuple[Task, Callable[[], bool]]] = []

    def install(self, prepare: Callable[[Any], None]) -> None:
        """`prepare` sees each new client before the script does."""

        def connect(
            name: str | None = None,
            address: str = "",
            rpc_port: int = 0,
            stream_port: int | None = 0,
            use_pregenerated_stubs: bool = True,
            timeout: float | None = None,
        ) -> Any:
            client = self._open(name or "", stream_port is not None, use_pregenerated_stubs)
            prepare(client)
            return client

        def connect_local(
            name: str | None = None,
            rpc_path: str = "",
            stream_path: str | None = "",
            use_pregenerated_stubs: bool = True,
        ) -> Any:
            return connect(name, "", 0, None if stream_path is None else 0, use_pregenerated_stubs)

        vars(krpc).update(connect=connect, connect_local=connect_local)
        read, charge = krpc.stream.Stream.__call__, self._scheduler.charge

        def read_stream(stream: Any) -> Any:
            charge(READ)
            state = stream._stream
            return state._value if state._updated and state._ending is None else read(stream)

        krpc.stream.Stream.__call__ = read_stream  # type: ignore[method-assign,assignment]

    @property
    def has_callbacks(self) -> bool:
        return any(_has_callbacks(link) for link in self._links)

    @property
    def are_awaited(self) -> bool:
        """Whether a task waits for the server: in a call, on a stream or event, or by callback."""
        return bool(self._waiting) or self.has_callbacks or any(map(_has_waiters, self._links))

    def unwatched(self) -> list[Session]:
        """Those whose streams have neither a callback nor a thread that waits on them."""
        return [
            link.session
            for link in self._links
            if link.session.streams.by_id and not (_has_callbacks(link) or _has_waiters(link))
        ]

    def after_update(self) -> None:
        """Hand out what the server has sent: stream values, then the replies that were awaited."""
        for link in tuple(self._links):
            if link.updates or link.closed:
                self._deliver(link)
        for task, done in self._waiting:
            if done():
                self._scheduler.wake(task)

    def forget(self) -> None:
        """In the child of a fork: the parent's connections lead to a copy of the world."""

        def refuse(*_: object) -> None:
            raise OSError("This connection is the parent's. Call krpc.connect() in the child.")

        for link in self._links:
            vars(link).update(send_message=refuse, close=lambda: None, direct=False)
        self._links, self._waiting = {}, []

    def _open(self, name: str, streams: bool, stubs: bool) -> Any:
        scheduler = self._scheduler
        scheduler.charge(CALL)
        link = InProcessLink(
            self.server,
            self._wait,
            name,
            streams=streams,
            use_pregenerated_stubs=stubs,
            direct=isinstance(self.server, Server),
        )
        self._links[link] = None
        client: Any = link.client
        invoke = link.invoke

        def call(
            client: Any, service: str, procedure: str, values: Any, types: Any, returns: Any
        ) -> Any:
            task = scheduler.charge(CALL)
            if task is None:
                raise RuntimeError("Under `flybridge run`, call kRPC from a threading.Thread.")
            task.inside += 1
            try:
                return invoke(client, service, procedure, values, types, returns)
            finally:
                task.inside -= 1
                if link.updates:  # a new stream's first value
                    self._deliver(link)

        # Members without stock stubs hold the client's own method already, which calls the link's.
        vars(link).update(invoke=call)
        client._invoke = MethodType(call, client)
        return client

    def _wait(self, done: Callable[[], bool]) -> None:
        task = self._scheduler.me()
        assert task is not None
        self._waiting.append(entry := (task, done))
        try:
            while not done():
                self._scheduler.park(task)
        finally:
            self._waiting.remove(entry)

    def _deliver(self, link: InProcessLink) -> None:
        updater = self._links.get(link)
        if closed := link.closed:
            self._links.pop(link, None)
        if updater is not None and not updater.idle:
            return  # it is in a callback, and takes these updates when that returns
        if not (closed or self._scheduler.held_locks or _has_callbacks(link)):
            link.store_updates()  # no lock can block it and no callback runs, so do it here
        elif updater is not None:
            updater.resume()
        elif not closed:
            self._links[link] = _UpdateThread(self._scheduler, link)


class _UpdateThread:
    """Stands for the client's update thread: callbacks may make calls, sleep and take locks."""

    def __init__(self, scheduler: Scheduler, link: InProcessLink) -> None:
        self.idle = False
        self._scheduler = scheduler
        self._link = link
        self._task = scheduler.spawn(self._work)

    def resume(self) -> None:
        self.idle = False
        self._scheduler.wake(self._task)

    def _work(self) -> None:
        while not self._link.closed:
            self._link.deliver()
            self.idle = True
            self._scheduler.park(self._task)


def _has_waiters(link: InProcessLink) -> bool:
    manager: Any = link.client._stream_manager
    for stream in manager._streams.values():
        if stream._condition._waiters:
            return True
    return bool(manager._condition._waiters)


def _has_callbacks(link: InProcessLink) -> bool:
    manager: Any = link.client._stream_manager
    for stream in manager._streams.values():
        if stream._callbacks or stream._end_callbacks:
            return True
    return bool(manager._callbacks)
