import pytest

from tests.telemetry.bench import Bench


@pytest.fixture
def bench():
    return Bench()
