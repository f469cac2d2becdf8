"""The process that reads a target's replies is out of reach of the signing key."""

import os
from pathlib import Path

import pytest
from support.host import children
from support.lab import json_lines


def descriptors(pid):
    found = []
    for entry in Path(f"/proc/{pid}/fd").iterdir():
        try:
            found.append(os.readlink(entry))
        except FileNotFoundError:
            pass
    return found


def connections_to(port):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return {f"socket:[{row[9]}]" for row in rows if row[2].endswith(f":{port:04X}")}


def start_and_hold(lab, model, *flags):
    model.hold_after(len(model.asks))
    process = lab.start(*flags)
    model.wait_for_held()
    [worker] = children(process.pid)
    return process, worker


def test_each_of_the_workers_threads_is_filtered_and_unprivileged(each_lab):
    lab = each_lab
    model = lab.model()
    lab.plan(model, lab.numbered(1))
    process, worker = start_and_hold(lab, model)
    threads = list(Path(f"/proc/{worker}/task").iterdir())
    assert len(threads) > 1
    for thread in threads:
        lines = (thread / "status").read_text().splitlines()
        status = {name: value.split() for name, value in (line.split(":", 1) for line in lines)}
        assert (status["Seccomp"], status["NoNewPrivs"]) == (["2"], ["1"])
        assert "0" not in status["Uid"] + status["Gid"] + status["Groups"]
        assert int(status["CapEff"][0], 16) == int(status["CapPrm"][0], 16) == 0
    model.release()
    events = json_lines((lab.finish(process).record / "events.jsonl").read_text())
    assert events[1]["controls"]["confined_reader"] == {"state": "enforced"}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can see the worker's descriptors")
def test_the_worker_holds_the_connection_and_of_the_users_files_only_its_record(each_lab):
    lab = each_lab
    model = lab.model()
    lab.plan(model, lab.numbered(1))
    lab.run()
    process, worker = start_and_hold(lab, model, "--baseline", "last", "--junit", "out.xml")
    held = descriptors(worker)
    assert connections_to(model.port) & set(held)
    assert not connections_to(model.port) & set(descriptors(process.pid))
    model.release()
    record = lab.finish(process).record
    assert {path for path in held if path.startswith(str(lab.host.folder))} == {
        str(record / "events.jsonl"),
        str(record / "transcripts.jsonl"),
    }
