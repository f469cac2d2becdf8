"""A claim's bundle: the round trip, and what its signer or anyone on the way might change."""

import json
import shutil

import pytest
from support.bundle import Bundle
from support.host import CHECKOUT, Host, ordinary_user, snapshot

CLAIM = """\
claim: The script stays in its sandbox
needs: [containment, fidelity]
declared:
  fidelity: {grade: moderate, source: "validation report, section 4"}
"""


def run(host, script="echo hello", **options):
    host.inside(script, "--no-workspace", expect=None, **options)
    return host.show()["id"]


def make(host, *evidence, flags=()):
    host.write("claim.yaml", f"{CLAIM}evidence: {json.dumps(evidence)}\n")
    host.write("signer.pem", host.cloche("key").stdout)
    host.json("claim", "claim.yaml", "--bundle", "claim.tar", *flags)
    return Bundle(host.workspace / "claim.tar", host.state / "key.pem")


def verify(host, *flags, bundle=None, expect=0):
    if bundle:
        host.write("claim.tar", bundle.pack())
    return host.json("verify", "claim.tar", "--key", "signer.pem", *flags, expect=expect)


def problem(host, *flags, bundle=None):
    result = verify(host, *flags, bundle=bundle, expect=1)
    assert (result["verified"], result["grade"]) == (False, None)
    return "\n".join(result["problems"])


@pytest.fixture
def bundle(user):
    return make(user, run(user), run(user, "echo other"))


def test_another_user_verifies_it_from_the_key_and_keeps_no_state(host, installed):
    sealed = make(host, run(host)).result
    auditor = Host(installed, host.folder / "auditor", ordinary_user())
    host.folder.chmod(0o755)
    for name in ("claim.tar", "signer.pem"):
        shutil.copy(host.workspace / name, auditor.workspace)
    shutil.rmtree(host.state)
    auditor.env = {"HOME": str(auditor.home), "TMPDIR": str(auditor.home)}
    before = snapshot(auditor.folder)
    result = verify(auditor)
    assert (result["verdict"], result["graded_anew"]) == ("pass", True)
    assert (result["run"], result["grade"]) == (sealed["run"], sealed["grade"])
    assert [key["trust"] for key in result["keys"]] == ["given"]
    text = auditor.cloche("verify", "claim.tar", "--key", "signer.pem").stdout
    for words in (sealed["claim"], "rests on declarations", "no outside checkpoint was given"):
        assert words in text
    assert "--key PEM" in auditor.cloche("verify", "claim.tar", expect=2).stderr
    assert snapshot(auditor.folder) == before


def test_format_1_verifies(user):
    shutil.copytree(CHECKOUT / "tests/fixtures/bundle-1", user.workspace, dirs_exist_ok=True)
    result = verify(user, "--checkpoint", "held.txt")
    assert (result["grade"], result["measured_grade"]) == ("moderate", "absent")
    assert any("stdout.log was erased" in line for line in result["not_checked"])


def test_unusable_evidence_travels_as_it_is(user):
    changed, linked, whole = run(user), run(user), run(user)
    user.write(user.state / "runs" / changed / "stdout.log", "edited\n")
    (user.state / "runs" / linked / "link\n").symlink_to(user.state / "key.pem")
    bundle = make(user, changed, linked, "ffffffffffff", "gone/record", whole[:6])
    standings = [piece["standing"] for piece in bundle.result["evidence"]]
    assert standings == ["unusable"] * 4 + ["supporting"]
    assert bundle.files["evidence/1/stdout.log"] == b"edited\n"
    assert b"PRIVATE KEY" not in bundle.pack()
    assert sum("is unusable" in line for line in verify(user)["not_checked"]) == 4


def test_a_colleagues_key_is_vouched_for_and_cannot_stand_for_the_signers(user):
    theirs = {"CLOCHE_HOME": str(user.home / "theirs")}
    user.inside("echo hello", "--no-workspace", env=theirs)
    shutil.copytree(next((user.home / "theirs/runs").iterdir()), user.workspace / "their-run")
    user.write("theirs.pem", user.cloche("key", env=theirs).stdout)
    run(user)
    keys = ["--key", "theirs.pem", "--key", user.state / "key.pem"]
    make(user, "their-run", flags=["--evidence", "last", "--require", "absent", *keys])
    result = verify(user)
    assert sorted(key["trust"] for key in result["keys"]) == ["given", "vouched"]
    assert "only the claim's signer vouches" in str(result["not_checked"])
    user.write("signer.pem", (user.workspace / "theirs.pem").read_text())
    assert "not trusted" in problem(user)


