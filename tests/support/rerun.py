"""Reads what a record says of its subject and its sandboxes."""

import json
from pathlib import Path

import pytest

from .lab import Lab

# What has no bearing on protection, and so is no part of a policy's digest.
INCIDENTAL = ("workspace", "no-workspace", "changes", "no-output", "output-limit", "seed")


@pytest.fixture(name="lab")
def lab_fixture(user):
    lab = Lab(user)
    yield lab
    lab.close()


def event(record, kind):
    lines = (Path(record) / "events.jsonl").read_text().splitlines()
    return next(each for each in map(json.loads, lines) if each["type"] == kind)


def essence(policy):
    return {key: value for key, value in policy.items() if key not in INCIDENTAL}
