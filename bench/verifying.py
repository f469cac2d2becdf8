"""`cloche verify` beside sha256sum, on a record and on one ten times as large."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from evaluation import note_peaks
from harness import Contender, race, ratio
from measures import Bench

EVENT_BYTES = 200
PAYLOAD_TYPE = "application/vnd.in-toto+json"


def make_event(seq: int) -> bytes:
    """As a workload's start of a program is recorded."""
    opening = (
        f'{{"seq":{seq},"time":"2026-01-01T00:00:00.{seq % 10**6:06}Z","type":"exec",'
        f'"program":{seq},"parent":1,"pid":{seq % 32768},"name":"cc","path":"/usr/bin/cc",'
        '"folder":"/src","arguments":["cc","-c","'
    )
    return (opening.ljust(EVENT_BYTES - 3, "x") + '"]}').encode()


def write_events(path: Path, count: int) -> str:
    """Yields their RFC 6962 root."""
    peaks: list[bytes] = []
    with path.open("wb") as file:
        for seq in range(count):
            event = make_event(seq)
            file.write(event + b"\n")
            node, merges = hashlib.sha256(b"\0" + event).digest(), seq
            while merges & 1:
                node, merges = hashlib.sha256(b"\1" + peaks.pop() + node).digest(), merges >> 1
            peaks.append(node)
    root = peaks.pop()
    while peaks:
        root = hashlib.sha256(b"\1" + peaks.pop() + root).digest()
    return root.hex()


def openssl(*words: str | Path) -> bytes:
    return subprocess.run(["openssl", *words], check=True, capture_output=True).stdout


def write_record(record: Path, count: int, key: Path) -> None:
    root = write_events(record / "events.jsonl", count)
    with (record / "events.jsonl").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": "events.jsonl", "digest": {"sha256": digest}}],
        "predicateType": "urn:cloche:record:v1",
        "predicate": {"format": 1, "run": "0" * 12, "events": {"count": count, "root": root}},
    }
    payload, message = json.dumps(statement), key.with_name("message")
    message.write_text(f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(payload)} {payload}")
    signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", key, "-in", message)
    key_id = hashlib.sha256(openssl("pkey", "-in", key, "-pubout", "-outform", "DER")).hexdigest()
    seal = {
        "payloadType": PAYLOAD_TYPE,
        "payload": base64.b64encode(payload.encode()).decode(),
        "signatures": [{"keyid": key_id, "sig": base64.b64encode(signature).decode()}],
    }
    (record / "seal.json").write_text(json.dumps(seal))


def watch(contender: Contender) -> tuple[float, float]:
    """Megabytes resident at the peak, and seconds of CPU."""
    peaks_kib: dict[int, int] = {}
    before, quiet = os.times(), subprocess.DEVNULL
    with subprocess.Popen(contender.command, env=contender.environment, stdout=quiet) as tool:
        while tool.poll() is None:
            note_peaks(tool.pid, peaks_kib)
            time.sleep(0.005)
    return sum(peaks_kib.values()) * 1024 / 1e6, sum(os.times()[2:4]) - sum(before[2:4])


def compare(bench: Bench, record: Path, count: int, key: Path) -> float:
    """Yields cloche's peak of memory."""
    write_record(record, count, key)
    environment = bench.environment("verifying/state")
    words = [bench.cloche, "verify", str(record), "--key", str(key)]
    ours = Contender("cloche verify", words, record, environment)
    words = [shutil.which("sha256sum") or "sha256sum", str(record / "events.jsonl")]
    plain = Contender("sha256sum", words, record, environment)
    race([ours, plain], rounds=7, warm_ups=1)
    peaks = []
    for contender in (ours, plain):
        peak, seconds = watch(contender)
        peaks.append(peak)
        print(
            f"{contender.name}, {count:,} events of {EVENT_BYTES} bytes: "
            f"{count / contender.median:,.0f} a second; {seconds:.2f} s of CPU; "
            f"peak {peak:.1f} MB resident"
        )
    print(f"cloche verify takes {ratio(ours, plain)} the time of sha256sum")
    return peaks[0]


def verify(bench: Bench) -> None:
    """A thousand events of the larger record for each round: a million by default."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        key, record = Path(folder, "key.pem"), Path(folder, "record")
        record.mkdir()
        openssl("genpkey", "-algorithm", "ed25519", "-out", key)
        small, large = (compare(bench, record, bench.rounds * size, key) for size in (100, 1000))
        os.chdir(bench.scratch)
    print(f"{large / small:.2f}x the memory for 10x the events")


MEASURES = {"verify": verify}