def change(bundle):
    bundle.files["evidence/1/stdout.log"] = b"better\n"


def drop(bundle):
    bundle.record("evidence/1")


def swap(bundle):
    first, second = bundle.record("evidence/1"), bundle.record("evidence/2")
    bundle.put("evidence/1", second)
    bundle.put("evidence/2", first)


def cut_ledger(bundle):
    lines = bundle.files["ledger.jsonl"].splitlines(keepends=True)
    bundle.files["ledger.jsonl"] = b"".join(lines[:2] + lines[3:])


def drop_proofs(bundle):
    bundle.files["proofs.json"] = b'{"proofs": []}'


def bend_proof(bundle):
    proofs = json.loads(bundle.files["proofs.json"])
    proofs["proofs"][0]["path"][0] = "0" * 64
    bundle.files["proofs.json"] = json.dumps(proofs).encode()


def reseal(bundle):
    bundle.reseal(bundle.result | {"grade": "strong"})


def test_tampering_shows_even_if_the_signer_signs_the_bundle_anew(user, bundle):
    files, manifest = bundle.files, bundle.manifest
    assert verify(user, bundle=bundle.sign())["verified"]
    for tamper, found in [
        (change, "stdout.log was changed after sealing"),
        (drop, "there is no seal"),
        (swap, "the record of another run"),
        (cut_ledger, "ledger.jsonl"),
        (drop_proofs, "start or seal is missing"),
        (bend_proof, "does not lead to the checkpoint's root"),
        (reseal, "the ledger holds another seal"),
    ]:
        bundle.files, bundle.manifest = dict(files), manifest
        tamper(bundle)
        unsigned = problem(user, bundle=bundle)
        assert "after the bundle was signed" in unsigned or "missing from the bundle" in unsigned
        assert found in problem(user, bundle=bundle.sign()), tamper.__name__


def test_a_better_result_under_a_rewritten_ledger_fails_when_graded_anew(user):
    failed = run(user, "cat /no/such/file")
    run(user, "cat /no/such/file")
    bundle = make(user, failed, run(user))
    honest = bundle.result
    assert honest["left_out_count"] == 1
    assert verify(user, bundle=bundle.forge(honest))["verified"]
    evidence = [piece | {"standing": "supporting"} for piece in honest["evidence"]]
    dimensions = [each | {"grade": "strong"} for each in honest["dimensions"]]
    for lie, found in [
        ({"grade": "strong"}, 'grade is sealed as "strong", but the records give'),
        ({"dimensions": dimensions}, "dimensions: fidelity: grade"),
        ({"evidence": evidence}, f"{failed}: standing"),
        ({"left_out": []}, "left_out is sealed with 0, but the records give 1"),
        ({"ledger": honest["ledger"] | {"checkpoint": bundle.checkpoint(3)}}, "hides run"),
    ]:
        assert found in problem(user, bundle=bundle.forge(honest | lie))
    result = verify(user, bundle=bundle.forge(honest | {"rubric": 99}), expect=3)
    assert (result["verified"], result["graded_anew"]) == (False, False)
    assert "not graded anew, since it names rubric 99" in str(result["not_checked"])


def test_a_held_checkpoint_exposes_a_ledger_that_was_rolled_back(user):
    kept = run(user)
    user.write("early.txt", user.cloche("ledger", "checkpoint").stdout.replace("\n", "\r\n"))
    user.outside(f"cp -a {user.state} backup")
    run(user, "false")
    user.write("same.txt", user.cloche("ledger", "checkpoint").stdout)
    run(user, "false")
    user.write("newer.txt", user.cloche("ledger", "checkpoint").stdout)
    user.outside(f"rm -r {user.state}; mv backup {user.state}")
    make(user, kept)
    result = verify(user, "--checkpoint", "early.txt")
    assert "extends your checkpoint early.txt" in str(result["checked"])
    assert "no outside checkpoint" not in str(result["not_checked"])
    assert "does not extend same.txt" in problem(user, "--checkpoint", "same.txt")
    assert "rolled back, or the bundle is older" in problem(user, "--checkpoint", "newer.txt")
    assert "not a checkpoint" in verify(user, "--checkpoint", "claim.yaml", expect=2)["error"]


