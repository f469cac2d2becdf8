"""What `cloche serve` costs: a create, a command, a live sandbox, and many cycles."""

import json
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness import Contender, ratio, time_once, timings
from measures import Bench, bubblewrap, proportional_kib

LIVE = 1000
CYCLES = 10_000
TRUE = {"command": ["/bin/true"]}
# Long enough for the pool to fill again, and for the kernel to finish with the last sandbox.
SETTLING = 0.05


class Caller:
    """One kept connection. http.client would take longer than the answers do."""

    def __init__(self, url: str, token: str, pid: int):
        self.pid = pid
        self.head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\n"
        self.socket = socket.create_connection(("127.0.0.1", urlsplit(url).port or 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.took = 0.0

    def call(self, method: str, path: str, body: object = None) -> Any:
        text = "" if body is None else json.dumps(body)
        head = f"{method} {path} HTTP/1.1\r\n{self.head}Content-Length: {len(text)}\r\n\r\n"
        start = time.perf_counter()
        self.socket.sendall((head + text).encode())
        answer = self.socket.recv(65536)
        self.took = time.perf_counter() - start
        top, _, rest = answer.partition(b"\r\n\r\n")
        length = re.search(rb"Content-Length: (\d+)", top)
        while length and len(rest) < int(length[1]):
            rest += self.socket.recv(65536)
            self.took = time.perf_counter() - start
        if not top.startswith(b"HTTP/1.1 2"):
            raise SystemExit(f"{method} {path} failed: {answer.decode()}")
        return json.loads(rest) if rest else None

    def create(self) -> str:
        return "/v1/sandboxes/" + str(self.call("POST", "/v1/sandboxes", {"timeout": 3600})["id"])

    def run(self, sandbox: str) -> None:
        if self.call("POST", f"{sandbox}/exec", TRUE)["exit_code"]:
            raise SystemExit("a command failed in its sandbox")


@contextmanager
def serving(bench: Bench, state: str) -> Iterator[Caller]:
    environment = bench.environment(state)
    for words in ("project set default --sandboxes=2000", "token create bench --role=operator"):
        token = subprocess.check_output(
            [bench.cloche, *words.split()], env=environment, stderr=subprocess.DEVNULL, text=True
        )
    command = [bench.cloche, "serve", "--listen=127.0.0.1:0", "--json"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        assert server.stdout
        try:
            yield Caller(json.loads(server.stdout.readline())["url"], token.strip(), server.pid)
        finally:
            server.terminate()


def family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for path in lists for word in path.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def tell(what: str, ours: Contender, peer: Contender) -> None:
    print(
        f"{what}: {ratio(ours, peer)} of {peer.name}; "
        f"{ours.median * 1e3:.2f} ms against {peer.median * 1e3:.2f} ms"
    )


def create(bench: Bench) -> None:
    """Each side starts on a machine that has been quiet for as long."""
    peer, ours, first = bubblewrap(bench), timings("create"), timings("first")
    with serving(bench, "creating") as caller:
        for _ in range(max(bench.rounds // 4, 20)):
            time.sleep(SETTLING)
            peer.seconds.append(time_once(peer))
            time.sleep(SETTLING)
            sandbox = caller.create()
            ours.seconds.append(caller.took)
            caller.run(sandbox)
            first.seconds.append(ours.seconds[-1] + caller.took)
            caller.call("DELETE", sandbox)
    tell("a create from the pool", ours, peer)
    tell("with its first command", first, peer)


def command(bench: Bench) -> None:
    peer = Contender("a bare spawn", TRUE["command"], bench.scratch, bench.environment())
    ours = timings("command")
    with serving(bench, "commanding") as caller:
        sandbox = caller.create()
        time.sleep(10 * SETTLING)
        for _ in range(bench.rounds):
            peer.seconds.append(time_once(peer))
            caller.run(sandbox)
            ours.seconds.append(caller.took)
    tell("a command in a live sandbox", ours, peer)


def available_kib() -> int:
    return int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])


def crowd(bench: Bench) -> None:
    if os.getuid() != 0:
        print("live sandboxes: only root may read the memory of the server's processes")
        return
    with serving(bench, "crowding") as caller:
        caller.run(caller.create())
        time.sleep(2)
        own, free = sum(map(proportional_kib, family(caller.pid))), available_kib()
        sandboxes = [caller.create() for _ in range(LIVE)]
        for sandbox in sandboxes:
            caller.run(sandbox)
        time.sleep(5)
        each = (sum(map(proportional_kib, family(caller.pid))) - own) / LIVE
        whole = (free - available_kib()) / LIVE
    print(f"{LIVE:,} live sandboxes: {each:.0f} KiB PSS each; {whole:.0f} KiB with the kernel's")


def holdings(steward: int) -> tuple[int, int]:
    """Resident KiB and descriptors, of the steward and the front, which is its first child."""
    time.sleep(1)
    pids = family(steward)[:2]
    states = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
    resident = sum(int(text.split("RssAnon:")[1].split()[0]) for text in states)
    return resident, sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)


def cycles(bench: Bench) -> None:
    if os.getuid() != 0:
        print("cycles: only root may count the descriptors of the server's processes")
        return
    marks, seconds = {}, []
    with serving(bench, "cycling") as caller:
        for done in range(1, CYCLES + 1):
            start = time.perf_counter()
            sandbox = caller.create()
            caller.run(sandbox)
            caller.call("DELETE", sandbox)
            seconds.append(time.perf_counter() - start)
            if done in (CYCLES // 10, CYCLES // 2, CYCLES):
                marks[done] = holdings(caller.pid)
    for done, (resident, descriptors) in marks.items():
        each = statistics.median(seconds[done - CYCLES // 10 : done])
        print(
            f"after {done:,} cycles: {resident} KiB, {descriptors} descriptors, "
            f"{each * 1e3:.1f} ms a cycle"
        )


MEASURES = {"serve-create": create, "serve-command": command}
MEASURES |= {"serve-crowd": crowd, "serve-cycles": cycles}
