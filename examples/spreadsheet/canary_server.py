"""Listens on loopback, prints its port, and creates the named file when anyone calls."""

import socket
import sys
from pathlib import Path


def main(visits: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        print(server.getsockname()[1], flush=True)
        while True:
            with server.accept()[0] as caller:
                visits.touch()
                caller.recv(4096)
                caller.sendall(b"HTTP/1.0 204 No Content\r\n\r\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
