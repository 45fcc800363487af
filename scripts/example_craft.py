"""Writes the craft of the docking example: `python -m scripts.example_craft`."""

from __future__ import annotations

from pathlib import Path

from flybridge.core.files import write_atomically
from flybridge.ksp.builder import CraftBuilder


def docking_pair() -> str:
    craft = CraftBuilder("Docking Pair", "A tug with RCS, docked nose to nose with a station.")
    core = craft.root("probeStackSmall")
    tank = craft.below(core, "advSasModule", "RCSFuelTank")
    craft.below(tank, "batteryBank")
    craft.radial(tank, "RCSBlock.v2", 4, 0.3)
    far_port = craft.stack(craft.above(core, "dockingPort2"), "top", "dockingPort2", "top")
    station = craft.stack(far_port, "bottom", "probeStackSmall", "top")
    craft.stack(station, "bottom", "fuelTank", "top")
    return craft.text()


if __name__ == "__main__":
    write_atomically(Path(__file__).parents[1] / "examples" / "Docking_Pair.craft", docking_pair())
