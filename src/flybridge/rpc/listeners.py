"""Opening the sockets that clients connect to."""

from __future__ import annotations

import errno
import socket
from pathlib import Path

import krpc

from flybridge.core.errors import InputError
from flybridge.rpc.options import ServerOptions

_BACKLOG = 512


def default_socket_folder() -> Path:
    """Where `krpc.connect_local` looks when it is given no paths."""
    return Path(krpc._default_path("rpc")).parent


def listen_tcp(options: ServerOptions, port: int, purpose: str) -> socket.socket:
    address = options.address()
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(address), port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use, perhaps by the game or another flybridge. Stop that "
                f"program, or choose another port with --{purpose}-port."
            ) from None
        raise InputError(f"Cannot listen on {address} port {port}: {error.strerror}.") from None


def listen_local(path: Path) -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        raise InputError("This system's Python has no local sockets. Connect over TCP.")
    listener = socket.socket(socket.AF_UNIX)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.is_socket():
            _remove_if_stale(path)
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        reason = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror or error
        raise InputError(f"Cannot listen on {path}: {reason}. Choose another folder.") from None
    return listener


def _remove_if_stale(path: Path) -> None:
    """A server that was killed leaves its socket's file behind, with nobody listening."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) == errno.ECONNREFUSED:
            path.unlink()
