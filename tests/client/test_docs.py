"""The snippets of the two pages run, one after the other."""

import re
from pathlib import Path

import krpc
import pytest

from tests.rig import Rig
from tests.telemetry.flights import to_orbit

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("page", "last_words"), [("client.md", "1.0 "), ("telemetry.md", "[-1.")])
def test_snippets_run(page, last_words, monkeypatch, capsys):
    snippets = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    with Rig("Hopper") as rig:
        to_orbit(rig)
        monkeypatch.setattr(krpc, "connect", rig.connect)
        exec("\n".join(snippets), {})
    assert capsys.readouterr().out.splitlines()[-1].startswith(last_words)
