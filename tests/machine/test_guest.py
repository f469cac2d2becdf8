"""What only a virtual machine does. A boot is slow, so each test gets the most out of one."""

import ctypes
import hashlib
import os
import platform
import urllib.request
from pathlib import Path

import pytest
from support.host import PATIENCE, children, finish, python_line, wait_until
from support.image_runs import IMAGE, several_users
from support.servers import Web, events, free_port

pytestmark = pytest.mark.full
VM = ("--isolation", "vm")
PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_FOR_THREADS = 0x4206, 0x4207, 0x40000000


@pytest.fixture
def guest(user, kernels):
    user.env["CLOCHE_KERNEL"] = str(kernels["quick"])
    return user


def qemu_of(process):
    (driver,) = (p for p in children(process.pid) if "vm" in Path(f"/proc/{p}/comm").read_text())
    (qemu,) = children(driver)
    return qemu


def status_of(pid):
    text = Path(f"/proc/{pid}/status").read_text()
    return dict(line.split(":\t", 1) for line in text.splitlines())


def test_two_boundaries_stack_and_the_record_says_so(host, kernels):
    canary = host.write(host.home / "canary", "canary")
    host.write("kept", "old\n")
    host.env["CLOCHE_KERNEL"] = str(kernels["packed"])
    script = "echo ready; read x; uname -r; grep -wE 'vmx|svm' /proc/cpuinfo;"
    script += "echo new >>kept; sleep 99 & exit 7"
    process = host.begin(script, *VM, "--changes", "apply")
    qemu = Path(f"/proc/{qemu_of(process)}")
    status = status_of(qemu.name)
    assert (status["Seccomp"], status["NoNewPrivs"], int(status["CapBnd"], 16)) == ("2", "1", 0)
    assert "0" not in status["Uid"].split()
    for kind in ("user", "mnt", "pid", "net", "ipc"):
        assert os.readlink(qemu / "ns" / kind) != os.readlink(f"/proc/self/ns/{kind}")
    assert Path(f"{qemu}/root/guest{host.workspace}/kept").exists()
    assert not any(Path(f"{qemu}/root{top}{canary}").exists() for top in ("", "/guest"))
    assert os.listdir(qemu / "root/proc") and not os.listdir(qemu / "root/guest/proc")

    release = finish(process)[0].strip()
    assert process.returncode == 7 and (host.workspace / "kept").read_text() == "old\nnew\n"
    record = host.show()
    machine = events(host, "start")[0]["machine"]
    assert release == machine["kernel"]["release"] != platform.release()
    assert machine["kernel"]["sha256"] == hashlib.sha256(kernels["packed"].read_bytes()).hexdigest()
    state = {"kvm": "enforced", "emulation": "weaker"}[machine["accelerator"]]
    assert record["controls"]["virtual_machine"]["state"] == state
    assert record["controls"]["observation"]["state"] == "off" and not events(host, "exec")
    if machine["accelerator"] == "emulation" and platform.machine() == "x86_64":
        assert os.listdir(host.state / "kernels") == [machine["kernel"]["sha256"]]
    host.cloche("verify", "last")


def test_ports_exec_pause_and_stop(guest):
    web, port = Web(), free_port()
    beats = guest.write("beats")
    script = "while :; do echo >>beats; done & exec python3 -um http.server 8000 -b 127.0.0.1"
    flags = ["--changes", "live", "--publish", f"{port}:8000", "--host-port", web.port]
    process = guest.begin(script, *VM, *flags)
    assert b"beats" in urllib.request.urlopen(f"http://127.0.0.1:{port}", timeout=PATIENCE).read()
    line = f"cat; curl -s {web.url(name='localhost')}; echo aside >&2; exit 3"
    result = guest.cloche("exec", "last", "--", "sh", "-c", line, input="in ", expect=3)
    web.stop()
    assert (result.stdout, result.stderr) == ("in hello\n", "aside\n")

    guest.cloche("pause", "last")
    size = beats.stat().st_size
    assert [run["state"] for run in guest.json("ps")["runs"]] == ["paused"]
    guest.outside("sleep 0.3")
    assert beats.stat().st_size == size
    guest.cloche("resume", "last")
    wait_until(lambda: beats.stat().st_size > size)
    qemu = qemu_of(process)
    guest.cloche("stop", "last")
    assert process.wait(PATIENCE) == 125 and guest.show()["outcome"]["reason"] == "stopped"
    assert not Path(f"/proc/{qemu}").exists()


