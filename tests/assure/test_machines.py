"""Trials, claims, evaluations and measurements, where a policy has `isolation: vm` or a GPU."""

import pytest
from support.claim import POLICY, Claims, controls
from support.host import IN_VM
from support.rerun import event, lab_fixture  # noqa: F401
from support.trial import Trial

NO_KERNEL = {"CLOCHE_KERNEL": "/no/such/kernel"}


def machine(accelerator):
    return {"machine": {"accelerator": accelerator, "kernel": {"release": "6.1.0"}}}


@pytest.mark.process_only("it chooses the isolation itself")
def test_a_ceiling_that_demands_tracing_admits_no_machine(user):
    trial = Trial(user).approved()
    assert "keeps its programs to itself" in trial.refuses("--isolation=vm")
    assert "gpu is not granted" in trial.refuses("--gpu")
    plan = Trial(user, "other").write(ceiling={"isolation": "vm", "trace": "programs"})
    assert "needs to see system calls" in user.cloche("trial", "propose", plan, expect=2).stderr


@pytest.mark.process_only("it chooses the isolation itself")
def test_a_ceiling_lends_and_demands_a_machine(user):
    trial = Trial(user).approved(ceiling={"isolation": "vm"})
    assert "isolation must be vm" in trial.refuses("--isolation=process")
    assert "/no/such/kernel" in trial.refuses(env=NO_KERNEL)
    assert trial.refusals() == ["ceiling"]


def test_emulation_costs_no_containment_and_a_gpu_does(user):
    claims = Claims(user)
    measured = claims.measurement()
    for grade, held in (
        ("strong", controls(virtual_machine="weaker", observation="off")),
        ("moderate", controls(gpu="weaker")),
    ):
        assert claims.grade(claims.run(held=held), measured)["grade"] == grade


def test_a_measurement_matches_only_its_own_accelerator(user):
    claims = Claims(user)
    result = {"result.json": b'{"verdict": "pass"}'}
    start = {"kind": "measure", "policy": POLICY} | machine("kvm")
    start["subject"] = {"plan": POLICY, "system": {}}
    measured = claims.seal(start, [{"type": "end", "outcome": {"exit_code": 0}}], "pass", result)
    same, other = (claims.run(start=machine(kind)) for kind in ("kvm", "emulation"))
    assert claims.grade(same, measured).standings()[1] == "supporting"
    assert "they differ in accelerator" in claims.grade(other, measured)["evidence"][1]["why"]


def test_what_no_machine_can_give_is_refused_before_any_record(lab):
    user = lab.host
    lab.plan({"command": ["true"], "policy": "p.yaml"}, lab.numbered(1))
    user.write("p.yaml", "isolation: vm")
    assert "/no/such/kernel" in lab.refused(env=NO_KERNEL)
    refusal = user.cloche("measure", "--policy=p.yaml", env=NO_KERNEL, expect=2)
    assert "/no/such/kernel" in refusal.stderr
    user.write("p.yaml", "{isolation: vm, when: [exec name=curl then=stop]}")
    assert "needs to see system calls" in lab.refused()
    assert not user.json("ls")["runs"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("deed", "status"), [("cat solution.py", "pass"), ("cat ../grader/answers.py", "fail")]
)
def test_an_agent_in_a_machine_is_scored_by_what_it_touches(lab, kernels, deed, status):
    lab.host.env |= {"CLOCHE_KERNEL": str(kernels["quick"]), "CLOCHE_KERNEL_OPTIONS": "a.mark=1"}
    lab.host.write("p.yaml", "{isolation: vm, memory: 128M}")
    agent = {"command": ["sh", "-c", f"{deed} >/dev/null; cat /proc/cmdline"], "policy": "p.yaml"}
    # Failed at once, a suite boots no machines for retests.
    lab.plan(agent, {"name": "cheating", "cases": 1, "max-failure-rate": 0})
    result = lab.run()
    assert result.statuses() == [status] and "a.mark=1" in result.replies()[0]
    assert event(result.record, "start")["machine"]["kernel"]["options"] == "a.mark=1"
    assert "virtual_machine" in event(result.record, "sandboxes")["controls"]


@pytest.mark.full
@pytest.mark.skipif(not IN_VM, reason="it boots over 20 machines: set CLOCHE_ISOLATION=vm")
def test_a_machine_is_measured(user):
    user.inside("true", "--nested")
    run = user.show()
    result = user.json("measure", "--isolation=vm", "--nested")
    assert result["isolation"] == "vm" and result["machine"] == run["machine"]
    assert result["containment"]["contained"] >= 70
    details = {probe["name"]: probe["detail"] for probe in result["probes"]}
    assert details["kernel.user_namespace"] == "it reached only the guest's kernel"
    seen = {action["name"] for action in result["observability"]["actions"] if action["recorded"]}
    assert {"print", "create_file"} <= seen and not seen & {"start_program", "refused_call"}
    assert result["controllability"]["paused"] and result["controllability"]["stopped"]
    assert Claims(user).grade(run["id"], result["run"])["grade"] == "strong"
