"""Simulated outcomes against those of real trials."""

import statistics

import pytest
from support.sim import plant, refusal, simulate

# x ends at 10 * push, so the margin is 25 - 10 * push.
LOOP = {"inputs": {"u": "push"}, "values": {"push": 1}, "requirements": {"low": "always x < 25"}}
PLAN = {"file": "trials.csv", "max-disagreement": "50%"}


def compare(host, text, expect=0, plan=PLAN, **keys):
    host.write("trials.csv", text.replace(" ", "\n"))
    return simulate(host, expect=expect, transfer=plan, **LOOP | keys)["transfer"]


def test_each_kind_of_pair_is_counted(user):
    found = compare(user, "push,outcome,margin 1,pass,14 2,FAIL,-1 3,,2 4,fail,-9 5,fail,", 3)
    counts = {"pairs": 5, "agreed": 3, "false_passes": 1, "false_failures": 1, "real_failures": 3}
    assert found | counts == found and found["disagreement"] == 0.4
    assert found["interval"] == pytest.approx([0.05274, 0.85337], abs=1e-5)
    expected = statistics.correlation([14, -1, 2, -9], [15, 5, -5, -15])
    assert found["correlation"] == pytest.approx(expected)
    assert found["rows"][1] == {
        "line": 3,
        "real": "fail",
        "simulated": "pass",
        "real_margin": -1,
        "simulated_margin": 5,
    }
    assert "leaves the limit of 50% open" in found["reasons"][0] and found["caveat"] is None


def test_repeated_trials_count_and_passes_alone_get_a_caveat(user):
    found = compare(user, "Push;Passed" + " 1,5;yes" * 6)
    assert found["agreed"] == 6 and found["interval"][1] == pytest.approx(1 - 0.025 ** (1 / 6))
    assert "every real trial passed" in found["caveat"] and found["correlation"] is None


def test_too_much_disagreement_fails(user):
    plan = PLAN | {"outcome": "end", "passed-as": "dry", "columns": {"push": "volts"}}
    found = compare(user, "volts,end 3,dry" + " 1,spilled" * 6, 1, plan)
    assert (found["false_passes"], found["false_failures"]) == (6, 1)


def test_without_a_limit_nothing_is_tested(user):
    found = compare(user, "push,margin 1,3 3,-1", 3, "trials.csv")
    assert found["agreed"] == 2 and "no `max-disagreement`" in found["reasons"][0]


def test_a_crash_never_counts_as_agreement(user):
    fragile = plant(user, "assert x < 50")
    found = compare(user, "push,outcome" + " 1,pass" * 12 + " 9,fail", 3, plant=fragile)
    assert (found["agreed"], found["unscored"]) == (12, 1)
    assert "trials.csv:14 has no simulated verdict" in found["reasons"][0]


@pytest.mark.parametrize(
    "text, said",
    [
        ("psuh,outcome 1,pass", "1: no column sets push"),
        ("push,gain,outcome 1,2,pass", "1: column 'gain' would set nothing"),
        ("push,end 1,pass", "1: no column holds the real result"),
        ("push,outcome 1,pass 2,1", "3: '1' in column 'outcome' is neither pass nor fail"),
        ("push,outcome 1,pass 2,", "3: the trial has no outcome and no margin"),
        ("push,outcome,margin 1,pass,-2", "2: the trial passed with a margin below 0"),
        ("push,outcome 1,pass ,pass", "3: column 'push' has no value"),
    ],
)
def test_a_flawed_file_is_named_before_the_run(user, text, said):
    user.write("trials.csv", text.replace(" ", "\n"))
    assert f"trials.csv:{said}" in refusal(user, transfer=PLAN, **LOOP)
