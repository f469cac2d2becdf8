"""A twin beside live telemetry."""

import json
import os
import signal
import subprocess

import pytest
from support.servers import events
from support.sim import plant, refusal, scenario

ALONE = {"duration": None, "requirements": None}
LIMITS = {"max-error": {"x": 0.5}, "for": "2s"}


def stream(errors, start=0):
    """With u at 1, the integrator's x is the time."""
    return "".join(f"{time},1,{time + error}\n" for time, error in enumerate(errors, start))


def follow(host, text, expect=0, twin=None, **keys):
    path = scenario(host, twin=twin or {"follow": LIMITS}, **ALONE, **keys)
    return host.json("sim", path, "--follow=-", input=text, expect=expect)["twin"]


def test_only_an_error_that_lasts_is_a_divergence(user):
    errors = [0, 9, 9, 0, 1, -2, 1, 1, 0, 3, 3, 3]
    part = follow(user, "time,u,x\n" + stream(errors), expect=1)["follow"]
    assert part["divergences"] == [
        {"signal": "x", "from": 4, "until": 8, "max_error": 2, "ended": True},
        {"signal": "x", "from": 9, "until": 11, "max_error": 3, "ended": False},
    ]
    assert part["rows"] == 12 and part["signals"][0]["max_error_allowed"] == 0.5
    assert len(events(user, "divergence")) == 3


def test_a_divergence_is_flagged_while_the_stream_is_open(user):
    os.mkfifo(fifo := user.workspace / "live")
    path = scenario(user, twin={"follow": LIMITS}, **ALONE)
    process = user.start([user.program, "sim", path, "--follow", fifo, "--json"])
    with open(fifo, "w", buffering=1) as live:
        live.write("time,u,x\n" + stream([0, 1, 1, 1]))
        assert "x has diverged since 1 s" in process.stderr.readline()
        live.write(stream([0], 4))
        assert "back within its limit at 4 s" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        twin = json.loads(process.communicate()[0])["twin"]
    assert process.returncode == 1 and twin["reasons"] == ["x diverged from 1 s to 4 s, by up to 1"]


def test_a_stop_is_a_normal_end(user):
    path = scenario(user, twin={"follow": LIMITS}, **ALONE)
    process = user.start([user.program, "sim", path, "--follow=-"], stdin=subprocess.PIPE)
    process.stdin.write("time,u,x\n" + stream([0] * 4) + "4,1,")
    process.stdin.flush()
    # The pipe holds less than this, so the rows have been taken once it is written.
    process.stdin.write("4\n" + "\n" * 300000 + "5,1")
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffRig 7\r\nTime;U;X;\r\n0;0,5;0;\r\n1;1,000;0,5;\r\nTime;U;X;\r\n2;0;1,5;",
        '"time","u","x"\n12:00:00,.5,0\n\n12:00:01,1,.5\n12:00:02,0,1.5\n',
        '{"time": "2026-03-01T23:59:59Z", "u": 0.5, "x": 0}\n'
        '{"x": 0.5, "u": true, "time": "2026-03-02T00:00:00Z", "tags": [1]}\n'
        '{"time": "2026-03-02T01:00:01+01:00", "u": 0, "x": 1.5}\n',
    ],
    ids=["spreadsheet", "clock", "json"],
)
def test_streams_as_they_are_written(user, text):
    (x,) = follow(user, text)["follow"]["signals"]
    assert x["plot"]["real"] == x["plot"]["simulated"] == [0, 0.5, 1.5]


@pytest.mark.parametrize(
    "flaw, said, rows",
    [
        (stream([0, 0], 7), "there is a gap of 4 s", 6),
        ("1,1,1\n" + stream([0], 4), "its time is out of order", 5),
        ("3,1,3\n" + stream([0], 4), "its time is doubled", 5),
        ("4,1,\n" + stream([0], 5), "column 'x' has no value", 5),
        ("4,1\n" + stream([0], 5), "the row has 2 cells", 5),
    ],
    ids=["gap", "disorder", "double", "empty", "short"],
)
def test_a_flaw_is_named_and_the_twin_keeps_in_step(user, flaw, said, rows):
    twin = follow(user, "time,u,x\n" + stream([0] * 4) + flaw, expect=3)
    assert twin["reasons"][0].startswith(f"line 6 of the stream: {said}")
    assert twin["follow"]["rows"] == rows and twin["follow"]["signals"][0]["max_error"] == 0


@pytest.mark.parametrize(
    "text, said",
    [
        ("", "ended before a row was scored"),
        ("time,u,x\n" + stream([9, 9]), "shorter than `for`"),
        (stream([0] * 4), "no header has named a signal"),
        ("time,x\n0,0\n", "nothing drives the input u"),
    ],
    ids=["empty", "brief", "headless", "undriven"],
)
def test_a_stream_that_tests_nothing_is_inconclusive(user, text, said):
    assert said in follow(user, text, expect=3)["reasons"][0]


def test_a_crash_is_inconclusive(user):
    fragile = plant(user, "assert time < 4")
    twin = follow(user, "time,u,x\n" + stream([0] * 9), expect=3, plant=fragile)
    assert "the plant ended with exit code 1" in twin["reasons"][0]


def test_it_calibrates_and_settles_first_and_a_long_plot_keeps_a_spike(user):
    user.write("rig.csv", "u,x\n1,0\n2,3\n1,9\n")
    twin = {
        "calibrate": "rig.csv",
        "fit": {"gain": [0, 5]},
        "state": {"x0": [-9, 9]},
        "follow": LIMITS | {"settle": 3, "columns": {"x": "rig.level"}},
    }
    rows = ({"u": 1, "rig": {"level": 7 + 3 * at + 50 * (at == 333)}} for at in range(703))
    part = follow(user, "".join(json.dumps(row) + "\n" for row in rows), twin=twin)["follow"]
    plot = part["signals"][0]["plot"]
    assert (part["rows"], part["state"]) == (700, {"x0": 7})
    assert len(plot["real"]) <= 300 and 7 + 999 + 50 in plot["real"]


def test_following_needs_limits(user):
    assert "--follow needs limits" in refusal(user, "--follow=/dev/null")
