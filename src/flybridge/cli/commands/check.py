"""`flybridge check`."""

from __future__ import annotations

from typing import Annotated

from typer import Exit, Option

from flybridge.cli import options
from flybridge.cli.output import print_json


def check(
    address: Annotated[str, Option(metavar="HOST", help="Where the server runs.")] = "127.0.0.1",
    rpc_port: options.RpcPort = 50000,
    stream_port: options.StreamPort = None,
    json: options.Json = False,
) -> None:
    """Smoke-test a running server, and compare its build with the files installed."""
    from dataclasses import asdict

    from flybridge.lab.check import check_server
    from flybridge.lab.dial import dial

    ports = (rpc_port, options.stream_port_for(rpc_port, stream_port))
    with dial("flybridge check", address, *ports) as conn:
        findings = list(check_server(conn))
    passed = all(finding.ok for finding in findings)
    if json:
        print_json({"ok": passed, "checks": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            print(f"{'ok' if finding.ok else 'FAIL':5} {finding.subject:9} {finding.detail}")
    raise Exit(not passed)
