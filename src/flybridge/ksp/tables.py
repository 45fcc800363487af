"""Where the built-in tables of the game's figures lie. Each table names its sources."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"

Record = dict[str, Any]


def read_table(name: str) -> Record:
    table: Record = json.loads((DATA / f"{name}.json").read_bytes())
    return table
