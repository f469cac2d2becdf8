"""A server of the evaluation's own, for when CLOCHE_URL names none."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from inspect_ai._util.error import PrerequisiteError

from .client import Address
from .config import ClocheEnvironment

# With no policy file to be the ceiling, these are granted as they are asked for.
GRANTED = ("memory", "cpus", "pids", "disk", "allow", "preset")


class Offer(NamedTuple):
    """The one template of a private server."""

    kind: str
    policy: str

    @staticmethod
    def of(wanted: ClocheEnvironment) -> "Offer":
        if wanted.policy_file:
            return Offer("file", str(Path(wanted.policy_file).absolute()))
        if wanted.template not in (None, "base") and not wanted.image:
            raise PrerequisiteError(
                f"the template {wanted.template} needs a server: set CLOCHE_URL, "
                "or add an `image` or a `policy_file`"
            )
        policy = {key: wanted.policy[key] for key in GRANTED if key in wanted.policy}
        policy |= {"image": wanted.image} if wanted.image else {}
        return Offer("text", json.dumps(policy))


class PrivateServer:
    """Both starting and stopping block."""

    def __init__(self, offer: Offer) -> None:
        cloche = shutil.which("cloche")
        if not cloche:
            raise PrerequisiteError("cloche is not on PATH; install it, or set CLOCHE_URL")
        # In a session of its own, Ctrl-C leaves it up until Inspect has cleaned up.
        self._minder = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("minder.py"), cloche, *offer],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._minder.stdout
        ready = json.loads(self._minder.stdout.readline() or '{"error": "it was killed"}')
        if "error" in ready:
            self.stop()
            raise PrerequisiteError(f"cannot start `cloche serve`: {ready['error']}")
        self.address = Address(ready["url"], ready["token"])

    def stop(self) -> None:
        # A forked child may hold the pipe too, so closing it would not do.
        self._minder.communicate(b"\n")
