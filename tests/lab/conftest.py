import textwrap

import pytest

PRELUDE = """import time, krpc
conn = krpc.connect(name="test", address="game.invalid", rpc_port=1, stream_port=2)
sc = conn.space_center
vessel = sc.active_vessel
"""


@pytest.fixture
def fly(flybridge, tmp_path):
    """Runs a script, given as text after four lines that connect. It must end with `status`."""

    def run(text, *arguments, status=0, prelude=PRELUDE, **options):
        script = tmp_path / "script.py"
        script.write_text(prelude + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        flight = flybridge.run(script, *arguments, **options)
        assert flight.status == status, flight.stderr
        return flight

    return run
