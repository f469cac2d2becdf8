"""Read the frames that guest/agent.py sends: its start, the output, the exit status."""

import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from .host import HarnessError

HEADER = struct.Struct("!cI")
BOOT_SECONDS = 300


class CommandTimeoutError(Exception):
    """The command ran past --timeout."""


def relay(stream: IO[bytes], timeout: float) -> int:
    """Copy the command's output to stdout, and return its exit status."""
    with deadline(BOOT_SECONDS, HarnessError(f"the guest did not boot in {BOOT_SECONDS} s")):
        read_frame(stream)
    with deadline(timeout, CommandTimeoutError(f"timed out after {timeout:g} s")):
        while True:
            kind, body = read_frame(stream)
            if kind == b"X":
                return body[0]
            while body:
                body = body[os.write(sys.stdout.fileno(), body) :]


def read_frame(stream: IO[bytes]) -> tuple[bytes, bytes]:
    kind, size = HEADER.unpack(read_exactly(stream, HEADER.size))
    return kind, read_exactly(stream, size)


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise HarnessError("the guest stopped before the command ended")
    return data


@contextmanager
def deadline(seconds: float, error: Exception) -> Iterator[None]:
    """Raise `error` from a signal, which also breaks a write to a stalled stdout."""

    def expire(*_: object) -> None:
        raise error

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
