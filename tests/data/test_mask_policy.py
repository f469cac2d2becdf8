"""A policy's `mask`: the sandbox gets a masked copy in place of the real file."""

import json
import os

import pytest

REAL = "id,email,plan\nK-77120,ana.silva@corp.example.org,basic\n"


@pytest.mark.vm
def test_the_workload_sees_only_the_copy(host):
    host.write("customers.csv", REAL)
    os.link(host.workspace / "customers.csv", host.workspace / "other name.csv")
    host.blocked("grep -rq ana.silva .", "--mask", "customers.csv")
    seen = host.inside("cat customers.csv", "--mask", "customers.csv").stdout
    assert seen == host.cloche("data", "mask", "customers.csv").stdout
    assert seen.startswith("id,email,plan\nK-77120,") and seen.endswith(",basic\n")
    assert host.show()["controls"]["mask"]["state"] == "enforced"


def test_the_copy_never_replaces_the_real_file(host):
    real = host.write("customers.csv", REAL)
    host.inside("echo more >> customers.csv", "--mask", "customers.csv", "--changes", "apply")
    assert real.read_text() == REAL


def test_a_policy_masks_whole_columns_of_a_shared_file(user):
    data = user.write(user.home / "data/people.csv", REAL.encode("utf-16"))
    mask = {"path": "/data/people.csv", "whole": ["id"], "redact": True}
    user.write("policy.yaml", json.dumps({"ro": [f"{data.parent}:/data"], "mask": [mask]}))
    seen = user.inside("cat /data/people.csv", "--policy", "policy.yaml", text=False).stdout
    assert "[EMAIL],basic" in seen.decode("utf-16") and "77120" not in seen.decode("utf-16")


@pytest.mark.parametrize("contents", [None, "a,b\n1,2\n3,4,5,6\n"])
def test_a_file_that_cannot_be_masked_stops_the_run(user, contents):
    if contents:
        user.write("customers.csv", contents)
    done = user.inside("echo started", "--mask", "customers.csv", expect=125)
    assert "customers.csv" in done.stderr and not done.stdout