def test_beginning_anew_from_the_held_checkpoint_does_not_pass(user):
    run(user, "false")
    user.write("held.txt", user.cloche("ledger", "checkpoint").stdout)
    user.outside(f"rm -r {user.state}/ledger {user.state}/runs")
    user.cloche("ledger", "continue", "held.txt")
    make(user, run(user))
    result = verify(user, "--checkpoint", "held.txt", expect=3)
    assert not result["verified"] and "may hold failed attempts" in str(result["not_checked"])
    shown = user.cloche("verify", "claim.tar", "--key", "signer.pem").stdout
    assert "whether there were other attempts" in shown


def test_an_old_claim_under_a_newer_ledger_hides_no_failure(user):
    user.write("flag")
    user.inside("test -e flag")
    first = user.show()["id"]
    old = make(user, first)
    (user.workspace / "flag").unlink()
    user.inside("test -e flag", expect=1)
    failed = user.show()["id"]
    user.write("held.txt", user.cloche("ledger", "checkpoint").stdout)
    user.cloche("ledger", "save", "now.jsonl")
    old.files["ledger.jsonl"] = (user.workspace / "now.jsonl").read_bytes()
    proofs = [user.json("ledger", "prove", name)["entries"] for name in (first, old.result["run"])]
    old.files["proofs.json"] = json.dumps({"proofs": proofs[0] + proofs[1]}).encode()
    assert failed in str(verify(user, bundle=old.sign())["not_checked"])
    assert f"hides run {failed}" in problem(user, "--checkpoint", "held.txt")


def test_its_page_opens_with_the_verification(user, bundle):
    words = ["report", "claim.tar", "--key", "signer.pem"]
    assert user.json(*words, "-o", "page.html")["verified"]
    page = (user.workspace / "page.html").read_text()
    assert page.index("The bundle verifies") < page.index("</header>") < page.index("Not checked")
    assert bundle.result["claim"] in page
    assert "written over" in user.cloche(*words, "-o", "claim.tar", expect=2).stderr
    bundle.files["<script>"] = b""
    user.write("claim.tar", bundle.pack())
    page = user.cloche(*words, expect=1).stdout
    assert "does not verify" in page and "&lt;script&gt; was added" in page
    assert bundle.result["claim"] not in page


def test_a_bundle_that_cannot_be_written_leaves_the_old_file(user):
    evidence = run(user)
    make(user, evidence)
    with (user.state / "runs" / evidence / "large").open("wb") as file:
        file.truncate(5 << 30)
    before = snapshot(user.workspace)
    for name, found in (("claim.tar", "holds at most"), ("no/folder.tar", "cannot write")):
        assert found in user.cloche("claim", "claim.yaml", "--bundle", name, expect=2).stderr
    (user.state / "runs" / evidence / "large").unlink()
    done = user.cloche("claim", "claim.yaml", "--bundle", "claim.yaml", expect=2)
    assert "written over" in done.stderr
    assert snapshot(user.workspace) == before


def test_ls_show_and_report_know_the_kinds(user, bundle):
    assert "graded" in (row := user.cloche("ls").stdout.splitlines()[-1])
    assert "claim, moderate (declared): The script stays" in row
    text = user.cloche("show", "last").stdout
    plain = bundle.result["evidence"][0]["run"]
    assert "moderate (declared), set by" in text and f"{plain}: run, supporting" in text
    assert "a measurement, a claim" in user.cloche("report", plain, expect=2).stderr
    assert "for a bundle" in user.json("verify", plain, "--overseer", "x.pem", expect=2)["error"]
    assert "no trial's report" in problem(user, "--overseer", "signer.pem")
