import pytest

from tests.rpc.servers import our_server


@pytest.fixture(scope="session")
def ours():
    """Our server of the test services, paced, and held to 400 MB above its size at rest."""
    with our_server() as server:
        server.cap_memory(400)
        yield server
