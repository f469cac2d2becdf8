"""kill -9 of the supervisor, at any moment, leaves nothing behind."""

import os
import random
import time
from pathlib import Path

import pytest
from support.host import SLOW, processes_with, wait_until


def cgroups_of(ids):
    return [
        folder
        for folder, _, _ in os.walk("/sys/fs/cgroup")
        if any(f"cloche-{run}" in folder for run in ids)
    ]


def inits_of(host):
    found = []
    for pid in processes_with("cloche-init"):
        try:
            found += [pid] * os.readlink(f"/proc/{pid}/exe").startswith(str(host.program))
        except OSError:
            pass
    return found


@pytest.mark.parametrize("changes", ["discard", "keep"])
@pytest.mark.full
def test_kill_at_random_moments(host, changes):
    draw = random.Random(3)
    mark = f"876.{random.randrange(10**9)}"
    mounts = Path("/proc/self/mountinfo").read_text()
    command = [
        host.program,
        "run",
        "--changes",
        changes,
        "--cpus",
        "1",
        "--",
        "sh",
        "-c",
        f"setsid sleep {mark} & sleep {mark} & true",
    ]
    began = time.monotonic()
    host.call(command)
    whole_run = time.monotonic() - began
    ids = set()
    for _ in range(int(150 / SLOW)):
        process = host.start(command)
        time.sleep(draw.uniform(0, whole_run))
        process.kill()
        process.communicate()
        ids |= set(os.listdir(host.state / "active"))
    wait_until(lambda: not processes_with(mark) and not inits_of(host), "the sandboxes to end")
    assert ids and Path("/proc/self/mountinfo").read_text() == mounts

    runs = host.json("ls")["runs"]
    assert not os.listdir(host.state / "active") and not os.listdir(host.state / "changes")
    wait_until(
        lambda: not cgroups_of(ids), "the cgroups to go"
    )  # systemd removes its scopes itself
    for run in runs[-12:]:
        host.cloche(
            "verify", run["id"], expect=1 if run["outcome"]["reason"] == "interrupted" else 0
        )
    assert {run["outcome"]["reason"] for run in runs} <= {"exited", "interrupted"}


def test_interrupted_record_is_readable_and_marked(host):
    process = host.begin("echo so far; sleep 50")
    wait_until(lambda: host.show()["controls"])
    process.kill()
    process.wait()
    shown = host.show()
    record = Path(shown["record"])
    assert shown["outcome"]["reason"] == "interrupted" and shown["command"][0] == "sh"
    assert '"type":"interrupted"' in (record / "events.jsonl").read_text().splitlines()[-1]
    assert (record / "stdout.log").read_text() == "so far\n"
    assert "interrupted" in host.cloche("verify", "last", expect=1).stdout
    wait_until(lambda: not cgroups_of([shown["id"]]))


def test_killed_init_fails_the_run(host):
    process = host.begin("echo ready; sleep 50")
    os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), 9)
    assert process.wait() == 125 and host.show()["outcome"]["reason"] == "failed"
