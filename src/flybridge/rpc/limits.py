"""What one client may ask of the server."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

MEGABYTE = 1 << 20


@dataclass(frozen=True, slots=True)
class Limits:
    """Generous for any flight program, and small enough that no client can stall the others."""

    clients: int = 256
    message_bytes: int = 32 * MEGABYTE  # one request; also one response or stream update
    collection_bytes: int = 4 * MEGABYTE  # one collection among the arguments
    calls_per_request: int = 20_000
    streams: int = 10_000  # per client, events included
    objects: int = 250_000  # ids held by one client
    spare_objects: int = 10_000  # ids that stay valid after every client that held them has left
    unsent_bytes: int = 8 * MEGABYTE  # per socket, before the next message joins them
    buffered_bytes: int = 128 * MEGABYTE  # all sockets together, both ways
    handshake_seconds: float = 3.0
    hold_seconds: float = 1.0
    function_steps: int = 5_000_000  # expressions evaluated in one run
    function_seconds: float = 0.5  # inside the procedures that one run calls
    function_items: int = 1_000_000  # elements made in one run, or kept in a state variable
    # These follow from Python's own stack, and are the same for every server.
    function_depth: ClassVar[int] = 400  # nesting of a function's expressions
    function_nodes: ClassVar[int] = 100_000
    type_parts: ClassVar[int] = 64  # of a type that a client builds
