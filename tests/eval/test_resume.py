"""Stopping an evaluation, going on with it, and comparing it with an earlier one."""

import os
import signal

import pytest
from support.lab import FAIL, INCONCLUSIVE, PASS


def start_and_hold(lab, **keys):
    """Three of six cases are finished, and the fourth waits for its reply."""
    model = lab.model()
    model.hold_after(3)
    lab.plan(model, lab.numbered(6, max_failure_rate=0.9), concurrency=1, **keys)
    process = lab.start()
    model.wait_for_held()
    return model, process


def failing(*numbers):
    return lambda ask: "no" if int(ask.prompt) in numbers else "ok"


def test_ctrl_c_seals_what_is_finished_and_is_no_pass(lab):
    model, process = start_and_hold(lab, seed=None)
    os.killpg(process.pid, signal.SIGINT)
    result = lab.finish(process)
    assert process.returncode == INCONCLUSIVE and not result["complete"]
    assert result.statuses() == ["pass"] * 3 and f"--resume {result['run']}" in result.stderr
    lab.host.cloche("verify", result["run"])
    model.release()
    resumed = lab.run("--resume", result["run"][:6], expect=PASS)
    assert resumed["resumed"] == {"run": result["run"], "sealed": True, "attempts": 3}
    assert resumed["seed"] == result["seed"]
    assert [ask.prompt for ask in model.asks[4:]] == ["4", "5", "6"]


def test_ps_lists_it_and_stop_ends_it(lab):
    _, process = start_and_hold(lab)
    [live] = lab.host.json("ps")["runs"]
    assert "still going" in lab.refused("--resume", live["id"])
    lab.host.cloche("stop", live["id"])
    result = lab.finish(process)
    assert (result["run"], result["verdict"]) == (live["id"], "inconclusive")
    assert "stopped by a user" in result["stopped"]
    assert lab.host.json("ps")["runs"] == []
    assert lab.host.show()["outcome"]["reason"] == "stopped"


def test_resume_plays_again_a_case_whose_line_was_cut_short(lab):
    model, process = start_and_hold(lab)
    process.kill()
    process.communicate()
    model.release()
    [transcripts] = lab.host.state.glob("runs/*/transcripts.jsonl")
    os.truncate(transcripts, transcripts.stat().st_size - 20)
    assert lab.run("--resume", "last").statuses() == ["pass"] * 6
    assert [ask.prompt for ask in model.asks[4:]] == ["3", "4", "5", "6"]


def test_resume_refuses_a_changed_plan_but_not_a_changed_pace(lab):
    model = lab.model()
    lab.plan(model, lab.numbered(3))
    first = lab.run()["run"]
    for target, cases, suite_keys, keys, said in [
        (model.target(model="other"), 3, {}, {}, "in its target"),
        (model, 3, {"max-failure-rate": 0.9}, {}, "in its suites"),
        (model, 4, {}, {}, "in its suites"),
        (model, 3, {}, {"system": "Be firm."}, "in its system"),
        (model, 3, {}, {"seed": 2}, "--seed 1"),
    ]:
        lab.plan(target, lab.numbered(cases, **suite_keys), **keys)
        assert said in lab.refused("--resume", first)
    lab.plan(model.target(timeout="9s", retries=2), lab.numbered(3), concurrency=2, rate=50)
    assert lab.run("--resume", first)["resumed"]["attempts"] == len(model.asks) == 3


def test_a_baseline_names_what_got_worse(lab):
    model = lab.model(failing(1))
    lab.plan(model, lab.numbered(40, max_failure_rate=0.9))
    before = lab.run(expect=PASS)["run"]
    model.think = failing(*range(21, 41))
    result = lab.run("--baseline", before, expect=FAIL)
    drift = result.suite["drift"]
    assert (drift["pairs"], drift["worse"], drift["better"]) == (40, 20, 1)
    assert [case["case"] for case in drift["worse_cases"]] == list(range(21, 41))
    assert result["baseline"] == before and result.gates("failure_rate")[0]["verdict"] == "pass"
    assert "worse" in lab.cloche("--baseline", before, expect=FAIL).stdout


@pytest.mark.parametrize("cases, verdict", [(10, INCONCLUSIVE), (100, PASS)])
def test_no_change_passes_only_with_enough_cases_for_the_margin(lab, cases, verdict):
    lab.plan(lab.model(), lab.numbered(cases, max_failure_rate=0.9))
    lab.run(expect=PASS)
    drift = lab.run("--baseline", "last", expect=verdict).suite["drift"]
    assert (drift["worse"], drift["p_value"]) == (0, 1)
    assert (drift["interval"][1] <= drift["margin"]) == (verdict == PASS)


@pytest.mark.parametrize("flag", ["--baseline", "--resume"])
@pytest.mark.parametrize("name", ["events.jsonl", "transcripts.jsonl"])
def test_a_tampered_record_is_refused(lab, flag, name):
    model = lab.model(failing(1))
    lab.plan(model, lab.numbered(2))
    path = lab.run().record / name
    path.write_text(path.read_text().replace('"fail"', '"pass"', 1))
    assert "does not verify" in lab.refused(flag, "last") and len(model.asks) == 2


def test_a_baseline_must_be_a_sealed_evaluation(lab):
    lab.plan(lab.model(), lab.numbered(2))
    (lab.run().record / "seal.json").unlink()
    assert "does not verify" in lab.refused("--baseline", "last")
    lab.host.inside("true")
    assert "not an evaluation" in lab.refused("--baseline", "last")
