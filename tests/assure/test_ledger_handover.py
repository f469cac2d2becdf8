"""Proofs, checkpoints and saved ledgers in other hands."""

import json
import os
import subprocess

import pytest
from support.host import CHECKOUT, PATH, PATIENCE, need
from support.ledger import fresh_runner, hold, lines, problems, run, write_lines


def test_proofs_check_offline(user):
    first = run(user, "false", expect=1)
    held = hold(user)
    second = run(user)
    key = user.write("key.pem", user.cloche("key").stdout)
    inclusion = user.json("ledger", "prove", first)
    consistency = user.json("ledger", "prove", "--since", held)

    def check(proof, *words, expect=0):
        words = ("ledger", "check", "-", *words, "--key", key)
        away = {"CLOCHE_HOME": "/nonexistent"}
        return user.json(*words, input=json.dumps(proof), env=away, expect=expect)

    assert check(inclusion, user.state / "runs" / first)["entries"][1]["verdict"] == "fail"
    assert check(consistency, "--checkpoint", held)["since"] == 3
    check(inclusion, user.state / "runs" / second, expect=1)
    check(json.loads(json.dumps(inclusion).replace("fail", "pass")), expect=1)
    check(inclusion | {"entries": []}, expect=1)
    check(inclusion | {"entries": [7]}, expect=1)
    check(inclusion | {"checkpoint": inclusion["checkpoint"].replace("\n5\n", "\n6\n")}, expect=1)
    check(consistency | {"path": consistency["path"][::-1]}, expect=1)
    check(consistency, "--checkpoint", hold(user, "later.txt"), expect=1)
    check({"type": "inclusion"}, expect=2)
    user.write(key, user.cloche("key", "new", "other.key").stdout)
    assert "no trusted key" in check(inclusion, expect=1)["problems"][0]


def test_a_checkpoint_reads_however_it_was_saved(user):
    run(user)
    note = user.cloche("ledger", "checkpoint").stdout
    for saved in [
        note.replace("\n", "\r\n").encode("utf-8-sig"),
        note.replace("\n", "\r\n").encode("utf-16"),
        note.encode("utf-16-be"),
        note.rstrip(),
        note + "— witness.example/w1 AAAAAAAA\n",
        user.cloche("ledger", "checkpoint", "--json").stdout,
    ]:
        user.cloche("ledger", "verify", "--checkpoint", user.write("held.txt", saved))
    for saved in ["", note.split("\n\n")[0], note.replace("\n3\n", "\n2\n"), "x" * 2**21]:
        user.write("held.txt", saved)
        assert (
            "held.txt"
            in user.cloche("ledger", "verify", "--checkpoint", "held.txt", expect=2).stderr
        )


def test_runners_hand_the_ledger_on(host):
    failed = run(host, "false", expect=1)
    held = hold(host)
    host.cloche("ledger", "save", "saved.jsonl")
    saved = host.workspace / "saved.jsonl"
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    runner = fresh_runner(host, "runner")
    assert host.json("ledger", "continue", saved, **runner)["added"] == 3
    host.inside("true", **runner)
    assert host.json("ledger", "continue", saved, **runner)["added"] == 0
    assert host.json("ledger", "ls", failed, **runner)["entries"][1]["verdict"] == "fail"
    result = host.json("ledger", "verify", "--checkpoint", held, **runner)
    assert (result["elsewhere"], result["records"], result["unseen"]) == (1, 1, 0)
    host.cloche("ledger", "save", saved, **runner)
    host.cloche("ledger", "verify", saved, "--checkpoint", held)
    assert "would be lost" in host.cloche("ledger", "save", saved, expect=2).stderr
    assert host.json("ledger", "continue", saved)["added"] == 3
    (host.state / "runs" / failed).rename(host.home / "hidden")
    assert f"run {failed} was dropped" in problems(host)


