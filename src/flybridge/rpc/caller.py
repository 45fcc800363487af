"""The client that made a call, as a procedure sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False, slots=True)
class Caller:
    """A parameter of this type is filled in by the server and does not show on the wire.

    It is the same object for the whole of one connection, so it can key a dictionary.
    """

    name: str = ""
    address: str = ""
    identifier: bytes = b""
    old: bool = False  # a client from before kRPC 0.7
    connected: bool = True
    services: Mapping[str, Any] = field(default_factory=dict)  # the instances, by wire name
    cleanups: dict[Callable[[], object], None] = field(default_factory=dict)

    def on_disconnect(self, cleanup: Callable[[], object]) -> None:
        """Run `cleanup` when this client leaves. Giving an equal one again changes nothing."""
        self.cleanups[cleanup] = None

    def cancel_on_disconnect(self, cleanup: Callable[[], object]) -> None:
        """Forget a cleanup, as when the client has removed the object that it was for."""
        self.cleanups.pop(cleanup, None)
