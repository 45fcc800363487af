import pytest

from tests.rig import Rig


@pytest.fixture(scope="module")
def _orbiter():
    with Rig("Orbiter") as rig:
        yield rig, rig.sim.checkpoint()


@pytest.fixture
def rig(_orbiter):
    """The built-in Orbiter on the pad, with a new client."""
    rig, start = _orbiter
    rig.conn.close()
    rig.sim.restore(start)
    rig.step()
    rig.conn = rig.connect()
    return rig


@pytest.fixture
def center(rig):
    return rig.conn.space_center


@pytest.fixture
def vessel(center):
    return center.active_vessel


@pytest.fixture
def kerbin(center):
    return center.bodies["Kerbin"]


@pytest.fixture
def upper_stage(rig, vessel, kerbin):
    """The last stage alone, 100 km up, its engine lit and its throttle closed."""
    rig.conn.debug.set_circular_orbit(kerbin, 100e3)
    while vessel.control.current_stage > 2:
        for dropped in vessel.control.activate_next_stage():
            dropped.terminate()
    rig.conn.debug.set_circular_orbit(kerbin, 100e3)
    return vessel