def test_an_image_has_its_users_and_is_saved(guest):
    several_users(guest)
    script = (
        "grep CapEff /proc/self/status >~/held; ln ~/held /etc/held; mv /usr /moved;"
        "su app -c 'touch ~/own; touch /etc/not'; echo ready; read x"
    )
    process = guest.begin(script, *VM, *IMAGE, "--save-image", "saved")
    qemu = qemu_of(process)
    status = status_of(qemu)
    driver = status_of(status["PPid"])
    assert "/etc/not: Permission denied" in finish(process)[1] and process.returncode == 0
    script = "cut -f2 /etc/held; stat -c %u /home/app/own; ls /moved"
    held, *rest = guest.inside(script, "--image", "saved").stdout.split()
    assert rest == ["1000", "bin"]
    assert status["CapPrm"] == status["CapBnd"] == held != driver["CapPrm"]


def test_watches_and_tripwires_hold(guest):
    guest.write("tests/case", "x")
    guest.write(".env", "canary")
    script = "echo y >>tests/case; cat .env; sleep 99"
    result = guest.inside(script, *VM, "--watch", "tests", "--tripwire", ".env", expect=125)
    assert "canary" not in result.stdout and guest.show()["outcome"]["reason"] == "tripwire"
    seen = {(Path(event["path"]).name, event["access"]) for event in events(guest, "watch")}
    assert ("case", "change") in seen


def test_a_panic_ends_the_run_with_its_cause(guest):
    """The guest is told to panic where it would kill for memory."""
    env = {"CLOCHE_KERNEL_OPTIONS": "sysctl.vm.panic_on_oom=2"}
    script = "echo began; head -c 99M /dev/zero >/tmp/hog"
    result = guest.inside(script, *VM, "--memory", "16M", env=env, expect=125)
    assert result.stdout == "began\n" and "kernel panicked: Out of memory" in result.stderr
    outcome = guest.show()["outcome"]
    assert outcome["reason"] == "failed" and "panicked" in outcome["message"]
    assert "panic_on_oom" in events(guest, "start")[0]["machine"]["kernel"]["options"]


def test_a_hang_ends_the_run_with_its_cause(guest):
    """Holds every thread of QEMU but its first, so that it runs on and its guest does not."""
    if os.getuid() != 0:
        pytest.skip("only root is sure to be allowed to trace it")
    process = guest.begin(f"echo ready; {python_line('input()')}", *VM)
    qemu = qemu_of(process)
    libc = ctypes.CDLL(None)
    threads = [int(name) for name in os.listdir(f"/proc/{qemu}/task") if int(name) != qemu]
    held = [thread for thread in threads if libc.ptrace(PTRACE_SEIZE, thread, None, None) == 0]
    for thread in held:
        libc.ptrace(PTRACE_INTERRUPT, thread, None, None)
    for thread in held:
        while os.WIFSTOPPED(os.waitpid(thread, WAIT_FOR_THREADS)[1]):
            pass
    assert process.wait(PATIENCE) == 125 and "the guest hung" in process.stderr.read()


def test_a_boot_that_never_ends_can_be_stopped(guest):
    env = {"CLOCHE_KERNEL_OPTIONS": "rdinit=/none root=/dev/none rootwait"}
    process = guest.start([guest.program, "run", *VM, "--", "true"], env=env)
    wait_until(lambda: guest.state.exists() and guest.json("ps")["runs"])
    guest.cloche("stop", "last")
    assert process.wait(PATIENCE) == 125 and guest.show()["outcome"]["reason"] == "stopped"
