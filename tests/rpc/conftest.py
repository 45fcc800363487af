import pytest

from tests.rpc.servers import krpc_test_server, our_server, tool


@pytest.fixture(scope="session")
def ours():
    """Our server of the test services, paced, and held to 400 MB above its size at rest."""
    with our_server() as server:
        server.cap_memory(400)
        yield server


@pytest.fixture(scope="module")
def theirs():
    with krpc_test_server(tool("FLYBRIDGE_DOTNET")) as server:
        yield server
