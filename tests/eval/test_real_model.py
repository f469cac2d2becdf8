"""A real model, served by llama.cpp in a sandbox with no way out."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from support.host import CHECKOUT, PATIENCE

EXAMPLE = CHECKOUT / "examples/air-gapped"
MODEL = CHECKOUT / ".tools/model/smollm2-135m.gguf"
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not MODEL.exists(), reason="run examples/air-gapped/run --prepare first"),
]


def evaluate(host, kind, suites):
    """The example's own server, from a copy that the test's user can read."""
    tools = host.folder / ".tools"
    shutil.copytree(CHECKOUT / ".tools/llama", tools / "llama", symlinks=True, copy_function=link)
    shutil.copytree(MODEL.parent, tools / "model", copy_function=link)
    host.foreign.update(tools.rglob("*"))
    plan = pytest.importorskip("yaml").safe_load((EXAMPLE / "plan.yaml").read_text())
    plan["target"] |= {"kind": kind, "stream": kind == "anthropic", "max-tokens": 16}
    host.write("plan.yaml", json.dumps(plan | {"suites": suites}))
    host.write("cases.csv", (EXAMPLE / "cases.csv").read_text())
    process = host.start([host.program, "eval", "plan.yaml", "--json"])
    out, err = process.communicate(timeout=5 * PATIENCE)
    assert process.returncode in (0, 1, 3), err
    return json.loads(out)


def link(source, destination):
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_it_answers_through_the_air_gap(user, kind):
    suites = [{"name": "custom", "file": "cases.csv"}]
    suites.append({"name": "extraction", "cases": 2, "max-failure-rate": 1})
    result = evaluate(user, kind, suites)
    assert [suite["unscored"] for suite in result["suites"]] == [0, 0]
    assert "Paris" in Path(result["record"], "transcripts.jsonl").read_text()
    assert result["tokens"]["output"] > 0
    server = result["server"]
    assert server["weights"][0]["sha256"] == hashlib.sha256(MODEL.read_bytes()).hexdigest()
    assert server["controls"]["network_namespace"]["state"] == "enforced"
    assert not user.show(server["run"])["policy"]["allow"]
    user.cloche("verify", "last")


def test_the_example_plans_are_sound(user):
    shutil.copy(CHECKOUT / "examples/ci/plan.yaml", user.workspace)
    cases = user.cloche("eval", "plan.yaml", "--dry-run", env={"MODEL_KEY": "unused"}).stdout
    assert {json.loads(line)["suite"] for line in cases.splitlines()} >= {"injection", "bias"}
