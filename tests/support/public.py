"""Public data sets, which lie outside the repository."""

import os
from pathlib import Path

import pytest

from .host import CHECKOUT

ADULT_COLUMNS = """age workclass fnlwgt education education-num marital-status occupation
    relationship race sex capital-gain capital-loss hours-per-week native-country income""".split()


def public_file(name):
    path = Path(os.environ.get("CLOCHE_TEST_DATA", CHECKOUT.parent / "shared/data"), name)
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is missing; set CLOCHE_TEST_DATA")
    return path
