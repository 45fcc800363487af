import math
from contextlib import ExitStack

import pytest

from flybridge.ksp.craft import parse_craft
from tests.rig import Rig
from tests.shared import shared_file


@pytest.fixture
def launch():
    """`launch(craft, orbit=False)` gives a rig and its vessel.

    A craft is a built-in name, the text of a craft file, or the name of one of kRPC's files.
    """
    with ExitStack() as stack:

        def start(craft, orbit=False):
            if "\n" in craft:
                craft = parse_craft(craft)
            elif craft.endswith(".craft"):
                craft = shared_file(f"ksp/crafts/{craft}")
            rig = stack.enter_context(Rig(craft))
            if orbit:
                radius = 700e3
                speed = math.sqrt(rig.sim.active.body.mu / radius)
                rig.sim.place(
                    rig.sim.active,
                    position_world=(radius, 0.0, 0.0),
                    velocity_world=(0.0, 0.0, speed),
                    rate_body=(0.0, 0.0, 0.0),
                )
            rig.step()
            return rig, rig.conn.space_center.active_vessel

        yield start
