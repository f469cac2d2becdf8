"""In the guest: run the command, and send its output and status to vmharness/relay.py."""

import fcntl
import json
import os
import select
import struct
import subprocess
from typing import IO

HEADER = struct.Struct("!cI")


def send(port: IO[bytes], kind: bytes, body: bytes = b"") -> None:
    port.write(HEADER.pack(kind, len(body)) + body)
    port.flush()


def run(argv: list[str], port: IO[bytes]) -> int:
    output, writer = os.pipe()
    try:
        child = subprocess.Popen(argv, stdout=writer, stderr=writer, start_new_session=True)
    except OSError as error:
        send(port, b"O", os.fsencode(f"{argv[0]}: {error.strerror}\n"))
        return 127 if isinstance(error, FileNotFoundError) else 126
    # Wait for the exit, not for end of file: a stray process may hold the pipe open.
    exited = os.pidfd_open(child.pid)
    while True:
        ready = select.select([exited, output], [], [])[0]
        if output in ready:
            send(port, b"O", os.read(output, fcntl.fcntl(output, fcntl.F_GETPIPE_SZ)))
        if exited in ready:
            status = child.wait()
            return status if status >= 0 else 128 - status


def main() -> None:
    with open("/run/cloche-vm/command.json", "rb") as file:
        argv = json.load(file)
    (name,) = os.listdir("/sys/class/virtio-ports")
    with open(f"/dev/{name}", "wb") as port:
        send(port, b"S")
        send(port, b"X", bytes([run(argv, port)]))
        # The host ends the machine once it has read everything.
        select.select([], [], [])


if __name__ == "__main__":
    main()
