"""Where a server listens, and for whom."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from flybridge.core.errors import InputError
from flybridge.rpc.limits import Limits

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True, slots=True)
class ServerOptions:
    bind: str = "127.0.0.1"
    # Addresses or networks that may connect, beside this machine. A `bind` beyond loopback needs
    # some, since kRPC has no authentication.
    allow: tuple[str, ...] = ()
    rpc_port: int = 50000  # 0 takes a free port
    stream_port: int = 50001
    local_socket: Path | None = None  # also listen on the sockets `rpc` and `stream` in this folder
    limits: Limits = field(default_factory=Limits)  # give the same to the `Server`

    def __post_init__(self) -> None:
        for port in (self.rpc_port, self.stream_port):
            if not 0 <= port <= 65535:
                raise InputError(f"{port} is not a port. Give 1 to 65535, or 0 for a free one.")
        if self.rpc_port == self.stream_port != 0:
            raise InputError(f"The RPC and stream ports are both {self.rpc_port}; give two ports.")
        if not self.networks() and not self.address().is_loopback:
            raise InputError(
                f"Listening on {self.bind} would let anyone who can reach it fly the vessel and "
                "read its saves, as kRPC has no authentication. Name the addresses that may "
                "connect, for example --allow 192.168.1.0/24."
            )

    def address(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        try:
            return ipaddress.ip_address("127.0.0.1" if self.bind == "localhost" else self.bind)
        except ValueError:
            raise InputError(
                f"Cannot listen on {self.bind!r}: give an IP address of this machine."
            ) from None

    def networks(self) -> list[Network]:
        try:
            return [ipaddress.ip_network(entry, strict=False) for entry in self.allow]
        except ValueError as error:
            raise InputError(f"{error}. Allow an address, or a network like 10.0.0.0/24.") from None

    def admits(self, peer: str) -> bool:
        """Whether a client at the IP address `peer` may connect."""
        address = ipaddress.ip_address(peer)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or any(address in network for network in self.networks())
