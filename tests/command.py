"""Running the `flybridge` command as a user does: in a process of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager

COMMAND = (sys.executable, "-m", "flybridge")


def flybridge(*arguments, cwd, timeout=300, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def serving(*arguments, cwd, **options):
    """`flybridge serve` on free ports. The process has them as `rpc_port` and `stream_port`."""
    command = [*COMMAND, "serve", "--rpc-port", "0", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            ports = re.search(r"RPC port (\d+), stream port (\d+)", server.stdout.readline())
            assert ports, "the server did not start"
            server.rpc_port, server.stream_port = map(int, ports.groups())
            yield server
        finally:
            server.terminate()
            try:
                server.wait(20)
            except subprocess.TimeoutExpired:
                server.kill()
