"""Calls of a client in the server's process, with no request or response built for them.

Each value that the wire could change still passes through the server's own codec, so it is checked
and rounded as over a socket. Whatever is out of the ordinary is found before the procedure runs,
and takes the long way.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from krpc.schema import KRPC_pb2 as schema
from krpc.types import DefaultArgument

from flybridge.core.errors import FlybridgeError
from flybridge.rpc.client_codec import ClientType, argument_writer, result_reader
from flybridge.rpc.decoding import Decode
from flybridge.rpc.endpoint import MISSING, Endpoint
from flybridge.rpc.server import Server
from flybridge.rpc.wire_types import INTEGER_RANGES, MESSAGE_CODES, WireCode

# A loop gives the same tokens, names and modes in each pass, and nobody can change such values.
_REPEATED = {WireCode.STRING, WireCode.BOOL, WireCode.ENUMERATION, *INTEGER_RANGES}


class DirectCall:
    """One procedure, as a client with these types calls it."""

    def __init__(
        self, client: Any, endpoint: Endpoint, types: list[ClientType], returns: ClientType | None
    ) -> None:
        self.endpoint, self.types, self.returns = endpoint, types, returns
        self.read = result_reader(client, returns)
        self._ways = [
            (_passage(kind, decode), parameter, kind.code == parameter.type.code == WireCode.DOUBLE)
            for kind, decode, parameter in zip(
                types, endpoint.decoders, endpoint.procedure.parameters, strict=True
            )
        ]

    def bind(self, values: list[Any]) -> list[Any] | None:
        """The procedure's arguments, or None if the stock client must deal with these values."""
        bound = []
        try:
            for value, (passage, parameter, is_double) in zip(values, self._ways, strict=True):
                if is_double and type(value) is float:  # the wire would change no bit of it
                    bound.append(value)
                elif value is None:
                    bound.append(self.endpoint.complete(parameter, None))
                elif type(value) is DefaultArgument:
                    bound.append(self.endpoint.complete(parameter, MISSING))
                else:
                    bound.append(passage(value))
        except Exception:
            return None
        return bound


def _passage(kind: ClientType, decode: Decode) -> Callable[[Any], Any]:
    """From the client's value to the server's."""
    write = argument_writer(kind)

    def passage(value: Any) -> Any:
        return decode(write(value))

    return lru_cache(8, typed=True)(passage) if kind.code in _REPEATED else passage


def direct_call(
    server: Server, client: Any, service: str, name: str, types: Any, returns: ClientType | None
) -> DirectCall | None:
    """None for a procedure that spans ticks, that deals in streams, or that the server lacks."""
    try:
        endpoint = server.catalog.endpoint(
            schema.ProcedureCall(service=service, procedure=name), old=False
        )
    except FlybridgeError:
        return None
    if not _is_plain(endpoint) or len(types) != len(endpoint.decoders):
        return None
    return DirectCall(client, endpoint, types, returns)


def bind_request(server: Server, request: bytes) -> list[tuple[Endpoint, list[Any]]] | None:
    """The calls of a request that a client has built, or None if it must take the long way."""
    try:
        calls = schema.Request.FromString(request).calls
        bound = [server.catalog.bind(call, old=False) for call in calls]
    except FlybridgeError:
        return None
    # A procedure may keep a list and change it, so such an argument cannot be given twice.
    plain = (_is_plain(endpoint) and all(map(_is_fixed, values)) for endpoint, values in bound)
    return bound if all(plain) else None


def _is_fixed(value: Any) -> bool:
    return all(map(_is_fixed, value)) if isinstance(value, tuple) else isinstance(value, Hashable)


def _is_plain(endpoint: Endpoint) -> bool:
    return not (
        endpoint.waits
        or endpoint.procedure.returns.code in MESSAGE_CODES
        or endpoint.name == "KRPC.RemoveStream"  # the stock client takes note of this call
    )
