"""`cloche sim` in a trial."""

import json
import shutil

import pytest
from support.host import PYTHON, wait_until
from support.sim import controller, plant, refusal, scenario, simulate
from support.trial import Trial, events_of


@pytest.fixture
def trial(user):
    return Trial(user)


def test_cloches_own_parts_need_no_grant_and_the_ceiling_lends_its_limits(user, trial):
    trial.approved(ceiling={"memory": "256M"})
    user.write("control.py", "import sys\nfor _ in sys.stdin: print('{\"pump\": 1}')\n")
    run = simulate(
        user,
        trial.flag,
        plant={"fmu": "tanks"},
        controller={"command": [PYTHON, "-S", "control.py"], "sensors": ["level"]},
        requirements={"low": "always lower < 10"},
    )["run"]
    start = events_of(user, run)[0]
    assert (start["trial"]["name"], start["policy"]["memory"]) == ("pilot", 256 << 20)
    report = trial.step("report")
    listed = [(each["kind"], each["record"], each["approved"]) for each in report["runs"]]
    assert listed == [("run", "verified", True), ("sim", "verified", True)]
    assert not report["refusals"]
    user.write("claim.yaml", "claim: It was overseen\nneeds: [governance]\n")
    named = ("--evidence", run, "--evidence", report["run"])
    assert user.json("claim", "claim.yaml", *named)["grade"] == "strong"


def test_a_users_own_files_and_variables_need_a_grant(user, trial):
    trial.approved()
    copy = user.home / "tanks.fmu"
    shutil.copy(user.program.parent / "plants/tanks.fmu", copy)
    said = refusal(user, trial.flag, plant={"fmu": str(copy)})
    assert f"the plant's sandbox: ro {copy} is not granted" in said
    disguised = controller(user, "u = 0", ro=[f"{copy}:/opt/cloche/cloche-fmu"])
    assert "the controller's sandbox: ro" in refusal(user, trial.flag, controller=disguised)
    fallback = controller(user, "u = 0", env=["PYTHONUNBUFFERED=a secret"])
    keys = {"controller": controller(user, "u = 0"), "envelope": {"fallback": fallback}}
    assert "the fallback's sandbox: env" in refusal(user, trial.flag, **keys)
    assert trial.refusals() == ["ceiling"] * 3
    assert not list((user.state / "runs").iterdir())


def test_personal_data_that_only_the_plant_sees_marks_the_record(user, trial):
    user.write("people/list.csv", "name\nA\n")
    trial.approved(data={"personal": True, "why": "it is the subject", "paths": ["people"]})
    keys = {"plant": plant(user, ro=["people"]), "controller": controller(user, "u = 0")}
    run = simulate(user, trial.flag, **keys)["run"]
    assert events_of(user, run)[0]["trial"]["personal_data"]
    trial.step("close")
    assert not (user.state / "runs" / run / "trace.f64").exists()


def test_a_suspension_stops_it_and_is_no_failure_of_the_controller(user, trial):
    trial.approved()
    slow = controller(user, "u = 0; clock.sleep(0.01)")
    path = scenario(user, controller=slow, duration=100000)
    process = user.start([user.program, "sim", path, trial.flag])
    wait_until(lambda: len(list(user.state.glob("active/????????????"))) >= 3, "its sandboxes")
    trial.suspend()
    assert process.wait(10) == 2
    assert "suspended" in process.stderr.read()
    assert "suspended" in trial.refusals()
    ledger = (user.state / "ledger/entries.jsonl").read_text().splitlines()
    (run,) = (
        entry["run"]
        for entry in map(json.loads, ledger)
        if entry.get("kind") == "sim" and "run" in entry
    )
    assert not (user.state / "runs" / run / "seal.json").exists()
    assert "suspended" in refusal(user, trial.flag)
