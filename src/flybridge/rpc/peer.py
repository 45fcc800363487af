"""One client socket and its two buffers. Nothing here ever blocks."""

from __future__ import annotations

import selectors
import socket

from flybridge.rpc.session import Session
from flybridge.rpc.wire import sized

_READ_BYTES = 1 << 16


class Peer:
    def __init__(
        self,
        sock: socket.socket,
        address: str,
        for_streams: bool,
        selector: selectors.BaseSelector,
        most_unsent: int,
        troubled: dict[Peer, str],
    ) -> None:
        """A peer that fails enters itself in `troubled`, with the reason if one is worth telling.

        The transport closes it later: a send can come in the middle of the server's own work.
        """
        self.address = address
        self.for_streams = for_streams
        self.session: Session | None = None
        self.received = bytearray()
        self.unsent = bytearray()
        self.open = True
        self._socket = sock
        self._selector = selector
        self._most_unsent = most_unsent
        self._troubled = troubled
        sock.setblocking(False)
        if sock.family in (socket.AF_INET, socket.AF_INET6):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(sock, selectors.EVENT_READ, self)

    def receive(self) -> int:
        """Read what has arrived; returns how many bytes."""
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return 0
        except OSError:
            data = b""
        if not data:
            self.fail("")
        self.received += data
        return len(data)

    def send(self, message: bytes) -> None:
        if not self.open:
            return
        frame = sized(message)
        if len(self.unsent) > self._most_unsent:
            self.fail(f"it has left over {self._most_unsent:,} bytes unread")
        elif self.unsent:
            self.unsent += frame
        elif (sent := self._write(frame)) < len(frame):
            self.unsent += memoryview(frame)[sent:]
            self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE, self)

    def flush(self) -> None:
        del self.unsent[: self._write(self.unsent)]
        if not self.unsent:
            self._selector.modify(self._socket, selectors.EVENT_READ, self)

    def fail(self, reason: str) -> None:
        if self.open:
            self.open = False
            self._troubled[self] = reason

    def close(self) -> None:
        self.open = False
        self._selector.unregister(self._socket)
        self._socket.close()
        self.received, self.unsent = bytearray(), bytearray()

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            self.fail("")
            return len(data)
