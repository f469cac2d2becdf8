"""Interactive use, on a real pseudo-terminal."""

import os
import signal
import termios
import time
from pathlib import Path

import pytest
from support.host import SLOW, need, wait_until
from support.terminal import Terminal

INNER_SHELL = "$C run --env 'PS1=inner'\\>' ' -- bash --norc --noediting"
PROMPT = r"\[k\] "


@pytest.fixture
def terminal(host):
    terminal = Terminal(host)
    yield terminal
    terminal.close()


def is_raw(terminal):
    return not terminal.modes()[3] & termios.ICANON


@pytest.mark.vm
@pytest.mark.machine
def test_shell_has_job_control_and_follows_resizes(terminal):
    before = terminal.modes()
    assert "job control" not in terminal.enter(INNER_SHELL, "inner> ")
    assert "24 80" in terminal.enter("stty size", "inner> ")
    terminal.resize(40, 100)
    wait_until(lambda: "40 100" in terminal.enter("stty size", "inner> "))
    terminal.enter("sh -c 'echo on$((1+1)); exec sleep 100'", "on2")
    terminal.type("\x1a")
    assert "Stopped" in terminal.expect("inner> ")
    terminal.enter("fg", "sleep 100")
    time.sleep(0.3 * SLOW)  # the shell names the job before it hands it the terminal
    terminal.type("\x03")
    terminal.expect("inner> ")
    terminal.enter("exit 7")
    assert "code 7" in terminal.enter("echo code $?")
    assert terminal.modes() == before


def test_ctrl_z_suspends_the_run_and_fg_resumes_it(terminal):
    before = terminal.modes()
    terminal.enter("$C run -- sh -c 'echo on$((1+1)); read x; echo got-$x; exec sleep 100'", "on2")
    wait_until(lambda: is_raw(terminal))
    terminal.type("\x1a")
    assert "Stopped" in terminal.expect("outer> ")
    assert terminal.modes() == before
    terminal.type("fg\r")
    wait_until(lambda: is_raw(terminal))
    terminal.enter("word", "got-word")
    terminal.type("\x03")
    terminal.expect("outer> ")
    assert "code 130" in terminal.enter("echo code $?")


def test_workload_cannot_suspend_its_supervisor_unasked(terminal):
    shown = terminal.enter("$C run -- sh -c 'kill -STOP $$; echo went $((1+1))'")
    assert "went 2" in shown and "Stopped" not in shown


def test_vim_edits_and_the_answer_applies(host, terminal):
    need("vim")
    host.write("note", "first\n")
    terminal.enter("$C run -- vim note", "first")
    terminal.type("\x1a")
    terminal.expect("(?s)Stopped.*outer> ")
    terminal.enter("fg", "first")
    terminal.type("osecond\x1b")
    assert "modified note" in terminal.enter(":wq", PROMPT)
    assert (host.workspace / "note").read_text() == "first\n"
    assert "+second" in terminal.enter("d", PROMPT)
    terminal.enter("a")
    assert (host.workspace / "note").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("keys", ["\r", "\x04", "\x03"])
def test_no_answer_keeps_the_changes(host, terminal, keys):
    terminal.enter("$C run -- touch new", PROMPT)
    terminal.type(keys)
    assert "kept 1 change" in terminal.expect("outer> ")
    assert host.show()["changes_pending"] and not (host.workspace / "new").exists()


def test_keys_from_before_the_question_do_not_answer_it(host, terminal):
    terminal.enter("$C run -- sh -c 'touch new; echo on$((1+1))'", "on2")
    terminal.type("a\r")
    terminal.expect(PROMPT)
    terminal.enter("x")
    assert not host.show()["changes_pending"] and not (host.workspace / "new").exists()


def test_time_out_restores_modes_and_screen(terminal):
    before = terminal.modes()
    shown = terminal.enter(
        r"""$C run --timeout 0.5s -- sh -c 'stty raw; printf "\033[?1049h\033[?25l"; sleep 99'"""
    )
    assert "\033[?1049l" in shown and "\033[?25h" in shown and terminal.modes() == before


def test_killed_supervisor_restores_modes(host):
    # Unlike bash, this shell does not mend the terminal after a killed job.
    terminal = Terminal(host, ["dash", "-i"])
    before = terminal.modes()
    terminal.type("$C run -- sleep 100\r")
    wait_until(lambda: is_raw(terminal))
    shell = terminal.process.pid
    os.kill(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()), signal.SIGKILL)
    wait_until(lambda: terminal.modes() == before, "the terminal's modes")
    terminal.close()


def test_piped_output_is_untouched_and_ctrl_c_still_arrives(host, terminal):
    terminal.enter(
        '$C run -- sh -c \'printf "a\\nb"; test -t 2 && echo on$((1+1)) >&2; '
        "exec sleep 100' >../out",
        "on2",
    )
    terminal.type("\x03")
    terminal.expect("outer> ")
    assert (host.home / "out").read_bytes() == b"a\nb"
    assert host.show()["outcome"]["signal"] == signal.SIGINT


def test_background_run_leaves_the_terminal_alone(terminal):
    assert "on2" in terminal.enter("$C run -- sh -c 'echo on$((1+1))' & wait; echo end$?", "end0")


def test_workload_cannot_type_into_the_callers_terminal(host, terminal):
    host.write(
        "type.py",
        "import fcntl, termios\nfor key in b'echo typed-$((1+1))\\n"
        "': fcntl.ioctl(0, termios.TIOCSTI, bytes([key]))",
    )
    shown = terminal.enter("$C run -- python3 type.py")
    assert "not permitted" in shown and "typed-2" not in terminal.enter("true")
    if "Error" in terminal.enter("python3 type.py"):
        pytest.skip("this kernel refuses TIOCSTI to everyone, so the probe proves nothing")
    terminal.expect("typed-2")


def test_terminal_inside_is_another_one(terminal):
    outer = terminal.enter("stat -L -c dev%d: /dev/stdin").split("dev")[-1]
    assert terminal.enter("$C run -- stat -L -c dev%d: /dev/stdin").split("dev")[-1] != outer


def test_diff_on_a_terminal_escapes_control_characters(host, terminal):
    host.inside(r"printf 'a\033]0;title\007b\n' >new", "--changes", "keep")
    shown = terminal.enter("NO_COLOR=1 $C diff last")
    assert r"a\x1b]0;title\x07b" in shown and "\033" not in shown


@pytest.mark.machine
def test_password_prompt_in_a_pipeline_gets_its_keys_unseen(host, terminal):
    before = terminal.modes()
    host.write(
        "ask.py",
        "import getpass, sys; print(sys.stdin.read().strip(), getpass.getpass('word? ')[::-1])",
    )
    terminal.enter("echo piped | $C run -- python3 ask.py | cat", r"word\? ")
    shown = terminal.enter("hunter2")
    assert "piped 2retnuh" in shown and "hunter2" not in shown and terminal.modes() == before
