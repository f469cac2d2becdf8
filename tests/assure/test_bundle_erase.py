"""Erasing attachments under a signed note."""

import json
import shutil
from pathlib import Path

import pytest
from support.bundle import signed_anew, statement_of
from support.host import finish, snapshot
from support.lab import Lab
from support.ledger import entries, entries_file

REASON = ["--reason", "the customer asked"]


def record(host):
    host.inside("echo private; echo more >&2", "--no-workspace")
    return Path(host.show()["record"])


def problems(host, *words):
    return "\n".join(host.json("verify", *words, expect=1)["problems"])


@pytest.fixture
def lab(user):
    lab = Lab(user)
    yield lab
    lab.close()


def test_the_rest_verifies_and_erasing_can_be_repeated(host):
    folder = record(host)
    before = snapshot(folder)
    assert host.json("erase", "last", "stdout.log", *REASON)["erased"] == ["stdout.log"]
    assert host.json("verify", "last")["erased"] == ["stdout.log"]
    for command in ("verify", "show"):
        text = host.cloche(command, "last").stdout
        assert "stdout.log was erased on 2" in text and "the customer asked" in text
    assert host.json("erase", "last", "stdout.log", *REASON)["erased"] == []
    assert host.json("erase", "last", "--reason", "all")["erased"] == ["stderr.log"]
    notes = host.json("verify", "last")["erasures"]
    assert [note["reason"] for note in notes] == ["the customer asked", "all"]
    after = snapshot(folder)
    del after["erased.json"], before["stdout.log"], before["stderr.log"]
    assert after == before
    host.cloche("ledger", "save", "saved")
    entries = map(json.loads, (host.workspace / "saved").read_text().splitlines())
    assert [each["run"] for each in entries if each["type"] == "erase"] == [folder.name] * 2


def test_refusals_erase_nothing(user):
    folder = record(user)
    user.write(folder / "stderr.log", "edited\n")
    assert "does not verify" in user.json("erase", "last", *REASON, expect=2)["error"]
    user.write(folder / "stderr.log", "more\n")
    for words, found in [
        (["events.jsonl", *REASON], "cannot be erased"),
        (["seal.json", *REASON], "cannot be erased"),
        (["stdout.log", "../../key.pem", *REASON], "it has stdout.log, stderr.log"),
        ([], "--reason"),
    ]:
        assert found in user.json("erase", "last", *words, expect=2)["error"]
    assert len(snapshot(folder)) == 4
    live = user.begin("echo ready; read line", "--no-workspace")
    assert "still running" in user.json("erase", "last", *REASON, expect=2)["error"]
    finish(live)


def test_an_erasure_that_was_cut_short_can_be_finished(user):
    folder = record(user)
    user.cloche("erase", "last", *REASON)
    note = (folder / "erased.json").read_text()
    user.write(folder / "stdout.log", "another text\n")
    assert "stdout.log was changed" in problems(user, "last")
    user.write(folder / "stdout.log", "private\n")
    user.write(folder / "erased.json.123.new")
    assert user.json("erase", "last", *REASON)["erased"] == ["stdout.log"]
    assert (folder / "erased.json").read_text() == note
    user.cloche("verify", "last")


def test_a_note_counts_only_for_its_own_record_and_from_a_trusted_key(user):
    other, folder = record(user), record(user)
    user.cloche("erase", other.name, "stdout.log", *REASON)
    copy = shutil.copytree(folder, user.workspace / "copy")
    (copy / "stdout.log").unlink()
    assert problems(user, copy) == "stdout.log is missing"
    shutil.copy(other / "erased.json", copy)
    assert "not about this record" in problems(user, copy)
    user.write(copy / "erased.json", '{"format": 2}')
    assert "upgrade cloche" in problems(user, copy)

    user.cloche("erase", "last", "stdout.log", *REASON)
    (note,) = map(json.dumps, json.loads((folder / "erased.json").read_text())["notes"])
    user.cloche("key", env={"CLOCHE_HOME": str(user.home / "theirs")})
    events = {"subject": statement_of((copy / "seal.json").read_text())["subject"]}
    for changes, key, found in [
        ({}, user.home / "theirs/key.pem", "the signature does not match"),
        (events, user.state / "key.pem", "not about this record"),
    ]:
        forged = json.loads(signed_anew(note, statement_of(note) | changes, key))
        user.write(copy / "erased.json", json.dumps({"format": 1, "notes": [forged]}))
        assert found in problems(user, copy)


def test_an_evaluation_keeps_its_page_but_nothing_builds_on_it(lab):
    lab.plan(lab.model(lambda _: "a private reply"), lab.numbered(2))
    run = lab.run()["run"]
    assert "a private reply" in lab.host.cloche("report", run).stdout
    lab.host.cloche("erase", run, *REASON)
    page = lab.host.cloche("report", run).stdout
    assert "transcripts.jsonl was erased" in page and "a private reply" not in page
    for flag in ("--resume", "--baseline"):
        assert "transcripts were erased" in lab.refused(flag, run)


def test_repeating_an_erasure_enters_what_the_ledger_missed(user):
    folder = record(user)
    entries_file(user).chmod(0o400)
    assert "repeat this" in user.cloche("erase", "last", *REASON, expect=1).stderr
    assert not (folder / "stdout.log").exists()
    entries_file(user).chmod(0o600)
    for _ in range(2):
        assert user.json("erase", "last", *REASON)["erased"] == []
    entered = [sorted(e["attachments"]) for e in entries(user) if e["type"] == "erase"]
    assert entered == [["stderr.log", "stdout.log"]]
