import subprocess
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.host import CHECKOUT, PATIENCE, PYTHON, wait_until
from support.serve import Client

pytestmark = [
    pytest.mark.vm,
    pytest.mark.skipif(
        not Path("/run/cloche-vm").is_dir(), reason="it installs a unit, so only under scripts/vm"
    ),
]


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_unit_gives_sandboxes_cgroups_and_seals_at_a_stop(installed):
    unit = (CHECKOUT / "packaging/systemd/cloche.service.in").read_text()
    Path("/run/systemd/system/cloche.service").write_text(
        unit.replace("@BINDIR@", str(installed.parent))
    )
    run("systemd-sysusers", CHECKOUT / "packaging/systemd/cloche.conf")
    run("systemctl", "start", "cloche")
    cloche = ["runuser", "-u", "cloche", "--", installed]
    server = SimpleNamespace(connect=lambda: HTTPConnection("127.0.0.1", 8470, timeout=PATIENCE))

    def is_up():
        with suppress(OSError):
            return Client(server, None).send("GET", "/health").status == 200

    try:
        wait_until(is_up)
        client = Client(server, run(*cloche, "token", "create", "ada", "--role=operator").strip())
        hog, other = client.sandbox(policy={"memory": "32M"}), client.sandbox()
        memory = client.get(f"/v1/runs/{hog.id}")["controls"]["memory"]
        assert memory["state"] == "enforced" and "cgroup" in memory["detail"]
        command = {"command": [PYTHON, "-c", "b'x' * (200 << 20)"]}
        answer = hog.send("POST", f"/v1/sandboxes/{hog.id}/exec", command)
        assert answer.status == 409 or answer.json["exit_code"] == 137
        assert other.sh("echo alive") == "alive\n"
    finally:
        run("systemctl", "stop", "cloche")
    assert run("systemctl", "show", "--property=Result", "cloche") == "Result=success\n"
    run(*cloche, "verify", other.id)
