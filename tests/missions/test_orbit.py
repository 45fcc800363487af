import pytest

from flybridge.app import App, Scenario
from flybridge.lab.fly import fly
from flybridge.missions.catalog import find_mission
from tests.shared import shared_file

SHARED = ("LaunchIntoOrbit", "Munar_Orbiter_I", "WorksFinewpayload")


def to_orbit(craft):
    with App(Scenario(craft=craft)) as app:
        return fly(app, find_mission("orbit"))


@pytest.mark.parametrize("craft", ["Orbiter", *SHARED])
def test_an_ordinary_rocket_reaches_a_stable_orbit(craft):
    result = to_orbit(shared_file(f"ksp/crafts/{craft}.craft") if craft in SHARED else craft)
    assert (result.outcome, result.success) == ("orbit", True), result.reason
    assert 70_000 < result.periapsis_m <= result.apoapsis_m < 120_000


def test_a_craft_that_falls_short_is_told_so():
    result = to_orbit("Hopper")
    assert (result.outcome, result.success) == ("crashed", False)
    assert "ran out of fuel" in result.reason
