import pytest
from support.servers import Web


@pytest.fixture
def web():
    server = Web()
    yield server
    server.stop()
