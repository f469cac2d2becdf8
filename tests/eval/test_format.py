"""A record of evaluation format 1 keeps opening."""

import shutil

from support.host import CHECKOUT


def test_it_verifies_and_serves_as_report_baseline_and_start(user):
    shutil.copytree(CHECKOUT / "tests/fixtures/eval-1", user.workspace, dirs_exist_ok=True)
    old = ["./record", "--key", "public.pem"]
    user.cloche("verify", *old)
    assert user.show("./record")["result"]["suites"][0]["failed"] == 1
    assert "THREE" in user.cloche("report", *old).stdout
    drift = user.json("eval", "plan.yaml", "--baseline", *old, expect=3)["suites"][0]["drift"]
    assert (drift["pairs"], drift["worse"]) == (3, 0)
    assert user.json("eval", "plan.yaml", "--resume", *old, expect=3)["resumed"]["attempts"] == 3
