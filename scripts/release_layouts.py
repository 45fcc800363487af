"""Records the wire layouts and bits that clients may rely on: `python -m scripts.release_layouts`.

A test holds the code to that record. In its diff, a line may only be new or have grown at its end.
"""

from __future__ import annotations

import json
from pathlib import Path

from flybridge.app import App
from flybridge.core.files import write_atomically

RECORD = Path(__file__).parents[1] / "tests" / "bridge" / "released_layouts.json"

if __name__ == "__main__":
    plugins = App().runtime.plugins
    layouts = {
        layout.name: {section.name: " ".join(section.fields) for section in layout.sections}
        for layout in plugins.layouts
    }
    bits = {
        each.name: " ".join(f"{bit.index}:{bit.name}" for bit in each.bits)
        for each in plugins.bit_sets
    }
    write_atomically(RECORD, json.dumps({"layouts": layouts, "bits": bits}, indent=1) + "\n")
