"""A real pseudo-terminal with an interactive shell on it."""

import fcntl
import os
import re
import select
import struct
import termios
import time

from support.host import PATIENCE


class Terminal:
    def __init__(self, host, command=("bash", "--norc", "--noediting", "-i")):
        self.master, self.slave = os.openpty()
        os.fchown(self.slave, host.uid, -1)
        self.resize(24, 80)
        self.unread = ""
        self.process = host.start(
            ["setsid", "--ctty", *command],
            env={"PS1": "outer> ", "TERM": "xterm", "C": str(host.program)},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
        )
        self.expect("outer> ")

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def modes(self):
        return termios.tcgetattr(self.slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Returns what was shown up to the end of the first match."""
        deadline = time.monotonic() + PATIENCE / 3
        while not (match := re.search(pattern, self.unread)):
            ready = select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]
            assert ready, f"waiting for {pattern!r}, the terminal shows {self.unread!r}"
            self.unread += os.read(self.master, 65536).decode(errors="replace")
        shown, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return shown

    def enter(self, line, pattern="outer> "):
        self.type(line + "\r")
        return self.expect(pattern)

    def close(self):
        os.close(self.master)
        os.close(self.slave)
