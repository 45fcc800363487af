"""A process that has loaded the simulator and waits for scripts: a line of JSON for each.

It flies none itself. Each gets a fork, so it finds all imported and nothing that another has left.
Windows has no fork, and macOS aborts a fork that uses its system libraries, as a script may. There
the process becomes that of its first script, and ends with it.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flybridge.core.bytecode import keep_bytecode
from flybridge.core.console import start_command
from flybridge.core.errors import InputError
from flybridge.core.processes import end_with
from flybridge.core.stack import with_stack_room

if TYPE_CHECKING:
    from flybridge.app import App

FORKS = sys.platform == "linux"
END_OF_RUN = b"\0flybridge: end of run\n"  # in the error output
_REHEARSED_STEPS = 10  # the judge surveys the flight in one of them


@with_stack_room
def main() -> None:
    """After each script, its exit status goes to the standard output."""
    start_command()
    keep_bytecode()
    orders, statuses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        for stream in (0, 1):
            os.dup2(nothing.fileno(), stream)
    _load(json.loads(orders.readline()))
    standby = os.getpid()
    for line in orders:
        if FORKS and (script := os.fork()):
            status = os.waitstatus_to_exitcode(os.waitpid(script, 0)[1])
            os.write(2, END_OF_RUN)
            statuses.write(b"%d\n" % status)
            continue
        orders.close()
        statuses.close()
        if FORKS:
            end_with(standby)
        _become_script(json.loads(line))


def _load(order: dict[str, Any]) -> None:
    """Building a world once loads the plugins, the kernels, the parts and the ground."""
    from flybridge.app import App, Scenario

    importlib.import_module("flybridge.virtual_time.supervisor")
    with (
        suppress(InputError),  # the run will say so
        App(Scenario(**order["scenario"]), without=order["without"]) as app,
    ):
        if FORKS:
            _rehearse(app)
    gc.collect()
    gc.freeze()  # or a fork's first collection would copy every page


def _rehearse(app: App) -> None:
    """Connecting, steering and staging load more, which each fork would have to load for itself."""
    from flybridge.judging.judge import Judge

    Judge(app.runtime)
    conn: Any = app.connect()
    with suppress(RuntimeError, AttributeError):  # there is no vessel, or nothing to steer it
        vessel = conn.space_center.active_vessel
        vessel.control.sas = True
        app.advance(_REHEARSED_STEPS)
        vessel.auto_pilot.engaged = True
        vessel.control.throttle = 1.0
        vessel.control.activate_next_stage()
        app.advance(_REHEARSED_STEPS)


def _become_script(message: dict[str, Any]) -> None:
    os.chdir(message["directory"])  # it may have been made anew since a cluster's last campaign
    os.environ.update(message["variables"])
    sys.argv[1:] = [message["order"]]
    importlib.import_module("flybridge.virtual_time.__main__")  # it ends the process
