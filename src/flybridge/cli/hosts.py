"""The choice between the simulator and a game, which `fly` and `serve` share."""

from __future__ import annotations

import socket
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Option

from flybridge.cli.options import stream_port_for
from flybridge.core.errors import InputError

if TYPE_CHECKING:
    from flybridge.live.game.address import GameAddress

KRPC_PORT = 50000
_BESIDE_THE_GAME = 50010
_VIEW_FLUSH_STEPS = 5

Game = Annotated[
    str | None,
    Option("--game", metavar="HOST[:PORT]", help="Fly in the game, through its stock kRPC 0.7."),
]
ThrottleLeases = Annotated[
    bool, Option("--throttle-leases", help="With --game: allow throttling engines one by one.")
]
OwnServices = Annotated[
    bool, Option("--own-services", help="With --game: our services, though it has KRPC.Bridge.")
]


def refuse_misplaced(
    game: str | None, of_simulator: Mapping[str, object], of_game: Mapping[str, object]
) -> None:
    """Each mapping has the values of the options that make sense on that host alone."""
    misplaced = of_game if game is None else of_simulator
    given = [name for name, value in misplaced.items() if value is not None and value is not False]
    if not given:
        return
    flags = " and ".join(f"--{name.replace('_', '-')}" for name in given)
    if game is None:
        raise InputError(f"The simulator has no use for {flags}. Add --game HOST, or leave it out.")
    raise InputError(
        f"With --game the craft, the world and the pace are the game's, so {flags} cannot apply. "
        "Set the flight up in the game, or leave --game out."
    )


def own_ports(rpc: int | None, stream: int | None, game: GameAddress | None) -> tuple[int, int]:
    """Where to listen: on kRPC's usual ports, unless a game on this machine has those."""
    taken = {game.rpc_port, game.stream_port} if game and _is_this_machine(game.host) else set()
    if rpc is None:
        free = (port for port in range(_BESIDE_THE_GAME, 2**16, 2) if not {port, port + 1} & taken)
        rpc = next(free) if taken & {KRPC_PORT, KRPC_PORT + 1} else KRPC_PORT
    stream = stream_port_for(rpc, stream)
    if clash := taken & {rpc, stream}:
        raise InputError(f"The game has the port {min(clash)}. Give another --rpc-port, or none.")
    return rpc, stream


def flush_steps(watched_live: bool, waits: bool = True) -> int:
    """Between two writes of the log. A flight `waits` for the wall clock, the game or a client."""
    from flybridge.recording.writer import BATCH_STEPS, FLUSH_STEPS

    if not waits:
        return BATCH_STEPS
    return _VIEW_FLUSH_STEPS if watched_live else FLUSH_STEPS


def _is_this_machine(host: str) -> bool:
    """Only an address of its own can be bound."""
    try:
        with socket.socket() as probe:
            probe.bind((host, 0))
    except (OSError, UnicodeError, TypeError):
        return host == "::1"
    return True
