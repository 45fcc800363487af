"""The `flybridge` command. Exit status: 0 success, 1 the flight or check failed, 2 bad input."""

from __future__ import annotations

import atexit
import gc
import sys
from contextlib import nullcontext

from flybridge.core.commands import ESCAPED, unescaped
from flybridge.core.stack import with_stack_room
from flybridge.virtual_time.head_start import POSSIBLE, HeadStart, head_start

_INTERRUPTED = 130


@with_stack_room
def main() -> None:
    if escaped := sys.argv[1:2] == [ESCAPED]:
        sys.argv[1:] = unescaped(sys.argv[2:])
    try:
        with head_start() if POSSIBLE and sys.argv[1:2] == ["run"] else nullcontext() as started:
            _command(escaped, started)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _command(escaped: bool, started: HeadStart | None) -> None:
    """Its imports are late, so that a script's process does not wait for them."""
    from flybridge.core.bytecode import keep_bytecode
    from flybridge.core.console import complain, guard_output, start_command
    from flybridge.core.errors import FlybridgeError, InputError

    start_command()
    keep_bytecode()
    guard_output()
    atexit.register(gc.freeze)  # or the interpreter's exit would search every module for garbage
    try:
        from flybridge.cli.parser import build_cli

        cli = build_cli(*sys.argv[1:2])
        cli(prog_name="flybridge", windows_expand_args=not escaped, obj=started)
    except FlybridgeError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
