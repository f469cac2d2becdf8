"""Cells in and frames out, as kernels/README.md has them."""

from __future__ import annotations

import _thread
import json
import os
import select
import signal
import sys
from contextlib import suppress

LARGEST_MESSAGE = 32 << 20
PART = 4000


class Wire:
    """It keeps descriptors of its own, so a cell may close or redirect the usual three."""

    def __init__(self) -> None:
        self.mark = b"\x1e" + sys.argv[1].encode()
        self.orders, self.stdout, self.stderr = os.dup(0), os.dup(1), os.dup(2)
        self.unread = bytearray()
        self.pid = os.getpid()
        self.main_thread = _thread.get_ident()
        self.lock = _thread.allocate_lock()
        self.is_open = False  # a cell is under way, so messages have a reader
        self.is_interruptible = False
        self.is_sending = False
        self.owes_interrupt = False
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)

    def is_forked(self) -> bool:
        return os.getpid() != self.pid

    def on_interrupt(self, *_: object) -> None:
        if self.is_sending:  # half a message would spoil the next
            self.owes_interrupt = True
        elif self.is_interruptible:
            raise KeyboardInterrupt

    def read_field(self) -> bytes:
        searched = 0
        while (end := self.unread.find(0, searched)) < 0:
            searched = len(self.unread)
            self.unread += os.read(self.orders, 1 << 16)
            if len(self.unread) == searched:
                os._exit(0)
        field = bytes(self.unread[:end])
        del self.unread[: end + 1]
        return field

    def read_cell(self) -> tuple[dict[bytes, bytes], str]:
        settings = [setting.partition(b"=") for setting in iter(self.read_field, b"")]
        code = self.read_field().decode(errors="replace")
        self.is_open, self.owes_interrupt = True, False
        return {name: value for name, _, value in settings}, code

    def write_frame(self, descriptor: int, body: bytes) -> None:
        while True:
            with suppress(BlockingIOError):  # a child may have made the pipe so
                os.write(descriptor, self.mark + body + b"\n")
                return
            select.select([], [descriptor], [])

    def send(self, message: bytes) -> None:
        if self.is_forked():
            return
        flush_streams()
        is_main = _thread.get_ident() == self.main_thread
        with self.lock:
            self.is_sending = is_main
            for at in range(0, len(message) if self.is_open else 0, PART):
                letter = b"c" if at + PART < len(message) else b"m"
                self.write_frame(self.stdout, letter + message[at : at + PART])
            self.is_sending = False
        if is_main and self.owes_interrupt:
            self.owes_interrupt = False
            self.on_interrupt()

    def end_cell(self) -> None:
        signal.signal(signal.SIGINT, self.on_interrupt)
        flush_streams()
        with self.lock:
            self.is_open = False
            self.write_frame(self.stdout, b"e")
            self.write_frame(self.stderr, b"e")


def encode(message: dict[str, object]) -> bytes:
    return json.dumps(message, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    if "ctypes" in sys.modules:
        with suppress(Exception):
            sys.modules["ctypes"].CDLL(None).fflush(None)


wire = Wire()
