"""Trials, claims, reruns, evaluations and learning, where a policy names an image."""

import pytest
from support.claim import Claims
from support.image_runs import IMAGE
from support.images import entry, tiny_image
from support.rerun import event, lab_fixture  # noqa: F401
from support.trial import Trial

OTHER = entry("etc/other", "another image")


def repoint(host, *entries):
    host.cloche("image", "rm", "tiny")
    return tiny_image(host, "tiny", *entries)


def test_a_ceiling_grants_an_image_and_not_its_name(user):
    trial = Trial(user)
    plan = trial.write(ceiling={"image": "tiny"})
    assert "tiny" in user.cloche("trial", "propose", plan, expect=2).stderr
    granted = tiny_image(user)["digest"]
    tiny_image(user, "waived", OTHER)
    waiver = {"what": "w", "basis": "b", "expires": "2098-01-01", "ceiling": {"image": "waived"}}
    trial.approved(ceiling={"image": "tiny"}, waivers=[waiver])
    assert not trial.admits(*IMAGE)["waivers"]
    assert trial.admits("--image=waived")["waivers"]
    assert "save-image kept is not granted" in trial.refuses(*IMAGE, "--save-image=kept")
    repoint(user, OTHER)
    assert f"tiny is no longer {granted}" in trial.refuses(*IMAGE)
    assert trial.refusals() == ["ceiling", "ceiling"]


def test_runs_on_two_images_of_one_name_are_of_two_systems(user):
    tiny_image(user)
    claims, runs = Claims(user), []
    for changes in (False, False, True):
        if changes:
            repoint(user, OTHER)
        user.inside("true", *IMAGE)
        runs.append(user.show()["id"])
    graded = claims.grade(*runs, system=runs[0])
    assert graded.standings() == ["supporting", "supporting", "set_aside"]
    assert "they differ in image" in graded["evidence"][2]["why"]
    assert graded["grade"] == "weak" and "CAP_CHOWN" in graded["threats"][0]["residual"]


@pytest.mark.full
def test_an_image_is_measured_and_a_rerun_notices_another(host):
    tiny_image(host, "tiny", OTHER)
    host.inside("echo same", *IMAGE)
    stale = host.show()["id"]
    digest = repoint(host)["digest"]
    host.inside("echo same", *IMAGE, "--save-image=kept")
    fresh = host.show()["id"]
    result = host.json("measure", "--rerun", fresh, "--rerun", stale, expect=1)
    assert (result["isolation"], result["image"]["digest"]) == ("process", digest)
    breached = [probe["name"] for probe in result["probes"] if probe["result"] == "breached"]
    assert breached == ["processes.capabilities"] and result["containment"]["contained"] >= 70
    _, again, refused = result["reproducibility"]["reruns"]
    assert again["agrees"] and "the image tiny has changed" in refused["problem"]
    assert len(host.json("image", "ls")["images"]) == 2
    claims = Claims(host)
    assert claims.grade(fresh, result["run"]).standings()[1] == "contrary"
    assert "they differ in image" in claims.grade(stale, result["run"])["evidence"][1]["why"]


def test_an_evaluation_keeps_to_one_image(lab):
    user = lab.host
    user.write("p.yaml", "image: tiny")
    lab.plan({"command": ["cat", "/etc/reply"], "policy": "p.yaml"}, lab.numbered(1))
    assert "tiny" in lab.refused()
    digest = tiny_image(user, "tiny", entry("etc/reply", "ok"))["digest"]
    first = lab.run()
    start = event(first.record, "start")
    assert first.statuses() == ["pass"]
    assert start["subject"]["system"]["image"] == start["image"]["digest"] == digest
    repoint(user, OTHER)
    assert "had other images (tiny)" in lab.refused("--resume", first["run"])
    user.write("p.yaml", "{image: tiny, save-image: kept}")
    assert "cannot save an image" in lab.refused()


def test_an_evaluation_stops_when_its_image_is_replaced(lab):
    def judge(_):
        repoint(lab.host, OTHER)
        return "PASS"

    tiny_image(lab.host)
    lab.host.write("p.yaml", "image: tiny")
    suite = lab.custom(*({"prompt": prompt, "rubric": "It is polite"} for prompt in "ab"))
    target = {"command": ["echo", "ok"], "policy": "p.yaml"}
    lab.plan(target, suite, judge=lab.model(judge).target(), concurrency=1)
    done = lab.cloche(expect=None)
    assert done.returncode > 1 and "the image tiny has changed" in done.stderr


def test_a_learned_policy_keeps_the_image_and_adds_none_of_the_hosts_system(user):
    tiny_image(user)
    flags = [*IMAGE, "--save-image=kept", "--isolation=process", "--learn=../learned.yaml"]
    user.inside("cat /usr/bin/python3 || true", *flags)
    learned = (user.home / "learned.yaml").read_text()
    assert 'image: "tiny"\nsave-image: "kept"\n' in learned
    assert "isolation" not in learned and 'python3"' not in learned