def test_continue_refuses_a_fork_and_mends_a_rollback(user):
    run(user)
    user.cloche("ledger", "save", "saved.jsonl")
    write_lines(user, lines(user)[:2])
    user.cloche("ledger", "continue", "saved.jsonl")
    assert user.json("ledger", "verify")["records"] == 1
    runner = fresh_runner(user, "runner")
    user.cloche("ledger", "continue", "saved.jsonl", **runner)
    user.cloche("ledger", "save", "fork.jsonl", **runner)
    before = lines(user)
    for fork in (
        "fork.jsonl",
        user.write("fork.txt", user.cloche("ledger", "checkpoint", **runner).stdout),
    ):
        assert "fresh CLOCHE_HOME" in user.cloche("ledger", "continue", fork, expect=1).stderr
    assert lines(user) == before
    saved = (user.workspace / "saved.jsonl").read_text()
    for spoiled in (saved.replace('"pass"', '"fail"'), saved[:-9], saved + saved):
        user.cloche("ledger", "continue", user.write("bad.jsonl", spoiled), expect=2)
    stranger = {"CLOCHE_HOME": str(user.home / "stranger")}
    assert (
        "--key" in user.cloche("ledger", "continue", "saved.jsonl", env=stranger, expect=2).stderr
    )
    user.cloche("ledger", "save", "fork.txt", expect=2)


def test_a_bare_checkpoint_counts_what_is_not_at_hand(user):
    early = hold(user, "early.txt")
    run(user)
    held = hold(user)
    second, third = fresh_runner(user, "second"), fresh_runner(user, "third")
    user.cloche("ledger", "checkpoint", **second)  # a ledger in which nothing happened gives way
    user.cloche("ledger", "continue", held, **second)
    user.inside("true", **second)
    assert user.json("ledger", "verify", "--checkpoint", held, **second)["unseen"] == 3
    user.cloche("ledger", "verify", "--checkpoint", early, expect=3, **second)
    run(user)
    assert "rolled back" in problems(user, "--checkpoint", hold(user, "late.txt"), **second)
    note = user.cloche("ledger", "checkpoint", **second).stdout
    assert user.json("ledger", "continue", "-", input=note, **third)["unseen"] == 6


def test_a_ledger_cannot_hide_that_it_began_from_a_bare_checkpoint(user):
    run(user, "false", expect=1)
    held = hold(user)
    user.outside(f"rm -r {user.state}/ledger {user.state}/runs")
    user.cloche("ledger", "continue", held)
    assert "cannot be seen" in user.cloche("ledger", "verify", "--checkpoint", held).stdout
    write_lines(user, [lines(user)[0].replace(b"/after-3", b"")])
    (user.state / "ledger" / "checkpoint").unlink()
    assert "its name hides" in problems(user, "--checkpoint", held)
    user.cloche("ledger", "save", "saved.jsonl")
    assert "its name hides" in problems(user, "saved.jsonl")


def test_an_auditor_needs_no_state_folder(user):
    record = user.state / "runs" / run(user)
    user.cloche("ledger", "save", "saved.jsonl")
    key = user.write("key.pem", user.cloche("key").stdout)
    away = {"CLOCHE_HOME": "/nonexistent/state"}
    assert user.json("ledger", "verify", "saved.jsonl", "--key", key, env=away)["size"] == 3
    assert user.json("verify", record, "--key", key, env=away)["verified"]
    user.cloche("verify", record, env=away, expect=2)
    user.cloche("ledger", "verify", "--key", key, env=away, expect=2)
    assert user.json("ledger", "verify", "--key", key)["records"] == 1


@pytest.mark.full
@pytest.mark.scripts
def test_go_accepts_checkpoints_and_proofs(user, tmp_path):
    path = f"{PATH}:/usr/local/go/bin"
    need("go", path=path)
    if not os.path.isdir("/usr/share/gocode/src/golang.org/x/mod"):
        pytest.skip("golang-golang-x-mod-dev is not installed")
    settings = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}
    verifier = tmp_path / "verifier"
    subprocess.run(
        ["go", "build", "-o", verifier, CHECKOUT / "tests" / "assure" / "ledger_verifier.go"],
        env=os.environ | settings | {"PATH": path},
        check=True,
        timeout=4 * PATIENCE,
    )
    made = [(run(user), hold(user, f"held-{number}.txt")) for number in range(6)]
    key = user.cloche("ledger", "key").stdout.strip()

    def accepts(proof):
        return (
            subprocess.run([verifier, key], input=proof.encode(), capture_output=True).stdout
            == b"ok\n"
        )

    for name, held in made:
        inclusion = user.cloche("ledger", "prove", name).stdout
        assert accepts(inclusion)
        assert accepts(user.cloche("ledger", "prove", "--since", held).stdout)
    assert not accepts(inclusion.replace("verdict", "verdicx"))
    assert not accepts(inclusion.replace("\\n13\\n", "\\n14\\n"))
