"""Paths, messages and child processes on the host."""

import shutil
import subprocess
import sys
from pathlib import Path

HARNESS = Path(__file__).resolve().parent
GUEST = HARNESS.parent / "guest"
CHECKOUT = HARNESS.parents[2]

# The kernel ends the child even when this script gets SIGKILL.
DIE_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL", "--")


class HarnessError(Exception):
    """The harness failed, as opposed to the command under test."""


def say(message: str) -> None:
    print(f"vm: {message}", file=sys.stderr, flush=True)


def tail(log: bytes) -> str:
    return "\n".join(log.decode(errors="replace").splitlines()[-40:])


def require(program: str, package: str) -> None:
    if shutil.which(program) is None:
        raise HarnessError(f"{program} is not on PATH: install {package}")


def run(*argv: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    """Return a program's output. Its messages are shown only if it fails."""
    done = subprocess.run(
        [*DIE_WITH_PARENT, *argv], cwd=cwd, input=stdin, capture_output=True, check=False
    )
    if done.returncode != 0:
        log = tail(done.stdout + done.stderr)
        raise HarnessError(f"{argv[0]} exited with {done.returncode}:\n{log}")
    return done.stdout
