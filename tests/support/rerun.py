"""Reads what a record says of its subject and its sandboxes, and reruns records."""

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


def rerun(host, runs, **options):
    """What `measure --rerun` found of each run, by its name in `runs`. One call takes them all,
    since each also runs every probe."""
    flags = [word for run in runs.values() for word in ("--rerun", run)]
    result = host.json("measure", "--pids", "256", *flags, expect=None, **options)
    assert host.show()["id"] == result["run"]
    found = {each["of"]: each for each in result["reproducibility"]["reruns"]}
    return {name: found[run] for name, run in runs.items()}
