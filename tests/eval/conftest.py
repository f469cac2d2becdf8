import pytest
from support.lab import Lab


def _make_lab(host):
    lab = Lab(host)
    yield lab
    lab.close()


@pytest.fixture
def lab(user):
    yield from _make_lab(user)


@pytest.fixture
def each_lab(host):
    """As root, and as an ordinary user."""
    yield from _make_lab(host)
