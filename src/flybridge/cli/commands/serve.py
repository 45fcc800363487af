"""`flybridge serve`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from flybridge.cli import options
from flybridge.core.errors import InputError
from flybridge.lab.console import complain, end_start_up, say


def serve(
    craft: options.Craft = None,
    save: options.Save = None,
    rpc_port: options.RpcPort = 50000,
    stream_port: options.StreamPort = None,
    speed: Annotated[
        float | None, Option(metavar="N", help="Run at N times real time. By default, 1.")
    ] = None,
    lockstep: Annotated[
        bool, Option("--lockstep", help="Move the clock only when a client calls next_tick.")
    ] = False,
    without: options.Without = None,
    ksp: options.Ksp = None,
    skip_unknown: options.SkipUnknown = False,
    seed: options.Seed = None,
    delay: options.Delay = 0,
    game_ranges: options.GameRanges = False,
    terrain: options.Terrain = None,
    max_armed: options.MaxArmed = 2,
    bind: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Beyond loopback it needs --allow.")
    ] = "127.0.0.1",
    allow: Annotated[
        list[str] | None, Option(metavar="ADDRESS", help="An address or network that may connect.")
    ] = None,
    local_socket: Annotated[
        bool, Option("--local-socket", help="Also listen where krpc.connect_local() looks.")
    ] = False,
    out: options.Out = Path("flights"),
) -> None:
    """Serve the simulator to any kRPC client, as the game would. Ctrl-C stops it."""
    import math
    import time

    from flybridge.app import App, Scenario
    from flybridge.lab.judge import Judge
    from flybridge.lab.log.writer import start_log
    from flybridge.lab.verdict import pass_verdict
    from flybridge.rpc.listeners import default_socket_folder
    from flybridge.rpc.loops import serve_lockstep, serve_paced
    from flybridge.rpc.options import ServerOptions
    from flybridge.rpc.transport import Transport

    if lockstep and speed is not None:
        raise InputError("In lockstep the clients set the pace: give --speed or --lockstep.")
    if speed is not None and not 0 < speed < math.inf:
        raise InputError(f"--speed must be a number above 0, not {speed}.")
    listening = ServerOptions(
        bind=bind,
        allow=tuple(allow or ()),
        rpc_port=rpc_port,
        stream_port=options.stream_port_for(rpc_port, stream_port),
        local_socket=default_socket_folder() if local_socket else None,
    )
    scenario = Scenario(
        craft=craft,
        save=save,
        ksp=ksp,
        skip_unknown=skip_unknown,
        delay=delay,
        seed=seed,
        game_ranges=game_ranges,
        terrain=terrain,
    )
    wall, settings = None if lockstep else time.monotonic, {"max_armed_vessels": max_armed}
    with App(scenario, without=without or (), wall=wall, settings=settings) as app:
        with Transport(app.server, listening) as transport:
            judge = Judge(app.runtime)
            log = start_log(app.runtime, out, "serve", scenario.describe())
            pace = "in lockstep" if lockstep else f"at {speed or 1:g}x real time"
            ports = f"RPC port {transport.rpc_port}, stream port {transport.stream_port}"
            print(f"Serving on {bind}, {ports}, {pace}. Ctrl-C stops it.", flush=True)
            end_start_up()
            if lockstep:
                serve_lockstep(transport, app.runtime.step)
            else:
                serve_paced(transport, app.runtime.step, speed or 1.0)
        for line in pass_verdict(app.host, judge).lines():
            complain(line)
        say(f"Stopped after {app.runtime.clock.tick} steps. Log: {log}")
