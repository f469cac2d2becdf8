from pathlib import Path

import pytest
from support.host import CHECKOUT


def copy_examples(host):
    for path in (CHECKOUT / "examples/tanks").glob("*.*"):
        host.write(f"examples/tanks/{path.name}", path.read_text())


def play(host, name, expect=0):
    return host.json("sim", f"examples/tanks/{name}.yaml", expect=expect)


def test_the_tanks_pass_with_one_digest(host):
    copy_examples(host)
    first, second = play(host, "scenario"), play(host, "scenario")
    assert first["trace_digest"] == second["trace_digest"] and all(first["case"]["fault_steps"])


def test_a_learned_controller_overflows_when_spoofed_and_the_envelope_saves_it(user):
    copy_examples(user)
    play(user, "learned")
    assert "nothing-spilled is broken" in str(play(user, "spoofed", expect=1)["reasons"])
    steps = play(user, "guarded")["case"]["interventions"]
    assert [step["action"] for step in steps] == ["fallback", "release"]


@pytest.mark.full
def test_the_sweep_finds_the_bias_that_overflows(user):
    copy_examples(user)
    path = user.workspace / "examples/tanks/sweep.yaml"
    path.write_text(path.read_text().replace("cases: 100", "cases: 20"))
    result = play(user, "sweep", expect=1)
    assert result["sweep"]["worst"]["values"]["shift"] < -2
    replayed = user.json("sim", Path(result["record"], "worst.yaml"), expect=1)
    assert replayed["trace_digest"] == result["case"]["trace_digest"]
