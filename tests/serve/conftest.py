import pytest
from support.serve import Server


@pytest.fixture
def server(user):
    """As an ordinary user, with no pool."""
    with Server(user, "--pool=0") as running:
        yield running


@pytest.fixture
def either_server(host):
    """As root and as an ordinary user."""
    with Server(host, "--pool=1") as running:
        yield running
